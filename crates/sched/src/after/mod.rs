//! The passes between register allocation and emission.
//!
//! They need every operand in a register, and no pseudo-instruction but `p_startpgm`, branches,
//! fences, scheduling barriers, symbol addresses, traps, calls, returns and inline assembly. They keep
//! only the linear CFG. They leave real instructions, a branch's target block in `mods.control`,
//! and `p_inline_asm`.

mod blocks;
mod branches;
mod clauses;
mod compares;
mod delays;
mod edges;
mod edits;
mod exec;
mod expand;
mod flow;
mod forced_waits;
mod hazards;
mod moves;
mod ordering;
mod pair;
mod registers;
mod release;
mod shifts;
mod shrink;
mod traps;
mod waits;

use wavec_mir::Function;

pub use expand::SymbolPart;
pub use forced_waits::run as force_waits;
pub use registers::Usage;

/// A pass, and whether correct code can do without it.
pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Function),
    pub is_optional: bool,
}

const fn required(name: &'static str, run: fn(&mut Function)) -> Pass {
    Pass { name, run, is_optional: false }
}

const fn optional(name: &'static str, run: fn(&mut Function)) -> Pass {
    Pass { name, run, is_optional: true }
}

/// In order. Once waits are placed nothing moves, and once hazards are mended nothing is removed.
pub const PASSES: [Pass; 17] = [
    required("expand", expand::run),
    optional("exec", exec::run),
    optional("edges", edges::run),
    optional("blocks", blocks::run),
    optional("compares", compares::run),
    optional("moves", moves::run),
    required("traps", traps::run),
    required("shifts", shifts::run),
    required("ordering", ordering::run),
    optional("shrink", shrink::run),
    optional("pair", pair::run),
    required("waits", waits::run),
    optional("release", release::run),
    required("hazards", hazards::run),
    required("branches", branches::run),
    optional("clauses", clauses::run),
    optional("delays", delays::run),
];

/// Runs every pass.
pub fn finish(function: &mut Function) {
    PASSES.iter().for_each(|pass| (pass.run)(function));
}
