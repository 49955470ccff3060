//! How many registers values and instructions need.

use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

use wavec_target::{Bank, Flags, PhysReg, Subtarget, Unit, op};

use crate::{Def, Function, Inst, Operand, RegClass};

/// A set of registers that is allocated on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Scalar,
    Vector,
    Accumulator,
    /// The VGPRs that keep all their lanes. They come after the ordinary ones.
    LinearVector,
}

impl File {
    pub const ALL: [File; 4] = [File::Scalar, File::Vector, File::Accumulator, File::LinearVector];

    pub fn bank(self) -> Bank {
        match self {
            File::Scalar => Bank::Scalar,
            File::Vector | File::LinearVector => Bank::Vector,
            File::Accumulator => Bank::Accumulator,
        }
    }

    #[inline]
    pub fn of_bank(bank: Bank) -> File {
        match bank {
            Bank::Scalar => File::Scalar,
            Bank::Vector => File::Vector,
            Bank::Accumulator => File::Accumulator,
        }
    }

    /// Whether its temporaries live on the linear CFG.
    pub fn is_linear(self) -> bool {
        matches!(self, File::Scalar | File::LinearVector)
    }
}

impl RegClass {
    #[inline]
    pub fn file(self) -> File {
        if self.linear_vgpr { File::LinearVector } else { File::of_bank(self.bank) }
    }

    /// The registers that a temporary is counted as: its own, and padding up to its alignment.
    #[inline]
    pub fn weight(self, subtarget: &Subtarget) -> i32 {
        let dwords = self.dwords();
        if dwords <= 2 {
            return dwords as i32;
        }
        dwords.next_multiple_of(self.alignment(subtarget) / 4) as i32
    }
}

/// A number of registers in each file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand(pub [i32; 4]);

impl Demand {
    #[inline]
    pub fn of(class: RegClass, subtarget: &Subtarget) -> Demand {
        match class {
            RegClass::V1 => Demand::in_file(File::Vector, 1),
            _ => Demand::in_file(class.file(), class.weight(subtarget)),
        }
    }

    /// Adding this is faster than adding to one file of a demand that is then read whole.
    #[inline]
    pub fn in_file(file: File, count: i32) -> Demand {
        const MASKS: [[i32; 4]; 4] = [[-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0], [0, 0, 0, -1]];
        Demand(MASKS[file as usize].map(|mask| mask & count))
    }

    /// The greater count in each file.
    #[inline]
    pub fn max(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|file| self.0[file].max(other.0[file])))
    }
}

impl Index<File> for Demand {
    type Output = i32;

    #[inline]
    fn index(&self, file: File) -> &i32 {
        &self.0[file as usize]
    }
}

impl IndexMut<File> for Demand {
    #[inline]
    fn index_mut(&mut self, file: File) -> &mut i32 {
        &mut self.0[file as usize]
    }
}

impl Add for Demand {
    type Output = Demand;

    #[inline]
    fn add(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|file| self.0[file] + other.0[file]))
    }
}

impl Sub for Demand {
    type Output = Demand;

    #[inline]
    fn sub(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|file| self.0[file] - other.0[file]))
    }
}

impl AddAssign for Demand {
    #[inline]
    fn add_assign(&mut self, other: Demand) {
        *self = *self + other;
    }
}

impl SubAssign for Demand {
    #[inline]
    fn sub_assign(&mut self, other: Demand) {
        *self = *self - other;
    }
}

/// What one instruction does to demand. It needs the flags that liveness sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstDemand {
    /// Live after it, less live before it.
    pub change: Demand,
    /// The most that it needs at once, less live before it.
    pub peak: Demand,
}

impl Inst {
    /// Whether it only moves bytes: its results may then overlap its sources in any way.
    #[inline]
    pub fn is_copy(&self) -> bool {
        matches!(
            self.opcode,
            op::P_PARALLELCOPY
                | op::P_CREATE_VECTOR
                | op::P_SPLIT_VECTOR
                | op::P_EXTRACT_VECTOR
                | op::P_START_LINEAR_VGPR
        )
    }

    /// The source that must be in the register of def `index`.
    #[inline]
    pub fn tied_source(&self, index: usize) -> Option<usize> {
        let from_table = self.opcode.info().tied.filter(|_| index == 0);
        let source = usize::from(self.defs[index].tied_to().or(from_table)?);
        (source < self.srcs.len()).then_some(source)
    }

    /// The source that def `index` must or will replace: a tied one, or the accumulator of a matrix
    /// operation that reads it for the last time.
    #[inline]
    pub fn overwritten_source(&self, function: &Function, index: usize) -> Option<usize> {
        self.tied_source(index).or_else(|| {
            if self.opcode.info().unit != Unit::Matrix || index != 0 {
                return None;
            }
            let (source, result) = (self.srcs.get(2)?, self.defs[0].temp()?);
            let accumulator = source.temp().filter(|_| source.kill && !source.fixed)?;
            let is_read_once =
                self.srcs.iter().filter(|it| it.temp() == Some(accumulator)).count() == 1;
            (is_read_once && function.class(accumulator) == function.class(result)).then_some(2)
        })
    }

    /// Whether def `index` may not share a register with a source that it does not replace.
    #[inline]
    pub fn is_early_clobber(&self, index: usize, subtarget: &Subtarget) -> bool {
        let info = self.opcode.info();
        let by_table = match self.opcode {
            op::V_MAD_U64_U32 | op::V_MAD_I64_I32 => subtarget.has_mad64_overlap_bug(),
            op::V_INTERP_P1_F32 => subtarget.has_narrow_lds(),
            _ => {
                info.has(Flags::EARLY_CLOBBER) || info.unit == Unit::Smem && subtarget.may_replay()
            }
        };
        self.defs[index].early_clobber || by_table && index == 0
    }

    /// Whether an operand is fixed, tied or early-clobber.
    #[inline]
    pub fn has_constraints(&self, subtarget: &Subtarget) -> bool {
        self.has_constraints_by_table(subtarget)
            || self.srcs.iter().any(|source| source.fixed)
            || self.defs.iter().any(Def::is_constrained)
    }

    /// The part of [`Inst::has_constraints`] that follows from the opcode.
    #[inline]
    pub fn has_constraints_by_table(&self, subtarget: &Subtarget) -> bool {
        let info = self.opcode.info();
        info.tied.is_some()
            | info.has(Flags::EARLY_CLOBBER)
            | (info.unit == Unit::Smem && subtarget.may_replay())
    }

    /// Whether source `index` is the first to name a temporary that dies here.
    #[inline]
    pub fn is_first_kill(&self, index: usize) -> bool {
        let source = &self.srcs[index];
        source.kill && self.srcs[..index].iter().all(|earlier| earlier.temp() != source.temp())
    }
}

/// Whether `reg` is none of the numbered registers that demand counts.
fn is_special(reg: PhysReg) -> bool {
    reg.is_scalar() && reg >= PhysReg::VCC
}

impl Function {
    /// What an instruction other than a phi does to demand.
    pub fn inst_demand(&self, inst: &Inst) -> InstDemand {
        let (mut killed, mut change) = (Demand::default(), Demand::default());
        for (index, source) in inst.srcs.iter().enumerate() {
            if let Some(temp) = source.temp().filter(|_| inst.is_first_kill(index)) {
                killed += Demand::of(self.class(temp), &self.subtarget);
            }
        }
        for temp in inst.defs.iter().filter(|def| !def.dead).filter_map(|def| def.temp()) {
            change += Demand::of(self.class(temp), &self.subtarget);
        }
        let peak = self.demand_before_reading(inst).max(self.result_demand(inst) - killed);
        InstDemand { change: change - killed, peak }
    }

    /// The registers that an instruction writes, whether or not anything reads them.
    #[inline]
    pub fn result_demand(&self, inst: &Inst) -> Demand {
        let mut demand = Demand::default();
        for def in &inst.defs {
            match def.temp() {
                Some(temp) => demand += Demand::of(self.class(temp), &self.subtarget),
                None if is_special(def.reg) => {}
                None => demand[File::of_bank(def.reg.bank())] += i32::from(def.bytes.div_ceil(4)),
            }
        }
        demand
    }

    /// The registers that are taken while all sources are still needed: by early-clobber results,
    /// and by copies of tied and fixed sources.
    #[inline]
    pub fn demand_before_reading(&self, inst: &Inst) -> Demand {
        match inst.has_constraints(&self.subtarget) {
            true => self.demand_of_constraints(inst),
            false => Demand::default(),
        }
    }

    fn demand_of_constraints(&self, inst: &Inst) -> Demand {
        let is_consumed = |source: &Operand| {
            source.temp().is_some_and(|temp| {
                let uses = inst.srcs.iter().filter(|other| other.temp() == Some(temp));
                source.kill && source.bytes == self.class(temp).bytes && uses.count() == 1
            })
        };
        let mut demand = Demand::default();
        for (index, def) in inst.defs.iter().enumerate() {
            let is_early = match inst.overwritten_source(self, index) {
                Some(source) => !is_consumed(&inst.srcs[source]),
                None => inst.is_early_clobber(index, &self.subtarget),
            };
            if let Some(temp) = def.temp().filter(|_| is_early) {
                demand += Demand::of(self.class(temp), &self.subtarget);
            }
        }
        for source in inst.srcs.iter().filter(|source| source.fixed && !is_special(source.reg)) {
            if !is_consumed(source) {
                demand[File::of_bank(source.reg.bank())] += i32::from(source.bytes.div_ceil(4));
            }
        }
        demand
    }
}
