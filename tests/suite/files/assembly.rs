//! Takes assembly through the passes that follow allocation.
//!
//! A source is read for the last time where `; kill` says so.

use std::fmt::Write;

use wavec::Options;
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

fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.starts_with(';'))
}

/// What [`through`] gives if nothing changes.
pub fn as_printed(text: &str) -> String {
    code(text).flat_map(|line| [line.trim_end_matches(" ; kill"), "\n"]).collect()
}

pub fn through(text: &str, passes: &[&str], options: &Options) -> Result<String, wavec::Error> {
    let subtarget = Subtarget::new(&options.processor, &options.features).unwrap();
    let function = read_function(&Vec::from_iter(code(text)), subtarget);
    let mut passes = passes.to_vec();
    // Only placed branches can be printed.
    passes.extend((!passes.contains(&"place-branches")).then_some("place-branches"));
    let result = wavec::run_pass(&passes.join(","), function.to_string().as_bytes(), options)?;
    Ok(print(&Function::parse(&result).unwrap().remove(0)))
}
