//! The generator's programs are valid and well defined, and invented launches are usable.

use wavec_fuzz::{Features, generate, invent};
use wavec_interp::{Interpreter, Options};
use wavec_target::Subtarget;

fn gfx1100() -> Subtarget {
    Subtarget::new("gfx1100", "").unwrap()
}

#[test]
fn random_programs_give_one_result_whatever_the_order_of_work_items() {
    for seed in 0..8 {
        // `vary` also changes the last place of a result with fast-math flags.
        let loose = Features::FAST_MATH | Features::FENCES | Features::FLOAT_ATTRIBUTES;
        let features = Features::all() - Features::PRESSURE - loose;
        let program = generate(seed, features, gfx1100());
        let module = wavec_ir::parse(program.text.as_bytes()).unwrap();
        wavec_ir::verify(&module).unwrap();
        let [forwards, backwards] = [None, Some(2)].map(|vary| {
            let options = Options { open_choices: true, vary, ..Options::new(gfx1100()) };
            Interpreter::new(&module).unwrap().run(&program.launch, &options).unwrap().buffers.0
        });
        assert!(forwards == backwards, "seed {seed}");
    }
}

#[test]
fn random_programs_give_one_result_whatever_poison_is_frozen_to() {
    let features = Features::parse("freeze,float,i64,vectors").unwrap();
    let programs = (0..30).map(|seed| generate(seed, features, gfx1100()));
    let freezing: Vec<_> = programs.filter(|program| program.text.contains(" freeze ")).collect();
    assert!(freezing.len() >= 5);
    for program in freezing {
        let module = wavec_ir::parse(program.text.as_bytes()).unwrap();
        let [zeros, noise] = [Some(0), Some(2)].map(|frozen| {
            let options = Options { open_choices: true, frozen, ..Options::new(gfx1100()) };
            Interpreter::new(&module).unwrap().run(&program.launch, &options).unwrap().buffers.0
        });
        for (zeros, noise) in zeros.iter().zip(&noise) {
            let open = |at: usize| zeros.undefined[at] | noise.undefined[at];
            let agrees = |at: usize| (zeros.data[at] ^ noise.data[at]) & !open(at) == 0;
            assert!((0..zeros.len()).all(agrees), "{}", program.text);
        }
    }
}

#[test]
fn each_feature_brings_what_it_is_named_for() {
    for (list, words) in [
        ("bitcasts,half", &["bitcast <2 x half>", "to half"][..]),
        ("twins", &["!range", "call range(", "icmp samesign"]),
        ("freeze", &["freeze", "poison"]),
        ("pointers", &["inttoptr", "getelementptr [1 x", "icmp ult ptr", "null"]),
        ("float-attributes,calls", &["no-nans-fp-math", "preserve-sign", "dynamic"]),
        ("fences", &["llvm.arithmetic.fence"]),
        ("rounding-modes", &["s.setreg"]),
        ("approximate", &["llvm.sin"]),
        ("buffer-atomics", &["buffer.atomic.cmpswap", "buffer.store"]),
        ("assembly", &["~{v0}", "=&v", "i16 -", "call i1 asm"]),
        ("tail-calls", &["musttail call", "= tail call"]),
        ("kernels,lds", &["@other1", "@large", "@pool0"]),
        ("fat-pointers,atomics", &["load i32, ptr addrspace(7)", "atomicrmw"]),
        ("stack", &["llvm.stackrestore", "llvm.lifetime.end"]),
        ("variadics", &["llvm.va_start"]),
        ("masked", &["masked.gather", "masked.compressstore"]),
        ("dead-ends", &["unreachable", "llvm.trap"]),
    ] {
        let features = Features::parse(list).unwrap();
        let text: String = (0..200).map(|seed| generate(seed, features, gfx1100()).text).collect();
        words.iter().for_each(|word| assert!(text.contains(word), "{list}: {word}"));
    }
}

#[test]
fn a_feature_that_is_off_does_not_appear() {
    let text = |list| {
        (0..30)
            .map(|seed| generate(seed, Features::parse(list).unwrap(), gfx1100()).text)
            .collect::<String>()
    };
    let (with, without) = (text("all"), text("all,-double,-lds,-atomics"));
    for word in ["double", "addrspace(3)", "atomicrmw"] {
        assert!(with.contains(word) && !without.contains(word), "{word}");
    }
    assert!(Features::parse("all,-doubel").unwrap_err().contains("`doubel`"));
}

#[test]
fn a_launch_is_invented_only_for_a_kernel_that_can_be_judged() {
    let kernel = |name: &str, index: &str| {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %data) \"amdgpu-flat-work-group-size\"=\"1,2\" {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %p = getelementptr float, ptr addrspace(1) %data, i32 {index}
              %x = load float, ptr addrspace(1) %p
              %y = fmul float %x, 3.0
              store float %y, ptr addrspace(1) %p
              ret void
            }}\n"
        )
    };
    let module =
        wavec_ir::parse((kernel("scale", "%id") + &kernel("overrun", "-1")).as_bytes()).unwrap();
    let launches = invent(&module, gfx1100()).unwrap();
    let [launch] = &launches[..] else { panic!("{} launches", launches.len()) };
    let outcome = Interpreter::new(&module).unwrap().run(launch, &Options::new(gfx1100())).unwrap();
    assert_eq!((&*launch.kernel, outcome.buffers.mismatches(launch)), ("scale", Vec::new()));
    assert!(
        launch.args[0]
            .expectation()
            .is_some_and(|expect| expect.rtol == 0.0 && expect.skip.is_empty())
    );
}

#[test]
fn an_invented_launch_leaves_out_a_buffer_that_only_gets_poison() {
    let invented = |value: &str| {
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %junk, ptr addrspace(1) %out) \"amdgpu-flat-work-group-size\"=\"1,1\" {{
              store i32 poison, ptr addrspace(1) %junk
              store i32 {value}, ptr addrspace(1) %out
              ret void
            }}"
        );
        invent(&wavec_ir::parse(text.as_bytes()).unwrap(), gfx1100()).unwrap()
    };
    let launch = &invented("7")[0];
    let compared = |index: usize| launch.args[index].expectation().unwrap().compared().count();
    assert_eq!((compared(0), compared(1)), (0, 65));
    assert!(invented("poison").is_empty());
}
