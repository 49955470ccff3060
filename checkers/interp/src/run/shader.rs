//! Starts and ends the waves of a shader.

use wavec_device::memory::{Bits, Bytes};
use wavec_device::shader::{Draw, WaveExports, WaveStart};
use wavec_device::{low_mask, set_bits};
use wavec_ir::{Block, CallingConv, FuncId, Function, Intrinsic, Op, ParamFlags, Value};

use super::Run;
use crate::registers::{argument_types, from_dwords};
use crate::value::Scalars;
use crate::wave::{Frame, Stage, Wave};
use crate::{Fault, FaultKind, Result};

/// The high half that `function` gives its 32-bit constant pointers.
pub fn address_high(function: &Function) -> u32 {
    let mut attributes = function.attrs.other.iter();
    let Some((_, text)) = attributes.find(|it| &*it.0 == "amdgpu-32bit-address-high-bits") else {
        return 0;
    };
    text.strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16))
        .unwrap_or(0)
}

/// The lanes that `init.exec` starts with, wherever in the first block it stands.
fn initial_lanes(frame: &Frame<'_>) -> Result<Option<u64>> {
    for &inst in frame.function.insts(Block::ENTRY) {
        let operand = |index| frame.operand(inst, index, 0).need("the operand of `init.exec`");
        match frame.function[inst].op {
            Op::Intrinsic(Intrinsic::InitExec) => return Ok(Some(operand(0)? as u64)),
            Op::Intrinsic(Intrinsic::InitExecFromInput) => {
                return Ok(Some(low_mask((operand(0)? >> (operand(1)? & 31)) as u32 & 0x7f)));
            }
            _ => {}
        }
    }
    Ok(None)
}

impl<'m> Run<'_, 'm> {
    pub(super) fn start_shader_wave(
        &mut self,
        id: FuncId,
        draw: &Draw<'_>,
        start: &WaveStart,
    ) -> Result<Wave<'m>> {
        let (module, size) = (self.image.module, self.wave_size());
        let (function, is_pixel) = (&module[id], module[id].convention == CallingConv::Pixel);
        let refusal = |problem: &str| Fault::new(FaultKind::Launch, problem);
        if is_pixel != draw.shader.pixels.is_some() {
            return Err(refusal("a pixel shader needs `pixels`, and no other stage takes them"));
        }
        let stage = Stage {
            helpers: if is_pixel { !start.live } else { 0 },
            covered: start.live,
            parameters: Bytes::defined(draw.parameters(start)),
            ..Stage::default()
        };
        let mut wave = Wave {
            index: start.index,
            present: low_mask(size),
            mode: draw.shader.mode(),
            stage,
            ..Wave::default()
        };
        let mut frame = self.frame(id, &wave, start.live)?;
        let (in_sgprs, in_vgprs): (Vec<_>, Vec<_>) = (0..function.params.len())
            .partition(|&index| function.params[index].attrs.flags.contains(ParamFlags::INREG));
        let mut set = |parameters: &[usize], given: &[Vec<u32>], lanes: u64| {
            let mut given = given.iter();
            for &index in parameters {
                let mut value = Scalars::new();
                for ty in argument_types(&module.types, function.params[index].ty) {
                    let dwords = given
                        .next()
                        .ok_or_else(|| refusal("the launch gives too few arguments"))?;
                    value.extend(from_dwords(&module.types, ty, dwords));
                }
                set_bits(lanes).for_each(|lane| frame.set(Value::arg(index), lane, &value));
            }
            Ok::<_, Fault>(())
        };
        set(&in_sgprs, &draw.scalars(start, 0), low_mask(size))?;
        for lane in set_bits(start.present(size)) {
            set(&in_vgprs, &draw.vectors(start, lane), 1 << lane)?;
        }
        if let Some(lanes) = initial_lanes(&frame)? {
            frame.active = lanes & low_mask(size);
        } else if frame.plan.modes.has_helpers() {
            frame.active = start.present(size);
        }
        wave.frames.extend((frame.active != 0).then_some(frame));
        Ok(wave)
    }
}

/// All that a wave has sent by its end. An SGPR is defined only if all lanes return the same in it.
pub(super) fn sent(stage: Stage) -> WaveExports {
    let Stage { mut sent, returned, helpers, .. } = stage;
    let lanes = returned.keys().fold(0, |lanes, lane| lanes | 1 << lane) & !helpers;
    let Some(first) = set_bits(lanes).next() else { return sent };
    let agreed = |(index, &bits): (usize, &Bits)| match set_bits(lanes)
        .all(|lane| returned[&lane][0][index] == bits)
    {
        true => bits,
        false => Bits { undefined: 0xffff_ffff, ..bits },
    };
    let scalars: Vec<_> = returned[&first][0].iter().enumerate().map(agreed).collect();
    sent.return_registers(lanes, |lane| [&scalars[..], &returned[&lane][1]].concat());
    sent
}
