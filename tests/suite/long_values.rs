//! Long vectors and aggregates that are filled and read member by member.

use std::fmt::Write;

use wavec::Options;
use wavec_sim::{Argument, Launch, Simulator};

/// How the IR names the member with this number.
type Indices = fn(usize) -> String;

/// Each version of a value must keep its own members, whichever was made or read in between.
#[test]
fn every_version_keeps_its_members() {
    const LEN: usize = 200;
    let structure = format!("{{ {} }}", ["i32"; LEN].join(", "));
    let shapes: [(&str, &str, Indices); 4] = [
        ("value", &structure, |at| format!("{at}")),
        ("value", "[200 x i32]", |at| format!("{at}")),
        ("value", "[40 x { i32, [4 x i32] }]", |at| match at % 5 {
            0 => format!("{}, 0", at / 5),
            inner => format!("{}, 1, {}", at / 5, inner - 1),
        }),
        ("element", "<200 x i32>", |at| format!("i32 {at}")),
    ];
    for (kind, ty, index) in shapes {
        let mut versions = vec![(0..LEN as u32).collect::<Vec<_>>()];
        let mut body = format!("%v0 = load {ty}, ptr addrspace(1) %data\n");
        for new in 1..=LEN {
            let (old, at) = (if new % 9 == 0 { new / 2 } else { new - 1 }, new * 67 % LEN);
            versions.push(versions[old].clone());
            versions[new][at] = 1000 + new as u32;
            _ = writeln!(
                body,
                "%v{new} = insert{kind} {ty} %v{old}, i32 {}, {}",
                1000 + new,
                index(at)
            );
        }
        _ = writeln!(body, "store {ty} %v{LEN}, ptr addrspace(1) %data");
        let mut expected = versions[LEN].clone();
        for (version, members) in versions.iter().enumerate() {
            let at = (version + version % 3) * 67 % LEN;
            _ = writeln!(
                body,
                "%m{version} = extract{kind} {ty} %v{version}, {}
                 %p{version} = getelementptr i32, ptr addrspace(1) %data, i32 {}
                 store i32 %m{version}, ptr addrspace(1) %p{version}",
                index(at),
                expected.len()
            );
            expected.push(members[at]);
        }
        let text =
            format!("define amdgpu_kernel void @k(ptr addrspace(1) %data) {{ {body} ret void }}");
        let object = wavec::compile_text(text, &Options::new("gfx1100")).unwrap().bytes;
        let data = (0..expected.len() as u32).flat_map(u32::to_le_bytes).collect();
        let launch = Launch::new("k", 1, 1, vec![Argument::buffer(data)]);
        let outcome = Simulator::load(&object).unwrap().run(&launch, &Default::default()).unwrap();
        let expected: Vec<u8> = expected.into_iter().flat_map(u32::to_le_bytes).collect();
        assert_eq!(outcome.buffers.0[0].data, expected, "{ty}");
    }
}
