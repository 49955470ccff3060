//! Puts a copy of a function's body in the place of a call.

use rustc_hash::FxHashMap;
use wavec_ir::*;

use crate::edit::{Replacements, prepend_all};
use crate::inline::is_static_alloca;
use crate::lifetimes::{LEAST_BYTES, is_marker, marked};

/// Past so many bytes of inlined variables, the copies of one callee use the same ones. Until then
/// they are kept apart, so that each may be promoted.
const MOST_BYTES_APART: u64 = 8192;

/// Inlines calls in one function, and gathers the variables that they bring.
#[derive(Default)]
pub struct Splicer {
    allocas: Vec<Inst>,
    bytes: u64,
    /// Where each callee's latest variables start in `allocas`.
    latest: FxHashMap<FuncId, usize>,
    reused: Replacements,
}

impl Splicer {
    pub fn inline_call(&mut self, b: &mut Builder, call: Inst, id: FuncId) -> Option<Value> {
        let (callee, first) = (std::mem::take(&mut b.module()[id]), self.allocas.len());
        let mut args = b.func().operands(call)[1..].to_vec();
        let start = (b.block(), b.func().insts(b.block()).len());
        for (arg, param) in args.iter_mut().zip(&callee.params) {
            if let Some(ty) = param.attrs.byval {
                *arg = copy_argument(b, param, ty, *arg, &mut self.allocas);
            }
        }
        let result = copy_call(b, &callee, &args, &mut self.allocas);
        let own = self.allocas[first..].to_vec();
        mark_lifetimes(b, &callee, &own, start);
        b.module()[id] = callee;
        match self.latest.get(&id).filter(|_| self.bytes > MOST_BYTES_APART) {
            Some(&earlier) => {
                self.allocas.truncate(first);
                own.iter()
                    .zip(&self.allocas[earlier..])
                    .for_each(|(&new, &old)| self.reused.set(new, old.into()));
            }
            None => {
                self.bytes =
                    own.iter().fold(self.bytes, |sum, &it| sum.saturating_add(size_of(b, it)));
                self.latest.insert(id, first);
            }
        }
        result
    }

    pub fn finish(self, function: &mut Function) {
        prepend_all(function, self.allocas.into_iter().map(|it| (Block::ENTRY, it)).collect());
        self.reused.apply(function);
    }
}

fn size_of(b: &mut Builder, alloca: Inst) -> u64 {
    let (id, module) = (b.id(), &*b.module());
    module.alloca_bytes(&module[id], alloca).unwrap_or(u64::MAX)
}

/// A callee's variables live only during the call, so that those of other calls can share their memory.
/// `copies` are those of its `byval` arguments, and then those of its own.
fn mark_lifetimes(
    b: &mut Builder,
    callee: &Function,
    copies: &[Inst],
    (block, position): (Block, usize),
) {
    if copies.iter().all(|&it| size_of(b, it) < LEAST_BYTES) {
        return;
    }
    let markers = callee.all_insts().filter(|&it| is_marker(callee[it].op));
    let has_markers: rustc_hash::FxHashSet<Inst> =
        markers.filter_map(|it| marked(callee, it)).collect();
    let variables = callee.insts(Block::ENTRY).iter().filter(|&&it| is_static_alloca(callee, it));
    let is_marked =
        variables.rev().map(|it| has_markers.contains(it)).chain(std::iter::repeat(false));
    let loc = b.func()[copies[0]].loc;
    for (&copy, is_marked) in copies.iter().rev().zip(is_marked) {
        if !is_marked && size_of(b, copy) >= LEAST_BYTES {
            let start = b.func_mut().create(
                Op::Intrinsic(Intrinsic::LifetimeStart),
                Type::VOID,
                &[copy.into()],
                loc,
            );
            b.func_mut().insert(block, position, start);
            b.intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[copy.into()]);
        }
    }
}

/// A private copy of what a `byval` argument points to.
fn copy_argument(
    b: &mut Builder,
    param: &Param,
    ty: Type,
    argument: Value,
    allocas: &mut Vec<Inst>,
) -> Value {
    let (size, natural) = (b.module().types.alloc_size(ty), b.module().types.align(ty));
    let (align, one, loc) = (param.attrs.align.unwrap_or(natural), b.i32(1), b.func().loc);
    let copy =
        b.func_mut().create(Op::Alloca(ty, align.max(natural)), Type::PRIVATE_PTR, &[one], loc);
    allocas.push(copy);
    let args = [copy.into(), argument, b.int(Type::I64, size.into()), b.bool(false)];
    if let Some(memcpy) = b.intrinsic(Intrinsic::Memcpy, Type::VOID, &args).as_inst() {
        b.func_mut()[memcpy].arg_aligns = [align, param.attrs.align.unwrap_or(Align::ONE)];
    }
    b.cast(CastOp::AddrSpaceCast, copy.into(), param.ty)
}

/// Leaves the builder after the copy.
fn copy_call(
    b: &mut Builder,
    callee: &Function,
    args: &[Value],
    allocas: &mut Vec<Inst>,
) -> Option<Value> {
    let is_straight =
        callee.block_count() == 1 && callee[callee.terminator(Block::ENTRY)].op == Op::Ret;
    if is_straight {
        let (block, start) = (b.block(), b.func().insts(b.block()).len());
        copy_into(b.func_mut(), &[block], callee, args, allocas);
        let function = b.func_mut();
        (start..function.insts(block).len())
            .for_each(|index| end_tail_call(function, function.insts(block)[index]));
        let ret = function.pop_inst(block)?;
        return function.operands(ret).first().copied();
    }
    let blocks = copy_body(b, callee, args, allocas);
    let after = b.add_block();
    b.br(blocks[0]);
    let (function, mut returned) = (b.func_mut(), Vec::new());
    for block in blocks {
        for index in 0..function.insts(block).len() {
            let inst = function.insts(block)[index];
            end_tail_call(function, inst);
            if function[inst].op == Op::Ret {
                returned.extend(function.operands(inst).first().map(|&value| (value, block)));
                function.rewrite(inst, Op::Br, &[], &[after]);
            }
        }
    }
    b.switch_to(after);
    (callee.result != Type::VOID).then(|| b.phi(callee.result, &returned))
}

fn end_tail_call(function: &mut Function, inst: Inst) {
    if let Op::Call(site) = function[inst].op {
        let site = &mut function.calls[site.index()];
        (site.tail, site.must_tail) = (false, false);
    }
}

/// Copies the blocks of `callee`, returns and all. Its static allocas are left in no block.
pub fn copy_body(
    b: &mut Builder,
    callee: &Function,
    args: &[Value],
    allocas: &mut Vec<Inst>,
) -> Vec<Block> {
    let blocks: Vec<Block> = callee.blocks().map(|_| b.add_block()).collect();
    copy_into(b.func_mut(), &blocks, callee, args, allocas);
    blocks
}

fn copy_into(
    function: &mut Function,
    blocks: &[Block],
    callee: &Function,
    args: &[Value],
    allocas: &mut Vec<Inst>,
) {
    let mut copies = vec![Inst::new(0); callee.inst_count()];
    callee.all_insts().for_each(|inst| copies[inst.index()] = function.import(callee, inst));
    for inst in callee.all_insts() {
        let copy = copies[inst.index()];
        function.targets_mut(copy).iter_mut().for_each(|it| *it = blocks[it.index()]);
        for operand in function.operands_mut(copy) {
            *operand = match operand.kind() {
                ValueKind::Inst(it) => copies[it.index()].into(),
                ValueKind::Arg(index) => args[index],
                ValueKind::Const(_) => *operand,
            };
        }
        match is_static_alloca(callee, inst) {
            true => allocas.push(copy),
            false => function.append(blocks[callee[inst].block.index()], copy),
        }
    }
}
