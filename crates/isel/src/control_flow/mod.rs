//! Puts the blocks of any reducible CFG in a row and gives each its exec mask.
//!
//! The wave visits blocks in their order. Lanes that take an edge wait at its target, and the wave
//! always goes on to the first block at which lanes may be waiting; so a uniform branch stays a
//! scalar branch, and lanes meet again as early as they can. Lanes that leave a divergent loop wait
//! until no lane is left in it.
//!
//! The masks of waiting lanes, and the values that they bring to scalar and mask phis, travel along
//! each linear edge in a list. Where linear edges meet, what differs between their lists becomes a
//! phi, so scalar SSA needs no repair afterwards. Where a list would grow long, `tickets` takes over.

mod edges;
mod joins;
mod shape;
mod tickets;
mod waiting;

use std::collections::BTreeSet;

use wavec_dag::{self as dag, Cfg, Exit};
use wavec_mir::{Block, BlockId, Def, Function, Inst, Masks, Operand, make_room};
use wavec_target::{Flags, Opcode, op};

use self::shape::Shape;
use self::waiting::{List, Lists, Stop};
use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PhiKind {
    /// It has one value for the whole wave, which may be a linear VGPR.
    Scalar,
    /// Each lane has its own bit, in a scalar register.
    Mask,
    Vector,
}

pub(crate) struct Phi {
    pub def: Def,
    pub kind: PhiKind,
    /// In block order.
    pub incoming: Vec<(dag::BlockId, Operand)>,
}

impl Phi {
    fn from(&self, block: dag::BlockId) -> Operand {
        let found = self.incoming.binary_search_by_key(&block, |&(from, _)| from);
        found.map_or(Operand::undef(self.def.bytes.into()), |index| self.incoming[index].1)
    }
}

#[derive(Default)]
pub(crate) struct SelectedBlock {
    pub insts: Vec<Inst>,
    pub phis: Vec<Phi>,
    /// A lane mask for a divergent branch; SCC for a uniform one.
    pub condition: Option<Operand>,
}

/// A linear edge that waits for its target to be made.
#[derive(Clone, Copy)]
struct Arrival {
    from: BlockId,
    /// Its first entry is the target's, unless that is crowded.
    list: List,
    tickets: Option<Operand>,
    exec: Exec,
}

/// What the exec mask means to the target of a linear edge.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exec {
    /// Its lanes are on their way there, and there is at least one.
    Bound,
    BoundIfAny,
    Unrelated,
}

/// What has been made of a block of the logical CFG.
#[derive(Clone, Default)]
struct Placed {
    body: Option<BlockId>,
    /// The block whose last change of exec narrows it for this block's branch.
    narrowed_in: Option<(BlockId, usize)>,
    /// The logical edges into it: their sources before and after linearisation.
    edges: Vec<(dag::BlockId, BlockId)>,
}

struct Lineariser<'a> {
    cfg: &'a Cfg,
    shape: Shape,
    selected: Vec<SelectedBlock>,
    function: &'a mut Function,
    masks: Masks,
    lists: Lists,
    /// The crowded blocks ahead at which lanes may be waiting, on any path.
    crowds: BTreeSet<Stop>,
    /// The tickets as they are at the point being made, if any block takes them.
    tickets: Option<Operand>,
    arrivals: Vec<Vec<Arrival>>,
    placed: Vec<Placed>,
    /// The block being placed.
    current: dag::BlockId,
    /// The loop depth of new blocks.
    depth: u32,
    error: Option<Error>,
}

pub(crate) fn linearise(
    cfg: &Cfg,
    mut selected: Vec<SelectedBlock>,
    function: &mut Function,
) -> Result<(), Error> {
    selected.iter_mut().for_each(|block| block.phis.sort_by_key(|phi| phi.kind));
    function.blocks.reserve(4 * cfg.blocks.len() - 3);
    let mut lineariser = Lineariser {
        cfg,
        shape: Shape::new(cfg),
        selected,
        masks: Masks::new(&function.subtarget),
        function,
        lists: Lists::default(),
        crowds: BTreeSet::new(),
        tickets: None,
        arrivals: vec![Vec::new(); 2 * cfg.blocks.len()],
        placed: vec![Placed::default(); cfg.blocks.len()],
        current: dag::BlockId::ENTRY,
        depth: 0,
        error: None,
    };
    lineariser.prepare_crowded_blocks();
    cfg.ids().for_each(|block| lineariser.place(block));
    lineariser.finish();
    lineariser.error.map_or(Ok(()), Err)
}

impl Lineariser<'_> {
    fn place(&mut self, block: dag::BlockId) {
        (self.current, self.depth) = (block, self.cfg.loop_depth(block));
        let (body, list) = self.enter(block);
        self.placed[block.index()].body = Some(body);
        let mut insts = std::mem::take(&mut self.selected[block.index()].insts);
        if !self.insts(body).is_empty() {
            insts.splice(0..0, self.insts(body).drain(..));
        }
        *self.insts(body) = insts;
        let condition = self.selected[block.index()].condition.unwrap_or(Operand::OFF);
        match self.cfg.block(block).exit {
            Exit::Return if self.first_stop(list).is_some() => self.fail("lanes wait at a return"),
            Exit::Return => {}
            Exit::Jump(target) => self.jump(block, target, body, list),
            Exit::Branch { taken, not_taken, divergent: false } => {
                self.uniform_branch(block, [taken, not_taken], condition, body, list);
            }
            Exit::Branch { taken, not_taken, divergent: true } => {
                self.divergent_branch(block, [taken, not_taken], condition, body, list);
            }
        }
        self.leave_loop(block);
    }

    /// Adds the logical edges and the vector phis, now that every block exists, and the jumps.
    fn finish(&mut self) {
        for (placed, selected) in self.placed.iter().zip(&self.selected) {
            let Some(body) = placed.body else { continue };
            placed.edges.iter().for_each(|&(_, from)| self.function.add_logical_edge(from, body));
            let is_join = placed.edges.len() > 1;
            let opcode = if is_join { op::P_PHI } else { op::P_PARALLELCOPY };
            let first = selected.phis.partition_point(|phi| phi.kind != PhiKind::Vector);
            let phis = selected.phis[first..].iter().map(|phi| {
                let mut inst = Inst::new(opcode, &[phi.def], &[]);
                inst.srcs.extend(placed.edges.iter().map(|&(from, _)| phi.from(from)));
                inst
            });
            if phis.len() != 0 {
                let insts = &mut self.function.block_mut(body).insts;
                let position = insts.iter().take_while(|inst| inst.is_phi()).count();
                make_room(insts, phis.len() + 1);
                insts.splice(position..position, phis);
            }
        }
        for block in &mut self.function.blocks {
            if !block.insts.last().is_some_and(|last| last.opcode.has(Flags::BRANCH)) {
                // Only a loop that no lane ever leaves has a way out that leads nowhere.
                let opcode =
                    if block.linear_succs.is_empty() { op::S_ENDPGM } else { op::P_BRANCH };
                make_room(&mut block.insts, 1);
                block.insts.push(Inst::new(opcode, &[], &[]));
            }
        }
    }

    fn fail(&mut self, what: &str) {
        let message = format!("internal error in control flow: {what}");
        self.error.get_or_insert(Error { loc: u32::MAX, message });
    }

    /// A new block at the end, entered from `from`.
    fn new_block(&mut self, logical: bool, from: impl IntoIterator<Item = BlockId>) -> BlockId {
        let id = BlockId(self.function.blocks.len() as u32);
        self.function.blocks.push(Block { logical, loop_depth: self.depth, ..Block::default() });
        from.into_iter().for_each(|from| self.function.add_linear_edge(from, id));
        id
    }

    fn insts(&mut self, block: BlockId) -> &mut Vec<Inst> {
        &mut self.function.block_mut(block).insts
    }

    fn push(&mut self, block: BlockId, opcode: Opcode, defs: &[Def], sources: &[Operand]) {
        // The branch that ends the block comes later.
        make_room(self.insts(block), if opcode.has(Flags::BRANCH) { 1 } else { 2 });
        self.insts(block).push(Inst::new(opcode, defs, sources));
    }

    /// A new lane mask that one instruction computes.
    fn mask(&mut self, block: BlockId, opcode: Opcode, sources: &[Operand]) -> Operand {
        let def = self.function.new_def(self.masks.class);
        self.push(block, opcode, &[def], sources);
        def.operand()
    }

    /// The phis of a block whose values travel in lists. They come before its vector phis.
    fn linear_phis(&self, stop: Stop) -> &[Phi] {
        let phis = stop.block().map_or(&[][..], |block| &self.selected[block.index()].phis);
        &phis[..phis.partition_point(|phi| phi.kind != PhiKind::Vector)]
    }

    /// Where all the lanes of the current loop go, if they are counted once, on their way in.
    fn counted_exit(&self) -> Option<dag::BlockId> {
        match self
            .loop_at(self.current)
            .map(|(index, _, divergent)| (&self.shape.exits[index][..], divergent))?
        {
            (&[only], true) if !self.shape.rejoins[only.index()] => Some(only),
            _ => None,
        }
    }

    /// The loop whose header or latch `block` is, and whether it is divergent.
    fn loop_at(&self, block: dag::BlockId) -> Option<(usize, &dag::Loop, bool)> {
        let index = self.cfg.block(block).inner_loop? as usize;
        Some((index, &self.cfg.loops[index], self.shape.divergent[index]))
    }
}
