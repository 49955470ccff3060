//! The initial bytes and relocations of variables in global memory.

use wavec_ir::{AddrSpace, CastOp, Const, ConstKind, Global, Module};
use wavec_lower::Symbol;
use wavec_mc::elf::{Relocation, RelocationKind};
use wavec_mc::module::{Body, Data};

use crate::Error;

const MAX_INITIALISED_BYTES: u64 = 1 << 28;

pub(super) fn body(module: &Module, variable: &Global) -> Result<Body, Error> {
    let Some(value) = variable.initializer.filter(|_| variable.space.pointer_bits() == 64) else {
        return Ok(Body::Undefined);
    };
    let refuse = |why: &str| Error::new(variable.loc, format!("`@{}` {why}", variable.name));
    let size = module.types.alloc_size(variable.ty);
    let is_constant = variable.is_constant && !variable.externally_initialized;
    let mut data = Data { size, align: variable.align.bytes(), is_constant, ..Data::default() };
    if *module.consts.kind(value) == ConstKind::Zero || module.consts.is_undefined(value) {
        return Ok(Body::Data(data));
    } else if size > MAX_INITIALISED_BYTES {
        return Err(refuse("has an initial value of over 256 MiB"));
    }
    let mut symbolic = Vec::new();
    data.bytes = vec![0; size as usize];
    module.consts.write_bytes(&module.types, value, &mut data.bytes, 0, &mut symbolic);
    for (offset, constant) in symbolic {
        let (symbol, addend) = address(module, constant).ok_or_else(|| {
            refuse("is initialised with an expression that is not an address plus a constant")
        })?;
        let symbol = symbol.number(module);
        data.relocations.push(Relocation {
            offset: offset as u64,
            kind: RelocationKind::Abs64,
            symbol,
            addend,
        });
    }
    Ok(Body::Data(data))
}

fn address(module: &Module, constant: Const) -> Option<(Symbol, i64)> {
    match *module.consts.kind(constant) {
        _ if module.types.bits(module.consts.ty(constant)) != 64 => None,
        ConstKind::Global(id) if module[id].space != AddrSpace::LOCAL => {
            Some((Symbol::Variable(id), 0))
        }
        ConstKind::Function(id) => Some((Symbol::Function(id), 0)),
        ConstKind::Offset(base, bytes) => {
            address(module, base).map(|(it, more)| (it, more.wrapping_add(bytes)))
        }
        ConstKind::Cast(
            CastOp::AddrSpaceCast | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast,
            source,
        ) => address(module, source),
        _ => None,
    }
}
