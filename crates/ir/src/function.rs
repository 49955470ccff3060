//! A function: arenas of instructions and blocks, and the edits that passes make to them.
//!
//! An instruction that no block lists is dead, and stays in the arena. Walk blocks, not the arena.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::*;

id!(
    /// An instruction of one function.
    Inst,
    "inst"
);
id!(
    /// A basic block of one function.
    Block,
    "block"
);

impl Block {
    pub const ENTRY: Block = Block(0);
    pub const NONE: Block = Block(u32::MAX);
}

/// An instruction's result, an argument or a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Inst(Inst),
    Arg(usize),
    Const(Const),
}

impl Value {
    const ARG: u32 = 1 << 30;
    const CONST: u32 = 2 << 30;

    #[inline]
    pub const fn arg(index: usize) -> Value {
        Value(Value::ARG | index as u32)
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        match self.0 {
            ..Value::ARG => ValueKind::Inst(Inst(self.0)),
            Value::ARG..Value::CONST => ValueKind::Arg((self.0 - Value::ARG) as usize),
            _ => ValueKind::Const(Const(self.0 - Value::CONST)),
        }
    }

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (self.0 < Value::ARG).then_some(Inst(self.0))
    }

    #[inline]
    pub fn as_const(self) -> Option<Const> {
        self.0.checked_sub(Value::CONST).map(Const)
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Value {
        Value(inst.0)
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Value {
        Value(Value::CONST | constant.0)
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            ValueKind::Inst(inst) => inst.fmt(f),
            ValueKind::Arg(index) => write!(f, "arg{index}"),
            ValueKind::Const(constant) => constant.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub attrs: ParamAttrs,
    /// Empty for an unnamed or numbered parameter.
    pub name: Box<str>,
}

impl Param {
    pub fn new(ty: Type) -> Self {
        Param { ty, attrs: ParamAttrs::default(), name: Box::default() }
    }
}

/// Names by index, in one buffer. Indices are named in increasing order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    text: Vec<u8>,
    ends: Vec<u32>,
}

impl Names {
    #[inline]
    pub(crate) fn set(&mut self, index: usize, name: &[u8]) {
        if index >= self.ends.len() && !name.is_empty() {
            self.ends.resize(index, self.text.len() as u32);
            self.text.extend_from_slice(name);
            self.ends.push(self.text.len() as u32);
        }
    }

    pub(crate) fn with_capacity(count: usize) -> Self {
        Names { text: Vec::with_capacity(4 * count), ends: Vec::with_capacity(count) }
    }

    /// Names the next index.
    pub(crate) fn push(&mut self, name: impl Iterator<Item = u8>) {
        self.text.extend(name);
        self.ends.push(self.text.len() as u32);
    }

    /// Empty for an index that has no name.
    #[inline]
    pub(crate) fn bytes(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }

    fn get(&self, index: usize) -> Option<&str> {
        std::str::from_utf8(self.bytes(index)).ok().filter(|name| !name.is_empty())
    }
}

/// A definition, or a declaration if it has no blocks. Intrinsics are not functions.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Box<str>,
    pub loc: Loc,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub convention: CallingConv,
    pub params: Vec<Param>,
    pub is_variadic: bool,
    pub result: Type,
    pub result_attrs: ParamAttrs,
    pub attrs: FunctionAttrs,
    pub calls: Vec<CallSite>,
    /// `!range` metadata and `range` attributes on results.
    pub ranges: FxHashMap<Inst, IntRange>,
    /// What `!tbaa`, `!alias.scope` and `!noalias` say.
    pub alias_tags: FxHashMap<Inst, crate::analysis::alias::Tag>,
    pub(crate) insts: Vec<InstData>,
    pub(crate) blocks: Vec<Vec<Inst>>,
    pub(crate) operands: Vec<Value>,
    pub(crate) targets: Vec<Block>,
    pub(crate) inst_names: Names,
    pub(crate) block_names: Names,
}

impl Index<Inst> for Function {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst.index()]
    }
}

impl IndexMut<Inst> for Function {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst.index()]
    }
}

impl Default for Function {
    fn default() -> Self {
        Function::new("", &[], Type::VOID)
    }
}

impl Function {
    /// A declaration with external linkage and the C convention.
    pub fn new(name: &str, params: &[Type], result: Type) -> Self {
        Function {
            name: name.into(),
            loc: Loc::NONE,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            convention: CallingConv::C,
            params: params.iter().map(|&ty| Param::new(ty)).collect(),
            is_variadic: false,
            result,
            result_attrs: ParamAttrs::default(),
            attrs: FunctionAttrs::default(),
            calls: Vec::new(),
            ranges: FxHashMap::default(),
            alias_tags: FxHashMap::default(),
            insts: Vec::new(),
            blocks: Vec::new(),
            operands: Vec::new(),
            targets: Vec::new(),
            inst_names: Names::default(),
            block_names: Names::default(),
        }
    }

    /// A copy without the body.
    pub(crate) fn declaration(&self) -> Self {
        Function {
            name: self.name.clone(),
            params: self.params.clone(),
            alias_tags: FxHashMap::default(),
            result_attrs: self.result_attrs,
            attrs: self.attrs.clone(),
            calls: Vec::new(),
            ranges: FxHashMap::default(),
            insts: Vec::new(),
            blocks: Vec::new(),
            operands: Vec::new(),
            targets: Vec::new(),
            inst_names: Names::default(),
            block_names: Names::default(),
            ..*self
        }
    }

    /// Restates every type, for a move to other tables.
    pub(crate) fn map_types(&mut self, new: impl Fn(Type) -> Type) {
        let in_attrs = |attrs: &mut ParamAttrs| {
            let pointees = [&mut attrs.byval, &mut attrs.byref, &mut attrs.sret];
            pointees.into_iter().flatten().for_each(|ty| *ty = new(*ty));
        };
        self.result = new(self.result);
        for param in &mut self.params {
            param.ty = new(param.ty);
            in_attrs(&mut param.attrs);
        }
        self.attrs.vec_type_hint.iter_mut().for_each(|(ty, _)| *ty = new(*ty));
        self.calls.iter_mut().flat_map(|call| &mut call.args).for_each(in_attrs);
        for data in &mut self.insts {
            data.ty = new(data.ty);
            if let Op::Gep(ty) | Op::Alloca(ty, _) = &mut data.op {
                *ty = new(*ty);
            }
        }
    }

    pub(crate) fn map_constants(&mut self, new: impl Fn(Const) -> Const) {
        for operand in &mut self.operands {
            *operand = operand.as_const().map_or(*operand, |it| new(it).into());
        }
    }

    pub fn is_kernel(&self) -> bool {
        self.convention == CallingConv::Kernel
    }

    pub fn is_shader(&self) -> bool {
        self.convention.is_shader()
    }

    /// Whether the hardware starts it, so that nothing calls it.
    pub fn is_entry_point(&self) -> bool {
        self.is_kernel() || self.is_shader()
    }

    /// Whether it asks for the mode in which signalling NaNs are quieted.
    pub fn has_ieee_mode(&self) -> bool {
        match self.is_shader() {
            true => self.attrs.flags.contains(crate::FunctionFlags::IEEE),
            false => !self.attrs.flags.contains(crate::FunctionFlags::NO_IEEE),
        }
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The size of a table indexed by [`Inst`].
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// A block's instructions: phis first, the terminator last.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Inst] {
        &self.blocks[block.index()]
    }

    /// Every live instruction, block by block.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flatten().copied()
    }

    pub fn phis(&self, block: Block) -> &[Inst] {
        let insts = self.insts(block);
        &insts[..insts.iter().take_while(|&&inst| self[inst].op == Op::Phi).count()]
    }

    /// The last instruction of a block, which must not be empty.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        let insts = self.insts(block);
        insts[insts.len() - 1]
    }

    /// One entry per outgoing edge.
    #[inline(always)]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.targets(self.terminator(block))
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self[inst].operand_range()]
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        let range = self[inst].operand_range();
        &mut self.operands[range]
    }

    /// A terminator's successors, or the blocks that a phi's values come from.
    #[inline]
    pub fn targets(&self, inst: Inst) -> &[Block] {
        &self.targets[self[inst].target_range()]
    }

    #[inline]
    pub fn targets_mut(&mut self, inst: Inst) -> &mut [Block] {
        let range = self[inst].target_range();
        &mut self.targets[range]
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> {
        self.operands(phi).iter().copied().zip(self.targets(phi).iter().copied())
    }

    pub fn incoming_from(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        self.incoming(phi).find(|&(_, block)| block == predecessor).map(|(value, _)| value)
    }

    /// Where `user` reads operand `index`: a phi does so at the end of that edge's source.
    pub fn place_of_use(&self, user: Inst, index: usize) -> Block {
        if self[user].op == Op::Phi { self.targets(user)[index] } else { self[user].block }
    }

    #[inline]
    pub fn value_type(&self, consts: &Constants, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self[inst].ty,
            ValueKind::Arg(index) => self.params[index].ty,
            ValueKind::Const(constant) => consts.ty(constant),
        }
    }

    /// The name that the input gave the result, without `%`; it may be a number.
    pub fn inst_name(&self, inst: Inst) -> Option<&str> {
        self.inst_names.get(inst.index())
    }

    pub fn block_name(&self, block: Block) -> Option<&str> {
        self.block_names.get(block.index())
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(Vec::new());
        Block::new(self.blocks.len() - 1)
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value], loc: Loc) -> Inst {
        self.insts.push(InstData {
            op,
            ty,
            loc,
            block: Block::NONE,
            flags: Flags::empty(),
            fpmath_quarter_ulps: 0,
            unroll: Unroll::ANY,
            arg_aligns: [Align::ONE; 2],
            first_operand: self.operands.len() as u32,
            operand_count: operands.len() as u32,
            extra: 0,
        });
        self.operands.extend_from_slice(operands);
        Inst::new(self.insts.len() - 1)
    }

    /// Copies an instruction of another function of the module, into no block yet. Its operands
    /// and targets still name that function's values and blocks.
    pub fn import(&mut self, other: &Function, inst: Inst) -> Inst {
        let copy = self.copy_of(other[inst], other.operands(inst), other.targets(inst));
        if let Op::Call(site) = other[inst].op {
            self[copy].op = Op::Call(CallId::new(self.calls.len()));
            self.calls.push(other.calls[site.index()].clone());
        }
        self.inst_names.set(copy.index(), other.inst_names.bytes(inst.index()));
        self.ranges.extend(other.ranges.get(&inst).map(|&range| (copy, range)));
        self.alias_tags
            .extend(other.alias_tags.get(&inst).and_then(|it| Some((copy, it.of_copy()?))));
        copy
    }

    /// Copies an instruction, into no block yet.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let operands = smallvec::SmallVec::<[Value; 4]>::from_slice(self.operands(inst));
        let targets = smallvec::SmallVec::<[Block; 4]>::from_slice(self.targets(inst));
        let copy = self.copy_of(self[inst], &operands, &targets);
        self.ranges.extend(self.ranges.get(&inst).map(|&range| (copy, range)));
        self.alias_tags
            .extend(self.alias_tags.get(&inst).and_then(|it| Some((copy, it.of_copy()?))));
        copy
    }

    fn copy_of(&mut self, data: InstData, operands: &[Value], targets: &[Block]) -> Inst {
        let copy = self.create(data.op, data.ty, operands, data.loc);
        self[copy] =
            InstData { block: Block::NONE, first_operand: self[copy].first_operand, ..data };
        if matches!(data.op, Op::Phi | Op::Br | Op::CondBr | Op::Switch) {
            self.set_targets(copy, targets);
        }
        copy
    }

    /// Gives a phi or a branch its targets: as many as its operation and operands call for.
    pub fn set_targets(&mut self, inst: Inst, targets: &[Block]) {
        self[inst].extra = self.targets.len() as u32;
        self.targets.extend_from_slice(targets);
        debug_assert_eq!(self[inst].target_range().len(), targets.len());
    }

    /// Changes what an instruction does and drops its flags. Its uses, type and place stay.
    pub fn rewrite(&mut self, inst: Inst, op: Op, operands: &[Value], targets: &[Block]) {
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        let data = &mut self[inst];
        (data.first_operand, data.operand_count) = (first_operand, operands.len() as u32);
        (data.op, data.flags, data.unroll, data.extra) = (op, Flags::empty(), Unroll::ANY, 0);
        if !self[inst].target_range().is_empty() {
            self.set_targets(inst, targets);
        }
    }

    /// Adds an edge to a phi, in constant time if the phi was the last thing to grow.
    pub fn add_incoming(&mut self, phi: Inst, value: Value, block: Block) {
        let (operands, targets) = (self[phi].operand_range(), self[phi].target_range());
        if operands.end != self.operands.len() {
            self[phi].first_operand = self.operands.len() as u32;
            self.operands.extend_from_within(operands);
        }
        if targets.end != self.targets.len() {
            self[phi].extra = self.targets.len() as u32;
            self.targets.extend_from_within(targets);
        }
        self.operands.push(value);
        self.targets.push(block);
        self[phi].operand_count += 1;
    }

    /// Drops the edges of a phi for which `keep` is false.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let (values, blocks) = (self[phi].first_operand as usize, self[phi].extra as usize);
        let mut kept = 0;
        for index in 0..self[phi].operand_count as usize {
            let (value, block) = (self.operands[values + index], self.targets[blocks + index]);
            if keep(value, block) {
                (self.operands[values + kept], self.targets[blocks + kept]) = (value, block);
                kept += 1;
            }
        }
        self[phi].operand_count = kept as u32;
    }

    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst) {
        self[inst].block = block;
        self.blocks[block.index()].push(inst);
    }

    pub fn insert(&mut self, block: Block, position: usize, inst: Inst) {
        self[inst].block = block;
        self.blocks[block.index()].insert(position, inst);
    }

    /// Takes the last instruction out of a block.
    pub fn pop_inst(&mut self, block: Block) -> Option<Inst> {
        let inst = self.blocks[block.index()].pop()?;
        self[inst].block = Block::NONE;
        Some(inst)
    }

    /// Empties a block, so that a pass can append its instructions again, with changes.
    pub fn take_insts(&mut self, block: Block) -> Vec<Inst> {
        // The block is nearly always filled again.
        let room = Vec::with_capacity(self.insts(block).len());
        let insts = std::mem::replace(&mut self.blocks[block.index()], room);
        insts.iter().for_each(|&inst| self[inst].block = Block::NONE);
        insts
    }

    /// Moves all of one block to the end of another.
    pub fn move_insts(&mut self, from: Block, to: Block) {
        let insts = std::mem::take(&mut self.blocks[from.index()]);
        insts.iter().for_each(|&inst| self[inst].block = to);
        self.blocks[to.index()].extend(insts);
    }

    /// Drops a block's instructions for which `keep` is false.
    pub fn retain_insts(&mut self, block: Block, mut keep: impl FnMut(Inst, &InstData) -> bool) {
        let arena = &mut self.insts;
        self.blocks[block.index()].retain(|&inst| {
            let kept = keep(inst, &arena[inst.index()]);
            if !kept {
                arena[inst.index()].block = Block::NONE;
            }
            kept
        });
    }

    /// Drops from a block's list the instructions that have been given another block, or none.
    pub fn retain_listed(&mut self, block: Block) {
        self.blocks[block.index()].retain(|inst| self.insts[inst.index()].block == block);
    }

    /// Replaces every operand of every live instruction.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in &self.blocks {
            for inst in block {
                let operands = &mut self.operands[self.insts[inst.index()].operand_range()];
                operands.iter_mut().for_each(|value| *value = map(*value));
            }
        }
    }

    /// Keeps only the blocks in `order`, and numbers them in that order. No kept block may branch
    /// to a dropped one; phis lose their edges from dropped ones.
    pub fn renumber_blocks(&mut self, order: &[Block]) {
        let mut renumbered = vec![Block::NONE; self.blocks.len()];
        let (mut blocks, mut names) = (Vec::with_capacity(order.len()), Names::default());
        for (index, &old) in order.iter().enumerate() {
            renumbered[old.index()] = Block::new(index);
            blocks.push(std::mem::take(&mut self.blocks[old.index()]));
            names.set(index, self.block_names.bytes(old.index()));
        }
        (self.blocks, self.block_names) = (blocks, names);
        for inst in (0..self.insts.len()).map(Inst::new) {
            let Some(&block) = renumbered.get(self[inst].block.index()) else { continue };
            self[inst].block = block;
            if block != Block::NONE {
                self.targets_mut(inst).iter_mut().for_each(|to| *to = renumbered[to.index()]);
                if self[inst].op == Op::Phi {
                    self.retain_incoming(inst, |_, from| from != Block::NONE);
                }
            }
        }
    }

    /// Turns a definition into a declaration.
    pub fn delete_body(&mut self) {
        (self.insts, self.blocks, self.operands, self.targets) = Default::default();
        (self.calls, self.ranges, self.inst_names, self.block_names) = Default::default();
        self.alias_tags = FxHashMap::default();
    }
}
