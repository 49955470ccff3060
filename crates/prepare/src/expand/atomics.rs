//! Expands the atomics that have no instruction, or whose instruction does not work on the memory
//! that they may address, into compare-and-swap loops. Private memory needs no atomics at all.

use rustc_hash::FxHashSet;
use wavec_ir::*;
use wavec_target::{Opcode, Subtarget};

use crate::edit::{choose, expand_each, from_integer, repeat, to_integer};

pub fn atomics(module: &mut Module, id: FuncId, subtarget: &Subtarget) {
    let read_sums =
        if subtarget.returns_float_sums() { FxHashSet::default() } else { read_sums(&module[id]) };
    let is_native = |atomic: Atomic, module: &Module, inst: Inst| {
        atomic.is_native(&module[id], module, subtarget)
            && (atomic.is_in_lds() || !read_sums.contains(&inst))
    };
    let is_wanted = |module: &Module, inst: Inst| {
        let atomic = Atomic::of(module, &module[id], inst);
        atomic.is_some_and(|it| it.may_be_private() || !is_native(it, module, inst))
    };
    expand_each(module, id, is_wanted, |b, inst| {
        let module = &*b.module();
        let atomic = Atomic::of(module, &module[id], inst)?;
        let is_native = is_native(atomic, module, inst);
        let shared =
            |b: &mut Builder| if is_native { atomic.unchanged(b) } else { atomic.with_loop(b) };
        if atomic.space == AddrSpace::PRIVATE {
            return Some(atomic.plain(b, atomic.pointer));
        } else if !atomic.may_be_private() {
            return Some(shared(b));
        }
        let is_private = b.intrinsic(Intrinsic::IsPrivate, Type::I1, &[atomic.pointer]);
        choose(b, is_private, |b, is_private| {
            let private = is_private
                .then(|| b.cast(CastOp::AddrSpaceCast, atomic.pointer, Type::PRIVATE_PTR));
            Some(if let Some(pointer) = private { atomic.plain(b, pointer) } else { shared(b) })
        })
    });
}

/// The float additions whose old value something reads.
fn read_sums(function: &Function) -> FxHashSet<Inst> {
    let read =
        function.all_insts().flat_map(|it| function.operands(it)).filter_map(|it| it.as_inst());
    read.filter(|&it| matches!(function[it].op, Op::AtomicRmw(RmwOp::FAdd, _))).collect()
}

#[derive(Clone, Copy)]
struct Atomic {
    op: Op,
    access: MemAccess,
    pointer: Value,
    space: AddrSpace,
    /// The operand of an `atomicrmw`; the expected and the new value of a `cmpxchg`.
    values: [Value; 2],
    ty: Type,
    bits: u32,
    result: Type,
}

/// Where a value narrower than a dword is in the dword that holds it.
#[derive(Clone, Copy)]
struct Field {
    shift: Value,
    others: Value,
}

impl Atomic {
    fn of(module: &Module, function: &Function, inst: Inst) -> Option<Atomic> {
        let InstData { op, ty: result, .. } = function[inst];
        let (Op::AtomicRmw(_, access) | Op::CmpXchg(access, _)) = op else { return None };
        let operands = function.operands(inst);
        let (pointer, values) = (operands[0], [operands[1], operands[operands.len() - 1]]);
        let (space, ty) = (
            module.value_type(function, pointer).addr_space()?,
            module.value_type(function, values[0]),
        );
        let bits = module.types.bits(ty);
        // Lowering refuses the rest.
        let is_possible =
            space == AddrSpace::PRIVATE || bits <= 64 && access.align.bytes() * 8 >= bits.into();
        is_possible.then_some(Atomic { op, access, pointer, space, values, ty, bits, result })
    }

    fn is_in_lds(&self) -> bool {
        matches!(self.space, AddrSpace::LOCAL | AddrSpace::REGION)
    }

    /// A flat atomic of 64 bits does nothing if its address is private.
    fn may_be_private(&self) -> bool {
        let is_unsure =
            self.space == AddrSpace::FLAT && !self.access.flags.contains(MemFlags::NOT_PRIVATE);
        self.space == AddrSpace::PRIVATE || is_unsure && self.bits == 64
    }

    fn is_native(&self, function: &Function, module: &Module, subtarget: &Subtarget) -> bool {
        use RmwOp::*;
        let (Op::AtomicRmw(op, MemAccess { flags, scope, .. }), 32..) = (self.op, self.bits) else {
            return self.bits >= 32;
        };
        let is_lds = self.is_in_lds();
        // Over PCIe, only additions, swaps and compare-and-swaps are atomic.
        let is_local = flags.contains(MemFlags::NO_REMOTE_MEMORY);
        let reaches_memory = is_lds
            || flags.contains(MemFlags::NO_FINE_GRAINED_MEMORY)
            || subtarget.has_fine_grained_atomics() && (scope != Scope::System || is_local);
        let name = match (op, module.types.scalar(self.ty), module.types.vector_len(self.ty)) {
            (Xchg | Add, ..) => return true,
            (Sub | And | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap, ..) => {
                return reaches_memory || is_local;
            }
            (FAdd, Type::F32, None) => {
                let may_flush = flags.contains(MemFlags::IGNORE_DENORMAL_MODE)
                    || function.attrs.denormal_f32.flush_outputs;
                if !(is_lds || may_flush || subtarget.float_atomics_keep_denormals()) {
                    return false;
                }
                "add_f32"
            }
            (FAdd, Type::F64, None) => "add_f64",
            (FAdd, Type::F16, Some(2)) => "pk_add_f16",
            (FAdd, Type::BF16, Some(2)) => "pk_add_bf16",
            (FMin, Type::F32, None) => "min_f32",
            (FMin, Type::F64, None) => "min_f64",
            (FMax, Type::F32, None) => "max_f32",
            (FMax, Type::F64, None) => "max_f64",
            _ => return false,
        };
        let prefix = match self.space {
            AddrSpace::LOCAL | AddrSpace::REGION => "ds",
            AddrSpace::FLAT => "flat_atomic",
            AddrSpace::BUFFER_FAT | AddrSpace::BUFFER_STRIDED => "buffer_atomic",
            _ => "global_atomic",
        };
        reaches_memory
            && Opcode::from_name(&format!("{prefix}_{name}"))
                .is_some_and(|it| it.is_available(subtarget))
    }

    fn unchanged(&self, b: &mut Builder) -> Value {
        let operands = [self.pointer, self.values[0], self.values[1]];
        b.inst(
            self.op,
            self.result,
            &operands[..if matches!(self.op, Op::CmpXchg(..)) { 3 } else { 2 }],
        )
    }

    /// What the instruction yields, given the value that was in memory.
    fn result(&self, b: &mut Builder, old: Value) -> Value {
        if !matches!(self.op, Op::CmpXchg(..)) {
            return old;
        }
        let (pair, is_equal) =
            (b.poison(self.result), b.icmp(IntPredicate::Eq, old, self.values[0]));
        let pair = b.insert_value(pair, old, &[0]);
        b.insert_value(pair, is_equal, &[1])
    }

    fn plain(&self, b: &mut Builder, pointer: Value) -> Value {
        let access = MemAccess {
            flags: self.access.flags & MemFlags::VOLATILE,
            ..MemAccess::aligned(self.access.align)
        };
        let old = b.load_with(self.ty, pointer, access);
        let new = self.updated(b, old);
        b.store_with(pointer, new, access);
        self.result(b, old)
    }

    /// The value that replaces `old`.
    fn updated(&self, b: &mut Builder, old: Value) -> Value {
        use {IntPredicate::*, RmwOp::*};
        let (ty, value) = (self.ty, self.values[0]);
        let Op::AtomicRmw(op, _) = self.op else {
            let is_equal = b.icmp(Eq, old, value);
            return b.select(is_equal, self.values[1], old);
        };
        let intrinsic = match op {
            Xchg => return value,
            Add => return b.add(old, value),
            Sub => return b.sub(old, value),
            And => return b.and(old, value),
            Or => return b.or(old, value),
            Xor => return b.xor(old, value),
            FAdd => return b.fadd(old, value),
            FSub => return b.fsub(old, value),
            Nand => {
                let (both, ones) = (b.and(old, value), b.int(ty, -1));
                return b.xor(both, ones);
            }
            UIncWrap => {
                let (zero, one, wraps) = (b.int(ty, 0), b.int(ty, 1), b.icmp(Uge, old, value));
                let next = b.add(old, one);
                return b.select(wraps, zero, next);
            }
            UDecWrap => {
                // Zero wraps to the largest number, so one minimum covers both cases.
                let one = b.int(ty, 1);
                let next = b.sub(old, one);
                return b.intrinsic(Intrinsic::Umin, ty, &[next, value]);
            }
            USubCond => {
                let (fits, difference) = (b.icmp(Uge, old, value), b.sub(old, value));
                return b.select(fits, difference, old);
            }
            Max => Intrinsic::Smax,
            Min => Intrinsic::Smin,
            UMax => Intrinsic::Umax,
            UMin => Intrinsic::Umin,
            USubSat => Intrinsic::UsubSat,
            FMax => Intrinsic::Maxnum,
            FMin => Intrinsic::Minnum,
            FMaximum => Intrinsic::Maximum,
            FMinimum => Intrinsic::Minimum,
        };
        b.intrinsic(intrinsic, ty, &[old, value])
    }

    /// The address of the whole word, and the value's place in it if it is smaller.
    fn locate(&self, b: &mut Builder) -> (Value, Option<Field>) {
        if self.bits >= 32 {
            return (self.pointer, None);
        }
        let (mut word, mut shift) = (self.pointer, b.i32(0));
        if self.access.align.bytes() < 4 {
            let (address, three) = (b.cast(CastOp::PtrToInt, self.pointer, Type::I32), b.i32(3));
            let byte = b.and(address, three);
            let back = b.sub(shift, byte);
            (word, shift) = (b.gep(Type::I8, self.pointer, &[back]), b.shl(byte, three));
        }
        let (mask, ones) = (b.i32((1 << self.bits) - 1), b.i32(-1));
        let mask = b.shl(mask, shift);
        (word, Some(Field { shift, others: b.xor(mask, ones) }))
    }

    /// A failed `cmpxchg` swaps the word for itself, which also gives it its ordering.
    fn with_loop(&self, b: &mut Builder) -> Value {
        let (address, field) = self.locate(b);
        let (bits, word_type) = if self.bits == 64 { (64, Type::I64) } else { (32, Type::I32) };
        let mut access = MemAccess { align: Align::new(u64::from(bits) / 8), ..self.access };
        if let Op::CmpXchg(_, on_failure) = self.op {
            let is_mixed = on_failure == Ordering::Acquire && access.ordering == Ordering::Release;
            access.ordering =
                if is_mixed { Ordering::AcqRel } else { access.ordering.max(on_failure) };
        }
        let extract = |b: &mut Builder, word: Value| {
            let value = field.map_or(word, |field| b.lshr(word, field.shift));
            from_integer(b, value, self.ty)
        };
        let guess = b.load_with(word_type, address, MemAccess::aligned(access.align));
        let [word] = repeat(b, [guess], |b, [word]| {
            let old = extract(b, word);
            let new = self.updated(b, old);
            let mut new = to_integer(b, new, bits);
            if let Some(Field { shift, others }) = field {
                let (placed, kept) = (b.shl(new, shift), b.and(word, others));
                new = b.or(kept, placed);
            }
            let (seen, _) = b.cmpxchg(address, word, new, access);
            ([seen], b.icmp(IntPredicate::Ne, seen, word))
        });
        let old = extract(b, word);
        self.result(b, old)
    }
}
