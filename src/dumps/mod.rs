//! Pictures of a function on its way through the compiler.

mod page;
mod recorder;

pub use page::dump_page;
pub(crate) use recorder::{Halt, Recorder};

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

/// How a DAG is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DagFormat {
    /// One node to a line.
    #[default]
    Text,
    /// For Graphviz.
    Dot,
}

/// Which dumps to make. The default is none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DumpOptions {
    /// The points at which each function's DAG is dumped.
    pub dag_stages: Vec<DagStage>,
    /// The form of those dumps.
    pub dag_format: DagFormat,
    /// The IR or the machine IR after each pass.
    pub after_every_pass: bool,
    /// The same for only these [`passes`](crate::passes).
    pub after_passes: Vec<String>,
    /// Which fold, combine, lowering or pattern fired on which node.
    pub trace: bool,
    /// Everything that [`dump_page`] shows.
    pub for_page: bool,
    /// The functions to dump; all of them if this is empty.
    pub functions: Vec<String>,
}

/// One function at one point. The text is for people, and may change in any release.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dump {
    /// The function's name.
    pub function: String,
    /// The name of the pass or stage.
    pub after: &'static str,
    /// Its IR, DAG or machine IR.
    pub text: String,
    /// For the page, also the position in the input of each line.
    page: Option<(Kind, Vec<u32>)>,
}

impl Dump {
    /// Whether it was made for [`dump_page`], and not to be printed.
    pub fn is_for_page(&self) -> bool {
        self.page.is_some()
    }
}

/// How the page shows a dump.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Ir,
    Dag,
    /// With the scalar, vector and accumulator registers in use at each instruction, if known.
    Machine {
        pressure: Vec<[i32; 3]>,
    },
    Assembly,
}

impl DagStage {
    /// The stage that the DAG has reached after a pass, whether or not the pass runs.
    pub(crate) fn after(pass: &str) -> Option<Self> {
        match pass {
            "build" => Some(Self::Built),
            "combine" => Some(Self::Combined),
            "combine-lowered" => Some(Self::Lowered),
            _ => None,
        }
    }
}
