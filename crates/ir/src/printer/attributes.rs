//! Prints the attributes of parameters and functions, each with a space before it.

use std::fmt::{self, Display, Formatter};

use super::{commas, quoted, show};
use crate::*;

/// A bound of a range as the signed number that text IR wants.
pub(super) fn signed_bound(types: &Types, ty: Type, bound: u64) -> i128 {
    let unused = 128u32.saturating_sub(types.bits(types.scalar(ty))).min(127);
    i128::from(bound) << unused >> unused
}

pub(super) fn param_attrs(types: &Types, ty: Type, attrs: ParamAttrs) -> impl Display {
    show(move |f| {
        for (name, _) in attrs.flags.iter_names() {
            write!(f, " {}", name.to_lowercase())?;
        }
        for (name, ty) in [("byval", attrs.byval), ("byref", attrs.byref), ("sret", attrs.sret)] {
            if let Some(ty) = ty {
                write!(f, " {name}({})", types.display(ty))?;
            }
        }
        if let Some(align) = attrs.align {
            write!(f, " align {}", align.bytes())?;
        }
        if let Some(range) = attrs.range {
            let [start, end] = [range.start, range.end].map(|it| signed_bound(types, ty, it));
            write!(f, " range({} {start}, {end})", types.display(types.scalar(ty)))?;
        }
        Ok(())
    })
}

const FLAGS: &[(FunctionFlags, &str)] = &[
    (FunctionFlags::NOINLINE, "noinline"),
    (FunctionFlags::ALWAYSINLINE, "alwaysinline"),
    (FunctionFlags::UNIFORM_WORK_GROUP_SIZE, r#""uniform-work-group-size"="true""#),
    (FunctionFlags::DEVICE_INIT, r#""device-init""#),
    (FunctionFlags::DEVICE_FINI, r#""device-fini""#),
    (FunctionFlags::IEEE, r#""amdgpu-ieee"="true""#),
    (FunctionFlags::NO_IEEE, r#""amdgpu-ieee"="false""#),
    (FunctionFlags::NO_DX10_CLAMP, r#""amdgpu-dx10-clamp"="false""#),
];

pub(super) fn write_function_attrs(f: &mut Formatter<'_>, attrs: &FunctionAttrs) -> fmt::Result {
    for (_, text) in FLAGS.iter().filter(|(flag, _)| attrs.flags.contains(*flag)) {
        write!(f, " {text}")?;
    }
    let denormals = |mode: DenormalMode| {
        let kept = if mode.is_dynamic { "dynamic" } else { "ieee" };
        let name = |flush| if flush { "preserve-sign" } else { kept };
        format!("{},{}", name(mode.flush_outputs), name(mode.flush_inputs))
    };
    let (f32_mode, mode) = (attrs.denormal_f32, attrs.denormal_f16_f64);
    let waves = |(least, most)| match most {
        Some(most) => format!("{least},{most}"),
        None => format!("{least}"),
    };
    let strings = [
        (
            "amdgpu-flat-work-group-size",
            attrs.flat_work_group_size.map(|(a, b)| format!("{a},{b}")),
        ),
        ("amdgpu-waves-per-eu", attrs.waves_per_eu.map(waves)),
        ("amdgpu-lds-size", attrs.placed_lds_bytes.map(|bytes| bytes.to_string())),
        ("denormal-fp-math", (mode != DenormalMode::default()).then(|| denormals(mode))),
        ("denormal-fp-math-f32", (f32_mode != mode).then(|| denormals(f32_mode))),
        ("target-cpu", attrs.target_cpu.as_deref().map(String::from)),
        ("target-features", attrs.target_features.as_deref().map(String::from)),
    ];
    let known = strings.iter().filter_map(|(key, value)| Some((*key, value.as_deref()?)));
    for (key, value) in known.chain(attrs.other.iter().map(|(key, value)| (&**key, &**value))) {
        write!(f, " {}={}", quoted(key), quoted(value))?;
    }
    if let Some(section) = &attrs.section {
        write!(f, " section {}", quoted(section))?;
    }
    attrs.align.map_or(Ok(()), |align| write!(f, " align {}", align.bytes()))
}

pub(super) fn write_attachments(
    f: &mut Formatter<'_>,
    types: &Types,
    attrs: &FunctionAttrs,
) -> fmt::Result {
    for (name, sizes) in [
        ("reqd_work_group_size", attrs.reqd_work_group_size),
        ("work_group_size_hint", attrs.work_group_size_hint),
    ] {
        if let Some([x, y, z]) = sizes {
            write!(f, " !{name} !{{i32 {x}, i32 {y}, i32 {z}}}")?;
        }
    }
    if let Some((ty, signed)) = attrs.vec_type_hint {
        write!(f, " !vec_type_hint !{{{} poison, i32 {}}}", types.display(ty), u8::from(signed))?;
    }
    let mut column = |name: &str, field: fn(&KernelArgInfo) -> &str| {
        if attrs.kernel_args.iter().all(|arg| field(arg).is_empty()) {
            return Ok(());
        }
        let items = attrs.kernel_args.iter().map(|arg| format!("!{}", quoted(field(arg))));
        write!(f, " !kernel_arg_{name} !{{{}}}", commas(items))
    };
    column("name", |arg| &arg.name)?;
    column("type", |arg| &arg.type_name)?;
    column("base_type", |arg| &arg.base_type_name)?;
    column("type_qual", |arg| &arg.type_qualifiers)?;
    column("access_qual", |arg| &arg.access_qualifier)
}
