//! Gathers the dumps of one function, and notices when the pass to stop after has run.

use std::fmt::Display;

use wavec_dag::dump::{Format, dump};
use wavec_dag::{Dag, Value};
use wavec_ir::{Loc, Module};
use wavec_mir::{Demand, Function, Liveness};

use super::{DagFormat, DagStage, Dump, DumpOptions, Kind};
use crate::{Error, Options};

/// Why a function went no further.
pub(crate) enum Halt {
    Failed(Error),
    /// With its text after the pass that was to be the last.
    Stopped(String),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Halt::Failed(error.into())
    }
}

pub(crate) struct Recorder<'a> {
    /// Absent if this function is not among those to dump.
    options: Option<&'a DumpOptions>,
    all_options: &'a Options,
    pub verifies: bool,
    function: String,
    pub dumps: Vec<Dump>,
}

/// Gives each indented line of `text` the next of `locs`, and other lines none.
fn line_locs(text: &str, mut locs: impl Iterator<Item = u32>) -> Vec<u32> {
    // The cases of a `switch` have lines of their own.
    let is_instruction = |line: &str| line.starts_with("  ") && !line[2..].starts_with([' ', ']']);
    let loc = |line| is_instruction(line).then(|| locs.next()).flatten().unwrap_or(Loc::NONE.0);
    text.lines().map(loc).collect()
}

/// The registers that each instruction needs: scalar, vector and accumulator.
fn pressure(function: &Function) -> Vec<[i32; 3]> {
    let mut function = function.clone();
    let (liveness, mut points) = (Liveness::new(&mut function), Vec::new());
    for (id, block) in function.block_ids().zip(&function.blocks) {
        let mut live = liveness.demand(id).start;
        for inst in &block.insts {
            let own = if inst.is_phi() { Default::default() } else { function.inst_demand(inst) };
            let Demand([scalar, vector, accumulator, linear]) = live + own.peak;
            points.push([scalar, vector + linear, accumulator]);
            live += own.change;
        }
    }
    points
}

impl<'a> Recorder<'a> {
    pub fn new(all_options: &'a Options, function: &str) -> Self {
        let Options { dumps, verify: verifies, .. } = all_options;
        let wanted = dumps.functions.is_empty() || dumps.functions.iter().any(|it| it == function);
        let asks = dumps.for_page
            || dumps.trace
            || dumps.after_every_pass
            || !dumps.after_passes.is_empty()
            || !dumps.dag_stages.is_empty();
        let options = (asks && (wanted || function.is_empty())).then_some(dumps);
        let function = function.to_owned();
        Self { options, all_options, verifies: *verifies, function, dumps: Vec::new() }
    }

    pub fn of_function(&self, function: &str) -> Self {
        Self::new(self.all_options, function)
    }

    /// Nothing is to be dumped, and no pass is to be the last.
    pub fn is_idle(&self) -> bool {
        self.options.is_none() && self.all_options.stop_after.is_none()
    }

    /// Halts if `pass` is to be the last.
    pub fn stop_with(&self, pass: &str, text: impl FnOnce() -> String) -> Result<(), Halt> {
        match self.all_options.stop_after.as_deref() == Some(pass) {
            true => Err(Halt::Stopped(text())),
            false => Ok(()),
        }
    }

    pub fn wants_page(&self) -> bool {
        self.options.is_some_and(|options| options.for_page)
    }

    pub fn wants_trace(&self) -> bool {
        self.options.is_some_and(|options| options.trace)
    }

    fn prints_dag(&self, stage: DagStage) -> bool {
        self.options.is_some_and(|options| options.dag_stages.contains(&stage))
    }

    /// Whether anything needs to know what each node was selected as.
    pub fn wants_selection(&self) -> bool {
        self.prints_dag(DagStage::Selected) || self.wants_page() || self.wants_trace()
    }

    fn names(&self, pass: &str) -> bool {
        self.options.is_some_and(|options| options.after_passes.iter().any(|it| it == pass))
    }

    pub fn ir(&mut self, pass: &'static str, module: &Module, function: &wavec_ir::Function) {
        let text = module.display_function(function);
        if self.wants_page() {
            let text = text.to_string();
            let locs = line_locs(&text, function.all_insts().map(|inst| function[inst].loc.0));
            self.push_for_page(pass, Kind::Ir, text, locs);
        }
        self.pass(pass, &text);
    }

    pub fn dag(&mut self, pass: &'static str, dag: &Dag) -> Result<(), Halt> {
        let text = |recorder: &Self, format| {
            let title = format!("DAG of {} after {pass}", recorder.function);
            dump(dag, &title, format, &|_| String::new())
        };
        if self.options.is_some_and(|options| options.after_every_pass) || self.names(pass) {
            self.push(pass, text(self, self.dag_format()));
        }
        self.stop_with(pass, || text(self, Format::Text))
    }

    /// The DAG is that of `build`, so it is shown again only on request.
    pub fn part_of_build(&mut self, pass: &'static str, dag: &Dag) -> Result<(), Halt> {
        let is_last = self.all_options.stop_after.as_deref() == Some(pass);
        if self.names(pass) || is_last { self.dag(pass, dag) } else { Ok(()) }
    }

    fn dag_format(&self) -> Format {
        let is_dot = self.options.is_some_and(|options| options.dag_format == DagFormat::Dot);
        if is_dot { Format::Dot } else { Format::Text }
    }

    pub fn stage(&mut self, stage: DagStage, dag: &Dag, note: &dyn Fn(Value) -> String) {
        let after = match stage {
            DagStage::Built => "built",
            DagStage::Combined => "combined",
            DagStage::Lowered => "lowered",
            DagStage::Selected => "selected",
        };
        if self.options.is_none() {
            return;
        }
        let function = self.function.clone();
        let text = |format| dump(dag, &format!("{after} DAG of {function}"), format, note);
        if self.wants_page() {
            let (text, nodes) = (text(Format::Text), Vec::from_iter(dag.values()));
            let loc = |line: &str| {
                let number: usize = line.strip_prefix("  t")?.split(':').next()?.parse().ok()?;
                Some(dag.node(*nodes.get(number)?).loc)
            };
            let locs = text.lines().map(|line| loc(line).unwrap_or(Loc::NONE.0)).collect();
            self.push_for_page(after, Kind::Dag, text, locs);
        }
        if self.prints_dag(stage) {
            self.push(after, text(self.dag_format()));
        }
    }

    /// Machine IR in SSA form has a pressure to chart.
    pub fn machine(
        &mut self,
        pass: &'static str,
        function: &Function,
        is_ssa: bool,
    ) -> Result<(), Halt> {
        if self.wants_page() {
            let insts = function.blocks.iter().flat_map(|block| &block.insts);
            let text = function.to_string();
            let locs = line_locs(&text, insts.map(|inst| inst.loc));
            let pressure = if is_ssa { pressure(function) } else { Vec::new() };
            self.push_for_page(pass, Kind::Machine { pressure }, text, locs);
        }
        self.pass(pass, function);
        self.stop_with(pass, || function.to_string())
    }

    /// `listing` has the position of the IR in each `.loc`, in place of a line.
    pub fn assembly(&mut self, listing: &str) {
        let (mut text, mut locs, mut loc) = (String::new(), Vec::new(), Loc::NONE.0);
        for line in listing.lines() {
            match line.strip_prefix("\t.loc\t").and_then(|it| it.split(' ').nth(1)?.parse().ok()) {
                Some(next) => loc = next,
                None => {
                    text.extend([line, "\n"]);
                    locs.push(if line.starts_with('\t') { loc } else { Loc::NONE.0 });
                }
            }
        }
        self.push_for_page("assembly", Kind::Assembly, text, locs);
    }

    /// What fired in a pass, a line for each node.
    pub fn trace(&mut self, pass: &'static str, lines: impl IntoIterator<Item = String>) {
        if self.wants_trace() {
            let body: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
            self.push(
                pass,
                format!("; trace of {pass} in {}\n{body}", self.function.escape_debug()),
            );
        }
    }

    fn pass(&mut self, after: &'static str, function: &dyn Display) {
        if self.options.is_some_and(|options| options.after_every_pass) || self.names(after) {
            let name = self.function.escape_debug();
            self.push(after, format!("; {name} after {after}\n{function}"));
        }
    }

    fn push(&mut self, after: &'static str, text: String) {
        self.dumps.push(Dump { function: self.function.to_owned(), after, text, page: None });
    }

    fn push_for_page(&mut self, after: &'static str, kind: Kind, text: String, locs: Vec<u32>) {
        let (function, page) = (self.function.to_owned(), Some((kind, locs)));
        self.dumps.push(Dump { function, after, text, page });
    }
}
