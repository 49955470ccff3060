//! One instruction, from its opcode to its last operand.

use super::attributes::Before;
use super::{Name, Reader, Result, to_string};
use crate::ignored::is_ignored;
use crate::*;

/// Whether calls of this intrinsic only inform an optimiser or a debugger.
fn is_annotation(name: &[u8]) -> bool {
    name.starts_with(b"dbg.")
        || name.starts_with(b"var.annotation")
        || name.starts_with(b"va_end")
        || name == b"fake.use"
        || matches!(
            name,
            b"experimental.noalias.scope.decl" | b"sideeffect" | b"donothing" | b"pseudoprobe"
        )
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            // Most often a type comes next.
            if let [b'i', b'0'..=b'9', ..] | [b'f', b'l', ..] | [b'<' | b'p', ..] = self.rest() {
                return flags;
            }
            let word = self.peek_word();
            flags |= match word {
                b"nuw" => Flags::NUW,
                b"nsw" | b"nusw" => Flags::NSW,
                b"inbounds" => Flags::INBOUNDS | Flags::NSW,
                b"exact" => Flags::EXACT,
                b"disjoint" => Flags::DISJOINT,
                b"nneg" => Flags::NNEG,
                b"samesign" => Flags::SAMESIGN,
                b"nnan" => Flags::NNAN,
                b"ninf" => Flags::NINF,
                b"nsz" => Flags::NSZ,
                b"arcp" => Flags::ARCP,
                b"contract" => Flags::CONTRACT,
                b"afn" => Flags::AFN,
                b"reassoc" => Flags::REASSOC,
                b"fast" => Flags::FAST,
                _ => return flags,
            };
            self.advance(word.len());
        }
    }

    fn push_operand(&mut self, ty: Type) -> Result<()> {
        let value = self.value(ty)?;
        self.operands.push(value);
        Ok(())
    }

    /// Reads `type value`, and returns the type.
    fn operand(&mut self) -> Result<Type> {
        let ty = self.value_type()?;
        self.push_operand(ty)?;
        Ok(ty)
    }

    fn next_operand(&mut self) -> Result<Type> {
        self.expect(b',')?;
        self.operand()
    }

    /// Reads `type left, right`.
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.operand()?;
        self.expect(b',')?;
        self.push_operand(ty)?;
        Ok(ty)
    }

    /// Consumes a comma, unless it starts the attached metadata.
    fn eat_operand_comma(&mut self) -> bool {
        let start = self.pos;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            self.pos = start;
        }
        found
    }

    fn keyword<T>(&mut self, what: &str, recognise: impl Fn(&[u8]) -> Option<T>) -> Result<T> {
        self.eat_keyword(recognise).map_or_else(|| self.fail(format!("expected {what}")), Ok)
    }

    fn label_operand(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.push_target()
    }

    pub(super) fn instruction(&mut self, loc: Loc) -> Result<Option<Inst>> {
        self.operands.clear();
        self.targets.clear();
        let opcode_loc = self.loc();
        let opcode = self.word();
        let mut flags = Flags::empty();
        let (op, ty) = match opcode {
            b"call" => return self.call(loc, CallSite::default()),
            b"tail" | b"musttail" | b"notail" => {
                self.expect_word("call")?;
                let (tail, must_tail) = (opcode != b"notail", opcode == b"musttail");
                return self.call(loc, CallSite { tail, must_tail, ..CallSite::default() });
            }
            b"load" => self.load()?,
            b"store" => self.store()?,
            b"br" => self.branch()?,
            b"switch" => self.switch()?,
            b"ret" => {
                match self.ty()? {
                    Type::VOID => {}
                    ty => self.push_operand(ty)?,
                }
                (Op::Ret, Type::VOID)
            }
            b"unreachable" => (Op::Unreachable, Type::VOID),
            b"alloca" => self.alloca()?,
            b"atomicrmw" => self.atomic_rmw()?,
            b"cmpxchg" => self.cmpxchg()?,
            b"fence" => {
                let mut access = MemAccess::default();
                self.scope_and_ordering(&mut access)?;
                (Op::Fence(access), Type::VOID)
            }
            _ => {
                flags = self.flags();
                self.computation(opcode_loc, opcode)?
            }
        };
        Ok(Some(self.create(op, ty, flags, loc)))
    }

    /// Makes an instruction of the present operands and targets.
    #[inline]
    pub(super) fn create(&mut self, op: Op, ty: Type, flags: Flags, loc: Loc) -> Inst {
        let inst = self.function.create(op, ty, &self.operands, loc);
        self.function[inst].flags = flags;
        if !self.targets.is_empty() {
            self.function.set_targets(inst, &self.targets);
        }
        inst
    }

    fn computation(&mut self, loc: Loc, opcode: &[u8]) -> Result<(Op, Type)> {
        if let Some(op) = BinaryOp::from_keyword(opcode) {
            return Ok((Op::Binary(op), self.operand_pair()?));
        }
        Ok(match opcode {
            b"getelementptr" => self.gep()?,
            b"icmp" | b"fcmp" => {
                let op = if opcode == b"icmp" {
                    Op::ICmp(self.keyword("a predicate", IntPredicate::from_keyword)?)
                } else {
                    Op::FCmp(self.keyword("a predicate", FloatPredicate::from_keyword)?)
                };
                let compared = self.operand_pair()?;
                (op, self.module.types.with_scalar(compared, Type::I1))
            }
            b"select" => {
                self.operand()?;
                self.next_operand()?;
                (Op::Select, self.next_operand()?)
            }
            b"phi" => self.phi()?,
            b"extractelement" => {
                let vector = self.operand()?;
                self.next_operand()?;
                (Op::ExtractElement, self.module.types.scalar(vector))
            }
            b"insertelement" => {
                let vector = self.operand()?;
                self.next_operand()?;
                self.next_operand()?;
                (Op::InsertElement, vector)
            }
            b"shufflevector" => {
                let vector = self.operand()?;
                self.next_operand()?;
                let (mask, element) = (self.next_operand()?, self.module.types.scalar(vector));
                (Op::ShuffleVector, self.module.types.with_scalar(mask, element))
            }
            b"extractvalue" => {
                let aggregate = self.operand()?;
                (Op::ExtractValue, self.member_path(aggregate)?)
            }
            b"insertvalue" => {
                let aggregate = self.operand()?;
                self.next_operand()?;
                self.member_path(aggregate)?;
                (Op::InsertValue, aggregate)
            }
            b"fneg" => (Op::FNeg, self.operand()?),
            b"freeze" => (Op::Freeze, self.operand()?),
            _ => self.cast(loc, opcode)?,
        })
    }

    fn cast(&mut self, loc: Loc, opcode: &[u8]) -> Result<(Op, Type)> {
        let op = match (CastOp::from_keyword(opcode), opcode) {
            (Some(op), _) => op,
            (_, b"ptrtoaddr") => CastOp::PtrToInt,
            _ if opcode.is_empty() || self.peek() == b':' => {
                return Err(Error::new(loc, "expected an instruction"));
            }
            _ => {
                let message = format!("the instruction '{}' is not supported", to_string(opcode));
                return Err(Error::new(loc, message));
            }
        };
        self.operand()?;
        self.expect_word("to")?;
        Ok((Op::Cast(op), self.value_type()?))
    }

    fn gep(&mut self) -> Result<(Op, Type)> {
        let source = self.value_type()?;
        let mut result = self.next_operand()?;
        while self.eat_operand_comma() {
            let index = self.operand()?;
            if self.module.types.is_vector(index) {
                result = self.module.types.with_scalar(index, self.module.types.scalar(result));
            }
        }
        Ok((Op::Gep(source), result))
    }

    fn phi(&mut self) -> Result<(Op, Type)> {
        let ty = self.value_type()?;
        let mut more = self.peek() == b'[';
        while more {
            self.expect(b'[')?;
            self.push_operand(ty)?;
            self.expect(b',')?;
            self.push_target()?;
            self.expect(b']')?;
            more = self.eat_operand_comma();
        }
        Ok((Op::Phi, ty))
    }

    /// Reads the indices of an `extractvalue` or `insertvalue`, and returns the member's type.
    fn member_path(&mut self, mut ty: Type) -> Result<Type> {
        while self.eat_operand_comma() {
            let (loc, index) = (self.loc(), self.number()?);
            let member = self.module.types.path_member(ty, index);
            ty = member.ok_or_else(|| Error::new(loc, "there is no such member"))?;
            self.operands.push(self.module.consts.i32(index as i32).into());
        }
        Ok(ty)
    }

    fn branch(&mut self) -> Result<(Op, Type)> {
        if self.eat_word("label") {
            return self.push_target().map(|()| (Op::Br, Type::VOID));
        }
        self.operand()?;
        for _ in 0..2 {
            self.expect(b',')?;
            self.label_operand()?;
        }
        Ok((Op::CondBr, Type::VOID))
    }

    fn switch(&mut self) -> Result<(Op, Type)> {
        self.operand()?;
        self.expect(b',')?;
        self.label_operand()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            self.operand()?;
            self.expect(b',')?;
            self.label_operand()?;
        }
        Ok((Op::Switch, Type::VOID))
    }

    fn alloca(&mut self) -> Result<(Op, Type)> {
        let ty = self.value_type()?;
        let (mut align, mut space) = (self.module.types.align(ty), AddrSpace::FLAT);
        while self.eat_operand_comma() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(written) = self.addr_space()? {
                space = written;
            } else {
                self.operand()?;
            }
        }
        if self.operands.is_empty() {
            self.operands.push(self.module.consts.i32(1).into());
        }
        Ok((Op::Alloca(ty, align), Type::ptr(space)))
    }

    /// Reads `atomic`, `weak` and `volatile`, and returns whether `atomic` was there.
    fn access_prefix(&mut self) -> (MemAccess, bool) {
        let mut access = MemAccess::default();
        let is_atomic = self.eat_word("atomic");
        access.flags.set(MemFlags::WEAK, self.eat_word("weak"));
        access.flags.set(MemFlags::VOLATILE, self.eat_word("volatile"));
        (access, is_atomic)
    }

    fn scope_and_ordering(&mut self, access: &mut MemAccess) -> Result<()> {
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            let (loc, name) = (self.loc(), self.string()?);
            let stem = name.strip_suffix(b"-one-as").or(name.strip_suffix(b"one-as"));
            access.flags.set(MemFlags::ONE_ADDRESS_SPACE, stem.is_some());
            access.scope = Scope::from_keyword(stem.unwrap_or(&name)).ok_or_else(|| {
                Error::new(loc, format!("the scope '{}' is not supported", to_string(&name)))
            })?;
            self.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let atomic =
            |word: &[u8]| Ordering::from_keyword(word).filter(|&o| o != Ordering::NotAtomic);
        self.keyword("a memory ordering", atomic)
    }

    fn access_alignment(&mut self, ty: Type) -> Result<Align> {
        if !self.eat_operand_comma() {
            return Ok(self.module.types.align(ty));
        }
        self.expect_word("align")?;
        self.alignment()
    }

    fn load(&mut self) -> Result<(Op, Type)> {
        let (mut access, is_atomic) = self.access_prefix();
        let ty = self.value_type()?;
        self.next_operand()?;
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        access.align = self.access_alignment(ty)?;
        Ok((Op::Load(access), ty))
    }

    fn store(&mut self) -> Result<(Op, Type)> {
        let (mut access, is_atomic) = self.access_prefix();
        let ty = self.operand()?;
        self.next_operand()?;
        self.operands.swap(0, 1);
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        access.align = self.access_alignment(ty)?;
        Ok((Op::Store(access), Type::VOID))
    }

    fn atomic_rmw(&mut self) -> Result<(Op, Type)> {
        let (mut access, _) = self.access_prefix();
        let op = self.keyword("an atomic operation", RmwOp::from_keyword)?;
        self.operand()?;
        let ty = self.next_operand()?;
        self.scope_and_ordering(&mut access)?;
        access.align = self.access_alignment(ty)?;
        Ok((Op::AtomicRmw(op, access), ty))
    }

    fn cmpxchg(&mut self) -> Result<(Op, Type)> {
        let (mut access, _) = self.access_prefix();
        self.operand()?;
        self.next_operand()?;
        let ty = self.next_operand()?;
        self.scope_and_ordering(&mut access)?;
        let on_failure = self.ordering()?;
        access.align = self.access_alignment(ty)?;
        Ok((Op::CmpXchg(access, on_failure), self.module.types.structure(&[ty, Type::I1], false)))
    }

    fn intrinsic_named(&mut self, name: Name<'a>) -> (Intrinsic, u32) {
        *self.intrinsics.entry(name).or_insert_with_key(|name| {
            self.module.resolve_intrinsic(&to_string(&name["llvm.".len()..]))
        })
    }

    fn call(&mut self, loc: Loc, mut site: CallSite) -> Result<Option<Inst>> {
        let flags = self.flags();
        site.convention = self.calling_convention()?;
        site.result = self.param_attrs(Before::Type)?;
        let callee_type = Type::ptr(self.addr_space()?.unwrap_or_default());
        if self.peek() == b't' && self.eat_word("token") {
            return self.convergence_token(loc).map(Some);
        }
        let ty;
        (ty, site.fixed_args) = self.call_type()?;
        let (callee_loc, mut name_index) = (self.loc(), 0);
        let mut op = Op::Call(CallId::new(self.function.calls.len()));
        if self.peek() == b'@' {
            let name = self.name()?;
            match name.strip_prefix(b"llvm.") {
                Some(stem) if is_annotation(stem) => {
                    self.skip_brackets()?;
                    self.function_attrs(None, false)?;
                    return self.operand_bundles(true).map(|()| None);
                }
                Some(_) => {
                    let intrinsic;
                    (intrinsic, name_index) = self.intrinsic_named(name);
                    op = Op::Intrinsic(intrinsic);
                }
                None => {
                    let callee = self.address_of(callee_loc, name, callee_type)?;
                    self.operands.push(callee.into());
                }
            }
        } else if self.eat_word("asm") {
            op = Op::InlineAsm(self.inline_asm()?);
        } else {
            self.push_operand(callee_type)?;
        }

        let mut arg_aligns = [Align::ONE; 2];
        self.expect(b'(')?;
        self.list(b')', |reader| {
            if reader.peek() == b'm' && name_index != 0 && reader.eat_word("metadata") {
                return reader.metadata_operand();
            }
            let ty = reader.value_type()?;
            let attrs = reader.param_attrs(Before::Value)?;
            if matches!(op, Op::Call(_)) {
                site.args.push(attrs);
            } else if let Some(align) = arg_aligns.get_mut(reader.operands.len()) {
                *align = attrs.align.unwrap_or_default();
            }
            reader.push_operand(ty)
        })?;
        self.function_attrs(None, false)?;
        self.operand_bundles(op == Op::Intrinsic(Intrinsic::Assume))?;

        let inst = self.function.create(op, ty, &self.operands, loc);
        let data = &mut self.function[inst];
        (data.flags, data.arg_aligns, data.extra) = (flags, arg_aligns, name_index);
        if let Some(range) = site.result.range {
            self.function.ranges.insert(inst, range);
        }
        if matches!(op, Op::Call(_)) {
            self.function.calls.push(site);
        }
        self.note_call(inst);
        Ok(Some(inst))
    }

    /// Bitcode repeats a call with other arguments, so what depends on their values is done only
    /// once the body has been read.
    pub(super) fn note_call(&mut self, call: Inst) {
        if self.function[call].op == Op::Intrinsic(Intrinsic::Unknown) {
            self.unknown_calls.push(call);
        }
    }

    pub(super) fn operand_bundles(&mut self, are_promises: bool) -> Result<()> {
        if !self.eat(b'[') {
            return Ok(());
        }
        self.list(b']', |reader| {
            let (loc, tag) = (reader.loc(), reader.string()?);
            if !are_promises && !is_ignored(Remark::Bundle, &tag) {
                let message = format!("the operand bundle '{}' is not supported", to_string(&tag));
                return Err(Error::new(loc, message));
            }
            if reader.peek() == b'(' { reader.skip_brackets() } else { reader.expect(b'(') }
        })
    }

    fn inline_asm(&mut self) -> Result<AsmId> {
        let has_side_effects = self.eat_word("sideeffect");
        self.eat_word("alignstack");
        let text = to_string(&self.string()?);
        self.expect(b',')?;
        let constraints = to_string(&self.string()?);
        self.module.asms.push(InlineAsm { text, constraints, has_side_effects });
        Ok(AsmId::new(self.module.asms.len() - 1))
    }
}
