//! What the input says beside its instructions is honoured, or changes nothing.

use object::{Object, ObjectSection, ObjectSymbol, SymbolSection};
use wavec::assembler::{Assembler, Format};
use wavec::{FileType, Linker, Options};
use wavec_ir::{IGNORED, Remark};
use wavec_sim::{Argument, Launch, Simulator};

fn compile(text: &str, processor: &str, file_type: FileType) -> wavec::Output {
    let mut options = Options::new(processor);
    (options.file_type, options.verify) = (file_type, true);
    let render = |error: wavec::Error| error.render("input", text.as_bytes());
    wavec::compile_text(text, &options).unwrap_or_else(|error| panic!("{}", render(error)))
}

/// What the kernel `k` writes to its one argument.
fn result_of(code: &[u8]) -> u32 {
    let launch = Launch::new("k", 1, 1, vec![Argument::buffer(vec![0; 4])]);
    let outcome = Simulator::load(code).unwrap().run(&launch, &Default::default()).unwrap();
    u32::from_le_bytes(outcome.buffers.0[0].data[..].try_into().unwrap())
}

#[test]
fn everything_in_the_table_of_the_ignored_changes_nothing() {
    let module = |kind, name: &str| {
        let only = |wanted, text: String| if kind == Some(wanted) { text } else { String::new() };
        let attribute = only(Remark::Attribute, name.into());
        let string = only(Remark::StringAttribute, format!("\"{name}\"=\"1\""));
        let value = if name == "code_model" { " \"small\"" } else { "" };
        let property = only(Remark::Property, format!(", {name}{value}"));
        let metadata = only(Remark::Metadata, format!(", !{name} !{{}}"));
        let bundle = only(Remark::Bundle, format!("[ \"{name}\"(i32 0) ]"));
        format!(
            "@x = addrspace(1) global i32 1 {property}
            define i32 @f(i32 %a) noinline {attribute} {string} {{
              %b = load i32, ptr addrspace(1) @x {metadata}
              %c = call i32 @f(i32 %b) {attribute} {bundle}
              ret i32 %c
            }}"
        )
    };
    let plain = compile(&module(None, ""), "gfx1100", FileType::Object).bytes;
    for &(kind, reason, names) in IGNORED {
        for name in names.iter().map(|name| str::from_utf8(name).unwrap()) {
            let bytes = compile(&module(Some(kind), name), "gfx1100", FileType::Object).bytes;
            assert!(bytes == plain, "`{name}` changes the code, yet: {reason}");
        }
    }
}

#[test]
fn a_promise_of_any_size_is_read() {
    let text = "declare void @f(ptr dereferenceable(18446744073709551615))";
    assert!(compile(text, "gfx1100", FileType::Null).kernels.is_empty());
}

#[test]
fn the_triple_and_the_module_flags_choose_the_target() {
    let target = |text: &str, processor| {
        let assembly = compile(text, processor, FileType::Assembly).bytes;
        String::from_utf8(assembly).unwrap().split('"').nth(1).unwrap().to_owned()
    };
    let triple = |triple| format!("target triple = \"{triple}\"");
    assert_eq!(target(&triple("amdgpu9.0a-amd-amdhsa"), ""), "amdgcn-amd-amdhsa--gfx90a");
    assert_eq!(target(&triple("amdgpu12-amd-amdhsa"), "gfx1201"), "amdgcn-amd-amdhsa--gfx1201");
    let flags = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdgpu.xnack\", i32 0}";
    assert_eq!(target(flags, "gfx942"), "amdgcn-amd-amdhsa--gfx942:xnack-");

    let wave32 =
        r#"define amdgpu_kernel void @k() "target-features"="+wavefrontsize32" { ret void }"#;
    let error = wavec::compile_text(wave32, &Options::new("gfx942")).unwrap_err();
    assert!(error.message().contains("+wavefrontsize32"), "{error}");
}

const CALLS_HOOK: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
    %value = call i32 @hook()
    store i32 %value, ptr addrspace(1) %out
    ret void
}";
const WEAK_HOOKS: [&str; 2] = [
    "define weak i32 @hook() { ret i32 1 }",
    "define internal i32 @fallback() { ret i32 1 }\n@hook = weak alias i32 (), ptr @fallback",
];

#[test]
fn a_strong_definition_replaces_a_weak_one() {
    for weak in WEAK_HOOKS {
        let (first, strong) = (format!("{CALLS_HOOK}\n{weak}"), "define i32 @hook() { ret i32 2 }");
        assert_eq!(result_of(&compile(&first, "gfx1100", FileType::Loadable).bytes), 1);
        let mut linker = Linker::new();
        linker.add_module("first", first.as_bytes()).add_module("strong", strong.as_bytes());
        assert_eq!(result_of(&linker.compile(&Options::new("gfx1100")).unwrap().bytes), 2);
    }
}

#[test]
fn an_object_leaves_its_weak_definitions_to_the_linker() {
    for weak in WEAK_HOOKS {
        let output = compile(&format!("{CALLS_HOOK}\n{weak}"), "gfx942", FileType::Object);
        let file = object::File::parse(&output.bytes[..]).unwrap();
        let hook = file.symbol_by_name("hook").unwrap();
        let target = object::RelocationTarget::Symbol(hook.index());
        let text = file.section_by_name(".text").unwrap();
        assert!(hook.is_weak() && text.relocations().any(|(_, it)| it.target() == target));
        // The replacement may need every register that a group of 1024 leaves it, and any stack.
        assert_eq!((output.kernels[0].vgprs, output.kernels[0].dynamic_stack), (128, true));
    }
}

#[test]
fn sections_alignments_and_aliases_reach_the_object() {
    let text = r#"
        @table = addrspace(1) global [2 x i32] [i32 3, i32 4], section "a table"
        @second = alias i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i64 1)
        define void @pad() section "cold" { ret void }
        define i32 @hook() noinline section "cold" align 128 {
          %value = load i32, ptr addrspace(1) @second
          ret i32 %value
        }"#;
    let text = format!("{text}\n{CALLS_HOOK}");
    let assembly = String::from_utf8(compile(&text, "gfx1100", FileType::Assembly).bytes).unwrap();
    let assembled = Assembler::new("gfx1100", "").unwrap().assemble(&assembly, Format::Loadable);
    for code in [compile(&text, "gfx1100", FileType::Loadable).bytes, assembled.unwrap()] {
        let file = object::File::parse(&code[..]).unwrap();
        let place = |name| {
            let symbol = file.symbol_by_name(name).unwrap();
            let SymbolSection::Section(index) = symbol.section() else { panic!("{name}") };
            (file.section_by_index(index).unwrap().name().unwrap(), symbol.address())
        };
        assert_eq!(place("second"), ("a table", place("table").1 + 4));
        assert_eq!((place("hook").0, place("hook").1 % 128), ("cold", 0));
        assert_eq!(result_of(&code), 4);
    }
}
