//! What each temporary would like of its register.
//!
//! Temporaries that a copy, a phi or an in-place operation connects form a *group*, in which each has
//! a byte offset. If every member gets the group's base plus its offset, those copies vanish. A group
//! is as wide as its widest member. Only dying sources join, so members seldom overlap in time; when
//! they do, one of them just goes elsewhere. Nothing here affects correctness.

use wavec_mir::*;
use wavec_target::{Flags, Form, PhysReg, Subtarget, Type, op};

use crate::copy::for_each_part;
use crate::partial::addresses_halves;
use wavec_mir::Loops;

pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Hint {
    /// While groups form, the parent in a union-find forest; afterwards the group's widest member.
    pub leader: Temp,
    /// The member that is defined next, or `NONE`.
    pub next_member: u32,
    /// The positions of the first definition, and after which the value is not needed.
    pub start: u32,
    pub end: u32,
    /// A register that some use is fixed to, or that gives a shorter encoding; else the null one.
    pub wish: PhysReg,
    /// From the leader's first byte.
    pub offset: u8,
    pub is_grouped: bool,
    /// A part of a dword that all its instructions can address anywhere in a register.
    pub can_be_high: bool,
    /// Every use wants `wish`.
    only_wish: bool,
    /// Some use can read it nowhere but in VCC.
    needs_vcc: bool,
    /// The block of the last phi whose group it joined, or `NONE`.
    phi_block: u32,
}

pub struct Affinities {
    pub hints: Vec<Hint>,
    /// The positions of the calls.
    calls: Vec<u32>,
    /// From each value that needs VCC to that use, in the order of the uses.
    vcc_claims: Vec<std::ops::Range<u32>>,
}

/// The addend that a multiply-add would like to overwrite, for its shorter accumulating form.
#[inline]
pub fn accumulated_source(inst: &Inst) -> Option<&Operand> {
    let accumulates = matches!(
        inst.opcode,
        op::V_FMA_F32 | op::V_FMA_F16 | op::V_FMA_F64 | op::V_MAD_F32 | op::V_DOT2_F32_F16
    );
    inst.srcs.get(2).filter(|addend| accumulates && addend.kill && inst.mods.neg & 4 == 0)
}

/// Whether the 32-bit encoding, which names VCC for every mask, is within this instruction's reach.
fn is_shorter_with_vcc(inst: &Inst, subtarget: &Subtarget) -> bool {
    inst.opcode.has_form(Form::E32, subtarget)
        && inst.mods.abs | inst.mods.neg == 0
        && !inst.mods.clamp
}

impl Affinities {
    pub fn new(function: &Function, loops: &Loops) -> Self {
        let hint = |temp: usize| Hint {
            leader: Temp(temp as u32),
            next_member: NONE,
            start: NONE,
            end: 0,
            wish: PhysReg::NULL,
            offset: 0,
            is_grouped: false,
            can_be_high: function.temps[temp].bytes < 4,
            only_wish: true,
            needs_vcc: false,
            phi_block: NONE,
        };
        let mut this = Affinities {
            hints: (0..function.temps.len()).map(hint).collect(),
            calls: Vec::new(),
            vcc_claims: Vec::new(),
        };
        let mut defined = Vec::with_capacity(function.temps.len());
        for (id, block) in function.block_ids().zip(&function.blocks) {
            for (inst, position) in block.insts.iter().zip(loops.start(id)..) {
                if inst.is_phi() {
                    this.visit_phi(function, loops, id, inst, |pred| pred < id);
                } else {
                    this.visit_sources(function, loops, id, inst, position);
                    this.join_operands(function, inst);
                }
                this.visit_defs(function, inst, position, &mut defined);
            }
        }
        for found in &loops.all {
            for phi in function.block(found.header).phis() {
                this.visit_phi(function, loops, found.header, phi, |pred| pred >= found.header);
            }
        }
        let mut first_member = vec![NONE; function.temps.len()];
        for &temp in defined.iter().rev() {
            if this.hints[temp.index()].is_grouped {
                let (leader, offset) = this.find(temp);
                let next_member = std::mem::replace(&mut first_member[leader.index()], temp.0);
                let hint = &mut this.hints[temp.index()];
                (hint.leader, hint.offset, hint.next_member) = (leader, offset as u8, next_member);
            }
        }
        this
    }

    pub fn crosses_call(&self, temp: Temp) -> bool {
        let hint = &self.hints[temp.index()];
        let next_call = self.calls.partition_point(|&call| call <= hint.start);
        self.calls.get(next_call).is_some_and(|&call| call < hint.end)
    }

    fn is_vcc_claimed(&self, hint: &Hint) -> bool {
        let next = self.vcc_claims.partition_point(|claim| claim.end <= hint.start);
        self.vcc_claims.get(next).is_some_and(|claim| claim.start < hint.end)
    }

    /// The special or fixed register that `temp` should have if it is free.
    #[inline]
    pub fn wish(&self, temp: Temp) -> Option<PhysReg> {
        let hint = &self.hints[temp.index()];
        match hint.wish {
            PhysReg::NULL | PhysReg::SCC => None,
            PhysReg::M0 if !hint.only_wish => None,
            PhysReg::VCC if !hint.needs_vcc && self.is_vcc_claimed(hint) => None,
            _ if self.crosses_call(temp) => None,
            wish => Some(wish),
        }
    }

    fn visit_phi(
        &mut self,
        function: &Function,
        loops: &Loops,
        id: BlockId,
        phi: &Inst,
        is_wanted: impl Fn(BlockId) -> bool,
    ) {
        let Some(result) = phi.defs[0].temp().filter(|_| !phi.defs[0].dead) else { return };
        let preds = function.block(id).preds(function.class(result));
        for (source, &pred) in phi.srcs.iter().zip(preds).filter(|&(_, &pred)| is_wanted(pred)) {
            let Some(temp) = source.temp() else { continue };
            let hint = &mut self.hints[temp.index()];
            hint.end = hint.end.max(loops.needed_until(hint.start, pred, loops.end(pred)));
            hint.only_wish = false;
            // Phis of one block are live together, so only one can have their common source's place.
            if source.kill && std::mem::replace(&mut hint.phi_block, id.0) != id.0 {
                self.join(function, result, 0, temp);
            }
        }
    }

    #[inline]
    fn visit_sources(
        &mut self,
        function: &Function,
        loops: &Loops,
        id: BlockId,
        inst: &Inst,
        position: u32,
    ) {
        let (info, subtarget) = (inst.opcode.info(), &function.subtarget);
        for (index, source) in inst.srcs.iter().enumerate() {
            let Some(temp) = source.temp() else { continue };
            let hint = &mut self.hints[temp.index()];
            let is_local = hint.start >= loops.start(id);
            let until =
                if is_local { position } else { loops.needed_until(hint.start, id, position) };
            hint.end = hint.end.max(until);
            let ty = || info.srcs().get(index).map(|it| it.ty);
            if source.fixed && source.bytes == function.class(temp).bytes {
                if hint.wish == PhysReg::NULL || source.reg == PhysReg::VCC {
                    hint.wish = source.reg;
                }
                hint.only_wish &= hint.wish == source.reg;
                if source.reg == PhysReg::VCC && is_local {
                    hint.needs_vcc = true;
                    self.vcc_claims.push(hint.start..position);
                }
            } else {
                hint.only_wish = false;
                if index == 2
                    && is_local
                    && ty() == Some(Type::Mask)
                    && is_shorter_with_vcc(inst, subtarget)
                {
                    hint.wish = PhysReg::VCC;
                }
            }
            if hint.can_be_high && !inst.is_copy() {
                hint.can_be_high = source.bytes == 2 && addresses_halves(function, inst, ty());
            }
            // VCC is too useful to be held from block to block.
            if !is_local && hint.wish == PhysReg::VCC {
                hint.wish = PhysReg::NULL;
            }
        }
        if inst.opcode == op::P_CALL {
            self.calls.push(position);
        }
    }

    #[inline]
    fn visit_defs(
        &mut self,
        function: &Function,
        inst: &Inst,
        position: u32,
        defined: &mut Vec<Temp>,
    ) {
        let (info, subtarget) = (inst.opcode.info(), &function.subtarget);
        for (index, def) in inst.defs.iter().enumerate() {
            let Some(temp) = def.temp() else { continue };
            let hint = &mut self.hints[temp.index()];
            if hint.start == NONE {
                hint.start = position;
                defined.push(temp);
            }
            let ty = || info.defs().get(index).map(|it| it.ty);
            if function.class(temp).is_scalar() {
                if ty() == Some(Type::Mask) && is_shorter_with_vcc(inst, subtarget) {
                    hint.wish = PhysReg::VCC;
                }
                // Few instructions can write M0.
                hint.only_wish &= inst.is_copy() || info.unit == wavec_target::Unit::Salu;
            } else if hint.can_be_high && !inst.is_copy() && !inst.is_phi() {
                hint.can_be_high =
                    def.keeps_rest && def.bytes == 2 && addresses_halves(function, inst, ty());
            }
        }
    }

    #[inline]
    fn join_operands(&mut self, function: &Function, inst: &Inst) {
        if inst.is_copy() {
            // The bytes of the result that a group wider than one part already lies on.
            let mut claimed = 0u128;
            for_each_part(inst, |index, offset, source| {
                let (def, Some(temp)) = (inst.defs[index], source.temp().filter(|_| source.kill))
                else {
                    return;
                };
                let Some(result) = def.temp().filter(|_| !def.dead) else { return };
                if inst.opcode == op::P_CREATE_VECTOR {
                    let (leader, inner) = self.find(temp);
                    let (bytes, start) = (
                        function.class(leader).bytes,
                        offset as i32 - i32::from(source.offset) - inner,
                    );
                    if bytes > source.bytes && leader != self.find(result).0 {
                        let span = (u128::MAX >> (128 - bytes.min(128)))
                            .unbounded_shl(start.max(0) as u32);
                        if claimed & span != 0 {
                            return;
                        }
                        self.join(function, result, offset as i32 - i32::from(source.offset), temp);
                        claimed |= if self.find(temp).0 == self.find(result).0 { span } else { 0 };
                    }
                }
                self.join(function, result, offset as i32 - i32::from(source.offset), temp);
            });
            return;
        }
        let may_overwrite =
            inst.opcode.has(Flags::EARLY_CLOBBER) || inst.opcode.info().tied.is_some();
        for (index, def) in inst.defs.iter().enumerate() {
            let source = match may_overwrite || def.tied_to().is_some() {
                true => inst.overwritten_source(function, index).map(|source| &inst.srcs[source]),
                false => accumulated_source(inst),
            };
            if let Some(source) = source.filter(|source| source.kill)
                && let (Some(result), Some(temp)) = (def.temp(), source.temp())
            {
                self.join(function, result, -i32::from(source.offset), temp);
            }
        }
    }

    /// The leader of a temporary's group, and the temporary's offset in it.
    fn find(&mut self, mut temp: Temp) -> (Temp, i32) {
        let mut total = 0;
        loop {
            let hint = self.hints[temp.index()];
            if hint.leader == temp {
                return (temp, total);
            }
            let parent = self.hints[hint.leader.index()];
            let hint = &mut self.hints[temp.index()];
            (hint.leader, hint.offset) = (parent.leader, hint.offset + parent.offset);
            (temp, total) = (hint.leader, total + i32::from(hint.offset));
        }
    }

    /// Wishes `other` to start `distance` bytes after `temp`, if one's group fits in the other's.
    fn join(&mut self, function: &Function, temp: Temp, distance: i32, other: Temp) {
        let ((a, a_offset), (b, b_offset)) = (self.find(temp), self.find(other));
        if a == b || function.class(a).file() != function.class(b).file() {
            return;
        }
        let b_in_a = a_offset + distance - b_offset;
        for (inner, outer, offset) in [(a, b, -b_in_a), (b, a, b_in_a)] {
            let class = function.class(inner);
            let room = i32::from(function.class(outer).bytes) - i32::from(class.bytes);
            if (0..=room).contains(&offset)
                && (offset as u32).is_multiple_of(class.alignment(&function.subtarget))
            {
                let hint = &mut self.hints[inner.index()];
                (hint.leader, hint.offset, hint.is_grouped) = (outer, offset as u8, true);
                self.hints[outer.index()].is_grouped = true;
                return;
            }
        }
    }
}
