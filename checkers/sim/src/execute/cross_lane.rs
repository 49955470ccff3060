//! The instructions that move whole dwords between lanes or registers.

use wavec_device::lanes::{permlane16, swizzle};
use wavec_device::memory::Bits;
use wavec_device::set_bits;
use wavec_mc::Inst;

use super::operand::{Destination, Lanes, Rest, Source, read, write};
use crate::wave::{UNDEFINED, Wave};

#[derive(Clone, Copy, Debug)]
pub enum CrossLane {
    ReadFirst,
    Read,
    Write,
    /// `cross` reads the other row of a pair; with `variable`, each lane has its own select.
    Permute16 {
        cross: bool,
        variable: bool,
    },
    Permute64,
    /// Exchanges two registers of this many bits.
    Swap(u32),
    /// Exchanges the odd groups of this many lanes of one register with the even ones of another.
    SwapGroups(usize),
    Swizzle,
    Push,
    Pull {
        from_inactive: bool,
    },
}

/// `value`, all undefined if the choice of its lane was.
fn chosen_by(selector: Bits, value: Bits) -> Bits {
    if selector.undefined == 0 { value } else { Bits { undefined: !0, ..value } }
}

impl CrossLane {
    pub fn new(inst: &Inst) -> Option<Self> {
        Some(match inst.opcode.name() {
            "v_readfirstlane_b32" => Self::ReadFirst,
            "v_readlane_b32" => Self::Read,
            "v_writelane_b32" => Self::Write,
            "v_permlane16_b32" => Self::Permute16 { cross: false, variable: false },
            "v_permlanex16_b32" => Self::Permute16 { cross: true, variable: false },
            "v_permlane16_var_b32" => Self::Permute16 { cross: false, variable: true },
            "v_permlanex16_var_b32" => Self::Permute16 { cross: true, variable: true },
            "v_permlane64_b32" => Self::Permute64,
            "v_swap_b32" => Self::Swap(32),
            "v_swap_b16" => Self::Swap(16),
            "v_permlane16_swap_b32" => Self::SwapGroups(16),
            "v_permlane32_swap_b32" => Self::SwapGroups(32),
            "ds_swizzle_b32" => Self::Swizzle,
            "ds_permute_b32" => Self::Push,
            "ds_bpermute_b32" => Self::Pull { from_inactive: false },
            "ds_bpermute_fi_b32" => Self::Pull { from_inactive: true },
            _ => return None,
        })
    }

    pub fn execute(self, inst: &Inst, wave: &mut Wave, permutes_span_wave: bool) {
        let (exec, [first, second, third, ..]) = (wave.exec(), inst.srcs);
        let lane_select = |wave: &Wave| read(wave, second, 0).field(0, wave.lanes.ilog2());
        let is_active = |lane: usize| exec >> lane & 1 != 0;
        let span = if permutes_span_wave { wave.lanes } else { 32 };
        // The lane that a byte address names, and the bits of the address that choose it.
        let addressed = |wave: &Wave, lane: usize| {
            let address = read(wave, first, lane);
            let index = (address.value as usize + inst.mods.offset as usize) / 4;
            (lane / span * span + index % span, address.field(2, span.ilog2()))
        };
        match self {
            Self::ReadFirst => {
                write(wave, inst.defs[0], 0, read(wave, first, set_bits(exec).next().unwrap_or(0)))
            }
            Self::Read => {
                let lane = lane_select(wave);
                write(
                    wave,
                    inst.defs[0],
                    0,
                    chosen_by(lane, read(wave, first, lane.value as usize)),
                );
            }
            Self::Write => {
                let lane = lane_select(wave);
                write(
                    wave,
                    inst.defs[0],
                    lane.value as usize,
                    chosen_by(lane, read(wave, first, 0)),
                );
            }
            Self::Permute16 { cross, variable } => {
                let (fetch_inactive, reads_zero) =
                    (inst.mods.op_sel & 1 != 0, inst.mods.op_sel & 2 != 0);
                each_lane(inst, wave, |wave, lane| {
                    let select = match variable {
                        true => read(wave, second, lane).field(0, 4),
                        false => read(wave, if lane & 8 == 0 { second } else { third }, 0)
                            .field(4 * (lane as u32 & 7), 4),
                    };
                    match permlane16(lane, select.value, cross) {
                        from if fetch_inactive || is_active(from) => {
                            Some(chosen_by(select, read(wave, first, from)))
                        }
                        _ => reads_zero.then(Bits::default),
                    }
                });
            }
            Self::Permute64 => each_lane(inst, wave, |wave, lane| {
                (wave.lanes == 64).then(|| read(wave, first, lane ^ 32))
            }),
            Self::Swap(bits) => swap(inst, wave, bits, exec, 0),
            Self::SwapGroups(size) => {
                swap(
                    inst,
                    wave,
                    32,
                    (0..64).filter(|lane| lane & size != 0).fold(0, |mask, lane| mask | 1 << lane),
                    size,
                );
            }
            Self::Swizzle => each_lane(inst, wave, |wave, lane| {
                let from = swizzle(lane, inst.mods.offset as u16);
                Some(if is_active(from) { read(wave, first, from) } else { Bits::default() })
            }),
            Self::Pull { from_inactive } => each_lane(inst, wave, |wave, lane| {
                let (from, selector) = addressed(wave, lane);
                Some(chosen_by(
                    selector,
                    if from_inactive || is_active(from) {
                        read(wave, second, from)
                    } else {
                        Bits::default()
                    },
                ))
            }),
            Self::Push => {
                let mut received: Lanes = [Bits::default(); 64];
                for lane in set_bits(exec) {
                    let (to, selector) = addressed(wave, lane);
                    received[to] = chosen_by(selector, read(wave, second, lane));
                }
                each_lane(inst, wave, |_, lane| Some(received[lane]));
            }
        }
    }
}

/// Computes every active lane's result, then writes those that there are.
fn each_lane(inst: &Inst, wave: &mut Wave, result: impl Fn(&Wave, usize) -> Option<Bits>) {
    let results: Vec<_> =
        set_bits(wave.exec()).filter_map(|lane| Some((lane, result(wave, lane)?))).collect();
    results.into_iter().for_each(|(lane, bits)| write(wave, inst.defs[0], lane, bits));
}

/// Exchanges `lanes` of the first def with the lanes `distance` lower of the second.
fn swap(inst: &Inst, wave: &mut Wave, bits: u32, lanes: u64, distance: usize) {
    let mut values: [Lanes; 2] = [[UNDEFINED; 64]; 2];
    for (def, values) in inst.defs.into_iter().zip(&mut values) {
        Source::new(def, bits).gather(wave, 0, &mut values[..wave.lanes]);
    }
    values[0].rotate_left(distance);
    values[1].rotate_right(distance);
    for (def, values, lanes) in
        [(inst.defs[0], &values[1], lanes), (inst.defs[1], &values[0], lanes >> distance)]
    {
        if let Some(reg) = def.reg() {
            Destination { reg, shift: 8 * reg.byte(), bits, rest: Rest::Keep }.scatter(
                wave,
                0,
                lanes & wave.exec(),
                values,
            );
        }
    }
}
