//! Turns phis, copies, spills and edge markers into machine instructions, and lays out the frame.

mod copies;
mod frame;
mod spills;

use wavec_mir::*;
use wavec_target::{Opcode, PhysReg, Subtarget, abi, op};

use crate::assign::Assignment;
use crate::budget::Budget;
use crate::convention::{callee_saved, kept_for_caller};
use crate::copy::{Shuffle, for_each_part};
use crate::regset::RegSet;
use crate::spill::{Area, Spills};
use crate::{Allocation, Error, partial};
pub use copies::Move;

/// Registers that hold nothing between instructions.
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    /// The first of a pair.
    pub sgpr: PhysReg,
    /// The null register if no copy of the function can need one.
    pub vgpr: PhysReg,
    /// For cycles through separate accumulator registers, whose every move needs the VGPR. Otherwise the null register.
    pub accumulator: PhysReg,
}

/// Appends instructions to the block being rebuilt.
struct Emitter {
    subtarget: Subtarget,
    out: Vec<Inst>,
    loc: u32,
    scratch: Scratch,
    /// The registers of each bank that the code names.
    touched: [RegSet; 3],
    /// The first VGPR of the linear temporaries.
    linear_base: u32,
    /// The VGPRs whose lanes hold scalars.
    lane_vgprs: Vec<PhysReg>,
    staging_lane: u32,
    first_spill_accumulator: u32,
    /// Where the frame starts, unless at address zero, and where the spill slots start in it.
    frame_base: Option<PhysReg>,
    first_spill_byte: u32,
    /// The base and the offset of the address that the scratch SGPR holds.
    held_address: Option<(Option<PhysReg>, u32)>,
    sequencer: copies::Sequencer,
    verify: bool,
}

fn reg(reg: PhysReg, bytes: u32) -> Operand {
    Operand::from_reg(reg, bytes)
}

pub fn run(
    function: &mut Function,
    budget: &Budget,
    spills: &Spills,
    assignment: Assignment,
    verify: bool,
) -> Result<Allocation, Error> {
    let Assignment { shuffles, touched, linear_base } = assignment;
    let frame = frame::Frame::new(function, budget, &touched);
    let mut emitter = Emitter::new(
        function,
        budget,
        (&touched, linear_base),
        spills.dwords[Area::Lanes as usize] + frame.lanes(),
        verify,
    )?;
    emitter.staging_lane = spills.staging_lane;
    emitter.frame_base = frame.base();
    emitter.first_spill_byte = function.frame_bytes.next_multiple_of(4);
    if spills.dwords[Area::Scratch as usize] != 0 {
        function.frame_bytes = emitter.first_spill_byte + 4 * spills.dwords[Area::Scratch as usize];
    }
    let mut shuffles = &shuffles[..];
    for id in function.block_ids() {
        let own;
        (own, shuffles) =
            shuffles.split_at(shuffles.iter().take_while(|it| it.point.block == id).count());
        let Function { blocks, temps, .. } = function;
        emitter.lower_block(temps, &mut blocks[id.index()].insts, own)?;
    }
    frame.finish(function, &mut emitter, spills.dwords[Area::Lanes as usize])?;
    let [scalars, vectors, accumulators] = emitter.touched;
    Ok(Allocation {
        sgprs: (scalars & RegSet::below(PhysReg::VCC.index())).end(),
        vgprs: vectors.end(),
        accumulators: accumulators.end(),
        uses_vcc: scalars.overlaps_range(PhysReg::VCC.index(), 2),
        raised_cap: budget.raised_cap,
        ..Allocation::default()
    })
}

/// Whether an instruction only makes a constant, which a later one may have made again.
fn is_unused_move(inst: &Inst) -> bool {
    matches!(inst.opcode, op::V_MOV_B32 | op::S_MOV_B32 | op::S_MOV_B64 | op::S_MOVK_I32)
        && inst.defs[0].dead
}

impl Emitter {
    /// Finds the registers that assignment left for this phase.
    fn new(
        function: &Function,
        budget: &Budget,
        (touched, linear_base): (&[RegSet; 4], u32),
        lanes: u32,
        verify: bool,
    ) -> Result<Self, Error> {
        let subtarget = function.subtarget;
        let exhausted = || Error::new("no register is left for copies and spills");
        let mut touched = *touched;
        for index in touched[File::LinearVector as usize].iter() {
            touched[File::Vector as usize].insert(linear_base + index);
        }
        let untouched = |file: File, end| {
            let free = RegSet::below(end) - touched[file as usize];
            if budget.follows_convention {
                free - kept_for_caller(budget.conventions, file)
            } else {
                free
            }
        };
        let mut scalars = untouched(File::Scalar, subtarget.addressable_sgprs());
        if budget.follows_convention {
            scalars = scalars - RegSet::range(30, 4);
        }
        if !subtarget.has_architected_scratch() {
            scalars = scalars - RegSet::range(abi::SCRATCH_RESOURCE.index(), 4);
        }
        let sgpr = PhysReg::sgpr(scalars.first_run(2, 2).ok_or_else(exhausted)?);
        let mut vectors = !touched[File::Vector as usize];
        let mut vgpr = PhysReg::NULL;
        if budget.traits.needs_scratch_vgpr {
            vgpr = PhysReg::vgpr(untouched(File::Vector, 256).first().ok_or_else(exhausted)?);
            vectors.remove(vgpr.index());
        }
        if budget.traits.has_calls {
            vectors = vectors & callee_saved(File::Vector);
        }
        let count = lanes.div_ceil(subtarget.wave_size()) as usize;
        let lane_vgprs: Vec<_> = vectors.iter().take(count).map(PhysReg::vgpr).collect();
        if lane_vgprs.len() != count {
            return Err(exhausted());
        }
        let unused = (!touched[File::Accumulator as usize])
            .first()
            .filter(|_| subtarget.has_separate_accumulators());
        let accumulator = unused.map_or(PhysReg::NULL, PhysReg::agpr);
        Ok(Emitter {
            subtarget,
            out: Vec::new(),
            loc: 0,
            scratch: Scratch { sgpr, vgpr, accumulator },
            touched: [
                touched[File::Scalar as usize],
                touched[File::Vector as usize],
                touched[File::Accumulator as usize],
            ],
            linear_base,
            lane_vgprs,
            staging_lane: 0,
            first_spill_accumulator: touched[File::Accumulator as usize].end(),
            frame_base: None,
            first_spill_byte: 0,
            held_address: None,
            sequencer: copies::Sequencer::default(),
            verify,
        })
    }

    fn emit(&mut self, opcode: Opcode, defs: &[(PhysReg, u32)], srcs: &[Operand]) -> &mut Inst {
        let mut inst = Inst::new(opcode, &[], srcs);
        inst.loc = self.loc;
        for &(reg, bytes) in defs {
            inst.defs.push(Def::from_reg(reg, bytes));
            self.held_address.take_if(|_| reg.is_scalar());
            let touched = &mut self.touched[reg.bank() as usize];
            *touched = *touched | RegSet::range(reg.index(), bytes.div_ceil(4));
        }
        self.out.push(inst);
        let last = self.out.len() - 1;
        &mut self.out[last]
    }

    /// The operation for a lane mask, out of its 32-bit and 64-bit forms.
    fn for_mask(&self, forms: [Opcode; 2]) -> Opcode {
        forms[usize::from(self.subtarget.is_wave64())]
    }

    fn exec(&self) -> (PhysReg, u32) {
        (PhysReg::EXEC, self.subtarget.mask_bytes())
    }

    fn set_exec(&mut self, mask: Operand) {
        self.emit(self.for_mask([op::S_MOV_B32, op::S_MOV_B64]), &[self.exec()], &[mask]);
    }

    /// Where a temporary's register really is: linear VGPRs were numbered from zero.
    fn relocated(&self, temps: &[RegClass], temp: Option<Temp>, reg: PhysReg) -> PhysReg {
        let is_linear = temp.is_some_and(|temp| temps[temp.index()].linear_vgpr);
        if is_linear { reg.advance(self.linear_base * 4) } else { reg }
    }

    fn lower_block(
        &mut self,
        temps: &[RegClass],
        insts: &mut Vec<Inst>,
        mut shuffles: &[Shuffle],
    ) -> Result<(), Error> {
        let subtarget = self.subtarget;
        let needs_sdwa = |inst: &Inst| {
            subtarget.has_sdwa()
                && partial::is_partial(inst)
                && partial::has_sdwa_form(temps, inst, &subtarget)
        };
        let is_final = |inst: &Inst| match inst.opcode.is_pseudo() {
            true => inst.opcode.has(wavec_target::Flags::BRANCH),
            false => !is_unused_move(inst) && !needs_sdwa(inst),
        };
        if shuffles.is_empty() && self.linear_base == 0 && insts.iter().all(is_final) {
            return Ok(());
        }
        self.out.reserve(insts.len() + 2 * shuffles.len());
        let mut moves = Vec::new();
        let mut edge_begin: Option<(usize, usize)> = None;
        for (mut inst, index) in insts.drain(..).zip(0..) {
            self.loc = inst.loc;
            while let Some((shuffle, rest)) =
                shuffles.split_first().filter(|it| it.0.point.index == index)
            {
                moves.clear();
                moves.extend(
                    shuffle
                        .moves
                        .iter()
                        .map(|&(def, source)| self.move_to(temps, def, 0, source, true)),
                );
                self.copy(&moves)?;
                shuffles = rest;
            }
            if self.linear_base != 0 && !inst.is_copy() {
                inst.defs
                    .iter_mut()
                    .for_each(|it| it.reg = self.relocated(temps, it.temp(), it.reg));
                inst.srcs
                    .iter_mut()
                    .for_each(|it| it.reg = self.relocated(temps, it.temp(), it.reg));
            }
            match inst.opcode {
                _ if inst.is_copy() => {
                    moves.clear();
                    for_each_part(&inst, |index, offset, source| {
                        let (def, is_only_part) =
                            (inst.defs[index], inst.opcode != op::P_CREATE_VECTOR);
                        moves.extend(
                            (!def.dead)
                                .then(|| self.move_to(temps, def, offset, source, is_only_part)),
                        );
                    });
                    self.copy(&moves)?;
                }
                op::P_PHI | op::P_LINEAR_PHI | op::P_UNDEF | op::P_END_LINEAR_VGPR => {}
                op::P_SPILL | op::P_RELOAD => self.spill_or_reload(&inst)?,
                op::P_EDGE_BEGIN => {
                    let start = self.out.len();
                    self.begin_edge(&inst);
                    edge_begin = Some((start, self.out.len()));
                }
                op::P_EDGE_END => match edge_begin.filter(|&(_, end)| end == self.out.len()) {
                    Some((start, _)) => self.out.truncate(start),
                    None => self.set_exec(inst.srcs[0]),
                },
                _ if is_unused_move(&inst) => {}
                _ => {
                    if needs_sdwa(&inst) {
                        partial::select_halves(&mut inst);
                    }
                    // A callee may change any scratch register, and the stack pointer is written outside SSA.
                    let is_opaque = matches!(inst.opcode, op::P_CALL | op::P_INLINE_ASM);
                    self.held_address
                        .take_if(|_| is_opaque || inst.defs.iter().any(|it| it.temp().is_none()));
                    self.out.push(inst)
                }
            }
        }
        // Back into the block's own buffer: fresh memory is slower than the copy.
        wavec_mir::make_room(insts, self.out.len());
        insts.append(&mut self.out);
        self.held_address = None;
        Ok(())
    }

    fn move_to(
        &self,
        temps: &[RegClass],
        def: Def,
        offset: u32,
        mut source: Operand,
        is_only_part: bool,
    ) -> Move {
        source.reg = self.relocated(temps, source.temp(), source.reg);
        Move {
            to: self.relocated(temps, def.temp(), def.reg).advance(offset),
            source,
            owns_dword: is_only_part && def.bytes <= 4 && def.reg.byte() == 0 && !def.keeps_rest,
            all_lanes: def.temp().is_some_and(|temp| temps[temp.index()].linear_vgpr),
        }
    }

    fn begin_edge(&mut self, inst: &Inst) {
        let (saved, mut lanes) = ((inst.defs[0].reg, self.subtarget.mask_bytes()), inst.srcs[0]);
        let mut opcode = self.for_mask([op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64]);
        if inst.mods.imm == 1 {
            let inverted =
                self.for_mask([op::S_AND_NOT0_SAVEEXEC_B32, op::S_AND_NOT0_SAVEEXEC_B64]);
            if inverted.is_available(&self.subtarget) {
                opcode = inverted;
            } else {
                self.emit(self.for_mask([op::S_NOT_B32, op::S_NOT_B64]), &[saved], &[lanes]);
                lanes = reg(saved.0, saved.1);
            }
        }
        self.emit(opcode, &[saved], &[lanes]);
    }
}
