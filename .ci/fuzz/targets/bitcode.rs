//! Bitcode is read or refused, whole and as a library.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = wavec_ir::Bitcode::open(bytes) else { return };
    for text in [file.list(), file.list_wanted(|name| name.len() % 2 == 0)].into_iter().flatten() {
        _ = wavec_ir::parse(&text).and_then(|module| wavec_ir::verify(&module));
    }
});
