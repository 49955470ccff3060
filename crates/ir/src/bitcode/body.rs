//! A function's body: its values and blocks, named as LLVM would name them, and its statements.

use rustc_hash::FxHashMap;

use super::constants::Pool;
use super::instruction::{code, has_result, is_instruction, is_terminator};
use super::metadata::Nodes;
use super::stream::{Fields, Records, Span};
use super::text::decimal;
use super::{Bitcode, Lister, Result, block, entry, malformed};
use crate::Type;
use crate::function::Names;
use crate::outline::{END_OF_PIECE, Place};

const VALUE_NAME: u64 = 1;
const BLOCK_NAME: u64 = 2;

#[derive(Clone, Copy)]
enum Label {
    Number(u64),
    /// A record of `Body::names`.
    Name(usize),
}

/// Values are numbered on from the module's: arguments, then constants, then results.
#[derive(Default)]
pub(super) struct Body<'a> {
    pub first_value: u64,
    pub first_constant: u64,
    pub constants: Pool,
    pub metadata: Nodes<'a>,
    records: Records,
    attachments: Records,
    names: Records,
    /// For the arguments, and then the results.
    value_labels: Vec<Label>,
    block_labels: Vec<Label>,
    /// The same, as far as the listing has come.
    value_types: Vec<Type>,
}

impl<'a> Body<'a> {
    pub fn read(file: &Bitcode<'a>, span: &Span, params: &[Type]) -> Result<Self> {
        let mut records = Records::default();
        let blocks = file.stream.read(span, &mut records)?;
        let of = |id| file.stream.records_of(&blocks, id);
        let first_value = file.symbols.len() as u64 + file.constants.len();
        let mut body = Body {
            first_value,
            first_constant: first_value + params.len() as u64,
            constants: Pool::new(of(block::CONSTANTS)?),
            metadata: Nodes::new(&file.stream, of(block::METADATA)?)?,
            records,
            attachments: of(block::ATTACHMENTS)?,
            names: of(block::VALUE_NAMES)?,
            value_types: params.to_vec(),
            ..Body::default()
        };
        body.label(file)?;
        Ok(body)
    }

    fn label(&mut self, file: &Bitcode) -> Result<()> {
        // In text, a name made of digits would be taken for a number.
        let usable =
            self.names.iter().enumerate().filter(|(_, (_, fields))| {
                !fields.bytes().skip(1).all(|byte| byte.is_ascii_digit())
            });
        let named: FxHashMap<(u64, u64), usize> =
            usable.map(|(index, (kind, fields))| ((kind, fields.at(0)), index)).collect();
        let mut count = 0;
        let mut label = |kind, id| match named.get(&(kind, id)) {
            Some(&record) => Label::Name(record),
            None => {
                count += 1;
                Label::Number(count - 1)
            }
        };
        self.value_labels.reserve(self.records.len());
        self.value_types.reserve(self.records.len());
        let arguments = self.first_value..self.first_constant;
        self.value_labels.extend(arguments.map(|id| label(VALUE_NAME, id)));
        let (mut id, mut starts_block) = (self.first_constant + self.constants.len(), true);
        for (code, fields) in self.records.iter().filter(|record| is_instruction(record.0)) {
            if starts_block {
                self.block_labels.push(label(BLOCK_NAME, self.block_labels.len() as u64));
            }
            starts_block = is_terminator(code);
            if has_result(&file.types, code, fields)? {
                self.value_labels.push(label(VALUE_NAME, id));
                id += 1;
            }
        }
        Ok(())
    }

    /// The id that the next result gets. Operands count back from it.
    pub fn next_value(&self) -> u64 {
        self.first_value + self.constants.len() + self.value_types.len() as u64
    }

    /// The place of a value among the arguments and results, unless it is a constant.
    fn local(&self, id: u64) -> Option<u64> {
        match id.checked_sub(self.first_constant) {
            None => id.checked_sub(self.first_value),
            Some(index) if index < self.constants.len() => None,
            Some(_) => Some(id - self.first_value - self.constants.len()),
        }
    }

    pub fn value_count(&self) -> usize {
        self.value_labels.len()
    }

    pub fn block_count(&self) -> usize {
        self.block_labels.len()
    }

    /// Its number among an outline's locals, unless it is a constant.
    #[inline]
    pub fn number_of_value(&self, id: u64) -> Result<Option<u64>> {
        self.local(id).map(|local| entry(&self.value_labels, local).map(|_| local)).transpose()
    }

    pub fn number_of_block(&self, index: u64) -> Result<u64> {
        entry(&self.block_labels, index).map(|_| self.value_count() as u64 + index)
    }

    /// What a listing calls the values, and then the blocks.
    pub fn local_names(&self) -> Names {
        let mut names = Names::with_capacity(self.value_count() + self.block_count());
        for &label in self.value_labels.iter().chain(&self.block_labels) {
            match label {
                Label::Number(number) => names.push(decimal(number, &mut [0; 20]).iter().copied()),
                Label::Name(record) => names.push(self.names.get(record).1.bytes().skip(1)),
            }
        }
        names
    }
}

impl Lister<'_> {
    fn label(&mut self, body: &Body, label: Label) {
        match label {
            Label::Number(number) => self.out.number(number),
            Label::Name(record) => self.out.name(body.names.get(record).1.bytes().skip(1)),
        }
    }

    pub(super) fn value(&mut self, body: &Body, id: u64) -> Result<()> {
        let Some(local) = body.number_of_value(id)? else { return self.constant(body, id, 0) };
        self.out.push("%");
        let label = body.value_labels[local as usize];
        self.label(body, if self.is_outline { Label::Number(local) } else { label });
        self.check_size()
    }

    /// The type of a value that comes before the instruction being listed.
    #[inline]
    pub(super) fn value_type(&self, body: &Body, id: u64) -> Result<Type> {
        match body.local(id) {
            Some(local) => entry(&body.value_types, local).copied(),
            None => self.constant_type(body, id),
        }
    }

    pub(super) fn block(&mut self, body: &Body, prefix: &str, index: u64) -> Result<()> {
        self.out.push(prefix);
        self.label(body, *entry(&body.block_labels, index)?);
        self.check_size()
    }

    /// Lists everything from the function's attachments to its closing brace.
    pub(super) fn body(&mut self, body: &mut Body) -> Result<()> {
        let records = std::mem::take(&mut body.records);
        let attachments = std::mem::take(&mut body.attachments);
        let mut attached = FxHashMap::default();
        for (_, fields) in attachments.iter() {
            match fields.0 {
                [inst, pairs @ ..] if pairs.len() % 2 == 0 => _ = attached.insert(*inst, pairs),
                pairs => self.attachments(pairs, " ")?,
            }
        }
        self.out.push(" {");
        if self.is_outline {
            self.start_outlined_body(body, records.len());
        }
        let (mut inst, mut blocks, mut starts_block, mut place) = (0, 0, true, [0; 3]);
        let mut bundles = Vec::new();
        for (code, fields) in records.iter() {
            if code == code::OPERAND_BUNDLE {
                bundles.push(fields.at(0));
            } else if code == code::DEBUG_LOCATION {
                place = [fields.at(0), fields.at(1), fields.at(2)];
            }
            if matches!(code, code::DEBUG_LOCATION | code::SAME_DEBUG_LOCATION) {
                self.debug_location(place, inst)?;
            } else if is_instruction(code) {
                if starts_block {
                    self.block_label(body, blocks)?;
                    blocks += 1;
                }
                starts_block = is_terminator(code);
                let pairs = attached.get(&inst).copied().unwrap_or_default();
                self.statement(body, (code, fields), &bundles, pairs)?;
                bundles.clear();
                inst += 1;
            }
        }
        if !starts_block || blocks == 0 {
            return Err(malformed("a block has no terminator"));
        }
        self.out.push("\n");
        if self.is_outline {
            self.end_outlined_body();
        }
        self.out.push("}\n");
        self.pending_nodes(body)
    }

    fn block_label(&mut self, body: &Body, index: u64) -> Result<()> {
        self.out.push("\n");
        if !self.is_outline {
            self.block(body, "", index)?;
            self.out.push(":");
        }
        Ok(())
    }

    /// One line. `attached` has pairs of a kind and a node.
    fn statement(
        &mut self,
        body: &mut Body,
        (code, fields): (u64, Fields),
        bundles: &[u64],
        attached: &[u64],
    ) -> Result<()> {
        let has_result = has_result(&self.file.types, code, fields)?;
        if !bundles.is_empty() && code != code::CALL {
            return Err(malformed("an instruction that is not a call has a bundle"));
        }
        self.out.push("\n");
        let ty = if self.is_outline {
            self.outline_statement(body, (code, fields), has_result, !bundles.is_empty())?
        } else {
            self.out.push("  ");
            if has_result {
                self.value(body, body.next_value())?;
                self.out.push(" = ");
            }
            self.instruction(body, code, fields)?
        };
        if has_result {
            body.value_types.push(ty);
        }
        self.bundles(bundles)?;
        if !attached.is_empty() {
            self.attachments(attached, ", ")?;
        }
        self.out.push_if(self.is_outline, END_OF_PIECE);
        Ok(())
    }

    /// Lists a call's operand bundles by their tags alone.
    fn bundles(&mut self, tags: &[u64]) -> Result<()> {
        for (index, &tag) in tags.iter().enumerate() {
            if tag >= self.file.bundle_tags.len() as u64 {
                return Err(malformed("a bundle has no tag"));
            }
            self.out.push(if index == 0 { " [" } else { ", " });
            self.out.string(self.file.bundle_tags.get(tag as usize).1.bytes());
            self.out.push("()");
            self.check_size()?;
        }
        self.out.push_if(!tags.is_empty(), "]");
        Ok(())
    }

    /// For the last of the `statements` that the body has so far.
    fn debug_location(&mut self, [line, column, scope]: [u64; 3], statements: u64) -> Result<()> {
        if statements == 0 {
            return Err(malformed("a debug location has no instruction"));
        }
        let Some(scope) = scope.checked_sub(1) else { return Ok(()) };
        let [line, column, scope] = [line, column, self.node_number(scope)].map(|it| it as u32);
        if self.is_outline {
            let statement = &mut self.outliner.body.statements[statements as usize - 1];
            statement.place = Some(Place { line, column, scope });
        } else {
            put!(self.out, ", !dbg !DILocation(line: {line}, column: {column}, scope: !{scope})");
        }
        Ok(())
    }
}
