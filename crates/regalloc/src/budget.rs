//! How many registers a function may use, and which.

use wavec_mir::{Demand, File, Function, FunctionKind};
use wavec_target::Subtarget;
use wavec_target::abi::{Conventions, STACK_POINTER};

use crate::convention::{callee_saved, kept_by_callees, kept_for_caller};
use crate::regset::RegSet;
use crate::{Error, Options};

/// What a function holds that bears on its budget.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub demand: Demand,
    pub has_calls: bool,
    pub has_inline_asm: bool,
    /// Some copies need a VGPR to go through: those of accumulators, and of parts of a dword.
    pub needs_scratch_vgpr: bool,
    /// The dwords of the widest vector temporary.
    pub widest_vector: u32,
}

/// A pair of SGPRs is always kept free for lowered copies and spills.
const SCRATCH_SGPRS: u32 = 2;
/// Room for four SGPRs at a multiple of four, after all the others.
const LATE_RESOURCE_SGPRS: u32 = 7;

#[derive(Clone, Debug)]
pub struct Budget {
    pub subtarget: Subtarget,
    pub traits: Traits,
    pub follows_convention: bool,
    pub conventions: Conventions,
    /// The scratch resource takes the first SGPRs.
    holds_resource: bool,
    pub max_waves: u32,
    /// The numbered SGPRs.
    pub sgprs: u32,
    /// The VGPRs and accumulator registers together.
    pub vgprs: u32,
    pub accumulators: u32,
    /// The VGPRs that keep all their lanes: linear temporaries, then lanes for spilled scalars.
    pub linear_vgprs: u32,
    /// Those of them that are for temporaries.
    linear_temps: u32,
    /// How many of each file's registers spilling leaves unused.
    slack: i32,
    /// Whether one instruction needed more than a cap allowed.
    pub raised_cap: bool,
    uncapped: (u32, u32),
}

impl Budget {
    pub fn new(function: &Function, options: &Options, traits: &Traits, slack: i32) -> Self {
        let subtarget = function.subtarget;
        let follows_convention = traits.has_calls || function.kind == FunctionKind::Callable;
        let resource = if function.places_resource_last() { LATE_RESOURCE_SGPRS } else { 0 };
        let uncapped = (
            subtarget.sgpr_budget(function.min_waves) - resource,
            subtarget.vgpr_budget(function.min_waves).min(
                if follows_convention || traits.has_inline_asm {
                    u32::MAX
                } else {
                    subtarget.addressable_vgprs().saturating_add(function.max_accumulators)
                },
            ),
        );
        let capped = |most: u32, cap: Option<u32>| match follows_convention {
            true => most,
            false => most.min(cap.unwrap_or(most)),
        };
        let vgprs = capped(uncapped.1, options.max_vgprs);
        let [_, vectors, accumulators, linear_vgprs] =
            traits.demand.0.map(|count| count.max(0) as u32);
        // Accumulators get what the vectors leave, and at least half if they want it.
        let spare = vgprs.saturating_sub((vectors + linear_vgprs + 1).min(256).next_multiple_of(4));
        // A file of their own has one more register, which copies go through.
        let room = if subtarget.has_separate_accumulators() {
            vgprs.saturating_sub(1)
        } else {
            spare.max(vgprs / 2)
        };
        let wanted = if accumulators == 0 { 0 } else { accumulators + slack as u32 + 1 };
        let linear_temps = if linear_vgprs == 0 { 0 } else { linear_vgprs + slack.min(4) as u32 };
        Budget {
            subtarget,
            traits: *traits,
            follows_convention,
            conventions: function.conventions,
            holds_resource: !subtarget.has_architected_scratch()
                && !function.places_resource_last(),
            max_waves: function.max_waves,
            sgprs: capped(uncapped.0, options.max_sgprs),
            vgprs,
            accumulators: wanted.min(room).min(256),
            linear_vgprs: linear_temps,
            linear_temps,
            slack,
            raised_cap: false,
            uncapped,
        }
    }

    /// Whether assignment might not succeed at the first attempt.
    pub fn may_fail(&self) -> bool {
        let is_tight = |file| self.traits.demand[file] + 4 > self.spill_limit(file);
        self.follows_convention
            || self.traits.has_inline_asm
            || is_tight(File::Scalar)
            || is_tight(File::Vector)
            || self.accumulators + self.linear_vgprs != 0
    }

    /// The VGPRs that are not accumulator registers, out of `total` of both.
    fn architectural_vgprs(&self, total: u32) -> u32 {
        if self.subtarget.has_separate_accumulators() {
            return total;
        }
        let rest = total.saturating_sub(self.accumulators).min(self.subtarget.addressable_vgprs());
        if self.accumulators == 0 { rest } else { rest - rest % 4 }
    }

    fn ordinary_vgprs(&self, total: u32) -> u32 {
        let end = self.architectural_vgprs(total);
        if !self.follows_convention {
            // Few functions turn out to use the scratch VGPR, so it takes no room at an occupancy step.
            let has_scratch =
                self.traits.needs_scratch_vgpr && end == self.architectural_vgprs(self.vgprs);
            let end = end.saturating_sub(self.linear_vgprs + u32::from(has_scratch));
            // The linear range starts here.
            let must_be_even = self.subtarget.needs_aligned_vgprs() && self.linear_temps > 1;
            return end - if must_be_even { end % 2 } else { 0 };
        }
        // Room for the linear VGPRs, and for the prologue's lanes.
        let saved = callee_saved(File::Vector) & RegSet::below(end);
        let kept = saved.len().saturating_sub(self.linear_vgprs + 2);
        saved.iter().nth(kept as usize).unwrap_or(end)
    }

    /// Under the convention, the scratch VGPR must be one that a callee may change.
    pub fn kept_for_copies(&self) -> RegSet {
        if !self.follows_convention || !self.traits.needs_scratch_vgpr {
            return RegSet::EMPTY;
        }
        let unsaved = RegSet::below(self.ordinary_vgprs(self.vgprs)) - callee_saved(File::Vector);
        RegSet::range(unsaved.end().saturating_sub(1), 1)
    }

    fn registers_within(&self, file: File, sgprs: u32, vgprs: u32) -> RegSet {
        let resource = RegSet::below(if self.holds_resource { 4 } else { 0 });
        match file {
            File::Scalar if self.follows_convention => {
                let all = RegSet::below(sgprs) - RegSet::range(STACK_POINTER.index(), 2) - resource;
                let pairs = (all - kept_for_caller(self.conventions, file)).whole_groups(2);
                all - RegSet::range(pairs.end().saturating_sub(SCRATCH_SGPRS), SCRATCH_SGPRS)
            }
            File::Scalar => {
                RegSet::below((sgprs - sgprs % 2).saturating_sub(SCRATCH_SGPRS)) - resource
            }
            File::Vector => RegSet::below(self.ordinary_vgprs(vgprs)) - self.kept_for_copies(),
            File::Accumulator => RegSet::below(self.accumulators),
            File::LinearVector => RegSet::below(self.linear_temps),
        }
    }

    /// The registers that temporaries may be given.
    pub fn registers(&self, file: File) -> RegSet {
        self.registers_within(file, self.sgprs, self.vgprs)
    }

    /// Those of the registers that still allow `waves`.
    pub fn registers_at(&self, file: File, waves: u32) -> RegSet {
        let sgprs = self.subtarget.sgpr_budget(waves).min(self.sgprs);
        let vgprs = self.subtarget.vgpr_budget(waves).min(self.vgprs);
        self.registers_within(file, sgprs, vgprs) & self.registers(file)
    }

    /// The highest occupancy at which `demand` fits.
    pub fn waves_for(&self, demand: Demand) -> u32 {
        let fits = |waves, file| self.registers_at(file, waves).len() as i32 >= demand[file];
        let mut waves = (2..=self.subtarget.max_waves()).rev();
        waves.find(|&waves| fits(waves, File::Vector) && fits(waves, File::Scalar)).unwrap_or(1)
    }

    /// The demand above which values spill.
    pub fn spill_limit(&self, file: File) -> i32 {
        self.registers(file).len() as i32 - self.slack
    }

    /// The demand for VGPRs to aim at once some must go: a full file has no run free for a tuple,
    /// and making one moves many values.
    pub fn roomy_limit(&self) -> i32 {
        let (limit, widest) = (self.spill_limit(File::Vector), self.traits.widest_vector as i32);
        limit - if widest < 4 { 0 } else { (2 * widest).min(limit / 16) }
    }

    pub fn is_retry(&self) -> bool {
        self.slack != 0
    }

    /// The demand that may be live across a call.
    pub fn call_limit(&self, file: File) -> i32 {
        (self.registers(file) & kept_by_callees(self.conventions, file)).whole_groups(8).len()
            as i32
            - self.slack
    }

    /// Raises a cap until spilling can leave `needed` registers of `file`. The budget that occupancy
    /// sets is never raised.
    pub fn make_room(&mut self, file: File, needed: i32) -> Result<(), Error> {
        while self.spill_limit(file) < needed {
            let has_vector_room = self.vgprs < self.uncapped.1;
            let most_accumulators =
                if self.subtarget.has_separate_accumulators() { self.uncapped.1 - 1 } else { 256 };
            match file {
                File::Scalar if self.sgprs < self.uncapped.0 => self.sgprs += 1,
                File::Accumulator if self.accumulators < most_accumulators => {
                    self.accumulators += 1;
                    continue;
                }
                File::Vector if has_vector_room => self.vgprs += 1,
                _ => {
                    let name = if file == File::Scalar { "scalar" } else { "vector" };
                    return Err(Error::new(format!(
                        "ran out of {name} registers: an instruction needs {needed}, and {} are left",
                        self.registers(file).len()
                    )));
                }
            }
            self.raised_cap = true;
        }
        Ok(())
    }

    /// The lanes that spilled scalars may take: those of half the VGPRs that could hold them.
    pub fn spare_lanes(&self) -> u32 {
        let all = RegSet::below(self.architectural_vgprs(self.vgprs));
        let fit = if self.follows_convention { all & callee_saved(File::Vector) } else { all };
        fit.len() / 2 * self.subtarget.wave_size()
    }

    /// The accumulator registers that nothing else can need, and that spills may use.
    pub fn spare_accumulators(&self) -> u32 {
        if !self.subtarget.has_unified_vgpr_file() || self.follows_convention {
            return 0;
        }
        let rest =
            self.vgprs.saturating_sub(self.architectural_vgprs(self.vgprs).next_multiple_of(4));
        rest.min(256).saturating_sub(self.accumulators)
    }
}
