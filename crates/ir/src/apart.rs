//! Lets threads change a module's functions at the same time.
//!
//! A pass interns types and constants as it goes, so each thread works in a copy of the module that
//! has no bodies. What a function adds to that copy's tables leaves with it. So every function sees
//! the same ids, whichever were done before it and by whom.

use crate::*;

/// A module's tables and declarations, in which one function at a time has its body.
pub struct Workbench {
    module: Module,
    shared: TableSizes,
}

#[derive(Clone, Copy)]
struct TableSizes {
    types: usize,
    consts: usize,
    intrinsic_names: usize,
    asms: usize,
}

/// A function that was changed on a [`Workbench`], with the table entries that only it knows.
pub struct Reworked {
    function: Function,
    shared: TableSizes,
    types: Vec<TypeKind>,
    consts: Vec<(Type, ConstKind)>,
    intrinsic_names: Vec<Box<str>>,
    asms: Vec<InlineAsm>,
}

impl Workbench {
    /// `module` has had its bodies taken by [`Module::take_definition`].
    pub fn new(module: &Module) -> Self {
        let module = Module {
            source_filename: None,
            triple: module.triple.clone(),
            flags: module.flags.clone(),
            types: module.types.clone(),
            consts: module.consts.clone(),
            globals: module.globals.clone(),
            functions: module.functions.clone(),
            used: module.used.clone(),
            asms: module.asms.clone(),
            aliases: module.aliases.clone(),
            is_closed: module.is_closed,
            intrinsic_names: module.intrinsic_names.clone(),
            ..Module::default()
        };
        let shared = TableSizes {
            types: module.types.iter().len(),
            consts: module.consts.iter().len(),
            intrinsic_names: module.intrinsic_names.len(),
            asms: module.asms.len(),
        };
        Workbench { module, shared }
    }

    /// `work` may change this function and intern what it needs, and nothing else.
    pub fn rework<T>(
        &mut self,
        id: FuncId,
        function: Function,
        work: impl FnOnce(&mut Module) -> T,
    ) -> (Reworked, T) {
        let Self { module, shared } = self;
        let symbols = |it: &Module| [it.functions.len(), it.globals.len()];
        let (declaration, before) = (std::mem::replace(&mut module[id], function), symbols(module));
        let result = work(module);
        assert_eq!(symbols(module), before, "a pass on one function has added to the module");
        let reworked = Reworked {
            function: std::mem::replace(&mut module[id], declaration),
            shared: *shared,
            types: module.types.split_off(shared.types),
            consts: module.consts.split_off(shared.consts),
            intrinsic_names: module.intrinsic_names.drain(shared.intrinsic_names..).collect(),
            asms: module.asms.split_off(shared.asms),
        };
        (reworked, result)
    }
}

impl Module {
    /// Leaves a declaration in the function's place.
    pub fn take_definition(&mut self, id: FuncId) -> Function {
        let declaration = self[id].declaration();
        std::mem::replace(&mut self[id], declaration)
    }

    pub fn put_back(&mut self, id: FuncId, reworked: Reworked) {
        let Reworked { mut function, shared, types, consts, intrinsic_names, asms } = reworked;
        let (mut new_types, mut new_consts) = (Vec::new(), Vec::new());
        for kind in types {
            let kind = kind.map_parts(|ty| moved(ty, ty.index(), shared.types, &new_types));
            new_types.push(self.types.intern(kind));
        }
        let new_type = |ty: Type| moved(ty, ty.index(), shared.types, &new_types);
        for (ty, kind) in consts {
            let kind = kind.map_parts(|it| moved(it, it.index(), shared.consts, &new_consts));
            new_consts.push(self.consts.intern(new_type(ty), kind));
        }
        if !new_types.is_empty() {
            function.map_types(new_type);
        }
        if !new_consts.is_empty() {
            function.map_constants(|it| moved(it, it.index(), shared.consts, &new_consts));
        }
        if !intrinsic_names.is_empty() {
            let names: Vec<_> =
                intrinsic_names.iter().map(|name| self.resolve_intrinsic(name).1).collect();
            for call in function.insts.iter_mut().filter(|it| matches!(it.op, Op::Intrinsic(_))) {
                // Names are counted from 1.
                call.extra =
                    moved(call.extra, call.extra as usize, shared.intrinsic_names + 1, &names);
            }
        }
        if !asms.is_empty() {
            let ids: Vec<_> = (self.asms.len()..).take(asms.len()).map(AsmId::new).collect();
            self.asms.extend(asms);
            for inst in &mut function.insts {
                if let Op::InlineAsm(asm) = &mut inst.op {
                    *asm = moved(*asm, asm.index(), shared.asms, &ids);
                }
            }
        }
        self[id] = function;
    }
}

/// The first `shared` entries of a table keep their ids, and the others become those in `new`.
fn moved<T: Copy>(id: T, index: usize, shared: usize, new: &[T]) -> T {
    index.checked_sub(shared).map_or(id, |own| new[own])
}
