//! The sweep over the nodes, users first.
//!
//! Asking for a node's temporary is what makes it needed. Each node's instructions are gathered in
//! order and then put in front of what its block already has.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavec_dag::{BlockId, Dag, Exit, Op, Ty, Usage, Value, dump};
use wavec_mir::{Def, Function, Inst, Masks, Operand, RegClass, Temp};
use wavec_target::{Bank, Opcode, PhysReg, Subtarget, op};

use crate::control_flow::{Phi, PhiKind, SelectedBlock};
use crate::whole_wave::Lanes;
use crate::{Error, Observer, banks, patterns};

pub(crate) struct Selector<'a> {
    pub dag: &'a Dag,
    pub usage: &'a Usage,
    pub function: &'a mut Function,
    pub subtarget: &'a Subtarget,
    pub masks: Masks,
    /// The node being selected, and its block.
    pub root: Value,
    pub block: BlockId,
    /// The temporaries of the further results of nodes that have several.
    pub results: FxHashMap<(Value, u32), Temp>,
    /// The loads that fill the high half of a value, with that value and its low half.
    pub high_loads: FxHashMap<Value, (Def, Value)>,
    /// What the node being selected cannot be compiled for.
    pub refusal: Option<String>,
    pub buffer: Vec<Inst>,
    pub whole_wave: Vec<Lanes>,
    pub shared_masks: BTreeMap<(BlockId, Lanes), Def>,
    /// The buffer resource at address zero that a block's global accesses share.
    pub null_resources: BTreeMap<BlockId, Def>,
    /// If there is an observer, the patterns that the node being selected has used.
    patterns: Option<Vec<&'static str>>,
    scalar: Vec<bool>,
    temps: Vec<Option<Temp>>,
}

impl<'a> Selector<'a> {
    pub fn new(
        dag: &'a Dag,
        usage: &'a Usage,
        function: &'a mut Function,
        subtarget: &'a Subtarget,
        whole_wave: Vec<Lanes>,
    ) -> Self {
        function.temps.reserve(dag.node_count());
        Self {
            dag,
            usage,
            function,
            subtarget,
            masks: Masks::new(subtarget),
            root: Value::FIRST,
            block: BlockId::ENTRY,
            results: FxHashMap::default(),
            high_loads: FxHashMap::default(),
            refusal: None,
            buffer: Vec::new(),
            whole_wave,
            shared_masks: BTreeMap::new(),
            null_resources: BTreeMap::new(),
            patterns: None,
            scalar: banks::assign(dag, usage, subtarget),
            temps: vec![None; dag.node_count()],
        }
    }

    pub fn run(mut self, mut observer: Option<Observer>) -> Result<Vec<SelectedBlock>, Error> {
        let (dag, usage) = (self.dag, self.usage);
        let mut blocks: Vec<_> = dag.cfg.ids().map(|block| self.select_exit(block)).collect();
        let live = || dag.values().filter(|&value| usage.is_live(value));
        let mut sizes = vec![2; blocks.len()];
        live().for_each(|value| sizes[dag.node(value).block.index()] += 1);
        blocks.iter_mut().zip(sizes).for_each(|(block, size)| block.insts.reserve_exact(size));
        for phi in live().filter(|&value| dag.op(value) == Op::Phi) {
            self.select_phi(phi, &mut blocks);
        }
        self.patterns = observer.is_some().then(Vec::new);
        for value in live().rev() {
            let node = dag.node(value);
            let has_effects = node.op.is_chained() && !dag.is_simple_load(node);
            if !has_effects && self.temps[value.index()].is_none() {
                continue;
            }
            (self.root, self.block) = (value, node.block);
            self.select_node(value);
            if self.is_whole_wave(value) {
                self.widen_to_whole_wave();
            }
            if let Some(cause) = self.refusal.take() {
                let mut message =
                    format!("cannot select `{}`: {cause}", dump::describe(dag, value));
                for &arg in dag.data_args(value).iter().filter(|&&arg| dag.op(arg) != Op::Const) {
                    message += &format!("\n  {arg}: {}", dump::describe(dag, arg));
                }
                return Err(Error { loc: node.loc, message });
            }
            if let Some(observer) = &mut observer {
                let names: Vec<_> = self.buffer.iter().map(|inst| inst.opcode.name()).collect();
                let patterns = self.patterns.iter_mut().flat_map(std::mem::take);
                let patterns: String = patterns.map(|it| format!(" ({it})")).collect();
                observer(value, format!("{}{patterns}", names.join(", ")));
            }
            self.flush(&mut blocks[node.block.index()], node.loc);
        }
        self.define_shared_masks(&mut blocks);
        self.define_null_resources(&mut blocks);
        self.select_entry();
        self.flush(&mut blocks[0], u32::MAX);
        blocks.iter_mut().for_each(|block| block.insts.reverse());
        Ok(blocks)
    }

    fn flush(&mut self, block: &mut SelectedBlock, loc: u32) {
        self.buffer.iter_mut().for_each(|inst| inst.loc = loc);
        wavec_mir::make_room(&mut block.insts, self.buffer.len());
        block.insts.extend(self.buffer.drain(..).rev());
    }

    fn select_node(&mut self, value: Value) {
        let dag = self.dag;
        let node = dag.node(value);
        match node.op {
            Op::Phi | Op::Input => {}
            Op::Result => {
                let temp = self.temp(value);
                let producer = dag.arg(value, 0);
                self.results.insert((producer, node.imm as u32), temp);
                // An instruction is needed even if only its second result is.
                if !dag.op(producer).is_chained() {
                    self.temp(producer);
                }
            }
            Op::Call | Op::Asm => self.select_site(value),
            Op::Machine | Op::Convergent | Op::Effect | Op::Fetch => self.select_machine(value),
            op if op.is_chained() => self.select_access(value),
            _ if self.select_structure(value) => {}
            op if op.is_compare() && self.is_scalar(value) => {
                let (holds, def) = (self.compare_to_scc(value), self.def(value));
                let (all, none) = (self.masks.constant(true), self.masks.constant(false));
                self.push(self.masks.select, &[def], &[all, none, holds]);
            }
            _ => {
                let def = self.def(value);
                self.apply_patterns(value, def);
            }
        }
    }

    pub fn apply_patterns(&mut self, value: Value, def: Def) {
        let user = std::mem::replace(&mut self.root, value);
        let rule = patterns::select(self, value, self.is_scalar(value), def);
        self.root = user;
        if let Some(patterns) = &mut self.patterns {
            patterns.extend(rule);
        }
        if rule.is_none() {
            self.refusal = Some(format!("{} has no instruction for it", self.subtarget.name()));
        }
    }

    fn select_exit(&mut self, block: BlockId) -> SelectedBlock {
        self.block = block;
        let values = self.dag.exit_values(block);
        let mut selected = SelectedBlock::default();
        match self.dag.cfg.block(block).exit {
            Exit::Jump(_) => {}
            Exit::Branch { divergent: true, .. } => {
                selected.condition = Some(self.whole(values[0]))
            }
            Exit::Branch { .. } => selected.condition = Some(self.scc(values[0])),
            Exit::Return => self.select_return(values),
        }
        let loc = values.first().map_or(u32::MAX, |&value| self.dag.node(value).loc);
        self.flush(&mut selected, loc);
        selected
    }

    fn select_phi(&mut self, phi: Value, blocks: &mut [SelectedBlock]) {
        let (dag, cfg) = (self.dag, &self.dag.cfg);
        let node = dag.node(phi);
        let is_linear = self.is_whole_wave(phi);
        let kind = match self.is_scalar(phi) || is_linear {
            true => PhiKind::Scalar,
            false if node.ty == Ty::I1 => PhiKind::Mask,
            false => PhiKind::Vector,
        };
        let mut incoming = Vec::with_capacity(dag.incoming(phi).len());
        for &(from, value) in dag.incoming(phi) {
            (self.root, self.block) = (phi, from);
            // A constant that is set before the branch leaves the edge without work of its own.
            let early = matches!(cfg.block(from).exit, Exit::Branch { .. })
                && cfg.loop_depth(from) <= cfg.loop_depth(node.block);
            let operand = match dag.op(value) {
                op if is_linear && op != Op::Undef => self.for_linear_phi(phi, value),
                _ if kind != PhiKind::Vector => self.whole(value),
                Op::Undef => self.whole(value),
                Op::Const if !early && node.ty == Ty::I32 => self.whole(value),
                _ => self.in_vgprs(value),
            };
            incoming.push((from, operand));
            self.flush(&mut blocks[from.index()], node.loc);
        }
        incoming.sort_by_key(|&(from, _)| from);
        let phi = Phi { def: self.def(phi), kind, incoming };
        blocks[node.block.index()].phis.push(phi);
    }

    #[inline]
    pub fn is_scalar(&self, value: Value) -> bool {
        self.scalar[value.index()]
    }

    pub fn class(&self, value: Value) -> RegClass {
        match self.dag.ty(value) {
            Ty::I1 => self.masks.class,
            ty if self.is_scalar(value) => RegClass::new(Bank::Scalar, ty.bits() / 8),
            ty => RegClass {
                linear_vgpr: self.is_whole_wave(value),
                ..RegClass::new(Bank::Vector, ty.bits() / 8)
            },
        }
    }

    #[inline]
    pub fn temp(&mut self, value: Value) -> Temp {
        self.temps[value.index()].unwrap_or_else(|| {
            let temp = self.function.new_temp(self.class(value));
            *self.temps[value.index()].insert(temp)
        })
    }

    #[inline]
    pub fn def(&mut self, value: Value) -> Def {
        let temp = self.temp(value);
        Def::from_temp(temp, self.function.class(temp).bytes.into())
    }

    /// The definition of a node's value, if anything has asked for it.
    pub fn def_if_used(&mut self, value: Value) -> Option<Def> {
        self.temps[value.index()].map(|_| self.def(value))
    }

    pub fn scc_def(&mut self) -> Def {
        self.function.new_def(RegClass::S1).fixed_to(PhysReg::SCC)
    }

    /// Emits an instruction whose sources are legal as they are.
    pub fn push(&mut self, opcode: Opcode, defs: &[Def], sources: &[Operand]) -> &mut Inst {
        let index = self.buffer.len();
        self.buffer.push(Inst::new(opcode, defs, sources));
        &mut self.buffer[index]
    }

    /// A new temporary that one instruction defines.
    pub fn compute(&mut self, opcode: Opcode, class: RegClass, sources: &[Operand]) -> Operand {
        let def = self.function.new_def(class);
        self.push(opcode, &[def], sources);
        def.operand()
    }

    pub fn copy(&mut self, def: Def, source: Operand) {
        self.push(op::P_PARALLELCOPY, &[def], &[source]);
    }
}
