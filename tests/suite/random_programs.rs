//! The compiler agrees with the interpreter on random programs, and a faulty one would not.

use wavec::{FileType, Options};
use wavec_fuzz::{Disagreement, Features, Judge, Program, Verdict, generate, shrink, with_results};
use wavec_mc::asm::{Echo, assemble};
use wavec_target::Subtarget;

fn gfx1100() -> Subtarget {
    Subtarget::new("gfx1100", "").unwrap()
}

fn compile(text: &str, file_type: FileType) -> Result<Vec<u8>, String> {
    let mut options = Options::new("gfx1100");
    (options.file_type, options.verify) = (file_type, true);
    wavec::compile_text(text, &options)
        .map(|output| output.bytes)
        .map_err(|error| error.to_string())
}

/// The compiler, with `from` replaced by `to` in its assembly.
fn with_faulty_code(text: &str, from: &str, to: &str) -> Result<Vec<u8>, String> {
    let listing = String::from_utf8(compile(text, FileType::Assembly)?).unwrap();
    let assembly = assemble(&listing.replace(from, to), gfx1100(), 6, Echo::Nothing);
    assert!(assembly.faults.is_empty(), "{:?}", assembly.faults);
    Ok(assembly.object.relocatable().unwrap())
}

/// The first program with `word` in it on which `judge` finds a fault.
fn first_catch(
    judge: &Judge<'_>,
    features: Features,
    word: &str,
) -> Option<(Program, Disagreement)> {
    let programs = (0..5000).map(|seed| generate(seed, features, gfx1100()));
    programs.filter(|program| program.text.contains(word)).take(60).find_map(|program| match judge
        .judge(&program.text, &program.launch)
    {
        Verdict::Disagree(failure) => Some((program, failure)),
        _ => None,
    })
}

#[test]
fn the_first_programs_agree() {
    let compiler = |text: &str| compile(text, FileType::Loadable);
    for seed in 0..12 {
        let program = generate(seed, Features::all(), gfx1100());
        assert_eq!(
            Judge::new(gfx1100(), &compiler).judge(&program.text, &program.launch),
            Verdict::Agree,
            "seed {seed}"
        );
    }
}

#[test]
fn written_results_hold_for_right_code_only() {
    let compiler = |text: &str| compile(text, FileType::Loadable);
    let Program { text, launch } = generate(3, Features::empty(), gfx1100());
    let launch = with_results(&text, launch, gfx1100()).unwrap();
    let mismatches = |text: &str| {
        let mut simulator = wavec_sim::Simulator::load(&compiler(text).unwrap()).unwrap();
        simulator.run(&launch, &Default::default()).unwrap().buffers.mismatches(&launch).len()
    };
    assert_eq!(mismatches(&text), 0);
    assert_ne!(
        mismatches(
            &text.replace("ptr addrspace(1) %results, i32 %id", "ptr addrspace(1) %results, i32 0")
        ),
        0
    );
}

#[test]
fn seeded_faults_in_the_code_are_caught() {
    for (from, to, features, signature) in [
        ("v_ashrrev_i32", "v_lshrrev_b32", Features::empty(), "wrong result"),
        ("v_cmp_lt_i32", "v_cmp_lt_u32", Features::empty(), "wrong result"),
        ("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", Features::empty(), "missing wait"),
        ("s_and_saveexec_b32", "s_or_saveexec_b32", Features::BRANCHES, ""),
        ("s_waitcnt_depctr", "s_nop 0 ;", Features::DIVISION, "hazard"),
    ] {
        let compiler = |text: &str| with_faulty_code(text, from, to);
        let (_, failure) = first_catch(&Judge::new(gfx1100(), &compiler), features, "")
            .unwrap_or_else(|| panic!("`{to}` goes unnoticed"));
        assert!(
            failure.signature().starts_with(signature)
                && !matches!(failure, Disagreement::Compiler(_)),
            "`{to}`: {failure}"
        );
    }
}

/// A compiler that overlooks something in its input is one that is given the input without it.
#[test]
fn what_a_compiler_overlooks_is_caught() {
    for (from, to, features) in [
        ("musttail call", "notail call", Features::TAIL_CALLS),
        (",~{v1}", "", Features::ASSEMBLY),
        ("s.setreg(i32 6145, i32 0)", "s.setreg(i32 6145, i32 15)", Features::ROUNDING_MODES),
        ("buffer.atomic.swap", "buffer.atomic.or", Features::BUFFER_ATOMICS),
        ("icmp ult ptr ", "icmp ule ptr ", Features::POINTERS),
    ] {
        let compiler = |text: &str| compile(&text.replace(from, to), FileType::Object);
        let caught = first_catch(&Judge::new(gfx1100(), &compiler), features, from);
        let (_, failure) = caught.unwrap_or_else(|| panic!("`{to}` goes unnoticed"));
        assert!(!matches!(failure, Disagreement::Compiler(_)), "`{to}`: {failure}");
    }
}

#[test]
fn a_seeded_wrong_combine_is_caught_and_shrunk() {
    let compiler = |text: &str| compile(&text.replace("= ashr ", "= lshr "), FileType::Object);
    let judge = Judge::new(gfx1100(), &compiler);
    let (program, failure) = first_catch(&judge, Features::empty(), "").unwrap();
    let (text, failure) = shrink(&judge, &program.text, &program.launch, failure, 300);
    assert_eq!(failure.signature(), "wrong result");
    assert!(text.contains("= ashr ") && text.matches(" = ").count() <= 6, "{text}");
}
