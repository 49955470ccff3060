//! Lets a block's readers of one constant share the SGPRs that it was moved to, while few are held.
//!
//! Selection moves a constant anew for each instruction that cannot hold it, such as a `double`.

use rustc_hash::FxHashMap;
use wavec_mir::{Function, Inst, Operand, Temp};
use wavec_target::op;

use crate::invariants::homes;

const MOST_HELD: u32 = 24;
/// How many other moves may come between two that share.
const REACH: usize = 96;

/// The result and the dwords of a move of a constant to one or two SGPRs.
fn as_move(function: &Function, inst: &Inst) -> Option<(Temp, [Option<u64>; 2])> {
    let (op::P_PARALLELCOPY | op::P_CREATE_VECTOR, [def], [first, rest @ ..]) =
        (inst.opcode, &inst.defs[..], &inst.srcs[..])
    else {
        return None;
    };
    let temp = def.temp().filter(|&it| !def.fixed && function.class(it).is_scalar())?;
    let second = match rest {
        [] => None,
        [second] => Some(second.constant()?),
        _ => return None,
    };
    Some((temp, [Some(first.constant()?), second]))
}

pub fn share(function: &mut Function) {
    let mut repeats = Vec::new();
    let (mut latest, mut held) = (FxHashMap::default(), Vec::<u32>::new());
    let mut known_homes = None;
    for block in &function.blocks {
        if !held.is_empty() {
            (latest, held) = Default::default();
        }
        for (temp, value) in block.insts.iter().filter_map(|inst| as_move(function, inst)) {
            let (class, now) = (function.class(temp), held.len());
            held.push(0);
            let (first, last) = latest.entry((value, class.bytes)).or_insert((temp, now));
            if *first == temp {
                continue;
            }
            let homes = known_homes.get_or_insert_with(|| homes(function));
            let between = &mut held[*last..now];
            if between.len() <= REACH
                && between.iter().all(|&it| it + class.dwords() <= MOST_HELD)
                && [*first, temp].iter().all(|it| !homes[it.index()].is_bound)
            {
                between.iter_mut().for_each(|it| *it += class.dwords());
                repeats.push((temp, *first));
            } else {
                *first = temp;
            }
            *last = now;
        }
    }
    if !repeats.is_empty() {
        replace(function, &repeats);
    }
}

fn replace(function: &mut Function, repeats: &[(Temp, Temp)]) {
    let mut earlier = vec![None; function.temps.len()];
    repeats.iter().for_each(|&(repeat, first)| earlier[repeat.index()] = Some(first));
    let rename = |source: &mut Operand| {
        source
            .temp()
            .and_then(|it| earlier[it.index()])
            .into_iter()
            .for_each(|it| source.set_temp(it));
    };
    for block in &mut function.blocks {
        block.insts.retain_mut(|inst| {
            inst.srcs.iter_mut().for_each(rename);
            inst.defs
                .first()
                .and_then(|def| def.temp())
                .is_none_or(|it| earlier[it.index()].is_none())
        });
    }
}
