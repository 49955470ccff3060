//! The attributes of parameters, functions and symbols that matter to a backend, already parsed.

use crate::{Align, Type};

/// The half-open range `start..end` of an integer, which may wrap. Both ends are zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    pub start: u64,
    pub end: u64,
}

impl IntRange {
    /// The largest unsigned value in the range, unless the range wraps.
    pub fn unsigned_max(self) -> Option<u64> {
        (self.start < self.end).then(|| self.end - 1)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u8 {
        const NOALIAS = 1;
        const READONLY = 1 << 1;
        const WRITEONLY = 1 << 2;
        const READNONE = 1 << 3;
        const INREG = 1 << 4;
        const ZEROEXT = 1 << 5;
        const SIGNEXT = 1 << 6;
    }
}

/// The attributes of a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamAttrs {
    pub flags: ParamFlags,
    pub align: Option<Align>,
    pub byval: Option<Type>,
    pub byref: Option<Type>,
    pub sret: Option<Type>,
    pub range: Option<IntRange>,
}

keywords! {
    #[derive(Default)]
    CallingConv {
        #[default]
        C = "ccc",
        Fast = "fastcc",
        Cold = "coldcc",
        Kernel = "amdgpu_kernel",
        Pixel = "amdgpu_ps",
        Vertex = "amdgpu_vs",
        Geometry = "amdgpu_gs",
        Hull = "amdgpu_hs",
        /// The stage before a geometry shader.
        Export = "amdgpu_es",
        /// The stage before a hull shader.
        Local = "amdgpu_ls",
        Compute = "amdgpu_cs",
        /// A function that shaders call.
        Graphics = "amdgpu_gfx",
    }
}

impl CallingConv {
    /// Whether this is a stage that the hardware starts, with its arguments in registers.
    pub fn is_shader(self) -> bool {
        use CallingConv::*;
        matches!(self, Pixel | Vertex | Geometry | Hull | Export | Local | Compute)
    }
}

keywords! {
    #[derive(Default)]
    Linkage {
        #[default]
        External = "external",
        Internal = "internal",
        Private = "private",
        Weak = "weak",
        WeakOdr = "weak_odr",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Common = "common",
        Appending = "appending",
        AvailableExternally = "available_externally",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other object can see the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Whether a linker may put a definition that behaves differently in this one's place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::Weak | Self::LinkOnce | Self::Common)
    }

    /// Whether the definition may be dropped when nothing in the module uses it.
    pub fn is_discardable(self) -> bool {
        self.is_local()
            || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }
}

keywords! {
    #[derive(Default)]
    Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

/// Whether denormal results and operands are flushed to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenormalMode {
    pub flush_outputs: bool,
    pub flush_inputs: bool,
    /// The function takes its caller's mode. A kernel keeps denormals.
    pub is_dynamic: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        const NOINLINE = 1;
        const ALWAYSINLINE = 1 << 1;
        const UNIFORM_WORK_GROUP_SIZE = 1 << 2;
        /// `"amdgpu-ieee"="false"`.
        const NO_IEEE = 1 << 3;
        /// `"amdgpu-dx10-clamp"="false"`.
        const NO_DX10_CLAMP = 1 << 4;
        /// A kernel that the runtime launches when it loads the code.
        const DEVICE_INIT = 1 << 5;
        /// The same when it unloads the code.
        const DEVICE_FINI = 1 << 6;
        /// The float mode may change while it runs, so its float arithmetic stays where it is.
        const FOLLOWS_FLOAT_MODE = 1 << 7;
        /// The compiler has found that it needs its helper lanes.
        const WHOLE_QUADS = 1 << 8;
        /// `"amdgpu-ieee"="true"`, which only a shader does not have anyway.
        const IEEE = 1 << 9;
    }
}

/// What OpenCL's `kernel_arg_*` metadata says of one argument; empty where it says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelArgInfo {
    pub name: Box<str>,
    pub type_name: Box<str>,
    pub base_type_name: Box<str>,
    pub type_qualifiers: Box<str>,
    pub access_qualifier: Box<str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionAttrs {
    pub flags: FunctionFlags,
    pub align: Option<Align>,
    /// The least and the most work-items in a group.
    pub flat_work_group_size: Option<(u32, u32)>,
    /// The least and, if given, the most waves per execution unit.
    pub waves_per_eu: Option<(u32, Option<u32>)>,
    pub reqd_work_group_size: Option<[u32; 3]>,
    pub work_group_size_hint: Option<[u32; 3]>,
    /// The hinted type, and whether it is signed.
    pub vec_type_hint: Option<(Type, bool)>,
    /// The LDS bytes that an earlier tool has laid out already.
    pub placed_lds_bytes: Option<u32>,
    pub section: Option<Box<str>>,
    pub denormal_f32: DenormalMode,
    pub denormal_f16_f64: DenormalMode,
    pub target_cpu: Option<Box<str>>,
    pub target_features: Option<Box<str>>,
    /// Empty, or one entry per parameter.
    pub kernel_args: Vec<KernelArgInfo>,
    /// Other string attributes that start with `amdgpu-`, and `InitialPSInputAddr`, with their values.
    pub other: Vec<(Box<str>, Box<str>)>,
}

impl FunctionAttrs {
    /// The upper bound of `amdgpu-agpr-alloc`. Its first number only says what the code needs.
    pub fn max_accumulators(&self) -> Option<u32> {
        self.get("amdgpu-agpr-alloc")?.split_once(',')?.1.trim().parse().ok()
    }

    /// The value of a string attribute that has no field of its own.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.other.iter().find(|(name, _)| **name == *key).map(|(_, value)| &**value)
    }
}
