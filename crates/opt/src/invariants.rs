//! Moves constants and scalars into registers before a loop and not in it, a few for each loop.
//!
//! The DAG has hoisted all else. These moves only appear in selection, where an instruction cannot
//! read a source as it is.

use wavec_mir::{Function, Inst, Loops, Operand, OperandKind, Temp};
use wavec_target::op;

/// The registers that one loop may take for this. Vector ones can cost occupancy.
const MOST_SCALARS: u32 = 20;
const MOST_VECTORS: u32 = 5;

/// A loop that the walk is in.
struct Open {
    preheader: usize,
    header: usize,
    last: usize,
    /// What has moved to the preheader, and the scalar and vector registers that it takes.
    hoisted: Vec<Inst>,
    taken: [u32; 2],
}

pub fn hoist(function: &mut Function) {
    if function.blocks.iter().all(|block| block.loop_depth == 0) {
        return;
    }
    let homes = homes(function);
    let mut renamed: Vec<Temp> = (0..function.temps.len() as u32).map(Temp).collect();
    let mut nest: Vec<Open> = Vec::new();
    let mut loops = Loops::new(function, true).all.into_iter().peekable();
    for index in 0..function.blocks.len() {
        let block = &mut function.blocks[index];
        if let Some(found) = loops.next_if(|it| it.header.index() == index)
            && let [entry, _] = block.linear_preds[..]
            && block.logical_preds.first() == Some(&entry)
        {
            let (preheader, last) = (entry.index(), found.latch.index());
            nest.push(Open { preheader, header: index, last, hoisted: Vec::new(), taken: [0; 2] });
        }
        block.insts.retain_mut(|inst| {
            for source in &mut inst.srcs {
                source.temp().into_iter().for_each(|it| source.set_temp(renamed[it.index()]));
            }
            let (Some(inner), [def]) = (nest.last_mut(), &inst.defs[..]) else { return true };
            let is_move = matches!(inst.opcode, op::P_PARALLELCOPY | op::P_CREATE_VECTOR);
            let Some(temp) = def.temp().filter(|it| is_move && !homes[it.index()].is_bound) else {
                return true;
            };
            let is_invariant = |source: &Operand| match source.temp() {
                Some(it) => {
                    function.temps[it.index()].is_scalar() && homes[it.index()].block < inner.header
                }
                None => source.constant().is_some() || source.kind == OperandKind::Undef,
            };
            let class = function.temps[temp.index()];
            if def.fixed || class.linear_vgpr || !inst.srcs.iter().all(is_invariant) {
                return true;
            }
            let same = inner.hoisted.iter().filter(|it| it.srcs == inst.srcs);
            let mut results = same.filter_map(|it| it.defs[0].temp());
            if let Some(earlier) = results.find(|it| function.temps[it.index()] == class) {
                renamed[temp.index()] = earlier;
                return false;
            }
            let (bank, most) =
                if class.is_scalar() { (0, MOST_SCALARS) } else { (1, MOST_VECTORS) };
            let fits = inner.taken[bank] + class.dwords() <= most;
            if fits {
                inner.taken[bank] += class.dwords();
                inner.hoisted.push(inst.clone());
            }
            !fits
        });
        while let Some(done) = nest.pop_if(|inner| inner.last <= index) {
            let preheader = &mut function.blocks[done.preheader];
            let end = preheader.end_of_body();
            preheader.insts.splice(end..end, done.hoisted);
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Home {
    block: usize,
    /// A reader overwrites it or needs it in a certain place, so it would be copied in the loop anyway.
    pub is_bound: bool,
}

pub(crate) fn homes(function: &Function) -> Vec<Home> {
    let mut homes = vec![Home::default(); function.temps.len()];
    for (block, inst) in function
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(index, it)| it.insts.iter().map(move |inst| (index, inst)))
    {
        inst.defs
            .iter()
            .filter_map(|def| def.temp())
            .for_each(|it| homes[it.index()].block = block);
        let tied = inst.defs.first().and_then(|_| inst.tied_source(0));
        for (index, source) in inst.srcs.iter().enumerate() {
            if let Some(temp) = source.temp() {
                homes[temp.index()].is_bound |=
                    source.fixed || inst.opcode.is_pseudo() || tied == Some(index);
            }
        }
    }
    homes
}
