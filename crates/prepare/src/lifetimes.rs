//! Lets stack variables whose lifetimes never overlap share their memory.
//!
//! The markers are read before the first pass drops them. Variables are merged only after promotion,
//! which needs them apart, and before any pass that moves an access.

use std::cmp::Reverse;

use wavec_ir::*;

use crate::edit::{Replacements, prepend_all};

/// A set of variables, by their place in [`Lifetimes::variables`].
type Set = u128;

/// Smaller variables are not worth a place in a [`Set`].
pub const LEAST_BYTES: u64 = 32;
const MOST_SWEEPS: u32 = 32;

pub struct Lifetimes {
    /// Largest first, each with those that may be alive at the same time.
    variables: Vec<(Inst, Set)>,
}

fn fixed_size(module: &Module, function: &Function, inst: Inst) -> Option<(u64, Align)> {
    let InstData { op: Op::Alloca(_, align), block: Block::ENTRY, ty: Type::PRIVATE_PTR, .. } =
        function[inst]
    else {
        return None;
    };
    Some((module.alloca_bytes(function, inst)?, align))
}

pub fn is_marker(op: Op) -> bool {
    matches!(op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// The `alloca` that a marker names.
pub fn marked(function: &Function, marker: Inst) -> Option<Inst> {
    let mut inst = function.operands(marker).last()?.as_inst()?;
    for _ in 0..4 {
        match function[inst].op {
            Op::Alloca(..) => return Some(inst),
            Op::Cast(_) => inst = function.operands(inst)[0].as_inst()?,
            _ => break,
        }
    }
    None
}

impl Lifetimes {
    /// Nothing if no two variables could share, or a marker's variable is not known.
    pub fn of(module: &Module, function: &Function) -> Option<Self> {
        let sized = |&inst: &Inst| Some((fixed_size(module, function, inst)?.0, inst));
        let mut large: Vec<_> = function.insts(Block::ENTRY).iter().filter_map(sized).collect();
        large.retain(|&(size, _)| size >= LEAST_BYTES);
        large.get(1)?;
        large.sort_by_key(|&(size, _)| Reverse(size));
        large.truncate(Set::BITS as usize);
        // For each block, the variables that start or end there, in order.
        let mut events = vec![Vec::new(); function.block_count()];
        for inst in function.all_insts() {
            let starts = function[inst].op == Op::Intrinsic(Intrinsic::LifetimeStart);
            if is_marker(function[inst].op) {
                let variable = marked(function, inst)?;
                let index = large.iter().position(|it| it.1 == variable);
                events[function[inst].block.index()].extend(index.map(|it| (it, starts)));
            }
        }
        let started = events.iter().flatten().filter(|it| it.1).fold(0, |set, it| set | 1 << it.0);
        let mut variables: Vec<(Inst, Set)> = large.iter().map(|it| (it.1, 0)).collect();
        let mut alive_on_entry: Vec<Set> = vec![0; function.block_count()];
        for _ in 0..MOST_SWEEPS {
            let mut has_grown = false;
            for block in function.blocks() {
                let mut alive = alive_on_entry[block.index()];
                for &(index, starts) in &events[block.index()] {
                    alive = if starts { alive | 1 << index } else { alive & !(1 << index) };
                    variables[index].1 |= if starts { alive } else { 0 };
                }
                for next in function.successors(block) {
                    has_grown |= alive & !alive_on_entry[next.index()] != 0;
                    alive_on_entry[next.index()] |= alive;
                }
            }
            if !has_grown {
                return Some(Self::symmetric(variables, started));
            }
        }
        None
    }

    /// A variable that is never started is always alive.
    fn symmetric(mut variables: Vec<(Inst, Set)>, started: Set) -> Self {
        for own in 0..variables.len() {
            variables[own].1 |= if started >> own & 1 == 0 { Set::MAX } else { 0 };
            for other in 0..variables.len() {
                variables[other].1 |= (variables[own].1 >> other & 1) << own;
            }
        }
        Self { variables }
    }

    /// Gives each variable that is left to the first larger one that it never meets.
    pub fn share(self, module: &mut Module, id: FuncId) {
        let (mut hosts, mut replacements) = (Vec::<(Inst, Set)>::new(), Replacements::default());
        let mut shared = Vec::new();
        for (index, (variable, meets)) in self.variables.into_iter().enumerate() {
            let Some((size, align)) = fixed_size(module, &module[id], variable) else { continue };
            let fits = |host| fixed_size(module, &module[id], host).is_some_and(|it| it.0 >= size);
            let Some((host, members)) = hosts.iter_mut().find(|it| it.1 & meets == 0 && fits(it.0))
            else {
                hosts.push((variable, 1 << index));
                continue;
            };
            *members |= 1 << index;
            if let Op::Alloca(_, own) = &mut module[id][*host].op {
                *own = align.max(*own);
            }
            replacements.set(variable, (*host).into());
            shared.push((Block::ENTRY, *host));
        }
        shared.sort_unstable();
        shared.dedup();
        let function = &mut module[id];
        function.retain_insts(Block::ENTRY, |inst, _| !shared.contains(&(Block::ENTRY, inst)));
        prepend_all(function, shared);
        replacements.apply(function);
    }
}
