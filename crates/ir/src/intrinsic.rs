//! The one list of intrinsics: name, signature and properties.
//!
//! A name that ends in a dot stands for a family, whose members differ in the rest of the name:
//! [`Module::intrinsic_name`](crate::Module::intrinsic_name) gives it in full.
//!
//! A signature is `result:arguments`, a letter each. The verifier checks it.
//!
//! | letter | type |
//! |---|---|
//! | `a` `f` `i` | the overloaded type `T`: any, float or integer; vectors too |
//! | `r` `m` | `T`'s element; `i1` in `T`'s shape |
//! | `o` `e` | `{ T, m }`; `{ T, integers }` |
//! | `v` `b` `c` `h` `w` `l` `s` | `void`, `i1`, `i8`, `i16`, `i32`, `i64`, `float` |
//! | `n` `p` `d` `q` | any integers; a pointer; any 32 bits; any 128 bits |
//! | `B` `W` `#` | a constant `i1`, `i32`, or integer |
//! | `?` `*` | any value; any further values |

const PURE: u8 = 0;
const READS: u8 = 1;
const WRITES: u8 = 1 << 1;
/// An effect other than on the memory that its arguments point to.
const EFFECT: u8 = 1 << 2;
const CONVERGENT: u8 = 1 << 3;
const DIVERGENT: u8 = 1 << 4;
const UNIFORM: u8 = 1 << 5;

macro_rules! intrinsics {
    ($($variant:ident $name:literal $signature:literal $properties:expr;)*) => {
        /// An intrinsic, whatever its type suffixes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`")] $variant,)*
        }

        const ROWS: &[(Intrinsic, &str, &str)] = &[$((Intrinsic::$variant, $name, $signature)),*];
        const PROPERTIES: &[u8] = &[$($properties),*];
    };
}

intrinsics! {
    // Kept so that lowering can refuse it by name.
    Unknown "" "?:*" READS | WRITES | EFFECT | CONVERGENT | DIVERGENT;

    // Floating point
    Fabs "fabs" "f:f" PURE;
    Sqrt "sqrt" "f:f" PURE;
    Sin "sin" "f:f" PURE;
    Cos "cos" "f:f" PURE;
    Tan "tan" "f:f" PURE;
    Exp "exp" "f:f" PURE;
    Exp2 "exp2" "f:f" PURE;
    Exp10 "exp10" "f:f" PURE;
    Log "log" "f:f" PURE;
    Log2 "log2" "f:f" PURE;
    Log10 "log10" "f:f" PURE;
    Floor "floor" "f:f" PURE;
    Ceil "ceil" "f:f" PURE;
    Trunc "trunc" "f:f" PURE;
    Rint "rint" "f:f" PURE;
    Nearbyint "nearbyint" "f:f" PURE;
    Round "round" "f:f" PURE;
    Roundeven "roundeven" "f:f" PURE;
    Canonicalize "canonicalize" "f:f" PURE;
    ArithmeticFence "arithmetic.fence" "f:f" PURE;
    Copysign "copysign" "f:ff" PURE;
    Pow "pow" "f:ff" PURE;
    Minnum "minnum" "f:ff" PURE;
    Maxnum "maxnum" "f:ff" PURE;
    Minimum "minimum" "f:ff" PURE;
    Maximum "maximum" "f:ff" PURE;
    Minimumnum "minimumnum" "f:ff" PURE;
    Maximumnum "maximumnum" "f:ff" PURE;
    Fma "fma" "f:fff" PURE;
    Fmuladd "fmuladd" "f:fff" PURE;
    Ldexp "ldexp" "f:fn" PURE;
    Powi "powi" "f:fn" PURE;
    Frexp "frexp" "e:f" PURE;
    Lrint "lrint" "n:f" PURE;
    Llrint "llrint" "n:f" PURE;
    Lround "lround" "n:f" PURE;
    Llround "llround" "n:f" PURE;
    FptosiSat "fptosi.sat" "n:f" PURE;
    FptouiSat "fptoui.sat" "n:f" PURE;
    IsFpclass "is.fpclass" "m:fW" PURE;

    // Integers
    Abs "abs" "i:iB" PURE;
    Ctlz "ctlz" "i:iB" PURE;
    Cttz "cttz" "i:iB" PURE;
    Ctpop "ctpop" "i:i" PURE;
    Bswap "bswap" "i:i" PURE;
    Bitreverse "bitreverse" "i:i" PURE;
    Smin "smin" "i:ii" PURE;
    Smax "smax" "i:ii" PURE;
    Umin "umin" "i:ii" PURE;
    Umax "umax" "i:ii" PURE;
    SaddSat "sadd.sat" "i:ii" PURE;
    UaddSat "uadd.sat" "i:ii" PURE;
    SsubSat "ssub.sat" "i:ii" PURE;
    UsubSat "usub.sat" "i:ii" PURE;
    SshlSat "sshl.sat" "i:ii" PURE;
    UshlSat "ushl.sat" "i:ii" PURE;
    Expect "expect" "i:ii" PURE;
    Fshl "fshl" "i:iii" PURE;
    Fshr "fshr" "i:iii" PURE;
    Scmp "scmp" "n:ii" PURE;
    Ucmp "ucmp" "n:ii" PURE;
    SaddWithOverflow "sadd.with.overflow" "o:ii" PURE;
    UaddWithOverflow "uadd.with.overflow" "o:ii" PURE;
    SsubWithOverflow "ssub.with.overflow" "o:ii" PURE;
    UsubWithOverflow "usub.with.overflow" "o:ii" PURE;
    SmulWithOverflow "smul.with.overflow" "o:ii" PURE;
    UmulWithOverflow "umul.with.overflow" "o:ii" PURE;
    Ptrmask "ptrmask" "a:an" PURE;
    IsConstant "is.constant" "b:a" PURE;
    Objectsize "objectsize" "n:pBBB" PURE;
    LaunderInvariantGroup "launder.invariant.group" "a:a" PURE;
    StripInvariantGroup "strip.invariant.group" "a:a" PURE;

    // Reductions
    VectorReduceAdd "vector.reduce.add" "r:i" PURE;
    VectorReduceMul "vector.reduce.mul" "r:i" PURE;
    VectorReduceAnd "vector.reduce.and" "r:i" PURE;
    VectorReduceOr "vector.reduce.or" "r:i" PURE;
    VectorReduceXor "vector.reduce.xor" "r:i" PURE;
    VectorReduceSmin "vector.reduce.smin" "r:i" PURE;
    VectorReduceSmax "vector.reduce.smax" "r:i" PURE;
    VectorReduceUmin "vector.reduce.umin" "r:i" PURE;
    VectorReduceUmax "vector.reduce.umax" "r:i" PURE;
    VectorReduceFadd "vector.reduce.fadd" "r:rf" PURE;
    VectorReduceFmul "vector.reduce.fmul" "r:rf" PURE;
    VectorReduceFmin "vector.reduce.fmin" "r:f" PURE;
    VectorReduceFmax "vector.reduce.fmax" "r:f" PURE;
    VectorReduceFminimum "vector.reduce.fminimum" "r:f" PURE;
    VectorReduceFmaximum "vector.reduce.fmaximum" "r:f" PURE;

    // Memory, hints and traps
    Memcpy "memcpy" "v:ppnB" READS | WRITES;
    MemcpyInline "memcpy.inline" "v:ppnB" READS | WRITES;
    Memmove "memmove" "v:ppnB" READS | WRITES;
    Memset "memset" "v:pcnB" WRITES;
    MemsetInline "memset.inline" "v:pcnB" WRITES;
    LifetimeStart "lifetime.start" "v:*" EFFECT;
    LifetimeEnd "lifetime.end" "v:*" EFFECT;
    InvariantEnd "invariant.end" "v:*" EFFECT;
    Prefetch "prefetch" "v:*" EFFECT;
    InvariantStart "invariant.start" "p:*" EFFECT;
    Assume "assume" "v:b" EFFECT;
    Trap "trap" "v:" EFFECT;
    Debugtrap "debugtrap" "v:" EFFECT;
    Ubsantrap "ubsantrap" "v:*" EFFECT;
    Stacksave "stacksave" "p:" EFFECT;
    Stackrestore "stackrestore" "v:p" EFFECT;
    Returnaddress "returnaddress" "p:W" PURE;
    Frameaddress "frameaddress" "p:W" PURE;
    VaStart "va_start" "v:p" EFFECT;
    ReadRegister "read_register" "i:?" EFFECT | CONVERGENT | UNIFORM;
    WriteRegister "write_register" "v:?i" EFFECT | CONVERGENT;
    Readcyclecounter "readcyclecounter" "l:" EFFECT | UNIFORM;
    Readsteadycounter "readsteadycounter" "l:" EFFECT | UNIFORM;

    // Ids and pointers
    WorkitemIdX "amdgcn.workitem.id.x" "w:" DIVERGENT;
    WorkitemIdY "amdgcn.workitem.id.y" "w:" DIVERGENT;
    WorkitemIdZ "amdgcn.workitem.id.z" "w:" DIVERGENT;
    MbcntLo "amdgcn.mbcnt.lo" "w:ww" DIVERGENT;
    MbcntHi "amdgcn.mbcnt.hi" "w:ww" DIVERGENT;
    WorkgroupIdX "amdgcn.workgroup.id.x" "w:" UNIFORM;
    WorkgroupIdY "amdgcn.workgroup.id.y" "w:" UNIFORM;
    WorkgroupIdZ "amdgcn.workgroup.id.z" "w:" UNIFORM;
    WaveId "amdgcn.wave.id" "w:" UNIFORM;
    Wavefrontsize "amdgcn.wavefrontsize" "w:" UNIFORM;
    Groupstaticsize "amdgcn.groupstaticsize" "w:" UNIFORM;
    DispatchPtr "amdgcn.dispatch.ptr" "p:" UNIFORM;
    ImplicitargPtr "amdgcn.implicitarg.ptr" "p:" UNIFORM;
    KernargSegmentPtr "amdgcn.kernarg.segment.ptr" "p:" UNIFORM;
    QueuePtr "amdgcn.queue.ptr" "p:" UNIFORM;
    DispatchId "amdgcn.dispatch.id" "l:" UNIFORM;
    SGetpc "amdgcn.s.getpc" "l:" UNIFORM;
    AddrspacecastNonnull "amdgcn.addrspacecast.nonnull" "p:p" PURE;
    IsShared "amdgcn.is.shared" "b:p" PURE;
    IsPrivate "amdgcn.is.private" "b:p" PURE;

    // Arithmetic of the hardware
    Rcp "amdgcn.rcp" "f:f" PURE;
    Rsq "amdgcn.rsq" "f:f" PURE;
    RsqClamp "amdgcn.rsq.clamp" "f:f" PURE;
    RsqLegacy "amdgcn.rsq.legacy" "s:s" PURE;
    RcpLegacy "amdgcn.rcp.legacy" "s:s" PURE;
    LogClamp "amdgcn.log.clamp" "f:f" PURE;
    AmdgcnSqrt "amdgcn.sqrt" "f:f" PURE;
    AmdgcnExp2 "amdgcn.exp2" "f:f" PURE;
    AmdgcnLog "amdgcn.log" "f:f" PURE;
    AmdgcnSin "amdgcn.sin" "f:f" PURE;
    AmdgcnCos "amdgcn.cos" "f:f" PURE;
    Fract "amdgcn.fract" "f:f" PURE;
    FrexpMant "amdgcn.frexp.mant" "f:f" PURE;
    FrexpExp "amdgcn.frexp.exp" "n:f" PURE;
    AmdgcnLdexp "amdgcn.ldexp" "f:fw" PURE;
    TrigPreop "amdgcn.trig.preop" "f:fw" PURE;
    DivScale "amdgcn.div.scale" "o:ffB" PURE;
    DivFmas "amdgcn.div.fmas" "f:fffb" PURE;
    DivFixup "amdgcn.div.fixup" "f:fff" PURE;
    Fmed3 "amdgcn.fmed3" "f:fff" PURE;
    FmadFtz "amdgcn.fmad.ftz" "f:fff" PURE;
    FdivFast "amdgcn.fdiv.fast" "s:ss" PURE;
    FmulLegacy "amdgcn.fmul.legacy" "s:ss" PURE;
    FmaLegacy "amdgcn.fma.legacy" "s:sss" PURE;
    Cubeid "amdgcn.cubeid" "s:sss" PURE;
    Cubema "amdgcn.cubema" "s:sss" PURE;
    Cubesc "amdgcn.cubesc" "s:sss" PURE;
    Cubetc "amdgcn.cubetc" "s:sss" PURE;
    Class "amdgcn.class" "b:fw" PURE;
    Ubfe "amdgcn.ubfe" "i:iww" PURE;
    Sbfe "amdgcn.sbfe" "i:iww" PURE;
    MulU24 "amdgcn.mul.u24" "n:ww" PURE;
    MulI24 "amdgcn.mul.i24" "n:ww" PURE;
    MulhiU24 "amdgcn.mulhi.u24" "w:ww" PURE;
    MulhiI24 "amdgcn.mulhi.i24" "w:ww" PURE;
    Sffbh "amdgcn.sffbh" "i:i" PURE;
    Perm "amdgcn.perm" "w:www" PURE;
    Alignbyte "amdgcn.alignbyte" "w:www" PURE;
    Lerp "amdgcn.lerp" "w:www" PURE;
    SadU8 "amdgcn.sad.u8" "w:www" PURE;
    SadHiU8 "amdgcn.sad.hi.u8" "w:www" PURE;
    SadU16 "amdgcn.sad.u16" "w:www" PURE;
    MsadU8 "amdgcn.msad.u8" "w:www" PURE;
    QsadPkU16U8 "amdgcn.qsad.pk.u16.u8" "l:lwl" PURE;
    MqsadPkU16U8 "amdgcn.mqsad.pk.u16.u8" "l:lwl" PURE;
    MqsadU32U8 "amdgcn.mqsad.u32.u8" "q:lwq" PURE;
    AshrPkI8I32 "amdgcn.ashr.pk.i8.i32" "h:www" PURE;
    AshrPkU8I32 "amdgcn.ashr.pk.u8.i32" "h:www" PURE;
    Prng "amdgcn.prng.b32" "w:w" PURE;
    CvtOffF32I4 "amdgcn.cvt.off.f32.i4" "s:w" PURE;
    Bitop3 "amdgcn.bitop3" "i:iiiW" PURE;
    CvtPkrtz "amdgcn.cvt.pkrtz" "d:ss" PURE;
    CvtPknormI16 "amdgcn.cvt.pknorm.i16" "d:ss" PURE;
    CvtPknormU16 "amdgcn.cvt.pknorm.u16" "d:ss" PURE;
    CvtPkI16 "amdgcn.cvt.pk.i16" "d:ww" PURE;
    CvtPkU16 "amdgcn.cvt.pk.u16" "d:ww" PURE;
    CvtPkU8F32 "amdgcn.cvt.pk.u8.f32" "w:sww" PURE;
    CvtF32Fp8 "amdgcn.cvt.f32.fp8" "s:wW" PURE;
    CvtF32Bf8 "amdgcn.cvt.f32.bf8" "s:wW" PURE;
    CvtPkF32Fp8 "amdgcn.cvt.pk.f32.fp8" "?:wB" PURE;
    CvtPkF32Bf8 "amdgcn.cvt.pk.f32.bf8" "?:wB" PURE;
    CvtPkFp8F32 "amdgcn.cvt.pk.fp8.f32" "w:sswB" PURE;
    CvtPkBf8F32 "amdgcn.cvt.pk.bf8.f32" "w:sswB" PURE;
    CvtSrFp8F32 "amdgcn.cvt.sr.fp8.f32" "w:swwW" PURE;
    CvtSrBf8F32 "amdgcn.cvt.sr.bf8.f32" "w:swwW" PURE;
    CvtSrF16F32 "amdgcn.cvt.sr.f16.f32" "d:dswB" PURE;
    CvtSrBf16F32 "amdgcn.cvt.sr.bf16.f32" "d:dswB" PURE;
    CvtScalef32 "amdgcn.cvt.scalef32." "?:*" PURE;
    Fdot2 "amdgcn.fdot2" "s:ddsB" PURE;
    Fdot2F32Bf16 "amdgcn.fdot2.f32.bf16" "s:ddsB" PURE;
    Fdot2F16F16 "amdgcn.fdot2.f16.f16" "a:dda" PURE;
    Fdot2Bf16Bf16 "amdgcn.fdot2.bf16.bf16" "a:dda" PURE;
    Fdot2cF32Bf16 "amdgcn.fdot2c.f32.bf16" "s:ddsB" PURE;
    Dot4F32 "amdgcn.dot4.f32." "s:wws" PURE;
    Sdot2 "amdgcn.sdot2" "w:ddwB" PURE;
    Udot2 "amdgcn.udot2" "w:ddwB" PURE;
    Sdot4 "amdgcn.sdot4" "w:ddwB" PURE;
    Udot4 "amdgcn.udot4" "w:ddwB" PURE;
    Sdot8 "amdgcn.sdot8" "w:ddwB" PURE;
    Udot8 "amdgcn.udot8" "w:ddwB" PURE;
    Sudot4 "amdgcn.sudot4" "w:BwBwwB" PURE;
    Sudot8 "amdgcn.sudot8" "w:BwBwwB" PURE;

    // Across lanes
    Ballot "amdgcn.ballot" "n:b" CONVERGENT | UNIFORM;
    Icmp "amdgcn.icmp" "n:aaW" CONVERGENT | UNIFORM;
    Fcmp "amdgcn.fcmp" "n:aaW" CONVERGENT | UNIFORM;
    Readfirstlane "amdgcn.readfirstlane" "a:a" CONVERGENT | UNIFORM;
    Readlane "amdgcn.readlane" "a:aw" CONVERGENT | UNIFORM;
    WaveReduce "amdgcn.wave.reduce." "a:aW" CONVERGENT | UNIFORM;
    SBitreplicate "amdgcn.s.bitreplicate" "l:w" CONVERGENT | UNIFORM;
    SQuadmask "amdgcn.s.quadmask" "i:i" CONVERGENT | UNIFORM;
    SWqm "amdgcn.s.wqm" "i:i" CONVERGENT | UNIFORM;
    WaveShuffle "amdgcn.wave.shuffle" "a:aw" CONVERGENT | DIVERGENT;
    InverseBallot "amdgcn.inverse.ballot" "b:n" CONVERGENT | DIVERGENT;
    Writelane "amdgcn.writelane" "a:awa" CONVERGENT | DIVERGENT;
    Permlane16 "amdgcn.permlane16" "a:aawwBB" CONVERGENT | DIVERGENT;
    Permlanex16 "amdgcn.permlanex16" "a:aawwBB" CONVERGENT | DIVERGENT;
    Permlane16Var "amdgcn.permlane16.var" "w:wwwBB" CONVERGENT | DIVERGENT;
    Permlanex16Var "amdgcn.permlanex16.var" "w:wwwBB" CONVERGENT | DIVERGENT;
    Permlane64 "amdgcn.permlane64" "a:a" CONVERGENT | DIVERGENT;
    Permlane16Swap "amdgcn.permlane16.swap" "?:wwBB" CONVERGENT | DIVERGENT;
    Permlane32Swap "amdgcn.permlane32.swap" "?:wwBB" CONVERGENT | DIVERGENT;
    UpdateDpp "amdgcn.update.dpp" "a:aaWWWB" CONVERGENT | DIVERGENT;
    MovDpp "amdgcn.mov.dpp" "a:aWWWB" CONVERGENT | DIVERGENT;
    MovDpp8 "amdgcn.mov.dpp8" "a:aW" CONVERGENT | DIVERGENT;
    DsPermute "amdgcn.ds.permute" "w:ww" CONVERGENT | DIVERGENT;
    DsBpermute "amdgcn.ds.bpermute" "w:ww" CONVERGENT | DIVERGENT;
    DsBpermuteFi "amdgcn.ds.bpermute.fi.b32" "w:ww" CONVERGENT | DIVERGENT;
    DsSwizzle "amdgcn.ds.swizzle" "w:wW" CONVERGENT | DIVERGENT;
    SetInactive "amdgcn.set.inactive" "a:aa" CONVERGENT | DIVERGENT;
    StrictWwm "amdgcn.strict.wwm" "a:a" CONVERGENT;
    Wwm "amdgcn.wwm" "a:a" CONVERGENT;
    Wmma "amdgcn.wmma." "?:*" CONVERGENT | DIVERGENT;
    Swmmac "amdgcn.swmmac." "?:*" CONVERGENT | DIVERGENT;
    Mfma "amdgcn.mfma." "?:*" CONVERGENT | DIVERGENT;
    Smfmac "amdgcn.smfmac." "?:*" CONVERGENT | DIVERGENT;

    // Barriers, scheduling and hardware state
    SBarrier "amdgcn.s.barrier" "v:" EFFECT | CONVERGENT;
    WaveBarrier "amdgcn.wave.barrier" "v:" EFFECT | CONVERGENT;
    Asyncmark "amdgcn.asyncmark" "v:" EFFECT | CONVERGENT;
    IfBreak "amdgcn.if.break" "i:bi" CONVERGENT;
    Endpgm "amdgcn.endpgm" "v:" EFFECT | CONVERGENT;
    SBarrierSignal "amdgcn.s.barrier.signal" "v:#" EFFECT | CONVERGENT;
    SBarrierSignalIsfirst "amdgcn.s.barrier.signal.isfirst" "b:W" EFFECT | CONVERGENT | UNIFORM;
    DsGws "amdgcn.ds.gws." "v:w*" EFFECT | CONVERGENT;
    SWaitEventExportReady "amdgcn.s.wait.event.export.ready" "v:" EFFECT | CONVERGENT;
    SBarrierWait "amdgcn.s.barrier.wait" "v:#" EFFECT | CONVERGENT;
    SchedBarrier "amdgcn.sched.barrier" "v:#" EFFECT | CONVERGENT;
    IglpOpt "amdgcn.iglp.opt" "v:#" EFFECT | CONVERGENT;
    SWaitcnt "amdgcn.s.waitcnt" "v:#" EFFECT | CONVERGENT;
    SWait "amdgcn.s.wait." "v:#" EFFECT | CONVERGENT;
    SSleepVar "amdgcn.s.sleep.var" "v:w" EFFECT | CONVERGENT;
    SIncperflevel "amdgcn.s.incperflevel" "v:#" EFFECT | CONVERGENT;
    SDecperflevel "amdgcn.s.decperflevel" "v:#" EFFECT | CONVERGENT;
    STtracedata "amdgcn.s.ttracedata" "v:w" EFFECT | CONVERGENT;
    STtracedataImm "amdgcn.s.ttracedata.imm" "v:#" EFFECT | CONVERGENT;
    SPrefetchData "amdgcn.s.prefetch.data" "v:pw" EFFECT;
    SBufferPrefetchData "amdgcn.s.buffer.prefetch.data" "v:qWw" EFFECT;
    SSendmsgRtn "amdgcn.s.sendmsg.rtn" "i:W" EFFECT | UNIFORM;
    SSleep "amdgcn.s.sleep" "v:#" EFFECT | CONVERGENT;
    SSethalt "amdgcn.s.sethalt" "v:W" EFFECT | CONVERGENT;
    Unreachable "amdgcn.unreachable" "v:" EFFECT | CONVERGENT;
    SNop "amdgcn.s.nop" "v:#" EFFECT | CONVERGENT;
    SSetprio "amdgcn.s.setprio" "v:#" EFFECT | CONVERGENT;
    WaitAsyncmark "amdgcn.wait.asyncmark" "v:#" EFFECT | CONVERGENT;
    SchedGroupBarrier "amdgcn.sched.group.barrier" "v:WWW" EFFECT | CONVERGENT;
    SSendmsg "amdgcn.s.sendmsg" "v:Ww" EFFECT | CONVERGENT;
    SSendmsghalt "amdgcn.s.sendmsghalt" "v:Ww" EFFECT | CONVERGENT;
    SSetreg "amdgcn.s.setreg" "v:Ww" EFFECT | CONVERGENT;
    SGetreg "amdgcn.s.getreg" "w:W" EFFECT | UNIFORM;
    SMemtime "amdgcn.s.memtime" "l:" EFFECT | UNIFORM;
    SMemrealtime "amdgcn.s.memrealtime" "l:" EFFECT | UNIFORM;
    SDcacheInv "amdgcn.s.dcache.inv" "v:" EFFECT | CONVERGENT;
    SDcacheWb "amdgcn.s.dcache.wb" "v:" EFFECT | CONVERGENT;
    SDcacheInvVol "amdgcn.s.dcache.inv.vol" "v:" EFFECT | CONVERGENT;
    SDcacheWbVol "amdgcn.s.dcache.wb.vol" "v:" EFFECT | CONVERGENT;
    BufferWbinvl1 "amdgcn.buffer.wbinvl1" "v:" EFFECT | CONVERGENT;
    BufferWbinvl1Vol "amdgcn.buffer.wbinvl1.vol" "v:" EFFECT | CONVERGENT;

    // Shaders
    ImplicitBufferPtr "amdgcn.implicit.buffer.ptr" "p:" UNIFORM;
    RelocConstant "amdgcn.reloc.constant" "w:?" UNIFORM;
    InitExec "amdgcn.init.exec" "v:#" EFFECT | CONVERGENT;
    InitExecFromInput "amdgcn.init.exec.from.input" "v:wW" EFFECT | CONVERGENT;
    InterpMov "amdgcn.interp.mov" "s:WWWw" DIVERGENT;
    InterpP1 "amdgcn.interp.p1" "s:sWWw" DIVERGENT;
    InterpP2 "amdgcn.interp.p2" "s:ssWWw" DIVERGENT;
    InterpP1F16 "amdgcn.interp.p1.f16" "s:sWWBw" DIVERGENT;
    InterpP2F16 "amdgcn.interp.p2.f16" "f:ssWWBw" DIVERGENT;
    LdsParamLoad "amdgcn.lds.param.load" "s:WWw" DIVERGENT;
    LdsDirectLoad "amdgcn.lds.direct.load" "d:w" READS | DIVERGENT;
    InterpInregP10 "amdgcn.interp.inreg.p10" "s:sss" DIVERGENT;
    InterpInregP2 "amdgcn.interp.inreg.p2" "s:sss" DIVERGENT;
    InterpInregP10F16 "amdgcn.interp.inreg.p10.f16" "s:sssB" DIVERGENT;
    InterpInregP2F16 "amdgcn.interp.inreg.p2.f16" "f:sssB" DIVERGENT;
    InterpP10RtzF16 "amdgcn.interp.p10.rtz.f16" "s:sssB" DIVERGENT;
    InterpP2RtzF16 "amdgcn.interp.p2.rtz.f16" "f:sssB" DIVERGENT;
    Wqm "amdgcn.wqm" "a:a" CONVERGENT;
    Softwqm "amdgcn.softwqm" "a:a" CONVERGENT;
    StrictWqm "amdgcn.strict.wqm" "a:a" CONVERGENT;
    WqmVote "amdgcn.wqm.vote" "b:b" CONVERGENT;
    Kill "amdgcn.kill" "v:b" EFFECT | CONVERGENT;
    WqmDemote "amdgcn.wqm.demote" "v:b" EFFECT | CONVERGENT;
    LiveMask "amdgcn.live.mask" "b:" EFFECT | DIVERGENT;
    PsLive "amdgcn.ps.live" "b:" DIVERGENT;
    Export "amdgcn.exp" "v:WWaaaaBB" EFFECT | CONVERGENT;
    ExportCompr "amdgcn.exp.compr" "v:WWddBB" EFFECT | CONVERGENT;
    ExportRow "amdgcn.exp.row" "v:WWaaaaBw" EFFECT | CONVERGENT;
    DsAddGsRegRtn "amdgcn.ds.add.gs.reg.rtn" "i:wW" READS | WRITES | EFFECT | DIVERGENT;
    DsSubGsRegRtn "amdgcn.ds.sub.gs.reg.rtn" "i:wW" READS | WRITES | EFFECT | DIVERGENT;
    DsOrderedAdd "amdgcn.ds.ordered.add" "w:pwWWBWBB" READS | WRITES | EFFECT | CONVERGENT | DIVERGENT;
    DsOrderedSwap "amdgcn.ds.ordered.swap" "w:pwWWBWBB" READS | WRITES | EFFECT | CONVERGENT | DIVERGENT;

    // Images: `image.rs` reads the rest of the name, which gives the arguments.
    ImageLoad "amdgcn.image.load." "?:*" READS | DIVERGENT;
    ImageMsaaLoad "amdgcn.image.msaa.load." "?:*" READS | DIVERGENT;
    ImageStore "amdgcn.image.store." "v:*" WRITES;
    ImageAtomic "amdgcn.image.atomic." "a:a*" READS | WRITES | DIVERGENT;
    ImageSample "amdgcn.image.sample." "?:*" READS | CONVERGENT | DIVERGENT;
    ImageSampleNoReturn "amdgcn.image.sample.nortn" "v:*" READS | EFFECT | CONVERGENT;
    ImageGather "amdgcn.image.gather4." "?:*" READS | CONVERGENT | DIVERGENT;
    ImageGetLod "amdgcn.image.getlod." "?:*" READS | CONVERGENT | DIVERGENT;
    ImageGetResInfo "amdgcn.image.getresinfo." "?:*" READS | DIVERGENT;

    // Buffers whose elements have a format
    RawPtrBufferLoadFormat "amdgcn.raw.ptr.buffer.load.format" "?:qwwW" READS;
    RawPtrBufferStoreFormat "amdgcn.raw.ptr.buffer.store.format" "v:?qwwW" WRITES;
    RawPtrTbufferLoad "amdgcn.raw.ptr.tbuffer.load" "?:qwwWW" READS;
    RawPtrTbufferStore "amdgcn.raw.ptr.tbuffer.store" "v:?qwwWW" WRITES;
    RawBufferLoadFormat "amdgcn.raw.buffer.load.format" "?:qwwW" READS;
    RawBufferStoreFormat "amdgcn.raw.buffer.store.format" "v:?qwwW" WRITES;
    RawTbufferLoad "amdgcn.raw.tbuffer.load" "?:qwwWW" READS;
    RawTbufferStore "amdgcn.raw.tbuffer.store" "v:?qwwWW" WRITES;
    StructPtrBufferLoadFormat "amdgcn.struct.ptr.buffer.load.format" "?:qwwwW" READS;
    StructPtrBufferStoreFormat "amdgcn.struct.ptr.buffer.store.format" "v:?qwwwW" WRITES;
    StructPtrTbufferLoad "amdgcn.struct.ptr.tbuffer.load" "?:qwwwWW" READS;
    StructPtrTbufferStore "amdgcn.struct.ptr.tbuffer.store" "v:?qwwwWW" WRITES;
    StructBufferLoadFormat "amdgcn.struct.buffer.load.format" "?:qwwwW" READS;
    StructBufferStoreFormat "amdgcn.struct.buffer.store.format" "v:?qwwwW" WRITES;
    StructTbufferLoad "amdgcn.struct.tbuffer.load" "?:qwwwWW" READS;
    StructTbufferStore "amdgcn.struct.tbuffer.store" "v:?qwwwWW" WRITES;

    // Buffers and LDS
    MakeBufferRsrc "amdgcn.make.buffer.rsrc" "p:phnw" PURE;
    RawPtrBufferLoad "amdgcn.raw.ptr.buffer.load" "?:qwwW" READS;
    RawBufferLoad "amdgcn.raw.buffer.load" "?:qwwW" READS;
    StructPtrBufferLoad "amdgcn.struct.ptr.buffer.load" "?:qwwwW" READS;
    StructBufferLoad "amdgcn.struct.buffer.load" "?:qwwwW" READS;
    RawPtrBufferStore "amdgcn.raw.ptr.buffer.store" "v:?qwwW" WRITES;
    RawBufferStore "amdgcn.raw.buffer.store" "v:?qwwW" WRITES;
    StructPtrBufferStore "amdgcn.struct.ptr.buffer.store" "v:?qwwwW" WRITES;
    StructBufferStore "amdgcn.struct.buffer.store" "v:?qwwwW" WRITES;
    RawPtrAtomicBufferLoad "amdgcn.raw.ptr.atomic.buffer.load" "?:qwwW" READS | EFFECT | DIVERGENT;
    RawAtomicBufferLoad "amdgcn.raw.atomic.buffer.load" "?:qwwW" READS | EFFECT | DIVERGENT;
    StructPtrAtomicBufferLoad "amdgcn.struct.ptr.atomic.buffer.load" "?:qwwwW" READS | EFFECT | DIVERGENT;
    StructAtomicBufferLoad "amdgcn.struct.atomic.buffer.load" "?:qwwwW" READS | EFFECT | DIVERGENT;
    SBufferLoad "amdgcn.s.buffer.load" "?:qwW" PURE;
    RawPtrBufferAtomicCmpswap "amdgcn.raw.ptr.buffer.atomic.cmpswap" "a:aaqwwW" READS | WRITES | DIVERGENT;
    RawBufferAtomicCmpswap "amdgcn.raw.buffer.atomic.cmpswap" "a:aaqwwW" READS | WRITES | DIVERGENT;
    RawPtrBufferAtomic "amdgcn.raw.ptr.buffer.atomic." "a:aqwwW" READS | WRITES | DIVERGENT;
    RawBufferAtomic "amdgcn.raw.buffer.atomic." "a:aqwwW" READS | WRITES | DIVERGENT;
    StructPtrBufferAtomicCmpswap "amdgcn.struct.ptr.buffer.atomic.cmpswap" "a:aaqwwwW" READS | WRITES | DIVERGENT;
    StructBufferAtomicCmpswap "amdgcn.struct.buffer.atomic.cmpswap" "a:aaqwwwW" READS | WRITES | DIVERGENT;
    StructPtrBufferAtomic "amdgcn.struct.ptr.buffer.atomic." "a:aqwwwW" READS | WRITES | DIVERGENT;
    StructBufferAtomic "amdgcn.struct.buffer.atomic." "a:aqwwwW" READS | WRITES | DIVERGENT;
    RawBufferLoadLds "amdgcn.raw.buffer.load.lds" "v:qpWwwWW" READS | WRITES | DIVERGENT;
    RawPtrBufferLoadLds "amdgcn.raw.ptr.buffer.load.lds" "v:qpWwwWW" READS | WRITES | DIVERGENT;
    RawPtrBufferLoadAsyncLds "amdgcn.raw.ptr.buffer.load.async.lds" "v:qpWwwWW" READS | WRITES | DIVERGENT;
    StructBufferLoadLds "amdgcn.struct.buffer.load.lds" "v:qpWwwwWW" READS | WRITES | DIVERGENT;
    StructPtrBufferLoadLds "amdgcn.struct.ptr.buffer.load.lds" "v:qpWwwwWW" READS | WRITES | DIVERGENT;
    GlobalLoadLds "amdgcn.global.load.lds" "v:ppWWW" READS | WRITES | DIVERGENT;
    GlobalLoadAsyncLds "amdgcn.global.load.async.lds" "v:ppWWW" READS | WRITES | DIVERGENT;
    LoadToLds "amdgcn.load.to.lds" "v:ppWWW" READS | WRITES | DIVERGENT;
    DsReadTr4B64 "amdgcn.ds.read.tr4.b64" "?:p" READS | CONVERGENT | DIVERGENT;
    DsReadTr6B96 "amdgcn.ds.read.tr6.b96" "?:p" READS | CONVERGENT | DIVERGENT;
    DsReadTr8B64 "amdgcn.ds.read.tr8.b64" "?:p" READS | CONVERGENT | DIVERGENT;
    DsReadTr16B64 "amdgcn.ds.read.tr16.b64" "?:p" READS | CONVERGENT | DIVERGENT;
    GlobalLoadTrB64 "amdgcn.global.load.tr.b64" "?:p" READS | CONVERGENT | DIVERGENT;
    GlobalLoadTrB128 "amdgcn.global.load.tr.b128" "?:p" READS | CONVERGENT | DIVERGENT;
    DsAppend "amdgcn.ds.append" "w:pB" READS | WRITES | CONVERGENT | DIVERGENT;
    DsConsume "amdgcn.ds.consume" "w:pB" READS | WRITES | CONVERGENT | DIVERGENT;
}

/// Whether `part` of a name spells a type: `f32`, `v4i8`, `p1`, a structure's `sl_f32i32s`, or tinygrad's `float`.
pub(crate) fn is_type_suffix(part: &str) -> bool {
    let digits = |c: char| c.is_ascii_digit();
    let scalar = part.strip_prefix('v').map_or(part, |rest| rest.trim_start_matches(digits));
    let number = ["i", "f", "bf", "p"].iter().find_map(|prefix| scalar.strip_prefix(prefix));
    matches!(scalar, "half" | "bfloat" | "float" | "double")
        || part.starts_with("sl_")
        || number.is_some_and(|number| number.starts_with(digits))
}

impl Intrinsic {
    /// Resolves a name without its `llvm.`, ignoring type suffixes.
    pub fn from_name(name: &str) -> Intrinsic {
        if name.starts_with("amdgcn.image.") {
            let described = crate::image::ImageIntrinsic::parse(name);
            return described.map_or(Intrinsic::Unknown, |it| it.intrinsic());
        }
        let mut stem = name;
        loop {
            if let Some(row) = ROWS.iter().find(|row| row.1 == stem) {
                return row.0;
            }
            match stem.rsplit_once('.') {
                Some((rest, suffix)) if is_type_suffix(suffix) => stem = rest,
                _ => break,
            }
        }
        let family = ROWS.iter().find(|row| row.1.ends_with('.') && name.starts_with(row.1));
        family.map_or(Intrinsic::Unknown, |row| row.0)
    }

    /// The name without `llvm.` and without suffixes.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].1
    }

    pub fn signature(self) -> &'static str {
        ROWS[self as usize].2
    }

    #[inline]
    fn has(self, properties: u8) -> bool {
        PROPERTIES[self as usize] & properties != 0
    }

    /// Whether [`crate::image::ImageIntrinsic`] describes its calls.
    pub fn is_image(self) -> bool {
        (Self::ImageLoad as usize..=Self::ImageGetResInfo as usize).contains(&(self as usize))
    }

    pub fn loads_to_lds(self) -> bool {
        (Self::RawBufferLoadLds as usize..=Self::LoadToLds as usize).contains(&(self as usize))
    }

    /// Whether it takes lanes out of the shader, or makes helpers of them.
    pub fn ends_lanes(self) -> bool {
        matches!(self, Self::Kill | Self::WqmDemote)
    }

    /// Whether it interpolates between parameters that the lanes of a quad hold.
    pub fn reads_quad_parameters(self) -> bool {
        (Self::InterpInregP10 as usize..=Self::InterpP2RtzF16 as usize).contains(&(self as usize))
    }

    /// Touches no memory and has no effect. It may still be convergent.
    pub fn is_pure(self) -> bool {
        !self.has(READS | WRITES | EFFECT)
    }

    pub fn reads_memory(self) -> bool {
        self.has(READS)
    }

    pub fn writes_memory(self) -> bool {
        self.has(WRITES)
    }

    /// Must run even if nothing uses its result.
    pub fn has_side_effects(self) -> bool {
        self.has(WRITES | EFFECT)
    }

    /// Depends on which lanes are active, so control flow around it must not change.
    pub fn is_convergent(self) -> bool {
        self.has(CONVERGENT)
    }

    /// May differ between lanes even if the arguments do not.
    pub fn is_source_of_divergence(self) -> bool {
        self.has(DIVERGENT)
    }

    /// The same in all lanes even if the arguments are not.
    pub fn is_always_uniform(self) -> bool {
        self.has(UNIFORM)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_type_suffixes_are_ignored() {
        for (name, expected) in [
            ("exp2.float", Intrinsic::Exp2),
            ("memcpy.p1.p0i8.i64", Intrinsic::Memcpy),
            ("amdgcn.rsq.clamp.f32", Intrinsic::RsqClamp),
            ("amdgcn.rsq.legacy", Intrinsic::RsqLegacy),
            ("amdgcn.rsq.other", Intrinsic::Unknown),
            ("amdgcn.cvt.pk.fp8.f32", Intrinsic::CvtPkFp8F32),
            ("amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16", Intrinsic::Wmma),
        ] {
            assert_eq!(Intrinsic::from_name(name), expected, "{name}");
        }
    }
}
