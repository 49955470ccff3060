//! The arena of nodes, and the questions that can be asked of it.
//!
//! One arena holds the DAGs of all the blocks of a function, so a node may use the nodes of the
//! blocks that dominate its own. Operands precede their node; only phis refer forwards.

use std::ops::Range;

use crate::{BlockId, Flags, Known, Op, Ty, sign_extend};

/// A node, and the one value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

impl Value {
    pub const FIRST: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "t{}", self.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub op: Op,
    /// The type that the operation works in. For a comparison, that of its operands.
    pub ty: Ty,
    pub flags: Flags,
    /// Active lanes may hold different values.
    pub divergent: bool,
    pub imm: u64,
    pub block: BlockId,
    /// The source-location id of the first request for this node.
    pub loc: u32,
    pub(crate) result: Ty,
    pub(crate) sign_bits: u8,
    pub(crate) known: Known,
    pub(crate) first_arg: u32,
    pub(crate) arg_count: u16,
}

/// What must be computed by the end of a block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Root {
    pub chain: Option<Value>,
    pub values: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) args: Vec<Value>,
    /// Each phi's part of `incoming`.
    pub(crate) phis: Vec<Range<u32>>,
    pub(crate) incoming: Vec<(BlockId, Value)>,
    pub(crate) roots: Vec<Root>,
}

impl Graph {
    #[inline]
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many nodes there is memory for.
    pub fn capacity(&self) -> usize {
        self.nodes.capacity()
    }

    /// Every node, operands first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.nodes.len() as u32).map(Value)
    }

    #[inline]
    pub fn node(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.node(value).op
    }

    /// The storage type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        self.node(value).result
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let node = self.node(value);
        &self.args[node.first_arg as usize..][..node.arg_count.into()]
    }

    #[inline]
    pub fn arg(&self, value: Value, index: usize) -> Value {
        self.args(value)[index]
    }

    /// The operands other than chains.
    #[inline]
    pub fn data_args(&self, value: Value) -> &[Value] {
        match self.op(value) {
            Op::TokenFactor => &[],
            op => &self.args(value)[op.is_chained().into()..],
        }
    }

    pub fn incoming(&self, phi: Value) -> &[(BlockId, Value)] {
        let range = &self.phis[self.node(phi).imm as u32 as usize];
        &self.incoming[range.start as usize..range.end as usize]
    }

    /// The condition of a block's branch, or the values that it returns.
    pub fn exit_values(&self, block: BlockId) -> &[Value] {
        let range = &self.roots[block.index()].values;
        &self.args[range.start as usize..range.end as usize]
    }

    /// The end of a block's chains, if it has side effects.
    pub fn exit_chain(&self, block: BlockId) -> Option<Value> {
        self.roots[block.index()].chain
    }

    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.node(value).divergent
    }

    #[inline]
    pub fn known(&self, value: Value) -> Known {
        self.node(value).known
    }

    /// How many top bits equal the sign bit, itself included.
    #[inline]
    pub fn sign_bits(&self, value: Value) -> u32 {
        self.node(value).sign_bits.into()
    }

    /// The width of the narrowest signed integer that holds the value.
    #[inline]
    pub fn signed_bits(&self, value: Value) -> u32 {
        self.ty(value).bits() + 1 - self.sign_bits(value)
    }

    /// The width of the narrowest unsigned integer that holds the value.
    #[inline]
    pub fn active_bits(&self, value: Value) -> u32 {
        self.known(value).active_bits()
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.active_bits(value) < self.ty(value).bits()
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        let node = self.node(value);
        (node.op == Op::Const).then_some(node.imm)
    }

    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_constant(value).map(|bits| sign_extend(bits, self.ty(value).bits()))
    }

    #[inline]
    pub fn is_constant(&self, value: Value, bits: u64) -> bool {
        self.as_constant(value) == Some(bits)
    }

    /// The operands of `value`, if it is an `op` with `N` of them.
    #[inline]
    pub fn as_op<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self.op(value) == op { self.args(value).try_into().ok() } else { None }
    }

    /// `(x, k)` if `value` is `x op k` for a constant `k`.
    #[inline]
    pub fn as_op_with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [left, right] = self.as_op(value, op)?;
        Some((left, self.as_constant(right)?))
    }

    /// Whether every bit of the dword `high` is the sign bit of the dword `low`.
    pub fn is_sign_of(&self, high: Value, low: Value) -> bool {
        match self.as_op_with_constant(high, Op::Ashr) {
            Some((source, 31)) => source == low,
            _ => self.is_constant(high, 0) && self.is_non_negative(low),
        }
    }

    /// The dword that a 64-bit value is the zero extension of.
    pub fn as_zero_extension(&self, value: Value) -> Option<Value> {
        let [low, high] = self.as_op(value, Op::Build)?;
        self.is_constant(high, 0).then_some(low)
    }

    /// The dword that a 64-bit value is the sign extension of.
    pub fn as_sign_extension(&self, value: Value) -> Option<Value> {
        let [low, high] = self.as_op(value, Op::Build)?;
        self.is_sign_of(high, low).then_some(low)
    }

    /// An address as a base, if it has one, and a constant.
    pub fn split_offset(&self, address: Value) -> (Option<Value>, i64) {
        if let Some(offset) = self.as_signed(address) {
            return (None, offset);
        }
        let sum = self.as_op(address, Op::Add);
        match sum.and_then(|[base, offset]| Some((base, self.as_signed(offset)?))) {
            Some((base, offset)) => (Some(base), offset),
            None => (Some(address), 0),
        }
    }

    /// Whether float arithmetic in `ty` made the value, so that it is no signalling NaN.
    pub fn is_canonical(&self, value: Value, ty: Ty) -> bool {
        use Op::*;
        let mut node = self.node(value);
        if matches!(node.op, FNeg | FAbs) && node.ty == ty {
            node = self.node(self.arg(value, 0));
        }
        match node.op {
            Const => crate::float_value(ty, node.imm).is_some_and(|x| x == 0.0 || x.abs() > 1e-4),
            Select => {
                let arms = &self.args[node.first_arg as usize + 1..][..2];
                arms.iter().all(|&arm| {
                    !matches!(self.op(arm), Select | FNeg | FAbs) && self.is_canonical(arm, ty)
                })
            }
            Extract if ty == Ty::F32 => {
                let pair = self.node(self.args[node.first_arg as usize]);
                pair.ty == Ty::V2F32 && matches!(pair.op, FAdd | FMul | Fma)
            }
            FExtend => matches!((node.ty, ty), (Ty::F16, Ty::F32) | (Ty::F32, Ty::F64)),
            FAdd | FMul | Fma | FDiv | FSqrt | FMin | FMax | FCanonicalize | FFloor | FCeil
            | FTrunc | FRoundEven | FFract | FLdexp | Rcp | Rsq | SqrtApprox | Exp2Approx
            | Log2Approx | FNarrow | SiToF | UiToF => node.ty == ty,
            _ => false,
        }
    }

    pub(crate) fn reset(&mut self, blocks: usize) {
        self.nodes.clear();
        self.args.clear();
        self.phis.clear();
        self.incoming.clear();
        self.roots.clear();
        self.roots.resize(blocks, Root::default());
    }
}
