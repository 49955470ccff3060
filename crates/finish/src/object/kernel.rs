//! What a runtime, and the caller of the library, are told about a kernel.

use wavec_ir::{AddrSpace, DenormalMode, Error, FuncId, Function, FunctionFlags, ParamFlags};
use wavec_lower::{FunctionLayout, InitialRegisters, Inputs, KernelArguments};
use wavec_mc::metadata::{Text, Value};
use wavec_mc::module::{Argument, ArgumentKind, FloatMode, Kernel, Resources};
use wavec_target::Subtarget;
use wavec_target::inputs::Services;
use wavec_target::shader::Shader;

use super::Job;

/// `resources` include the spills, and the deepest chain of calls.
pub(super) fn check_scratch(
    kernel: &Function,
    resources: &Resources,
    subtarget: &Subtarget,
) -> Result<(), Error> {
    let (bytes, limit) = (resources.scratch_bytes, subtarget.max_scratch_bytes());
    if bytes <= limit {
        return Ok(());
    }
    let message = format!(
        "`@{}` needs {bytes} bytes of scratch for each lane, but {} has {limit}",
        kernel.name,
        subtarget.name()
    );
    Err(Error::new(kernel.loc, message))
}

pub(super) fn describe(
    job: &Job,
    id: FuncId,
    resources: Resources,
    shader: Option<Shader>,
) -> Kernel {
    let (function, layout) = (&job.module[id], &job.layout.functions[id.index()]);
    let attributes = &function.attrs;
    let kept =
        |mode: DenormalMode| u8::from(!mode.flush_inputs) | u8::from(!mode.flush_outputs) << 1;
    let common = Kernel {
        shader,
        resources: Resources { lds_bytes: layout.lds_bytes, ..resources },
        float_mode: FloatMode {
            denormals_32: kept(attributes.denormal_f32),
            denormals_16_64: kept(attributes.denormal_f16_f64),
            ieee: function.has_ieee_mode(),
            dx10_clamp: !attributes.flags.contains(FunctionFlags::NO_DX10_CLAMP),
        },
        max_group_size: layout.max_group_size,
        required_group_size: attributes.reqd_work_group_size,
        ..Kernel::default()
    };
    if shader.is_some() {
        return common;
    }
    let segment = KernelArguments::new(job.module, function, layout.inputs);
    let mut extra: Vec<(Text, Value)> = Vec::new();
    if let Some((major, minor)) = job.module.flags.opencl_version {
        extra.push((".language".into(), "OpenCL C".into()));
        extra.push((".language_version".into(), [major, minor].into_iter().collect()));
    }
    if attributes.flags.contains(FunctionFlags::UNIFORM_WORK_GROUP_SIZE) {
        extra.push((".uniform_work_group_size".into(), 1.into()));
    }
    for (flag, kind) in [(FunctionFlags::DEVICE_INIT, "init"), (FunctionFlags::DEVICE_FINI, "fini")]
    {
        extra.extend(attributes.flags.contains(flag).then(|| (".kind".into(), kind.into())));
    }
    if let Some(hint) = attributes.work_group_size_hint {
        extra.push((".workgroup_size_hint".into(), hint.into_iter().collect()));
    }
    let InitialRegisters { enabled: mut inputs, preloaded_dwords } =
        InitialRegisters::new(layout.inputs, &segment, &job.subtarget);
    inputs.set(
        wavec_target::inputs::Inputs::SCRATCH_WAVE_OFFSET,
        resources.uses_flat_scratch && !job.subtarget.has_architected_scratch(),
    );
    Kernel {
        arguments: (segment.explicit.iter().enumerate())
            .map(|(index, &place)| argument(function, index, place))
            .collect(),
        argument_align: segment.align as u32,
        hidden: layout
            .inputs
            .contains(Inputs::HIDDEN_ARGUMENTS)
            .then(|| services(job, function, layout)),
        inputs,
        reserved_vgprs: reserved_vgprs(function, layout, &job.subtarget),
        preloaded_dwords,
        extra,
        ..common
    }
}

/// The fewest VGPRs that keep occupancy within the upper bound of `amdgpu-waves-per-eu`.
fn reserved_vgprs(kernel: &Function, layout: &FunctionLayout, subtarget: &Subtarget) -> u32 {
    let Some((least, Some(most @ 1..))) = kernel.attrs.waves_per_eu else { return 0 };
    let most = most.max(least).max(subtarget.min_occupancy(layout.max_group_size));
    (subtarget.vgpr_budget(most.saturating_add(1)) + 1).min(subtarget.vgpr_budget(most))
        * u32::from(most < subtarget.max_waves())
}

/// The hidden arguments that the runtime is asked to set up. Each costs something: HIP refuses a
/// kernel with a hostcall buffer on a machine without PCIe atomics.
fn services(job: &Job, kernel: &Function, layout: &FunctionLayout) -> Services {
    const DENIALS: [(Services, &str); 6] = [
        (Services::HOSTCALL_BUFFER, "amdgpu-no-hostcall-ptr"),
        (Services::MULTIGRID_SYNC, "amdgpu-no-multigrid-sync-arg"),
        (Services::HEAP, "amdgpu-no-heap-ptr"),
        (Services::DEFAULT_QUEUE, "amdgpu-no-default-queue"),
        (Services::COMPLETION_ACTION, "amdgpu-no-completion-action"),
        (Services::QUEUE_PTR, "amdgpu-no-queue-ptr"),
    ];
    let mut services = layout.hidden_reads.services;
    if layout.hidden_reads.escapes {
        let allowed = DENIALS.iter().filter(|(_, denial)| kernel.attrs.get(denial).is_none());
        services.extend(allowed.map(|&(service, _)| service));
    }
    let takes_lds = kernel.params.iter().any(|it| it.ty.addr_space() == Some(AddrSpace::LOCAL));
    if layout.has_dynamic_lds || takes_lds {
        services |= Services::DYNAMIC_LDS_SIZE;
    }
    services.set(Services::PRINTF_BUFFER, !job.module.flags.printf_formats.is_empty());
    services.set(Services::APERTURES, !job.subtarget.has_aperture_registers());
    services
}

fn argument(kernel: &Function, index: usize, (offset, size): (u64, u64)) -> Argument {
    let (param, info) =
        (&kernel.params[index], kernel.attrs.kernel_args.get(index).cloned().unwrap_or_default());
    let kind = match param.ty.addr_space().filter(|_| param.attrs.byref.is_none()) {
        Some(AddrSpace::LOCAL) => {
            ArgumentKind::DynamicLds(param.attrs.align.map_or(1, |it| it.bytes() as u32))
        }
        Some(AddrSpace::GLOBAL) => ArgumentKind::Buffer("global"),
        Some(AddrSpace::CONSTANT) => ArgumentKind::Buffer("constant"),
        Some(AddrSpace::PRIVATE) => ArgumentKind::Buffer("private"),
        Some(AddrSpace::FLAT) => ArgumentKind::Buffer("generic"),
        _ => ArgumentKind::ByValue,
    };
    let mut extra: Vec<(Text, Value)> = Vec::new();
    let has = |flag| {
        kind != ArgumentKind::ByValue && param.attrs.flags.contains(ParamFlags::NOALIAS | flag)
    };
    if has(ParamFlags::READONLY) || has(ParamFlags::READNONE) {
        extra.push((".actual_access".into(), "read_only".into()));
    } else if has(ParamFlags::WRITEONLY) {
        extra.push((".actual_access".into(), "write_only".into()));
    }
    if !info.type_name.is_empty() {
        extra.push((".type_name".into(), String::from(info.type_name).into()));
    }
    for (word, key) in
        [("const", ".is_const"), ("restrict", ".is_restrict"), ("volatile", ".is_volatile")]
    {
        if info.type_qualifiers.split(' ').any(|qualifier| qualifier == word) {
            extra.push((key.into(), true.into()));
        }
    }
    let name = if info.name.is_empty() { &param.name } else { &info.name };
    Argument { name: name.to_string(), offset: offset as u32, size: size as u32, kind, extra }
}
