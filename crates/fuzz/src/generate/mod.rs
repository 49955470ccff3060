//! Makes a random kernel, with its launch, from a seed.
//!
//! The program is well defined: no poison is observed, every loop has fuel, work-items write only
//! their own memory, and cross-lane operations stand only where the active lanes are beyond doubt.
//! Each value that nothing else uses is stored to a place of its own in the first argument.

mod arithmetic;
mod calls;
mod control;
mod idioms;
mod kernels;
mod lanes;
mod memory;
mod types;
mod values;

use std::collections::BTreeSet;

use wavec_device::float::Format;
use wavec_device::launch::{Argument, Launch};
use wavec_target::Subtarget;

use crate::features::Features;
use crate::random::Random;
use types::Ty;
use values::Value;

#[derive(Clone, Debug)]
pub struct Program {
    /// LLVM IR.
    pub text: String,
    pub launch: Launch,
}

/// The function that is being written.
#[derive(Default)]
struct Body {
    lines: Vec<String>,
    block: String,
    /// The values that dominate the end of `lines`, as indices into `Generator::values`.
    visible: Vec<usize>,
    areas: Vec<memory::Area>,
    /// How many regions enclose this point.
    depth: u32,
    /// Any correct compiler has the same lanes active here.
    converged: bool,
    /// Every work-item of the group is here.
    whole_group: bool,
    may_return: bool,
}

struct Generator {
    random: Random,
    features: Features,
    subtarget: Subtarget,
    group_size: u32,
    /// The types that this program favours, so that values meet.
    palette: Vec<Ty>,
    /// Each named value, and whether it has a use.
    values: Vec<(Value, bool)>,
    names: u32,
    /// Choose only uniform operands.
    wants_uniform: bool,
    /// Whether an operand of the current statement is divergent.
    has_divergent_operand: bool,
    /// How many more statements to write.
    budget: u32,
    /// The bytes of each work-item's output so far.
    output_bytes: u32,
    body: Body,
    callees: Vec<calls::Callee>,
    /// Declarations, global variables and finished functions.
    globals: BTreeSet<String>,
}

pub fn generate(seed: u64, features: Features, subtarget: Subtarget) -> Program {
    let mut random = Random::new(seed);
    let share = random.of(&[30, 50, 50, 80]);
    let features = features.iter().filter(|_| random.percent(share)).collect();
    let group_size = random.of(&[32, 32, 64, 64, 64, 5, 40, 96]);
    let mut generator = Generator {
        random,
        features,
        subtarget,
        group_size,
        palette: Vec::new(),
        values: Vec::new(),
        names: 0,
        wants_uniform: false,
        has_divergent_operand: false,
        budget: 0,
        output_bytes: 0,
        body: Body::default(),
        callees: Vec::new(),
        globals: BTreeSet::new(),
    };
    generator.palette =
        (0..generator.random.between(2, 6)).map(|_| generator.fresh_type()).collect();
    generator.palette.push(Ty::I32);
    generator.program()
}

impl Generator {
    fn has(&self, features: Features) -> bool {
        self.features.intersects(features)
    }

    fn fresh_scalar(&mut self) -> Ty {
        let odd = Ty::int(self.random.of(&[2, 3, 7, 12, 17, 24, 24, 31, 33, 40, 48, 63]));
        let choices = [
            (Features::NARROW, Ty::int(8)),
            (Features::NARROW, Ty::int(16)),
            (Features::I64, Ty::I64),
            (Features::I64, Ty::I64),
            (Features::ODD, odd),
            (
                Features::I128,
                Ty::int(if self.has(Features::ODD) { self.random.of(&[65, 96, 128]) } else { 128 }),
            ),
            (Features::HALF, Ty::float(Format::F16)),
            (Features::BFLOAT, Ty::float(Format::BF16)),
            (Features::FLOAT, Ty::F32),
            (Features::FLOAT, Ty::F32),
            (Features::DOUBLE, Ty::float(Format::F64)),
        ];
        let allowed =
            choices.into_iter().filter(|&(feature, _)| self.has(feature)).map(|(_, ty)| ty);
        self.random.of(&allowed.chain([Ty::I32, Ty::I32, Ty::I1]).collect::<Vec<_>>())
    }

    fn fresh_type(&mut self) -> Ty {
        let (scalar, len) =
            (self.fresh_scalar(), self.random.of(&[1, 2, 2, 2, 2, 3, 4, 4, 5, 8, 16]));
        let is_vector =
            self.has(Features::VECTORS) && self.random.percent(40) && scalar.width() * len <= 256;
        if is_vector { scalar.with_len(len) } else { scalar }
    }

    fn any_type(&mut self) -> Ty {
        if self.random.percent(85) { self.random.of(&self.palette) } else { self.fresh_type() }
    }

    /// A type that `accept` takes, or else `i32`.
    fn type_where(&mut self, accept: impl Fn(Ty) -> bool) -> Ty {
        (0..6).map(|_| self.any_type()).find(|&ty| accept(ty)).unwrap_or(Ty::I32)
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        (self.wants_uniform, self.has_divergent_operand) = (self.random.percent(25), false);
        match self.random.below(100) {
            0..12 if self.body.depth < 3 && self.budget > 3 => self.region(),
            12..27 => self.memory_statement(),
            27..33
                if self.has(Features::CROSS_LANE | Features::WHOLE_WAVE) && self.body.converged =>
            {
                self.cross_lane()
            }
            33..38 if !self.callees.is_empty() => self.call(),
            38..41 if self.has(Features::AGGREGATES) => self.aggregate(),
            41..47 if self.has(Features::HARDWARE) => self.hardware(),
            47..50 if self.has(Features::LOOPS) => self.counted_loop(),
            50..53 if self.has(Features::FAST_MATH) => self.fast_arithmetic(),
            _ => self.arithmetic(),
        }
        self.wants_uniform = false;
    }

    /// Values that stay live to the end of the function.
    fn ballast(&mut self) -> Vec<Value> {
        let count = if self.has(Features::PRESSURE) && self.random.percent(50) {
            self.random.between(20, 130)
        } else {
            0
        };
        let uniform_share = self.random.of(&[0, 50, 100]);
        let load = |_| {
            (self.wants_uniform, self.has_divergent_operand) =
                (self.random.percent(uniform_share), false);
            let ty = self.type_where(|ty| ty.bits() <= 128);
            let value = self.input(ty);
            self.mark_used(&value);
            value
        };
        (0..count).map(load).collect()
    }

    fn statements(&mut self, count: u32) {
        self.budget = count;
        let ballast = self.ballast();
        while self.budget > 0 {
            self.statement();
        }
        ballast.iter().for_each(|value| self.observe(value));
    }

    fn attributes(&mut self) -> &'static str {
        let roomy = r#" "amdgpu-flat-work-group-size"="1,256""#;
        let tight = r#" "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="8""#;
        self.random.of(&[
            "",
            roomy,
            if self.has(Features::PRESSURE) && self.callees.is_empty() { tight } else { roomy },
        ])
    }

    fn program(mut self) -> Program {
        if self.has(Features::CALLS) {
            (0..self.random.between(1, 2)).for_each(|_| self.callee());
        }
        let has_lds = self.has(Features::LDS);
        let may_return = !has_lds && self.random.percent(30);
        self.body = Body {
            block: "entry".into(),
            converged: true,
            whole_group: true,
            may_return,
            ..Body::default()
        };
        let (groups, mut scalars, mut parameters) =
            (self.random.between(1, 2), Vec::new(), String::new());
        for _ in 0..self.random.between(1, 5) {
            let ty = self.type_where(|ty| ty.is_storable() && ty.width().is_power_of_two());
            let elements: Vec<_> =
                (0..ty.len.max(1)).map(|_| ty.sample(&mut self.random)).collect();
            scalars.push(Argument::Value(
                elements
                    .iter()
                    .flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.width() as usize / 8))
                    .collect(),
            ));
            parameters += &format!(", {}", self.parameter(ty, true));
        }
        let item = self.intrinsic_as("amdgcn.workitem.id.x", Ty::I32, &[]);
        let item = self.set_uniform(item, false);
        self.has_divergent_operand = false;
        let group = self.intrinsic_as("amdgcn.workgroup.id.x", Ty::I32, &[]);
        self.line(format!("%first = mul i32 {}, {}", group.text, self.group_size));
        self.line(format!("%id = add i32 %first, {}", item.text));
        let place_of_output = self.body.lines.len();
        self.kernel_areas(&item, &group);
        let count = self.random.of(&[4, 10, 20, 30, 50]);
        self.statements(count);
        self.observe_unused(0);

        let stride = self.output_bytes.next_multiple_of(memory::AREA_BYTES);
        let output = format!(
            "  %out = getelementptr inbounds [{stride} x i8], ptr addrspace(1) %results, i32 %id"
        );
        self.body.lines.insert(place_of_output, output);
        let noalias = self.random.of(&["", " noalias"]);
        let pointers = ["results", "in", "work"]
            .map(|name| format!("ptr addrspace(1){noalias} %{name}"))
            .join(", ");
        let header =
            format!("define amdgpu_kernel void @main({pointers}{parameters}){}", self.attributes());
        let globals = self.globals.iter().fold(String::new(), |text, global| text + global + "\n");
        let text = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n\n{globals}\n{header} {{\nentry:\n{}\n  ret void\n}}\n",
            self.body.lines.join("\n")
        );

        let items = groups * self.group_size;
        let results = Argument::Buffer {
            size: u64::from(stride * items).max(1),
            init: Vec::new(),
            expect: None,
        };
        let buffers = [
            results,
            Argument::buffer(self.input_bytes()),
            Argument::buffer(self.work_bytes(items)),
        ];
        Program {
            text,
            launch: Launch::new(
                "main",
                groups,
                self.group_size,
                buffers.into_iter().chain(scalars).collect(),
            ),
        }
    }
}
