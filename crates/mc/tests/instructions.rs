//! Single instructions: their bytes, their text, and what is refused.

use wavec_mc::asm::{Assembly, Echo, assemble};
use wavec_mc::{decode, encode, encode_dual};
use wavec_target::Subtarget;

fn rows(table: &str) -> impl Iterator<Item = (Subtarget, &str, &str)> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let [cpu, text, last] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        (Subtarget::new(cpu, "").unwrap(), text, last)
    })
}

fn assembled(text: &str, subtarget: Subtarget) -> Assembly {
    assemble(text, subtarget, 6, Echo::Statements)
}

#[test]
fn text_and_bytes_agree_both_ways() {
    for (subtarget, text, hex) in rows(include_str!("encodings.txt")) {
        let bytes: Vec<_> = (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect();
        let assembly = assembled(text, subtarget);
        assert_eq!(
            (&assembly.faults[..], &assembly.object.sections[0].bytes),
            (&[][..], &bytes),
            "{text}"
        );
        assert_eq!(decode(&bytes, &subtarget).unwrap().display(&subtarget).to_string(), text);
    }
}

#[test]
fn illegal_lines_are_refused_with_their_cause() {
    let wrong: Vec<_> = rows(include_str!("rejected.txt"))
        .map(|(subtarget, text, cause)| (text, cause, assembled(text, subtarget).faults))
        .filter(
            |(_, cause, faults)| !matches!(&faults[..], [fault] if fault.message.contains(cause)),
        )
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_bare_mnemonic_takes_the_shortest_form() {
    for (cpu, written, canonical) in [
        ("gfx1100", "v_add_f32 v0, s1, v2", "v_add_f32_e32 v0, s1, v2"),
        ("gfx1100", "v_add_f32 v0, v1, s2", "v_add_f32_e64 v0, v1, s2"),
        ("gfx1100", "v_add_f32 v0, neg(2.0), v1", "v_add_f32_e32 v0, -2.0, v1"),
        (
            "gfx1100",
            "v_add_f16 v200.l, v1.l, v2.h",
            "v_add_f16_e64 v200.l, v1.l, v2.h op_sel:[0,1,0]",
        ),
        ("gfx1100", "v_cmp_eq_u32 v1, v2", "v_cmp_eq_u32_e32 vcc_lo, v1, v2"),
        ("gfx1100", "global_load_dword v0, v[0:1], off", "global_load_b32 v0, v[0:1], off"),
        ("gfx1100", "v_add_u32 v0, v1, v2", "v_add_nc_u32_e32 v0, v1, v2"),
        ("gfx803", "v_add_u32 v0, vcc, v1, v2", "v_add_u32_e32 v0, vcc, v1, v2"),
        ("gfx1200", "s_add_u32 s0, 1 << 2 | 1 + 1, 0.1", "s_add_co_u32 s0, 6, 0x3dcccccd"),
        (
            "gfx900",
            "v_mov_b32 v0, v1 row_shl:1",
            "v_mov_b32_dpp v0, v1 row_shl:1 row_mask:0xf bank_mask:0xf",
        ),
        (
            "gfx900",
            "v_not_b32 v0, sext(v1)",
            "v_not_b32_sdwa v0, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:DWORD",
        ),
    ] {
        assert_eq!(assembled(written, Subtarget::new(cpu, "").unwrap()).echo.trim(), canonical);
    }
}

#[test]
fn a_reserved_hint_is_written_as_its_number() {
    let (line, gfx1200) = ("global_load_b32 v0, v1, s[0:1] th:0x7", Subtarget::new("gfx1200", ""));
    assert_eq!(assembled(line, gfx1200.unwrap()).echo.trim(), line);
}

/// Whatever decodes and is legal must print as text that means the same.
#[test]
fn random_words_survive_printing() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut next = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        u128::from(state)
    };
    let (mut legal, mut wrong) = (0, Vec::new());
    for subtarget in Subtarget::all() {
        for round in 0..1500 {
            let sparse = (next() << 64 | next()) & (next() << 64 | next());
            let bits = sparse | next() & 0xffff_0000 | if round % 2 == 0 { 0xc000_0000 } else { 0 };
            let Ok(decoded) = decode(&bits.to_le_bytes(), &subtarget) else { continue };
            let encoded = match &decoded.dual {
                Some(dual) => encode_dual(&decoded.inst, dual, &subtarget),
                None => encode(&decoded.inst, &subtarget),
            };
            let Ok(encoded) = encoded else { continue };
            assert_eq!(decode(encoded.bytes(), &subtarget), Ok(decoded));
            let text = wavec_mc::disassembly::code(encoded.bytes(), &subtarget);
            legal += usize::from(!text.contains(".long"));
            if assembled(&text, subtarget).object.sections[0].bytes != encoded.bytes() {
                wrong.push(format!("{}: {text}", subtarget.name()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
    assert!(legal > 5000, "{legal}");
}
