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
fn a_wrapper_is_taken_off() {
    let header = [0x0b17_c0de, 0, 20, BITCODE.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), BITCODE, b"anything may follow"].concat();
    assert_eq!(read(&wrapped).unwrap().to_string(), read(BITCODE).unwrap().to_string());
}

#[test]
fn a_library_lists_only_what_is_wanted() {
    let library = Bitcode::open(BITCODE).unwrap();
    let module = read(&library.list_wanted(|name| name == b"other_name").unwrap()).unwrap();
    let names: Vec<_> = module.functions.iter().map(|function| &*function.name).collect();
    assert_eq!((names, module.globals.len()), (vec!["añadir uno"], 0));
}

#[test]
fn damaged_bitcode_is_read_or_refused_but_never_panics() {
    let mut refused = 0;
    for at in 0..BITCODE.len() {
        let mut flipped = BITCODE.to_vec();
        flipped[at] ^= 1 << (at % 8);
        refused += [&flipped[..], &BITCODE[..at]].iter().filter(|it| read(it).is_err()).count();
    }
    assert!(refused > BITCODE.len());
}
