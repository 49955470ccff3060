//! Applies the memory model: sets cache bits, and surrounds atomic and volatile accesses with
//! cache operations and `p_wait`. It leaves no `p_fence`.

use wavec_mir::{Function, Inst};
use wavec_target::access::Ordering;
use wavec_target::memory_model::{CacheOperation, Operation, Steps};
use wavec_target::wait::{Counter, Wait};
use wavec_target::{Cache, Flags, Unit, op};

use crate::edits::Edits;

pub fn run(function: &mut Function) {
    let mut edits = Edits::default();
    for block in &mut function.blocks {
        let mut has_fence = false;
        for (index, inst) in block.insts.iter_mut().enumerate() {
            let has_policy = inst.mods.cache != Cache::NONE;
            let Some(access) = inst
                .access()
                .filter(|access| !access.is_simple() || access.nontemporal || has_policy)
            else {
                has_fence |= inst.opcode == op::P_FENCE;
                continue;
            };
            let info = inst.opcode.info();
            let operation = match info.unit {
                _ if inst.opcode == op::P_FENCE => Operation::Fence,
                Unit::Vmem | Unit::Lds if info.has(Flags::ATOMIC) => {
                    Operation::Update { returns: !inst.defs.is_empty() }
                }
                Unit::Vmem | Unit::Lds if info.has(Flags::LOADS) => Operation::Load,
                Unit::Vmem | Unit::Lds => Operation::Store,
                _ => continue,
            };
            has_fence |= operation == Operation::Fence;
            let mut sequence = function.subtarget.memory_sequence(operation, &access);
            if info.unit == Unit::Vmem {
                inst.mods.cache = inst.mods.cache | sequence.cache;
            }
            if operation == Operation::Store && access.ordering == Ordering::NotAtomic {
                let earlier = function.subtarget.wait_before_store(inst.mods.cache);
                sequence.before.wait = sequence.before.wait.and(earlier);
            }
            insert(&mut edits, index, &sequence.before, inst.loc);
            insert(&mut edits, index + 1, &sequence.after, inst.loc);
        }
        edits.apply(&mut block.insts);
        if has_fence {
            block.insts.retain(|inst| inst.opcode != op::P_FENCE);
        }
    }
}

fn insert(edits: &mut Edits, index: usize, steps: &Steps, loc: u32) {
    let cache_operation = |&(opcode, cache): &CacheOperation| {
        let mut inst = Inst::new(opcode, &[], &[]);
        inst.mods.cache = cache;
        inst
    };
    let drained = Counter::ALL.map(|counter| u16::from(steps.wait[counter] == 0) << counter as u16);
    let wait = (steps.wait != Wait::NONE).then(|| Inst::with_imm(op::P_WAIT, drained.iter().sum()));
    let all = steps
        .write_back
        .iter()
        .map(cache_operation)
        .chain(wait)
        .chain(steps.invalidate.iter().map(cache_operation));
    all.for_each(|inst| edits.insert(index, Inst { loc, ..inst }));
}

/// What a `p_wait` asks for: its immediate has a bit for each counter that must reach zero.
pub fn demanded(inst: &Inst) -> Wait {
    let mut wait = Wait::NONE;
    let counters =
        Counter::ALL.into_iter().filter(|&counter| inst.mods.imm >> counter as u16 & 1 != 0);
    counters.for_each(|counter| wait.require(counter, 0));
    wait
}
