//! The rounding mode and the rest of the float environment, as fields of hardware registers.

use wavec_ir::*;

use super::Call;

const MODE: i32 = 1;
const TRAP_STATUS: i32 = 3;

/// The operand that names the low `bits` of a hardware register.
const fn low_bits(register: i32, bits: i32) -> i32 {
    register | (bits - 1) << 11
}

/// Two bits for `float`, and two above them for `half` and `double`.
const ROUNDING: i32 = low_bits(MODE, 4);
const ENVIRONMENT: [i32; 2] = [low_bits(MODE, 23), low_bits(TRAP_STATUS, 5)];
/// Rounding, denormals, clamping, IEEE mode, the enabled exceptions and `half` overflow.
const FLOAT_MODE_BITS: i32 = 0x87_f3ff;

/// Modes in which the two fields differ are numbered from 8, so four less fits in four bits.
const GAP: i32 = 4;

/// The number of a value of the rounding field, less the gap. The hardware counts from "to nearest",
/// and C from "toward zero", in the same cycle.
fn packed_number(field: u64) -> u64 {
    let (single, double) = (field & 3, field >> 2);
    match single == double {
        true => (single + 1) & 3,
        false => 4 + 3 * single + double - u64::from(double > single),
    }
}

/// Entry `index` of a table of sixteen four-bit entries, given as pairs of place and value.
fn look_up(b: &mut Builder, entries: impl Iterator<Item = (u64, u64)>, index: Value) -> Value {
    let table: u64 = entries.map(|(place, value)| value << (4 * place)).sum();
    let (table, two, mask) = (b.int(Type::I64, table.into()), b.i32(2), b.i32(15));
    let index = b.and(index, mask);
    let count = b.shl(index, two);
    let count = b.resize(count, Type::I64);
    let entry = b.lshr(table, count);
    let entry = b.resize(entry, Type::I32);
    b.and(entry, mask)
}

fn read(b: &mut Builder, field: i32) -> Value {
    let field = b.i32(field);
    b.intrinsic(Intrinsic::SGetreg, Type::I32, &[field])
}

fn write(b: &mut Builder, field: i32, value: Value) -> Value {
    let field = b.i32(field);
    b.intrinsic(Intrinsic::SSetreg, Type::VOID, &[field, value])
}

pub(super) fn get_rounding(b: &mut Builder, _: Call) -> Option<Value> {
    let (field, gap) = (read(b, ROUNDING), b.i32(GAP));
    let packed = look_up(b, (0..16).map(|it| (it, packed_number(it))), field);
    let (is_standard, extended) = (b.icmp(IntPredicate::Ult, packed, gap), b.add(packed, gap));
    Some(b.select(is_standard, packed, extended))
}

pub(super) fn set_rounding(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[number], gap) = (call.args, b.i32(GAP)) else { return None };
    let lowered = b.sub(number, gap);
    let packed = b.intrinsic(Intrinsic::Umin, Type::I32, &[number, lowered]);
    let field = look_up(b, (0..16).map(|it| (packed_number(it), it)), packed);
    Some(write(b, ROUNDING, field))
}

pub(super) fn get_mode(b: &mut Builder, _: Call) -> Option<Value> {
    let (mode, mask) = (read(b, low_bits(MODE, 24)), b.i32(FLOAT_MODE_BITS));
    Some(b.and(mode, mask))
}

pub(super) fn get_environment(b: &mut Builder, _: Call) -> Option<Value> {
    let [low, high] = ENVIRONMENT.map(|field| {
        let half = read(b, field);
        b.resize(half, Type::I64)
    });
    let count = b.int(Type::I64, 32);
    let high = b.shl(high, count);
    Some(b.or(low, high))
}

pub(super) fn set_environment(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[both], count) = (call.args, b.int(Type::I64, 32)) else { return None };
    for (field, half) in ENVIRONMENT.into_iter().zip([both, b.lshr(both, count)]) {
        let half = b.resize(half, Type::I32);
        write(b, field, half);
    }
    Some(both)
}
