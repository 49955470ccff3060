//! Expands the float atomics on images that a processor lacks into compare-and-swap loops.

use wavec_ir::image::{Atomic, ImageIntrinsic, Operation};
use wavec_ir::*;
use wavec_target::{Subtarget, op};

use crate::edit::{expand_each, repeat};

pub fn image_atomics(module: &mut Module, id: FuncId, subtarget: &Subtarget) {
    let lacked = |module: &Module, inst: Inst| {
        let data = Some(&module[id][inst])
            .filter(|it| (it.op, it.ty) == (Op::Intrinsic(Intrinsic::ImageAtomic), Type::F32))?;
        let described = ImageIntrinsic::of(module, data)?;
        let (opcode, combine) = match described.operation {
            Operation::Atomic(Atomic::FMin | Atomic::FMinNumber) => {
                (op::IMAGE_ATOMIC_FMIN, Some(Intrinsic::Minnum))
            }
            Operation::Atomic(Atomic::FMax | Atomic::FMaxNumber) => {
                (op::IMAGE_ATOMIC_FMAX, Some(Intrinsic::Maxnum))
            }
            Operation::Atomic(Atomic::FAdd) => (op::IMAGE_ATOMIC_ADD_FLT, None),
            _ => return None,
        };
        (!opcode.is_available(subtarget)).then_some((described.dimension, combine))
    };
    expand_each(
        module,
        id,
        |module, inst| lacked(module, inst).is_some(),
        |b, inst| {
            let (dimension, combine) = lacked(b.module(), inst)?;
            let name = format!("amdgcn.image.atomic.cmpswap.{}", dimension.keyword());
            // Zero is a guess, which also ends the loop at once outside the image.
            let (operands, guess) = (b.func().operands(inst).to_vec(), b.i32(0));
            let [old] = repeat(b, [guess], |b, [expected]| {
                let old = b.cast(CastOp::Bitcast, expected, Type::F32);
                let new = match combine {
                    Some(intrinsic) => b.intrinsic(intrinsic, Type::F32, &[old, operands[0]]),
                    None => b.binary(BinaryOp::FAdd, old, operands[0]),
                };
                let new = b.cast(CastOp::Bitcast, new, Type::I32);
                let found = b.intrinsic_named(
                    &name,
                    Type::I32,
                    &[&[new, expected], &operands[1..]].concat(),
                );
                ([found], b.icmp(IntPredicate::Ne, found, expected))
            });
            Some(b.cast(CastOp::Bitcast, old, Type::F32))
        },
    );
}
