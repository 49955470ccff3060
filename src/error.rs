//! Errors, and how they are shown with their source line.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use wavec_ir::{Loc, Source};

use crate::Dump;

/// Why there is no output.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    pub(crate) loc: Loc,
    dumps: Vec<Dump>,
}

/// How much of a long line is shown on each side of the fault.
const CONTEXT_BYTES: usize = 200;

impl Error {
    pub(crate) fn new(loc: Loc, message: impl ToString) -> Self {
        Self { message: message.to_string(), loc, dumps: Vec::new() }
    }

    /// An error that no one place in the input is to blame for.
    pub(crate) fn general(message: impl ToString) -> Self {
        Self::new(Loc::NONE, message)
    }

    pub(crate) fn with_dumps(self, dumps: Vec<Dump>) -> Self {
        Self { dumps, ..self }
    }

    /// The cause, without its position.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line and column of the fault, from 1, in the `source` that the module was read from.
    pub fn line_column(&self, source: &[u8]) -> Option<(u32, u32)> {
        Source::new(source).line_column(self.loc)
    }

    /// The dumps that were made before the fault.
    pub fn dumps(&self) -> &[Dump] {
        &self.dumps
    }

    /// `file:line:column: error: message`, and then the line with a mark under the fault.
    pub fn render(&self, file: &str, source: &[u8]) -> String {
        self.render_in(file, &Source::new(source))
    }

    pub(crate) fn render_in(&self, file: &str, source: &Source) -> String {
        let Some((offset, (line, column))) =
            source.offset(self.loc).zip(source.line_column(self.loc))
        else {
            return format!("{file}: error: {self}");
        };
        let (before, after) = source.text.split_at(offset);
        let before = &before[before.len() - (column as usize - 1).min(CONTEXT_BYTES)..];
        let length =
            after.iter().take(CONTEXT_BYTES).take_while(|byte| !b"\r\n".contains(byte)).count();
        let [before, after] = [before, &after[..length]].map(String::from_utf8_lossy);
        let mark = AnnotationKind::Primary.span(before.len()..before.len());
        let snippet =
            Snippet::source(format!("{before}{after} ")).line_start(line as usize).annotation(mark);
        let shown = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        format!("{file}:{line}:{column}: error: {self}\n{shown}")
    }
}

impl From<wavec_ir::Error> for Error {
    fn from(error: wavec_ir::Error) -> Self {
        Self::new(error.loc, error.message)
    }
}
