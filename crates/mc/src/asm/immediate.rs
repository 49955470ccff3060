//! Reads the immediates that have a syntax of their own.

use wavec_target::wait::{Counter, Wait};
use wavec_target::{Generation, Immediate};

use super::expression::Symbols;
use super::lexer::{Cursor, Kind, Parsed, fault};
use crate::syntax::names::*;

pub struct Reader<'r, 't, 'a> {
    pub cursor: &'r mut Cursor<'t, 'a>,
    pub symbols: &'r mut Symbols,
}

impl Reader<'_, '_, '_> {
    /// A number from `low` to `high`, as 16 bits.
    pub fn small(&mut self, low: i64, high: i64) -> Parsed<u16> {
        Ok(self.symbols.bounded(self.cursor, low, high)? as u16)
    }

    /// The same, after a comma.
    fn next_small(&mut self, low: i64, high: i64) -> Parsed<u16> {
        self.cursor.expect(",")?;
        self.small(low, high)
    }

    /// A list in brackets of `least` to `most` numbers of `width` bits, packed from the lowest bits up.
    pub fn list(&mut self, least: u32, most: u32, width: u32) -> Parsed<u32> {
        self.cursor.expect("[")?;
        let mut packed = 0;
        for index in 0..most {
            if index >= least && self.cursor.peek().text == "]" {
                break;
            }
            if index > 0 {
                self.cursor.expect(",")?;
            }
            packed |= u32::from(self.small(0, (1 << width) - 1)?) << (width * index);
        }
        self.cursor.expect("]").map(|()| packed)
    }

    pub fn immediate(&mut self, kind: Immediate) -> Parsed<u16> {
        let is_named = self.cursor.peek().kind == Kind::Name && self.cursor.ahead(1).text == "(";
        let subtarget = self.symbols.subtarget;
        match kind {
            Immediate::Waitcnt if is_named => self.waitcnt(),
            Immediate::Depctr if is_named => self.dependency_counters(),
            Immediate::Delay if is_named => self.delay(),
            Immediate::Hwreg if self.cursor.eat_call("hwreg") => {
                self.closed(Self::hardware_register)
            }
            Immediate::Sendmsg if self.cursor.eat_call("sendmsg") => self.closed(Self::message),
            Immediate::GprIndex if self.cursor.eat_call("gpr_idx") => {
                self.closed(Self::indexed_operands)
            }
            Immediate::GprIndex => self.small(0, 15),
            Immediate::Attribute => self.cursor.keyword("an attribute such as `attr0.x`", |text| {
                let (number, channel) = text.strip_prefix("attr")?.split_once('.')?;
                let channel = ["x", "y", "z", "w"].iter().position(|&name| name == channel)?;
                Some(
                    number.parse::<u16>().ok().filter(|&number| number < 64)? << 2 | channel as u16,
                )
            }),
            Immediate::ExportTarget => {
                self.cursor.keyword("an export target of this processor", |text| {
                    (0..64).find(|&number| export_target(number, &subtarget) == text)
                })
            }
            Immediate::Version => {
                for (value, name) in VERSIONS {
                    let index = self.symbols.named(name) as usize;
                    self.symbols.entries[index].symbol.place =
                        crate::elf::Place::Absolute(value.into());
                }
                self.small(0, 0xffff)
            }
            _ => self.small(-0x8000, 0xffff),
        }
    }

    fn closed(&mut self, read: fn(&mut Self) -> Parsed<u16>) -> Parsed<u16> {
        let value = read(self)?;
        self.cursor.expect(")").map(|()| value)
    }

    /// Reads `name(...)` entries to the end of the line.
    fn entries(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        loop {
            read(self)?;
            self.cursor.expect(")")?;
            if !["&", ",", "|"].iter().any(|joiner| self.cursor.eat(joiner))
                && self.cursor.is_at_end()
            {
                return Ok(());
            }
        }
    }

    fn waitcnt(&mut self) -> Parsed<u16> {
        let (mut wait, subtarget) = (Wait::NONE, self.symbols.subtarget);
        self.entries(|this| {
            let names = ["vmcnt", "expcnt", "lgkmcnt", "vmcnt_sat", "expcnt_sat", "lgkmcnt_sat"];
            let index = usize::from(this.cursor.one_of("`vmcnt`, `expcnt` or `lgkmcnt`", &names)?);
            let counter = [Counter::Load, Counter::Export, Counter::Lds][index % 3];
            let max = i64::from(counter.max(&subtarget));
            this.cursor.expect("(")?;
            wait[counter] = this
                .symbols
                .bounded(this.cursor, 0, if index < 3 { max } else { i64::MAX })?
                .min(max) as u8;
            Ok(())
        })?;
        Ok(wait.waitcnt(&subtarget))
    }

    fn dependency_counters(&mut self) -> Parsed<u16> {
        let counters = dependency_counters(&self.symbols.subtarget);
        let mut imm = counters.iter().map(|&(_, at, width)| ((1 << width) - 1) << at).sum::<u16>();
        self.entries(|this| {
            let (_, at, width) = this.cursor.keyword("a `depctr_` counter", |text| {
                counters.iter().copied().find(|row| text.strip_prefix("depctr_") == Some(row.0))
            })?;
            this.cursor.expect("(")?;
            imm = imm & !(((1 << width) - 1) << at) | this.small(0, (1 << width) - 1)? << at;
            Ok(())
        })?;
        Ok(imm)
    }

    fn delay(&mut self) -> Parsed<u16> {
        let mut imm = 0;
        self.entries(|this| {
            let what = "`instid0`, `instskip` or `instid1`";
            let (_, at, _, values) = this
                .cursor
                .keyword(what, |text| DELAY_FIELDS.into_iter().find(|row| row.0 == text))?;
            this.cursor.expect("(")?;
            imm |= this.cursor.one_of("a value of this field", values)? << at;
            Ok(())
        })?;
        Ok(imm)
    }

    /// A number up to `max`, or `prefix` and one of `names`.
    fn named(&mut self, prefix: &str, names: &Names, max: i64) -> Parsed<u16> {
        let isa = self.symbols.subtarget.isa();
        match self.cursor.peek().text.strip_prefix(prefix) {
            Some(name) => {
                self.cursor.keyword("a name that this processor has", |_| names.number(name, isa))
            }
            None => self.small(0, max),
        }
    }

    fn hardware_register(&mut self) -> Parsed<u16> {
        let number = self.named("HW_REG_", &HARDWARE_REGISTERS, 63)?;
        let has_field = self.cursor.peek().text == ",";
        let (offset, width) =
            if has_field { (self.next_small(0, 31)?, self.next_small(1, 32)?) } else { (0, 32) };
        Ok(number | offset << 6 | (width - 1) << 11)
    }

    fn message(&mut self) -> Parsed<u16> {
        let subtarget = self.symbols.subtarget;
        let has_operations = subtarget.generation() < Generation::Gfx11;
        let most = |max: i64| if has_operations { max } else { 0 };
        let mut imm = self.named("MSG_", &MESSAGES, if has_operations { 15 } else { 255 })?;
        if self.cursor.eat(",") {
            let name = self.cursor.peek().text;
            let named = (0..8).find(|operation| {
                MESSAGE_OPERATIONS.name(imm | operation << 4, subtarget.isa()) == Some(name)
            });
            imm |= named
                .filter(|_| self.cursor.eat(name))
                .map_or_else(|| self.small(0, most(7)), Ok)?
                << 4;
        }
        if self.cursor.eat(",") {
            imm |= self.small(0, most(3))? << 8;
        }
        Ok(imm)
    }

    fn indexed_operands(&mut self) -> Parsed<u16> {
        let mut imm = 0;
        while if imm == 0 { self.cursor.peek().text != ")" } else { self.cursor.eat(",") } {
            imm |= 1 << self.cursor.one_of("`SRC0`, `SRC1`, `SRC2` or `DST`", &INDEXED_OPERANDS)?;
        }
        Ok(imm)
    }

    /// The offset of `ds_swizzle_b32`.
    pub fn swizzle(&mut self) -> Parsed<u16> {
        if self.cursor.eat_call("swizzle") {
            self.closed(Self::swizzle_pattern)
        } else {
            self.small(0, 0xffff)
        }
    }

    fn swizzle_pattern(&mut self) -> Parsed<u16> {
        let modes = ["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE", "FFT", "ROTATE"];
        let count = if self.symbols.subtarget.generation() >= Generation::Gfx9 { 7 } else { 5 };
        let masks = |and: u16, or: u16, xor: u16| and | or << 5 | xor << 10;
        match modes
            [usize::from(self.cursor.one_of("a swizzle mode of this processor", &modes[..count])?)]
        {
            "QUAD_PERM" => (0..4).try_fold(0x8000, |pattern, lane| {
                Ok(pattern | self.next_small(0, 3)? << (2 * lane))
            }),
            "BITMASK_PERM" => {
                self.cursor.expect(",")?;
                self.cursor.keyword("five of `0`, `1`, `p` and `i` in quotes", |text| {
                    let letters = text
                        .strip_prefix('"')?
                        .strip_suffix('"')
                        .filter(|letters| letters.len() == 5)?;
                    let effects = [masks(0, 0, 0), masks(0, 1, 0), masks(1, 0, 0), masks(1, 0, 1)];
                    letters.chars().try_fold(0, |pattern, letter| {
                        Some(pattern << 1 | effects["01pi".find(letter)?])
                    })
                })
            }
            "BROADCAST" => {
                let size = self.group_size(2, 32)?;
                Ok(masks(32 - size, self.next_small(0, i64::from(size) - 1)?, 0))
            }
            "SWAP" => Ok(masks(31, 0, self.group_size(1, 16)?)),
            "REVERSE" => Ok(masks(31, 0, self.group_size(2, 32)? - 1)),
            "FFT" => Ok(0xe000 | self.next_small(0, 31)?),
            _ => Ok(0xc000 | self.next_small(0, 1)? << 10 | self.next_small(0, 31)? << 5),
        }
    }

    fn group_size(&mut self, low: i64, high: i64) -> Parsed<u16> {
        let (start, size) = (self.cursor.ahead(1).start, self.next_small(low, high)?);
        if size.is_power_of_two() {
            Ok(size)
        } else {
            fault(self.cursor.span_from(start), "the size must be a power of two")
        }
    }

    /// What follows `format:` in a typed buffer access.
    pub fn buffer_format(&mut self) -> Parsed<u16> {
        if !self.cursor.eat("[") {
            return self.small(0, 127);
        }
        let (subtarget, start) = (self.symbols.subtarget, self.cursor.peek().start);
        let (mut data, mut number) = (1, 0);
        loop {
            let position =
                |names: &[&str], name: &str| names.iter().position(|&known| known == name);
            (data, number) = self.cursor.keyword("a buffer format", |text| {
                match text.strip_prefix("BUF_FMT_") {
                    Some("INVALID") if subtarget.is_rdna() => Some((0, 0)),
                    Some(both) if subtarget.is_rdna() => {
                        let (data, number) = both.rsplit_once('_')?;
                        position(&DATA_FORMATS, data)
                            .zip(position(&number_formats(&subtarget), number))
                    }
                    _ => match text.strip_prefix("BUF_DATA_FORMAT_") {
                        Some(name) => Some((position(&DATA_FORMATS, name)?, number)),
                        None => Some((
                            data,
                            position(
                                &number_formats(&subtarget),
                                text.strip_prefix("BUF_NUM_FORMAT_")?,
                            )?,
                        )),
                    },
                }
            })?;
            if !self.cursor.eat(",") {
                break;
            }
        }
        let format = match subtarget.is_rdna() && (data, number) != (0, 0) {
            true => unified_formats(&subtarget)
                .position(|format| format == (data, number))
                .map(|index| index + 1),
            false => Some(data | number << 4),
        };
        let Some(format) = format else {
            return fault(self.cursor.span_from(start), "this processor lacks the format");
        };
        self.cursor.expect("]").map(|()| format as u16)
    }
}
