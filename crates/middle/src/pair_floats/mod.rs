//! Makes one packed operation of two on `float`, where their operands can lie side by side at no cost.
//!
//! Neighbours in a vector or in memory are *pairs*. So are two instructions that do the same to
//! pairs. A value is in one pair at most, so the allocator needs no copy to join it to its mate. The
//! later one of a pair moves up to the earlier, where its operands already are.

mod matching;

use wavec_ir::analysis::Flow;
use wavec_ir::*;
use wavec_prepare::edit::Replacements;

use self::matching::Pairs;

fn has_packed_form(data: &InstData) -> bool {
    use {BinaryOp::*, Intrinsic::*};
    data.ty == Type::F32
        && matches!(data.op, Op::Binary(FAdd | FSub | FMul) | Op::Intrinsic(Fma | Fmuladd))
}

pub fn may_pair(function: &Function) -> bool {
    function.all_insts().filter(|&it| has_packed_form(&function[it])).nth(1).is_some()
}

/// Returns whether anything was packed. The function then has dead code.
pub fn run(module: &mut Module, id: FuncId, flow: &Flow, fuses_freely: bool) -> bool {
    let (function, pairs) = (&module[id], Pairs::find(module, &module[id], flow));
    let mut is_packed = vec![false; function.inst_count()];
    for &[a, b] in pairs.moved.iter().filter(|it| has_packed_form(&function[it[0]])) {
        (is_packed[a.index()], is_packed[b.index()]) = (true, true);
    }
    // A product and its sum fuse only if both are packed, or neither.
    let contracts = |inst: Inst| fuses_freely || function[inst].flags.contains(Flags::CONTRACT);
    let is_sum = |&inst: &Inst| {
        matches!(function[inst].op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub)) && contracts(inst)
    };
    for sum in function.all_insts().filter(is_sum) {
        let is_product = |&inst: &Inst| {
            function[inst].op == Op::Binary(BinaryOp::FMul)
                && function[inst].block == function[sum].block
                && contracts(inst)
        };
        for product in
            function.operands(sum).iter().filter_map(|it| it.as_inst()).filter(is_product)
        {
            if is_packed[product.index()] != is_packed[sum.index()] {
                let all =
                    [product, sum].into_iter().flat_map(|it| [Some(it), pairs.mate(it.into())]);
                all.flatten().for_each(|it| is_packed[it.index()] = false);
            }
        }
    }
    if !is_packed.contains(&true) {
        return false;
    }
    // Only what a packed operation needs is moved.
    let (mut moves, mut followers) = (is_packed.clone(), vec![None; function.inst_count()]);
    for &[first, second] in pairs.moved.iter().rev() {
        if moves[second.index()] || moves[first.index()] {
            followers[first.index()] = Some(second);
            function
                .operands(second)
                .iter()
                .filter_map(|it| it.as_inst())
                .for_each(|it| moves[it.index()] = true);
        }
    }
    let mut replacements = Replacements::default();
    let mut vectors = vec![None; function.inst_count()];
    let mut is_done = vec![false; function.inst_count()];
    for &block in flow.cfg.rpo() {
        let (insts, mut b) = (module[id].take_insts(block), Builder::at_end_of(module, id, block));
        for inst in insts.into_iter() {
            let pair = followers[inst.index()]
                .map(|second| if pairs.is_high(inst) { [second, inst] } else { [inst, second] });
            match pair {
                _ if is_done[inst.index()] => continue,
                Some(pair) if is_packed[inst.index()] => {
                    pack(&mut b, pair, &pairs, &mut vectors, &mut replacements)
                }
                Some(pair) => pair.into_iter().for_each(|it| b.func_mut().append(block, it)),
                None => b.func_mut().append(block, inst),
            }
            followers[inst.index()].into_iter().for_each(|it| is_done[it.index()] = true);
        }
    }
    replacements.apply(&mut module[id]);
    true
}

fn pack(
    b: &mut Builder,
    [low, high]: [Inst; 2],
    pairs: &Pairs,
    vectors: &mut [Option<Value>],
    replacements: &mut Replacements,
) {
    let (data, other, ty) = (b.func()[low], b.func()[high], b.vector_type(Type::F32, 2));
    b.set_loc(data.loc);
    let (lanes, mut operands) = ([b.i32(0), b.i32(1)], smallvec::SmallVec::<[Value; 3]>::new());
    for index in 0..b.func().operands(low).len() {
        let [x, y] = [low, high].map(|it| b.func().operands(it)[index]);
        let packed = x
            .as_inst()
            .filter(|_| pairs.mate(x).map(Value::from) == Some(y))
            .and_then(|it| vectors[it.index()]);
        operands.push(packed.unwrap_or_else(|| {
            let empty = b.poison(ty);
            let half = b.insert_element(empty, x, lanes[0]);
            b.insert_element(half, y, lanes[1])
        }));
    }
    let vector = b.inst(data.op, ty, &operands);
    vectors[low.index()] = Some(b.with_flags(vector, data.flags & other.flags));
    for (inst, lane) in [low, high].into_iter().zip(lanes) {
        replacements.set(inst, b.extract_element(vector, lane));
    }
}
