//! The assembler and the disassembler, for text in LLVM's syntax.
//!
//! ```
//! use wavec::assembler::{Assembler, Format};
//!
//! let assembler = Assembler::new("gfx1100", "")?;
//! assert_eq!(assembler.encode("s_endpgm")?, [0x00, 0x00, 0xb0, 0xbf]);
//! assert_eq!(assembler.decode(&[0x00, 0x00, 0xb0, 0xbf]).trim(), "s_endpgm");
//!
//! let object = assembler.assemble(".type f,@function\nf: s_setpc_b64 s[30:31]", Format::Object)?;
//! assert!(wavec::assembler::disassemble(&object)?.contains("f:\n\ts_setpc_b64 s[30:31]"));
//!
//! let error = assembler.encode("v_fma_f32 v0, s0, s1, s2").unwrap_err();
//! assert_eq!(error.to_string(), "1:23: three scalar operands exceed the constant bus");
//! # Ok::<(), wavec::assembler::Error>(())
//! ```

use std::fmt;

use wavec_mc::asm::{self, Echo, Fault};
use wavec_mc::disassembly;
use wavec_target::Subtarget;

/// The code object version of a text that names none.
const DEFAULT_VERSION: u8 = 6;
/// How many characters of a long line are shown before a fault, and from it on.
const CONTEXT: usize = 200;

/// The kind of file to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Relocatable ELF.
    Object,
    /// A `.hsaco`, which a runtime loads as it is.
    Loadable,
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The cause, without its position.
    pub message: String,
    /// The line and column, from 1, if one place is to blame.
    pub position: Option<(usize, usize)>,
    /// The source line, and under it a mark.
    excerpt: String,
}

impl Diagnostic {
    /// `file:line:column: error: message`, and then the line with a mark under the fault.
    pub fn render(&self, file: &str) -> String {
        match self.position {
            Some((line, column)) => {
                format!("{file}:{line}:{column}: error: {}\n{}", self.message, self.excerpt)
            }
            None => format!("{file}: error: {}", self.message),
        }
    }
}

/// Every fault that was found, and at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// In the source's order.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// [`Diagnostic::render`] for each fault.
    pub fn render(&self, file: &str) -> String {
        Vec::from_iter(self.diagnostics.iter().map(|it| it.render(file))).join("\n")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            let position = diagnostic.position.map(|(line, column)| format!("{line}:{column}: "));
            write!(
                f,
                "{}{}{}",
                if index == 0 { "" } else { "\n" },
                position.unwrap_or_default(),
                diagnostic.message
            )?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

fn general(message: impl ToString) -> Error {
    Error {
        diagnostics: vec![Diagnostic {
            message: message.to_string(),
            position: None,
            excerpt: String::new(),
        }],
    }
}

fn locate(source: &str, mut faults: Vec<Fault>) -> Vec<Diagnostic> {
    faults.sort_by_key(|fault| fault.span.start);
    let (mut line, mut line_start, mut scanned) = (1, 0, 0);
    let located = faults.into_iter().map(|Fault { span, message }| {
        for (at, _) in source[scanned..span.start].match_indices('\n') {
            (line, line_start) = (line + 1, scanned + at + 1);
        }
        scanned = span.start;
        let mut before: Vec<_> =
            source[line_start..span.start].chars().rev().take(CONTEXT).collect();
        before.reverse();
        let after = source[span.start..].chars().take_while(|c| !"\r\n".contains(*c)).take(CONTEXT);
        let marks = "~".repeat(after.clone().count().min(span.len()).saturating_sub(1));
        let margin: String = before.iter().map(|&c| if c == '\t' { c } else { ' ' }).collect();
        let excerpt =
            format!("{}\n{margin}^{marks}", before.into_iter().chain(after).collect::<String>());
        Diagnostic { message, position: Some((line, span.start - line_start + 1)), excerpt }
    });
    located.collect()
}

/// The lines that were good, and the faults of the others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// One statement to a line.
    pub text: String,
    /// In the source's order.
    pub diagnostics: Vec<Diagnostic>,
}

/// Assembles and disassembles for one processor.
#[derive(Clone, Copy, Debug)]
pub struct Assembler {
    subtarget: Subtarget,
}

impl Assembler {
    /// `cpu` is a processor or a target id, and `features` a list such as `+wavefrontsize64`.
    pub fn new(cpu: &str, features: &str) -> Result<Self, Error> {
        Ok(Self { subtarget: Subtarget::new(cpu, features).map_err(general)? })
    }

    fn object(&self, source: &str) -> Result<wavec_mc::elf::Object, Error> {
        let assembly = asm::assemble(source, self.subtarget, DEFAULT_VERSION, Echo::Nothing);
        let diagnostics = locate(source, [assembly.faults, assembly.unresolved].concat());
        if diagnostics.is_empty() { Ok(assembly.object) } else { Err(Error { diagnostics }) }
    }

    /// Makes a code object from a whole file.
    pub fn assemble(&self, source: &str, format: Format) -> Result<Vec<u8>, Error> {
        let object = self.object(source)?;
        match format {
            Format::Object => object.relocatable().map_err(general),
            Format::Loadable => object.loadable().map_err(general),
        }
    }

    /// The bytes of `.text` alone. The source must not need a relocation there.
    pub fn encode(&self, source: &str) -> Result<Vec<u8>, Error> {
        let mut object = self.object(source)?;
        let text = object.sections.swap_remove(0);
        match text
            .relocations
            .first()
            .map(|relocation| &object.symbols[relocation.symbol as usize].name)
        {
            Some(name) => {
                Err(general(format_args!("the address of `{name}` needs an object file")))
            }
            None => Ok(text.bytes),
        }
    }

    /// Machine code as assembly that [`Assembler::encode`] turns into the same bytes. What is not
    /// an instruction is shown as data.
    pub fn decode(&self, code: &[u8]) -> String {
        disassembly::code(code, &self.subtarget)
    }

    /// Checks each statement and prints it again, instructions in their canonical spelling.
    pub fn list(&self, source: &str, shows_encoding: bool) -> Listing {
        let echo = if shows_encoding { Echo::Encodings } else { Echo::Statements };
        let assembly = asm::assemble(source, self.subtarget, DEFAULT_VERSION, echo);
        Listing { text: assembly.echo, diagnostics: locate(source, assembly.faults) }
    }

    /// Disassembles bytes that are written as text, such as `0x00 0x00 0xb0 0xbf`.
    pub fn list_bytes(&self, source: &str, shows_encoding: bool) -> Listing {
        let (text, faults) = disassembly::byte_list(source, &self.subtarget, shows_encoding);
        Listing { text, diagnostics: locate(source, faults) }
    }
}

/// The processors that the assembler knows, which are more than the compiler's.
pub fn processors() -> impl Iterator<Item = &'static str> {
    Subtarget::all().map(|subtarget| subtarget.name())
}

/// Prints the functions of a relocatable or loadable code object, and what each kernel uses.
pub fn disassemble(object: &[u8]) -> Result<String, Error> {
    disassembly::code_object(object).map_err(general)
}
