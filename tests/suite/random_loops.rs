//! Random kernels as a front end writes them, with variables in memory and loops that test first,
//! agree with the interpreter. `PROPTEST_CASES` sets how many.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use wavec_device::launch::{Argument, Launch};
use wavec_fuzz::{Judge, Verdict};
use wavec_target::Subtarget;

const GLOBAL: &str = "ptr addrspace(1)";
const PRIVATE: &str = "ptr addrspace(5)";
const LANES: u32 = 29;
/// The dwords that each lane has to itself in `%out`, and in its private array.
const ROW: u32 = 8;
const INPUT_DWORDS: u32 = 8192;
const ATOMICS: [&str; 9] = ["add", "sub", "and", "or", "xor", "max", "min", "umax", "umin"];

struct Writer {
    rng: TestRng,
    text: String,
    names: u32,
    /// For each loop around this point: its counter's variable, its step's block and its exit.
    loops: Vec<[String; 3]>,
    is_conditional: bool,
}

impl Writer {
    fn below(&mut self, end: u32) -> u32 {
        self.rng.next_u32() % end
    }

    fn one_of<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.below(options.len() as u32) as usize]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%t{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn label(&mut self, name: &str) {
        self.line(format!("{}:", &name[1..]));
    }

    fn fall_into(&mut self, name: &str) {
        self.line(format!("br label {name}"));
        self.label(name);
    }

    /// A number between -40 and 40: most often a counter.
    fn small(&mut self) -> String {
        match self.below(self.loops.len() as u32 + 1) {
            0 => self.one_of(&["%lane", "%n", "%stride", "3", "-1"]).to_owned(),
            depth => {
                self.value(format!("load i32, {PRIVATE} {}", self.loops[depth as usize - 1][0]))
            }
        }
    }

    /// An address in `%in`, from an index that is affine in the counters.
    fn input(&mut self) -> String {
        let mut index = self.small();
        let scale = self.below(3);
        for step in 0..3 {
            let (flags, other) = (self.one_of(&["nsw", "nsw", "nsw", "nsw", ""]), self.small());
            index = match self.below(5) {
                0 | 1 if step == scale => self.value(format!("mul {flags} i32 {index}, {other}")),
                2 if step == scale => self.value(format!("shl {flags} i32 {index}, 2")),
                0 => self.value(format!("sub {flags} i32 {other}, {index}")),
                1 if flags.is_empty() => {
                    let wrapped = self.value(format!("add i32 {index}, 2147483645"));
                    self.value(format!("sub i32 {wrapped}, 2147483640"))
                }
                2 => index,
                _ => self.value(format!("add {flags} i32 {index}, {other}")),
            };
        }
        let (base, index) = match self.below(4) {
            0 => ("%middle", format!("i32 {index}")),
            1 => {
                let (flag, half) = (self.one_of(&["nneg", ""]), INPUT_DWORDS / 2);
                let positive = self.value(format!("add nsw i32 {index}, {half}"));
                ("%in", format!("i64 {}", self.value(format!("zext {flag} i32 {positive} to i64"))))
            }
            _ => ("%middle", format!("i64 {}", self.value(format!("sext i32 {index} to i64")))),
        };
        format!("{GLOBAL} {}", self.value(format!("getelementptr i32, {GLOBAL} {base}, {index}")))
    }

    /// An address that this lane may read and write.
    fn place(&mut self) -> String {
        let (space, base) = match self.below(5) {
            0 => (PRIVATE, "%array"),
            1 => (GLOBAL, self.one_of(&["%row", "%row.again"])),
            _ => return format!("{PRIVATE} {}", self.one_of(&["%a", "%b", "%c"])),
        };
        let index = if self.below(2) == 0 { self.small() } else { self.below(3).to_string() };
        let index = self.value(format!("and i32 {index}, {}", ROW - 1));
        format!("{space} {}", self.value(format!("getelementptr i32, {space} {base}, i32 {index}")))
    }

    fn expression(&mut self, depth: u32) -> String {
        let address = match self.below(if depth == 0 { 4 } else { 8 }) {
            0 => return self.small(),
            1 => self.input(),
            2 | 3 => self.place(),
            _ => {
                let op = self.one_of(&["add", "sub", "xor", "mul", "or"]);
                let [a, b] = [(); 2].map(|()| self.expression(depth - 1));
                return self.value(format!("{op} i32 {a}, {b}"));
            }
        };
        self.value(format!("load i32, {address}"))
    }

    fn condition(&mut self) -> String {
        let (value, bit) = (self.expression(0), 1 << self.below(3));
        let masked = self.value(format!("and i32 {value}, {bit}"));
        self.value(format!("icmp eq i32 {masked}, 0"))
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..=self.below(3) {
            match self.below(if depth == 0 { 4 } else { 10 }) {
                4 | 5 => self.branch(depth - 1),
                6..=8 => self.repeat(depth - 1),
                9 => self.atomic(),
                0 if !self.loops.is_empty() && self.below(3) == 0 => {
                    let (condition, rest, way) = (self.condition(), self.name(), 1 + self.below(2));
                    let target = self.loops[self.loops.len() - 1][way as usize].clone();
                    self.line(format!("br i1 {condition}, label {target}, label {rest}"));
                    self.label(&rest);
                }
                _ => {
                    let size = self.below(3);
                    let (value, place) = (self.expression(size), self.place());
                    self.line(format!("store i32 {value}, {place}"));
                }
            }
        }
    }

    fn atomic(&mut self) {
        let (slot, value) = (self.below(ATOMICS.len() as u32), self.expression(0));
        let address = self.value(format!("getelementptr i32, {GLOBAL} %shared, i32 {slot}"));
        let op = ATOMICS[slot as usize];
        let old = self.value(format!("atomicrmw {op} {GLOBAL} {address}, i32 {value} monotonic"));
        // Elsewhere, the order of the lanes is open.
        if self.loops.is_empty() && !self.is_conditional {
            self.line(format!("store i32 {old}, {PRIVATE} %a"));
        }
    }

    fn branch(&mut self, depth: u32) {
        let (condition, [yes, no, after]) = (self.condition(), [(); 3].map(|()| self.name()));
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        self.line(format!("br i1 {condition}, label {yes}, label {no}"));
        self.label(&yes);
        self.statements(depth);
        self.line(format!("br label {after}"));
        self.label(&no);
        if self.below(2) == 0 {
            self.statements(0);
        }
        self.fall_into(&after);
        self.is_conditional = was_conditional;
    }

    fn repeat(&mut self, depth: u32) {
        let counter = format!("%i{}", self.loops.len());
        let [head, body, next, after] = [(); 4].map(|()| self.name());
        let (starts, predicates, bounds, steps): (&[_], &[_], &[_], &[_]) = match self.below(4) {
            0 => (&["-3", "0", "2"], &["slt", "sle"], &["%n", "%few", "1", "4"], &["1", "2", "%n"]),
            1 => (&["6", "%few", "%n"], &["sgt", "sge"], &["0", "-2"], &["-1", "-3", "%stride"]),
            2 => (&["0", "2"], &["ne"], &["2", "4", "8"], &["1", "2"]),
            _ if depth == 0 => (&["0", "1"], &["ult", "ule"], &["35", "36", "%n"], &["1"]),
            _ => (&["0", "1", "%few"], &["ult", "ule"], &["0", "3", "%n", "%few"], &["1", "3"]),
        };
        let [start, predicate, bound, step] =
            [starts, predicates, bounds, steps].map(|it| self.one_of(it));
        self.line(format!("store i32 {start}, {PRIVATE} {counter}"));
        self.fall_into(&head);
        if self.below(6) == 0 {
            let (value, place) = (self.small(), self.place());
            self.line(format!("store i32 {value}, {place}"));
        }
        let count = self.value(format!("load i32, {PRIVATE} {counter}"));
        let test = self.value(format!("icmp {predicate} i32 {count}, {bound}"));
        self.line(format!("br i1 {test}, label {body}, label {after}"));
        self.label(&body);
        self.loops.push([counter.clone(), next.clone(), after.clone()]);
        self.statements(depth);
        self.loops.pop();
        self.fall_into(&next);
        let flags = self.one_of(&["nsw", "nsw", ""]);
        let stepped = self.value(format!("add {flags} i32 {count}, {step}"));
        self.line(format!("store i32 {stepped}, {PRIVATE} {counter}\nbr label {head}"));
        self.label(&after);
        self.line(format!("store i32 {count}, {PRIVATE} %last"));
    }
}

fn kernel(seed: u64) -> String {
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut w =
        Writer { rng, text: String::new(), names: 0, loops: Vec::new(), is_conditional: false };
    let (apart, half) = (w.one_of(&["noalias", ""]), INPUT_DWORDS / 2);
    w.line(format!(
        "define amdgpu_kernel void @k({GLOBAL} {apart} %in, {GLOBAL} {apart} %out, {GLOBAL} %shared, i32 %n, i32 %stride) {{
        %lane = call i32 @llvm.amdgcn.workitem.id.x()
        %few = and i32 %lane, 3
        %middle = getelementptr i32, {GLOBAL} %in, i32 {half}
        %row = getelementptr [{ROW} x i32], {GLOBAL} %out, i32 %lane
        %first = mul i32 %lane, {ROW}
        %row.again = getelementptr i32, {GLOBAL} %out, i32 %first
        %array = alloca [{ROW} x i32], addrspace(5)
        store [{ROW} x i32] zeroinitializer, {PRIVATE} %array"
    ));
    for name in ["%a", "%b", "%c", "%last", "%i0", "%i1", "%i2"] {
        w.line(format!("{name} = alloca i32, addrspace(5)\nstore i32 %lane, {PRIVATE} {name}"));
    }
    (0..2).for_each(|_| w.statements(3));
    let mut sum = w.value(format!("load i32, {GLOBAL} %row"));
    let elements =
        (0..ROW).map(|it| w.value(format!("getelementptr i32, {PRIVATE} %array, i32 {it}")));
    for name in elements.chain(["%a", "%b", "%c", "%last"].map(String::from)).collect::<Vec<_>>() {
        let (value, spread) =
            (w.value(format!("load i32, {PRIVATE} {name}")), w.value(format!("mul i32 {sum}, 31")));
        sum = w.value(format!("add i32 {value}, {spread}"));
    }
    w.text + &format!("store i32 {sum}, {GLOBAL} %row\nret void\n}}\n")
}

fn launch() -> Launch {
    let buffer = |dwords: u32| {
        let init = (0..u64::from(4 * dwords)).map(|it| wavec_device::scramble(it) as u8).collect();
        Argument::Buffer { size: (4 * dwords).into(), init, expect: None }
    };
    let [n, stride] = [5i32, -2].map(|it| Argument::Value(it.to_le_bytes().into()));
    let args =
        vec![buffer(INPUT_DWORDS), buffer(LANES * ROW), buffer(ATOMICS.len() as u32), n, stride];
    Launch::new("k", 1, LANES, args)
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap());
    ProptestConfig { cases, failure_persistence: None, max_shrink_iters: 0, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn unoptimised_loops_agree(seed: u64) {
        let (processor, text) = (["gfx1100", "gfx942"][seed as usize % 2], kernel(seed));
        let compiler = |text: &str| {
            let mut options = wavec::Options::new(processor);
            options.verify = true;
            wavec::compile_text(text, &options).map(|it| it.bytes).map_err(|it| it.to_string())
        };
        let judge = Judge::new(Subtarget::new(processor, "").unwrap(), &compiler);
        prop_assert_eq!(judge.judge(&text, &launch()), Verdict::Agree, "{}:\n{}", processor, text);
    }
}
