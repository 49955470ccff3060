//! What the compiler does about the rules of `docs/hardware-rules.md`, from IR to assembly.

use wavec::{FileType, Options};

fn options(target: &str) -> Options {
    let (processor, features) = target.split_once(' ').unwrap_or((target, ""));
    let mut options = Options::new(processor);
    (options.features, options.verify) = (features.to_owned(), true);
    options
}

/// The optimised assembly. The code must pass the static check, optimised or not.
fn assembly(target: &str, ir: &str) -> String {
    let mut options = options(target);
    for optimize in [false, true] {
        options.optimize = optimize;
        let object = wavec::compile_text(ir, &options).unwrap().bytes;
        let faults = wavec_sim::check_in(&object, target.contains("64")).unwrap();
        assert_eq!(faults, [], "{target}, optimised: {optimize}");
    }
    options.file_type = FileType::Assembly;
    String::from_utf8(wavec::compile_text(ir, &options).unwrap().bytes).unwrap()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let rest = parts.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "{parts:?} in\n{text}");
}

/// The optional hidden arguments that a kernel lists. `%h` points at them.
fn services(parameters: &str, body: &str, attributes: &str, rest: &str) -> Vec<String> {
    let ir = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i1 %c{parameters}) {attributes} {{
        entry:
          %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          {body}
          ret void
        }}
        {rest}"
    );
    let text = assembly("gfx1100", &ir);
    let names = text.split("hidden_").skip(1).map(|it| it.split_whitespace().next().unwrap());
    names.skip_while(|&name| name != "grid_dims").skip(1).map(str::to_owned).collect()
}

fn reading(ty: &str, offset: &str) -> String {
    format!(
        "%at = getelementptr i8, ptr addrspace(4) %h, {offset}
        %v = load {ty}, ptr addrspace(4) %at
        store {ty} %v, ptr addrspace(1) %out"
    )
}

#[test]
fn hidden_arguments_follow_from_the_offsets_that_are_read() {
    let listed = |body: &str| services("", body, "", "");
    assert_eq!(listed(&reading("i16", "i64 12")), [""; 0]);
    assert_eq!(listed(&reading("i8", "i64 103")), ["heap_v1"]);
    assert_eq!(listed(&reading("<4 x i32>", "i64 104")), ["default_queue", "completion_action"]);
    assert_eq!(listed(&reading("i32", "i64 120")), ["dynamic_lds_size"]);
    let either =
        |a, b| format!("%o = select i1 %c, i64 {a}, i64 {b}\n{}", reading("i16", "i64 %o"));
    assert_eq!(listed(&either(12, 18)), [""; 0]);
    assert_eq!(listed(&either(88, 200)), ["multigrid_sync_arg", "queue_ptr"]);
    assert_eq!(listed(&format!("%o = and i32 %n, 12\n{}", reading("i32", "i32 %o"))), [""; 0]);
}

#[test]
fn a_read_in_a_callee_counts_whatever_the_kernel_claims() {
    let callee = format!(
        "define internal void @f(ptr addrspace(1) %out) noinline {{
          %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          {}
          ret void
        }}",
        reading("i64", "i64 80")
    );
    let call = "call void @f(ptr addrspace(1) %out)";
    assert_eq!(services("", call, r#""amdgpu-no-hostcall-ptr""#, &callee), ["hostcall_buffer"]);
}

#[test]
fn attributes_decide_where_the_pointer_cannot_be_followed() {
    let walk = "br label %loop
        loop:
          %p = phi ptr addrspace(4) [ %h, %entry ], [ %next, %loop ]
          %v = load i32, ptr addrspace(4) %p
          %next = getelementptr i8, ptr addrspace(4) %p, i64 4
          %more = icmp ne i32 %v, %n
          br i1 %more, label %loop, label %done
        done:
          store i32 %v, ptr addrspace(1) %out";
    let denials = r#""amdgpu-no-hostcall-ptr" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr"
        "amdgpu-no-default-queue" "amdgpu-no-completion-action""#;
    for body in
        ["store ptr addrspace(4) %h, ptr addrspace(1) %out", &reading("i32", "i32 %n"), walk]
    {
        assert_eq!(services("", body, "", "").len(), 6, "{body}");
        assert_eq!(services("", body, denials, ""), ["heap_v1"], "{body}");
    }
}

#[test]
fn an_argument_in_lds_lists_the_dynamic_size() {
    let listed = services(", ptr addrspace(3) %lds", &reading("i16", "i64 12"), "", "");
    assert_eq!(listed, ["dynamic_lds_size"]);
}

#[test]
fn allocation_keeps_pairs_possible_under_the_parity_rule() {
    // The last two products pair only if `a` and `c` are not both even or both odd.
    let ir = "define void @f(float %x, float %y, ptr addrspace(3) %p) {
          %a = load volatile float, ptr addrspace(3) %p
          %b = load volatile float, ptr addrspace(3) %p
          %c = load volatile float, ptr addrspace(3) %p
          %s = fmul float %a, 2.0
          %t = fmul float %c, 4.0
          call void asm sideeffect \"\", \"v,v,v\"(float %s, float %t, float %b)
          ret void
        }";
    assert_in_order(&assembly("gfx1100", ir), &["v_dual_mul_f32", ":: v_dual_mul_f32"]);
}

#[test]
fn a_release_waits_for_an_earlier_invalidation() {
    let ir = r#"define amdgpu_kernel void @k(ptr addrspace(3) %flag) {
          fence syncscope("agent") acquire
          store atomic i32 1, ptr addrspace(3) %flag syncscope("workgroup") release, align 4
          ret void
        }"#;
    assert_in_order(&assembly("gfx1201", ir), &["global_inv", "s_wait_loadcnt", "ds_store_b32"]);
}

#[test]
fn only_a_buffer_store_of_system_scope_waits() {
    let stores = |policy: u32| {
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(8) %r, <2 x i32> %x) {{
              call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 7, ptr addrspace(8) %r, i32 0, i32 0, i32 0)
              call void @llvm.amdgcn.struct.ptr.buffer.store.v2i32(<2 x i32> %x, ptr addrspace(8) %r, i32 1, i32 0, i32 0, i32 {policy})
              ret void
            }}"
        )
    };
    let system = assembly("gfx1200", &stores(25));
    assert_in_order(&system, &["buffer_store_b32", "s_wait_storecnt 0x0", "buffer_store_b64"]);
    assert!(!assembly("gfx1200", &stores(16)).contains("s_wait_storecnt"));
}

#[test]
fn a_trap_stops_the_queue_from_any_function() {
    let ir = "define internal void @check(i32 %x) noinline {
          %bad = icmp eq i32 %x, 3
          br i1 %bad, label %stop, label %go
        stop:
          call void @llvm.ubsantrap(i8 1)
          unreachable
        go:
          ret void
        }
        define amdgpu_kernel void @k() {
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          call void @check(i32 %lane)
          ret void
        }";
    for target in ["gfx1100", "gfx1103 +wavefrontsize64"] {
        let steps =
            ["s_trap 2", "MSG_RTN_GET_DOORBELL", "MSG_INTERRUPT", "s_sethalt 5", "s_branch"];
        assert_in_order(&assembly(target, ir), &steps);
    }
    assert!(!assembly("gfx1150", ir).contains("s_sethalt"));
    // Strict mode compares `s[0:1]` with the queue's address before it reports the trap.
    let object = wavec::compile_text(ir, &options("gfx803")).unwrap().bytes;
    let launch = wavec_sim::Launch::new("k", 1, 4, Vec::new());
    let outcome = wavec_sim::Simulator::load(&object).unwrap().run(&launch, &Default::default());
    assert_eq!(outcome.unwrap_err().kind, wavec_sim::FaultKind::Trap);
    assert_in_order(&assembly("gfx803", ir), &["s_mov_b64 s[0:1]", "s_trap 2"]);
}

#[test]
fn eight_bit_floats_widen_with_the_selectors_that_exist() {
    let widening = |part: &str, call: &str| {
        let ty = call.split(" @").next().unwrap();
        let ir =
            format!("define {ty} @f(i32 %x) {{\n%p = {part}\n%r = call {call}\nret {ty} %r\n}}");
        assembly("gfx942", &ir)
    };
    let one = "float @llvm.amdgcn.cvt.f32.bf8(i32 %p, i32 0)";
    let two = "<2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %p, i1 false)";
    assert_in_order(&widening("add i32 %x, 1", one), &["v_cvt_f32_bf8_sdwa", "BYTE_0"]);
    assert_in_order(&widening("add i32 0, 1000", one), &["v_cvt_f32_bf8_sdwa", "BYTE_0"]);
    assert_in_order(
        &widening("ashr i32 %x, 16", one),
        &["v_cvt_f32_bf8_sdwa v0, v0 src0_sel:BYTE_2"],
    );
    assert_in_order(&widening("ashr i32 %x, 16", two), &["_sdwa v[0:1], v0 src0_sel:WORD_1"]);
    assert_in_order(&widening("ashr i32 %x, 24", two), &["v_ashrrev_i32", "v_cvt_pk_f32_fp8_e32"]);
}

#[test]
fn a_conversion_of_several_passes_gets_registers_of_its_own() {
    let ir = "define <6 x i32> @f(<16 x float> %a, <16 x float> %b) {
          %r = call <6 x i32> @llvm.amdgcn.cvt.scalef32.2xpk16.bf6.f32(<16 x float> %a, <16 x float> %b, float 2.0)
          ret <6 x i32> %r
        }";
    assert!(!assembly("gfx950", ir).contains("bf6_f32 v[0:5]"));
}

#[test]
fn constants_reach_dot_products_in_registers() {
    let ir = "define float @f(<2 x half> %x, i32 %y) {
          %a = call float @llvm.amdgcn.fdot2(<2 x half> <half 2.0, half 0.0>, <2 x half> %x, float 1.0, i1 false)
          %b = call float @llvm.amdgcn.dot4.f32.fp8.fp8(i32 %y, i32 56, float %a)
          ret float %b
        }";
    let text = assembly("gfx1200", ir);
    assert_in_order(&text, &["0x4000", "v_dot2_f32_f16"]);
    assert_in_order(&text, &[", 56", "v_dot4_f32_fp8_fp8"]);
}

#[test]
fn a_mask_stays_off_the_scalars_of_its_instruction() {
    let ir = "define i64 @f(i64 inreg %a, i64 inreg %b, i32 inreg %c, i64 %x, i32 %y) {
          %p = icmp ult i64 %x, %a
          %q = icmp ugt i32 %y, %c
          %r = icmp ne i64 %x, %b
          %pq = xor i1 %p, %q
          %all = and i1 %pq, %r
          %v = select i1 %all, i64 %x, i64 1
          ret i64 %v
        }";
    for cpu in ["gfx1030", "gfx1100", "gfx1200"] {
        assert_eq!(assembly(&format!("{cpu} +wavefrontsize64"), ir).matches("v_cmp_").count(), 3);
    }
}

#[test]
fn empty_assembly_does_not_end_a_run_of_accesses() {
    let ir = r#"define i32 @f(ptr addrspace(1) %p) {
          %a = load i32, ptr addrspace(1) %p
          call void asm sideeffect "", "~{memory}"()
          store i32 %a, ptr addrspace(1) %p
          call void asm sideeffect "", "~{v56},~{v57}"()
          ret i32 %a
        }"#;
    for cpu in ["gfx900", "gfx90a", "gfx950"] {
        assert_in_order(&assembly(cpu, ir), &["v57", "s_nop", "v56"]);
    }
}

#[test]
fn scratch_is_limited_over_the_deepest_chain_of_calls() {
    let frame = |name: &str, bytes: u32, call: &str| {
        format!(
            "define {name}() noinline {{
              %a = alloca [{bytes} x i8], addrspace(5)
              store volatile i8 1, ptr addrspace(5) %a
              {call}
              store volatile i8 2, ptr addrspace(5) %a
              ret void
            }}\n"
        )
    };
    let refusal = |target, ir: &str| {
        wavec::compile_text(ir, &options(target)).err().map(|error| error.message().to_owned())
    };
    for (target, limit) in [
        ("gfx900", 131_056),
        ("gfx1030", 262_112),
        ("gfx1100 +wavefrontsize64", 131_068),
        ("gfx1200", 2_097_144),
    ] {
        let alone = |bytes| frame("amdgpu_kernel void @k", bytes, "");
        let halves = |bytes| {
            frame("internal void @f", bytes, "")
                + &frame("amdgpu_kernel void @k", bytes, "call void @f()")
        };
        assert_eq!(refusal(target, &alone(limit - 16)), None);
        assert_eq!(refusal(target, &halves(limit / 2 - 64)), None);
        for ir in [alone(limit + 4), halves(limit / 2 + 4)] {
            assert!(refusal(target, &ir).unwrap().contains(&limit.to_string()), "{target}");
        }
    }
}

#[test]
fn a_read_before_its_load_into_lds_has_arrived_is_caught() {
    let run = |ir: &str| {
        let object = wavec::compile_text(ir, &options("gfx950")).unwrap().bytes;
        let buffers = [vec![0; 4], vec![1; 16]].map(wavec_sim::Argument::buffer);
        let count = wavec_sim::Argument::Value(3u32.to_le_bytes().into());
        let launch = wavec_sim::Launch::new("prefetch", 1, 1, [&buffers[..], &[count]].concat());
        let mut simulator = wavec_sim::Simulator::load(&object).unwrap();
        simulator.run(&launch, &Default::default()).err().map(|fault| fault.to_string())
    };
    let right = include_str!("../run/loads_into_lds.ll");
    assert_eq!(run(right), None);
    let fault = run(&right.replace("asyncmark(i16 1)", "asyncmark(i16 2)")).unwrap();
    assert!(fault.contains("undefined"), "{fault}");
}

#[test]
fn scheduling_groups_give_the_order() {
    let body = |hints: &str| {
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(3) noalias %in, ptr addrspace(3) noalias %out) {{
               %second = getelementptr <4 x float>, ptr addrspace(3) %in, i32 1024
               %a = load <4 x float>, ptr addrspace(3) %in
               %b = load <4 x float>, ptr addrspace(3) %second
               %x = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 2.0, <4 x float> %a, i32 0, i32 0, i32 0)
               %y = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 2.0, float 2.0, <4 x float> %b, i32 0, i32 0, i32 0)
               %sum = fadd <4 x float> %x, %y
               store <4 x float> %sum, ptr addrspace(3) %out
               {hints}
               ret void
             }}"
        )
    };
    let group =
        |mask| format!("call void @llvm.amdgcn.sched.group.barrier(i32 {mask}, i32 1, i32 0)\n");
    let (read, product) = ("ds_read_b128", "v_mfma");
    assert_in_order(&assembly("gfx942", &body("")), &[read, read, product, product]);
    let in_turns = body(&[256, 8, 256, 8].map(group).concat());
    assert_in_order(&assembly("gfx942", &in_turns), &[read, product, read, product]);
}

#[test]
fn a_kill_after_the_last_export_makes_no_other() {
    let export = "call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %x, float %x, float %x, float %x, i1 true, i1 true)";
    let kill = "call void @llvm.amdgcn.kill(i1 %stays)";
    for (first, second, exports) in [(kill, export, 2), (export, kill, 1)] {
        let ir = format!(
            "target triple = \"amdgcn-mesa-mesa3d\"
            define amdgpu_ps void @main(float %x) {{
              %stays = fcmp ogt float %x, 0.0
              {first}
              {second}
              ret void
            }}"
        );
        let mut options = options("gfx900");
        options.file_type = FileType::Assembly;
        let text = String::from_utf8(wavec::compile_text(&ir, &options).unwrap().bytes).unwrap();
        assert_eq!(text.matches(" done").count(), exports, "{text}");
    }
}
