//! Gives every temporary a register, block by block in layout order.
//!
//! Needs demand within the budget. A block starts with the registers as its latest predecessor left
//! them. Each result tries, in turn: a place that saves a copy, free space, moving other values
//! aside, a lower occupancy, and packing the whole file afresh. A value that is moved stays where it
//! was moved to, and edges make up any difference at the end.

mod choose;
mod edges;
mod file;
mod instruction;
mod linear;
mod parity;
mod repack;

use file::{Address, RegFile};
use wavec_mir::*;
use wavec_target::PhysReg;

use crate::Error;
use crate::affinity::{Affinities, NONE};
use crate::budget::Budget;
use crate::copy::Shuffle;
use crate::edit::Point;
use crate::linear::LinearRange;
use crate::regset::RegSet;
use wavec_mir::Loops;

pub struct Assignment {
    /// In the order in which they run.
    pub shuffles: Vec<Shuffle>,
    /// The registers of each file that are ever used. Linear VGPRs are numbered from zero here.
    pub touched: [RegSet; 4],
    /// The VGPR that linear register zero is.
    pub linear_base: u32,
}

/// The state of one file.
struct Bank {
    file: RegFile,
    /// The registers that the present occupancy allows.
    allowed: RegSet,
    /// Registers that a later member of a group will want, and when.
    reserved: RegSet,
    wanted_at: [u32; 256],
    /// Free registers that a recent load may still write or read again: newer, then older.
    busy: [RegSet; 2],
    /// Results of loads from memory that nothing has read. To the other side of a branch they are
    /// free, but using one there would wait for the load.
    loading: RegSet,
}

/// Where a temporary is, and the first place that it was given.
#[derive(Clone, Copy)]
struct Place {
    now: u16,
    home: u16,
}

const HOMELESS: u16 = u16::MAX;

struct Assigner<'a> {
    /// Its instructions are taken out while their block is assigned.
    function: &'a mut Function,
    liveness: &'a Liveness,
    budget: &'a Budget,
    affinities: Affinities,
    banks: [Bank; 4],
    waves: u32,
    places: Vec<Place>,
    /// Whether any temporary of the logical graph, and of the linear one, has ever left home.
    has_moved: [bool; 2],
    /// The block of each graph that was assigned last.
    last_left: [BlockId; 2],
    /// For the leader of a group, where the group starts; or `NONE`.
    bases: Vec<u32>,
    /// Where the temporaries were at each block's ends.
    snapshots: edges::Snapshots,
    shuffles: Vec<Shuffle>,
    /// The moves that the present instruction needs.
    moves: Vec<(Def, Operand)>,
    position: u32,
    point: Point,
    is_at_phis: bool,
    linear: LinearRange,
    linear_size: u32,
    /// For each size of the linear range, the ordinary VGPRs that were used beside it.
    beside_linear: Vec<RegSet>,
    /// The linear registers that hold a value during a call.
    linear_across_calls: RegSet,
    is_in_loop: bool,
    /// Whether tuples are common enough, and room is scarce enough, that gaps matter.
    is_crowded: [bool; 4],
    /// Vector tuples of 4, 8 or more registers start at multiples of 4 or 8. Room for one can then
    /// always be made by moving smaller values, however full the file is.
    aligns_tuples: bool,
    /// The register of the last result that could be half of a VOPD pair.
    last_dual: Option<u32>,
    rivals: parity::Rivals,
    stress: bool,
}

/// How many instructions a register stays busy for, at least.
const BUSY_SPAN: u32 = 16;

pub fn run(
    function: &mut Function,
    liveness: &Liveness,
    budget: &Budget,
    stress: bool,
) -> Result<Assignment, Error> {
    if let Some(temp) = liveness.live_in(BlockId(0)).next() {
        return Err(Error::new(format!("internal error: {temp} is read before it is defined")));
    }
    let loops = Loops::new(function, true);
    let linear = LinearRange::new(function, liveness, budget);
    let (demand, temps) = (linear.net_demand(function, liveness), function.temps.len());
    let waves = budget.waves_for(demand);
    let banks = File::ALL.map(|file| Bank {
        file: RegFile::new(),
        allowed: budget.registers_at(file, waves),
        reserved: RegSet::EMPTY,
        wanted_at: [0; 256],
        busy: [RegSet::EMPTY; 2],
        loading: RegSet::EMPTY,
    });
    let mut assigner = Assigner {
        affinities: Affinities::new(function, &loops),
        rivals: parity::Rivals::new(function),
        snapshots: edges::Snapshots::new(function.blocks.len()),
        function,
        liveness,
        budget,
        is_crowded: File::ALL
            .map(|file| demand[file] * 3 > banks[file as usize].allowed.len() as i32 * 2),
        banks,
        waves,
        places: vec![Place { now: 0, home: HOMELESS }; temps],
        has_moved: [false; 2],
        last_left: [BlockId(0); 2],
        bases: vec![NONE; temps],
        shuffles: Vec::new(),
        moves: Vec::new(),
        position: 0,
        point: Point::new(BlockId(0), 0),
        is_at_phis: false,
        linear_size: linear.on_entry(BlockId(0)),
        beside_linear: vec![RegSet::EMPTY; linear.most as usize + 1],
        linear_across_calls: RegSet::EMPTY,
        linear,
        is_in_loop: false,
        aligns_tuples: !budget.is_retry()
            && !budget.follows_convention
            && demand[File::Vector] >= budget.roomy_limit().max(64),
        last_dual: None,
        stress,
    };
    assigner.set_bounds();
    for id in assigner.function.block_ids() {
        assigner.position = loops.start(id);
        assigner.is_in_loop = loops.around(id).is_some();
        assigner.last_dual = None;
        let mut insts = std::mem::take(&mut assigner.function.block_mut(id).insts);
        let result = assigner.assign_block(id, &mut insts);
        assigner.function.block_mut(id).insts = insts;
        result?;
    }
    assigner.resolve_edges();
    // Stable, so that at one point the moves for an edge come after those for an instruction.
    assigner.shuffles.sort_by_key(|shuffle| shuffle.point);
    assigner.note_ordinary_use(assigner.linear_size);
    let mut touched = assigner.banks.each_ref().map(|bank| bank.file.touched);
    let ordinary = assigner.beside_linear.iter().fold(RegSet::EMPTY, |all, &it| all | it);
    touched[File::Vector as usize] = ordinary;
    Ok(Assignment {
        linear_base: assigner.place_linear_range()?,
        shuffles: assigner.shuffles,
        touched,
    })
}

impl Assigner<'_> {
    fn assign_block(&mut self, id: BlockId, insts: &mut [Inst]) -> Result<(), Error> {
        let phi_count = insts.iter().take_while(|inst| inst.is_phi()).count();
        self.is_at_phis = true;
        self.enter_block(id, &mut insts[..phi_count])?;
        self.is_at_phis = false;
        let (is_cut, count) = (self.linear.changes_in(id), insts.len());
        self.position += phi_count as u32;
        for (index, inst) in insts.iter_mut().enumerate().skip(phi_count) {
            self.point = Point::new(id, index);
            if is_cut {
                self.fit_linear_range(index + 1 == count)?;
            }
            self.assign_instruction(inst)?;
            if !self.moves.is_empty() {
                let moves = std::mem::take(&mut self.moves);
                self.shuffles.push(Shuffle { point: self.point, moves });
            }
            self.position += 1;
            if self.position.is_multiple_of(BUSY_SPAN) {
                self.banks.iter_mut().for_each(|bank| bank.busy = [RegSet::EMPTY, bank.busy[0]]);
            }
        }
        self.leave_block(id);
        Ok(())
    }

    #[inline]
    fn class(&self, temp: Temp) -> RegClass {
        self.function.class(temp)
    }

    /// What a temporary's byte address is made a multiple of.
    #[inline]
    fn alignment(&self, class: RegClass) -> u32 {
        match class.bytes {
            16 | 32 | 64 | 128 if self.aligns_tuples && class.file() == File::Vector => {
                class.bytes.min(32).into()
            }
            _ => class.alignment(&self.function.subtarget),
        }
    }

    #[inline]
    fn bank(&self, class: RegClass) -> &Bank {
        &self.banks[class.file() as usize]
    }

    #[inline]
    fn address(&self, temp: Temp) -> Address {
        self.places[temp.index()].now.into()
    }

    #[inline]
    fn reg(&self, temp: Temp) -> PhysReg {
        PhysReg::from_byte_address(self.class(temp).bank, self.address(temp))
    }

    #[inline]
    fn occupy(&mut self, temp: Temp, address: Address) {
        let class = self.class(temp);
        let place = &mut self.places[temp.index()];
        place.now = address as u16;
        if place.home == HOMELESS {
            place.home = place.now;
        }
        self.has_moved[usize::from(class.is_linear())] |= place.home != place.now;
        self.banks[class.file() as usize].file.occupy(temp, address, class.bytes.into());
    }

    #[inline]
    fn release(&mut self, temp: Temp) {
        let (class, address) = (self.class(temp), self.address(temp));
        self.banks[class.file() as usize].file.release(address, class.bytes.into());
    }

    /// A move of `source`, from where its temporary is now, to `to`.
    fn move_of(&self, temp: Temp, mut source: Operand, to: Address) -> (Def, Operand) {
        (source.reg, source.fixed) = (self.reg(temp).advance(source.offset.into()), false);
        let mut def = Def::from_temp(temp, source.bytes.into());
        def.reg = PhysReg::from_byte_address(self.class(temp).bank, to);
        def.keeps_rest = true;
        (def, source)
    }

    /// Accepts a lower occupancy for more registers of `file`. Returns whether there were any.
    fn grow(&mut self, file: File) -> bool {
        let allowed = self.budget.registers_at(file, self.waves);
        let Some(waves) =
            (1..self.waves).rev().find(|&it| self.budget.registers_at(file, it) != allowed)
        else {
            return false;
        };
        self.waves = waves;
        self.set_bounds();
        true
    }
}
