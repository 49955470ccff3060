//! Runs the passes on machine IR, and encodes what they leave.

use wavec_finish::{EmitError, Encoded};
use wavec_ir::{FuncId, InlineAsm, Loc, Module, SourcePlace};
use wavec_lower::{InitialRegisters, KernelArguments};
use wavec_mir::{Function, FunctionKind, Liveness};
use wavec_regalloc::{Allocation, Survey};
use wavec_target::Bank;

use super::{Job, Subject, timed};
use crate::dumps::{Halt, Recorder};
use crate::passes::{Action, Step};
use crate::pipeline::PIPELINE;
use crate::{Error, Options};

/// A function in machine IR, with what its passes need to know and what they have found.
pub(crate) struct MachineUnit<'a> {
    pub function: Function,
    options: &'a Options,
    asms: &'a [InlineAsm],
    registers: InitialRegisters,
    survey: Option<Survey>,
    /// Absent while the function is in SSA form.
    pub allocation: Option<Allocation>,
    sets_up_flat_scratch: bool,
}

fn error_at(loc: Option<u32>, message: impl ToString) -> Error {
    Error::new(loc.map_or(Loc::NONE, Loc), message)
}

impl<'a> MachineUnit<'a> {
    pub fn new(function: Function, options: &'a Options) -> Self {
        let (asms, registers) = (&[], InitialRegisters::default());
        let (survey, allocation) = (None, None);
        Self { function, options, asms, registers, survey, allocation, sets_up_flat_scratch: false }
    }

    /// Does nothing for a pass that is not on machine IR.
    pub fn run(&mut self, step: &Step, recorder: &mut Recorder) -> Result<(), Halt> {
        match step.action {
            Action::Machine(pass) => recorder.run(step.pass.name, self, |unit| {
                unit.survey = None;
                pass(&mut unit.function);
                Ok(())
            }),
            Action::Unit(pass) => recorder.run(step.pass.name, self, pass),
            _ => Ok(()),
        }
    }

    pub fn split_tuples(&mut self) -> Result<(), Error> {
        self.survey = Some(wavec_regalloc::split_tuples(&mut self.function));
        Ok(())
    }

    pub fn schedule(&mut self) -> Result<(), Error> {
        let mut own = None;
        let liveness = match &mut self.survey {
            Some(survey) => &mut survey.liveness,
            None => own.insert(Liveness::new(&mut self.function)),
        };
        wavec_sched::schedule(&mut self.function, liveness);
        Ok(())
    }

    pub fn allocate(&mut self) -> Result<(), Error> {
        let Options { max_vgprs, max_sgprs, verify, explain: find_peaks, .. } = *self.options;
        let limits =
            wavec_regalloc::Options { max_vgprs, max_sgprs, verify, find_peaks, stress: false };
        let allocation = wavec_regalloc::allocate(&mut self.function, self.survey.take(), &limits);
        self.allocation = Some(allocation.map_err(|error| error_at(error.loc, error.message))?);
        Ok(())
    }

    pub fn set_up_scratch(&mut self) -> Result<(), Error> {
        self.sets_up_flat_scratch =
            wavec_finish::set_up_scratch(&mut self.function, self.registers, self.asms)?;
        Ok(())
    }

    pub fn mend_hazards(&mut self) -> Result<(), Error> {
        wavec_finish::mend_hazards(&mut self.function, self.asms);
        Ok(())
    }

    pub fn insert_waits(&mut self) -> Result<(), Error> {
        if self.options.force_waits {
            wavec_finish::force_waits(&mut self.function);
        }
        wavec_finish::insert_waits(&mut self.function);
        Ok(())
    }
}

impl Subject for MachineUnit<'_> {
    fn dump(&self, pass: &'static str, recorder: &mut Recorder) -> Result<(), Halt> {
        recorder.machine(pass, &self.function, self.allocation.is_none())
    }

    fn verify(&self) -> Result<(), Error> {
        match self.allocation {
            None => self.function.verify(),
            Some(_) => self.function.verify_allocated(),
        }
        .map_err(|error| error_at(error.loc, error))
    }
}

impl Job<'_> {
    pub(super) fn empty_unit(&self, id: FuncId) -> MachineUnit<'_> {
        let (source, subtarget) = (&self.module[id], self.subtarget);
        let kind =
            if source.is_entry_point() { FunctionKind::Kernel } else { FunctionKind::Callable };
        let mut function = Function::new(&source.name, kind, subtarget);
        let most = source.attrs.waves_per_eu.and_then(|it| it.1);
        let layout = &self.layout.functions[id.index()];
        function.min_waves = self.layout.min_waves(self.module, id);
        let by_lds = subtarget.occupancy_with_lds(layout.lds_bytes, layout.max_group_size);
        function.max_waves = by_lds.min(most.unwrap_or(by_lds)).max(function.min_waves);
        function.max_accumulators = source.attrs.max_accumulators().unwrap_or(u32::MAX);
        let mut unit = MachineUnit::new(function, self.options);
        unit.asms = &self.module.asms;
        if source.is_kernel() {
            let arguments = KernelArguments::new(self.module, source, layout.inputs);
            unit.registers = InitialRegisters::new(layout.inputs, &arguments, &subtarget);
        }
        unit
    }

    pub(super) fn through_machine_ir(
        &self,
        id: FuncId,
        mut unit: MachineUnit,
        recorder: &mut Recorder,
    ) -> Result<(Encoded, Allocation), Halt> {
        for step in PIPELINE.iter().filter(|step| self.options.runs(step.pass)) {
            unit.run(step, recorder)?;
        }
        let mut encoded = timed("encode", || self.encode(id, &unit, recorder))
            .map_err(|error| error_at(error.loc(), error))?;
        let allocation = unit.allocation.unwrap_or_default();
        let resources = &mut encoded.resources;
        resources.uses_flat_scratch |= unit.sets_up_flat_scratch;
        resources.sgpr_spills = allocation.spilled_dwords(|bank| bank == Bank::Scalar);
        resources.vgpr_spills = allocation.spilled_dwords(|bank| bank != Bank::Scalar);
        Ok((encoded, allocation))
    }

    fn encode(
        &self,
        id: FuncId,
        MachineUnit { function, registers, .. }: &MachineUnit,
        recorder: &mut Recorder,
    ) -> Result<Encoded, EmitError> {
        let (Module { asms, lines, .. }, nowhere) = (self.module, SourcePlace::default());
        if recorder.wants_page() {
            let position = |loc: Loc| Some(SourcePlace { line: loc.0, ..nowhere });
            let marked = wavec_finish::emit(function, asms, position, None, *registers)?;
            recorder.assembly(&marked.code.listing(self.subtarget));
        }
        // Line 0 keeps a function without lines from passing for the end of the one before it.
        let start = lines.get(self.module[id].loc).or((!lines.is_empty()).then_some(nowhere));
        wavec_finish::emit(function, asms, |loc| lines.get(loc), start, *registers)
    }
}
