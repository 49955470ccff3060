//! Assembly is assembled or refused. The length chooses the processor.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let processor = ["gfx1100", "gfx942", "gfx1200", "gfx803"][bytes.len() % 4];
    let subtarget = wavec_target::Subtarget::new(processor, "").unwrap();
    let text = String::from_utf8_lossy(bytes);
    let assembly = wavec_mc::asm::assemble(&text, subtarget, 6, wavec_mc::asm::Echo::Encodings);
    if assembly.faults.is_empty() && assembly.unresolved.is_empty() {
        _ = (assembly.object.relocatable(), assembly.object.loadable());
    }
});
