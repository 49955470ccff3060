//! Splits a large constant in an address into a round part, which neighbouring accesses share, and
//! a rest that fits the instruction.

use smallvec::SmallVec;
use wavec_dag::{Dag, Memory, Op, Ty, Value};

/// The base, round part and rest of an access's address, if its constant is too large.
fn excess(dag: &Dag, memory: Memory, address: Value) -> Option<(Value, i64, i32)> {
    let (base, offset) = dag.split_offset(address);
    let range = dag.target.offset_range(memory);
    if i32::try_from(offset).is_ok_and(|offset| range.contains(&offset)) {
        return None;
    }
    let (lowest, span) = (i64::from(*range.start()), i64::from(range.end() - range.start()) + 1);
    let rest = offset.wrapping_sub(lowest).rem_euclid(span) + lowest;
    let splits = rest != offset && rest != 0 && dag.ty(address) == Ty::I64 && memory.offset == 0;
    // The round part must not lead a flat address out of its object.
    (splits && (lowest < 0 || offset > 0) && dag.may_split(address, memory)).then_some((
        base?,
        offset.wrapping_sub(rest),
        rest as i32,
    ))
}

pub(crate) fn split(
    dag: &mut Dag,
    op: Op,
    ty: Ty,
    args: &[Value],
    memory: Memory,
) -> Option<Value> {
    let (base, round, offset) = excess(dag, memory, args[1])?;
    let mut args = SmallVec::<[Value; 4]>::from_slice(args);
    args[1] = match dag.as_scalar_plus_offset(base) {
        Some((scalar, vector)) => {
            let moved = dag.add(scalar, round);
            dag.add(moved, vector)
        }
        None => dag.add(base, round),
    };
    Some(dag.memory_node(op, ty, &args, Memory { offset, ..memory }))
}
