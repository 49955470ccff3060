//! Small shaders: quads, helpers, exports and images.

use wavec_device::launch::{Launch, LaunchFile};
use wavec_interp::{Fault, Interpreter, Options, Outcome};
use wavec_target::Subtarget;

/// Three by two pixels, so that the second quad has two helpers. The table holds an image of two
/// by two bytes, a sampler at 32, and at 48 a buffer of a byte for each column.
fn launch() -> Launch {
    let text = r#"{"launches": [{
        "kernel": "main",
        "shader": {"wave_size": 32, "address_high": 77, "pixels": {"size": [3, 2], "triangles": [{
            "corners": [[0, 0, 0, 1], [8, 0, 0, 1], [0, 8, 0, 1]],
            "attributes": [{"smooth": [[0, 0, 0, 0], [80, 0, 0, 0], [800, 0, 0, 0]]}]
        }]}},
        "args": [{"table": 64}, {"primitives": true}],
        "memory": [{"buffer": 5, "init": "AQIDBAk="}, {"buffer": 4}],
        "descriptors": [
            {"in": 0, "of": 2, "image": {"size": [2, 2, 1], "format": "8_uint", "levels": 2}},
            {"in": 0, "at": 32, "sampler": {"between_levels": "nearest"}},
            {"in": 0, "at": 48, "of": 3, "view": {"stride": 1, "format": "8_uint"}}]
    }]}"#;
    LaunchFile::parse(text).unwrap().launches.remove(0)
}

/// `body` has the weights `%i` and `%j` and the column `%x`, and defines the `i32` `%r`, which is exported.
fn run(body: &str) -> Result<Outcome, Fault> {
    let text = format!(
        r#"define amdgpu_ps void @main(ptr addrspace(6) inreg %table, i32 inreg %m0, <2 x float> %sample, <2 x float> %centre)
            "amdgpu-32bit-address-high-bits"="77" {{
        entry:
          %i = extractelement <2 x float> %centre, i32 0
          %j = extractelement <2 x float> %centre, i32 1
          %position = fmul float %i, 8.0
          %x = fptoui float %position to i32
          %image = load <8 x i32>, ptr addrspace(6) %table
          %at.32 = getelementptr i8, ptr addrspace(6) %table, i32 32
          %sampler = load <4 x i32>, ptr addrspace(6) %at.32
          %at.48 = getelementptr i8, ptr addrspace(6) %table, i32 48
          %buffer = load <4 x i32>, ptr addrspace(6) %at.48
          {body}
          call void @llvm.amdgcn.exp.i32(i32 0, i32 1, i32 %r, i32 0, i32 0, i32 0, i1 true, i1 true)
          ret void
        }}"#
    );
    let module = wavec_ir::parse(text.as_bytes()).unwrap();
    wavec_ir::verify(&module).unwrap();
    Interpreter::new(&module)?.run(&launch(), &Options::new(Subtarget::new("gfx1100", "").unwrap()))
}

/// The upper row's values, with `-` for a pixel that is gone and `?` for one that is undefined.
fn row(body: &str) -> String {
    let exports = run(body).unwrap().exports;
    let show = |pixel: usize| match exports.read("mrt0", 16 * pixel, 4) {
        _ if exports.read("mrt0.mask", pixel, 1).value == 0 => "-".to_owned(),
        bits if bits.undefined != 0 => "?".to_owned(),
        bits => bits.value.to_string(),
    };
    [0, 1, 2].map(show).join(" ")
}

/// The square of the column to the right of the quad's first.
const NEIGHBOUR: &str = "%square = mul i32 %x, %x
    %right = call i32 @llvm.amdgcn.update.dpp.i32(i32 99, i32 %square, i32 85, i32 15, i32 15, i1 false)";

#[test]
fn helpers_run_only_for_what_asks_for_them() {
    assert_eq!(
        row(&format!("{NEIGHBOUR} %r = call i32 @llvm.amdgcn.wqm.i32(i32 %right)")),
        "1 1 9"
    );
    assert_eq!(
        row(&format!("{NEIGHBOUR} %r = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %right)")),
        "1 1 9"
    );
    assert_eq!(
        row(&format!("{NEIGHBOUR} %r = call i32 @llvm.amdgcn.softwqm.i32(i32 %right)")),
        "1 1 99"
    );
    let beside = "%other = call i32 @llvm.amdgcn.wqm.i32(i32 %x) %r = add i32 %right, 0";
    assert_eq!(row(&format!("{NEIGHBOUR} {beside}")), "1 1 ?");
}

#[test]
fn a_demoted_lane_still_helps_and_a_killed_one_does_not() {
    let with = |name| {
        let end = format!("%stays = icmp ne i32 %x, 1 call void @llvm.amdgcn.{name}(i1 %stays)");
        row(&format!("{end} {NEIGHBOUR} %r = call i32 @llvm.amdgcn.wqm.i32(i32 %right)"))
    };
    assert_eq!([with("wqm.demote"), with("kill")], ["1 - 9", "? - 9"]);
    assert_eq!(row("call void @llvm.amdgcn.kill(i1 false) %r = add i32 1, 1"), "- - -");
}

#[test]
fn helpers_know_that_they_are_and_do_not_store() {
    let body = "%stays = icmp ne i32 %x, 0
        call void @llvm.amdgcn.wqm.demote(i1 %stays)
        call void @llvm.amdgcn.struct.buffer.store.format.i32(i32 300, <4 x i32> %buffer, i32 %x, i32 0, i32 0, i32 0)
        %is.live = call i1 @llvm.amdgcn.live.mask()
        %live = zext i1 %is.live to i32
        %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 9, i32 %live, i32 0, i32 15, i32 15, i1 false)
        %r = call i32 @llvm.amdgcn.wqm.i32(i32 %left)";
    assert_eq!(run(body).unwrap().buffers.0[3].data, [0, 255, 255, 0]);
    assert_eq!(row(body), "- 0 1");
}

#[test]
fn both_kinds_of_interpolation_agree() {
    let from_lds = "%first = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %m0)
        %value = call float @llvm.amdgcn.interp.p2(float %first, float %j, i32 0, i32 0, i32 %m0)";
    let from_quad = "%p = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %m0)
        %first = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
        %value = call float @llvm.amdgcn.interp.inreg.p2(float %p, float %j, float %first)";
    for body in [from_lds, from_quad] {
        assert_eq!(row(&format!("{body} %r = fptoui float %value to i32")), "55 65 75");
    }
}

#[test]
fn a_sample_in_a_split_quad_has_no_level() {
    let sample = |scale: &str, condition: &str| {
        row(&format!(
            "%u = fmul float %i, {scale}
            %takes = icmp {condition}
            br i1 %takes, label %inside, label %end
            inside:
            %texel = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float 0.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
            br label %end
            end:
            %merged = phi float [ 0.0, %entry ], [ %texel, %inside ]
            %r = bitcast float %merged to i32"
        ))
    };
    assert_eq!(sample("2.0", "ne i32 %x, 7"), "1 1 2");
    assert_eq!(sample("16.0", "ne i32 %x, 7"), "9 9 9");
    assert_eq!(sample("2.0", "ne i32 %x, 1"), "? 0 2");
}

#[test]
fn an_image_is_read_within_its_bounds_and_in_its_own_dimension() {
    let load = |name: &str, coordinates: &str| {
        format!(
            "%texel = call float @llvm.amdgcn.image.load.{name}.f32.i32(i32 1, {coordinates}, <8 x i32> %image, i32 0, i32 0)
            %r = bitcast float %texel to i32"
        )
    };
    assert_eq!(row(&load("2d", "i32 %x, i32 1")), "3 4 0");
    assert_eq!(row(&load("mip.2d", "i32 %x, i32 0, i32 1")), "9 0 0");
    assert!(run(&load("1d", "i32 %x")).unwrap_err().message.contains("accessed as"));
}

#[test]
fn a_whole_wave_section_goes_through_a_phi() {
    // Each lane adds its right neighbour twice, and lanes without a pixel start as 100.
    let body = "%start = call i32 @llvm.amdgcn.set.inactive.i32(i32 1, i32 100)
        br label %again
        again:
        %sum = phi i32 [ %start, %entry ], [ %next, %again ]
        %is.last = phi i1 [ false, %entry ], [ true, %again ]
        %right = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %sum, i32 257, i32 15, i32 15, i1 false)
        %next = add i32 %sum, %right
        br i1 %is.last, label %end, label %again
        end:
        %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %next)";
    assert_eq!(row(body), "4 4 202");
}
