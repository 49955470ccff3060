//! Prints the immediates that have a syntax of their own.

use std::fmt::{Formatter, Result};

use wavec_target::wait::{Counter, Wait};
use wavec_target::{Generation, Immediate, Subtarget};

use super::names::*;

/// Small numbers in decimal, and the others in hexadecimal.
pub fn print_number(f: &mut Formatter, value: u16, limit: u16) -> Result {
    if value <= limit { write!(f, "{value}") } else { write!(f, "{value:#x}") }
}

pub fn print(f: &mut Formatter, kind: Immediate, imm: u16, subtarget: &Subtarget) -> Result {
    match kind {
        Immediate::Hex => write!(f, "{imm:#x}"),
        Immediate::Decimal | Immediate::Probe | Immediate::Prefetch => print_number(f, imm, 64),
        Immediate::Waitcnt => {
            let wait = Wait::from_waitcnt(imm, subtarget);
            let counters =
                [("vmcnt", Counter::Load), ("expcnt", Counter::Export), ("lgkmcnt", Counter::Lds)];
            let field = |(name, counter): (_, Counter)| {
                (name, wait[counter].into(), counter.max(subtarget).into())
            };
            print_counters(f, "", &counters.map(field))
        }
        Immediate::Depctr if imm & if subtarget.has_hold_counter() { 0x60 } else { 0xe0 } != 0 => {
            write!(f, "{imm:#x}")
        }
        Immediate::Depctr => {
            let field = |&(name, at, width): &(_, u16, u16)| {
                (name, imm >> at & ((1 << width) - 1), (1 << width) - 1)
            };
            let fields: Vec<_> = dependency_counters(subtarget).iter().map(field).collect();
            print_counters(f, "depctr_", &fields)
        }
        Immediate::Delay => print_delay(f, imm),
        Immediate::Hwreg => {
            let (number, offset, width) = (imm & 63, imm >> 6 & 31, (imm >> 11) + 1);
            match HARDWARE_REGISTERS.name(number, subtarget.isa()) {
                Some(name) => write!(f, "hwreg(HW_REG_{name}"),
                None => write!(f, "hwreg({number}"),
            }?;
            if (offset, width) == (0, 32) {
                write!(f, ")")
            } else {
                write!(f, ", {offset}, {width})")
            }
        }
        Immediate::Sendmsg => print_message(f, imm, subtarget),
        Immediate::GprIndex if imm > 15 => write!(f, "{imm:#x}"),
        Immediate::GprIndex => {
            let set = (0..4).filter(|bit| imm >> bit & 1 != 0).map(|bit| INDEXED_OPERANDS[bit]);
            write!(f, "gpr_idx({})", set.collect::<Vec<_>>().join(","))
        }
        Immediate::Version => print_version(f, imm),
        Immediate::Attribute => {
            write!(f, "attr{}.{}", imm >> 2 & 63, ["x", "y", "z", "w"][usize::from(imm & 3)])
        }
        Immediate::ExportTarget => f.write_str(&export_target(imm, subtarget)),
        _ => write!(f, "{imm}"),
    }
}

/// Prints the counters (name, value, largest value) that ask for a wait, or all if none does.
fn print_counters(f: &mut Formatter, prefix: &str, counters: &[(&str, u16, u16)]) -> Result {
    let is_idle = counters.iter().all(|&(_, value, max)| value >= max);
    let mut separator = "";
    for &(name, value, max) in counters.iter().filter(|counter| is_idle || counter.1 < counter.2) {
        write!(f, "{separator}{prefix}{name}({})", value.min(max))?;
        separator = " ";
    }
    Ok(())
}

fn print_delay(f: &mut Formatter, imm: u16) -> Result {
    let fields = DELAY_FIELDS.map(|(name, at, width, values)| {
        let index = usize::from(imm >> at & ((1 << width) - 1));
        (name, index, values.get(index))
    });
    if imm == 0 || imm >> 11 != 0 || fields.iter().any(|field| field.2.is_none()) {
        return write!(f, "{imm}");
    }
    let mut separator = "";
    for (name, _, value) in fields.into_iter().filter(|field| field.1 != 0) {
        write!(f, "{separator}{name}({})", value.unwrap_or(&""))?;
        separator = " | ";
    }
    Ok(())
}

fn print_message(f: &mut Formatter, imm: u16, subtarget: &Subtarget) -> Result {
    let isa = subtarget.isa();
    let (message, operation, stream) = match subtarget.generation() >= Generation::Gfx11 {
        true => (imm & 0xff, 0, 0),
        false => (imm & 15, imm >> 4 & 7, imm >> 8 & 3),
    };
    if imm != message | operation << 4 | stream << 8 {
        return write!(f, "{imm}");
    }
    let has_operations = MESSAGE_OPERATIONS.name(message | 0x10, isa).is_some();
    match (MESSAGES.name(message, isa), MESSAGE_OPERATIONS.name(imm & 0x7f, isa)) {
        (Some(name), _) if !has_operations && imm == message => write!(f, "sendmsg(MSG_{name})"),
        (Some(name), Some(action)) if message != 15 && operation != 0 => {
            write!(f, "sendmsg(MSG_{name}, {action}, {stream})")
        }
        (Some(name), Some(action)) if stream == 0 => write!(f, "sendmsg(MSG_{name}, {action})"),
        _ => write!(f, "sendmsg({message}, {operation}, {stream})"),
    }
}

fn print_version(f: &mut Formatter, imm: u16) -> Result {
    if imm & 0x1f00 != 0 {
        return write!(f, "{imm:#x}");
    }
    let named = VERSIONS.iter().find(|version| version.0 == imm & 0xff);
    let mut text = named.map_or_else(|| (imm & 0xff).to_string(), |version| version.1.into());
    for (_, name) in VERSIONS[4..].iter().filter(|bit| imm & bit.0 != 0) {
        text =
            if text.contains('|') { format!("({text})|{name}") } else { format!("{text}|{name}") };
    }
    f.write_str(&text)
}

/// Prints the pattern of `ds_swizzle_b32`.
pub fn print_swizzle(f: &mut Formatter, pattern: u16, subtarget: &Subtarget) -> Result {
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let has_rotate = subtarget.generation() >= Generation::Gfx9;
    match pattern >> 8 {
        0xe0 if has_rotate && pattern & 0xe0 == 0 => write!(f, "swizzle(FFT,{and})"),
        0xc0..0xc8 if has_rotate && and == 0 => write!(f, "swizzle(ROTATE,{},{or})", xor & 1),
        0x81.. => write!(f, "{pattern}"),
        0x80 => {
            let [a, b, c, d] = [0, 2, 4, 6].map(|at| pattern >> at & 3);
            write!(f, "swizzle(QUAD_PERM,{a},{b},{c},{d})")
        }
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => write!(f, "swizzle(SWAP,{xor})"),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => {
            write!(f, "swizzle(REVERSE,{})", xor + 1)
        }
        _ if xor == 0 && and < 31 && (32 - and).is_power_of_two() && or < 32 - and => {
            write!(f, "swizzle(BROADCAST,{},{or})", 32 - and)
        }
        _ if or & and != 0 || xor & !and != 0 => write!(f, "{pattern}"),
        _ => {
            // What becomes of a clear and of a set bit of the lane number.
            let (clear, set) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u16| {
                ['0', 'p', 'i', '1'][usize::from((clear >> bit & 1) << 1 | set >> bit & 1)]
            };
            write!(f, "swizzle(BITMASK_PERM,\"{}\")", (0..5).rev().map(letter).collect::<String>())
        }
    }
}

/// Prints a typed buffer's format with its leading space, unless it is the default.
pub fn print_buffer_format(f: &mut Formatter, format: u16, subtarget: &Subtarget) -> Result {
    let (format, numbers) = (usize::from(format), number_formats(subtarget));
    if subtarget.is_rdna() {
        return match format.checked_sub(1).map(|index| unified_formats(subtarget).nth(index)) {
            None => write!(f, " format:[BUF_FMT_INVALID]"),
            Some(None) => write!(f, " format:{format}"),
            Some(Some((1, 0))) => Ok(()),
            Some(Some((data, number))) => {
                write!(f, " format:[BUF_FMT_{}_{}]", DATA_FORMATS[data], numbers[number])
            }
        };
    }
    let (data, number) = (DATA_FORMATS[format & 15], numbers[format >> 4 & 7]);
    match (format & 15, format >> 4) {
        (1, 0) => Ok(()),
        (1, _) => write!(f, " format:[BUF_NUM_FORMAT_{number}]"),
        (_, 0) => write!(f, " format:[BUF_DATA_FORMAT_{data}]"),
        _ => write!(f, " format:[BUF_DATA_FORMAT_{data},BUF_NUM_FORMAT_{number}]"),
    }
}
