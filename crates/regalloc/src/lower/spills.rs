//! The instructions that move a value to its slot and back.

use wavec_mir::{Inst, Operand};
use wavec_target::access::{Access, AddressSpace, AliasClass};
use wavec_target::{Bank, PhysReg, abi, op};

use super::{Emitter, reg};
use crate::Error;
use crate::spill::Area;

/// No pointer reaches a spill slot.
const SPILL_CLASS: AliasClass = AliasClass(u16::MAX);

/// The scalars that go to scratch at once. They and exec fit the lanes of either wave size.
const MOST_STAGED: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Store,
    Load,
}

impl Emitter {
    pub(super) fn spill_or_reload(&mut self, inst: &Inst) -> Result<(), Error> {
        let (direction, first, bytes) = match inst.opcode {
            op::P_SPILL => (Direction::Store, inst.srcs[0].reg, inst.srcs[0].bytes),
            _ if inst.defs[0].dead => return Ok(()),
            _ => (Direction::Load, inst.defs[0].reg, inst.defs[0].bytes),
        };
        let (slot, dwords) = (inst.mods.offset as u32, u32::from(bytes).div_ceil(4));
        if Area::of(inst) == Area::Scratch {
            let offset = self.first_spill_byte + 4 * slot;
            if !first.is_scalar() {
                return self.access_frame(direction, first, dwords, self.frame_base, offset);
            }
            return (0..dwords).step_by(MOST_STAGED as usize).try_for_each(|done| {
                let count = (dwords - done).min(MOST_STAGED);
                self.stage_scalars(direction, first.advance(4 * done), count, offset + 4 * done)
            });
        }
        for dword in 0..dwords {
            let value = first.advance(4 * dword);
            let accumulator = PhysReg::agpr(self.first_spill_accumulator + slot + dword);
            match (Area::of(inst), direction) {
                (Area::Lanes, _) => self.access_lane(direction, value, slot + dword),
                (_, Direction::Store) => {
                    _ = self.emit(op::V_ACCVGPR_WRITE_B32, &[(accumulator, 4)], &[reg(value, 4)])
                }
                (_, Direction::Load) => {
                    _ = self.emit(op::V_ACCVGPR_READ_B32, &[(value, 4)], &[reg(accumulator, 4)])
                }
            }
        }
        Ok(())
    }

    /// Moves scalars to or from scratch as the first lanes of one VGPR, whatever exec is. Exec waits
    /// in the lanes after them, since the scratch SGPRs may be needed for the address.
    fn stage_scalars(
        &mut self,
        direction: Direction,
        first: PhysReg,
        dwords: u32,
        offset: u32,
    ) -> Result<(), Error> {
        let (lane, mask_bytes) = (self.staging_lane, self.subtarget.mask_bytes());
        let vgpr = self.lane_vgprs[(lane / self.subtarget.wave_size()) as usize];
        self.access_lanes(Direction::Store, PhysReg::EXEC, mask_bytes / 4, lane + dwords);
        if direction == Direction::Store {
            self.access_lanes(direction, first, dwords, lane);
        }
        let mut active = Operand::c32((1 << dwords) - 1);
        active.bytes = mask_bytes as u8;
        self.set_exec(active);
        self.access_frame(direction, vgpr, 1, self.frame_base, offset)?;
        self.access_lanes(Direction::Load, self.scratch.sgpr, mask_bytes / 4, lane + dwords);
        self.set_exec(reg(self.scratch.sgpr, mask_bytes));
        if direction == Direction::Load {
            self.access_lanes(direction, first, dwords, lane);
        }
        Ok(())
    }

    fn access_lanes(&mut self, direction: Direction, first: PhysReg, dwords: u32, lane: u32) {
        for dword in 0..dwords {
            self.access_lane(direction, first.advance(4 * dword), lane + dword);
        }
    }

    pub(super) fn access_lane(&mut self, direction: Direction, value: PhysReg, lane: u32) {
        let wave_size = self.subtarget.wave_size();
        let (vgpr, lane) =
            (self.lane_vgprs[(lane / wave_size) as usize], Operand::c32(lane % wave_size));
        // `v_readlane` cannot write M0.
        let through = if value == PhysReg::M0 { self.scratch.sgpr } else { value };
        match direction {
            Direction::Store => {
                self.emit(op::V_WRITELANE_B32, &[(vgpr, 4)], &[reg(value, 4), lane, reg(vgpr, 4)])
            }
            Direction::Load => {
                self.emit(op::V_READLANE_B32, &[(through, 4)], &[reg(vgpr, 4), lane])
            }
        };
        if direction == Direction::Load && through != value {
            self.emit(op::S_MOV_B32, &[(value, 4)], &[reg(through, 4)]);
        }
    }

    /// Moves `dwords` registers to or from the bytes at `base` plus `offset`.
    pub(super) fn access_frame(
        &mut self,
        direction: Direction,
        first: PhysReg,
        dwords: u32,
        base: Option<PhysReg>,
        offset: u32,
    ) -> Result<(), Error> {
        const STORES: [wavec_target::Opcode; 4] = [
            op::SCRATCH_STORE_B32,
            op::SCRATCH_STORE_B64,
            op::SCRATCH_STORE_B96,
            op::SCRATCH_STORE_B128,
        ];
        const LOADS: [wavec_target::Opcode; 4] = [
            op::SCRATCH_LOAD_B32,
            op::SCRATCH_LOAD_B64,
            op::SCRATCH_LOAD_B96,
            op::SCRATCH_LOAD_B128,
        ];
        debug_assert!(first.bank() != Bank::Scalar);
        if first.bank() == Bank::Accumulator && self.subtarget.has_separate_accumulators() {
            return (0..dwords).try_for_each(|done| {
                self.stage_accumulator(direction, first.advance(4 * done), base, offset + 4 * done)
            });
        }
        let (address, offset) = self.frame_address(base, offset, 4 * dwords);
        // As a buffer, scratch interleaves the lanes dword by dword.
        let is_buffer = !self.subtarget.has_architected_scratch();
        let (widest, resource) = (if is_buffer { 1 } else { 4 }, reg(abi::SCRATCH_RESOURCE, 16));
        for done in (0..dwords).step_by(widest as usize) {
            let (count, value) = ((dwords - done).min(widest), first.advance(4 * done));
            let (index, bytes) = (count as usize - 1, 4 * count);
            let inst = match direction {
                Direction::Store if is_buffer => {
                    let sources = [Operand::OFF, resource, address, reg(value, bytes)];
                    self.emit(op::BUFFER_STORE_B32, &[], &sources)
                }
                Direction::Load if is_buffer => {
                    let sources = [Operand::OFF, resource, address];
                    self.emit(op::BUFFER_LOAD_B32, &[(value, bytes)], &sources)
                }
                Direction::Store => {
                    self.emit(STORES[index], &[], &[Operand::OFF, address, reg(value, bytes)])
                }
                Direction::Load => {
                    self.emit(LOADS[index], &[(value, bytes)], &[Operand::OFF, address])
                }
            };
            inst.mods.offset = (offset + 4 * done) as i32;
            let (space, class) = (AddressSpace::Scratch, SPILL_CLASS);
            inst.payload = wavec_mir::Payload::Access(Access {
                space,
                class,
                bytes: bytes as u8,
                align_log2: 2,
                ..Access::default()
            });
        }
        Ok(())
    }

    fn stage_accumulator(
        &mut self,
        direction: Direction,
        value: PhysReg,
        base: Option<PhysReg>,
        offset: u32,
    ) -> Result<(), Error> {
        let vgpr = self.scratch.vgpr;
        if direction == Direction::Store {
            self.emit(op::V_ACCVGPR_READ_B32, &[(vgpr, 4)], &[reg(value, 4)]);
        }
        self.access_frame(direction, vgpr, 1, base, offset)?;
        if direction == Direction::Load {
            self.emit(op::V_ACCVGPR_WRITE_B32, &[(value, 4)], &[reg(vgpr, 4)]);
        }
        Ok(())
    }

    /// A scalar address, and an offset from it that leaves room for `bytes` more.
    fn frame_address(&mut self, base: Option<PhysReg>, offset: u32, bytes: u32) -> (Operand, u32) {
        let reach = *self.subtarget.offset_range(wavec_target::Format::Scratch).end() as u32;
        let (address, saved_scc) = (self.scratch.sgpr, self.scratch.sgpr.advance(4));
        let reaches = |from: u32| from <= offset && offset + bytes <= from + reach;
        if let Some((_, from)) =
            self.held_address.filter(|it| it.0 == base && reaches(it.1) && !reaches(0))
        {
            return (reg(address, 4), offset - from);
        }
        // Neighbours on either side can then use the same address.
        let from = offset.saturating_sub(reach / 2) & !3;
        let scaled = Operand::c32(from << self.subtarget.stack_scale_log2());
        match base {
            Some(base) if reaches(0) => return (reg(base, 4), offset),
            None if reaches(0) && self.subtarget.has_architected_scratch() => {
                return (Operand::OFF, offset);
            }
            None if reaches(0) => return (Operand::c32(0), offset),
            None => _ = self.emit(op::S_MOV_B32, &[(address, 4)], &[scaled]),
            Some(base) => {
                self.emit(
                    op::S_CSELECT_B32,
                    &[(saved_scc, 4)],
                    &[Operand::c32(1), Operand::c32(0)],
                );
                self.emit(op::S_ADD_U32, &[(address, 4)], &[reg(base, 4), scaled]);
                self.emit(op::S_CMP_LG_U32, &[], &[reg(saved_scc, 4), Operand::c32(0)]);
            }
        }
        self.held_address = Some((base, from));
        (reg(address, 4), offset - from)
    }
}
