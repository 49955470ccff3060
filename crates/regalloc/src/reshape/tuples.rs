//! Brings operands into the form that the later phases need.
//!
//! Afterwards, a part of a tuple is read as a slice and not through a copy. Once only slices of a
//! tuple are left to read, it is split, so that each part dies on its own. A phi's source is a whole
//! temporary of its class, and a tied or fixed source is a temporary of the right bank.

use smallvec::SmallVec;
use wavec_mir::*;
use wavec_target::{Bank, op};

use crate::budget::Traits;
use crate::edit::{Point, insert_all};
use wavec_mir::Loops;

/// How a temporary of several dwords is read.
#[derive(Clone, Copy)]
struct Tuple {
    def: Point,
    /// The last instruction that needs it whole: a reader, or else the definition.
    last_whole: Point,
    /// The first slice read in the last block that reads any, after `last_whole`.
    first_of_last_slices: Option<Point>,
    /// Read whole by a phi, or by a copy that this pass adds.
    stays_whole: bool,
    /// Bit `i` is set if a slice covers both dword `i - 1` and dword `i`.
    joints: u64,
    /// Once it is decided: where the split goes, and the number of its first def.
    split: Option<(Point, Temp)>,
}

#[derive(Clone, Copy)]
enum Role {
    Plain,
    /// An index into the list of tuples.
    Tuple(u32),
    /// Stands for the bytes of another temporary from this offset on.
    Slice(Temp, u8),
}

struct Normalizer {
    roles: Vec<Role>,
    tuples: Vec<(Temp, Tuple)>,
    insertions: Vec<(Point, Inst)>,
    traits: Traits,
}

pub fn normalize(function: &mut Function) -> Traits {
    let mut pass = Normalizer {
        roles: vec![Role::Plain; function.temps.len()],
        tuples: Vec::new(),
        insertions: Vec::new(),
        traits: Traits::default(),
    };
    let is_awkward = |class: &RegClass| class.bytes < 4 || class.bank == Bank::Accumulator;
    pass.traits.needs_scratch_vgpr =
        function.temps.iter().any(is_awkward) || !op::V_SWAP_B32.is_available(&function.subtarget);
    let vectors = function.temps.iter().filter(|class| class.bank == Bank::Vector);
    pass.traits.widest_vector = vectors.map(|class| class.dwords()).max().unwrap_or(0);
    for id in function.block_ids() {
        let mut insts = std::mem::take(&mut function.block_mut(id).insts);
        let mut kept = 0;
        insts.retain_mut(|inst| {
            let keep = pass.visit(function, Point::new(id, kept), inst);
            kept += usize::from(keep);
            keep
        });
        function.block_mut(id).insts = insts;
    }
    for_each_phi_source(function, |function, point, source, _| {
        pass.read(function, point, source, true)
    });
    if pass.plan_splits(function) {
        pass.read_pieces(function);
    }
    for_each_phi_source(function, |function, point, source, class| {
        pass.read_piece(point, source);
        pass.traits.needs_scratch_vgpr |= is_partial(source);
        if source
            .temp()
            .is_some_and(|temp| function.class(temp) != class || source.bytes != class.bytes)
        {
            pass.copy_first(function, point, source, class);
        }
    });
    insert_all(function, pass.insertions);
    pass.traits
}

/// Visits each source of each phi, with the point at which it is read and the phi's class.
fn for_each_phi_source(
    function: &mut Function,
    mut visit: impl FnMut(&mut Function, Point, &mut Operand, RegClass),
) {
    for id in function.block_ids() {
        for phi in 0..function.block(id).phis().len() {
            let Some(temp) = function.block(id).insts[phi].defs[0].temp() else { continue };
            let class = function.class(temp);
            for index in 0..function.block(id).preds(class).len() {
                let point = Point::end_of(
                    function,
                    function.block(id).preds(class)[index],
                    class.is_linear(),
                );
                let mut source = function.block(id).insts[phi].srcs[index];
                visit(function, point, &mut source, class);
                function.block_mut(id).insts[phi].srcs[index] = source;
            }
        }
    }
}

fn is_partial(source: &Operand) -> bool {
    !(source.bytes | source.offset).is_multiple_of(4)
}

/// The dwords at which the pieces of a tuple start, and then its end.
fn boundaries(joints: u64, dwords: u32) -> impl Iterator<Item = u32> + Clone {
    (0..=dwords).filter(move |&dword| dword == dwords || joints >> dword & 1 == 0)
}

impl Normalizer {
    /// Returns whether the instruction stays.
    fn visit(&mut self, function: &mut Function, point: Point, inst: &mut Inst) -> bool {
        if matches!(inst.opcode, op::P_EXTRACT_VECTOR | op::P_SPLIT_VECTOR) {
            self.resolve(&mut inst.srcs[0]);
            if self.forward_parts(function, inst) {
                return false;
            }
        }
        if !inst.is_phi() {
            let mut is_bound = inst.opcode.info().tied.is_some();
            for source in &mut inst.srcs {
                self.read(function, point, source, false);
                is_bound |= source.fixed;
            }
            if is_bound || inst.defs.iter().any(|def| def.tied_to().is_some()) {
                self.legalize_constrained(function, point, inst);
            }
        }
        if inst.is_copy() {
            self.traits.needs_scratch_vgpr |=
                inst.mods.offset % 4 != 0 || inst.srcs.iter().any(is_partial);
        }
        self.traits.has_calls |= matches!(inst.opcode, op::P_CALL | op::P_WRITE_STACK);
        self.traits.has_inline_asm |= inst.opcode == op::P_INLINE_ASM;
        for def in inst.defs.iter().filter(|def| def.bytes > 4) {
            if let Some(temp) = def.temp().filter(|&temp| !function.class(temp).linear_vgpr) {
                self.roles[temp.index()] = Role::Tuple(self.tuples.len() as u32);
                let (first_of_last_slices, stays_whole, split) = (None, false, None);
                let tuple = Tuple {
                    def: point,
                    last_whole: point,
                    first_of_last_slices,
                    stays_whole,
                    joints: 0,
                    split,
                };
                self.tuples.push((temp, tuple));
            }
        }
        true
    }

    /// Makes the results of a split or an extraction stand for slices, if they all can.
    fn forward_parts(&mut self, function: &Function, inst: &Inst) -> bool {
        let Some(whole) = inst.srcs[0].temp() else { return false };
        let mut parts = SmallVec::<[(Temp, u8); 8]>::new();
        crate::copy::for_each_part(inst, |index, _, part| {
            let def = inst.defs[index];
            let fits = |&temp: &Temp| {
                let class = function.class(temp);
                class.file() == function.class(whole).file()
                    && class.bytes >= 4
                    && part.bytes == class.bytes
                    && u32::from(part.offset).is_multiple_of(class.alignment(&function.subtarget))
            };
            parts.extend(
                def.temp().filter(|_| !def.fixed).filter(fits).map(|temp| (temp, part.offset)),
            );
        });
        if parts.len() == inst.defs.len() {
            parts
                .iter()
                .for_each(|&(temp, offset)| self.roles[temp.index()] = Role::Slice(whole, offset));
        }
        parts.len() == inst.defs.len()
    }

    #[inline]
    fn role(&self, source: &Operand) -> Role {
        source.temp().and_then(|temp| self.roles.get(temp.index()).copied()).unwrap_or(Role::Plain)
    }

    #[inline]
    fn resolve(&self, source: &mut Operand) {
        if let Role::Slice(whole, offset) = self.role(source) {
            source.set_temp(whole);
            source.offset += offset;
        }
    }

    #[inline]
    fn read(&mut self, function: &Function, point: Point, source: &mut Operand, by_phi: bool) {
        self.resolve(source);
        let Role::Tuple(index) = self.role(source) else { return };
        let (temp, tuple) = &mut self.tuples[index as usize];
        if source.bytes == function.class(*temp).bytes {
            tuple.last_whole = tuple.last_whole.max(point);
            tuple.stays_whole |= by_phi;
            tuple.first_of_last_slices = tuple.first_of_last_slices.filter(|&it| it > point);
            return;
        }
        let (first, end) =
            (source.offset / 4, (u32::from(source.offset) + u32::from(source.bytes)).div_ceil(4));
        (u32::from(first) + 1..end).for_each(|dword| tuple.joints |= 1 << dword);
        if point > tuple.last_whole
            && tuple.first_of_last_slices.is_none_or(|it| it.block < point.block)
        {
            tuple.first_of_last_slices = Some(point);
        }
    }

    /// Copies tied and fixed sources that are not temporaries of the bank that they must be in.
    fn legalize_constrained(&mut self, function: &mut Function, point: Point, inst: &mut Inst) {
        for index in 0..inst.srcs.len() {
            let source = inst.srcs[index];
            let tied = (0..inst.defs.len()).find(|&def| inst.tied_source(def) == Some(index));
            let class = match tied.and_then(|def| inst.defs[def].temp()) {
                Some(result) => function.class(result),
                None if source.fixed && source.kind != OperandKind::Reg => {
                    RegClass::new(source.reg.bank(), u32::from(source.bytes).next_multiple_of(4))
                }
                None => continue,
            };
            self.traits.needs_scratch_vgpr |= is_partial(&source);
            let fits = |temp| {
                function.class(temp).file() == class.file() && source.offset.is_multiple_of(4)
            };
            if source.kind != OperandKind::Off && !source.temp().is_some_and(fits) {
                self.copy_first(function, point, &mut inst.srcs[index], class);
            }
        }
    }

    /// Makes `source` read a copy of itself, made at `point`.
    fn copy_first(
        &mut self,
        function: &mut Function,
        point: Point,
        source: &mut Operand,
        class: RegClass,
    ) {
        if let Role::Tuple(index) = self.role(source) {
            self.tuples[index as usize].1.stays_whole = true;
        }
        let def = function.new_def(class);
        let mut plain = *source;
        plain.fixed = false;
        self.insertions.push((point, Inst::new(op::P_PARALLELCOPY, &[def], &[plain])));
        let copy = def.operand().slice(0, source.bytes.min(class.bytes).into());
        *source = if source.fixed { copy.fixed_to(source.reg) } else { copy };
    }

    /// Returns whether any tuple is split.
    fn plan_splits(&mut self, function: &mut Function) -> bool {
        let mut loops = None;
        let mut splits = Vec::new();
        for (temp, tuple) in self.tuples.iter_mut().filter(|(_, tuple)| !tuple.stays_whole) {
            let (class, Some(last_slices)) = (function.class(*temp), tuple.first_of_last_slices)
            else {
                continue;
            };
            let point = if tuple.last_whole.block == tuple.def.block {
                Point::after(function, tuple.def.block, tuple.last_whole.index as usize)
            } else {
                // It must die in the block that reads it last: no loop may bring it back.
                let loops = loops.get_or_insert_with(|| Loops::new(function, true));
                match loops.around(last_slices.block) {
                    Some(around) if loops.all[around].header > tuple.def.block => continue,
                    _ if last_slices.block == tuple.last_whole.block => {
                        Point { index: tuple.last_whole.index + 1, ..last_slices }
                    }
                    _ => last_slices,
                }
            };
            let starts = boundaries(tuple.joints, class.dwords());
            let pieces = starts.clone().zip(starts.skip(1));
            let pieces = pieces
                .map(|(start, end)| (start * 4, RegClass::new(class.bank, (end - start) * 4)));
            let is_aligned = |(start, piece): (u32, RegClass)| {
                start.is_multiple_of(piece.alignment(&function.subtarget))
            };
            if pieces.clone().count() < 2 || !pieces.clone().all(is_aligned) {
                continue;
            }
            tuple.split = Some((point, Temp(function.temps.len() as u32)));
            let mut split = Inst::new(op::P_SPLIT_VECTOR, &[], &[function.operand(*temp)]);
            split.defs.extend(pieces.map(|(_, piece)| function.new_def(piece)));
            split.loc = function.block(tuple.def.block).insts[tuple.def.index as usize].loc;
            splits.push((point, split));
        }
        let any = !splits.is_empty();
        splits.append(&mut self.insertions);
        self.insertions = splits;
        any
    }

    fn read_pieces(&self, function: &mut Function) {
        for id in function.block_ids() {
            for (index, inst) in
                function.block_mut(id).insts.iter_mut().enumerate().filter(|(_, it)| !it.is_phi())
            {
                inst.srcs
                    .iter_mut()
                    .for_each(|source| self.read_piece(Point::new(id, index), source));
            }
        }
    }

    #[inline]
    fn read_piece(&self, point: Point, source: &mut Operand) {
        let Role::Tuple(index) = self.role(source) else { return };
        let Tuple { split, joints, .. } = self.tuples[index as usize].1;
        if let Some((_, first)) = split.filter(|&(split, _)| split <= point) {
            let starts = !joints & (u64::MAX >> (63 - source.offset / 4));
            source.set_temp(Temp(first.0 + starts.count_ones() - 1));
            source.offset -= starts.ilog2() as u8 * 4;
        }
    }
}
