//! Expands the generic intrinsics that no processor has an instruction for, a file for each family.
//!
//! They are known here by name alone, so a family checks the shape of a call before it builds
//! anything, and the verifier checks what it has built. A call that no family takes is left for
//! lowering to refuse.

mod constrained;
mod environment;
mod floats;
mod integers;
mod masked;
mod predicated;
mod vectors;

use wavec_ir::*;

use crate::edit::expand_each;

/// One call of an intrinsic.
#[derive(Clone, Copy)]
struct Call<'a> {
    /// The name, after the prefix by which its family is known.
    rest: &'a str,
    args: &'a [Value],
    data: InstData,
    /// Some code may have set the rounding mode.
    may_follow_setter: bool,
}

/// Gives the call's result, which for `void` is any value, or nothing if it cannot expand the call.
type Expansion = fn(&mut Builder, Call) -> Option<Value>;

const FAMILIES: &[(&str, Expansion)] = &[
    ("allow.runtime.check", |b, _| Some(b.bool(true))),
    ("allow.ubsan.check", |b, _| Some(b.bool(true))),
    ("annotation.", first_argument),
    ("clmul.", integers::carryless_product),
    ("convert.from.fp16", floats::from_half_bits),
    ("convert.to.fp16", floats::to_half_bits),
    ("expect.with.probability.", first_argument),
    ("experimental.constrained.", constrained::expand),
    ("experimental.cttz.elts.", vectors::count_clear_lanes),
    ("experimental.memset.pattern.", masked::fill_with_pattern),
    ("experimental.stepvector.", vectors::lane_numbers),
    ("experimental.vector.compress.", vectors::compress),
    ("fptrunc.round.", floats::narrow_directed),
    ("get.active.lane.mask.", vectors::active_lanes),
    ("get.fpenv.", environment::get_environment),
    ("get.fpmode.", environment::get_mode),
    ("get.rounding", environment::get_rounding),
    ("masked.", masked::expand),
    ("modf.", floats::split_at_point),
    ("pow.", floats::power),
    ("powi.", floats::integer_power),
    ("ptr.annotation.", first_argument),
    ("sdiv.fix.", |b, call| integers::fixed_point(b, call, BinaryOp::SDiv, true)),
    ("set.fpenv.", environment::set_environment),
    ("set.rounding", environment::set_rounding),
    ("sincos.", floats::sine_and_cosine),
    ("smul.fix.", |b, call| integers::fixed_point(b, call, BinaryOp::Mul, true)),
    ("ssa.copy.", first_argument),
    ("stepvector.", vectors::lane_numbers),
    ("udiv.fix.", |b, call| integers::fixed_point(b, call, BinaryOp::UDiv, false)),
    ("umul.fix.", |b, call| integers::fixed_point(b, call, BinaryOp::Mul, false)),
    ("va_copy", copy_argument_list),
    ("vector.deinterleave", vectors::deinterleave),
    ("vector.extract.", vectors::extract),
    ("vector.insert.", vectors::insert),
    ("vector.interleave", vectors::interleave),
    ("vector.partial.reduce.", vectors::partial_sum),
    ("vector.reverse.", vectors::reverse),
    ("vector.splice.", vectors::splice),
    ("vp.", predicated::expand),
];

fn first_argument(_: &mut Builder, call: Call) -> Option<Value> {
    call.args.first().copied()
}

fn family(name: &str) -> Option<&'static (&'static str, Expansion)> {
    FAMILIES.iter().find(|(prefix, _)| name.starts_with(prefix))
}

pub fn expand_generic_intrinsics(module: &mut Module) -> Result<(), Error> {
    if !module.intrinsic_names().any(|name| family(name).is_some()) {
        return Ok(());
    }
    let has_setter = module
        .intrinsic_names()
        .any(|it| it.starts_with("set.rounding") || it.starts_with("set.fpenv."))
        || crate::float_mode::is_set_in(module);
    for id in module.function_ids() {
        let is_wanted = |module: &Module, inst: Inst| {
            let data = &module[id][inst];
            matches!(data.op, Op::Intrinsic(_)) && family(module.intrinsic_name(data)).is_some()
        };
        if !module[id].all_insts().any(|inst| is_wanted(module, inst)) {
            continue;
        }
        // A call in unreachable code may be its own argument.
        crate::flow::tidy(module, id);
        let is_exported = module[id].linkage == Linkage::External && !module[id].is_entry_point();
        expand_each(module, id, is_wanted, |b, inst| expand(b, inst, has_setter || is_exported));
        verify_function(module, &module[id])?;
    }
    Ok(())
}

fn expand(b: &mut Builder, inst: Inst, may_follow_setter: bool) -> Option<Value> {
    let (data, args) = (b.func()[inst], b.func().operands(inst).to_vec());
    let name = b.module().intrinsic_name(&data).to_owned();
    let (prefix, expansion) = family(&name)?;
    let result =
        expansion(b, Call { rest: &name[prefix.len()..], args: &args, data, may_follow_setter })
            .filter(|&result| data.ty == Type::VOID || b.type_of(result) == data.ty);
    if result.is_none() {
        let block = b.block();
        b.func_mut().append(block, inst);
    }
    result.filter(|_| data.ty != Type::VOID)
}

fn lane_count(b: &mut Builder, vector: Value) -> Option<u32> {
    let ty = b.type_of(vector);
    b.module().types.vector_len(ty)
}

fn lane(b: &mut Builder, vector: Value, index: u32) -> Value {
    let index = b.i32(index as i32);
    b.extract_element(vector, index)
}

fn with_lane(b: &mut Builder, vector: Value, index: u32, element: Value) -> Value {
    let index = b.i32(index as i32);
    b.insert_element(vector, element, index)
}

/// A value of a struct type.
fn structure(b: &mut Builder, ty: Type, fields: &[Value]) -> Value {
    let start = b.poison(ty);
    (0..).zip(fields).fold(start, |whole, (index, &field)| b.insert_value(whole, field, &[index]))
}

/// A `va_list` is one flat pointer.
fn copy_argument_list(b: &mut Builder, call: Call) -> Option<Value> {
    let &[to, from] = call.args else { return None };
    let next = b.load(Type::FLAT_PTR, from);
    b.store(to, next);
    Some(next)
}
