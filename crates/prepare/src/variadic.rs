//! Turns variadic functions into ordinary ones, by LLVM's convention: the further arguments lie in
//! the caller's frame, each at a multiple of four bytes, and a last argument points to them.

use wavec_ir::*;

use crate::edit::{expand_each, prepend_all};

const SLOT_ALIGN: Align = Align::new(4);

pub fn expand_variadics(module: &mut Module) -> Result<(), Error> {
    for id in module.function_ids() {
        if module[id].is_variadic && !module[id].is_entry_point() {
            receive(module, id);
        }
        if module[id].calls.iter().any(|site| site.fixed_args.is_some()) {
            pass(module, id)?;
        }
    }
    Ok(())
}

fn receive(module: &mut Module, id: FuncId) {
    let function = &mut module[id];
    let further = Value::arg(function.params.len());
    function.params.push(Param::new(Type::FLAT_PTR));
    function.is_variadic = false;
    let starts =
        |module: &Module, inst: Inst| module[id][inst].op == Op::Intrinsic(Intrinsic::VaStart);
    expand_each(module, id, starts, |b, inst| {
        b.store(b.func().operands(inst)[0], further);
        None
    });
}

fn variadic_site(function: &Function, inst: Inst) -> Option<(CallId, usize)> {
    let Op::Call(site) = function[inst].op else { return None };
    Some((site, function.calls[site.index()].fixed_args? as usize))
}

fn pass(module: &mut Module, id: FuncId) -> Result<(), Error> {
    let function = &module[id];
    for inst in function.all_insts() {
        if variadic_site(function, inst).is_some_and(|it| function.calls[it.0.index()].must_tail) {
            let message = "a variadic `musttail` call is not supported";
            return Err(Error::new(function[inst].loc, message));
        }
    }
    let mut allocas = Vec::new();
    let is_wanted = |module: &Module, inst| variadic_site(&module[id], inst).is_some();
    expand_each(module, id, is_wanted, |b, call| {
        let (site, fixed) = variadic_site(b.func(), call)?;
        let mut operands = b.func().operands(call).to_vec();
        let further = operands.split_off(operands.len().min(1 + fixed));
        let site = &mut b.func_mut().calls[site.index()];
        let attributes = site.args.split_off(operands.len() - 1);
        site.args.push(ParamAttrs::default());
        (site.fixed_args, site.tail) = (None, false);
        let area = store_arguments(b, call, &further, &attributes);
        allocas.push((Block::ENTRY, area));
        operands.push(b.cast(CastOp::AddrSpaceCast, area.into(), Type::FLAT_PTR));
        let (block, op) = (b.block(), b.func()[call].op);
        b.func_mut().rewrite(call, op, &operands, &[]);
        b.func_mut().append(block, call);
        None
    });
    prepend_all(&mut module[id], allocas);
    Ok(())
}

/// Gives the `alloca` that holds them, which is in no block yet.
fn store_arguments(b: &mut Builder, call: Inst, args: &[Value], attributes: &[ParamAttrs]) -> Inst {
    let (one, loc) = (b.i32(1), b.func()[call].loc);
    let area =
        b.func_mut().create(Op::Alloca(Type::I8, SLOT_ALIGN), Type::PRIVATE_PTR, &[one], loc);
    let mut end = 0;
    for (&arg, attributes) in args.iter().zip(attributes) {
        let pointee = attributes.byval.or(attributes.byref);
        let ty = pointee.unwrap_or(b.type_of(arg));
        let (start, size) = (SLOT_ALIGN.round_up(end), b.module().types.alloc_size(ty));
        let offset = b.int(Type::I64, start.into());
        let address = b.gep(Type::I8, area.into(), &[offset]);
        if pointee.is_some() {
            let operands = [address, arg, b.int(Type::I64, size.into()), b.bool(false)];
            b.intrinsic(Intrinsic::Memcpy, Type::VOID, &operands);
        } else {
            b.store_with(address, arg, MemAccess::aligned(SLOT_ALIGN));
        }
        end = start.saturating_add(size);
    }
    let bytes = b.module().types.array(Type::I8, end.clamp(1, MAX_TYPE_BYTES));
    b.func_mut()[area].op = Op::Alloca(bytes, SLOT_ALIGN);
    area
}
