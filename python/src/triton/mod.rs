//! The four C functions through which Triton loads a back end, from the library that
//! `TRITON_AMD_CODEGEN_PATH` names. They live in the extension module, so the wheel holds wavec once.
//!
//! This file only crosses the boundary. Each pointer must be null, or valid as Triton declares it.

#![allow(unsafe_code)]

mod job;

use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

const ABI_VERSION: u32 = 1;

#[repr(C)]
struct CodegenOptions {
    abi_version: u32,
    triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    abi: *const c_char,
    flags: *const c_char,
    disabled_passes: *const c_char,
    enable_fp_fusion: u8,
    disable_optimization: u8,
    canonicalize_gep: u8,
    dump_ir: u8,
    enable_timing: u8,
}

unsafe fn text<'a>(pointer: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller's string is null or ends in a zero byte.
    if pointer.is_null() { "".into() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy() }
}

unsafe fn bytes<'a>(pointer: *const u8, size: usize) -> Result<&'a [u8], String> {
    let is_possible = !pointer.is_null() && isize::try_from(size).is_ok();
    // SAFETY: the caller's pointer is null or has that many bytes.
    let bytes = is_possible.then(|| unsafe { std::slice::from_raw_parts(pointer, size) });
    bytes.ok_or_else(|| "the input is null".into())
}

/// A copy with a zero byte after it, for `triton_amdgpu_free`. Null if there is no memory.
fn hand_over(bytes: &[u8]) -> *mut c_void {
    // SAFETY: the copy fits the new allocation, which nothing else refers to.
    unsafe {
        let copy = libc::calloc(bytes.len() + 1, 1);
        if !copy.is_null() {
            copy.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        copy
    }
}

/// Does one job with no panic leaving it, and gives the status.
fn answer(
    (output, size): (Option<&mut *mut c_void>, Option<&mut usize>),
    error: Option<&mut *mut c_void>,
    job: impl FnOnce() -> Result<Vec<u8>, String>,
) -> c_int {
    let result = panic::catch_unwind(AssertUnwindSafe(job));
    let message = match (result.unwrap_or_else(|_| Err("internal error".into())), output, size) {
        (Ok(bytes), Some(output), Some(size)) => {
            (*output, *size) = (hand_over(&bytes), bytes.len());
            return c_int::from(output.is_null());
        }
        (Ok(_), ..) => "there is no place for the output".into(),
        (Err(message), ..) => message,
    };
    error.into_iter().for_each(|error| *error = hand_over(message.as_bytes()));
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn triton_amdgpu_compile(
    ir: *const u8,
    ir_size: usize,
    options: *const CodegenOptions,
    assembly: Option<&mut *mut c_void>,
    assembly_size: Option<&mut usize>,
    error: Option<&mut *mut c_void>,
) -> c_int {
    // SAFETY: every version of the options starts with its number, and the rest is read only if
    // that is ours.
    answer((assembly, assembly_size), error, || unsafe {
        let version = *options.cast::<u32>().as_ref().ok_or("the options are null")?;
        if version != ABI_VERSION {
            return Err(format!("Triton asks for ABI version {version}; wavec has {ABI_VERSION}"));
        }
        let options = &*options;
        let request = job::Request {
            triple: &text(options.triple),
            processor: &text(options.processor),
            features: &text(options.features),
            abi: &text(options.abi),
            flags: &text(options.flags),
            fuses: options.enable_fp_fusion != 0,
            optimizes: options.disable_optimization == 0,
        };
        request.compile(bytes(ir, ir_size)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn triton_amdgpu_assemble(
    source: *const u8,
    source_size: usize,
    _triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    object: Option<&mut *mut c_void>,
    object_size: Option<&mut usize>,
    error: Option<&mut *mut c_void>,
) -> c_int {
    // SAFETY: the pointers are the caller's, unchanged.
    answer((object, object_size), error, || unsafe {
        job::assemble(bytes(source, source_size)?, &text(processor), &text(features))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn triton_amdgpu_free(pointer: *mut c_void) {
    // SAFETY: it is null or came from `hand_over`.
    unsafe { libc::free(pointer) }
}

/// Triton's cache is keyed by this, so it must differ between any two builds.
#[unsafe(no_mangle)]
extern "C" fn triton_amdgpu_revision() -> *const c_char {
    static REVISION: LazyLock<CString> = LazyLock::new(|| {
        // SAFETY: the address is in this library, so `dladdr` gives its name, which stays valid.
        let path = unsafe {
            let mut library: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(hand_over as *const c_void, &mut library);
            OsStr::from_bytes(CStr::from_ptr(library.dli_fname).to_bytes())
        };
        let mut build = DefaultHasher::new();
        build.write(&std::fs::read(path).unwrap_or_default());
        let revision = format!("wavec-{}-{:016x}", env!("CARGO_PKG_VERSION"), build.finish());
        CString::new(revision).unwrap_or_default()
    });
    REVISION.as_ptr()
}
