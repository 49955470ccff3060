//! The passes on IR keep the meaning of random unoptimised programs, by the interpreter alone, and
//! those programs reach every one of them.

use std::collections::BTreeSet;

use rayon::prelude::*;
use wavec::Options;
use wavec_device::expect::Buffers;
use wavec_fuzz::{Features, Program, generate_unoptimised};
use wavec_interp::Interpreter;
use wavec_target::Subtarget;

const PROCESSORS: [&str; 2] = ["gfx942", "gfx1100"];

fn program(seed: u64, features: Features) -> (&'static str, Program) {
    let processor = PROCESSORS[seed as usize % PROCESSORS.len()];
    (processor, generate_unoptimised(seed, features, Subtarget::new(processor, "").unwrap()))
}

/// The optional passes on IR, up to the last that leaves only what the interpreter knows.
fn passes() -> Vec<&'static str> {
    let on_ir = wavec::passes().take_while(|pass| pass.name != "settle-quads");
    on_ir.filter(|pass| pass.is_optional).map(|pass| pass.name).collect()
}

fn text_after(pass: &str, processor: &str, program: &Program) -> String {
    let mut options = Options::new(processor);
    (options.verify, options.stop_after) = (true, Some(pass.into()));
    String::from_utf8(wavec::compile_text(&program.text, &options).unwrap().bytes).unwrap()
}

fn interpret(text: &str, processor: &str, program: &Program) -> Result<Buffers, String> {
    let module = wavec_ir::parse(text.as_bytes()).map_err(|error| error.message)?;
    let mut options = wavec_interp::Options::new(Subtarget::new(processor, "").unwrap());
    options.open_choices = true;
    let outcome = Interpreter::new(&module).and_then(|mut it| it.run(&program.launch, &options));
    Ok(outcome.map_err(|fault| fault.to_string())?.buffers)
}

/// Whether every bit that was defined is as it was.
fn refines(after: &Buffers, before: &Buffers) -> bool {
    after.0.iter().zip(&before.0).all(|(after, before)| {
        (0..before.len()).all(|at| {
            (after.data[at] ^ before.data[at] | after.undefined[at]) & !before.undefined[at] == 0
        })
    })
}

#[test]
fn each_pass_keeps_the_meaning() {
    let features = Features::parse("narrow,i64,float,vectors,division,branches,loops,unstructured,private,lds,flat,calls,aggregates,aliasing,cross-lane").unwrap();
    let seeds = std::env::var("SEEDS").map_or(12, |it| it.parse().unwrap());
    (0..seeds).into_par_iter().for_each(|seed| {
        let (processor, program) = program(seed, features);
        let (expected, mut last) =
            (interpret(&program.text, processor, &program).unwrap(), String::new());
        for pass in passes() {
            let text = text_after(pass, processor, &program);
            if text != last {
                let found = interpret(&text, processor, &program);
                assert!(
                    found.as_ref().is_ok_and(|it| refines(it, &expected)),
                    "seed {seed}, after {pass}: {:?}",
                    found.err()
                );
            }
            last = text;
        }
    });
}

#[test]
fn a_changed_meaning_is_noticed() {
    let (processor, program) = program(1, Features::empty());
    let [right, wrong] =
        [program.text.clone(), program.text.replace("%results, i32 %id", "%results, i32 0")];
    let expected = interpret(&right, processor, &program).unwrap();
    assert!(!interpret(&wrong, processor, &program).is_ok_and(|it| refines(&it, &expected)));
}

#[test]
fn the_programs_reach_every_pass_and_every_rule() {
    let reached = |seed: u64| {
        let (processor, program) = program(
            seed,
            Features::parse("narrow,i64,float,division,lds,aliasing,private").unwrap(),
        );
        let mut options = Options::new(processor);
        (options.dumps.trace, options.dumps.after_every_pass) = (true, true);
        (options.dumps.functions, options.stop_after) =
            (vec!["main".into()], Some("bypass-division".into()));
        let dumps = wavec::compile_text(&program.text, &options).unwrap().dumps;
        let (traces, texts): (Vec<_>, Vec<_>) =
            dumps.iter().partition(|it| it.text.starts_with("; trace"));
        let rules = traces
            .iter()
            .flat_map(|it| it.text.lines().skip(1))
            .filter_map(|it| Some(it.trim().split_once(':')?.0));
        let body = |dump: &'_ wavec::Dump| dump.text.split_once('\n').map(|it| it.1.to_owned());
        let changers = texts
            .windows(2)
            .filter(|pair| body(pair[0]) != body(pair[1]))
            .map(|pair| pair[1].after);
        rules.chain(changers).map(str::to_owned).collect::<BTreeSet<_>>()
    };
    let reached: BTreeSet<String> = (0..120).into_par_iter().flat_map(reached).collect();
    let wanted = passes()
        .into_iter()
        .map(str::to_owned)
        .chain(crate::rule_names::in_folder("crates/middle/src"));
    let missed: Vec<_> = wanted.filter(|name| !reached.contains(name)).collect();
    assert!(missed.is_empty(), "no random program reaches {missed:?}");
}
