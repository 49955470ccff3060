//! What the C functions do, in safe Rust.

use std::ffi::CString;
use std::str::FromStr;
use std::sync::OnceLock;

use wavec::assembler::{self, Assembler, Format};
use wavec::{Compiler, FileType, Linker, Output};

static COMPILER: Compiler = Compiler::new();

/// `wavec_options`.
pub struct Options {
    compiler: wavec::Options,
    name: String,
    inputs: Vec<Input>,
    /// The first setting that was refused.
    pub fault: Option<String>,
}

pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
    pub is_library: bool,
}

/// `wavec_result`.
#[derive(Default)]
pub struct Outcome {
    /// With a zero byte at the end. Empty after a failure.
    pub bytes: Vec<u8>,
    pub diagnostics: CString,
    /// Without its bytes. Most callers never ask for the report that is made from it.
    output: Option<Output>,
    report: OnceLock<CString>,
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

impl Outcome {
    fn success(mut bytes: Vec<u8>) -> Self {
        bytes.push(0);
        Outcome { bytes, ..Outcome::default() }
    }

    pub fn report(&self) -> &CString {
        let json = || self.output.as_ref().map(|output| output.report_json(b""));
        self.report.get_or_init(|| c_string(&json().unwrap_or_default()))
    }

    pub fn failure(message: &str) -> Self {
        Outcome { diagnostics: c_string(&format!("{message}\n")), ..Outcome::default() }
    }
}

impl Default for Options {
    fn default() -> Self {
        let compiler = wavec::Options::new("");
        Options { compiler, name: "input".into(), inputs: Vec::new(), fault: None }
    }
}

fn parsed<T: FromStr>(value: &str) -> Option<T> {
    value.parse().ok()
}

impl Options {
    pub fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let options = &mut self.compiler;
        match (key, value) {
            ("mcpu", _) => options.processor = value.into(),
            ("mattr", _) => options.features = value.into(),
            ("filetype", "hsaco") => options.file_type = FileType::Loadable,
            ("filetype", "obj") => options.file_type = FileType::Object,
            ("filetype", "asm") => options.file_type = FileType::Assembly,
            ("filetype", "null") => options.file_type = FileType::Null,
            ("opt-level", "0" | "1" | "2" | "3") => options.optimize = value != "0",
            ("code-object-version", "5" | "6") => options.code_object_version = parsed(value),
            ("fp-contract", "fast" | "on" | "off") => options.fuse_freely = value == "fast",
            ("max-vgprs", _) => options.max_vgprs = Some(parsed(value)?),
            ("max-sgprs", _) => options.max_sgprs = Some(parsed(value)?),
            ("threads", _) => options.threads = parsed(value)?,
            ("line-table", _) => options.line_table = parsed(value)?,
            ("verify", _) => options.verify = parsed(value)?,
            ("explain", _) => options.explain = parsed(value)?,
            ("name", _) => self.name = value.into(),
            _ => return None,
        }
        Some(())
    }

    pub fn add(&mut self, input: Input) {
        self.inputs.push(input);
    }

    pub fn compile(&self, ir: &[u8]) -> Result<Outcome, String> {
        let mut linker = Linker::new();
        linker.add_module(&self.name, ir);
        for Input { name, bytes, is_library } in &self.inputs {
            match is_library {
                true => linker.add_library(name, bytes),
                false => linker.add_module(name, bytes),
            };
        }
        let mut output = linker
            .compile_with(&COMPILER, &self.compiler)
            .map_err(|error| linker.render(&error))?;
        let warnings = output.warnings.iter().map(|it| format!("{}: warning: {it}\n", self.name));
        let diagnostics = c_string(&warnings.collect::<String>());
        let report = match self.compiler.explain {
            // An explanation counts lines in the input, which the result does not keep.
            true => c_string(&output.report_json(ir)).into(),
            false => OnceLock::new(),
        };
        let outcome = Outcome::success(std::mem::take(&mut output.bytes));
        Ok(Outcome { diagnostics, output: Some(output), report, ..outcome })
    }

    pub fn assemble(&self, text: &[u8]) -> Result<Outcome, String> {
        let format = match self.compiler.file_type {
            FileType::Loadable => Format::Loadable,
            FileType::Object => Format::Object,
            _ => return Err("error: the assembler makes only 'hsaco' or 'obj'".into()),
        };
        Assembler::new(&self.compiler.processor, &self.compiler.features)
            .and_then(|assembler| assembler.assemble(&wavec::decode_text(text), format))
            .map(Outcome::success)
            .map_err(|error| error.render(&self.name))
    }

    pub fn disassemble(&self, object: &[u8]) -> Result<Outcome, String> {
        let text = assembler::disassemble(object).map_err(|error| error.render(&self.name))?;
        Ok(Outcome::success(text.into_bytes()))
    }
}
