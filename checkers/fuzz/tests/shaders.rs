//! Random pixel shaders are well defined, and invented launches find a shader's descriptors.

use wavec_device::launch::LaunchFile;
use wavec_fuzz::{Coverage, Features, Judge, generate_pixel_shader, invent};
use wavec_interp::{Interpreter, Options};
use wavec_target::Subtarget;

fn subtarget(cpu: &str) -> Subtarget {
    Subtarget::new(cpu, "").unwrap()
}

#[test]
fn random_pixel_shaders_define_most_of_their_results() {
    let (mut total, mut texts) = (Coverage::default(), String::new());
    for (cpu, seeds) in [("gfx803", 0..30), ("gfx1100", 30..60)] {
        let judge = Judge::new(subtarget(cpu), &|_| Err("nothing is compiled".into()));
        for program in
            seeds.map(|seed| generate_pixel_shader(seed, Features::all(), subtarget(cpu)))
        {
            let coverage = judge.coverage(&program.text, &program.launch).unwrap();
            (total.defined, total.undefined) =
                (total.defined + coverage.defined, total.undefined + coverage.undefined);
            texts += &program.text;
        }
    }
    assert!(total.defined > 5000 && total.defined > 10 * total.undefined, "{total:?}");
    for name in [
        "kill",
        "wqm.demote",
        "wqm.f32",
        "strict.wwm",
        "image.sample",
        "image.store",
        "interp.p1",
        "interp.inreg",
    ] {
        assert!(texts.contains(&format!("@llvm.amdgcn.{name}")), "{name}");
    }
}

/// Invents launches, and checks that they hold after a trip through their file.
fn invented(text: &str) -> LaunchFile {
    let module = wavec_ir::parse(text.as_bytes()).unwrap();
    let file = LaunchFile { launches: invent(&module, subtarget("gfx900")).unwrap() };
    let file = LaunchFile::parse(&file.to_json().unwrap()).unwrap();
    let launch = &file.launches[0];
    let outcome =
        Interpreter::new(&module).unwrap().run(launch, &Options::new(subtarget("gfx900"))).unwrap();
    assert_eq!([outcome.buffers.mismatches(launch), outcome.exports.mismatches(launch)], [[], []]);
    file
}

#[test]
fn a_shader_gets_its_descriptors_where_it_looks_for_them() {
    let file = invented(
        "define amdgpu_ps float @main(ptr addrspace(6) inreg %table, <4 x i32> inreg %sampler, float %u) {
          %place = getelementptr <8 x i32>, ptr addrspace(6) %table, i32 5
          %image = load <8 x i32>, ptr addrspace(6) %place
          %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
          ret float %texel
        }",
    );
    let places: Vec<_> = file.launches[0].descriptors.iter().map(|it| (it.holder, it.at)).collect();
    assert_eq!(places, [(0, 160), (1, 0)]);
    assert!(file.launches[0].shader.as_ref().unwrap().expect.contains_key("returned"));
}

#[test]
fn a_kernel_gets_its_surface() {
    let file = invented(
        "define amdgpu_kernel void @paint(ptr addrspace(4) %surface) {
          %x = call i32 @llvm.amdgcn.workitem.id.x()
          %y = call i32 @llvm.amdgcn.workgroup.id.x()
          %image = load <8 x i32>, ptr addrspace(4) %surface
          call void @llvm.amdgcn.image.store.2d.f32.i32(float 0.5, i32 1, i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0)
          ret void
        }",
    );
    assert!(file.launches[0].memory[0].expectation().is_some());
}
