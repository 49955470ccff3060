//! Images, formatted buffers and exports, whose operands have no fixed shape.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{Machine, Ty, Value};
use wavec_mir::{Operand, Payload};
use wavec_target::access::Access;
use wavec_target::image::Image;
use wavec_target::{Flags, Format, PhysReg, Switches, Type};

use crate::selector::Selector;

/// The role of the data, which a load that leaves some of its result alone is tied to.
const DATA: u8 = 3;

impl Selector<'_> {
    pub fn select_described_access(&mut self, value: Value, machine: Machine, access: Access) {
        let (args, info) = (self.dag.data_args(value), machine.opcode.info());
        let mut mods = machine.modifiers;
        let is_image = info.format == Format::Image;
        let has_status =
            mods.switches.contains(Switches::TFE) || is_image && Image::unpack(mods.control).lwe;
        let has_data = info.has(Flags::STORES) || info.tied.is_some() || has_status;
        let data = has_data.then(|| self.in_vgprs(args[if is_image { 2 } else { 3 }]));
        let sources: SmallVec<[Operand; 8]> = if is_image {
            let has_sampler = info.srcs().get(2).is_some_and(|it| it.ty != Type::Absent);
            if args[..2].iter().any(|&it| self.dag.is_divergent(it)) {
                self.refusal = Some("the descriptor or sampler differs between lanes".into());
            }
            let sampler = if has_sampler { self.in_sgprs(args[1]) } else { Operand::OFF };
            let roles = [
                self.in_vgprs(args[3]),
                self.in_sgprs(args[0]),
                sampler,
                data.unwrap_or(Operand::OFF),
            ];
            roles.into_iter().chain(args[4..].iter().map(|&it| self.in_vgprs(it))).collect()
        } else {
            self.buffer_address(&args[..3], &mut mods).into_iter().chain(data).collect()
        };
        let def = match self.dag.ty(value) {
            Ty::TOKEN => None,
            _ if info.has(Flags::ATOMIC) => self.def_if_used(value),
            _ if has_status => Some(self.def(value).tie_to(DATA)),
            _ => Some(self.def(value)),
        };
        let inst = self.push(machine.opcode, def.as_slice(), &sources);
        (inst.mods, inst.payload) = (mods, Payload::Access(access));
    }

    pub fn select_export(&mut self, machine: Machine, args: &[Value]) {
        let (mut mods, mut sources): (_, SmallVec<[Operand; 5]>) = (machine.modifiers, smallvec![]);
        let enabled = std::mem::take(&mut mods.control);
        for (index, &value) in args[..4].iter().enumerate() {
            let is_same = |&earlier: &usize| args[earlier] == value && enabled >> earlier & 1 != 0;
            sources.push(match (0..index).find(is_same) {
                _ if enabled >> index & 1 == 0 => Operand::OFF,
                Some(earlier) => sources[earlier],
                None => self.in_vgprs(value),
            });
        }
        sources.extend(args.get(4).map(|&row| self.in_sgprs(row).fixed_to(PhysReg::M0)));
        self.push(machine.opcode, &[], &sources).mods = mods;
    }
}
