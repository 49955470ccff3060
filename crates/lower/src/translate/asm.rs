//! Inline assembly: its constraints become the places of one node's operands and results.

use wavec_dag::{Op, Place};
use wavec_ir::{AsmId, Inst};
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
        constraints.split(',').filter(|it| !it.is_empty()).map(|it| match it.as_bytes()[0] {
            b'=' => Self::Output(it[1..].trim_start_matches('&')),
            b'~' => Self::Clobber(&it[1..]),
            _ => Self::Input(it),
        })
    }
}

/// `{v3}`, `{s[4:7]}` or `{vcc}` as a first register and, for a range, a count.
fn named_register(code: &str) -> Option<(PhysReg, Option<u32>)> {
    let name = code.strip_prefix('{')?.strip_suffix('}')?;
    match name {
        "vcc" | "vcc_lo" => return Some((PhysReg::VCC, None)),
        "m0" => return Some((PhysReg::M0, None)),
        _ => {}
    }
    let (bank, limit) = match name.as_bytes().first()? {
        b'v' => (Bank::Vector, 256),
        b's' => (Bank::Scalar, 106),
        _ => return None,
    };
    let range = name[1..].trim_start_matches('[').trim_end_matches(']');
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < limit).then(|| (PhysReg::new(bank, first), Some(last - first + 1)))
}

impl Translator<'_> {
    fn asm_place(&self, code: &str, dwords: u32) -> Result<Place> {
        match (code, named_register(code)) {
            ("v", _) => Ok(Place { bank: Bank::Vector, dwords, reg: None }),
            ("s" | "r", _) => Ok(Place { bank: Bank::Scalar, dwords, reg: None }),
            (_, Some((reg, count))) if count.unwrap_or(dwords) == dwords => {
                Ok(Place::at(reg, dwords))
            }
            _ => {
                self.refuse(format_args!("the inline-assembly constraint `{code}` on this operand"))
            }
        }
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
                    results.push(self.asm_place(code, self.tuple_type(ty)?.dword_count())?);
                }
                (AsmConstraint::Input(code), _) if inputs.len() > 0 => {
                    let value =
                        inputs.next().map_or(Ok(wavec_dag::Value::FIRST), |&it| self.packed(it))?;
                    let is_immediate = matches!(code, "i" | "n" | "I" | "J" | "A" | "B" | "C");
                    passed.push(match is_immediate && self.dag.op(value) == Op::Const {
                        true => (value, Place { bank: Bank::Scalar, dwords: 0, reg: None }),
                        false => {
                            let dwords = self.dag.ty(value).dword_count();
                            let output = code
                                .parse()
                                .ok()
                                .and_then(|index: usize| Some((index, *results.get(index)?)));
                            match output.filter(|(_, place): &(_, Place)| place.dwords == dwords) {
                                Some((index, place)) => {
                                    ties.push((index, passed.len()));
                                    (value, place)
                                }
                                None => (value, self.asm_place(code, dwords)?),
                            }
                        }
                    });
                }
                (
                    AsmConstraint::Clobber(
                        "{memory}" | "{scc}" | "{dirflag}" | "{fpsr}" | "{flags}",
                    ),
                    _,
                ) => {}
                (AsmConstraint::Clobber(code), _) => match named_register(code) {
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
            let covers = |place: &Place| {
                place.reg.zip(clobber.reg).is_some_and(|(first, reg)| {
                    first.dwords(4 * place.dwords).contains(&reg.dword())
                })
            };
            if !results.iter().any(covers) {
                results.push(clobber);
            }
        }
        let node = self.site(Op::Asm, &passed, results.clone(), asm.index() as u32);
        self.dag
            .interface
            .sites
            .last_mut()
            .into_iter()
            .for_each(|site| site.ties.clone_from(&ties));
        let mut parts = Parts::new();
        for (index, (&(ty, _), place)) in (0..).zip(members.iter().zip(results)) {
            let tuple =
                self.dag.result(node, index, self.tuple_type(ty)?, place.bank != Bank::Scalar);
            parts.extend(self.unpacked(tuple, ty)?);
        }
        Ok(parts)
    }
}
