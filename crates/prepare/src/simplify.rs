//! Replaces instructions by values that already exist: phis and selects with one value, casts and
//! arithmetic that do nothing, hints, integer operations on constants, and loads of constants. Chains
//! of constant additions are shortened. The DAG does the rest; these are the folds that can decide a
//! branch, expose a pointer's origin or show that two addresses are the same.
//!
//! Needs every block to be reachable.

use wavec_ir::analysis::Cfg;
use wavec_ir::*;

use crate::edit::Replacements;

/// Returns whether anything changed.
pub fn run(module: &mut Module, id: FuncId) -> bool {
    let Module { types, consts, functions, globals, .. } = module;
    let function = &mut functions[id.index()];
    let cfg = (function.block_count() > 1).then(|| Cfg::new(function));
    let mut replacements = Replacements::default();
    let mut phis = Vec::new();
    for &block in cfg.as_ref().map_or(&[Block::ENTRY][..], Cfg::rpo) {
        for index in 0..function.insts(block).len() {
            let inst = function.insts(block)[index];
            if !replacements.is_empty() {
                function
                    .operands_mut(inst)
                    .iter_mut()
                    .for_each(|it| *it = replacements.resolve(*it));
            }
            match instruction(types, consts, globals, function, inst) {
                Some(value) => replacements.set(inst, value),
                None if function[inst].op == Op::Phi => phis.push(inst),
                None => {}
            }
        }
    }
    // Values that come round back edges are known only now. Inner loops go first.
    if !replacements.is_empty() {
        for &phi in phis.iter().rev() {
            function.operands_mut(phi).iter_mut().for_each(|it| *it = replacements.resolve(*it));
            if let Some(value) = only_value(function, phi) {
                replacements.set(phi, value);
            }
        }
    }
    let changed = !replacements.is_empty();
    replacements.apply(function);
    changed
}

/// The value that an instruction can be replaced by.
#[inline]
pub fn instruction(
    types: &Types,
    consts: &mut Constants,
    globals: &[Global],
    function: &mut Function,
    inst: Inst,
) -> Option<Value> {
    match function[inst].op {
        Op::Load(access) if access.is_simple() => {
            load_constant(types, consts, globals, function, inst)
        }
        Op::Binary(op) if !op.is_float() => {
            gather_constants(types, consts, function, inst);
            identity(types, consts, function, inst).or_else(|| fold(types, consts, function, inst))
        }
        _ => fold(types, consts, function, inst),
    }
}

/// Makes the size of a wave a constant: libraries branch on it, around code for the other size.
pub fn wave_size(module: &mut Module, id: FuncId, size: u32) {
    let (size, function) = (module.consts.i32(size as i32).into(), &mut module[id]);
    let mut replacements = Replacements::default();
    let asks = |&inst: &Inst| function[inst].op == Op::Intrinsic(Intrinsic::Wavefrontsize);
    function.all_insts().filter(asks).for_each(|inst| replacements.set(inst, size));
    replacements.apply(function);
}

/// The member of a constant global's initialiser that a load reads whole.
fn load_constant(
    types: &Types,
    consts: &Constants,
    globals: &[Global],
    function: &Function,
    load: Inst,
) -> Option<Value> {
    let (mut pointer, mut offset) = (function.operands(load)[0].as_const()?, 0i64);
    let global = loop {
        match *consts.kind(pointer) {
            ConstKind::Global(global) => break &globals[global.index()],
            ConstKind::Offset(base, bytes) => {
                (pointer, offset) = (base, offset.checked_add(bytes)?)
            }
            ConstKind::Cast(CastOp::AddrSpaceCast, base) => pointer = base,
            _ => return None,
        }
    };
    let is_final =
        global.is_constant && !global.externally_initialized && !global.linkage.is_interposable();
    let (mut value, mut offset) =
        (global.initializer.filter(|_| is_final)?, u64::try_from(offset).ok()?);
    while (offset, consts.ty(value)) != (0, function[load].ty) {
        let (ty, ConstKind::Aggregate(members)) = (consts.ty(value), consts.kind(value)) else {
            return None;
        };
        types.is_aggregate(ty).then_some(())?;
        let start = |index: usize| types.member(ty, index as u64).map_or(u64::MAX, |it| it.1);
        let (mut index, mut end) = (0, members.len());
        while end - index > 1 {
            let middle = index.midpoint(end);
            if start(middle) <= offset { index = middle } else { end = middle }
        }
        (value, offset) = (*members.get(index)?, offset.checked_sub(start(index))?);
    }
    Some(value.into())
}

/// Puts a constant operand last, and makes `(x + a) + b` into `x + (a + b)`.
fn gather_constants(
    types: &Types,
    consts: &mut Constants,
    function: &mut Function,
    inst: Inst,
) -> Option<()> {
    let InstData { op, ty, .. } = function[inst];
    let operands = function.operands_mut(inst);
    if operands[0].as_const().is_some() && matches!(op, Op::Binary(op) if op.is_commutative()) {
        operands.swap(0, 1);
    }
    let (outer, inner) = (operands[1].as_const()?, operands[0].as_inst()?);
    (op == Op::Binary(BinaryOp::Add) && function[inner].op == op && types.bits(ty) <= 64)
        .then_some(())?;
    let &[value, first] = function.operands(inner) else { return None };
    let first = first.as_const()?;
    let sum = consts.as_int(types, first)? + consts.as_int(types, outer)?;
    let total = consts.int(types, ty, sum);
    let mut flags = function[inst].flags & function[inner].flags;
    if consts.as_int(types, total) != Some(sum) {
        flags.remove(Flags::NSW);
    }
    // Lowering can take a constant out of an address only through additions that do not wrap.
    (flags == function[inst].flags).then_some(())?;
    function.operands_mut(inst).copy_from_slice(&[value, total.into()]);
    Some(())
}

/// The result of an integer operation whose constant or repeated operand decides it.
fn identity(
    types: &Types,
    consts: &mut Constants,
    function: &Function,
    inst: Inst,
) -> Option<Value> {
    use BinaryOp::*;
    let (Op::Binary(op), &[left, right]) = (function[inst].op, function.operands(inst)) else {
        return None;
    };
    match op {
        And | Or if left == right => return Some(left),
        Sub | Xor if left == right => return Some(consts.zero(types, function[inst].ty).into()),
        _ => {}
    }
    match (op, consts.as_int(types, right.as_const()?)?) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) | (And, -1) => {
            Some(left)
        }
        (Mul | And, 0) | (Or, -1) => Some(right),
        _ => None,
    }
}

fn only_value(function: &Function, phi: Inst) -> Option<Value> {
    let mut values = function.operands(phi).iter().filter(|&&value| value != phi.into());
    let first = values.next()?;
    values.all(|value| value == first).then_some(*first)
}

fn fold(types: &Types, consts: &mut Constants, function: &Function, inst: Inst) -> Option<Value> {
    let InstData { op, ty, .. } = function[inst];
    match (op, function.operands(inst)) {
        (Op::Phi, _) => only_value(function, inst),
        (Op::ExtractValue, [whole, path @ ..]) => {
            let insert = whole.as_inst().filter(|&it| function[it].op == Op::InsertValue)?;
            let (member, place) = function.operands(insert)[1..].split_first()?;
            (place == path).then_some(*member)
        }
        (Op::Cast(CastOp::Bitcast), &[value]) => {
            (function.value_type(consts, value) == ty).then_some(value)
        }
        (_, operands) => evaluate(types, consts, op, ty, operands),
    }
}

/// The result of an operation, where its constant operands decide that.
#[inline]
pub fn evaluate(
    types: &Types,
    consts: &mut Constants,
    op: Op,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    use Intrinsic::*;
    let unsigned = |value: Value| consts.as_uint(value.as_const()?);
    let signed = |value: Value| consts.as_int(types, value.as_const()?);
    let number = match (op, operands) {
        (Op::Select, &[condition, a, b]) => {
            return if a == b { Some(a) } else { Some([b, a][unsigned(condition)? as usize]) };
        }
        (Op::Freeze, &[value]) => return unsigned(value).map(|_| value),
        (Op::Gep(source), [base, indices @ ..]) => {
            indices.iter().all(|index| index.as_const().is_some()).then_some(())?;
            let offset = gep_steps(types, consts, source, indices).try_fold(
                0i64,
                |sum, step| match step {
                    GepStep::Bytes(bytes) => Some(sum.wrapping_add(bytes)),
                    GepStep::Scaled(..) => None,
                },
            )?;
            ty.addr_space()?;
            let is_global = |&it: &Const| {
                matches!(consts.kind(it), ConstKind::Global(_) | ConstKind::Offset(..))
            };
            return match base.as_const().filter(is_global) {
                _ if offset == 0 => Some(*base),
                base => Some(consts.offset(base?, offset).into()),
            };
        }
        (Op::Intrinsic(Expect | LaunderInvariantGroup | StripInvariantGroup), &[value, ..]) => {
            return Some(value);
        }
        (Op::Intrinsic(IsConstant), &[value]) => unsigned(value).is_some().into(),
        // The size is unknown: the least possible, or the most.
        (Op::Intrinsic(Objectsize), &[_, least, ..]) => unsigned(least)? as i128 - 1,
        (Op::Cast(CastOp::Trunc | CastOp::ZExt), &[a]) => i128::try_from(unsigned(a)?).ok()?,
        (Op::Cast(CastOp::SExt), &[a]) => signed(a)?,
        (Op::ICmp(predicate), &[a, b]) => {
            use IntPredicate::*;
            let order = match predicate {
                Sgt | Sge | Slt | Sle => signed(a)?.cmp(&signed(b)?),
                _ => unsigned(a)?.cmp(&unsigned(b)?),
            };
            predicate.holds(order).into()
        }
        (Op::Binary(op), &[left, right]) => {
            let (a, b) = (signed(left)?, signed(right)?);
            let (unsigned_a, unsigned_b) = (unsigned(left)?, unsigned(right)?);
            let shift = Some(unsigned_b).filter(|&it| it < types.bits(ty).into());
            match op {
                BinaryOp::Add => a.wrapping_add(b),
                BinaryOp::Sub => a.wrapping_sub(b),
                BinaryOp::Mul => a.wrapping_mul(b),
                BinaryOp::UDiv => unsigned_a.checked_div(unsigned_b)? as i128,
                BinaryOp::URem => unsigned_a.checked_rem(unsigned_b)? as i128,
                BinaryOp::SDiv => a.checked_div(b)?,
                BinaryOp::SRem => a.checked_rem(b)?,
                BinaryOp::Shl => a << shift?,
                BinaryOp::LShr => (unsigned_a >> shift?) as i128,
                BinaryOp::AShr => a >> shift?,
                BinaryOp::And => a & b,
                BinaryOp::Or => a | b,
                BinaryOp::Xor => a ^ b,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(consts.int(types, ty, number).into())
}
