//! Loads, stores, atomics and fences: the opcode for each size, and the addressing modes.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{AtomicOp, Machine, Memory, Op, Ty, Value};
use wavec_mir::{Def, Operand, Payload, RegClass};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::shader::WHOLE_DWORDS;
use wavec_target::{Bank, Cache, Format, Modifiers, Opcode, PhysReg, Switches, abi, op};

use crate::control_flow::SelectedBlock;
use crate::selector::Selector;
use crate::sources::Source;

/// The loads and stores of one format.
struct Family {
    /// By size: 1, 2, 4, 8, 12 and 16 bytes.
    loads: [Opcode; 6],
    stores: [Opcode; 6],
    signed_loads: [Opcode; 2],
    /// Of a byte or half from bit 16 on.
    high_stores: [Opcode; 2],
    /// Of a half into bits 16 and up.
    high_load: Opcode,
}

macro_rules! family {
    ($($($name:ident)*;)*) => {{
        let all = [$($(op::$name,)*)*];
        Family {
            loads: [all[0], all[1], all[2], all[3], all[4], all[5]],
            signed_loads: [all[6], all[7]],
            stores: [all[8], all[9], all[10], all[11], all[12], all[13]],
            high_stores: [all[14], all[15]],
            high_load: all[16],
        }
    }};
}

const GLOBAL: Family = family! {
    GLOBAL_LOAD_U8 GLOBAL_LOAD_U16 GLOBAL_LOAD_B32 GLOBAL_LOAD_B64 GLOBAL_LOAD_B96 GLOBAL_LOAD_B128;
    GLOBAL_LOAD_I8 GLOBAL_LOAD_I16;
    GLOBAL_STORE_B8 GLOBAL_STORE_B16 GLOBAL_STORE_B32 GLOBAL_STORE_B64 GLOBAL_STORE_B96;
    GLOBAL_STORE_B128 GLOBAL_STORE_D16_HI_B8 GLOBAL_STORE_D16_HI_B16 GLOBAL_LOAD_D16_HI_B16;
};
const FLAT: Family = family! {
    FLAT_LOAD_U8 FLAT_LOAD_U16 FLAT_LOAD_B32 FLAT_LOAD_B64 FLAT_LOAD_B96 FLAT_LOAD_B128;
    FLAT_LOAD_I8 FLAT_LOAD_I16;
    FLAT_STORE_B8 FLAT_STORE_B16 FLAT_STORE_B32 FLAT_STORE_B64 FLAT_STORE_B96;
    FLAT_STORE_B128 FLAT_STORE_D16_HI_B8 FLAT_STORE_D16_HI_B16 FLAT_LOAD_D16_HI_B16;
};
const SCRATCH: Family = family! {
    SCRATCH_LOAD_U8 SCRATCH_LOAD_U16 SCRATCH_LOAD_B32 SCRATCH_LOAD_B64 SCRATCH_LOAD_B96;
    SCRATCH_LOAD_B128 SCRATCH_LOAD_I8 SCRATCH_LOAD_I16;
    SCRATCH_STORE_B8 SCRATCH_STORE_B16 SCRATCH_STORE_B32 SCRATCH_STORE_B64 SCRATCH_STORE_B96;
    SCRATCH_STORE_B128 SCRATCH_STORE_D16_HI_B8 SCRATCH_STORE_D16_HI_B16 SCRATCH_LOAD_D16_HI_B16;
};
const BUFFER: Family = family! {
    BUFFER_LOAD_U8 BUFFER_LOAD_U16 BUFFER_LOAD_B32 BUFFER_LOAD_B64 BUFFER_LOAD_B96 BUFFER_LOAD_B128;
    BUFFER_LOAD_I8 BUFFER_LOAD_I16;
    BUFFER_STORE_B8 BUFFER_STORE_B16 BUFFER_STORE_B32 BUFFER_STORE_B64 BUFFER_STORE_B96;
    BUFFER_STORE_B128 BUFFER_STORE_D16_HI_B8 BUFFER_STORE_D16_HI_B16 BUFFER_LOAD_D16_HI_B16;
};
const LDS: Family = family! {
    DS_LOAD_U8 DS_LOAD_U16 DS_LOAD_B32 DS_LOAD_B64 DS_LOAD_B96 DS_LOAD_B128 DS_LOAD_I8 DS_LOAD_I16;
    DS_STORE_B8 DS_STORE_B16 DS_STORE_B32 DS_STORE_B64 DS_STORE_B96 DS_STORE_B128;
    DS_STORE_B8_D16_HI DS_STORE_B16_D16_HI DS_LOAD_U16_D16_HI;
};
const SCALAR_LOADS: [Opcode; 5] =
    [op::S_LOAD_B32, op::S_LOAD_B64, op::S_LOAD_B128, op::S_LOAD_B256, op::S_LOAD_B512];
const SCALAR_BUFFER_LOADS: [Opcode; 5] = [
    op::S_BUFFER_LOAD_B32,
    op::S_BUFFER_LOAD_B64,
    op::S_BUFFER_LOAD_B128,
    op::S_BUFFER_LOAD_B256,
    op::S_BUFFER_LOAD_B512,
];

type Sources = SmallVec<[Operand; 4]>;

impl Selector<'_> {
    pub fn select_access(&mut self, value: Value) {
        let dag = self.dag;
        let (op, memory, args) = (dag.op(value), dag.memory(value), dag.data_args(value));
        if op == Op::Fence {
            self.push(op::P_FENCE, &[], &[]).payload = Payload::Access(memory.access);
            return;
        }
        let is_buffer = matches!(op, Op::BufferLoad | Op::BufferStore | Op::BufferAtomic);
        let (address, data) = args.split_at(if is_buffer { 3 } else { 1 });
        let mut mods = Modifiers { cache: Cache(memory.policy), ..Modifiers::default() };
        let (family, prefix, mut sources) = if is_buffer && memory.scalar {
            (&BUFFER, "s_buffer", self.scalar_buffer_address(address, &mut mods))
        } else if is_buffer {
            (&BUFFER, "buffer", self.buffer_address(address, &mut mods))
        } else {
            let (base, offset) = dag.fold_offset(address[0], memory);
            mods.offset = offset;
            match memory.access.space {
                _ if memory.scalar => (&GLOBAL, "s", self.scalar_address(base, offset)),
                AddressSpace::Scratch if !self.subtarget.has_architected_scratch() => {
                    (&BUFFER, "buffer", self.scratch_buffer_address(base, &mut mods))
                }
                AddressSpace::Global if self.subtarget.has_global_instructions() => {
                    (&GLOBAL, "global", self.global_address(base))
                }
                AddressSpace::Global if !self.subtarget.has_flat_addresses() => {
                    (&BUFFER, "buffer", self.global_buffer_address(base, &mut mods))
                }
                AddressSpace::Scratch => (&SCRATCH, "scratch", self.scratch_address(base)),
                AddressSpace::Flat | AddressSpace::Global => {
                    (&FLAT, "flat", smallvec![self.vector_address(base, 8), Operand::OFF])
                }
                AddressSpace::Lds => (&LDS, "ds", smallvec![self.vector_address(base, 4)]),
            }
        };
        let bytes = usize::from(memory.access.bytes);
        let size = if bytes <= 2 { bytes - 1 } else { bytes / 4 + 1 };
        let mut def = self.def_if_used(value);
        let opcode = match (memory.atomic, data) {
            (Some(atomic), _) => {
                let is_lds = prefix == "ds";
                let mut data: Sources = data.iter().map(|&value| self.in_vgprs(value)).collect();
                if !is_lds {
                    data = smallvec![self.joined(Bank::Vector, &data)];
                }
                // Before gfx11 the value to compare with comes first.
                let is_reversed = is_lds
                    && atomic == AtomicOp::CompareSwap
                    && !op::DS_CMPSTORE_B32.is_available(self.subtarget);
                if is_reversed {
                    data.reverse();
                }
                sources.extend(data);
                if is_lds && atomic == AtomicOp::Swap {
                    def = Some(self.def(value));
                }
                atomic_opcode(prefix, atomic, dag.node(value).ty, def.is_some(), is_reversed)
            }
            (None, &[data]) => match self.half_of(data) {
                (dword, true)
                    if bytes <= 2 && family.high_stores[size].is_available(self.subtarget) =>
                {
                    sources.push(self.in_vgprs(dword));
                    Some(family.high_stores[size])
                }
                _ => {
                    sources.push(self.in_vgprs(data));
                    family.stores.get(size).copied()
                }
            },
            _ if self.high_loads.contains_key(&value) => {
                let (whole, low) = self.high_loads[&value];
                def = Some(whole);
                sources.push(self.in_vgprs(low));
                Some(family.high_load)
            }
            _ => {
                def = Some(self.def(value));
                match memory {
                    Memory { scalar: true, .. } if is_buffer => {
                        SCALAR_BUFFER_LOADS.get(bytes.ilog2() as usize - 2)
                    }
                    Memory { scalar: true, .. } => SCALAR_LOADS.get(bytes.ilog2() as usize - 2),
                    Memory { signed: true, .. } => family.signed_loads.get(size),
                    _ => family.loads.get(size),
                }
                .copied()
            }
        };
        let Some(opcode) = opcode.filter(|opcode| opcode.is_available(self.subtarget)) else {
            self.refusal = Some(format!("{} has no instruction for it", self.subtarget.name()));
            return;
        };
        if memory.access.in_gds {
            mods.switches |= Switches::GDS;
            let size =
                self.compute(op::S_MOV_B32, RegClass::S1, &[Operand::c32(dag.interface.gds_bytes)]);
            sources.push(size.fixed_to(PhysReg::M0));
        }
        if def.is_some()
            && opcode.has(wavec_target::Flags::FLOAT_ATOMIC)
            && !self.subtarget.returns_float_sums()
        {
            self.refusal =
                Some(format!("on {} it cannot return the old value", self.subtarget.name()));
        }
        // A scalar load that may cross a page can be replayed after it has written some dwords.
        let may_be_split = bytes > 1 << memory.access.align_log2;
        if let Some(def) =
            def.as_mut().filter(|_| memory.scalar && may_be_split && self.subtarget.may_replay())
        {
            def.early_clobber = true;
        }
        // A buffer's compare-and-swap gives its result in the first half of its data.
        let narrow =
            def.take_if(|_| prefix == "buffer" && memory.atomic == Some(AtomicOp::CompareSwap));
        let wide = narrow.map(|it| RegClass::new(Bank::Vector, 2 * u32::from(it.bytes)));
        let def = def.or(wide.map(|class| self.function.new_def(class)));
        let inst = self.push(opcode, def.as_slice(), &sources);
        (inst.mods, inst.payload) = (mods, Payload::Access(memory.access));
        if let Some((narrow, wide)) = narrow.zip(def) {
            self.push(op::P_EXTRACT_VECTOR, &[narrow], &[wide.operand()]);
        }
    }

    /// Whether `load` can put its half into the register that already holds `low`.
    pub fn can_load_beside(&self, load: Value, low: Value) -> bool {
        let dag = self.dag;
        dag.is_simple_load(dag.node(load))
 && dag.op(load) != Op::Fetch
            && dag.memory(load).access.bytes == 2
            && self.subtarget.can_rely_on_d16_loads()
            // Elsewhere it would have to wait for a load of the low half.
            && (self.follows_in_order(load, low) || !dag.op(low).is_chained())
            && low < load
            && self.once(load)
            && self.once(low)
    }

    fn follows_in_order(&self, load: Value, earlier: Value) -> bool {
        let space = |load| self.dag.memory(load).access.space;
        match space(load) {
            AddressSpace::Lds => {
                self.dag.op(earlier) == Op::Load && space(earlier) == AddressSpace::Lds
            }
            space => space == AddressSpace::Global && self.subtarget.loads_write_in_order(),
        }
    }

    /// `args` are a global address, or a buffer's three parts, and then the place in LDS.
    pub fn select_load_to_lds(&mut self, machine: Machine, access: Access, args: &[Value]) {
        let (opcode, mut mods) = (machine.opcode, machine.modifiers);
        let mut sources: Sources = match *args {
            // The immediate offset moves the place in LDS too, so nothing may be folded into it.
            [resource, vector, scalar, _] => {
                if self.dag.is_divergent(resource) || self.dag.is_divergent(scalar) {
                    self.refusal =
                        Some("the resource or scalar offset differs between lanes".into());
                }
                mods.switches |= Switches::OFFEN;
                mods.switches.set(Switches::IDXEN, self.dag.ty(vector).bits() == 64);
                smallvec![self.in_vgprs(vector), self.in_sgprs(resource), self.in_sgprs(scalar)]
            }
            _ => self.global_address(args.first().copied()),
        };
        sources.extend(args.last().map(|&place| self.in_sgprs(place).fixed_to(PhysReg::M0)));
        let inst = self.push(opcode, &[], &sources);
        (inst.mods, inst.payload) =
            (mods, Payload::Access(Access { space: AddressSpace::Flat, ..access }));
    }

    pub fn select_transposing_load(&mut self, opcode: Opcode, def: Def, address: Value) {
        let memory = Memory {
            access: Access { space: AddressSpace::Global, ..Access::default() },
            ..Memory::default()
        };
        let (base, offset) = self.dag.fold_offset(address, memory);
        let sources = self.global_address(base);
        let inst = self.push(opcode, &[def], &sources);
        (inst.mods.offset, inst.payload) = (offset, Payload::Access(memory.access));
    }

    fn zero(&mut self, class: RegClass) -> Operand {
        let zero = Operand::from_constant(0, class.bytes.into());
        self.compute(op::P_PARALLELCOPY, class, zero.as_slice())
    }

    fn vector_address(&mut self, base: Option<Value>, bytes: u32) -> Operand {
        match base {
            Some(base) => self.in_vgprs(base),
            None => self.zero(RegClass::new(Bank::Vector, bytes)),
        }
    }

    /// `(base, offset)` if `address` is a uniform base plus an unsigned 32-bit offset.
    fn base_and_offset(&self, address: Value) -> Option<(Value, Value)> {
        let [a, b] = self.dag.as_op(address, Op::Add)?;
        [(a, b), (b, a)].into_iter().find_map(|(base, offset)| {
            self.dag.as_zero_extension(offset).filter(|_| self.is_scalar(base)).map(|it| (base, it))
        })
    }

    fn global_address(&mut self, address: Option<Value>) -> Sources {
        let (base, offset) = match address {
            Some(base) if self.is_scalar(base) => (base, None),
            _ => match address.and_then(|address| self.base_and_offset(address)) {
                Some((base, offset)) => (base, Some(offset)),
                None => return smallvec![self.vector_address(address, 8), Operand::OFF],
            },
        };
        smallvec![self.vector_address(offset, 4), self.in_sgprs(base)]
    }

    /// A uniform address is the base of a resource without a limit. Any other is a 64-bit offset from zero.
    fn global_buffer_address(&mut self, address: Option<Value>, mods: &mut Modifiers) -> Sources {
        if let Some(address) = address.filter(|&it| self.is_scalar(it)) {
            let [low, high] = [0, 1].map(|dword| self.dword_operand(Source::Value(address), dword));
            let parts = [low, high, Operand::c32(u32::MAX), Operand::c32(WHOLE_DWORDS)];
            return smallvec![Operand::OFF, self.joined(Bank::Scalar, &parts), Operand::c32(0)];
        }
        let (function, class) = (&mut *self.function, RegClass::new(Bank::Scalar, 16));
        let resource =
            *self.null_resources.entry(self.block).or_insert_with(|| function.new_def(class));
        mods.switches |= Switches::ADDR64;
        smallvec![self.vector_address(address, 8), resource.operand(), Operand::c32(0)]
    }

    /// Puts those resources at the starts of their blocks, whose instructions are still last first.
    pub fn define_null_resources(&self, blocks: &mut [SelectedBlock]) {
        let parts = [0, 0, 0, WHOLE_DWORDS].map(Operand::c32);
        for (block, &def) in &self.null_resources {
            blocks[block.index()].insts.push(wavec_mir::Inst::new(
                op::P_CREATE_VECTOR,
                &[def],
                &parts,
            ));
        }
    }

    fn scalar_address(&mut self, address: Option<Value>, constant: i32) -> Sources {
        let Some(address) = address else {
            return smallvec![self.zero(RegClass::S2), Operand::OFF];
        };
        // The hardware drops the low bits of each part of the address, not those of the sum.
        let aligned = |&(_, offset): &(Value, Value)| self.dag.known(offset).trailing_zeros() >= 2;
        let has_room = constant == 0 || self.subtarget.has_two_scalar_offsets();
        match self.base_and_offset(address).filter(aligned).filter(|_| has_room) {
            Some((base, offset)) => smallvec![self.in_sgprs(base), self.in_sgprs(offset)],
            None => smallvec![self.in_sgprs(address), Operand::OFF],
        }
    }

    fn scratch_address(&mut self, base: Option<Value>) -> Sources {
        match base {
            None => smallvec![Operand::OFF, Operand::OFF],
            Some(base) if self.is_scalar(base) => smallvec![Operand::OFF, self.in_sgprs(base)],
            Some(base) => smallvec![self.in_vgprs(base), Operand::OFF],
        }
    }

    /// A lane's address goes in a VGPR. The stack and frame pointers are scalar offsets as they are.
    fn scratch_buffer_address(&mut self, base: Option<Value>, mods: &mut Modifiers) -> Sources {
        let (dag, resource) = (self.dag, Operand::from_reg(abi::SCRATCH_RESOURCE, 16));
        let Some(base) = base else { return smallvec![Operand::OFF, resource, Operand::c32(0)] };
        match dag.as_op_with_constant(base, Op::Lshr) {
            Some((pointer, scale))
                if dag.op(pointer) == Op::Register
                    && scale == self.subtarget.stack_scale_log2().into()
                    && dag.known(pointer).trailing_zeros() >= scale as u32 + 2 =>
            {
                smallvec![Operand::OFF, resource, self.in_sgprs(pointer)]
            }
            _ => {
                mods.switches |= Switches::OFFEN;
                smallvec![self.in_vgprs(base), resource, Operand::c32(0)]
            }
        }
    }

    /// An offset's register part and constant, if the instruction can hold the constant.
    fn split_buffer_offset(&self, offset: Value, format: Format) -> (Option<Value>, i32) {
        let (dag, (base, constant)) = (self.dag, self.dag.split_offset(offset));
        // The range check sees the sum without wrapping, so a negative base must keep its constant.
        let stays_positive = base.is_none_or(|base| dag.is_non_negative(base))
            || dag.node(offset).flags.contains(wavec_dag::Flags::NUW);
        let fits = |it: &i32| {
            *it >= 0 && self.subtarget.offset_range(format).contains(it) && stays_positive
        };
        i32::try_from(constant).ok().filter(fits).map_or((Some(offset), 0), |it| (base, it))
    }

    fn scalar_buffer_address(&mut self, address: &[Value], mods: &mut Modifiers) -> Sources {
        let (mut base, constant) = self.split_buffer_offset(address[1], Format::Smem);
        match constant % 4 == 0 && (base.is_none() || self.subtarget.has_two_scalar_offsets()) {
            true => mods.offset = constant,
            false => base = Some(address[1]),
        }
        if !self.subtarget.has_scalar_cache_policy() {
            mods.cache = Cache::NONE;
        } else if !self.subtarget.has_temporal_hints() {
            mods.cache.0 &= Cache::GLC.0 | Cache::DLC.0;
        }
        smallvec![self.in_sgprs(address[0]), base.map_or(Operand::OFF, |it| self.in_sgprs(it))]
    }

    pub fn buffer_address(&mut self, address: &[Value], mods: &mut Modifiers) -> Sources {
        let dag = self.dag;
        let (resource, mut vector, scalar) = (address[0], Some(address[1]), address[2]);
        if dag.is_divergent(resource) || dag.is_divergent(scalar) {
            self.refusal = Some("the resource or scalar offset differs between lanes".into());
        }
        let is_indexed = dag.ty(address[1]) == Ty::I64;
        let mut index = None;
        if !is_indexed {
            (vector, mods.offset) = self.split_buffer_offset(address[1], Format::Mubuf);
        } else if let Some([low, high]) = dag.as_op(address[1], Op::Build)
            && let (None, offset) = self.split_buffer_offset(high, Format::Mubuf)
        {
            (index, vector, mods.offset) = (Some(self.in_vgprs(low)), None, offset);
        }
        mods.switches.set(Switches::IDXEN, is_indexed);
        mods.switches.set(Switches::OFFEN, vector.is_some());
        let vector = vector.map(|it| self.in_vgprs(it)).or(index).unwrap_or(Operand::OFF);
        let largest = if self.subtarget.has_inline_buffer_offset() { 64 } else { 0 };
        let inline = dag.as_constant(scalar).is_some_and(|offset| offset <= largest);
        let scalar = if inline { self.whole(scalar) } else { self.in_sgprs(scalar) };
        smallvec![vector, self.in_sgprs(resource), scalar]
    }
}

fn atomic_opcode(
    prefix: &str,
    atomic: AtomicOp,
    ty: Ty,
    returns: bool,
    is_reversed: bool,
) -> Option<Opcode> {
    let is_lds = prefix == "ds";
    let (stem, kind) = match atomic {
        AtomicOp::Swap => (if is_lds { "storexchg" } else { "swap" }, 'b'),
        AtomicOp::CompareSwap if is_reversed => ("cmpst", 'b'),
        AtomicOp::CompareSwap => (if is_lds { "cmpstore" } else { "cmpswap" }, 'b'),
        AtomicOp::Add => ("add", 'u'),
        AtomicOp::Sub => ("sub", 'u'),
        AtomicOp::And => ("and", 'b'),
        AtomicOp::Or => ("or", 'b'),
        AtomicOp::Xor => ("xor", 'b'),
        AtomicOp::SMin => ("min", 'i'),
        AtomicOp::SMax => ("max", 'i'),
        AtomicOp::UMin => ("min", 'u'),
        AtomicOp::UMax => ("max", 'u'),
        AtomicOp::Increment => ("inc", 'u'),
        AtomicOp::Decrement => ("dec", 'u'),
        AtomicOp::FAdd if ty == Ty::V2F16 => ("pk_add", 'f'),
        AtomicOp::FAdd => ("add", 'f'),
        AtomicOp::FMin => ("min", 'f'),
        AtomicOp::FMax => ("max", 'f'),
        AtomicOp::SubIfEnough => ("cond_sub", 'u'),
        AtomicOp::BFloatPairAdd if ty.bits() != 32 => return None,
        AtomicOp::BFloatPairAdd if is_lds => {
            return Some(if returns { op::DS_PK_ADD_RTN_BF16 } else { op::DS_PK_ADD_BF16 });
        }
        AtomicOp::BFloatPairAdd => {
            return Opcode::from_name(&format!("{prefix}_atomic_pk_add_bf16"));
        }
    };
    let bits = if ty == Ty::V2F16 { 16 } else { ty.bits() };
    Opcode::from_name(&match (is_lds, returns) {
        (true, true) => format!("ds_{stem}_rtn_{kind}{bits}"),
        (true, false) => format!("ds_{stem}_{kind}{bits}"),
        _ => format!("{prefix}_atomic_{stem}_{kind}{bits}"),
    })
}
