//! Value numbering. One sweep, dominators first, replaces each instruction by a simpler one, by an
//! earlier one that it repeats, or for a load by what its place is known to hold. What a rule makes
//! goes through the same steps.
//!
//! Needs every block to be reachable. Leaves dead code, and values in loops open.

mod conditions;
mod facts;
mod memory;
mod ranges;
mod rules;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::analysis::Flow;
use wavec_ir::*;
use wavec_prepare::edit::{Replacements, is_speculatable, prepend_all};
use wavec_prepare::{Fired, simplify};
use wavec_target::Subtarget;

use self::conditions::Conditions;
use self::facts::Facts;
use self::memory::Memory;

/// How deeply rules may build on one another's results.
const MAX_NESTING: u32 = 8;

type Operands = SmallVec<[Value; 3]>;
type Key = (Op, Type, Operands);

struct Sweep<'a> {
    module: &'a mut Module,
    function: &'a mut Function,
    flow: &'a Flow,
    subtarget: &'a Subtarget,
    fired: &'a mut Fired,
    /// The block that is being filled again, and the position of the instruction in hand.
    block: Block,
    loc: Loc,
    nesting: u32,
    /// How many points the sweep has passed at which other lanes may become the active ones.
    lane_changes: usize,
    /// The latest instruction of each kind. In a preorder of dominators, no earlier one can serve.
    latest: FxHashMap<Key, Inst>,
    facts: Vec<Facts>,
    /// How often each instruction was read at the start.
    uses: Vec<u8>,
    conditions: Conditions,
    memory: Memory,
    members: rules::Members,
    replacements: Replacements,
    new_phis: Vec<(Block, Inst)>,
    /// The blocks that still list an instruction that has gone.
    left: Vec<Block>,
    has_changed: bool,
}

/// Returns whether anything changed, other than flags.
pub fn run(
    module: &mut Module,
    id: FuncId,
    flow: &Flow,
    subtarget: &Subtarget,
    fired: &mut Fired,
) -> bool {
    let mut function = std::mem::take(&mut module[id]);
    let count = function.inst_count();
    let mut sweep = Sweep {
        latest: FxHashMap::with_capacity_and_hasher(
            function.all_insts().count(),
            Default::default(),
        ),
        facts: vec![Facts::UNSEEN; count],
        uses: count_uses(&function),
        conditions: Conditions::default(),
        memory: Memory::new(module, &function, flow),
        members: rules::Members::new(count),
        replacements: Replacements::default(),
        new_phis: Vec::new(),
        left: Vec::new(),
        has_changed: false,
        block: Block::ENTRY,
        loc: Loc::NONE,
        nesting: 0,
        lane_changes: 0,
        module,
        function: &mut function,
        flow,
        subtarget,
        fired,
    };
    let mut order = flow.cfg.rpo().to_vec();
    order.sort_unstable_by_key(|&block| flow.dominators.preorder_index(block));
    order.into_iter().for_each(|block| sweep.visit_block(block));
    let Sweep { replacements, new_phis, has_changed, mut left, .. } = sweep;
    left.sort_unstable();
    left.dedup();
    left.into_iter().for_each(|block| function.retain_listed(block));
    prepend_all(&mut function, new_phis);
    replacements.apply(&mut function);
    module[id] = function;
    has_changed
}

fn may_change_lanes(op: Op) -> bool {
    use Intrinsic::*;
    matches!(
        op,
        Op::Call(_)
            | Op::InlineAsm(_)
            | Op::Intrinsic(Kill | WqmDemote | WriteRegister | InitExec | InitExecFromInput)
    )
}

fn count_uses(function: &Function) -> Vec<u8> {
    let mut uses = vec![0u8; function.inst_count()];
    for used in
        function.all_insts().flat_map(|it| function.operands(it)).filter_map(|it| it.as_inst())
    {
        uses[used.index()] = uses[used.index()].saturating_add(1);
    }
    uses
}

impl Sweep<'_> {
    /// Whether it probably goes once its user is rewritten.
    fn has_one_use(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|it| self.uses.get(it.index()).is_none_or(|&count| count == 1))
    }

    fn visit_block(&mut self, block: Block) {
        (self.block, self.lane_changes) = (block, self.lane_changes + 1);
        self.enter_conditions();
        self.enter_memory();
        let insts = self.function.take_insts(block);
        insts.iter().for_each(|&inst| self.function[inst].block = block);
        for inst in insts {
            self.loc = self.function[inst].loc;
            self.lane_changes += usize::from(may_change_lanes(self.function[inst].op));
            self.update_operands(inst);
            if let Some(value) = self.visit(inst) {
                self.replacements.set(inst, value);
                let count = self.uses[inst.index()];
                if let Some(uses) = value.as_inst().and_then(|it| self.uses.get_mut(it.index())) {
                    *uses = uses.saturating_add(count);
                }
                self.has_changed = true;
            }
        }
        self.memory.leave(block);
    }

    fn update_operands(&mut self, inst: Inst) {
        // A phi reads on an edge, and some operations read lanes that the conditions exclude.
        let op = self.function[inst].op;
        let obeys_conditions = !self.conditions.is_empty() && (op.is_pure() || op.is_terminator());
        for index in 0..self.function.operands(inst).len() {
            let mut value = self.replacements.resolve(self.function.operands(inst)[index]);
            if obeys_conditions && let Some(constant) = self.decided_value(value) {
                (value, self.has_changed) = (constant, true);
            }
            self.function.operands_mut(inst)[index] = value;
        }
    }

    /// What replaces the instruction. Without that, it has joined the block.
    fn visit(&mut self, inst: Inst) -> Option<Value> {
        let Module { types, consts, globals, .. } = &mut *self.module;
        let simpler = simplify::instruction(types, consts, globals, self.function, inst)
            .filter(|_| !self.closes_loop(inst))
            .or_else(|| (self.nesting < MAX_NESTING).then(|| self.apply_rules(inst)).flatten())
            .or_else(|| self.learn_facts(inst))
            .or_else(|| self.number(inst))
            .or_else(|| self.access_memory(inst));
        match simpler {
            Some(_) => self.function[inst].block = Block::NONE,
            None => self.function.append(self.block, inst),
        }
        simpler
    }

    /// Whether it is a phi that would only be made again.
    fn closes_loop(&self, inst: Inst) -> bool {
        let is_left = |&value: &Value| {
            let home = value.as_inst().map(|it| self.function[it].block);
            let id =
                home.filter(|&it| it != Block::NONE).and_then(|it| self.flow.loops.innermost(it));
            id.is_some_and(|id| !self.flow.loops.contains(id, self.block))
        };
        self.function[inst].op == Op::Phi && self.function.operands(inst).iter().all(is_left)
    }

    fn key(&self, inst: Inst) -> Option<Key> {
        let InstData { mut op, ty, .. } = self.function[inst];
        let mut operands = Operands::from_slice(self.function.operands(inst));
        match op {
            // The members of a family differ in name alone, and two freezes may differ.
            Op::Intrinsic(intrinsic) if intrinsic.name().ends_with('.') => return None,
            Op::Intrinsic(Intrinsic::SGetpc) | Op::Freeze => return None,
            // In a shader, and what it calls, helper lanes come and go within a block.
            Op::Intrinsic(Intrinsic::Readfirstlane) if self.function.is_kernel() => {
                operands.push(Value::arg(self.lane_changes));
            }
            Op::Phi if operands.len() == 2 => {
                let sources = self.function.targets(inst);
                if sources[0] > sources[1] {
                    operands.swap(0, 1);
                }
                operands.push(Value::arg(self.block.index()));
            }
            Op::Load(access) if access.is_simple() && self.is_in_constant_memory(operands[0]) => {}
            Op::Binary(op) if op.is_commutative() => operands.sort_unstable(),
            Op::ICmp(predicate) if operands[0] > operands[1] => {
                operands.swap(0, 1);
                op = Op::ICmp(predicate.swapped());
            }
            _ if !op.is_pure() => return None,
            _ => {}
        }
        Some((op, ty, operands))
    }

    fn is_in_constant_memory(&self, pointer: Value) -> bool {
        self.type_of(pointer).addr_space().is_some_and(AddrSpace::is_constant)
    }

    fn is_available(&self, inst: Inst) -> bool {
        self.flow.dominators.dominates(self.function[inst].block, self.block)
    }

    /// An earlier instruction that does the same. It keeps only what both promise.
    fn number(&mut self, inst: Inst) -> Option<Value> {
        let key = self.key(inst)?;
        let earlier = *self.latest.entry(key).or_insert(inst);
        // A range makes the values outside it poison.
        let range = |inst: Inst| self.function.ranges.get(&inst).copied();
        if earlier == inst {
            return None;
        } else if range(earlier) != range(inst)
            // A load may be replaced after it has been numbered.
            || self.function[earlier].block == Block::NONE
            || !(self.is_available(earlier) || self.raise(earlier))
        {
            self.latest.insert(self.key(inst)?, inst);
            return None;
        }
        let (data, kept) = (self.function[inst], &mut self.function[earlier]);
        kept.flags &= data.flags;
        kept.fpmath_quarter_ulps = kept.fpmath_quarter_ulps.min(data.fpmath_quarter_ulps);
        self.facts[earlier.index()] = self.facts[earlier.index()].either(self.facts[inst.index()]);
        Some(earlier.into())
    }

    /// Moves integer arithmetic from the other arm of this block's branch to before the branch.
    fn raise(&mut self, inst: Inst) -> bool {
        let (Flow { cfg, loops, .. }, function) = (self.flow, &*self.function);
        let InstData { op, block, .. } = function[inst];
        let &[above] = cfg.predecessors(block) else { return false };
        let is_there = |value: &Value| value.as_inst().is_none_or(|it| function[it].block != block);
        let rises = cfg.predecessors(self.block) == [above]
            && function[function.terminator(above)].op == Op::CondBr
            && [block, self.block].iter().all(|&it| loops.innermost(it) == loops.innermost(above))
            && match op {
                Op::Binary(op) => !op.is_float() && is_speculatable(function, inst),
                _ => {
                    matches!(op, Op::Gep(_) | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc))
                }
            }
            && function.operands(inst).iter().all(is_there);
        if rises {
            self.function.insert(above, self.function.insts(above).len() - 1, inst);
            self.left.push(block);
        }
        rises
    }

    /// The instruction that computes this already, if there is one.
    fn find(&self, op: Op, ty: Type, operands: [Value; 2]) -> Option<Value> {
        let (op, operands) = match (op, operands) {
            (Op::ICmp(predicate), [a, b]) if a > b => (Op::ICmp(predicate.swapped()), [b, a]),
            (Op::Binary(it), [a, b]) if it.is_commutative() && a > b => (op, [b, a]),
            _ => (op, operands),
        };
        let found = *self.latest.get(&(op, ty, Operands::from_slice(&operands)))?;
        self.is_available(found).then_some(found.into())
    }

    fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        self.facts.push(Facts::UNSEEN);
        self.function.create(op, ty, operands, self.loc)
    }

    fn make_with(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let inst = self.create(op, ty, operands);
        (self.function[inst].flags, self.function[inst].block) = (flags, self.block);
        self.nesting += 1;
        let value = self.visit(inst).unwrap_or(inst.into());
        self.nesting -= 1;
        value
    }

    fn make(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.make_with(op, ty, operands, Flags::empty())
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.value_type(self.function, value)
    }

    fn int(&mut self, ty: Type, value: i64) -> Value {
        self.module.consts.int(&self.module.types, ty, value.into()).into()
    }

    /// The value of an integer constant of at most 64 bits, sign-extended.
    fn constant(&self, value: Value) -> Option<i64> {
        let constant = value.as_const()?;
        self.width(self.module.consts.ty(constant))?;
        Some(self.module.consts.as_int(&self.module.types, constant)? as i64)
    }

    /// The bits of a scalar integer of at most 64.
    fn width(&self, ty: Type) -> Option<u32> {
        match *self.module.types.kind(ty) {
            TypeKind::Int(bits) if bits <= 64 => Some(bits),
            _ => None,
        }
    }

    /// The operation that gives `value`, if it has `N` operands.
    fn defined<const N: usize>(&self, value: Value) -> Option<(Op, [Value; N])> {
        let inst = value.as_inst()?;
        Some((self.function[inst].op, self.function.operands(inst).try_into().ok()?))
    }

    fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.defined(value).filter(|it| it.0 == op).map(|it| it.1)
    }
}
