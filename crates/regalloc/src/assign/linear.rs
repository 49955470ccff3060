//! Moves the boundary between the ordinary VGPRs and the linear ones.
//!
//! The range grows when an instruction needs it to, and shrinks only when ordinary values need the
//! room, or when the wave is about to part.

use wavec_mir::*;
use wavec_target::op;

use super::Assigner;
use crate::Error;
use crate::convention::callee_saved;
use crate::copy::Shuffle;
use crate::regset::RegSet;

impl Assigner<'_> {
    /// Sets the registers that each file may use, from the occupancy and the size of the range.
    pub(super) fn set_bounds(&mut self) {
        for file in File::ALL {
            self.banks[file as usize].allowed = self.budget.registers_at(file, self.waves);
        }
        let lent = self.linear.most - self.linear_size;
        if lent != 0 {
            let [_, ordinary, _, linear] = &mut self.banks;
            ordinary.allowed = RegSet::below(ordinary.allowed.end() + lent);
            linear.allowed = linear.allowed - RegSet::below(lent);
        }
    }

    /// Gives the range the size that the next instruction of a cut needs.
    pub(super) fn fit_linear_range(&mut self, is_last: bool) -> Result<(), Error> {
        let need = self.linear.need(self.point);
        if need > self.linear_size || is_last && need != self.linear_size {
            self.resize_linear_range(need)?;
        }
        Ok(())
    }

    /// Returns whether the range could give registers back.
    pub(super) fn shrink_linear_range(&mut self) -> Result<bool, Error> {
        let need = self.linear.need(self.point);
        let can_shrink =
            self.linear.changes_in(self.point.block) && !self.is_at_phis && need < self.linear_size;
        if can_shrink {
            self.resize_linear_range(need)?;
        }
        Ok(can_shrink)
    }

    fn resize_linear_range(&mut self, size: u32) -> Result<(), Error> {
        let (old, pending) = (self.linear_size, std::mem::take(&mut self.moves));
        self.linear_size = size;
        self.set_bounds();
        let file = if size > old { File::Vector } else { File::LinearVector };
        self.confine(&mut Inst::new(op::P_PARALLELCOPY, &[], &[]), file)?;
        self.note_ordinary_use(old);
        let moves = std::mem::replace(&mut self.moves, pending);
        self.shuffles.extend((!moves.is_empty()).then_some(Shuffle { point: self.point, moves }));
        Ok(())
    }

    /// Notes which ordinary VGPRs have been used while the range had `size`.
    pub(super) fn note_ordinary_use(&mut self, size: u32) {
        let (file, noted) =
            (&mut self.banks[File::Vector as usize].file, &mut self.beside_linear[size as usize]);
        *noted = *noted | std::mem::replace(&mut file.touched, file.used);
    }

    /// The lowest VGPR for linear register zero at which the range never meets an ordinary value.
    pub(super) fn place_linear_range(&self) -> Result<u32, Error> {
        let (most, subtarget) = (self.linear.most, &self.function.subtarget);
        let used = self.banks[File::LinearVector as usize].file.touched;
        let (kept, saved) = (self.budget.kept_for_copies(), callee_saved(File::Vector));
        let is_clear = |&base: &u32| {
            self.beside_linear.iter().zip(0..).all(|(&ordinary, size)| {
                let mut linear = (used - RegSet::below(most - size)).iter();
                linear.all(|it| base + it < 256 && !(ordinary | kept).contains(base + it))
            }) && self.linear_across_calls.iter().all(|it| saved.contains(base + it))
        };
        let step = if subtarget.needs_aligned_vgprs() && most > 1 { 2 } else { 1 };
        let base = (0..256).step_by(step).find(is_clear);
        base.ok_or_else(|| Error::new("no register is left for values that keep all their lanes"))
    }
}
