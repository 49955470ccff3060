//! Runs the kernels of `tests/run`, whose results are written in the files and never refreshed.

use wavec::Options;
use wavec_sim::{Argument, Launch, Simulator};

use super::directives::{self, Directive};
use super::{Kind, TestFile};

/// Each directive, with the name of the function that is defined next.
fn by_function(text: &str) -> Vec<(Directive<'_>, &str)> {
    let (mut function, mut directives) = ("", Vec::new());
    for line in text.lines().rev() {
        if line.starts_with("define") {
            function = line.split_once('@').unwrap().1.split_once('(').unwrap().0;
        }
        directives.extend(Directive::on(line).map(|directive| (directive, function)));
    }
    directives.reverse();
    directives
}

fn compile(file: &TestFile, options: &Options) -> Vec<u8> {
    let render =
        |error: wavec::Error| error.render(&file.path.to_string_lossy(), file.text.as_bytes());
    let output = wavec::compile_text(&file.text, options);
    output.unwrap_or_else(|error| panic!("{}: {}", options.processor, render(error))).bytes
}

/// The bytes of a list such as `i16 -1 0x7fff` or `f32 1.5 inf`.
fn bytes_of(list: &str) -> Vec<u8> {
    let (ty, numbers) = list.split_once(' ').unwrap();
    let size = ty[1..].parse::<usize>().unwrap() / 8;
    let bits = |number: &str| match (ty, number.strip_prefix("0x")) {
        (_, Some(digits)) => u128::from_str_radix(digits, 16).unwrap(),
        ("f32", _) => number.parse::<f32>().unwrap().to_bits().into(),
        ("f64", _) => number.parse::<f64>().unwrap().to_bits().into(),
        _ => number.parse::<i128>().unwrap() as u128,
    };
    numbers
        .split_whitespace()
        .flat_map(|number| bits(number).to_le_bytes()[..size].to_vec())
        .collect()
}

/// Each launch, with what each of its arguments must hold afterwards.
fn launches(file: &TestFile) -> Vec<(Launch, Vec<Option<Vec<u8>>>)> {
    let mut launches = Vec::<(Launch, Vec<_>)>::new();
    for (Directive { word, rest }, kernel) in by_function(&file.text) {
        let (argument, expected) = match word {
            "launch" => {
                launches
                    .push((Launch::new(kernel, 1, rest.parse().unwrap(), Vec::new()), Vec::new()));
                continue;
            }
            "in" => (Argument::buffer(bytes_of(rest)), None),
            "out" => (Argument::buffer(vec![0; bytes_of(rest).len()]), Some(bytes_of(rest))),
            "value" => (Argument::Value(bytes_of(rest)), None),
            _ => continue,
        };
        let (launch, expectations) = launches.last_mut().unwrap();
        launch.args.push(argument);
        expectations.push(expected);
    }
    assert!(!launches.is_empty(), "{:?} launches nothing", file.path);
    launches
}

const EVERY_KIND_OF_PROCESSOR: &str = "gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx1030 gfx942 gfx900 gfx803 gfx1010 gfx908 gfx701 gfx600";

#[test]
fn kernels_give_the_expected_values() {
    for file in TestFile::all(|kind| kind == Kind::Kernels) {
        for (mut options, optimize) in
            directives::options(&Directive::all_in(&file.text), EVERY_KIND_OF_PROCESSOR)
                .into_iter()
                .flat_map(|it| [(it.clone(), true), (it, false)])
        {
            options.optimize = optimize;
            let object = compile(&file, &options);
            let place = format!(
                "{:?} on {} {}, optimised: {optimize}",
                file.path, options.processor, options.features
            );
            assert_eq!(
                wavec_sim::check(&object).unwrap().first().map(ToString::to_string),
                None,
                "{place}"
            );
            let mut simulator = Simulator::load(&object).unwrap();
            for (launch, expectations) in launches(&file) {
                let outcome = simulator.run(&launch, &Default::default());
                let buffers = outcome.unwrap_or_else(|fault| panic!("{place}: {fault}")).buffers;
                for (index, expected) in expectations.iter().enumerate().filter(|it| it.1.is_some())
                {
                    assert_eq!(
                        Some(&buffers.0[index].data),
                        expected.as_ref(),
                        "{place}: argument {index} of {}",
                        launch.kernel
                    );
                }
            }
        }
    }
}
