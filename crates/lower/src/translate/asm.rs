//! Inline assembly: its constraints become the places of one node's operands and results.

use wavec_dag::{Op, Place, Ty, Value};
use wavec_ir::{self as ir, AsmId, Inst, Type};
use wavec_target::{Bank, PhysReg};

use super::{Parts, Result, Translator};

/// One entry of a constraint string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmConstraint<'a> {
    Output(&'a str),
    Input(&'a str),
    Clobber(&'a str),
}

impl<'a> AsmConstraint<'a> {
    pub fn parse_all(constraints: &'a str) -> impl Iterator<Item = Self> {
        constraints.split(',').map(str::trim).filter(|it| !it.is_empty()).map(|it| {
            match it.as_bytes()[0] {
                b'=' => Self::Output(it[1..].trim_start_matches('&')),
                b'~' => Self::Clobber(&it[1..]),
                _ => Self::Input(it),
            }
        })
    }
}

/// `{v3}`, `{s[4:7]}` or `{vcc}` as a first register and, for a range, a count.
fn named_register(code: &str) -> Option<(PhysReg, Option<u32>)> {
    let name = code.strip_prefix('{')?.strip_suffix('}')?;
    match name {
        "vcc" | "vcc_lo" => return Some((PhysReg::VCC, None)),
        "vcc_hi" => return Some((PhysReg::VCC.advance(4), None)),
        "m0" => return Some((PhysReg::M0, None)),
        _ => {}
    }
    let (bank, limit) = match name.as_bytes().first()? {
        b'v' => (Bank::Vector, 256),
        b'a' => (Bank::Accumulator, 256),
        b's' => (Bank::Scalar, 106),
        _ => return None,
    };
    let range = name[1..].trim_start_matches('[').trim_end_matches(']');
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < limit).then(|| (PhysReg::new(bank, first), Some(last - first + 1)))
}

/// The codes of which a constraint such as `vs`, `r|i` or `^VA` allows any one.
fn alternatives(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(['|', '%']);
        let length = match rest.as_bytes().first()? {
            b'{' => rest.find('}')? + 1,
            b'^' => 3,
            _ => 1,
        };
        let code;
        (code, rest) = rest.split_at_checked(length)?;
        Some(code)
    })
}

/// Whether nothing that the compiler keeps is lost when this is clobbered. Like llc, it takes no
/// notice of a clobber of `exec`: the assembly must leave that as it was.
fn is_harmless_clobber(code: &str) -> bool {
    let name = code.trim_matches(['{', '}']);
    matches!(name, "memory" | "scc" | "cc" | "dirflag" | "fpsr" | "flags" | "mode")
        || ["exec", "flat_scratch", "xnack_mask", "ttmp", "tba", "tma"]
            .iter()
            .any(|it| name.starts_with(it))
}

impl Translator<'_> {
    fn has_bank(&self, bank: Bank) -> bool {
        bank != Bank::Accumulator || self.subtarget.has_accumulators()
    }

    fn asm_place(&self, code: &str, dwords: u32) -> Result<Place> {
        let any = |bank| Some(Place { bank, dwords, reg: None });
        let place = |code| match code {
            "v" | "^VA" => any(Bank::Vector),
            "a" => any(Bank::Accumulator),
            "s" | "r" => any(Bank::Scalar),
            _ => named_register(code)
                .filter(|(_, count)| count.unwrap_or(dwords) == dwords)
                .map(|(reg, _)| Place::at(reg, dwords)),
        };
        let places = alternatives(code).filter_map(place).filter(|it| self.has_bank(it.bank));
        // A vector register is right for any value, and a scalar one only for a uniform one.
        places.min_by_key(|it| it.bank == Bank::Scalar).map_or_else(
            || self.refuse(format_args!("the inline-assembly constraint `{code}` on this operand")),
            Ok,
        )
    }

    /// In a scalar register, an `i1` could be meant as a lane mask or as one bit for all lanes.
    fn check_asm_boolean(&self, ty: Type, place: Place) -> Result<()> {
        match ty == Type::I1 && place.bank == Bank::Scalar {
            true => self.refuse("an `i1` in a scalar register of inline assembly"),
            false => Ok(()),
        }
    }

    /// The constant for an immediate constraint, as llc prints it; nothing for any other operand.
    fn asm_immediate(&mut self, code: &str, value: Value, ty: Type) -> Option<Value> {
        const INLINE: std::ops::RangeInclusive<i64> = -16..=64;
        let bits = self.dag.as_constant(value)?;
        let width = self.module.types.bits(ty).clamp(1, 64);
        let signed = wavec_dag::sign_extend(bits, width);
        let extends_sign = match code {
            "i" | "n" => self.module.types.is_int(ty),
            "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB" => INLINE.contains(&signed),
            _ => return None,
        };
        let unsigned = bits & wavec_dag::low_bits(width);
        let number = if extends_sign && ty != Type::I1 { signed as u64 } else { unsigned };
        Some(self.dag.constant(if width > 32 { Ty::I64 } else { Ty::I32 }, number))
    }

    /// An input with its place, and the output whose register it shares.
    fn asm_input(
        &mut self,
        code: &str,
        operand: ir::Value,
        outputs: &[Place],
    ) -> Result<(Value, Place, Option<usize>)> {
        let (value, ty) = (self.packed(operand)?, self.type_of(operand));
        if let Some(immediate) = alternatives(code).find_map(|it| self.asm_immediate(it, value, ty))
        {
            return Ok((immediate, Place { bank: Bank::Scalar, dwords: 0, reg: None }, None));
        }
        let dwords = self.dag.ty(value).dword_count();
        let fits = |&index: &usize| outputs.get(index).is_some_and(|it| it.dwords == dwords);
        let tied = code.parse().ok().filter(fits);
        let place = tied.map_or_else(|| self.asm_place(code, dwords), |it| Ok(outputs[it]))?;
        self.check_asm_boolean(ty, place)?;
        let same_register = || outputs.iter().position(|&it| it == place && it.reg.is_some());
        Ok((value, place, tied.or_else(same_register)))
    }

    pub(super) fn inline_asm(&mut self, inst: Inst, asm: AsmId) -> Result<Parts> {
        let members = self.members(self.function[inst].ty)?;
        let (mut outputs, mut inputs) = (members.iter(), self.function.operands(inst).iter());
        let (mut results, mut passed, mut clobbers) = (Vec::new(), Vec::new(), Vec::new());
        let mut ties = Vec::new();
        for constraint in AsmConstraint::parse_all(&self.module[asm].constraints) {
            match (
                constraint,
                matches!(constraint, AsmConstraint::Output(_)).then(|| outputs.next()),
            ) {
                (AsmConstraint::Output(code), Some(Some(&(ty, _)))) => {
                    let place = self.asm_place(code, self.tuple_type(ty)?.dword_count())?;
                    self.check_asm_boolean(ty, place)?;
                    results.push(place);
                }
                (AsmConstraint::Input(code), _) if inputs.len() > 0 => {
                    let operand = inputs.as_slice()[0];
                    inputs.next();
                    let (value, place, tied) = self.asm_input(code, operand, &results)?;
                    ties.extend(tied.map(|output| (output, passed.len())));
                    passed.push((value, place));
                }
                (AsmConstraint::Clobber(code), _) if is_harmless_clobber(code) => {}
                (AsmConstraint::Clobber(code), _) => match named_register(code) {
                    Some((reg, _)) if !self.has_bank(reg.bank()) => {}
                    Some((reg, count)) => {
                        let count = count.unwrap_or(if code == "{vcc}" { 2 } else { 1 });
                        clobbers
                            .extend((0..count).map(|index| Place::at(reg.advance(4 * index), 1)));
                    }
                    None => {
                        return self.refuse(format_args!("the inline-assembly clobber `{code}`"));
                    }
                },
                _ => return self.refuse("inline assembly with more constraints than operands"),
            }
        }
        if outputs.len() + inputs.len() > 0 {
            return self.refuse("inline assembly with fewer constraints than operands");
        }
        for clobber in clobbers {
            if !results.iter().any(|place| place.overlaps(&clobber)) {
                results.push(clobber);
            }
        }
        let node = self.site(Op::Asm, &passed, results.clone(), ties, asm.index() as u32);
        let mut parts = Parts::new();
        for (index, (&(ty, _), place)) in (0..).zip(members.iter().zip(results)) {
            let tuple =
                self.dag.result(node, index, self.tuple_type(ty)?, place.bank != Bank::Scalar);
            parts.extend(self.unpacked(tuple, ty)?);
        }
        Ok(parts)
    }
}
