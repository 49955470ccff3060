//! Finds the allocas, every pointer into them, and every access through those.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::analysis::Cfg;
use wavec_ir::*;

/// The most run-time indices in one address.
const MAX_TERMS: usize = 4;

/// An address in an alloca: a constant, plus indices times strides.
#[derive(Clone, Debug, Default)]
pub struct Pointer {
    pub candidate: usize,
    pub offset: i64,
    pub terms: SmallVec<[(Value, u64); 1]>,
    /// Every step was `inbounds`, so the sum does not wrap.
    pub stays_inside: bool,
}

pub type Pointers = FxHashMap<Value, Pointer>;

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub pointer: Value,
    pub ty: Type,
    pub align: Align,
}

#[derive(Debug)]
pub struct Candidate {
    pub bytes: u64,
    pub align: Align,
    /// It must stay in memory.
    pub escapes: bool,
    pub accesses: Vec<Access>,
    /// Its place in the function's list of cells.
    pub cells: std::ops::Range<usize>,
}

pub fn find(module: &Module, function: &Function, cfg: &Cfg) -> (Vec<Candidate>, Pointers) {
    let (mut candidates, mut pointers) = (Vec::<Candidate>::new(), Pointers::default());
    let insts = || cfg.rpo().iter().flat_map(|&block| function.insts(block)).copied();
    for inst in insts().filter(|&inst| function[inst].ty == Type::PRIVATE_PTR) {
        match (function[inst].op, function.operands(inst)) {
            (Op::Alloca(_, align), _) => {
                let Some(bytes) = module.alloca_bytes(function, inst) else { continue };
                pointers.insert(
                    inst.into(),
                    Pointer {
                        candidate: candidates.len(),
                        stays_inside: true,
                        ..Pointer::default()
                    },
                );
                candidates.push(Candidate {
                    bytes,
                    align,
                    escapes: false,
                    accesses: Vec::new(),
                    cells: 0..0,
                });
            }
            (Op::Gep(_), [base, ..]) => {
                let Some(mut pointer) = pointers.get(base).cloned() else { continue };
                pointer.stays_inside &= function[inst].flags.contains(Flags::INBOUNDS);
                for step in module.gep_steps(function, inst) {
                    match step {
                        GepStep::Bytes(bytes) => {
                            pointer.offset = (pointer.offset.wrapping_add(bytes) as i32).into()
                        }
                        GepStep::Scaled(index, stride) => pointer.terms.push((index, stride)),
                    }
                }
                if pointer.terms.len() <= MAX_TERMS {
                    pointers.insert(inst.into(), pointer);
                }
            }
            _ => {}
        }
    }
    for inst in insts() {
        let (data, operands) = (&function[inst], function.operands(inst));
        for (index, &operand) in operands.iter().enumerate() {
            let is_private =
                operand.as_inst().is_some_and(|it| function[it].ty == Type::PRIVATE_PTR);
            let Some(pointer) = is_private.then(|| pointers.get(&operand)).flatten() else {
                continue;
            };
            let candidate = &mut candidates[pointer.candidate];
            match data.op {
                Op::Gep(_) if pointers.contains_key(&inst.into()) => {}
                Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {}
                Op::Load(access) | Op::Store(access)
                    if index == 0 && !access.flags.contains(MemFlags::VOLATILE) =>
                {
                    let ty = operands
                        .get(1)
                        .map_or(data.ty, |&stored| module.value_type(function, stored));
                    candidate.accesses.push(Access { pointer: operand, ty, align: access.align });
                }
                _ => candidate.escapes = true,
            }
        }
    }
    (candidates, pointers)
}
