//! A function's body: blocks, and local names, which may be used before they are defined.

use rustc_hash::FxHashMap;

use super::cursor::{decimal, is_word_byte};
use super::{Name, Reader, Result, to_string};
use crate::function::Names;
use crate::*;

/// Marks a value that stands for an entry of `Locals::forward_uses`.
const FORWARD: u32 = 3 << 30;
const NO_SLOT: u32 = u32::MAX;
/// How far past the names seen so far a number may be and still index a plain table.
const DENSE_MARGIN: usize = 1024;

#[derive(Clone, Copy)]
enum Local {
    /// First used here.
    Undefined(Loc),
    Value(Value, Type),
    Block(Block),
}

/// The names of one function. Each gets a slot when it is first seen.
#[derive(Default)]
pub(super) struct Locals<'a> {
    slots: Vec<Local>,
    dense: Vec<u32>,
    sparse: FxHashMap<u64, u32>,
    named: FxHashMap<Name<'a>, u32>,
    /// The number that the next unnamed value or block gets.
    next_number: u64,
    forward_uses: Vec<(u32, Type, Loc)>,
}

impl<'a> Locals<'a> {
    pub(super) fn clear(&mut self) {
        // Clearing costs the table's capacity, which one huge function must not set for the rest.
        self.named.shrink_to(self.slots.len());
        self.sparse = FxHashMap::default();
        self.named.clear();
        self.slots.clear();
        self.dense.clear();
        self.forward_uses.clear();
        self.next_number = 0;
    }

    /// For an outline, whose arguments have their slots: each local's number is its slot.
    pub(super) fn number_all(&mut self, values: usize, blocks: usize) {
        self.slots.resize(values, Local::Undefined(Loc(0)));
        self.slots.extend((0..blocks).map(|index| Local::Block(Block::new(index))));
        self.dense.clear();
        self.dense.extend(0..self.slots.len() as u32);
    }

    #[inline]
    pub(super) fn set_value(&mut self, slot: usize, value: Value, ty: Type) {
        self.slots[slot] = Local::Value(value, ty);
    }

    #[inline]
    fn numbered_slot(&mut self, loc: Loc, number: u64) -> u32 {
        match self.dense.get(number as usize) {
            Some(&slot) if slot != NO_SLOT => slot,
            _ => self.new_numbered_slot(loc, number),
        }
    }

    fn new_numbered_slot(&mut self, loc: Loc, number: u64) -> u32 {
        if let Some(&slot) = self.sparse.get(&number) {
            return slot;
        }
        let (slot, index) = (self.slots.len() as u32, number as usize);
        self.slots.push(Local::Undefined(loc));
        if index >= 2 * self.slots.len() + DENSE_MARGIN {
            self.sparse.insert(number, slot);
            return slot;
        } else if index >= self.dense.len() {
            self.dense.resize(index + 64, NO_SLOT);
        }
        self.dense[index] = slot;
        slot
    }

    #[inline]
    fn slot(&mut self, loc: Loc, name: Name<'a>) -> u32 {
        if let Some(number) = decimal(&name) {
            return self.numbered_slot(loc, number);
        }
        *self.named.entry(name).or_insert_with(|| {
            self.slots.push(Local::Undefined(loc));
            self.slots.len() as u32 - 1
        })
    }

    #[inline]
    fn define(&mut self, loc: Loc, name: Option<Name<'a>>, local: Local) -> Result<()> {
        let slot = match (name.as_deref().and_then(decimal), name) {
            (None, Some(name)) => self.slot(loc, name),
            (number, _) => {
                let number = number.unwrap_or(self.next_number);
                self.next_number = number + 1;
                self.numbered_slot(loc, number)
            }
        };
        match std::mem::replace(&mut self.slots[slot as usize], local) {
            Local::Undefined(_) => Ok(()),
            _ => Err(Error::new(loc, "this name is already defined")),
        }
    }

    #[inline]
    pub(super) fn define_value(
        &mut self,
        loc: Loc,
        name: Option<Name<'a>>,
        value: Value,
        ty: Type,
    ) -> Result<()> {
        self.define(loc, name, Local::Value(value, ty))
    }
}

impl<'a> Reader<'a> {
    /// Reads `%name`. Most names are numbers, which are converted as they are scanned.
    #[inline]
    fn local_slot(&mut self) -> Result<u32> {
        let (loc, mut number, mut len) = (self.loc(), 0, 1);
        while let digit @ b'0'..=b'9' = self.peek_at(len)
            && len < 10
        {
            (number, len) = (number * 10 + u64::from(digit - b'0'), len + 1);
        }
        if len > 1 && !is_word_byte(self.peek_at(len)) {
            self.advance(len);
            return Ok(self.locals.numbered_slot(loc, number));
        }
        let name = self.name()?;
        Ok(self.locals.slot(loc, name))
    }

    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.peek() != b'%' {
            return self.constant(ty).map(Value::from);
        }
        let loc = self.loc();
        let slot = self.local_slot()?;
        self.local_value(loc, slot, ty)
    }

    #[inline]
    pub(super) fn local_value(&mut self, loc: Loc, slot: u32, ty: Type) -> Result<Value> {
        if let Local::Value(value, found) = self.locals.slots[slot as usize] {
            return self.check_type(loc, found, ty).map(|()| value);
        }
        self.locals.forward_uses.push((slot, ty, loc));
        Ok(Value(FORWARD | (self.locals.forward_uses.len() as u32 - 1)))
    }

    /// Reads `%name` as a target. Until the body ends, a target is the name's slot.
    pub(super) fn push_target(&mut self) -> Result<()> {
        if self.peek() != b'%' {
            return self.fail("expected the name of a block");
        }
        let slot = self.local_slot()?;
        self.targets.push(Block(slot));
        Ok(())
    }

    pub(super) fn body(&mut self) -> Result<()> {
        if let Some(body) = self.outline.bodies.next() {
            return self.outlined_body(body);
        }
        self.expect(b'{')?;
        self.reserve_for_body();
        let mut insts = Vec::new();
        loop {
            self.block(&mut insts)?;
            while self.peek_word() == b"uselistorder" {
                self.skip_line();
            }
            if self.eat(b'}') {
                return self.resolve_forward_uses();
            }
        }
    }

    /// Sizes the arenas from the body's text, so that they do not move as they grow.
    fn reserve_for_body(&mut self) {
        let mut lines = 0;
        for newline in memchr::memchr_iter(b'\n', self.rest()) {
            lines += 1;
            if self.peek_at(newline + 1) == b'}' {
                return self.reserve_statements(lines);
            } else if self.peek_at(newline + 3) != b'%'
                && self.rest()[newline + 1..].trim_ascii_start().starts_with(b"define ")
            {
                return;
            }
        }
    }

    pub(super) fn reserve_statements(&mut self, count: usize) {
        self.function.insts.reserve(count + count / 8);
        self.function.operands.reserve(count * 5 / 2);
        self.function.inst_names = Names::with_capacity(count);
        self.locals.slots.reserve(count);
    }

    fn label(&mut self) -> Result<Option<Name<'a>>> {
        let start = self.pos;
        let name = if self.peek() == b'"' { self.string()? } else { self.word().into() };
        if self.eat(b':') {
            return Ok(Some(name));
        }
        self.pos = start;
        Ok(None)
    }

    fn block(&mut self, insts: &mut Vec<Inst>) -> Result<()> {
        let loc = self.loc();
        let block = self.function.add_block();
        let label = self.label()?;
        self.function.block_names.set(block.index(), label.as_deref().unwrap_or_default());
        self.locals.define(loc, label, Local::Block(block))?;
        insts.clear();
        loop {
            let Some(inst) = self.statement()? else { continue };
            self.function[inst].block = block;
            insts.push(inst);
            if self.function[inst].op.is_terminator() {
                self.function.blocks[block.index()] = insts.clone();
                return Ok(());
            }
        }
    }

    /// An instruction with its name and attachments; nothing for what a backend ignores.
    fn statement(&mut self) -> Result<Option<Inst>> {
        let loc = self.loc();
        let name = match self.peek() {
            b'%' => {
                let name = self.name()?;
                self.expect(b'=')?;
                Some(name)
            }
            b'#' => {
                // A debug record, such as `#dbg_value(...)`.
                self.name()?;
                return self.skip_brackets().map(|()| None);
            }
            _ => None,
        };
        let inst = self.instruction(loc)?;
        self.inst_attachments(inst)?;
        if let Some(inst) = self.result_of(loc, inst, name.is_some())? {
            self.function.inst_names.set(inst.index(), name.as_deref().unwrap_or_default());
            self.locals.define_value(loc, name, inst.into(), self.function[inst].ty)?;
        }
        Ok(inst)
    }

    #[inline]
    pub(super) fn inst_attachments(&mut self, inst: Option<Inst>) -> Result<()> {
        while self.eat(b',') {
            if self.peek() != b'!' {
                return self.fail("expected metadata after the comma");
            }
            self.inst_attachment(inst)?;
        }
        Ok(())
    }

    /// The instruction, if it has a result.
    #[inline]
    pub(super) fn result_of(
        &self,
        loc: Loc,
        inst: Option<Inst>,
        is_named: bool,
    ) -> Result<Option<Inst>> {
        match inst.filter(|&inst| self.function[inst].ty != Type::VOID) {
            None if is_named => Err(Error::new(loc, "there is no result to name")),
            result => Ok(result),
        }
    }

    pub(super) fn resolve_forward_uses(&mut self) -> Result<()> {
        for local in &self.locals.slots {
            if let Local::Undefined(loc) = *local {
                self.pos = loc.0 as usize;
                let name = to_string(&self.name()?);
                return Err(Error::new(loc, format!("'%{name}' is not defined")));
            }
        }
        let Locals { slots, forward_uses, .. } = &self.locals;
        for &(slot, expected, loc) in forward_uses {
            let Local::Value(_, found) = slots[slot as usize] else {
                return Err(Error::new(loc, "expected a value, not a block"));
            };
            self.check_type(loc, found, expected)?;
        }
        if !forward_uses.is_empty() {
            for operand in self.function.operands.iter_mut().filter(|value| value.0 >= FORWARD) {
                let (slot, ..) = forward_uses[(operand.0 - FORWARD) as usize];
                if let Local::Value(value, _) = slots[slot as usize] {
                    *operand = value;
                }
            }
        }
        for (index, target) in self.function.targets.iter_mut().enumerate() {
            let Local::Block(block) = slots[target.index()] else {
                let mut insts = self.function.insts.iter();
                let user = insts.find(|data| data.target_range().contains(&index));
                let loc = user.map_or(Loc::NONE, |data| data.loc);
                return Err(Error::new(loc, "expected a block, not a value"));
            };
            *target = block;
        }
        Ok(())
    }
}
