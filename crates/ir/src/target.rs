//! What a module's triple and data layout say, and whether that is a target of wavec.

use crate::{AddrSpace, Type, Types};

/// The processor, or the family of processors, that a triple names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TripleProcessor {
    /// As `-mcpu` spells it: `gfx942`, or `gfx11-generic` for a family.
    pub name: String,
    /// What the names of a family's members start with.
    family: Option<String>,
}

impl TripleProcessor {
    pub fn admits(&self, processor: &str) -> bool {
        let bare = |name| str::split(name, ':').next();
        bare(processor) == bare(&self.name)
            || self.family.as_ref().is_some_and(|it| processor.starts_with(it))
    }
}

/// Refuses a triple for another architecture or runtime.
pub fn read_triple(triple: &str) -> Result<Option<TripleProcessor>, String> {
    let mut parts = triple.splitn(5, '-');
    let (architecture, runtime, target_id) = (parts.next(), parts.nth(1), parts.nth(1));
    let version = architecture.and_then(|it| it.strip_prefix("amdgpu"));
    if version.is_none() && architecture != Some("amdgcn") {
        return Err(format!("this IR is for '{triple}', not for amdgcn"));
    } else if let Some(other) =
        runtime.filter(|it| !matches!(*it, "amdhsa" | "mesa3d" | "unknown" | ""))
    {
        return Err(format!(
            "the runtime '{other}' of '{triple}' is not supported, only 'amdhsa' and 'mesa3d'"
        ));
    }
    let Some(version) = version.filter(|it| !it.is_empty()) else {
        let named = target_id.filter(|it| !it.is_empty());
        return Ok(named.map(|name| TripleProcessor { name: name.into(), family: None }));
    };
    // `amdgpu9.42` is gfx942, and `amdgpu9.4` the family that it belongs to.
    let stem = format!("gfx{}", version.replace('.', ""));
    Ok(Some(match version.split_once('.') {
        Some((_, minor)) if minor.len() > 1 => TripleProcessor { name: stem, family: None },
        _ => {
            let name = format!("gfx{}-generic", version.replace('.', "-"));
            TripleProcessor { name, family: Some(stem) }
        }
    }))
}

/// Refuses a data layout under which types have other sizes or offsets than amdgcn gives them: a
/// front end has folded those into the code.
pub(crate) fn check_data_layout(layout: &str, types: &mut Types) -> Result<(), String> {
    let foreign = |why| Err(format!("this data layout is not amdgcn's: {why}"));
    let (mut describes_types, mut has_lds_pointers) = (false, false);
    for entry in layout.split('-') {
        let (kind, numbers) = entry.split_at_checked(1).unwrap_or_default();
        let mut numbers = numbers.split(':').map(|number| number.parse::<u32>().unwrap_or(0));
        let [first, second, third] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
        let align_bits = |types: &Types, ty| 8 * types.align(ty).bytes();
        let agrees = match (kind, first) {
            ("E", _) => false,
            ("p", 0..=6) => {
                has_lds_pointers |= first == u32::from(AddrSpace::LOCAL.0);
                [second, third] == [AddrSpace(first as u8).pointer_bits(); 2]
            }
            ("i", 1..=512) => {
                let ty = types.int(first);
                align_bits(types, ty) == second.into()
            }
            ("f", 16 | 32 | 64) => first == second,
            ("v", 8..=4096) => {
                let ty = types.vector(Type::I8, first / 8);
                align_bits(types, ty) == second.into()
            }
            _ => continue,
        };
        if !agrees {
            return foreign(format!("it says '{entry}'"));
        }
        describes_types = true;
    }
    match describes_types && !has_lds_pointers {
        true => foreign("it lacks 'p3:32:32'".into()),
        false => Ok(()),
    }
}
