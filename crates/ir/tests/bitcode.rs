//! The bitcode reader, against the text that its sample was made from.

use wavec_ir::*;

const TEXT: &[u8] = include_bytes!("every_record.ll");
const BITCODE: &[u8] = include_bytes!("every_record.bc");

fn read(bytes: &[u8]) -> Result<Module, Error> {
    parse(bytes).and_then(|module| verify(&module).map(|()| module))
}

fn source_lines(module: &Module) -> Vec<String> {
    let kernel = &module.functions[0];
    let locs = [kernel.loc].into_iter().chain(kernel.all_insts().map(|inst| kernel[inst].loc));
    let show = |SourcePlace { file, line, column }| {
        format!("{}:{line}:{column}", module.lines.files[file as usize].name)
    };
    locs.filter_map(|loc| module.lines.get(loc)).map(show).collect()
}

#[test]
fn bitcode_means_what_its_text_means() {
    let [from_text, from_bitcode] = [TEXT, BITCODE].map(|bytes| read(bytes).unwrap());
    assert_eq!(from_bitcode.to_string(), from_text.to_string());
    for module in [from_text, from_bitcode] {
        let expected = "kernel.c:3:0 kernel.c:4:9 kernel.c:4:9 helper.h:20:2 helper.h:20:2";
        assert_eq!(source_lines(&module).join(" "), expected);
    }
}

#[test]
fn each_position_is_shown_at_its_own_line_of_the_listing() {
    let source = Source::new(BITCODE);
    let lines = |bytes: &[u8], line: &dyn Fn(Loc) -> Option<(u32, u32)>| -> Vec<u32> {
        let module = read(bytes).unwrap();
        let of = |it: &Function| it.all_insts().map(|inst| it[inst].loc).chain([it.loc]).collect();
        let locs: Vec<Vec<Loc>> = module.functions.iter().map(of).collect();
        locs.concat().into_iter().map(|loc| line(loc).unwrap().0).collect()
    };
    let in_listing = lines(&source.text, &|loc| loc.line_column(&source.text));
    assert_eq!(in_listing.len(), 43, "41 instructions in two functions");
    assert_eq!(lines(BITCODE, &|loc| source.line_column(loc)), in_listing);
}

#[test]
fn a_wrapper_is_taken_off() {
    let header = [0x0b17_c0de, 0, 20, BITCODE.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), BITCODE, b"anything may follow"].concat();
    assert_eq!(read(&wrapped).unwrap().to_string(), read(BITCODE).unwrap().to_string());
}

#[test]
fn a_library_gives_only_what_is_wanted() {
    let library = Bitcode::open(BITCODE).unwrap();
    let module = library.outline(Some(&|name| name == b"other_name")).unwrap().read().unwrap();
    verify(&module).unwrap();
    let names: Vec<_> = module.functions.iter().map(|function| &*function.name).collect();
    assert_eq!((names, module.globals.len()), (vec!["añadir uno"], 0));
}

#[test]
fn damaged_bitcode_is_refused_or_means_what_its_listing_means() {
    let mut refused = 0;
    for at in 0..BITCODE.len() {
        let mut flipped = BITCODE.to_vec();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped[..], &BITCODE[..at]] {
            let source = Source::new(damaged);
            match read(damaged) {
                Ok(module) => {
                    let listed = read(&source.text).map(|listed| listed.to_string());
                    assert_eq!(listed, Ok(module.to_string()), "with a fault at byte {at}");
                }
                Err(error) => {
                    let is_shown = source.line_column(error.loc).is_some();
                    assert!(is_shown || error.loc == Loc::NONE, "{error:?}, at byte {at}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > BITCODE.len());
}
