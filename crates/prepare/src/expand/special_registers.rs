//! Intrinsics that name a special register or stand for a fixed sequence. They become inline
//! assembly, which nothing moves and which no wave runs without a lane.

use wavec_ir::*;
use wavec_target::{Opcode, Subtarget, op};

use crate::edit::expand_each;

pub fn is_special(op: Op) -> bool {
    use Intrinsic::*;
    matches!(
        op,
        Op::Intrinsic(Endpgm | ReadRegister | WriteRegister | DsGws | SBarrierSignalIsfirst)
    )
}

pub fn special_registers(module: &mut Module, id: FuncId, subtarget: &Subtarget) {
    let is_wanted = |module: &Module, inst: Inst| is_special(module[id][inst].op);
    expand_each(module, id, is_wanted, |b, inst| {
        let result = expand(b, inst, subtarget);
        if result.is_none() {
            // Lowering refuses it by name.
            let block = b.block();
            b.func_mut().append(block, inst);
        }
        result.filter(|&it| b.type_of(it) != Type::VOID)
    });
}

fn assembly(b: &mut Builder, text: &str, constraints: &str, ty: Type, args: &[Value]) -> Value {
    let (text, constraints) = (text.into(), constraints.into());
    b.inline_asm(InlineAsm { text, constraints, has_side_effects: true }, ty, args)
}

fn expand(b: &mut Builder, inst: Inst, subtarget: &Subtarget) -> Option<Value> {
    let (data, args) = (b.func()[inst], b.func().operands(inst).to_vec());
    let Op::Intrinsic(intrinsic) = data.op else { return None };
    match (intrinsic, &args[..]) {
        (Intrinsic::Endpgm, _) => Some(assembly(b, "s_endpgm", "", Type::VOID, &[])),
        (Intrinsic::ReadRegister, &[name]) => {
            let (name, mov) = register(b, name, data.ty)?;
            Some(match name.strip_prefix("exec") {
                Some(half) => active_lanes(b, half, data.ty, subtarget),
                None => assembly(b, &format!("{mov} $0, {name}"), "=s", data.ty, &[]),
            })
        }
        (Intrinsic::WriteRegister, &[name, value]) => {
            let (name, mov) = register(b, name, b.type_of(value))?;
            let constraints = if name == "m0" { "s,~{m0}" } else { "s" };
            Some(assembly(b, &format!("{mov} {name}, $0"), constraints, Type::VOID, &[value]))
        }
        (Intrinsic::SBarrierSignalIsfirst, &[barrier]) => {
            op::S_BARRIER_SIGNAL_ISFIRST.is_available(subtarget).then_some(())?;
            // A group of one wave has no barrier, and leaves SCC as it was.
            let text = "s_cmp_eq_u32 0, 0\ns_barrier_signal_isfirst $1\ns_wait_kmcnt 0\n\
                        s_cselect_b32 $0, 1, 0";
            let is_first = assembly(b, text, "=s,i,~{scc}", Type::I32, &[barrier]);
            Some(b.cast(CastOp::Trunc, is_first, Type::I1))
        }
        _ => {
            let name = b.module().intrinsic_name(&data).strip_prefix("amdgcn.")?.replace('.', "_");
            global_wave_sync(b, &name, &args, subtarget)
        }
    }
}

/// The register's name and the move for it, if `ty` has its width.
fn register(b: &mut Builder, name: Value, ty: Type) -> Option<(String, &'static str)> {
    let name = b.module().metadata_text(name)?;
    let mov = match (&*name, ty) {
        ("exec" | "flat_scratch", Type::I64) => "s_mov_b64",
        ("m0" | "exec_lo" | "exec_hi" | "flat_scratch_lo" | "flat_scratch_hi", Type::I32) => {
            "s_mov_b32"
        }
        _ => return None,
    };
    Some((name, mov))
}

fn active_lanes(b: &mut Builder, half: &str, ty: Type, subtarget: &Subtarget) -> Value {
    let (yes, mask) = (b.bool(true), b.module().types.int(subtarget.wave_size()));
    let lanes = b.intrinsic(Intrinsic::Ballot, mask, &[yes]);
    let lanes = b.resize(lanes, Type::I64);
    let skipped = b.int(Type::I64, if half == "_hi" { 32 } else { 0 });
    let lanes = b.lshr(lanes, skipped);
    b.resize(lanes, ty)
}

/// The resource's number goes in the high half of M0, the data in an even VGPR, and a wait for
/// everything must follow at once. gfx8 would also need a loop that tries again.
fn global_wave_sync(
    b: &mut Builder,
    mnemonic: &str,
    args: &[Value],
    subtarget: &Subtarget,
) -> Option<Value> {
    let opcode = Opcode::from_name(mnemonic).filter(|it| it.is_available(subtarget))?;
    let (&resource, data) = args.split_last()?;
    let fits = data.len() == opcode.info().srcs().len()
        && args.iter().all(|&it| b.type_of(it) == Type::I32);
    (fits && subtarget.replays_global_wave_sync()).then_some(())?;
    let sixteen = b.i32(16);
    let operands = [&[b.shl(resource, sixteen)], data].concat();
    let (operand, constraints) = if data.is_empty() { ("", "{m0}") } else { ("$1", "{m0},{v0}") };
    let text = format!("s_nop 0\n{mnemonic} {operand} gds\ns_waitcnt 0");
    Some(assembly(b, &text, constraints, Type::VOID, &operands))
}
