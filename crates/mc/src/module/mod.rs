//! A compiled module: functions, kernels and data, ready to be written in any form.

mod config;
mod kernel;
mod layout;
mod sections;
mod text;

use wavec_target::Subtarget;
use wavec_target::shader::Runtime;

use crate::Code;
use crate::descriptor::DescriptorError;
use crate::dwarf::SourceFile;
use crate::elf::{Binding, LinkError, Relocation, Visibility};
use crate::metadata::Value;
pub use kernel::{Argument, ArgumentKind, FloatMode, Kernel, Resources};

/// The contents of a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// The first bytes. The rest, up to `size`, are zero.
    pub bytes: Vec<u8>,
    pub size: u64,
    /// A power of two, or zero for one.
    pub align: u64,
    pub is_constant: bool,
    /// Stored addresses, in the order of their offsets. A symbol is an index into the globals.
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Body {
    /// Defined elsewhere. It is left out unless something refers to it.
    #[default]
    Undefined,
    Function(Code, Resources),
    Kernel(Code, Box<Kernel>),
    Data(Data),
    /// LDS that a graphics driver lays out.
    Lds {
        size: u64,
        align: u64,
    },
    /// Another name for a place in a global that has code or data.
    Alias {
        global: u32,
        offset: u64,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Global {
    pub name: String,
    pub binding: Binding,
    /// A default one becomes protected where code takes the address directly.
    pub visibility: Visibility,
    /// In place of the one that its contents call for.
    pub section: Option<String>,
    /// For code, an alignment beyond what it needs anyway.
    pub code_align: u64,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub subtarget: Subtarget,
    pub runtime: Runtime,
    /// The code object version: 5 or 6.
    pub version: u8,
    pub globals: Vec<Global>,
    /// The `amdhsa.printf` metadata.
    pub printf_formats: Vec<String>,
    /// The files that the lines of the code refer to.
    pub source_files: Vec<SourceFile>,
}

/// Why a module cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    #[error("kernel `{0}`: {1}")]
    Descriptor(String, DescriptorError),
    #[error("`{0}` refers to a global that does not exist, or to a place outside itself")]
    Reference(String),
    #[error("`{0}` is too large, or too strictly aligned, for a code object")]
    TooLarge(String),
    #[error("`{0}` cannot be in the section `{1}`, which holds something else")]
    Section(String, String),
    #[error("a driver loads shaders from a relocatable object, and not from a shared one")]
    LoadableShaders,
    #[error(transparent)]
    Link(#[from] LinkError),
}

impl Module {
    pub fn new(subtarget: Subtarget, version: u8) -> Self {
        Self {
            subtarget,
            runtime: Runtime::Hsa,
            version,
            globals: Vec::new(),
            printf_formats: Vec::new(),
            source_files: Vec::new(),
        }
    }

    /// The relocatable ELF file.
    pub fn relocatable(&self) -> Result<Vec<u8>, ModuleError> {
        Ok(self.object()?.relocatable()?)
    }

    /// The loadable `.hsaco` file.
    pub fn loadable(&self) -> Result<Vec<u8>, ModuleError> {
        if self.runtime != Runtime::Hsa {
            return Err(ModuleError::LoadableShaders);
        }
        Ok(self.object()?.loadable()?)
    }

    /// The contents of `.AMDGPU.config`.
    fn config(&self) -> Result<Vec<u32>, ModuleError> {
        let mut words = Vec::new();
        for global in &self.globals {
            let own = match &global.body {
                Body::Kernel(_, kernel) => kernel.config(&self.subtarget),
                &Body::Function(_, resources) => {
                    Kernel { resources, ..Kernel::default() }.config(&self.subtarget)
                }
                _ => continue,
            };
            words.extend(own.map_err(|cause| ModuleError::Descriptor(global.name.clone(), cause))?);
        }
        Ok(words)
    }

    /// What follows the code. A driver adds that to shaders, since it joins their parts.
    fn padding(&self) -> Option<(u32, u64, u64)> {
        code_end_padding(&self.subtarget).filter(|_| self.runtime == Runtime::Hsa)
    }

    fn metadata(&self) -> Value {
        let kernels = self.globals.iter().filter_map(|global| match &global.body {
            Body::Kernel(_, kernel) => Some(kernel.metadata(&global.name, &self.subtarget)),
            _ => None,
        });
        let mut entries = vec![
            ("amdhsa.kernels".into(), kernels.collect()),
            ("amdhsa.target".into(), target_name(&self.subtarget).into()),
            ("amdhsa.version".into(), [1u32, 2].into_iter().collect()),
        ];
        if !self.printf_formats.is_empty() {
            entries.push(("amdhsa.printf".into(), self.printf_formats.iter().cloned().collect()));
        }
        Value::map(entries)
    }
}

/// The triple and target id, as `.amdgcn_target` and the metadata have them.
pub fn target_name(subtarget: &Subtarget) -> String {
    format!("amdgcn-amd-amdhsa--{}", subtarget.target_id())
}

/// The same for shaders, as `.amd_amdgpu_isa` has them.
pub fn isa_name(runtime: Runtime, subtarget: &Subtarget) -> String {
    let system = if runtime == Runtime::Mesa { "mesa-mesa3d" } else { "unknown-unknown" };
    format!("amdgcn-{system}--{}", subtarget.target_id())
}

impl Body {
    fn code(&self) -> Option<&Code> {
        match self {
            Body::Function(code, _) | Body::Kernel(code, _) => Some(code),
            _ => None,
        }
    }

    fn relocations(&self) -> &[Relocation] {
        match self {
            Body::Data(data) => &data.relocations,
            _ => self.code().map_or(&[], |code| &code.relocations),
        }
    }
}

impl Global {
    /// The alignment of the code or data.
    fn align(&self) -> u64 {
        match &self.body {
            Body::Kernel(..) => self.code_align.max(256),
            Body::Data(data) => data.align.max(1),
            _ => self.code_align.max(4),
        }
    }
}

/// What must follow the last function so that the instruction prefetcher stays in mapped memory:
/// the dword to repeat, the alignment to reach first, and the further bytes.
fn code_end_padding(subtarget: &Subtarget) -> Option<(u32, u64, u64)> {
    const S_NOP: u32 = 0xbf80_0000;
    const S_CODE_END: u32 = 0xbf9f_0000;
    let [line, lines] =
        [subtarget.code_line_bytes(), subtarget.lines_fetched_ahead()].map(u64::from);
    let filler = if subtarget.pads_with_code_end() { S_CODE_END } else { S_NOP };
    (lines > 0).then_some((filler, line, lines * line))
}
