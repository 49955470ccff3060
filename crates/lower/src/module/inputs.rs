//! The values that the hardware gives a kernel, and that calls hand on.
//!
//! They are inferred from the code: front ends' `amdgpu-no-*` attributes are not always true.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use wavec_ir::{AddrSpace, FuncId, Intrinsic, Module};

use wavec_target::Subtarget;
use wavec_target::inputs::Inputs as Enabled;

use super::uses::Uses;
use super::{HiddenReads, ModuleLayout};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        const DISPATCH_POINTER = 1;
        const QUEUE_POINTER = 1 << 1;
        const KERNARG_POINTER = 1 << 2;
        const HIDDEN_ARGUMENTS = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const GROUP_X = 1 << 5;
        const GROUP_Y = 1 << 6;
        const GROUP_Z = 1 << 7;
        const ITEM_X = 1 << 8;
        const ITEM_Y = 1 << 9;
        const ITEM_Z = 1 << 10;
        /// A flat access may reach scratch.
        const FLAT_SCRATCH = 1 << 11;
    }
}

impl Inputs {
    /// What the calling convention passes to a function of which nothing is known.
    pub const FOR_ANY_CALLEE: Self =
        Self::all().difference(Self::KERNARG_POINTER).difference(Self::FLAT_SCRATCH);
    pub const GROUPS: [Self; 3] = [Self::GROUP_X, Self::GROUP_Y, Self::GROUP_Z];
    pub const ITEMS: [Self; 3] = [Self::ITEM_X, Self::ITEM_Y, Self::ITEM_Z];

    pub(crate) fn read_by(intrinsic: Intrinsic) -> Self {
        match intrinsic {
            Intrinsic::DispatchPtr => Self::DISPATCH_POINTER,
            Intrinsic::QueuePtr => Self::QUEUE_POINTER,
            Intrinsic::KernargSegmentPtr => Self::KERNARG_POINTER,
            Intrinsic::ImplicitargPtr => Self::HIDDEN_ARGUMENTS,
            Intrinsic::DispatchId => Self::DISPATCH_ID,
            Intrinsic::WorkgroupIdX => Self::GROUP_X,
            Intrinsic::WorkgroupIdY => Self::GROUP_Y,
            Intrinsic::WorkgroupIdZ => Self::GROUP_Z,
            Intrinsic::WorkitemIdX => Self::ITEM_X,
            Intrinsic::WorkitemIdY => Self::ITEM_Y,
            Intrinsic::WorkitemIdZ => Self::ITEM_Z,
            _ => Self::empty(),
        }
    }

    /// What it takes to turn a pointer into `space` into a flat one.
    pub(crate) fn for_flat_pointer(space: AddrSpace, subtarget: &Subtarget) -> Self {
        let mut inputs = Self::empty();
        if matches!(space, AddrSpace::LOCAL | AddrSpace::PRIVATE) {
            inputs.set(Self::HIDDEN_ARGUMENTS, !subtarget.has_aperture_registers());
        }
        if space == AddrSpace::PRIVATE && subtarget.has_flat_addresses() {
            inputs.set(Self::FLAT_SCRATCH, !subtarget.has_architected_scratch());
        }
        inputs
    }

    /// One input as a descriptor names it.
    pub(crate) fn in_descriptor(self) -> Enabled {
        match self {
            Self::DISPATCH_POINTER => Enabled::DISPATCH_PTR,
            Self::QUEUE_POINTER => Enabled::QUEUE_PTR,
            Self::KERNARG_POINTER | Self::HIDDEN_ARGUMENTS => Enabled::KERNARG_PTR,
            Self::DISPATCH_ID => Enabled::DISPATCH_ID,
            Self::FLAT_SCRATCH => Enabled::FLAT_SCRATCH_INIT,
            Self::GROUP_X => Enabled::GROUP_ID_X,
            Self::GROUP_Y => Enabled::GROUP_ID_Y,
            Self::GROUP_Z => Enabled::GROUP_ID_Z,
            Self::ITEM_Y => Enabled::ITEM_ID_Y,
            Self::ITEM_Z => Enabled::ITEM_ID_Z,
            _ => Enabled::empty(),
        }
    }

    /// The last dimension whose work-item id is needed: the hardware gives all up to it.
    pub fn last_item_dimension(self) -> u32 {
        Self::ITEMS.iter().rposition(|&item| self.contains(item)).unwrap_or(0) as u32
    }
}

/// Fills in the call graph, and gives each function the inputs of all that it may call.
pub(super) fn propagate(module: &Module, uses: &Uses, layout: &mut ModuleLayout) {
    let any_pointer = FuncId::new(uses.functions.len());
    for (index, (own, function)) in uses.functions.iter().zip(&mut layout.functions).enumerate() {
        (function.inputs, function.calls_outside) = (own.inputs, own.calls_outside);
        function.moves_stack = own.moves_stack;
        if own.inputs.contains(Inputs::HIDDEN_ARGUMENTS) {
            function.hidden_reads = HiddenReads::of(module, &module.functions[index]);
            function.hidden_reads.escapes |= own.calls_outside;
        }
        function.callees.clone_from(&own.callees);
        if own.calls_through_pointer && !uses.address_taken.is_empty() {
            function.callees.push(any_pointer);
        }
    }
    if uses.functions.iter().any(|own| own.calls_through_pointer) {
        layout.functions[any_pointer.index()].callees.clone_from(&uses.address_taken);
    }
    let mut graph = DiGraph::<(), ()>::new();
    layout.functions.iter().for_each(|_| _ = graph.add_node(()));
    for (index, function) in layout.functions.iter().enumerate() {
        for callee in &function.callees {
            graph.add_edge(NodeIndex::new(index), NodeIndex::new(callee.index()), ());
        }
    }
    for group in kosaraju_scc(&graph) {
        let reached = group.iter().flat_map(|&node| graph.neighbors(node).chain([node]));
        let (mut inputs, mut hidden_reads) = (Inputs::empty(), HiddenReads::default());
        for function in reached.map(|node| &layout.functions[node.index()]) {
            inputs |= function.inputs;
            hidden_reads = hidden_reads.union(function.hidden_reads);
        }
        for node in &group {
            let function = &mut layout.functions[node.index()];
            (function.inputs, function.hidden_reads) = (inputs, hidden_reads);
        }
        layout.call_order.push(group.iter().map(|node| FuncId::new(node.index())).collect());
    }
    layout.indirect_inputs =
        uses.address_taken.iter().map(|id| layout.functions[id.index()].inputs).collect();
}
