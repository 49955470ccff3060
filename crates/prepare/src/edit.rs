//! Edits that several passes make.

use wavec_ir::*;

/// Instructions to be replaced by other values, all in one sweep.
#[derive(Default)]
pub struct Replacements {
    /// Empty until the first replacement.
    by_inst: Vec<Option<Value>>,
}

impl Replacements {
    pub fn is_empty(&self) -> bool {
        self.by_inst.is_empty()
    }

    pub fn contains(&self, inst: Inst) -> bool {
        self.by_inst.get(inst.index()).is_some_and(Option::is_some)
    }

    /// `value` must not lead back to `inst`.
    pub fn set(&mut self, inst: Inst, value: Value) {
        if inst.index() >= self.by_inst.len() {
            self.by_inst.resize(inst.index() + 1, None);
        }
        self.by_inst[inst.index()] = Some(value);
    }

    fn next(&self, value: Value) -> Option<Value> {
        *self.by_inst.get(value.as_inst()?.index())?
    }

    /// What `value` stands for in the end.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.next(value) {
            // Halving the path keeps long chains from taking quadratic time.
            let next = self.next(next).unwrap_or(next);
            if let Some(inst) = value.as_inst() {
                self.by_inst[inst.index()] = Some(next);
            }
            value = next;
        }
        value
    }

    /// Rewrites every use, and takes the replaced instructions out of their blocks.
    pub fn apply(mut self, function: &mut Function) {
        if !self.is_empty() {
            for block in function.blocks() {
                function.retain_insts(block, |inst, _| !self.contains(inst));
            }
            function.map_operands(|value| self.resolve(value));
        }
    }
}

/// Makes a phi that is in no block yet.
pub fn new_phi(function: &mut Function, ty: Type, incoming: &[(Value, Block)], loc: Loc) -> Inst {
    let phi = function.create(Op::Phi, ty, &[], loc);
    incoming.iter().for_each(|&(value, from)| function.add_incoming(phi, value, from));
    phi
}

pub fn append_branch(function: &mut Function, block: Block, to: Block, loc: Loc) {
    let branch = function.create(Op::Br, Type::VOID, &[], loc);
    function.set_targets(branch, &[to]);
    function.append(block, branch);
}

/// Makes the phis of `block` name `new` where they named `old`.
pub fn rename_predecessor(function: &mut Function, block: Block, old: Block, new: Block) {
    for index in 0..function.phis(block).len() {
        let sources = function.targets_mut(function.insts(block)[index]);
        sources.iter_mut().filter(|from| **from == old).for_each(|from| *from = new);
    }
}

/// Puts each instruction at the start of its block.
pub fn prepend_all(function: &mut Function, mut insts: Vec<(Block, Inst)>) {
    insts.sort_unstable();
    for group in insts.chunk_by(|a, b| a.0 == b.0) {
        let block = group[0].0;
        let old = function.take_insts(block);
        for inst in group.iter().map(|&(_, inst)| inst).chain(old) {
            function.append(block, inst);
        }
    }
}

/// Takes each instruction out of its block, and puts it after the phis of another. Those that go to
/// one block keep their order.
pub fn move_to_starts(function: &mut Function, mut moves: Vec<(Block, Inst)>) {
    let mut sources: Vec<Block> = moves.iter().map(|&(_, inst)| function[inst].block).collect();
    sources.dedup();
    moves.iter().for_each(|&(_, inst)| function[inst].block = Block::NONE);
    sources.into_iter().for_each(|block| function.retain_insts(block, |_, it| it.block == block));
    moves.sort_by_key(|&(block, _)| block);
    for group in moves.chunk_by(|a, b| a.0 == b.0) {
        let (block, phis) = (group[0].0, function.phis(group[0].0).len());
        let mut insts = function.take_insts(block);
        insts.splice(phis..phis, group.iter().map(|&(_, inst)| inst));
        insts.into_iter().for_each(|inst| function.append(block, inst));
    }
}

/// Puts the second instruction of each pair just before the first. Those that go before the same
/// one keep their order.
pub fn insert_all(function: &mut Function, mut pairs: Vec<(Inst, Inst)>) {
    pairs.sort_by_key(|&(anchor, _)| anchor);
    let mut blocks: Vec<Block> = pairs.iter().map(|&(anchor, _)| function[anchor].block).collect();
    blocks.sort_unstable();
    blocks.dedup();
    for block in blocks {
        for inst in function.take_insts(block) {
            let own = pairs[pairs.partition_point(|it| it.0 < inst)..].iter();
            own.take_while(|it| it.0 == inst).for_each(|it| function.append(block, it.1));
            function.append(block, inst);
        }
    }
}

/// Whether an instruction may run where it did not.
pub fn is_speculatable(function: &Function, inst: Inst) -> bool {
    use BinaryOp::*;
    let op = function[inst].op;
    op.is_pure() && !matches!(op, Op::Binary(UDiv | SDiv | URem | SRem))
}

/// Replaces each wanted instruction by what `emit` builds in its place, which may be several blocks.
/// `emit` returns the new result, if there is one. Returns whether anything was replaced.
pub fn expand_each(
    module: &mut Module,
    id: FuncId,
    is_wanted: impl Fn(&Module, Inst) -> bool,
    mut emit: impl FnMut(&mut Builder, Inst) -> Option<Value>,
) -> bool {
    let mut replacements = Replacements::default();
    let blocks = module[id].blocks();
    // The block that each one's terminator ends up in.
    let mut tails: Vec<Block> = module[id].blocks().collect();
    let (old_insts, mut changed) = (module[id].inst_count(), false);
    for block in blocks {
        if !module[id].insts(block).iter().any(|&inst| is_wanted(module, inst)) {
            continue;
        }
        changed = true;
        let insts = module[id].take_insts(block);
        let mut b = Builder::at_end_of(module, id, block);
        for inst in insts {
            let current = b.block();
            if !is_wanted(b.module(), inst) {
                b.func_mut().append(current, inst);
                continue;
            }
            b.set_loc(b.func()[inst].loc);
            if let Some(value) = emit(&mut b, inst) {
                replacements.set(inst, value);
            }
        }
        tails[block.index()] = b.block();
    }
    let function = &mut module[id];
    for phi in (0..old_insts).map(Inst::new).filter(|_| changed) {
        if function[phi].op == Op::Phi && function[phi].block != Block::NONE {
            function.targets_mut(phi).iter_mut().for_each(|from| *from = tails[from.index()]);
        }
    }
    replacements.apply(function);
    changed
}

/// The bits of a scalar or a vector, as an integer of `bits` bits or more.
pub fn to_integer(b: &mut Builder, mut value: Value, bits: u32) -> Value {
    let (ty, types) = (b.type_of(value), &mut b.module().types);
    let [lane, whole, wanted] =
        [types.bits(types.scalar(ty)), types.bits(ty), bits].map(|it| types.int(it));
    if types.scalar(ty).addr_space().is_some() {
        let lanes = types.with_scalar(ty, lane);
        value = b.cast(CastOp::PtrToInt, value, lanes);
    }
    let value = b.cast(CastOp::Bitcast, value, whole);
    b.resize(value, wanted)
}

/// The low bits of an integer, as a scalar or vector of type `ty`.
pub fn from_integer(b: &mut Builder, value: Value, ty: Type) -> Value {
    let types = &mut b.module().types;
    let [lane, whole] = [types.bits(types.scalar(ty)), types.bits(ty)].map(|it| types.int(it));
    let lanes = types.scalar(ty).addr_space().map(|_| types.with_scalar(ty, lane));
    let value = b.resize(value, whole);
    let value = b.cast(CastOp::Bitcast, value, lanes.unwrap_or(ty));
    b.cast(CastOp::IntToPtr, value, ty)
}

/// Builds `do { state = body(state) } while (again)`. `body` returns the next state and `again`, and
/// this returns the last state.
pub fn repeat<const N: usize>(
    b: &mut Builder,
    initial: [Value; N],
    body: impl FnOnce(&mut Builder, [Value; N]) -> ([Value; N], Value),
) -> [Value; N] {
    let (before, header) = (b.block(), b.add_block());
    b.br(header);
    b.switch_to(header);
    let phis = initial.map(|value| b.phi(b.type_of(value), &[(value, before)]));
    let (next, again) = body(b, phis);
    let (latch, after) = (b.block(), b.add_block());
    phis.into_iter().zip(next).for_each(|(phi, value)| b.add_incoming(phi, value, latch));
    b.cond_br(again, header, after);
    b.switch_to(after);
    next
}

/// Builds `if condition { arm(true) } else { arm(false) }`, and merges the arms' values.
pub fn choose(
    b: &mut Builder,
    condition: Value,
    mut arm: impl FnMut(&mut Builder, bool) -> Option<Value>,
) -> Option<Value> {
    let [if_true, if_false, after] = [(); 3].map(|()| b.add_block());
    b.cond_br(condition, if_true, if_false);
    let mut incoming = Vec::new();
    for (block, is_true) in [(if_true, true), (if_false, false)] {
        b.switch_to(block);
        incoming.extend(arm(b, is_true).map(|value| (value, b.block())));
        b.br(after);
    }
    b.switch_to(after);
    incoming.first().map(|&(value, _)| b.phi(b.type_of(value), &incoming))
}
