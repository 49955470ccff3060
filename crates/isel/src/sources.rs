//! Turns values into the sources of an instruction: folds modifiers and halves, and copies
//! whatever the instruction cannot read where it is.

use smallvec::SmallVec;
use wavec_dag::{Op, Ty, Value};
use wavec_mir::{Def, Inst, Operand, OperandKind, RegClass};
use wavec_target::{
    Bank, Flags, Form, Format, Kinds, Modifiers, Opcode, OperandInfo, PhysReg, Subtarget, Type, op,
};

use crate::selector::Selector;

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Value(Value),
    /// A constant, as wide as the instruction reads it.
    Bits(u64),
    Operand(Operand),
}

/// The modifiers that change nothing.
pub(crate) fn plain(opcode: Opcode) -> Modifiers {
    if opcode.has(Flags::PACKED) { Modifiers::packed() } else { Modifiers::default() }
}

/// The literal for `bits`, unless it relies on sign extension to 64 bits. llc never does, so nothing
/// but the manuals vouches for that.
fn sure_literal(subtarget: &Subtarget, bits: u64, ty: Type) -> Option<u32> {
    subtarget.literal_bits(bits, ty).filter(|_| ty != Type::I64 || bits >> 31 == 0)
}

impl Selector<'_> {
    /// Emits a table instruction and gives its first result, which is a new temporary if `def` is
    /// none. A source beyond the table's is the SCC or M0 that the instruction reads.
    pub fn instruction(
        &mut self,
        opcode: Opcode,
        mut mods: Modifiers,
        def: Option<Def>,
        sources: &[Source],
    ) -> Operand {
        let (info, st) = (opcode.info(), self.subtarget);
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for (index, (&source, slot)) in sources.iter().zip(info.srcs()).enumerate() {
            operands.push(match source {
                Source::Value(value) => self.fold_source(opcode, index, value, &mut mods),
                Source::Bits(bits) => self.constant(bits, slot.bytes(st)),
                Source::Operand(operand) => operand,
            });
        }
        if opcode.has(Flags::MIX) {
            self.settle_mixed_constants(&mut mods, &mut operands[..3]);
        }
        let short = self.holding_literal(opcode, &mods, &mut operands);
        if short.is_none() {
            self.legalise(opcode, &mods, &mut operands);
        }
        let (opcode, form) = short.unwrap_or((opcode, Form::Full));
        if let Some(&Source::Value(value)) = sources.get(info.srcs().len()) {
            operands.push(match opcode.has(Flags::READS_SCC) {
                true => self.scc(value),
                false => self.in_sgprs(value).fixed_to(PhysReg::M0),
            });
        }
        let mut defs = SmallVec::<[Def; 2]>::from_iter(def);
        for slot in info.defs().iter().skip(defs.len()) {
            let bank = if slot.accepts(Kinds::VGPR) { Bank::Vector } else { Bank::Scalar };
            defs.push(match slot.ty {
                Type::Mask if !defs.is_empty() && st.has_null_register() => {
                    Def::from_reg(PhysReg::NULL, st.mask_bytes())
                }
                _ => self.function.new_def(RegClass::new(bank, slot.bytes(st).max(4))),
            });
        }
        self.buffer.push(Inst { form, mods, ..Inst::new(opcode, &defs, &operands) });
        defs.first().map_or(Operand::OFF, Def::operand)
    }

    /// Accounts of the `v_fma_mix` family differ on whether a constant for an `f32` source is read as
    /// an `f32` or an `f16`. Zero, a source marked as a half, and a register are the same in both.
    fn settle_mixed_constants(&mut self, mods: &mut Modifiers, operands: &mut [Operand]) {
        const HALVES: [(f32, u32); 4] =
            [(0.5, 0x3800), (1.0, 0x3c00), (2.0, 0x4000), (4.0, 0x4400)];
        for (index, operand) in operands.iter_mut().enumerate() {
            let Some(bits) = operand.constant().filter(|&bits| bits != 0) else { continue };
            let number = f32::from_bits(bits as u32);
            match HALVES.iter().find(|it| it.0 == number.abs()) {
                Some(&(_, half)) if mods.op_sel_hi >> index & 1 == 0 => {
                    mods.op_sel_hi |= 1 << index;
                    *operand = Operand::c32(half | u32::from(number < 0.0) << 15);
                }
                _ => *operand = self.copied(*operand, Bank::Scalar),
            }
        }
    }

    /// Where only 32-bit encodings have literals: the one that takes these operands, a literal and
    /// VGPRs, as they are. It puts them in that encoding's order.
    fn holding_literal(
        &self,
        opcode: Opcode,
        mods: &Modifiers,
        operands: &mut [Operand],
    ) -> Option<(Opcode, Form)> {
        let (info, st) = (opcode.info(), self.subtarget);
        if st.has_vop3_literal()
            || *mods != Modifiers::default()
            || !matches!(info.defs(), [def] if def.accepts(Kinds::VGPR))
        {
            return None;
        }
        let position = operands.iter().position(|&operand| !self.is_in_vgprs(operand))?;
        let (bits, ty) = (operands[position].constant()?, info.src_type(position, mods));
        let is_alone = operands[position + 1..].iter().all(|&operand| self.is_in_vgprs(operand));
        if !is_alone || st.is_inline_constant(bits, ty) || sure_literal(st, bits, ty).is_none() {
            return None;
        }
        let (chosen, form, exchanges) = match (opcode, operands.len(), position) {
            (op::V_FMA_F32, _, 2) => (op::V_FMAAK_F32, Form::Full, false),
            (op::V_FMA_F32, ..) => (op::V_FMAMK_F32, Form::Full, position == 0),
            (op::V_MAD_F32, _, 2) => (op::V_MADAK_F32, Form::Full, false),
            (op::V_MAD_F32, ..) => (op::V_MADMK_F32, Form::Full, position == 0),
            (_, 1 | 2, 0) if info.srcs()[0].accepts(Kinds::LITERAL) => (opcode, Form::E32, false),
            (_, 2, 1) => (info.commuted?, Form::E32, true),
            _ => return None,
        };
        chosen.has_form(form, st).then(|| {
            if exchanges {
                operands.swap(0, 1);
            }
            (chosen, form)
        })
    }

    /// Source `index` as `value` without the nodes that modifiers can stand for.
    fn fold_source(
        &mut self,
        opcode: Opcode,
        index: usize,
        mut value: Value,
        mods: &mut Modifiers,
    ) -> Operand {
        let (dag, slot, bit) = (self.dag, opcode.info().srcs()[index], 1 << index);
        if slot.ty == Type::PackedF32 && opcode.has(Flags::PACKED) {
            return self.float_pair(opcode, value, bit, mods);
        }
        let float = match slot.ty {
            // The node's modifiers have chosen the half.
            Type::F16 if opcode.info().format == Format::Vinterp => {
                return self.whole(value).slice(0, 2);
            }
            _ if opcode.info().format == Format::Vinterp => Some(Ty::F32),
            _ if opcode.has(Flags::CROSS_LANE | Flags::DOT) => None,
            _ if opcode.info().format == Format::Vintrp && opcode.is_short_only(self.subtarget) => {
                None
            }
            Type::F16 => Some(Ty::F16),
            Type::F32 => Some(Ty::F32),
            Type::F64 => Some(Ty::F64),
            Type::PackedF16 => Some(Ty::V2F16),
            _ => (opcode == op::V_CNDMASK_B32).then_some(Ty::F32),
        };
        if let Some(ty) = float {
            value = self.fold_signs(value, ty, slot, bit, mods);
        }
        let node = dag.node(value);
        if opcode.has(Flags::MIX) && (node.op, node.ty) == (Op::FExtend, Ty::F16) {
            let half = self.fold_signs(dag.arg(value, 0), Ty::F16, slot, bit, mods);
            let (dword, high) = self.half_of(half);
            mods.op_sel_hi |= bit;
            mods.op_sel |= if high { bit } else { 0 };
            return self.whole(dword);
        }
        let is_packed = opcode.has(Flags::PACKED) && !opcode.has(Flags::DOT);
        if is_packed && let Some(halves) = dag.as_op::<2>(value, Op::Pack) {
            let [(low, low_is_high), (high, high_is_high)] = halves.map(|half| self.half_of(half));
            if low == high {
                mods.op_sel |= if low_is_high { bit } else { 0 };
                mods.op_sel_hi &= if high_is_high { !0 } else { !bit };
                return self.whole(low);
            }
        }
        if slot.ty.is_16_bit() && slot.bytes(self.subtarget) == 2 {
            let (dword, high) = self.half_of(value);
            if !high || self.subtarget.has_true16() && !self.is_scalar(dword) {
                return self.whole(dword).slice(if high { 2 } else { 0 }, 2);
            }
            return self.whole(value).slice(0, 2);
        }
        let wants_vgprs = !slot.accepts(Kinds::SGPR) && dag.op(value) == Op::Build;
        if wants_vgprs { self.vector_or_splat(value, slot) } else { self.whole(value) }
    }

    fn fold_signs(
        &self,
        mut value: Value,
        ty: Ty,
        slot: OperandInfo,
        bit: u8,
        mods: &mut Modifiers,
    ) -> Value {
        loop {
            let node = self.dag.node(value);
            match node.op {
                _ if node.ty != ty => return value,
                Op::FNeg if mods.abs & bit != 0 => {}
                Op::FNeg if slot.accepts(Kinds::NEG) => {
                    mods.neg ^= bit;
                    mods.neg_hi ^= if ty == Ty::V2F16 { bit } else { 0 };
                }
                Op::FAbs if slot.accepts(Kinds::ABS) && ty != Ty::V2F16 => mods.abs |= bit,
                _ => return value,
            }
            value = self.dag.arg(value, 0);
        }
    }

    /// A dword that holds the low 16 bits of `value`, and whether it holds them in its high half.
    pub fn half_of(&self, value: Value) -> (Value, bool) {
        let dag = self.dag;
        match (dag.op(value), dag.args(value)) {
            _ if dag.node(value).ty != Ty::I32 => (value, false),
            (Op::Lshr | Op::Ashr, &[dword, amount]) if dag.is_constant(amount, 16) => (dword, true),
            (Op::And, &[dword, mask]) if dag.is_constant(mask, 0xffff) => (dword, false),
            (Op::BfeS, &[dword, offset, width])
                if dag.is_constant(offset, 0) && dag.is_constant(width, 16) =>
            {
                (dword, false)
            }
            _ => (value, false),
        }
    }

    /// A matrix accumulator of zeros is an inline constant.
    fn vector_or_splat(&mut self, tuple: Value, slot: OperandInfo) -> Operand {
        let zeros = self.dag.args(tuple).iter().all(|&dword| self.dag.is_constant(dword, 0));
        if zeros && slot.accepts(Kinds::INLINE) { Operand::c32(0) } else { self.in_vgprs(tuple) }
    }

    /// Moves sources to where the instruction can read them.
    pub fn legalise(&mut self, opcode: Opcode, mods: &Modifiers, operands: &mut [Operand]) {
        let (info, st) = (opcode.info(), self.subtarget);
        let is_valu = info.unit.is_vector_alu();
        let bus_limit = if is_valu { opcode.constant_bus_limit(st) as usize } else { usize::MAX };
        let mut bus = SmallVec::<[Operand; 4]>::new();
        let mut literal = None;
        // Sources that cannot be in a VGPR take their place on the constant bus first.
        let in_turn = |first| {
            let slots = info.srcs().iter().enumerate();
            slots.filter(move |(_, slot)| slot.accepts(Kinds::VGPR) != first)
        };
        for (index, slot) in in_turn(true).chain(in_turn(false)) {
            let Some(mut operand) = operands.get(index).copied() else { continue };
            if operand.kind == OperandKind::Undef {
                operand = self.undefined(operand.bytes.into(), slot);
            }
            let takes_sgpr = slot.accepts(Kinds::SGPR | Kinds::IMPLICIT_VCC);
            let has_room = |bus: &[Operand], operand| {
                bus.contains(&operand) || bus.len() < bus_limit || !slot.accepts(Kinds::VGPR)
            };
            if let Some(bits) = operand.constant() {
                let ty = info.src_type(index, mods);
                // A constant describes one dword of a pair, unless `op_sel` reads only that one.
                let reads_low_only =
                    opcode.has(Flags::PACKED) && (mods.op_sel | mods.op_sel_hi) >> index & 1 == 0;
                let is_whole =
                    operand.bytes < 8 || ty.constant_bits() == 64 || bits == 0 || reads_low_only;
                // The encoder would make an inline constant of such a literal too.
                let is_sure = bits == 0
                    || !slot.accepts(Kinds::UNSURE_INLINE)
                    || !st.is_inline_constant(bits, ty);
                let is_encodable = is_whole && is_sure;
                if slot.ty != Type::Mask
                    && is_encodable
                    && slot.accepts(Kinds::INLINE)
                    && st.is_inline_constant(bits, ty)
                {
                    operands[index] = operand;
                    continue;
                }
                let encoded = sure_literal(st, bits, ty).filter(|&it| literal.unwrap_or(it) == it);
                let allowed = slot.accepts(Kinds::LITERAL) && (!is_valu || st.has_vop3_literal());
                if encoded.is_some()
                    && is_encodable
                    && allowed
                    && slot.ty != Type::Mask
                    && has_room(&bus, operand)
                {
                    literal = encoded;
                } else {
                    let scalar = takes_sgpr && has_room(&bus, operand);
                    operand =
                        self.copied(operand, if scalar { Bank::Scalar } else { Bank::Vector });
                }
            }
            if operand.kind == OperandKind::Off {
                continue;
            }
            if self.is_in_vgprs(operand) {
                if !slot.accepts(Kinds::VGPR) {
                    operand = self.first_lane(operand);
                    bus.push(operand);
                }
            } else if !takes_sgpr && operand.constant().is_none() || !has_room(&bus, operand) {
                operand = self.copied(operand, Bank::Vector);
            } else if !bus.contains(&operand) {
                bus.push(operand);
            }
            if slot.accepts(Kinds::IMPLICIT_VCC) {
                operand = operand.fixed_to(PhysReg::VCC);
            }
            operands[index] = operand;
        }
        // Neither source of `v_writelane` can move to a VGPR, but its lane is free in M0.
        if opcode == op::V_WRITELANE_B32 && bus.len() > bus_limit {
            operands[1] = operands[1].fixed_to(PhysReg::M0);
        }
    }

    fn undefined(&mut self, bytes: u32, slot: &OperandInfo) -> Operand {
        if slot.accepts(Kinds::INLINE) || slot.ty == Type::Mask {
            return self.constant(0, bytes.min(8));
        }
        let bank = if slot.accepts(Kinds::VGPR) { Bank::Vector } else { Bank::Scalar };
        self.compute(op::P_UNDEF, RegClass::new(bank, bytes.max(4)), &[]).slice(0, bytes)
    }

    pub fn is_in_vgprs(&self, operand: Operand) -> bool {
        operand.temp().is_some_and(|temp| !self.function.class(temp).is_scalar())
    }

    /// A copy in `bank`; of the whole dword, if the operand is a half.
    fn copied(&mut self, operand: Operand, bank: Bank) -> Operand {
        let bytes = u32::from(operand.bytes);
        let class = RegClass::new(bank, bytes.max(4));
        let copy = match operand.kind {
            OperandKind::Undef => self.compute(op::P_UNDEF, class, &[]),
            _ => self.compute(op::P_PARALLELCOPY, class, &[operand.slice(0, bytes.max(4))]),
        };
        copy.slice(0, bytes)
    }

    /// A uniform value that is in VGPRs, in SGPRs.
    pub fn first_lane(&mut self, operand: Operand) -> Operand {
        let dwords: SmallVec<[Operand; 4]> = (0..u32::from(operand.bytes).div_ceil(4))
            .map(|dword| operand.slice(4 * dword, 4))
            .map(|dword| self.compute(op::V_READFIRSTLANE_B32, RegClass::S1, &[dword]))
            .collect();
        self.joined(Bank::Scalar, &dwords)
    }

    pub fn joined(&mut self, bank: Bank, parts: &[Operand]) -> Operand {
        let bytes = parts.iter().map(|part| u32::from(part.bytes)).sum();
        match *parts {
            [only] => only,
            _ => self.compute(op::P_CREATE_VECTOR, RegClass::new(bank, bytes), parts),
        }
    }

    fn constant(&mut self, bits: u64, bytes: u32) -> Operand {
        Operand::from_constant(bits, bytes).unwrap_or_else(|| {
            self.joined(Bank::Scalar, &[bits, bits >> 32].map(|half| Operand::c32(half as u32)))
        })
    }

    /// A value wherever it is: a temporary in its own bank, a constant, or undefined.
    pub fn whole(&mut self, value: Value) -> Operand {
        let node = self.dag.node(value);
        match node.op {
            Op::Const if node.ty == Ty::I1 => self.masks.constant(node.imm != 0),
            Op::Const => self.constant(node.imm, node.ty.bits() / 8),
            Op::Undef => Operand::undef(self.class(value).bytes.into()),
            _ => self.def(value).operand(),
        }
    }

    pub fn in_vgprs(&mut self, value: Value) -> Operand {
        // A linear VGPR cannot stand where an ordinary one must.
        if !self.is_scalar(value) && self.is_whole_wave(value) <= self.is_whole_wave(self.root) {
            return self.whole(value);
        }
        let dwords = self.dag.ty(value).dword_count();
        if dwords > 1 && matches!(self.dag.op(value), Op::Build | Op::Const) {
            let parts: SmallVec<[Operand; 8]> =
                (0..dwords).map(|dword| self.dword_operand(Source::Value(value), dword)).collect();
            return self.joined(Bank::Vector, &parts);
        }
        // The vector unit shifts as fast as it copies.
        if let Some((source, amount)) = self.dag.as_op_with_constant(value, Op::Shl)
            && (dwords, self.usage.count(value), self.dag.node(value).block) == (1, 1, self.block)
            && self.is_scalar(value)
        {
            let sources = [Source::Bits(amount % 32), Source::Value(source)];
            return self.instruction(op::V_LSHLREV_B32, Modifiers::default(), None, &sources);
        }
        let operand = self.whole(value);
        self.copied(operand, Bank::Vector)
    }

    /// A value that is uniform, or of which any lane will do.
    pub fn in_sgprs(&mut self, value: Value) -> Operand {
        match self.whole(value) {
            operand if self.is_in_vgprs(operand) => self.first_lane(operand),
            operand if operand.temp().is_some() => operand,
            operand => self.copied(operand, Bank::Scalar),
        }
    }

    pub fn operand(&mut self, source: Source) -> Operand {
        match source {
            Source::Value(value) => self.whole(value),
            Source::Bits(bits) => Operand::c32(bits as u32),
            Source::Operand(operand) => operand,
        }
    }

    /// One dword of a wider source.
    pub fn dword(&mut self, source: Source, index: u32) -> Source {
        let dag = self.dag;
        let tuple = match source {
            Source::Bits(bits) => return Source::Bits(bits >> (32 * index) & 0xffff_ffff),
            Source::Value(value) => match dag.op(value) {
                Op::Build => return Source::Value(dag.arg(value, index as usize)),
                Op::Const => return self.dword(Source::Bits(dag.node(value).imm), index),
                Op::Undef => return Source::Operand(Operand::undef(4)),
                _ => self.whole(value),
            },
            Source::Operand(operand) => operand,
        };
        let class = if self.is_in_vgprs(tuple) { RegClass::V1 } else { RegClass::S1 };
        let def = self.function.new_def(class);
        self.push(op::P_EXTRACT_VECTOR, &[def], &[tuple]).mods.offset = 4 * index as i32;
        Source::Operand(def.operand())
    }

    pub fn dword_operand(&mut self, source: Source, index: u32) -> Operand {
        let dword = self.dword(source, index);
        self.operand(dword)
    }
}
