//! Expands `memcpy`, `memmove` and `memset`: into straight code if they are short, else into a loop
//! over chunks and one over the bytes that are left.

use wavec_ir::*;

use crate::edit::{choose, expand_each, repeat};

const CHUNK: u64 = 16;
/// Where the length is known, so that no loop over single bytes follows.
const LONG_CHUNK: u64 = 128;
const MAX_STRAIGHT_BYTES: u64 = 512;
/// A longer limit for private memory, where straight code may let an alloca live in registers.
const MAX_STRAIGHT_PRIVATE_BYTES: u64 = 1024;

pub fn is_block_memory(op: Op) -> bool {
    use Intrinsic::*;
    matches!(op, Op::Intrinsic(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline))
}

pub fn block_memory(module: &mut Module, id: FuncId) {
    expand_each(
        module,
        id,
        |module, inst| is_block_memory(module[id][inst].op),
        |b, inst| {
            expand(b, inst);
            None
        },
    );
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    /// A pointer, or the byte of a `memset`.
    from: Value,
    accesses: [MemAccess; 2],
}

fn expand(b: &mut Builder, inst: Inst) {
    let (data, &[to, from, length, volatile]) = (b.func()[inst], b.func().operands(inst)) else {
        return;
    };
    let mut accesses = data.arg_aligns.map(MemAccess::aligned);
    let is_volatile = b.module().const_u64(volatile) == Some(1);
    accesses.iter_mut().for_each(|access| access.flags.set(MemFlags::VOLATILE, is_volatile));
    let transfer = Transfer { to, from, accesses };
    let may_overlap = data.op == Op::Intrinsic(Intrinsic::Memmove);
    let is_private = [to, from].iter().any(|&it| b.type_of(it) == Type::PRIVATE_PTR);
    let limit = if is_private { MAX_STRAIGHT_PRIVATE_BYTES } else { MAX_STRAIGHT_BYTES };
    let known = b.module().const_u64(length);
    if let Some(bytes) = known.filter(|&bytes| bytes <= limit) {
        return transfer.straight(b, 0..bytes, may_overlap);
    }

    let is_small = known.is_some_and(|bytes| bytes < 1 << 31)
        || [to, from]
            .iter()
            .any(|&it| b.type_of(it).addr_space().is_some_and(|space| space.index_bits() == 32));
    let ty = if is_small { Type::I32 } else { Type::I64 };
    let (zero, mask) = (b.int(ty, 0), b.int(ty, -i128::from(CHUNK)));
    let (end, middle) = match known {
        Some(bytes) => (b.int(ty, bytes.into()), b.int(ty, (bytes - bytes % LONG_CHUNK).into())),
        None => {
            let end = b.resize(length, ty);
            (end, b.and(end, mask))
        }
    };
    let chunk = if known.is_some() { LONG_CHUNK } else { CHUNK };
    let mut copy = |b: &mut Builder, is_forward: bool| {
        for is_tail in [!is_forward, is_forward] {
            match known {
                _ if !is_tail => transfer.looped(b, [zero, middle], chunk, is_forward),
                Some(bytes) => transfer.straight(b, bytes - bytes % chunk..bytes, true),
                None => transfer.looped(b, [middle, end], 1, is_forward),
            }
        }
        None
    };
    if may_overlap {
        let [to, from] = match b.type_of(to) == b.type_of(from) {
            true => [to, from],
            false => [to, from].map(|it| b.cast(CastOp::AddrSpaceCast, it, Type::FLAT_PTR)),
        };
        let is_forward = b.icmp(IntPredicate::Ule, to, from);
        choose(b, is_forward, &mut copy);
    } else {
        copy(b, true);
    }
}

impl Transfer {
    /// The `size` bytes that go to `offset`, which is a multiple of `granule`.
    fn read(&self, b: &mut Builder, offset: Value, granule: u64, size: u64) -> Value {
        let word = b.module().types.int(8 * size.min(4) as u32);
        let ty = if size > 4 { b.vector_type(word, size as u32 / 4) } else { word };
        if b.type_of(self.from) != Type::I8 {
            let (address, access) = self.address(b, 1, offset, granule);
            return b.load_with(ty, address, access);
        } else if let Some(byte) = b.module().const_u64(self.from) {
            return b.int(ty, i128::from(byte) * 0x0101_0101);
        }
        let (byte, ones) = (b.resize(self.from, word), b.int(word, 0x0101_0101));
        let pattern = b.mul(byte, ones);
        let lanes = (0..size as i32 / 4).filter(|_| size > 4);
        let start = if size > 4 { b.poison(ty) } else { pattern };
        lanes.fold(start, |vector, lane| {
            let lane = b.i32(lane);
            b.insert_element(vector, pattern, lane)
        })
    }

    fn write(&self, b: &mut Builder, offset: Value, granule: u64, value: Value) {
        let (address, access) = self.address(b, 0, offset, granule);
        b.store_with(address, value, access);
    }

    fn address(
        &self,
        b: &mut Builder,
        side: usize,
        offset: Value,
        granule: u64,
    ) -> (Value, MemAccess) {
        let address = b.gep(Type::I8, [self.to, self.from][side], &[offset]);
        let access = MemAccess {
            align: self.accesses[side].align.at_offset(granule),
            ..self.accesses[side]
        };
        (b.with_flags(address, Flags::INBOUNDS | Flags::NSW | Flags::NUW), access)
    }

    fn straight(&self, b: &mut Builder, bytes: std::ops::Range<u64>, reads_all_first: bool) {
        /// How many chunks are read before any is written, so that their latencies overlap.
        const GROUP: usize = 16;
        let (mut pending, mut done) = (Vec::new(), bytes.start);
        while done < bytes.end {
            let size =
                [16, 12, 8, 4, 2].into_iter().find(|&size| size <= bytes.end - done).unwrap_or(1);
            let offset = b.int(Type::I64, done.into());
            pending.push((offset, done, self.read(b, offset, done, size)));
            done += size;
            if done == bytes.end || pending.len() == GROUP && !reads_all_first {
                pending
                    .drain(..)
                    .for_each(|(offset, granule, value)| self.write(b, offset, granule, value));
            }
        }
    }

    fn looped(&self, b: &mut Builder, [start, end]: [Value; 2], size: u64, is_forward: bool) {
        let [first, last] = if is_forward { [start, end] } else { [end, start] };
        let (step, is_needed) =
            (b.int(b.type_of(start), size.into()), b.icmp(IntPredicate::Ne, start, end));
        let (body, after) = (b.add_block(), b.add_block());
        b.cond_br(is_needed, body, after);
        b.switch_to(body);
        repeat(b, [first], |b, [position]| {
            let next = if is_forward { b.add(position, step) } else { b.sub(position, step) };
            let offset = if is_forward { position } else { next };
            let value = self.read(b, offset, size, size);
            self.write(b, offset, size, value);
            ([next], b.icmp(IntPredicate::Ne, next, last))
        });
        b.br(after);
        b.switch_to(after);
    }
}
