//! `llvm.amdgcn.wave.reduce.*`: one value from those of the active lanes.
//!
//! Inactive lanes get the operation's identity. Four DPP steps then leave each row of 16 lanes with
//! its own result in every lane, and the rows' first lanes are read and combined.

use smallvec::smallvec;
use wavec_dag::{Divergence, Machine, Op, Ty, Value};
use wavec_target::{Dpp16, Form, Modifiers, op};

use super::{Call, across};
use crate::translate::{Element, Parts, Result, Translator};

/// Exchanges neighbours, pairs, quads (`row_half_mirror`) and halves of a row (`row_mirror`).
const STEPS: [u16; 4] = [0xb1, 0x4e, 0x141, 0x140];

impl Translator<'_> {
    pub(super) fn reduce_wave(&mut self, call: Call) -> Result<Parts> {
        let name = self.name(call).split('.').nth(3).unwrap_or_default();
        let ty = match self.element(call.ty)? {
            _ if self.part_count(call.ty) != 1 => return self.refuse_call(call),
            Element::Int(bits @ (32 | 64)) if !name.starts_with('f') => Ty::dwords(bits / 32),
            Element::Float(ty @ (Ty::F32 | Ty::F64)) if name.starts_with('f') => ty,
            _ => return self.refuse_call(call),
        };
        let (ones, sign) = (ty.mask(), ty.sign_mask());
        let (op, identity) = match name {
            "add" | "sub" => (Op::Add, 0),
            "and" => (Op::And, ones),
            "or" => (Op::Or, 0),
            "xor" => (Op::Xor, 0),
            "umin" => (Op::UMin, ones),
            "umax" => (Op::UMax, 0),
            "min" => (Op::SMin, ones ^ sign),
            "max" => (Op::SMax, sign),
            "fadd" | "fsub" => (Op::FAdd, sign),
            // A quiet NaN.
            "fmin" => (Op::FMin, ones ^ sign),
            "fmax" => (Op::FMax, ones ^ sign),
            _ => return self.refuse_call(call),
        };
        let (mut own, identity) =
            (self.scalar(call.args[0])?, self.dag.constant(ty.storage(), identity));
        if matches!(op, Op::FMin | Op::FMax) {
            own = self.dag.make(Op::FCanonicalize, ty, own);
        }
        let pairs = self.dag.dwords(own).into_iter().zip(self.dag.dwords(identity));
        let dwords: Parts =
            pairs.map(|pair| self.dag.make(Op::SetInactive, Ty::I32, pair)).collect();
        let mut rows = self.dag.build(&dwords);
        for step in 0..STEPS.len() {
            let moved = self.moved(self.exchange(step), rows, None);
            rows = self.dag.make(op, ty, (rows, moved));
        }
        let read = Machine { divergence: Divergence::Never, ..op::V_READLANE_B32.into() };
        let mut total = self.moved(read, rows, Some(0));
        for lane in (16..self.subtarget.wave_size()).step_by(16) {
            let row = self.moved(read, rows, Some(lane));
            total = self.dag.make(op, ty, (total, row));
        }
        let dwords: Parts = (self.dag.dwords(total).into_iter())
            .map(|dword| self.dag.make(Op::WholeWave, Ty::I32, dword))
            .collect();
        let total = self.dag.build(&dwords);
        Ok(smallvec![match name {
            "sub" => self.dag.make(Op::Sub, ty, (0, total)),
            "fsub" => self.dag.make(Op::FNeg, ty, total),
            _ => total,
        }])
    }

    /// Without DPP, a swizzle flips one bit of the lane's number in each step.
    fn exchange(&self, step: usize) -> Machine {
        const SAME_LANE: i32 = 0x1f;
        const FLIPS_LOWEST: i32 = 1 << 10;
        if !self.subtarget.has_dpp() {
            return across(
                op::DS_SWIZZLE_B32,
                Modifiers::with_offset(SAME_LANE | FLIPS_LOWEST << step),
            );
        }
        let control = Dpp16 {
            pattern: STEPS[step],
            row_mask: 15,
            bank_mask: 15,
            bound_ctrl: true,
            fetch_inactive: false,
        };
        let modifiers = Modifiers { control: control.pack(), ..Modifiers::default() };
        Machine { form: Form::Dpp16, ..across(op::V_MOV_B32, modifiers) }
    }

    /// `machine` on each dword of `value`, with a lane number if it takes one.
    fn moved(&mut self, machine: Machine, value: Value, lane: Option<u32>) -> Value {
        let lane = lane.map(|lane| self.dag.i32(lane));
        let dwords: Parts = (self.dag.dwords(value).into_iter())
            .map(|dword| {
                let sources: Parts = [dword].into_iter().chain(lane).collect();
                self.dag.machine_node(Op::Convergent, Ty::I32, &sources, machine)
            })
            .collect();
        self.dag.build(&dwords)
    }
}
