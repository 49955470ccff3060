//! Which runtime a module is for. A code object has kernels or shaders, and never both.

use wavec_ir::{AddrSpace, Error, Global, Linkage, Module};
use wavec_target::shader::Runtime;

/// The first two dwords of the scratch resource.
pub(super) const SCRATCH_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

pub(super) fn of(module: &Module) -> Result<Runtime, Error> {
    let defined = || module.functions.iter().filter(|it| !it.is_declaration());
    let shader = defined().find(|it| it.is_shader());
    let runtime = match module.triple.as_deref().and_then(|it| it.split('-').nth(2)) {
        Some("mesa3d") => Runtime::Mesa,
        Some("amdhsa") => Runtime::Hsa,
        _ => shader.map_or(Runtime::Hsa, |_| Runtime::Unnamed),
    };
    let (stranger, why) = match runtime {
        Runtime::Hsa => (shader, "a shader, which needs the triple `amdgcn-mesa-mesa3d`"),
        _ => (
            defined().find(|it| it.is_kernel()),
            "a kernel, which needs the triple `amdgcn-amd-amdhsa` and a module without shaders",
        ),
    };
    stranger.map_or(Ok(runtime), |it| Err(Error::new(it.loc, format!("`@{}` is {why}", it.name))))
}

/// A graphics driver lays out the LDS variables that the parts of a shader share.
pub fn is_placed_by_driver(variable: &Global, runtime: Runtime) -> bool {
    runtime != Runtime::Hsa
        && (variable.space, variable.linkage) == (AddrSpace::LOCAL, Linkage::External)
        && variable.lds_address.is_none()
}
