//! One lane of an instruction that touches memory.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wavec_device::memory::{Bytes, Slot};
use wavec_ir::{
    AddrSpace, BinaryOp, Flags, InstData, IntPredicate, Intrinsic, Module, Op, Ordering, RmwOp,
    Type,
};
use wavec_target::Generation;

use crate::compute::Computation;
use crate::memory::{Address, Item, Spaces, widen_narrow_pointer};
use crate::texture::Purpose;
use crate::value::{Scalar, Scalars, float_format, mask};
use crate::{Fault, Result, integer};

pub fn touches_memory(module: &Module, data: &InstData) -> bool {
    match data.op {
        Op::Intrinsic(intrinsic) => {
            intrinsic.reads_memory()
                || intrinsic.writes_memory()
                || matches!(intrinsic, Intrinsic::SBufferLoad | Intrinsic::VaStart)
                || module.intrinsic_name(data).starts_with("masked.")
        }
        op => matches!(op, Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..)),
    }
}

pub struct Access<'a, 's> {
    pub lane: Computation<'a>,
    pub spaces: &'a mut Spaces<'s>,
    pub item: Item<'a>,
    pub buffer: &'a mut Bytes,
    pub generation: Generation,
    /// The lanes whose operands a derivative may rely on.
    pub active: u64,
    /// The scalar types that were stored in each argument's buffer.
    pub stored_types: &'a mut FxHashMap<usize, Vec<Type>>,
}

impl Access<'_, '_> {
    fn pointer(&self, operand: usize, alignment: u64) -> Result<Address> {
        let pointer = self.lane.operand(operand)[0];
        match self.lane.operand_type(operand).addr_space().unwrap_or(AddrSpace::FLAT) {
            AddrSpace::CONSTANT_32 => Address::new(
                widen_narrow_pointer(pointer, self.lane.frame.function),
                AddrSpace::CONSTANT,
                alignment,
            ),
            space => Address::new(pointer, space, alignment),
        }
    }

    pub fn load(&mut self, address: Address, ty: Type) -> Result<Scalars> {
        let layout = self.lane.image.layout(ty)?;
        self.spaces.read(self.lane.image, &mut self.item, address, layout.bytes, self.buffer)?;
        Ok(layout.unpack(self.buffer))
    }

    pub fn store(&mut self, address: Address, ty: Type, value: &[Scalar]) -> Result<()> {
        let layout = self.lane.image.layout(ty)?;
        if let Some(Slot::Argument(index)) =
            self.spaces.global.near(address.0).map(|region| region.slot)
        {
            let seen = self.stored_types.entry(index).or_default();
            for leaf in &layout.leaves {
                seen.extend(Some(leaf.ty).filter(|ty| !seen.contains(ty)));
            }
        }
        layout.pack(value, self.buffer);
        self.spaces.write(self.lane.image, &mut self.item, address, self.buffer)
    }

    pub fn execute(&mut self) -> Result<Scalars> {
        let data = self.lane.frame.function[self.lane.inst];
        if data.op == Op::Intrinsic(Intrinsic::VaStart) {
            let (list, start) = (self.pointer(0, 1)?, [self.lane.frame.further_arguments]);
            return self
                .store(list, Type::FLAT_PTR, &Scalars::from_slice(&start))
                .map(|()| Scalars::new());
        }
        let Some(access) = data.op.mem_access() else { return self.intrinsic() };
        self.item.accessor.atomic = access.ordering != Ordering::NotAtomic;
        let (address, room) = match self.lane.operand_type(0).addr_space() {
            Some(AddrSpace::BUFFER_FAT) => self.behind_fat_pointer(access.align.bytes())?,
            _ => (self.pointer(0, access.align.bytes())?, usize::MAX),
        };
        let accessed = if let Op::Load(_) = data.op { data.ty } else { self.lane.operand_type(1) };
        let is_cut = room < self.lane.image.layout(accessed)?.bytes;
        match data.op {
            Op::Load(_) if is_cut => self.buffer_load((address, room)),
            Op::Store(_) if is_cut => self.buffer_store((address, room), 1),
            _ if is_cut => Err(Fault::unsupported("atomics beyond the range of a fat pointer")),
            Op::Load(_) => self.load(address, data.ty),
            Op::AtomicRmw(op, _) => self.modify(address, op, 1),
            Op::CmpXchg(..) => self.exchange(address, 1, 2),
            _ => self
                .store(
                    address,
                    self.lane.operand_type(1),
                    &Scalars::from_slice(self.lane.operand(1)),
                )
                .map(|()| Scalars::new()),
        }
    }

    /// The address, and how many bytes from that are in range.
    fn behind_fat_pointer(&self, alignment: u64) -> Result<(Address, usize)> {
        let pointer = self.lane.operand(0)[0];
        let flat = pointer.map(|bits| (bits >> 32 & mask(48)) + (bits & mask(32)));
        let (offset, records) = (pointer.bits as u32, (pointer.bits >> 96) as u32);
        let flat = if pointer.get().is_some() { flat } else { Scalar::POISON };
        Ok((
            Address::new(flat, AddrSpace::GLOBAL, alignment)?,
            records.saturating_sub(offset) as usize,
        ))
    }

    pub fn modify(&mut self, address: Address, op: RmwOp, operand: usize) -> Result<Scalars> {
        let ty = self.lane.ty();
        let old = self.load(address, ty)?;
        let new = old
            .iter()
            .zip(self.lane.operand(operand))
            .map(|(&old, &data)| self.combine(op, old, data))
            .collect::<Result<Scalars>>()?;
        self.store(address, ty, &new).map(|()| old)
    }

    fn combine(&self, op: RmwOp, old: Scalar, data: Scalar) -> Result<Scalar> {
        let (ty, floats) = (self.lane.image.module.types.scalar(self.lane.ty()), self.lane.floats);
        let (width, a, b) = (self.lane.image.width(ty), old.bits, data.bits);
        let binary = |op| {
            float_format(ty).map_or_else(
                || integer::binary(op, Flags::empty(), width, old, data),
                |format| Ok(floats.binary(op, format, old, data)),
            )
        };
        let intrinsic = |intrinsic| {
            let of_floats = |format| floats.intrinsic(intrinsic, format, [width; 2], &[old, data]);
            Ok(float_format(ty)
                .map_or_else(
                    || integer::intrinsic(intrinsic, width, width, &[old, data]),
                    of_floats,
                )
                .unwrap_or(Scalar::POISON))
        };
        let known = |bits: u128| {
            Ok(Scalar::spoiled(&[old, data], width).unwrap_or(Scalar::known(bits & mask(width))))
        };
        match op {
            RmwOp::Xchg => Ok(data),
            RmwOp::Add => binary(BinaryOp::Add),
            RmwOp::Sub => binary(BinaryOp::Sub),
            RmwOp::And => binary(BinaryOp::And),
            RmwOp::Or => binary(BinaryOp::Or),
            RmwOp::Xor => binary(BinaryOp::Xor),
            RmwOp::FAdd => binary(BinaryOp::FAdd),
            RmwOp::FSub => binary(BinaryOp::FSub),
            RmwOp::Max => intrinsic(Intrinsic::Smax),
            RmwOp::Min => intrinsic(Intrinsic::Smin),
            RmwOp::UMax => intrinsic(Intrinsic::Umax),
            RmwOp::UMin => intrinsic(Intrinsic::Umin),
            RmwOp::USubSat => intrinsic(Intrinsic::UsubSat),
            RmwOp::FMax => intrinsic(Intrinsic::Maxnum),
            RmwOp::FMin => intrinsic(Intrinsic::Minnum),
            RmwOp::FMaximum => intrinsic(Intrinsic::Maximum),
            RmwOp::FMinimum => intrinsic(Intrinsic::Minimum),
            RmwOp::Nand => known(!(a & b)),
            RmwOp::UIncWrap => known(if a >= b { 0 } else { a + 1 }),
            RmwOp::UDecWrap => known(if a == 0 || a > b { b } else { a - 1 }),
            RmwOp::USubCond => known(a.checked_sub(b).unwrap_or(a)),
        }
    }

    /// The old value, and whether it was the expected one.
    pub fn exchange(&mut self, address: Address, expected: usize, new: usize) -> Result<Scalars> {
        let ty = self.lane.operand_type(expected);
        let (old, new) = (self.load(address, ty)?[0], self.lane.operand(new)[0]);
        let matches = integer::compare(
            IntPredicate::Eq,
            Flags::empty(),
            self.lane.image.width(ty),
            old,
            self.lane.operand(expected)[0],
        );
        if matches.need("the comparison of a cmpxchg")? != 0 {
            self.store(address, ty, &[new])?;
        }
        Ok(smallvec![old, matches])
    }

    fn intrinsic(&mut self) -> Result<Scalars> {
        use Intrinsic::*;
        let data = &self.lane.frame.function[self.lane.inst];
        let name = self.lane.image.module.intrinsic_name(data);
        match data.op {
            _ if name.starts_with("masked.") => self.masked(&name["masked.".len()..]),
            Op::Intrinsic(
                intrinsic @ (Memcpy | MemcpyInline | Memmove | Memset | MemsetInline),
            ) => self.copy_or_fill(intrinsic),
            Op::Intrinsic(
                RawPtrBufferLoad | RawBufferLoad | StructPtrBufferLoad | StructBufferLoad
                | SBufferLoad,
            ) => self.in_plain_buffer(0).and_then(|place| self.buffer_load(place)),
            Op::Intrinsic(
                RawPtrBufferStore | RawBufferStore | StructPtrBufferStore | StructBufferStore,
            ) => self.in_plain_buffer(1).and_then(|place| self.buffer_store(place, 0)),
            Op::Intrinsic(intrinsic) if intrinsic.is_image() => self.image(),
            Op::Intrinsic(_) if name.contains(".format") || name.contains(".tbuffer.") => {
                self.formatted(name.contains(".store"), name.contains(".tbuffer."))
            }
            Op::Intrinsic(intrinsic @ (DsOrderedAdd | DsOrderedSwap)) => {
                self.ordered(intrinsic == DsOrderedSwap)
            }
            Op::Intrinsic(_) if name.contains("buffer.atomic.") => {
                self.item.accessor.atomic = true;
                let exchanges = name.contains(".cmpswap");
                let (address, room) = self.in_plain_buffer(1 + usize::from(exchanges))?;
                let layout = self.lane.image.layout(data.ty)?;
                let word = name
                    .split("atomic.")
                    .nth(1)
                    .and_then(|rest| rest.split('.').next())
                    .unwrap_or_default();
                let renamed = [
                    ("swap", "xchg"),
                    ("smin", "min"),
                    ("smax", "max"),
                    ("inc", "uinc_wrap"),
                    ("dec", "udec_wrap"),
                ];
                match RmwOp::from_keyword(
                    renamed
                        .iter()
                        .find(|pair| pair.0 == word)
                        .map_or(word, |pair| pair.1)
                        .as_bytes(),
                ) {
                    _ if room < layout.bytes => {
                        Ok(smallvec![Scalar::default(); layout.leaves.len()])
                    }
                    _ if !address.0.is_multiple_of(layout.bytes as u64) => {
                        Err(Fault::undefined("a buffer atomic is not aligned"))
                    }
                    _ if exchanges => self.exchange(address, 1, 0),
                    Some(op) => self.modify(address, op, 0),
                    None => Err(Fault::unsupported(format!("`llvm.{name}`"))),
                }
            }
            _ => Err(Fault::unsupported(format!("`llvm.{name}`"))),
        }
    }

    /// The pointer's high half is where the counters start in GDS.
    fn ordered(&mut self, swaps: bool) -> Result<Scalars> {
        let index = self.lane.operand(5)[0].bits;
        if index >> 24 > 1 {
            return Err(Fault::unsupported("ordered operations on several counters"));
        }
        let counter = self.lane.operand(0)[0].map(|pointer| pointer >> 16);
        let address = Address::new(counter, AddrSpace::REGION, 4)?;
        self.modify(
            Address(address.0 + 4 * (index as u64 & 63)),
            if swaps { RmwOp::Xchg } else { RmwOp::Add },
            1,
        )
    }

    fn copy_or_fill(&mut self, intrinsic: Intrinsic) -> Result<Scalars> {
        const LONGEST: u128 = 1 << 28;
        let aligns = self.lane.frame.function[self.lane.inst].arg_aligns;
        let size = self.lane.operand(2)[0].need("the length")?.min(LONGEST) as usize;
        if size == 0 {
            return Ok(Scalars::new());
        }
        let to = self.pointer(0, aligns[0].bytes())?;
        if matches!(intrinsic, Intrinsic::Memset | Intrinsic::MemsetInline) {
            let byte = self.lane.operand(1)[0];
            *self.buffer = Bytes {
                data: vec![byte.bits as u8; size],
                undefined: vec![byte.undefined as u8; size],
            };
        } else {
            let from = self.pointer(1, aligns[1].bytes())?;
            if intrinsic != Intrinsic::Memmove && (1..size as u64).contains(&from.0.abs_diff(to.0))
            {
                return Err(Fault::undefined("the two ranges of a memcpy overlap"));
            }
            self.spaces.read(self.lane.image, &mut self.item, from, size, self.buffer)?;
        }
        self.spaces.write(self.lane.image, &mut self.item, to, self.buffer).map(|()| Scalars::new())
    }

    fn in_plain_buffer(&mut self, first: usize) -> Result<(Address, usize)> {
        let last = self.lane.frame.function.operands(self.lane.inst).len() - 1;
        self.in_buffer(first, last).map(|(_, address, room)| (address, room))
    }

    /// The resource at operand `first`, the address that the offsets from there up to `end` give,
    /// and how many bytes from that are in range.
    pub fn in_buffer(&mut self, first: usize, end: usize) -> Result<(u128, Address, usize)> {
        let dwords = self.descriptor(first, Purpose::Buffer { has_records: end - first == 4 })?;
        let resource = dwords.iter().rev().fold(0, |all, &dword| all << 32 | u128::from(dword));
        let lane = &self.lane;
        let parts = (first + 1..end)
            .map(|operand| Ok(lane.operand(operand)[0].need("a buffer offset")? as u64))
            .collect::<Result<Vec<_>>>()?;
        let (base, stride, records) = (
            resource as u64 & 0xffff_ffff_ffff,
            (resource >> 48) as u64 & 0x3fff,
            u64::from((resource >> 64) as u32),
        );
        let (offset, room) = match parts[..] {
            [index, a, b] => {
                (index * stride + a + b, if index < records { u32::MAX.into() } else { 0 })
            }
            _ => (parts.iter().sum(), records.saturating_sub(parts.iter().sum())),
        };
        Ok((resource, Address(base + offset), room as usize))
    }

    /// Each dword is in range or not as a whole.
    fn bytes_in_range(room: usize, size: usize) -> usize {
        if room >= size { size } else { room / 4 * 4 }
    }

    fn buffer_load(&mut self, (address, room): (Address, usize)) -> Result<Scalars> {
        let is_plain = self.lane.frame.function[self.lane.inst].op.mem_access().is_some();
        let ty = if is_plain { self.lane.ty() } else { self.loaded_type() };
        let layout = self.lane.image.layout(ty)?;
        *self.buffer = Bytes::default();
        if let size @ 1.. = Self::bytes_in_range(room, layout.bytes) {
            self.spaces.read(self.lane.image, &mut self.item, address, size, self.buffer)?;
        }
        self.buffer.data.resize(layout.bytes, 0);
        self.buffer.undefined.resize(layout.bytes, 0);
        let status = (ty != self.lane.ty()).then_some(Scalar::default());
        Ok(layout.unpack(self.buffer).into_iter().chain(status).collect())
    }

    fn buffer_store(&mut self, (address, room): (Address, usize), data: usize) -> Result<Scalars> {
        let layout = self.lane.image.layout(self.lane.operand_type(data))?;
        layout.pack(self.lane.operand(data), self.buffer);
        if let size @ 1.. = Self::bytes_in_range(room, layout.bytes) {
            self.buffer.data.truncate(size);
            self.buffer.undefined.truncate(size);
            self.spaces.write(self.lane.image, &mut self.item, address, self.buffer)?;
        }
        Ok(Scalars::new())
    }
}
