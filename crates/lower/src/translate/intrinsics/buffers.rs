//! Buffer resources, and loads, stores and atomics through them.
//!
//! The vector address of a structured access is a pair: the index, and then the offset.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{AtomicOp, Memory, Op, Ty, Value};
use wavec_ir::Intrinsic::*;
use wavec_ir::{self as ir, Align, MemAccess, MemFlags};
use wavec_target::Cache;
use wavec_target::access::{Access, AddressSpace};

use super::Call;
use crate::translate::{Parts, Result, Translator};

/// The bit of the cache-policy operand that marks a volatile access.
const VOLATILE: u64 = 1 << 31;
const POLICY_BITS: u64 = 0x1f;
/// Before gfx12, the bit that says that a buffer is swizzled. It only forbids merging.
const SWIZZLED: u64 = 1 << 3;

impl Translator<'_> {
    pub(super) fn buffer_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        Ok(Some(match call.intrinsic {
            MakeBufferRsrc if self.element(call.ty)?.bits() == 128 => {
                smallvec![self.resource(call)?]
            }
            RawPtrBufferLoad | RawBufferLoad | StructPtrBufferLoad | StructBufferLoad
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
            - match call.intrinsic {
                SBufferLoad => 3,
                _ if self.name(call).starts_with("amdgcn.struct.") => 5,
                _ => 4,
            }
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
        facts.flags.set(MemFlags::VOLATILE, policy & VOLATILE != 0);
        let mut access = match self.type_of(resource).addr_space() {
            Some(_) => self.access(resource, facts, reads)?,
            None => Access {
                space: AddressSpace::Global,
                volatile: !facts.is_simple(),
                ..Access::default()
            },
        };
        // A load that bypasses a cache is there to see what others write.
        access.invariant &= policy == 0;
        let address = &call.args[first + 1..call.args.len() - 1];
        let address: Parts =
            address.iter().map(|&part| self.scalar(part)).collect::<Result<_>>()?;
        let (vector, scalar) = match address[..] {
            [index, offset, scalar] => (self.dag.pair(index, offset), scalar),
            [offset, scalar] => (offset, scalar),
            _ => (address[0], self.dag.i32(0)),
        };
        let policy = (policy & self.encoded_policy_bits()) as u8;
        Ok((
            [self.packed(resource)?, vector, scalar],
            Memory { access, policy, ..Memory::default() },
        ))
    }

    /// As with llc, a bit that the processor lacks means nothing.
    fn encoded_policy_bits(&self) -> u64 {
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
        let ([resource, vector, scalar], memory) = self.buffer_operands(call, true)?;
        let mut fields = SmallVec::<[(Value, u32); 8]>::new();
        for (offset, access) in self.pieces(memory.access, self.byte_size(call, call.ty)?, false)? {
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
