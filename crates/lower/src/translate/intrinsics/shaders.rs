//! Interpolation, exports, and the lanes of quads.

use smallvec::smallvec;
use wavec_dag::{Divergence, Flags, Machine, Op, Ty, Value};
use wavec_ir::Intrinsic::*;
use wavec_ir::{self as ir, CallingConv};
use wavec_target::access::AddressSpace;
use wavec_target::{Modifiers, Opcode, Switches, op};

use super::{Call, across, with};
use crate::ModuleLayout;
use crate::translate::{Parts, Result, Translator};

/// The counts with which an instruction's own wait waits for nothing.
const ANY_EXPORTS: u16 = 7;
const ANY_VALU_WRITES: u16 = 15 << 8;
const ANY_MEMORY_READS: u16 = 1 << 12;

impl Translator<'_> {
    pub(super) fn shader_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let value = match call.intrinsic {
            InterpMov => self.interpolate(call, op::V_INTERP_MOV_F32, &[0])?,
            InterpP1 => self.interpolate(call, op::V_INTERP_P1_F32, &[0])?,
            InterpP2 => self.interpolate(call, op::V_INTERP_P2_F32_VINTRP, &[1, 0])?,
            InterpP1F16 => self.interpolate(call, op::V_INTERP_P1LL_F16, &[0])?,
            InterpP2F16 => self.interpolate(call, op::V_INTERP_P2_F16, &[1, 0])?,
            LdsParamLoad | LdsDirectLoad => {
                let loaded = self.load_parameters(call)?;
                return self.unpacked(loaded, call.ty).map(Some);
            }
            InterpInregP10 => self.interpolate_in_quad(call, op::V_INTERP_P10_F32, 0)?,
            InterpInregP2 => self.interpolate_in_quad(call, op::V_INTERP_P2_F32, 0)?,
            InterpInregP10F16 => self.interpolate_in_quad(call, op::V_INTERP_P10_F16_F32, 0b101)?,
            InterpInregP2F16 => self.interpolate_in_quad(call, op::V_INTERP_P2_F16_F32, 0b001)?,
            InterpP10RtzF16 => {
                self.interpolate_in_quad(call, op::V_INTERP_P10_RTZ_F16_F32, 0b101)?
            }
            InterpP2RtzF16 => self.interpolate_in_quad(call, op::V_INTERP_P2_RTZ_F16_F32, 0b001)?,
            // The helpers are kept for long enough.
            Wqm | Softwqm => return self.get(call.args[0]).map(Some),
            StrictWqm => {
                let in_quads = |this: &mut Self, it: &[Value]| {
                    this.dag.get_node(Op::WholeWave, Ty::I32, it, 1, Flags::empty())
                };
                return self.dwordwise(call.args, in_quads).map(Some);
            }
            WqmVote => self.vote(call.args[0])?,
            LiveMask | PsLive => self.lane_effect(op::P_LIVE_MASK, Ty::I1, None),
            Kill | WqmDemote => return self.end_lanes(call).map(|()| Some(Parts::new())),
            Export | ExportCompr | ExportRow => {
                return self.export(call).map(|()| Some(Parts::new()));
            }
            InitExec | InitExecFromInput => {
                return self
                    .set_first_lanes(call.intrinsic, call.args)
                    .map(|()| Some(Parts::new()));
            }
            ImplicitBufferPtr if self.element(call.ty)?.bits() == 64 => {
                match self.scratch_pointer() {
                    Some(pointer) => pointer,
                    None => {
                        return self.refuse(
                            "`llvm.amdgcn.implicit.buffer.ptr` outside a shader for `mesa3d`",
                        );
                    }
                }
            }
            RelocConstant => {
                let name = self.module.metadata_text(call.args[0]).filter(|it| !it.is_empty());
                let Some(index) = name.and_then(|it| self.layout.patched.get_index_of(&it)) else {
                    return self.refuse("`llvm.amdgcn.reloc.constant` without a name");
                };
                self.patched_value(ModuleLayout::patched_symbol(self.module, index))
            }
            DsAddGsRegRtn | DsSubGsRegRtn => self.update_stream_counter(call)?,
            DsOrderedAdd | DsOrderedSwap => self.count_in_order(call)?,
            _ => return Ok(None),
        };
        Ok(Some(smallvec![value]))
    }

    /// The last argument, in a register of its own that can stay in M0 for all that share it.
    fn for_m0(&mut self, call: Call) -> Result<Value> {
        let mut value = self.scalar(call.args[call.args.len() - 1])?;
        if self.dag.is_divergent(value) {
            value = self.dag.make(Op::ReadFirstLane, Ty::I32, value);
        }
        Ok(self.dag.instruction(op::S_MOV_B32, Ty::I32, value))
    }

    /// The field that names the channel at argument `first`, and the attribute after it. As with
    /// llc, they wrap.
    fn attribute(&self, call: Call, first: usize) -> Result<u16> {
        Ok((4 * (self.immediate(call, first + 1)? % 64) + self.immediate(call, first)? % 4) as u16)
    }

    fn interpolate(&mut self, call: Call, opcode: Opcode, sources: &[usize]) -> Result<Value> {
        const HIGH: u16 = 1 << 8;
        let is_half = matches!(call.intrinsic, InterpP1F16 | InterpP2F16);
        let is_high = is_half && self.immediate(call, sources.len() + 2)? != 0;
        let field = self.attribute(call, sources.len())? | if is_high { HIGH } else { 0 };
        let mut args: Parts =
            sources.iter().map(|&it| self.scalar(call.args[it])).collect::<Result<_>>()?;
        // There are three parameters to move.
        let is_unknown = call.intrinsic == InterpMov && self.immediate(call, 0)? > 2;
        if is_unknown || args.iter().all(|&it| self.dag.op(it) == Op::Undef) && args.len() == 2 {
            return Ok(self.dag.undef(Ty::I32));
        }
        let (mut opcode, place) = (opcode, self.for_m0(call)?);
        if opcode == op::V_INTERP_P1LL_F16 && self.subtarget.has_narrow_lds() {
            const P0: u32 = 2;
            let (read, first) = (
                across(op::V_INTERP_MOV_F32, Modifiers::with_imm(field & !HIGH)),
                self.dag.i32(P0),
            );
            args.push(self.machine(call, read, Ty::I32, &[first, place])?);
            opcode = op::V_INTERP_P1LV_F16;
        }
        args.push(place);
        self.machine(call, across(opcode, Modifiers::with_imm(field)), Ty::I32, &args)
    }

    fn load_parameters(&mut self, call: Call) -> Result<Value> {
        let (opcode, field) = match call.intrinsic {
            LdsParamLoad => (op::LDS_PARAM_LOAD, self.attribute(call, 0)?),
            _ => (op::LDS_DIRECT_LOAD, 0),
        };
        if !opcode.is_available(&self.subtarget) {
            return self.refuse_call(call);
        }
        let memory =
            if self.subtarget.parameter_loads_await_memory() { ANY_MEMORY_READS } else { 0 };
        let machine = across(opcode, Modifiers::with_imm(field | ANY_VALU_WRITES | memory));
        let place = self.for_m0(call)?;
        Ok(match call.intrinsic {
            LdsParamLoad => self.dag.machine_node(Op::Convergent, Ty::I32, &[place], machine),
            _ => self.chains.write(self.dag, AddressSpace::Lds, |dag, chain| {
                dag.machine_node(Op::Effect, Ty::I32, &[chain, place], machine)
            }),
        })
    }

    /// `halves` are the sources that a fourth argument chooses the half of.
    fn interpolate_in_quad(&mut self, call: Call, opcode: Opcode, halves: u8) -> Result<Value> {
        let op_sel = if halves != 0 && self.immediate(call, 3)? != 0 { halves } else { 0 };
        let machine = across(opcode, Modifiers { op_sel, ..Modifiers::with_imm(ANY_EXPORTS) });
        let args: Parts =
            call.args[..3].iter().map(|&it| self.scalar(it)).collect::<Result<_>>()?;
        self.machine(call, machine, Ty::I32, &args)
    }

    fn is_live_mask(&self, value: ir::Value) -> bool {
        value.as_inst().is_some_and(|it| self.function[it].op == ir::Op::Intrinsic(LiveMask))
    }

    /// Whether the condition holds anywhere in the lane's quad.
    fn vote(&mut self, condition: ir::Value) -> Result<Value> {
        let (holds, ty) = (self.scalar(condition)?, Ty::dwords(self.subtarget.mask_bytes() / 4));
        // Only the live mask means something in the lanes that are not active.
        let mask =
            if self.is_live_mask(condition) { holds } else { self.dag.make(Op::Ballot, ty, holds) };
        let opcode = if self.subtarget.is_wave64() { op::S_WQM_B64 } else { op::S_WQM_B32 };
        let machine = Machine { divergence: Divergence::Never, ..opcode.into() };
        let quads = self.dag.instruction(machine, ty, mask);
        Ok(self.dag.make(Op::InverseBallot, Ty::I1, quads))
    }

    fn lane_effect(&mut self, opcode: Opcode, ty: Ty, condition: Option<Value>) -> Value {
        self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            let args: Parts = [chain].into_iter().chain(condition).collect();
            dag.machine_node(Op::Effect, ty, &args, across(opcode, Modifiers::default()))
        })
    }

    fn end_lanes(&mut self, call: Call) -> Result<()> {
        let insts = self.function.insts(self.function[call.inst].block);
        let is_fresh = matches!(*insts, [.., mask, _, _] if call.args[0] == mask.into());
        let stays = self.scalar(call.args[0])?;
        let (opcode, condition) = match call.intrinsic {
            _ if self.dag.is_constant(stays, 1) => return Ok(()),
            Kill if is_fresh && self.is_live_mask(call.args[0]) => (op::P_END_HELPERS, None),
            Kill => (op::P_KILL, Some(stays)),
            _ => (op::P_DEMOTE, Some(stays)),
        };
        self.lane_effect(opcode, Ty::TOKEN, condition);
        Ok(())
    }

    /// The node has all four values, and `control` says which are exported.
    fn export(&mut self, call: Call) -> Result<()> {
        let (target, mut enabled) =
            (self.immediate(call, 0)?, self.immediate(call, 1)? as u32 & 15);
        let (is_compressed, is_row) = (call.intrinsic == ExportCompr, call.intrinsic == ExportRow);
        let has_rows = !self.subtarget.has_null_export();
        if target > 63 || is_compressed && has_rows || is_row && !has_rows {
            return self.refuse_call(call);
        }
        let places = if is_compressed { [2, 2, 3, 3] } else { [2, 3, 4, 5] };
        if is_compressed {
            enabled = [3, 12].into_iter().filter(|pair| enabled & pair != 0).sum();
        }
        let mut args = Parts::new();
        for (index, place) in places.into_iter().enumerate() {
            let is_enabled = enabled >> index & 1 != 0;
            args.push(if is_enabled {
                self.packed(call.args[place])?
            } else {
                self.dag.undef(Ty::I32)
            });
        }
        let mut modifiers = Modifiers { control: enabled, ..Modifiers::with_imm(target as u16) };
        let flags = places[3] + 1;
        modifiers.switches.set(Switches::COMPR, is_compressed);
        modifiers.switches.set(Switches::DONE, self.immediate(call, flags)? != 0);
        modifiers
            .switches
            .set(Switches::VM, is_row || !has_rows && self.immediate(call, flags + 1)? != 0);
        if is_row {
            args.push(self.for_m0(call)?);
        }
        self.machine(call, with(op::EXP, modifiers), Ty::TOKEN, &args).map(drop)
    }

    /// `ds_ordered_count`, whose offset is a list of options.
    fn count_in_order(&mut self, call: Call) -> Result<Value> {
        let (index, releases, is_done) =
            (self.immediate(call, 5)?, self.immediate(call, 6)?, self.immediate(call, 7)?);
        let (counter, dwords) = (index & 63, index >> 24);
        let has_count = self.subtarget.counts_ordered_dwords();
        let stage = match self.function.convention {
            _ if !self.subtarget.has_legacy_geometry() => Some(0),
            CallingConv::Pixel => Some(1),
            CallingConv::Vertex => Some(2),
            CallingConv::Geometry => Some(3),
            CallingConv::Hull | CallingConv::Local | CallingConv::Export => None,
            _ => Some(0),
        };
        let fits = index & 0xff_ffc0 == 0
            && is_done <= releases
            && if has_count { (1..=4).contains(&dwords) } else { dwords == 0 };
        let Some(stage) = stage.filter(|_| fits) else { return self.refuse_call(call) };
        let swaps = u64::from(call.intrinsic == DsOrderedSwap);
        let options =
            releases | is_done << 1 | stage << 2 | swaps << 4 | dwords.saturating_sub(1) << 6;
        let offset = Modifiers::with_offset((counter << 2 | options << 8) as i32);
        let machine = across(op::DS_ORDERED_COUNT, Modifiers { switches: Switches::GDS, ..offset });
        let args = [self.scalar(call.args[1])?, self.scalar(call.args[0])?];
        self.machine(call, machine, Ty::I32, &args)
    }

    fn update_stream_counter(&mut self, call: Call) -> Result<Value> {
        let adds = call.intrinsic == DsAddGsRegRtn;
        let opcode = if adds { op::DS_ADD_GS_REG_RTN } else { op::DS_SUB_GS_REG_RTN };
        let offset = Modifiers::with_offset(i32::from(self.immediate(call, 1)? as u16));
        let machine = across(opcode, Modifiers { switches: Switches::GDS, ..offset });
        let amount = self.scalar(call.args[0])?;
        let old = self.machine(call, machine, Ty::I64, &[amount])?;
        Ok(if self.element(call.ty)?.bits() == 64 { old } else { self.dag.low(old) })
    }
}
