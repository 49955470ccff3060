//! Translates one prepared function into DAGs.
//!
//! An IR value becomes a list of DAG values, one for each element of a vector and each leaf of an
//! aggregate. An element sits in the low bits of one, two or more dwords; the bits above it are
//! unspecified, and whatever depends on them extends it first.

mod addresses;
mod anchors;
mod asm;
mod calls;
mod carries;
mod casts;
mod chains;
mod constants;
mod control;
mod counters;
mod elements;
mod entry;
mod floats;
mod gated_loads;
mod indexing;
mod indices;
mod integers;
mod intrinsics;
mod memory;
mod regroup;
mod shader;
mod stack;
mod vectors;
mod versions;
mod wide;

pub use asm::AsmConstraint;
use smallvec::{SmallVec, smallvec};
use wavec_dag::{Dag, Op, Value};
use wavec_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
use wavec_ir::analysis::alias::FirstWrites;
use wavec_ir::analysis::{BlockOrder, Flow, Uniformity};
use wavec_ir::{self as ir, Error, FuncId, Function, Inst, Loc, Module, Type, ValueKind};

use self::elements::Element;
use crate::ModuleLayout;

type Result<T> = std::result::Result<T, Error>;
type Parts = SmallVec<[Value; 8]>;

/// How translation may improve on the IR.
#[derive(Clone, Copy, Debug)]
pub struct Liberties {
    /// Any product may be fused with a sum, whatever its flags say.
    pub fuse_freely: bool,
    pub bound_counters: bool,
    pub split_indices: bool,
    pub regroup_indices: bool,
    pub gate_loads: bool,
}

impl Liberties {
    /// All that leave the results as they are.
    pub const ALL: Self = Self {
        fuse_freely: false,
        bound_counters: true,
        split_indices: true,
        regroup_indices: true,
        gate_loads: true,
    };
}

struct Translator<'a> {
    module: &'a Module,
    layout: &'a ModuleLayout,
    id: FuncId,
    function: &'a Function,
    flow: &'a Flow,
    order: &'a BlockOrder,
    uniformity: &'a Uniformity,
    dag: &'a mut Dag,
    subtarget: wavec_target::Subtarget,
    liberties: Liberties,
    /// The part of `pool` that holds each instruction's value, and then each argument's.
    spans: Vec<(u32, u32)>,
    pool: Vec<Value>,
    versions: versions::Versions,
    chains: chains::Chains,
    writes: FirstWrites,
    /// How many divisions with `arcp` each value is the divisor of, once that is asked.
    divisors: Option<rustc_hash::FxHashMap<ir::Value, u32>>,
    loads_to_lds: Vec<wavec_ir::analysis::alias::Tag>,
    /// The number of the current instruction, counted in block order.
    position: u32,
    /// Whether the current instruction's operands are anchored to its place.
    anchors_operands: bool,
    entry: entry::Entry,
    phis: Vec<(Inst, Parts)>,
    gated_loads: Vec<gated_loads::GatedLoad>,
}

/// Replaces the contents of `dag` with the DAGs of one defined function.
pub fn build(
    module: &Module,
    layout: &ModuleLayout,
    id: FuncId,
    liberties: Liberties,
    dag: &mut Dag,
) -> Result<()> {
    let function = &module[id];
    let flow = Flow::new(function);
    let order = BlockOrder::new(&flow);
    let uniformity = Uniformity::new(module, function, &flow, &order);
    let size = function.inst_count();
    dag.start_function(control::shape(function, &flow, &order, &uniformity), size + size / 2 + 32);
    dag.float_mode = layout.functions[id.index()].float_mode;
    dag.loc = function.loc.0;
    let mut translator = Translator {
        module,
        layout,
        id,
        function,
        flow: &flow,
        order: &order,
        uniformity: &uniformity,
        subtarget: layout.subtarget,
        liberties,
        spans: vec![(0, 0); size + function.params.len()],
        pool: Vec::with_capacity(2 * size),
        versions: versions::Versions::default(),
        chains: chains::Chains::new(dag),
        writes: FirstWrites::new(module, function, &flow, &order),
        divisors: None,
        loads_to_lds: memory::tags_of_loads_to_lds(function),
        position: 0,
        anchors_operands: false,
        entry: entry::Entry::default(),
        phis: Vec::new(),
        gated_loads: Vec::new(),
        dag,
    };
    translator.receive_arguments()?;
    for &block in order.blocks() {
        translator.translate_block(block)?;
    }
    translator.complete_phis()
}

impl Translator<'_> {
    fn translate_block(&mut self, block: ir::Block) -> Result<()> {
        if block != ir::Block::ENTRY {
            self.dag.block = self.block_id(block);
            self.chains.restart(self.dag);
        }
        let follows_mode =
            self.function.attrs.flags.contains(ir::FunctionFlags::FOLLOWS_FLOAT_MODE);
        for &inst in self.function.insts(block) {
            self.dag.loc = self.function[inst].loc.0;
            self.position += 1;
            let parts = match follows_mode && self.reads_float_mode(inst) {
                true => self.translate_in_place(inst)?,
                false => self.translate(inst)?,
            };
            self.define(inst.index(), &parts);
        }
        Ok(())
    }

    fn translate(&mut self, inst: Inst) -> Result<Parts> {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        match data.op {
            ir::Op::Binary(op) if op.is_float() => self.float_binary(inst, op),
            // Each element becomes hundreds of instructions.
            ir::Op::Binary(op @ (UDiv | SDiv | URem | SRem))
                if self.module.types.bits(data.ty) > 1 << 14 =>
            {
                self.refuse(format_args!("`{}` on a vector of more than 16384 bits", op.keyword()))
            }
            ir::Op::Binary(op) => self.integer_binary(inst, op),
            ir::Op::FNeg => self.float_operation(inst, Op::FNeg, operands),
            ir::Op::Cast(op) => {
                let parts = self.get(operands[0])?;
                self.cast(op, &parts, self.type_of(operands[0]), data.ty)
            }
            ir::Op::ICmp(predicate) => self.integer_compare(predicate, operands),
            ir::Op::FCmp(predicate) => self.float_compare(inst, predicate, operands),
            ir::Op::Select => self.select(inst),
            ir::Op::Freeze => self.freeze(operands[0]),
            ir::Op::Phi => self.start_phi(inst),
            ir::Op::Gep(_) => self.element_address(inst),
            ir::Op::Alloca(ty, align) => Ok(smallvec![self.alloca(inst, ty, align)?]),
            ir::Op::Load(access) => self.load(inst, access),
            ir::Op::Store(access) => self.store(operands[0], operands[1], access),
            ir::Op::AtomicRmw(op, access) => self.read_modify_write(inst, op, access),
            ir::Op::CmpXchg(access, failure) => self.compare_exchange(inst, access, failure),
            ir::Op::Fence(access) => Ok(self.fence(access)),
            ir::Op::ExtractElement
            | ir::Op::InsertElement
            | ir::Op::ExtractValue
            | ir::Op::InsertValue => self.access_member(inst),
            ir::Op::ShuffleVector => self.shuffle(inst),
            ir::Op::Intrinsic(intrinsic) => self.intrinsic(inst, intrinsic),
            ir::Op::Call(site) => self.call(inst, site),
            ir::Op::InlineAsm(asm) => self.inline_asm(inst, asm),
            ir::Op::Br | ir::Op::CondBr | ir::Op::Ret => self.terminator(inst),
            ir::Op::Switch | ir::Op::Unreachable => {
                self.refuse("a terminator that was not prepared")
            }
        }
    }

    fn define(&mut self, slot: usize, parts: &[Value]) {
        self.spans[slot] = (self.pool.len() as u32, parts.len() as u32);
        self.pool.extend_from_slice(parts);
    }

    /// The parts of an instruction's or argument's value.
    #[inline]
    fn defined(&self, value: ir::Value) -> Option<&[Value]> {
        let (start, count) = match value.kind() {
            ValueKind::Inst(inst) => self.spans[inst.index()],
            ValueKind::Arg(index) => self.spans[self.function.inst_count() + index],
            ValueKind::Const(_) => return None,
        };
        Some(&self.pool[start as usize..][..count as usize])
    }

    fn get(&mut self, value: ir::Value) -> Result<Parts> {
        let parts = match value.as_const() {
            Some(constant) => self.constant(constant)?,
            None => match self.defined(value).unwrap_or_default() {
                [] => self.versions.parts(value).unwrap_or_default(),
                parts => Parts::from_slice(parts),
            },
        };
        Ok(if self.anchors_operands { self.anchored(parts) } else { parts })
    }

    /// A value that is no vector or aggregate.
    fn scalar(&mut self, value: ir::Value) -> Result<Value> {
        match self.defined(value) {
            Some(&[only]) if !self.anchors_operands => Ok(only),
            _ => match self.get(value)?[..] {
                [only] => Ok(only),
                _ => self.refuse("a vector or aggregate in this place"),
            },
        }
    }

    fn type_of(&self, value: ir::Value) -> Type {
        self.module.value_type(self.function, value)
    }

    /// Applies `each` to the operands' first elements, then to their second ones, and so on. A
    /// scalar operand goes with every element.
    fn elementwise<const N: usize>(
        &mut self,
        operands: &[ir::Value],
        mut each: impl FnMut(&mut Self, [Value; N]) -> Result<Value>,
    ) -> Result<Parts> {
        let mut lists: [Parts; N] = std::array::from_fn(|_| Parts::new());
        for (list, &operand) in lists.iter_mut().zip(operands) {
            *list = self.get(operand)?;
        }
        let mut results = Parts::new();
        for index in 0..lists.iter().map(|list| list.len()).max().unwrap_or(0) {
            results.push(each(self, lists.each_ref().map(|list| list[index.min(list.len() - 1)]))?);
        }
        Ok(results)
    }

    fn element_of(&self, value: ir::Value) -> Result<Element> {
        self.element(self.type_of(value))
    }

    #[cold]
    fn refuse<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        Err(Error::new(Loc(self.dag.loc), format!("{what} is not supported")))
    }
}
