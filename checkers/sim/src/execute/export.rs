//! How results leave a shader: exports, messages, the return to an epilogue, and the wave's end.

use wavec_device::memory::Bits;
use wavec_device::set_bits;
use wavec_device::shader::Export;
use wavec_mc::Inst;
use wavec_target::{Generation, PhysReg, Switches};

use super::operand::read;
use super::{Machine, Store};
use crate::fault::{Fault, FaultKind};
use crate::wave::{Status, Wave};

/// What the hardware is set up to expect of a shader.
#[derive(Clone, Copy, Debug)]
pub struct ShaderState {
    /// Where the shader's code ends.
    pub epilogue: u64,
    /// How many SGPRs and VGPRs the epilogue takes.
    pub returns: [u8; 2],
    pub is_pixel: bool,
    pub awaits_done: bool,
}

impl Machine<'_> {
    fn without_helpers(&self, wave: &Wave, action: &str) -> Result<(), Fault> {
        match set_bits(wave.exec() & wave.helpers).next().filter(|_| self.options.strict) {
            Some(lane) => {
                Err(Fault::new(FaultKind::HelperLane, format!("a lane without a pixel {action}"))
                    .in_lane(lane))
            }
            None => Ok(()),
        }
    }

    fn note_undefined(&mut self, wave: &Wave, offset: u64, is_undefined: impl Fn(usize) -> bool) {
        let lane = set_bits(wave.exec()).find(|&lane| is_undefined(lane));
        let store = lane.map(|lane| Store { offset, group: self.group, wave: wave.index, lane });
        self.undefined.export = self.undefined.export.or(store);
    }

    pub(super) fn export(
        &mut self,
        inst: &Inst,
        wave: &mut Wave,
        offset: u64,
    ) -> Result<(), Fault> {
        let (has, generation) =
            (|switch| inst.mods.switches.contains(switch), self.subtarget.generation());
        let Some(shader) = self.shader else {
            return Err(Fault::new(FaultKind::Export, "only a shader can export"));
        };
        if generation >= Generation::Gfx11 && has(Switches::VM) {
            return Err(Fault::new(FaultKind::Unsupported, "the simulator lacks exports by row"));
        } else if wave.sent.is_done && self.options.strict {
            return Err(Fault::new(
                FaultKind::Export,
                "an export follows the one that said `done`",
            ));
        }
        self.without_helpers(wave, "exports")?;
        let export = Export {
            target: inst.mods.imm.into(),
            enabled: (0..4)
                .fold(0, |set, index| set | u8::from(!inst.srcs[index].is_off()) << index),
            is_compressed: has(Switches::COMPR),
            is_done: has(Switches::DONE),
            says_valid: has(Switches::VM),
        };
        let mut sent = std::mem::take(&mut wave.sent);
        let channel = |lane, index: usize| match read(wave, inst.srcs[index], lane) {
            pair if export.is_compressed => pair.field(16 * (index as u32 % 2), 16),
            whole => whole,
        };
        self.note_undefined(wave, offset, |lane| {
            (0..4).any(|index| channel(lane, index).undefined != 0)
        });
        sent.export(export, wave.exec(), channel);
        if shader.is_pixel {
            sent.settle_pixels(export, wave.exec(), generation);
        }
        wave.sent = sent;
        Ok(())
    }

    pub(super) fn send_message(&mut self, inst: &Inst, wave: &mut Wave, offset: u64) {
        if self.shader.is_some() {
            let m0 = wave.scalar(PhysReg::M0, 1);
            if wave.sent.message(inst.mods.imm.into(), m0, self.subtarget.generation()) {
                self.note_undefined(wave, offset, |_| m0.undefined != 0);
            }
        }
    }

    pub fn return_to_epilogue(&mut self, wave: &mut Wave) -> Result<(), Fault> {
        let [sgprs, vgprs] = self.shader.map_or([0; 2], |shader| shader.returns).map(u32::from);
        self.without_helpers(wave, "goes on to the epilogue")?;
        let mut sent = std::mem::take(&mut wave.sent);
        let registers = |lane| -> Vec<Bits> {
            let scalars = (0..sgprs).map(|index| wave.scalar(PhysReg::sgpr(index), 1));
            scalars
                .chain((0..vgprs).map(|index| wave.dword(PhysReg::vgpr(0), index, lane)))
                .collect()
        };
        self.note_undefined(wave, wave.pc, |lane| {
            registers(lane).iter().any(|bits| bits.undefined != 0)
        });
        sent.return_registers(wave.exec(), registers);
        (wave.sent, wave.status) = (sent, Status::Ended);
        Ok(())
    }

    pub(super) fn end(&self, wave: &mut Wave) -> Result<(), Fault> {
        if self.options.strict && !wave.sent.is_done && self.shader.is_some_and(|it| it.awaits_done)
        {
            return Err(Fault::new(
                FaultKind::Export,
                "a pixel wave ends without an export that says `done`",
            ));
        }
        wave.status = Status::Ended;
        Ok(())
    }
}
