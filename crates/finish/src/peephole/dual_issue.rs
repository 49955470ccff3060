//! Joins independent 32-bit VALU instructions into VOPD pairs, looking a short way back.
//!
//! It needs the short forms chosen. The first half moves down to the second where it can, because
//! that brings no wait forward.

use smallvec::SmallVec;
use wavec_mir::{Function, Inst};
use wavec_target::{Flags, Form, Kinds, PhysReg, Subtarget, Unit, op};

use super::shrink::{commute, is_vgpr};
use crate::registers::{overlap, reads, writes, writes_exec};

const WINDOW: usize = 16;

/// A set of registers in which a few share each bit, so that it can only overstate.
#[derive(Clone, Copy, Default)]
struct Sketch {
    vector: u128,
    scalar: u64,
}

impl Sketch {
    #[inline]
    fn of(ranges: impl Iterator<Item = std::ops::Range<usize>>) -> Self {
        ranges.fold(Self::default(), |mut set, range| {
            let run = (1u64 << range.len().min(63)) - 1;
            match crate::registers::is_vector(&range) {
                true => set.vector |= u128::from(run).rotate_left(range.start as u32),
                false => set.scalar |= run.rotate_left(range.start as u32),
            }
            set
        })
    }

    fn meets(self, other: Self) -> bool {
        self.vector & other.vector != 0 || self.scalar & other.scalar != 0
    }

    fn union(self, other: Self) -> Self {
        Self { vector: self.vector | other.vector, scalar: self.scalar | other.scalar }
    }

    fn without(self, other: Self) -> Self {
        Self { vector: self.vector & !other.vector, scalar: self.scalar & !other.scalar }
    }
}

#[derive(Clone, Copy, Default)]
struct Footprint {
    reads: Sketch,
    writes: Sketch,
}

impl Footprint {
    fn conflicts(&self, other: &Self) -> bool {
        self.writes.meets(other.reads.union(other.writes)) || self.reads.meets(other.writes)
    }

    fn union(self, other: Self) -> Self {
        Self { reads: self.reads.union(other.reads), writes: self.writes.union(other.writes) }
    }
}

/// What the window knows of one instruction.
#[derive(Clone, Copy, Default)]
struct Seen {
    footprint: Footprint,
    /// The lowest bit of its result's number, if it is single and could be half of a pair.
    parity: Option<u8>,
}

pub fn run(function: &mut Function) {
    let subtarget = function.subtarget;
    if !subtarget.has_vopd() {
        return;
    }
    // An entry for each instruction since the last that nothing may cross.
    let mut window: Vec<Seen> = Vec::with_capacity(8 * WINDOW);
    // Registers that a load writes and that nothing has used since.
    let mut loading = Sketch::default();
    for block in &mut function.blocks {
        window.clear();
        for index in 0..block.insts.len() {
            let inst = &block.insts[index];
            let info = inst.opcode.info();
            if info.has(Flags::SIDE_EFFECTS | Flags::BRANCH) || writes_exec(inst) {
                window.clear();
                continue;
            }
            let footprint =
                Footprint { reads: Sketch::of(reads(inst)), writes: Sketch::of(writes(inst)) };
            let touched = footprint.reads.union(footprint.writes);
            let may_wait = loading.meets(touched);
            loading = loading.without(touched);
            if info.has(Flags::LOADS) {
                loading = loading.union(footprint.writes);
            }
            let parity = is_candidate(inst, &subtarget).then(|| inst.defs[0].reg.index() as u8 & 1);
            if window.len() == window.capacity() {
                window.drain(..window.len() - WINDOW);
            }
            window.push(Seen { footprint, parity });
            if parity.is_some() {
                let first = index + 1 - window.len();
                pair_last(&mut block.insts[first..=index], &mut window, may_wait, &subtarget);
            }
        }
    }
}

fn is_candidate(inst: &Inst, subtarget: &Subtarget) -> bool {
    let is_short =
        inst.form == Form::E32 || inst.form == Form::Full && inst.opcode.is_short_only(subtarget);
    is_short
        && inst.opcode.info().unit == Unit::Valu
        && inst.opcode.dual_number(subtarget.isa()).is_some()
}

/// Looks for a partner for the last instruction.
fn pair_last(insts: &mut [Inst], window: &mut [Seen], may_wait: bool, subtarget: &Subtarget) {
    let last = window.len() - 1;
    let (second, mut between) = (window[last], Footprint::default());
    for index in (last.saturating_sub(WINDOW)..last).rev() {
        let first = window[index];
        let passed = between;
        between = between.union(first.footprint);
        if first.parity.is_none()
            || first.parity == second.parity
            || first.footprint.writes.meets(second.footprint.reads)
        {
            continue;
        }
        let sinks = !first.footprint.conflicts(&passed);
        if !sinks && (may_wait || second.footprint.conflicts(&passed)) {
            continue;
        }
        let (earlier, later) = insts.split_at_mut(last);
        if !make_pair(&mut earlier[index], &mut later[0], subtarget) {
            continue;
        }
        let start = if sinks {
            insts[index..last].rotate_left(1);
            window[index..last].rotate_left(1);
            last - 1
        } else {
            insts[index + 1..].rotate_right(1);
            window[index + 1..].rotate_right(1);
            index
        };
        if insts[start].form == Form::DualY {
            insts.swap(start, start + 1);
        }
        window[start..start + 2]
            .fill(Seen { footprint: first.footprint.union(second.footprint), parity: None });
        return;
    }
}

/// Gives the two their halves, and orders their sources, if they can be a pair.
fn make_pair(first: &mut Inst, second: &mut Inst, subtarget: &Subtarget) -> bool {
    let can_lead = |inst: &Inst| inst.opcode.has_form(Form::DualX, subtarget);
    let overwrites =
        || reads(first).any(|read| writes(second).any(|written| overlap(&read, &written)));
    let forms = match () {
        _ if can_lead(first) => [Form::DualX, Form::DualY],
        _ if can_lead(second) && !(subtarget.vopd_writes_x_first() && overwrites()) => {
            [Form::DualY, Form::DualX]
        }
        _ => return false,
    };
    if !shares_bus(first, second, subtarget) {
        return false;
    }
    let are_moves = subtarget.vopd_moves_share_banks()
        && first.opcode == op::V_MOV_B32
        && second.opcode == op::V_MOV_B32;
    let can_commute = |inst: &Inst| inst.opcode.info().commuted.is_some() && is_vgpr(&inst.srcs[0]);
    let [a, b] = [banks(first, subtarget), banks(second, subtarget)];
    let apart = |a: [u8; 3]| are_moves || (0..3).all(|port| a[port] & b[port] == 0);
    // Exchanging either one's sources has the same effect on the ports.
    let fits = apart(a)
        || apart([a[1], a[0], a[2]])
            && (can_commute(first) && commute(first, subtarget)
                || can_commute(second) && commute(second, subtarget));
    if fits {
        [first.form, second.form] = forms;
    }
    fits
}

/// For each read port, a bit for the VGPR bank that the instruction reads through it. Where the
/// two halves need different parities, even and odd registers count as the only banks.
fn banks(inst: &Inst, subtarget: &Subtarget) -> [u8; 3] {
    let count = |port| if port == 2 || subtarget.has_vopd_parity_hazard() { 2 } else { 4 };
    std::array::from_fn(|port| match inst.srcs.get(port).filter(|source| is_vgpr(source)) {
        Some(source) => 1 << (source.reg.index() % count(port)),
        None => 0,
    })
}

/// Whether the two have at most one literal, and at most two scalar values in all.
fn shares_bus(first: &Inst, second: &Inst, subtarget: &Subtarget) -> bool {
    let (mut sgprs, mut literal) = (SmallVec::<[PhysReg; 6]>::new(), None);
    for inst in [first, second] {
        for (source, shape) in inst.srcs.iter().zip(inst.opcode.info().srcs()) {
            let is_inline = |value| {
                shape.accepts(Kinds::INLINE) && subtarget.is_inline_constant(value, shape.ty)
            };
            match (source.constant(), source.register()) {
                (Some(value), _) if !is_inline(value) && *literal.get_or_insert(value) != value => {
                    return false;
                }
                (_, Some(reg)) if reg.is_scalar() && !sgprs.contains(&reg) => sgprs.push(reg),
                _ => {}
            }
        }
    }
    sgprs.len() + usize::from(literal.is_some()) <= 2
}
