//! Settles where a shader needs its helper lanes, and shows in the graph where lanes may end.
//!
//! A function that takes derivatives starts with whole quads. The *spine* is the blocks that every
//! lane runs once. At the first place on it after the last need, `kill(live.mask())` ends the
//! helpers. Until then, later passes keep stores to the live lanes, and `helpers.rs` says what else
//! the helpers must be kept from.
//!
//! Off the spine, a join would bring killed lanes back, so they get an edge to the return.

mod helpers;

use rustc_hash::FxHashSet;
use wavec_ir::analysis::{BlockOrder, Flow};
use wavec_ir::image::ImageIntrinsic;
use wavec_ir::*;
use wavec_target::shader::DUAL_SOURCES;

use self::helpers::Restraints;
use crate::edit::expand_each;

#[derive(Clone, Copy, PartialEq)]
enum Need {
    None,
    /// It takes in the helpers if anything else needs them.
    Soft,
    Hard,
}

/// `has_whole_quads` says that every lane which started is still there.
fn need(module: &Module, function: &Function, inst: Inst, has_whole_quads: bool) -> Need {
    use Intrinsic::*;
    let is_pixel = function.convention == CallingConv::Pixel;
    let is_needed = match function[inst].op {
        Op::Intrinsic(Softwqm | SetInactive) => return Need::Soft,
        Op::Intrinsic(Wqm) => true,
        // Elsewhere their parameters get registers that keep every lane.
        Op::Intrinsic(LdsParamLoad | LdsDirectLoad) => has_whole_quads,
        Op::Intrinsic(it) if it.reads_quad_parameters() => has_whole_quads,
        Op::Intrinsic(it) if it.is_image() => {
            let image = ImageIntrinsic::of(module, &function[inst]);
            is_pixel && image.is_some_and(ImageIntrinsic::takes_derivatives)
        }
        // Neighbouring lanes trade the two sources.
        Op::Intrinsic(Export) => {
            let target = module.const_u64(function.operands(inst)[0]);
            target.is_some_and(|it| DUAL_SOURCES.contains(&it))
        }
        Op::Ret => is_pixel && function.attrs.get("amdgpu-ps-wqm-outputs").is_some(),
        _ => false,
    };
    if is_needed { Need::Hard } else { Need::None }
}

/// Whether it is all the same to an instruction which other lanes run it.
fn is_indifferent(op: Op) -> bool {
    match op {
        Op::Phi => true,
        Op::Load(access) => access.is_simple(),
        Op::Intrinsic(it) => !it.has_side_effects() && !it.is_convergent(),
        _ => op.is_pure(),
    }
}

fn end_helpers(b: &mut Builder) {
    let is_live = b.intrinsic(Intrinsic::LiveMask, Type::I1, &[]);
    b.intrinsic(Intrinsic::Kill, Type::VOID, &[is_live]);
}

fn keep(b: &mut Builder, inst: Inst) {
    let block = b.block();
    b.func_mut().append(block, inst);
}

/// What is to be done with a function's instructions.
#[derive(Default)]
struct Plan {
    /// The helpers end just before this one.
    first_without_helpers: Option<Inst>,
    with_helpers: FxHashSet<Inst>,
    /// The kills and demotions that are off the spine.
    in_branches: FxHashSet<Inst>,
    restraints: Restraints,
}

impl Plan {
    fn new(module: &Module, function: &Function, flow: &Flow) -> Self {
        let exit = function.blocks().find(|&it| function.successors(it).is_empty());
        let is_on_spine = |block| {
            flow.loops.depth(block) == 0
                && exit.is_some_and(|it| flow.dominators.dominates(block, it))
        };
        let (mut plan, spine) =
            (Plan::default(), Vec::from_iter(function.blocks().map(is_on_spine)));
        let order = BlockOrder::new(flow);
        let insts = order.blocks().iter().flat_map(|&block| function.insts(block));
        let insts: Vec<Inst> = insts.copied().collect();
        let on_spine = |inst: Inst| spine[function[inst].block.index()];
        let (mut last_need, mut is_hard, mut has_killed, mut needs) = (0, false, false, Vec::new());
        for (position, &inst) in insts.iter().enumerate() {
            let need = need(module, function, inst, on_spine(inst) && !has_killed);
            last_need = if need == Need::None { last_need } else { position };
            needs.extend((need != Need::None).then_some(inst));
            is_hard |= need == Need::Hard;
            if matches!(function[inst].op, Op::Intrinsic(it) if it.ends_lanes()) && !on_spine(inst)
            {
                plan.in_branches.insert(inst);
            }
            has_killed |= function[inst].op == Op::Intrinsic(Intrinsic::Kill);
        }
        // A callable function does not own the lanes that it is called without.
        if is_hard && function.is_entry_point() {
            let is_place = |&it: &Inst| on_spine(it) && !is_indifferent(function[it].op);
            let end = (last_need + 1..insts.len()).find(|&it| is_place(&insts[it]));
            plan.first_without_helpers = end.map(|it| insts[it]);
            let with_helpers = &insts[..end.unwrap_or(insts.len())];
            plan.with_helpers.extend(with_helpers);
            plan.restraints =
                Restraints::new(module, function, (flow, &spine), with_helpers, needs);
        }
        plan
    }
}

/// Returns whether any lanes were given an edge to the return.
pub fn settle(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    load_parameters_again(&mut module[id], flow);
    let plan = Plan::new(module, &module[id], flow);
    module[id].attrs.flags.set(FunctionFlags::WHOLE_QUADS, !plan.with_helpers.is_empty());
    let is_wanted = |module: &Module, inst: Inst| {
        matches!(module[id][inst].op, Op::Intrinsic(it) if it.ends_lanes())
            || plan.first_without_helpers == Some(inst)
            || plan.restraints.contains(inst)
    };
    let mut has_edges = false;
    expand_each(module, id, is_wanted, |b, inst| {
        let data = b.func()[inst];
        if plan.first_without_helpers == Some(inst)
            && (data.op, b.func().result) != (Op::Ret, Type::VOID)
        {
            end_helpers(b);
        }
        match data.op {
            Op::Intrinsic(intrinsic) if intrinsic.ends_lanes() => {
                let stays_as_helper =
                    intrinsic == Intrinsic::WqmDemote && plan.with_helpers.contains(&inst);
                let leaves = plan.in_branches.contains(&inst);
                end_lanes(b, b.func().operands(inst)[0], stays_as_helper, leaves);
                has_edges |= leaves;
            }
            _ if plan.with_helpers.contains(&inst) => return plan.restraints.apply(b, inst),
            _ => keep(b, inst),
        }
        None
    });
    has_edges
}

/// What leaves a loop is copied in the active lanes, but a quad's parameters lie in all four.
fn load_parameters_again(function: &mut Function, flow: &Flow) {
    let interpolates =
        |&inst: &Inst| matches!(function[inst].op, Op::Intrinsic(it) if it.reads_quad_parameters());
    let mut copies = Vec::new();
    for user in function.all_insts().filter(interpolates).collect::<Vec<_>>() {
        for index in 0..function.operands(user).len() {
            let through_exit = |&it: &Inst| match (function[it].op, function.operands(it)) {
                (Op::Phi, [first, rest @ ..]) if rest.iter().all(|it| it == first) => {
                    first.as_inst()
                }
                _ => None,
            };
            let sources =
                std::iter::successors(function.operands(user)[index].as_inst(), through_exit);
            let Some(load) = sources.last() else { continue };
            if function[load].op == Op::Intrinsic(Intrinsic::LdsParamLoad)
                && flow
                    .loops
                    .left_between(function[load].block, function[user].block)
                    .next()
                    .is_some()
            {
                let copy = function.duplicate(load);
                function.operands_mut(user)[index] = copy.into();
                copies.push((user, copy));
            }
        }
    }
    crate::edit::insert_all(function, copies);
}

fn end_lanes(b: &mut Builder, mut stays: Value, stays_as_helper: bool, needs_edge: bool) {
    let intrinsic = if stays_as_helper { Intrinsic::WqmDemote } else { Intrinsic::Kill };
    b.intrinsic(intrinsic, Type::VOID, &[stays]);
    if !needs_edge {
        return;
    } else if stays_as_helper {
        let is_live = b.intrinsic(Intrinsic::LiveMask, Type::I1, &[]);
        stays = b.intrinsic(Intrinsic::WqmVote, Type::I1, &[is_live]);
    } else if stays.as_const().is_some() {
        // Were the branch folded, the shader's last export could move into another arm, and ahead.
        stays = b.intrinsic(Intrinsic::LiveMask, Type::I1, &[]);
    }
    let [rest, exit] = [(); 2].map(|()| b.add_block());
    b.cond_br(stays, rest, exit);
    b.switch_to(exit);
    let result = b.func().result;
    let nothing = (result != Type::VOID).then(|| b.poison(result));
    b.ret(nothing);
    b.switch_to(rest);
}

/// Killed lanes come to the return too, and must not be there for an epilogue or a caller.
pub fn end_killed_at_return(module: &mut Module, id: FuncId) {
    if module[id].result != Type::VOID || !module[id].is_entry_point() {
        expand_each(
            module,
            id,
            |module, inst| module[id][inst].op == Op::Ret,
            |b, inst| {
                end_helpers(b);
                keep(b, inst);
                None
            },
        );
    }
}

/// Nothing that depends on the active lanes may be shared across a change of them.
pub fn end_blocks_at_kills(module: &mut Module, id: FuncId) {
    let ends_lanes =
        |module: &Module, inst| matches!(module[id][inst].op, Op::Intrinsic(it) if it.ends_lanes());
    expand_each(module, id, ends_lanes, |b, inst| {
        keep(b, inst);
        let rest = b.add_block();
        b.br(rest);
        b.switch_to(rest);
        None
    });
}
