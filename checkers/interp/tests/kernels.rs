//! Small kernels: which lanes run together, and what is poison, undefined or a race.

use wavec_device::launch::{Argument, Launch};
use wavec_interp::{FaultKind, Interpreter, Options};
use wavec_target::Subtarget;

/// Runs `body`, which has `%id` and defines the `i32` `%r`, in 64 work-items. A result with
/// undefined bits is `None`.
fn run(body: &str) -> Result<Vec<Option<u32>>, FaultKind> {
    let text = format!(
        "@lds = addrspace(3) global [64 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          {}
          %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %r, ptr addrspace(1) %place
          ret void
        }}",
        body.replace(';', "\n")
    );
    let module = wavec_ir::parse(text.as_bytes()).unwrap();
    wavec_ir::verify(&module).unwrap();
    let options = Options {
        open_choices: true,
        detect_races: true,
        step_limit: 10_000,
        ..Options::new(Subtarget::new("gfx1100", "").unwrap())
    };
    let launch = Launch::new("k", 1, 64, vec![Argument::buffer(vec![0; 256])]);
    let outcome =
        Interpreter::new(&module).unwrap().run(&launch, &options).map_err(|fault| fault.kind)?;
    let word = |item: u64| {
        outcome.buffers.0[0]
            .read(4 * item, 4)
            .filter(|bits| bits.undefined == 0)
            .map(|bits| bits.value as u32)
    };
    Ok((0..64).map(word).collect())
}

#[test]
fn lanes_leave_a_loop_together_before_its_exit_runs() {
    let body = "br label %loop
        exit:; %r = call i32 @llvm.amdgcn.ballot.i32(i1 true); br label %end
        loop:; %i = phi i32 [0, %entry], [%next, %loop]; %next = add i32 %i, 1
        %again = icmp ult i32 %i, %id; br i1 %again, label %loop, label %exit
        end:";
    assert_eq!(run(body), Ok(vec![Some(!0); 64]));
}

#[test]
fn the_arms_of_a_branch_run_apart_and_meet_again() {
    let body = "%low = icmp ult i32 %id, 4; br i1 %low, label %then, label %join
        then:; %inside = call i32 @llvm.amdgcn.ballot.i32(i1 true); br label %join
        join:; %seen = phi i32 [0, %entry], [%inside, %then]
        %all = call i32 @llvm.amdgcn.ballot.i32(i1 true); %r = xor i32 %all, %seen";
    assert_eq!(run(body).unwrap()[3..5], [Some(0xffff_fff0), Some(!0)]);
}

#[test]
fn poison_and_undefined_bits_spread_as_the_ir_says() {
    // The results of work-items 0 and 1.
    for (body, expected) in [
        ("%r = add nsw i32 %id, 2147483647", [Some(0x7fff_ffff), None]),
        ("%n = add i32 %id, 31; %r = shl i32 1, %n", [Some(1 << 31), None]),
        (
            "%n = shl i32 %id, 22; %b = or i32 %n, 2139095041; %f = bitcast i32 %b to float; %g = fmul float %f, 1.0; %w = bitcast float %g to i32; %r = and i32 %w, 4194304",
            [None, Some(1 << 22)],
        ),
        ("%r = and i32 poison, 0", [None; 2]),
        ("%r = and i32 undef, %id", [Some(0), None]),
        ("%f = freeze i32 poison; %r = and i32 %f, 0", [Some(0); 2]),
        ("%c = icmp eq i32 %id, 0; %r = select i1 %c, i32 5, i32 poison", [Some(5), None]),
        (
            "%p = alloca i32, addrspace(5); store i8 7, ptr addrspace(5) %p; %w = load i32, ptr addrspace(5) %p; %r = and i32 %w, 255",
            [Some(7); 2],
        ),
        (
            "%f = uitofp i32 %id to float; %q = fdiv float %f, %f; %r = bitcast float %q to i32",
            [None, Some(0x3f80_0000)],
        ),
        (
            "%f = uitofp i32 %id to float; %q = fdiv float %f, %f; %c = fcmp uno float %q, 0.0; %r = zext i1 %c to i32",
            [Some(1), Some(0)],
        ),
    ] {
        assert_eq!(run(body).unwrap()[..2], expected, "{body}");
    }
}

const EXCHANGE: &str = "%mine = getelementptr i32, ptr addrspace(3) @lds, i32 %id; store i32 %id, ptr addrspace(3) %mine
    BARRIER
    %other = xor i32 %id, 32; %theirs = getelementptr i32, ptr addrspace(3) @lds, i32 %other
    %r = load i32, ptr addrspace(3) %theirs";

#[test]
fn an_exchange_through_lds_races_without_its_barrier() {
    assert_eq!(
        run(&EXCHANGE.replace("BARRIER", "call void @llvm.amdgcn.s.barrier()")).unwrap()[1],
        Some(33)
    );
    assert_eq!(run(&EXCHANGE.replace("BARRIER", "")), Err(FaultKind::Race));
}

#[test]
fn undefined_behaviour_stops_the_launch() {
    for (body, kind) in [
        ("%r = udiv i32 1, %id", FaultKind::UndefinedBehaviour),
        ("%r = add i32 0, 0; br i1 undef, label %a, label %a; a:", FaultKind::UndefinedBehaviour),
        (
            "%p = getelementptr i32, ptr addrspace(3) @lds, i32 64; %r = load i32, ptr addrspace(3) %p",
            FaultKind::UndefinedBehaviour,
        ),
        (
            "%p = getelementptr i8, ptr addrspace(1) %out, i32 2; %r = load i32, ptr addrspace(1) %p, align 4",
            FaultKind::UndefinedBehaviour,
        ),
        ("%r = load i32, ptr addrspace(1) poison", FaultKind::PoisonAddress),
        ("%r = call i32 asm \"v_mbcnt_lo_u32_b32 $0, -1, 0\", \"=v\"()", FaultKind::Unsupported),
        ("br label %spin; spin:; br label %spin; never:; %r = add i32 0, 0", FaultKind::StepLimit),
    ] {
        assert_eq!(run(body), Err(kind), "{body}");
    }
}

/// Each work-item writes `%id + 7` to its own place.
const FILLED: &str = "%own = getelementptr i32, ptr addrspace(1) %out, i32 %id
    %mark = add i32 %id, 7; store i32 %mark, ptr addrspace(1) %own";

#[test]
fn a_fat_pointer_wraps_its_offset_and_reads_zero_beyond_its_range() {
    let body = format!(
        "{FILLED}
        %start = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 0)
        %far = getelementptr i8, ptr addrspace(7) %start, i64 4294967296
        %p = getelementptr i32, ptr addrspace(7) %far, i32 %id
        %r = load i32, ptr addrspace(7) %p"
    );
    assert_eq!(run(&body).unwrap()[..3], [Some(7), Some(8), Some(0)]);
}

#[test]
fn masked_loads_read_only_their_enabled_elements() {
    for load in [
        "load.v2i32.p1(ptr addrspace(1) %before",
        "load.v2i32.p1(ptr addrspace(1) %before, i32 4",
        "expandload.v2i32(ptr %flat",
    ] {
        let body = format!(
            "{FILLED}
            %before = getelementptr i32, ptr addrspace(1) %own, i32 -1
            %flat = addrspacecast ptr addrspace(1) %own to ptr
            %both = call <2 x i32> @llvm.masked.{load}, <2 x i1> <i1 0, i1 1>, <2 x i32> <i32 100, i32 200>)
            %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %both)"
        );
        assert_eq!(run(&body).unwrap()[0], Some(107), "{load}");
    }
}
