//! The shape of the function, its phis and its terminators.

use wavec_dag::{self as dag, BlockId, Cfg, Exit, Ty, Value};
use wavec_ir::analysis::{BlockOrder, Flow, Uniformity};
use wavec_ir::{Block, Function, FunctionFlags, Inst, Intrinsic, Op, Type};

use super::{Parts, Result, Translator};

const SHORT_BLOCK: usize = 32;

/// The CFG in block order. A branch takes the earlier of its targets when its condition holds.
pub(super) fn shape(
    function: &Function,
    flow: &Flow,
    order: &BlockOrder,
    uniformity: &Uniformity,
) -> Cfg {
    let id = |block| BlockId(order.position(block) as u32);
    let whole = blocks_with_whole_quads(function, flow, order);
    let describe_block = |&block: &Block| dag::Block {
        is_join: uniformity.is_join(block),
        has_whole_quads: whole.get(order.position(block)) == Some(&true),
        is_short: function.insts(block).len() <= SHORT_BLOCK,
        is_rare: function[function.terminator(block)].flags.contains(wavec_ir::Flags::RARE),
        parent: order.parent(block).map_or(BlockId::ENTRY, id),
        last_descendant: BlockId(order.subtree(block).end as u32 - 1),
        inner_loop: flow.loops.innermost(block).map(|it| it.index() as u32),
        exit: match *function.successors(block) {
            [target] => Exit::Jump(id(target)),
            [a, b] => Exit::Branch {
                taken: id(a).min(id(b)),
                not_taken: id(a).max(id(b)),
                divergent: uniformity.is_divergent_branch(function, block),
            },
            _ => Exit::Return,
        },
    };
    let describe_loop = |it| dag::Loop {
        preheader: id(flow.loops[it].preheader),
        header: id(flow.loops[it].header),
        latch: id(flow.loops[it].latch),
        parent: flow.loops[it].parent.map(|parent| parent.index() as u32),
        depth: flow.loops[it].depth,
        divergent: uniformity.is_divergent_loop(it),
    };
    Cfg {
        blocks: order.blocks().iter().map(describe_block).collect(),
        loops: flow.loops.ids().map(describe_loop).collect(),
    }
}

/// By position: those that every lane runs once, before any is killed. Empty if there are no helpers.
fn blocks_with_whole_quads(function: &Function, flow: &Flow, order: &BlockOrder) -> Vec<bool> {
    if !function.attrs.flags.contains(FunctionFlags::WHOLE_QUADS) {
        return Vec::new();
    }
    let (mut furthest, mut has_killed) = (0, false);
    let is_whole = |(position, &block): (usize, &Block)| {
        let is_whole = furthest <= position && flow.loops.depth(block) == 0 && !has_killed;
        let targets = function.successors(block).iter().map(|&it| order.position(it));
        furthest = targets.fold(furthest, usize::max);
        let kills = |&it: &Inst| function[it].op == Op::Intrinsic(Intrinsic::Kill);
        has_killed |= function.insts(block).iter().any(kills);
        is_whole
    };
    order.blocks().iter().enumerate().map(is_whole).collect()
}

impl Translator<'_> {
    pub(super) fn block_id(&self, block: Block) -> BlockId {
        BlockId(self.order.position(block) as u32)
    }

    pub(super) fn terminator(&mut self, inst: Inst) -> Result<Parts> {
        let operands = self.function.operands(inst);
        let values = match (self.function[inst].op, self.function.targets(inst)) {
            (Op::CondBr, &[if_true, if_false]) => {
                let holds = self.scalar(operands[0])?;
                let in_order = self.block_id(if_true) < self.block_id(if_false);
                Parts::from_slice(&[if in_order { holds } else { self.dag.not(holds) }])
            }
            (Op::Ret, _) => self.return_values(operands.first().copied())?,
            _ => Parts::new(),
        };
        let chain = self.chains.end(self.dag);
        self.dag.set_exit(chain, &values);
        Ok(Parts::new())
    }

    /// The form in which a value crosses an edge: small vector elements share dwords.
    fn carried(&mut self, parts: Parts, ty: Type) -> Result<Parts> {
        if self.is_packed(ty) { self.pack(&parts, ty) } else { Ok(parts) }
    }

    pub(super) fn start_phi(&mut self, phi: Inst) -> Result<Parts> {
        let (ty, divergent) = (self.function[phi].ty, self.uniformity.is_divergent(phi.into()));
        if self.liberties.gate_loads
            && let Some(value) = self.after_gated_load(phi, divergent)
        {
            return Ok(Parts::from_slice(&[value]));
        }
        let shape = match self.is_packed(ty) {
            true => vec![self.dag.undef(Ty::I32); self.module.types.bits(ty).div_ceil(32) as usize]
                .into(),
            false => self.filled(ty, |this, ty| this.dag.undef(ty))?,
        };
        let nodes: Parts =
            shape.iter().map(|&it| self.dag.phi(self.dag.ty(it), divergent)).collect();
        if self.liberties.bound_counters
            && let Some(known) = self.counter_facts(phi)
        {
            self.dag.assume(nodes[0], known);
        }
        self.phis.push((phi, nodes.clone()));
        if self.is_packed(ty) { self.unpack(&nodes, ty) } else { Ok(nodes) }
    }

    pub(super) fn complete_phis(&mut self) -> Result<()> {
        let mut incoming = Vec::<Value>::new();
        for (phi, nodes) in std::mem::take(&mut self.phis) {
            let data = &self.function[phi];
            incoming.clear();
            for (value, from) in self.function.incoming(phi) {
                (self.dag.block, self.dag.loc) = (self.block_id(from), data.loc.0);
                let parts = self.get(value)?;
                incoming.extend(self.carried(parts, data.ty)?);
            }
            for (index, &node) in nodes.iter().enumerate() {
                let blocks = self.function.targets(phi).iter();
                let blocks = blocks.map(|&from| BlockId(self.order.position(from) as u32));
                self.dag.set_incoming(
                    node,
                    blocks.zip(incoming[index..].iter().step_by(nodes.len()).copied()),
                );
            }
        }
        Ok(())
    }
}
