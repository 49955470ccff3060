//! What Triton's requests mean for wavec.

use wavec::assembler::{Assembler, Format};
use wavec::{FileType, Linker, Options};

/// The options that can change what code does. The others only tune, dump or time LLVM's passes.
pub struct Request<'a> {
    pub triple: &'a str,
    pub processor: &'a str,
    pub features: &'a str,
    pub abi: &'a str,
    pub flags: &'a str,
    pub fuses: bool,
    pub optimizes: bool,
}

impl Request<'_> {
    /// Gives assembly.
    pub fn compile(&self, ir: &[u8]) -> Result<Vec<u8>, String> {
        if !self.abi.is_empty() {
            return Err(format!("wavec does not know the ABI '{}'", self.abi));
        }
        if !self.flags.is_empty() {
            return Err(format!("wavec does not know LLVM's flags '{}'", self.flags));
        }
        let mut options = Options::new(self.processor);
        (options.triple, options.features) = (Some(self.triple.into()), self.features.into());
        (options.fuse_freely, options.optimize) = (self.fuses, self.optimizes);
        options.file_type = FileType::Assembly;
        let mut linker = Linker::new();
        linker.add_module("<input>", ir);
        let output = linker.compile_with(&crate::COMPILER, &options);
        output.map(|it| it.bytes).map_err(|error| linker.render(&error))
    }
}

/// Gives a relocatable object, which Triton links.
pub fn assemble(source: &[u8], processor: &str, features: &str) -> Result<Vec<u8>, String> {
    Assembler::new(processor, features)
        .and_then(|it| it.assemble(&wavec::decode_text(source), Format::Object))
        .map_err(|error| error.render("<input>"))
}
