//! The passes that take one prepared function to machine code, in order.

use std::collections::HashMap;

use wavec_dag::{Dag, Rebuilder};
use wavec_ir::{FuncId, Loc, Module};
use wavec_lower::{KernelArguments, Liberties, ModuleLayout};
use wavec_mc::Code;
use wavec_mc::module::Resources;
use wavec_mir::{Function, FunctionKind};
use wavec_regalloc::Allocation;
use wavec_target::Subtarget;
use wavec_target::inputs::Inputs;

use crate::dumps::Recorder;
use crate::emit::{self, EmitError};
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
    ) -> (Vec<Dump>, Result<Compiled, Error>) {
        let mut recorder = Recorder::new(&self.options.dumps, &self.module[id].name);
        recorder.pass("prepare", &self.module.display_function(&self.module[id]));
        let selected = self.through_dags(id, workspace, &mut recorder);
        let result =
            selected.and_then(|function| self.through_machine_ir(id, function, &mut recorder));
        (recorder.dumps, result)
    }

    fn through_dags(
        &self,
        id: FuncId,
        workspace: &mut Workspace,
        recorder: &mut Recorder,
    ) -> Result<Function, Error> {
        let (Workspace { dag, rebuilder }, optimize) = (workspace, self.options.optimize);
        dag.subtarget = self.subtarget;
        let liberties =
            Liberties { fuse_freely: self.options.fuse_freely, split_indices: optimize };
        let no_note = |_| String::new();
        timed("build", || wavec_lower::build(self.module, self.layout, id, liberties, dag))?;
        recorder.dag(DagStage::Built, dag, &no_note);
        if optimize {
            timed("combine", || wavec_dag::combine(dag, rebuilder));
        }
        recorder.dag(DagStage::Combined, dag, &no_note);
        if wavec_lower::needs_legalising(dag) {
            timed("lower", || wavec_lower::legalise(dag, rebuilder));
            if optimize {
                timed("combine", || wavec_dag::combine(dag, rebuilder));
            }
        }
        recorder.dag(DagStage::Lowered, dag, &no_note);
        let (mut function, mut notes) = (self.empty_function(id), HashMap::new());
        let mut note =
            |value, instructions| _ = notes.insert(value, format!("  => {instructions}"));
        let observer =
            recorder.wants(DagStage::Selected).then_some(&mut note as wavec_isel::Observer);
        timed("select", || wavec_isel::select(dag, &mut rebuilder.usage, &mut function, observer))
            .map_err(|error| self.error_in(id, Some(error.loc), error.message))?;
        recorder
            .dag(DagStage::Selected, dag, &|value| notes.get(&value).cloned().unwrap_or_default());
        Ok(function)
    }

    fn through_machine_ir(
        &self,
        id: FuncId,
        mut function: Function,
        recorder: &mut Recorder,
    ) -> Result<Compiled, Error> {
        let Options { optimize, verify, .. } = *self.options;
        let before_allocation: [(_, fn(&mut Function), _); 6] = [
            ("select", |_| {}, true),
            ("simplify", wavec_opt::simplify, true),
            ("lds-pairs", wavec_opt::pair_lds_accesses, optimize),
            ("copies", wavec_opt::spare_copies, optimize),
            ("split", wavec_regalloc::split_tuples, optimize),
            ("schedule", wavec_sched::before::schedule, optimize),
        ];
        for (name, pass, _) in before_allocation.into_iter().filter(|pass| pass.2) {
            timed(name, || pass(&mut function));
            recorder.pass(name, &function);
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
        recorder.pass("regalloc", &function);
        let sets_up_scratch = !self.subtarget.has_architected_scratch()
            && scratch_setup::run(&mut function, self.initial_registers(id));
        for pass in wavec_sched::after::PASSES.iter().filter(|pass| optimize || !pass.is_optional) {
            timed(pass.name, || (pass.run)(&mut function));
            recorder.pass(pass.name, &function);
        }
        let (code, mut resources) = timed("encode", || {
            emit::function(&function, &self.module.asms, &self.module.lines, self.module[id].loc)
        })
        .map_err(|error| match error {
            EmitError::Instruction { loc, .. } | EmitError::InlineAssembly { loc, .. } => {
                self.error_in(id, Some(loc), error)
            }
            _ => self.error_in(id, None, error),
        })?;
        resources.uses_flat_scratch |= sets_up_scratch;
        Ok(Compiled { code, resources, allocation })
    }

    fn initial_registers(&self, id: FuncId) -> Inputs {
        let inputs = self.layout.functions[id.index()].inputs;
        inputs
            .enabled(&KernelArguments::new(self.module, &self.module[id], inputs), &self.subtarget)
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
