//! Loads, stores and atomics through a fat pointer. Buffer intrinsics have no ordering, so fences
//! stand on either side, and an atomic load or store is volatile.

use wavec_ir::*;

use super::{Parts, Splitter};
use crate::edit::{from_integer, to_integer};

const VOLATILE: i32 = 1 << 31;

fn operation_name(op: RmwOp) -> &'static str {
    match op {
        RmwOp::Xchg => "swap",
        RmwOp::Max => "smax",
        RmwOp::Min => "smin",
        RmwOp::UIncWrap => "inc",
        RmwOp::UDecWrap => "dec",
        _ => op.keyword(),
    }
}

impl Splitter<'_, '_> {
    /// Replaces an instruction that accesses memory through a fat pointer, and gives its result.
    pub(super) fn access(&mut self, inst: Inst) -> Option<Value> {
        let InstData { op, ty, .. } = self.b.func()[inst];
        let access = op.mem_access();
        if access.is_none() && op != Op::Intrinsic(Intrinsic::LoadToLds) {
            return None;
        }
        let operands = self.b.func().operands(inst).to_vec();
        let &(pointer, pointer_type) = self.split.get(operands.first()?)?;
        let data: Vec<Value> = operands[1..].iter().map(|&it| self.joined(it, false)).collect();
        let Some(mut access) = access else {
            (pointer_type.addr_space() == Some(AddrSpace::BUFFER_FAT)).then_some(())?;
            let args = [pointer[0], data[0], data[1], pointer[1], self.b.i32(0), data[2], data[3]];
            return Some(self.b.intrinsic(Intrinsic::RawPtrBufferLoadLds, Type::VOID, &args));
        };
        let size = data.first().map_or(ty, |&it| self.b.type_of(it));
        let is_aggregate = self.b.module().types.is_aggregate(size);
        let size = self.b.module().types.store_size(size); // The members of an aggregate may be packed.
        let by_bytes = !self.subtarget.has_unaligned_global()
            && (is_aggregate || access.align.bytes() < size.min(4));
        if access.ordering != Ordering::NotAtomic && (size > 8 || access.align.bytes() < size) {
            return None;
        }

        let failure = if let Op::CmpXchg(_, failure) = op { failure } else { Ordering::NotAtomic };
        let is_consistent = access.ordering.max(failure) == Ordering::SeqCst;
        let (acquires, policy) =
            (access.ordering.acquires() || failure.acquires(), self.policy(op, access));
        access.flags &= MemFlags::ONE_ADDRESS_SPACE;
        let fence = |ordering| Op::Fence(MemAccess { ordering, align: Align::ONE, ..access });
        if access.ordering.releases() || is_consistent {
            let ordering = if is_consistent { Ordering::SeqCst } else { Ordering::Release };
            self.b.inst(fence(ordering), Type::VOID, &[]);
        }
        let result = match op {
            Op::Load(_) => self.load(pointer, ty, policy, by_bytes),
            Op::Store(_) => self.store(pointer, data[0], policy, by_bytes),
            Op::AtomicRmw(op, _) => {
                self.call(&format!("atomic.{}", operation_name(op)), ty, &data, pointer, policy)
            }
            _ => {
                let own = self.b.type_of(data[0]);
                let old = self.call("atomic.cmpswap", own, &[data[1], data[0]], pointer, policy);
                let (pair, swapped) =
                    (self.b.poison(ty), self.b.icmp(IntPredicate::Eq, old, data[0]));
                let pair = self.b.insert_value(pair, old, &[0]);
                self.b.insert_value(pair, swapped, &[1])
            }
        };
        if acquires {
            self.b.inst(fence(Ordering::Acquire), Type::VOID, &[]);
        }
        Some(result)
    }

    fn policy(&self, op: Op, access: MemAccess) -> i32 {
        let has_hints = self.subtarget.has_temporal_hints();
        match (op, access.scope) {
            (Op::Load(_) | Op::Store(_), _) if !access.is_simple() => VOLATILE,
            (Op::Load(_) | Op::Store(_), _) if access.flags.contains(MemFlags::NONTEMPORAL) => {
                if has_hints {
                    1
                } else {
                    2
                }
            }
            (Op::Load(_) | Op::Store(_), _) => 0,
            (_, Scope::System) if has_hints => 3 << 3,
            (_, Scope::Workgroup | Scope::Cluster | Scope::Agent) if has_hints => 2 << 3,
            (_, Scope::System) if self.subtarget.has_scope_bits() => 1 << 4,
            _ => 0,
        }
    }

    fn call(&mut self, name: &str, ty: Type, data: &[Value], pointer: Parts, policy: i32) -> Value {
        let ([head, offset], b) = (pointer, &mut self.b);
        let (mut args, resource) = (data.to_vec(), Type::ptr(AddrSpace::BUFFER_RESOURCE));
        let form = if b.type_of(head) == resource {
            args.push(head);
            "raw"
        } else {
            let index_bits = b.int(b.type_of(head), 32);
            let high = b.lshr(head, index_bits);
            args.extend([from_integer(b, high, resource), b.resize(head, Type::I32)]);
            "struct"
        };
        args.extend([offset, b.i32(0), b.i32(policy)]);
        b.intrinsic_named(&format!("amdgcn.{form}.ptr.buffer.{name}"), ty, &args)
    }

    /// The type and place of each member of an aggregate that takes room.
    fn members(&mut self, [head, offset]: Parts, ty: Type) -> Vec<(u32, Type, Parts)> {
        let types = &self.b.module().types;
        let count = if types.store_size(ty) == 0 { 0 } else { types.member_count(ty) };
        let members: Vec<_> = (0..count).filter_map(|it| types.member(ty, it)).collect();
        let place = |(index, (member, bytes)): (u32, (Type, u64))| {
            let bytes = self.b.i32(bytes as i32);
            (index, member, [head, self.b.add(offset, bytes)])
        };
        (0..).zip(members).map(place).collect()
    }

    /// Whether a value is moved member by member. Lowering refuses one that is too large for that.
    fn is_split(&mut self, ty: Type) -> bool {
        let types = &self.b.module().types;
        types.is_aggregate(ty) && types.store_size(ty) <= 1 << 16
    }

    /// The bits that hold a value in memory, if they are more than its own.
    fn padded_bits(&mut self, ty: Type) -> Option<u32> {
        let bits = self.b.module().types.bits(ty);
        (!bits.is_multiple_of(8)).then(|| bits.next_multiple_of(8))
    }

    /// The type of a value as a vector of bytes, and the index and place of each.
    fn bytes(&mut self, [head, offset]: Parts, ty: Type) -> (Type, Vec<(Value, Parts)>) {
        let count = self.b.module().types.store_size(ty) as u32;
        let place = |index| {
            let index = self.b.i32(index as i32);
            (index, [head, self.b.add(offset, index)])
        };
        let places = (0..count).map(place).collect();
        (self.b.vector_type(Type::I8, count), places)
    }

    fn load(&mut self, pointer: Parts, ty: Type, policy: i32, by_bytes: bool) -> Value {
        if self.is_split(ty) {
            let start = self.b.poison(ty);
            return self.members(pointer, ty).into_iter().fold(start, |whole, (index, ty, at)| {
                let member = self.load(at, ty, policy, by_bytes);
                self.b.insert_value(whole, member, &[index])
            });
        }
        if by_bytes && !self.b.module().types.is_aggregate(ty) {
            let (vector, places) = self.bytes(pointer, ty);
            let (start, bits) = (self.b.poison(vector), 8 * places.len() as u32);
            let bytes = places.into_iter().fold(start, |bytes, (index, at)| {
                let byte = self.call("load", Type::I8, &[], at, policy);
                self.b.insert_element(bytes, byte, index)
            });
            let whole = to_integer(&mut self.b, bytes, bits);
            return from_integer(&mut self.b, whole, ty);
        }
        let Some(bits) = self.padded_bits(ty) else {
            return self.call("load", ty, &[], pointer, policy);
        };
        let padded = self.b.module().types.int(bits);
        let loaded = self.call("load", padded, &[], pointer, policy);
        from_integer(&mut self.b, loaded, ty)
    }

    fn store(&mut self, pointer: Parts, value: Value, policy: i32, by_bytes: bool) -> Value {
        let ty = self.b.type_of(value);
        if self.is_split(ty) {
            for (index, _, at) in self.members(pointer, ty) {
                let member = self.b.extract_value(value, &[index]);
                self.store(at, member, policy, by_bytes);
            }
            return value;
        }
        if by_bytes && !self.b.module().types.is_aggregate(ty) {
            let (vector, places) = self.bytes(pointer, ty);
            let whole = to_integer(&mut self.b, value, 8 * places.len() as u32);
            let bytes = from_integer(&mut self.b, whole, vector);
            for (index, at) in places {
                let byte = self.b.extract_element(bytes, index);
                self.call("store", Type::VOID, &[byte], at, policy);
            }
            return value;
        }
        let value = self.padded_bits(ty).map_or(value, |bits| to_integer(&mut self.b, value, bits));
        self.call("store", Type::VOID, &[value], pointer, policy)
    }
}
