//! The global data share is one for the whole device, so a variable has one address in it.

use rustc_hash::FxHashMap;
use wavec_ir::{AddrSpace, Error, GlobalId, Module};

/// M0 has sixteen bits for the size.
const MOST_BYTES: u64 = 0xffff;

#[derive(Clone, Debug, Default)]
pub(crate) struct Gds {
    pub addresses: FxHashMap<GlobalId, u32>,
    pub bytes: u32,
}

impl Gds {
    /// Variables follow the bytes that `amdgpu-gds-size` sets aside.
    pub fn lay_out(module: &Module) -> Result<Self, Error> {
        let sizes =
            module.functions.iter().filter_map(|it| it.attrs.get("amdgpu-gds-size")?.parse().ok());
        let (mut end, mut addresses) =
            (sizes.max().unwrap_or(0u64).min(MOST_BYTES), FxHashMap::default());
        for (index, variable) in
            module.globals.iter().enumerate().filter(|it| it.1.space == AddrSpace::REGION)
        {
            let start = variable.align.round_up(end);
            end = start.saturating_add(module.types.alloc_size(variable.ty));
            let problem = match variable.initializer {
                Some(value) if !module.consts.is_undefined(value) => {
                    "is in GDS, which has no initial values"
                }
                _ if end > MOST_BYTES => "does not fit in GDS",
                _ => {
                    addresses.insert(GlobalId::new(index), start as u32);
                    continue;
                }
            };
            return Err(Error::new(variable.loc, format!("`@{}` {problem}", variable.name)));
        }
        Ok(Gds { addresses, bytes: end as u32 })
    }
}
