//! The instructions at which values meet fixed registers: entry, return, calls and inline assembly.

use smallvec::SmallVec;
use wavec_dag::{Interface, Op, Place, Value};
use wavec_mir::{Def, Operand, Payload, RegClass};
use wavec_target::{Bank, op};

use crate::selector::Selector;

impl Selector<'_> {
    pub fn select_entry(&mut self) {
        let dag = self.dag;
        let inputs = dag.values().filter(|&value| dag.op(value) == Op::Input);
        let placed = |value| {
            let place = dag.interface.inputs[dag.node(value).imm as u32 as usize];
            Some(self.def_if_used(value)?.fixed_to(place.reg?))
        };
        let defs: SmallVec<[Def; 8]> = inputs.filter_map(placed).collect();
        self.push(op::P_STARTPGM, &defs, &[]).mods.imm = dag.interface.starts_with_quads.into();
    }

    pub fn select_return(&mut self, values: &[Value]) {
        let interface = &self.dag.interface;
        let sources = self.placed(values, &interface.outputs);
        let opcode = match interface {
            Interface { falls_through: true, .. } => op::P_FALL_THROUGH,
            Interface { is_entry_point: true, .. } => op::S_ENDPGM,
            _ => op::P_RETURN,
        };
        self.push(opcode, &[], &sources);
    }

    pub fn select_site(&mut self, value: Value) {
        let node = self.dag.node(value);
        let site = &self.dag.interface.sites[node.imm as usize];
        let is_call = node.op == Op::Call;
        if is_call && self.dag.is_divergent(self.dag.arg(value, 1)) {
            self.refusal = Some("the callee differs between lanes".into());
        }
        let sources = self.placed(self.dag.data_args(value), &site.operands);
        let (mut defs, mut from_accumulators) = (SmallVec::<[Def; 8]>::new(), Vec::new());
        for (index, place) in (0..).zip(&site.results) {
            let class = RegClass::new(place.bank, 4 * place.dwords);
            let def = match self.results.get(&(value, index)) {
                Some(&temp) if place.bank == Bank::Accumulator => {
                    let own = self.function.new_def(class);
                    from_accumulators.push((Def::from_temp(temp, class.bytes.into()), own));
                    own
                }
                Some(&temp) => Def::from_temp(temp, class.bytes.into()),
                None => self.function.new_def(class),
            };
            let mut def = place.reg.map_or(def, |reg| def.fixed_to(reg));
            // Assembly may write a result, or a clobber, before it has read its inputs.
            def.early_clobber = !is_call && !site.operands.iter().any(|it| it.overlaps(place));
            defs.push(def);
        }
        for &(result, operand) in &site.ties {
            defs[result].early_clobber = false;
            defs[result] = defs[result].tie_to(operand as u8);
        }
        let opcode = if is_call { op::P_CALL } else { op::P_INLINE_ASM };
        let is_assembly = opcode == op::P_INLINE_ASM;
        self.push(opcode, &defs, &sources).payload =
            if is_assembly { Payload::Assembly(site.text) } else { Payload::None };
        from_accumulators.into_iter().for_each(|(def, own)| self.copy(def, own.operand()));
    }

    fn placed(&mut self, values: &[Value], places: &[Place]) -> Vec<Operand> {
        let place = |(&value, place): (&Value, &Place)| {
            let operand = match place.bank {
                _ if place.dwords == 0 => self.whole(value),
                Bank::Scalar => self.in_sgprs(value),
                Bank::Vector => self.in_vgprs(value),
                Bank::Accumulator => {
                    let source = self.in_vgprs(value);
                    let own = self.function.new_def(RegClass::new(place.bank, 4 * place.dwords));
                    self.copy(own, source);
                    own.operand()
                }
            };
            place.reg.map_or(operand, |reg| operand.fixed_to(reg))
        };
        values.iter().zip(places).map(place).collect()
    }
}
