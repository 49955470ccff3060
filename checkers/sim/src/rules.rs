//! The rules that a report names together with their source, and that a user may waive by name.

use std::fmt;
use std::str::FromStr;

macro_rules! rules {
    ($($rule:ident $name:literal $kept_by_llvm_22:literal $source:literal,)*) => {
        /// `docs/hardware-rules.md` states each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            pub fn source(self) -> &'static str {
                [$($source,)*][self as usize]
            }

            fn is_kept_by_llvm_22(self) -> bool {
                [$($kept_by_llvm_22,)*][self as usize]
            }
        }
    };
}

// The rule, its name, whether llc 22's code keeps it, and its source.
rules! {
    VopdParity "vopd-parity" false "llvm/llvm-project#220348",
    WideStoreOffset "wide-store-offset" false "llvm/llvm-project#197267",
    MixedMfmaChain "mixed-mfma-chain" false "llvm/llvm-project#218363; CDNA2 ISA 7.2; CDNA3 ISA 7.5",
    ConversionOverlap "conversion-overlap" false "llvm/llvm-project#188809",
    PackedF32Select "packed-f32-select" false "ROCm/rocMLIR#2459; LLVM's GCNHazardRecognizer.cpp",
    UnsureConstant "unsure-constant" false "RDNA3 ISA 7.2.1, 7.5.1; RDNA4 ISA 7.7.2; LLVM's GCNFeatures.td",
    MaskOverScalar "mask-over-scalar" false "RDNA3 ISA 7.2.3.2",
    LastShiftCount "last-shift-count" false "llvm/llvm-project#183839",
    VskipDelay "vskip-delay" false "CDNA4 ISA 4.5",
    StaleState "stale-state" false "RDNA4 ISA 5.7.2",
    InvalidationAtBarrier "invalidation-at-barrier" false "llvm/llvm-project#135340",
    HelperStore "helper-store" false "Vulkan, Helper Invocations",
    HalfInterpolationM0 "half-interpolation-m0" false "Vega ISA 4.5",
    ExportBeforeExit "export-before-exit" false "LLVM's SIInsertWaitcnts.cpp",
    EarlyScalarRead "early-scalar-read" false "Mesa's aco_insert_NOPs.cpp",
    LaneOfInterpolation "lane-of-interpolation" false "Mesa's README-ISA.md",
    ListAfterLane "list-after-lane" false "Mesa's aco_insert_NOPs.cpp",
    ExportPriority "export-priority" true "required-export-priority in LLVM's GCNFeatures.td",
    SystemStoreOrder "system-store-order" true "LLVM's SIMemoryLegalizer.cpp",
    IgnoredTrap "ignored-trap" true "llvm/llvm-project#85854",
    TrapQueue "trap-queue" true "ROCm/amdgpu#72",
    Fp8Widening "fp8-widening" true "cvt-fp8-vop1-bug in LLVM's GCNFeatures.td",
    Fp8Selector "fp8-selector" true "CDNA3 ISA, V_CVT_F32_FP8 and V_CVT_PK_F32_FP8",
    ScratchLimit "scratch-limit" true "llc 22's limit on a stack frame",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rule {}, from {}", self.name(), self.source())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules(u32);

impl Rules {
    /// The name for all the rules that llc 22's code breaks.
    const LLVM_22: &str = "llvm-22";

    /// All the rules that llc 22's code breaks.
    pub fn of_llvm_22() -> Self {
        Rule::ALL.iter().copied().filter(|rule| !rule.is_kept_by_llvm_22()).collect()
    }

    pub fn contains(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 != 0
    }
}

impl FromIterator<Rule> for Rules {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        Self(rules.into_iter().fold(0, |set, rule| set | 1 << rule as u32))
    }
}

/// Reads names with commas between them.
impl FromStr for Rules {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let all = || Rule::ALL.iter().copied();
        let mut set = Self::default();
        for name in list.split(',') {
            let is_meant = |rule: &Rule| {
                name == rule.name() || name == Self::LLVM_22 && !rule.is_kept_by_llvm_22()
            };
            let meant: Self = all().filter(is_meant).collect();
            if meant == Self::default() {
                let names: Vec<_> = all().map(Rule::name).chain([Self::LLVM_22]).collect();
                return Err(format!("there is no rule `{name}`; there are {}", names.join(", ")));
            }
            set.0 |= meant.0;
        }
        Ok(set)
    }
}
