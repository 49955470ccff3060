//! What `uniform-work-group-size` says of the hidden arguments: that no group is partial. Device
//! libraries compute `blockDim` and `gridDim` for either case.

use wavec_ir::Intrinsic::*;
use wavec_ir::analysis::alias::Location;
use wavec_ir::*;

use super::{Sweep, rule};

/// Where the three counts of whole groups are, and the three sizes of partial ones.
const GROUP_COUNTS: [i64; 3] = [0, 4, 8];
const REMAINDERS: [i64; 3] = [18, 20, 22];

impl Sweep<'_> {
    /// The offset of the hidden argument that is loaded, in a kernel whose groups are whole.
    fn hidden_argument(&self, load: Inst) -> Option<i64> {
        let flags = self.function.attrs.flags;
        (self.function.is_kernel() && flags.contains(FunctionFlags::UNIFORM_WORK_GROUP_SIZE))
            .then_some(())?;
        self.function.operands(load).first().filter(|&&it| self.is_in_constant_memory(it))?;
        let (base, offset) = Location::of(self.module, self.function, load)?.address();
        self.operands_of::<0>(base, Op::Intrinsic(ImplicitargPtr)).map(|_| offset)
    }

    pub(super) fn is_among_whole_groups(&mut self, id: Value, count: Value) -> Option<Value> {
        let (Op::Intrinsic(intrinsic), []) = self.defined(id)? else { return None };
        let axis =
            [WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ].iter().position(|&it| it == intrinsic)?;
        (self.hidden_argument(count.as_inst()?)? == GROUP_COUNTS[axis]).then_some(())?;
        rule!(self, "group-is-whole", self.truth(true))
    }

    pub(super) fn size_of_partial_group(&mut self, load: Inst) -> Option<Value> {
        (self.function[load].ty == Type::I16 && REMAINDERS.contains(&self.hidden_argument(load)?))
            .then_some(())?;
        rule!(self, "no-partial-group", self.int(Type::I16, 0))
    }
}
