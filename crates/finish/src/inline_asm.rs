//! Assembles one statement of inline assembly, once its operands have registers.
//!
//! Each statement is assembled on its own, so its labels are its own.

use wavec_ir::InlineAsm;
use wavec_mc::asm::{Echo, assemble};
use wavec_mir::{Def, Inst, Operand};
use wavec_target::{Flags, PhysReg, Subtarget};

/// How many of the defs of `inst` are outputs. The rest are clobbers.
pub fn output_count(asm: &InlineAsm, inst: &Inst) -> usize {
    asm.constraints
        .split(',')
        .filter(|it| it.trim_start().starts_with('='))
        .take(inst.defs.len())
        .count()
}

/// Whether the statement may write a register, or a tuple, that starts at one that `is_watched`.
pub fn may_write(
    asm: &InlineAsm,
    inst: &Inst,
    subtarget: &Subtarget,
    is_watched: impl Fn(PhysReg) -> bool,
) -> bool {
    let (contents, is_whole) = decode(asm, inst, subtarget);
    let writes = |inst: &Inst| {
        inst.opcode.has(Flags::INDEXES_SGPRS) || inst.defs.iter().any(|def| is_watched(def.reg))
    };
    !is_whole || contents.iter().any(writes)
}

/// The instructions of a statement, as far as they can be told from data, and whether that is
/// all of it.
pub fn decode(asm: &InlineAsm, inst: &Inst, subtarget: &Subtarget) -> (Vec<Inst>, bool) {
    // Emission reports a statement that does not assemble.
    let code = bytes(asm, inst, subtarget).unwrap_or_default();
    let (mut rest, mut contents) = (&code[..], Vec::new());
    while let Ok(decoded) = wavec_mc::decode(rest, subtarget) {
        contents.extend([decoded.inst].iter().chain(&decoded.dual).map(with_registers_only));
        rest = &rest[decoded.size..];
    }
    (contents, rest.is_empty())
}

fn with_registers_only(inst: &wavec_mc::Inst) -> Inst {
    let register = |operand: &wavec_mc::Operand| match *operand {
        wavec_mc::Operand::Reg(reg, bytes) => Some(Def::from_reg(reg, bytes.into())),
        _ => None,
    };
    let source = |operand| register(operand).map_or(Operand::OFF, |it| it.operand());
    Inst {
        form: inst.form,
        mods: inst.mods,
        defs: inst.defs.iter().filter_map(register).collect(),
        srcs: inst.srcs.iter().map(source).collect(),
        ..Inst::new(inst.opcode, &[], &[])
    }
}

/// The bytes that `inst`, a `p_inline_asm` for `asm`, stands for.
pub fn bytes(asm: &InlineAsm, inst: &Inst, subtarget: &Subtarget) -> Result<Vec<u8>, String> {
    let results = inst
        .defs
        .iter()
        .take(output_count(asm, inst))
        .map(|def| wavec_mc::register_name(def.reg, def.bytes.into(), subtarget));
    let inputs = inst.srcs.iter().map(|source| match source.constant() {
        Some(value) if source.bytes <= 4 => (value as i32).to_string(),
        Some(value) => (value as i64).to_string(),
        None => wavec_mc::register_name(source.reg, source.bytes.into(), subtarget),
    });
    let text = substitute(&asm.text, &results.chain(inputs).collect::<Vec<_>>())?;

    let mut assembly = assemble(&text, *subtarget, 6, Echo::Nothing);
    if let Some(fault) = assembly.faults.first().or(assembly.unresolved.first()) {
        let start = text[..fault.span.start].rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..].lines().next().unwrap_or_default().trim();
        return Err(format!("`{line}`: {}", fault.message));
    }
    let code = assembly.object.sections.swap_remove(0);
    if !code.relocations.is_empty()
        || assembly.object.sections.iter().any(|section| section.size() != 0)
    {
        return Err("it cannot refer to outside symbols or fill other sections".into());
    } else if code.bytes.len() > 1 << 20 {
        return Err("one statement cannot give more than 1 MiB of code".into());
    }
    if !code.bytes.len().is_multiple_of(4) {
        return Err("its size is not a whole number of dwords".into());
    }
    Ok(code.bytes)
}

/// Replaces `$N`, `${N}`, `${N:modifier}`, `${:special}` and `$$`.
fn substitute(template: &str, operands: &[String]) -> Result<String, String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (reference, tail) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("a `${` is not closed")?,
            None => after.split_at(if after.starts_with('$') { 1 } else { digits }),
        };
        let operand =
            |number: &str| operands.get(number.parse::<usize>().ok()?).map(String::as_str);
        let negated =
            reference.strip_suffix(":n").and_then(operand).and_then(|it| it.parse::<i64>().ok());
        let negated = negated.map(|value| value.wrapping_neg().to_string());
        let replacement = match reference.split_once(':').unwrap_or((reference, "")) {
            ("$", "") => Some("$"),
            ("", "uid") => Some("0"),
            ("", "comment") => Some(";"),
            ("", "private") => Some(".L"),
            (number, "" | "r" | "c") => operand(number),
            _ => negated.as_deref(),
        };
        text.extend([
            before,
            replacement.ok_or_else(|| format!("`${reference}` is not an operand"))?,
        ]);
        rest = tail;
    }
    Ok(text + rest)
}

#[cfg(test)]
mod tests {
    use super::substitute;

    #[test]
    fn substitutes_operands_and_escapes() {
        let operands = ["v0".to_owned(), "s[2:3]".to_owned()];
        assert_eq!(substitute("op $0, ${1:r} $$x${:uid}", &operands).unwrap(), "op v0, s[2:3] $x0");
        assert_eq!(substitute("op $2", &operands).unwrap_err(), "`$2` is not an operand");
    }
}
