//! Builds functions without text.

use crate::verify::member_type;
use crate::*;

/// Appends instructions to one function of a module.
///
/// Result types are inferred. Nothing is checked here: a mistake gives IR that [`verify`] refuses.
///
/// ```
/// use wavec_ir::{Builder, Intrinsic, Module, Type};
///
/// let mut module = Module::new();
/// let mut b = Builder::kernel(&mut module, "double", &[Type::GLOBAL_PTR]);
/// let lane = b.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
/// let address = b.gep(Type::F32, b.arg(0), &[lane]);
/// let value = b.load(Type::F32, address);
/// let doubled = b.fadd(value, value);
/// b.store(address, doubled);
/// b.ret(None);
/// wavec_ir::verify(&module)?;
/// assert!(module.to_string().contains("fadd float"));
/// # Ok::<(), wavec_ir::Error>(())
/// ```
pub struct Builder<'m> {
    module: &'m mut Module,
    id: FuncId,
    block: Block,
    loc: Loc,
}

macro_rules! binary_methods {
    ($($method:ident $op:ident,)*) => {$(
        #[doc = concat!("Appends `", stringify!($method), "`.")]
        pub fn $method(&mut self, left: Value, right: Value) -> Value {
            self.binary(BinaryOp::$op, left, right)
        }
    )*};
}

impl<'m> Builder<'m> {
    /// Adds a kernel to the module, and starts at its entry.
    pub fn kernel(module: &'m mut Module, name: &str, params: &[Type]) -> Self {
        let mut builder = Builder::function(module, name, params, Type::VOID);
        builder.func_mut().convention = CallingConv::Kernel;
        builder
    }

    /// Adds a callable function to the module, and starts at its entry.
    pub fn function(module: &'m mut Module, name: &str, params: &[Type], result: Type) -> Self {
        let mut function = Function::new(name, params, result);
        let block = function.add_block();
        let id = module.add_function(function);
        Builder::at_end_of(module, id, block)
    }

    /// Continues in a block of an existing function.
    pub fn at_end_of(module: &'m mut Module, id: FuncId, block: Block) -> Self {
        Builder { module, id, block, loc: Loc::NONE }
    }

    pub fn id(&self) -> FuncId {
        self.id
    }

    /// The module, for making types, constants and globals.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    pub fn func(&self) -> &Function {
        &self.module[self.id]
    }

    /// The function, for setting its attributes and those of its parameters.
    pub fn func_mut(&mut self) -> &mut Function {
        &mut self.module[self.id]
    }

    pub fn arg(&self, index: usize) -> Value {
        Value::arg(index)
    }

    /// A value's type; void for one that is not of this function.
    pub fn type_of(&self, value: Value) -> Type {
        let ty = match value.kind() {
            ValueKind::Inst(inst) => self.func().insts.get(inst.index()).map(|data| data.ty),
            ValueKind::Arg(index) => self.func().params.get(index).map(|param| param.ty),
            ValueKind::Const(constant) => self.module.consts.get_type(constant),
        };
        ty.unwrap_or(Type::VOID)
    }

    pub fn add_block(&mut self) -> Block {
        self.func_mut().add_block()
    }

    /// The block that instructions go to.
    pub fn block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// Sets the position that errors about later instructions carry.
    pub fn set_loc(&mut self, loc: Loc) {
        self.loc = loc;
    }

    /// An integer constant; a splat if `ty` is a vector.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.module.consts.int(&self.module.types, ty, value).into()
    }

    pub fn i32(&mut self, value: i32) -> Value {
        self.module.consts.i32(value).into()
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.module.consts.bool(value).into()
    }

    /// A floating-point constant; a splat if `ty` is a vector.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.module.consts.float(&self.module.types, ty, value).into()
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.module.consts.zero(&self.module.types, ty).into()
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.module.consts.poison(ty).into()
    }

    pub fn vector_type(&mut self, element: Type, len: u32) -> Type {
        self.module.types.vector(element, len)
    }

    /// Adds an array in LDS to the module, and returns its address.
    pub fn lds_array(&mut self, name: &str, element: Type, len: u64) -> Value {
        let ty = self.module.types.array(element, len);
        let mut global = Global::new(name, ty, AddrSpace::LOCAL, self.module.types.align(ty));
        global.initializer = Some(self.module.consts.undef(ty));
        let global = self.module.add_global(global);
        self.module.global_address(global).into()
    }

    fn append(&mut self, op: Op, ty: Type, operands: &[Value], targets: &[Block]) -> Inst {
        let (block, loc) = (self.block, self.loc);
        let function = self.func_mut();
        let inst = function.create(op, ty, operands, loc);
        if !targets.is_empty() {
            function.set_targets(inst, targets);
        }
        function.append(block, inst);
        inst
    }

    /// Appends any instruction that has no targets. [`Op`] lists each one's operands.
    pub fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.append(op, ty, operands, &[]).into()
    }

    /// Adds flags such as `nuw` or `contract` to the instruction that yields `value`.
    pub fn with_flags(&mut self, value: Value, flags: Flags) -> Value {
        if let Some(data) = value.as_inst().and_then(|it| self.func_mut().insts.get_mut(it.index()))
        {
            data.flags |= flags;
        }
        value
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.inst(Op::Binary(op), self.type_of(left), &[left, right])
    }

    binary_methods! {
        add Add, sub Sub, mul Mul, udiv UDiv, sdiv SDiv, urem URem, srem SRem,
        shl Shl, lshr LShr, ashr AShr, and And, or Or, xor Xor,
        fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, frem FRem,
    }

    pub fn fneg(&mut self, value: Value) -> Value {
        self.inst(Op::FNeg, self.type_of(value), &[value])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.inst(Op::Freeze, self.type_of(value), &[value])
    }

    /// Appends a cast, unless `value` already has the type.
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.type_of(value) == to { value } else { self.inst(Op::Cast(op), to, &[value]) }
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&mut self, value: Value, to: Type) -> Value {
        let narrows = self.module.types.bits(to) < self.module.types.bits(self.type_of(value));
        self.cast(if narrows { CastOp::Trunc } else { CastOp::ZExt }, value, to)
    }

    fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        let shape = self.type_of(left);
        let ty = self.module.types.with_scalar(shape, Type::I1);
        self.inst(op, ty, &[left, right])
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::ICmp(predicate), left, right)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::FCmp(predicate), left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inst(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// Appends a phi with the edges known so far; [`Builder::add_incoming`] adds the rest.
    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = self.inst(Op::Phi, ty, &[]);
        incoming.iter().for_each(|&(value, from)| self.add_incoming(phi, value, from));
        phi
    }

    pub fn add_incoming(&mut self, phi: Value, value: Value, from: Block) {
        let function = self.func_mut();
        let is_phi = |it: &Inst| function.insts.get(it.index()).is_some_and(|it| it.op == Op::Phi);
        if let Some(phi) = phi.as_inst().filter(is_phi) {
            function.add_incoming(phi, value, from);
        }
    }

    fn with_head(head: &[Value], rest: &[Value]) -> smallvec::SmallVec<[Value; 8]> {
        head.iter().chain(rest).copied().collect()
    }

    /// The address of an element: `base` points to an array of `source`.
    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Value {
        self.inst(Op::Gep(source), self.type_of(base), &Self::with_head(&[base], indices))
    }

    /// A private variable. Make these in the entry block.
    pub fn alloca(&mut self, ty: Type) -> Value {
        let one = self.i32(1);
        self.inst(Op::Alloca(ty, self.module.types.align(ty)), Type::PRIVATE_PTR, &[one])
    }

    fn natural_access(&self, ty: Type) -> MemAccess {
        MemAccess::aligned(self.module.types.align(ty))
    }

    /// A naturally aligned load.
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.load_with(ty, pointer, self.natural_access(ty))
    }

    pub fn load_with(&mut self, ty: Type, pointer: Value, access: MemAccess) -> Value {
        self.inst(Op::Load(access), ty, &[pointer])
    }

    /// A naturally aligned store.
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.store_with(pointer, value, self.natural_access(self.type_of(value)));
    }

    pub fn store_with(&mut self, pointer: Value, value: Value, access: MemAccess) {
        self.inst(Op::Store(access), Type::VOID, &[pointer, value]);
    }

    /// Returns the old value.
    pub fn atomic_rmw(
        &mut self,
        op: RmwOp,
        pointer: Value,
        value: Value,
        ordering: Ordering,
        scope: Scope,
    ) -> Value {
        let ty = self.type_of(value);
        let access = MemAccess { ordering, scope, ..self.natural_access(ty) };
        self.inst(Op::AtomicRmw(op, access), ty, &[pointer, value])
    }

    /// Returns the old value, and whether it was replaced.
    pub fn cmpxchg(
        &mut self,
        pointer: Value,
        expected: Value,
        new: Value,
        access: MemAccess,
    ) -> (Value, Value) {
        let on_failure = match access.ordering {
            Ordering::AcqRel => Ordering::Acquire,
            Ordering::Release => Ordering::Monotonic,
            ordering => ordering,
        };
        let fields = [self.type_of(new), Type::I1];
        let ty = self.module.types.structure(&fields, false);
        let pair = self.inst(Op::CmpXchg(access, on_failure), ty, &[pointer, expected, new]);
        (self.extract_value(pair, &[0]), self.extract_value(pair, &[1]))
    }

    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        self.inst(Op::Fence(MemAccess { ordering, scope, ..Default::default() }), Type::VOID, &[]);
    }

    /// Waits for the whole work-group, and makes its earlier writes visible to it.
    pub fn barrier(&mut self) {
        self.fence(Ordering::Release, Scope::Workgroup);
        self.intrinsic(Intrinsic::SBarrier, Type::VOID, &[]);
        self.fence(Ordering::Acquire, Scope::Workgroup);
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.module.types.scalar(self.type_of(vector));
        self.inst(Op::ExtractElement, ty, &[vector, index])
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Value {
        self.inst(Op::InsertElement, self.type_of(vector), &[vector, element, index])
    }

    /// Picks `lanes` from the elements of `left` followed by those of `right`.
    pub fn shuffle(&mut self, left: Value, right: Value, lanes: &[u32]) -> Value {
        let element = self.module.types.scalar(self.type_of(left));
        let [ty, mask_type] =
            [element, Type::I32].map(|it| self.vector_type(it, lanes.len() as u32));
        let lanes = lanes.iter().map(|&lane| self.module.consts.i32(lane as i32)).collect();
        let mask = self.module.consts.intern(mask_type, ConstKind::Aggregate(lanes));
        self.inst(Op::ShuffleVector, ty, &[left, right, mask.into()])
    }

    fn path(&mut self, indices: &[u32]) -> smallvec::SmallVec<[Value; 4]> {
        indices.iter().map(|&index| self.i32(index as i32)).collect()
    }

    pub fn extract_value(&mut self, aggregate: Value, indices: &[u32]) -> Value {
        let path = self.path(indices);
        let ty = member_type(self.module, self.type_of(aggregate), &path).unwrap_or(Type::VOID);
        self.inst(Op::ExtractValue, ty, &Self::with_head(&[aggregate], &path))
    }

    pub fn insert_value(&mut self, aggregate: Value, member: Value, indices: &[u32]) -> Value {
        let operands = Self::with_head(&[aggregate, member], &self.path(indices));
        self.inst(Op::InsertValue, self.type_of(aggregate), &operands)
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Value {
        self.inst(Op::Intrinsic(intrinsic), result, args)
    }

    /// Calls an intrinsic by name, as a member of a family such as `llvm.amdgcn.wmma.*` needs.
    pub fn intrinsic_named(&mut self, name: &str, result: Type, args: &[Value]) -> Value {
        let name = name.strip_prefix("llvm.").unwrap_or(name);
        let (intrinsic, name_index) = self.module.resolve_intrinsic(name);
        let inst = self.append(Op::Intrinsic(intrinsic), result, args, &[]);
        self.func_mut()[inst].extra = name_index;
        inst.into()
    }

    /// Calls a function of this module, with the convention and attributes that it declares.
    pub fn call(&mut self, callee: FuncId, args: &[Value]) -> Value {
        let target = &self.module[callee];
        let (result, site) = (
            target.result,
            CallSite {
                convention: target.convention,
                fixed_args: target.is_variadic.then_some(target.params.len() as u32),
                result: target.result_attrs,
                args: target.params.iter().map(|param| param.attrs).collect(),
                ..CallSite::default()
            },
        );
        let address = self.module.function_address(callee).into();
        self.call_indirect(address, site, result, args)
    }

    pub fn call_indirect(
        &mut self,
        callee: Value,
        mut site: CallSite,
        result: Type,
        args: &[Value],
    ) -> Value {
        site.args.resize(args.len(), ParamAttrs::default());
        let id = CallId::new(self.func().calls.len());
        self.func_mut().calls.push(site);
        self.inst(Op::Call(id), result, &Self::with_head(&[callee], args))
    }

    pub fn inline_asm(&mut self, asm: InlineAsm, result: Type, args: &[Value]) -> Value {
        self.module.asms.push(asm);
        self.inst(Op::InlineAsm(AsmId::new(self.module.asms.len() - 1)), result, args)
    }

    pub fn br(&mut self, to: Block) {
        self.append(Op::Br, Type::VOID, &[], &[to]);
    }

    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.append(Op::CondBr, Type::VOID, &[condition], &[if_true, if_false]);
    }

    pub fn switch(&mut self, value: Value, default: Block, cases: &[(i128, Block)]) {
        let ty = self.type_of(value);
        let numbers: Vec<_> = cases.iter().map(|&(number, _)| self.int(ty, number)).collect();
        let targets: Vec<_> = [default].into_iter().chain(cases.iter().map(|it| it.1)).collect();
        self.append(Op::Switch, Type::VOID, &Self::with_head(&[value], &numbers), &targets);
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.inst(Op::Ret, Type::VOID, value.as_slice());
    }

    pub fn unreachable(&mut self) {
        self.inst(Op::Unreachable, Type::VOID, &[]);
    }
}
