//! Branches, calls, barriers, exec and MODE updates, and the instructions that change no value.

use wavec_device::alu::{Mode, Operation, Settings};
use wavec_device::memory::Bits;
use wavec_mc::{Inst, Operand};
use wavec_target::PhysReg;

use super::Machine;
use super::operand::{read, write};
use crate::fault::{Fault, FaultKind};
use crate::object::image_base;
use crate::wave::{Status, UNDEFINED, Wave};

const HW_REG_MODE: u16 = 1;
const HW_REG_MEM_BASES: u16 = 15;
const HW_REG_SHADER_CYCLES: u16 = 29;
const HW_REG_SHADER_CYCLES_HI: u16 = 30;

#[derive(Clone, Copy, Debug)]
pub enum Control {
    Nothing,
    End,
    Message,
    Trap,
    Illegal,
    Branch,
    /// Branches if the one-bit register has this value.
    BranchIf(PhysReg, bool),
    GetPc,
    /// Jumps to `src0`, and leaves the return address in the def if there is one.
    Jump,
    Call,
    Barrier {
        signal: bool,
        wait: bool,
    },
    /// `exec = operation(src0, exec)`; the def gets the old exec, or else the new one.
    UpdateExec {
        operation: Operation,
        saves_old: bool,
    },
    GetRegister,
    SetRegister,
    /// Sets the four bits of MODE from this position.
    SetModeField(u32),
    Time,
    /// A reply from the rest of the chip, of which nothing is known.
    UnknownResult,
    MoveFromRelative,
    MoveToRelative,
    IndexOn,
    IndexOff,
}

impl Control {
    pub fn new(inst: &Inst) -> Option<Self> {
        let name = inst.opcode.name();
        Some(match name {
            "s_endpgm" | "s_endpgm_saved" => Self::End,
            "s_sendmsg" => Self::Message,
            "s_trap" | "s_sethalt" | "s_sendmsghalt" => Self::Trap,
            "s_code_end" | "v_illegal" => Self::Illegal,
            "s_branch" => Self::Branch,
            "s_cbranch_scc0" | "s_cbranch_scc1" => {
                Self::BranchIf(PhysReg::SCC, name.ends_with('1'))
            }
            "s_cbranch_vccz" | "s_cbranch_vccnz" => {
                Self::BranchIf(PhysReg::VCCZ, !name.ends_with("nz"))
            }
            "s_cbranch_execz" | "s_cbranch_execnz" => {
                Self::BranchIf(PhysReg::EXECZ, !name.ends_with("nz"))
            }
            "s_getpc_b64" => Self::GetPc,
            "s_setpc_b64" | "s_swappc_b64" => Self::Jump,
            "s_call_b64" => Self::Call,
            "s_barrier" => Self::Barrier { signal: true, wait: true },
            "s_barrier_signal" if inst.srcs[0].constant() == Some(0xffff_ffff) => {
                Self::Barrier { signal: true, wait: false }
            }
            "s_barrier_wait" if inst.mods.imm == 0xffff => {
                Self::Barrier { signal: false, wait: true }
            }
            "s_getreg_b32" => Self::GetRegister,
            "s_setreg_b32" | "s_setreg_imm32_b32" => Self::SetRegister,
            "s_round_mode" => Self::SetModeField(0),
            "s_denorm_mode" => Self::SetModeField(4),
            "s_memtime" | "s_memrealtime" => Self::Time,
            "s_sendmsg_rtn_b64" if inst.mods.imm & 0xff == 0x83 => Self::Time,
            "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" => Self::UnknownResult,
            "s_movrels_b32" | "s_movrels_b64" => Self::MoveFromRelative,
            "s_movreld_b32" | "s_movreld_b64" => Self::MoveToRelative,
            "s_set_gpr_idx_on" => Self::IndexOn,
            "s_set_gpr_idx_off" => Self::IndexOff,
            _ if changes_no_value(name) => Self::Nothing,
            _ => {
                let (saved, written) = (name.split_once("_saveexec"), name.split_once("_wrexec"));
                let (stem, ty) = saved.or(written)?;
                Self::UpdateExec {
                    operation: Operation::scalar(&format!("{}{ty}", &stem[2..]))?,
                    saves_old: saved.is_some(),
                }
            }
        })
    }
}

/// Waits, hints and cache control: memory here is coherent, and results are immediate.
fn changes_no_value(name: &str) -> bool {
    const NAMES: [&str; 21] = [
        "s_nop",
        "v_nop",
        "ds_nop",
        "v_pipeflush",
        "s_clause",
        "s_delay_alu",
        "s_setprio",
        "s_version",
        "s_wakeup",
        "s_incperflevel",
        "s_decperflevel",
        "s_set_inst_prefetch_distance",
        "s_icache_inv",
        "s_gl1_inv",
        "buffer_gl0_inv",
        "buffer_gl1_inv",
        "buffer_inv",
        "buffer_invl2",
        "buffer_wbl2",
        "global_inv",
        "s_buffer_prefetch_data",
    ];
    const PREFIXES: [&str; 8] = [
        "s_wait",
        "s_sleep",
        "s_dcache_",
        "s_prefetch_",
        "s_ttracedata",
        "s_atc_probe",
        "buffer_wbinv",
        "global_wb",
    ];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The register, first bit and width that `s_getreg` and `s_setreg` name.
fn hardware_field(imm: u16) -> (u16, u32, u32) {
    (imm & 63, u32::from(imm >> 6 & 31), u32::from(imm >> 11) + 1)
}

fn set_mode(wave: &mut Wave, shift: u32, width: u32, value: u64) {
    wave.mode = Mode(
        Bits::known(wave.mode.0.into()).with_field(shift, width, Bits::known(value)).value as u32,
    );
}

impl Machine<'_> {
    pub(super) fn control(
        &mut self,
        control: Control,
        inst: &Inst,
        wave: &mut Wave,
        offset: u64,
    ) -> Result<(), Fault> {
        let (def, imm) = (inst.defs[0], inst.mods.imm);
        let target = wave.pc.wrapping_add_signed(4 * i64::from(imm as i16));
        let next = Bits::known(image_base() + wave.pc);
        match control {
            Control::Nothing => {}
            Control::End => self.end(wave)?,
            Control::Message => self.send_message(inst, wave, offset),
            // Without a debugger, the debug trap returns at once.
            Control::Trap if inst.opcode.name() == "s_trap" && imm == 3 => {}
            Control::Trap => return Err(Fault::new(FaultKind::Trap, "the kernel traps or halts")),
            Control::Illegal => {
                return Err(Fault::new(FaultKind::IllegalInstruction, "execution reaches padding"));
            }
            Control::Branch => wave.pc = target,
            Control::BranchIf(condition, taken_on) => {
                if self.defined(wave.scalar(condition, 1), "the branch condition")?
                    == u64::from(taken_on)
                {
                    wave.pc = target;
                }
            }
            Control::GetPc => write(wave, def, 0, next),
            Control::Jump => {
                wave.pc = self
                    .defined(read(wave, inst.srcs[0], 0), "the jump's target")?
                    .wrapping_sub(image_base());
                write(wave, def, 0, next);
            }
            Control::Call => {
                wave.pc = target;
                write(wave, def, 0, next);
            }
            Control::Barrier { signal, wait } => {
                wave.barrier_signals += u64::from(signal);
                wave.status = if wait { Status::AtBarrier } else { Status::Running };
            }
            Control::UpdateExec { operation, saves_old } => {
                let bits = operation.result.bits;
                let (mask, old) = (
                    read(wave, inst.srcs[0], 0).field(0, bits),
                    wave.scalar(PhysReg::EXEC, bits / 32),
                );
                let new = operation.evaluate(
                    &Settings::default(),
                    [mask, old, Bits::default()],
                    Bits::default(),
                    0,
                );
                write(wave, def, 0, if saves_old { old } else { new.value });
                wave.set_scalar(PhysReg::EXEC, bits / 32, new.value);
                wave.scc = new.flag;
            }
            Control::GetRegister => {
                let (register, shift, width) = hardware_field(imm);
                write(wave, def, 0, hardware_register(wave, register).field(shift, width));
            }
            Control::SetRegister => {
                if let (HW_REG_MODE, shift, width) = hardware_field(imm) {
                    let value =
                        self.defined(read(wave, inst.srcs[0], 0).field(0, width), "the new mode")?;
                    set_mode(wave, shift, width, value);
                }
            }
            Control::SetModeField(shift) => set_mode(wave, shift, 4, imm.into()),
            Control::Time => write(wave, def, 0, Bits::known(wave.clock.cycles)),
            Control::UnknownResult => write(wave, def, 0, UNDEFINED),
            Control::MoveFromRelative => {
                let value = self
                    .relative(inst.srcs[0], wave)?
                    .map_or(UNDEFINED, |source| read(wave, source, 0));
                write(wave, def, 0, value);
            }
            Control::MoveToRelative => match self.relative(inst.srcs[0], wave)? {
                Some(destination) => write(wave, destination, 0, read(wave, inst.srcs[1], 0)),
                None if self.options.strict => {
                    return Err(Fault::new(
                        FaultKind::BeyondDescriptor,
                        "m0 moves the result past the SGPRs",
                    ));
                }
                None => {}
            },
            Control::IndexOn => {
                let m0 = wave.scalar(PhysReg::M0, 1).with_field(0, 8, read(wave, inst.srcs[0], 0));
                // Only the index and the operand set are read, so the rest need not be defined.
                let m0 = m0.with_field(12, 4, Bits::known(imm.into()));
                wave.set_scalar(PhysReg::M0, 1, Bits { undefined: m0.undefined & 0xff, ..m0 });
                wave.indexes_vgprs = true;
            }
            Control::IndexOff => wave.indexes_vgprs = false,
        }
        Ok(())
    }

    /// The SGPR that lies M0 registers after `base`, if the wave has it.
    fn relative(&self, base: Operand, wave: &Wave) -> Result<Option<Operand>, Fault> {
        let Operand::Reg(reg, bytes) = base else { return Ok(None) };
        let index = u64::from(reg.index())
            + self.defined(wave.scalar(PhysReg::M0, 1), "the register index in m0")?;
        let exists = index + u64::from(bytes / 4) <= u64::from(wave.counts.0[0]);
        Ok(exists.then(|| Operand::Reg(PhysReg::sgpr(index as u32), bytes)))
    }
}

fn hardware_register(wave: &Wave, register: u16) -> Bits {
    use wavec_device::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
    match register {
        HW_REG_MODE => Bits::known(wave.mode.0.into()),
        HW_REG_MEM_BASES => Bits::known((SHARED_APERTURE | PRIVATE_APERTURE >> 16).into()),
        HW_REG_SHADER_CYCLES => Bits::known(wave.clock.cycles).field(0, 32),
        HW_REG_SHADER_CYCLES_HI => Bits::known(wave.clock.cycles).field(32, 32),
        _ => UNDEFINED.field(0, 32),
    }
}
