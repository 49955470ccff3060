//! Buffer resources, and loads, stores and atomics through them.
//!
//! The vector address of a structured access is a pair: the index, and then the offset.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{AtomicOp, Machine, Memory, Op, Ty, Value};
use wavec_ir::Intrinsic::*;
use wavec_ir::{self as ir, Align, MemAccess, MemFlags};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::{Cache, Modifiers, Opcode, Switches, op};

use super::{Call, with};
use crate::translate::{Parts, Result, Translator};

/// The bit of the cache-policy operand that marks a volatile access.
pub(super) const VOLATILE: u64 = 1 << 31;
const POLICY_BITS: u64 = 0x1f;
/// The bit that says that a buffer is swizzled, which gfx12 has three places higher. It only forbids merging.
const SWIZZLED: u64 = 1 << 3;

impl Translator<'_> {
    pub(super) fn buffer_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        Ok(Some(match call.intrinsic {
            MakeBufferRsrc if self.element(call.ty)?.bits() == 128 => {
                smallvec![self.resource(call)?]
            }
            RawPtrBufferLoad | RawBufferLoad | StructPtrBufferLoad | StructBufferLoad
                if self.members(call.ty)?.len() == 2 =>
            {
                self.load_with_status(call)?
            }
            RawPtrBufferLoadFormat
            | RawBufferLoadFormat
            | StructPtrBufferLoadFormat
            | StructBufferLoadFormat
            | RawPtrTbufferLoad
            | RawTbufferLoad
            | StructPtrTbufferLoad
            | StructTbufferLoad
            | RawPtrBufferStoreFormat
            | RawBufferStoreFormat
            | StructPtrBufferStoreFormat
            | StructBufferStoreFormat
            | RawPtrTbufferStore
            | RawTbufferStore
            | StructPtrTbufferStore
            | StructTbufferStore => self.formatted(call)?,
            RawPtrBufferLoad
            | RawBufferLoad
            | StructPtrBufferLoad
            | StructBufferLoad
            | RawPtrAtomicBufferLoad
            | RawAtomicBufferLoad
            | StructPtrAtomicBufferLoad
            | StructAtomicBufferLoad
            | SBufferLoad => self.buffer_load(call)?,
            RawPtrBufferStore | RawBufferStore | StructPtrBufferStore | StructBufferStore => {
                self.buffer_store(call)?
            }
            RawPtrBufferAtomicCmpswap
            | RawBufferAtomicCmpswap
            | StructPtrBufferAtomicCmpswap
            | StructBufferAtomicCmpswap => self.buffer_atomic(call, AtomicOp::CompareSwap)?,
            RawPtrBufferAtomic | RawBufferAtomic | StructPtrBufferAtomic | StructBufferAtomic => {
                let operation =
                    self.name(call).split('.').skip_while(|word| *word != "atomic").nth(1);
                let atomic = match operation.unwrap_or_default() {
                    "swap" => AtomicOp::Swap,
                    "add" => AtomicOp::Add,
                    "sub" => AtomicOp::Sub,
                    "and" => AtomicOp::And,
                    "or" => AtomicOp::Or,
                    "xor" => AtomicOp::Xor,
                    "smin" => AtomicOp::SMin,
                    "smax" => AtomicOp::SMax,
                    "umin" => AtomicOp::UMin,
                    "umax" => AtomicOp::UMax,
                    "inc" => AtomicOp::Increment,
                    "dec" => AtomicOp::Decrement,
                    "cond" => AtomicOp::SubIfEnough,
                    "fadd" if self.module.types.scalar(call.ty) == ir::Type::BF16 => {
                        AtomicOp::BFloatPairAdd
                    }
                    "fadd" => AtomicOp::FAdd,
                    "fmin" => AtomicOp::FMin,
                    "fmax" => AtomicOp::FMax,
                    _ => return self.refuse_call(call),
                };
                self.buffer_atomic(call, atomic)?
            }
            _ => return Ok(None),
        }))
    }

    /// 48 bits of address and 16 of stride, the number of records, and the flags.
    fn resource(&mut self, call: Call) -> Result<Value> {
        if self.element_of(call.args[0])?.bits() != 64 {
            return self.refuse_call(call);
        }
        let (base, stride) = (self.scalar(call.args[0])?, self.scalar(call.args[1])?);
        let (records, flags) = (self.scalar(call.args[2])?, self.scalar(call.args[3])?);
        let records = self.resize(records, self.element_of(call.args[2])?.bits(), 32, false);
        let (low, high) = self.dag.halves(base);
        let high = self.dag.make(Op::Pack, Ty::I32, (high, stride));
        Ok(self.dag.build(&[low, high, records, flags]))
    }

    /// The resource's place among the arguments. The parts of the address and the policy follow it.
    fn resource_index(&self, call: Call) -> usize {
        call.args.len()
            - usize::from(self.is_typed(call))
            - match call.intrinsic {
                SBufferLoad => 3,
                _ if self.name(call).starts_with("amdgcn.struct.") => 5,
                _ => 4,
            }
    }

    /// Whether a format comes before the policy.
    fn is_typed(&self, call: Call) -> bool {
        self.name(call).contains(".tbuffer.")
    }

    /// A vector address, `bytes` on.
    fn further(&mut self, vector: Value, bytes: u32) -> Value {
        if self.dag.ty(vector) == Ty::I32 {
            return self.dag.add(vector, bytes);
        }
        let (index, offset) = self.dag.halves(vector);
        let offset = self.dag.add(offset, bytes);
        self.dag.pair(index, offset)
    }

    /// The resource, the vector address and the scalar offset, and what is known of the access.
    fn buffer_operands(&mut self, call: Call, reads: bool) -> Result<([Value; 3], Memory)> {
        let first = self.resource_index(call);
        let resource = call.args[first];
        let policy = self.immediate(call, call.args.len() - 1)?;
        let mut facts = MemAccess::aligned(Align::new(4));
        let is_repeated = reads && call.intrinsic.has_side_effects();
        facts.flags.set(MemFlags::VOLATILE, policy & VOLATILE != 0 || is_repeated);
        let mut access = match self.type_of(resource).addr_space() {
            Some(_) => self.access(resource, facts, reads)?,
            None => Access {
                space: AddressSpace::Global,
                volatile: !facts.is_simple(),
                invariant: reads && self.writes.never_reach(Default::default()),
                ..Access::default()
            },
        };
        // The intrinsic is one instruction, so its caller has seen to the alignment that this needs.
        if !self.subtarget.has_unaligned_global() {
            access.align_log2 = 2;
        }
        // A load that bypasses a cache is there to see what others write.
        access.invariant &= policy == 0;
        let address = &call.args[first + 1..call.args.len() - 1 - usize::from(self.is_typed(call))];
        let address: Parts =
            address.iter().map(|&part| self.scalar(part)).collect::<Result<_>>()?;
        let (vector, scalar) = match address[..] {
            [index, offset, scalar] => (self.dag.pair(index, offset), scalar),
            [offset, scalar] => (offset, scalar),
            _ => (address[0], self.dag.i32(0)),
        };
        let is_swizzled = policy
            & if self.subtarget.has_temporal_hints() { SWIZZLED << 3 } else { SWIZZLED }
            != 0;
        let policy = (policy & self.encoded_policy_bits()) as u8;
        Ok((
            [self.packed(resource)?, vector, scalar],
            Memory { access, policy, is_swizzled, ..Memory::default() },
        ))
    }

    /// As with llc, a bit that the processor lacks means nothing.
    pub(super) fn encoded_policy_bits(&self) -> u64 {
        if self.subtarget.has_temporal_hints() {
            return POLICY_BITS;
        }
        let optional = [
            (self.subtarget.has_device_coherence_bit(), Cache::DLC),
            (self.subtarget.has_system_coherence_bit(), Cache::SCC),
        ];
        let lacked = optional.iter().filter(|it| !it.0).map(|it| u64::from(it.1.0));
        POLICY_BITS & !SWIZZLED & !lacked.sum::<u64>()
    }

    fn byte_size(&self, call: Call, ty: ir::Type) -> Result<u32> {
        match self.module.types.bits(ty) {
            bits if bits > 0 && bits.is_multiple_of(8) => Ok(bits / 8),
            _ => self.refuse_call(call),
        }
    }

    fn buffer_load(&mut self, call: Call) -> Result<Parts> {
        let ([resource, vector, scalar], mut memory) = self.buffer_operands(call, true)?;
        let bytes = self.byte_size(call, call.ty)?;
        if call.intrinsic == SBufferLoad && memory.access.is_simple() {
            // The intrinsic promises that the memory does not change.
            (memory.access.invariant, memory.access.align_log2) = (true, 2);
            memory.scalar = !self.dag.is_divergent(vector) && bytes.is_multiple_of(4);
        }
        let mut fields = SmallVec::<[(Value, u32); 8]>::new();
        for (offset, access) in self.pieces(memory.access, bytes, memory.scalar)? {
            let (vector, ty) =
                (self.further(vector, offset), Ty::dwords(u32::from(access.bytes).div_ceil(4)));
            let load = self.chains.read(self.dag, access, |dag, chain| {
                dag.memory_node(
                    Op::BufferLoad,
                    ty,
                    &[chain, resource, vector, scalar],
                    Memory { access, ..memory },
                )
            });
            let bits = 8 * u32::from(access.bytes).min(4);
            fields.extend(self.dag.dwords(load).into_iter().map(|dword| (dword, bits)));
        }
        let dwords = self.dag.concatenate(&fields);
        self.unpack(&dwords, call.ty)
    }

    /// A load or store that converts by the descriptor's format, or by the call's own.
    fn formatted(&mut self, call: Call) -> Result<Parts> {
        let stored = call.args.first().copied().filter(|_| call.ty == ir::Type::VOID);
        let texel = self.texel(call, stored.map_or(call.ty, |it| self.type_of(it)))?;
        let is_unpacked = texel.is_narrow && texel.channels > 1 && !self.subtarget.packs_d16();
        let when = |holds, part| if holds { part } else { "" };
        let name = format!(
            "{}buffer_{}{}_format_{}{}",
            when(self.is_typed(call), "t"),
            if stored.is_some() { "store" } else { "load" },
            when(texel.is_narrow, "_d16"),
            &"xyzw"[..texel.channels as usize],
            when(is_unpacked, "_unpacked"),
        );
        let Some(opcode) = Opcode::from_name(&name) else { return self.refuse_call(call) };
        let Some(stored) = stored else {
            let dwords = self.texel_dwords(texel, texel.channels) + u32::from(texel.has_status);
            let start = self.before_load(texel, Ty::dwords(dwords));
            let tuple =
                self.buffer_instruction(call, opcode, Ty::dwords(dwords), start, texel.has_status)?;
            return self.loaded_texel(tuple, texel);
        };
        let data = self.texel_to_store(stored, texel, texel.channels)?;
        self.buffer_instruction(call, opcode, Ty::TOKEN, data, false).map(|_| Parts::new())
    }

    fn load_with_status(&mut self, call: Call) -> Result<Parts> {
        let members = self.members(call.ty)?;
        let bytes = self.byte_size(call, members[0].0)?;
        let opcode = match bytes {
            _ if members[1].0 != ir::Type::I32 || !self.subtarget.has_fetch_status() => None,
            1 => Some(op::BUFFER_LOAD_U8),
            2 => Some(op::BUFFER_LOAD_U16),
            _ => Opcode::from_name(&format!("buffer_load_b{}", 8 * bytes)),
        };
        let Some(opcode) = opcode else { return self.refuse_call(call) };
        let zeros = Parts::from_elem(self.dag.i32(0), bytes.div_ceil(4) as usize + 1);
        let start = self.dag.build(&zeros);
        let tuple = self.buffer_instruction(call, opcode, self.dag.ty(start), start, true)?;
        let dwords = self.dag.dwords(tuple);
        let mut parts = self.unpack(&dwords, members[0].0)?;
        parts.extend(dwords.last().copied());
        Ok(parts)
    }

    fn buffer_instruction(
        &mut self,
        call: Call,
        opcode: Opcode,
        ty: Ty,
        data: Value,
        has_status: bool,
    ) -> Result<Value> {
        const FORMATS: u64 = 128;
        let ([resource, vector, scalar], memory) = self.buffer_operands(call, ty != Ty::TOKEN)?;
        let format =
            if self.is_typed(call) { self.immediate(call, call.args.len() - 2)? } else { 0 };
        if format >= FORMATS {
            return self.refuse(format_args!("the buffer format {format}"));
        }
        let mut modifiers =
            Modifiers { cache: Cache(memory.policy), ..Modifiers::with_imm(format as u16) };
        modifiers.switches.set(Switches::TFE, has_status);
        let machine = Machine { access: Some(memory.access), ..with(opcode, modifiers) };
        self.described_access(call, machine, ty, &[resource, vector, scalar, data])
    }

    fn buffer_store(&mut self, call: Call) -> Result<Parts> {
        let ([resource, vector, scalar], memory) = self.buffer_operands(call, false)?;
        let (parts, ty) = (self.get(call.args[0])?, self.type_of(call.args[0]));
        let (bytes, dwords) = (self.byte_size(call, ty)?, self.pack(&parts, ty)?);
        for (offset, access) in self.pieces(memory.access, bytes, false)? {
            let operands = [
                resource,
                self.further(vector, offset),
                scalar,
                self.piece_of(&dwords, offset, access),
            ];
            self.write(Op::BufferStore, Ty::TOKEN, &operands, Memory { access, ..memory });
        }
        Ok(Parts::new())
    }

    fn buffer_atomic(&mut self, call: Call, atomic: AtomicOp) -> Result<Parts> {
        let (address, mut memory) = self.buffer_operands(call, false)?;
        let (ty, mut operands) =
            (self.atomic_type(atomic, call.args[0])?, Parts::from_slice(&address));
        (memory.atomic, memory.access.bytes) = (Some(atomic), (ty.bits() / 8) as u8);
        for &data in &call.args[..self.resource_index(call)] {
            operands.push(self.packed(data)?);
        }
        let old = self.write(Op::BufferAtomic, ty, &operands, memory);
        self.unpacked(old, call.ty)
    }
}
