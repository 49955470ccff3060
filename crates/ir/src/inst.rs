//! Instructions: what each one does, its operands, and the facts that it carries.

use crate::{Align, Block, CallingConv, Intrinsic, Loc, ParamAttrs, Type};

keywords! {
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul",
        UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr",
        And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        self >= BinaryOp::FAdd
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}

keywords! {
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext",
        FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr",
        Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    IntPredicate {
        Eq = "eq", Ne = "ne",
        Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

keywords! {
    /// As a number, a set of outcomes: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge",
        Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge",
        Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub",
        And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        self >= RmwOp::FAdd
    }
}

keywords! {
    #[derive(Default)]
    Ordering {
        #[default]
        NotAtomic = "notatomic",
        Unordered = "unordered", Monotonic = "monotonic",
        Acquire = "acquire", Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}

keywords! {
    /// Who an atomic operation synchronises with, narrowest first.
    #[derive(Default)]
    Scope {
        SingleThread = "singlethread", Wavefront = "wavefront", Workgroup = "workgroup",
        Cluster = "cluster", Agent = "agent",
        #[default]
        System = "",
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemFlags: u16 {
        const VOLATILE = 1;
        const NONTEMPORAL = 1 << 1;
        const INVARIANT = 1 << 2;
        /// `!noundef`: a value outside the load's `!range` is undefined behaviour, not just poison.
        const NO_UNDEF = 1 << 3;
        const NO_FINE_GRAINED_MEMORY = 1 << 4;
        const NO_REMOTE_MEMORY = 1 << 5;
        const IGNORE_DENORMAL_MODE = 1 << 6;
        /// `!noalias.addrspace` says that this flat pointer is not private.
        const NOT_PRIVATE = 1 << 7;
        /// A `-one-as` scope: only the accessed address space is ordered.
        const ONE_ADDRESS_SPACE = 1 << 8;
        /// `amdgpu-synchronize-as` names LDS. With neither this nor `SYNC_GLOBAL`, both are ordered.
        const SYNC_LOCAL = 1 << 9;
        const SYNC_GLOBAL = 1 << 10;
        /// A `cmpxchg` that may fail spuriously.
        const WEAK = 1 << 11;
    }
}

/// The facts about a load, store, atomic or fence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemAccess {
    pub align: Align,
    pub ordering: Ordering,
    pub scope: Scope,
    pub flags: MemFlags,
}

impl MemAccess {
    pub fn aligned(align: Align) -> Self {
        MemAccess { align, ..Default::default() }
    }

    /// Neither atomic nor volatile.
    pub fn is_simple(self) -> bool {
        self.ordering == Ordering::NotAtomic && !self.flags.contains(MemFlags::VOLATILE)
    }
}

bitflags::bitflags! {
    /// Flags that let an instruction yield poison, or a less exact result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1;
        /// Also `nusw` on a `getelementptr`, which `inbounds` implies.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const INBOUNDS = 1 << 5;
        const SAMESIGN = 1 << 6;
        const NNAN = 1 << 7;
        const NINF = 1 << 8;
        const NSZ = 1 << 9;
        const ARCP = 1 << 10;
        const CONTRACT = 1 << 11;
        const AFN = 1 << 12;
        const REASSOC = 1 << 13;
        const FAST = 0x7f << 7;
        /// On a terminator: its block may seldom run, so nothing more is worth moving out of it.
        const RARE = 1 << 14;
    }
}

impl Flags {
    /// The keywords in text IR, each after a space.
    pub(crate) fn spelled(self, on_gep: bool) -> impl std::fmt::Display {
        crate::printer::show(move |f| {
            for (name, flag) in (self - Flags::RARE).iter_names() {
                match flag {
                    Flags::NSW if on_gep && self.contains(Flags::INBOUNDS) => {}
                    Flags::NSW if on_gep => f.write_str(" nusw")?,
                    _ => write!(f, " {}", name.to_lowercase())?,
                }
            }
            Ok(())
        })
    }
}

/// How many copies of its loop's body a branch's `!llvm.loop` asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unroll(u8);

impl Unroll {
    pub const ANY: Unroll = Unroll(0);
    pub const NEVER: Unroll = Unroll(1);
    pub const WHOLLY: Unroll = Unroll(u8::MAX);

    pub fn by(count: u32) -> Unroll {
        Unroll(count.min(u8::MAX.into()) as u8)
    }

    pub fn count(self) -> Option<u8> {
        (self != Unroll::ANY && self != Unroll::WHOLLY).then_some(self.0)
    }
}

id!(
    /// An entry of [`Function::calls`](crate::Function::calls).
    CallId,
    "call"
);
id!(
    /// An entry of [`Module::asms`](crate::Module::asms).
    AsmId,
    "asm"
);

/// What a call says about how to call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallSite {
    pub convention: CallingConv,
    /// Marked `tail` or `musttail`: the callee does not touch the caller's stack.
    pub tail: bool,
    pub must_tail: bool,
    /// For a variadic callee, how many arguments it names.
    pub fixed_args: Option<u32>,
    pub result: ParamAttrs,
    /// One entry per argument.
    pub args: Vec<ParamAttrs>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: Box<str>,
    pub constraints: Box<str>,
    pub has_side_effects: bool,
}

/// An operation. Each variant lists its operands, then its target blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `left, right`
    Binary(BinaryOp),
    /// `value`
    FNeg,
    /// `value`
    Cast(CastOp),
    /// `left, right`
    ICmp(IntPredicate),
    /// `left, right`
    FCmp(FloatPredicate),
    /// `condition, if_true, if_false`
    Select,
    /// `value`
    Freeze,
    /// One value per incoming edge; the targets are the blocks that they come from.
    Phi,
    /// `base, index...`, with the source element type. See [`Module::gep_steps`](crate::Module::gep_steps).
    Gep(Type),
    /// `count`
    Alloca(Type, Align),
    /// `pointer`
    Load(MemAccess),
    /// `pointer, value`: the pointer comes first in every access.
    Store(MemAccess),
    /// `pointer, value`
    AtomicRmw(RmwOp, MemAccess),
    /// `pointer, expected, new`, with the ordering on failure. Yields `{ old, i1 }`.
    CmpXchg(MemAccess, Ordering),
    Fence(MemAccess),
    /// `vector, index`
    ExtractElement,
    /// `vector, element, index`
    InsertElement,
    /// `left, right, mask`. See [`Constants::shuffle_source`](crate::Constants::shuffle_source).
    ShuffleVector,
    /// `aggregate, index...`; the indices are `i32` constants.
    ExtractValue,
    /// `aggregate, member, index...`; the indices are `i32` constants.
    InsertValue,
    /// `argument...`. See also [`Module::intrinsic_name`](crate::Module::intrinsic_name).
    Intrinsic(Intrinsic),
    /// `callee, argument...`
    Call(CallId),
    /// `argument...`
    InlineAsm(AsmId),
    /// No operand; one target.
    Br,
    /// `condition`; targets `if_true, if_false`.
    CondBr,
    /// `value, case...`; targets `default, case_target...`.
    Switch,
    /// `value`, or nothing.
    Ret,
    Unreachable,
}

impl Op {
    /// The opcode in text IR.
    pub fn keyword(self) -> &'static str {
        match self {
            Op::Binary(op) => op.keyword(),
            Op::Cast(op) => op.keyword(),
            Op::FNeg => "fneg",
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::Alloca(..) => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::CmpXchg(..) => "cmpxchg",
            Op::Fence(_) => "fence",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::Switch => "switch",
            Op::Ret => "ret",
            Op::Unreachable => "unreachable",
            Op::Gep(_) => "getelementptr",
            Op::Br | Op::CondBr => "br",
            Op::Intrinsic(_) | Op::Call(_) | Op::InlineAsm(_) => "call",
        }
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Br | Op::CondBr | Op::Switch | Op::Ret | Op::Unreachable)
    }

    #[inline]
    pub fn mem_access(mut self) -> Option<MemAccess> {
        self.mem_access_mut().copied()
    }

    #[inline]
    pub fn mem_access_mut(&mut self) -> Option<&mut MemAccess> {
        match self {
            Op::Load(access)
            | Op::Store(access)
            | Op::AtomicRmw(_, access)
            | Op::CmpXchg(access, _)
            | Op::Fence(access) => Some(access),
            _ => None,
        }
    }

    /// Whether the instruction must run even if nothing uses its result.
    #[inline]
    pub fn has_side_effects(self) -> bool {
        match self {
            Op::Load(access) => !access.is_simple(),
            Op::Intrinsic(intrinsic) => intrinsic.has_side_effects(),
            Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Fence(_) => true,
            Op::Call(_) | Op::InlineAsm(_) => true,
            _ => self.is_terminator(),
        }
    }

    /// Whether the result depends on the operands alone: not on memory, the path taken or the set
    /// of active lanes.
    #[inline]
    pub fn is_pure(self) -> bool {
        match self {
            Op::Phi | Op::Alloca(..) | Op::Load(_) => false,
            Op::Intrinsic(intrinsic) => intrinsic.is_pure() && !intrinsic.is_convergent(),
            _ => !self.has_side_effects(),
        }
    }
}

/// One instruction. Its operands and targets are in its function's pools.
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub op: Op,
    /// The result's type, or void.
    pub ty: Type,
    pub loc: Loc,
    /// The block that lists this instruction, or [`Block::NONE`].
    pub block: Block,
    pub flags: Flags,
    /// The error that `!fpmath` allows, in quarters of an ulp, rounded down; 0 if there is none.
    pub fpmath_quarter_ulps: u8,
    pub unroll: Unroll,
    /// For an intrinsic such as `memcpy`, the `align` attributes of the first two arguments.
    pub arg_aligns: [Align; 2],
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
    /// Where the targets start; for an intrinsic, 1 + the index of its full name, or 0.
    pub(crate) extra: u32,
}

impl InstData {
    /// The error that `!fpmath` allows, in ulps; 0 if there is none.
    pub fn fpmath_ulps(&self) -> f32 {
        f32::from(self.fpmath_quarter_ulps) / 4.0
    }

    #[inline]
    pub(crate) fn operand_range(&self) -> std::ops::Range<usize> {
        let first = self.first_operand as usize;
        first..first + self.operand_count as usize
    }

    #[inline]
    pub(crate) fn target_range(&self) -> std::ops::Range<usize> {
        let count = match self.op {
            Op::Phi | Op::Switch => self.operand_count as usize,
            Op::Br => 1,
            Op::CondBr => 2,
            _ => return 0..0,
        };
        self.extra as usize..self.extra as usize + count
    }
}

impl IntPredicate {
    /// What holds where this does not.
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same, for operands in the other order.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// Whether it is true of two numbers in this order.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }
}
