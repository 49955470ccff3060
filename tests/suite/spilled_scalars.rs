//! More scalars are live than the VGPRs have lanes for, so some wait in scratch.

use wavec::Options;
use wavec_sim::{Argument, Launch, Simulator};

const COUNT: u32 = 1024;

/// Unoptimised, all of `%all` is loaded before the branch that only one lane takes. The stack object
/// puts the spill slots beyond the reach of an offset.
fn copying_kernel() -> String {
    format!(
        "define amdgpu_kernel void @copy(ptr addrspace(1) noalias %out, ptr addrspace(4) %in) {{
          %object = alloca [4096 x i32], addrspace(5)
          store volatile i32 0, ptr addrspace(5) %object
          %all = load <{COUNT} x i32>, ptr addrspace(4) %in
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %is_last = icmp eq i32 %lane, 62
          br i1 %is_last, label %store, label %end
        store:
          %sums = add <{COUNT} x i32> %all, splat (i32 1000)
          %firsts = insertelement <{COUNT} x i32> %sums, i32 %lane, i32 0
          store <{COUNT} x i32> %firsts, ptr addrspace(1) %out
          br label %end
        end:
          ret void
        }}"
    )
}

#[test]
fn scalars_beyond_the_lanes_go_to_scratch() {
    let input: Vec<u8> = (0..COUNT).flat_map(u32::to_le_bytes).collect();
    let sums = (1..COUNT).map(|index| index + 1000);
    let expected: Vec<u8> = [62].into_iter().chain(sums).flat_map(u32::to_le_bytes).collect();
    for processor in ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200"] {
        let mut options = Options::new(processor);
        (options.optimize, options.verify, options.explain) = (false, true, true);
        options.max_vgprs = Some(16);
        let output = wavec::compile_text(copying_kernel(), &options).unwrap();
        assert_eq!(output.warnings, [""; 0], "{processor}");
        let spills = &output.kernels[0].spills;
        assert!(spills.iter().any(|it| (it.kind, it.place) == ("sgpr", "scratch")), "{processor}");
        assert!(wavec_sim::check(&output.bytes).unwrap().is_empty(), "{processor}");

        let args = vec![Argument::buffer(vec![0; input.len()]), Argument::buffer(input.clone())];
        let mut simulator = Simulator::load(&output.bytes).unwrap();
        let outcome = simulator.run(&Launch::new("copy", 1, 63, args), &Default::default());
        assert_eq!(outcome.unwrap().buffers.0[0].data, expected, "{processor}");
    }
}
