//! Dominators, loops, block order, uniformity and underlying objects.

use wavec_ir::analysis::*;
use wavec_ir::*;

fn kernel(body: &str) -> Module {
    let text = format!(
        "define amdgpu_kernel void @k(i1 %u, ptr addrspace(1) noalias %p, ptr addrspace(1) %q) {{
        entry:
          %d.lane = call i32 @llvm.amdgcn.workitem.id.x()
          %d.odd = trunc i32 %d.lane to i1
          {body}
        }}"
    );
    let module = parse(text.as_bytes()).unwrap();
    verify(&module).unwrap();
    module
}

/// Values named `%d.*` must be divergent, and all others uniform.
fn assert_uniformity(body: &str) {
    let module = kernel(body);
    let function = &module.functions[0];
    let flow = Flow::new(function);
    let uniformity = Uniformity::new(&module, function, &flow, &BlockOrder::new(&flow));
    for (inst, name) in function.all_insts().filter_map(|it| Some((it, function.inst_name(it)?))) {
        assert_eq!(uniformity.is_divergent(inst.into()), name.starts_with("d."), "%{name}");
    }
}

#[test]
fn only_the_joins_of_a_divergent_branch_diverge() {
    assert_uniformity(
        "br i1 %d.odd, label %then, label %outer
        then: br i1 %u, label %a, label %inner
        a: br label %inner
        inner:
          %same = phi i32 [ 0, %then ], [ 1, %a ]
          br label %outer
        outer:
          %d.join = phi i32 [ 2, %entry ], [ %same, %inner ]
          %first = call i32 @llvm.amdgcn.readfirstlane(i32 %d.join)
          ret void",
    );
}

#[test]
fn a_uniform_exit_under_a_divergent_branch_makes_the_loop_divergent() {
    assert_uniformity(
        "br label %head
        head:
          %i = phi i32 [ 0, %entry ], [ %next, %latch ]
          br i1 %d.odd, label %test, label %latch
        test: br i1 %u, label %out, label %latch
        latch:
          %next = add i32 %i, 1
          br label %head
        out:
          %d.last = phi i32 [ %i, %test ]
          ret void",
    );
}

#[test]
fn divergence_comes_round_a_back_edge() {
    assert_uniformity(
        "br label %head
        head:
          %d.sum = phi i32 [ 0, %entry ], [ %d.next, %head ]
          %i = phi i32 [ 0, %entry ], [ 1, %head ]
          %d.next = add i32 %d.sum, %d.lane
          %d.again = icmp ult i32 %d.sum, 9
          br i1 %d.again, label %head, label %out
        out:
          %d.last = phi i32 [ %i, %head ]
          ret void",
    );
}

#[test]
fn exits_are_laid_out_after_their_loop() {
    let module = kernel(
        "br label %outer
        outer: br label %inner
        inner: br i1 %u, label %break, label %inner.latch
        break: br label %end
        inner.latch: br i1 %u, label %inner, label %latch
        latch: br i1 %u, label %outer, label %end
        end: ret void",
    );
    let function = &module.functions[0];
    let (flow, name) = (Flow::new(function), |block| function.block_name(block).unwrap());
    let order = BlockOrder::new(&flow);
    let names: Vec<_> = order.blocks().iter().map(|&block| name(block)).collect();
    assert_eq!(names, ["entry", "outer", "inner", "inner.latch", "latch", "break", "end"]);
    assert_eq!(order.parent(order.blocks()[5]), Some(Block::ENTRY));
    let shape = |id: LoopId| {
        [flow.loops[id].preheader, flow.loops[id].header, flow.loops[id].latch].map(name)
    };
    let shapes: Vec<_> = flow.loops.ids().map(shape).collect();
    assert_eq!(shapes, [["entry", "outer", "latch"], ["outer", "inner", "inner.latch"]]);
}

#[test]
fn dominators_agree_with_their_definition_on_every_small_graph() {
    const BLOCKS: usize = 5;
    // Each block but the entry branches to two of the others; a prime step samples the choices.
    for mut choices in (0..16usize.pow(BLOCKS as u32)).step_by(397) {
        let mut module = Module::new();
        let mut b = Builder::kernel(&mut module, "k", &[Type::I1]);
        (1..BLOCKS).for_each(|_| _ = b.add_block());
        for block in (0..BLOCKS).map(Block::new) {
            b.switch_to(block);
            b.cond_br(b.arg(0), Block::new(1 + choices % 4), Block::new(1 + choices / 4 % 4));
            choices /= 16;
        }
        let function = &module.functions[0];
        let Flow { cfg, dominators, .. } = Flow::new(function);
        for &above in cfg.rpo() {
            let (mut reached, mut pending) = (Vec::new(), vec![Block::ENTRY]);
            while let Some(block) = pending.pop() {
                if block != above && !reached.contains(&block) {
                    reached.push(block);
                    pending.extend(function.successors(block));
                }
            }
            for &below in cfg.rpo() {
                assert_eq!(
                    dominators.dominates(above, below),
                    !reached.contains(&below),
                    "{module}"
                );
            }
        }
    }
}

#[test]
fn a_pointer_that_advances_in_a_loop_keeps_its_object() {
    let module = kernel(
        "br label %head
        head:
          %at = phi ptr addrspace(1) [ %p, %entry ], [ %next, %head ]
          %next = getelementptr i8, ptr addrspace(1) %at, i32 4
          %either = select i1 %u, ptr addrspace(1) %next, ptr addrspace(1) %q
          br label %head",
    );
    let function = &module.functions[0];
    let object = |index: usize| {
        underlying_object(&module, function, function.insts(Block::new(1))[index].into())
    };
    assert_eq!([object(1), object(2)], [Object::Arg(1), Object::Unknown]);
    let class = |index| wavec_ir::analysis::alias::class(&module, function, Object::Arg(index));
    assert!(!class(1).overlaps(class(2)));
}
