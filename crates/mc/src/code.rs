//! Builds the bytes of one function from instructions, labels and references to symbols.
//!
//! A branch that cannot reach its label hops there through islands of `s_branch`, which costs
//! neither a register nor SCC.

use wavec_target::{Opcode, Subtarget, op};

use crate::dwarf::Line;
use crate::elf::{Relocation, RelocationKind};
use crate::listing::Listing;
use crate::{EncodeError, Inst, encode, encode_dual};

/// The least distance between two islands, in bytes.
const ISLAND_SPACING: u32 = 32 << 10;
/// Once there are islands, a branch further than this uses them. The rest of its reach is left for
/// the islands that it passes over.
const NEAR: u32 = 80 << 10;
const UNBOUND: u32 = u32::MAX;
/// From a branch to its target, for the immediate 0x3f: see [`Subtarget::has_branch_offset_bug`].
pub(crate) const UNSAFE_BRANCH_BYTES: u32 = 4 * (0x3f + 1);
/// `s_nop 0`, on every processor.
pub(crate) const NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();

/// A function's machine code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// In the order of their offsets. A symbol is an index into the module's globals.
    pub relocations: Vec<Relocation>,
    /// In the order of their offsets. A file is an index into the module's source files.
    pub lines: Vec<Line>,
}

impl Code {
    fn move_marks(&mut self, moved: impl Fn(u32) -> u32) {
        for relocation in &mut self.relocations {
            relocation.offset = moved(relocation.offset as u32).into();
        }
        self.lines.iter_mut().for_each(|line| line.offset = moved(line.offset));
    }

    /// The assembly, with a `.loc` for each line, and no symbols.
    pub fn listing(&self, subtarget: Subtarget) -> String {
        let (bytes, lines) = (&self.bytes, &self.lines);
        Listing { bytes, subtarget, label_prefix: ".L", references: &[], lines, is_for_llvm: false }
            .to_string()
    }
}

/// A branch whose label is unbound, or that no chain of islands brings within reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a branch cannot reach its target")]
pub struct BranchError;

#[derive(Clone, Copy)]
struct Branch {
    at: u32,
    label: u32,
}

pub struct CodeBuilder {
    subtarget: Subtarget,
    code: Code,
    labels: Vec<u32>,
    branches: Vec<Branch>,
    /// Places where an island can go.
    sites: Vec<u32>,
    /// The instructions still to come of a clause, which no island may split.
    clause_left: u16,
    /// The address that the last `s_getpc_b64` gave, until its sum is complete.
    program_counter: Option<u32>,
}

impl CodeBuilder {
    /// Labels are numbered from zero up to `labels`.
    pub fn new(subtarget: Subtarget, labels: usize, expected_instructions: usize) -> Self {
        Self {
            subtarget,
            code: Code { bytes: Vec::with_capacity(8 * expected_instructions), ..Code::default() },
            labels: vec![UNBOUND; labels],
            branches: Vec::new(),
            sites: Vec::new(),
            clause_left: 0,
            program_counter: None,
        }
    }

    /// The number of bytes so far.
    pub fn position(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    pub fn bind(&mut self, label: u32) {
        let position = self.position();
        if let Some(place) = self.labels.get_mut(label as usize) {
            *place = position;
        }
    }

    /// Says where in the source the next instructions come from.
    pub fn set_line(&mut self, file: u32, line: u32, column: u32) {
        let (offset, lines) = (self.position(), &mut self.code.lines);
        lines.pop_if(|last| last.offset == offset);
        if lines.last().is_none_or(|it| (it.file, it.line, it.column) != (file, line, column)) {
            lines.push(Line { offset, file, line, column });
        }
    }

    /// Adds encoded instructions, which stay together.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        let is_due = self.position() >= self.sites.last().unwrap_or(&0) + ISLAND_SPACING;
        if is_due && self.clause_left == 0 && self.program_counter.is_none() {
            self.sites.push(self.position());
        }
        self.clause_left = self.clause_left.saturating_sub(1);
        // A copy of a known length needs no call.
        match *bytes {
            [a, b, c, d] => self.code.bytes.extend([a, b, c, d]),
            _ => self.code.bytes.extend_from_slice(bytes),
        }
    }

    pub fn push(&mut self, inst: &Inst) -> Result<(), EncodeError> {
        self.push_bytes(encode(inst, &self.subtarget)?.bytes());
        match inst.opcode {
            op::S_CLAUSE => self.clause_left = (inst.mods.imm & 63) + 1,
            op::S_GETPC_B64 => self.program_counter = Some(self.position()),
            op::S_ADDC_U32 => self.program_counter = None,
            _ => {}
        }
        Ok(())
    }

    pub fn push_dual(&mut self, x: &Inst, y: &Inst) -> Result<(), EncodeError> {
        self.push_bytes(encode_dual(x, y, &self.subtarget)?.bytes());
        Ok(())
    }

    /// Adds an instruction whose literal is part of the distance to `symbol` plus `addend`, from
    /// the address that the last `s_getpc_b64` gave. An `s_addc_u32` ends that sum.
    pub fn push_relative(
        &mut self,
        inst: &Inst,
        kind: RelocationKind,
        symbol: u32,
        addend: i64,
    ) -> Result<(), EncodeError> {
        let origin = self.program_counter.filter(|_| !kind.is_absolute());
        self.push(inst)?;
        let offset = self.position() - 4;
        let addend = addend + origin.map_or(0, |origin| i64::from(offset - origin));
        self.code.relocations.push(Relocation { offset: offset.into(), kind, symbol, addend });
        Ok(())
    }

    pub fn push_branch(&mut self, opcode: Opcode, label: u32) -> Result<(), EncodeError> {
        self.push(&Inst::with_imm(opcode, 0))?;
        self.branches.push(Branch { at: self.position() - 4, label });
        Ok(())
    }

    pub fn finish(mut self) -> Result<Code, BranchError> {
        let target = |branch: &Branch| self.labels.get(branch.label as usize).copied();
        let jumps = self.branches.iter().map(|branch| {
            Ok((branch.at, target(branch).filter(|&to| to != UNBOUND).ok_or(BranchError)?))
        });
        let mut jumps = jumps.collect::<Result<Vec<_>, _>>()?;
        // Padding must not push a branch out of its reach.
        let pads = self.subtarget.has_branch_offset_bug();
        if jumps
            .iter()
            .any(|&(from, to)| distance(from, to).is_err() || pads && from.abs_diff(to) > NEAR)
        {
            jumps = self.build_islands(&jumps)?;
        }
        while pads && self.pad_unsafe_branches(&mut jumps) {}
        for (from, to) in jumps {
            let field = &mut self.code.bytes[from as usize..][..2];
            field.copy_from_slice(&distance(from, to)?.to_le_bytes());
        }
        Ok(self.code)
    }

    /// Puts an `s_nop` after each branch of the unsafe distance. Says whether there was any: that may have given others the distance.
    fn pad_unsafe_branches(&mut self, jumps: &mut [(u32, u32)]) -> bool {
        let unsafe_jumps = jumps.iter().filter(|&&(from, to)| to == from + UNSAFE_BRANCH_BYTES);
        let mut places: Vec<u32> = unsafe_jumps.map(|&(from, _)| from + 4).collect();
        places.sort_unstable();
        for &place in places.iter().rev() {
            self.code.bytes.splice(place as usize..place as usize, NOP);
        }
        let moved = |at: u32| at + 4 * places.partition_point(|&place| place <= at) as u32;
        jumps.iter_mut().for_each(|jump| *jump = (moved(jump.0), moved(jump.1)));
        self.code.move_marks(moved);
        !places.is_empty()
    }

    /// What an island starts with. Its branch over itself may come between an LDS and a memory access.
    fn island_guard(&self) -> Result<Vec<u8>, BranchError> {
        if !self.subtarget.has_lds_branch_hazard() {
            return Ok(Vec::new());
        }
        let wait = Inst::new(
            op::S_WAITCNT_VSCNT,
            &[],
            &[crate::Operand::Reg(wavec_target::PhysReg::NULL, 4)],
        );
        Ok(encode(&wait, &self.subtarget).map_err(|_| BranchError)?.bytes().to_vec())
    }

    /// Inserts the islands, and gives every jump's new ends, those of the islands included.
    fn build_islands(&mut self, jumps: &[(u32, u32)]) -> Result<Vec<(u32, u32)>, BranchError> {
        let (sites, guard) = (&self.sites, self.island_guard()?);
        let head = guard.len() as u32 + 4;
        // An island goes before the instruction at its site.
        let islands_before = |at: u32| sites.partition_point(|&site| site <= at);
        let next_hop = |from: u32, to: u32, ahead: usize, behind: Option<usize>| {
            let island = if to >= from { Some(ahead).filter(|&i| i < sites.len()) } else { behind };
            island.filter(|_| from.abs_diff(to) > NEAR)
        };
        let first_hop = |from, to| {
            next_hop(from, to, islands_before(from), islands_before(from).checked_sub(1))
        };
        let onward =
            |island: usize, to| next_hop(sites[island], to, island + 1, island.checked_sub(1));

        let mut served = vec![std::collections::BTreeMap::<u32, u32>::new(); sites.len()];
        for &(from, to) in jumps {
            let mut hop = first_hop(from, to);
            while let Some(island) = hop.filter(|&island| !served[island].contains_key(&to)) {
                let slot = served[island].len() as u32;
                served[island].insert(to, slot);
                hop = onward(island, to);
            }
        }
        // The bytes that the first so many islands add. Each starts with a branch over itself.
        let mut growth = vec![0];
        for targets in &served {
            let size = if targets.is_empty() { 0 } else { head + 4 * targets.len() as u32 };
            growth.push(growth[growth.len() - 1] + size);
        }
        let moved = |at: u32| at + growth[islands_before(at)];
        let slot = |island: usize, to: u32| {
            sites[island] + growth[island] + head + 4 * served[island][&to]
        };
        let via = |hop: Option<usize>, to| hop.map_or(moved(to), |island| slot(island, to));

        let branch =
            encode(&Inst::with_imm(op::S_BRANCH, 0), &self.subtarget).map_err(|_| BranchError)?;
        let mut routed: Vec<_> =
            jumps.iter().map(|&(from, to)| (moved(from), via(first_hop(from, to), to))).collect();
        let (mut bytes, mut copied) = (Vec::new(), 0);
        for (island, targets) in served.iter().enumerate().filter(|row| !row.1.is_empty()) {
            bytes.extend_from_slice(&self.code.bytes[copied..sites[island] as usize]);
            copied = sites[island] as usize;
            bytes.extend(&guard);
            routed.push((bytes.len() as u32, moved(sites[island])));
            routed
                .extend(targets.keys().map(|&to| (slot(island, to), via(onward(island, to), to))));
            bytes.extend(branch.bytes().repeat(1 + targets.len()));
        }
        bytes.extend_from_slice(&self.code.bytes[copied..]);
        self.code.bytes = bytes;
        self.code.move_marks(moved);
        Ok(routed)
    }
}

/// The immediate of a branch at `from`.
fn distance(from: u32, to: u32) -> Result<i16, BranchError> {
    i16::try_from((i64::from(to) - i64::from(from) - 4) / 4).map_err(|_| BranchError)
}
