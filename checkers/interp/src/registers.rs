//! How a shader's arguments and results lie in registers.
//!
//! Each scalar starts a dword, except that a vector's 16-bit elements go two to a dword.

use wavec_device::memory::Bits;
use wavec_ir::{Type, Types};

use crate::value::{Layout, Leaf, Scalar, Scalars, mask};

/// Each scalar of a type, with its first bit in the registers.
fn places(types: &Types, ty: Type) -> Vec<(Leaf, usize)> {
    let mut places: Vec<(Leaf, usize)> = Vec::new();
    for leaf in Layout::new(types, ty).unwrap_or_default().leaves {
        let at = places.last().map_or(0, |&(last, at)| {
            let is_high_half =
                leaf.in_vector_at.is_some_and(|index| index % 2 == 1) && leaf.width == 16;
            if is_high_half { at + 16 } else { (at + last.width as usize).next_multiple_of(32) }
        });
        places.push((leaf, at));
    }
    places
}

/// What a parameter is in a launch: itself, or an argument for each member of an aggregate.
pub fn argument_types(types: &Types, ty: Type) -> Vec<Type> {
    if !types.is_aggregate(ty) {
        return vec![ty];
    }
    // No stage has more registers.
    let members = (0..types.member_count(ty).min(256)).filter_map(|index| types.member(ty, index));
    members.flat_map(|(member, _)| argument_types(types, member)).take(256).collect()
}

pub fn dwords_in_registers(types: &Types, ty: Type) -> usize {
    places(types, ty).last().map_or(0, |&(leaf, at)| (at + leaf.width as usize).div_ceil(32))
}

/// Dwords that are not given are zero.
pub fn from_dwords(types: &Types, ty: Type, dwords: &[u32]) -> Scalars {
    let scalar = |(leaf, at): (Leaf, usize)| {
        let from_here = dwords.iter().skip(at / 32).take(4).rev();
        let bits = from_here.fold(0, |bits, &dword| bits << 32 | u128::from(dword));
        Scalar::known(bits >> (at % 32) & mask(leaf.width))
    };
    places(types, ty).into_iter().map(scalar).collect()
}

/// A result's dwords in SGPRs, which take the integers, and in VGPRs.
pub fn to_registers(types: &Types, ty: Type, value: &[Scalar]) -> [Vec<Bits>; 2] {
    const UNSET: Bits = Bits { value: 0, undefined: 0xffff_ffff };
    let mut banks = [Vec::new(), Vec::new()];
    for ((leaf, at), scalar) in places(types, ty).into_iter().zip(value) {
        let bank = &mut banks[usize::from(leaf.ty.is_float())];
        for low in (0..leaf.width).step_by(32) {
            let width = (leaf.width - low).min(32);
            let part = Scalar { bits: scalar.bits >> low, undefined: scalar.undefined >> low }
                .narrow(width);
            let old = if at % 32 == 0 { None } else { bank.pop() };
            bank.push(old.unwrap_or(UNSET).with_field(at as u32 % 32, width, part));
        }
    }
    banks
}

/// How many SGPRs and VGPRs a result takes.
pub fn returned_registers(types: &Types, ty: Type) -> [usize; 2] {
    to_registers(types, ty, &vec![Scalar::POISON; places(types, ty).len()]).map(|bank| bank.len())
}
