//! Compiled shaders give the interpreter's exports, on each way of interpolating.

use std::process::Command;

const PROCESSORS: [&str; 5] = ["gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1201"];

fn agreement(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavec-sim"));
    let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn written_shaders_agree_with_the_interpreter() {
    for (name, count, processors) in [
        ("control", 3, &PROCESSORS[..]),
        ("endings", 2, &PROCESSORS),
        ("helpers", 7, &PROCESSORS),
        ("images", 4, &PROCESSORS),
        ("newer", 2, &PROCESSORS[3..]),
    ] {
        let file = format!("tests/shaders/{name}.ll");
        for (processor, flags) in
            processors.iter().flat_map(|it| [(it, &[][..]), (it, &["--no-optimize"])])
        {
            let report = agreement(&[&["compare", "--mcpu", processor, &file], flags].concat());
            let has_all = report.contains(&format!("{count} of {count} launches agree"));
            assert!(has_all && !report.contains(": 0 dwords"), "{report}");
        }
    }
}

#[test]
fn the_first_random_shaders_agree() {
    for processor in PROCESSORS {
        let seeds = ["fuzz", "1000..1004", "--pixels", "--shrink", "0", "--mcpu", processor];
        let report = agreement(&[&seeds[..], &["--mattr", "+wavefrontsize64"]].concat());
        assert!(report.contains("4 of 4 programs agree"), "{report}");
    }
}
