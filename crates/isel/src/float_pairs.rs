//! Sources of the instructions that work on two `f32` at once. Each half of the result may read
//! either dword of a source's register pair.

use wavec_dag::{Op, Ty, Value};
use wavec_mir::{Operand, RegClass};
use wavec_target::{Bank, Modifiers, Opcode, Type, op};

use crate::selector::Selector;

impl Selector<'_> {
    /// The pair that the source with `bit` reads, with the modifiers that make `value` of it.
    /// Earlier sources have their modifiers already.
    pub fn float_pair(
        &mut self,
        opcode: Opcode,
        mut value: Value,
        bit: u8,
        mods: &mut Modifiers,
    ) -> Operand {
        let (dag, users) = (self.dag, self.usage.count(value));
        // Only one factor of a multiply-add may start at its high dword. It is made the first later.
        let may_start_high = !self.subtarget.has_packed_f32_select_bug()
            || opcode.info().srcs().len() < 3
            || bit < 4 && mods.op_sel == 0;
        let negated = |value, ty| dag.as_op(value, Op::FNeg).filter(|_| dag.node(value).ty == ty);
        if let Some([source]) = negated(value, Ty::V2F32) {
            (value, mods.neg, mods.neg_hi) = (source, mods.neg ^ bit, mods.neg_hi ^ bit);
        }
        if let Some(bits) = dag.as_constant(value).filter(|bits| bits >> 32 == bits & 0xffff_ffff) {
            mods.op_sel_hi &= !bit;
            let inline = Operand::from_constant(bits as i32 as u64, 8)
                .filter(|_| self.subtarget.is_inline_constant(bits, Type::F32));
            return inline.unwrap_or_else(|| {
                self.joined(Bank::Scalar, &[Operand::c32(bits as u32), Operand::undef(4)])
            });
        }
        let Some(mut halves) = dag.as_op::<2>(value, Op::Build) else { return self.whole(value) };
        let given = halves;
        for (half, neg) in halves.iter_mut().zip([&mut mods.neg, &mut mods.neg_hi]) {
            if let Some([source]) = negated(*half, Ty::F32) {
                (*half, *neg) = (source, *neg ^ bit);
            }
        }
        let place = |half| dag.as_op(half, Op::Extract).map(|[tuple]| (tuple, dag.node(half).imm));
        if let [Some((tuple, low)), Some((other, high))] = halves.map(place)
            && (tuple, low / 2) == (other, high / 2)
            && (low % 2 == 0 || may_start_high)
            && (low | 1) < dag.ty(tuple).dword_count().into()
        {
            mods.op_sel |= if low % 2 == 1 { bit } else { 0 };
            mods.op_sel_hi &= if high % 2 == 1 { !0 } else { !bit };
            return self.pair_within(tuple, 8 * (low / 2) as i32);
        }
        let is_shared = users.max(self.usage.count(value)) > 1;
        if halves[0] == halves[1] {
            mods.op_sel_hi &= !bit;
        }
        if halves == given && (halves[0] != halves[1] || is_shared) {
            return self.whole(value);
        }
        let bank = if self.is_scalar(value) { Bank::Scalar } else { Bank::Vector };
        let mut parts = halves.map(|half| self.whole(half));
        if halves[0] == halves[1] {
            parts[1] = Operand::undef(4);
        }
        self.joined(bank, &parts)
    }

    /// The one instruction that narrows both halves of a `Pack`, and its sources.
    pub fn narrowed_pair(&self, halves: [Value; 2]) -> Option<(Opcode, [Value; 2])> {
        let dag = self.dag;
        let source = |half| match (dag.op(half), dag.node(half).ty) {
            _ if dag.node(half).block != self.block || self.is_whole_wave(half) => None,
            (Op::FNarrow, Ty::F16) => Some((op::V_CVT_PK_F16_F32, dag.arg(half, 0))),
            (Op::Machine, _) if dag.machine(half).opcode == op::V_CVT_PK_BF16_F32 => {
                Some((op::V_CVT_PK_BF16_F32, dag.arg(half, 0)))
            }
            _ => None,
        };
        let ((opcode, low), (other, high)) = (source(halves[0])?, source(halves[1])?);
        (opcode == other && opcode.is_available(self.subtarget)).then_some((opcode, [low, high]))
    }

    fn pair_within(&mut self, tuple: Value, offset: i32) -> Operand {
        let (source, bank) = (self.whole(tuple), self.class(tuple).bank);
        if source.bytes == 8 {
            return source;
        }
        let def = self.function.new_def(RegClass::new(bank, 8));
        self.push(op::P_EXTRACT_VECTOR, &[def], &[source]).mods.offset = offset;
        def.operand()
    }
}
