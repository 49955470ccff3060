//! Invents launches for kernels that come without any, with the interpreter's results as their
//! expectations.
//!
//! Buffers are roomy and scalars small. A launch is kept if the interpreter finishes it without a
//! fault or a race, and it changes a buffer. It is then run again with the other choices that the
//! IR allows (order, fusion, approximation); elements that those change by more than the
//! tolerance are not compared.

use wavec_device::expect::{ElementType, Expectation};
use wavec_device::float::Format;
use wavec_device::launch::{Argument, Launch};
use wavec_device::memory::Bytes;
use wavec_interp::{FaultKind, Interpreter, Options, Outcome};
use wavec_ir::{AddrSpace, Function, Module, Op, Type, Value};
use wavec_target::Subtarget;

use crate::compare::expect_results;
use crate::discover::add_descriptors;
use crate::invent_shader::invent_for_shader;
use crate::random::Random;
use crate::scene;

const BUFFER_BYTES: usize = 32 << 10;
const LOCAL_BYTES: u32 = 4 << 10;
const STEP_LIMIT: u64 = 300_000;
/// The relative tolerance of a result that is not exact, in units of its type's last place.
const LOOSE_ULPS: f64 = 64.0;

/// What integer scalars are drawn from, in the order of the tries.
const SCALARS: [&[u32]; 6] = [&[16, 32, 64], &[4, 8], &[1, 2, 3, 8], &[32], &[1], &[0, 1, 16, 64]];

fn float_format(ty: Type) -> Option<Format> {
    element_type(ty)?.format()
}

fn element_type(ty: Type) -> Option<ElementType> {
    Some(match ty {
        Type::I8 => ElementType::U8,
        Type::I16 => ElementType::U16,
        Type::I32 => ElementType::U32,
        Type::I64 => ElementType::U64,
        Type::F16 => ElementType::F16,
        Type::BF16 => ElementType::Bf16,
        Type::F32 => ElementType::F32,
        Type::F64 => ElementType::F64,
        _ => return None,
    })
}

/// The scalar type that the kernel first loads through its `index`th argument.
fn loaded_type(module: &Module, kernel: &Function, index: usize) -> Option<Type> {
    let base = |pointer: &Value| {
        pointer
            .as_inst()
            .filter(|&inst| matches!(kernel[inst].op, Op::Gep(_) | Op::Cast(_) | Op::Phi))
            .map(|inst| kernel.operands(inst)[0])
    };
    let mut loads = kernel.all_insts().filter(|&inst| matches!(kernel[inst].op, Op::Load(_)));
    let load = loads.find(|&load| {
        std::iter::successors(Some(kernel.operands(load)[0]), base)
            .take(16)
            .any(|pointer| pointer == Value::arg(index))
    })?;
    Some(module.types.scalar(kernel[load].ty))
}

struct Inventor<'a> {
    module: &'a Module,
    kernel: &'a Function,
    random: Random,
    scalars: &'static [u32],
}

impl Inventor<'_> {
    /// Floats are small multiples of an eighth, so that most sums and products are exact.
    fn number(&mut self, ty: Type, integer: u32) -> Vec<u8> {
        let bits = float_format(ty).map_or(integer.into(), |format| {
            format.nearest(f64::from(self.random.between(1, 24)) / 8.0)
        });
        u128::from(bits)
            .to_le_bytes()
            .into_iter()
            .take(self.module.types.store_size(ty) as usize)
            .collect()
    }

    /// Types nest no deeper than the reader allows.
    fn value(&mut self, ty: Type) -> Vec<u8> {
        let types = &self.module.types;
        let mut bytes = Vec::new();
        for (member, offset) in
            (0..types.member_count(ty).min(4096)).filter_map(|index| types.member(ty, index))
        {
            bytes.resize(offset as usize, 0);
            bytes.extend(self.value(member));
        }
        let integer = if ty == Type::I1 { 1 } else { self.random.of(self.scalars) };
        if types.member_count(ty) == 0 { self.number(ty, integer) } else { bytes }
    }

    fn argument(&mut self, index: usize) -> Argument {
        let param = &self.kernel.params[index];
        match (param.attrs.byref, param.ty.addr_space()) {
            (Some(ty), _) => Argument::Value(self.value(ty)),
            (None, Some(AddrSpace::LOCAL)) => Argument::Local(LOCAL_BYTES),
            (None, Some(_)) => {
                let ty = loaded_type(self.module, self.kernel, index)
                    .filter(|&ty| element_type(ty).is_some())
                    .unwrap_or(Type::F32);
                let limit =
                    if ty == Type::I8 { 256 } else { 2 * self.scalars[self.scalars.len() - 1] };
                let mut bytes = Vec::new();
                while bytes.len() < BUFFER_BYTES {
                    let integer = self.random.below(limit);
                    bytes.extend(self.number(ty, integer));
                }
                Argument::buffer(bytes)
            }
            (None, None) => Argument::Value(self.value(param.ty)),
        }
    }

    fn launch(&mut self, attempt: usize) -> Launch {
        let most = self.kernel.attrs.flat_work_group_size.map_or(64, |(_, most)| most.clamp(1, 64));
        let usual =
            [[most, 1, 1], [most.min(8), most.div_ceil(16), 1], [1, 1, 1]][attempt / SCALARS.len()];
        let args = (0..self.kernel.params.len()).map(|index| self.argument(index)).collect();
        let group_size = self.kernel.attrs.reqd_work_group_size.unwrap_or(usual);
        Launch {
            group_size,
            dynamic_lds: LOCAL_BYTES,
            ..Launch::new(&self.kernel.name, 2 - attempt as u32 % 2, 1, args)
        }
    }
}

/// `runs` are one buffer after each run. `None` if nothing that changed can be compared.
fn expectation(initial: &[u8], runs: &[&Bytes], stored: &[Type]) -> Option<Expectation> {
    let floats =
        stored.iter().filter_map(|&ty| element_type(ty)).find(|element| element.format().is_some());
    let element =
        floats.or(stored.first().copied().and_then(element_type)).unwrap_or(ElementType::U8);
    let (size, first) = (element.bytes(), runs[0]);
    let changed = (0..initial.len()).rfind(|&at| first.data[at] != initial[at])?;
    // A stretch past the last change shows stores that go too far.
    let count = (changed / size + 65).min(initial.len() / size);
    let mut expect = Expectation::exact(element, first.data[..count * size].to_vec());
    let read = |run: &Bytes, index: usize| run.read_padded((index * size) as u64, size);
    if let Some(format) = element.format().filter(|_| runs.iter().any(|run| run.data != first.data))
    {
        let written = (0..count)
            .filter(|&index| first.data[index * size..][..size] != initial[index * size..][..size]);
        let mut magnitudes: Vec<_> = written
            .map(|index| format.value(read(first, index).value).abs())
            .filter(|x| x.is_finite())
            .collect();
        magnitudes.sort_by(f64::total_cmp);
        expect.rtol = (LOOSE_ULPS * 0.5f64.powi(format.fraction_bits.into())).min(0.02);
        expect.atol = expect.rtol * magnitudes.get(magnitudes.len() / 2).unwrap_or(&0.0);
    }
    if element.format().is_none() && runs.iter().any(|run| run.data != first.data) {
        // A float that is a little off may round to the next integer.
        expect.tolerance = 1.0;
    }
    let is_stable = |index: usize, run: &Bytes| {
        let (a, b) = (read(first, index), read(run, index));
        let is_near = |format: Format| {
            let (x, y) = (format.value(a.value), format.value(b.value));
            (x - y).abs() <= (expect.atol + expect.rtol * x.abs()) / 8.0
        };
        b.undefined == 0 && (a.value == b.value || element.format().is_some_and(is_near))
    };
    let skip: Vec<_> =
        (0..count).filter(|&index| !runs.iter().all(|run| is_stable(index, run))).collect();
    expect.skip = skip;
    let has_changed =
        |index: usize| first.data[index * size..][..size] != initial[index * size..][..size];
    // Where most results are unstable, the rest are stable only by chance.
    let (kept, all) = (
        expect.compared().filter(|&index| has_changed(index)).count(),
        (0..count).filter(|&index| has_changed(index)).count(),
    );
    (2 * kept > all).then_some(expect)
}

/// `launch` with expectations, if it is worth keeping.
fn with_expectations(
    fresh: &Interpreter<'_>,
    mut launch: Launch,
    subtarget: Subtarget,
) -> Result<Launch, FaultKind> {
    let run = |vary: Option<u64>| {
        let options = Options {
            open_choices: true,
            detect_races: vary.is_none(),
            vary,
            step_limit: STEP_LIMIT,
            ..Options::new(subtarget)
        };
        fresh.clone().run(&launch, &options).map_err(|fault| fault.kind)
    };
    let mut runs: Vec<Outcome> = vec![run(None)?];
    if !runs[0].stored_types.is_empty() || !launch.memory.is_empty() {
        for seed in 0..6 {
            runs.push(run(Some(seed))?);
        }
    }
    let mut can_be_judged = false;
    for (index, argument) in launch.args.iter_mut().chain(&mut launch.memory).enumerate() {
        if let Argument::Buffer { init, expect, .. } = argument {
            let buffers: Vec<_> = runs.iter().map(|run| &run.buffers.0[index]).collect();
            *expect = expectation(
                init,
                &buffers,
                runs[0].stored_types.get(&index).map_or(&[], Vec::as_slice),
            );
            can_be_judged |= expect.is_some();
            // Strict mode wants a buffer without an expectation to end up wholly defined.
            if buffers.iter().any(|buffer| buffer.undefined.iter().any(|&bits| bits != 0)) {
                expect.get_or_insert_with(|| Expectation::exact(ElementType::U8, Vec::new()));
            }
        }
    }
    if can_be_judged { Ok(launch) } else { Err(FaultKind::Launch) }
}

/// At most one launch for each kernel and shader of `module`. Each expects the module's initial variables.
pub fn invent(module: &Module, subtarget: Subtarget) -> Result<Vec<Launch>, wavec_interp::Fault> {
    let fresh = Interpreter::new(module)?;
    let takes_descriptors =
        module.intrinsic_names().any(|name| name.contains(".image.") || name.contains(".format"));
    let for_shader = |shader| {
        let launch = invent_for_shader(module, shader, subtarget).ok()?;
        let options = Options { open_choices: true, ..Options::new(subtarget) };
        let outcome = fresh.clone().run(&launch, &options).ok()?;
        Some(expect_results(launch, outcome))
    };
    let for_kernel = |kernel| {
        let outcomes = (0..3 * SCALARS.len()).map(|attempt| {
            let mut inventor = Inventor {
                module,
                kernel,
                random: Random::new(attempt as u64),
                scalars: SCALARS[attempt % SCALARS.len()],
            };
            let mut launch = inventor.launch(attempt);
            if takes_descriptors {
                let options = Options { step_limit: STEP_LIMIT, ..Options::new(subtarget) };
                let floats = |random: &mut Random| {
                    scene::texels(random, scene::format("32_float"), BUFFER_BYTES as u64)
                };
                add_descriptors(&fresh, &mut launch, &options, &mut inventor.random, floats);
            }
            with_expectations(&fresh, launch, subtarget)
        });
        // Running into the step limit is slow, so a kernel gets few chances at that.
        let mut patience = 3;
        let is_worthwhile = |outcome: &Result<Launch, FaultKind>| {
            patience -=
                i32::from(matches!(outcome, Err(FaultKind::StepLimit | FaultKind::Unsupported)));
            patience > 0
        };
        outcomes.take_while(is_worthwhile).find_map(Result::ok)
    };
    Ok(module
        .functions
        .iter()
        .filter(|function| function.is_entry_point() && !function.is_declaration())
        .filter_map(
            |function| {
                if function.is_kernel() { for_kernel(function) } else { for_shader(function) }
            },
        )
        .collect())
}
