//! Which lanes beyond the active ones an instruction must run in, because of what it feeds.

use wavec_ir::image::ImageIntrinsic;
use wavec_ir::{Block, CallingConv, Function, Inst, Intrinsic, Module, Op, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Active,
    /// Every lane of a quad that has an active one.
    Quads,
    Wave,
}

/// Each list is by instruction, and empty if it would say nothing.
pub struct LaneModes {
    reach: Vec<Reach>,
    /// What a pixel shader must also compute in its helper lanes. For anything else a compiler may choose.
    needs_helpers: Vec<bool>,
}

fn calls(function: &Function, wanted: &'static [Intrinsic]) -> impl Iterator<Item = Inst> {
    function
        .all_insts()
        .filter(|&inst| matches!(function[inst].op, Op::Intrinsic(it) if wanted.contains(&it)))
}

impl LaneModes {
    pub fn new(module: &Module, function: &Function) -> Self {
        use Intrinsic::*;
        let mut reach = Vec::new();
        let first_operands = |ends| calls(function, ends).map(|inst| function.operands(inst)[0]);
        // The two exports for dual-source blending trade values between neighbours.
        let is_dual =
            |&inst: &Inst| matches!(module.const_u64(function.operands(inst)[0]), Some(21 | 22));
        let traded =
            calls(function, &[Export]).filter(is_dual).flat_map(|inst| function.operands(inst));
        mark_section(
            function,
            first_operands(&[StrictWqm]).chain(traded.copied()).collect(),
            Reach::Quads,
            &mut reach,
        );
        mark_section(
            function,
            first_operands(&[StrictWwm, Wwm]).collect(),
            Reach::Wave,
            &mut reach,
        );
        let is_pixel_shader = function.convention == CallingConv::Pixel;
        Self {
            reach,
            needs_helpers: if is_pixel_shader {
                needing_helpers(module, function)
            } else {
                Vec::new()
            },
        }
    }

    #[inline]
    pub fn reach(&self, inst: Inst) -> Reach {
        self.reach.get(inst.index()).copied().unwrap_or_default()
    }

    pub fn reaches_inactive_lanes(&self) -> bool {
        !self.reach.is_empty()
    }

    pub fn has_helpers(&self) -> bool {
        !self.needs_helpers.is_empty()
    }

    pub fn needs_helpers(&self, inst: Inst) -> bool {
        self.needs_helpers.get(inst.index()) == Some(&true)
    }
}

/// Gives `mode` to the `pending` values and to all that feeds them.
fn mark_section(function: &Function, mut pending: Vec<Value>, mode: Reach, reach: &mut Vec<Reach>) {
    if !pending.is_empty() {
        reach.resize(function.inst_count(), Reach::Active);
    }
    while let Some(value) = pending.pop() {
        let Some(inst) = value.as_inst().filter(|inst| reach[inst.index()] != mode) else {
            continue;
        };
        match function[inst].op {
            Op::Intrinsic(Intrinsic::SetInactive) => pending.push(function.operands(inst)[1]),
            Op::Alloca(..) => {}
            op if op.has_side_effects() && !matches!(op, Op::InlineAsm(_)) => {}
            _ => {
                reach[inst.index()] = mode;
                pending.extend(function.operands(inst));
            }
        }
    }
}

fn needing_helpers(module: &Module, function: &Function) -> Vec<bool> {
    let takes_derivatives = |&inst: &Inst| {
        matches!(function[inst].op, Op::Intrinsic(it) if it.is_image())
            && ImageIntrinsic::of(module, &function[inst])
                .is_some_and(ImageIntrinsic::takes_derivatives)
    };
    let samples = function.all_insts().filter(takes_derivatives);
    let roots: Vec<_> = calls(function, &[Intrinsic::Wqm]).chain(samples).collect();
    if roots.is_empty() {
        return Vec::new();
    }
    // These two follow the rest of the shader.
    let roots =
        roots.into_iter().chain(calls(function, &[Intrinsic::Softwqm, Intrinsic::SetInactive]));
    let mut marked = vec![false; function.inst_count()];
    mark_inputs(function, roots.collect(), &mut marked);

    // Helpers must take the branches that lead to such an instruction.
    let mut leads_there = vec![false; function.block_count()];
    loop {
        let is_goal = |&to: &Block| {
            leads_there[to.index()] || function.insts(to).iter().any(|inst| marked[inst.index()])
        };
        let is_new = |&block: &Block| {
            !leads_there[block.index()] && function.successors(block).iter().any(is_goal)
        };
        let found: Vec<_> = function.blocks().filter(is_new).collect();
        if found.is_empty() {
            return marked;
        }
        found.iter().for_each(|block| leads_there[block.index()] = true);
        mark_inputs(
            function,
            found.into_iter().map(|block| function.terminator(block)).collect(),
            &mut marked,
        );
    }
}

fn mark_inputs(function: &Function, mut pending: Vec<Inst>, marked: &mut [bool]) {
    while let Some(inst) = pending.pop() {
        if !std::mem::replace(&mut marked[inst.index()], true) {
            pending.extend(function.operands(inst).iter().filter_map(|operand| operand.as_inst()));
        }
    }
}
