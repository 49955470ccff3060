//! The table's consistency, and the figures that follow from a subtarget.

use wavec_target::inputs::Inputs;
use wavec_target::wait::{Counter, Wait};
use wavec_target::{
    Bank, Flags, Isa, Opcode, PhysReg, Subtarget, TargetError, Type, Unit, abi, inline_constant,
};

fn subtarget(cpu: &str) -> Subtarget {
    Subtarget::new(cpu, "").unwrap()
}

#[test]
fn every_row_is_found_by_name_and_by_number() {
    for opcode in Opcode::all() {
        assert_eq!(Opcode::from_name(opcode.name()), Some(opcode));
        for (isa, at) in Isa::ALL.into_iter().filter_map(|isa| Some((isa, opcode.encoding(isa)?))) {
            assert_eq!(Opcode::from_number(isa, at.format, at.number), Some(opcode));
        }
    }
}

#[test]
fn commuting_twice_changes_nothing() {
    for (opcode, twin) in Opcode::all().filter_map(|opcode| Some((opcode, opcode.info().commuted?)))
    {
        assert_eq!(twin.info().commuted, Some(opcode));
        assert_eq!(opcode.info().srcs()[0].ty, twin.info().srcs()[1].ty, "{opcode}");
    }
}

#[test]
fn constants_depend_on_the_operand_type() {
    let gfx1100 = subtarget("gfx1100");
    for (ty, one) in [
        (Type::F16, 0x3c00),
        (Type::Bf16, 0x3f80),
        (Type::I32, 0x3f80_0000),
        (Type::F64, 0x3ff0 << 48),
    ] {
        assert_eq!(
            (gfx1100.inline_code(one, ty), inline_constant(242, ty)),
            (Some(242), Some(one))
        );
    }
    assert!(
        !gfx1100.is_inline_constant(0x3c00, Type::I16)
            && !gfx1100.is_inline_constant(0xffff_ffff, Type::U64)
    );
    let literals =
        [Type::I64, Type::U64, Type::F64].map(|ty| gfx1100.literal_bits(-100i64 as u64, ty));
    assert_eq!(literals, [Some(-100i32 as u32), None, None]);
}

#[test]
fn a_budget_is_the_most_that_keeps_its_occupancy() {
    for subtarget in Subtarget::all().flat_map(|it| [it, it.with_wave64(true)]) {
        for waves in 1..=subtarget.max_waves() {
            let budget = subtarget.vgpr_budget(waves);
            assert!(subtarget.occupancy_with_vgprs(budget) >= waves);
            assert!(budget >= 256 || subtarget.occupancy_with_vgprs(budget + 1) < waves);
        }
    }
    assert_eq!(
        [96, 97, 256].map(|vgprs| subtarget("gfx1100").occupancy_with_vgprs(vgprs)),
        [16, 12, 5]
    );
}

#[test]
fn target_ids() {
    let gfx942 = Subtarget::new("gfx942:xnack-", "+sramecc").unwrap();
    assert_eq!(
        (gfx942.target_id().as_str(), gfx942.elf_flags()),
        ("gfx942:sramecc+:xnack-", 0xe4c)
    );
    assert_eq!(Subtarget::from_elf_flags(0xe4c), Some(gfx942));
    assert_eq!(Subtarget::new("gfx9000", ""), Err(TargetError::UnknownProcessor("gfx9000".into())));
    assert!(matches!(
        Subtarget::new("gfx900", "+wavefrontsize32"),
        Err(TargetError::UnsupportedFeature { .. })
    ));
}

#[test]
fn wait_immediates() {
    let mut wait = Wait::NONE;
    wait.require(Counter::Load, 0);
    for (cpu, imm) in [("gfx803", 0x0f70), ("gfx1030", 0x3f70), ("gfx1100", 0x03f7)] {
        assert_eq!(
            (wait.waitcnt(&subtarget(cpu)), Wait::from_waitcnt(imm, &subtarget(cpu))),
            (imm, wait)
        );
    }
}

#[test]
fn group_ids_follow_the_user_registers() {
    let inputs = Inputs::KERNARG_PTR | Inputs::GROUP_ID_X | Inputs::GROUP_ID_Z;
    let places = ["gfx1101", "gfx1100", "gfx1200"]
        .map(|cpu| inputs.register(Inputs::GROUP_ID_Z, 0, &subtarget(cpu)));
    assert_eq!(places, [PhysReg::sgpr(3), PhysReg::sgpr(15), PhysReg::ttmp(7)]);
}

#[test]
fn every_column_is_in_its_place_and_has_a_processor() {
    for (index, isa) in Isa::ALL.into_iter().enumerate() {
        assert_eq!(isa as usize, index);
        assert_eq!(isa.name(), format!("{isa:?}").to_lowercase());
        assert!(Subtarget::all().any(|subtarget| subtarget.isa() == isa), "{isa:?}");
    }
}

/// Passes trust these properties, so a new row must not leave one out.
#[test]
fn rows_have_the_properties_that_their_names_promise() {
    for opcode in Opcode::all() {
        let (name, info) = (opcode.name(), opcode.info());
        let is_atomic = info.unit == Unit::Vmem && info.has(Flags::ATOMIC);
        let is_float = ["f16", "f32", "f64", "_fcmpswap", "_fmin", "_fmax", "_flt"]
            .iter()
            .any(|ty| name.ends_with(ty));
        assert_eq!(info.has(Flags::FLOAT_ATOMIC), is_atomic && is_float, "{name}");
        assert_eq!(info.has(Flags::LARGE_TILE), name.contains("_32x32x"), "{name}");
        assert_eq!(info.has(Flags::INDEXES_SGPRS), name.starts_with("s_movrel"), "{name}");
        let twin = name.strip_prefix("v_cmp_").map(|rest| format!("v_cmpx_{rest}"));
        assert_eq!(info.exec_twin.map(Opcode::name), twin.as_deref());
    }
}

#[test]
fn arguments_and_saved_registers_follow_the_convention() {
    let scalars = |cpu| -> Vec<_> {
        let registers = (0..).map_while(|index| abi::scalar_argument(index, &subtarget(cpu)));
        registers.map(PhysReg::index).collect()
    };
    assert_eq!(scalars("gfx900"), Vec::from_iter(16..30));
    assert_eq!(scalars("gfx1100"), Vec::from_iter((0..4).chain(16..30)));
    let saved = |bank| -> Vec<_> {
        (0..256).filter(|it| abi::callee_saved(bank)[it / 64] >> (it % 64) & 1 != 0).collect()
    };
    let stripes = [34..40, 48..56, 64..72, 80..88, 96..106];
    assert_eq!(saved(Bank::Scalar), Vec::from_iter(stripes.into_iter().flatten()));
    assert_eq!(saved(Bank::Vector), Vec::from_iter((40..256).filter(|it| it % 16 >= 8)));
    assert_eq!(saved(Bank::Accumulator), Vec::from_iter(32..256));
}
