//! Fills in what an [`Outline`](crate::Outline) holds as numbers.

use rustc_hash::FxHashMap;

use super::body::Body;
use super::instruction::{CallHead, code};
use super::stream::Fields;
use super::{Lister, Result, entry};
use crate::outline::{self, Constant, Decoded, END_OF_PIECE, Form, Operand, Statement};
use crate::*;

/// The least that a statement or an operand takes in a listing.
const LEAST_LISTED_BYTES: usize = 4;

#[derive(Default)]
pub(super) struct Outliner {
    pub decoded: Decoded,
    pub body: outline::Body,
    /// Counts towards the limit on a listing's size.
    pub bytes_left_out: usize,
    /// The entry of `decoded.constants` for each value that has one, by id.
    constant_for: Vec<Option<u32>>,
    listed_count: u32,
    /// Which of the body's listed statements is the first call of each kind.
    first_calls: FxHashMap<CallHead, u32>,
}

impl Lister<'_> {
    pub(super) fn start_outlined_body(&mut self, body: &Body, records: usize) {
        let outliner = &mut self.outliner;
        outliner.constant_for.truncate(body.first_value as usize);
        outliner.constant_for.resize((body.first_constant + body.constants.len()) as usize, None);
        (outliner.listed_count, outliner.first_calls) = Default::default();
        outliner.body = outline::Body {
            names: body.local_names(),
            value_count: body.value_count(),
            block_count: body.block_count(),
            statements: Vec::with_capacity(records),
            operands: Vec::with_capacity(2 * records),
            ..Default::default()
        };
        outliner.bytes_left_out += LEAST_LISTED_BYTES * body.value_count();
    }

    pub(super) fn end_outlined_body(&mut self) {
        let Outliner { decoded, body, .. } = &mut self.outliner;
        body.end = self.out.position();
        decoded.bodies.push(std::mem::take(body));
    }

    /// Returns the type of the result.
    pub(super) fn outline_statement(
        &mut self,
        body: &Body,
        (code, fields): (u64, Fields),
        has_result: bool,
        has_bundles: bool,
    ) -> Result<Type> {
        let (loc, first_operand) = (Loc(self.out.position()), self.outliner.body.operands.len());
        let (form, mut ty) = if let Some(plain) = self.decode_plain(body, code, fields)? {
            self.outline_operands(body)?;
            self.outline_member_path(plain.member_path);
            if matches!(plain.op, Op::Store(_)) {
                self.outliner.body.operands.swap(first_operand, first_operand + 1);
            }
            (Form::Plain(plain.op, plain.ty, plain.flags), plain.ty)
        } else if code == code::CALL
            && !has_bundles
            && let Some((first, ty)) = self.earlier_call(body, fields)?
        {
            self.outline_operands(body)?;
            (Form::Repeated(first), ty)
        } else {
            (Form::Listed, Type::VOID)
        };
        let text = self.out.position();
        if matches!(form, Form::Listed) {
            self.outliner.listed_count += 1;
            ty = self.instruction(body, code, fields)?;
        }
        let outlined = &mut self.outliner.body;
        for &block in &self.targets {
            outlined.targets.push(body.number_of_block(block)? as u32);
        }
        let operand_count = outlined.operands.len() - first_operand;
        self.outliner.bytes_left_out += LEAST_LISTED_BYTES * operand_count;
        outlined.statements.push(Statement {
            loc,
            form,
            has_result,
            operand_count: operand_count as u32,
            target_count: self.targets.len() as u32,
            text,
            place: None,
        });
        self.check_size().map(|()| ty)
    }

    /// The listed call that this one repeats, and the type of its result. If there is none, this
    /// call must be listed next.
    fn earlier_call(&mut self, body: &Body, fields: Fields) -> Result<Option<(u32, Type)>> {
        let Some((head, ty)) = self.decode_simple_call(body, fields)? else { return Ok(None) };
        let next = self.outliner.listed_count;
        let first = *self.outliner.first_calls.entry(head).or_insert(next);
        Ok((first != next).then_some((first, ty)))
    }

    fn outline_operands(&mut self, body: &Body) -> Result<()> {
        for index in 0..self.operands.len() {
            let (id, ty) = self.operands[index];
            let operand = match body.number_of_value(id)? {
                Some(number) => Operand::Local(number as u32),
                None => Operand::Constant(self.outline_constant(body, id)?),
            };
            self.outliner.body.operands.push((operand, ty));
        }
        Ok(())
    }

    fn outline_member_path(&mut self, path: &[u64]) {
        for &index in path {
            let constant = self.add_constant(Constant::Integer(Type::I32, index as i64));
            self.outliner.body.operands.push((Operand::Constant(constant), Type::I32));
        }
    }

    fn outline_constant(&mut self, body: &Body, id: u64) -> Result<u32> {
        if let Some(known) = *entry(&self.outliner.constant_for, id)? {
            return Ok(known);
        }
        let listed = Constant::Listed(self.out.position());
        let simple = self.simple_constant(body, id)?;
        if simple.is_none() {
            self.typed_constant(body, id, 0)?;
            self.out.push(END_OF_PIECE);
        }
        let index = self.add_constant(simple.unwrap_or(listed));
        self.outliner.constant_for[id as usize] = Some(index);
        Ok(index)
    }

    fn add_constant(&mut self, constant: Constant) -> u32 {
        self.outliner.decoded.constants.push(constant);
        self.outliner.decoded.constants.len() as u32 - 1
    }
}
