//! The whole compile, and each stage, on a generated matrix-multiplication kernel.

use std::fmt::Write;
use std::hint::black_box;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use wavec_dag::{Dag, Rebuilder};
use wavec_ir::FuncId;
use wavec_lower::{Liberties, ModuleLayout};
use wavec_mir::{Function, FunctionKind};
use wavec_target::Subtarget;

/// Each work-item keeps a `tile` by `tile` block of sums, and divides them by `n` at the end.
fn matmul(tile: usize) -> Result<String, std::fmt::Error> {
    const POINTER: &str = "ptr addrspace(1)";
    let cells = || (0..tile).flat_map(|row| (0..tile).map(move |column| (row, column)));
    let mut ir = String::new();
    writeln!(
        ir,
        "define amdgpu_kernel void @matmul({POINTER} noalias %a, {POINTER} noalias %b, {POINTER} noalias %c, i32 %n) {{"
    )?;
    writeln!(ir, "entry:\n%item = call i32 @llvm.amdgcn.workitem.id.x()\nbr label %loop")?;
    writeln!(ir, "loop:\n%k = phi i32 [0, %entry], [%next, %loop]")?;
    for (i, j) in cells() {
        writeln!(ir, "%old.{i}.{j} = phi float [0.0, %entry], [%sum.{i}.{j}, %loop]")?;
    }
    writeln!(ir, "%row = mul i32 %k, %n\n%start = add i32 %row, %item")?;
    for (matrix, i) in ["a", "b"].into_iter().flat_map(|it| (0..tile).map(move |i| (it, i))) {
        let name = format!("%{matrix}.{i}");
        writeln!(ir, "{name}.index = add nsw i32 %start, {}", 64 * i)?;
        writeln!(ir, "{name}.at = getelementptr float, {POINTER} %{matrix}, i32 {name}.index")?;
        writeln!(ir, "{name} = load float, {POINTER} {name}.at")?;
    }
    for (i, j) in cells() {
        writeln!(ir, "%product.{i}.{j} = fmul contract float %a.{i}, %b.{j}")?;
        writeln!(ir, "%sum.{i}.{j} = fadd contract float %old.{i}.{j}, %product.{i}.{j}")?;
    }
    writeln!(ir, "%next = add i32 %k, 1\n%more = icmp ult i32 %next, %n")?;
    writeln!(ir, "br i1 %more, label %loop, label %exit\nexit:\n%count = uitofp i32 %n to float")?;
    for (i, j) in cells() {
        writeln!(ir, "%mean.{i}.{j} = fdiv float %sum.{i}.{j}, %count")?;
        writeln!(
            ir,
            "%c.{i}.{j} = getelementptr [{tile} x [{tile} x float]], {POINTER} %c, i32 %item, i32 {i}, i32 {j}"
        )?;
        writeln!(ir, "store float %mean.{i}.{j}, {POINTER} %c.{i}.{j}")?;
    }
    Ok(ir + "ret void\n}\n")
}

/// Times `pass` on fresh copies of its input, and gives its result for the next stage.
fn stage<T>(c: &mut Criterion, name: &str, input: impl Fn() -> T, pass: impl Fn(&mut T)) -> T {
    c.bench_function(name, |b| b.iter_batched_ref(&input, &pass, BatchSize::SmallInput));
    let mut result = input();
    pass(&mut result);
    result
}

fn benchmarks(c: &mut Criterion) {
    let (text, options) = (matmul(8).unwrap(), wavec::Options::new("gfx1100"));
    c.bench_function("whole", |b| {
        b.iter(|| wavec::compile_text(black_box(&text), &options).unwrap())
    });
    c.bench_function("parse", |b| b.iter(|| wavec::parse(black_box(&text)).unwrap()));

    let (subtarget, parsed) =
        (Subtarget::new("gfx1100", "").unwrap(), wavec::parse(&text).unwrap());
    c.bench_function("verify", |b| b.iter(|| wavec_ir::verify(black_box(&parsed)).unwrap()));
    let module = stage(
        c,
        "prepare",
        || parsed.clone(),
        |it| {
            let mut work = wavec_prepare::Work::new(it, FuncId::new(0), &subtarget);
            wavec_prepare::fold(&mut work);
            wavec_prepare::shape_cfg(&mut work);
        },
    );
    let layout = ModuleLayout::new(&module, &subtarget).unwrap();

    type DagPass<'a> = &'a dyn Fn(&mut Dag, &mut Rebuilder);
    let dag_passes: [(&str, DagPass); 3] = [
        ("build", &|dag, _| {
            wavec_lower::build(&module, &layout, FuncId::new(0), Liberties::ALL, dag).unwrap()
        }),
        ("combine", &wavec_dag::combine),
        ("lower", &wavec_lower::legalise),
    ];
    let after = |count: usize| {
        let mut state = (Dag::new(wavec_dag::TargetRules::new(&subtarget)), Rebuilder::default());
        dag_passes[..count].iter().for_each(|(_, pass)| pass(&mut state.0, &mut state.1));
        state
    };
    for (index, (name, pass)) in dag_passes.iter().enumerate() {
        stage(c, name, || after(index), |(dag, rebuilder)| pass(dag, rebuilder));
    }

    let (dag, empty) =
        (after(dag_passes.len()).0, Function::new("matmul", FunctionKind::Kernel, subtarget));
    type MachinePass<'a> = &'a dyn Fn(&mut Function);
    let machine_passes: [(&str, MachinePass); 9] = [
        ("select", &|it| wavec_isel::select(&dag, &mut Default::default(), it, None).unwrap()),
        ("forward-copies", &wavec_opt::forward_copies),
        ("remove-dead-code", &wavec_opt::remove_dead_code),
        ("split-tuples", &|it| _ = wavec_regalloc::split_tuples(it)),
        ("schedule", &|it| {
            let mut liveness = wavec_mir::Liveness::new(it);
            wavec_sched::schedule(it, &mut liveness)
        }),
        ("regalloc", &|it| _ = wavec_regalloc::allocate(it, None, &Default::default()).unwrap()),
        ("expand-pseudos", &wavec_finish::expand_pseudos),
        ("insert-waits", &wavec_finish::insert_waits),
        ("mend-hazards", &|it| wavec_finish::mend_hazards(it, &[])),
    ];
    machine_passes
        .into_iter()
        .fold(empty, |function, (name, pass)| stage(c, name, || function.clone(), pass));
}

criterion_group!(all, benchmarks);
criterion_main!(all);
