//! A coarse picture of demand along a function, and of where each temporary lives in it.

use std::ops::Range;

use wavec_mir::*;

use wavec_mir::Loops;

/// The function is cut into at most this many equal stretches, so that a query takes bounded time.
const MAX_STRETCHES: u32 = 128;

pub struct Profile {
    pub loops: Loops,
    /// For each temporary, the position of its definition, and the last at which it is needed.
    pub lives: Vec<(u32, u32)>,
    /// The most that any point of each stretch needs.
    pub demands: Vec<Demand>,
    stride: u32,
}

impl Profile {
    pub fn new(function: &Function, liveness: &Liveness) -> Self {
        let loops = Loops::new(function, true);
        let count = loops.start(BlockId(function.blocks.len() as u32));
        let stride = count.div_ceil(MAX_STRETCHES).max(1);
        let mut demands = vec![Demand::default(); (count / stride + 1) as usize];
        let mut lives = vec![(0, 0); function.temps.len()];
        for (id, block) in function.block_ids().zip(&function.blocks) {
            let mut demand = liveness.demand(id).start;
            let read = |lives: &mut [(u32, u32)], temp: Temp, position| {
                let (start, end) = &mut lives[temp.index()];
                *end = loops.needed_until(*start, id, position).max(*end);
            };
            for (inst, position) in block.insts.iter().zip(loops.start(id)..) {
                if !inst.is_phi() {
                    let effect = function.inst_demand(inst);
                    let most = &mut demands[(position / stride) as usize];
                    *most = most.max(demand + effect.peak);
                    demand += effect.change;
                    for temp in inst.srcs.iter().filter_map(Operand::temp) {
                        read(&mut lives, temp, position);
                    }
                }
                for temp in inst.defs.iter().filter_map(Def::temp) {
                    lives[temp.index()] = (position, position);
                }
            }
            liveness.phi_sources(function, id).for_each(|it| read(&mut lives, it, loops.end(id)));
        }
        Profile { loops, lives, demands, stride }
    }

    /// The stretches that the positions from `start` to `end` reach into.
    pub fn touched(&self, (start, end): (u32, u32)) -> Range<usize> {
        (start / self.stride) as usize..(end / self.stride) as usize + 1
    }

    /// Those that they cover.
    pub fn covered(&self, (start, end): (u32, u32)) -> Range<usize> {
        let first = (start / self.stride) as usize + 1;
        first..first.max((end / self.stride) as usize)
    }

    pub fn most(&self, stretches: Range<usize>, file: File) -> i32 {
        self.demands[stretches].iter().map(|demand| demand[file]).max().unwrap_or(0)
    }

    pub fn add(&mut self, stretches: Range<usize>, file: File, change: i32) {
        self.demands[stretches].iter_mut().for_each(|demand| demand[file] += change);
    }
}
