//! What the simulator and the IR interpreter both need of a GPU: launch files, memory with
//! undefined bits, the runtime's hidden arguments, the arithmetic of single lanes, images, and the
//! fixed stages around a shader.
//!
//! Internal to wavec: this interface may change in any release.

pub mod alu;
pub mod dispatch;
pub mod expect;
pub mod float;
pub mod lanes;
pub mod launch;
pub mod memory;
pub mod resource;
pub mod shader;

/// The low `bits` bits set, for `bits` up to 64.
#[inline]
pub const fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { !0 } else { (1 << bits) - 1 }
}

/// `value`'s low `bits` bits as a signed number, for `bits` from 1 to 64.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// Scrambles `x`: the source of filler for undefined bits, and of seeded choices.
#[inline]
pub const fn scramble(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// The positions of the set bits of `mask`, lowest first.
#[inline]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (mask != 0).then(|| {
            let bit = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            bit
        })
    })
}
