//! Every pass, in the order in which they run. `runner/` runs them.

use wavec_finish::{self as finish, peephole};
use wavec_middle::{self as middle, if_reshaped};
use wavec_opt as opt;
use wavec_prepare as prepare;

use crate::passes::Action::*;
use crate::passes::{Step, needed, optional};
use crate::runner::Workspace;

pub(crate) const PIPELINE: &[Step] = &[
    // On the module's IR.
    needed("lower-constructors", Module(prepare::lower_constructors)),
    needed("expand-variadics", Module(prepare::expand_variadics)),
    needed("expand-intrinsics", Module(prepare::expand_generic_intrinsics)),
    needed("loop-tail-calls", Module(prepare::loop_tail_calls)),
    optional("inline", Inline(middle::inline)),
    needed("inline-always", Module(prepare::inline_always)),
    needed("remove-unused", Module(prepare::remove_unused_functions)),
    needed("find-mode-changes", Module(prepare::mark_float_mode_followers)),
    // On each function's IR.
    needed("note-lifetimes", Ir(prepare::note_lifetimes)),
    needed("fold", Ir(prepare::fold)).also_on_callees(),
    optional("promote", Ir(middle::promote)).also_on_callees(),
    needed("expand-block-memory", Ir(prepare::expand_block_memory)),
    optional("split-aggregates", Ir(middle::split_aggregates)).also_on_callees(),
    optional("number-values-early", Ir(|it| if_reshaped(it, middle::number_values)))
        .also_on_callees(),
    optional("hoist-loads", Ir(|it| if_reshaped(it, middle::hoist_loads))).also_on_callees(),
    optional("thread-jumps", Ir(middle::thread_jumps)).also_on_callees(),
    optional("if-convert", Ir(middle::if_convert)).also_on_callees(),
    optional("free-loads", Ir(middle::free_loads)),
    optional("rotate", Ir(middle::rotate)),
    optional("unroll", Ir(middle::unroll)),
    optional("number-values-unrolled", Ir(middle::number_unrolled_values)),
    optional("promote-arrays", Ir(middle::promote_arrays)),
    needed("share-stack-slots", Ir(prepare::share_stack_slots)),
    optional("thread-jumps-late", Ir(|it| if_reshaped(it, middle::thread_jumps))),
    optional("if-convert-late", Ir(|it| if_reshaped(it, middle::if_convert))),
    optional("merge-branches", Ir(middle::merge_branches)),
    optional("number-values", Ir(middle::number_values)),
    optional("sink-accesses", Ir(middle::sink_accesses)),
    optional("hoist", Ir(middle::hoist)),
    optional("unswitch", Ir(middle::unswitch)),
    optional("overlap-trips", Ir(middle::overlap_trips)),
    optional("reduce-strength", Ir(middle::reduce_strength)),
    optional("sink", Ir(middle::sink)),
    optional("pair-floats", Ir(middle::pair_floats)),
    optional("bypass-division", Ir(middle::bypass_division)),
    needed("settle-quads", Ir(prepare::settle_quads)),
    optional("combine-atomics", Ir(middle::combine_atomics)),
    needed("expand-operations", Ir(prepare::expand_operations)),
    needed("shape-cfg", Ir(prepare::shape_cfg)),
    // On DAGs.
    needed("build", Build),
    optional("bound-counters", InBuild(|liberties| &mut liberties.bound_counters)),
    optional("split-indices", InBuild(|liberties| &mut liberties.split_indices)),
    optional("regroup-indices", InBuild(|liberties| &mut liberties.regroup_indices)),
    optional("gate-loads", InBuild(|liberties| &mut liberties.gate_loads)),
    optional("combine", Dag(Workspace::combine)),
    needed("lower", Dag(Workspace::lower)),
    optional("combine-lowered", Dag(Workspace::combine_lowered)),
    needed("select", Select),
    // On machine IR in SSA form.
    needed("forward-copies", Machine(opt::forward_copies)),
    optional("fold-dpp", Machine(opt::fold_dpp)),
    optional("fold-sdwa", Machine(opt::fold_sdwa)),
    needed("remove-dead-code", Machine(opt::remove_dead_code)),
    optional("pair-lds", Machine(opt::pair_lds_accesses)),
    optional("hoist-moves", Machine(opt::hoist_invariant_moves)),
    optional("share-constants", Machine(opt::share_constants)),
    optional("hoist-edge-copies", Machine(opt::hoist_edge_copies)),
    optional("read-in-tuples", Machine(opt::read_in_tuples)),
    needed("track-live-lanes", Machine(opt::track_live_lanes)),
    needed("obey-operand-rules", Machine(opt::obey_operand_rules)),
    needed("set-lds-limit", Machine(opt::set_lds_limit)),
    // These three share one liveness analysis, which any pass between them would discard.
    optional("split-tuples", Unit(|unit| unit.split_tuples())),
    optional("schedule", Unit(|unit| unit.schedule())),
    needed("regalloc", Unit(|unit| unit.allocate())),
    // On registers. Once waits are placed nothing moves, and once hazards are mended nothing goes.
    needed("set-up-scratch", Unit(|unit| unit.set_up_scratch())),
    needed("expand-pseudos", Machine(finish::expand_pseudos)),
    optional("remove-exec-writes", Machine(peephole::remove_exec_writes)),
    optional("lift-edge-copies", Machine(peephole::lift_edge_copies)),
    optional("merge-blocks", Machine(peephole::merge_blocks)),
    optional("fuse-compares", Machine(peephole::fuse_compares)),
    optional("join-moves", Machine(peephole::join_moves)),
    needed("guard-traps", Machine(finish::guard_traps)),
    needed("move-shift-counts", Machine(finish::move_shift_counts)),
    needed("order-memory", Machine(finish::order_memory)),
    needed("round-interpolation", Machine(finish::round_interpolation)),
    optional("shrink", Machine(peephole::shrink)),
    optional("pair-vopd", Machine(peephole::pair_vopd)),
    needed("expand-indexed-moves", Machine(finish::expand_indexed_moves)),
    needed("insert-waits", Unit(|unit| unit.insert_waits())),
    optional("release-vgprs", Machine(peephole::release_vgprs)),
    needed("mend-hazards", Unit(|unit| unit.mend_hazards())),
    needed("place-branches", Machine(finish::place_branches)),
    needed("set-export-priority", Machine(finish::set_export_priority)),
    optional("mark-clauses", Machine(peephole::mark_clauses)),
    optional("hint-delays", Machine(peephole::hint_delays)),
];
