//! Prints machine IR in a text form that [`Function::parse`] reads back.
//!
//! ```text
//! kernel "name" gfx1100 wave32 frame 0 waves 1 16
//! bb0: depth 0 edges(-> bb1)
//!   %0:s2!s0 %1:v1!v0 = p_startpgm
//!   %2:v2 = global_load_b64 %1, %0 offset=8 <global 8 align 8>
//!   %3:v1@v4 = v_add_f32 %2[4+4], 0x3f800000
//! ```
//!
//! | spelling | meaning |
//! |---|---|
//! | `s2` `v1` `a4` `lv1` `v2b` | a class: bank and dwords, or bytes |
//! | `!v0`, `@v0` | fixed to a register; assigned to one |
//! | `[4+2]` | a slice: offset and size in bytes |
//! | `exec:4`, `0x1:8`, `undef:8` | a register, constant or undefined source, with its size if needed |
//! | `&`, `~`, `^2` after a def | early-clobber; keeps the rest of its dword; tied to source 2 |
//! | `logical(..)`, `linear(..)`, `edges(..)` | predecessors `->` successors in one graph, or in both |

use std::fmt::{self, Display, Formatter};

use wavec_target::{Bank, Flags, Form, Modifiers, PhysReg};

use crate::{BlockId, Function, Inst, Operand, OperandKind, RegClass, Temp};

impl Display for Temp {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "bb{}", self.0)
    }
}

impl Display for RegClass {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let bank = match self.bank {
            _ if self.linear_vgpr => "lv",
            Bank::Scalar => "s",
            Bank::Vector => "v",
            Bank::Accumulator => "a",
        };
        match self.bytes % 4 {
            0 => write!(f, "{bank}{}", self.bytes / 4),
            _ => write!(f, "{bank}{}b", self.bytes),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (subtarget, kind) = (&self.subtarget, format!("{:?}", self.kind).to_lowercase());
        let name = self.name.escape_default().to_string().replace(' ', "\\u{20}");
        write!(f, "{kind} \"{name}\" {} wave{}", subtarget.target_id(), subtarget.wave_size())?;
        if subtarget.has_group_processors() && subtarget.cumode() {
            write!(f, " cumode")?;
        }
        if subtarget.splits_groups() {
            write!(f, " tgsplit")?;
        }
        writeln!(f, " frame {} waves {} {}", self.frame_bytes, self.min_waves, self.max_waves)?;
        for (id, block) in self.block_ids().zip(&self.blocks) {
            write!(f, "{id}: depth {}", block.loop_depth)?;
            let is_same = block.logical
                && block.logical_preds == block.linear_preds
                && block.logical_succs == block.linear_succs;
            let edges = [
                ("logical", block.logical && !is_same, &block.logical_preds, &block.logical_succs),
                (
                    if is_same { "edges" } else { "linear" },
                    true,
                    &block.linear_preds,
                    &block.linear_succs,
                ),
            ];
            for (name, _, preds, succs) in edges.into_iter().filter(|graph| graph.1) {
                write!(f, " {name}(")?;
                preds.iter().try_for_each(|pred| write!(f, "{pred} "))?;
                write!(f, "->")?;
                succs.iter().try_for_each(|succ| write!(f, " {succ}"))?;
                write!(f, ")")?;
            }
            writeln!(f)?;
            block.insts.iter().try_for_each(|inst| self.write_inst(f, inst))?;
        }
        Ok(())
    }
}

impl Function {
    fn write_inst(&self, f: &mut Formatter, inst: &Inst) -> fmt::Result {
        write!(f, " ")?;
        for def in &inst.defs {
            match def.temp() {
                Some(temp) => write!(f, " {temp}:{}", self.class(temp))?,
                None => write!(f, " {:?}:{}", def.reg, def.bytes)?,
            }
            if def.temp().is_some() {
                write_place(f, def.reg, def.fixed)?;
            }
            write!(
                f,
                "{}{}",
                if def.early_clobber { "&" } else { "" },
                if def.keeps_rest { "~" } else { "" }
            )?;
            def.tied_to().iter().try_for_each(|source| write!(f, "^{source}"))?;
        }
        write!(f, " {}{}", if inst.defs.is_empty() { "" } else { "= " }, inst.opcode)?;
        for (index, source) in inst.srcs.iter().enumerate() {
            write!(f, "{} ", if index == 0 { "" } else { "," })?;
            self.write_source(f, source)?;
        }
        if inst.form != Form::Full {
            write!(f, " {:?}", inst.form)?;
        }
        write_modifiers(f, &inst.mods, inst.opcode.has(Flags::PACKED))?;
        // Before allocation, liveness works these out anew.
        let is_last_read = |source: &Operand| source.kill && source.register().is_some();
        for (index, _) in inst.srcs.iter().enumerate().filter(|(_, it)| is_last_read(it)) {
            write!(f, " kill={index}")?;
        }
        writeln!(f, "{}", inst.payload)
    }

    fn write_source(&self, f: &mut Formatter, source: &Operand) -> fmt::Result {
        match (source.temp(), source.constant()) {
            (Some(temp), _) => {
                write!(f, "{temp}")?;
                if source.bytes != self.class(temp).bytes {
                    write!(f, "[{}+{}]", source.offset, source.bytes)?;
                }
                return write_place(f, source.reg, source.fixed);
            }
            (_, Some(bits)) => write!(f, "{bits:#x}")?,
            _ if source.kind == OperandKind::Reg => {
                return write!(f, "{:?}:{}", source.reg, source.bytes);
            }
            _ if source.kind == OperandKind::Undef => write!(f, "undef")?,
            _ => return write!(f, "off"),
        }
        if source.bytes != 4 {
            write!(f, ":{}", source.bytes)?;
        }
        write_place(f, source.reg, source.fixed)
    }
}

fn write_place(f: &mut Formatter, reg: PhysReg, fixed: bool) -> fmt::Result {
    match reg {
        PhysReg::NULL => Ok(()),
        _ => write!(f, "{}{reg:?}", if fixed { '!' } else { '@' }),
    }
}

fn write_modifiers(f: &mut Formatter, mods: &Modifiers, packed: bool) -> fmt::Result {
    let usual_hi = if packed { Modifiers::packed().op_sel_hi } else { 0 };
    let fields: [(&str, i64, i64); 13] = [
        ("offset", mods.offset.into(), 0),
        ("control", mods.control.into(), 0),
        ("imm", mods.imm.into(), 0),
        ("offset1", mods.offset1.into(), 0),
        ("neg", mods.neg.into(), 0),
        ("neg_hi", mods.neg_hi.into(), 0),
        ("abs", mods.abs.into(), 0),
        ("op_sel", mods.op_sel.into(), 0),
        ("op_sel_hi", mods.op_sel_hi.into(), usual_hi.into()),
        ("omod", mods.omod.into(), 0),
        ("clamp", mods.clamp.into(), 0),
        ("cache", mods.cache.0.into(), 0),
        ("switches", mods.switches.bits().into(), 0),
    ];
    let mut set = fields.into_iter().filter(|&(_, value, usual)| value != usual);
    set.try_for_each(|(name, value, _)| write!(f, " {name}={value}"))
}
