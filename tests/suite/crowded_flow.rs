//! Control flow in which lanes wait for many blocks at once agrees with the interpreter, and its
//! code grows in step with it.

use std::fmt::Write;

use wavec::Options;
use wavec_fuzz::{Judge, Verdict};
use wavec_sim::{Argument, Launch};
use wavec_target::Subtarget;

const LANES: u32 = 48;

/// A function's blocks. They keep their state in variables, so that promotion makes the phis: `%x`
/// differs between lanes, `%u` may not, and `%flag` is a bit.
#[derive(Default)]
struct Blocks {
    text: String,
    values: usize,
}

impl Blocks {
    /// `#` in `lines` becomes a number that no other call has.
    fn add(&mut self, lines: &str) -> &mut Self {
        self.values += 1;
        _ = writeln!(self.text, "{}", lines.replace('#', &self.values.to_string()));
        self
    }

    /// Starts a block whose work shows in the result.
    fn block(&mut self, name: &str) -> &mut Self {
        self.add(&format!(
            "{name}:
             %x# = load i32, ptr addrspace(5) %x
             %u# = load i32, ptr addrspace(5) %u
             %f# = load i1, ptr addrspace(5) %flag
             %m# = mul i32 %x#, 69069
             %s# = select i1 %f#, i32 %u#, i32 #
             %y# = add i32 %m#, %s#
             store i32 %y#, ptr addrspace(5) %x
             store volatile i32 %y#, ptr addrspace(1) %mine
             %v# = add i32 %u#, #
             store i32 %v#, ptr addrspace(5) %u
             %g# = icmp slt i32 %y#, 0
             store i1 %g#, ptr addrspace(5) %flag"
        ))
    }

    fn jump(&mut self, target: &str) {
        self.add(&format!("br label %{target}"));
    }

    /// Goes to `rare` about once in `odds` times, by `%x` or by `%u`.
    fn branch(&mut self, variable: &str, odds: usize, rare: &str, usual: &str) {
        self.add(&format!(
            "%a# = load i32, ptr addrspace(5) %{variable}
             %b# = mul i32 %a#, 40503
             %h# = lshr i32 %b#, 9
             %c# = icmp ult i32 %h#, {}
             br i1 %c#, label %{rare}, label %{usual}",
            (1 << 23) / odds
        ));
    }

    /// Goes back to `header` until the count in `variable` runs out.
    fn repeat(&mut self, variable: &str, header: &str, exit: &str) {
        self.add(&format!(
            "%a# = load i32, ptr addrspace(5) %{variable}
             %b# = add i32 %a#, 1
             store i32 %b#, ptr addrspace(5) %{variable}
             %r# = and i32 %b#, 3
             %c# = icmp ne i32 %r#, 0
             br i1 %c#, label %{header}, label %{exit}"
        ));
    }

    fn function(&self, signature: &str) -> String {
        format!(
            "define {signature}(ptr addrspace(1) {inreg} %out, i32 {inreg} %seed) noinline {{
               %x = alloca i32, addrspace(5)
               %u = alloca i32, addrspace(5)
               %inner = alloca i32, addrspace(5)
               %outer = alloca i32, addrspace(5)
               %flag = alloca i1, addrspace(5)
               %lane = call i32 @llvm.amdgcn.workitem.id.x()
               %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
               store i32 %lane, ptr addrspace(5) %x
               store i32 %seed, ptr addrspace(5) %u
               store i32 0, ptr addrspace(5) %inner
               store i32 0, ptr addrspace(5) %outer
               store i1 false, ptr addrspace(5) %flag
               br label %start
             {}
               ret void
             }}",
            self.text,
            inreg = if signature.contains("kernel") { "" } else { "inreg" },
        )
    }

    fn kernel(&self) -> String {
        self.function("amdgpu_kernel void @k")
    }

    /// The blocks in a function that only some lanes call.
    fn called(&self) -> String {
        self.function("void @f")
            + "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %seed) {
                 %lane = call i32 @llvm.amdgcn.workitem.id.x()
                 %calls = icmp ugt i32 %lane, 5
                 br i1 %calls, label %call, label %done
               call:
                 call void @f(ptr addrspace(1) inreg %out, i32 inreg %seed)
                 br label %done
               done:
                 ret void
               }"
    }
}

/// Makes about `size` blocks from `body` to `after`. `tested` names what each branch depends on.
type Shape = fn(&mut Blocks, usize, fn(usize) -> &'static str);

/// A loop with an exit from each block. Some exits leave the loop around it too.
const EXITS: Shape = |blocks, size, tested| {
    blocks.block("body").jump("stay0");
    for index in 0..size {
        let (exit, next) = (format!("exit{index}"), format!("stay{}", index + 1));
        blocks.block(&format!("stay{index}")).branch(tested(index), 2 * size, &exit, &next);
        blocks.block(&exit).jump(if index % 7 == 3 { "end" } else { "after" });
    }
    blocks.block(&format!("stay{size}")).repeat("inner", "body", "after");
};

/// A switch whose cases fall into one another, or now and then break.
const FALLTHROUGH: Shape = |blocks, size, tested| {
    let cases: String = (0..size).map(|it| format!(" i32 {it}, label %case{it}")).collect();
    blocks.block("body").add(&format!(
        "%a# = load i32, ptr addrspace(5) %{}
         %b# = urem i32 %a#, {}
         switch i32 %b#, label %after [{cases}]",
        tested(1),
        size + 1
    ));
    for index in 0..size {
        let next = format!("case{}", index + 1);
        match blocks.block(&format!("case{index}")) {
            block if index % 5 == 0 => block.branch(tested(index), 4, "after", &next),
            block => block.jump(&next),
        }
    }
    blocks.block(&format!("case{size}")).jump("after");
};

/// A row of tests, each of which may jump into a row of clean-ups.
const LADDER: Shape = |blocks, size, tested| {
    blocks.block("body").jump("try0");
    for index in 0..size {
        let (undo, next) = (format!("undo{index}"), format!("try{}", index + 1));
        blocks.block(&format!("try{index}")).branch(tested(index), size, &undo, &next);
        blocks.block(&undo).jump(&format!("undo{}", index + 1));
    }
    blocks.block(&format!("try{size}")).jump("after");
    blocks.block(&format!("undo{size}")).jump("after");
};

/// Edges that reach far ahead, between small loops that leave by two ways.
const TANGLE: Shape = |blocks, size, tested| {
    let name = |index| if index < size { format!("knot{index}") } else { "after".to_owned() };
    blocks.block("body").jump("knot0");
    for index in 0..size {
        let (far, next) = (name(index + 2 + index * 37 % 61), name(index + 1));
        if index % 6 == 5 {
            let latch = format!("latch{index}");
            blocks.block(&name(index)).branch(tested(index / 6), 9, &far, &latch);
            blocks.block(&latch).repeat("inner", &name(index), &next);
        } else {
            blocks.block(&name(index)).branch(tested(index), 9, &far, &next);
        }
    }
};

const SHAPES: [(&str, Shape); 4] =
    [("exits", EXITS), ("fallthrough", FALLTHROUGH), ("ladder", LADDER), ("tangle", TANGLE)];

const DIVERGENCES: [fn(usize) -> &'static str; 3] =
    [|_| "x", |index| ["u", "x"][index % 2], |index| if index < 3 { "x" } else { "u" }];

fn blocks_of(shape: Shape, size: usize, tested: fn(usize) -> &'static str, loops: bool) -> Blocks {
    let mut blocks = Blocks::default();
    blocks.block("start").jump("body");
    shape(&mut blocks, size, tested);
    match blocks.block("after") {
        after if loops => after.repeat("outer", "start", "end"),
        after => after.jump("end"),
    }
    blocks.block("end");
    blocks
}

fn compile(text: &str, options: &Options) -> Result<Vec<u8>, String> {
    wavec::compile_text(text, options).map(|it| it.bytes).map_err(|error| error.to_string())
}

#[test]
fn crowded_blocks_agree_with_the_interpreter() {
    let mut processors = ["gfx1100", "gfx900", "gfx942", "gfx1201", "gfx803"].into_iter().cycle();
    for (name, shape) in SHAPES {
        for (kind, tested) in DIVERGENCES.into_iter().enumerate() {
            for (loops, processor) in [false, true].into_iter().zip(&mut processors) {
                let blocks = blocks_of(shape, 80, tested, loops);
                let text = if loops == (kind == 1) { blocks.called() } else { blocks.kernel() };
                let mut options = Options::new(processor);
                options.verify = true;
                let compiler = |text: &str| compile(text, &options);
                let arguments = vec![
                    Argument::buffer(vec![0; 4 * LANES as usize]),
                    Argument::Value((kind as u32 * 977 + 5).to_le_bytes().into()),
                ];
                let judge = Judge::new(Subtarget::new(processor, "").unwrap(), &compiler);
                let verdict = judge.judge(&text, &Launch::new("k", 1, LANES, arguments));
                assert_eq!(verdict, Verdict::Agree, "{name} {kind} on {processor}, loops: {loops}");
            }
        }
    }
}

#[test]
fn code_grows_in_step_with_the_blocks() {
    for (name, shape) in SHAPES {
        for (kind, tested) in DIVERGENCES.into_iter().enumerate() {
            let [small, large] = [150, 600].map(|size| {
                let text = blocks_of(shape, size, tested, true).kernel();
                compile(&text, &Options::new("gfx900")).unwrap().len()
            });
            assert!(large < 5 * small, "{name} {kind}: {small} bytes grow to {large}");
        }
    }
}
