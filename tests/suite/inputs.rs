//! What comes in besides one plain module: libraries, target attributes, source lines, odd names.

use wavec::assembler::{self, Assembler, Format};
use wavec::{FileType, Linker, Options, Output};
use wavec_sim::{Argument, Launch, Simulator};

const CALLER: &str = "
@bias = internal addrspace(1) global i32 100
declare i32 @scale(i32)
define amdgpu_kernel void @main(ptr addrspace(1) %out) {
  %bias = load i32, ptr addrspace(1) @bias
  %scaled = call i32 @scale(i32 %bias)
  store i32 %scaled, ptr addrspace(1) %out
  ret void
}";

const SCALE: &str = "
@bias = internal addrspace(1) global { i8, [1 x i32] } { i8 0, [1 x i32] [i32 7] }
@factor = external addrspace(4) constant i32
declare void @missing()
define void @unused() { call void @missing()  ret void }
define i32 @scale(i32 %x) noinline {
  %factor = load i32, ptr addrspace(4) @factor
  %bias = load i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @bias, i64 4)
  %product = mul i32 %x, %factor
  %sum = call i32 @llvm.sadd.sat.i32(i32 %product, i32 %bias)
  ret i32 %sum
}";

fn factor(linkage: &str, value: i32) -> String {
    format!("@factor = {linkage} addrspace(4) constant i32 {value}")
}

fn link(modules: &[&str], libraries: &[&str]) -> Result<Output, String> {
    let mut linker = Linker::new();
    for (index, text) in modules.iter().enumerate() {
        linker.add_module(&format!("module{index}"), text.as_bytes());
    }
    for (index, text) in libraries.iter().enumerate() {
        linker.add_library(&format!("library{index}"), text.as_bytes());
    }
    linker.compile(&Options::new("gfx1100")).map_err(|error| linker.render(&error))
}

fn result_of(code: &[u8], kernel: &str) -> i32 {
    let launch = Launch::new(kernel, 1, 1, vec![Argument::buffer(vec![0; 4])]);
    let outcome = Simulator::load(code).unwrap().run(&launch, &Default::default()).unwrap();
    i32::from_le_bytes(outcome.buffers.0[0].data[..].try_into().unwrap())
}

#[test]
fn a_name_means_its_strongest_definition() {
    let (strong, weak) = (factor("", 2), factor("weak", 3));
    for (modules, libraries, expected) in [
        (&[CALLER][..], &[SCALE, &weak][..], 307),
        (&[CALLER], &[&weak, &strong, SCALE], 307),
        (&[CALLER, &weak], &[SCALE, &strong], 307),
        (&[&weak, CALLER, &strong], &[SCALE], 207),
    ] {
        let code = link(modules, libraries).unwrap().bytes;
        assert_eq!(result_of(&code, "main"), expected);
        assert!(!assembler::disassemble(&code).unwrap().contains("unused"));
    }
}

#[test]
fn a_fault_is_shown_in_its_own_input() {
    let strong = factor("", 2);
    let refused = SCALE.replace("sadd.sat", "unheard.of");
    for (modules, libraries, expected) in [
        (&[CALLER, &strong][..], &[&*refused][..], "library0:10:3: error: `llvm.unheard.of.i32`"),
        (&[CALLER], &[SCALE, "\nnonsense"], "library1:2:1: error: expected a definition"),
        (&[&strong, &strong], &[], "module1:1:1: error: '@factor' is defined twice"),
        (&[CALLER, "@scale = global i8 0"], &[], "module1:1:1: error: '@scale' is a function"),
        (&[CALLER, SCALE, &strong], &[], "module1:5:25: error: `@missing` is called"),
        (
            &[CALLER, "define i64 @scale(float %x) { ret i64 0 }"],
            &[],
            "module0:3:1: error: '@scale' is `i64 (float)`",
        ),
    ] {
        let message = link(modules, libraries).unwrap_err();
        assert!(message.starts_with(expected), "{message}");
    }
}

fn assembly(text: &str, processor: &str, features: &str) -> Result<String, wavec::Error> {
    let mut options = Options::new(processor);
    (options.features, options.file_type) = (features.into(), FileType::Assembly);
    Ok(String::from_utf8(wavec::compile_text(text, &options)?.bytes).unwrap())
}

#[test]
fn the_irs_target_serves_where_the_options_are_silent() {
    let kernel = |name: &str, cpu: &str| {
        let features = "+16-bit-insts,+cumode,+wavefrontsize64";
        let attributes = format!(r#""target-cpu"="{cpu}" "target-features"="{features}""#);
        format!("define amdgpu_kernel void @{name}() {attributes} {{ ret void }}\n")
    };
    for (processor, features, expected) in [
        ("", "", ["--gfx1200", "wavefront_size32 0", "workgroup_processor_mode 0"]),
        ("gfx1100", "", ["--gfx1100", "wavefront_size32 0", "workgroup_processor_mode 0"]),
        ("", "-wavefrontsize64,-cumode", ["--gfx1200", "size32 1", "workgroup_processor_mode 1"]),
    ] {
        let text = assembly(&kernel("k", "gfx1200"), processor, features).unwrap();
        assert!(expected.iter().all(|part| text.contains(part)), "{text}");
    }
    let mixed = kernel("a", "gfx1200") + &kernel("b", "gfx942");
    assert!(assembly(&mixed, "", "").unwrap_err().message().contains("'@b' and '@a' differ"));
    assert!(assembly(&mixed, "gfx942", "").is_ok());
}

#[test]
fn a_high_half_that_llvm_cannot_spell_is_listed_as_data() {
    let text = "define half @f(<2 x half> %x) {
          %high = extractelement <2 x half> %x, i32 1
          %whole = call half @llvm.trunc.f16(half %high)
          ret half %whole
        }";
    let line = |processor, features| {
        let listing = assembly(text, processor, features).unwrap();
        listing.lines().find(|line| line.contains("v_trunc_f16")).unwrap().trim().to_owned()
    };
    assert_eq!(line("gfx1200", "+real-true16"), "v_trunc_f16_e32 v0.l, v0.h");
    assert_eq!(line("gfx1100", ""), "v_trunc_f16_e32 v0.l, v0.h");
    let listed = line("gfx1200", "");
    let (data, comment) = listed.split_once(" ; ").unwrap();
    assert!(data.starts_with(".long 0x") && comment.contains("v0.h"), "{listed}");
    let assemble = |line| Assembler::new("gfx1200", "").unwrap().assemble(line, Format::Loadable);
    assert_eq!(assemble(data).unwrap(), assemble(comment).unwrap());
}

#[test]
fn a_shift_literal_that_llvm_cannot_spell_is_listed_as_data() {
    let is_data = |processor, shift: u32| {
        let text = format!(
            "define i32 @f(i32 %a, i32 %b) {{
              %c = call i32 @llvm.amdgcn.alignbyte(i32 %a, i32 %b, i32 {shift})
              ret i32 %c
            }}"
        );
        let listing = assembly(&text, processor, "").unwrap();
        listing.lines().find(|line| line.contains("v_alignbyte_b32")).unwrap().contains(".long")
    };
    assert!(is_data("gfx1100", 0x10001));
    assert!(!is_data("gfx1100", 0x1001) && !is_data("gfx1030", 0x10001));
}

#[test]
fn source_lines_reach_the_assembly_and_the_object() {
    let text = r#"
        define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) !dbg !1 {
          %root = call float @llvm.amdgcn.rsq.f32(float %x), !dbg !DILocation(line: 8, column: 5, scope: !1)
          store float %root, ptr addrspace(1) %out, !dbg !2
          ret void
        }
        !0 = !DIFile(filename: "caf\C3\A9 \22x\22.c", directory: "/src")
        !1 = distinct !DISubprogram(name: "k, (", file: !0, line: 7, flags: DIFlagA | DIFlagB)
        !2 = !DILocation(line: 9, scope: !1)"#;
    let listing = assembly(text, "gfx1100", "").unwrap();
    let line_of = |mnemonic| listing[..listing.find(mnemonic).unwrap()].rsplit(".loc\t").next();
    assert!(listing.contains(r#"1 "/src" "caf\303\251 \042x\042.c""#), "{listing}");
    assert!(line_of("v_rsq_f32").unwrap().starts_with("1 8 5\n"));
    assert!(line_of("global_store").unwrap().starts_with("1 9 0\n"));

    let mut options = Options::new("gfx1100");
    let direct = wavec::compile_text(text, &options).unwrap().bytes;
    let assembled = Assembler::new("gfx1100", "").unwrap().assemble(&listing, Format::Loadable);
    let table = |bytes: &[u8]| {
        use object::{Object, ObjectSection};
        let file = object::File::parse(bytes).unwrap();
        file.section_by_name(".debug_line").map(|section| section.data().unwrap().to_vec())
    };
    assert!(table(&direct).is_some() && table(&direct) == table(&assembled.unwrap()));
    options.line_table = false;
    let stripped = wavec::compile_text(text, &options).unwrap().bytes;
    assert_eq!(table(&stripped), None);
    assert_eq!(assembler::disassemble(&stripped), assembler::disassemble(&direct));
}

#[test]
fn names_stay_text_in_every_output() {
    let names = [
        "ядро 核",
        "a\"b\\c",
        "x\ns_endpgm",
        "tab\tand\rreturn\u{1b}",
        "key: [value] #",
        "null",
        "1e3",
        "s0",
        "'; // /*",
        "</script><b>",
        ".end_amdgpu_metadata",
        " \u{2028}\u{feff} ",
        "a@b",
    ];
    for name in names {
        let quoted: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        let text = format!(
            r#"@"{quoted}." = addrspace(1) global i32 41
            define amdgpu_kernel void @"{quoted}"(ptr addrspace(1) %"{quoted}") {{
              %"{quoted}1" = load i32, ptr addrspace(1) @"{quoted}."
              %sum = add i32 %"{quoted}1", 1
              store i32 %sum, ptr addrspace(1) %"{quoted}"
              ret void
            }}"#
        );
        let listing = assembly(&text, "gfx1100", "").unwrap();
        let assembled = Assembler::new("gfx1100", "").unwrap().assemble(&listing, Format::Loadable);
        let assembled = assembled.unwrap_or_else(|error| panic!("{error}\n{listing}"));
        assert_eq!(result_of(&assembled, name), 42);

        let mut options = Options::new("gfx1100");
        (options.explain, options.dumps.for_page) = (true, true);
        options.dumps.dag_stages = vec![wavec::DagStage::Built];
        options.dumps.dag_format = wavec::DagFormat::Dot;
        let output = wavec::compile_text(&text, &options).unwrap();
        assert_eq!(result_of(&output.bytes, name), 42);
        let report: serde_json::Value =
            serde_json::from_str(&output.report_json(text.as_bytes())).unwrap();
        assert_eq!(report["kernels"][0]["name"], name);
        let page = wavec::dump_page(name, text.as_bytes(), &output.dumps);
        assert_eq!((page.matches("</script>").count(), page.matches("<b>").count()), (2, 0));
        let graph = &output.dumps.iter().find(|dump| !dump.is_for_page()).unwrap().text;
        let label = graph.lines().nth(1).unwrap().replace("\\\\", "").replace("\\\"", "");
        assert_eq!(label.matches('"').count(), 2, "{graph}");
    }
}
