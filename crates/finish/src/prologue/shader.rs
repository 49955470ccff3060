//! Turns on a shader's first lanes, and makes the scratch resource that no runtime gives it.

use wavec_mir::{Def, Function, Inst, Masks, Operand, Payload, SymbolPart};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::shader::{FirstLanes, ScratchSource, Shader, Stage};
use wavec_target::{Format, PhysReg, Subtarget, abi, op};

use super::scratch::{dword, scalar, sum};
use crate::registers::Usage;

pub(super) fn start(function: &mut Function, shader: Shader, needs_resource: bool) {
    let subtarget = function.subtarget;
    let mut setup = Vec::new();
    if needs_resource {
        let resource = match function.places_resource_last() {
            true => place_resource(function, &shader),
            false => abi::SCRATCH_RESOURCE,
        };
        setup = make_resource(resource, &shader, &subtarget);
    }
    setup.extend(shader.first_lanes.into_iter().flat_map(|it| first_lanes(it, &subtarget)));
    function.blocks[0].insts.splice(0..0, setup);
}

/// Gives the resource the registers after all others.
fn place_resource(function: &mut Function, shader: &Shader) -> PhysReg {
    let inputs = shader.sgprs.max(shader.wave_offset(&function.subtarget).index() + 1);
    let resource = PhysReg::sgpr(Usage::of(function).sgprs.max(inputs).next_multiple_of(4));
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let is_private = inst.access().is_some_and(|it| it.space == AddressSpace::Scratch);
        if is_private && inst.opcode.info().format == Format::Mubuf {
            inst.srcs[1].reg = resource;
        }
    }
    resource
}

fn make_resource(resource: PhysReg, shader: &Shader, subtarget: &Subtarget) -> Vec<Inst> {
    let kept = |input| shader.kept_in(input, subtarget);
    let displaced = (0..4).map(PhysReg::sgpr).filter(|&it| kept(it) != it);
    let mut setup: Vec<_> =
        displaced.map(|it| scalar(op::S_MOV_B32, kept(it), &[dword(it)])).collect();
    let (base, pointer) =
        (Def::from_reg(resource, 8), Operand::from_reg(kept(PhysReg::sgpr(0)), 8));
    match shader.scratch {
        ScratchSource::FirstSgprs if shader.stage == Stage::Compute => {
            setup.push(Inst::new(op::S_MOV_B64, &[base], &[pointer]));
        }
        ScratchSource::FirstSgprs => {
            let access =
                Access { space: AddressSpace::Global, invariant: true, ..Access::default() };
            let load = Inst::new(op::S_LOAD_B64, &[base], &[pointer, Operand::OFF]);
            setup.push(Inst { payload: Payload::Access(access), ..load });
        }
        ScratchSource::Symbols(first) => setup.extend((0..2).map(|half| Inst {
            payload: Payload::Symbol(first + half, SymbolPart::Absolute),
            ..scalar(op::S_MOV_B32, resource.advance(4 * half), &[Operand::OFF])
        })),
    }
    for (byte, bits) in [(8, u32::MAX), (12, subtarget.scratch_resource_flags())] {
        setup.push(scalar(op::S_MOV_B32, resource.advance(byte), &[Operand::c32(bits)]));
    }
    setup.extend(sum(resource, resource, dword(kept(shader.wave_offset(subtarget)))));
    setup
}

/// VCC holds nothing yet.
fn first_lanes(lanes: FirstLanes, subtarget: &Subtarget) -> Vec<Inst> {
    const COUNT_BITS: u32 = 7;
    let (masks, bytes) = (Masks::new(subtarget), subtarget.mask_bytes());
    match lanes {
        FirstLanes::Mask(bits) => match Operand::from_constant(bits, bytes) {
            Some(mask) if bytes == 4 || (-16..1 << 31).contains(&(bits as i64)) => {
                vec![Inst::new(masks.mov, &[masks.exec_def()], &[mask])]
            }
            _ => Vec::from([0, 4].map(|byte| {
                let half = Operand::c32((bits >> (8 * byte)) as u32);
                scalar(op::S_MOV_B32, PhysReg::EXEC.advance(byte), &[half])
            })),
        },
        FirstLanes::Counted { input, shift } => {
            let (count, run) =
                (dword(PhysReg::VCC), if bytes == 8 { op::S_BFM_B64 } else { op::S_BFM_B32 });
            vec![
                scalar(
                    op::S_BFE_U32,
                    PhysReg::VCC,
                    &[dword(input), Operand::c32(shift | COUNT_BITS << 16)],
                ),
                Inst::new(run, &[masks.exec_def()], &[count, Operand::c32(0)]),
                // A run as long as the wave comes out empty.
                Inst::new(op::S_CMP_EQ_U32, &[], &[count, Operand::c32(subtarget.wave_size())]),
                Inst::new(masks.select, &[masks.exec_def()], &[masks.constant(true), masks.exec()]),
            ]
        }
    }
}
