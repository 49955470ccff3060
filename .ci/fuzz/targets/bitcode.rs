//! Bitcode is read or refused, whole and as a library.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = wavec_ir::Bitcode::open(bytes) else { return };
    let wanted: [wavec_ir::Wanted; 2] = [None, Some(&|name| name.len() % 2 == 0)];
    for wanted in wanted {
        let module = file.outline(wanted).and_then(wavec_ir::Outline::read);
        if let Err(error) = module.and_then(|module| wavec_ir::verify(&module)) {
            wavec_ir::Source::of_part(bytes, wanted).line_column(error.loc);
        }
    }
});
