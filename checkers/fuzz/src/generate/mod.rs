//! Makes a random module, with a launch of one kernel, from a seed.
//!
//! The program is well defined: no poison is observed, every loop has fuel, work-items write only
//! their own memory, and cross-lane operations stand only where the active lanes are beyond doubt.
//! Each value that nothing else uses is stored to a place of its own in the first argument.

mod arithmetic;
mod assembly;
mod buffers;
mod calls;
mod control;
mod demotion;
mod expanded;
mod expressions;
mod float_modes;
mod forks;
mod idioms;
mod kernels;
mod lanes;
mod memory;
mod module;
mod pointers;
mod promises;
mod sequences;
mod source;
mod types;
mod values;
mod views;

use std::collections::BTreeSet;

use wavec_device::float::Format;
use wavec_device::launch::Launch;
use wavec_target::Subtarget;

use crate::features::Features;
use crate::random::Random;
use float_modes::Floats;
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
    /// Fixed `alloca`s, which go before `lines`.
    slots: Vec<String>,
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
    is_kernel: bool,
    floats: Floats,
}

struct Generator {
    random: Random,
    features: Features,
    subtarget: Subtarget,
    group_size: u32,
    is_unoptimised: bool,
    /// The types that this program favours, so that values meet.
    palette: Vec<Ty>,
    /// Each named value, and whether it has a use.
    values: Vec<(Value, bool)>,
    names: u32,
    /// Choose only uniform operands.
    wants_uniform: bool,
    /// Whether an operand of the current statement is divergent.
    has_divergent_operand: bool,
    /// New values are not offered as operands.
    conceals: bool,
    /// The kernels' attribute for denormals, if they flush any.
    denormals: &'static str,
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
    generate_as(seed, features, subtarget, false)
}

/// A program as clang leaves it before any optimiser.
pub fn generate_unoptimised(seed: u64, features: Features, subtarget: Subtarget) -> Program {
    // Inactive lanes do not go through memory, and a tail call has no frame.
    generate_as(seed, features - Features::WHOLE_WAVE - Features::TAIL_CALLS, subtarget, true)
}

fn generate_as(
    seed: u64,
    features: Features,
    subtarget: Subtarget,
    is_unoptimised: bool,
) -> Program {
    let mut random = Random::new(seed);
    let share = random.of(&[30, 50, 50, 80]);
    let features =
        (features & Features::OF_KERNELS).iter().filter(|_| random.percent(share)).collect();
    let features = Features::within_reach(features, &subtarget);
    let group_size = random.of(&[32, 32, 64, 64, 64, 5, 40, 96]);
    let mut generator = Generator {
        random,
        features,
        subtarget,
        group_size,
        is_unoptimised,
        palette: Vec::new(),
        values: Vec::new(),
        names: 0,
        wants_uniform: false,
        has_divergent_operand: false,
        conceals: false,
        denormals: "",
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
        let ty = self.random.of(&allowed.chain([Ty::I32, Ty::I32, Ty::I1]).collect::<Vec<_>>());
        self.permitted(ty)
    }

    fn fresh_type(&mut self) -> Ty {
        let (scalar, len) =
            (self.fresh_scalar(), self.random.of(&[1, 2, 2, 2, 2, 3, 4, 4, 5, 8, 16]));
        let is_vector =
            self.has(Features::VECTORS) && self.random.percent(40) && scalar.width() * len <= 256;
        if is_vector { scalar.with_len(len) } else { scalar }
    }

    fn any_type(&mut self) -> Ty {
        let ty =
            if self.random.percent(85) { self.random.of(&self.palette) } else { self.fresh_type() };
        self.permitted(ty)
    }

    /// A type that `accept` takes, or else `i32`.
    fn type_where(&mut self, accept: impl Fn(Ty) -> bool) -> Ty {
        (0..6).map(|_| self.any_type()).find(|&ty| accept(ty)).unwrap_or(Ty::I32)
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        (self.wants_uniform, self.has_divergent_operand) = (self.random.percent(25), false);
        let has_floats = self.body.floats != Floats::Finite;
        if self.is_unoptimised && self.body.depth < 2 && self.random.percent(15) {
            self.budget = self.budget.saturating_sub(4);
            return self.source_scope();
        }
        match self.random.below(155) {
            0..12 if self.body.depth < 3 && self.budget > 3 => self.region(),
            12..27 => self.memory_statement(),
            27..33
                if self.has(Features::CROSS_LANE | Features::WHOLE_WAVE) && self.body.converged =>
            {
                self.cross_lane()
            }
            33..38 if !self.callable().is_empty() => self.call(),
            38..41 if self.has(Features::AGGREGATES) => self.aggregate(),
            41..47 if self.has(Features::HARDWARE) => self.hardware(),
            47..50 if self.has(Features::LOOPS) => self.counted_loop(),
            50..53 if self.has(Features::FAST_MATH) => self.fast_arithmetic(),
            100..107 if self.has(Features::BITCASTS) => self.parts_and_wholes(),
            107..113 if self.has(Features::TWINS) => self.twins(),
            113..115 if self.has(Features::TWINS) && self.has(Features::BRANCHES) => {
                self.twin_arms()
            }
            115..120 if self.has(Features::FREEZE) => self.frozen(),
            120..125 if self.has(Features::POINTERS) => self.memory_statement(),
            125..130 if self.has(Features::ASSEMBLY) => self.inline_assembly(),
            130..134 if self.has(Features::FLOAT_ATTRIBUTES) => self.sensitive_floats(),
            134..137 if self.has(Features::FENCES) && has_floats => self.fenced(),
            137 if self.has(Features::ROUNDING_MODES) && has_floats => self.rounding_modes(),
            138 if self.has(Features::APPROXIMATE) && has_floats => self.approximate(),
            139 if self.has(Features::DEAD_ENDS) => self.dead_end(),
            140..142 if self.has(Features::CARRIES) => self.carry_chain(),
            142..144 if self.has(Features::INDEXING) => self.indexed_array(),
            144..148 if self.has(Features::ALIASING) => self.tagged_accesses(),
            148..151 if self.has(Features::STACK) => self.scoped_array(),
            151 if self.has(Features::VARIADICS) => self.variadic_call(),
            152..155 if self.has(Features::FAT_POINTERS | Features::MASKED) => {
                self.memory_statement()
            }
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
        if self.has(Features::FLOAT_ATTRIBUTES) {
            (0..self.random.between(1, 4)).for_each(|_| self.sensitive_floats());
        }
        while self.budget > 0 {
            self.statement();
        }
        ballast.iter().for_each(|value| self.observe(value));
    }
}
