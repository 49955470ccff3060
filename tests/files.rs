//! Runs the `.ll` files under `tests/`. `docs/contributing.md` describes their directives.

use std::fs;
use std::path::{Path, PathBuf};

use wavec::{FileType, Options};
use wavec_sim::{Argument, Launch, Simulator};

struct TestFile {
    path: PathBuf,
    text: String,
}

impl TestFile {
    fn all_in(folder: &str) -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files: Vec<_> =
            paths.map(|path| Self { text: fs::read_to_string(&path).unwrap(), path }).collect();
        assert!(!files.is_empty());
        files
    }

    /// Each `; word: rest` line, with the name of the function that is defined next.
    fn directives(&self) -> Vec<(&str, &str, &str)> {
        let (mut function, mut directives) = ("", Vec::new());
        for line in self.text.lines().rev() {
            if line.starts_with("define") {
                function = line.split_once('@').unwrap().1.split_once('(').unwrap().0;
            } else if let Some((word, rest)) =
                line.strip_prefix("; ").and_then(|it| it.split_once(": "))
            {
                directives.extend((!word.contains(' ')).then_some((word, rest, function)));
            }
        }
        directives.reverse();
        directives
    }

    /// The options for each processor that the file names, or else for `default`.
    fn options<'a>(&'a self, default: &[&'a str]) -> Vec<Options> {
        let named = self.directives().into_iter().find(|directive| directive.0 == "processors");
        let processors =
            named.map_or(default.to_vec(), |directive| directive.1.split(' ').collect());
        let options = |target: &str| {
            let (processor, features) = target.split_once(',').unwrap_or((target, ""));
            let mut options = Options::new(processor);
            (options.features, options.verify) = (features.to_owned(), true);
            options
        };
        processors.into_iter().map(options).collect()
    }

    fn compile(&self, options: &Options) -> Vec<u8> {
        let render =
            |error: wavec::Error| error.render(&self.path.to_string_lossy(), self.text.as_bytes());
        let output = wavec::compile_text(&self.text, options);
        output.unwrap_or_else(|error| panic!("{}: {}", options.processor, render(error))).bytes
    }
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
    for (word, rest, kernel) in file.directives() {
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

const EVERY_KIND_OF_PROCESSOR: &[&str] =
    &["gfx1100", "gfx1100,+wavefrontsize64", "gfx1200", "gfx1030", "gfx942", "gfx900", "gfx803"];

#[test]
fn kernels_give_the_expected_values() {
    for file in TestFile::all_in("run") {
        for (mut options, optimize) in file
            .options(EVERY_KIND_OF_PROCESSOR)
            .into_iter()
            .flat_map(|it| [(it.clone(), true), (it, false)])
        {
            options.optimize = optimize;
            let object = file.compile(&options);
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

#[test]
fn functions_select_the_expected_instructions() {
    let mut failures = Vec::new();
    for file in TestFile::all_in("select") {
        for mut options in file.options(&["gfx1100"]) {
            options.file_type = FileType::Assembly;
            let assembly = String::from_utf8(file.compile(&options)).unwrap();
            for (word, text, function) in file.directives() {
                let body = assembly.split_once(&format!("\n{function}:")).unwrap().1;
                let body = [".size", ".amdhsa_kernel"]
                    .iter()
                    .fold(body, |body, end| body.split(end).next().unwrap());
                let count = body.matches(text).count();
                if matches!((word, count), ("has", 0) | ("lacks", 1..) | ("once", 0 | 2..)) {
                    failures.push(format!("{:?}, {function}, {word}: {text}{body}", file.path));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// A file holds several modules, each after the `; error:` line that describes its refusal.
#[test]
fn bad_input_is_refused_by_name_at_its_line() {
    for file in TestFile::all_in("refuse") {
        for module in file.text.split("; error: ").skip(1) {
            let (expected, text) = module.split_once('\n').unwrap();
            let error = wavec::compile_text(text, &Options::new("gfx1100")).expect_err(expected);
            assert!(error.message().contains(expected), "`{error}` should say `{expected}`");
            let marked = text
                .lines()
                .position(|line| line.ends_with("; here"))
                .map(|index| index as u32 + 1);
            assert_eq!(
                error.line_column(text.as_bytes()).map(|place| place.0),
                marked,
                "{expected}"
            );
        }
    }
}

#[test]
fn assembly_that_overwrites_the_scratch_resource_is_refused() {
    let text = r#"define void @f() {
        call void asm sideeffect "s_mov_b64 s[2:3], 0", "~{s2},~{s3}"()
        ret void
    }"#;
    let error = wavec::compile_text(text, &Options::new("gfx900")).unwrap_err();
    assert!(error.message().contains("scratch resource"), "{error}");
}
