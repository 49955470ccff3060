//! The operations of the DAG.

use crate::Ty;

const COMMUTES: u8 = 1;
/// The result is an `I1`, whatever the operands are.
const COMPARES: u8 = 2;
/// Operand 0 is a chain, and the node is itself a position in the chain.
const CHAINED: u8 = 4;
/// The node stays in its block, and is shared only there.
const PINNED: u8 = 8;

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $($property:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            fn has(self, property: u8) -> bool {
                const PROPERTIES: &[u8] = &[$(0 $(| $property)*,)*];
                PROPERTIES[self as usize] & property != 0
            }
        }
    };
}

operations! {
    Undef "undef";
    /// `imm` holds the bits.
    Const "const";
    /// A register that is set on entry; `imm` indexes the function's inputs.
    Input "input";
    /// A scalar register that keeps its value and is never allocated; `imm` is its number.
    Register "register";
    /// `imm` indexes the DAG's phis.
    Phi "phi" PINNED;
    /// The address of a global or function; `imm` is its number in the module. In `I32` it is
    /// a value that a linker fills in.
    Symbol "symbol";

    /// The start of a block's chains.
    Entry "entry" PINNED;
    /// Follows all of its operands in the order of memory.
    TokenFactor "token_factor" PINNED;
    /// `chain, address`. Bytes that are not loaded are zero, or copies of the sign.
    Load "load" CHAINED PINNED;
    /// `chain, address, value`
    Store "store" CHAINED PINNED;
    /// `chain, address, value[, expected]`; gives the old value.
    Atomic "atomic" CHAINED PINNED;
    /// `chain, resource, vector offset, scalar offset`
    BufferLoad "buffer_load" CHAINED PINNED;
    /// `chain, resource, vector offset, scalar offset, value`
    BufferStore "buffer_store" CHAINED PINNED;
    /// `chain, resource, vector offset, scalar offset, value[, expected]`
    BufferAtomic "buffer_atomic" CHAINED PINNED;
    Fence "fence" CHAINED PINNED;
    /// `chain, target, arguments...`; `imm` indexes the interface's sites.
    Call "call" CHAINED PINNED;
    /// `chain, inputs...`; `imm` indexes the interface's sites.
    Asm "asm" CHAINED PINNED;
    /// Result number `imm` of a node with several.
    Result "result" PINNED;

    /// One machine instruction that lowering chose; `imm` indexes the DAG's machine operations.
    Machine "machine";
    /// The same for an instruction that depends on which lanes are active.
    Convergent "convergent" PINNED;
    /// The same for an instruction with side effects.
    Effect "effect" CHAINED PINNED;
    /// The same for an instruction that only reads memory.
    Fetch "fetch" CHAINED PINNED;
    /// The mask of the active lanes in which the operand holds.
    Ballot "ballot" PINNED;
    /// Holds in the lanes whose bit is set in a uniform mask.
    InverseBallot "inverse_ballot";
    /// The operand's value in the first active lane.
    ReadFirstLane "read_first_lane" PINNED;
    /// The same for a uniform value, which any lane gives: the node may move.
    Uniform "uniform";
    /// `active, inactive`: a dword from the one in the active lanes, and from the other elsewhere.
    SetInactive "set_inactive" PINNED;
    /// The operand, with all that it needs computed in every lane; if `imm` is 1, in every lane of
    /// the active quads.
    WholeWave "whole_wave" PINNED;

    /// The operand's bits, without the promises that flags make of how they came about.
    Freeze "freeze";
    /// The operand, of which nothing is known, as it is at this place in its block; `imm` tells places
    /// apart. No arithmetic moves, folds or fuses across it.
    Anchor "anchor" PINNED;

    /// A tuple of the operands, one dword each, lowest first.
    Build "build";
    /// Dword `imm` of the operand.
    Extract "extract";
    /// `tuple, index`: its dword `index + imm`. The index is uniform, and that dword exists.
    IndexedRead "indexed_read";
    /// `tuple, index, dword`: the tuple with that dword replaced.
    IndexedWrite "indexed_write";
    /// The low halves of two values, side by side.
    Pack "pack";
    /// `condition, a, b`. A request in `F16` is for the low half alone, and always folds.
    Select "select";

    Add "add" COMMUTES;
    Sub "sub";
    Mul "mul" COMMUTES;
    MulHiU "mulhu" COMMUTES;
    MulHiS "mulhs" COMMUTES;
    /// The product of the operands' low 24 bits.
    MulU24 "mul_u24" COMMUTES;
    MulI24 "mul_i24" COMMUTES;
    /// `a:i32 * b:i32 + c:i64`
    MadU64 "mad_u64" COMMUTES;
    MadI64 "mad_i64" COMMUTES;
    UDiv "udiv";
    SDiv "sdiv";
    URem "urem";
    SRem "srem";
    And "and" COMMUTES;
    Or "or" COMMUTES;
    Xor "xor" COMMUTES;
    /// Shifts take an `I32` amount, modulo the width.
    Shl "shl";
    Lshr "lshr";
    Ashr "ashr";
    /// `high, low, amount`: the low dword of the pair, shifted right.
    Fshr "fshr";
    /// `value, offset, width`: a constant field, narrower than the dword, sign-extended.
    BfeS "bfe_s";
    /// `high, low, selectors`: bytes picked from the pair, as `v_perm_b32` does.
    Perm "perm";
    SMin "smin" COMMUTES;
    SMax "smax" COMMUTES;
    UMin "umin" COMMUTES;
    UMax "umax" COMMUTES;
    UAddSat "uadd_sat" COMMUTES;
    USubSat "usub_sat";
    SAddSat "sadd_sat" COMMUTES;
    SSubSat "ssub_sat";
    Ctpop "ctpop";
    /// Leading zeros; all ones for zero.
    Clz "clz";
    /// Trailing zeros; all ones for zero.
    Ctz "ctz";
    BitReverse "bitreverse";

    Eq "eq" COMMUTES COMPARES;
    Ne "ne" COMMUTES COMPARES;
    Ult "ult" COMPARES;
    Ule "ule" COMPARES;
    Slt "slt" COMPARES;
    Sle "sle" COMPARES;
    FOeq "foeq" COMMUTES COMPARES;
    FOne "fone" COMMUTES COMPARES;
    FOlt "folt" COMPARES;
    FOle "fole" COMPARES;
    FOrd "ford" COMMUTES COMPARES;
    FUeq "fueq" COMMUTES COMPARES;
    FUne "fune" COMMUTES COMPARES;
    FUlt "fult" COMPARES;
    FUle "fule" COMPARES;
    FUno "funo" COMMUTES COMPARES;
    /// `value, classes`, with the bits of `llvm.is.fpclass`.
    FClass "fclass" COMPARES;

    FNeg "fneg";
    FAbs "fabs";
    FAdd "fadd" COMMUTES;
    FMul "fmul" COMMUTES;
    Fma "fma" COMMUTES;
    FDiv "fdiv";
    FRem "frem";
    FSqrt "fsqrt";
    /// The other operand where one is a quiet NaN.
    FMin "fmin" COMMUTES;
    FMax "fmax" COMMUTES;
    /// Quiets a signalling NaN, and flushes a denormal if the mode says so.
    FCanonicalize "fcanonicalize";
    FFloor "ffloor";
    FCeil "fceil";
    FTrunc "ftrunc";
    FRoundEven "froundeven";
    FRound "fround";
    FFract "ffract";
    FLdexp "fldexp";
    FrexpMant "frexp_mant";
    FrexpExp "frexp_exp";
    FExp2 "fexp2";
    FLog2 "flog2";
    FExp "fexp";
    FExp10 "fexp10";
    FLog "flog";
    FLog10 "flog10";
    /// The hardware's approximations. In `F32` they flush denormals.
    Rcp "rcp";
    Rsq "rsq";
    SqrtApprox "sqrt_approx";
    Exp2Approx "exp2_approx";
    Log2Approx "log2_approx";
    /// Of an angle in turns.
    SinApprox "sin_approx";
    CosApprox "cos_approx";

    /// From the node's type to the next wider float.
    FExtend "fextend";
    /// From the next wider float to the node's type.
    FNarrow "fnarrow";
    /// From an `I32` to the node's type.
    SiToF "sitof";
    UiToF "uitof";
    /// From the node's type to an `I32`, saturating; a NaN gives zero.
    FToSi "ftosi";
    FToUi "ftoui";
    Si64ToF "si64tof";
    Ui64ToF "ui64tof";
    FToSi64 "ftosi64";
    FToUi64 "ftoui64";
}

impl Op {
    /// The first two operands may be swapped.
    pub fn commutes(self) -> bool {
        self.has(COMMUTES)
    }

    pub fn is_compare(self) -> bool {
        self.has(COMPARES)
    }

    pub fn is_chained(self) -> bool {
        self.has(CHAINED)
    }

    pub fn is_pinned(self) -> bool {
        self.has(PINNED)
    }

    /// The storage type of the result of this operation in `ty`.
    pub fn result_type(self, ty: Ty) -> Ty {
        match self {
            _ if self.is_compare() => Ty::I1,
            Op::FToSi | Op::FToUi | Op::FrexpExp => Ty::I32,
            Op::FToSi64 | Op::FToUi64 => Ty::I64,
            Op::FExtend if ty == Ty::F32 => Ty::I64,
            _ => ty.storage(),
        }
    }

    /// The comparison that holds exactly when this one fails, and whether its operands swap.
    pub fn negated(self) -> Option<(Op, bool)> {
        const PAIRS: [(Op, Op, bool); 8] = [
            (Op::Eq, Op::Ne, false),
            (Op::Ult, Op::Ule, true),
            (Op::Slt, Op::Sle, true),
            (Op::FOeq, Op::FUne, false),
            (Op::FOne, Op::FUeq, false),
            (Op::FOrd, Op::FUno, false),
            (Op::FOlt, Op::FUle, true),
            (Op::FOle, Op::FUlt, true),
        ];
        PAIRS.iter().find_map(|&(a, b, swap)| {
            (self == a || self == b).then_some((if self == a { b } else { a }, swap))
        })
    }
}
