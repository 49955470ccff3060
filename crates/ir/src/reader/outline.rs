//! A function's body from an [`Outline`], which holds most statements as numbers.

use super::debug::Use;
use super::{Reader, Result, to_string};
use crate::outline::{Body, Constant, Decoded, Form, Operand, Statement};
use crate::*;

/// How far an outline has been read. For text, there is nothing here.
#[derive(Default)]
pub(super) struct Progress<'a> {
    pub bodies: std::slice::Iter<'a, Body>,
    constants: &'a [Constant],
    interned: Vec<Option<Const>>,
    /// What the present body's listed statements became.
    listed: Vec<Option<Inst>>,
}

impl<'a> Progress<'a> {
    pub fn new(Decoded { bodies, constants }: &'a Decoded) -> Self {
        let interned = vec![None; constants.len()];
        Progress { bodies: bodies.iter(), constants, interned, listed: Vec::new() }
    }
}

impl Reader<'_> {
    pub(super) fn outlined_body(&mut self, body: &Body) -> Result<()> {
        self.reserve_statements(body.statements.len());
        self.locals.number_all(body.value_count, body.block_count);
        self.outline.listed.clear();
        for (index, param) in self.function.params.iter_mut().enumerate() {
            if !body.names.bytes(index).iter().all(u8::is_ascii_digit) {
                param.name = to_string(body.names.bytes(index));
            }
        }
        let (mut operands, mut targets) = (&body.operands[..], &body.targets[..]);
        let (mut results, mut insts) = (self.function.params.len(), Vec::new());
        for statement in &body.statements {
            self.operands.clear();
            self.targets.clear();
            let own = operands.split_off(..statement.operand_count as usize).unwrap_or_default();
            for &(operand, ty) in own {
                let value = self.outlined_value(statement.loc, operand, ty)?;
                self.operands.push(value);
            }
            let own = targets.split_off(..statement.target_count as usize).unwrap_or_default();
            self.targets.extend(own.iter().map(|&slot| Block(slot)));
            let inst = self.outlined_instruction(statement)?;
            self.inst_attachments(inst)?;
            if let Some(inst) = self.result_of(statement.loc, inst, statement.has_result)? {
                self.function.inst_names.set(inst.index(), body.names.bytes(results));
                self.locals.set_value(results, inst.into(), self.function[inst].ty);
                results += 1;
            }
            let Some(inst) = inst else { continue };
            self.debug.uses.extend(statement.place.map(|it| (statement.loc, Use::Decoded(it))));
            let block = self.function.block_count();
            self.function[inst].block = Block::new(block);
            insts.push(inst);
            if self.function[inst].op.is_terminator() {
                self.function.block_names.set(block, body.names.bytes(body.value_count + block));
                self.function.blocks.push(insts.clone());
                insts.clear();
            }
        }
        self.pos = body.end as usize;
        self.expect(b'}')?;
        self.resolve_forward_uses()
    }

    fn outlined_instruction(&mut self, statement: &Statement) -> Result<Option<Inst>> {
        self.pos = statement.text as usize;
        Ok(match statement.form {
            Form::Plain(op, ty, flags) => Some(self.create(op, ty, flags, statement.loc)),
            Form::Listed => {
                let inst = self.instruction(statement.loc)?;
                self.outline.listed.push(inst);
                inst
            }
            Form::Repeated(index) => {
                self.outline.listed[index as usize].map(|it| self.repeat_call(it, statement.loc))
            }
        })
    }

    /// Copies a call, and gives the copy the present operands as its arguments.
    fn repeat_call(&mut self, first: Inst, loc: Loc) -> Inst {
        let function = &mut self.function;
        let inst = function.duplicate(first);
        function[inst].loc = loc;
        let arguments = function.operands_mut(inst).iter_mut().rev();
        arguments.zip(self.operands.iter().rev()).for_each(|(old, &new)| *old = new);
        if let Op::Call(site) = function[inst].op {
            function[inst].op = Op::Call(CallId::new(function.calls.len()));
            function.calls.push(function.calls[site.index()].clone());
        }
        self.note_call(inst);
        inst
    }

    #[inline]
    fn outlined_value(&mut self, loc: Loc, operand: Operand, ty: Type) -> Result<Value> {
        let constant = match operand {
            Operand::Local(slot) => return self.local_value(loc, slot, ty),
            Operand::Constant(index) => match self.outline.interned[index as usize] {
                Some(constant) => constant,
                None => self.outlined_constant(index as usize)?,
            },
        };
        self.check_type(loc, self.module.consts.ty(constant), ty).map(|()| constant.into())
    }

    fn outlined_constant(&mut self, index: usize) -> Result<Const> {
        let Module { types, consts, .. } = &mut self.module;
        let constant = match self.outline.constants[index] {
            Constant::Integer(ty, value) => consts.int(types, ty, value.into()),
            Constant::Simple(ty, ref kind) => consts.intern(ty, kind.clone()),
            Constant::Listed(pos) => {
                self.pos = pos as usize;
                self.typed_constant()?
            }
        };
        self.outline.interned[index] = Some(constant);
        Ok(constant)
    }
}
