//! The instructions that hardware only approximates.
//!
//! They give the nearest value unless perturbed. Perturbed, an inexact f32 result is either of the
//! two values within 1 ulp of the true one, and an f64 result is within the documented 2^29 ulp.
//! The choice depends on the seed and the operand alone, as a circuit's would.

use std::f64::consts::TAU;

use super::{Lane, Name, Operation, Settings};
use crate::float::{Format, Rounding};
use crate::{low_mask, scramble};

fn approximate(x: &Lane<'_>, function: fn(f64) -> f64) -> u64 {
    let format = x.format();
    // The f32 forms know no denormals.
    let flush = |bits| if format == Format::F32 { format.flush(bits) } else { bits };
    let exact = function(format.value(flush(x.flushed(0))));
    let nearest = format.nearest(exact);
    let Some(noise) = x.settings.perturb.map(|seed| scramble(scramble(seed) ^ x.a)) else {
        return flush(nearest);
    };
    flush(match format {
        Format::F32 if (exact as f32).is_normal() => {
            format.round(exact, if noise & 1 == 0 { Rounding::Up } else { Rounding::Down })
        }
        Format::F64 if exact.is_normal() && nearest & low_mask(52) != 0 => {
            nearest ^ noise & low_mask(29)
        }
        _ => nearest,
    })
}

/// Newton's iteration cannot mend the reciprocal of a significand of all ones. The hardware's
/// division sequence is correctly rounded, so that one must be the nearest.
fn reciprocal(x: &Lane<'_>) -> u64 {
    let is_all_ones = !x.a & low_mask(x.format().fraction_bits.into()) == 0;
    let settings = Settings { perturb: x.settings.perturb.filter(|_| !is_all_ones), ..*x.settings };
    approximate(&Lane { settings: &settings, ..*x }, f64::recip)
}

fn reciprocal_root(x: &Lane<'_>) -> u64 {
    approximate(x, |x| x.sqrt().recip())
}

fn at_most_largest(x: &Lane<'_>, bits: u64) -> u64 {
    bits - u64::from(x.format().value(bits).is_infinite())
}

fn zero_for_infinity(x: &Lane<'_>, bits: u64) -> u64 {
    if x.format().value(bits).is_infinite() { bits ^ x.format().infinity() } else { bits }
}

/// The sine of `turns` whole turns, exact at every quarter turn.
fn sine(turns: f64) -> f64 {
    let reduced = turns - turns.round();
    let folded = if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced };
    if turns == 0.0 { turns } else { (folded * TAU).sin() }
}

pub(super) fn lookup(name: Name<'_>) -> Option<Operation> {
    Some(match name.stem.strip_prefix("s_").unwrap_or(name.stem) {
        "rcp" | "rcp_iflag" => name.op(1, reciprocal),
        "rsq" => name.op(1, reciprocal_root),
        "rcp_clamp" => name.op(1, |x| at_most_largest(x, reciprocal(x))),
        "rcp_legacy" => name.op(1, |x| zero_for_infinity(x, reciprocal(x))),
        "rsq_clamp" => name.op(1, |x| at_most_largest(x, reciprocal_root(x))),
        "rsq_legacy" => name.op(1, |x| zero_for_infinity(x, reciprocal_root(x))),
        "log_clamp" => name.op(1, |x| at_most_largest(x, approximate(x, f64::log2))),
        "sqrt" => name.op(1, |x| approximate(x, f64::sqrt)),
        "exp" | "exp_legacy" => name.op(1, |x| approximate(x, f64::exp2)),
        "log" | "log_legacy" => name.op(1, |x| approximate(x, f64::log2)),
        "sin" => name.op(1, |x| x.format().nearest(sine(x.float(0)))),
        "cos" => name.op(1, |x| x.format().nearest(sine(0.25 - x.float(0).fract().abs()))),
        _ => return None,
    })
}
