//! `wavec-sim --draw` on the example shader.

use std::path::Path;
use std::process::Command;

#[test]
fn the_example_is_drawn_as_an_oval_of_many_colours() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (launches, picture) = (folder.join("julia.json"), folder.join("julia.png"));
    let full_size = include_str!("../../examples/julia.json");
    let small =
        full_size.replace("[480, 320]", "[48, 32]").replace("960", "96").replace("640", "64");
    std::fs::write(&launches, small).unwrap();
    let status = Command::new(env!("CARGO_BIN_EXE_wavec-sim"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/julia.ll"))
        .arg(&launches)
        .arg("--draw")
        .arg(&picture)
        .status();
    assert!(status.unwrap().success());

    let file = std::io::Cursor::new(std::fs::read(picture).unwrap());
    let mut bytes = vec![0; 48 * 32 * 4];
    let frame = png::Decoder::new(file).read_info().unwrap().next_frame(&mut bytes).unwrap();
    assert_eq!((frame.width, frame.height), (48, 32));
    let alpha = |x: usize, y: usize| bytes[4 * (48 * y + x) + 3];
    assert_eq!([alpha(0, 0), alpha(47, 31), alpha(24, 16), alpha(1, 16)], [0, 0, 255, 255]);
    assert!(bytes.chunks(4).collect::<std::collections::HashSet<_>>().len() > 200);
}
