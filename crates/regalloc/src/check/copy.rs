//! Runs the instructions made for one parallel copy on symbolic bytes.
//!
//! Every byte of every register starts as a name for itself. At the end, each destination must hold
//! its source's name, and every other byte its own, scratch registers apart.

use rustc_hash::FxHashMap;
use wavec_mir::{Inst, Operand, OperandKind};
use wavec_target::{Form, PhysReg, Sdwa, Select, Unused, op};

use crate::Error;
use crate::lower::{Move, Scratch};

/// A constant and the exclusive or of some original bytes, which are kept sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Byte {
    constant: u8,
    originals: Vec<PhysReg>,
}

impl Byte {
    fn xor(mut self, other: Byte) -> Byte {
        for original in other.originals {
            match self.originals.binary_search(&original) {
                Ok(index) => drop(self.originals.remove(index)),
                Err(index) => self.originals.insert(index, original),
            }
        }
        Byte { constant: self.constant ^ other.constant, ..self }
    }
}

#[derive(Default)]
struct Machine {
    written: FxHashMap<PhysReg, Byte>,
}

impl Machine {
    fn read(&self, source: &Operand, byte: u32) -> Byte {
        match source.constant() {
            Some(bits) => Byte {
                constant: bits.checked_shr(8 * byte).unwrap_or(0) as u8,
                originals: Vec::new(),
            },
            None => {
                let reg = source.reg.advance(byte);
                self.written
                    .get(&reg)
                    .cloned()
                    .unwrap_or(Byte { constant: 0, originals: vec![reg] })
            }
        }
    }

    /// One byte of the result of an SDWA move.
    fn selected(&self, inst: &Inst, byte: u32) -> Byte {
        let bytes = |select| match select {
            Select::Dword => 0..4,
            Select::Word0 => 0..2,
            Select::Word1 => 2..4,
            one => one as u32..one as u32 + 1,
        };
        let Sdwa { dst, unused, src, .. } = Sdwa::unpack(inst.mods.control);
        match bytes(dst).zip(bytes(src[0])).find(|&(to, _)| to == byte) {
            Some((_, from)) => self.read(&inst.srcs[0], from),
            None if unused == Unused::Preserve => self.read(&inst.defs[0].operand(), byte),
            None => Byte::default(),
        }
    }

    /// Fails on an instruction that no copy should need.
    fn run(&mut self, inst: &Inst) -> Option<()> {
        let srcs = &inst.srcs;
        let mut writes = Vec::new();
        if inst.opcode == op::S_CMP_LG_U32 {
            writes
                .extend((0..4).map(|byte| (PhysReg::SCC.advance(byte), self.read(&srcs[0], byte))));
        }
        for (index, def) in inst.defs.iter().enumerate() {
            for byte in 0..u32::from(def.bytes) {
                let value = match inst.opcode {
                    op::V_MOV_B32 if inst.form == Form::Sdwa => self.selected(inst, byte),
                    op::S_MOV_B32
                    | op::S_MOV_B64
                    | op::V_MOV_B32
                    | op::V_MOV_B64
                    | op::V_SWAP_B32 => self.read(&srcs[index], byte),
                    op::V_ACCVGPR_READ_B32 | op::V_ACCVGPR_WRITE_B32 | op::V_ACCVGPR_MOV_B32 => {
                        self.read(&srcs[0], byte)
                    }
                    op::S_CSELECT_B32 => self.read(&Operand::from_reg(PhysReg::SCC, 4), byte),
                    op::V_XOR_B32 => self.read(&srcs[0], byte).xor(self.read(&srcs[1], byte)),
                    op::V_PERM_B32 => match self.read(&srcs[2], byte) {
                        Byte { originals, .. } if !originals.is_empty() => return None,
                        Byte { constant: code @ 0..4, .. } => self.read(&srcs[1], code.into()),
                        Byte { constant: code @ 4..8, .. } => {
                            self.read(&srcs[0], u32::from(code) - 4)
                        }
                        Byte { constant: 12, .. } => Byte::default(),
                        _ => return None,
                    },
                    _ => return None,
                };
                writes.push((def.reg.advance(byte), value));
            }
        }
        self.written.extend(writes);
        Some(())
    }
}

pub fn check_copy(moves: &[Move], insts: &[Inst], scratch: Scratch) -> Result<(), Error> {
    let fault = |what: String| Error {
        loc: insts.first().map(|inst| inst.loc),
        message: format!("internal error: a lowered copy {what}"),
    };
    let (start, mut machine) = (Machine::default(), Machine::default());
    for inst in insts {
        machine.run(inst).ok_or_else(|| fault(format!("uses {}", inst.opcode)))?;
    }
    let mut may_change: Vec<PhysReg> = (0..8).map(|byte| scratch.sgpr.advance(byte)).collect();
    may_change.extend((0..4).map(|byte| scratch.vgpr.advance(byte)));
    may_change.extend((0..4).map(|byte| scratch.accumulator.advance(byte)));
    for Move { to, source, owns_dword, .. } in moves {
        let bytes = u32::from(source.bytes);
        may_change.extend((0..if *owns_dword { 4 } else { bytes }).map(|byte| to.advance(byte)));
        let is_right =
            |byte| machine.read(&Operand::from_reg(*to, bytes), byte) == start.read(source, byte);
        if !matches!(source.kind, OperandKind::Undef | OperandKind::Off)
            && !(0..bytes).all(is_right)
        {
            return Err(fault(format!("puts the wrong value in {to:?}")));
        }
    }
    let is_clobbered = |(reg, byte): &(&PhysReg, &Byte)| {
        **byte != start.read(&Operand::from_reg(**reg, 1), 0) && !may_change.contains(reg)
    };
    match machine.written.iter().find(is_clobbered) {
        Some((reg, _)) => Err(fault(format!("overwrites {reg:?}"))),
        None => Ok(()),
    }
}
