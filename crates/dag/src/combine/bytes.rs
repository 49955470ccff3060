//! Replaces shifts, masks and ors that only move the bytes of two dwords with one permutation.

use crate::known::PICK_ZERO;
use crate::rule::{Rewrite, rule};
use crate::{Dag, Op, Ty, Value, Visit};

/// How many operations are looked through.
const DEPTH: u32 = 4;

/// Byte `index` of a dword.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Byte {
    pub dword: Value,
    pub index: u32,
}

/// Where each byte of a value comes from; nothing where it is zero.
type Sources = [Option<Byte>; 4];

pub(super) fn rewrite(dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
    // Patterns already do this many operations in one instruction, mostly without a literal.
    let fused = match (visit.node.op, visit.node.ty) {
        (Op::Or | Op::Add, Ty::I32) if visit.node.divergent => 2,
        (Op::Pack, _) if visit.node.divergent => 3,
        _ => return None,
    };
    let (mut sources, operations) = look_through(visit, visit.value, DEPTH)?;
    if operations <= fused {
        return None;
    }
    let demanded = visit.usage.demanded(visit.value).to_le_bytes();
    for (source, demanded) in sources.iter_mut().zip(demanded) {
        *source = source.filter(|_| demanded != 0);
    }
    let dwords = || sources.iter().flatten().map(|byte| byte.dword);
    let low = dwords().next()?;
    let high = dwords().find(|&dword| dword != low).unwrap_or(low);
    if dwords().any(|dword| dword != low && dword != high) {
        return None;
    }
    let picks = sources.map(|source| {
        source.map_or(PICK_ZERO, |byte| byte.index as u8 + if byte.dword == low { 0 } else { 4 })
    });
    let (high, low) = (visit.renamed(high), visit.renamed(low));
    if (0..)
        .zip(picks)
        .zip(demanded)
        .all(|((index, pick), demanded)| pick == index || demanded == 0)
    {
        return rule!("bytes-in-place", low);
    }
    dag.target.has_byte_permute.then_some(())?;
    rule!("permute-bytes", dag.make(Op::Perm, Ty::I32, (high, low, u32::from_le_bytes(picks))))
}

/// The bytes of an operand, and how many operations die if they are taken from there.
fn operand(visit: &Visit, value: Value, depth: u32) -> (Sources, u32) {
    let is_own = visit.usage.count(value) == 1 && visit.old.node(value).block == visit.node.block;
    let inner = if is_own && depth > 0 { look_through(visit, value, depth) } else { None };
    inner.unwrap_or_else(|| {
        let largest = visit.old.known(value).max().to_le_bytes();
        let own =
            |index: u32| (largest[index as usize] != 0).then_some(Byte { dword: value, index });
        ([0, 1, 2, 3].map(own), 0)
    })
}

fn look_through(visit: &Visit, value: Value, depth: u32) -> Option<(Sources, u32)> {
    let old = visit.old;
    let bytes_of = |index| operand(visit, old.arg(value, index), depth - 1);
    let constant = |index| old.as_constant(old.arg(value, index));
    let (sources, operations) = match old.op(value) {
        Op::Or | Op::Add => {
            let [a, b] = [0, 1].map(|index| old.known(old.arg(value, index)).max());
            if a & b != 0 || constant(1).is_some() {
                return None;
            }
            let ((a, in_a), (b, in_b)) = (bytes_of(0), bytes_of(1));
            if a.iter().zip(b).any(|(a, b)| a.is_some() && b.is_some()) {
                return None;
            }
            (std::array::from_fn(|index| a[index].or(b[index])), in_a + in_b)
        }
        Op::Pack => {
            let ((low, in_low), (high, in_high)) = (bytes_of(0), bytes_of(1));
            ([low[0], low[1], high[0], high[1]], in_low + in_high)
        }
        Op::And => {
            let mask = (constant(1)? as u32).to_le_bytes();
            if mask.iter().any(|&byte| byte != 0 && byte != u8::MAX) {
                return None;
            }
            let (sources, operations) = bytes_of(0);
            (std::array::from_fn(|index| sources[index].filter(|_| mask[index] != 0)), operations)
        }
        op @ (Op::Shl | Op::Lshr) => {
            let by = constant(1).filter(|bits| bits % 8 == 0)? as usize / 8;
            let (sources, operations) = bytes_of(0);
            let from = |to: usize| if op == Op::Shl { to.checked_sub(by) } else { Some(to + by) };
            (std::array::from_fn(|to| *sources.get(from(to)?)?), operations)
        }
        _ => return None,
    };
    Some((sources, operations + 1))
}
