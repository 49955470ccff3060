//! Names of processors, and what some of them need of a whole code object.

use wavec::{FileType, Options};

const EMPTY: &str = "define amdgpu_kernel void @k() { ret void }";

fn object(processor: &str, ir: &str) -> Vec<u8> {
    wavec::compile_text(ir, &Options::new(processor)).unwrap().bytes
}

fn assembly(processor: &str, ir: &str) -> String {
    let mut options = Options::new(processor);
    options.file_type = FileType::Assembly;
    String::from_utf8(wavec::compile_text(ir, &options).unwrap().bytes).unwrap()
}

#[test]
fn a_products_name_stands_for_its_processor() {
    for (product, processor) in [("tahiti", "gfx600"), ("hawaii", "gfx701"), ("fiji", "gfx803")] {
        let ir = format!("target triple = \"amdgcn-amd-amdhsa--{processor}\"\n{EMPTY}");
        assert_eq!(object(product, &ir), object(processor, &ir));
    }
    for name in ["gfx1250", "cayman"] {
        let error = wavec::compile_text(EMPTY, &Options::new(name)).unwrap_err().to_string();
        assert!(error.contains(&format!("unknown processor `{name}`")), "{error}");
    }
}

#[test]
fn a_generic_object_has_a_version_and_needs_the_sixth_format() {
    const FLAGS: std::ops::Range<usize> = 48..52;
    assert_eq!(object("gfx9-generic", EMPTY)[FLAGS], 0x0100_0151u32.to_le_bytes());
    let mut options = Options::new("gfx11-generic");
    options.code_object_version = Some(5);
    let error = wavec::compile_text(EMPTY, &options).unwrap_err().to_string();
    assert!(error.contains("gfx11-generic needs code object version 6"), "{error}");
}

#[test]
fn gfx802_always_asks_for_96_sgprs() {
    assert_eq!(wavec_sim::check(&object("gfx802", EMPTY)).unwrap(), []);
    let ir = r#"define amdgpu_kernel void @k() { call void asm sideeffect "", "~{s95},~{vcc}"()
ret void }"#;
    let error = wavec::compile_text(ir, &Options::new("gfx802")).unwrap_err().to_string();
    assert!(error.contains("at most 94"), "{error}");
}

/// One of these lengths would put the branch's target 0x3f dwords on.
#[test]
fn no_branch_on_rdna1_has_the_distance_that_goes_wrong() {
    let mut padded = 0;
    for count in 56..66 {
        let ir = format!(
            "define amdgpu_kernel void @k(i1 %c) {{
              br i1 %c, label %long, label %end
            long:
              {}br label %end
            end:
              call void @llvm.amdgcn.s.sleep(i32 2)
              ret void
            }}",
            "call void @llvm.amdgcn.s.sleep(i32 1)\n".repeat(count)
        );
        assert_eq!(wavec_sim::check(&object("gfx1010", &ir)).unwrap(), []);
        padded += assembly("gfx1010", &ir).matches("s_nop").count();
    }
    assert_eq!(padded, 1);
}

/// The registers must be taken although the instructions name only half of them.
#[test]
fn miscounted_d16_accesses_have_all_their_registers() {
    let ir = "define amdgpu_ps void @p(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, i32 %at) {
      %texels = call <4 x half> @llvm.amdgcn.image.gather4.lz.2d.v4f16.f32(i32 1, float %x, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
      call void @llvm.amdgcn.image.store.1d.v4f16.i32(<4 x half> %texels, i32 15, i32 %at, <8 x i32> %image, i32 0, i32 0)
      ret void
    }";
    let ir = format!("target triple = \"amdgcn-mesa-mesa3d\"\n{ir}");
    let text = assembly("gfx810", &ir);
    let number = |after: &str, end: char| {
        let rest = text.split_once(after).unwrap_or_else(|| panic!("{after} in {text}")).1;
        rest.split_once(end).unwrap().0.trim().parse::<u32>().unwrap()
    };
    let last = number("image_gather4_lz v[", ':').max(number("image_store v[", ':')) + 3;
    assert!(last < number("NumVgprs:", '\n'), "{text}");
}
