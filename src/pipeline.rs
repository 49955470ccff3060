//! The passes that take one prepared function to machine code, in order.

use std::collections::HashMap;

use wavec_dag::{Dag, Rebuilder};
use wavec_ir::{FuncId, Loc, Module, SourcePlace};
use wavec_lower::{Illegal, InitialRegisters, KernelArguments, Liberties, ModuleLayout};
use wavec_mc::Code;
use wavec_mc::module::Resources;
use wavec_mir::{Function, FunctionKind};
use wavec_regalloc::Allocation;
use wavec_target::Subtarget;

use crate::dumps::{Halt, Recorder};
use crate::emit::{self, EmitError};
use crate::passes::{BEFORE_ALLOCATION, MachinePass};
use crate::{DagStage, Dump, Error, Options, scratch_setup};

/// What the functions of a module share.
pub(crate) struct Job<'a> {
    pub module: &'a Module,
    pub layout: &'a ModuleLayout,
    pub options: &'a Options,
    pub subtarget: Subtarget,
}

/// The arenas that one thread reuses from function to function.
pub(crate) struct Workspace {
    dag: Dag,
    rebuilder: Rebuilder,
}

pub(crate) struct Compiled {
    pub code: Code,
    pub resources: Resources,
    pub allocation: Allocation,
}

impl Workspace {
    pub fn new(subtarget: Subtarget) -> Self {
        Self { dag: Dag::new(subtarget), rebuilder: Rebuilder::default() }
    }
}

/// Runs a pass inside the span that `-time-passes` and other subscribers see.
pub(crate) fn timed<T>(name: &'static str, pass: impl FnOnce() -> T) -> T {
    tracing::info_span!("pass", name).in_scope(pass)
}

impl Job<'_> {
    pub fn run(
        &self,
        id: FuncId,
        workspace: &mut Workspace,
    ) -> (Vec<Dump>, Result<Compiled, Halt>) {
        let mut recorder = Recorder::new(self.options, &self.module[id].name);
        let selected = (recorder.ir("prepare", self.module, &self.module[id]))
            .and_then(|()| self.through_dags(id, workspace, &mut recorder));
        let result =
            selected.and_then(|function| self.through_machine_ir(id, function, &mut recorder));
        (recorder.dumps, result)
    }

    fn through_dags(
        &self,
        id: FuncId,
        workspace: &mut Workspace,
        recorder: &mut Recorder,
    ) -> Result<Function, Halt> {
        let (Workspace { dag, rebuilder }, combines) = (workspace, self.options.wants("combine"));
        dag.trace = recorder.wants_trace().then(Vec::new);
        dag.subtarget = self.subtarget;
        let liberties = Liberties { fuse_freely: self.options.fuse_freely };
        let no_note = |_| String::new();
        timed("build", || wavec_lower::build(self.module, self.layout, id, liberties, dag))?;
        recorder.trace("build", dag.trace.iter_mut().flat_map(std::mem::take));
        recorder.dag(DagStage::Built, dag, &no_note)?;
        let mut sweep =
            |name, pass: fn(&mut Dag, &mut Rebuilder), dag: &mut Dag, recorder: &mut Recorder| {
                timed(name, || pass(dag, rebuilder));
                recorder.trace(name, dag.trace.iter_mut().flat_map(std::mem::take));
            };
        if combines {
            sweep("combine", wavec_dag::combine, dag, recorder);
        }
        recorder.dag(DagStage::Combined, dag, &no_note)?;
        let illegal = wavec_lower::find_illegal(dag);
        if illegal != Illegal::Nothing {
            sweep("lower", wavec_lower::legalise, dag, recorder);
            if combines && illegal == Illegal::Operations {
                sweep("combine", wavec_dag::combine, dag, recorder);
            }
        }
        recorder.dag(DagStage::Lowered, dag, &no_note)?;
        let (mut function, mut notes) = (self.empty_function(id), HashMap::new());
        let mut note =
            |value, instructions| _ = notes.insert(value, format!("  => {instructions}"));
        let observer = recorder.wants_selection().then_some(&mut note as wavec_isel::Observer);
        timed("select", || wavec_isel::select(dag, &mut rebuilder.usage, &mut function, observer))
            .map_err(|error| self.error_in(id, Some(error.loc), error.message))?;
        let selected = dag.values().filter_map(|value| Some((value, notes.get(&value)?)));
        let line = |(value, note)| {
            format!(
                "{value}: {}{note} @{}",
                wavec_dag::dump::describe(dag, value),
                dag.node(value).loc
            )
        };
        recorder.trace("select", selected.map(line));
        recorder.dag(DagStage::Selected, dag, &|value| {
            notes.get(&value).cloned().unwrap_or_default()
        })?;
        Ok(function)
    }

    fn through_machine_ir(
        &self,
        id: FuncId,
        mut function: Function,
        recorder: &mut Recorder,
    ) -> Result<Compiled, Halt> {
        let Options { verify, force_waits, .. } = *self.options;
        let selected: MachinePass = ("select", |_| {}, false);
        let runs = |name, is_optional: bool| !is_optional || self.options.wants(name);
        for &(name, pass, _) in
            [selected].iter().chain(BEFORE_ALLOCATION).filter(|it| runs(it.0, it.2))
        {
            timed(name, || pass(&mut function));
            recorder.machine(name, &function, true)?;
            if verify {
                let fault = |error: wavec_mir::VerifyError| {
                    self.error_in(id, error.loc, format!("internal error: after `{name}`, {error}"))
                };
                timed("check", || function.verify()).map_err(fault)?;
            }
        }
        let limits = self.options.for_allocation();
        let allocation = timed("regalloc", || wavec_regalloc::allocate(&mut function, &limits))
            .map_err(|error| self.error_in(id, error.loc, error.message))?;
        recorder.machine("regalloc", &function, false)?;
        if let Some(loc) = scratch_setup::conflicting_assembly(&function, &self.module.asms) {
            let message = "inline assembly names one of s0 to s3, which hold the scratch resource";
            return Err(self.error_in(id, Some(loc), message).into());
        }
        let sets_up_scratch = scratch_setup::run(&mut function, self.initial_registers(id));
        for pass in
            wavec_sched::after::PASSES.iter().filter(|pass| runs(pass.name, pass.is_optional))
        {
            if force_waits && pass.name == "waits" {
                wavec_sched::after::force_waits(&mut function);
            }
            timed(pass.name, || (pass.run)(&mut function));
            recorder.machine(pass.name, &function, false)?;
        }
        let (code, mut resources) = timed("encode", || self.encode(id, &function, recorder))
            .map_err(|error| match error {
                EmitError::Instruction { loc, .. } | EmitError::InlineAssembly { loc, .. } => {
                    self.error_in(id, Some(loc), error)
                }
                _ => self.error_in(id, None, error),
            })?;
        resources.uses_flat_scratch |= sets_up_scratch;
        Ok(Compiled { code, resources, allocation })
    }

    fn encode(
        &self,
        id: FuncId,
        function: &Function,
        recorder: &mut Recorder,
    ) -> Result<(Code, Resources), EmitError> {
        let (Module { asms, lines, .. }, nowhere) = (self.module, SourcePlace::default());
        let registers = self.initial_registers(id);
        if recorder.wants_page() {
            let position = |loc: Loc| Some(SourcePlace { line: loc.0, ..nowhere });
            recorder.assembly(
                &emit::function(function, asms, position, None, registers)?
                    .0
                    .listing(self.subtarget),
            );
        }
        // Line 0 keeps a function without lines from passing for the end of the one before it.
        let start = lines.get(self.module[id].loc).or((!lines.is_empty()).then_some(nowhere));
        emit::function(function, asms, |loc| lines.get(loc), start, registers)
    }

    fn initial_registers(&self, id: FuncId) -> InitialRegisters {
        let (function, inputs) = (&self.module[id], self.layout.functions[id.index()].inputs);
        if !function.is_kernel() {
            return InitialRegisters::default();
        }
        let arguments = KernelArguments::new(self.module, function, inputs);
        InitialRegisters::new(inputs, &arguments, &self.subtarget)
    }

    fn empty_function(&self, id: FuncId) -> Function {
        let (source, subtarget) = (&self.module[id], self.subtarget);
        let kind = if source.is_kernel() { FunctionKind::Kernel } else { FunctionKind::Callable };
        let mut function = Function::new(&source.name, kind, subtarget);
        let (least, most) = source.attrs.waves_per_eu.unwrap_or((1, None));
        let layout = &self.layout.functions[id.index()];
        function.min_waves =
            subtarget.min_occupancy(layout.max_group_size).max(least).min(subtarget.max_waves());
        let by_lds = subtarget.occupancy_with_lds(layout.lds_bytes, layout.max_group_size);
        function.max_waves = by_lds.min(most.unwrap_or(by_lds)).max(function.min_waves);
        function
    }

    /// An error at an instruction, or else at its function.
    fn error_in(&self, id: FuncId, loc: Option<u32>, message: impl ToString) -> Error {
        let loc = loc.map(Loc).filter(|&loc| loc != Loc::NONE && loc.0 != 0);
        Error::new(loc.unwrap_or(self.module[id].loc), message)
    }
}
