//! Gives the operands of matrix instructions accumulator registers, once VGPRs run out or where
//! the instructions need them.
//!
//! A *web* is the temporaries that must be in one bank: those that phis join, and an instruction's
//! addend and result. A web moves whole, so a loop carries it without copies. The webs that other
//! instructions touch least go first; those instructions work on copies in VGPRs.

use petgraph::unionfind::UnionFind;
use wavec_mir::*;
use wavec_target::{Bank, Flags, Kinds, Subtarget, Unit, op};

use super::profile::Profile;
use crate::budget::Budget;
use crate::edit::{Point, insert_all};

#[derive(Clone, Copy)]
struct Web {
    life: (u32, u32),
    /// The registers of its widest member.
    width: i32,
    /// The dwords that would be copied between the banks, by how often.
    cost: u64,
    meets_matrix: bool,
    is_stuck: bool,
    is_taken: bool,
}

/// Whether all the data of a memory instruction is one operand, which is then free in its bank.
fn has_one_datum(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let data = info.defs().iter().chain(info.srcs()).filter(|it| it.accepts(Kinds::AGPR));
    info.has(Flags::LOADS | Flags::STORES) && data.count() == 1 && info.tied.is_none()
}

fn accepts(inst: &Inst, row: Option<&wavec_target::OperandInfo>, subtarget: &Subtarget) -> bool {
    inst.is_phi()
        || row.is_some_and(|it| it.accepts(Kinds::AGPR))
            && (inst.opcode.info().unit == Unit::Matrix
                || has_one_datum(inst) && subtarget.has_general_accumulators())
}

/// Whether the instruction only moves whole dwords, which it can do between any banks.
fn moves_dwords(inst: &Inst) -> bool {
    inst.is_copy()
        && inst.mods.offset % 4 == 0
        && inst.defs.iter().all(|def| def.bytes % 4 == 0)
        && inst.srcs.iter().all(|source| (source.bytes | source.offset) % 4 == 0)
}

fn can_read(inst: &Inst, index: usize, subtarget: &Subtarget) -> bool {
    moves_dwords(inst) || accepts(inst, inst.opcode.info().srcs().get(index), subtarget)
}

fn can_write(inst: &Inst, index: usize, subtarget: &Subtarget) -> bool {
    moves_dwords(inst) || accepts(inst, inst.opcode.info().defs().get(index), subtarget)
}

fn join_webs(function: &Function) -> Vec<u32> {
    let mut webs = UnionFind::new(function.temps.len());
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        let sources = match inst.opcode.info().unit {
            _ if inst.opcode == op::P_PHI => &inst.srcs[..],
            Unit::Matrix if !inst.defs.is_empty() => {
                let addend = inst.tied_source(0).unwrap_or(2);
                inst.srcs.get(addend..=addend).unwrap_or_default()
            }
            _ => continue,
        };
        for (source, result) in sources.iter().filter_map(|it| it.temp().zip(inst.defs[0].temp())) {
            webs.union(source.0, result.0);
        }
    }
    webs.into_labeling()
}

fn measure(function: &Function, profile: &Profile, labels: &[u32]) -> Vec<Web> {
    let (meets_matrix, is_stuck, is_taken) = (false, false, false);
    let empty = Web { life: (u32::MAX, 0), width: 0, cost: 0, meets_matrix, is_stuck, is_taken };
    let (mut webs, subtarget) = (vec![empty; labels.len()], &function.subtarget);
    for block in &function.blocks {
        for inst in &block.insts {
            let defs = inst.defs.iter().enumerate().map(|(index, def)| {
                let is_tied =
                    inst.tied_source(index).is_some() && !can_write(inst, index, subtarget);
                (def.temp(), def.bytes, def.fixed || is_tied, can_write(inst, index, subtarget))
            });
            let sources = (inst.srcs.iter().enumerate()).map(|(index, it)| {
                (it.temp(), it.bytes, it.fixed, can_read(inst, index, subtarget))
            });
            for (temp, bytes, is_bound, is_free) in defs.chain(sources) {
                let Some(temp) = temp else { continue };
                let (web, class) = (&mut webs[labels[temp.index()] as usize], function.class(temp));
                let (start, end) = profile.lives[temp.index()];
                web.life = (web.life.0.min(start), web.life.1.max(end));
                web.width = web.width.max(class.weight(&function.subtarget));
                web.meets_matrix |= inst.opcode.info().unit == Unit::Matrix;
                web.is_stuck |= is_bound || class.file() != File::Vector || class.bytes < 8;
                if !is_free || inst.is_copy() {
                    web.cost += block.frequency() * u64::from(bytes.div_ceil(4));
                }
            }
        }
    }
    webs
}

/// Returns whether anything moved.
pub fn take_matrices(function: &mut Function, liveness: &Liveness, budget: &Budget) -> bool {
    let room = budget.spare_accumulators() as i32 + budget.accumulators as i32;
    if budget.spare_accumulators() == 0 {
        return false;
    }
    let (mut profile, labels) = (Profile::new(function, liveness), join_webs(function));
    let mut webs = measure(function, &profile, &labels);
    let mut order: Vec<usize> =
        (0..webs.len()).filter(|&it| webs[it].meets_matrix && !webs[it].is_stuck).collect();
    // By the cost of each register that is freed, and of the time that it is freed for.
    order.sort_by_key(|&it| {
        let Web { cost, width, life: (start, end), .. } = webs[it];
        (u128::from(cost + 1) << 32) / (width as u128 * u128::from(end - start + 1))
    });
    for index in order {
        let Web { life, width, .. } = webs[index];
        let (covered, touched) = (profile.covered(life), profile.touched(life));
        if profile.most(covered.clone(), File::Vector) > budget.roomy_limit()
            && profile.most(touched.clone(), File::Accumulator) + width <= room
        {
            webs[index].is_taken = true;
            profile.add(covered, File::Vector, -width);
            profile.add(touched, File::Accumulator, width);
        }
    }
    let is_taken =
        |temp: Temp| labels.get(temp.index()).is_some_and(|&it| webs[it as usize].is_taken);
    let any = webs.iter().any(|web| web.is_taken);
    if any {
        rewrite(function, is_taken);
    }
    any
}

/// Puts every addend and result of a matrix instruction in accumulator registers. Callees keep none
/// of those, so a function with calls holds nothing there beyond the instruction.
pub fn take_sums(function: &mut Function, liveness: &Liveness, has_calls: bool) -> bool {
    let insts = function.blocks.iter().flat_map(|block| &block.insts);
    let results: Vec<Temp> =
        insts.filter(|it| is_matrix(it)).filter_map(|it| it.defs[0].temp()).collect();
    if results.is_empty() {
        return false;
    }
    let labels = join_webs(function);
    let mut webs = measure(function, &Profile::new(function, liveness), &labels);
    for result in results {
        let web = &mut webs[labels[result.index()] as usize];
        web.is_taken = !web.is_stuck && !has_calls;
    }
    rewrite(function, |temp| {
        labels.get(temp.index()).is_some_and(|&it| webs[it as usize].is_taken)
    });
    copy_remaining_sums(function);
    true
}

fn is_matrix(inst: &Inst) -> bool {
    inst.opcode.info().unit == Unit::Matrix
}

/// Gives the addends and results that are elsewhere copies of their own. A constant addend is a splat.
fn copy_remaining_sums(function: &mut Function) {
    const ADDEND: usize = 2;
    let mut insertions = Vec::new();
    for id in function.block_ids() {
        let mut insts = std::mem::take(&mut function.block_mut(id).insts);
        for (position, inst) in insts.iter_mut().enumerate().filter(|it| is_matrix(it.1)) {
            let (result, addend, loc) = (inst.defs[0], inst.srcs[ADDEND], inst.loc);
            let class = RegClass::new(Bank::Accumulator, result.bytes.into());
            let is_there = |function: &Function, temp: Option<Temp>| {
                temp.is_some_and(|it| function.class(it).bank == Bank::Accumulator)
            };
            if !is_there(function, addend.temp()) {
                let own = function.new_def(class);
                let fill = match addend.constant() {
                    Some(bits) => Inst::new(
                        op::P_CREATE_VECTOR,
                        &[own],
                        &vec![Operand::c32(bits as u32); class.dwords() as usize],
                    ),
                    None => Inst::new(op::P_PARALLELCOPY, &[own], &[addend]),
                };
                insertions.push((Point::new(id, position), Inst { loc, ..fill }));
                inst.srcs[ADDEND] = own.operand();
            }
            if let Some(temp) = result.temp().filter(|&it| !is_there(function, Some(it))) {
                let own = function.new_temp(class);
                inst.defs[0].set_temp(own);
                let copy = Inst::new(
                    op::P_PARALLELCOPY,
                    &[Def::from_temp(temp, result.bytes.into())],
                    &[function.operand(own)],
                );
                insertions.push((Point::new(id, position + 1), Inst { loc, ..copy }));
            }
        }
        function.block_mut(id).insts = insts;
    }
    insert_all(function, insertions);
}

fn rewrite(function: &mut Function, is_taken: impl Fn(Temp) -> bool) {
    for temp in (0..function.temps.len() as u32).map(Temp).filter(|&temp| is_taken(temp)) {
        function.temps[temp.index()].bank = Bank::Accumulator;
    }
    let (mut insertions, subtarget) = (Vec::new(), &{ function.subtarget });
    for id in function.block_ids() {
        let mut insts = std::mem::take(&mut function.block_mut(id).insts);
        for (position, inst) in insts.iter_mut().enumerate() {
            let loc = inst.loc;
            let mut copy = |position, def, source| {
                let copy = Inst { loc, ..Inst::new(op::P_PARALLELCOPY, &[def], &[source]) };
                insertions.push((Point::new(id, position), copy));
            };
            for index in 0..inst.srcs.len() {
                let source = inst.srcs[index];
                if source.temp().is_some_and(&is_taken) && !can_read(inst, index, subtarget) {
                    let (inner, bytes) = (u32::from(source.offset % 4), u32::from(source.bytes));
                    let mut dwords = source;
                    dwords.offset -= inner as u8;
                    dwords.bytes = (inner + bytes).next_multiple_of(4) as u8;
                    let def = function.new_def(RegClass::new(Bank::Vector, dwords.bytes.into()));
                    copy(position, def, dwords);
                    inst.srcs[index] = def.operand().slice(inner, bytes);
                }
            }
            for index in 0..inst.defs.len() {
                let def = inst.defs[index];
                if let Some(temp) =
                    def.temp().filter(|&it| is_taken(it) && !can_write(inst, index, subtarget))
                {
                    let own = function.new_temp(RegClass::new(Bank::Vector, def.bytes.into()));
                    inst.defs[index].set_temp(own);
                    copy(
                        position + 1,
                        Def::from_temp(temp, def.bytes.into()),
                        function.operand(own),
                    );
                }
            }
        }
        function.block_mut(id).insts = insts;
    }
    insert_all(function, insertions);
}
