//! The initial bytes and relocations of variables in global memory.

use wavec_ir::{Const, ConstKind, Error, Global, Module};
use wavec_lower::Symbol;
use wavec_mc::elf::{Relocation, RelocationKind};
use wavec_mc::module::{Body, Data};

use super::expression::evaluate;

const MAX_STORED_BYTES: u64 = 1 << 28;

fn is_blank(module: &Module, value: Const) -> bool {
    *module.consts.kind(value) == ConstKind::Zero || module.consts.is_undefined(value)
}

/// A few words of IR can ask for a file of any size, so this comes before any is made.
pub(super) fn check_total_size(module: &Module) -> Result<(), Error> {
    let mut total = 0;
    for variable in module.globals.iter().filter(|it| it.space.pointer_bits() == 64) {
        if variable.initializer.is_some_and(|it| variable.is_constant || !is_blank(module, it)) {
            total += module.types.alloc_size(variable.ty) + variable.align.bytes() - 1;
        }
        if total > MAX_STORED_BYTES {
            let message = format!("with `@{}`, initial values take over 256 MiB", variable.name);
            return Err(Error::new(variable.loc, message));
        }
    }
    Ok(())
}

pub(super) fn body(module: &Module, variable: &Global) -> Result<Body, Error> {
    let is_stored =
        variable.space.pointer_bits() == 64 && variable.section.as_deref() != Some("llvm.metadata");
    let Some(value) = variable.initializer.filter(|_| is_stored) else {
        return Ok(Body::Undefined);
    };
    let refuse = |why: &str| Error::new(variable.loc, format!("`@{}` {why}", variable.name));
    let size = module.types.alloc_size(variable.ty);
    let is_constant = variable.is_constant && !variable.externally_initialized;
    let mut data = Data { size, align: variable.align.bytes(), is_constant, ..Data::default() };
    if is_blank(module, value) {
        return Ok(Body::Data(data));
    }
    let mut symbolic = Vec::new();
    data.bytes = vec![0; size as usize];
    module.consts.write_bytes(&module.types, value, &mut data.bytes, 0, &mut symbolic);
    for (offset, constant) in symbolic {
        let (symbol, number) = evaluate(module, constant).ok_or_else(|| {
            refuse("is initialised with an expression that is not an address plus a constant")
        })?;
        let Some(symbol) = symbol else {
            let bits = module.types.bits(module.consts.ty(constant)) as usize;
            if !bits.is_multiple_of(8) {
                return Err(refuse(
                    "is initialised with an expression that does not fill its bytes",
                ));
            }
            data.bytes[offset..][..bits / 8].copy_from_slice(&number.to_le_bytes()[..bits / 8]);
            continue;
        };
        let (symbol, addend) = (symbol.number(module), number as i64);
        data.relocations.push(Relocation {
            offset: offset as u64,
            kind: RelocationKind::Abs64,
            symbol,
            addend,
        });
    }
    Ok(Body::Data(data))
}

pub(super) fn address(module: &Module, constant: Const) -> Option<(Symbol, i64)> {
    evaluate(module, constant).and_then(|(symbol, offset)| Some((symbol?, offset as i64)))
}
