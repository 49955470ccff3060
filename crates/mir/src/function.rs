//! Functions and their blocks.

use smallvec::SmallVec;
use wavec_target::abi::Conventions;
use wavec_target::shader::Shader;
use wavec_target::{Flags, Subtarget, op};

use crate::{Def, Inst, Operand, RegClass, Temp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub insts: Vec<Inst>,
    /// Whether the block is in the logical CFG. Every block is in the linear one.
    pub logical: bool,
    pub loop_depth: u32,
    pub logical_preds: SmallVec<[BlockId; 2]>,
    pub logical_succs: SmallVec<[BlockId; 2]>,
    pub linear_preds: SmallVec<[BlockId; 2]>,
    pub linear_succs: SmallVec<[BlockId; 2]>,
}

impl Block {
    /// The predecessors in the graph on which temporaries of `class` live.
    pub fn preds(&self, class: RegClass) -> &[BlockId] {
        if class.is_linear() { &self.linear_preds } else { &self.logical_preds }
    }

    pub fn preds_in(&self, linear: bool) -> &[BlockId] {
        if linear { &self.linear_preds } else { &self.logical_preds }
    }

    pub fn succs_in(&self, linear: bool) -> &[BlockId] {
        if linear { &self.linear_succs } else { &self.logical_succs }
    }

    /// The successor in one graph, if there is exactly one.
    pub fn only_succ(&self, linear: bool) -> Option<BlockId> {
        match *self.succs_in(linear) {
            [only] => Some(only),
            _ => None,
        }
    }

    pub fn phis(&self) -> &[Inst] {
        &self.insts[..self.insts.iter().take_while(|inst| inst.is_phi()).count()]
    }

    /// The phis of one graph.
    pub fn phis_in(&self, linear: bool) -> impl Iterator<Item = &Inst> {
        let phis = self.insts.iter().take_while(|inst| inst.is_phi());
        phis.filter(move |phi| (phi.opcode == op::P_LINEAR_PHI) == linear)
    }

    /// Where code for an outgoing edge of one graph goes: for the linear one, right before the
    /// terminator.
    pub fn end_in(&self, linear: bool) -> usize {
        if !linear {
            return self.end_of_body();
        }
        let ends_in_branch = self.insts.last().is_some_and(|inst| inst.opcode.has(Flags::BRANCH));
        self.insts.len() - usize::from(ends_in_branch)
    }

    /// Where work for the block's own lanes can be added last: before the terminator, and before
    /// any `p_edge_end`.
    pub fn end_of_body(&self) -> usize {
        let ends = |inst: &&Inst| inst.opcode.has(Flags::BRANCH) || inst.opcode == op::P_EDGE_END;
        self.insts.len() - self.insts.iter().rev().take_while(ends).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// A kernel or a shader. Its frame starts at scratch address zero.
    Kernel,
    /// Follows the calling convention.
    Callable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub kind: FunctionKind,
    pub shader: Option<Shader>,
    pub conventions: Conventions,
    pub subtarget: Subtarget,
    pub blocks: Vec<Block>,
    /// The class of each temporary.
    pub temps: Vec<RegClass>,
    /// The scratch bytes of each lane: allocas, to which allocation adds spill slots.
    pub frame_bytes: u32,
    /// The occupancy that the work-group size and `amdgpu-waves-per-eu` demand: it sets the
    /// register limit above which values spill.
    pub min_waves: u32,
    /// The most occupancy that LDS and `amdgpu-waves-per-eu` allow: saving registers beyond it
    /// gains nothing.
    pub max_waves: u32,
    /// The upper bound of `amdgpu-agpr-alloc`.
    pub max_accumulators: u32,
    /// The scheduler has ordered every block that has `p_sched_group`s as they ask.
    pub follows_groups: bool,
}

impl Function {
    pub fn new(name: &str, kind: FunctionKind, subtarget: Subtarget) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            shader: None,
            conventions: Conventions::default(),
            subtarget,
            blocks: Vec::new(),
            temps: Vec::new(),
            frame_bytes: 0,
            min_waves: 1,
            max_waves: subtarget.max_waves(),
            max_accumulators: u32::MAX,
            follows_groups: false,
        }
    }

    /// Whether the scratch resource is given registers after allocation, if it is needed at all.
    pub fn places_resource_last(&self) -> bool {
        self.shader.is_some_and(|it| !it.has_stack) && !self.subtarget.has_architected_scratch()
    }

    pub fn new_temp(&mut self, class: RegClass) -> Temp {
        self.temps.push(class);
        Temp(self.temps.len() as u32 - 1)
    }

    /// The definition of a new temporary.
    pub fn new_def(&mut self, class: RegClass) -> Def {
        Def::from_temp(self.new_temp(class), class.bytes.into())
    }

    #[inline]
    pub fn class(&self, temp: Temp) -> RegClass {
        self.temps[temp.index()]
    }

    /// A source that reads all of `temp`.
    pub fn operand(&self, temp: Temp) -> Operand {
        Operand::from_temp(temp, self.class(temp).bytes.into())
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    pub fn block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }

    pub fn add_linear_edge(&mut self, from: BlockId, to: BlockId) {
        self.block_mut(from).linear_succs.push(to);
        self.block_mut(to).linear_preds.push(from);
    }

    pub fn add_logical_edge(&mut self, from: BlockId, to: BlockId) {
        self.block_mut(from).logical_succs.push(to);
        self.block_mut(to).logical_preds.push(from);
    }
}

/// Makes room for `more` instructions. Doubling would leave most of a function's memory unused, and
/// spread the rest over more of the cache.
#[inline]
pub fn make_room(insts: &mut Vec<Inst>, more: usize) {
    if insts.capacity() - insts.len() < more {
        insts.reserve_exact(more + insts.len() / 2);
    }
}
