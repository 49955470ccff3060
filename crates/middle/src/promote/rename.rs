//! Rewrites the accesses to cells as SSA values, with phis at the iterated dominance frontier of the
//! blocks that write each cell.

use std::ops::Range;

use wavec_ir::analysis::{Cfg, DomTree, Lists};
use wavec_ir::*;

use super::cells::Cell;
use super::uses::{Candidate, Pointer, Pointers};
use wavec_prepare::edit::{Replacements, from_integer, new_phi, to_integer};

const MAX_ORIGIN_STEPS: usize = 6;

struct Promoted<'a> {
    candidates: &'a [Candidate],
    pointers: &'a Pointers,
    cells: &'a [Cell],
}

/// The cells of one alloca, and the run-time index that an access adds to the cells that it names.
#[derive(Clone)]
struct Target {
    cells: Range<usize>,
    index: Option<Value>,
}

struct Renamer<'a, 'm> {
    b: Builder<'m>,
    cells: &'a [Cell],
    /// Each cell's value at this point of the walk over the dominator tree.
    values: Vec<Value>,
    /// The values that were overwritten on the way here.
    undo: Vec<(usize, Value)>,
}

/// The cells among `all` that `bytes` bytes from `offset` cover, if they start and end at cuts.
fn covered(cells: &[Cell], all: &Range<usize>, offset: u64, bytes: u64) -> Option<Range<usize>> {
    let own = &cells[all.clone()];
    let (first, end) = (
        own.partition_point(|it| it.offset < offset),
        own.partition_point(|it| it.offset < offset + bytes),
    );
    let last = own.get(end.checked_sub(1)?)?;
    (own.get(first)?.offset == offset && last.offset + last.bytes == offset + bytes)
        .then_some(all.start + first..all.start + end)
}

impl Promoted<'_> {
    /// The pointer that a load or store goes through, if its alloca is promoted.
    fn accessed_by(&self, function: &Function, inst: Inst) -> Option<&Pointer> {
        let (Op::Load(_) | Op::Store(_)) = function[inst].op else { return None };
        self.pointers
            .get(&function.operands(inst)[0])
            .filter(|it| !self.candidates[it.candidate].escapes)
    }

    /// For each block, the cells that need a phi there.
    fn find_phis(
        &self,
        module: &Module,
        function: &Function,
        cfg: &Cfg,
        tree: &DomTree,
    ) -> Vec<(u32, usize)> {
        let (mut writes, mut written_in) = (Vec::new(), vec![Block::NONE; self.cells.len()]);
        let mut crosses_blocks = vec![false; self.cells.len()];
        for inst in function.all_insts() {
            let Some(pointer) = self.accessed_by(function, inst) else { continue };
            let (block, stored) = (function[inst].block, function.operands(inst).get(1));
            let ty = stored.map_or(function[inst].ty, |&it| module.value_type(function, it));
            let span = pointer.offset as u64
                ..(pointer.offset as u64).wrapping_add(module.types.store_size(ty));
            let all = self.candidates[pointer.candidate].cells.clone();
            let bound = |offset| {
                all.start + self.cells[all.clone()].partition_point(|it| it.offset < offset)
            };
            let is_exact = pointer.terms.is_empty();
            for cell in if is_exact { bound(span.start)..bound(span.end) } else { all.clone() } {
                // An aggregate's padding is not written, so its store counts as a read too.
                let only_writes = stored.is_some() && is_exact && !module.types.is_aggregate(ty);
                crosses_blocks[cell] |= !only_writes && written_in[cell] != block;
                if stored.is_some() && std::mem::replace(&mut written_in[cell], block) != block {
                    writes.push((cell as u32, block));
                }
            }
        }
        let mut phis = Vec::new();
        if !crosses_blocks.contains(&true) {
            return phis;
        }
        let (writes, frontiers) = (Lists::group(self.cells.len(), &writes), frontiers(cfg, tree));
        let mut has_phi_for = vec![usize::MAX; function.block_count()];
        for cell in (0..self.cells.len()).filter(|&cell| crosses_blocks[cell]) {
            let mut pending = writes.get(cell).to_vec();
            while let Some(block) = pending.pop() {
                for &merge in frontiers.get(block.index()) {
                    if std::mem::replace(&mut has_phi_for[merge.index()], cell) != cell {
                        phis.push((merge.index() as u32, cell));
                        pending.push(merge);
                    }
                }
            }
        }
        phis
    }
}

fn frontiers(cfg: &Cfg, tree: &DomTree) -> Lists<Block> {
    let (mut pairs, mut last_added) = (Vec::new(), vec![Block::NONE; cfg.block_count()]);
    for &merge in cfg.rpo() {
        for &from in cfg.predecessors(merge) {
            let ancestors = std::iter::successors(Some(from), |&it| tree.idom(it));
            for block in ancestors.take_while(|&it| Some(it) != tree.idom(merge)) {
                if std::mem::replace(&mut last_added[block.index()], merge) == merge {
                    break;
                }
                pairs.push((block.index() as u32, merge));
            }
        }
    }
    Lists::group(cfg.block_count(), &pairs)
}

pub fn run(
    module: &mut Module,
    id: FuncId,
    (cfg, tree): (&Cfg, &DomTree),
    candidates: &[Candidate],
    pointers: &Pointers,
    cells: &[Cell],
) {
    let promoted = Promoted { candidates, pointers, cells };
    let wanted = promoted.find_phis(module, &module[id], cfg, tree);
    let mut b = Builder::at_end_of(module, id, Block::ENTRY);
    let values: Vec<Value> =
        cells.iter().map(|cell| b.module().consts.undef(cell.ty).into()).collect();
    let make_phi = |(block, cell): (u32, usize)| {
        let block_id = Block::new(block as usize);
        let edges: Vec<_> =
            cfg.predecessors(block_id).iter().map(|&from| (values[cell], from)).collect();
        let loc = b.func()[b.func().terminator(block_id)].loc;
        (block, (cell, new_phi(b.func_mut(), cells[cell].ty, &edges, loc)))
    };
    let phis =
        Lists::group(cfg.block_count(), &wanted.into_iter().map(make_phi).collect::<Vec<_>>());
    let edges = cfg.rpo().iter().flat_map(|&to| {
        cfg.predecessors(to)
            .iter()
            .enumerate()
            .map(move |(index, from)| (from.index() as u32, (to, index)))
    });
    let edges = Lists::group(cfg.block_count(), &edges.collect::<Vec<_>>());

    let mut order = cfg.rpo().to_vec();
    order.sort_unstable_by_key(|&block| tree.preorder_index(block));
    let mut renamer = Renamer { b, cells, values, undo: Vec::new() };
    let (mut replacements, mut ancestors) = (Replacements::default(), Vec::<(Block, usize)>::new());
    for block in order {
        while let Some((_, mark)) = ancestors.pop_if(|(above, _)| !tree.dominates(*above, block)) {
            renamer.undo.drain(mark..).rev().for_each(|(cell, old)| renamer.values[cell] = old);
        }
        ancestors.push((block, renamer.undo.len()));
        let insts = renamer.b.func_mut().take_insts(block);
        renamer.b.switch_to(block);
        for &(cell, phi) in phis.get(block.index()) {
            renamer.b.func_mut().append(block, phi);
            renamer.set(cell, phi.into());
        }
        for inst in insts {
            match promoted.accessed_by(renamer.b.func(), inst) {
                Some(pointer) => {
                    renamer.access(inst, pointer, &candidates[pointer.candidate], &mut replacements)
                }
                None => renamer.b.func_mut().append(block, inst),
            }
        }
        for &(to, index) in edges.get(block.index()) {
            for &(cell, phi) in phis.get(to.index()) {
                renamer.b.func_mut().operands_mut(phi)[index] = renamer.values[cell];
            }
        }
    }
    replacements.apply(&mut module[id]);
}

impl Renamer<'_, '_> {
    fn set(&mut self, cell: usize, value: Value) {
        self.undo.push((cell, std::mem::replace(&mut self.values[cell], value)));
    }

    fn access(
        &mut self,
        inst: Inst,
        pointer: &Pointer,
        candidate: &Candidate,
        replacements: &mut Replacements,
    ) {
        let InstData { ty, loc, .. } = self.b.func()[inst];
        self.b.set_loc(loc);
        let cells = candidate.cells.clone();
        let index =
            (!pointer.terms.is_empty()).then(|| self.index(pointer, self.cells[cells.start].bytes));
        let (target, offset) =
            (Target { cells, index }, if index.is_some() { 0 } else { pointer.offset as u64 });
        match self.b.func().operands(inst).get(1) {
            Some(&stored) => self.write(&target, offset, stored),
            None => replacements.set(inst, self.read(&target, offset, ty)),
        }
    }

    /// The number of the cell that `pointer` points at, among cells of `size` bytes.
    fn index(&mut self, pointer: &Pointer, size: u64) -> Value {
        let b = &mut self.b;
        let divides = pointer
            .terms
            .iter()
            .map(|term| term.1)
            .chain([pointer.offset as u64])
            .all(|it| it % size == 0);
        let unit = if divides { size } else { 1 };
        let mut sum = b.i32((pointer.offset / unit as i64) as i32);
        for &(index, stride) in &pointer.terms {
            let ty = b.type_of(index);
            let widens = b.module().types.bits(ty) < 32;
            let index = b.cast(if widens { CastOp::SExt } else { CastOp::Trunc }, index, Type::I32);
            let stride = b.i32((stride / unit) as i32);
            let term = b.mul(index, stride);
            sum = b.add(term, sum);
        }
        let shift = b.i32((size / unit).ilog2() as i32);
        let index = b.lshr(sum, shift);
        if pointer.stays_inside {
            return index;
        }
        // The address wraps at 32 bits, and so the number of a cell wraps sooner.
        let mask = b.i32((u32::MAX >> size.ilog2()) as i32);
        b.and(index, mask)
    }

    /// All of an alloca's cells as a vector, and the lane that stands for `cell`.
    fn as_vector(&mut self, all: &Range<usize>, index: Value, cell: usize) -> (Value, Value) {
        let b = &mut self.b;
        let ty = b.vector_type(self.cells[cell].ty, all.len() as u32);
        let mut vector = b.poison(ty);
        for (lane, &value) in self.values[all.clone()].iter().enumerate() {
            let lane = b.i32(lane as i32);
            vector = b.insert_element(vector, value, lane);
        }
        let distance = b.i32((cell - all.start) as i32);
        (vector, b.add(index, distance))
    }

    fn read_cell(&mut self, target: &Target, cell: usize) -> Value {
        let Some(index) = target.index else { return self.values[cell] };
        let (vector, lane) = self.as_vector(&target.cells, index, cell);
        self.b.extract_element(vector, lane)
    }

    fn write_cell(&mut self, target: &Target, cell: usize, value: Value) {
        let Some(index) = target.index else { return self.set(cell, value) };
        let (vector, lane) = self.as_vector(&target.cells, index, cell);
        let vector = self.b.insert_element(vector, value, lane);
        for (lane, cell) in target.cells.clone().enumerate() {
            let lane = self.b.i32(lane as i32);
            let value = self.b.extract_element(vector, lane);
            self.set(cell, value);
        }
    }

    /// The members of `ty` with their offsets, if it is best moved one member at a time.
    fn members(&mut self, target: &Target, offset: u64, ty: Type) -> Option<Vec<(Type, u64)>> {
        let types = &self.b.module().types;
        let element = types.scalar(ty);
        let cells_of =
            |ty, offset| covered(self.cells, &target.cells, offset, types.store_size(ty));
        let members = (0..types.member_count(ty))
            .filter_map(|index| types.member(ty, index))
            .map(|(it, distance)| (it, offset + distance));
        let is_cut_vector = || {
            element != ty
                && types.bits(element).is_multiple_of(8)
                && cells_of(ty, offset).is_some_and(|cells| cells.len() > 1)
                && members.clone().all(|(member, offset)| cells_of(member, offset).is_some())
        };
        (types.is_aggregate(ty) || is_cut_vector()).then(|| members.collect())
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        let from = self.b.type_of(value);
        let types = &self.b.module().types;
        let bits = types.bits(ty);
        if from == ty || CastOp::Bitcast.is_valid(types, from, ty) {
            return self.b.cast(CastOp::Bitcast, value, ty);
        }
        // Flat and global addresses have the same bits. Clang passes a kernel's pointers this way.
        if [from, ty].iter().all(|it| matches!(*it, Type::FLAT_PTR | Type::GLOBAL_PTR))
            && self.comes_from_host(value)
        {
            return self.b.cast(CastOp::AddrSpaceCast, value, ty);
        }
        let integer = to_integer(&mut self.b, value, bits);
        from_integer(&mut self.b, integer, ty)
    }

    /// Whether a pointer is global by its origin. Its type says nothing, since it may lie in a union.
    fn comes_from_host(&mut self, mut pointer: Value) -> bool {
        for _ in 0..MAX_ORIGIN_STEPS {
            let function = self.b.func();
            let Some(inst) = pointer.as_inst() else {
                return pointer.as_const().is_none() && function.is_kernel();
            };
            let Some(&source) = function.operands(inst).first() else { return false };
            match function[inst].op {
                Op::Load(_) => {
                    return self.b.type_of(source).addr_space().is_some_and(AddrSpace::is_constant);
                }
                Op::ExtractValue => pointer = source,
                Op::Cast(CastOp::AddrSpaceCast)
                    if matches!(self.b.type_of(source), Type::FLAT_PTR | Type::GLOBAL_PTR) =>
                {
                    pointer = source
                }
                _ => return false,
            }
        }
        false
    }

    fn read(&mut self, target: &Target, offset: u64, ty: Type) -> Value {
        if let Some(members) = self.members(target, offset, ty) {
            let (mut whole, is_vector) = (self.b.poison(ty), self.b.module().types.is_vector(ty));
            for ((member, offset), index) in members.into_iter().zip(0..) {
                let (value, lane) = (self.read(target, offset, member), self.b.i32(index));
                whole = match is_vector {
                    true => self.b.insert_element(whole, value, lane),
                    false => self.b.insert_value(whole, value, &[index as u32]),
                };
            }
            return whole;
        }
        let bytes = self.b.module().types.store_size(ty);
        let cells = covered(self.cells, &target.cells, offset, bytes).unwrap_or_default();
        if cells.len() == 1 {
            let value = self.read_cell(target, cells.start);
            return self.convert(value, ty);
        }
        let integer = self.b.module().types.int(8 * bytes as u32);
        let mut whole = self.b.int(integer, 0);
        for cell in cells {
            let part = self.read_cell(target, cell);
            // An undefined part must not spoil the others.
            let part = self.b.freeze(part);
            let (part, shift) = (
                to_integer(&mut self.b, part, 8 * bytes as u32),
                self.b.int(integer, (8 * (self.cells[cell].offset - offset)).into()),
            );
            let part = self.b.shl(part, shift);
            whole = self.b.or(part, whole);
        }
        from_integer(&mut self.b, whole, ty)
    }

    fn write(&mut self, target: &Target, offset: u64, value: Value) {
        let ty = self.b.type_of(value);
        if let Some(members) = self.members(target, offset, ty) {
            for ((_, offset), index) in members.into_iter().zip(0..) {
                let lane = self.b.i32(index);
                let member = match self.b.module().types.is_vector(ty) {
                    true => self.b.extract_element(value, lane),
                    false => self.b.extract_value(value, &[index as u32]),
                };
                self.write(target, offset, member);
            }
            return;
        }
        let bytes = self.b.module().types.store_size(ty);
        let cells = covered(self.cells, &target.cells, offset, bytes).unwrap_or_default();
        if cells.len() == 1 {
            let value = self.convert(value, self.cells[cells.start].ty);
            return self.write_cell(target, cells.start, value);
        }
        let whole = to_integer(&mut self.b, value, 8 * bytes as u32);
        for cell in cells {
            let shift =
                self.b.int(self.b.type_of(whole), (8 * (self.cells[cell].offset - offset)).into());
            let part = self.b.lshr(whole, shift);
            let part = from_integer(&mut self.b, part, self.cells[cell].ty);
            self.write_cell(target, cell, part);
        }
    }
}
