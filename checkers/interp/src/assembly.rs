//! Inline assembly that only moves and combines dwords, for one lane.
//!
//! Each operand has a register to itself, unless it names one or is tied. A compiler may share
//! registers only where the constraints promise that it makes no difference.

use rustc_hash::FxHashMap;
use wavec_ir::{BinaryOp, Flags, InlineAsm, Intrinsic, Type};

use crate::compute::{Computation, reinterpret};
use crate::value::{Scalar, Scalars, mask, signed};
use crate::{Fault, Result, integer};

/// The registers of one statement.
#[derive(Default)]
struct Registers {
    /// What `$0`, `$1` and so on stand for.
    operands: Vec<String>,
    writable: Vec<String>,
    values: FxHashMap<String, Scalar>,
}

impl Registers {
    fn name(&self, word: &str) -> String {
        let operand = word.strip_prefix('$').and_then(|number| number.parse::<usize>().ok());
        operand.and_then(|index| self.operands.get(index)).map_or(word, String::as_str).to_owned()
    }

    fn read(&self, word: &str) -> Result<Scalar> {
        let literal = match word.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => word.parse(),
        };
        let held = || self.values.get(&self.name(word)).copied();
        let value = literal.ok().map(|number| Scalar::known(number as u128)).or_else(held);
        let Scalar { bits, undefined } =
            value.ok_or_else(|| Fault::unsupported(format!("the assembly operand `{word}`")))?;
        Ok(Scalar { bits: bits & mask(32), undefined: undefined & mask(32) })
    }

    fn execute(&mut self, line: &str) -> Result<()> {
        let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let Some(mnemonic) = words.next() else { return Ok(()) };
        let mnemonic = mnemonic.trim_end_matches("_e32").trim_end_matches("_e64");
        if matches!(mnemonic, "v_nop" | "s_nop") {
            return Ok(());
        }
        let destination = self.name(words.next().unwrap_or_default());
        let sources = words.map(|word| self.read(word)).collect::<Result<Vec<_>>>()?;
        let result = instruction(mnemonic, &sources)
            .ok_or_else(|| Fault::unsupported(format!("`{mnemonic}` in inline assembly")))?;
        if !self.writable.contains(&destination) {
            let register = format!("`{destination}`, which is neither an output nor a clobber");
            return Err(Fault::unsupported(format!("assembly that writes {register}")));
        }
        self.values.insert(destination, result);
        Ok(())
    }
}

fn instruction(mnemonic: &str, sources: &[Scalar]) -> Option<Scalar> {
    let binary = |op, a, b| integer::binary(op, Flags::empty(), 32, a, b).ok();
    match (mnemonic.strip_prefix("v_").or(mnemonic.strip_prefix("s_"))?, sources) {
        ("mov_b32", &[a]) => Some(a),
        ("not_b32", &[a]) => binary(BinaryOp::Xor, a, Scalar::known(u32::MAX)),
        ("and_b32", &[a, b]) => binary(BinaryOp::And, a, b),
        ("or_b32", &[a, b]) => binary(BinaryOp::Or, a, b),
        ("xor_b32", &[a, b]) => binary(BinaryOp::Xor, a, b),
        ("min_u32", [_, _]) => integer::intrinsic(Intrinsic::Umin, 32, 32, sources),
        ("max_i32", [_, _]) => integer::intrinsic(Intrinsic::Smax, 32, 32, sources),
        _ => None,
    }
}

fn named(code: &str) -> Option<&str> {
    code.strip_prefix('{')?.strip_suffix('}')
}

impl Computation<'_> {
    /// What the register of input `index` holds. An immediate is printed with its sign; in a
    /// register, the bits above a narrow value are undefined.
    fn assembly_input(&self, index: usize, code: &str) -> Result<Scalar> {
        let types = &self.image.module.types;
        let ty = self.operand_type(index);
        if ty == Type::VOID || self.image.layout(ty)?.bytes > 16 {
            return Err(Fault::unsupported(format!("this input for the constraint `{code}`")));
        }
        Ok(match (code, self.operand(index)) {
            ("i" | "n" | "I", &[value]) if ty != Type::I1 => {
                value.map(|bits| signed(bits, types.bits(ty)) as u128 & mask(64))
            }
            (_, &[truth]) if ty == Type::I1 => {
                Scalar { undefined: truth.undefined | mask(32) & !1, ..truth }
            }
            (_, value) => reinterpret(self.image, ty, Type::I128, value)?[0],
        })
    }

    pub fn assembly(&self, asm: &InlineAsm) -> Result<Scalars> {
        let (mut registers, mut outputs) = (Registers::default(), 0);
        for constraint in asm.constraints.split(',').filter(|it| !it.is_empty()) {
            if let Some(clobber) = constraint.strip_prefix('~') {
                registers.writable.extend(named(clobber).map(str::to_owned));
                continue;
            }
            let (code, index) =
                (constraint.trim_start_matches(['=', '&']), registers.operands.len());
            let tie = code.parse().ok().and_then(|output: usize| registers.operands.get(output));
            let name = tie.cloned().or(named(code).map(str::to_owned));
            let name = name.unwrap_or(format!("${index}"));
            if constraint.starts_with('=') {
                registers.writable.push(name.clone());
                outputs += 1;
            } else {
                registers.values.insert(name.clone(), self.assembly_input(index - outputs, code)?);
            }
            registers.operands.push(name);
        }
        for line in asm.text.lines() {
            registers.execute(line.split(';').next().unwrap_or_default())?;
        }
        let (whole, mut result) = ([self.ty()], Scalars::new());
        let fields = self.image.module.types.fields(self.ty());
        let types = if fields.is_empty() { &whole } else { fields };
        for (&ty, name) in types.iter().zip(&registers.operands[..outputs]) {
            let value = registers.values.get(name).copied().unwrap_or(Scalar::POISON);
            result.extend(reinterpret(self.image, Type::I128, ty, &[value])?);
        }
        Ok(result)
    }
}
