//! `llvm.vp.*`: operations on the lanes that are in a mask and below a length. The other lanes of a
//! result are poison, so most can simply work on all.

use wavec_ir::*;

use super::{Call, constrained, masked, vectors};

pub(super) fn expand(b: &mut Builder, call: Call) -> Option<Value> {
    let mut words = call.rest.split('.');
    let word = words.next()?;
    if let ("select" | "merge", &[mask, if_true, if_false, length]) = (word, call.args) {
        let enabled = enabled(b, mask, length)?;
        return Some(b.select(enabled, if_true, if_false));
    }
    let (args, &[mask, length]) = call.args.split_last_chunk()?;
    let (enabled, ty) = (enabled(b, mask, length)?, call.data.ty);
    match (word, args) {
        ("load" | "gather", &[pointer]) if ty != Type::VOID => {
            let args = &[pointer, enabled, b.poison(ty)];
            masked::expand(b, Call { args, ..call })
        }
        ("store" | "scatter", &[value, pointer]) => {
            masked::expand(b, Call { args: &[value, pointer, enabled], ..call })
        }
        ("udiv" | "sdiv" | "urem" | "srem", &[dividend, divisor]) => {
            let one = is_integers(b, ty).then(|| b.int(ty, 1))?;
            let args = &[dividend, b.select(enabled, divisor, one)];
            constrained::plain(b, word, Call { args, ..call })
        }
        ("icmp" | "fcmp", &[left, right, predicate]) => {
            let text = b.module().metadata_text(predicate)?;
            Some(match word {
                "icmp" => b.icmp(IntPredicate::from_keyword(text.as_bytes())?, left, right),
                _ => b.fcmp(FloatPredicate::from_keyword(text.as_bytes())?, left, right),
            })
        }
        ("reduce", &[start, vector]) => reduce(b, words.next()?, call, [start, vector, enabled]),
        ("sadd" | "uadd" | "ssub" | "usub", _) => {
            constrained::plain(b, &format!("{word}.sat"), Call { args, ..call })
        }
        ("is", _) => constrained::plain(b, "is.fpclass", Call { args, ..call }),
        _ => constrained::plain(b, word, Call { args, ..call }),
    }
}

fn is_integers(b: &mut Builder, ty: Type) -> bool {
    let types = &b.module().types;
    types.is_int(types.scalar(ty))
}

fn enabled(b: &mut Builder, mask: Value, length: Value) -> Option<Value> {
    let (count, first) = (super::lane_count(b, mask)?, b.i32(0));
    let below = vectors::lanes_below(b, count, first, length)?;
    Some(b.and(mask, below))
}

fn reduce(b: &mut Builder, word: &str, call: Call, operands: [Value; 3]) -> Option<Value> {
    let [mut total, vector, enabled] = operands;
    let word = match word {
        "fmin" => "minnum",
        "fmax" => "maxnum",
        "fminimum" | "fmaximum" => &word[1..],
        _ => word,
    };
    for index in 0..super::lane_count(b, vector)? {
        let args = &[total, super::lane(b, vector, index)];
        let next = constrained::plain(b, word, Call { args, ..call })?;
        let counts = super::lane(b, enabled, index);
        total = b.select(counts, next, total);
    }
    Some(total)
}
