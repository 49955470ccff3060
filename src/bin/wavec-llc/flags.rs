//! The command line, and the library options that it stands for.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use wavec::{DagFormat, DagStage, FileType, Options};

use crate::common::is_standard_stream;

/// Compiles LLVM IR to AMD GPU code. Long flags take one dash or two.
#[derive(Parser)]
#[command(name = "wavec-llc", version, args_override_self = true)]
pub struct Flags {
    /// The IR files, as text or bitcode, or - for standard input
    #[arg(default_value = "-")]
    pub inputs: Vec<PathBuf>,
    /// A device library, of which only what is used is linked
    #[arg(long, alias = "mlink-builtin-bitcode", value_name = "FILE")]
    pub link_builtin_bitcode: Vec<PathBuf>,
    /// The output file, or - for standard output [default: the input's name with a new extension]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The target triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The processor, or `help` to list them [default: the IR's, or else gfx1100]
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// Features, such as +cumode
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// 0 skips the passes that only improve the code; 1, 2 and 3 are alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    #[arg(long, value_enum, default_value = "asm")]
    filetype: Kind,
    /// 5 or 6 [default: the module's, or else 6]
    #[arg(long, value_name = "VERSION")]
    amdhsa_code_object_version: Option<u8>,
    /// `fast` fuses multiplications and additions whatever their flags say
    #[arg(long, value_name = "MODE", default_value = "on", value_parser = ["fast", "on", "off"])]
    fp_contract: String,
    /// Code is position-independent under each of these, as with llc
    #[arg(long, value_name = "MODEL", value_parser = ["pic", "static", "dynamic-no-pic"])]
    relocation_model: Option<String>,
    #[command(flatten)]
    accepted: Accepted,
    /// Write no line table, even if the IR has debug locations
    #[arg(long)]
    strip_debug: bool,
    /// Cap the vector registers of kernels without calls
    #[arg(long, value_name = "N")]
    max_vgprs: Option<u32>,
    /// Cap the scalar registers of kernels without calls
    #[arg(long, value_name = "N")]
    max_sgprs: Option<u32>,
    /// Compile functions on up to N threads
    #[arg(short = 'j', value_name = "N", default_value_t = 1)]
    threads: usize,
    /// Check the machine code between passes, and the output's waits and hazards
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Print each kernel's registers, occupancy, peak pressure and spills to standard error
    #[arg(long, value_name = "FORM", value_parser = ["text", "json"])]
    pub report: Option<String>,
    /// Read machine IR, run only this pass, and print the result
    #[arg(long, value_name = "PASS")]
    pub run_pass: Option<String>,
    /// Print each function after each pass
    #[arg(long)]
    print_after_all: bool,
    /// Print each function after these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Stop after this pass, and print each function as the output
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// Skip these optional passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable_pass: Vec<String>,
    /// List the passes in order
    #[arg(long)]
    pub list_passes: bool,
    /// Wait for every access to memory straight after it
    #[arg(long)]
    force_waits: bool,
    /// Print which combine, lowering or pattern fired on which node
    #[arg(long)]
    trace_rules: bool,
    /// Write a page that shows each function after every pass
    #[arg(long, value_name = "FILE")]
    pub dump_html: Option<PathBuf>,
    /// Print the time spent in each pass
    #[arg(long)]
    pub time_passes: bool,
    /// Print each function's DAGs at these stages
    #[arg(long, value_enum, value_name = "STAGE", value_delimiter = ',')]
    dump_dag: Vec<Stage>,
    #[arg(long, value_enum, default_value = "text")]
    dag_format: Format,
    /// Print only these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    filter_print_funcs: Vec<String>,
}

/// What build systems pass to llc, and which changes the meaning of no program.
#[derive(clap::Args)]
#[command(next_help_heading = "Accepted as llc does, without effect")]
struct Accepted {
    #[arg(long, value_name = "ARCH", value_parser = ["amdgcn"])]
    march: Option<String>,
    #[arg(long, value_name = "MODEL", value_parser = ["tiny", "small", "kernel", "medium", "large"])]
    code_model: Option<String>,
    #[arg(long, value_name = "KIND", value_parser = ["all", "non-leaf", "reserved", "none"])]
    frame_pointer: Option<String>,
    #[arg(long, value_name = "DEBUGGER")]
    debugger_tune: Option<String>,
    #[arg(long, value_name = "N")]
    amdgpu_inline_max_bb: Option<u32>,
    #[arg(
        long = "asm-verbose",
        visible_aliases = [
            "addrsig", "amdgpu-early-inline-all", "amdgpu-function-calls", "data-sections",
            "disable-promote-alloca-to-lds", "disable-verify", "enable-no-infs-fp-math",
            "enable-no-nans-fp-math", "enable-no-signed-zeros-fp-math", "enable-no-trapping-fp-math",
            "enable-unsafe-fp-math", "function-sections", "global-isel", "unique-section-names",
        ],
        value_name = "BOOL",
        num_args = 0..=1,
        require_equals = true,
        value_parser = ["true", "false", "1", "0"]
    )]
    switch: Option<Option<String>>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Asm,
    Obj,
    Hsaco,
    Null,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    Built,
    Combined,
    Lowered,
    Selected,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Dot,
}

impl Flags {
    pub fn options(&self) -> Options {
        let mut options = Options::new(self.mcpu.as_deref().unwrap_or_default());
        options.triple.clone_from(&self.mtriple);
        options.features = self.mattr.join(",");
        options.file_type = match self.filetype {
            Kind::Asm => FileType::Assembly,
            Kind::Obj => FileType::Object,
            Kind::Hsaco => FileType::Loadable,
            Kind::Null => FileType::Null,
        };
        options.optimize = self.level > 0;
        options.code_object_version = self.amdhsa_code_object_version;
        options.fuse_freely = self.fp_contract == "fast";
        options.verify = self.verify_machineinstrs;
        (options.max_vgprs, options.max_sgprs) = (self.max_vgprs, self.max_sgprs);
        options.explain = self.report.is_some();
        options.line_table = !self.strip_debug;
        options.threads = self.threads;
        options.dumps.after_every_pass = self.print_after_all;
        options.dumps.after_passes.clone_from(&self.print_after);
        (options.dumps.trace, options.dumps.for_page) =
            (self.trace_rules, self.dump_html.is_some());
        options.stop_after.clone_from(&self.stop_after);
        options.disabled_passes.clone_from(&self.disable_pass);
        options.force_waits = self.force_waits;
        options.dumps.functions.clone_from(&self.filter_print_funcs);
        options.dumps.dag_format = match self.dag_format {
            Format::Text => DagFormat::Text,
            Format::Dot => DagFormat::Dot,
        };
        let stage = |stage: &Stage| match stage {
            Stage::Built => DagStage::Built,
            Stage::Combined => DagStage::Combined,
            Stage::Lowered => DagStage::Lowered,
            Stage::Selected => DagStage::Selected,
        };
        options.dumps.dag_stages = self.dump_dag.iter().map(stage).collect();
        options
    }

    /// Where the output goes, if there is any.
    pub fn output(&self) -> Option<PathBuf> {
        let extension = match self.filetype {
            Kind::Asm => "s",
            Kind::Obj => "o",
            Kind::Hsaco => "hsaco",
            Kind::Null => return None,
        };
        let input = &self.inputs[0];
        Some(match (&self.output, input.extension()) {
            (Some(output), _) => output.clone(),
            _ if self.run_pass.is_some() || self.stop_after.is_some() => "-".into(),
            _ if is_standard_stream(input) => input.clone(),
            (_, Some(old)) if old == "ll" || old == "bc" => input.with_extension(extension),
            _ => [input.as_os_str(), ".".as_ref(), extension.as_ref()].join("".as_ref()).into(),
        })
    }
}
