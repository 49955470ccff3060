//! Text is read or refused, and what passes the verifier can be linked.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = wavec_ir::parse(&wavec_ir::decode_text(bytes)) else { return };
    let was_valid = wavec_ir::verify(&module).is_ok();
    if let Ok(linked) =
        wavec_ir::link(&[wavec_ir::Unit { module, is_library: false, first_loc: 0 }])
    {
        assert!(wavec_ir::verify(&linked).is_ok() || !was_valid);
    }
});
