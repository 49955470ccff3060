//! Works out a constant expression in an initialiser, as far as it is known before linking.

use wavec_ir::{AddrSpace, BinaryOp, CastOp, Const, ConstKind, Module};
use wavec_lower::Symbol;

/// A number of at most 64 bits, zero-extended, plus the address of a symbol if there is one.
pub(super) fn evaluate(module: &Module, constant: Const) -> Option<(Option<Symbol>, u64)> {
    let (types, consts) = (&module.types, &module.consts);
    let ty = consts.ty(constant);
    let bits = Some(types.bits(ty)).filter(|it| (1..=64).contains(it) && !types.is_vector(ty))?;
    let (symbol, number) = match *consts.kind(constant) {
        ConstKind::Int(number) => (None, number as u64),
        ConstKind::Float(number) => (None, number),
        ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => (None, 0),
        ConstKind::Global(id) if module[id].space != AddrSpace::LOCAL => {
            (Some(Symbol::Variable(id)), 0)
        }
        ConstKind::Function(id) => (Some(Symbol::Function(id)), 0),
        ConstKind::Alias(id) => (Some(Symbol::Alias(id)), 0),
        ConstKind::Offset(base, bytes) => evaluate(module, base)
            .map(|(symbol, more)| (symbol, more.wrapping_add_signed(bytes)))?,
        ConstKind::Cast(CastOp::AddrSpaceCast, source) => {
            let (from, value) = (consts.ty(source).addr_space()?, evaluate(module, source)?);
            match ty.addr_space()? {
                to if value == (None, null(from)) => (None, null(to)),
                _ if (from.pointer_bits(), bits) == (64, 64) => value,
                _ => return None,
            }
        }
        ConstKind::Cast(
            CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast | CastOp::Trunc | CastOp::ZExt,
            source,
        ) => evaluate(module, source)?,
        ConstKind::Binary(op, left, right) => {
            match (op, evaluate(module, left)?, evaluate(module, right)?) {
                (BinaryOp::Add, (symbol, a), (None, b))
                | (BinaryOp::Add, (None, a), (symbol, b)) => (symbol, a.wrapping_add(b)),
                (BinaryOp::Sub, (symbol, a), (None, b)) => (symbol, a.wrapping_sub(b)),
                (BinaryOp::Sub, (own, a), (other, b)) if own == other => (None, a.wrapping_sub(b)),
                (BinaryOp::Mul, (None, a), (None, b)) => (None, a.wrapping_mul(b)),
                (BinaryOp::Xor, (None, a), (None, b)) => (None, a ^ b),
                _ => return None,
            }
        }
        _ => return None,
    };
    (symbol.is_none() || bits == 64).then_some((symbol, number & u64::MAX >> (64 - bits)))
}

/// The bits of the pointer that points nowhere.
fn null(space: AddrSpace) -> u64 {
    match space {
        AddrSpace::LOCAL | AddrSpace::PRIVATE | AddrSpace::REGION => u32::MAX.into(),
        _ => 0,
    }
}
