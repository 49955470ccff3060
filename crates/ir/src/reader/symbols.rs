//! Global variables, aliases and function headers, and uses of them ahead of their definitions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Before;
use super::{Name, Reader, Result, to_string};
use crate::ignored::is_ignored;
use crate::*;

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    address: Const,
    /// Where it was first used, until it is defined.
    undefined_use: Option<Loc>,
}

/// A use of most aliases is read as the target, so an alias that is used early is read early.
#[derive(Default)]
pub(super) struct Aliases<'a> {
    /// Where those that are still unread start, once they have been looked for.
    ahead: Option<FxHashMap<Name<'a>, u32>>,
    read_early: FxHashSet<Loc>,
}

/// What comes between `=` or `define` and the type.
#[derive(Default)]
struct Prefix {
    linkage: Option<Linkage>,
    visibility: Visibility,
    externally_initialized: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn symbol_address(&mut self, ty: Type) -> Result<Const> {
        let loc = self.loc();
        let name = self.name()?;
        self.address_of(loc, name, ty)
    }

    pub(super) fn address_of(&mut self, loc: Loc, name: Name<'a>, ty: Type) -> Result<Const> {
        if !self.symbols.contains_key(&name) {
            self.read_alias_early(&name)?;
        }
        // A distinct stand-in, which the definition overwrites.
        let stand_in = ConstKind::Global(GlobalId(u32::MAX - self.symbols.len() as u32));
        let symbol = self.symbols.entry(name).or_insert_with(|| Symbol {
            address: self.module.consts.intern(ty, stand_in),
            undefined_use: Some(loc),
        });
        let address = symbol.address;
        self.check_type(loc, self.module.consts.ty(address), ty)?;
        Ok(address)
    }

    fn read_alias_early(&mut self, name: &[u8]) -> Result<()> {
        if self.aliases.ahead.is_none() {
            self.aliases.ahead = Some(self.find_aliases());
        }
        if let Some(pos) = self.aliases.ahead.as_mut().and_then(|ahead| ahead.remove(name)) {
            self.at(pos, Self::global_definition)?;
            self.aliases.read_early.insert(Loc(pos));
        }
        Ok(())
    }

    fn find_aliases(&mut self) -> FxHashMap<Name<'a>, u32> {
        let (resume, mut found, mut searched) = (self.pos, FxHashMap::default(), self.pos);
        for word in memchr::memmem::find_iter(self.rest(), b" alias ").map(|at| resume + at) {
            let newline = memchr::memrchr(b'\n', &self.text[searched..word]);
            let Some(line) = newline.map(|at| at + searched) else {
                searched = word;
                continue;
            };
            (self.pos, searched) = (line, word);
            self.skip_space();
            let start = self.pos as u32;
            if self.peek() == b'@'
                && let Ok(name) = self.name()
                && self.eat(b'=')
                && self.prefix().is_ok()
                && self.eat_word("alias")
            {
                found.insert(name, start);
            }
        }
        self.pos = resume;
        found
    }

    fn define_symbol(&mut self, loc: Loc, name: Name<'a>, ty: Type, kind: ConstKind) -> Result<()> {
        let address = match self.symbols.get(&name) {
            None => self.module.consts.intern(ty, kind),
            Some(&Symbol { address, undefined_use: Some(used) }) => {
                self.check_type(used, ty, self.module.consts.ty(address))?;
                self.module.consts.redefine(address, kind);
                address
            }
            Some(_) => {
                return Err(Error::new(loc, format!("'@{}' is defined twice", to_string(&name))));
            }
        };
        self.symbols.insert(name, Symbol { address, undefined_use: None });
        Ok(())
    }

    pub(super) fn check_symbols_defined(&self) -> Result<()> {
        let uses = self.symbols.iter().filter_map(|(name, it)| Some((it.undefined_use?, name)));
        uses.min().map_or(Ok(()), |(loc, name)| {
            Err(Error::new(loc, format!("'@{}' is not defined", to_string(name))))
        })
    }

    fn prefix(&mut self) -> Result<Prefix> {
        let mut prefix = Prefix::default();
        loop {
            let word = self.peek_word();
            match word {
                b"externally_initialized" => prefix.externally_initialized = true,
                b"thread_local" => return self.fail("thread-local variables are not supported"),
                _ => match (Linkage::from_keyword(word), Visibility::from_keyword(word)) {
                    (Some(linkage), _) => prefix.linkage = Some(linkage),
                    (_, Some(visibility)) => prefix.visibility = visibility,
                    _ if is_ignored(Remark::Property, word) => {}
                    _ => return Ok(prefix),
                },
            }
            self.advance(word.len());
        }
    }

    pub(super) fn global_definition(&mut self) -> Result<()> {
        let loc = self.loc();
        if self.aliases.read_early.contains(&loc) {
            self.skip_line();
            return Ok(());
        }
        let name = self.name()?;
        self.expect(b'=')?;
        let prefix = self.prefix()?;
        let space = self.addr_space()?.unwrap_or_default();
        let externally_initialized = self.prefix()?.externally_initialized;
        let is_constant = self.eat_word("constant");
        if self.eat_word("alias") {
            return self.alias(loc, name, &prefix);
        } else if !is_constant {
            self.expect_word("global")?;
        }
        let ty = self.value_type()?;
        let is_declared = matches!(prefix.linkage, Some(Linkage::External | Linkage::ExternWeak));
        let mut global = Global {
            loc,
            initializer: if is_declared { None } else { Some(self.constant(ty)?) },
            linkage: prefix.linkage.unwrap_or_default(),
            visibility: prefix.visibility,
            is_constant,
            externally_initialized: externally_initialized || prefix.externally_initialized,
            ..Global::new(&to_string(&name), ty, space, self.module.types.align(ty))
        };
        let placement = self.global_properties(&mut global)?;
        if matches!(&*name, b"llvm.used" | b"llvm.compiler.used") {
            let Module { consts, used, .. } = &mut self.module;
            used.extend(global.initializer.into_iter().flat_map(|list| consts.parts(list)));
            return Ok(());
        } else if global.section.as_deref() == Some("llvm.metadata") && name.starts_with(b"llvm.") {
            return Ok(());
        }
        // LLVM's own layout of LDS leaves variables with such names.
        let is_lds = space == AddrSpace::LOCAL;
        let is_list =
            name.starts_with(b"llvm.global_ctors") || name.starts_with(b"llvm.global_dtors");
        if name.starts_with(b"llvm.")
            && !is_lds
            && !is_list
            && self.module.types.store_size(ty) != 0
        {
            return Err(Error::new(loc, format!("'@{}' is not supported", global.name)));
        }
        let id = self.module.add_global(global);
        placement.filter(|_| is_lds).into_iter().for_each(|pos| self.note_lds_address(id, pos));
        self.define_symbol(loc, name, Type::ptr(space), ConstKind::Global(id))
    }

    /// Gives the position of its `!absolute_symbol`, if it has one.
    fn global_properties(&mut self, global: &mut Global) -> Result<Option<u32>> {
        let mut placement = None;
        while self.eat(b',') {
            let loc = self.loc();
            if self.peek() == b'!' {
                if *self.name()? == *b"absolute_symbol" {
                    placement = Some(self.pos as u32);
                }
                self.skip_metadata()?;
                continue;
            }
            match self.word() {
                b"align" => global.align = self.alignment()?,
                b"section" => global.section = Some(to_string(&self.string()?)),
                [] => return self.fail("expected a property of the variable"),
                word => self.skip_ignored(loc, Remark::Property, word)?,
            }
        }
        if self.peek() == b'#' {
            self.name()?;
        }
        Ok(placement)
    }

    fn alias(&mut self, loc: Loc, name: Name<'a>, prefix: &Prefix) -> Result<()> {
        self.ty()?;
        self.expect(b',')?;
        let mut address = self.typed_constant()?;
        let (linkage, visibility) = (prefix.linkage.unwrap_or_default(), prefix.visibility);
        let Module { aliases, consts, .. } = &mut self.module;
        let (id, ty) = (AliasId::new(aliases.len()), consts.ty(address));
        aliases.push(Alias { name: to_string(&name), loc, linkage, visibility, address });
        // LDS has no symbols for a linker to replace.
        if linkage.is_interposable() && ty != Type::LOCAL_PTR {
            address = consts.intern(ty, ConstKind::Alias(id));
        }
        match self.symbols.insert(name, Symbol { address, undefined_use: None }) {
            None => Ok(()),
            Some(_) => Err(Error::new(loc, "this alias is defined twice, or by itself")),
        }
    }

    pub(super) fn function(&mut self, loc: Loc, is_definition: bool) -> Result<()> {
        while self.peek() == b'!' {
            self.name()?;
            self.skip_metadata()?;
        }
        let prefix = self.prefix()?;
        let convention = self.calling_convention()?;
        let result_attrs = self.param_attrs(Before::Type)?;
        let result = if self.eat_word("token") { Type::VOID } else { self.ty()? };
        if self.peek() != b'@' {
            return self.fail("expected the function's name");
        }
        let name = self.name()?;
        if name.starts_with(b"llvm.") {
            if is_definition || self.peek() != b'(' {
                return Err(Error::new(loc, "an intrinsic can only be declared"));
            }
            self.skip_brackets()?;
            return self.function_attrs(None, false);
        }
        self.function = Function {
            loc,
            linkage: prefix.linkage.unwrap_or_default(),
            visibility: prefix.visibility,
            convention,
            result_attrs,
            ..Function::new(&to_string(&name), &[], result)
        };
        let id = FuncId::new(self.module.functions.len());
        self.define_symbol(loc, name, Type::FLAT_PTR, ConstKind::Function(id))?;
        self.locals.clear();
        self.expect(b'(')?;
        self.list(b')', Self::parameter)?;
        self.function_attrs(Some(id), is_definition)?;
        if is_definition {
            self.body()?;
            for call in self.unknown_calls.drain(..) {
                super::upgrade::old_atomic(&self.module, &mut self.function, call);
            }
        }
        self.module.functions.push(std::mem::take(&mut self.function));
        Ok(())
    }

    fn parameter(&mut self) -> Result<()> {
        if self.eat_word("...") {
            self.function.is_variadic = true;
            return Ok(());
        }
        let loc = self.loc();
        let mut param = Param::new(self.value_type()?);
        param.attrs = self.param_attrs(Before::Value)?;
        let name = if self.peek() == b'%' { Some(self.name()?) } else { None };
        if let Some(name) = name.as_ref().filter(|name| !name.iter().all(u8::is_ascii_digit)) {
            param.name = to_string(name);
        }
        self.locals.define_value(loc, name, Value::arg(self.function.params.len()), param.ty)?;
        self.function.params.push(param);
        Ok(())
    }
}
