//! What a runtime must know of a kernel, and how descriptor and metadata say it.

use wavec_target::Subtarget;
use wavec_target::inputs::{HIDDEN_BYTES, Inputs, Services};
use wavec_target::shader::Shader;

use crate::descriptor::{Descriptor, Directive};
use crate::metadata::{Text, Value};

/// What a function uses. For a kernel, its callees are included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// One more than the highest numbered register of each bank.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    /// For each lane.
    pub scratch_bytes: u32,
    /// The stack may grow beyond `scratch_bytes`.
    pub dynamic_stack: bool,
    pub lds_bytes: u32,
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
}

impl Resources {
    /// The SGPRs with the special ones.
    pub fn total_sgprs(&self, subtarget: &Subtarget) -> u32 {
        let extra = subtarget.extra_sgprs(self.uses_vcc, self.uses_flat_scratch);
        subtarget.fixed_sgprs().unwrap_or(self.sgprs + extra)
    }

    /// The vector registers of both banks.
    pub fn total_vgprs(&self, subtarget: &Subtarget) -> u32 {
        match self.agprs != 0 && subtarget.has_unified_vgpr_file() {
            true => self.accumulator_offset() + self.agprs,
            false => self.vgprs.max(self.agprs),
        }
    }

    fn accumulator_offset(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }
}

/// The MODE register at the start of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// Bit 0 keeps denormal inputs and bit 1 denormal results.
    pub denormals_32: u8,
    pub denormals_16_64: u8,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        Self { denormals_32: 3, denormals_16_64: 3, ieee: true, dx10_clamp: true }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArgumentKind {
    #[default]
    ByValue,
    /// A pointer into the named address space: `global`, `constant`, `generic` or `private`.
    Buffer(&'static str),
    /// A pointer to LDS that the launch sizes, with the alignment of what it points to.
    DynamicLds(u32),
    /// Any other `.value_kind`, such as `image` or `sampler`.
    Other(&'static str),
}

/// An explicit argument.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Argument {
    /// May be empty.
    pub name: String,
    pub offset: u32,
    pub size: u32,
    pub kind: ArgumentKind,
    /// Further metadata, such as `.type_name` or `.actual_access`.
    pub extra: Vec<(Text, Value)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// A shader has neither descriptor nor metadata, and no arguments in memory.
    pub shader: Option<Shader>,
    pub arguments: Vec<Argument>,
    /// The strictest alignment of an explicit argument.
    pub argument_align: u32,
    /// `Some` if the kernel has hidden arguments, from [`Kernel::hidden_offset`] on.
    pub hidden: Option<Services>,
    pub inputs: Inputs,
    /// The first dwords of the arguments that arrive in SGPRs.
    pub preloaded_dwords: u32,
    pub resources: Resources,
    /// A wave takes at least so many, used or not, to keep further waves off its SIMD.
    pub reserved_vgprs: u32,
    pub float_mode: FloatMode,
    pub max_group_size: u32,
    pub required_group_size: Option<[u32; 3]>,
    /// Further metadata, such as `.language` or `.uniform_work_group_size`.
    pub extra: Vec<(Text, Value)>,
}

impl Kernel {
    fn explicit_bytes(&self) -> u32 {
        self.arguments
            .iter()
            .map(|argument| argument.offset.saturating_add(argument.size))
            .max()
            .unwrap_or(0)
    }

    pub fn hidden_offset(&self) -> u32 {
        self.explicit_bytes().saturating_add(7) & !7
    }

    pub fn kernarg_bytes(&self) -> u32 {
        match self.hidden {
            Some(_) => self.hidden_offset().saturating_add(HIDDEN_BYTES),
            None => self.explicit_bytes().saturating_add(3) & !3,
        }
    }

    /// The resources, with the registers that the hardware fills whether they are used or not.
    pub fn allocated(&self, subtarget: &Subtarget) -> Resources {
        if let Some(shader) = self.shader {
            let (sgprs, vgprs) =
                (self.resources.sgprs.max(shader.sgprs), self.resources.vgprs.max(shader.vgprs));
            return Resources { sgprs, vgprs, ..self.resources };
        }
        let ids =
            if subtarget.has_packed_work_item_ids() { 1 } else { 1 + self.inputs.last_item_id() };
        let sgprs =
            self.resources.sgprs.max(self.inputs.initial_sgprs(self.preloaded_dwords, subtarget));
        Resources { sgprs, vgprs: self.resources.vgprs.max(ids), ..self.resources }
    }

    pub fn descriptor(&self, code_bytes: usize, subtarget: &Subtarget) -> Descriptor {
        use Directive::*;
        let (used, mode) = (self.allocated(subtarget), self.float_mode);
        let has = |input| u32::from(self.inputs.contains(input));
        let uses_scratch = used.scratch_bytes != 0 || used.dynamic_stack;
        let mut descriptor = Descriptor::new(subtarget);
        for (directive, value) in [
            (LdsBytes, used.lds_bytes),
            (ScratchBytes, used.scratch_bytes),
            (KernargBytes, self.kernarg_bytes()),
            (UserSgprCount, self.inputs.user_sgpr_count(self.preloaded_dwords, subtarget)),
            (PrivateSegmentBuffer, has(Inputs::PRIVATE_SEGMENT_BUFFER)),
            (DispatchPtr, has(Inputs::DISPATCH_PTR)),
            (QueuePtr, has(Inputs::QUEUE_PTR)),
            (KernargPtr, has(Inputs::KERNARG_PTR)),
            (DispatchId, has(Inputs::DISPATCH_ID)),
            (FlatScratchInit, has(Inputs::FLAT_SCRATCH_INIT)),
            (PrivateSegmentSize, has(Inputs::PRIVATE_SEGMENT_SIZE)),
            (PreloadLength, self.preloaded_dwords),
            (DynamicStack, used.dynamic_stack.into()),
            (EnableScratch, uses_scratch.into()),
            (ScratchWaveOffset, has(Inputs::SCRATCH_WAVE_OFFSET) | u32::from(uses_scratch)),
            (GroupIdX, has(Inputs::GROUP_ID_X)),
            (GroupIdY, has(Inputs::GROUP_ID_Y)),
            (GroupIdZ, has(Inputs::GROUP_ID_Z)),
            (GroupInfo, has(Inputs::GROUP_INFO)),
            (LastItemId, self.inputs.last_item_id()),
            (NextFreeVgpr, used.total_vgprs(subtarget).max(self.reserved_vgprs)),
            (NextFreeSgpr, used.sgprs),
            (AccumOffset, used.accumulator_offset()),
            (ReserveVcc, used.uses_vcc.into()),
            (ReserveFlatScratch, used.uses_flat_scratch.into()),
            (DenormMode32, mode.denormals_32.into()),
            (DenormMode16And64, mode.denormals_16_64.into()),
            (Dx10Clamp, mode.dx10_clamp.into()),
            (IeeeMode, mode.ieee.into()),
            (PrefetchLines, (code_bytes.div_ceil(128) as u32).min(PrefetchLines.max(subtarget))),
        ] {
            descriptor[directive] = value;
        }
        descriptor
    }

    pub fn metadata(&self, name: &str, subtarget: &Subtarget) -> Value {
        let used = self.allocated(subtarget);
        let hidden = self.hidden.into_iter().flat_map(Services::hidden_arguments);
        let hidden_offset = self.hidden_offset();
        let hidden = hidden.map(|(kind, offset, size)| {
            Value::Map(placed(
                hidden_offset.saturating_add(offset),
                size,
                ["hidden_", kind].concat().into(),
            ))
        });
        let arguments = self.arguments.iter().map(Argument::metadata).chain(hidden);
        let align = self.argument_align.max(if self.hidden.is_some() { 8 } else { 4 });
        let mut entries = self.extra.clone();
        let mut add = |key: &'static str, value: Value| entries.push((key.into(), value));
        add(".args", arguments.collect());
        add(".group_segment_fixed_size", used.lds_bytes.into());
        add(".kernarg_segment_align", align.into());
        add(".kernarg_segment_size", self.kernarg_bytes().into());
        add(".max_flat_workgroup_size", self.max_group_size.into());
        add(".name", name.to_owned().into());
        add(".private_segment_fixed_size", used.scratch_bytes.into());
        add(".sgpr_count", used.total_sgprs(subtarget).into());
        add(".sgpr_spill_count", used.sgpr_spills.into());
        add(".symbol", [name, ".kd"].concat().into());
        add(".uses_dynamic_stack", used.dynamic_stack.into());
        add(".vgpr_count", used.total_vgprs(subtarget).into());
        add(".vgpr_spill_count", used.vgpr_spills.into());
        add(".wavefront_size", subtarget.wave_size().into());
        if let Some(size) = self.required_group_size {
            add(".reqd_workgroup_size", size.into_iter().collect());
        }
        if subtarget.has_accumulators() {
            add(".agpr_count", used.agprs.into());
        }
        if subtarget.has_group_processors() {
            add(".workgroup_processor_mode", u32::from(!subtarget.cumode()).into());
        }
        Value::map(entries)
    }
}

fn placed(offset: u32, size: u32, kind: Value) -> Vec<(Text, Value)> {
    vec![
        (".offset".into(), offset.into()),
        (".size".into(), size.into()),
        (".value_kind".into(), kind),
    ]
}

impl Argument {
    fn metadata(&self) -> Value {
        let (kind, space) = match self.kind {
            ArgumentKind::ByValue => ("by_value", None),
            ArgumentKind::Buffer(space) => ("global_buffer", Some(space)),
            ArgumentKind::DynamicLds(_) => ("dynamic_shared_pointer", Some("local")),
            ArgumentKind::Other(kind) => (kind, None),
        };
        let mut entries = placed(self.offset, self.size, kind.into());
        entries.extend(space.map(|space| (".address_space".into(), space.into())));
        if let ArgumentKind::DynamicLds(align) = self.kind {
            entries.push((".pointee_align".into(), align.into()));
        }
        if !self.name.is_empty() {
            entries.push((".name".into(), self.name.clone().into()));
        }
        entries.extend_from_slice(&self.extra);
        Value::map(entries)
    }
}
