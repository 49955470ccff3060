//! The order of memory within a block: one chain each for global memory, LDS and scratch.

use smallvec::SmallVec;
use wavec_dag::{Dag, Flags, Op, Ty, Value};
use wavec_target::access::{Access, AddressSpace};

const SPACES: [AddressSpace; 3] = [AddressSpace::Global, AddressSpace::Lds, AddressSpace::Scratch];
/// Keeps a token factor within a node's operand count.
const MOST_LOADS: usize = 1024;

pub(super) struct Chains {
    entry: Value,
    last_write: [Value; 3],
    /// The loads since then.
    loads: [Vec<Value>; 3],
}

fn token_factor(dag: &mut Dag, chains: &[Value]) -> Value {
    dag.get_node(Op::TokenFactor, Ty::TOKEN, chains, 0, Flags::empty())
}

fn touched(space: AddressSpace) -> impl Iterator<Item = usize> {
    (0..SPACES.len()).filter(move |&index| SPACES[index].overlaps(space))
}

impl Chains {
    pub fn new(dag: &mut Dag) -> Self {
        let entry = dag.get_node(Op::Entry, Ty::TOKEN, &[], 0, Flags::empty());
        Self { entry, last_write: [entry; 3], loads: Default::default() }
    }

    pub fn restart(&mut self, dag: &mut Dag) {
        self.entry = dag.get_node(Op::Entry, Ty::TOKEN, &[], 0, Flags::empty());
        self.last_write = [self.entry; 3];
        self.loads.iter_mut().for_each(Vec::clear);
    }

    fn writes(&self, space: AddressSpace) -> SmallVec<[Value; 8]> {
        let mut writes: SmallVec<[Value; 8]> =
            touched(space).map(|it| self.last_write[it]).collect();
        writes.sort_unstable();
        writes.dedup();
        writes
    }

    /// Makes a node that only reads, on the chain that `make` is given.
    pub fn read(
        &mut self,
        dag: &mut Dag,
        access: Access,
        make: impl FnOnce(&mut Dag, Value) -> Value,
    ) -> Value {
        if access.invariant {
            return make(dag, self.entry);
        }
        if !access.is_simple() {
            return self.write(dag, AddressSpace::Flat, make);
        }
        if touched(access.space).any(|index| self.loads[index].len() >= MOST_LOADS) {
            self.write(dag, access.space, |_, chain| chain);
        }
        let chain = token_factor(dag, &self.writes(access.space));
        let load = make(dag, chain);
        touched(access.space).for_each(|index| self.loads[index].push(load));
        load
    }

    /// Makes a node that comes after everything in `space`, and before everything later.
    pub fn write(
        &mut self,
        dag: &mut Dag,
        space: AddressSpace,
        make: impl FnOnce(&mut Dag, Value) -> Value,
    ) -> Value {
        let mut before = self.writes(space);
        touched(space).for_each(|index| before.extend(self.loads[index].drain(..)));
        let chain = token_factor(dag, &before);
        let write = make(dag, chain);
        touched(space).for_each(|index| self.last_write[index] = write);
        write
    }

    /// What the block must do before it ends.
    pub fn end(&self, dag: &mut Dag) -> Option<Value> {
        let mut writes = self.writes(AddressSpace::Flat);
        writes.retain(|write| *write != self.entry);
        (!writes.is_empty()).then(|| token_factor(dag, &writes))
    }
}
