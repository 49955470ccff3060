//! Intrinsics that move or count the elements of vectors.

use wavec_ir::*;

use super::{Call, lane, lane_count, structure, with_lane};

fn result_lanes(b: &mut Builder, call: Call) -> Option<u32> {
    b.module().types.vector_len(call.data.ty)
}

fn pick(b: &mut Builder, vector: Value, lanes: impl Iterator<Item = u32>) -> Value {
    b.shuffle(vector, vector, &lanes.collect::<Vec<_>>())
}

/// The vector of the call's type whose elements `element` gives.
fn assemble(
    b: &mut Builder,
    ty: Type,
    mut element: impl FnMut(&mut Builder, u32) -> Value,
) -> Option<Value> {
    let (count, start) = (b.module().types.vector_len(ty)?, b.poison(ty));
    Some((0..count).fold(start, |vector, index| {
        let element = element(b, index);
        with_lane(b, vector, index, element)
    }))
}

/// The constant `start`, if `count` lanes from there lie within `vector`.
fn range_start(b: &mut Builder, vector: Value, start: Value, count: u32) -> Option<u32> {
    let start = u32::try_from(b.module().const_u64(start)?).ok()?;
    (start.checked_add(count)? <= lane_count(b, vector)?).then_some(start)
}

pub(super) fn lane_numbers(b: &mut Builder, call: Call) -> Option<Value> {
    let element = b.module().types.scalar(call.data.ty);
    b.module().types.is_int(element).then_some(())?;
    assemble(b, call.data.ty, |b, index| b.int(element, index.into()))
}

/// For each lane, whether `first` plus its number is below `end`, without wrapping.
pub(super) fn lanes_below(b: &mut Builder, count: u32, first: Value, end: Value) -> Option<Value> {
    let (number, ty) = (b.type_of(end), b.vector_type(Type::I1, count));
    b.module().types.is_int(number).then_some(())?;
    let room = b.intrinsic(Intrinsic::UsubSat, number, &[end, first]);
    let bits = b.module().types.bits(number);
    assemble(b, ty, |b, index| {
        let fits = index.checked_shr(bits).unwrap_or(0) == 0;
        let index = b.int(number, if fits { index.into() } else { -1 });
        b.icmp(IntPredicate::Ult, index, room)
    })
}

pub(super) fn active_lanes(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[first, end], count) = (call.args, result_lanes(b, call)?) else { return None };
    lanes_below(b, count, first, end)
}

pub(super) fn count_clear_lanes(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[vector, _], ty) = (call.args, call.data.ty) else { return None };
    b.module().types.is_int(ty).then_some(())?;
    let (count, zero) = (lane_count(b, vector)?, b.zero(b.type_of(vector)));
    let (set, all) = (b.icmp(IntPredicate::Ne, vector, zero), b.int(ty, count.into()));
    Some((0..count).rev().fold(all, |later, index| {
        let (is_set, own) = (lane(b, set, index), b.int(ty, index.into()));
        b.select(is_set, own, later)
    }))
}

pub(super) fn compress(b: &mut Builder, call: Call) -> Option<Value> {
    let &[vector, mask, mut result] = call.args else { return None };
    let mut place = b.i32(0);
    for index in 0..lane_count(b, vector)? {
        let (is_on, own) = (lane(b, mask, index), lane(b, vector, index));
        let old = b.extract_element(result, place);
        let (new, step) = (b.select(is_on, own, old), b.cast(CastOp::ZExt, is_on, Type::I32));
        (result, place) = (b.insert_element(result, new, place), b.add(place, step));
    }
    Some(result)
}

pub(super) fn reverse(b: &mut Builder, call: Call) -> Option<Value> {
    let &[vector] = call.args else { return None };
    let count = lane_count(b, vector)?;
    Some(pick(b, vector, (0..count).rev()))
}

pub(super) fn extract(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[vector, start], count) = (call.args, result_lanes(b, call)?) else { return None };
    let start = range_start(b, vector, start, count)?;
    Some(pick(b, vector, start..start + count))
}

pub(super) fn insert(b: &mut Builder, call: Call) -> Option<Value> {
    let &[vector, part, start] = call.args else { return None };
    let count = lane_count(b, part)?;
    let start = range_start(b, vector, start, count)?;
    Some((0..count).fold(vector, |vector, index| {
        let element = lane(b, part, index);
        with_lane(b, vector, start + index, element)
    }))
}

pub(super) fn splice(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[left, right, offset], count) = (call.args, result_lanes(b, call)?) else { return None };
    let offset = b.module().const_u64(offset)? as i32;
    let start = match offset < 0 || call.rest.starts_with("right.") {
        true => count.checked_sub(offset.unsigned_abs())?,
        false => Some(offset as u32).filter(|&it| it <= count)?,
    };
    Some(b.shuffle(left, right, &(start..start + count).collect::<Vec<_>>()))
}

pub(super) fn interleave(b: &mut Builder, call: Call) -> Option<Value> {
    let ways = call.args.len() as u32;
    (lane_count(b, *call.args.first()?)?.checked_mul(ways) == result_lanes(b, call))
        .then_some(())?;
    assemble(b, call.data.ty, |b, index| lane(b, call.args[(index % ways) as usize], index / ways))
}

pub(super) fn deinterleave(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[vector], ways) = (call.args, b.module().types.fields(call.data.ty).len()) else {
        return None;
    };
    let count = lane_count(b, vector).filter(|count| count.is_multiple_of(ways as u32))?;
    let parts: Vec<Value> =
        (0..ways as u32).map(|first| pick(b, vector, (first..count).step_by(ways))).collect();
    Some(structure(b, call.data.ty, &parts))
}

pub(super) fn partial_sum(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[sum, terms], width) = (call.args, result_lanes(b, call)?) else { return None };
    let op = BinaryOp::from_keyword(call.rest.split('.').next()?.as_bytes())?;
    let count = lane_count(b, terms).filter(|count| count.is_multiple_of(width))?;
    Some((0..count).step_by(width as usize).fold(sum, |sum, start| {
        let part = pick(b, terms, start..start + width);
        b.binary(op, sum, part)
    }))
}
