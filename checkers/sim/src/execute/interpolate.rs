//! Interpolation: the instructions that read attributes from LDS, and from gfx11 on those that
//! take them from the lanes of a quad.

use wavec_device::alu::{Operation, Settings, Type};
use wavec_device::float::Rounding;
use wavec_device::lanes::whole_quads;
use wavec_device::memory::Bits;
use wavec_device::shader::interpolation::{self, Parameter};
use wavec_device::{set_bits, sign_extend};
use wavec_mc::Inst;
use wavec_target::{Generation, PhysReg};

use super::Machine;
use super::operand::{Destination, Rest, Source, read};
use crate::fault::{Fault, FaultKind};
use crate::wave::{UNDEFINED, Wave};

/// Where one term of `slope * weight + base` comes from.
#[derive(Clone, Copy, Debug)]
enum Term {
    Lds(Parameter),
    /// This source, in the lane itself.
    Own(usize),
    /// This source, in the lane of the quad that a parameter load gave the parameter.
    InQuad(usize, Parameter),
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Step { terms: [Term; 3], operation: Operation },
    Move,
    LoadParameters,
    LoadDirect,
}

#[derive(Clone, Debug)]
pub struct Interpolation {
    inst: Inst,
    kind: Kind,
}

impl Interpolation {
    pub fn new(inst: &Inst) -> Option<Self> {
        use {Parameter::*, Term::*};
        let (f16, f32) = (Type::F16, Type::F32);
        let step = |terms, slope, base, result| {
            Some(Kind::Step { terms, operation: interpolation::step(slope, base, result)? })
        };
        let (first, second) =
            ([InQuad(0, P10), Own(1), InQuad(2, P0)], [InQuad(0, P20), Own(1), Own(2)]);
        let kind = match inst.opcode.name() {
            "v_interp_p1_f32" => step([Lds(P10), Own(0), Lds(P0)], f32, f32, f32)?,
            "v_interp_p2_f32_vintrp" => step([Lds(P20), Own(0), Own(1)], f32, f32, f32)?,
            "v_interp_p1ll_f16" => step([Lds(P10), Own(0), Lds(P0)], f16, f16, f32)?,
            "v_interp_p1lv_f16" => step([Lds(P10), Own(0), Own(1)], f16, f16, f32)?,
            "v_interp_p2_f16" | "v_interp_p2_legacy_f16" => {
                step([Lds(P20), Own(0), Own(1)], f16, f32, f16)?
            }
            "v_interp_p10_f32" => step(first, f32, f32, f32)?,
            "v_interp_p2_f32" => step(second, f32, f32, f32)?,
            "v_interp_p10_f16_f32" | "v_interp_p10_rtz_f16_f32" => step(first, f16, f16, f32)?,
            "v_interp_p2_f16_f32" | "v_interp_p2_rtz_f16_f32" => step(second, f16, f32, f16)?,
            "v_interp_mov_f32" => Kind::Move,
            "lds_param_load" => Kind::LoadParameters,
            "lds_direct_load" => Kind::LoadDirect,
            _ => return None,
        };
        Some(Self { inst: *inst, kind })
    }

    /// The half that the instruction reads from LDS.
    fn lds_shift(&self) -> u32 {
        16 * u32::from(self.inst.mods.imm >> 8 & 1)
    }

    fn source(&self, index: usize, bits: u32, is_beside_lds: bool) -> Source {
        let (mods, sign) = (self.inst.mods, 1 << (bits - 1));
        let has = |set: u8| u64::from(set >> index & 1);
        let mut source = Source::new(self.inst.srcs[index], bits);
        if bits == 16 {
            source.shift |=
                if is_beside_lds { self.lds_shift() } else { 16 * has(mods.op_sel) as u32 };
        }
        Source { clear: sign * has(mods.abs), flip: sign * has(mods.neg), ..source }
    }
}

impl Machine<'_> {
    pub(super) fn interpolate(
        &mut self,
        this: &Interpolation,
        wave: &mut Wave,
    ) -> Result<(), Fault> {
        let (inst, name) = (&this.inst, this.inst.opcode.name());
        let reads_lds = !matches!(this.kind, Kind::Step { terms: [Term::InQuad(..), ..], .. });
        let m0 = if reads_lds && wave.exec() != 0 {
            self.defined(wave.scalar(PhysReg::M0, 1), "the attributes' place in m0")? as u32
        } else {
            0
        };
        let parameter = |which: Option<Parameter>, lane| {
            which.map_or(UNDEFINED, |which| {
                self.lds.read_padded(which.address(m0, lane, u32::from(inst.mods.imm & 0xff)), 4)
            })
        };
        let (mut values, mut lanes, mut bits) = ([UNDEFINED; 64], wave.exec(), 32);
        match this.kind {
            Kind::Move => {
                let which = inst.srcs[0].constant().and_then(Parameter::moved);
                set_bits(lanes).for_each(|lane| values[lane] = parameter(which, lane));
            }
            Kind::LoadParameters => {
                lanes = whole_quads(lanes);
                set_bits(lanes)
                    .for_each(|lane| values[lane] = parameter(Parameter::loaded(lane), lane));
            }
            Kind::LoadDirect => {
                let Some((address, bytes, signed)) = interpolation::direct_load(m0) else {
                    return Err(Fault::new(
                        FaultKind::IllegalInstruction,
                        "m0 names no type for the direct load",
                    ));
                };
                let extend =
                    |bits| if signed { sign_extend(bits, 8 * bytes as u32) as u64 } else { bits };
                (lanes, values) =
                    (whole_quads(lanes), [self.lds.read_padded(address, bytes).map(extend); 64]);
            }
            Kind::Step { terms, operation } => {
                let mode = match () {
                    () if name.contains("_rtz_") => {
                        interpolation::rounding_all(wave.mode, Rounding::TowardZero)
                    }
                    () if name.ends_with("_f16") => interpolation::rounding_as_halves(wave.mode),
                    () => wave.mode,
                };
                let output_scale = [0, 1, 2, -1][usize::from(inst.mods.omod & 3)];
                let settings =
                    Settings { mode, clamp: inst.mods.clamp, output_scale, ..Settings::default() };
                for lane in set_bits(lanes) {
                    let sources = std::array::from_fn(|at| {
                        let width = operation.sources[at].bits;
                        let from = |index, lane| {
                            this.source(index, width, reads_lds).modify(read(
                                wave,
                                inst.srcs[index],
                                lane,
                            ))
                        };
                        match terms[at] {
                            Term::Lds(which) if width == 16 => {
                                parameter(Some(which), lane).field(this.lds_shift(), 16)
                            }
                            Term::Lds(which) => parameter(Some(which), lane),
                            Term::Own(index) => from(index, lane),
                            Term::InQuad(index, which) => from(index, lane & !3 | which as usize),
                        }
                    });
                    values[lane] = operation.evaluate(&settings, sources, Bits::default(), 0).value;
                }
                bits = operation.result.bits;
            }
        }
        if let Some(reg) = inst.defs[0].reg() {
            let clears =
                self.subtarget.generation() <= Generation::Gfx8 || name.contains("_legacy_");
            let shift = (8 * reg.byte())
                | if bits == 16 { 16 * u32::from(inst.mods.op_sel >> 3 & 1) } else { 0 };
            Destination { reg, shift, bits, rest: if clears { Rest::Zero } else { Rest::Keep } }
                .scatter(wave, 0, lanes, &values);
        }
        Ok(())
    }
}
