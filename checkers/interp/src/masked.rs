//! The `llvm.masked` accesses, which touch only the enabled elements of a vector.

use crate::access::Access;
use crate::memory::Address;
use crate::value::Scalars;
use crate::{Fault, Result};

impl Access<'_, '_> {
    /// `name` is what follows `llvm.masked.`.
    pub fn masked(&mut self, name: &str) -> Result<Scalars> {
        let (lane, kind) = (self.lane, name.split('.').next().unwrap_or_default());
        let (types, is_store) =
            (&lane.image.module.types, kind == "scatter" || kind.ends_with("store"));
        // An alignment may follow the pointer, so the rest is counted from the end.
        let count = lane.frame.function.operands(lane.inst).len();
        let (pointer, mask, vector) = if is_store {
            (1, count.max(1) - 1, 0)
        } else {
            (0, count.max(2) - 2, count.max(1) - 1)
        };
        let element = types.scalar(lane.operand_type(vector));
        let space = types.scalar(lane.operand_type(pointer)).addr_space();
        let is_known =
            ["load", "store", "gather", "scatter", "expandload", "compressstore"].contains(&kind);
        let Some(space) =
            space.filter(|_| is_known && count >= 3 && types.bits(element).is_multiple_of(8))
        else {
            return Err(Fault::unsupported(format!("`llvm.masked.{name}`")));
        };
        let (mut elements, mut enabled_so_far) = (Scalars::from_slice(lane.operand(vector)), 0);
        for (index, (value, is_on)) in elements.iter_mut().zip(lane.operand(mask)).enumerate() {
            if is_on.need("the mask of an access")? == 0 {
                continue;
            }
            let (base, steps) = match kind {
                "gather" | "scatter" => (index, 0),
                "load" | "store" => (0, index as u64),
                _ => (0, enabled_so_far),
            };
            let base = lane.operand(pointer).get(base).copied().unwrap_or_default();
            let base = Address::new(base, space, 1)?;
            let address = Address(base.0.wrapping_add(steps * types.store_size(element)));
            match is_store {
                true => self.store(address, element, &[*value])?,
                false => *value = self.load(address, element)?[0],
            }
            enabled_so_far += 1;
        }
        Ok(if is_store { Scalars::new() } else { elements })
    }
}
