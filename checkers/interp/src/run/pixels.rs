//! What ends, demotes and exports a shader's lanes.
//!
//! If anything in a pixel shader needs helper lanes, they run all of it here, without effects. A
//! compiler runs them only where it must, so whatever else could tell the difference is undefined.

use wavec_device::lanes::whole_quads;
use wavec_device::memory::Bits;
use wavec_device::set_bits;
use wavec_device::shader::Export;
use wavec_ir::{AddrSpace, CallingConv, Inst, Op};

use super::Run;
use crate::compute::Computation;
use crate::lane_modes::Reach;
use crate::memory::Address;
use crate::value::{Scalar, Scalars};
use crate::wave::{Frame, Wave};
use crate::{Fault, Result};

impl<'m> Wave<'m> {
    /// Ends `lanes` before their return.
    pub(super) fn drop_lanes(&mut self, frame: &mut Frame<'m>, lanes: u64) {
        if lanes != 0 {
            frame.active &= !lanes;
            frame.forget(lanes);
            self.stage.helpers |= lanes;
            self.stage.dropped |= lanes;
        }
    }

    /// The active lanes in which the first operand is false. A helper may have none that is defined,
    /// and then counts as well.
    fn failing(&self, frame: &Frame<'m>, inst: Inst) -> Result<u64> {
        set_bits(frame.active).try_fold(0, |failing, lane| {
            let holds = match frame.operand(inst, 0, lane).need("the condition") {
                Err(_) if self.stage.helpers >> lane & 1 != 0 => 0,
                holds => holds.map_err(|fault| fault.in_lane(lane))?,
            };
            Ok(failing | u64::from(holds == 0) << lane)
        })
    }

    /// The fewest and the most lanes that compiled code may have active at `inst`.
    pub(super) fn lane_bounds(&self, frame: &Frame<'m>, inst: Inst) -> [u64; 2] {
        let (modes, active) = (&frame.plan.modes, frame.reached(inst));
        if !modes.has_helpers() || modes.reach(inst) != Reach::Active {
            return [active; 2];
        }
        let fewest = if modes.needs_helpers(inst) { active } else { active & !self.stage.helpers };
        [fewest, active | whole_quads(active) & self.stage.dropped]
    }
}

/// Whether `inst` changes memory that outlives the lane.
pub(super) fn has_outer_effect(lane: &Computation<'_>) -> bool {
    let writes = match lane.frame.function[lane.inst].op {
        Op::Intrinsic(intrinsic) => intrinsic.writes_memory(),
        op => matches!(op, Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..)),
    };
    let pointer = lane.operand_type(0).addr_space();
    let is_private = match pointer {
        Some(AddrSpace::FLAT) => Address(lane.operand(0)[0].bits as u64).is_in(AddrSpace::PRIVATE),
        space => space == Some(AddrSpace::PRIVATE),
    };
    writes && !is_private
}

/// What `evaluate` gives if that is the same for both `bounds` of the active lanes.
pub(super) fn within_bounds(
    lane: &Computation<'_>,
    bounds: [u64; 2],
    evaluate: impl Fn(u64) -> Result<Scalars>,
) -> Result<Scalars> {
    let [fewest, most] = bounds;
    let result = evaluate(most)?;
    if fewest == most || fewest >> lane.lane & 1 != 0 && evaluate(fewest)? == result {
        return Ok(result);
    }
    Ok(lane.image.layout(lane.ty())?.leaves.iter().map(|leaf| Scalar::undef(leaf.width)).collect())
}

impl<'m> Run<'_, 'm> {
    /// `kill` and `wqm.demote`. They may leave `frame` without an active lane.
    pub(super) fn discard(
        &self,
        wave: &mut Wave<'m>,
        frame: &mut Frame<'m>,
        inst: Inst,
        kills: bool,
    ) -> Result<()> {
        if !frame.function.is_shader() {
            return Err(Fault::unsupported("kills outside a shader's own body"));
        }
        let failing = wave.failing(frame, inst)?;
        wave.stage.helpers |= failing;
        let live = wave.stage.covered & !wave.stage.helpers;
        let keeps_helpers = !kills && frame.plan.modes.has_helpers();
        wave.drop_lanes(
            frame,
            if keeps_helpers { frame.active & !whole_quads(live) } else { failing },
        );
        if live == 0 && frame.function.convention == CallingConv::Pixel {
            if wave.stage.sent.is_done {
                return Err(Fault::undefined(
                    "the last pixel is killed after the export that said `done`",
                ));
            }
            wave.stage.sent.discard_all();
            wave.stage.sent.is_done = true;
            frame.abandon();
        }
        Ok(())
    }

    pub(super) fn export(
        &self,
        wave: &mut Wave<'m>,
        frame: &Frame<'m>,
        inst: Inst,
        is_compressed: bool,
    ) -> Result<()> {
        let Some(shader) = &self.launch.shader else {
            return Err(Fault::undefined("only a shader can export"));
        };
        let (lanes, operands) = (frame.active & !wave.stage.helpers, frame.function.operands(inst));
        let constant = |index: usize| frame.operand(inst, index, 0).bits as u32;
        let export = Export {
            target: constant(0),
            enabled: constant(1) as u8,
            is_compressed,
            is_done: constant(operands.len() - 2) != 0,
            says_valid: constant(operands.len() - 1) != 0,
        };
        if lanes == 0 {
            return Ok(());
        } else if wave.stage.sent.is_done {
            return Err(Fault::undefined("an export follows the one that said `done`"));
        }
        let channel = |lane, index: usize| match is_compressed {
            true => frame
                .get(operands[2 + index / 2], lane)
                .get(index % 2)
                .map_or(Bits::default(), |half| half.narrow(16)),
            false => frame.get(operands[2 + index], lane)[0].narrow(32),
        };
        wave.stage.sent.export(export, lanes, channel);
        if shader.pixels.is_some() {
            wave.stage.sent.settle_pixels(export, lanes, self.options.subtarget.generation());
        }
        Ok(())
    }
}
