//! Orders the moves of a parallel copy, and picks an instruction for each.
//!
//! Moves are cut into pieces of one size: dwords, unless some are smaller. A piece is written once
//! no other needs what it overwrites. What is left then is cycles, each broken by a swap or through
//! a scratch register. Constants come last, and so do scalars that feed parts of a dword. No
//! instruction here changes SCC, unless it is a destination.

use wavec_mir::{Operand, OperandKind};
use wavec_target::{Bank, Form, PhysReg, Sdwa, Select, Unused, op};

use super::{Emitter, reg};
use crate::Error;

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: PhysReg,
    pub source: Operand,
    /// Nothing else is in the destination's register, so its other bytes may change.
    pub owns_dword: bool,
    /// The destination is a linear VGPR.
    pub all_lanes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum From {
    Reg(PhysReg),
    Const(u32),
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    to: PhysReg,
    from: From,
    owns_dword: bool,
    is_done: bool,
}

/// Buffers that one copy after another reuses.
#[derive(Default)]
pub struct Sequencer {
    /// Sorted by destination.
    pieces: Vec<Piece>,
    /// For each piece, how many unfinished ones read its destination.
    readers: Vec<u32>,
    ready: Vec<usize>,
    /// The size of every piece.
    bytes: u32,
}

impl Sequencer {
    fn writer_of(&self, from: From) -> Option<usize> {
        let From::Reg(reg) = from else { return None };
        self.pieces.binary_search_by_key(&reg, |piece| piece.to).ok()
    }

    fn load(&mut self, moves: impl Iterator<Item = Move> + Clone) {
        let granule = |it: Move| {
            let from = it.source.register().map_or(0, PhysReg::byte);
            let bytes = if it.owns_dword && from == 0 { 4 } else { it.source.bytes.into() };
            1 << (4 | it.to.byte() | from | bytes).trailing_zeros()
        };
        self.bytes = moves.clone().map(granule).min().unwrap_or(4);
        self.pieces.clear();
        for Move { to, source, owns_dword, .. } in moves {
            for offset in (0..u32::from(source.bytes)).step_by(self.bytes as usize) {
                let from = match source.constant() {
                    Some(bits) => From::Const(bits.checked_shr(8 * offset).unwrap_or(0) as u32),
                    None => From::Reg(source.reg.advance(offset)),
                };
                self.pieces.push(Piece {
                    to: to.advance(offset),
                    from,
                    owns_dword,
                    is_done: false,
                });
            }
        }
        self.pieces.sort_unstable_by_key(|piece| piece.to);
        self.readers.clear();
        self.readers.resize(self.pieces.len(), 0);
        for index in 0..self.pieces.len() {
            if let Some(writer) = self.writer_of(self.pieces[index].from) {
                self.readers[writer] += 1;
            }
        }
        self.ready.clear();
        self.ready.extend((0..self.pieces.len()).rev().filter(|&index| self.readers[index] == 0));
    }

    /// Notes that piece `index` no longer needs its source.
    fn stop_reading(&mut self, index: usize) {
        if let Some(writer) = self.writer_of(self.pieces[index].from) {
            self.readers[writer] -= 1;
            if self.readers[writer] == 0 {
                self.ready.push(writer);
            }
        }
    }

    fn finish(&mut self, index: usize) {
        self.pieces[index].is_done = true;
        self.stop_reading(index);
    }

    /// The piece for `to`, if it may be written now.
    fn ready_at(&self, to: PhysReg) -> Option<usize> {
        self.writer_of(From::Reg(to))
            .filter(|&it| self.readers[it] == 0 && !self.pieces[it].is_done)
    }
}

fn operand(from: From) -> Operand {
    match from {
        From::Reg(from) => reg(from.whole(), 4),
        From::Const(bits) => Operand::c32(bits),
    }
}

impl Emitter {
    pub(super) fn copy(&mut self, moves: &[Move]) -> Result<(), Error> {
        let is_needed = |it: &Move| match it.source.kind {
            OperandKind::Undef | OperandKind::Off => false,
            _ => it.source.register() != Some(it.to) && it.source.bytes != 0,
        };
        let needed = moves.iter().copied().filter(is_needed);
        if needed.clone().next().is_none() {
            return Ok(());
        }
        if needed.clone().any(|it| {
            it.to.is_scalar() && it.source.register().is_some_and(|from| !from.is_scalar())
        }) {
            let message = "internal error: a copy from a vector register to a scalar one".into();
            return Err(Error { loc: Some(self.loc), message });
        }
        let start = self.out.len();
        // Vectors may read scalars, but never the other way round, so they go first.
        self.sequence(needed.clone().filter(|it| !it.to.is_scalar() && !it.all_lanes));
        if needed.clone().any(|it| it.all_lanes) {
            let (saved, (exec, bytes)) = (self.scratch.sgpr, self.exec());
            self.emit(
                self.for_mask([op::S_MOV_B32, op::S_MOV_B64]),
                &[(saved, bytes)],
                &[reg(exec, bytes)],
            );
            self.set_exec(self.all_lanes());
            self.sequence(needed.clone().filter(|it| it.all_lanes));
            self.set_exec(reg(saved, bytes));
        }
        self.sequence(needed.filter(|it| it.to.is_scalar()));
        if self.out[start..].iter().any(|inst| inst.defs.iter().any(|def| def.reg == PhysReg::NULL))
        {
            let message = "internal error: a copy needs a scratch VGPR that was not kept".into();
            return Err(Error { loc: Some(self.loc), message });
        }
        match self.verify {
            true => crate::check::check_copy(moves, &self.out[start..], self.scratch),
            false => Ok(()),
        }
    }

    pub(super) fn all_lanes(&self) -> Operand {
        let bytes = self.subtarget.mask_bytes();
        Operand::from_constant(u64::MAX, bytes).unwrap_or(Operand::c32(u32::MAX))
    }

    fn sequence(&mut self, moves: impl Iterator<Item = Move> + Clone) {
        if moves.clone().next().is_none() {
            return;
        }
        let mut copy = std::mem::take(&mut self.sequencer);
        copy.load(moves);
        // Partial writes may need the scratch registers that a cycle goes through, so pieces that
        // overwrite nothing of use and read no vector wait until the cycles are done.
        let mut last = Vec::new();
        let mut next_cycle = 0;
        loop {
            while let Some(index) = copy.ready.pop() {
                let piece = copy.pieces[index];
                let is_outside = !matches!(piece.from, From::Reg(from) if from.is_scalar() == piece.to.is_scalar());
                if is_outside && copy.bytes < 4 {
                    last.push(index);
                } else if !piece.is_done {
                    self.write_piece(&mut copy, index);
                }
            }
            let is_in_cycle =
                |&index: &usize| !copy.pieces[index].is_done && copy.readers[index] != 0;
            let Some(index) = (next_cycle..copy.pieces.len()).find(is_in_cycle) else { break };
            self.break_cycle(&mut copy, index);
            next_cycle = index;
        }
        for index in last {
            if !copy.pieces[index].is_done {
                self.write_piece(&mut copy, index);
            }
        }
        self.sequencer = copy;
    }

    fn break_cycle(&mut self, copy: &mut Sequencer, index: usize) {
        let Piece { to, from: From::Reg(from), .. } = copy.pieces[index] else { return };
        let mut cycle = vec![index];
        while let Some(next) =
            copy.writer_of(copy.pieces[cycle[cycle.len() - 1]].from).filter(|&it| it != index)
        {
            cycle.push(next);
        }
        if copy.bytes == 4
            && op::V_SWAP_B32.is_available(&self.subtarget)
            && cycle.iter().all(|&it| copy.pieces[it].to.bank() == Bank::Vector)
        {
            // Each swap completes one piece, and the last completes two.
            for pair in cycle.windows(2) {
                let (a, b) = (copy.pieces[pair[0]].to, copy.pieces[pair[1]].to);
                self.emit(op::V_SWAP_B32, &[(a, 4), (b, 4)], &[reg(b, 4), reg(a, 4)]);
            }
            cycle.iter().for_each(|&it| copy.pieces[it].is_done = true);
            return;
        }
        let needs_vgpr = self.subtarget.has_separate_accumulators()
            && cycle.iter().any(|&it| copy.pieces[it].to.bank() == Bank::Accumulator);
        let scratch = match () {
            _ if to.is_scalar() => self.scratch.sgpr,
            _ if needs_vgpr => self.scratch.accumulator,
            _ => self.scratch.vgpr,
        };
        self.move_dword(scratch, From::Reg(from.whole()));
        copy.stop_reading(index);
        copy.pieces[index].from = From::Reg(scratch.advance(from.byte()));
    }

    fn write_piece(&mut self, copy: &mut Sequencer, index: usize) {
        let Piece { to, from, .. } = copy.pieces[index];
        if copy.bytes < 4 {
            return self.write_bytes(copy, index);
        }
        let partner_to = PhysReg::new(to.bank(), to.index() ^ 1);
        if let Some(partner) = copy.ready_at(partner_to) {
            let (low, high) = (copy.pieces[index.min(partner)], copy.pieces[index.max(partner)]);
            if self.try_move_pair(low.to, low.from, high.from) {
                copy.finish(partner);
                return copy.finish(index);
            }
        }
        self.move_dword(to, from);
        copy.finish(index);
    }

    fn try_move_pair(&mut self, to: PhysReg, low: From, high: From) -> bool {
        let is_plain =
            |it: PhysReg| it.bank() == Bank::Vector || it <= PhysReg::VCC || it == PhysReg::EXEC;
        let source = match (low, high) {
            (From::Reg(low), From::Reg(high))
                if low.index() % 2 == 0 && high == low.advance(4) && is_plain(low) =>
            {
                reg(low, 8)
            }
            (From::Const(low), From::Const(high)) => {
                let bits = u64::from(high) << 32 | u64::from(low);
                let is_inline = self.subtarget.is_inline_constant(bits, wavec_target::Type::U64);
                match Operand::from_constant(bits, 8).filter(|_| is_inline) {
                    Some(constant) => constant,
                    None => return false,
                }
            }
            _ => return false,
        };
        let opcode = if to.is_scalar() { op::S_MOV_B64 } else { op::V_MOV_B64 };
        let is_possible = is_plain(to) && opcode.is_available(&self.subtarget);
        if is_possible {
            self.emit(opcode, &[(to, 8)], &[source]);
        }
        is_possible
    }

    fn move_dword(&mut self, to: PhysReg, from: From) {
        let from_bank = if let From::Reg(from) = from { Some(from.bank()) } else { None };
        let (mut source, def) = (operand(from), [(to, 4)]);
        let opcode = match (to.bank(), from_bank) {
            _ if to == PhysReg::SCC => {
                self.emit(op::S_CMP_LG_U32, &[], &[source, Operand::c32(0)]);
                return;
            }
            (Bank::Scalar, _) if from == From::Reg(PhysReg::SCC) => {
                self.emit(op::S_CSELECT_B32, &def, &[Operand::c32(1), Operand::c32(0)]);
                return;
            }
            (Bank::Scalar, _) => op::S_MOV_B32,
            (Bank::Vector, Some(Bank::Accumulator)) => op::V_ACCVGPR_READ_B32,
            (Bank::Vector, _) => op::V_MOV_B32,
            (Bank::Accumulator, None | Some(Bank::Scalar | Bank::Accumulator))
                if self.subtarget.has_separate_accumulators() =>
            {
                if !source.constant().is_some_and(|it| {
                    self.subtarget.is_inline_constant(it, wavec_target::Type::I32)
                }) {
                    self.move_dword(self.scratch.vgpr, from);
                    source = reg(self.scratch.vgpr, 4);
                }
                op::V_ACCVGPR_WRITE_B32
            }
            (Bank::Accumulator, Some(Bank::Accumulator)) => op::V_ACCVGPR_MOV_B32,
            (Bank::Accumulator, _) => {
                source = self.without_literal(source);
                op::V_ACCVGPR_WRITE_B32
            }
        };
        self.emit(opcode, &def, &[source]);
    }

    /// `source`, through the scratch SGPR if it is a literal that a 64-bit encoding cannot take.
    fn without_literal(&mut self, source: Operand) -> Operand {
        let is_literal = |bits| !self.subtarget.is_inline_constant(bits, wavec_target::Type::I32);
        if self.subtarget.has_vop3_literal() || !source.constant().is_some_and(is_literal) {
            return source;
        }
        self.emit(op::S_MOV_B32, &[(self.scratch.sgpr, 4)], &[source]);
        reg(self.scratch.sgpr, 4)
    }

    /// Writes a piece smaller than a dword, along with its neighbours if one instruction can.
    fn write_bytes(&mut self, copy: &mut Sequencer, index: usize) {
        let (size, to) = (copy.bytes, copy.pieces[index].to.whole());
        let neighbours: smallvec::SmallVec<[usize; 4]> = (0..4)
            .step_by(size as usize)
            .filter_map(|byte| copy.ready_at(to.advance(byte)))
            .collect();
        let needs_old_bytes = |(other, piece): (usize, &Piece)| {
            let reads =
                !piece.is_done && matches!(piece.from, From::Reg(from) if from.whole() == to);
            other != index && (reads || piece.to.whole() == to)
        };
        let fills = neighbours.len() as u32 * size == 4
            || copy.pieces[index].owns_dword
                && !copy.pieces.iter().enumerate().any(needs_old_bytes);
        if neighbours.len() == 1 && self.try_select(copy.pieces[index], size, fills) {
            return copy.finish(index);
        }
        // Where each byte of the result comes from: a dword, and a byte of it.
        let mut bytes: [Option<(From, u32)>; 4] =
            std::array::from_fn(|byte| (!fills).then_some((From::Reg(to), byte as u32)));
        let assign = |bytes: &mut [Option<(From, u32)>; 4], piece: Piece| {
            for offset in 0..size {
                bytes[(piece.to.byte() + offset) as usize] = Some(match piece.from {
                    From::Reg(from) => (From::Reg(from.whole()), from.byte() + offset),
                    constant => (constant, offset),
                });
            }
        };
        let mut together = bytes;
        neighbours.iter().for_each(|&it| assign(&mut together, copy.pieces[it]));
        if self.try_write_dword(to, together, neighbours.len() == 1) {
            return neighbours.iter().for_each(|&it| copy.finish(it));
        }
        bytes = std::array::from_fn(|byte| Some((From::Reg(to), byte as u32)));
        assign(&mut bytes, copy.pieces[index]);
        self.try_write_dword(to, bytes, true);
        copy.finish(index);
    }

    /// Moves one piece by SDWA, which needs no selector in a register.
    fn try_select(&mut self, Piece { to, from, .. }: Piece, size: u32, fills: bool) -> bool {
        let From::Reg(from) = from else { return false };
        let is_in_reach =
            from.bank() == Bank::Vector || self.subtarget.has_sdwa_scalars() && from.is_scalar();
        let is_plain_move = fills && from.byte() == to.byte();
        if !self.subtarget.has_sdwa() || !is_in_reach || is_plain_move {
            return false;
        }
        let select = |reg: PhysReg| Select::ALL[(4 * (size - 1) + reg.byte() / size) as usize];
        let unused = if fills { Unused::Pad } else { Unused::Preserve };
        let sdwa =
            Sdwa { dst: select(to), unused, src: [select(from), Select::Dword], ..Sdwa::default() };
        let inst = self.emit(op::V_MOV_B32, &[(to.whole(), 4)], &[reg(from.whole(), 4)]);
        (inst.form, inst.mods.control, inst.defs[0].keeps_rest) = (Form::Sdwa, sdwa.pack(), !fills);
        true
    }

    /// Assembles a dword from bytes of at most two others. Only if `must` does it take the scratch VGPR.
    fn try_write_dword(
        &mut self,
        to: PhysReg,
        bytes: [Option<(From, u32)>; 4],
        must: bool,
    ) -> bool {
        let mut sources = smallvec::SmallVec::<[From; 4]>::new();
        let mut constant = 0;
        for (place, byte) in bytes.iter().enumerate() {
            match *byte {
                Some((From::Const(bits), byte)) => {
                    constant |= (bits >> (8 * byte) & 0xff) << (8 * place)
                }
                Some((from, _)) if !sources.contains(&from) => sources.push(from),
                _ => {}
            }
        }
        let is_unmoved = |(place, byte): (usize, &Option<(From, u32)>)| {
            byte.is_none_or(|(from, byte)| Some(&from) == sources.first() && byte as usize == place)
        };
        if sources.is_empty() || bytes.iter().enumerate().all(is_unmoved) {
            self.move_dword(to, sources.first().copied().unwrap_or(From::Const(constant)));
            return true;
        }
        sources.extend((constant != 0).then_some(From::Const(constant)));
        // The selector takes the one literal, or before gfx10 the whole constant bus.
        let has_literal = self.subtarget.has_vop3_literal();
        let needs_vgpr = |from: &From| match from {
            From::Reg(from) => from.is_scalar() && !has_literal,
            From::Const(_) => true,
        };
        let scalars =
            sources.iter().filter(|it| !matches!(it, From::Reg(from) if !from.is_scalar())).count();
        if sources.len() > 2 || scalars > 1 || !must && sources.iter().any(needs_vgpr) {
            return false;
        }
        let selector = bytes.iter().enumerate().fold(0, |selector, (place, byte)| {
            let code = match *byte {
                Some((from @ From::Reg(_), byte)) => byte + if from == sources[0] { 0 } else { 4 },
                Some(_) if constant != 0 => place as u32 + 4,
                // Selects zero.
                _ => 12,
            };
            selector | code << (8 * place)
        });
        let [low, high] = [sources[0], sources[sources.len() - 1]];
        if let Some(&from) = sources.iter().find(|it| needs_vgpr(it)) {
            self.move_dword(self.scratch.vgpr, from);
        }
        let [low, high] = [low, high]
            .map(|it| if needs_vgpr(&it) { reg(self.scratch.vgpr, 4) } else { operand(it) });
        let selector = self.without_literal(Operand::c32(selector));
        self.emit(op::V_PERM_B32, &[(to, 4)], &[high, low, selector]);
        true
    }
}
