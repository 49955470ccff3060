//! Insertions into a block, gathered while it is read and made all at once.

use wavec_mir::Inst;
use wavec_target::op;

#[derive(Default)]
pub struct Edits(Vec<(usize, Inst)>);

impl Edits {
    /// Puts `inst` before the instruction now at `index`. Indices must not decrease.
    pub fn insert(&mut self, index: usize, inst: Inst) {
        self.0.push((index, inst));
    }

    /// The latest insertion, and the index that it precedes.
    pub fn last_mut(&mut self) -> Option<&mut (usize, Inst)> {
        self.0.last_mut()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Makes the insertions in place, moving each instruction once, and forgets them.
    #[inline]
    pub fn apply(&mut self, insts: &mut Vec<Inst>) {
        if !self.0.is_empty() {
            self.spread(insts);
        }
    }

    fn spread(&mut self, insts: &mut Vec<Inst>) {
        let mut unmoved = insts.len();
        wavec_mir::make_room(insts, self.0.len());
        insts.resize_with(unmoved + self.0.len(), || Inst::with_imm(op::S_NOP, 0));
        while let Some((index, inst)) = self.0.pop() {
            let shift = self.0.len() + 1;
            (index..unmoved).rev().for_each(|from| insts.swap(from, from + shift));
            insts[index + shift - 1] = inst;
            unmoved = index;
        }
    }
}
