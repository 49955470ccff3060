//! Loads, stores, atomics and fences. An access is split into the pieces that instructions move.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{AtomicOp, Known, Memory, Op, Ty, Value};
use wavec_ir::analysis::alias::Tag;
use wavec_ir::analysis::{Object, underlying_object};
use wavec_ir::{self as ir, AddrSpace, Inst, MemAccess, MemFlags, ParamFlags, RmwOp, Type};
use wavec_target::access::{Access, AddressSpace, Ordering, Scope};

use super::{Element, Parts, Result, Translator};

/// The orderings and flags of an access, without its place.
fn describe(access: MemAccess) -> Access {
    Access {
        align_log2: access.align.log2().min(6) as u8,
        ordering: ordering(access.ordering),
        scope: match access.scope {
            ir::Scope::SingleThread => Scope::SingleThread,
            ir::Scope::Wavefront => Scope::Wavefront,
            ir::Scope::Workgroup => Scope::Workgroup,
            ir::Scope::Cluster | ir::Scope::Agent => Scope::Agent,
            ir::Scope::System => Scope::System,
        },
        one_space: access.flags.contains(MemFlags::ONE_ADDRESS_SPACE),
        volatile: access.flags.contains(MemFlags::VOLATILE),
        nontemporal: access.flags.contains(MemFlags::NONTEMPORAL),
        ..Access::default()
    }
}

fn ordering(ordering: ir::Ordering) -> Ordering {
    match ordering {
        ir::Ordering::NotAtomic => Ordering::NotAtomic,
        ir::Ordering::Unordered | ir::Ordering::Monotonic => Ordering::Monotonic,
        ir::Ordering::Acquire => Ordering::Acquire,
        ir::Ordering::Release => Ordering::Release,
        ir::Ordering::AcqRel => Ordering::AcquireRelease,
        ir::Ordering::SeqCst => Ordering::SequentiallyConsistent,
    }
}

/// The tags of the loads into LDS, each once; nothing if the function has no tags.
pub(super) fn tags_of_loads_to_lds(function: &ir::Function) -> Vec<Tag> {
    let mut tags = Vec::new();
    for inst in function.all_insts().take_while(|_| !function.alias_tags.is_empty()) {
        if matches!(function[inst].op, ir::Op::Intrinsic(it) if it.loads_to_lds()) {
            let tag = Tag::of(function, inst);
            tags.extend((!tags.contains(&tag)).then_some(tag));
        }
    }
    tags
}

/// The same access, `offset` bytes on.
pub(super) fn at_offset(access: Access, offset: u64) -> Access {
    Access { align_log2: access.align_log2.min(offset.trailing_zeros() as u8), ..access }
}

impl Translator<'_> {
    /// Everything but the size of an access through `pointer`.
    pub(super) fn access(
        &self,
        pointer: ir::Value,
        facts: MemAccess,
        reads: bool,
    ) -> Result<Access> {
        let pointer_space = self.type_of(pointer).addr_space().unwrap_or_default();
        let space = match pointer_space {
            AddrSpace::FLAT if !self.subtarget.has_flat_addresses() => {
                let name = self.subtarget.name();
                return self.refuse(format_args!("an access through a flat pointer on {name}"));
            }
            AddrSpace::FLAT => AddressSpace::Flat,
            AddrSpace::GLOBAL
            | AddrSpace::CONSTANT
            | AddrSpace::CONSTANT_32
            | AddrSpace::BUFFER_RESOURCE => AddressSpace::Global,
            AddrSpace::LOCAL => AddressSpace::Lds,
            // It is ordered against all else, so nothing needs to tell it from LDS.
            AddrSpace::REGION if self.subtarget.has_gds() => {
                return Ok(Access {
                    space: AddressSpace::Lds,
                    volatile: true,
                    in_gds: true,
                    ..describe(facts)
                });
            }
            AddrSpace::PRIVATE => AddressSpace::Scratch,
            other => return self.refuse(format_args!("an access to address space {}", other.0)),
        };
        let object = underlying_object(self.module, self.function, pointer);
        let class = wavec_ir::analysis::alias::class(self.module, self.function, object);
        let is_read_only = match object {
            Object::Arg(index) => {
                let flags = self.function.params[index].attrs.flags;
                self.function.is_kernel()
                    && flags.contains(ParamFlags::NOALIAS | ParamFlags::READONLY)
            }
            Object::Global(id) => self.module[id].is_constant,
            _ => false,
        };
        let unchanging = pointer_space.is_constant()
            || facts.flags.contains(MemFlags::INVARIANT)
            || space == AddressSpace::Global && (is_read_only || self.writes.never_reach(class));
        let invariant = reads && facts.is_simple() && unchanging && space != AddressSpace::Scratch;
        let access = Access { space, class, invariant, ..describe(facts) };
        // No other lane can see private memory.
        Ok(if space == AddressSpace::Scratch {
            Access { ordering: Ordering::NotAtomic, ..access }
        } else {
            access
        })
    }

    /// The same with what the metadata of `inst` adds.
    pub(super) fn access_of(
        &self,
        inst: Inst,
        pointer: ir::Value,
        facts: MemAccess,
        reads: bool,
    ) -> Result<Access> {
        let access = self.access(pointer, facts, reads)?;
        let is_apart = |loads: &[Tag]| {
            let own = Tag::of(self.function, inst);
            loads.iter().all(|&it| own.is_always_apart_from(it))
        };
        let is_lds = access.space == AddressSpace::Lds;
        Ok(Access {
            unawaited: is_lds && !self.loads_to_lds.is_empty() && is_apart(&self.loads_to_lds),
            ..access
        })
    }

    fn address(&mut self, pointer: ir::Value) -> Result<Value> {
        let address = self.scalar(pointer)?;
        if self.dag.ty(address).is_tuple() {
            self.refuse("an access through a buffer resource")
        } else if self.type_of(pointer).addr_space() == Some(AddrSpace::CONSTANT_32) {
            self.widen_constant_pointer(address)
        } else {
            Ok(address)
        }
    }

    pub(super) fn load(&mut self, inst: Inst, facts: MemAccess) -> Result<Parts> {
        let (pointer, ty) = (self.function.operands(inst)[0], self.function[inst].ty);
        let (address, access) =
            (self.address(pointer)?, self.access_of(inst, pointer, facts, true)?);
        let first_new = self.dag.node_count();
        let parts = self.load_value(address, access, ty)?;
        // Without `!noundef` a value outside the range is only poison, which a `freeze` may stop.
        let range =
            self.function.ranges.get(&inst).filter(|_| facts.flags.contains(MemFlags::NO_UNDEF));
        let largest = range.and_then(|range| range.unsigned_max());
        if let (Some(largest), &[part], Type::I32 | Type::I64) = (largest, &parts[..], ty)
            && self.dag.op(part) == Op::Load
            && part.index() >= first_new
        {
            self.dag.assume(part, Known::at_most(largest));
        }
        Ok(parts)
    }

    pub(super) fn load_value(&mut self, address: Value, access: Access, ty: Type) -> Result<Parts> {
        let mut parts = Parts::new();
        for (member, offset) in self.members(ty)? {
            let (address, bytes) =
                (self.advance(address, offset), self.module.types.store_size(member));
            let dwords = self.load_bytes(address, at_offset(access, offset), bytes as u32)?;
            parts.extend(self.unpack(&dwords, member)?);
        }
        Ok(parts)
    }

    pub(super) fn load_bytes(
        &mut self,
        mut address: Value,
        mut access: Access,
        mut bytes: u32,
    ) -> Result<Parts> {
        let unwritten = access.invariant || self.writes.all_follow(access.class, self.position);
        let mut scalar = access.space == AddressSpace::Global
            && access.is_simple()
            && !self.dag.is_divergent(address)
            && unwritten;
        // A scalar load reads whole dwords, so it needs to know where in one the bytes start.
        let mut skipped = 0;
        if scalar && access.align_log2 < 2 {
            let known = self.dag.known(address);
            scalar = (known.zeros | known.ones) & 3 == 3 && known.ones as u32 % 4 + bytes <= 4;
            if scalar {
                skipped = known.ones as u32 % 4;
                (address, access.align_log2) = (self.dag.sub(address, skipped), 2);
            }
        }
        // Reading on to an aligned boundary cannot fault.
        if scalar || access.is_simple() && access.align_log2 >= 2 && bytes % 4 == 3 {
            bytes = bytes.next_multiple_of(4);
        }
        let mut fields = SmallVec::<[(Value, u32); 16]>::new();
        for (offset, access) in self.pieces(access, bytes, scalar)? {
            let (address, ty) = (
                self.advance(address, offset.into()),
                Ty::dwords(u32::from(access.bytes).div_ceil(4)),
            );
            let memory = Memory { access, scalar, ..Memory::default() };
            let make = |dag: &mut wavec_dag::Dag, chain| {
                dag.memory_node(Op::Load, ty, &[chain, address], memory)
            };
            let load = self.chains.read(self.dag, access, make);
            let bits = 8 * u32::from(access.bytes).min(4);
            fields.extend(self.dag.dwords(load).into_iter().map(|dword| (dword, bits)));
        }
        let mut dwords = self.dag.concatenate(&fields);
        dwords[0] = self.dag.lshr(dwords[0], 8 * skipped);
        Ok(dwords)
    }

    /// The offset and access of each instruction that it takes to move `bytes`.
    pub(super) fn pieces(
        &self,
        access: Access,
        bytes: u32,
        scalar: bool,
    ) -> Result<SmallVec<[(u32, Access); 2]>> {
        let (mut pieces, mut offset) = (SmallVec::<[_; 2]>::new(), 0);
        while offset < bytes {
            let mut piece = at_offset(access, offset.into());
            let size = match (bytes - offset).min(if scalar {
                64
            } else {
                self.dag.target.widest_access(piece)
            }) {
                12..16 if !scalar && self.dag.target.moves_triples => 12,
                most => 1 << most.ilog2(),
            };
            piece.bytes = size as u8;
            pieces.push((offset, piece));
            offset += size;
        }
        if access.ordering != Ordering::NotAtomic
            && (pieces.len() > 1 || bytes > 8 || 1 << access.align_log2 < bytes)
        {
            return self.refuse("an atomic access that is misaligned or wider than 64 bits");
        }
        Ok(pieces)
    }

    pub(super) fn store(
        &mut self,
        pointer: ir::Value,
        value: ir::Value,
        facts: MemAccess,
    ) -> Result<Parts> {
        let (address, access) = (self.address(pointer)?, self.access(pointer, facts, false)?);
        let parts = self.get(value)?;
        self.store_value(address, access, &parts, self.type_of(value))?;
        Ok(Parts::new())
    }

    pub(super) fn store_value(
        &mut self,
        address: Value,
        access: Access,
        parts: &[Value],
        ty: Type,
    ) -> Result<()> {
        for (member, offset, parts) in self.split_members(ty, parts)? {
            let mut dwords = self.pack(parts, member)?;
            let bits = self.module.types.bits(member);
            if !bits.is_multiple_of(8) {
                dwords[bits as usize / 32] =
                    self.dag.extend_in_reg(dwords[bits as usize / 32], bits % 32, false);
            }
            let address = self.advance(address, offset);
            self.store_bytes(address, at_offset(access, offset), &dwords, bits.div_ceil(8))?;
        }
        Ok(())
    }

    pub(super) fn store_bytes(
        &mut self,
        address: Value,
        access: Access,
        dwords: &[Value],
        bytes: u32,
    ) -> Result<()> {
        for (offset, access) in self.pieces(access, bytes, false)? {
            let (address, data) =
                (self.advance(address, offset.into()), self.piece_of(dwords, offset, access));
            if self.dag.op(data) != Op::Undef || !access.is_simple() {
                self.write(
                    Op::Store,
                    Ty::TOKEN,
                    &[address, data],
                    Memory { access, ..Memory::default() },
                );
            }
        }
        Ok(())
    }

    /// The data of one piece. A piece of a dword or more starts at a dword.
    pub(super) fn piece_of(&mut self, dwords: &[Value], offset: u32, piece: Access) -> Value {
        let own = &dwords[offset as usize / 4..][..usize::from(piece.bytes).div_ceil(4)];
        let tuple = self.dag.build(own);
        if piece.bytes < 4 { self.dag.lshr(tuple, 8 * (offset % 4)) } else { tuple }
    }

    /// A memory node that others must stay in order with.
    pub(super) fn write(&mut self, op: Op, ty: Ty, operands: &[Value], memory: Memory) -> Value {
        let space =
            if memory.access.is_simple() { memory.access.space } else { AddressSpace::Flat };
        self.chains.write(self.dag, space, |dag, chain| {
            let args: Parts = [chain].iter().chain(operands).copied().collect();
            dag.memory_node(op, ty, &args, memory)
        })
    }

    pub(super) fn read_modify_write(
        &mut self,
        inst: Inst,
        op: RmwOp,
        facts: MemAccess,
    ) -> Result<Parts> {
        let atomic = match op {
            RmwOp::Xchg => AtomicOp::Swap,
            RmwOp::Add => AtomicOp::Add,
            RmwOp::Sub => AtomicOp::Sub,
            RmwOp::And => AtomicOp::And,
            RmwOp::Or => AtomicOp::Or,
            RmwOp::Xor => AtomicOp::Xor,
            RmwOp::Max => AtomicOp::SMax,
            RmwOp::Min => AtomicOp::SMin,
            RmwOp::UMax => AtomicOp::UMax,
            RmwOp::UMin => AtomicOp::UMin,
            RmwOp::UIncWrap => AtomicOp::Increment,
            RmwOp::UDecWrap => AtomicOp::Decrement,
            RmwOp::FAdd if self.element(self.function[inst].ty)? == Element::BFloat => {
                AtomicOp::BFloatPairAdd
            }
            RmwOp::FAdd => AtomicOp::FAdd,
            RmwOp::FMax => AtomicOp::FMax,
            RmwOp::FMin => AtomicOp::FMin,
            _ => return self.refuse(format_args!("`atomicrmw {}`", op.keyword())),
        };
        let operands = self.function.operands(inst);
        let access = self.access(operands[0], facts, false)?;
        let old = self.atomic(atomic, access, operands[0], &operands[1..])?;
        self.unpacked(old, self.function[inst].ty)
    }

    pub(super) fn compare_exchange(
        &mut self,
        inst: Inst,
        facts: MemAccess,
        failure: ir::Ordering,
    ) -> Result<Parts> {
        let operands = self.function.operands(inst);
        let mut access = self.access(operands[0], facts, false)?;
        access.ordering = match (access.ordering, ordering(failure)) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (Ordering::Monotonic | Ordering::Acquire, Ordering::SequentiallyConsistent) => {
                Ordering::ConsistentOnFailure
            }
            (success, failure) => success.max(failure),
        };
        let old =
            self.atomic(AtomicOp::CompareSwap, access, operands[0], &[operands[2], operands[1]])?;
        let expected = self.packed(operands[1])?;
        Ok(smallvec![old, self.dag.eq(old, expected)])
    }

    fn atomic(
        &mut self,
        atomic: AtomicOp,
        mut access: Access,
        pointer: ir::Value,
        data: &[ir::Value],
    ) -> Result<Value> {
        let (ty, mut operands) =
            (self.atomic_type(atomic, data[0])?, smallvec![self.address(pointer)?]);
        access.bytes = (ty.bits() / 8) as u8;
        self.pieces(access, access.bytes.into(), false)?;
        for &value in data {
            Parts::push(&mut operands, self.packed(value)?);
        }
        Ok(self.write(
            Op::Atomic,
            ty,
            &operands,
            Memory { access, atomic: Some(atomic), ..Memory::default() },
        ))
    }

    /// The type in which an atomic instruction works on `value`.
    pub(super) fn atomic_type(&self, atomic: AtomicOp, value: ir::Value) -> Result<Ty> {
        let ty = self.type_of(value);
        let is_float = matches!(atomic, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax);
        match (self.element(ty)?, self.module.types.bits(ty)) {
            (_, bits @ (32 | 64)) if !is_float => Ok(Ty::dwords(bits / 32)),
            (Element::Float(Ty::F16), 32) if atomic == AtomicOp::FAdd => Ok(Ty::V2F16),
            (Element::Float(float @ (Ty::F32 | Ty::F64)), bits) if bits == float.bits() => {
                Ok(float)
            }
            _ => self
                .refuse(format_args!("an atomic operation on `{}`", self.module.types.display(ty))),
        }
    }

    pub(super) fn fence(&mut self, facts: MemAccess) -> Parts {
        let space = match facts.flags & (MemFlags::SYNC_LOCAL | MemFlags::SYNC_GLOBAL) {
            MemFlags::SYNC_LOCAL => AddressSpace::Lds,
            MemFlags::SYNC_GLOBAL => AddressSpace::Global,
            _ => AddressSpace::Flat,
        };
        let memory = Memory { access: Access { space, ..describe(facts) }, ..Memory::default() };
        self.write(Op::Fence, Ty::TOKEN, &[], memory);
        Parts::new()
    }
}
