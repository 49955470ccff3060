//! A launch file is refused, or can be written and read again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(file) = wavec_sim::LaunchFile::parse(&String::from_utf8_lossy(bytes)) {
        let again = wavec_sim::LaunchFile::parse(&file.to_json().unwrap()).unwrap();
        assert_eq!(again.launches.len(), file.launches.len());
    }
});
