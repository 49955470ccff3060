//! What to compile for, and what to give back.

use crate::DumpOptions;

/// The form of [`Output::bytes`](crate::Output::bytes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Assembly text.
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// A code object that a runtime can load (`.hsaco`).
    #[default]
    Loadable,
    /// No bytes: only the errors and the resource use.
    Null,
}

/// Start from [`Options::new`], then set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A processor such as `gfx1100`, or a target id. If this is empty, the module's `target-cpu`
    /// or triple serves, or else `gfx1100`.
    pub processor: String,
    /// A triple as for llc's `-mtriple`. The module's own must be acceptable too.
    pub triple: Option<String>,
    /// Features as for llc's `-mattr`, such as `+cumode,+wavefrontsize64`. They override the
    /// module's `target-features`.
    pub features: String,
    /// The form of the output.
    pub file_type: FileType,
    /// Off, the passes that only improve the code are skipped.
    pub optimize: bool,
    /// 5 or 6. By default the module's own, or else 6.
    pub code_object_version: Option<u8>,
    /// Fuses multiplications and additions whatever their flags say.
    pub fuse_freely: bool,
    /// Checks the machine code between passes, the register assignment, and the waits and hazards of
    /// the encoded output.
    pub verify: bool,
    /// Caps the vector registers of kernels without calls.
    pub max_vgprs: Option<u32>,
    /// Caps the scalar registers of kernels without calls.
    pub max_sgprs: Option<u32>,
    /// Fills in each kernel's `pressure` and `spills`.
    pub explain: bool,
    /// Writes a DWARF line table if the module has `!dbg` locations. The code is the same.
    pub line_table: bool,
    /// The most threads that compile functions. The bytes are the same for any number.
    pub threads: usize,
    /// What to record for [`Output::dumps`](crate::Output::dumps).
    pub dumps: DumpOptions,
    /// Optional [`passes`](crate::passes) to skip.
    pub disabled_passes: Vec<String>,
    /// The last pass to run. The output is then each function's text at that point.
    pub stop_after: Option<String>,
    /// Waits for every access to memory straight after it.
    pub force_waits: bool,
}

impl Options {
    /// An optimised, loadable code object for `processor`, compiled on the calling thread.
    pub fn new(processor: &str) -> Self {
        Self {
            processor: processor.to_owned(),
            triple: None,
            features: String::new(),
            file_type: FileType::default(),
            optimize: true,
            code_object_version: None,
            fuse_freely: false,
            verify: false,
            max_vgprs: None,
            max_sgprs: None,
            explain: false,
            line_table: true,
            threads: 1,
            dumps: DumpOptions::default(),
            disabled_passes: Vec::new(),
            stop_after: None,
            force_waits: false,
        }
    }
}
