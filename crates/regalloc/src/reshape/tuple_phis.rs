//! Carries a matrix result, or an indexed array, through phis as one tuple, where selection cut it
//! into dwords.
//!
//! A tuple is spilled, moved and given a bank as a whole, so it never has to be gathered again.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavec_mir::*;
use wavec_target::{Unit, op};

use crate::copy::for_each_part;
use crate::edit::{Point, insert_all};

/// Each round follows results round one more level of loops.
const MAX_ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    None,
    Tuple,
    /// This dword of a tuple.
    Part(Temp, u8),
    /// Put together from all of another tuple.
    Same(Temp),
}

/// Phis of one block, by their places in it, that become one.
struct Group {
    block: BlockId,
    result: Def,
    phis: SmallVec<[usize; 8]>,
}

struct Joiner {
    roles: Vec<Role>,
    groups: Vec<Group>,
}

fn updates_tuple(inst: &Inst) -> bool {
    inst.opcode.info().unit == Unit::Matrix || inst.opcode == op::P_INDEXED_WRITE
}

pub fn join(function: &mut Function) {
    if function.blocks.len() == 1 || function.temps.iter().all(|class| class.bytes < 16) {
        return;
    }
    let insts = || function.blocks.iter().flat_map(|block| &block.insts);
    if !insts().any(updates_tuple) {
        return;
    }
    let mut joiner = Joiner { roles: vec![Role::None; function.temps.len()], groups: Vec::new() };
    insts().for_each(|inst| joiner.note_parts(function, inst));
    for _ in 0..MAX_ROUNDS {
        let found = joiner.groups.len();
        function.block_ids().for_each(|id| joiner.find_groups(function, id));
        if joiner.groups.len() == found {
            break;
        }
    }
    if !joiner.groups.is_empty() {
        joiner.rewrite(function);
    }
}

impl Joiner {
    fn role(&self, temp: Option<Temp>) -> Role {
        temp.and_then(|temp| self.roles.get(temp.index()).copied()).unwrap_or(Role::None)
    }

    fn part(&self, source: &Operand) -> Option<(Temp, u8)> {
        match self
            .role(source.temp().filter(|_| source.bytes == 4 && source.offset.is_multiple_of(4)))
        {
            Role::Tuple => Some((source.temp()?, source.offset / 4)),
            Role::Part(tuple, dword) => Some((tuple, dword)),
            _ => None,
        }
    }

    /// The tuple that `sources` are all of, in order.
    fn whole(&self, function: &Function, sources: &[Operand]) -> Option<Temp> {
        let (tuple, _) = self.part(sources.first()?)?;
        let is_in_order =
            sources.iter().zip(0..).all(|(it, at)| self.part(it) == Some((tuple, at)));
        (is_in_order && function.class(tuple).dwords() as usize == sources.len()).then_some(tuple)
    }

    fn note_parts(&mut self, function: &Function, inst: &Inst) {
        if updates_tuple(inst) {
            inst.defs
                .iter()
                .take(1)
                .filter_map(Def::temp)
                .for_each(|it| self.roles[it.index()] = Role::Tuple);
        } else if matches!(inst.opcode, op::P_EXTRACT_VECTOR | op::P_SPLIT_VECTOR) {
            for_each_part(inst, |index, _, source| {
                let result =
                    inst.defs[index].temp().filter(|&it| function.class(it) == RegClass::V1);
                if let (Some(result), Some((tuple, dword))) = (result, self.part(&source)) {
                    self.roles[result.index()] = Role::Part(tuple, dword);
                }
            });
        }
    }

    fn find_groups(&mut self, function: &mut Function, id: BlockId) {
        let count = function.block(id).phis().len();
        for edge in 0..function.block(id).logical_preds.len() {
            let mut partial = FxHashMap::<Temp, SmallVec<[Option<usize>; 8]>>::default();
            for index in 0..count {
                let phi = &function.block(id).insts[index];
                if phi.opcode != op::P_PHI || self.role(phi.defs[0].temp()) != Role::None {
                    continue;
                }
                let Some((tuple, dword)) = self.part(&phi.srcs[edge]) else { continue };
                let class = function.class(tuple);
                let found =
                    partial.entry(tuple).or_insert(smallvec![None; class.dwords() as usize]);
                found[usize::from(dword)] = Some(index);
                let Some(phis) = found.iter().copied().collect::<Option<SmallVec<_>>>() else {
                    continue;
                };
                partial.remove(&tuple);
                let whole = function.new_temp(class);
                self.roles.push(Role::Tuple);
                let group =
                    Group { block: id, result: Def::from_temp(whole, class.bytes.into()), phis };
                for (&phi, dword) in group.phis.iter().zip(0..) {
                    let old = function.block(id).insts[phi].defs[0].temp();
                    old.iter().for_each(|it| self.roles[it.index()] = Role::Part(whole, dword));
                }
                self.groups.push(group);
            }
        }
    }

    fn rewrite(mut self, function: &mut Function) {
        let (mut splits, mut others) = (Vec::new(), Vec::new());
        for Group { block, result, phis } in &self.groups {
            let mut phi = Inst::new(op::P_PHI, &[*result], &[]);
            phi.loc = function.block(*block).insts[phis[0]].loc;
            for edge in 0..function.block(*block).logical_preds.len() {
                let insts = &function.block(*block).insts;
                let parts: Vec<Operand> = phis.iter().map(|&it| insts[it].srcs[edge]).collect();
                phi.srcs.push(match self.whole(function, &parts) {
                    Some(tuple) => function.operand(tuple),
                    None => {
                        let class = function.class(result.temp().unwrap_or(Temp(0)));
                        let def = function.new_def(class);
                        let gather = Inst::new(op::P_CREATE_VECTOR, &[def], &parts);
                        let pred = function.block(*block).logical_preds[edge];
                        let point = Point::end_of(function, pred, false);
                        others.push((point, Inst { loc: phi.loc, ..gather }));
                        def.operand()
                    }
                });
            }
            let mut split = Inst::new(op::P_SPLIT_VECTOR, &[], &[result.operand()]);
            split.defs.extend(phis.iter().map(|&it| function.block(*block).insts[it].defs[0]));
            splits.push((Point::after(function, *block, 0), Inst { loc: phi.loc, ..split }));
            others.push((Point::new(*block, 0), phi));
        }
        splits.append(&mut others);
        insert_all(function, splits);
        for inst in function.blocks.iter().flat_map(|block| &block.insts) {
            if inst.opcode == op::P_CREATE_VECTOR
                && let Some(result) = inst.defs[0].temp().filter(|it| it.index() < self.roles.len())
                && let Some(tuple) = self.whole(function, &inst.srcs)
                && function.class(tuple) == function.class(result)
            {
                self.roles[result.index()] = Role::Same(tuple);
            }
        }
        for block in &mut function.blocks {
            block.insts.retain_mut(|inst| {
                for source in &mut inst.srcs {
                    if let Role::Same(tuple) = self.role(source.temp()) {
                        source.set_temp(tuple);
                    }
                }
                match self.role(inst.defs.first().and_then(Def::temp)) {
                    Role::Part(..) => !inst.is_phi(),
                    role => !matches!(role, Role::Same(_)),
                }
            });
        }
    }
}
