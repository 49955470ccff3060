//! What patterns cannot say: tuples, lane masks, SCC, carries, and the instructions that lowering
//! chose itself.

use smallvec::SmallVec;
use wavec_dag::{Op, Ty, Value};
use wavec_mir::{Def, Operand, Payload, RegClass, SymbolPart};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::{Bank, Dpp16, Flags, Form, Format, Modifiers, Opcode, PhysReg, Unit, op};

use crate::selector::Selector;
use crate::sources::Source;

impl Selector<'_> {
    /// Selects a node that only moves bits or combines lane masks; false for any other.
    pub fn select_structure(&mut self, value: Value) -> bool {
        let (dag, masks, def) = (self.dag, self.masks, self.def(value));
        let node = dag.node(value);
        match (node.op, dag.args(value)) {
            (Op::Build, dwords) => {
                if let Some((tuple, offset)) = self.run_of_dwords(value, dwords) {
                    let tuple = self.def(tuple).operand();
                    self.push(op::P_EXTRACT_VECTOR, &[def], &[tuple]).mods.offset = offset as i32;
                    return true;
                }
                let parts: SmallVec<[_; 8]> = dwords.iter().map(|&it| self.whole(it)).collect();
                self.push(op::P_CREATE_VECTOR, &[def], &parts);
            }
            (Op::Extract, &[tuple]) => {
                let tuple = self.def(tuple).operand();
                self.push(op::P_EXTRACT_VECTOR, &[def], &[tuple]).mods.offset = 4 * node.imm as i32;
            }
            (Op::Pack, &[low, high])
                if self.can_load_beside(high, low) && !self.is_whole_wave(value) =>
            {
                self.temp(high);
                self.high_loads.insert(high, (def, low));
            }
            (Op::Pack, &[low, high]) => {
                let Some((opcode, floats)) = self.narrowed_pair([low, high]) else { return false };
                self.instruction(
                    opcode,
                    Modifiers::default(),
                    Some(def),
                    &floats.map(Source::Value),
                );
            }
            (Op::IndexedRead | Op::IndexedWrite, args) => self.select_indexed(value, def, args),
            (Op::SetInactive, &[active, inactive]) => {
                self.select_set_inactive(def, [active, inactive])
            }
            (Op::WholeWave | Op::Freeze | Op::Anchor, &[source]) => {
                let source = self.whole(source);
                self.copy(def, source);
            }
            (Op::Register, _) => {
                let source = Operand::from_reg(PhysReg::sgpr(node.imm as u32), def.bytes.into());
                let opcode = if def.bytes == 8 { op::S_MOV_B64 } else { op::S_MOV_B32 };
                self.push(opcode, &[def], &[source]);
            }
            (Op::Symbol, _) => {
                let in_table = node.imm >> 32 != 0;
                let way = match node.ty {
                    Ty::I32 => SymbolPart::Absolute,
                    _ if in_table => SymbolPart::WholeFromTable,
                    _ => SymbolPart::Whole,
                };
                self.push(op::P_SYMBOL_ADDRESS, &[def], &[]).payload =
                    Payload::Symbol(node.imm as u32, way);
            }
            (Op::ReadFirstLane | Op::Uniform | Op::InverseBallot, &[source]) => {
                let source = self.in_sgprs(source);
                self.copy(def, source);
            }
            (Op::Ballot, &[condition]) => {
                let sources = [Source::Value(condition), Source::Operand(masks.exec())];
                self.instruction(masks.and, Modifiers::default(), Some(def), &sources);
            }
            (op, &[a, b]) if node.ty == Ty::I1 => {
                let inverted = |value| dag.as_op_with_constant(value, Op::Xor).map(|(it, _)| it);
                let (opcode, a, b) = match (op, inverted(a), inverted(b)) {
                    (Op::And, _, Some(b)) => (masks.and_not, a, b),
                    (Op::And, Some(a), _) => (masks.and_not, b, a),
                    (Op::And, ..) => (masks.and, a, b),
                    (Op::Or, _, Some(b)) => (masks.or_not, a, b),
                    (Op::Or, Some(a), _) => (masks.or_not, b, a),
                    (Op::Or, ..) => (masks.or, a, b),
                    (Op::Xor, ..) => (masks.xor, a, b),
                    _ => return false,
                };
                self.instruction(
                    opcode,
                    Modifiers::default(),
                    Some(def),
                    &[a, b].map(Source::Value),
                );
            }
            _ => return false,
        }
        true
    }

    /// Without relative moves, the mode that stands in for them overwrites M0.
    fn select_indexed(&mut self, value: Value, def: Def, args: &[Value]) {
        let (mut index, mut defs) =
            (self.in_sgprs(args[1]), SmallVec::<[Def; 2]>::from_elem(def, 1));
        if op::V_MOVRELS_B32.is_available(self.subtarget) {
            index = index.fixed_to(PhysReg::M0);
        } else {
            defs.push(self.function.new_def(RegClass::S1).fixed_to(PhysReg::M0));
        }
        let mut sources = SmallVec::<[Operand; 3]>::from_slice(&[self.in_vgprs(args[0]), index]);
        let mut opcode = op::P_INDEXED_READ;
        if let Some(&written) = args.get(2) {
            sources.push(self.in_vgprs(written));
            (opcode, defs[0]) = (op::P_INDEXED_WRITE, def.tie_to(0));
        }
        self.push(opcode, &defs, &sources).mods.offset = self.dag.node(value).imm as i32;
    }

    /// The longer tuple in which `dwords` already lie in a row, well aligned, and the first one's byte.
    fn run_of_dwords(&self, value: Value, dwords: &[Value]) -> Option<(Value, u32)> {
        let (dag, class) = (self.dag, self.class(value));
        let ([tuple], first) = (dag.as_op(dwords[0], Op::Extract)?, dag.node(dwords[0]).imm);
        let follows = |(index, &dword): (u64, &Value)| {
            dag.as_op(dword, Op::Extract) == Some([tuple]) && dag.node(dword).imm == index
        };
        let is_run = (first..).zip(dwords).all(follows)
            && self.class(tuple).bank == class.bank
            && (4 * first as u32).is_multiple_of(class.alignment(self.subtarget))
            && !self.is_whole_wave(tuple)
            && !self.is_whole_wave(value);
        is_run.then_some((tuple, 4 * first as u32))
    }

    pub fn select_machine(&mut self, value: Value) {
        let mut machine = self.dag.machine(value);
        let (mut old, args) = self.dag.data_args(value).split_at(machine.keeps_old_value.into());
        if machine.form == Form::Dpp16
            && self.has_every_source(value, Dpp16::unpack(machine.modifiers.control))
        {
            machine.modifiers.control =
                Dpp16 { bound_ctrl: true, ..Dpp16::unpack(machine.modifiers.control) }.pack();
            old = &[];
        }
        if !machine.opcode.is_available(self.subtarget) {
            let processor = self.subtarget.name();
            self.refusal = Some(format!("{processor} has no `{}`", machine.opcode));
            return;
        }
        match machine.access {
            Some(access) if access.space != AddressSpace::Lds => {
                return self.select_described_access(value, machine, access);
            }
            Some(access) if machine.opcode.has(Flags::TO_LDS) => {
                return self.select_load_to_lds(machine, access, args);
            }
            _ if machine.opcode == op::EXP => return self.select_export(machine, args),
            _ => {}
        }
        let def = (self.dag.ty(value) != Ty::TOKEN).then(|| self.def(value));
        if let Some(def) = def.filter(|_| machine.opcode.info().format == Format::Global) {
            return self.select_transposing_load(machine.opcode, def, args[0]);
        }
        let sources: SmallVec<[Source; 4]> = match machine.form.is_dpp() {
            true => args.iter().map(|&arg| Source::Operand(self.in_vgprs(arg))).collect(),
            false => args.iter().map(|&arg| Source::Value(arg)).collect(),
        };
        let old = old.first().map(|&old| self.in_vgprs(old));
        self.instruction(machine.opcode, machine.modifiers, def, &sources);
        let second = self.results.get(&(value, 1)).map(|&temp| self.function.operand(temp));
        if let Some(inst) = self.buffer.last_mut() {
            if machine.form != Form::Full {
                inst.form = machine.form;
            }
            if let Some(old) = old {
                inst.defs[0] = inst.defs[0].tie_to(inst.srcs.len() as u8);
                inst.srcs.push(old);
            }
            if let Some((temp, bytes)) = second.and_then(|it| Some((it.temp()?, it.bytes))) {
                inst.defs[1] = Def::from_temp(temp, bytes.into());
            }
            if matches!(inst.opcode, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32) {
                (inst.defs[0], inst.defs[1]) = (inst.defs[0].tie_to(1), inst.defs[1].tie_to(0));
            }
            // A load that transposes, or that reads parameters. Nothing writes those.
            if inst.opcode.info().unit == Unit::Lds
                && inst.opcode.has(Flags::LOADS)
                && inst.access().is_none()
            {
                let (space, invariant) = (AddressSpace::Lds, inst.opcode == op::LDS_PARAM_LOAD);
                inst.payload = Payload::Access(machine.access.unwrap_or(Access {
                    space,
                    invariant,
                    ..Access::default()
                }));
            }
        }
    }

    /// A uniform condition in SCC, to be read before anything else writes SCC.
    pub fn scc(&mut self, condition: Value) -> Operand {
        let node = self.dag.node(condition);
        if node.op.is_compare() && self.is_scalar(condition) && node.block == self.block {
            return self.compare_to_scc(condition);
        }
        let (masks, scc) = (self.masks, self.scc_def());
        let sources = [Source::Value(condition), Source::Operand(masks.exec())];
        self.instruction(masks.and, Modifiers::default(), None, &sources);
        self.add_def(scc)
    }

    pub fn compare_to_scc(&mut self, compare: Value) -> Operand {
        let scc = self.scc_def();
        self.apply_patterns(compare, scc);
        scc.operand().fixed_to(PhysReg::SCC)
    }

    /// Names the SCC that the last instruction writes.
    fn add_def(&mut self, scc: Def) -> Operand {
        self.buffer.last_mut().into_iter().for_each(|inst| inst.defs.push(scc));
        scc.operand().fixed_to(PhysReg::SCC)
    }

    /// The instruction of an inner node, with its result clamped to the range from 0 to 1.
    pub fn clamped(&mut self, def: Def, [inner]: [Source; 1]) {
        self.with_result_modifier(def, inner, |mods| mods.clamp = true);
    }

    /// The instruction of an inner node, with its result scaled as `omod` says.
    pub fn scaled(&mut self, def: Def, [inner, omod]: [Source; 2]) {
        let omod = self.operand(omod).constant().unwrap_or(0);
        self.with_result_modifier(def, inner, |mods| mods.omod = omod as u8);
    }

    fn with_result_modifier(&mut self, def: Def, inner: Source, set: impl Fn(&mut Modifiers)) {
        if let Source::Value(inner) = inner {
            self.apply_patterns(inner, def);
        }
        let Some(mut inst) = self.buffer.pop() else { return };
        // The forms that were chosen to hold a literal have no modifiers.
        let general = match inst.opcode {
            op::V_FMAAK_F32 | op::V_FMAMK_F32 => op::V_FMA_F32,
            op::V_MADAK_F32 | op::V_MADMK_F32 => op::V_MAD_F32,
            other => other,
        };
        if general != inst.opcode || inst.form == Form::E32 {
            inst.opcode = general;
            inst.form = Form::Full;
            self.legalise(inst.opcode, &inst.mods, &mut inst.srcs);
        }
        set(&mut inst.mods);
        self.buffer.push(inst);
    }

    pub fn pair(&mut self, def: Def, halves: [Source; 2]) {
        let halves = halves.map(|half| self.operand(half));
        self.push(op::P_CREATE_VECTOR, &[def], &halves);
    }

    /// The wide multiply-add takes no longer than the product alone. Its high dwords do not matter.
    pub fn low_multiply_add(&mut self, def: Def, [a, b, addend]: [Source; 3]) {
        let addend = self.operand(addend);
        let bank = if self.is_in_vgprs(addend) { Bank::Vector } else { Bank::Scalar };
        let addend = match addend.constant() {
            Some(bits) => Source::Bits(bits as i32 as u64),
            None => Source::Operand(self.joined(bank, &[addend, Operand::undef(4)])),
        };
        let wide = self.instruction(op::V_MAD_U64_U32, Modifiers::default(), None, &[a, b, addend]);
        self.push(op::P_EXTRACT_VECTOR, &[def], &[wide]);
    }

    /// `high * 1 - 0` is `high`, which this instruction rounds into the top of `low`.
    pub fn narrowed_beside(&mut self, def: Def, [low, high]: [Source; 2]) {
        let mods = Modifiers { neg: 0b100, ..Modifiers::default() };
        let sources = [high, Source::Bits(1f32.to_bits().into()), Source::Bits(0), low];
        self.instruction(op::V_FMA_MIXHI_F16, mods, Some(def), &sources);
    }

    pub fn scalar_add64(&mut self, def: Def, sources: [Source; 2]) {
        self.with_carry(def, [op::S_ADD_U32, op::S_ADDC_U32], sources);
    }

    pub fn scalar_sub64(&mut self, def: Def, sources: [Source; 2]) {
        self.with_carry(def, [op::S_SUB_U32, op::S_SUBB_U32], sources);
    }

    pub fn vector_add64(&mut self, def: Def, sources: [Source; 2]) {
        self.with_carry(def, [op::V_ADD_CO_U32, op::V_ADD_CO_CI_U32], sources);
    }

    pub fn vector_sub64(&mut self, def: Def, sources: [Source; 2]) {
        self.with_carry(def, [op::V_SUB_CO_U32, op::V_SUB_CO_CI_U32], sources);
    }

    fn with_carry(&mut self, def: Def, [first, second]: [Opcode; 2], sources: [Source; 2]) {
        let [lows, [a, b]] = [0, 1].map(|dword| sources.map(|source| self.dword(source, dword)));
        let mods = Modifiers::default();
        let low = self.instruction(first, mods, None, &lows);
        let high = if first.info().unit.is_vector_alu() {
            let carry = self.function.new_def(self.masks.class);
            self.buffer.last_mut().into_iter().for_each(|inst| inst.defs[1] = carry);
            self.instruction(second, mods, None, &[a, b, Source::Operand(carry.operand())])
        } else {
            let scc = self.scc_def();
            let carry = self.add_def(scc);
            let high = self.instruction(second, mods, None, &[a, b]);
            self.buffer.last_mut().into_iter().for_each(|inst| inst.srcs.push(carry));
            high
        };
        self.push(op::P_CREATE_VECTOR, &[def], &[low, high]);
    }

    pub fn scaled_signed(&mut self, def: Def, sources: [Source; 2]) {
        self.shifted_into_pair(def, op::S_ASHR_I32, sources);
    }

    pub fn scaled_unsigned(&mut self, def: Def, sources: [Source; 2]) {
        self.shifted_into_pair(def, op::S_LSHR_B32, sources);
    }

    fn shifted_into_pair(&mut self, def: Def, down: Opcode, [dword, amount]: [Source; 2]) {
        let amount = self.operand(amount).constant().unwrap_or(0);
        let halves = [(op::S_LSHL_B32, amount), (down, 32 - amount)].map(|(opcode, amount)| {
            self.instruction(opcode, Modifiers::default(), None, &[dword, Source::Bits(amount)])
        });
        self.push(op::P_CREATE_VECTOR, &[def], &halves);
    }

    pub fn scalar_funnel(&mut self, def: Def, [high, low, amount]: [Source; 3]) {
        let mods = Modifiers::default();
        let halves = [low, high].map(|half| self.operand(half));
        let pair = Source::Operand(self.joined(Bank::Scalar, &halves));
        let amount = match self.operand(amount) {
            amount if amount.temp().is_none() => {
                Operand::c32(amount.constant().unwrap_or(0) as u32 & 31)
            }
            amount => self.compute(op::S_AND_B32, RegClass::S1, &[amount, Operand::c32(31)]),
        };
        let shifted =
            self.instruction(op::S_LSHR_B64, mods, None, &[pair, Source::Operand(amount)]);
        self.push(op::P_EXTRACT_VECTOR, &[def], &[shifted]);
    }

    pub fn scalar_signed_field(&mut self, def: Def, [value, offset, width]: [Source; 3]) {
        let [offset, width] = [offset, width].map(|it| self.operand(it).constant().unwrap_or(0));
        let sources = [value, Source::Bits(offset | width << 16)];
        self.instruction(op::S_BFE_I32, Modifiers::default(), Some(def), &sources);
    }
}
