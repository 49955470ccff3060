//! What the user is told about register pressure and spills.

use std::io::Write;
use std::process::{Command, Stdio};

use wavec::{Limit, Options};

/// Standard output and standard error.
fn llc(flags: &[&str], input: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavec-llc"));
    command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}\nin\n{input}");
    text
}

/// Twelve values that are all live at once: the last is defined on line 25.
fn crowded_kernel() -> String {
    let mut text = "define amdgpu_kernel void @crowded(ptr addrspace(1) %p) {\n".to_owned();
    text += "%lane = call i32 @llvm.amdgcn.workitem.id.x()\n";
    text += "%q = getelementptr i32, ptr addrspace(1) %p, i32 %lane\n";
    text += &"\n".repeat(10);
    text.extend((0..12).map(|i| format!("%v{i} = load volatile i32, ptr addrspace(1) %q\n")));
    text.extend((0..12).map(|i| format!("store volatile i32 %v{i}, ptr addrspace(1) %q\n")));
    text + "ret void\n}\n"
}

#[test]
fn the_report_names_what_is_live_and_what_is_spilled() {
    let mut options = Options::new("gfx1100");
    (options.explain, options.max_vgprs) = (true, Some(8));
    let kernel = wavec::compile_text(crowded_kernel(), &options).unwrap().kernels.remove(0);
    assert_eq!((kernel.vgprs, kernel.limited_by), (8, Limit::WaveSlots));
    let peak = kernel.pressure.iter().find(|peak| peak.kind == "vgpr").unwrap();
    assert_eq!(peak.at.value.as_deref(), Some("v11"));
    assert!(peak.live.iter().any(|(origin, _)| origin.value.as_deref() == Some("v0")));
    assert!(kernel.spills.iter().all(|spill| spill.place == "scratch" && spill.stores == 1));
    assert_eq!(kernel.spills.len() as u32 * 4, kernel.scratch_bytes);

    let flags = |form| ["-filetype=null", "-max-vgprs=8", form];
    assert!(llc(&flags("-report=text"), &crowded_kernel()).contains("at %v11 (line 25)"));
    let json: serde_json::Value =
        serde_json::from_str(&llc(&flags("-report=json"), &crowded_kernel())).unwrap();
    assert_eq!(json["kernels"][0]["spills"].as_array().unwrap().len(), kernel.spills.len());
}

#[test]
fn a_cap_below_one_instruction_is_raised_with_a_warning() {
    let output = llc(&["-filetype=null", "-max-vgprs=1"], &crowded_kernel());
    assert!(output.contains("warning: `@crowded` needs more registers"), "{output}");
}

#[test]
fn occupancy_keeps_its_upper_bound_and_unused_hints_are_named() {
    let kernel = r#"define amdgpu_kernel void @k() "amdgpu-waves-per-eu"="1,3"
        "amdgpu-flat-work-group-size"="64,64" "amdgpu-num-vgpr"="32" {
          call void @llvm.amdgcn.iglp.opt(i32 0)
          ret void
        }"#;
    for (processor, reserved) in [("-mcpu=gfx900", 65), ("-mcpu=gfx942", 129)] {
        let text = llc(&[processor, "-report=text", "-o", "-", "-"], kernel);
        assert!(text.contains(&format!(".amdhsa_next_free_vgpr {reserved}\n")), "{text}");
        assert!(text.contains("occupancy 3,"), "{text}");
        assert!(text.contains("the hint amdgpu-num-vgpr has no effect"), "{text}");
        assert!(!text.contains("iglp"), "{text}");
    }
    let unscheduled = llc(&["-O0", "-report=text", "-o", "-", "-"], kernel);
    assert!(unscheduled.contains("the hint llvm.amdgcn.iglp.opt has no effect"), "{unscheduled}");
}

#[test]
fn accumulator_registers_keep_their_upper_bound() {
    let mut text = r#"define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="64,64" BOUND {"#.to_owned();
    text.extend((0..70).map(|i| format!("\n%v{i} = load volatile <4 x i32>, ptr addrspace(1) %p")));
    text.extend((0..70).map(|i| format!("\nstore volatile <4 x i32> %v{i}, ptr addrspace(1) %p")));
    let code = |bound| {
        llc(&["-mcpu=gfx942", "-o", "-", "-"], &(text.replace("BOUND", bound) + "\nret void }"))
    };
    assert!(code("").contains("v_accvgpr_write"));
    assert!(!code(r#""amdgpu-agpr-alloc"="0,0""#).contains("v_accvgpr_write"));
}
