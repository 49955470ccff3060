//! Pictures of a function on its way through the compiler.

/// The points at which DAGs can be dumped, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DagStage {
    /// As translated from the IR.
    Built,
    /// After the first combine.
    Combined,
    /// With every operation legal.
    Lowered,
    /// With the instructions that each node became.
    Selected,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DagFormat {
    #[default]
    Text,
    /// For Graphviz.
    Dot,
}

/// Which dumps to make. The default is none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DumpOptions {
    pub dag_stages: Vec<DagStage>,
    pub dag_format: DagFormat,
    /// The IR after preparation, and the machine IR after each pass.
    pub after_every_pass: bool,
    /// The functions to dump; all of them if this is empty.
    pub functions: Vec<String>,
}

/// One function at one point. The text is for people, and may change in any release.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dump {
    pub function: String,
    /// The name of the pass or stage.
    pub after: &'static str,
    pub text: String,
}

/// Gathers the dumps of one function.
pub(crate) struct Recorder<'a> {
    options: Option<&'a DumpOptions>,
    function: &'a str,
    pub dumps: Vec<Dump>,
}

impl<'a> Recorder<'a> {
    pub fn new(options: &'a DumpOptions, function: &'a str) -> Self {
        let wanted =
            options.functions.is_empty() || options.functions.iter().any(|it| it == function);
        Self { options: wanted.then_some(options), function, dumps: Vec::new() }
    }

    pub fn wants(&self, stage: DagStage) -> bool {
        self.options.is_some_and(|options| options.dag_stages.contains(&stage))
    }

    pub fn dag(
        &mut self,
        stage: DagStage,
        dag: &wavec_dag::Dag,
        note: &dyn Fn(wavec_dag::Value) -> String,
    ) {
        let Some(options) = self.options.filter(|_| self.wants(stage)) else { return };
        let after = ["built", "combined", "lowered", "selected"][stage as usize];
        let format = match options.dag_format {
            DagFormat::Text => wavec_dag::dump::Format::Text,
            DagFormat::Dot => wavec_dag::dump::Format::Dot,
        };
        let title = format!("{after} DAG of {}", self.function);
        self.push(after, wavec_dag::dump::dump(dag, &title, format, note));
    }

    pub fn pass(&mut self, after: &'static str, function: &dyn std::fmt::Display) {
        if self.options.is_some_and(|options| options.after_every_pass) {
            self.push(
                after,
                format!("; {} after {after}\n{function}", self.function.escape_debug()),
            );
        }
    }

    fn push(&mut self, after: &'static str, text: String) {
        self.dumps.push(Dump { function: self.function.to_owned(), after, text });
    }
}
