//! Whole files and modules: symbols, relocations, descriptors, linking and far branches.

use object::{Object as _, ObjectSection, ObjectSymbol};
use wavec_mc::asm::{Echo, assemble};
use wavec_mc::elf::{Binding, LinkError, Object, Relocation, RelocationKind};
use wavec_mc::module::{Argument, ArgumentKind, Body, Data, Global, Kernel, Module, Resources};
use wavec_mc::{Code, CodeBuilder, Inst, Operand, decode};
use wavec_target::inputs::{Inputs, Services};
use wavec_target::{PhysReg, Subtarget, op};

type File<'a> = object::read::elf::ElfFile64<'a, object::LittleEndian>;

fn gfx1100() -> Subtarget {
    Subtarget::new("gfx1100", "").unwrap()
}

fn assembled(text: &str, subtarget: Subtarget) -> Object {
    let assembly = assemble(text, subtarget, 6, Echo::Nothing);
    assert_eq!([assembly.faults, assembly.unresolved].concat(), [], "{text}");
    assembly.object
}

fn messages(text: &str) -> Vec<String> {
    let assembly = assemble(text, gfx1100(), 6, Echo::Nothing);
    assembly.faults.into_iter().chain(assembly.unresolved).map(|fault| fault.message).collect()
}

/// A kernel that takes the address of global 1, plus 4.
fn sample(subtarget: Subtarget) -> Module {
    let scalar = |index, bytes| Operand::Reg(PhysReg::sgpr(index), bytes);
    let mut code = CodeBuilder::new(subtarget, 1, 0);
    code.bind(0);
    code.push(&Inst::new(op::S_GETPC_B64, &[scalar(0, 8)], &[])).unwrap();
    for (index, opcode, kind) in
        [(0, op::S_ADD_U32, RelocationKind::Rel32Lo), (1, op::S_ADDC_U32, RelocationKind::Rel32Hi)]
    {
        let sum = Inst::new(opcode, &[scalar(index, 4)], &[scalar(index, 4), Operand::Literal(0)]);
        code.push_relative(&sum, kind, 1, 4).unwrap();
    }
    code.push_branch(op::S_CBRANCH_SCC1, 0).unwrap();
    code.push(&Inst::with_imm(op::S_ENDPGM, 0)).unwrap();
    let kernel = Kernel {
        arguments: vec![Argument {
            name: "n".into(),
            size: 8,
            kind: ArgumentKind::Buffer("global"),
            ..Argument::default()
        }],
        hidden: Some(Services::PRINTF_BUFFER),
        inputs: Inputs::KERNARG_PTR | Inputs::GROUP_ID_X,
        resources: Resources { sgprs: 20, vgprs: 33, lds_bytes: 256, ..Resources::default() },
        max_group_size: 64,
        ..Kernel::default()
    };
    let table =
        Data { bytes: vec![1, 2, 3], size: 8, align: 4, is_constant: true, ..Data::default() };
    let relocations =
        vec![Relocation { offset: 8, kind: RelocationKind::Abs64, symbol: 1, addend: 2 }];
    let global = |name: &str, body| Global {
        name: name.into(),
        binding: Binding::Global,
        body,
        ..Global::default()
    };
    let mut module = Module::new(subtarget, 6);
    module.printf_formats.push("1:1:4:%d; \"x\"\n".into());
    module.globals = vec![
        global("s0", Body::Kernel(code.finish().unwrap(), Box::new(kernel))),
        global("a table", Body::Data(table)),
        global("pointer", Body::Data(Data { size: 16, align: 8, relocations, ..Data::default() })),
        global("zeros", Body::Data(Data { size: 1 << 20, align: 16, ..Data::default() })),
        global("unused", Body::Undefined),
    ];
    module
}

#[test]
fn a_module_and_its_text_give_the_same_sections() {
    for subtarget in Subtarget::all() {
        let module = sample(subtarget);
        let (direct, again) =
            (module.object().unwrap(), assembled(&module.assembly().unwrap(), subtarget));
        for section in &direct.sections {
            let other = again.sections.iter().find(|other| other.name == section.name).unwrap();
            let summary = |section: &wavec_mc::elf::Section| {
                let relocations = section
                    .relocations
                    .iter()
                    .map(|entry| (entry.offset, entry.kind, entry.addend));
                (
                    section.bytes.clone(),
                    section.size(),
                    section.align,
                    relocations.collect::<Vec<_>>(),
                )
            };
            assert_eq!(
                summary(section),
                summary(other),
                "{} on {}",
                section.name,
                subtarget.name()
            );
        }
    }
}

#[test]
fn a_loadable_object_has_its_distances_filled_in() {
    let bytes = sample(gfx1100()).loadable().unwrap();
    let file = File::parse(&*bytes).unwrap();
    let address =
        |name| file.dynamic_symbols().find(|symbol| symbol.name() == Ok(name)).unwrap().address();
    let read = |section, at: u64, size| {
        file.section_by_name(section).unwrap().data_range(at, size).unwrap().unwrap()
    };
    let (code, descriptor, table) = (address("s0"), address("s0.kd"), address("a table"));
    assert_eq!((code % 256, descriptor), (0, file.section_by_name(".rodata").unwrap().address()));
    assert_eq!(read(".rodata", descriptor + 16, 8), (code - descriptor).to_le_bytes());
    let distance = [read(".text", code + 8, 4), read(".text", code + 16, 4)].concat();
    assert_eq!(distance, (table + 4).wrapping_sub(code + 4).to_le_bytes());
    // The loader adds its base to the stored address.
    let expected = [address("pointer") + 8, 13, table + 2].map(u64::to_le_bytes).concat();
    assert_eq!(file.section_by_name(".rela.dyn").unwrap().data().unwrap(), expected);
    assert!(bytes.len() < 1 << 13 && file.symbol_by_name("unused").is_none());

    let listing = wavec_mc::disassembly::code_object(&bytes).unwrap();
    assert!(
        listing.contains("allocates 40 VGPRs") && listing.contains("256 bytes of LDS"),
        "{listing}"
    );
}

#[test]
fn a_loadable_object_cannot_have_a_distance_to_nowhere() {
    let object = assembled("s_add_u32 s0, s0, missing@rel32@lo+4", gfx1100());
    assert!(object.relocatable().is_ok());
    assert_eq!(object.loadable(), Err(LinkError::Undefined("missing".into())));
}

#[test]
fn a_descriptor_may_use_symbols_that_come_later() {
    let text = "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr max(n, 1)\n\
                .amdhsa_next_free_sgpr 41\n.end_amdhsa_kernel\n.set n, 33";
    // The words from `compute_pgm_rsrc1` on, as llvm-mc-22 has them.
    for (cpu, words) in
        [("gfx900", [0x00ac_0148u32, 0x80, 0]), ("gfx1100", [0xe0ac_0004, 0x80, 0x400])]
    {
        let object = assembled(text, Subtarget::new(cpu, "").unwrap());
        assert_eq!(object.sections[1].bytes[48..60], words.map(u32::to_le_bytes).concat());
    }
}

#[test]
fn data_and_expressions() {
    let text = ".set i, 1\n.byte i\ni = i + 1\n.byte i, 'a', end - .\n.p2align 3, 0xee\n\
                1: .short -2, 2f - 1b\n2: .asciz \"\\101\\n\"\n.fill 2, 1, 7\n.uleb128 300\nend:";
    let expected =
        [1, 2, b'a', 16, 0xee, 0xee, 0xee, 0xee, 0xfe, 0xff, 4, 0, b'A', b'\n', 0, 7, 7, 0xac, 2];
    assert_eq!(assembled(text, gfx1100()).sections[0].bytes, expected);
}

#[test]
fn every_bad_line_is_reported() {
    let deep = format!(".long {}1", "(".repeat(100_000));
    let text = format!(
        "x: s_nop\nx:\n.byte 256\n.long 1/0\n.fill 1<<40\n{deep}\ns_branch nowhere\n.set a, b\n.set b, a\n.long a\n.ascii \"\u{e9}"
    );
    let expected = [
        "expected another operand",
        "`x` is already defined",
        "256 does not fit in 8 bits",
        "the object would be too large",
        "the expression is nested too deeply",
        "expected a string, found `\"\u{e9}`",
        "division by zero",
        "a branch needs a label in its own section",
        "a symbol is defined by itself, or through too many others",
    ];
    assert_eq!(messages(&text), expected);
}

/// Follows unconditional branches from the branch at `offset`, and gives where they end.
fn destination(code: &Code, mut offset: usize) -> usize {
    loop {
        let distance = decode(&code.bytes[offset..], &gfx1100()).unwrap().inst.mods.imm as i16;
        offset = (offset + 4).wrapping_add_signed(4 * isize::from(distance));
        if decode(&code.bytes[offset..], &gfx1100()).unwrap().inst.opcode != op::S_BRANCH {
            return offset;
        }
    }
}

#[test]
fn far_branches_hop_through_islands() {
    const FILLER: usize = 100_000;
    let mut builder = CodeBuilder::new(gfx1100(), 2, FILLER);
    builder.bind(0);
    builder.push_branch(op::S_CBRANCH_SCC0, 1).unwrap();
    (0..FILLER).for_each(|_| builder.push_bytes(&0xbf80_0000_u32.to_le_bytes()));
    builder.bind(1);
    builder.push_branch(op::S_CBRANCH_SCC1, 0).unwrap();
    let code = builder.finish().unwrap();
    let last = code.bytes.len() - 4;
    assert_eq!((destination(&code, 0), destination(&code, last)), (last, 0));
    // Falling through runs every instruction once, and no more.
    let (mut offset, mut count) = (4, 0);
    while offset != last {
        let is_island =
            decode(&code.bytes[offset..], &gfx1100()).unwrap().inst.opcode == op::S_BRANCH;
        (offset, count) =
            if is_island { (destination(&code, offset), count) } else { (offset + 4, count + 1) };
    }
    assert_eq!(count, FILLER);
}

#[test]
fn macros_repetitions_and_conditions() {
    let text = r"
        .macro pair first, second=9
          .byte \first, \second
        .endm
        .macro down n
          .if \n > 0
            .byte \n
            down (\n - 1)
          .elseif \n == 0
            .byte 0xaa
          .else
            .error never
          .endif
        .endm
        pair 1 + 1 3
        pair second=4, first=5
        pair 6
        down 2
        .set i, 0
        .rept 2
          .irp step, 16, 32
            .byte i + \step
          .endr
          .set i, i + 1
        .endr
        .irp digit, 7
          .byte \digit\()0
        .endr
        .ifndef i
          .byte 0xff
        .endif";
    assert_eq!(
        assembled(text, gfx1100()).sections[0].bytes,
        [2, 3, 5, 4, 6, 9, 2, 1, 0xaa, 16, 32, 17, 33, 70]
    );
}

#[test]
fn a_fault_in_an_expansion_is_reported_where_it_was_asked_for() {
    let text = ".macro again\nagain\nagain\n.endm\n.macro far\n   s_branch nowhere\n.endm\nagain\nfar\n.if 1";
    let assembly = assemble(text, gfx1100(), 6, Echo::Encodings);
    let places: Vec<_> = assembly
        .faults
        .iter()
        .chain(&assembly.unresolved)
        .map(|fault| fault.span.clone())
        .collect();
    assert_eq!(
        places,
        ["again", ".if", "far"].map(|word| text.rfind(word).map(|at| at..at + word.len()).unwrap())
    );
}

/// Padding the inner branch gives the outer one the distance that goes wrong.
#[test]
fn rdna1_branches_are_padded_past_the_unsafe_distance() {
    let source = "s_branch outer\ns_branch inner\n.fill 61, 4, 0\nouter:\n.fill 2, 4, 0\ninner:";
    let subtarget = wavec_target::Subtarget::new("gfx1010", "").unwrap();
    let text = &wavec_mc::asm::assemble(source, subtarget, 6, wavec_mc::asm::Echo::Nothing)
        .object
        .sections[0]
        .bytes;
    let words = [0xbf82_0040u32, 0xbf80_0000, 0xbf82_0040, 0xbf80_0000];
    assert_eq!(text[..16], words.map(u32::to_le_bytes).concat());
}
