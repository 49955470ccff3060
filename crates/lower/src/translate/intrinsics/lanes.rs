//! Intrinsics that move or combine values across lanes.

use smallvec::smallvec;
use wavec_dag::{Divergence, Machine, Op, Ty, Value};
use wavec_ir::Intrinsic::*;
use wavec_ir::{self as ir, FloatPredicate, IntPredicate};
use wavec_target::{Dpp8, Dpp16, Form, Modifiers, Opcode, op};

use super::{Call, across};
use crate::translate::{Parts, Result, Translator};

impl Translator<'_> {
    pub(super) fn lane_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let (args, plain) = (call.args, Modifiers::default());
        Ok(Some(match call.intrinsic {
            Ballot | Icmp | Fcmp => self.ballot(call)?,
            InverseBallot => {
                let (mask, bits) = (self.scalar(args[0])?, self.element_of(args[0])?.bits());
                let mask = self.resize(mask, bits, self.subtarget.wave_size(), false);
                smallvec![self.dag.make(Op::InverseBallot, Ty::I1, mask)]
            }
            Readfirstlane => {
                self.dwordwise(args, |this, it| this.dag.make(Op::ReadFirstLane, Ty::I32, it[0]))?
            }
            Readlane => {
                let (lane, machine) = (self.lane_number(args[1])?, op::V_READLANE_B32.into());
                let machine = Machine { divergence: Divergence::Never, ..machine };
                self.each_dword(call, machine, &args[..1], |it| smallvec![it[0], lane])?
            }
            Writelane => {
                let (lane, machine) =
                    (self.lane_number(args[1])?, across(op::V_WRITELANE_B32, plain));
                self.each_dword(call, machine, &[args[0], args[2]], |it| {
                    smallvec![it[0], lane, it[1]]
                })?
            }
            Permlane16 | Permlanex16 => {
                let opcode = if call.intrinsic == Permlane16 {
                    op::V_PERMLANE16_B32
                } else {
                    op::V_PERMLANEX16_B32
                };
                let op_sel = (self.immediate(call, 4)? | self.immediate(call, 5)? << 1) as u8;
                let (low, high) = (self.scalar(args[2])?, self.scalar(args[3])?);
                let machine = across(opcode, Modifiers { op_sel, ..plain });
                self.each_dword(call, machine, &args[..2], |it| smallvec![it[1], low, high, it[0]])?
            }
            Permlane16Var | Permlanex16Var => {
                let opcode = if call.intrinsic == Permlane16Var {
                    op::V_PERMLANE16_VAR_B32
                } else {
                    op::V_PERMLANEX16_VAR_B32
                };
                let op_sel = (self.immediate(call, 3)? | self.immediate(call, 4)? << 1) as u8;
                self.instruction(call, across(opcode, Modifiers { op_sel, ..plain }), &[1, 2, 0])?
            }
            Permlane64
                if !op::V_PERMLANE64_B32.is_available(&self.subtarget)
                    && self.subtarget.permutes_span_wave() =>
            {
                let (all, none) = (self.dag.i32(u32::MAX), self.dag.i32(0));
                let low = self.dag.instruction(
                    across(op::V_MBCNT_LO_U32_B32, plain),
                    Ty::I32,
                    (all, none),
                );
                let lane = self.dag.instruction(
                    across(op::V_MBCNT_HI_U32_B32, plain),
                    Ty::I32,
                    (all, low),
                );
                let other = self.dag.xor(lane, if self.subtarget.is_wave64() { 32 } else { 0 });
                let address = self.dag.shl(other, 2);
                self.each_dword(call, across(op::DS_BPERMUTE_B32, plain), args, |it| {
                    smallvec![address, it[0]]
                })?
            }
            IfBreak => {
                let (leaving, left) = (self.ballot(call)?[0], self.scalar(args[1])?);
                smallvec![self.dag.or(leaving, left)]
            }
            Permlane64 => {
                self.each_dword(call, across(op::V_PERMLANE64_B32, plain), args, Parts::from_slice)?
            }
            UpdateDpp | MovDpp if self.subtarget.has_dpp() => self.row_move(call)?,
            MovDpp8 if self.subtarget.has_dpp8() => {
                let control =
                    Dpp8 { lanes: self.immediate(call, 1)? as u32, fetch_inactive: false }.pack();
                let machine = Machine {
                    form: Form::Dpp8,
                    ..across(op::V_MOV_B32, Modifiers { control, ..plain })
                };
                self.each_dword(call, machine, &args[..1], Parts::from_slice)?
            }
            DsPermute => self.instruction(call, across(op::DS_PERMUTE_B32, plain), &[0, 1])?,
            DsBpermute => self.instruction(call, across(op::DS_BPERMUTE_B32, plain), &[0, 1])?,
            DsSwizzle => {
                let pattern = Modifiers::with_offset((self.immediate(call, 1)? as u16).into());
                self.instruction(call, across(op::DS_SWIZZLE_B32, pattern), &[0])?
            }
            MbcntLo => self.instruction(call, across(op::V_MBCNT_LO_U32_B32, plain), &[0, 1])?,
            MbcntHi if !self.subtarget.is_wave64() => self.get(args[1])?,
            MbcntHi => self.instruction(call, across(op::V_MBCNT_HI_U32_B32, plain), &[0, 1])?,
            SetInactive => self.dwordwise(args, |this, it| {
                this.dag.make(Op::SetInactive, Ty::I32, (it[0], it[1]))
            })?,
            StrictWwm | Wwm => {
                self.dwordwise(args, |this, it| this.dag.make(Op::WholeWave, Ty::I32, it[0]))?
            }
            Permlane16Swap => self.swap_lanes(call, op::V_PERMLANE16_SWAP_B32)?,
            Permlane32Swap => self.swap_lanes(call, op::V_PERMLANE32_SWAP_B32)?,
            WaveReduce => self.reduce_wave(call)?,
            WaveShuffle if self.subtarget.permutes_span_wave() => {
                let lane = self.scalar(args[1])?;
                let (address, machine) =
                    (self.dag.shl(lane, 2), across(op::DS_BPERMUTE_B32, plain));
                self.each_dword(call, machine, &args[..1], |it| smallvec![address, it[0]])?
            }
            DsBpermuteFi => {
                self.instruction(call, across(op::DS_BPERMUTE_FI_B32, plain), &[0, 1])?
            }
            SBitreplicate | SQuadmask | SWqm => {
                let opcode = match (call.intrinsic, call.ty == ir::Type::I64) {
                    (SBitreplicate, _) => op::S_BITREPLICATE_B64_B32,
                    (SQuadmask, false) => op::S_QUADMASK_B32,
                    (SQuadmask, true) => op::S_QUADMASK_B64,
                    (_, false) => op::S_WQM_B32,
                    (_, true) => op::S_WQM_B64,
                };
                let machine = Machine { divergence: Divergence::Never, ..opcode.into() };
                self.instruction(call, machine, &[0])?
            }
            _ => return Ok(None),
        }))
    }

    fn lane_number(&mut self, lane: ir::Value) -> Result<Value> {
        let lane = self.scalar(lane)?;
        let last = self.subtarget.wave_size() - 1;
        Ok(if self.dag.op(lane) == Op::Const { self.dag.and(lane, last) } else { lane })
    }

    /// One instruction for each dword of `values`; `sources` arranges its operands.
    fn each_dword(
        &mut self,
        call: Call,
        machine: Machine,
        values: &[ir::Value],
        sources: impl Fn(&[Value]) -> Parts,
    ) -> Result<Parts> {
        if !machine.opcode.is_available(&self.subtarget) {
            return self.refuse_call(call);
        }
        self.dwordwise(values, |this, it| {
            this.dag.machine_node(Op::Convergent, Ty::I32, &sources(it), machine)
        })
    }

    fn ballot(&mut self, call: Call) -> Result<Parts> {
        const FIRST_INTEGER_PREDICATE: usize = 32;
        let predicate = || self.immediate(call, 2).map(|number| number as usize);
        let holds = match call.intrinsic {
            Ballot | IfBreak => self.get(call.args[0])?,
            Icmp => match IntPredicate::ALL.get(predicate()?.wrapping_sub(FIRST_INTEGER_PREDICATE))
            {
                Some(&predicate) => self.integer_compare(predicate, &call.args[..2])?,
                None => return self.filled(call.ty, |this, ty| this.dag.undef(ty)),
            },
            _ => match FloatPredicate::ALL.get(predicate()?) {
                Some(&predicate) => self.float_compare(call.inst, predicate, &call.args[..2])?,
                None => return self.filled(call.ty, |this, ty| this.dag.undef(ty)),
            },
        };
        let lanes = self.subtarget.wave_size();
        let mask = self.dag.make(Op::Ballot, Ty::dwords(lanes / 32), holds[0]);
        Ok(smallvec![self.resize(mask, lanes, self.element(call.ty)?.bits(), false)])
    }

    fn row_move(&mut self, call: Call) -> Result<Parts> {
        let first = if call.intrinsic == UpdateDpp { 2 } else { 1 };
        let mut control = Dpp16 {
            pattern: self.immediate(call, first)? as u16,
            row_mask: self.immediate(call, first + 1)? as u8 & 15,
            bank_mask: self.immediate(call, first + 2)? as u8 & 15,
            bound_ctrl: self.immediate(call, first + 3)? != 0,
            fetch_inactive: false,
        };
        let has_all_rows = control.row_mask & control.bank_mask == 15;
        // A lane without a source may as well get zero if it has that already, or if there is none.
        let has_sources =
            control.permutes_quads() && self.dag.cfg.block(self.dag.block).has_whole_quads;
        let is_zero = first == 2 && self.module.const_u64(call.args[0]) == Some(0);
        control.bound_ctrl |= has_all_rows && (has_sources || is_zero);
        let writes_all = control.bound_ctrl && has_all_rows;
        let is_undefined =
            call.args[0].as_const().is_some_and(|it| self.module.consts.is_undefined(it));
        let keeps_old_value = first == 2 && !writes_all && !is_undefined;
        let modifiers = Modifiers { control: control.pack(), ..Modifiers::default() };
        let machine =
            Machine { form: Form::Dpp16, keeps_old_value, ..across(op::V_MOV_B32, modifiers) };
        let values = &call.args[if keeps_old_value { 0 } else { first - 1 }..first];
        self.each_dword(call, machine, values, Parts::from_slice)
    }

    fn swap_lanes(&mut self, call: Call, opcode: Opcode) -> Result<Parts> {
        let op_sel = (self.immediate(call, 2)? | self.immediate(call, 3)? << 1) as u8;
        let members = self.members(call.ty)?;
        if members.len() != 2 || members.iter().any(|member| member.0 != wavec_ir::Type::I32) {
            return self.refuse_call(call);
        }
        let sources = [self.scalar(call.args[1])?, self.scalar(call.args[0])?];
        let first = self.machine(
            call,
            across(opcode, Modifiers { op_sel, ..Modifiers::default() }),
            Ty::I32,
            &sources,
        )?;
        Ok(smallvec![first, self.dag.result(first, 1, Ty::I32, true)])
    }
}
