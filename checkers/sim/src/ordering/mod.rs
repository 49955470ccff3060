//! Finds missing waits and hazards, along one path or along all of them.
//!
//! What the hardware may still be busy with is a sorted list of facts. `advance` checks one
//! instruction against the facts and updates them. A running wave does that through [`Monitor`];
//! the static check joins the facts of all paths. Nothing here is shared with the compiler.

mod direct_loads;
mod effects;
mod errata;
mod exports;
mod first_rdna;
mod legality;
mod rdna;
mod replay;
mod traps;
mod vccz;
mod visibility;
mod wait_states;
mod waits;

use rustc_hash::FxHashMap;
use wavec_target::{PhysReg, Subtarget};

use crate::fault::{Fault, FaultKind};
use crate::object::CodeObject;
use crate::program::shown_address;
use crate::rules::{Rule, Rules};

pub use effects::{Counter, Effects, Flow};
pub use first_rdna::is_first_rdna;
pub use traps::without_queue;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Kind {
    /// A load of the register `key`. If it returns in order, `age` counts the younger accesses.
    Loading {
        counter: Counter,
        in_order: bool,
    },
    /// An export that has yet to read the register `key`, with `age` younger ones in its queue.
    Exporting(exports::Queue),
    /// The last instruction was an export.
    JustExported,
    InShader,
    /// The VALU instruction `key` was `age` such ago.
    RecentValu {
        is_unordered: bool,
    },
    /// The memory instruction `key` may not have read its VGPRs yet.
    RecentAccess,
    StoringToScratch,
    Storing,
    /// An invalidation for the device or the system, with `age` younger loads.
    Invalidating,
    /// An `s_trap 2` may have done nothing.
    Trapped,
    /// `s[0:1]` still holds what it did at the function's entry, which is not the queue's address.
    WithoutQueue,
    /// The last instruction changed the wave's priority or halted it.
    ChangedState,
    /// The instruction `key` was issued `age` wait states ago.
    Issued,
    /// The instruction `key` is in the current run of memory instructions.
    InRun,
    /// The last instruction was not `s_nop`.
    NoPause,
    /// The instruction `key` was the last for the vector ALU.
    LastValu,
    /// The instruction `key` is transcendental, with this many more since, and `age` VALU ones.
    Transcendental(u8),
    /// A VALU instruction wrote `key`, `age` such ago; has a scalar one written exec since?
    ValuWroteVgpr {
        before_exec: bool,
    },
    /// The two registers in `key` were written on either side of a change of exec.
    SplitByExec,
    /// A VALU instruction read the SGPR `key`; on gfx11, `age` is 1 after a call or a return.
    ValuReadSgpr,
    SaluWroteSgpr,
    ValuWroteSgpr,
    /// A vector memory or LDS instruction may not have read the SGPR `key` yet.
    VectorAccessReads,
    /// The same for a scalar load.
    ScalarLoadReads,
    /// Something other than the VALU may not have read exec yet.
    ExecRead,
    /// The last access was to LDS if `key` is 1, and else to memory.
    Accessed {
        before_branch: bool,
    },
    /// The last instruction was `key`.
    Previous,
    /// A scalar load may have spoilt `vccz`.
    StaleVccz,
}

/// Of two facts of one kind and key, the younger demands more, so a join keeps only it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fact {
    kind: Kind,
    key: u32,
    age: u8,
    /// The instruction behind it, as an index into the program.
    origin: Option<u32>,
}

pub type Facts = Vec<Fact>;

fn normalise(facts: &mut Facts) {
    facts.sort();
    facts.dedup_by_key(|fact| (fact.kind, fact.key));
}

/// What holds when a function that is not a kernel starts.
pub fn at_function_entry(subtarget: &Subtarget) -> Facts {
    let mut facts = [waits::at_function_entry(), rdna::after_other_code(subtarget)].concat();
    normalise(&mut facts);
    facts
}

pub fn at_shader_entry() -> Facts {
    vec![Fact { kind: Kind::InShader, key: 0, age: 0, origin: None }]
}

/// An epilogue may use any register at once.
pub fn check_epilogue(facts: &Facts, subtarget: &Subtarget) -> Result<(), Violation> {
    const ACTION: &str = "goes to the epilogue";
    let pending = |fact| {
        waits::too_early(fact, ACTION, subtarget).or_else(|| exports::too_early(fact, ACTION))
    };
    facts.iter().find_map(pending).map_or(Ok(()), Err)
}

/// Leaves what holds after a callee that is not in view. It waits for its own work.
pub fn skip_callee(facts: &mut Facts, subtarget: &Subtarget) {
    facts.retain(|fact| matches!(fact.kind, Kind::ValuReadSgpr | Kind::Storing | Kind::InShader));
    // These reads are the caller's own.
    facts.iter_mut().for_each(|fact| fact.age = 0);
    facts.extend(rdna::after_other_code(subtarget));
    normalise(facts);
}

/// Adds what `other` knows. Returns whether that made `facts` demand more.
pub fn join(facts: &mut Facts, other: &Facts) -> bool {
    let is_covered = |new: &Fact| {
        let found = facts.binary_search_by_key(&(new.kind, new.key), |fact| (fact.kind, fact.key));
        found.is_ok_and(|at| facts[at].age <= new.age)
    };
    let grows = !other.iter().all(is_covered);
    if grows {
        facts.extend(other);
        normalise(facts);
    }
    grows
}

#[derive(Clone, Debug)]
pub struct Violation {
    kind: FaultKind,
    message: String,
    origin: Option<u32>,
    rule: Option<Rule>,
}

impl Violation {
    fn hazard(message: impl Into<String>, cause: &Fact) -> Self {
        Self { kind: FaultKind::Hazard, message: message.into(), origin: cause.origin, rule: None }
    }

    pub fn into_fault(self, object: &CodeObject, program: &[Effects]) -> Fault {
        let after = self.origin.map(|origin| {
            let Effects { decoded, offset, .. } = &program[origin as usize];
            format!(" (after {} at {:#x})", decoded.inst.opcode, shown_address(object, *offset))
        });
        Fault {
            rule: self.rule,
            ..Fault::new(self.kind, self.message + &after.unwrap_or_default())
        }
    }
}

/// The instruction that is being checked.
#[derive(Clone, Copy)]
struct Position<'a> {
    program: &'a [Effects],
    index: u32,
    this: &'a Effects,
    subtarget: &'a Subtarget,
    allowed: Rules,
}

impl Position<'_> {
    /// The report that this instruction breaks `rule`, unless that is allowed.
    fn breaks(
        &self,
        rule: Rule,
        kind: FaultKind,
        message: impl Into<String>,
        origin: Option<u32>,
    ) -> Option<Violation> {
        let violation = || Violation { kind, message: message.into(), origin, rule: Some(rule) };
        (!self.allowed.contains(rule)).then(violation)
    }

    fn fact(&self, kind: Kind, key: u32) -> Fact {
        Fact { kind, key, age: 0, origin: Some(self.index) }
    }
}

/// Checks `program[index]` against `facts`, and leaves the facts that hold after it.
pub fn advance(
    facts: &mut Facts,
    program: &[Effects],
    index: usize,
    subtarget: &Subtarget,
    allowed: Rules,
) -> Result<(), Violation> {
    let at = Position { program, index: index as u32, this: &program[index], subtarget, allowed };
    let illegal = legality::problem(at.this, subtarget);
    let mut violation = illegal.map(|message| Violation {
        kind: FaultKind::IllegalInstruction,
        message: message.into(),
        origin: None,
        rule: None,
    });
    violation = violation.or_else(|| waits::check(facts, at));
    violation = violation.or_else(|| visibility::check(facts, at));
    violation = violation.or_else(|| exports::check(facts, at));
    waits::update(facts, at);
    exports::update(facts, at);
    visibility::update(facts, at);
    violation = violation.or_else(|| traps::check(facts, at));
    traps::update(facts, at);
    if subtarget.is_rdna() {
        violation = violation.or_else(|| rdna::check(facts, at));
        rdna::update(facts, at);
        violation = violation.or_else(|| direct_loads::check(facts, at));
        direct_loads::update(facts, at);
    }
    if is_first_rdna(subtarget) {
        violation = violation.or_else(|| first_rdna::check(facts, at));
        first_rdna::update(facts, at);
    }
    if subtarget.generation() <= wavec_target::Generation::Gfx7 {
        violation = violation.or_else(|| vccz::check(facts, at));
        vccz::update(facts, at);
    }
    if subtarget.may_replay() {
        violation = violation.or_else(|| replay::check(facts, at));
        replay::update(facts, at);
    }
    violation = violation.or_else(|| wait_states::check(facts, at));
    wait_states::update(facts, at);
    violation = violation.or_else(|| errata::check(at));
    if matches!(at.this.flow, Flow::Call | Flow::Indirect) {
        // A jump to an address in a register drains the ALU pipelines.
        facts.retain(|fact| {
            matches!(
                fact.kind,
                Kind::Loading { .. }
                    | Kind::Exporting(_)
                    | Kind::InShader
                    | Kind::StoringToScratch
                    | Kind::Storing
                    | Kind::Invalidating
                    | Kind::WithoutQueue
                    | Kind::ValuReadSgpr
            )
        });
    }
    normalise(facts);
    violation.map_or(Ok(()), Err)
}

/// A list of facts that a [`Monitor`] has seen. The default is the empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StateId(u32);

/// Remembers each step from one list of facts to the next, since waves and loops repeat them.
pub struct Monitor {
    states: Vec<Facts>,
    ids: FxHashMap<Facts, StateId>,
    steps: FxHashMap<(StateId, u32), StateId>,
    pub allowed: Rules,
}

impl Monitor {
    pub fn new(allowed: Rules) -> Self {
        let (ids, steps) = Default::default();
        Self { states: vec![Facts::new()], ids, steps, allowed }
    }

    pub fn state(&mut self, facts: Facts) -> StateId {
        *self.ids.entry(facts).or_insert_with_key(|facts| {
            self.states.push(facts.clone());
            StateId(self.states.len() as u32 - 1)
        })
    }

    pub fn check_epilogue(&self, state: StateId, subtarget: &Subtarget) -> Result<(), Violation> {
        check_epilogue(&self.states[state.0 as usize], subtarget)
    }

    /// Checks reads of `registers` that the next instruction's bits do not show.
    pub fn check_reads(
        &self,
        state: StateId,
        registers: Vec<PhysReg>,
        subtarget: &Subtarget,
    ) -> Result<(), Violation> {
        let is_read = |fact: &&Fact| registers.iter().any(|reg| reg.dword() as u32 == fact.key);
        let mut read = self.states[state.0 as usize].iter().filter(is_read);
        read.find_map(|fact| waits::too_early(fact, "is read", subtarget)).map_or(Ok(()), Err)
    }

    #[inline]
    pub fn advance(
        &mut self,
        state: StateId,
        program: &[Effects],
        index: usize,
        subtarget: &Subtarget,
    ) -> Result<StateId, Violation> {
        if let Some(&next) = self.steps.get(&(state, index as u32)) {
            return Ok(next);
        }
        let mut facts = self.states[state.0 as usize].clone();
        advance(&mut facts, program, index, subtarget, self.allowed)?;
        let next = self.state(facts);
        self.steps.insert((state, index as u32), next);
        Ok(next)
    }
}
