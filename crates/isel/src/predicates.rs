//! The tests that patterns name. None has side effects.

use wavec_dag::{Flags, Op, Ty, Value, float_value};
use wavec_target::op;

use crate::selector::Selector;

impl Selector<'_> {
    /// Folding the node makes it disappear, and moves no work into a loop or to the vector unit.
    pub fn once(&self, value: Value) -> bool {
        self.usage.count(value) == 1
            && self.dag.node(value).block == self.block
            && self.is_scalar(value) == self.is_scalar(self.root)
    }

    pub fn fits_u16(&self, value: Value) -> bool {
        self.dag.active_bits(value) <= 16
    }

    pub fn fits_i16(&self, value: Value) -> bool {
        self.dag.signed_bits(value) <= 16
    }

    pub fn fits_u24(&self, value: Value) -> bool {
        self.dag.active_bits(value) <= 24
    }

    pub fn fits_i24(&self, value: Value) -> bool {
        self.dag.signed_bits(value) <= 24
    }

    /// Whether no bit is set in both of a node's operands.
    pub fn is_disjoint(&self, value: Value) -> bool {
        let most = |index| self.dag.known(self.dag.arg(value, index)).max();
        most(0) & most(1) == 0
    }

    pub fn is_slow_product(&self, value: Value) -> bool {
        !self.dag.args(value).iter().all(|&factor| self.fits_u24(factor))
    }

    /// A constant run of ones from bit 0, shorter than a dword.
    pub fn low_mask(&self, value: Value) -> bool {
        self.dag.as_constant(value).is_some_and(|k| k < 1 << 31 && (k + 1).is_power_of_two())
    }

    /// A 16-bit operand reads this value without the instruction that makes it.
    pub fn is_extended_half(&self, value: Value) -> bool {
        self.half_of(value).0 != value
    }

    pub fn canonical_half(&self, value: Value) -> bool {
        let is_interpolated =
            |opcode| matches!(opcode, op::V_INTERP_P2_F16 | op::V_INTERP_P2_F16_F32);
        self.dag.is_canonical(value, Ty::F16)
            || self.dag.op(value) == Op::Machine && is_interpolated(self.dag.machine(value).opcode)
    }

    /// A half that is widened for the root alone.
    pub fn is_lone_extension(&self, value: Value) -> bool {
        let node = self.dag.node(value);
        let uses = || self.dag.args(self.root).iter().filter(|&&arg| arg == value).count();
        (node.op, node.ty, node.block) == (Op::FExtend, Ty::F16, self.block)
            && !self.is_scalar(value)
            && self.usage.count(value) as usize == uses().max(1)
    }

    /// One instruction with result modifiers computes the value, for the root alone.
    pub fn modifiable(&self, value: Value) -> bool {
        use Op::*;
        let node = self.dag.node(value);
        matches!(
            node.op,
            FAdd | FMul | Fma | Rcp | Rsq | SqrtApprox | Exp2Approx | Log2Approx | FFract
        ) && node.ty == self.dag.node(self.root).ty
            && self.once(value)
    }

    /// The hardware ignores `omod` in IEEE mode or with denormals, and it turns -0 into +0.
    pub fn scalable(&self, value: Value) -> bool {
        let (dag, args) = (self.dag, self.dag.args(value));
        let has_modifier_of_its_own = dag.op(value) == Op::FMul && dag.op(args[1]) == Op::Const;
        dag.float_mode.ieee_is_off
            && dag.float_mode.flushes_denormals()
            && dag.node(self.root).flags.contains(Flags::NSZ)
            && self.modifiable(value)
            && !has_modifier_of_its_own
            && !args.iter().any(|&arg| self.is_lone_extension(arg))
    }

    /// Whether two constants in the float type of `node` are numbers in rising order.
    pub fn are_ordered(&self, node: Value, low: u64, high: u64) -> bool {
        let ty = self.dag.node(node).ty;
        // The median takes -0 for an upper bound of +0, and gives the bound.
        high != 0 && float_value(ty, low) < float_value(ty, high)
    }
}
