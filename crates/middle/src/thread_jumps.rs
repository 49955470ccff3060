//! Sends an edge past a block that does nothing but branch, where the edge decides that branch.
//!
//! A phi of such a block that is read further on goes through a variable, which promotion removes.
//! Needs every block to be reachable. Leaves some unreachable.

use smallvec::SmallVec;
use wavec_ir::analysis::Flow;
use wavec_ir::analysis::alias::is_opaque;
use wavec_ir::*;
use wavec_prepare::edit::{insert_all, is_speculatable, prepend_all};
use wavec_prepare::simplify;

/// The most instructions between a block's phis and its branch.
const MAX_BODY: usize = 3;
/// These keep the searches of phis short.
const MAX_PHIS: usize = 64;
const MAX_EDGES: usize = 16;
const MAX_SUCCESSORS: usize = 256;
/// Each variable may need a phi at every later merge.
const MAX_VARIABLES: usize = 64;

/// What each instruction of a block is when it is entered by one edge.
type Values = SmallVec<[(Inst, Value); 8]>;

fn translated(values: &Values, value: Value) -> Value {
    values.iter().find(|it| value == it.0.into()).map_or(value, |it| it.1)
}

/// Whether some edge into the block may decide its branch.
pub fn is_candidate(function: &Function, block: Block) -> bool {
    let (phis, branch) = (function.phis(block), function.terminator(block));
    let body = function.insts(block).len() - phis.len() - 1;
    let has_constant =
        |&phi: &Inst| function.operands(phi).iter().any(|it| it.as_const().is_some());
    let is_decided_here =
        |tested: &Value| tested.as_inst().is_some_and(|it| function[it].block == block);
    let is_simple = match function[branch].op {
        Op::Br => body == 0,
        Op::CondBr | Op::Switch => {
            body <= MAX_BODY
                && is_decided_here(&function.operands(branch)[0])
                && phis.iter().any(has_constant)
        }
        _ => false,
    };
    is_simple
        && block != Block::ENTRY
        && phis.len() <= MAX_PHIS
        && function[branch].unroll == Unroll::ANY
}

struct Threader<'a> {
    module: &'a mut Module,
    id: FuncId,
    flow: &'a Flow,
    predecessors: Vec<SmallVec<[Block; 2]>>,
    /// Whether each instruction is read other than in its block or on that block's edges.
    is_read_elsewhere: Vec<bool>,
    /// Whether it matters, for each loop, which lanes run its blocks together and when.
    is_sensitive: Vec<bool>,
    /// For each phi that is read elsewhere, its variable.
    variables: Vec<Option<Inst>>,
    variable_count: usize,
    has_changed: bool,
}

/// Returns whether anything changed, and whether there are new variables.
pub fn run(module: &mut Module, id: FuncId, flow: &Flow) -> (bool, bool) {
    if !flow.loops.is_reducible() {
        return (false, false);
    }
    let function = &module[id];
    let mut is_read_elsewhere = vec![false; function.inst_count()];
    let mut is_sensitive = vec![false; flow.loops.len()];
    for inst in function.all_insts() {
        for (index, value) in function.operands(inst).iter().enumerate() {
            if let Some(value) = value.as_inst() {
                is_read_elsewhere[value.index()] |=
                    function.place_of_use(inst, index) != function[value].block;
            }
        }
        let op = function[inst].op;
        if let Some(id) = flow.loops.innermost(function[inst].block) {
            is_sensitive[id.index()] |=
                is_opaque(op) || matches!(op, Op::Intrinsic(it) if it.is_convergent());
        }
    }
    for (id, parent) in flow.loops.ids().rev().filter_map(|id| Some((id, flow.loops[id].parent?))) {
        is_sensitive[parent.index()] |= is_sensitive[id.index()];
    }
    let predecessors = function.blocks().map(|it| flow.cfg.predecessors(it).into()).collect();
    let variables = vec![None; function.inst_count()];
    let mut pass = Threader {
        module,
        id,
        flow,
        predecessors,
        is_read_elsewhere,
        is_sensitive,
        variables,
        variable_count: 0,
        has_changed: false,
    };
    flow.cfg.rpo().iter().for_each(|&block| pass.thread(block));
    (pass.has_changed, pass.read_variables())
}

impl Threader<'_> {
    fn may_be_passed(&self, block: Block) -> bool {
        let (function, loops) = (&self.module[self.id], &self.flow.loops);
        if !is_candidate(function, block) || loops.headed_by(block).is_some() {
            return false;
        }
        let (phis, rest) = function.insts(block).split_at(function.phis(block).len());
        let is_local = |inst: &Inst| self.is_read_elsewhere.get(inst.index()) == Some(&false);
        // A block that then only led out of the loop would run after it: with other lanes, or
        // never, if it frees a lock that the lanes in the loop wait for.
        let stays_inside = |id| function.successors(block).iter().all(|&to| loops.contains(id, to));
        self.predecessors[block.index()].len() <= MAX_EDGES
            && (self.variable_count < MAX_VARIABLES || phis.iter().all(is_local))
            && rest[..rest.len() - 1]
                .iter()
                .all(|it| is_local(it) && is_speculatable(function, *it))
            && match *function.successors(block) {
                [next] => loops.headed_by(next).is_none() && phis.iter().all(is_local),
                _ => loops
                    .innermost(block)
                    .is_none_or(|id| !self.is_sensitive[id.index()] || stays_inside(id)),
            }
    }

    fn thread(&mut self, block: Block) {
        if !self.may_be_passed(block) {
            return;
        }
        let mut sources = self.predecessors[block.index()].clone();
        sources.sort_unstable();
        sources.dedup();
        sources.retain(|from| self.module[self.id].successors(*from).len() <= MAX_SUCCESSORS);
        for from in sources {
            if let Some((to, values)) = self.destination(from, block) {
                self.redirect(from, block, to, &values);
            }
        }
        for phi in self.module[self.id].phis(block).to_vec() {
            self.store(phi, phi.into(), block);
        }
    }

    /// Where the edge from `from` goes on to, if it can go there at once.
    fn destination(&mut self, from: Block, block: Block) -> Option<(Block, Values)> {
        let Module { functions, types, consts, .. } = &mut *self.module;
        let (function, mut values) = (&functions[self.id.index()], Values::new());
        let (&branch, insts) = function.insts(block).split_last()?;
        for &inst in insts {
            let InstData { op, ty, .. } = function[inst];
            let value = if op == Op::Phi {
                function.incoming_from(inst, from)?
            } else {
                let operands: SmallVec<[Value; 3]> =
                    function.operands(inst).iter().map(|&it| translated(&values, it)).collect();
                simplify::evaluate(types, consts, op, ty, &operands)?
            };
            values.push((inst, value));
        }
        let targets = function.targets(branch);
        let to = match function.operands(branch).split_first() {
            None => targets[0],
            Some((&tested, cases)) => {
                let tested = translated(&values, tested);
                let number = consts.as_uint(tested.as_const()?)?;
                match function[branch].op {
                    Op::CondBr => targets[usize::from(number == 0)],
                    _ => targets[cases.iter().position(|&it| it == tested).map_or(0, |it| it + 1)],
                }
            }
        };
        let agrees = |&phi: &Inst| {
            let new = function.incoming_from(phi, block).map(|it| translated(&values, it));
            function.incoming_from(phi, from).is_none_or(|old| Some(old) == new)
        };
        let has_room = self.predecessors[to.index()].len() < MAX_EDGES;
        (has_room && function.phis(to).iter().all(agrees)).then_some((to, values))
    }

    fn redirect(&mut self, from: Block, block: Block, to: Block, values: &Values) {
        let function = &mut self.module[self.id];
        for index in 0..function.successors(from).len() {
            if function.successors(from)[index] != block {
                continue;
            }
            function.targets_mut(function.terminator(from))[index] = to;
            self.predecessors[to.index()].push(from);
            for phi in function.phis(to).to_vec() {
                if let Some(value) = function.incoming_from(phi, block) {
                    function.add_incoming(phi, translated(values, value), from);
                }
            }
        }
        for &(phi, value) in &values[..self.module[self.id].phis(block).len()] {
            self.module[self.id].retain_incoming(phi, |_, source| source != from);
            if self.is_read_elsewhere[phi.index()] && self.variables[phi.index()].is_none() {
                let (one, function) = (self.module.consts.i32(1).into(), &mut self.module[self.id]);
                let InstData { ty, loc, .. } = function[phi];
                self.variable_count += 1;
                self.variables[phi.index()] = Some(function.create(
                    Op::Alloca(ty, Align::ONE),
                    Type::PRIVATE_PTR,
                    &[one],
                    loc,
                ));
            }
            self.store(phi, value, from);
        }
        self.has_changed = true;
    }

    /// Gives the phi's variable, if it has one, this value at the end of a block.
    fn store(&mut self, phi: Inst, value: Value, block: Block) {
        let (Some(variable), function) = (self.variables[phi.index()], &mut self.module[self.id])
        else {
            return;
        };
        let op = Op::Store(MemAccess::default());
        let store = function.create(op, Type::VOID, &[variable.into(), value], function[phi].loc);
        function.insert(block, function.insts(block).len() - 1, store);
    }

    fn read_variables(&mut self) -> bool {
        let function = &mut self.module[self.id];
        let variables: Vec<_> =
            self.variables.iter().flatten().map(|&it| (Block::ENTRY, it)).collect();
        if variables.is_empty() {
            return false;
        }
        let (mut loads, mut on_edges) = (Vec::new(), rustc_hash::FxHashMap::default());
        for user in function.all_insts().collect::<Vec<_>>() {
            for index in 0..function.operands(user).len() {
                let Some(phi) = function.operands(user)[index].as_inst() else { continue };
                let (place, InstData { ty, block, .. }) =
                    (function.place_of_use(user, index), function[phi]);
                let Some(&Some(variable)) =
                    self.variables.get(phi.index()).filter(|_| place != block)
                else {
                    continue;
                };
                let before =
                    if function[user].op == Op::Phi { function.terminator(place) } else { user };
                let load = *on_edges.entry((before, phi)).or_insert_with(|| {
                    let load = function.create(
                        Op::Load(MemAccess::default()),
                        ty,
                        &[variable.into()],
                        function[user].loc,
                    );
                    loads.push((before, load));
                    load
                });
                function.operands_mut(user)[index] = load.into();
            }
        }
        insert_all(function, loads);
        prepend_all(function, variables);
        true
    }
}
