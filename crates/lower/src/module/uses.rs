//! One sweep that finds what each function names.

use wavec_ir::{
    AddrSpace, CastOp, Const, ConstKind, Error, FuncId, Function, Global, GlobalId, Intrinsic,
    Linkage, Module, Op, Type,
};
use wavec_target::Subtarget;

use wavec_target::shader::Runtime;

use super::{Inputs, is_placed_by_driver};

#[derive(Clone, Default)]
pub(super) struct FunctionUses {
    pub inputs: Inputs,
    pub callees: Vec<FuncId>,
    pub calls_through_pointer: bool,
    pub calls_outside: bool,
    pub moves_stack: bool,
    pub lds: Vec<GlobalId>,
}

pub(super) struct Uses {
    pub functions: Vec<FunctionUses>,
    pub address_taken: Vec<FuncId>,
    /// The names that `llvm.amdgcn.reloc.constant` is given.
    pub patched: Vec<String>,
}

impl Uses {
    pub fn of(module: &Module, subtarget: &Subtarget, runtime: Runtime) -> Result<Self, Error> {
        let for_cast = |from: Type| {
            let space = module.types.scalar(from).addr_space().unwrap_or_default();
            Inputs::for_flat_pointer(space, subtarget)
        };
        let (mut names_symbol, mut needs) = (Vec::new(), Vec::<Inputs>::new());
        for constant in module.consts.iter() {
            let is_symbol = matches!(
                module.consts.kind(constant),
                ConstKind::Global(_) | ConstKind::Function(_) | ConstKind::Alias(_)
            );
            let inherits =
                module.consts.parts(constant).any(|part: Const| names_symbol[part.index()]);
            names_symbol.push(is_symbol || inherits);
            let own = match *module.consts.kind(constant) {
                ConstKind::Cast(CastOp::AddrSpaceCast, from) => for_cast(module.consts.ty(from)),
                _ => Inputs::empty(),
            };
            needs.push(module.consts.parts(constant).fold(own, |all, it| all | needs[it.index()]));
        }
        let (mut address_taken, mut is_followed) = (Vec::new(), vec![false; module.aliases.len()]);
        let mut note = |constant: Const, lds: &mut Vec<GlobalId>| {
            let mut pending = smallvec::SmallVec::<[Const; 8]>::from_slice(&[constant]);
            while let Some(constant) = pending.pop() {
                match *module.consts.kind(constant) {
                    _ if !names_symbol[constant.index()] => {}
                    ConstKind::Global(id) if is_placed_by_driver(&module[id], runtime) => {}
                    ConstKind::Global(id) if module[id].space == AddrSpace::LOCAL => lds.push(id),
                    ConstKind::Function(id) => address_taken.push(id),
                    ConstKind::Alias(id) => {
                        let is_new = !std::mem::replace(&mut is_followed[id.index()], true);
                        pending.extend(is_new.then_some(module[id].address));
                    }
                    _ => pending.extend(module.consts.parts(constant)),
                }
            }
        };
        let initializers = module.globals.iter().filter_map(|global| global.initializer);
        initializers.for_each(|constant| note(constant, &mut Vec::new()));
        let mut patched = Vec::new();
        let mut functions = vec![FunctionUses::default(); module.functions.len()];
        for (function, uses) in module.functions.iter().zip(&mut functions) {
            for inst in function.all_insts() {
                let mut operands = function.operands(inst);
                match function[inst].op {
                    Op::Intrinsic(Intrinsic::IsShared | Intrinsic::IsPrivate) => {
                        uses.inputs |= Inputs::for_flat_pointer(AddrSpace::LOCAL, subtarget);
                    }
                    Op::Cast(CastOp::AddrSpaceCast)
                    | Op::Intrinsic(Intrinsic::AddrspacecastNonnull) => {
                        uses.inputs |= for_cast(module.value_type(function, operands[0]));
                    }
                    // From code object version 5 on, the queue is also a hidden argument.
                    Op::Intrinsic(Intrinsic::QueuePtr) => {
                        uses.inputs |= Inputs::QUEUE_POINTER | Inputs::HIDDEN_ARGUMENTS;
                    }
                    Op::Intrinsic(Intrinsic::Trap | Intrinsic::Ubsantrap)
                        if subtarget.trap_needs_queue() && runtime == Runtime::Hsa =>
                    {
                        uses.inputs |= Inputs::QUEUE_POINTER;
                    }
                    Op::Intrinsic(Intrinsic::RelocConstant) => {
                        patched.extend(module.metadata_text(operands[0]))
                    }
                    Op::Intrinsic(Intrinsic::Stackrestore) => uses.moves_stack = true,
                    Op::Intrinsic(intrinsic) => uses.inputs |= Inputs::read_by(intrinsic),
                    Op::Call(_) => match module.as_function(operands[0]) {
                        Some(callee)
                            if is_missing(module, callee) || module[callee].is_entry_point() =>
                        {
                            let (callee, loc) = (&module[callee], function[inst].loc);
                            let why = if callee.is_entry_point() {
                                "a kernel or shader"
                            } else {
                                "not defined"
                            };
                            return Err(Error::new(
                                loc,
                                format!("`@{}` is called, but is {why}", callee.name),
                            ));
                        }
                        Some(callee) => {
                            uses.callees.push(callee);
                            uses.calls_outside |= is_outside(module, callee);
                            uses.calls_through_pointer |= module[callee].is_declaration();
                            operands = &operands[1..];
                        }
                        None => uses.calls_through_pointer = true,
                    },
                    _ => {}
                }
                let constants = operands.iter().filter_map(|operand| operand.as_const());
                for constant in constants {
                    uses.inputs |= needs[constant.index()];
                    if names_symbol[constant.index()] {
                        note(constant, &mut uses.lds);
                    }
                }
            }
            sort_unique(&mut uses.callees);
            sort_unique(&mut uses.lds);
        }
        let imports = !module.is_closed() && has_imports(module, &functions);
        let exported = || module.function_ids().filter(|&id| is_exported(&module[id]));
        // What another object is called for, it may call back for.
        address_taken.extend(exported().take(if imports { usize::MAX } else { 0 }));
        address_taken.retain(|&id| !module[id].is_entry_point());
        sort_unique(&mut address_taken);
        let is_alias = |it| matches!(*module.consts.kind(it), ConstKind::Alias(id) if module[id].linkage.is_interposable());
        let pointers_lead_outside = imports
            || !module.is_closed() && address_taken.is_empty()
            || address_taken.iter().any(|&id| is_outside(module, id))
            || !module.aliases.is_empty() && module.consts.iter().any(is_alias);
        let is_called_from_outside = !module.is_closed() && exported().next().is_some();
        for (uses, function) in functions.iter_mut().zip(&module.functions) {
            let is_given_pointers = is_called_from_outside && !function.is_entry_point();
            uses.calls_outside |=
                uses.calls_through_pointer && (pointers_lead_outside || is_given_pointers);
            if uses.calls_outside {
                uses.inputs |= Inputs::FOR_ANY_CALLEE | for_cast(Type::PRIVATE_PTR);
            }
        }
        Ok(Self { functions, address_taken, patched })
    }
}

/// Whether the code that runs for a call of this function may be another object's.
pub(crate) fn is_outside(module: &Module, id: FuncId) -> bool {
    module[id].is_declaration() || module[id].linkage.is_interposable()
}

fn is_missing(module: &Module, id: FuncId) -> bool {
    module.is_closed() && module[id].is_declaration() && module[id].linkage != Linkage::ExternWeak
}

fn is_exported(function: &Function) -> bool {
    !(function.is_entry_point() || function.is_declaration() || function.linkage.is_discardable())
}

/// Whether the module calls a function, or declares a variable, that another object must define.
fn has_imports(module: &Module, functions: &[FunctionUses]) -> bool {
    let is_import = |it: &Global| {
        it.initializer.is_none() && it.space != AddrSpace::LOCAL && !it.name.starts_with("llvm.")
    };
    module.globals.iter().any(is_import)
        || functions.iter().flat_map(|it| &it.callees).any(|&id| module[id].is_declaration())
}

pub(super) fn sort_unique<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}
