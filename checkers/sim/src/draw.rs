//! Runs the launch of a shader.
//!
//! A wave starts with its arguments in order, from `s0` or after the pointer to the rings, and from
//! `v0`. A pixel shader's inputs take VGPRs only if its settings allocate them.

use wavec_device::memory::{Bits, Bytes, Memory};
use wavec_device::shader::{Draw, Exports, WaveStart};
use wavec_device::{launch, set_bits, shader};
use wavec_target::{PhysReg, Subtarget};

use crate::execute::{Machine, ShaderState};
use crate::fault::{Fault, FaultKind};
use crate::object::{CodeObject, Shader, Stage};
use crate::ordering::at_shader_entry;
use crate::run::{Options, Outcome, Prepared, Run, Trace};
use crate::wave::{UNDEFINED, Wave};

fn refusal(problem: impl Into<String>) -> Fault {
    Fault::new(FaultKind::Launch, problem)
}

pub(crate) fn run(
    (object, memory, prepared): (&CodeObject, &mut Memory, &mut Prepared),
    (launch, settings): (&launch::Launch, &shader::Shader),
    options: &Options,
    trace: Trace<'_>,
) -> Result<Outcome, Fault> {
    let subtarget = prepared.program.subtarget;
    let draw = Draw::prepare(memory, launch, settings, subtarget.generation()).map_err(refusal)?;
    let shader = object.shaders.iter().find(|shader| shader.name == launch.kernel);
    let shader = shader.ok_or_else(|| refusal("the code object has no such shader"))?;
    if (shader.stage == Stage::Pixel) != settings.pixels.is_some() {
        return Err(refusal("a pixel shader needs `pixels`, and no other stage takes them"));
    } else if let Some(problem) = shader.problem().filter(|_| options.strict) {
        return Err(refusal(problem));
    }
    let own_lds = shader.lds_bytes(&subtarget).unwrap_or(subtarget.max_lds_bytes());
    let own_lds = own_lds.max(object.lds_symbols_end).next_multiple_of(128) + launch.dynamic_lds;
    let starter = Starter { object, shader, draw: &draw, subtarget, own_lds };
    let mut machine =
        Machine::new(object, subtarget, *options, memory, shader.scratch_bytes(&subtarget));
    machine.shader = Some(ShaderState {
        epilogue: shader.extent.end,
        returns: settings.returns,
        is_pixel: settings.pixels.is_some(),
        awaits_done: settings.pixels.as_ref().is_some_and(|pixels| pixels.awaits_done),
    });
    let first_state = prepared.monitor.state(at_shader_entry());
    let (mut run, mut exports) = (Run::new(machine, prepared, 0, trace), Exports::default());
    let fresh_lds = Bytes::uninitialised(own_lds as usize);
    for starts in draw.groups() {
        let parameters = draw.parameters(&starts[0]);
        run.machine.group = starts[0].group;
        run.machine.lds.clone_from(&fresh_lds);
        run.machine.lds.grow(fresh_lds.len() + parameters.len());
        run.machine.lds.write_slice(own_lds.into(), &parameters);
        let mut waves: Vec<_> = starts.iter().map(|start| starter.wave(start)).collect();
        for wave in &mut waves {
            wave.ordering = first_state;
            run.leave_if_at_epilogue(wave)?;
        }
        run.group(&mut waves)?;
        starts
            .iter()
            .zip(waves)
            .for_each(|(start, wave)| draw.collect(&mut exports, start, wave.sent));
    }
    run.finish(launch, exports)
}

struct Starter<'a> {
    object: &'a CodeObject,
    shader: &'a Shader,
    draw: &'a Draw<'a>,
    subtarget: Subtarget,
    /// The attributes follow this much LDS.
    own_lds: u32,
}

impl Starter<'_> {
    fn wave(&self, start: &WaveStart) -> Wave {
        let Self { shader, draw, subtarget, .. } = self;
        let mode = shader.mode(subtarget).unwrap_or(draw.shader.mode());
        let size = subtarget.wave_size();
        let mut wave = Wave::new(
            start.index,
            size as usize,
            shader.register_counts(subtarget),
            mode,
            shader.extent.start,
        );
        wave.set_scalar(PhysReg::EXEC, 2, Bits::known(start.live));
        wave.helpers = if shader.stage == Stage::Pixel { !start.live } else { 0 };
        self.set_scalars(&mut wave, start);
        for lane in set_bits(start.present(size)) {
            let mut next = 0;
            for (index, input) in draw.vectors(start, lane).into_iter().enumerate() {
                let (is_allocated, is_enabled) = shader.vector_input(index);
                for dword in input.into_iter().filter(|_| is_allocated) {
                    if is_enabled {
                        wave.set_dword(PhysReg::vgpr(0), next, lane, Bits::known(dword.into()));
                    }
                    next += 1;
                }
            }
        }
        wave
    }

    fn set_scalars(&self, wave: &mut Wave, start: &WaveStart) {
        let known = |value: u32| Bits::known(value.into());
        // A compute shader gets the start of the scratch resource itself.
        let rings = if self.shader.stage == Stage::Compute && self.draw.shader.rings.is_none() {
            0
        } else {
            self.draw.rings
        };
        let rings = [rings as u32, (rings >> 32) as u32]
            .into_iter()
            .filter(|_| self.object.has_ring_pointer);
        let arguments = self.draw.scalars(start, self.own_lds).into_iter().flatten();
        // Where scratch goes through a resource, the wave's offset into it comes last.
        let scratch_offset = (!self.subtarget.has_architected_scratch()).then_some(0);
        let sgprs = rings.chain(arguments).chain(scratch_offset);
        for (index, value) in (0..self.subtarget.addressable_sgprs()).zip(sgprs) {
            wave.set_scalar(PhysReg::sgpr(index), 1, known(value));
        }
        if self.shader.stage == Stage::Compute && self.subtarget.has_group_ids_in_ttmps() {
            let [x, y, z] = start.group;
            wave.set_scalar(PhysReg::ttmp(9), 1, known(x));
            wave.set_scalar(PhysReg::ttmp(8), 1, UNDEFINED.with_field(25, 5, known(start.index)));
            wave.set_scalar(PhysReg::ttmp(7), 1, known(y & 0xffff | z << 16));
        }
    }
}
