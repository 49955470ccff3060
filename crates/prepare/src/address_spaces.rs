//! Gives flat pointers the address space that they are known to point into.
//!
//! A pointer's space is known at a cast to flat, at a flat alloca, and for flat kernel arguments and
//! flat pointers in constant memory, which the host can only have aimed at global memory. It flows
//! through offsets, selects and phis, which are retyped in place. Accesses then use the specific
//! pointer, and any other user gets a cast back to flat.
//!
//! A pointer into LDS or scratch keeps only 32 bits. Those are enough for an access, which must be
//! inside the object. They are not for a pointer that may have left it, so that one is also computed
//! flat, for its other users.
//!
//! Needs every block to be reachable.

use wavec_ir::analysis::Lists;
use wavec_ir::*;

/// `None` while nothing is known, and `FLAT` once two spaces have met.
type Space = Option<AddrSpace>;

fn meet(a: Space, b: Space) -> Space {
    match (a, b) {
        (Some(a), Some(b)) if a != b => Some(AddrSpace::FLAT),
        _ => a.or(b),
    }
}

/// How much of a flat pointer its 32-bit form can give back.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// It is in its segment, so the two forms are ordered alike.
    Inside,
    /// It may be null, which is the least flat pointer and the greatest narrow one.
    InsideOrNull,
    /// It may be outside its segment.
    Anywhere,
}

/// Flat, unless flat addresses can point into `space`.
fn castable(space: Option<AddrSpace>) -> AddrSpace {
    use AddrSpace as A;
    space
        .filter(|it| matches!(*it, A::GLOBAL | A::LOCAL | A::CONSTANT | A::PRIVATE))
        .unwrap_or(A::FLAT)
}

/// The operands whose space a flat result takes.
fn sources(function: &Function, inst: Inst) -> std::ops::Range<usize> {
    match function[inst].op {
        Op::Gep(_) => 0..1,
        Op::Select => 1..3,
        Op::Phi => 0..function.operands(inst).len(),
        _ => 0..0,
    }
}

/// The operands that may be pointers of any space.
fn accessed(op: Op) -> std::ops::Range<usize> {
    use Intrinsic::*;
    match op {
        Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => 0..1,
        Op::Intrinsic(Memset | MemsetInline) => 0..1,
        Op::Intrinsic(Memcpy | MemcpyInline | Memmove | LifetimeStart | LifetimeEnd) => 0..2,
        _ => 0..0,
    }
}

/// A flat constant as a pointer in a specific space and an offset from it.
fn peel(consts: &Constants, constant: Const) -> Option<(Const, i64)> {
    let (base, offset) = match *consts.kind(constant) {
        ConstKind::Offset(base, offset) => (base, offset),
        _ => (constant, 0),
    };
    match *consts.kind(base) {
        ConstKind::Cast(CastOp::AddrSpaceCast, specific) => Some((specific, offset)),
        _ => None,
    }
}

struct Inference<'a> {
    consts: &'a mut Constants,
    function: &'a mut Function,
    /// For each instruction whose result was flat at the start.
    spaces: Vec<Space>,
    reaches: Vec<Reach>,
    /// The value in the other form: specific for a root, flat for a retyped instruction.
    twins: Vec<Option<Inst>>,
    arg_twins: Vec<Option<Inst>>,
    is_retyped: Vec<bool>,
}

pub fn infer(module: &mut Module, id: FuncId) {
    let function = &mut module.functions[id.index()];
    let count = function.inst_count();
    let mut inference = Inference {
        consts: &mut module.consts,
        arg_twins: vec![None; function.params.len()],
        function,
        spaces: vec![Some(AddrSpace::FLAT); count],
        reaches: vec![Reach::Inside; count],
        twins: vec![None; count],
        is_retyped: vec![false; count],
    };
    inference.solve();
    if inference.has_findings() {
        inference.rewrite();
    }
}

impl Inference<'_> {
    fn space_of(&self, value: Value) -> Space {
        match value.kind() {
            ValueKind::Inst(inst) => self.spaces[inst.index()],
            ValueKind::Arg(index) => {
                let Param { ty, attrs, .. } = &self.function.params[index];
                let is_plain = *ty == Type::FLAT_PTR && attrs.byref.or(attrs.byval).is_none();
                let is_global = is_plain && self.function.is_kernel();
                Some(if is_global { AddrSpace::GLOBAL } else { AddrSpace::FLAT })
            }
            ValueKind::Const(it) if self.consts.ty(it) != Type::FLAT_PTR => Some(AddrSpace::FLAT),
            ValueKind::Const(it) if self.consts.is_undefined(it) => None,
            ValueKind::Const(it) => Some(castable(
                peel(self.consts, it).and_then(|(base, _)| self.consts.ty(base).addr_space()),
            )),
        }
    }

    fn reach_of(&self, value: Value) -> Reach {
        /// A constant has lost its `inbounds`, but no segment ends this close to its variables.
        const NEAR: std::ops::Range<i64> = 0..1 << 24;
        match value.kind() {
            _ if self.known_space(value).is_none_or(|it| it.pointer_bits() == 64) => Reach::Inside,
            ValueKind::Inst(inst) => self.reaches[inst.index()],
            ValueKind::Const(constant) => match peel(self.consts, constant) {
                Some((base, 0)) => self.reach_of_narrow(base.into()),
                Some((base, offset))
                    if NEAR.contains(&offset)
                        && matches!(self.consts.kind(base), ConstKind::Global(_)) =>
                {
                    Reach::Inside
                }
                _ => Reach::Anywhere,
            },
            ValueKind::Arg(_) => Reach::Inside,
        }
    }

    /// The reach of a cast of `pointer` to flat.
    fn reach_of_narrow(&self, pointer: Value) -> Reach {
        const MOST_STEPS: usize = 8;
        let function = &*self.function;
        let is_offset = |&inst: &Inst| {
            matches!(function[inst].op, Op::Gep(_))
                && function[inst].flags.contains(Flags::INBOUNDS)
        };
        let base = |value: &Value| Some(function.operands(value.as_inst().filter(is_offset)?)[0]);
        let is_object = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => matches!(function[inst].op, Op::Alloca(..)),
            ValueKind::Const(it) => matches!(self.consts.kind(it), ConstKind::Global(_)),
            ValueKind::Arg(_) => false,
        };
        let mut bases = std::iter::successors(Some(pointer), base).take(MOST_STEPS);
        if bases.any(is_object) { Reach::Inside } else { Reach::InsideOrNull }
    }

    fn first_operand_space(&self, inst: Inst) -> Option<AddrSpace> {
        self.function.value_type(self.consts, self.function.operands(inst)[0]).addr_space()
    }

    fn solve(&mut self) {
        let function = &*self.function;
        let mut pending: Vec<Inst> =
            function.all_insts().filter(|&it| function[it].ty == Type::FLAT_PTR).collect();
        let mut uses = Vec::new();
        for &inst in &pending {
            self.spaces[inst.index()] = match function[inst].op {
                Op::Gep(_) | Op::Select | Op::Phi => None,
                Op::Alloca(..) => Some(AddrSpace::PRIVATE),
                Op::Cast(CastOp::AddrSpaceCast) => Some(castable(self.first_operand_space(inst))),
                Op::Load(_) if self.first_operand_space(inst) == Some(AddrSpace::CONSTANT) => {
                    Some(AddrSpace::GLOBAL)
                }
                _ => Some(AddrSpace::FLAT),
            };
            self.reaches[inst.index()] = match function[inst].op {
                Op::Gep(_) if !function[inst].flags.contains(Flags::INBOUNDS) => Reach::Anywhere,
                Op::Cast(CastOp::AddrSpaceCast) => self.reach_of_narrow(function.operands(inst)[0]),
                _ => Reach::Inside,
            };
            for &source in &function.operands(inst)[sources(function, inst)] {
                match source.as_inst() {
                    Some(source) => uses.push((source.index() as u32, inst)),
                    None => {
                        self.spaces[inst.index()] =
                            meet(self.spaces[inst.index()], self.space_of(source));
                        self.reaches[inst.index()] =
                            self.reaches[inst.index()].max(self.reach_of(source));
                    }
                }
            }
        }
        let users = Lists::group(function.inst_count(), &uses);
        let all = pending.clone();
        for round in 0..2 {
            while let Some(inst) = pending.pop() {
                for &user in users.get(inst.index()) {
                    let met = meet(self.spaces[user.index()], self.spaces[inst.index()]);
                    let reach = self.reaches[user.index()].max(self.reaches[inst.index()]);
                    if (std::mem::replace(&mut self.spaces[user.index()], met) != met)
                        | (std::mem::replace(&mut self.reaches[user.index()], reach) != reach)
                    {
                        pending.push(user);
                    }
                }
            }
            // What is made of undefined pointers alone stays flat, and so do its users.
            if round == 0 {
                pending.extend(all.iter().filter(|it| self.spaces[it.index()].is_none()));
                pending.iter().for_each(|it| self.spaces[it.index()] = Some(AddrSpace::FLAT));
            }
        }
        for inst in all {
            let is_derived =
                matches!(function[inst].op, Op::Gep(_) | Op::Select | Op::Phi | Op::Alloca(..));
            self.is_retyped[inst.index()] = is_derived && self.known_space(inst.into()).is_some();
        }
    }

    /// Whether anything but a call, a return or a stored value has a flat pointer whose space is known.
    fn has_findings(&self) -> bool {
        let function = &*self.function;
        function.all_insts().any(|inst| {
            let (op, operands) = (function[inst].op, function.operands(inst));
            let read = match op {
                Op::ICmp(_) | Op::Cast(CastOp::AddrSpaceCast) => 0..1,
                _ if function[inst].ty == Type::FLAT_PTR && self.is_retyped[inst.index()] => {
                    return true;
                }
                _ => accessed(op),
            };
            operands
                .iter()
                .take(read.end)
                .skip(read.start)
                .any(|&it| self.known_space(it).is_some())
        })
    }

    fn known_space(&self, value: Value) -> Option<AddrSpace> {
        self.space_of(value).filter(|&space| space != AddrSpace::FLAT)
    }

    /// A cast of `value`, made once and placed later.
    fn twin(&mut self, value: Value, ty: Type) -> Value {
        let (slot, loc) = match value.kind() {
            ValueKind::Inst(inst) => (&mut self.twins[inst.index()], self.function[inst].loc),
            ValueKind::Arg(index) => (&mut self.arg_twins[index], self.function.loc),
            ValueKind::Const(_) => return value,
        };
        let cast = Op::Cast(CastOp::AddrSpaceCast);
        (*slot.get_or_insert_with(|| self.function.create(cast, ty, &[value], loc))).into()
    }

    /// The flat form of a value that was flat at the start.
    fn flat(&mut self, value: Value) -> Value {
        match value.as_inst().filter(|it| self.is_retyped[it.index()]) {
            Some(inst) => self.twins[inst.index()]
                .map_or_else(|| self.twin(value, Type::FLAT_PTR), Value::from),
            None => value,
        }
    }

    /// A flat value that is undefined or known to be in `space`, as a pointer of that space.
    fn specific(&mut self, value: Value, space: AddrSpace) -> Value {
        match value.kind() {
            ValueKind::Const(constant) => match peel(self.consts, constant) {
                Some((base, offset)) => self.consts.offset(base, offset).into(),
                None => self.consts.undef(Type::ptr(space)).into(),
            },
            ValueKind::Inst(inst) if self.is_retyped[inst.index()] => value,
            ValueKind::Inst(inst) if matches!(self.function[inst].op, Op::Cast(_)) => {
                self.function.operands(inst)[0]
            }
            _ => self.twin(value, Type::ptr(space)),
        }
    }

    fn rewrite(&mut self) {
        let insts: Vec<Inst> = self.function.all_insts().collect();
        let mut flat_copies = Vec::new();
        for &inst in &insts {
            if self.is_retyped[inst.index()] && self.reach_of(inst.into()) == Reach::Anywhere {
                let copy = self.function.duplicate(inst);
                self.twins[inst.index()] = Some(copy);
                flat_copies.push(copy);
                // What held of 64 bits need not hold of 32.
                self.function[inst].flags = Flags::empty();
            }
        }
        for copy in flat_copies {
            for index in sources(self.function, copy) {
                self.function.operands_mut(copy)[index] =
                    self.flat(self.function.operands(copy)[index]);
            }
        }
        for &inst in &insts {
            let own_space = self.known_space(inst.into()).filter(|_| self.is_retyped[inst.index()]);
            let (op, sources) = (self.function[inst].op, sources(self.function, inst));
            let shared_space = match (op, self.function.operands(inst)) {
                (Op::ICmp(predicate), &[a, b]) => {
                    let furthest = match predicate {
                        IntPredicate::Eq | IntPredicate::Ne => Reach::InsideOrNull,
                        _ => Reach::Inside,
                    };
                    let compares_alike = self.reach_of(a).max(self.reach_of(b)) <= furthest;
                    self.known_space(a)
                        .filter(|&it| compares_alike && self.known_space(b) == Some(it))
                }
                _ => None,
            };
            for index in 0..self.function.operands(inst).len() {
                let value = self.function.operands(inst)[index];
                let wanted = if sources.contains(&index) {
                    own_space
                } else if accessed(op).contains(&index) {
                    self.known_space(value)
                } else {
                    shared_space
                };
                self.function.operands_mut(inst)[index] = match wanted {
                    Some(space) => self.specific(value, space),
                    None => self.flat(value),
                };
            }
            if let Some(space) = own_space {
                self.function[inst].ty = Type::ptr(space);
            }
        }
        // A cast to flat and back again is the pointer itself.
        let mut replacements = crate::edit::Replacements::default();
        let cast_source = |inst: Inst| match self.function[inst].op {
            Op::Cast(CastOp::AddrSpaceCast) => Some(self.function.operands(inst)[0]),
            _ => None,
        };
        for inst in insts {
            let ty = self.function[inst].ty;
            if let Some(flat) = cast_source(inst).and_then(Value::as_inst)
                && let Some(original) = cast_source(flat)
                && self.function[flat].ty == Type::FLAT_PTR
                && self.function.value_type(self.consts, original) == ty
            {
                replacements.set(inst, original);
            }
        }
        self.place_twins();
        replacements.apply(self.function);
    }

    /// Puts each twin right after its original, and a cast after any phis.
    fn place_twins(&mut self) {
        for block in self.function.blocks() {
            let arg_twins = if block == Block::ENTRY { &self.arg_twins[..] } else { &[] };
            let mut waiting: Vec<Inst> = arg_twins.iter().flatten().copied().collect();
            if waiting.is_empty()
                && self.function.insts(block).iter().all(|it| self.twins[it.index()].is_none())
            {
                continue;
            }
            for inst in self.function.take_insts(block) {
                if self.function[inst].op != Op::Phi {
                    waiting.drain(..).for_each(|cast| self.function.append(block, cast));
                }
                self.function.append(block, inst);
                match self.twins[inst.index()] {
                    Some(phi) if self.function[phi].op == Op::Phi => {
                        self.function.append(block, phi)
                    }
                    twin => waiting.extend(twin),
                }
            }
        }
    }
}
