//! Splits a copy to or from a variable into its fields. They then keep their types through
//! promotion, so that a pointer's origin stays known.

use wavec_ir::analysis::alias::Location;
use wavec_ir::*;
use wavec_prepare::edit::expand_each;

const MAX_BYTES: u64 = 1024;
/// How many pieces are read before any is written.
const GROUP: usize = 64;
/// A longer array of bytes or halves is moved in dwords.
const MAX_SMALL_ARRAY_BYTES: u64 = 8;

/// Each piece's type, and its distance from the start of the copy.
type Pieces = Vec<(Type, u64)>;

/// Returns whether a copy was split.
pub fn split(module: &mut Module, id: FuncId) -> bool {
    let is_wanted = |module: &Module, inst| variable_of(module, &module[id], inst).is_some();
    expand_each(module, id, is_wanted, |b, inst| {
        let module = &*b.module();
        let (ty, range) = variable_of(module, &module[id], inst)?;
        let mut pieces = Pieces::new();
        add_fields(&module.types, ty, 0, &range, &mut pieces);
        let pieces = with_gaps(&mut b.module().types, pieces, range.end - range.start);
        emit(b, inst, &pieces);
        None
    })
}

/// The type of the variable at one end of a copy or a clearing, and the bytes of it that are moved.
fn variable_of(
    module: &Module,
    function: &Function,
    inst: Inst,
) -> Option<(Type, std::ops::Range<u64>)> {
    let (Op::Intrinsic(intrinsic), &[to, from, length, volatile]) =
        (function[inst].op, function.operands(inst))
    else {
        return None;
    };
    match intrinsic {
        Intrinsic::Memcpy | Intrinsic::MemcpyInline => {}
        Intrinsic::Memset if module.const_u64(from) == Some(0) => {}
        _ => return None,
    }
    let bytes = module
        .const_u64(length)
        .filter(|&it| it <= MAX_BYTES && module.const_u64(volatile) == Some(0))?;
    [to, from].into_iter().find_map(|pointer| {
        let (base, offset) = Location::at(module, function, pointer, Type::I8)?.address();
        let (Op::Alloca(ty, _), start) =
            (function[base.as_inst()?].op, u64::try_from(offset).ok()?)
        else {
            return None;
        };
        let size = module.types.alloc_size(ty);
        (start + bytes <= size && size <= super::cells::MAX_BYTES)
            .then_some((ty, start..start + bytes))
    })
}

fn add_fields(types: &Types, ty: Type, at: u64, range: &std::ops::Range<u64>, pieces: &mut Pieces) {
    let size = types.store_size(ty);
    match *types.kind(ty) {
        _ if size == 0 || at >= range.end || at + size <= range.start => {}
        TypeKind::Array { element, .. }
            if types.alloc_size(element) < 4 && size > MAX_SMALL_ARRAY_BYTES => {}
        _ if types.is_aggregate(ty) => {
            for (member, offset) in
                (0..types.member_count(ty)).filter_map(|it| types.member(ty, it))
            {
                add_fields(types, member, at + offset, range, pieces);
            }
        }
        // Any bits must survive the trip, since a union or padding may lie here.
        _ if u64::from(types.bits(ty)) != 8 * size || size > 16 => {}
        _ if at >= range.start && at + size <= range.end => pieces.push((ty, at - range.start)),
        _ => {}
    }
}

fn with_gaps(types: &mut Types, fields: Pieces, bytes: u64) -> Pieces {
    let (mut pieces, mut done) = (Pieces::new(), 0);
    for (field, start) in fields.into_iter().map(|(ty, at)| (Some(ty), at)).chain([(None, bytes)]) {
        while done < start {
            let fits = |&size: &u64| size <= start - done && done % size.min(4) == 0;
            let size = [16, 4, 2].into_iter().find(fits).unwrap_or(1);
            pieces.push((
                if size == 16 { types.vector(Type::I32, 4) } else { types.int(8 * size as u32) },
                done,
            ));
            done += size;
        }
        pieces.extend(field.map(|ty| (ty, start)));
        done += field.map_or(0, |ty| types.store_size(ty));
    }
    pieces
}

fn emit(b: &mut Builder, inst: Inst, pieces: &Pieces) {
    let (aligns, ends) = (b.func()[inst].arg_aligns, [0, 1].map(|it| b.func().operands(inst)[it]));
    let address = |b: &mut Builder, side: usize, offset: u64| {
        let distance = b.int(Type::I64, offset.into());
        let pointer = b.gep(Type::I8, ends[side], &[distance]);
        let pointer = b.with_flags(pointer, Flags::INBOUNDS | Flags::NSW | Flags::NUW);
        (pointer, MemAccess::aligned(aligns[side].at_offset(offset)))
    };
    for group in pieces.chunks(GROUP) {
        let mut read = |&(ty, offset): &(Type, u64)| {
            if b.type_of(ends[1]) == Type::I8 {
                return b.zero(ty);
            }
            let (pointer, access) = address(b, 1, offset);
            b.load_with(ty, pointer, access)
        };
        let values: Vec<Value> = group.iter().map(&mut read).collect();
        for (&(_, offset), value) in group.iter().zip(values) {
            let (pointer, access) = address(b, 0, offset);
            b.store_with(pointer, value, access);
        }
    }
}
