//! One machine instruction.

use smallvec::SmallVec;
use wavec_target::access::Access;
use wavec_target::{Flags, Form, Modifiers, Opcode, op};

use crate::{Def, Operand, OperandKind, Payload, Temp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub opcode: Opcode,
    pub form: Form,
    pub mods: Modifiers,
    pub payload: Payload,
    /// The source-location id.
    pub loc: u32,
    pub defs: SmallVec<[Def; 2]>,
    pub srcs: SmallVec<[Operand; 3]>,
}

impl Inst {
    /// In its full form, with no modifiers and no location.
    #[inline]
    pub fn new(opcode: Opcode, defs: &[Def], srcs: &[Operand]) -> Self {
        Self {
            opcode,
            form: Form::Full,
            mods: if opcode.has(Flags::PACKED) {
                Modifiers::packed()
            } else {
                Modifiers::default()
            },
            payload: Payload::None,
            loc: 0,
            defs: small(defs),
            srcs: small(srcs),
        }
    }

    pub fn with_imm(opcode: Opcode, imm: u16) -> Self {
        Self { mods: Modifiers::with_imm(imm), ..Self::new(opcode, &[], &[]) }
    }

    /// For an instruction that runs in other lanes than its block: their mask, and the one that exec
    /// gets back afterwards.
    #[inline]
    pub fn own_lanes(&self) -> Option<[Operand; 2]> {
        let [own @ .., lanes, saved, last] = &self.srcs[..] else { return None };
        let is_extra = || match self.opcode {
            op::P_INLINE_ASM | op::P_FALL_THROUGH | op::P_INDEXED_READ | op::P_INDEXED_WRITE => {
                true
            }
            opcode => !opcode.is_pseudo() && own.len() >= opcode.info().srcs().len(),
        };
        let is_exec = (last.kind, last.reg) == (OperandKind::Reg, wavec_target::PhysReg::EXEC);
        (is_exec && is_extra()).then_some([*lanes, *saved])
    }

    #[inline]
    pub fn access(&self) -> Option<Access> {
        if let Payload::Access(access) = self.payload { Some(access) } else { None }
    }

    /// The slot of a `p_spill` or `p_reload`.
    pub fn slot(&self) -> Option<Temp> {
        if let Payload::Slot(slot) = self.payload { Some(slot) } else { None }
    }

    /// The number of the text of a `p_inline_asm`.
    pub fn assembly(&self) -> Option<usize> {
        if let Payload::Assembly(text) = self.payload { Some(text as usize) } else { None }
    }

    #[inline]
    pub fn is_phi(&self) -> bool {
        matches!(self.opcode, op::P_PHI | op::P_LINEAR_PHI)
    }

    /// Whether the instruction is needed even if no temporary that it defines is.
    pub fn has_effects(&self) -> bool {
        let effects = Flags::SIDE_EFFECTS | Flags::STORES | Flags::BRANCH | Flags::WRITES_EXEC;
        let writes_register =
            |def: &Def| def.temp().is_none() && def.reg != wavec_target::PhysReg::NULL;
        self.opcode.has(effects)
            || self.mods.switches.contains(wavec_target::Switches::LDS)
            || self.access().is_some_and(|access| !access.is_simple())
            || self.defs.iter().any(writes_register)
    }
}

/// Copies a few items without a call to `memcpy`.
#[inline]
fn small<T: Copy, const N: usize>(items: &[T]) -> SmallVec<[T; N]> {
    match items.len() {
        0 => SmallVec::new(),
        count if count <= N => {
            SmallVec::from_buf_and_len(std::array::from_fn(|it| items[it.min(count - 1)]), count)
        }
        _ => SmallVec::from_slice(items),
    }
}
