//! Scalar integer operations. Their flag is SCC.

use super::integer::{extract, leading_signs, leading_zeros, trailing_zeros};
use super::{Flag, Kind, Lane, Name, Operation, Type};
use crate::low_mask;

/// Whether `exact` does not fit the result: a carry or borrow if that is unsigned.
fn overflows(x: &Lane<'_>, exact: i128) -> bool {
    x.operation.result.integer(exact as u64) != exact
}

fn shifted_sum<const SHIFT: u32>(name: Name<'_>) -> Operation {
    name.op(2, |x| (x.a << SHIFT) + x.b).flag(|x| ((x.a << SHIFT) + x.b) >> 32 != 0)
}

/// One bit for each group of four bits that has any set.
fn quad_mask(bits: u64) -> u64 {
    (0..16).fold(0, |mask, quad| mask | u64::from(bits >> (4 * quad) & 15 != 0) << quad)
}

fn replicate(bits: u64, times: u32) -> u64 {
    (0..64 / times)
        .fold(0, |result, bit| result | ((bits >> bit & 1) * low_mask(times)) << (times * bit))
}

pub(super) fn lookup(name: Name<'_>) -> Option<Operation> {
    arithmetic(name)
        .or_else(|| sets_scc_if_non_zero(name).map(Operation::flag_non_zero))
        .or_else(|| keeps_scc(name))
}

fn arithmetic(name: Name<'_>) -> Option<Operation> {
    fn sum(x: &Lane<'_>) -> i128 {
        x.int(0) + x.int(1) + i128::from(x.carry && x.operation.reads_carry)
    }
    fn difference(x: &Lane<'_>) -> i128 {
        x.int(0) - x.int(1) - i128::from(x.carry && x.operation.reads_carry)
    }
    let add = name.op(2, |x| sum(x) as u64).flag(|x| overflows(x, sum(x)));
    let subtract = name.op(2, |x| difference(x) as u64).flag(|x| overflows(x, difference(x)));
    Some(match name.stem {
        "add" | "add_co" => add,
        "addk" | "addk_co" => add.accumulating(),
        "addc" | "add_co_ci" => add.with_carry(),
        "add_nc" => Operation { flag: Flag::None, ..add },
        "sub" | "sub_co" => subtract,
        "subb" | "sub_co_ci" => subtract.with_carry(),
        "sub_nc" => Operation { flag: Flag::None, ..subtract },
        "lshl1_add" => shifted_sum::<1>(name),
        "lshl2_add" => shifted_sum::<2>(name),
        "lshl3_add" => shifted_sum::<3>(name),
        "lshl4_add" => shifted_sum::<4>(name),
        "min" => name.op(2, |x| x.int(0).min(x.int(1)) as u64).flag(|x| x.int(0) < x.int(1)),
        "max" => name.op(2, |x| x.int(0).max(x.int(1)) as u64).flag(|x| x.int(0) >= x.int(1)),
        "bitcmp0" => {
            name.test(2, Flag::Computed(|x| x.a >> x.count(1) & 1 == 0)).source(1, Type::U32)
        }
        "bitcmp1" => {
            name.test(2, Flag::Computed(|x| x.a >> x.count(1) & 1 != 0)).source(1, Type::U32)
        }
        _ => return None,
    })
}

fn sets_scc_if_non_zero(name: Name<'_>) -> Option<Operation> {
    Some(match name.stem {
        "and" => name.op(2, |x| x.a & x.b),
        "or" => name.op(2, |x| x.a | x.b),
        "xor" => name.op(2, |x| x.a ^ x.b),
        "nand" => name.op(2, |x| !(x.a & x.b)),
        "nor" => name.op(2, |x| !(x.a | x.b)),
        "xnor" => name.op(2, |x| !(x.a ^ x.b)),
        "and_not0" | "andn1" => name.op(2, |x| !x.a & x.b),
        "or_not0" | "orn1" => name.op(2, |x| !x.a | x.b),
        "and_not1" | "andn2" => name.op(2, |x| x.a & !x.b),
        "or_not1" | "orn2" => name.op(2, |x| x.a | !x.b),
        "not" => name.op(1, |x| !x.a),
        "lshl" => name.op(2, |x| x.a << x.count(1)).source(1, Type::U32),
        "lshr" | "ashr" => name.op(2, |x| (x.int(0) >> x.count(1)) as u64).source(1, Type::U32),
        "bfe" => {
            name.op(2, |x| extract(x, x.count(1), x.b as u32 >> 16 & 0x7f)).source(1, Type::U32)
        }
        "abs" => name.op(1, |x| x.int(0).unsigned_abs() as u64),
        "absdiff" => name.op(2, |x| (x.a.wrapping_sub(x.b) as i32).unsigned_abs().into()),
        "bcnt0" => name.op(1, |x| (x.operation.sources[0].bits - x.a.count_ones()).into()),
        "bcnt1" => name.op(1, |x| x.a.count_ones().into()),
        "quadmask" => name.op(1, |x| quad_mask(x.a)),
        "wqm" => name.op(1, |x| replicate(quad_mask(x.a), 4)),
        _ => return None,
    })
}

fn keeps_scc(name: Name<'_>) -> Option<Operation> {
    let words = |arity, value| Operation::new(name.result, [Type::U32; 3], arity, value);
    Some(match name.stem {
        "mov" | "movk" => name.op(1, |x| x.a),
        "cmov" | "cmovk" => {
            name.op(2, |x| if x.carry { x.a } else { x.b }).with_carry().accumulating()
        }
        "cselect" => name.op(2, |x| if x.carry { x.a } else { x.b }).with_carry(),
        "mul" => name.op(2, |x| x.a.wrapping_mul(x.b)),
        "mulk" => name.op(2, |x| x.a.wrapping_mul(x.b)).accumulating(),
        "mul_hi" => name.op(2, |x| ((x.int(0) * x.int(1)) >> 32) as u64),
        "bfm" => words(2, |x| low_mask(x.count(0)) << x.count(1)),
        "brev" => name.op(1, |x| x.a.reverse_bits() >> (64 - x.width())),
        "flbit" if name.source.kind == Kind::Signed => name.op(1, leading_signs),
        "clz" | "flbit" => name.op(1, leading_zeros),
        "cls" => name.op(1, leading_signs),
        "ctz" | "ff1" => name.op(1, trailing_zeros),
        "ff0" => name.op(1, |x| {
            trailing_zeros(&Lane { a: !x.a & low_mask(x.operation.sources[0].bits), ..*x })
        }),
        "sext" if name.source.bits == 8 => words(1, |x| x.a as i8 as u64),
        "sext" => words(1, |x| x.a as i16 as u64),
        "bitset0" => name.op(2, |x| x.b & !(1 << x.count(0))).source(0, Type::U32).accumulating(),
        "bitset1" => name.op(2, |x| x.b | 1 << x.count(0)).source(0, Type::U32).accumulating(),
        "bitreplicate" => name.op(1, |x| replicate(x.a, 2)),
        "pack_ll" => words(2, |x| x.a & 0xffff | x.b << 16),
        "pack_lh" => words(2, |x| x.a & 0xffff | x.b & 0xffff_0000),
        "pack_hl" => words(2, |x| x.a >> 16 | x.b << 16),
        "pack_hh" => words(2, |x| x.a >> 16 | x.b & 0xffff_0000),
        _ => return None,
    })
}
