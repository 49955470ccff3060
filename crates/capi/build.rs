//! Gives the shared library its SONAME on ELF systems.

fn main() {
    let is = |key, value| std::env::var(key).is_ok_and(|it| it == value);
    if is("CARGO_CFG_TARGET_FAMILY", "unix") && !is("CARGO_CFG_TARGET_VENDOR", "apple") {
        let major = env!("CARGO_PKG_VERSION_MAJOR");
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libwavec.so.{major}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
