//! The constant part of an address, as far as an instruction can carry it.

use wavec_target::access::AddressSpace;

use crate::{Dag, Flags, Memory, Op, Value};

impl Dag {
    /// Whether the hardware, given an address as base and constant, reaches their sum.
    pub fn may_split(&self, address: Value, memory: Memory) -> bool {
        let (base, offset) = self.split_offset(address);
        let flags = self.node(address).flags;
        match memory.access.space {
            // The low bits of a scalar load's base and offset are dropped separately.
            _ if memory.scalar => offset % 4 == 0,
            AddressSpace::Lds if self.target.needs_positive_lds_base => {
                flags.intersects(Flags::NUW | Flags::INBOUNDS)
                    || base.is_none_or(|base| self.is_non_negative(base))
            }
            AddressSpace::Global | AddressSpace::Lds => true,
            // The base alone decides which memory a flat address is in.
            AddressSpace::Flat => flags.contains(Flags::INBOUNDS),
            // A scratch base is unsigned.
            AddressSpace::Scratch => {
                flags.contains(Flags::NUW) || base.is_none_or(|base| self.is_non_negative(base))
            }
        }
    }

    /// The register part of an access's address, if any, and its immediate offset.
    pub fn fold_offset(&self, address: Value, memory: Memory) -> (Option<Value>, i32) {
        if matches!(self.op(address), Op::Add | Op::Const) && self.may_split(address, memory) {
            let (base, offset) = self.split_offset(address);
            let total = i32::try_from(offset.saturating_add(memory.offset.into()));
            if let Some(total) =
                total.ok().filter(|it| self.target.offset_range(memory).contains(it))
            {
                return (base, total);
            }
        }
        (Some(address), memory.offset)
    }
}

impl crate::Graph {
    /// The terms of an address that is a uniform base plus a divergent, zero-extended dword.
    pub fn as_scalar_plus_offset(&self, address: Value) -> Option<(Value, Value)> {
        let [a, b] = self.as_op(address, Op::Add)?;
        [(a, b), (b, a)].into_iter().find(|&(base, offset)| {
            !self.is_divergent(base)
                && self.is_divergent(offset)
                && self.as_zero_extension(offset).is_some()
        })
    }
}
