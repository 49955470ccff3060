//! Cuts each alloca into cells, or decides that it stays in memory.

use wavec_ir::*;

use super::uses::{Access, Candidate, Pointers};

/// The largest alloca that is promoted when all its indices are constants.
pub const MAX_BYTES: u64 = 4096;
/// With run-time indices, every access costs work for every cell, and all of them stay live.
const MAX_INDEXED_BYTES: u64 = 128;
const MAX_INDEXED_CELLS: u64 = 64;
const MAX_INDEXED_BYTES_IN_FUNCTION: u64 = 512;
const MAX_INDEXED_WORK: u64 = 1 << 13;
/// The widest scalar or vector that may be put together from cells.
const MAX_ACCESS_BITS: u32 = MAX_INT_BITS;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub offset: u64,
    pub bytes: u64,
    pub ty: Type,
}

/// Visits the members of `ty` that are not aggregates, with their offsets.
fn for_each_leaf(types: &Types, ty: Type, offset: u64, visit: &mut impl FnMut(Type, u64)) {
    if !types.is_aggregate(ty) {
        return visit(ty, offset);
    }
    for (member, distance) in
        (0..types.member_count(ty)).filter_map(|index| types.member(ty, index))
    {
        for_each_leaf(types, member, offset + distance, visit);
    }
}

/// Whether every part of `ty` takes room, so that its size bounds the work on it.
fn is_solid(types: &Types, ty: Type) -> bool {
    match types.kind(ty) {
        _ if !types.is_aggregate(ty) => types.bits(ty) <= MAX_ACCESS_BITS,
        _ if types.store_size(ty) == 0 => false,
        TypeKind::Array { element, .. } => is_solid(types, *element),
        _ => types.fields(ty).iter().all(|&field| is_solid(types, field)),
    }
}

pub fn cut(
    types: &mut Types,
    candidates: &mut [Candidate],
    pointers: &Pointers,
    takes_indexed: bool,
) -> Vec<Cell> {
    let (mut cells, mut indexed_bytes) = (Vec::new(), 0);
    for candidate in candidates.iter_mut().filter(|candidate| !candidate.escapes) {
        let is_indexed = |access: &Access| !pointers[&access.pointer].terms.is_empty();
        let is_inside = |access: &Access| {
            let start = if is_indexed(access) {
                Ok(0)
            } else {
                u64::try_from(pointers[&access.pointer].offset)
            };
            start.is_ok_and(|start| start + types.store_size(access.ty) <= candidate.bytes)
                && is_solid(types, access.ty)
        };
        let first = cells.len();
        if candidate.bytes > MAX_BYTES || !candidate.accesses.iter().all(is_inside) {
            candidate.escapes = true;
        } else if !candidate.accesses.iter().any(is_indexed) {
            cells.extend(cut_at_accesses(types, candidate, pointers));
        } else {
            let bytes = even_size(types, candidate, pointers);
            let count = candidate.bytes / bytes;
            let indexed = candidate.accesses.iter().filter(|it| is_indexed(it));
            let work: u64 = indexed.map(|access| types.store_size(access.ty) / bytes * count).sum();
            // Memory moves several small cells at once, where registers would go through each.
            let is_piecemeal =
                |it: &Access| bytes < 4 && is_indexed(it) && types.store_size(it.ty) > bytes;
            candidate.escapes = !takes_indexed
                || candidate.accesses.iter().any(is_piecemeal)
                || candidate.bytes > MAX_INDEXED_BYTES
                || count > MAX_INDEXED_CELLS
                || work > MAX_INDEXED_WORK
                || indexed_bytes + candidate.bytes > MAX_INDEXED_BYTES_IN_FUNCTION;
            if !candidate.escapes {
                indexed_bytes += candidate.bytes;
                let mut scalars = candidate.accesses.iter().map(|access| types.scalar(access.ty));
                let ty = scalars.find(|&ty| u64::from(types.bits(ty)) == 8 * bytes);
                let ty = ty.unwrap_or_else(|| types.int(8 * bytes as u32));
                cells.extend((0..count).map(|index| Cell { offset: index * bytes, bytes, ty }));
            }
        }
        candidate.cells = first..cells.len();
    }
    cells
}

/// The largest size, up to eight bytes, of which every access's start and length are multiples.
fn even_size(types: &Types, candidate: &Candidate, pointers: &Pointers) -> u64 {
    let mut size = Align::new(8).at_offset(candidate.bytes);
    for access in &candidate.accesses {
        let pointer = &pointers[&access.pointer];
        let by_parts = pointer
            .terms
            .iter()
            .fold(Align::new(pointer.offset as u64), |it, term| it.at_offset(term.1));
        let by_promise =
            if pointer.terms.is_empty() { Align::ONE } else { access.align.min(candidate.align) };
        size = size.min(by_parts.max(by_promise));
        for_each_leaf(types, access.ty, 0, &mut |leaf, offset| {
            size = size.at_offset(offset).at_offset(types.store_size(leaf));
            // Elements of a dword or more are worth keeping apart.
            size = size.at_offset(types.store_size(types.scalar(leaf)).next_multiple_of(4));
        });
    }
    size.bytes()
}

fn cut_at_accesses(types: &mut Types, candidate: &Candidate, pointers: &Pointers) -> Vec<Cell> {
    let mut leaves = Vec::new();
    for access in &candidate.accesses {
        for_each_leaf(
            types,
            access.ty,
            pointers[&access.pointer].offset as u64,
            &mut |ty, offset| {
                leaves.push((offset, offset + types.store_size(ty), ty));
            },
        );
    }
    leaves.sort_unstable();
    leaves.dedup();
    if let [(offset, end, ty)] = leaves[..] {
        return vec![Cell { offset, bytes: end - offset, ty }];
    }
    let cuts_of = |leaves: &[(u64, u64, Type)]| {
        let mut cuts: Vec<u64> = leaves.iter().flat_map(|&(start, end, _)| [start, end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    };
    // A vector that is cut anywhere is cut between all its elements.
    let cuts = cuts_of(&leaves);
    for (start, end, ty) in leaves.clone() {
        let (element, is_cut) =
            (types.scalar(ty), cuts[cuts.partition_point(|&cut| cut <= start)] < end);
        if is_cut && element != ty && types.bits(element).is_multiple_of(8) {
            let size = types.store_size(element);
            leaves.extend((start..end).step_by(size as usize).map(|it| (it, it + size, element)));
        }
    }
    // Of several types for one cell, a pointer's keeps the most information.
    leaves.sort_unstable_by_key(|&(start, end, ty)| (start, end, ty.addr_space().is_none(), ty));
    let cell = |range: &[u64]| {
        let (offset, bytes) = (range[0], range[1] - range[0]);
        let exact = leaves[leaves.partition_point(|it| (it.0, it.1) < (offset, range[1]))..].iter();
        let mut exact = exact.take_while(|it| (it.0, it.1) == (offset, range[1])).map(|it| it.2);

        let ty = exact.find(|&ty| u64::from(types.bits(ty)) == 8 * bytes);
        // No access reaches a gap, so its type does not matter.
        Cell {
            offset,
            bytes,
            ty: ty.unwrap_or_else(|| types.int((8 * bytes as u32).min(MAX_INT_BITS))),
        }
    };
    cuts_of(&leaves).windows(2).map(cell).collect()
}
