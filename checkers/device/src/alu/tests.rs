use super::*;

fn operation(name: &str) -> Operation {
    let found =
        name.strip_prefix("v_").map_or_else(|| Operation::scalar(&name[2..]), Operation::vector);
    found.unwrap_or_else(|| panic!("{name} is missing"))
}

#[test]
fn edge_cases_give_the_documented_results() {
    for (name, sources, value, flag) in [
        ("v_mul_hi_i32_i24", [0x80_0000, 0x7f_ffff, 0], 0xffff_c000, false),
        ("v_mad_u64_u32", [2, 1, !0], 1, true),
        ("v_bfe_i32", [0x8000_0000, 28, 8], 0xffff_fff8, false),
        ("v_bfe_u32", [!0 >> 32, 0, 32], 0, false),
        ("s_bfe_u32", [0xffff_ffff, 32 << 16, 0], 0xffff_ffff, true),
        ("s_add_i32", [0x7fff_ffff, 1, 0], 0x8000_0000, true),
        ("s_sub_u32", [1, 2, 0], 0xffff_ffff, true),
        ("v_perm_b32", [0x1122_3344, 0x5566_8788, 0x0c08_0700], 0x00ff_1188, false),
        ("v_cls_i32", [0xffff_0000, 0, 0], 16, false),
        ("v_cvt_i32_f32", [0x7f80_0000, 0, 0], 0x7fff_ffff, false),
        ("v_cvt_u32_f32", [0x7fc0_0000, 0, 0], 0, false),
        ("v_cvt_pk_rtz_f16_f32", [0x7f00_0000, 0x3f80_1fff, 0], 0x3c00_7bff, false),
        ("v_fract_f32", [0x8080_0000, 0, 0], 0x3f7f_ffff, false),
        ("v_max_f32", [0x8000_0000, 0, 0], 0, false),
        ("v_max_f32", [0x7f80_0001, 0, 0], 0x7fc0_0001, false),
        ("v_max_num_f32", [0x7f80_0001, 0, 0], 0, false),
        ("v_rcp_f32", [1, 0, 0], 0x7f80_0000, false),
        ("v_cmp_nlt_f16", [0x7e00, 0, 0], 0, true),
        ("v_cmp_class_f32", [0x8000_0001, 1 << 4, 0], 0, true),
        ("v_trig_preop_f64", [0, 0, 0], 0x3fe4_5f30_6dc9_c882, false),
    ] {
        assert_eq!(
            operation(name).apply(&Settings::default(), sources, false, 0),
            (value, flag),
            "{name}"
        );
    }
}

#[test]
fn undefined_bits_reach_only_the_bits_that_depend_on_them() {
    let upper_half_open = Bits { value: 0x1234_0005, undefined: 0xffff_0000 };
    for (name, other, value, flag) in [
        ("v_and_b32", 0x1_ffff, 0x1_0000, 0),
        ("v_mul_lo_u32", 1, 0xffff_0000, 0),
        ("s_lshl_b32", 16, 0, 0),
        ("v_cmp_eq_u32", 0x7777_0005, 0, 1),
        ("v_cmp_eq_u32", 6, 0, 0),
    ] {
        let sources = [upper_half_open, Bits::known(other), Bits::default()];
        let outcome = operation(name).evaluate(&Settings::default(), sources, Bits::default(), 0);
        assert_eq!((outcome.value.undefined, outcome.flag.undefined), (value, flag), "{name}");
    }
}

/// The division sequence of the ISA manual.
fn divide(suffix: &str, settings: &Settings, n: u64, d: u64) -> u64 {
    let [scale, rcp, fma, mul, fmas, fixup] =
        ["div_scale", "rcp", "fma", "mul", "div_fmas", "div_fixup"]
            .map(|stem| operation(&format!("v_{stem}_{suffix}")));
    let format = fma.result.format();
    let run = |operation: &Operation, sources| operation.apply(settings, sources, false, 0).0;
    let scaled_d = run(&scale, [d, d, n]);
    let (scaled_n, rescale) = scale.apply(settings, [n, d, n], false, 0);
    let minus_d = scaled_d ^ format.sign_bit();
    let refine = |r| run(&fma, [run(&fma, [minus_d, r, format.one()]), r, r]);
    let mut r = refine(run(&rcp, [scaled_d, 0, 0]));
    if format == Format::F64 {
        r = refine(r);
    }
    let mut q = run(&mul, [scaled_n, r, 0]);
    if format == Format::F32 {
        q = run(&fma, [run(&fma, [minus_d, q, scaled_n]), r, q]);
    }
    let q = fmas.apply(settings, [run(&fma, [minus_d, q, scaled_n]), r, q], rescale, 0).0;
    run(&fixup, [q, d, n])
}

#[test]
fn the_division_sequence_is_correctly_rounded_for_any_allowed_reciprocal() {
    for (suffix, format) in [("f32", Format::F32), ("f64", Format::F64)] {
        for seed in 0..20_000u64 {
            let [n, d] = [2 * seed, 2 * seed + 1].map(|x| scramble(x) & low_mask(format.bits()));
            let (n, d) = if seed % 50 == 0 {
                (format.one(), d | low_mask(format.fraction_bits.into()))
            } else {
                (n, d)
            };
            let found =
                divide(suffix, &Settings { perturb: Some(seed), ..Settings::default() }, n, d);
            let expected = format.nearest(format.value(n) / format.value(d));
            assert!(
                found == expected || (format.is_nan(found) && format.is_nan(expected)),
                "{n:x} / {d:x}: {found:x}"
            );
        }
    }
}

#[test]
fn perturbation_gives_both_neighbours_and_keeps_exact_results() {
    let reciprocals = |bits| {
        let with_seed = |seed| Settings { perturb: Some(seed), ..Settings::default() };
        (0..16)
            .map(|seed| operation("v_rcp_f32").apply(&with_seed(seed), [bits, 0, 0], false, 0).0)
            .collect()
    };
    let (third, half): (std::collections::BTreeSet<_>, _) =
        (reciprocals(0x4040_0000), reciprocals(0x4000_0000));
    assert_eq!((third, half), ([0x3eaa_aaaa, 0x3eaa_aaab].into(), [0x3f00_0000].into()));
}
