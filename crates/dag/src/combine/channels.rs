//! Reads only those channels of an image that something uses.

use smallvec::SmallVec;
use wavec_target::image::Image;
use wavec_target::{Flags, Format, Switches};

use crate::rule::{Rewrite, rule};
use crate::{Dag, Op, Ty, Visit};

pub(super) fn narrow(dag: &mut Dag, visit: &mut Visit) -> Option<Rewrite> {
    let (mut machine, ty) = (dag.machine_at(visit.node.imm), visit.node.ty);
    let image = Image::unpack(machine.modifiers.control);
    let has_status = machine.modifiers.switches.contains(Switches::TFE) || image.lwe;
    let is_fixed = has_status || image.d16 || machine.opcode.has(Flags::GATHERS);
    let has_dword_each = machine.opcode.info().format == Format::Image && !is_fixed;
    let demanded = visit.usage.demanded(visit.value);
    let is_used = |&dword: &u32| match ty.is_tuple() {
        true => demanded >> dword & 1 != 0,
        false => (demanded >> (32 * dword)) as u32 != 0,
    };
    let used: SmallVec<[u32; 4]> = (0..ty.dword_count()).filter(is_used).collect();
    if !has_dword_each || used.is_empty() || used.len() as u32 == ty.dword_count() {
        return None;
    }
    let channels = (0..4).filter(|channel| image.dmask >> channel & 1 != 0).zip(0..);
    let dmask = channels.filter(|(_, dword)| is_used(dword)).map(|(it, _)| 1 << it).sum();
    machine.modifiers.control = Image { dmask, ..image }.pack();
    let fetch = dag.machine_node(Op::Fetch, Ty::dwords(used.len() as u32), visit.args, machine);
    visit.chain = Some(fetch);
    let mut dwords = SmallVec::<[_; 4]>::from_elem(dag.undef(Ty::I32), ty.dword_count() as usize);
    for (&old, new) in used.iter().zip(dag.dwords(fetch)) {
        dwords[old as usize] = new;
    }
    rule!("fewer-channels", dag.build(&dwords))
}
