//! How soon each temporary of one file is needed again, judged by layout order and loops.

use wavec_mir::*;

use crate::edit::Point;
use wavec_mir::Loops;

/// Added for a use that comes only after the loop has ended.
const AFTER_LOOP: u32 = 1 << 28;

pub struct NextUses {
    pub loops: Loops,
    /// Where each temporary is defined.
    pub defs: Vec<Point>,
    /// The positions of each temporary's uses, in order.
    positions: Vec<u32>,
    starts: Vec<u32>,
}

impl NextUses {
    pub fn new(function: &Function, liveness: &Liveness, file: File) -> Self {
        let loops = Loops::new(function, file.is_linear());
        let mut defs = vec![Point::new(BlockId(0), 0); function.temps.len()];
        let mut uses = Vec::new();
        for (id, block) in function.block_ids().zip(&function.blocks) {
            for (index, inst) in block.insts.iter().enumerate() {
                inst.defs
                    .iter()
                    .filter_map(Def::temp)
                    .for_each(|it| defs[it.index()] = Point::new(id, index));
                let sources = inst.srcs.iter().filter(|_| !inst.is_phi()).filter_map(Operand::temp);
                uses.extend(sources.map(|temp| (temp, loops.start(id) + index as u32)));
            }
            uses.extend(liveness.phi_sources(function, id).map(|temp| (temp, loops.end(id) - 1)));
        }
        uses.retain(|&(temp, _)| function.class(temp).file() == file);
        let mut starts = vec![0u32; defs.len() + 1];
        uses.iter().for_each(|(temp, _)| starts[temp.index()] += 1);
        (0..defs.len()).for_each(|temp| starts[temp + 1] += starts[temp]);
        let mut positions = vec![0; uses.len()];
        for &(temp, position) in uses.iter().rev() {
            starts[temp.index()] -= 1;
            positions[starts[temp.index()] as usize] = position;
        }
        NextUses { loops, defs, positions, starts }
    }

    /// The first use at `position` or later.
    fn first_from(&self, temp: Temp, position: u32) -> Option<u32> {
        let uses = &self.positions
            [self.starts[temp.index()] as usize..self.starts[temp.index() + 1] as usize];
        uses.get(uses.partition_point(|&it| it < position)).copied()
    }

    pub fn is_used_from(&self, temp: Temp, position: u32) -> bool {
        self.first_from(temp, position).is_some()
    }

    /// When `temp` is next used, seen from `position` in `block`. A use in the next iteration counts
    /// as if the loop were written out twice.
    pub fn after(&self, temp: Temp, block: BlockId, position: u32) -> u32 {
        let ahead = self.first_from(temp, position);
        let Some(around) = self.loops.around(block).map(|it| self.loops.all[it]) else {
            return ahead.unwrap_or(2 * AFTER_LOOP);
        };
        let (start, end) = (self.loops.start(around.header), self.loops.end(around.latch));
        let is_invariant = self.defs[temp.index()].block < around.header;
        let next_iteration = self.first_from(temp, start).filter(|&it| is_invariant && it < end);
        (ahead.filter(|&it| it < end))
            .or(next_iteration.map(|it| it + (end - start)))
            .unwrap_or(AFTER_LOOP + ahead.unwrap_or(AFTER_LOOP))
    }

    /// The length of the loop around `block` if `temp` is defined before it, and else nothing.
    pub fn length_of_loop_that_keeps(&self, temp: Temp, block: BlockId) -> u32 {
        let around = self.loops.around(block).map(|it| self.loops.all[it]);
        let keeping = around.filter(|it| self.defs[temp.index()].block < it.header);
        keeping.map_or(0, |it| self.loops.end(it.latch) - self.loops.start(it.header))
    }

    /// Whether an answer of [`NextUses::after`] lies beyond the loop that it was asked in.
    pub fn is_after_loop(next_use: u32) -> bool {
        next_use >= AFTER_LOOP
    }
}
