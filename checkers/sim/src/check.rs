//! Checks waits, hazards and register counts over every path of every function, without inputs.
//!
//! Calls follow the convention: a callee waits for its arguments, and for its own loads before it
//! returns. A jump to a computed address is followed only where it is a long branch.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use wavec_mc::Operand;
use wavec_target::op;

use crate::fault::{Fault, FaultKind};
use crate::object::{CodeObject, Function, Kernel, LoadError, Shader};
use crate::ordering::{
    Facts, Flow, advance, at_function_entry, at_shader_entry, check_epilogue, join, skip_callee,
    without_queue,
};
use crate::program::{Program, site};
use crate::rules::Rules;
use crate::start::{PRELOAD_ENTRY_OFFSET, descriptor_fault, queue_for_trap, starts_with_queue};

/// Every fault that the code object `bytes` has on some path, in the order of their addresses.
pub fn check(bytes: &[u8]) -> Result<Vec<Fault>, LoadError> {
    check_in(bytes, false)
}

/// The same, but for breaches of the `allowed` rules.
pub fn check_allowing(bytes: &[u8], allowed: Rules) -> Result<Vec<Fault>, LoadError> {
    check_functions(bytes, false, allowed)
}

/// Like [`check`], with the wave size for an object that has no kernel to tell it.
pub fn check_in(bytes: &[u8], wave64: bool) -> Result<Vec<Fault>, LoadError> {
    check_functions(bytes, wave64, Rules::default())
}

/// The most general form: `wave64` is as for [`check_in`].
pub fn check_functions(
    bytes: &[u8],
    wave64: bool,
    allowed: Rules,
) -> Result<Vec<Fault>, LoadError> {
    let object = CodeObject::load(bytes)?;
    let mut faults = Vec::new();
    let wave64 = wave64 || object.shaders.iter().any(|shader| shader.shows_wave64);
    for function in &object.functions {
        let kernel = object.kernels.iter().find(|kernel| kernel.entry == function.extent.start);
        // Only kernels record a wave size; a function has that of the kernels that could call it.
        let wave64 = kernel
            .or(object.kernels.first())
            .map_or(wave64, |kernel| kernel.descriptor.is_wave64());
        let program = Program::new(object.subtarget.with_wave64(wave64));
        let fault = kernel.and_then(|kernel| descriptor_fault(kernel, &program.subtarget, allowed));
        let shader = object.shaders.iter().find(|shader| shader.extent == function.extent);
        let fault = fault.or_else(|| Some(Fault::new(FaultKind::Launch, shader?.problem()?)));
        let named = |fault: Fault| Fault {
            message: format!("{}: {}", function.name, fault.message),
            ..fault
        };
        faults.extend(fault.map(named));
        if !function.extent.is_empty() {
            faults.extend(
                Checker {
                    object: &object,
                    function,
                    kernel,
                    shader,
                    program,
                    allowed,
                    faults: BTreeMap::new(),
                }
                .run(),
            );
        }
    }
    Ok(faults)
}

struct Checker<'a> {
    object: &'a CodeObject,
    function: &'a Function,
    kernel: Option<&'a Kernel>,
    shader: Option<&'a Shader>,
    program: Program,
    allowed: Rules,
    faults: BTreeMap<u64, Fault>,
}

impl Checker<'_> {
    fn run(mut self) -> impl Iterator<Item = Fault> {
        let start = self.function.extent.start;
        let subtarget = &self.program.subtarget;
        let mut facts = match (self.kernel, self.shader) {
            (Some(_), _) => Facts::new(),
            (_, Some(_)) => at_shader_entry(),
            _ => at_function_entry(subtarget),
        };
        if self.shader.is_none() && self.kernel.is_none_or(|kernel| !starts_with_queue(kernel)) {
            join(&mut facts, &without_queue(subtarget).into_iter().collect());
        }
        let mut entering = BTreeMap::from([(start, facts)]);
        if self.kernel.is_some_and(|kernel| !kernel.descriptor.preloaded_dwords().is_empty()) {
            entering.insert(start + PRELOAD_ENTRY_OFFSET, Facts::new());
        }
        let targets = self.branch_targets(entering.keys().copied().collect());
        let mut stale: BTreeSet<u64> = entering.keys().copied().collect();
        while let Some(offset) = stale.pop_first() {
            let mut facts = entering[&offset].clone();
            for successor in self.block(offset, &mut facts, &targets).into_iter().flatten() {
                let is_new = !entering.contains_key(&successor);
                if join(entering.entry(successor).or_default(), &facts) || is_new {
                    stale.insert(successor);
                }
            }
        }
        self.faults.into_values()
    }

    fn report(&mut self, offset: u64, fault: Fault) {
        let site = || Some(Box::new(site(self.object, &self.program.subtarget, offset)));
        self.faults.entry(offset).or_insert_with(|| Fault { site: site(), ..fault });
    }

    /// Decodes all that `pending` leads to.
    fn branch_targets(&mut self, mut pending: Vec<u64>) -> FxHashSet<u64> {
        let (mut targets, mut seen): (FxHashSet<u64>, FxHashSet<u64>) = Default::default();
        while let Some(offset) = pending.pop() {
            if seen.insert(offset)
                && let Ok(index) = self.program.fetch(self.object, offset)
            {
                let [next, target] = self.successors(index);
                targets.extend(target);
                pending.extend(target.into_iter().chain(next));
            }
        }
        targets
    }

    /// The next instruction and the branch target, each if it can follow within the function.
    fn successors(&self, index: usize) -> [Option<u64>; 2] {
        self.targets(index)
            .map(|offset| offset.filter(|offset| self.function.extent.contains(offset)))
    }

    fn targets(&self, index: usize) -> [Option<u64>; 2] {
        let effects = &self.program.effects[index];
        let next = Some(effects.offset + effects.decoded.size as u64);
        match effects.flow {
            Flow::Next | Flow::Call => [next, None],
            Flow::Jump(target) => [None, Some(target)],
            Flow::Either(target) => [next, Some(target)],
            Flow::Indirect => [None, self.long_branch(index)],
            Flow::Stop => [None, None],
        }
    }

    /// The target of `s_getpc`, an addition of a constant, and the `s_setpc` at `index`. They
    /// were decoded one after another.
    fn long_branch(&self, index: usize) -> Option<u64> {
        let pair = self.program.effects[index].inst().srcs[0].reg()?;
        let mut writers = self.program.effects[..index]
            .iter()
            .rev()
            .take(8)
            .filter(|effects| effects.writes.holds(pair));
        let (add, get) = (writers.next()?.inst(), writers.next()?);
        let distance = add.srcs.into_iter().find_map(Operand::constant)? as i32;
        let is_sequence = add.opcode == op::S_ADD_U32 && get.inst().opcode == op::S_GETPC_B64;
        let target = (get.offset + 4).wrapping_add_signed(distance.into());
        (is_sequence && target != self.function.extent.start).then_some(target)
    }

    /// Checks up to the next branch or branch target, and returns where execution goes on.
    fn block(
        &mut self,
        mut offset: u64,
        facts: &mut Facts,
        targets: &FxHashSet<u64>,
    ) -> [Option<u64>; 2] {
        loop {
            let index = match self.program.fetch(self.object, offset) {
                Ok(index) => index,
                Err(fault) => {
                    self.report(offset, fault);
                    return [None; 2];
                }
            };
            let (program, subtarget) = (&self.program.effects, &self.program.subtarget);
            let ordered = advance(facts, program, index, subtarget, self.allowed)
                .map_err(|violation| violation.into_fault(self.object, program));
            let counted = self.kernel.map_or(Ok(()), |kernel| {
                if program[index].aborts() {
                    queue_for_trap(kernel, subtarget, self.allowed)?;
                }
                program[index].check_registers(kernel.descriptor.registers(subtarget), self.allowed)
            });
            let counted = self.shader.map_or(counted, |shader| {
                program[index].check_registers(shader.register_counts(subtarget), self.allowed)
            });
            if program[index].flow == Flow::Call {
                skip_callee(facts, subtarget);
            }
            let leaves = self.shader.is_some()
                && self.targets(index).contains(&Some(self.function.extent.end));
            let left = if leaves { check_epilogue(facts, subtarget) } else { Ok(()) };
            let ordered =
                ordered.and(left.map_err(|violation| violation.into_fault(self.object, program)));
            if let Err(fault) = ordered.and(counted) {
                self.report(offset, fault);
            }
            match self.successors(index) {
                [Some(next), None] if !targets.contains(&next) => offset = next,
                successors => return successors,
            }
        }
    }
}
