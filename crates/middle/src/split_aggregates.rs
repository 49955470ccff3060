//! Makes a phi or a select of an aggregate one for each member. Value numbering then finds the
//! members where they were inserted, and those that never change or are never read disappear.

use wavec_ir::*;
use wavec_prepare::edit::{Replacements, insert_all, new_phi, prepend_all};

const MAX_MEMBERS: u64 = 1024;
const MAX_BYTES: u64 = 8192;
/// How many operands one run may make, and how many more for each instruction of the function.
const ALLOWANCE: u64 = 8192;
const GROWTH: u64 = 4;

/// Returns whether anything was split. A member that is an aggregate is left for another run.
pub fn run(module: &mut Module, id: FuncId) -> bool {
    let Module { functions, types, consts, .. } = module;
    let function = &mut functions[id.index()];
    let mut room = ALLOWANCE + GROWTH * function.all_insts().count() as u64;
    let is_wanted = |&inst: &Inst| {
        let InstData { op, ty, .. } = function[inst];
        if !matches!(op, Op::Phi | Op::Select) || !types.is_aggregate(ty) {
            return false;
        }
        let cost = types.member_count(ty).saturating_mul(function.operands(inst).len() as u64);
        let fits = types.member_count(ty) <= MAX_MEMBERS
            && types.store_size(ty) <= MAX_BYTES
            && cost <= room;
        room -= if fits { cost } else { 0 };
        fits
    };
    let wanted: Vec<Inst> = function.all_insts().filter(is_wanted).collect();
    let (mut replacements, mut phis, mut insertions) =
        (Replacements::default(), Vec::new(), Vec::new());
    // These come before any read of a member in the same block.
    let mut joins = Vec::new();
    let mut after_phis = (Block::NONE, Inst::new(0));
    for &inst in &wanted {
        let InstData { op, ty, loc, block, flags, .. } = function[inst];
        if after_phis.0 != block {
            after_phis = (block, function.insts(block)[function.phis(block).len()]);
        }
        let mut whole = Value::from(consts.poison(ty));
        for index in 0..types.member_count(ty) {
            let Some((member_ty, _)) = types.member(ty, index) else { continue };
            let index = consts.i32(index as i32).into();
            let read = |function: &mut Function, value: Value, list: &mut Vec<_>, before: Inst| {
                let member = function.create(Op::ExtractValue, member_ty, &[value, index], loc);
                list.push((before, member));
                Value::from(member)
            };
            let (member, list, before) = if op == Op::Phi {
                let mut edges: Vec<_> = function.incoming(inst).collect();
                edges.sort_by_key(|it| it.1);
                // The edges from one block have one value.
                for same in edges.chunk_by_mut(|a, b| a.1 == b.1) {
                    let member =
                        read(function, same[0].0, &mut insertions, function.terminator(same[0].1));
                    same.iter_mut().for_each(|it| it.0 = member);
                }
                let phi = new_phi(function, member_ty, &edges, loc);
                phis.push((block, phi));
                (phi, &mut joins, after_phis.1)
            } else {
                let &[condition, a, b] = function.operands(inst) else { continue };
                let [a, b] = [a, b].map(|arm| read(function, arm, &mut insertions, inst));
                let select = function.create(Op::Select, member_ty, &[condition, a, b], loc);
                function[select].flags = if member_ty.is_float() { flags } else { Flags::empty() };
                insertions.push((inst, select));
                (select, &mut insertions, inst)
            };
            let joined = function.create(Op::InsertValue, ty, &[whole, member.into(), index], loc);
            list.push((before, joined));
            whole = joined.into();
        }
        replacements.set(inst, whole);
    }
    joins.append(&mut insertions);
    insert_all(function, joins);
    prepend_all(function, phis);
    replacements.apply(function);
    !wanted.is_empty()
}
