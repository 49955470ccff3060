//! Runs the passes from building the DAGs to selecting their instructions.

use std::collections::HashMap;

use wavec_dag::{Dag, Rebuilder};
use wavec_ir::{FuncId, Loc};
use wavec_lower::Liberties;

use super::{Job, MachineUnit, Subject};
use crate::dumps::{Halt, Recorder};
use crate::passes::Action;
use crate::pipeline::PIPELINE;
use crate::{DagStage, Error};

/// The arenas that one thread reuses from function to function.
pub(crate) struct Workspace {
    dag: Dag,
    rebuilder: Rebuilder,
}

impl Workspace {
    pub fn new(subtarget: wavec_target::Subtarget) -> Self {
        Self {
            dag: Dag::new(wavec_dag::TargetRules::new(&subtarget)),
            rebuilder: Rebuilder::default(),
        }
    }

    /// One huge function must not leave its memory with a program for good.
    pub fn is_worth_keeping(&self) -> bool {
        const MOST_NODES: usize = 1 << 16;
        self.dag.capacity() <= MOST_NODES && self.rebuilder.capacity() <= MOST_NODES
    }

    /// Legalises in the same sweep.
    pub fn combine(&mut self) {
        wavec_lower::legalise_from_now(&mut self.dag);
        wavec_dag::combine(&mut self.dag, &mut self.rebuilder);
    }

    pub fn lower(&mut self) {
        wavec_lower::legalise(&mut self.dag, &mut self.rebuilder);
    }

    pub fn combine_lowered(&mut self) {
        if self.dag.has_lowered {
            self.combine();
        }
    }
}

impl Subject for Workspace {
    fn dump(&self, pass: &'static str, recorder: &mut Recorder) -> Result<(), Halt> {
        recorder.dag(pass, &self.dag)
    }

    fn verify(&self) -> Result<(), Error> {
        let is_early = |&value: &_| {
            self.dag.op(value) != wavec_dag::Op::Phi
                && self.dag.args(value).iter().any(|&operand| operand >= value)
        };
        self.dag.values().find(is_early).map_or(Ok(()), |value| {
            let loc = Loc(self.dag.node(value).loc);
            Err(Error::new(loc, format!("{value} comes before one of its operands")))
        })
    }
}

impl Job<'_> {
    pub(super) fn through_dags(
        &self,
        id: FuncId,
        workspace: &mut Workspace,
        recorder: &mut Recorder,
    ) -> Result<MachineUnit<'_>, Halt> {
        workspace.dag.trace = recorder.wants_trace().then(Vec::new);
        workspace.dag.target = wavec_dag::TargetRules::new(&self.subtarget);
        let mut unit = self.empty_unit(id);
        for step in PIPELINE {
            let name = step.pass.name;
            match step.action {
                _ if !self.options.runs(step.pass) => {}
                Action::Build => recorder.run(name, workspace, |it| {
                    let liberties = self.liberties();
                    Ok(wavec_lower::build(self.module, self.layout, id, liberties, &mut it.dag)?)
                })?,
                Action::InBuild(_) => recorder.part_of_build(name, &workspace.dag)?,
                Action::Dag(pass) => recorder.run(name, workspace, |it| {
                    pass(it);
                    Ok(())
                })?,
                Action::Select => select(name, workspace, &mut unit, recorder)?,
                _ => continue,
            }
            if matches!(step.action, Action::Build | Action::Dag(_)) && self.options.runs(step.pass)
            {
                recorder.trace(name, workspace.dag.trace.iter_mut().flat_map(std::mem::take));
            }
            if let Some(stage) = DagStage::after(name) {
                recorder.stage(stage, &workspace.dag, &|_| String::new());
            }
        }
        Ok(unit)
    }

    fn liberties(&self) -> Liberties {
        let mut liberties = Liberties { fuse_freely: self.options.fuse_freely, ..Liberties::ALL };
        for step in PIPELINE {
            if let Action::InBuild(liberty) = step.action {
                *liberty(&mut liberties) = self.options.runs(step.pass);
            }
        }
        liberties
    }
}

fn select(
    name: &'static str,
    Workspace { dag, rebuilder, .. }: &mut Workspace,
    unit: &mut MachineUnit,
    recorder: &mut Recorder,
) -> Result<(), Halt> {
    let (mut notes, first_dump) = (HashMap::new(), recorder.dumps.len());
    let mut note = |value, instructions| _ = notes.insert(value, format!("  => {instructions}"));
    let observer = recorder.wants_selection().then_some(&mut note as wavec_isel::Observer);
    let result = recorder.run(name, unit, |unit| {
        wavec_isel::select(dag, &mut rebuilder.usage, &mut unit.function, observer)
            .map_err(|error| Error::new(Loc(error.loc), error.message))
    });
    if recorder.wants_selection() && !matches!(result, Err(Halt::Failed(_))) {
        // The selected DAG is shown before the machine IR that it became.
        let later = recorder.dumps.split_off(first_dump);
        let selected = dag.values().filter_map(|value| Some((value, notes.get(&value)?)));
        let line = |(value, note)| {
            format!(
                "{value}: {}{note} @{}",
                wavec_dag::dump::describe(dag, value),
                dag.node(value).loc
            )
        };
        recorder.trace(name, selected.map(line));
        recorder.stage(DagStage::Selected, dag, &|it| notes.get(&it).cloned().unwrap_or_default());
        recorder.dumps.extend(later);
    }
    result
}
