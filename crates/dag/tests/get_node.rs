//! Sharing, folding and placement, as `get_node` promises them.

use wavec_dag::{Block, BlockId, Cfg, Dag, Exit, Flags, Loop, Op, Ty, Value};
use wavec_target::Subtarget;

fn dag_of(cfg: Cfg) -> (Dag, Value, Value) {
    let mut dag = Dag::new(wavec_dag::TargetRules::new(&Subtarget::new("gfx1100", "").unwrap()));
    dag.start_function(cfg, 0);
    let (x, y) = (dag.input(0, Ty::I32, true), dag.input(1, Ty::I32, false));
    (dag, x, y)
}

/// An entry, a loop of one block, and an exit.
fn one_loop() -> Cfg {
    let [entry, body, exit] = [0, 1, 2].map(BlockId);
    let block = |last_descendant, inner_loop, exit| Block {
        has_whole_quads: false,
        is_short: true,
        is_rare: false,
        is_join: false,
        parent: entry,
        last_descendant,
        inner_loop,
        exit,
    };
    let branch = Exit::Branch { taken: body, not_taken: exit, divergent: true };
    Cfg {
        blocks: vec![
            block(exit, None, Exit::Jump(body)),
            block(body, Some(0), branch),
            block(exit, None, Exit::Return),
        ],
        loops: vec![Loop {
            preheader: entry,
            header: body,
            latch: body,
            parent: None,
            depth: 1,
            divergent: true,
        }],
    }
}

#[test]
fn equal_requests_share_a_node_with_the_flags_of_both() {
    let (mut dag, x, y) = dag_of(Cfg::single_block());
    let first = dag.make_with(Op::Add, Ty::I32, (x, y), Flags::NUW | Flags::NSW);
    dag.loc += 1;
    assert_eq!(dag.make_with(Op::Add, Ty::I32, (y, x), Flags::NSW), first);
    assert_eq!(dag.node(first).flags, Flags::NSW);
    assert!(dag.is_divergent(first));
}

#[test]
fn known_bits_remove_a_mask_only_when_it_clears_nothing() {
    let (mut dag, x, _) = dag_of(Cfg::single_block());
    let byte = dag.lshr(x, 24);
    let sum = dag.add(byte, 1);
    assert_eq!(dag.and(sum, 0x1ff), sum);
    assert_ne!(dag.and(sum, 0xff), sum);
}

#[test]
fn joining_constants_keeps_nsw_only_if_their_sum_does_not_overflow() {
    let (mut dag, x, _) = dag_of(Cfg::single_block());
    let inner = dag.make_with(Op::Add, Ty::I32, (x, i32::MAX), Flags::NSW);
    for (k, flags) in [(-1, Flags::NSW), (2, Flags::empty())] {
        let outer = dag.make_with(Op::Add, Ty::I32, (inner, k), Flags::NSW);
        assert_eq!((dag.arg(outer, 0), dag.node(outer).flags), (x, flags));
    }
}

#[test]
fn what_does_not_vary_leaves_the_loop_unless_it_is_convergent() {
    let (mut dag, x, y) = dag_of(one_loop());
    dag.block = BlockId(1);
    let (fixed, counter) = (dag.mul(x, y), dag.phi(Ty::I32, false));
    let (moving, first_lane) = (dag.add(fixed, counter), dag.make(Op::ReadFirstLane, Ty::I32, x));
    assert_eq!([fixed, moving, first_lane].map(|it| dag.node(it).block.0), [0, 1, 1]);
    dag.block = BlockId(2);
    assert_eq!(dag.mul(x, y), fixed);
    assert_ne!(dag.make(Op::ReadFirstLane, Ty::I32, x), first_lane);
}

#[test]
fn long_arms_of_two_branches_share_tuples_but_no_arithmetic() {
    let [entry, first, middle, second, exit] = [0, 1, 2, 3, 4].map(BlockId);
    let branch = |taken, not_taken| Exit::Branch { taken, not_taken, divergent: false };
    let blocks = [
        (entry, exit, branch(first, middle)),
        (entry, first, Exit::Jump(middle)),
        (entry, exit, branch(second, exit)),
        (middle, second, Exit::Jump(exit)),
        (middle, exit, Exit::Return),
    ];
    let like = one_loop().blocks.remove(0);
    let blocks = blocks.map(|(parent, last_descendant, exit)| Block {
        parent,
        last_descendant,
        exit,
        is_short: false,
        ..like
    });
    let (mut dag, x, y) = dag_of(Cfg { blocks: blocks.into(), loops: Vec::new() });
    let [earlier, later] = [first, second].map(|block| {
        dag.block = block;
        (dag.make(Op::Build, Ty::I64, (x, y)), dag.mul(x, y))
    });
    assert_eq!((later.0, dag.node(later.0).block), (earlier.0, entry));
    assert_ne!(later.1, earlier.1);
}
