//! Orders a block as `llvm.amdgcn.sched.group.barrier` or `llvm.amdgcn.iglp.opt` asks.
//!
//! Each group in turn takes the next instructions of its kinds, after whatever they depend on.

use wavec_mir::Inst;
use wavec_target::{Flags, Unit, op};

use super::region::{Kind, Region};

const MATRIX: u16 = 1 << 3;
const LDS: u16 = 1 << 7;
const TRANSCENDENTAL: u16 = 1 << 10;
/// The order of memory takes quadratic time to follow.
const MOST_NODES: usize = 4096;

/// The bits of a group's mask that admit the instruction.
fn kinds(inst: &Inst) -> u16 {
    const ALU: u16 = 1;
    let memory = |any: u16| {
        let (reads, writes) = (inst.opcode.has(Flags::LOADS), inst.opcode.has(Flags::STORES));
        any * (1 + 2 * u16::from(reads) + 4 * u16::from(writes))
    };
    match inst.opcode.info().unit {
        Unit::Valu => ALU | 1 << 1,
        Unit::Salu => ALU | 1 << 2,
        Unit::Matrix => ALU | MATRIX,
        Unit::Trans => ALU | TRANSCENDENTAL,
        Unit::Vmem => memory(1 << 4),
        Unit::Lds => memory(LDS),
        _ => 0,
    }
}

pub(super) fn is_hint(inst: &Inst) -> bool {
    inst.opcode == op::P_SCHED_GROUP
}

/// The mask and the size of each group that a hint stands for.
fn groups_of(hint: &Inst, matrices: usize) -> Vec<(u16, usize)> {
    match (hint.mods.offset as usize, hint.mods.imm) {
        (0, 0 | 1) => [(LDS, 2), (MATRIX, 1)].repeat(matrices),
        (0, _) => [(TRANSCENDENTAL, 1), (MATRIX, 1)].repeat(matrices),
        (size, mask) => vec![(mask, size)],
    }
}

pub(super) fn order(region: &Region, insts: &[Inst]) -> Option<Vec<u32>> {
    let count = Some(region.nodes.len()).filter(|&it| it <= MOST_NODES)?;
    let first = |node: usize| &insts[region.insts(node as u32).start];
    let kinds: Vec<u16> = (0..count).map(|node| kinds(first(node))).collect();
    let mut placer = Placer { region, done: vec![false; count], order: Vec::new(), start: 0 };
    while placer.start < count {
        let is_wall = |&node: &usize| matches!(region.nodes[node].kind, Kind::Wall);
        let nodes = placer.start..(placer.start..count).find(is_wall).unwrap_or(count);
        let matrices = kinds[nodes.clone()].iter().filter(|&&it| it & MATRIX != 0).count();
        let hints = nodes.clone().map(first).filter(|it| is_hint(it));
        for (mask, size) in hints.flat_map(|it| groups_of(it, matrices)).take(MOST_NODES) {
            let members = nodes.clone().filter(|&it| kinds[it] & mask != 0 && !placer.done[it]);
            members.take(size).collect::<Vec<_>>().into_iter().for_each(|it| placer.require(it));
        }
        (nodes.start..count.min(nodes.end + 1)).for_each(|node| placer.require(node));
        placer.start = nodes.end + 1;
    }
    Some(placer.order)
}

struct Placer<'a> {
    region: &'a Region,
    done: Vec<bool>,
    order: Vec<u32>,
    /// The first node after the last wall.
    start: usize,
}

impl Placer<'_> {
    fn must_follow(&self, node: usize, earlier: usize) -> bool {
        match (self.region.nodes[earlier].kind, self.region.nodes[node].kind) {
            (Kind::Pure, _) | (_, Kind::Pure) => false,
            (Kind::Load(load, _), other) | (other, Kind::Load(load, _)) => other.holds_back(&load),
            _ => true,
        }
    }

    fn require(&mut self, node: usize) {
        let mut stack = vec![node];
        while let Some(&top) = stack.last() {
            let sources = self.region.producers(top as u32).map(|it| it as usize);
            let is_pure = matches!(self.region.nodes[top].kind, Kind::Pure);
            let mut earlier = self.start..if is_pure { self.start } else { top };
            let missing = sources.filter(|&it| !self.done[it]).min();
            match missing
                .or_else(|| earlier.find(|&it| !self.done[it] && self.must_follow(top, it)))
            {
                Some(needed) => stack.push(needed),
                None if std::mem::replace(&mut self.done[top], true) => _ = stack.pop(),
                None => self.order.extend(stack.pop().map(|it| it as u32)),
            }
        }
    }
}
