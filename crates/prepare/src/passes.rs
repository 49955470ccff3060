//! The passes that each function goes through, in order.
//!
//! Most passes that only improve the code run once there is a sign that no optimiser has seen the
//! function, so optimised input pays for little more than the looking.

use wavec_ir::analysis::Flow;
use wavec_ir::{FuncId, Module};
use wavec_target::Subtarget;

use crate::survey::Contents;
use crate::*;

/// Promoting one alloca can expose another whose address it held.
const MAX_PROMOTION_ROUNDS: u32 = 3;
/// Each round unrolls the innermost loops that are left.
const MAX_UNROLL_ROUNDS: u32 = 4;

pub struct Pass {
    pub name: &'static str,
    /// It only improves the code.
    pub is_optional: bool,
    pub(crate) run: fn(&mut Work),
}

const fn needed(name: &'static str, run: fn(&mut Work)) -> Pass {
    Pass { name, is_optional: false, run }
}

const fn optional(name: &'static str, run: fn(&mut Work)) -> Pass {
    Pass { name, is_optional: true, run }
}

pub const PASSES: &[Pass] = &[
    needed("fold", fold),
    needed("expand-memory", expand_memory),
    needed("promote", |work| work.is_raw |= promote(work, false)),
    optional("if-convert", convert_branches),
    optional("rotate", rotate),
    optional("unroll", unroll),
    // Unrolling may have made their indices constant.
    needed("promote-arrays", |work| _ = promote(work, true)),
    optional("number", number),
    optional("hoist", hoist),
    optional("reduce-strength", reduce_strength),
    optional("sink", sink),
    optional("wave-atomics", wave_atomics),
    needed("expand", expand),
    needed("shape", shape),
];

/// One function on its way through the passes.
pub struct Work<'a> {
    pub(crate) module: &'a mut Module,
    id: FuncId,
    subtarget: &'a Subtarget,
    contents: Contents,
    /// Present while the function has the shape that [`flow::normalize`] gives.
    flow: Option<Flow>,
    /// Something was found that an optimiser would not have left.
    is_raw: bool,
    has_rotated: bool,
}

impl<'a> Work<'a> {
    pub(crate) fn new(module: &'a mut Module, id: FuncId, subtarget: &'a Subtarget) -> Self {
        let contents = Contents::of(module, id);
        Work { module, id, subtarget, contents, flow: None, is_raw: false, has_rotated: false }
    }

    fn has_branches(&self) -> bool {
        self.module[self.id].block_count() > 1
    }

    /// Runs a pass on the normalised function.
    fn shaped<T>(&mut self, pass: impl FnOnce(&mut Module, FuncId, &Flow) -> T) -> T {
        let flow = self.flow.get_or_insert_with(|| flow::normalize(self.module, self.id));
        pass(self.module, self.id, flow)
    }

    /// Returns whether there was anything to fold.
    fn clean_up(&mut self) -> bool {
        self.flow = None;
        flow::tidy(self.module, self.id);
        let folded = simplify::run(self.module, self.id);
        if self.contents.contains(Contents::FLAT_POINTERS) {
            address_spaces::infer(self.module, self.id);
        }
        dead_code::remove(&mut self.module[self.id]);
        folded
    }
}

fn fold(work: &mut Work) {
    if work.contents.contains(Contents::WAVE_SIZE) {
        simplify::wave_size(work.module, work.id, work.subtarget.wave_size());
    }
    work.is_raw = work.clean_up();
}

fn expand_memory(work: &mut Work) {
    if work.contents.contains(Contents::BLOCK_MEMORY) {
        expand::block_memory(work.module, work.id);
    }
}

fn promote(work: &mut Work, takes_indexed: bool) -> bool {
    let mut rounds = 0;
    while work.contents.contains(Contents::ALLOCAS)
        && rounds < MAX_PROMOTION_ROUNDS
        && promote::run(work.module, work.id, takes_indexed)
    {
        work.clean_up();
        rounds += 1;
    }
    rounds != 0
}

fn convert_branches(work: &mut Work) {
    if work.is_raw && work.has_branches() && flow::convert_to_selects(work.module, work.id) {
        work.clean_up();
    }
}

fn rotate(work: &mut Work) {
    if work.has_branches() && work.shaped(loops::rotate) {
        (work.is_raw, work.has_rotated) = (true, true);
        work.clean_up();
    }
}

fn unroll(work: &mut Work) {
    let mut unroller = loops::Unroller::new(&work.module[work.id]);
    for _ in 0..MAX_UNROLL_ROUNDS {
        if !work.has_rotated || !work.shaped(|module, id, flow| unroller.run(module, id, flow)) {
            break;
        }
        work.clean_up();
    }
}

fn number(work: &mut Work) {
    if work.is_raw && work.shaped(number::run) {
        work.clean_up();
    }
}

fn hoist(work: &mut Work) {
    if work.is_raw && work.has_branches() {
        work.shaped(loops::hoist);
    }
}

fn reduce_strength(work: &mut Work) {
    if work.has_branches() && work.shaped(loops::reduce_strength) {
        dead_code::remove(&mut work.module[work.id]);
    }
}

fn sink(work: &mut Work) {
    if work.has_branches() {
        work.shaped(sink::run);
    }
}

fn wave_atomics(work: &mut Work) {
    let wave_size = work.subtarget.wave_size();
    if work.contents.contains(Contents::ATOMICS)
        && work.shaped(|module, id, flow| expand::wave_atomics(module, id, flow, wave_size))
    {
        work.flow = None;
    }
}

fn expand(work: &mut Work) {
    if work.contents.contains(Contents::FREEZE) {
        expand::settle_frozen(work.module, work.id);
    }
    if work.contents.contains(Contents::ATOMICS) {
        expand::atomics(work.module, work.id, work.subtarget);
        work.flow = None;
    }
    if work.contents.contains(Contents::FLOAT_REMAINDER) {
        expand::float_remainders(work.module, work.id);
        work.flow = None;
    }
    if work.contents.contains(Contents::SCALAR_OPERANDS) && work.shaped(expand::waterfalls) {
        work.flow = None;
    }
}

fn shape(work: &mut Work) {
    match work.has_branches() {
        true => work.shaped(|_, _, _| ()),
        false => flow::unify_exits(work.module, work.id),
    }
}
