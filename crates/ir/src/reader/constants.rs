//! Constants and constant expressions.

use super::cursor::decimal;
use super::{Reader, Result, to_string};
use crate::*;

const MAX_EXPANDED_ELEMENTS: u64 = 1 << 26;

/// Whether `word` starts a value, supported or not, rather than an attribute.
pub(super) fn is_value_word(word: &[u8]) -> bool {
    match word {
        b"true" | b"false" | b"null" | b"undef" | b"poison" | b"zeroinitializer" | b"none" => true,
        b"splat" | b"getelementptr" | b"c" | b"blockaddress" => true,
        [b'f' | b'u' | b's', b'0', b'x', ..] => true,
        _ => CastOp::from_keyword(word).is_some() || BinaryOp::from_keyword(word).is_some(),
    }
}

/// An integer of any length as two's-complement words, cut to `bits`.
fn wide_integer(word: &[u8], bits: u32) -> Option<Vec<u64>> {
    let (negative, radix, digits) = match word {
        [b'-', digits @ ..] => (true, 10, digits),
        [b'u', b'0', b'x', digits @ ..] => (false, 16, digits),
        digits => (false, 10, digits),
    };
    if !(1..=MAX_INT_BITS as usize).contains(&digits.len()) {
        return None;
    }
    let mut words = vec![0u64; bits.div_ceil(64) as usize];
    for &digit in digits {
        let mut carry = u128::from(char::from(digit).to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            (*word, carry) = (carry as u64, carry >> 64);
        }
    }
    if negative {
        let mut carry = true;
        for word in &mut words {
            (*word, carry) = (!*word).overflowing_add(carry.into());
        }
    }
    *words.last_mut()? &= u64::MAX >> (bits.wrapping_neg() % 64);
    Some(words)
}

impl Reader<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    #[inline]
    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        match self.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.literal(ty),
            b'@' => self.symbol_address(ty),
            _ => {
                let loc = self.loc();
                let constant = self.nested(|reader| reader.compound_constant(ty))?;
                self.check_type(loc, self.module.consts.ty(constant), ty)?;
                Ok(constant)
            }
        }
    }

    #[inline]
    pub(super) fn check_type(&self, loc: Loc, found: Type, expected: Type) -> Result<()> {
        if found == expected { Ok(()) } else { Err(self.type_mismatch(loc, found, expected)) }
    }

    #[cold]
    fn type_mismatch(&self, loc: Loc, found: Type, expected: Type) -> Error {
        let [found, expected] = [found, expected].map(|ty| self.module.types.display(ty));
        Error::new(loc, format!("this value has type '{found}', not '{expected}'"))
    }

    fn not_a_constant_of<T>(&self, loc: Loc, ty: Type) -> Result<T> {
        let ty = self.module.types.display(ty);
        Err(Error::new(loc, format!("expected a value of type '{ty}'")))
    }

    fn literal(&mut self, ty: Type) -> Result<Const> {
        let loc = self.loc();
        let kind = match *self.module.types.kind(ty) {
            TypeKind::Int(bits) => {
                let word = self.word();
                let small = match word {
                    [b'-', digits @ ..] => decimal(digits).map(|n| u128::from(n).wrapping_neg()),
                    digits => decimal(digits).map(u128::from),
                };
                match small.filter(|_| bits <= 128) {
                    Some(value) => ConstKind::Int(value & (u128::MAX >> (128 - bits))),
                    None => match wide_integer(word, bits).as_deref() {
                        Some(&[low]) => ConstKind::Int(low.into()),
                        Some(&[low, high]) => ConstKind::Int(u128::from(high) << 64 | low as u128),
                        Some(words) => ConstKind::WideInt(words.into()),
                        None => return self.not_a_constant_of(loc, ty),
                    },
                }
            }
            _ if ty.is_float() => ConstKind::Float(self.float_bits(ty)?),
            _ => return self.not_a_constant_of(loc, ty),
        };
        Ok(self.module.consts.intern(ty, kind))
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Const> {
        let loc = self.loc();
        if self.eat(b'<') {
            if !self.eat(b'{') {
                return self.members(loc, ty, b'>');
            }
            let constant = self.members(loc, ty, b'}')?;
            return self.expect(b'>').map(|()| constant);
        } else if self.eat(b'[') {
            return self.members(loc, ty, b']');
        } else if self.eat(b'{') {
            return self.members(loc, ty, b'}');
        } else if let [b'f' | b'u', b'0', b'x', ..] = self.rest() {
            return self.literal(ty);
        }
        let word = self.word();
        if let Some(constant) = self.named_constant(loc, word, ty)? {
            Ok(constant)
        } else if let Some(op) = CastOp::from_keyword(word) {
            self.constant_cast(loc, op)
        } else if let Some(op) = BinaryOp::from_keyword(word).filter(|op| !op.is_float()) {
            self.constant_binary(loc, op, ty)
        } else if word == b"getelementptr" {
            self.constant_gep(loc)
        } else {
            self.unknown_constant(loc, word, ty)
        }
    }

    fn named_constant(&mut self, loc: Loc, word: &[u8], ty: Type) -> Result<Option<Const>> {
        if matches!(word, b"zeroinitializer" | b"splat") {
            self.expanded_elements += u64::from(self.module.types.vector_len(ty).unwrap_or(0));
            if self.expanded_elements > MAX_EXPANDED_ELEMENTS {
                return Err(Error::new(loc, "the module's vector constants are too large"));
            }
        }
        let Module { types, consts, .. } = &mut self.module;
        Ok(Some(match word {
            b"poison" => consts.poison(ty),
            b"undef" => consts.undef(ty),
            b"true" | b"false" => consts.bool(word == b"true"),
            b"zeroinitializer" => consts.zero(types, ty),
            b"null" if ty.addr_space().is_some() => consts.zero(types, ty),
            b"splat" if types.is_vector(ty) => {
                self.expect(b'(')?;
                let element = self.typed_constant()?;
                self.expect(b')')?;
                let scalar = self.module.types.scalar(ty);
                self.check_type(loc, self.module.consts.ty(element), scalar)?;
                self.module.consts.splat(&self.module.types, ty, element)
            }
            b"c" => {
                let text = self.string()?;
                self.module.text_constant(&text)
            }
            _ => return Ok(None),
        }))
    }

    fn unknown_constant(&mut self, loc: Loc, word: &[u8], ty: Type) -> Result<Const> {
        if word.is_empty() || self.peek() != b'(' {
            return self.not_a_constant_of(loc, ty);
        }
        Err(Error::new(loc, format!("the constant '{}' is not supported", to_string(word))))
    }

    fn members(&mut self, loc: Loc, ty: Type, close: u8) -> Result<Const> {
        let count = self.module.types.member_count(ty);
        let mut members = Vec::with_capacity(count.min(1024) as usize);
        self.list(close, |reader| {
            let Some((expected, _)) = reader.module.types.member(ty, members.len() as u64) else {
                return reader.not_a_constant_of(loc, ty);
            };
            let member_loc = reader.loc();
            let member = reader.typed_constant()?;
            members.push(member);
            reader.check_type(member_loc, reader.module.consts.ty(member), expected)
        })?;
        let is_compound = self.module.types.is_aggregate(ty) || self.module.types.is_vector(ty);
        if members.len() as u64 != count || !is_compound {
            return self.not_a_constant_of(loc, ty);
        }
        Ok(self.module.consts.intern(ty, ConstKind::Aggregate(members.into())))
    }

    fn constant_gep(&mut self, loc: Loc) -> Result<Const> {
        self.flags();
        if self.eat_word("inrange") {
            self.skip_brackets()?;
        }
        self.expect(b'(')?;
        let source = self.value_type()?;
        self.expect(b',')?;
        let base = self.typed_constant()?;
        let mut indices = smallvec::SmallVec::<[Value; 4]>::new();
        while self.eat(b',') {
            self.eat_word("inrange");
            indices.push(self.typed_constant()?.into());
        }
        self.expect(b')')?;
        let Module { types, consts, .. } = &mut self.module;
        let (mut offset, mut steps) = (0i64, 0);
        for step in gep_steps(types, consts, source, &indices) {
            let GepStep::Bytes(bytes) = step else { break };
            (offset, steps) = (offset.wrapping_add(bytes), steps + 1);
        }
        if steps != indices.len() || consts.ty(base).addr_space().is_none() {
            return Err(Error::new(loc, "this constant getelementptr is not supported"));
        }
        Ok(consts.offset(base, offset))
    }

    fn constant_cast(&mut self, loc: Loc, op: CastOp) -> Result<Const> {
        self.expect(b'(')?;
        let operand = self.typed_constant()?;
        self.expect_word("to")?;
        let (from, to) = (self.module.consts.ty(operand), self.value_type()?);
        self.expect(b')')?;
        if op == CastOp::Bitcast && from == to {
            return Ok(operand);
        } else if !op.is_valid(&self.module.types, from, to) {
            return Err(Error::new(loc, format!("invalid types for '{}'", op.keyword())));
        }
        Ok(self.module.consts.intern(to, ConstKind::Cast(op, operand)))
    }

    fn constant_binary(&mut self, loc: Loc, op: BinaryOp, ty: Type) -> Result<Const> {
        self.flags();
        self.expect(b'(')?;
        let left = self.typed_constant()?;
        self.expect(b',')?;
        let right = self.typed_constant()?;
        self.expect(b')')?;
        let Module { types, consts, .. } = &mut self.module;
        if consts.ty(right) != ty || !types.is_int(types.scalar(ty)) {
            return self.not_a_constant_of(loc, ty);
        }
        Ok(consts.intern(consts.ty(left), ConstKind::Binary(op, left, right)))
    }
}
