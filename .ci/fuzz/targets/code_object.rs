//! A code object is loaded, checked and disassembled, or refused.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = wavec_sim::Simulator::load(bytes);
    _ = wavec_sim::check(bytes);
    _ = wavec_mc::disassembly::code_object(bytes);
});
