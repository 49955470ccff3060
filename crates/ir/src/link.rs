//! Joins modules into one.
//!
//! A name that modules share means its strongest definition. A library gives only what the others
//! come to use, and that becomes internal. The modules must be as the reader leaves them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::*;

/// One input of [`link`].
pub struct Unit {
    pub module: Module,
    pub is_library: bool,
    /// What is added to its positions, to tell them from other inputs'. It grows from unit to unit.
    pub first_loc: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Global(GlobalId),
    Function(FuncId),
    Alias(AliasId),
}

/// A unit's index, and something in it.
type Symbol = (usize, Item);

/// What decides between two claims to a name. Of equals, the first wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    WeakDeclaration,
    Declaration,
    OnlyForInlining,
    Library,
    Weak,
    Strong,
}

struct Header<'a> {
    name: &'a str,
    loc: Loc,
    linkage: Linkage,
    is_defined: bool,
    /// A function has none.
    space: Option<AddrSpace>,
    /// The size of a common variable: of those that share a name, the largest wins.
    common_bytes: u64,
}

impl Unit {
    fn items(&self) -> impl Iterator<Item = Item> {
        let globals = (0..self.module.globals.len()).map(|it| Item::Global(GlobalId::new(it)));
        let aliases = (0..self.module.aliases.len()).map(|it| Item::Alias(AliasId::new(it)));
        globals.chain(self.module.function_ids().map(Item::Function)).chain(aliases)
    }

    fn item_at(&self, address: Const) -> Option<Item> {
        match *self.module.consts.kind(address) {
            ConstKind::Global(id) => Some(Item::Global(id)),
            ConstKind::Function(id) => Some(Item::Function(id)),
            ConstKind::Alias(id) => Some(Item::Alias(id)),
            _ => None,
        }
    }

    /// The function or variable that an alias names, or else the item itself.
    fn behind(&self, item: Item) -> Item {
        let Item::Alias(id) = item else { return item };
        self.item_at(self.module[id].address).unwrap_or(item)
    }

    fn header(&self, item: Item) -> Header<'_> {
        let (name, loc, linkage, is_defined, space) = match item {
            Item::Global(id) => {
                let it = &self.module[id];
                // Each input keeps its own list of constructors, under a name of its own.
                let is_list = it.linkage == Linkage::Appending && it.name.starts_with("llvm.");
                let linkage = if is_list { Linkage::Internal } else { it.linkage };
                (&it.name, it.loc, linkage, it.initializer.is_some(), Some(it.space))
            }
            Item::Function(id) => {
                let it = &self.module[id];
                (&it.name, it.loc, it.linkage, !it.is_declaration(), None)
            }
            Item::Alias(id) => {
                let it = &self.module[id];
                let is_code = matches!(self.behind(item), Item::Function(_));
                let space = self.module.consts.ty(it.address).addr_space().filter(|_| !is_code);
                (&it.name, it.loc, it.linkage, true, space)
            }
        };
        let common_bytes = match (item, linkage) {
            (Item::Global(id), Linkage::Common) => self.module.types.alloc_size(self.module[id].ty),
            _ => 0,
        };
        Header { name, loc: self.moved(loc), linkage, is_defined, space, common_bytes }
    }

    fn strength(&self, header: &Header) -> Strength {
        match header.linkage {
            Linkage::ExternWeak => Strength::WeakDeclaration,
            _ if !header.is_defined => Strength::Declaration,
            Linkage::AvailableExternally => Strength::OnlyForInlining,
            _ if self.is_library => Strength::Library,
            Linkage::External | Linkage::Appending => Strength::Strong,
            _ => Strength::Weak,
        }
    }

    fn moved(&self, loc: Loc) -> Loc {
        Loc(loc.0.saturating_add(self.first_loc))
    }
}

struct Linker<'a> {
    units: &'a [Unit],
    winners: FxHashMap<&'a str, (Strength, Symbol)>,
    /// What each symbol that is kept becomes.
    kept: FxHashMap<Symbol, Item>,
    /// For each unit, the constants that what is kept uses.
    is_used: Vec<Vec<bool>>,
    out: Module,
}

pub fn link(units: &[Unit]) -> Result<Module, Error> {
    let mut linker = Linker {
        units,
        winners: FxHashMap::default(),
        kept: FxHashMap::default(),
        is_used: units.iter().map(|unit| vec![false; unit.module.consts.iter().len()]).collect(),
        out: Module::new(),
    };
    linker.choose_definitions()?;
    linker.find_used()?;
    linker.number_kept();
    (0..units.len()).try_for_each(|unit| linker.copy(unit))?;
    linker.rename_clashes();
    Ok(linker.out)
}

impl<'a> Linker<'a> {
    fn choose_definitions(&mut self) -> Result<(), Error> {
        for (index, unit) in self.units.iter().enumerate() {
            for (header, item) in unit.items().map(|it| (unit.header(it), it)) {
                if !header.linkage.is_local() {
                    self.claim(&header, (unit.strength(&header), (index, item)))?;
                }
            }
        }
        Ok(())
    }

    fn claim(&mut self, header: &Header<'a>, claim: (Strength, Symbol)) -> Result<(), Error> {
        let Some(&(strength, (unit, item))) = self.winners.get(header.name) else {
            self.winners.insert(header.name, claim);
            return Ok(());
        };
        let holder = self.units[unit].header(item);
        let problem = match (holder.space, header.space) {
            (Some(a), Some(b)) if a != b => format!("is in address space {} in another input", a.0),
            (Some(_), None) => "is a variable in another input".to_owned(),
            (None, Some(_)) => "is a function in another input".to_owned(),
            _ if strength.min(claim.0) == Strength::Strong => "is defined twice".to_owned(),
            _ => {
                let wins = (claim.0, header.common_bytes) > (strength, holder.common_bytes);
                self.winners.extend(wins.then_some((header.name, claim)));
                return Ok(());
            }
        };
        Err(Error::new(header.loc, format!("'@{}' {problem}", header.name)))
    }

    fn resolve(&self, (unit, item): Symbol) -> Symbol {
        let header = self.units[unit].header(item);
        if header.linkage.is_local() { (unit, item) } else { self.winners[header.name].1 }
    }

    /// What a use of the symbol comes to mean: an alias that nothing can replace is looked through.
    fn target(&self, symbol: Symbol) -> Symbol {
        let (unit, item) = self.resolve(symbol);
        match self.units[unit].header(item).linkage.is_interposable() {
            true => (unit, item),
            false => self.resolve((unit, self.units[unit].behind(item))),
        }
    }

    /// LLVM links these, and leaves the calls undefined.
    fn check_same_type(&self, used: Symbol, defined: Symbol) -> Result<(), Error> {
        let signature = |(unit, item): Symbol| {
            let (Item::Function(id), module) = (item, &self.units[unit].module) else {
                return None;
            };
            let text = |ty| module.types.display(ty).to_string();
            let params: Vec<_> = module[id].params.iter().map(|param| text(param.ty)).collect();
            Some(format!("{} ({})", text(module[id].result), params.join(", ")))
        };
        match (signature(used), signature(defined)) {
            (Some(here), Some(there)) if here != there => {
                let Header { name, loc, .. } = self.units[used.0].header(used.1);
                Err(Error::new(loc, format!("'@{name}' is `{there}` in another input")))
            }
            _ => Ok(()),
        }
    }

    fn find_used(&mut self) -> Result<(), Error> {
        let (mut symbols, mut constants) = (Vec::new(), Vec::new());
        for (index, unit) in self.units.iter().enumerate().filter(|(_, unit)| !unit.is_library) {
            let defined = unit.items().filter(|&item| unit.header(item).is_defined);
            symbols.extend(defined.map(|item| (index, item)));
            constants.extend(unit.module.used.iter().map(|&constant| (index, constant)));
        }
        loop {
            while let Some((index, constant)) = constants.pop() {
                let unit = &self.units[index];
                if !std::mem::replace(&mut self.is_used[index][constant.index()], true) {
                    symbols.extend(unit.item_at(constant).map(|item| (index, item)));
                    constants.extend(unit.module.consts.parts(constant).map(|part| (index, part)));
                }
            }
            let Some(symbol) = symbols.pop() else { return Ok(()) };
            let (index, item) = self.resolve(symbol);
            if (index, item) != symbol {
                self.check_same_type(symbol, self.target(symbol))?;
            }
            let module = &self.units[index].module;
            match item {
                _ if self.kept.insert((index, item), item).is_some() => {}
                Item::Global(id) => constants.extend(module[id].initializer.map(|it| (index, it))),
                Item::Alias(id) => constants.push((index, module[id].address)),
                Item::Function(id) => {
                    let operands = module[id].operands.iter().filter_map(|it| it.as_const());
                    constants.extend(operands.map(|constant| (index, constant)));
                }
            }
        }
    }

    fn number_kept(&mut self) {
        let (mut globals, mut functions) = ((0..).map(GlobalId), (0..).map(FuncId));
        let mut aliases = (0..).map(AliasId);
        for (index, unit) in self.units.iter().enumerate() {
            for item in unit.items() {
                let Some(new) = self.kept.get_mut(&(index, item)) else { continue };
                *new = match item {
                    Item::Global(_) => globals.next().map_or(item, Item::Global),
                    Item::Function(_) => functions.next().map_or(item, Item::Function),
                    Item::Alias(_) => aliases.next().map_or(item, Item::Alias),
                };
            }
        }
    }

    fn copy(&mut self, index: usize) -> Result<(), Error> {
        let unit = &self.units[index];
        let mut copier = Copier { unit, types: Vec::new(), consts: Vec::new() };
        copier.copy_types(&mut self.out.types);
        for constant in unit.module.consts.iter() {
            let kind = match unit.item_at(constant) {
                _ if !self.is_used[index][constant.index()] => {
                    copier.consts.push(Const(u32::MAX));
                    continue;
                }
                None => copier.const_kind(constant),
                Some(item) => match self.kept[&self.target((index, item))] {
                    Item::Global(id) => ConstKind::Global(id),
                    Item::Function(id) => ConstKind::Function(id),
                    Item::Alias(id) => ConstKind::Alias(id),
                },
            };
            let ty = copier.ty(unit.module.consts.ty(constant));
            copier.consts.push(self.out.consts.intern(ty, kind));
        }
        for item in unit.items().filter(|&item| self.kept.contains_key(&(index, item))) {
            match item {
                Item::Global(id) => self.out.globals.push(copier.global(&unit.module[id])),
                Item::Alias(id) => self.out.aliases.push(copier.alias(&unit.module[id])),
                Item::Function(id) => {
                    let mut function = copier.function(&unit.module[id], &mut self.out);
                    // Each module has numbered its types in its own way.
                    let tags = function.alias_tags.values_mut().filter(|_| index != 0);
                    tags.for_each(|tag| tag.scalar = Default::default());
                    self.out.functions.push(function);
                }
            }
        }
        copier.copy_lines(&mut self.out.lines);
        if unit.is_library { Ok(()) } else { copier.copy_module_facts(&mut self.out) }
    }

    /// Gives a suffix to each local symbol whose name is taken.
    fn rename_clashes(&mut self) {
        let globals = self.out.globals.iter_mut().map(|it| (&mut it.name, it.linkage));
        let functions = self.out.functions.iter_mut().map(|it| (&mut it.name, it.linkage));
        let aliases = self.out.aliases.iter_mut().map(|it| (&mut it.name, it.linkage));
        let mut symbols: Vec<_> = globals.chain(functions).chain(aliases).collect();
        symbols.sort_by_key(|(_, linkage)| linkage.is_local());
        let (mut taken, mut suffix) = (FxHashSet::default(), 0);
        for (name, _) in symbols {
            let stem = name.len();
            while !taken.insert(name.clone()) {
                suffix += 1;
                *name = format!("{}.{suffix}", &name[..stem]).into();
            }
        }
    }
}

/// What either of two inputs says, unless they contradict each other.
fn agreed<T: PartialEq>(what: &str, a: Option<T>, b: Option<T>) -> Result<Option<T>, Error> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => {
            Err(Error::new(Loc::NONE, format!("the inputs differ in their {what}")))
        }
        (a, b) => Ok(a.or(b)),
    }
}

/// Restates the contents of one unit in the ids of the linked module.
struct Copier<'a> {
    unit: &'a Unit,
    types: Vec<Type>,
    consts: Vec<Const>,
}

impl Copier<'_> {
    fn ty(&self, ty: Type) -> Type {
        self.types[ty.index()]
    }

    fn constant(&self, constant: Const) -> Const {
        self.consts[constant.index()]
    }

    fn copy_types(&mut self, out: &mut Types) {
        for ty in self.unit.module.types.iter() {
            let kind = self.unit.module.types.kind(ty).clone().map_parts(|part| self.ty(part));
            self.types.push(out.intern(kind));
        }
    }

    fn const_kind(&self, constant: Const) -> ConstKind {
        self.unit.module.consts.kind(constant).clone().map_parts(|part| self.constant(part))
    }

    fn global(&self, original: &Global) -> Global {
        let mut global = original.clone();
        (global.ty, global.loc) = (self.ty(global.ty), self.unit.moved(global.loc));
        global.initializer = global.initializer.map(|value| self.constant(value));
        if self.unit.is_library && global.initializer.is_some() {
            (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
        }
        global
    }

    fn alias(&self, original: &Alias) -> Alias {
        let mut alias = original.clone();
        (alias.address, alias.loc) = (self.constant(alias.address), self.unit.moved(alias.loc));
        if self.unit.is_library {
            (alias.linkage, alias.visibility) = (Linkage::Internal, Visibility::Default);
        }
        alias
    }

    fn function(&self, original: &Function, out: &mut Module) -> Function {
        let (mut function, module) = (original.clone(), &self.unit.module);
        function.loc = self.unit.moved(function.loc);
        if self.unit.is_library && !function.is_declaration() {
            (function.linkage, function.visibility) = (Linkage::Internal, Visibility::Default);
        }
        function.map_types(|ty| self.ty(ty));
        function.map_constants(|constant| self.constant(constant));
        for data in &mut function.insts {
            data.loc = self.unit.moved(data.loc);
            match &mut data.op {
                Op::Intrinsic(_) => {
                    let name = module.intrinsic_name(data);
                    data.extra = out.intrinsic_names.insert_full(name.into()).0 as u32 + 1;
                }
                Op::InlineAsm(asm) => {
                    out.asms.push(module[*asm].clone());
                    *asm = AsmId::new(out.asms.len() - 1);
                }
                _ => {}
            }
        }
        function
    }

    fn copy_lines(&self, out: &mut SourceLines) {
        let (lines, first_file) = (&self.unit.module.lines, out.files.len() as u32);
        out.files.extend_from_slice(&lines.files);
        out.places.extend(lines.places.iter().map(|&(loc, place)| {
            (self.unit.moved(loc), SourcePlace { file: first_file + place.file, ..place })
        }));
    }

    fn copy_module_facts(&self, out: &mut Module) -> Result<(), Error> {
        let Module { source_filename, triple, flags, used, .. } = &self.unit.module;
        out.used.extend(used.iter().map(|&address| self.constant(address)));
        out.source_filename = out.source_filename.take().or_else(|| source_filename.clone());
        let processor = |triple: &Option<Box<str>>| read_triple(triple.as_ref()?).ok()?;
        agreed("processor", processor(&out.triple), processor(triple))?;
        if out.triple.is_none() || processor(triple).is_some() {
            out.triple.clone_from(triple);
        }
        out.flags.xnack = agreed("xnack setting", out.flags.xnack, flags.xnack)?;
        out.flags.sramecc = agreed("sramecc setting", out.flags.sramecc, flags.sramecc)?;
        out.flags.code_object_version = out.flags.code_object_version.or(flags.code_object_version);
        out.flags.opencl_version = out.flags.opencl_version.or(flags.opencl_version);
        // Each module numbers its formats from 1, and its code holds those numbers.
        if !out.flags.printf_formats.is_empty() && !flags.printf_formats.is_empty() {
            let message = "linking two modules that both have printf formats is not supported";
            return Err(Error::new(Loc::NONE, message));
        }
        out.flags.printf_formats.extend_from_slice(&flags.printf_formats);
        Ok(())
    }
}
