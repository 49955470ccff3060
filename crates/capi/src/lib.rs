//! The C interface. `include/wavec.h` documents each function.
//!
//! This file only crosses the boundary. Every function needs the same of its caller: each pointer
//! is null, or is valid for what the header says it is.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod job;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use job::{Input, Options, Outcome};

unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's string is null or ends in a zero byte.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

unsafe fn bytes<'a>(pointer: *const u8, size: usize) -> Option<&'a [u8]> {
    let is_possible = !pointer.is_null() && isize::try_from(size).is_ok();
    // SAFETY: the caller's pointer is null or has that many bytes.
    is_possible.then(|| unsafe { std::slice::from_raw_parts(pointer, size) })
}

/// Does one job, with no panic leaving it and nothing printed.
fn run(
    input: Option<&[u8]>,
    options: Option<&Options>,
    job: fn(&Options, &[u8]) -> Result<Outcome, String>,
) -> Box<Outcome> {
    // The hook belongs to this library's own copy of Rust's runtime.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    let defaults = Options::default();
    let options = options.unwrap_or(&defaults);
    let result = match (&options.fault, input) {
        (Some(fault), _) => Err(format!("error: {fault}")),
        (_, None) => Err("error: the input is null".into()),
        (_, Some(input)) => panic::catch_unwind(AssertUnwindSafe(|| job(options, input)))
            .unwrap_or_else(|_| Err("error: internal error".into())),
    };
    Box::new(result.unwrap_or_else(|message| Outcome::failure(&message)))
}

fn add(options: Option<&mut Options>, name: &str, bytes: Option<&[u8]>, is_library: bool) -> bool {
    let Some(options) = options else { return false };
    match bytes {
        Some(bytes) => options.add(Input { name: name.into(), bytes: bytes.into(), is_library }),
        None => _ = options.fault.get_or_insert(format!("the input '{name}' is null")),
    }
    bytes.is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_options_new() -> Box<Options> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_options_free(_options: Option<Box<Options>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavec_options_set(
    options: Option<&mut Options>,
    key: *const c_char,
    value: *const c_char,
) -> bool {
    let Some(options) = options else { return false };
    let (key, value) = unsafe { (text(key).unwrap_or_default(), text(value)) };
    let is_set = value.as_ref().and_then(|value| options.set(&key, value)).is_some();
    if !is_set {
        let value = value.unwrap_or("null".into());
        options.fault.get_or_insert(format!("the option '{key}' cannot be set to '{value}'"));
    }
    is_set
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavec_options_add_module(
    options: Option<&mut Options>,
    name: *const c_char,
    pointer: *const u8,
    size: usize,
) -> bool {
    unsafe { add(options, &text(name).unwrap_or("module".into()), bytes(pointer, size), false) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavec_options_add_library(
    options: Option<&mut Options>,
    name: *const c_char,
    pointer: *const u8,
    size: usize,
) -> bool {
    unsafe { add(options, &text(name).unwrap_or("library".into()), bytes(pointer, size), true) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavec_compile(
    ir: *const u8,
    size: usize,
    options: Option<&Options>,
) -> Box<Outcome> {
    run(unsafe { bytes(ir, size) }, options, Options::compile)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavec_assemble(
    text: *const u8,
    size: usize,
    options: Option<&Options>,
) -> Box<Outcome> {
    run(unsafe { bytes(text, size) }, options, Options::assemble)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavec_disassemble(object: *const u8, size: usize) -> Box<Outcome> {
    run(unsafe { bytes(object, size) }, None, Options::disassemble)
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_result_ok(result: Option<&Outcome>) -> bool {
    result.is_some_and(|result| !result.bytes.is_empty())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_result_bytes(result: Option<&Outcome>) -> *const u8 {
    result.filter(|it| !it.bytes.is_empty()).map_or(std::ptr::null(), |it| it.bytes.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_result_size(result: Option<&Outcome>) -> usize {
    result.map_or(0, |result| result.bytes.len().saturating_sub(1))
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_result_diagnostics(result: Option<&Outcome>) -> *const c_char {
    result.map_or(c"", |result| &result.diagnostics).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_result_report(result: Option<&Outcome>) -> *const c_char {
    result.map_or(c"", |result| result.report()).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavec_result_free(_result: Option<Box<Outcome>>) {}
