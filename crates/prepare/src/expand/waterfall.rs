//! Wraps an instruction in a loop when an operand that must be scalar may differ between lanes.
//!
//! Each round takes the first active lane's value, runs the instruction for the lanes that share it,
//! and lets those leave. The instruction sits inside the loop, because lanes that have left wait for
//! the others before they go on. Needs a normalised function.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::analysis::{BlockOrder, Flow, Uniformity};
use wavec_ir::image::ImageIntrinsic;
use wavec_ir::*;

use crate::edit::{expand_each, from_integer, repeat, to_integer};

/// The indices of the operands that must be uniform and are not constants.
pub fn scalar_operands<'a>(
    module: &Module,
    function: &'a Function,
    inst: Inst,
) -> impl Iterator<Item = usize> + use<'a> {
    use Intrinsic::*;
    let operands = function.operands(inst);
    let from_end = |count: usize| operands.len().checked_sub(count);
    let indices = match function[inst].op {
        Op::Call(_) => [Some(0), None],
        Op::Intrinsic(RawPtrBufferLoad | RawBufferLoad | RawPtrBufferStore | RawBufferStore)
        | Op::Intrinsic(
            RawPtrBufferAtomic | RawBufferAtomic | RawPtrAtomicBufferLoad | RawAtomicBufferLoad,
        )
        | Op::Intrinsic(RawPtrBufferAtomicCmpswap | RawBufferAtomicCmpswap) => {
            [from_end(4), from_end(2)]
        }
        Op::Intrinsic(
            StructPtrBufferLoad | StructBufferLoad | StructPtrBufferStore | StructBufferStore,
        )
        | Op::Intrinsic(
            StructPtrBufferAtomic
            | StructBufferAtomic
            | StructPtrAtomicBufferLoad
            | StructAtomicBufferLoad,
        )
        | Op::Intrinsic(StructPtrBufferAtomicCmpswap | StructBufferAtomicCmpswap) => {
            [from_end(5), from_end(2)]
        }
        Op::Intrinsic(RawPtrBufferLoadLds | RawPtrBufferLoadAsyncLds | RawBufferLoadLds) => {
            [Some(0), Some(4)]
        }
        Op::Intrinsic(StructPtrBufferLoadLds | StructBufferLoadLds) => [Some(0), Some(5)],
        Op::Intrinsic(RawPtrBufferLoadFormat | RawBufferLoadFormat)
        | Op::Intrinsic(RawPtrBufferStoreFormat | RawBufferStoreFormat) => {
            [from_end(4), from_end(2)]
        }
        Op::Intrinsic(StructPtrBufferLoadFormat | StructBufferLoadFormat)
        | Op::Intrinsic(StructPtrBufferStoreFormat | StructBufferStoreFormat) => {
            [from_end(5), from_end(2)]
        }
        Op::Intrinsic(
            RawPtrTbufferLoad | RawTbufferLoad | RawPtrTbufferStore | RawTbufferStore,
        ) => [from_end(5), from_end(3)],
        Op::Intrinsic(StructPtrTbufferLoad | StructTbufferLoad)
        | Op::Intrinsic(StructPtrTbufferStore | StructTbufferStore) => [from_end(6), from_end(3)],
        Op::Intrinsic(intrinsic) if intrinsic.is_image() => {
            let at = ImageIntrinsic::of(module, &function[inst]).map(ImageIntrinsic::arguments);
            at.map_or([None; 2], |at| [Some(at.resource), at.sampler])
        }
        Op::Intrinsic(SBufferLoad) => [Some(0), None],
        _ => [None; 2],
    };
    indices.into_iter().flatten().filter(|&index| operands[index].as_const().is_none())
}

/// Returns whether a loop was made.
pub fn waterfalls(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let function = &module[id];
    let uniformity = Uniformity::new(module, function, flow, &BlockOrder::new(flow));
    let mut divergent = FxHashMap::<Inst, SmallVec<[usize; 2]>>::default();
    for inst in
        function.all_insts().filter(|&it| matches!(function[it].op, Op::Call(_) | Op::Intrinsic(_)))
    {
        for index in scalar_operands(module, function, inst)
            .filter(|&it| uniformity.is_divergent(function.operands(inst)[it]))
        {
            divergent.entry(inst).or_default().push(index);
        }
    }
    !divergent.is_empty()
        && expand_each(
            module,
            id,
            |_, inst| divergent.contains_key(&inst),
            |b, inst| wrap(b, inst, &divergent[&inst]),
        )
}

fn wrap(b: &mut Builder, inst: Inst, indices: &[usize]) -> Option<Value> {
    let (copy, ty) = (b.func_mut().duplicate(inst), b.func()[inst].ty);
    let data = b.func()[inst];
    if ImageIntrinsic::of(b.module(), &data).is_some_and(ImageIntrinsic::takes_derivatives) {
        return wrap_with_all_lanes(b, copy, indices);
    }
    let mut result = None;
    repeat(b, [], |b, []| {
        let mut is_turn = b.bool(true);
        for &index in indices {
            let (first, is_same) = of_lane(b, b.func().operands(copy)[index], None);
            b.func_mut().operands_mut(copy)[index] = first;
            is_turn = b.and(is_same, is_turn);
        }
        let (header, body, latch) = (b.block(), b.add_block(), b.add_block());
        b.cond_br(is_turn, body, latch);
        b.func_mut().append(body, copy);
        b.switch_to(body);
        b.br(latch);
        b.switch_to(latch);
        if ty != Type::VOID {
            let poison = b.poison(ty);
            result = Some(b.phi(ty, &[(copy.into(), body), (poison, header)]));
        }
        let yes = b.bool(true);
        ([], b.xor(is_turn, yes))
    });
    result
}

/// A derivative reads neighbours whose descriptor may be another. So every lane runs every round,
/// and keeps the result of its own.
fn wrap_with_all_lanes(b: &mut Builder, inst: Inst, indices: &[usize]) -> Option<Value> {
    let (ty, yes) = (b.func()[inst].ty, b.bool(true));
    let nothing = if ty == Type::VOID { yes } else { b.poison(ty) };
    let everyone = b.intrinsic(Intrinsic::Ballot, Type::I64, &[yes]);
    let [_, result] = repeat(b, [everyone, nothing], |b, [waiting, earlier]| {
        let first = b.intrinsic(Intrinsic::Cttz, Type::I64, &[waiting, yes]);
        let (first, mut is_turn) = (b.resize(first, Type::I32), yes);
        for &index in indices {
            let (theirs, is_same) = of_lane(b, b.func().operands(inst)[index], Some(first));
            b.func_mut().operands_mut(inst)[index] = theirs;
            is_turn = b.and(is_same, is_turn);
        }
        let block = b.block();
        b.func_mut().append(block, inst);
        let result =
            if ty == Type::VOID { earlier } else { b.select(is_turn, inst.into(), earlier) };
        let is_other = b.xor(is_turn, yes);
        let others = b.intrinsic(Intrinsic::Ballot, Type::I64, &[is_other]);
        let (waiting, none) = (b.and(waiting, others), b.zero(Type::I64));
        ([waiting, result], b.icmp(IntPredicate::Ne, waiting, none))
    });
    (ty != Type::VOID).then_some(result)
}

/// The `value` of `lane`, or else of the first active one, and whether this lane has the same.
fn of_lane(b: &mut Builder, value: Value, lane: Option<Value>) -> (Value, Value) {
    let ty = b.type_of(value);
    let bits = b.module().types.bits(ty);
    let own = to_integer(b, value, bits);
    let first = match lane {
        Some(lane) => b.intrinsic(Intrinsic::Readlane, b.type_of(own), &[own, lane]),
        None => b.intrinsic(Intrinsic::Readfirstlane, b.type_of(own), &[own]),
    };
    (from_integer(b, first, ty), b.icmp(IntPredicate::Eq, first, own))
}
