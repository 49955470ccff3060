//! Makes a random pixel shader, with its launch, from a seed.
//!
//! Control flow is structured, so the active lanes are beyond doubt. A value that may be undefined
//! in some lane, such as a derivative in a quad that a branch or a kill has split, is unsure: it is
//! observed, but it never decides a branch or an address. Each pixel writes only memory of its own.

mod control;
mod exports;
mod images;
mod memory;
mod quads;
mod resources;
mod values;

use wavec_device::shader::Shader;
use wavec_target::{Generation, Subtarget};

use crate::features::Features;
use crate::generate::Program;
use crate::random::Random;
use values::{Spread, Ty, Value};

const PARAMETERS: &str = "ptr addrspace(6) inreg %table, ptr addrspace(1) inreg %global, \
    i32 inreg %u0, i32 inreg %u1, i32 inreg %primitives, \
    <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, \
    <2 x float> %linear.sample, <2 x float> %linear.centre, <2 x float> %linear.centroid, \
    float %stipple, float %x, float %y, float %z, float %w, \
    i32 %face, i32 %ancillary, i32 %coverage, i32 %fixed";
const ADDRESS_HIGH: u32 = 0xffff_8000;

/// The variables that gather the sure values, and the unsure ones, which nothing else uses.
const SURE_SUM: usize = 0;
const UNSURE_SUM: usize = 1;

struct Generator {
    random: Random,
    features: Features,
    subtarget: Subtarget,
    lines: Vec<String>,
    block: String,
    names: u32,
    /// The values that dominate the end of `lines`, and whether each has a use.
    visible: Vec<(Value, bool)>,
    /// What flows through the phis of every region.
    variables: Vec<Value>,
    /// How many more statements to write, and how many regions enclose this point.
    budget: u32,
    depth: u32,
    /// An enclosing branch may have split quads.
    is_diverged: bool,
    /// A kill may have split quads, here or in an earlier trip of a loop.
    is_thinned: bool,
    /// An enclosing loop was begun without counting on kills.
    forbids_thinning: bool,
    /// How many dwords of its own each pixel has stored to.
    slots: u32,
    early_exports: u32,
}

pub fn generate_pixel_shader(seed: u64, features: Features, subtarget: Subtarget) -> Program {
    let mut random = Random::new(seed);
    let share = random.of(&[50, 70, 90]);
    let features =
        (features - Features::EXPANDED).iter().filter(|_| random.percent(share)).collect();
    let mut generator = Generator {
        budget: random.of(&[4, 8, 15, 25, 40]),
        random,
        features,
        subtarget,
        lines: Vec::new(),
        block: "entry".into(),
        names: 0,
        visible: Vec::new(),
        variables: Vec::new(),
        depth: 0,
        is_diverged: false,
        is_thinned: false,
        forbids_thinning: false,
        slots: 0,
        early_exports: 0,
    };
    generator.program()
}

impl Generator {
    fn has(&self, features: Features) -> bool {
        self.features.intersects(features)
    }

    fn is_from(&self, generation: Generation) -> bool {
        self.subtarget.generation() >= generation
    }

    fn has_whole_quads(&self) -> bool {
        !self.is_diverged && !self.is_thinned
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.depth < 3 && self.budget > 1;
        match self.random.below(100) {
            0..12 if may_nest && self.has(Features::BRANCHES) => self.conditional(),
            12..19 if may_nest && self.has(Features::LOOPS) => self.repetition(),
            19..24 if self.has(Features::KILLS) => self.kill(),
            24..29 if self.has(Features::DEMOTES) => self.demote(),
            29..40 if self.has(Features::DERIVATIVES) => self.derivative(),
            40..52 if self.has(Features::IMAGES) => self.sample(),
            52..57 if self.has(Features::IMAGES) => self.image_access(),
            57..65 if self.has(Features::INTERPOLATION) => self.interpolate(),
            65..73 if self.has(Features::BUFFERS) => self.buffer_access(),
            73..76 if self.has(Features::FLAT) => self.global_store(),
            76..80 if self.has(Features::PRIVATE) => self.private_access(),
            80..84 if self.has(Features::WHOLE_WAVE) => self.whole_wave(),
            84..88 if self.has(Features::CROSS_LANE) => self.ask_about_lanes(),
            88..92 if self.has(Features::EARLY_EXPORTS) => self.early_export(),
            _ => self.arithmetic(),
        }
    }

    fn program(&mut self) -> Program {
        self.line("%private = alloca [8 x i32], align 4, addrspace(5)".into());
        if self.has(Features::PRIVATE) {
            self.line("store <8 x i32> <i32 1, i32 2, i32 3, i32 5, i32 8, i32 13, i32 21, i32 34>, ptr addrspace(5) %private, align 4".into());
        }
        self.inputs();
        let sum = |is_sure| Value { is_sure, ..Value::new("0".into(), Ty::Int, Spread::Lane) };
        self.variables = vec![sum(true), sum(false)];
        for _ in 0..2 {
            let ty = self.random.of(&[Ty::Int, Ty::Float]);
            let first = self.variable_value(ty);
            self.variables.push(first);
        }
        let count = if self.has(Features::PRESSURE) && self.random.percent(30) {
            self.random.between(10, 70)
        } else {
            0
        };
        let ballast: Vec<_> = (0..count).map(|_| self.constant_from_buffer()).collect();
        while self.budget > 0 {
            self.statement();
        }
        ballast.iter().for_each(|value| self.observe(value));
        self.close_scope(0);
        let results: Vec<_> =
            self.variables.clone().iter().map(|it| self.bits_as(it, Ty::Float)).collect();
        let (result, returns) = self.finish(&results);

        let flushes = self.has(Features::FLOAT_ATTRIBUTES) && self.random.percent(40);
        let denormals =
            if flushes { r#" "denormal-fp-math-f32"="preserve-sign,preserve-sign""# } else { "" };
        let text = format!(
            "target triple = \"amdgcn-mesa-mesa3d\"\n\ndefine amdgpu_ps {result} @main({PARAMETERS}) \
             \"amdgpu-32bit-address-high-bits\"=\"{ADDRESS_HIGH:#x}\"{denormals} {{\nentry:\n{}\n}}\n\n!0 = !{{}}\n",
            self.lines.join("\n")
        );
        let shader = Shader {
            wave_size: self.subtarget.wave_size(),
            float_mode: if flushes { 0xc0 } else { 0xf0 },
            address_high: ADDRESS_HIGH,
            returns,
            ..Shader::default()
        };
        let launch = resources::launch(&mut self.random, shader, &text);
        Program { text, launch }
    }
}
