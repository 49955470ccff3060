//! Lets readers use the original of a copy, of a phi with one value, and of a part of a tuple that
//! was just made; and lets nearby readers share one move into a register.
//!
//! The instructions that this leaves unused stay until dead code is removed.

use rustc_hash::FxHashMap;
use wavec_mir::{Function, Inst, Operand, RegClass, Temp};
use wavec_target::{Opcode, op};

/// A move that is further back than this is made again, which keeps its register free in between.
const SHARING_DISTANCE: usize = 96;

struct Forwarder {
    /// What each temporary is to be read as.
    originals: Vec<Temp>,
    /// Those that must get a particular register are better off with a move of their own.
    placed: Vec<bool>,
    /// The block and position of each `p_create_vector`.
    tuples: FxHashMap<Temp, (usize, usize)>,
    /// The result of each move, and the block and position where it was last wanted.
    moves: FxHashMap<Move, (Temp, usize, usize)>,
}

/// An opcode, the result's class, the source and the offset in it.
type Move = (Opcode, RegClass, Operand, i32);

pub fn forward(function: &mut Function) {
    let mut pass = Forwarder {
        originals: (0..function.temps.len() as u32).map(Temp).collect(),
        placed: vec![false; function.temps.len()],
        tuples: FxHashMap::default(),
        moves: FxHashMap::default(),
    };
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        let placed = inst.srcs.iter().filter(|source| source.fixed || inst.is_phi());
        placed.filter_map(Operand::temp).for_each(|temp| pass.placed[temp.index()] = true);
    }
    for block in 0..function.blocks.len() {
        for position in 0..function.blocks[block].insts.len() {
            pass.rename(&mut function.blocks[block].insts[position]);
            let inst = &function.blocks[block].insts[position];
            if let [def] = inst.defs[..]
                && let Some(temp) = def.temp().filter(|_| !def.fixed)
                && let Some(original) = pass.original(function, temp, block, position)
            {
                pass.originals[temp.index()] = original;
            }
        }
    }
    // A loop's phis read what comes after them.
    for block in &mut function.blocks {
        block.insts.iter_mut().take_while(|inst| inst.is_phi()).for_each(|phi| pass.rename(phi));
    }
}

impl Forwarder {
    fn rename(&self, inst: &mut Inst) {
        for source in &mut inst.srcs {
            if let Some(temp) = source.temp() {
                source.set_temp(self.originals[temp.index()]);
            }
        }
    }

    fn original(
        &mut self,
        function: &Function,
        temp: Temp,
        block: usize,
        position: usize,
    ) -> Option<Temp> {
        let (inst, class) = (&function.blocks[block].insts[position], function.class(temp));
        let same = |source: &Operand| {
            source.temp().filter(|&it| function.class(it) == class && source.bytes == class.bytes)
        };
        match (inst.opcode, &inst.srcs[..]) {
            (op::P_PHI | op::P_LINEAR_PHI, [first, rest @ ..]) => {
                same(first).filter(|_| rest.iter().all(|it| it == first || it.temp() == Some(temp)))
            }
            (op::P_CREATE_VECTOR, _) => self.tuples.insert(temp, (block, position)).and(None),
            (op::P_PARALLELCOPY, [source]) if same(source).is_some() => same(source),
            (op::P_PARALLELCOPY | op::V_READFIRSTLANE_B32 | op::P_EXTRACT_VECTOR, [source]) => {
                let part = self.part(function, inst).and_then(|part| same(&part));
                if part.is_some() || self.placed[temp.index()] {
                    return part;
                }
                let earlier = self
                    .moves
                    .entry((inst.opcode, class, *source, inst.mods.offset))
                    .or_insert((temp, block, position));
                if earlier.1 != block || position - earlier.2 > SHARING_DISTANCE {
                    *earlier = (temp, block, position);
                }
                earlier.2 = position;
                Some(earlier.0)
            }
            _ => None,
        }
    }

    /// The source of the `p_create_vector` that an extraction reads back.
    fn part(&self, function: &Function, inst: &Inst) -> Option<Operand> {
        let &(block, position) = self
            .tuples
            .get(&inst.srcs[0].temp()?)
            .filter(|_| inst.opcode == op::P_EXTRACT_VECTOR)?;
        let mut end = 0;
        let starts_there = |part: &&Operand| {
            end += i32::from(part.bytes);
            end - i32::from(part.bytes) == inst.mods.offset
        };
        function.blocks[block].insts[position].srcs.iter().find(starts_there).copied()
    }
}
