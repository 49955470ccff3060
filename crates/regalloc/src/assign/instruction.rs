//! Assigns one instruction without moving any other value, where that is possible.

use smallvec::SmallVec;
use wavec_mir::*;
use wavec_target::{Flags, PhysReg, Unit, op};

use super::{Address, Assigner};
use crate::Error;
use crate::affinity::accumulated_source;
use crate::copy::for_each_part;
use crate::regset::RegSet;

/// What an attempt has changed, so that it can be undone.
#[derive(Default)]
struct Attempt {
    placed: SmallVec<[Temp; 4]>,
    /// Registers that hold a copy of a fixed source.
    borrowed: SmallVec<[(File, Address, u32); 2]>,
    released_sources: bool,
}

/// Whether the def needs a register from this pass.
#[inline]
pub(super) fn needs_register(inst: &Inst, def: &Def) -> bool {
    def.temp().is_some() && !(def.dead && inst.is_copy())
}

impl Assigner<'_> {
    pub(super) fn assign_instruction(&mut self, inst: &mut Inst) -> Result<(), Error> {
        let is_hard = matches!(inst.opcode, op::P_CALL | op::P_INLINE_ASM)
            || self.stress && self.position % 5 == 3;
        if !is_hard && self.try_plain(inst) {
            return Ok(());
        }
        let mut attempt = Attempt::default();
        if is_hard || self.try_without_moving(inst, &mut attempt).is_none() {
            self.undo(inst, attempt);
            self.repack(inst)?;
        }
        if inst.opcode == op::P_CALL {
            let held = self.banks[File::LinearVector as usize].file.used;
            self.linear_across_calls = self.linear_across_calls | held;
        }
        self.finish(inst);
        Ok(())
    }

    /// The common case: no constraint, no copy, and at most one result.
    #[inline]
    fn try_plain(&mut self, inst: &mut Inst) -> bool {
        if inst.defs.len() > 1 || inst.is_copy() || inst.has_constraints(&self.function.subtarget) {
            return false;
        }
        for source in inst.srcs.as_mut_slice() {
            if let Some(temp) = source.temp() {
                source.reg = self.reg(temp).advance(source.offset.into());
                if source.kill {
                    self.release(temp);
                }
            }
        }
        if let Some(&def) = inst.defs.first()
            && let Some(temp) = def.temp()
        {
            let Some(address) = self.choose(temp, def.keeps_rest, self.addend_place(inst, temp))
            else {
                self.undo(inst, Attempt { released_sources: true, ..Attempt::default() });
                return false;
            };
            self.occupy(temp, address);
        }
        self.finish(inst);
        true
    }

    #[inline]
    fn addend_place(&self, inst: &Inst, result: Temp) -> Option<Address> {
        let addend = accumulated_source(inst).filter(|it| it.reg.bank() == self.class(result).bank);
        addend.map(|addend| addend.reg.byte_address())
    }

    fn undo(&mut self, inst: &Inst, attempt: Attempt) {
        self.moves.clear();
        attempt.placed.iter().for_each(|&temp| self.release(temp));
        for (file, address, bytes) in attempt.borrowed {
            self.banks[file as usize].file.release(address, bytes);
        }
        if attempt.released_sources {
            let killed = inst.srcs.iter().filter(|source| source.kill).filter_map(Operand::temp);
            killed.for_each(|temp| self.occupy(temp, self.address(temp)));
        }
    }

    fn place(&mut self, temp: Temp, address: Address, attempt: &mut Attempt) {
        self.occupy(temp, address);
        attempt.placed.push(temp);
    }

    #[inline]
    fn try_without_moving(&mut self, inst: &mut Inst, attempt: &mut Attempt) -> Option<()> {
        for source in inst.srcs.iter_mut().filter(|source| !source.fixed) {
            if let Some(temp) = source.temp() {
                source.reg = self.reg(temp).advance(source.offset.into());
            }
        }
        if inst.has_constraints(&self.function.subtarget) {
            self.place_constrained(inst, attempt)?;
        } else {
            self.release_sources(inst, attempt);
        }
        if inst.is_copy() {
            self.place_copies_in_place(inst, attempt);
        }
        let keeps_rest = inst.is_copy();
        for def in &inst.defs {
            let Some(temp) = def.temp().filter(|_| needs_register(inst, def)) else { continue };
            if !attempt.placed.contains(&temp) {
                let second_best = self.addend_place(inst, temp);
                let address = self.choose(temp, keeps_rest || def.keeps_rest, second_best)?;
                self.place(temp, address, attempt);
            }
        }
        Some(())
    }

    #[inline]
    fn release_sources(&mut self, inst: &Inst, attempt: &mut Attempt) {
        attempt.released_sources = true;
        for temp in inst.srcs.iter().filter(|source| source.kill).filter_map(Operand::temp) {
            self.release(temp);
        }
    }

    /// Places fixed, tied and early-clobber operands, and releases the dying sources.
    fn place_constrained(&mut self, inst: &mut Inst, attempt: &mut Attempt) -> Option<()> {
        for source in inst.srcs.iter().filter(|source| source.fixed) {
            let Some(temp) = source.temp() else { continue };
            let (file, address) = (self.class(temp).file(), source.reg.byte_address());
            if self.address(temp) + u32::from(source.offset) != address {
                let (bank, bytes) =
                    (&mut self.banks[file as usize], u32::from(source.bytes).next_multiple_of(4));
                bank.file.is_free(address, bytes).then_some(())?;
                bank.file.occupy(temp, address, bytes);
                attempt.borrowed.push((file, address, bytes));
                self.moves.push(self.move_of(temp, *source, address));
            }
        }
        let mut late = SmallVec::<[(Temp, Address); 2]>::new();
        for index in 0..inst.defs.len() {
            let (def, Some(result)) = (inst.defs[index], inst.defs[index].temp()) else { continue };
            let fixed = def.fixed.then(|| def.reg.byte_address());
            let overwritten = inst.overwritten_source(self.function, index);
            let tied = overwritten.and_then(|it| Some((it, inst.srcs[it], inst.srcs[it].temp()?)));
            if let Some((_, source, _)) =
                tied.filter(|&(it, ..)| self.can_overwrite(inst, index, it, &late))
            {
                late.push((result, source.reg.byte_address()));
            } else if tied.is_some() || inst.is_early_clobber(index, &self.function.subtarget) {
                let is_free = |&address: &Address| {
                    self.bank(self.class(result)).file.is_free(address, def.bytes.max(4).into())
                };
                let address = if def.fixed {
                    fixed.filter(is_free)
                } else {
                    self.choose(result, false, None)
                }?;
                self.place(result, address, attempt);
                if let Some((source_index, source, temp)) = tied {
                    (!source.fixed).then_some(())?;
                    self.moves.push(self.move_of(temp, source, address));
                    inst.srcs[source_index].reg = self.reg(result);
                }
            } else {
                late.extend(fixed.map(|address| (result, address)));
            }
        }
        self.release_sources(inst, attempt);
        for (file, address, bytes) in attempt.borrowed.drain(..) {
            self.banks[file as usize].file.release(address, bytes);
        }
        for (temp, address) in late {
            let class = self.class(temp);
            self.bank(class).file.is_free(address, class.dwords() * 4).then_some(())?;
            self.place(temp, address, attempt);
        }
        // A write outside SSA must hit no live value, and no result must be put under it.
        let mut writes = inst.defs.iter().filter(|def| def.temp().is_none());
        writes
            .all(|def| def.reg >= PhysReg::EXEC && def.reg.is_scalar() || def.reg == PhysReg::NULL)
            .then_some(())
    }

    /// Whether def `index` can simply take the register of the source that it is tied to.
    fn can_overwrite(
        &self,
        inst: &Inst,
        index: usize,
        source: usize,
        taken: &[(Temp, Address)],
    ) -> bool {
        let (def, operand) = (inst.defs[index], inst.srcs[source]);
        let readers = || inst.srcs.iter().filter(|other| other.temp() == operand.temp()).count();
        let alignment =
            def.temp().map_or(4, |temp| self.class(temp).alignment(&self.function.subtarget));
        operand.kill
            && (!def.fixed || def.reg == operand.reg)
            && (def.fixed || operand.reg < PhysReg::VCC || !operand.reg.is_scalar())
            && operand.reg.byte_address().is_multiple_of(alignment.max(4))
            && taken.iter().all(|&(_, address)| address != operand.reg.byte_address())
            && (!inst.is_early_clobber(index, &self.function.subtarget) || readers() == 1)
    }

    /// Leaves the results of a copy where most of their bytes already are.
    fn place_copies_in_place(&mut self, inst: &Inst, attempt: &mut Attempt) {
        // Each def, a place for it, and how many of its bytes are there.
        let mut candidates = SmallVec::<[(usize, Address, u32); 8]>::new();
        for_each_part(inst, |index, offset, source| {
            let files = source
                .temp()
                .zip(inst.defs[index].temp())
                .map(|(a, b)| [a, b].map(|it| self.class(it).file()));
            let address = source.reg.byte_address().checked_sub(offset);
            if let Some(address) =
                address.filter(|_| source.kill && files.is_some_and(|[a, b]| a == b))
            {
                match candidates
                    .iter_mut()
                    .rev()
                    .take(8)
                    .find(|it| (it.0, it.1) == (index, address))
                {
                    Some(candidate) => candidate.2 += u32::from(source.bytes),
                    None => candidates.push((index, address, source.bytes.into())),
                }
            }
        });
        if inst.opcode == op::P_CREATE_VECTOR {
            candidates.sort_by_key(|&(.., bytes)| std::cmp::Reverse(bytes));
        }
        for (index, address, _) in candidates {
            let def = inst.defs[index];
            let Some(temp) = def.temp().filter(|_| !def.fixed) else { continue };
            if def.dead {
                self.mark_busy(self.class(temp), address);
            } else if attempt.placed.last() != Some(&temp) && self.fits(temp, address, true) {
                self.place(temp, address, attempt);
            }
        }
    }

    fn follow_loads(&mut self, inst: &Inst) {
        let loading = &mut self.banks[File::Vector as usize].loading;
        let dwords = |reg: PhysReg, bytes: u8| match reg.bank() {
            wavec_target::Bank::Vector => RegSet::range(reg.index(), u32::from(bytes).div_ceil(4)),
            _ => RegSet::EMPTY,
        };
        if !loading.is_empty() {
            let read = inst.srcs.iter().filter_map(|it| Some(dwords(it.register()?, it.bytes)));
            *loading = read.fold(*loading, |left, read| left - read);
        }
        if let (Unit::Vmem, [result]) = (inst.opcode.info().unit, &inst.defs[..]) {
            *loading = *loading | dwords(result.reg, result.bytes);
        }
    }

    fn mark_busy(&mut self, class: RegClass, address: Address) {
        let busy = &mut self.banks[class.file() as usize].busy[0];
        (address / 4..address / 4 + class.dwords()).for_each(|index| busy.insert(index));
    }

    /// Writes the results' registers, and frees those that nothing reads.
    #[inline]
    fn finish(&mut self, inst: &mut Inst) {
        let info = inst.opcode.info();
        let is_copy = inst.is_copy();
        for def in &mut inst.defs {
            let Some(temp) = def.temp().filter(|_| !(def.dead && is_copy)) else { continue };
            if !def.fixed {
                def.reg = self.reg(temp);
            }
            if def.bytes < 4 && (is_copy || def.keeps_rest && !self.function.subtarget.has_true16())
            {
                def.keeps_rest =
                    self.bank(self.class(temp)).file.owners(def.reg.index()).count() > 1;
            }
            self.settle_in_group(temp);
            if def.dead {
                self.release(temp);
                if info.has(Flags::LOADS) {
                    self.mark_busy(self.class(temp), self.address(temp));
                }
            }
        }
        if self.function.blocks.len() > 1 && info.unit != Unit::Pseudo {
            self.follow_loads(inst);
        }
        let is_valu = info.unit == Unit::Valu || inst.opcode == op::P_PARALLELCOPY;
        if is_valu && self.function.subtarget.has_vopd() {
            let result = inst.defs.first().filter(|def| def.bytes == 4 && !def.reg.is_scalar());
            self.last_dual = result.map(|def| def.reg.index());
        } else if info.has(Flags::LOADS | Flags::STORES) && info.unit != Unit::Lds {
            // Overwriting these soon would end a clause, or wait for a wide store's data.
            let may_replay = self.function.subtarget.may_replay();
            for source in inst.srcs.iter().filter(|source| source.kill && may_replay) {
                source
                    .temp()
                    .into_iter()
                    .for_each(|temp| self.mark_busy(self.class(temp), self.address(temp)));
            }
        }
    }
}
