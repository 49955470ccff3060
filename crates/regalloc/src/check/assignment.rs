//! Proves that every source reads the value that it names.
//!
//! The state maps each byte of each register and spill slot to the bytes of temporaries that it is
//! known to equal. Moves, spills and reloads carry these names along. On an edge, a phi's old name is
//! removed everywhere, and added wherever its source is. Where paths meet, only what holds on all of
//! them is kept, so a value from an earlier iteration never passes for the present one. States only
//! shrink, so they settle, and what is left holds on every path. Each CFG is checked on its own, with
//! the registers that live on it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use wavec_mir::*;
use wavec_target::{Bank, Flags, PhysReg, op};

use super::state::{Cell, Name, Names, State};
use crate::Error;
use crate::convention::kept_by_callees;
use crate::copy::Shuffle;

struct Checker<'a> {
    function: &'a Function,
    linear: bool,
    /// The VGPR that linear register zero is.
    linear_base: u32,
    shuffles: FxHashMap<(BlockId, u32), Vec<&'a Shuffle>>,
    /// The phis that spilling took out of each block.
    memory_phis: FxHashMap<BlockId, Vec<&'a Inst>>,
    /// Every name that a slot has had on any path. A phi with none of them leaves the slots alone.
    in_slots: RefCell<FxHashSet<Name>>,
}

pub fn check_assignment(
    function: &Function,
    shuffles: &[Shuffle],
    memory_phis: &[(BlockId, Inst)],
    linear_base: u32,
) -> Result<(), Error> {
    for inst in function.blocks.iter().flat_map(|block| &block.insts).filter(|inst| !inst.is_phi())
    {
        check_constraints(function, inst).map_err(|what| fault(inst, what))?;
    }
    let mut checker = Checker {
        function,
        linear: false,
        linear_base,
        shuffles: FxHashMap::default(),
        memory_phis: FxHashMap::default(),
        in_slots: RefCell::default(),
    };
    for shuffle in shuffles {
        checker
            .shuffles
            .entry((shuffle.point.block, shuffle.point.index))
            .or_default()
            .push(shuffle);
    }
    memory_phis
        .iter()
        .for_each(|(block, phi)| checker.memory_phis.entry(*block).or_default().push(phi));
    checker.run()?;
    checker.linear = true;
    checker.run()
}

fn fault(inst: &Inst, what: impl std::fmt::Display) -> Error {
    Error::at(
        inst,
        format!("internal error: after register allocation, at {}, {what}", inst.opcode),
    )
}

fn check_constraints(function: &Function, inst: &Inst) -> Result<(), &'static str> {
    let subtarget = &function.subtarget;
    for (index, def) in
        inst.defs.iter().enumerate().filter(|(_, def)| !(def.dead && inst.is_copy()))
    {
        let Some(class) = def.temp().map(|temp| function.class(temp)) else { continue };
        let tied = inst.tied_source(index).map(|it| inst.srcs[it]).filter(|it| it.temp().is_some());
        let overlaps = |(place, source): (usize, &Operand)| {
            let is_same_file =
                source.temp().is_some_and(|it| function.class(it).file() == class.file());
            let (ours, theirs) =
                (def.reg.dwords(def.bytes.into()), source.reg.dwords(source.bytes.into()));
            let is_accumulator =
                inst.opcode.info().unit == wavec_target::Unit::Matrix && place == 2;
            let may_be_same =
                ours == theirs && (is_accumulator || inst.tied_source(index) == Some(place));
            is_same_file && ours.start < theirs.end && theirs.start < ours.end && !may_be_same
        };
        if def.reg.bank() != class.bank
            || !def.fixed && !def.reg.byte_address().is_multiple_of(class.alignment(subtarget))
        {
            return Err("a result is in the wrong bank or misaligned");
        } else if tied.is_some_and(|source| source.reg != def.reg) {
            return Err("a tied source is not in its result's register");
        } else if inst.is_early_clobber(index, subtarget)
            && inst.srcs.iter().enumerate().any(overlaps)
        {
            return Err("an early-clobber result overlaps a source");
        }
    }
    Ok(())
}

/// What byte `byte` of a source should be.
fn name_of(source: &Operand, byte: u8) -> Option<Name> {
    let constant = source.constant().map(|bits| bits.checked_shr(8 * u32::from(byte)).unwrap_or(0));
    (constant.map(|bits| Name::Constant(bits as u8)))
        .or(source.temp().map(|it| Name::Byte(it, source.offset + byte)))
}

impl Checker<'_> {
    fn run(&self) -> Result<(), Error> {
        let mut entries: Vec<Option<State>> = vec![None; self.function.blocks.len()];
        entries[0] = Some(State::default());
        let mut pending = BTreeSet::from([BlockId(0)]);
        let mut edges = FxHashMap::default();
        let (mut may_run_again, mut earliest) = (vec![false; entries.len()], BlockId(u32::MAX));
        for id in self.function.block_ids().rev() {
            let block = self.function.block(id);
            edges.extend(block.preds_in(self.linear).iter().map(|&pred| (pred, id)).zip(0..));
            earliest = block.succs_in(self.linear).iter().copied().fold(earliest, BlockId::min);
            may_run_again[id.index()] = earliest <= id;
        }
        // States only shrink, so a fault that shows before they settle is still one afterwards.
        while let Some(id) = pending.pop_first() {
            // Only a state that a later round may have to be compared with is kept.
            let (block, entry) = (self.function.block(id), &mut entries[id.index()]);
            let is_kept = block.preds_in(self.linear).len() > 1 && may_run_again[id.index()];
            let mut state = if is_kept { entry.clone() } else { entry.take() }.unwrap_or_default();
            self.run_block(id, &mut state)?;
            let succs = block.succs_in(self.linear);
            for (&succ, mut arriving) in succs.iter().zip(std::iter::repeat_n(state, succs.len())) {
                self.cross_edge(edges.get(&(id, succ)).copied(), succ, &mut arriving);
                let has_changed = match &mut entries[succ.index()] {
                    Some(known) => known.meet(&arriving),
                    unknown => unknown.replace(arriving).is_none(),
                };
                pending.extend(has_changed.then_some(succ));
            }
        }
        Ok(())
    }

    fn file(&self, temp: Option<Temp>, reg: PhysReg) -> File {
        temp.map_or(File::of_bank(reg.bank()), |temp| self.function.class(temp).file())
    }

    /// The cell for byte `byte` of an operand, if it is on the graph being checked.
    fn cell(&self, temp: Option<Temp>, reg: PhysReg, byte: u8) -> Option<Cell> {
        let file = self.file(temp, reg);
        (file.is_linear() == self.linear)
            .then_some((file as u8, reg.byte_address() + u32::from(byte)))
    }

    fn read(&self, state: &State, source: &Operand, byte: u8) -> Names {
        match source.temp() {
            Some(temp) => {
                self.cell(Some(temp), source.reg, byte).map(|it| state.get(it)).unwrap_or_default()
            }
            None => name_of(source, byte).into_iter().collect(),
        }
    }

    /// The writes of one def, whose bytes get `names`.
    fn write(&self, def: &Def, names: impl Fn(u8) -> Names, writes: &mut Vec<(Cell, Names)>) {
        if def.reg == PhysReg::NULL {
            return;
        }
        // Ordinary and linear VGPRs are the same registers.
        let (address, base) = (def.reg.byte_address(), 4 * self.linear_base);
        let twin = match (self.file(def.temp(), def.reg), self.linear) {
            (File::Vector, true) => Some((File::LinearVector, address.wrapping_sub(base))),
            (File::LinearVector, false) => Some((File::Vector, address + base)),
            _ => None,
        };
        if let Some((file, first)) = twin {
            let cells = (0..def.bytes).map(|byte| (file as u8, first.wrapping_add(byte.into())));
            writes.extend(cells.map(|cell| (cell, Names::new())));
        }
        if def.bytes < 4 && !def.keeps_rest {
            let rest = (0..4).filter_map(|byte| self.cell(def.temp(), def.reg.whole(), byte));
            writes.extend(rest.map(|cell| (cell, Names::new())));
        }
        writes.extend(
            (0..def.bytes)
                .filter_map(|byte| Some((self.cell(def.temp(), def.reg, byte)?, names(byte)))),
        );
    }

    fn run_block(&self, id: BlockId, state: &mut State) -> Result<(), Error> {
        let mut writes = Vec::new();
        for (inst, index) in self.function.block(id).insts.iter().zip(0..) {
            for shuffle in self.shuffles.get(&(id, index)).into_iter().flatten() {
                for (def, source) in &shuffle.moves {
                    self.write(def, |byte| self.read(state, source, byte), &mut writes);
                }
                writes.drain(..).for_each(|(cell, names)| state.set(cell, names));
            }
            if !inst.is_phi() {
                self.run_inst(inst, state, &mut writes)?;
                writes.drain(..).for_each(|(cell, names)| state.set(cell, names));
            }
        }
        Ok(())
    }

    fn run_inst(
        &self,
        inst: &Inst,
        state: &mut State,
        writes: &mut Vec<(Cell, Names)>,
    ) -> Result<(), Error> {
        let slot =
            |byte: u8| (4 + inst.mods.imm as u8, inst.mods.offset as u32 * 4 + u32::from(byte));
        match (inst.opcode, &inst.defs[..], &inst.srcs[..]) {
            (op::P_SPILL, _, [source]) => {
                let bytes = (0..source.bytes.max(4))
                    .filter(|_| self.cell(source.temp(), source.reg, 0).is_some());
                writes.extend(bytes.map(|byte| (slot(byte), self.read(state, source, byte))));
                self.in_slots.borrow_mut().extend(writes.iter().flat_map(|(_, names)| names));
                return Ok(());
            }
            (op::P_RELOAD, [def], _) => {
                self.write(def, |byte| state.get(slot(byte)), writes);
                return Ok(());
            }
            _ => {}
        }
        for source in inst
            .srcs
            .iter()
            .filter(|it| it.temp().is_some() && self.cell(it.temp(), it.reg, 0).is_some())
        {
            for (byte, name) in
                (0..source.bytes).filter_map(|byte| Some((byte, name_of(source, byte)?)))
            {
                if !self.read(state, source, byte).contains(&name) {
                    return Err(fault(
                        inst,
                        format_args!("{:?} does not hold {name:?}", source.reg),
                    ));
                }
            }
        }
        if inst.opcode == op::P_CALL {
            let is_kept = |(file, byte): Cell| {
                kept_by_callees(self.function.conventions, File::ALL[usize::from(file)])
                    .contains(byte / 4)
            };
            state.update(
                |area| usize::from(area) < File::ALL.len(),
                |cell, _| (!is_kept(cell)).then(Names::new),
            );
        } else if inst.opcode.has(Flags::WRITES_SCC) || inst.opcode == op::P_EDGE_BEGIN {
            state.set((Bank::Scalar as u8, PhysReg::SCC.byte_address()), Names::new());
        }
        // Unread results go last, so that they spoil any other that they overlap.
        let (live, dead) = (
            inst.defs.iter().filter(|it| !it.dead),
            inst.defs.iter().filter(|it| it.dead && !inst.is_copy()),
        );
        for def in live.chain(dead) {
            let constant = inst.srcs.first().filter(|it| {
                inst.opcode == op::P_PARALLELCOPY && inst.defs.len() == 1 && it.temp().is_none()
            });
            let names = |byte| match def.temp() {
                Some(temp) => [Name::Byte(temp, byte)]
                    .into_iter()
                    .chain(constant.and_then(|it| name_of(it, byte)))
                    .collect(),
                None => Names::new(),
            };
            self.write(def, names, writes);
        }
        Ok(())
    }

    /// `edge` is its place among the predecessors of `to`.
    fn cross_edge(&self, edge: Option<usize>, to: BlockId, state: &mut State) {
        let (block, Some(edge)) = (self.function.block(to), edge) else { return };
        let in_memory = self.memory_phis.get(&to).into_iter().flatten().copied();
        let phis = block
            .phis()
            .iter()
            .chain(in_memory)
            .filter(|it| (it.opcode == op::P_LINEAR_PHI) == self.linear);
        let (mut results, mut renames, mut undefined) =
            (FxHashSet::default(), FxHashMap::<Name, Names>::default(), Vec::new());
        let mut result_names = Vec::new();
        for (def, source) in
            phis.map(|phi| (phi.defs[0], phi.srcs[edge])).filter(|(def, _)| !def.dead)
        {
            let Some(temp) = def.temp() else { continue };
            results.insert(temp);
            result_names.extend((0..def.bytes).map(|byte| Name::Byte(temp, byte)));
            for byte in 0..def.bytes {
                match name_of(&source, byte).filter(|_| byte < source.bytes) {
                    Some(name) => renames.entry(name).or_default().push(Name::Byte(temp, byte)),
                    None => undefined.extend(
                        self.cell(Some(temp), def.reg, byte).map(|it| (it, Name::Byte(temp, byte))),
                    ),
                }
            }
        }
        if results.is_empty() {
            return;
        }
        let is_result = |name: &Name| matches!(name, Name::Byte(temp, _) if results.contains(temp));
        let mut in_slots = self.in_slots.borrow_mut();
        let spilled = renames.iter().filter(|(name, _)| in_slots.contains(*name));
        let new: Vec<Name> = spilled.flat_map(|(_, new)| new).copied().collect();
        let has_slots = !new.is_empty() || result_names.iter().any(|name| in_slots.contains(name));
        in_slots.extend(new);
        state.update(
            |area| has_slots || usize::from(area) < File::ALL.len(),
            |_, names| {
                let new = names.iter().filter_map(|name| renames.get(name)).flatten();
                let changes = names.iter().any(is_result) || new.clone().next().is_some();
                changes
                    .then(|| names.iter().filter(|it| !is_result(it)).chain(new).copied().collect())
            },
        );
        undefined.into_iter().for_each(|(cell, name)| state.set(cell, smallvec![name]));
    }
}
