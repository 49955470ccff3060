//! The assembly syntax of single instructions, as LLVM spells it.

mod immediate;
pub mod names;
pub mod order;
mod print;

pub use print::register_name;

/// Whether an operand spelled like this is a register or a keyword on some processor.
pub fn is_register_name(name: &str) -> bool {
    let stem = name.trim_end_matches(".l").trim_end_matches(".h");
    let bank = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let pair = name.trim_end_matches("_lo").trim_end_matches("_hi");
    let is_named = |isa| {
        names::REGISTER_PAIRS.number(pair, isa).is_some()
            || names::special_register(name, isa).is_some()
    };
    bank != stem && matches!(bank, "s" | "v" | "a" | "acc" | "ttmp")
        || name == "off"
        || wavec_target::Isa::ALL.into_iter().any(is_named)
}
