//! Vector integer and bit operations.

use super::{Kind, Lane, Name, Operation, Type};
use crate::{low_mask, sign_extend};

pub(super) fn lookup(name: Name<'_>) -> Option<Operation> {
    arithmetic(name).or_else(|| bitwise(name)).or_else(|| packed_fields(name))
}

fn carry_in(x: &Lane<'_>) -> i128 {
    x.carry.into()
}

fn overflows(x: &Lane<'_>, exact: i128) -> bool {
    exact >> x.width() != 0
}

fn arithmetic(name: Name<'_>) -> Option<Operation> {
    let wide_addend = |operation: Operation| operation.source(2, operation.result);
    Some(match name.stem {
        "add" | "add_nc" | "add_co" => {
            name.op(2, |x| x.fit(x.int(0) + x.int(1))).flag(|x| overflows(x, x.int(0) + x.int(1)))
        }
        "sub" | "sub_nc" | "sub_co" => {
            name.op(2, |x| x.fit(x.int(0) - x.int(1))).flag(|x| x.a < x.b)
        }
        "subrev" | "subrev_nc" | "subrev_co" => {
            name.op(2, |x| x.fit(x.int(1) - x.int(0))).flag(|x| x.b < x.a)
        }
        "add_co_ci" | "addc_co" | "addc" => name
            .op(2, |x| x.fit(x.int(0) + x.int(1) + carry_in(x)))
            .flag(|x| overflows(x, x.int(0) + x.int(1) + carry_in(x)))
            .with_carry(),
        "sub_co_ci" | "subb_co" | "subb" => name
            .op(2, |x| x.fit(x.int(0) - x.int(1) - carry_in(x)))
            .flag(|x| x.int(0) < x.int(1) + carry_in(x))
            .with_carry(),
        "subrev_co_ci" | "subbrev_co" | "subbrev" => name
            .op(2, |x| x.fit(x.int(1) - x.int(0) - carry_in(x)))
            .flag(|x| x.int(1) < x.int(0) + carry_in(x))
            .with_carry(),
        "mul" | "mul_lo" => name.op(2, |x| x.fit(x.int(0) * x.int(1))),
        "mul_hi" => name.op(2, |x| ((x.int(0) * x.int(1)) >> 32) as u64),
        "mad" | "mad_co" | "mad_legacy" => {
            wide_addend(name.op(3, |x| x.fit(x.int(0) * x.int(1) + x.int(2))))
                .flag(|x| (x.int(0) * x.int(1) + x.int(2)) >> 64 & 1 != 0)
        }
        "add3" => name.op(3, |x| x.a + x.b + x.c),
        "xad" => name.op(3, |x| (x.a ^ x.b) + x.c),
        "lshl_add" => name.op(3, |x| (x.a << x.count(1)).wrapping_add(x.c)).source(1, Type::U32),
        "add_lshl" => name.op(3, |x| (x.a + x.b) << x.count(2)),
        "min" => name.op(2, |x| x.int(0).min(x.int(1)) as u64),
        "max" => name.op(2, |x| x.int(0).max(x.int(1)) as u64),
        "min3" => name.op(3, |x| x.int(0).min(x.int(1)).min(x.int(2)) as u64),
        "max3" => name.op(3, |x| x.int(0).max(x.int(1)).max(x.int(2)) as u64),
        "minmax" => name.op(3, |x| x.int(0).min(x.int(1)).max(x.int(2)) as u64),
        "maxmin" => name.op(3, |x| x.int(0).max(x.int(1)).min(x.int(2)) as u64),
        "med3" => {
            name.op(3, |x| x.int(2).clamp(x.int(0).min(x.int(1)), x.int(0).max(x.int(1))) as u64)
        }
        _ => return None,
    })
}

/// The position of the first set bit from the top, or -1.
pub(super) fn leading_zeros(x: &Lane<'_>) -> u64 {
    if x.a == 0 { !0 } else { (x.a.leading_zeros() + x.operation.sources[0].bits - 64).into() }
}

pub(super) fn trailing_zeros(x: &Lane<'_>) -> u64 {
    if x.a == 0 { !0 } else { x.a.trailing_zeros().into() }
}

/// The position from the top of the first bit that differs from the sign, or -1.
pub(super) fn leading_signs(x: &Lane<'_>) -> u64 {
    let bits = x.operation.sources[0].bits;
    let differing = if sign_extend(x.a, bits) < 0 { !x.a & low_mask(bits) } else { x.a };
    leading_zeros(&Lane { a: differing, ..*x })
}

/// `width` bits of the first source from `offset` up, extended as its type says.
pub(super) fn extract(x: &Lane<'_>, offset: u32, width: u32) -> u64 {
    let (shifted, width) = ((x.int(0) >> offset) as u64, width.min(64));
    match x.operation.sources[0].kind {
        Kind::Signed if width > 0 => sign_extend(shifted, width) as u64,
        _ => shifted & low_mask(width),
    }
}

fn permute_bytes(x: &Lane<'_>) -> u64 {
    let data = x.a << 32 | x.b;
    (0..4).fold(0, |result, byte| {
        let chosen = match x.c >> (8 * byte) & 0xff {
            select @ 0..8 => data >> (8 * select) & 0xff,
            select @ 8..12 => (data >> (16 * (select - 8) + 15) & 1) * 0xff,
            12 => 0,
            _ => 0xff,
        };
        result | chosen << (8 * byte)
    })
}

fn bitwise(name: Name<'_>) -> Option<Operation> {
    let count = Type::unsigned(name.source.bits.min(32));
    Some(match name.stem {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => name.op(1, |x| x.a),
        "cndmask" => name.op(2, |x| if x.carry { x.b } else { x.a }).with_carry(),
        "not" => name.op(1, |x| !x.a),
        "and" => name.op(2, |x| x.a & x.b),
        "or" => name.op(2, |x| x.a | x.b),
        "xor" => name.op(2, |x| x.a ^ x.b),
        "xnor" => name.op(2, |x| !(x.a ^ x.b)),
        "or3" => name.op(3, |x| x.a | x.b | x.c),
        "xor3" => name.op(3, |x| x.a ^ x.b ^ x.c),
        "and_or" => name.op(3, |x| x.a & x.b | x.c),
        "lshl_or" => name.op(3, |x| x.a << x.count(1) | x.c),
        "lshl" => name.op(2, |x| x.a << x.count(1)).source(1, count),
        "lshr" | "ashr" => name.op(2, |x| (x.int(0) >> x.count(1)) as u64).source(1, count),
        "lshlrev" => name.op(2, |x| x.b << x.count(0)).source(0, count),
        "lshrrev" | "ashrrev" => name.op(2, |x| (x.int(1) >> x.count(0)) as u64).source(0, count),
        "bfe" => name.op(3, |x| extract(x, x.count(1), x.count(2))),
        "bfi" => name.op(3, |x| x.a & x.b | !x.a & x.c),
        "bfm" => name.op(2, |x| low_mask(x.count(0)) << x.count(1)),
        "bfrev" => name.op(1, |x| x.a.reverse_bits() >> 32),
        "alignbit" => name.op(3, |x| (x.a << 32 | x.b) >> x.count(2)),
        "alignbyte" => name.op(3, |x| (x.a << 32 | x.b) >> (8 * (x.c & 3))),
        "perm" => name.op(3, permute_bytes),
        "ffbh" if name.source.kind == Kind::Signed => name.op(1, leading_signs),
        "clz" | "ffbh" => name.op(1, leading_zeros),
        "ctz" | "ffbl" => name.op(1, trailing_zeros),
        "cls" => name.op(1, leading_signs),
        "bcnt" => name.op(2, |x| u64::from(x.a.count_ones()) + x.b),
        "mbcnt_lo" => name.op(2, |x| u64::from((x.a & low_mask(x.index)).count_ones()) + x.b),
        "mbcnt_hi" => name.op(2, |x| u64::from((x.a & low_mask(x.index) >> 32).count_ones()) + x.b),
        _ => return None,
    })
}

/// The pairs of `bits`-wide fields of two 32-bit words.
fn field_pairs(a: u64, b: u64, bits: u32) -> impl Iterator<Item = (u64, u64)> {
    (0..32 / bits)
        .map(move |i| (a >> (i * bits) & low_mask(bits), b >> (i * bits) & low_mask(bits)))
}

/// With `masked`, fields where `b` is zero do not count.
fn absolute_differences(a: u64, b: u64, bits: u32, masked: bool) -> i128 {
    field_pairs(a, b, bits)
        .filter(|&(_, b)| !masked || b != 0)
        .map(|(a, b)| i128::from(a.abs_diff(b)))
        .sum()
}

fn sliding_differences(x: &Lane<'_>, masked: bool) -> u64 {
    (0..4).fold(0, |result, i| {
        let sum = absolute_differences(x.a >> (8 * i), x.b, 8, masked) as u64
            + (x.c >> (16 * i) & 0xffff);
        result | (sum & 0xffff) << (16 * i)
    })
}

/// Each source's type says whether its fields are signed.
fn dot(x: &Lane<'_>, bits: u32) -> u64 {
    let field = |source: usize, value| Type { bits, ..x.operation.sources[source] }.integer(value);
    x.fit(
        field_pairs(x.a, x.b, bits).map(|(a, b)| field(0, a) * field(1, b)).sum::<i128>()
            + x.int(2),
    )
}

fn packed_fields(name: Name<'_>) -> Option<Operation> {
    let words = |value| Operation::new(Type::U32, [Type::U32; 3], 3, value);
    let sliding = |value| Operation::new(Type::U64, [Type::U64, Type::U32, Type::U64], 3, value);
    let word = Type { bits: 32, ..name.source };
    let dot_product = |value| Operation::new(name.result, [word, word, name.result], 3, value);
    Some(match (name.stem, name.source.bits) {
        ("sad", 8) => words(|x| x.fit(absolute_differences(x.a, x.b, 8, false) + x.int(2))),
        ("sad", 16) => words(|x| x.fit(absolute_differences(x.a, x.b, 16, false) + x.int(2))),
        ("sad", 32) => words(|x| x.fit(absolute_differences(x.a, x.b, 32, false) + x.int(2))),
        ("sad_hi", 8) => {
            words(|x| x.fit((absolute_differences(x.a, x.b, 8, false) << 16) + x.int(2)))
        }
        ("msad", 8) => words(|x| x.fit(absolute_differences(x.a, x.b, 8, true) + x.int(2))),
        ("qsad_pk", 8) => sliding(|x| sliding_differences(x, false)),
        ("mqsad_pk", 8) => sliding(|x| sliding_differences(x, true)),
        ("lerp", 8) => words(|x| {
            let averages = field_pairs(x.a, x.b, 8).enumerate();
            averages.fold(0, |result, (i, (a, b))| {
                result | (a + b + (x.c >> (8 * i) & 1)) >> 1 << (8 * i)
            })
        }),
        ("sat_pk", 16) => Operation::new(Type::U16, [Type::U32; 3], 1, |x| {
            let byte = |half: u64| sign_extend(half, 16).clamp(0, 255) as u64;
            byte(x.a) | byte(x.a >> 16) << 8
        }),
        ("dot2", 16) => dot_product(|x| dot(x, 16)),
        ("dot4", 8) => dot_product(|x| dot(x, 8)),
        ("dot8", 4) => dot_product(|x| dot(x, 4)),
        ("dot2c", 16) => dot_product(|x| dot(x, 16)).accumulating(),
        ("dot4c", 8) => dot_product(|x| dot(x, 8)).accumulating(),
        ("dot8c", 4) => dot_product(|x| dot(x, 4)).accumulating(),
        _ => return None,
    })
}
