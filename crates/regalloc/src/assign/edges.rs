//! The ends of blocks: the registers that a block starts with, its phis, and the moves on edges.

use wavec_mir::*;
use wavec_target::op;

use super::{Assigner, Place};
use crate::Error;
use crate::copy::Shuffle;
use crate::edit::Point;

/// The files of the logical graph, then of the linear one.
const FILES: [[File; 2]; 2] =
    [[File::Vector, File::Accumulator], [File::Scalar, File::LinearVector]];

/// Where temporaries are at the ends of blocks, for each graph. Most temporaries stay at *home*, the
/// first place that they were given, so only the others are listed.
pub struct Snapshots {
    places: Vec<(Temp, u16)>,
    exits: Vec<[(u32, u32); 2]>,
    /// For blocks with several predecessors only.
    entries: Vec<[(u32, u32); 2]>,
}

impl Snapshots {
    pub fn new(blocks: usize) -> Self {
        let none = vec![[(0, 0); 2]; blocks];
        Snapshots { places: Vec::new(), exits: none.clone(), entries: none }
    }

    fn get(&self, (start, end): (u32, u32)) -> &[(Temp, u16)] {
        &self.places[start as usize..end as usize]
    }
}

impl Assigner<'_> {
    fn graphs_of(&self, id: BlockId) -> impl Iterator<Item = bool> + use<> {
        (usize::from(!self.function.block(id).logical)..2).map(|graph| graph == 1)
    }

    fn snapshot(&mut self, linear: bool) -> (u32, u32) {
        let (list, places) = (&mut self.snapshots.places, &self.places);
        let start = list.len() as u32;
        for file in
            FILES[usize::from(linear)].into_iter().filter(|_| self.has_moved[usize::from(linear)])
        {
            self.banks[file as usize].file.for_each_temp(|temp| {
                let Place { now, home } = places[temp.index()];
                list.extend((now != home).then_some((temp, now)));
            });
        }
        list[start as usize..].sort_unstable();
        (start, list.len() as u32)
    }

    /// Puts what `id` needs of `pred` back where `pred` left it. `phi_sources` are those on this edge.
    fn recall_exit(
        &mut self,
        pred: BlockId,
        id: BlockId,
        linear: bool,
        phi_sources: impl Iterator<Item = Temp>,
    ) {
        if self.has_moved[usize::from(linear)] {
            let places = &mut self.places;
            let needed = self.liveness.live_in_on(id, linear).chain(phi_sources);
            needed.for_each(|temp| places[temp.index()].now = places[temp.index()].home);
            let moved = self.snapshots.get(self.snapshots.exits[pred.index()][usize::from(linear)]);
            moved.iter().for_each(|&(temp, address)| places[temp.index()].now = address);
        }
    }

    /// Whether the next block of a graph can only be reached from `id`, and follows it there.
    fn runs_straight_on(&self, id: BlockId, linear: bool) -> bool {
        let function = &*self.function;
        function.block(id).only_succ(linear).is_some_and(|next| {
            next.0 == id.0 + 1 && function.block(next).preds_in(linear).len() == 1
        })
    }

    /// Whether the block that was left last already has the registers as `id` needs them.
    fn is_unchanged(&self, id: BlockId, linear: bool) -> bool {
        let last = self.function.block(self.last_left[usize::from(linear)]);
        let is_same = |&succ: &BlockId| {
            self.liveness.has_same_live_in(succ, id, linear)
                && self.function.block(succ).phis().is_empty()
        };
        let succs = last.succs_in(linear);
        // The phis of `id` itself are out of the function just now.
        let feeds_own_phis =
            succs.contains(&id) && self.function.block(id).preds_in(linear).len() > 1;
        !self.has_moved[usize::from(linear)]
            && !succs.is_empty()
            && !feeds_own_phis
            && succs.iter().all(is_same)
    }

    pub(super) fn leave_block(&mut self, id: BlockId) {
        for linear in self.graphs_of(id) {
            self.last_left[usize::from(linear)] = id;
            if !self.function.block(id).succs_in(linear).is_empty()
                && !self.runs_straight_on(id, linear)
            {
                self.snapshots.exits[id.index()][usize::from(linear)] = self.snapshot(linear);
            }
        }
    }

    pub(super) fn enter_block(&mut self, id: BlockId, phis: &mut [Inst]) -> Result<(), Error> {
        for linear in self.graphs_of(id) {
            let preds = self.function.block(id).preds_in(linear);
            // Moves are best left to edges that are nearly empty.
            let forward = preds.iter().copied().enumerate().filter(|&(_, pred)| pred < id);
            let Some((edge, pred)) = forward
                .max_by_key(|&(_, pred)| (self.function.block(pred).insts.len().min(4), pred))
            else {
                continue;
            };
            let is_merge = preds.len() > 1;
            if !self.runs_straight_on(pred, linear) && !self.is_unchanged(id, linear) {
                self.recall_exit(pred, id, linear, sources_on(phis, edge, linear));
                FILES[usize::from(linear)]
                    .iter()
                    .for_each(|&file| self.banks[file as usize].file.clear());
                let Self { liveness, function, banks, places, .. } = self;
                liveness.live_in_on(id, linear).for_each(|temp| {
                    let class = function.class(temp);
                    banks[class.file() as usize].file.occupy(
                        temp,
                        places[temp.index()].now.into(),
                        class.bytes.into(),
                    );
                });
            }
            if is_merge {
                self.place_phis(phis, edge, linear)?;
                self.snapshots.entries[id.index()][usize::from(linear)] = self.snapshot(linear);
            }
        }
        Ok(())
    }

    /// Places the phis of one graph. The registers are as they were at the end of edge `edge`.
    fn place_phis(&mut self, phis: &mut [Inst], edge: usize, linear: bool) -> Result<(), Error> {
        let is_wanted = |phi: &&Inst| is_live_phi(phi, linear);
        if !phis.iter().any(|phi| is_wanted(&phi)) {
            return Ok(());
        }
        let mut waiting: Vec<_> = (phis.iter().filter(is_wanted))
            .filter_map(|phi| {
                Some((phi.defs[0].temp()?, phi.srcs[edge].temp().map(|it| self.address(it))))
            })
            .collect();
        // Where the other edges bring constants, only this one can save a copy.
        let has_one_temp =
            |phi: &&Inst| phi.srcs.iter().filter(|it| it.temp().is_some()).count() == 1;
        let mut followers: Vec<Temp> = phis
            .iter()
            .filter(is_wanted)
            .filter(has_one_temp)
            .filter_map(|phi| phi.defs[0].temp())
            .collect();
        followers.sort_unstable();
        let all: Vec<Temp> = waiting.iter().map(|&(temp, _)| temp).collect();
        waiting.sort_by_key(|&(temp, _)| {
            std::cmp::Reverse(self.class(self.affinities.hints[temp.index()].leader).bytes)
        });
        // First those that save a copy, so that no other takes their place.
        for round in 0..4 {
            waiting.retain(|&(temp, source)| {
                let hint = &self.affinities.hints[temp.index()];
                let is_part = self.class(hint.leader).bytes > self.class(temp).bytes;
                let place = match round {
                    0 => source.filter(|&it| {
                        followers.binary_search(&temp).is_ok() && self.fits(temp, it, true)
                    }),
                    1 => self.place_in_group(temp, true),
                    2 => source.filter(|&it| !is_part && self.fits(temp, it, true)),
                    _ => self.choose(temp, true, source.filter(|_| !is_part)),
                };
                if let Some(address) = place {
                    self.occupy(temp, address);
                    self.settle_in_group(temp);
                }
                place.is_none()
            });
        }
        if !waiting.is_empty() {
            let defs: Vec<Def> = waiting
                .iter()
                .map(|&(it, _)| Def::from_temp(it, self.class(it).bytes.into()))
                .collect();
            self.repack(&mut Inst::new(op::P_PHI, &defs, &[]))?;
            // The edges will make these moves.
            self.moves.clear();
        }
        let results = phis.iter_mut().flat_map(|phi| &mut phi.defs);
        let mut placed = all.iter().peekable();
        for def in results {
            if let Some(&temp) = placed.next_if(|&&temp| def.temp() == Some(temp)) {
                def.reg = self.reg(temp);
            }
        }
        Ok(())
    }

    /// Lists the moves that bring each predecessor's registers into line with its successor's.
    pub(super) fn resolve_edges(&mut self) {
        for id in self.function.block_ids() {
            for linear in self.graphs_of(id) {
                let preds = self.function.block(id).preds_in(linear).len();
                for edge in (0..preds).filter(|_| preds > 1) {
                    self.resolve_edge(id, edge, linear);
                }
            }
        }
    }

    fn resolve_edge(&mut self, id: BlockId, edge: usize, linear: bool) {
        let pred = self.function.block(id).preds_in(linear)[edge];
        let mut insts = std::mem::take(&mut self.function.block_mut(id).insts);
        self.recall_exit(pred, id, linear, sources_on(&insts, edge, linear));
        let mut moves = Vec::new();
        let phis = insts.iter_mut().take_while(|inst| inst.is_phi());
        for phi in phis.filter(|phi| is_live_phi(phi, linear)) {
            let (mut def, source) = (phi.defs[0], &mut phi.srcs[edge]);
            if let Some(temp) = source.temp() {
                source.reg = self.reg(temp);
            }
            def.keeps_rest = true;
            if source.kind != OperandKind::Undef && source.register() != Some(def.reg) {
                moves.push((def, *source));
            }
        }
        self.function.block_mut(id).insts = insts;
        let entry = self.snapshots.get(self.snapshots.entries[id.index()][usize::from(linear)]);
        for temp in
            self.liveness.live_in_on(id, linear).take_while(|_| self.has_moved[usize::from(linear)])
        {
            let Place { now, home } = self.places[temp.index()];
            let wanted =
                entry.binary_search_by_key(&temp, |it| it.0).map_or(home, |index| entry[index].1);
            if now != wanted {
                moves.push(self.move_of(temp, self.function.operand(temp), wanted.into()));
            }
        }
        if !moves.is_empty() {
            let point = Point::end_of(self.function, pred, linear);
            self.shuffles.push(Shuffle { point, moves });
        }
    }
}

fn is_live_phi(inst: &Inst, linear: bool) -> bool {
    (inst.opcode == op::P_LINEAR_PHI) == linear && !inst.defs[0].dead
}

/// The temporaries that the phis at the start of `insts` read on one edge.
fn sources_on(insts: &[Inst], edge: usize, linear: bool) -> impl Iterator<Item = Temp> {
    let phis = insts.iter().take_while(|inst| inst.is_phi());
    phis.filter(move |phi| is_live_phi(phi, linear)).filter_map(move |phi| phi.srcs[edge].temp())
}
