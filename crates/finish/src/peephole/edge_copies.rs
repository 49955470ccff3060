//! Moves the few copies of an edge above its branch, where the other edge does not need what they
//! overwrite. The edge's block is then empty, and costs no jump.

use std::ops::Range;

use wavec_mir::{Block, Function, Inst};
use wavec_target::{Form, PhysReg, op};

use crate::registers::{is_vector, reads, writes, writes_exec};

/// The most copies that the other edge pays for: a loop's exit is rare, another edge may not be.
const MOST_ON_BACK_EDGE: usize = 8;
const MOST_ON_FORWARD_EDGE: usize = 2;
/// Liveness of deeper nests of loops is not worth waiting for.
const MOST_SWEEPS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u64; PhysReg::DWORDS / 64]);

impl Registers {
    const ALL: Self = Self([u64::MAX; PhysReg::DWORDS / 64]);

    fn insert(&mut self, range: Range<usize>) {
        range.for_each(|dword| self.0[dword / 64] |= 1 << (dword % 64));
    }

    fn meets(&self, mut range: Range<usize>) -> bool {
        range.any(|dword| self.0[dword / 64] >> (dword % 64) & 1 != 0)
    }

    /// Adds those of `other` that are not in `except`.
    fn add(&mut self, other: &Self, except: &Self) {
        (0..self.0.len()).for_each(|word| self.0[word] |= other.0[word] & !except.0[word]);
    }
}

pub fn run(function: &mut Function) {
    let blocks = &mut function.blocks;
    let edges: Vec<_> =
        (0..blocks.len()).filter_map(|index| Some((index, branch_of(blocks, index)?))).collect();
    let Some(mut live) = (!edges.is_empty()).then(|| live_in(blocks)).flatten() else { return };
    for (edge, (from, other)) in edges {
        let (count, end) = (blocks[edge].insts.len() - 1, blocks[from].insts.len() - 1);
        let mut needed = live[other];
        reads(&blocks[from].insts[end]).for_each(|range| needed.insert(range));
        if !blocks[edge].insts.iter().flat_map(writes).any(|range| needed.meets(range)) {
            let copies: Vec<_> = blocks[edge].insts.drain(..count).collect();
            copies.iter().flat_map(writes).for_each(|range| live[edge].insert(range));
            blocks[from].insts.splice(end..end, copies);
        }
    }
}

/// If the block is an edge with a few copies: the block that branches to it, and its other target.
fn branch_of(blocks: &[Block], index: usize) -> Option<(usize, usize)> {
    let block = &blocks[index];
    let (&[from], &[to]) = (&block.linear_preds[..], &block.linear_succs[..]) else { return None };
    let &[first, second] = &blocks[from.index()].linear_succs[..] else { return None };
    let (_, copies) = block.insts.split_last().filter(|(jump, _)| jump.opcode == op::P_BRANCH)?;
    // A block that leads to no join merges with its successor anyway.
    let most = match to.index() <= index {
        true => MOST_ON_BACK_EDGE,
        false if blocks[to.index()].linear_preds.len() > 1 => MOST_ON_FORWARD_EDGE,
        false => 0,
    };
    let is_copy = |inst: &Inst| {
        matches!(inst.opcode, op::S_MOV_B32 | op::S_MOV_B64 | op::V_MOV_B32)
            && inst.form == Form::Full
            && !writes_exec(inst)
    };
    let other = if first.index() == index { second } else { first }.index();
    ((1..=most).contains(&copies.len()) && other != index && copies.iter().all(is_copy))
        .then_some((from.index(), other))
}

/// The registers that may be read from the start of each block on. A VGPR's write leaves its
/// inactive lanes, so it ends nothing.
fn live_in(blocks: &[Block]) -> Option<Vec<Registers>> {
    let (mut live, mut overwritten) =
        (Vec::with_capacity(blocks.len()), Vec::with_capacity(blocks.len()));
    for block in blocks {
        let (mut read, mut written) = (Registers::default(), Registers::default());
        for inst in &block.insts {
            // These may read registers that they do not name.
            if matches!(inst.opcode, op::S_SWAPPC_B64 | op::S_SETPC_B64 | op::P_INLINE_ASM) {
                read.add(&Registers::ALL, &written);
            }
            reads(inst)
                .flatten()
                .filter(|&dword| !written.meets(dword..dword + 1))
                .for_each(|dword| read.insert(dword..dword + 1));
            writes(inst).filter(|range| !is_vector(range)).for_each(|range| written.insert(range));
        }
        live.push(read);
        overwritten.push(written);
    }
    for _ in 0..MOST_SWEEPS {
        let mut has_changed = false;
        for (index, block) in blocks.iter().enumerate().rev() {
            let mut grown = live[index];
            block
                .linear_succs
                .iter()
                .for_each(|next| grown.add(&live[next.index()], &overwritten[index]));
            has_changed |= std::mem::replace(&mut live[index], grown) != grown;
        }
        if !has_changed {
            return Some(live);
        }
    }
    None
}
