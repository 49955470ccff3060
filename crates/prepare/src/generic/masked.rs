//! Accesses to some elements of a vector, each behind a branch of its own, and fills by a pattern.

use wavec_ir::*;

use super::{Call, lane, lane_count, with_lane};
use crate::edit::{choose, repeat};

#[derive(Clone, Copy, PartialEq)]
enum Places {
    /// Each element at its own offset from one pointer.
    InPlace,
    /// A pointer for each element.
    Scattered,
    /// The enabled elements side by side.
    Packed,
}

pub(super) fn expand(b: &mut Builder, call: Call) -> Option<Value> {
    let (is_store, places) = match call.rest.split('.').next()? {
        "load" => (false, Places::InPlace),
        "gather" => (false, Places::Scattered),
        "expandload" => (false, Places::Packed),
        "store" => (true, Places::InPlace),
        "scatter" => (true, Places::Scattered),
        "compressstore" => (true, Places::Packed),
        _ => return None,
    };
    // Before LLVM 22 the alignment was an argument, after the pointer.
    let (mut args, pointer_at) = (call.args.to_vec(), usize::from(is_store));
    let mut align = call.data.arg_aligns[pointer_at];
    if args.len() == 4 {
        align = Align::new(b.module().const_u64(args.remove(pointer_at + 1))?.max(1));
    }
    let (mut pointer, mask, mut vector) = match (is_store, &args[..]) {
        (false, &[pointer, mask, others]) => (pointer, mask, others),
        (true, &[vector, pointer, mask]) => (pointer, mask, vector),
        _ => return None,
    };
    let (ty, count) = (b.type_of(vector), lane_count(b, vector)?);
    let element = b.module().types.scalar(ty);
    let bits = b.module().types.bits(element);
    if !bits.is_multiple_of(8) && places != Places::Scattered || lane_count(b, mask)? != count {
        return None;
    }
    let size = u64::from(bits / 8);
    for index in 0..count {
        let (address, align) = match places {
            Places::Scattered => (lane(b, pointer, index), align),
            Places::Packed => (pointer, align.at_offset(size)),
            Places::InPlace => {
                let bytes = u64::from(index) * size;
                let offset = b.i32(bytes as i32);
                (b.gep(Type::I8, pointer, &[offset]), align.at_offset(bytes))
            }
        };
        let (is_on, own) = (lane(b, mask, index), lane(b, vector, index));
        let loaded = choose(b, is_on, |b, is_on| match (is_store, is_on) {
            (false, true) => Some(b.load_with(element, address, MemAccess::aligned(align))),
            (false, false) => Some(own),
            (true, true) => {
                b.store_with(address, own, MemAccess::aligned(align));
                None
            }
            (true, false) => None,
        });
        vector = loaded.map_or(vector, |loaded| with_lane(b, vector, index, loaded));
        if places == Places::Packed {
            let step = b.cast(CastOp::ZExt, is_on, Type::I32);
            pointer = b.gep(element, pointer, &[step]);
        }
    }
    Some(vector)
}

pub(super) fn fill_with_pattern(b: &mut Builder, call: Call) -> Option<Value> {
    let &[start, pattern, count, volatile] = call.args else { return None };
    let ty = b.type_of(pattern);
    let size = b.module().types.alloc_size(ty);
    let mut access = MemAccess::aligned(call.data.arg_aligns[0].at_offset(size));
    access.flags.set(MemFlags::VOLATILE, b.module().const_u64(volatile)? == 1);
    let (count, zero, one) = (b.resize(count, Type::I64), b.int(Type::I64, 0), b.int(Type::I64, 1));
    let is_needed = b.icmp(IntPredicate::Ne, count, zero);
    choose(b, is_needed, |b, is_needed| {
        if is_needed {
            repeat(b, [zero], |b, [index]| {
                let (address, next) = (b.gep(ty, start, &[index]), b.add(index, one));
                b.store_with(address, pattern, access);
                ([next], b.icmp(IntPredicate::Ne, next, count))
            });
        }
        None
    });
    Some(start)
}
