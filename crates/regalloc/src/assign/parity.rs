//! Which VGPRs should differ in parity, so that neighbouring instructions can become VOPD pairs.
//!
//! With the parity hazard, the two VGPRs in each port of a pair must be one even and one odd. They
//! are placed long before the pair, so any two neighbours that could form one are noted beforehand.
//! Nothing here affects correctness.

use wavec_mir::{File, Function, Inst, Operand, Temp};
use wavec_target::op;

/// How many rivals of one value are kept. Later ones would seldom change the vote.
const MOST_RIVALS: usize = 4;

/// A value that another should not share its parity with.
#[derive(Clone, Copy)]
pub(super) struct Rival {
    pub temp: Temp,
    /// The dwords in question lie at offsets of different parity, so the starts should agree.
    pub is_flipped: bool,
}

#[derive(Default)]
pub(super) struct Rivals(Vec<[Option<Rival>; MOST_RIVALS]>);

impl Rivals {
    pub fn new(function: &Function) -> Self {
        if !function.subtarget.has_vopd() || !function.subtarget.has_vopd_parity_hazard() {
            return Self::default();
        }
        let mut rivals = Self(vec![[None; MOST_RIVALS]; function.temps.len()]);
        for block in &function.blocks {
            let mut previous: Option<&Inst> = None;
            for inst in block.insts.iter().filter(|inst| can_pair(function, inst)) {
                let feeds = |first: &Inst| {
                    inst.srcs.iter().any(|source| source.temp() == first.defs[0].temp())
                };
                if let Some(first) = previous.replace(inst).filter(|first| !feeds(first)) {
                    rivals.add_pair(function, first, inst);
                }
            }
        }
        rivals
    }

    pub fn of(&self, temp: Temp) -> impl Iterator<Item = Rival> {
        self.0.get(temp.index()).into_iter().flatten().map_while(|&rival| rival)
    }

    fn add_pair(&mut self, function: &Function, first: &Inst, second: &Inst) {
        let [x, mut y] = [first, second].map(|inst| ports(function, inst));
        let is_same = |port: usize| {
            x[port].zip(y[port]).is_some_and(|(a, b)| a.temp() == b.temp() && a.offset == b.offset)
        };
        let commutes = |inst: &Inst| inst.opcode.info().commuted.is_some();
        if (is_same(0) || is_same(1)) && (commutes(first) || commutes(second)) {
            y.swap(0, 1);
        }
        x.into_iter().zip(y).filter_map(|(a, b)| a.zip(b)).for_each(|(a, b)| self.add(a, b));
    }

    fn add(&mut self, a: Operand, b: Operand) {
        let Some((first, second)) = a.temp().zip(b.temp()).filter(|(a, b)| a != b) else { return };
        let is_flipped = (a.offset ^ b.offset) & 4 != 0;
        for (owner, temp) in [(first, second), (second, first)] {
            if let Some(slot) = self.0[owner.index()].iter_mut().find(|slot| slot.is_none()) {
                *slot = Some(Rival { temp, is_flipped });
            }
        }
    }
}

/// A multiply-add counts, since it mostly ends up in its accumulating form.
fn can_pair(function: &Function, inst: &Inst) -> bool {
    let is_dual =
        inst.opcode == op::V_FMA_F32 || inst.opcode.dual_number(function.subtarget.isa()).is_some();
    is_dual && inst.mods.neg | inst.mods.abs == 0 && !inst.form.is_dpp()
}

/// The VGPR in each of the first two ports. The second port takes nothing else.
fn ports(function: &Function, inst: &Inst) -> [Option<Operand>; 2] {
    let vgpr = |index: usize| {
        let source = *inst.srcs.get(index)?;
        (function.class(source.temp()?).file() == File::Vector).then_some(source)
    };
    match (vgpr(0), vgpr(1)) {
        (only, None) if inst.srcs.len() > 1 => [None, only],
        both => both.into(),
    }
}
