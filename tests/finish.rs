//! Runs passes on the cases in `finish/*.s`.
//!
//! A case starts with `== PROCESSOR PASSES: what it shows`. Its lines are assembly, with labels for
//! blocks. A line that starts with `+` is one that the passes must add, and one with `-` one that
//! they must remove. A source is killed where `; kill` says so.

use std::fmt::Write;
use std::fs;

use wavec_mc::asm::{Echo, assemble};
use wavec_mir::{Block, BlockId, Def, Function, FunctionKind, Inst, Operand};
use wavec_target::{Flags, Form, Opcode, Subtarget, op};

const BRANCHES: [(&str, Opcode); 4] = [
    ("s_branch", op::P_BRANCH),
    ("s_cbranch_scc1", op::P_CBRANCH_SCC),
    ("s_cbranch_execz", op::P_CBRANCH_EXECZ),
    ("s_cbranch_execnz", op::P_CBRANCH_EXECNZ),
];

fn read_instruction(line: &str, subtarget: &Subtarget) -> Vec<Inst> {
    let assembly = assemble(line, *subtarget, 6, Echo::Nothing);
    assert_eq!(assembly.faults, [], "{line}");
    let decoded = wavec_mc::decode(&assembly.object.sections[0].bytes, subtarget).unwrap();
    let convert = |machine: wavec_mc::Inst| {
        let info = machine.opcode.info();
        let mut inst =
            Inst { form: machine.form, mods: machine.mods, ..Inst::new(machine.opcode, &[], &[]) };
        for def in machine.defs {
            if let wavec_mc::Operand::Reg(reg, bytes) = def {
                inst.defs.push(Def::from_reg(reg, bytes.into()));
            }
        }
        for source in &machine.srcs[..info.srcs().len()] {
            let mut source = match *source {
                wavec_mc::Operand::Reg(reg, bytes) => Operand::from_reg(reg, bytes.into()),
                other => other.constant().map_or(Operand::OFF, |value| Operand::c32(value as u32)),
            };
            source.kill = line.ends_with("; kill");
            inst.srcs.push(source);
        }
        inst
    };
    [decoded.inst].into_iter().chain(decoded.dual).map(convert).collect()
}

/// Blocks are called `bb0`, `bb1` and so on, and each falls through to the next.
fn read_function(lines: &[&str], subtarget: Subtarget) -> Function {
    let mut function = Function::new("case", FunctionKind::Kernel, subtarget);
    let mut edges = Vec::new();
    for lines in lines.split(|line| line.ends_with(':')) {
        let (id, mut insts) = (function.blocks.len() as u32, Vec::new());
        for line in lines {
            let branch = line
                .split_once(" bb")
                .and_then(|(name, to)| Some((BRANCHES.iter().find(|row| row.0 == name)?.1, to)));
            match branch {
                Some((opcode, target)) => {
                    insts.push(Inst::new(opcode, &[], &[]));
                    edges.push((id, target.parse().unwrap()));
                    edges.extend((opcode != op::P_BRANCH).then_some((id, id + 1)));
                }
                None => insts.extend(read_instruction(line, &subtarget)),
            }
        }
        function.blocks.push(Block { insts, ..Block::default() });
        let falls_through = function.blocks[id as usize]
            .insts
            .last()
            .is_none_or(|inst| !inst.opcode.has(Flags::BRANCH));
        if falls_through {
            function.blocks[id as usize].insts.push(Inst::new(op::P_BRANCH, &[], &[]));
            edges.push((id, id + 1));
        }
    }
    function
        .blocks
        .push(Block { insts: vec![Inst::new(op::S_ENDPGM, &[], &[])], ..Block::default() });
    edges.into_iter().for_each(|(from, to)| function.add_linear_edge(BlockId(from), BlockId(to)));
    function
}

fn machine_inst(inst: &Inst) -> wavec_mc::Inst {
    use wavec_mc::Operand::{Const, Off, Reg};
    let defs: Vec<_> = inst.defs.iter().map(|def| Reg(def.reg, def.bytes)).collect();
    let source = |source: &Operand| {
        source.register().map_or(source.constant().map_or(Off, Const), |reg| Reg(reg, source.bytes))
    };
    let sources: Vec<_> = inst.srcs.iter().map(source).collect();
    wavec_mc::Inst {
        form: inst.form,
        mods: inst.mods,
        ..wavec_mc::Inst::new(inst.opcode, &defs, &sources)
    }
}

fn print(function: &Function) -> String {
    let (mut text, subtarget) = (String::new(), &function.subtarget);
    for (index, block) in function.blocks.iter().enumerate() {
        if index > 0 {
            writeln!(text, "bb{index}:").unwrap();
        }
        for (position, inst) in block.insts.iter().enumerate() {
            let machine = machine_inst(inst);
            if let wavec_mir::Payload::Target(block) = inst.payload {
                writeln!(text, "{} {block}", inst.opcode).unwrap();
                continue;
            }
            match inst.form {
                Form::DualX => {
                    wavec_mc::encode_dual(
                        &machine,
                        &machine_inst(&block.insts[position + 1]),
                        subtarget,
                    )
                    .unwrap();
                    write!(text, "{} :: ", machine.display(subtarget))
                }
                Form::DualY => writeln!(text, "{}", machine.display(subtarget)),
                _ => {
                    wavec_mc::encode(&machine, subtarget).unwrap();
                    writeln!(text, "{}", machine.display(subtarget))
                }
            }
            .unwrap();
        }
    }
    // Without the end that `read_function` adds.
    let last_label = format!("bb{}:\n", function.blocks.len() - 1);
    let text = text.strip_suffix("s_endpgm\n").unwrap_or(&text);
    text.strip_suffix(&last_label).unwrap_or(text).to_owned()
}

fn run_file(name: &str) {
    let text = fs::read_to_string(format!("{}/tests/finish/{name}.s", env!("CARGO_MANIFEST_DIR")))
        .unwrap();
    let mut failures = String::new();
    assert!(text.starts_with("== "));
    for case in text.split("== ").skip(1) {
        let (title, body) = case.split_once('\n').unwrap();
        let mut words = title.split(':').next().unwrap().split(' ');
        let cpu = words.next().unwrap();
        let (cpu, features) = cpu.split_at(cpu.find('+').unwrap_or(cpu.len()));
        let without = |mark| -> Vec<_> {
            let lines = body.lines().filter(|line| !line.is_empty() && !line.starts_with(mark));
            lines.map(|line| line[1..].trim()).collect()
        };
        let function = read_function(&without('+'), Subtarget::new(cpu, features).unwrap());
        // `place-branches` makes the function printable.
        let passes = words.chain(["place-branches"]).collect::<Vec<_>>().join(",");
        let text = function.to_string();
        let result = wavec::run_pass(&passes, text.as_bytes(), &wavec::Options::new(""));
        let function = Function::parse(&result.expect(&text)).unwrap().remove(0);
        let expected: String =
            without('-').iter().flat_map(|line| [line.trim_end_matches(" ; kill"), "\n"]).collect();
        if print(&function) != expected {
            writeln!(failures, "== {title}\n{}", print(&function)).unwrap();
        }
    }
    assert!(failures.is_empty(), "these cases gave other code:\n{failures}");
}

#[test]
fn waits() {
    run_file("waits");
}

#[test]
fn hazards() {
    run_file("hazards");
}

#[test]
fn encodings() {
    run_file("encodings");
}

#[test]
fn control_flow() {
    run_file("control_flow");
}

#[test]
fn errata() {
    run_file("errata");
}
