//! Reads the text form that `print.rs` describes. A `;` starts a comment. Everything on a function's
//! first line after the processor, and on a block's after its name, may be left out.

use std::str::FromStr;

use wavec_target::access::{Access, AddressSpace, AliasClass, Ordering, Scope};
use wavec_target::{Bank, Cache, Form, Modifiers, Opcode, PhysReg, Subtarget, Switches};

use crate::*;

/// The most temporaries that a text may number.
const MAX_TEMPS: u32 = 1 << 24;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// The byte at which the faulty line's text starts.
    pub offset: u32,
    pub message: String,
}

type Result<T> = std::result::Result<T, String>;

fn invalid<T>(what: &str, word: &str) -> Result<T> {
    Err(format!("'{word}' is not {what}"))
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().or_else(|_| invalid("a number in range", word))
}

/// The member of `all` whose name is `word`, in any case.
fn named<T: std::fmt::Debug + Copy>(all: &[T], word: &str) -> Option<T> {
    all.iter().copied().find(|it| format!("{it:?}").eq_ignore_ascii_case(word))
}

fn register(word: &str) -> Result<PhysReg> {
    use PhysReg as R;
    let (name, byte) = word.split_once(".b").unwrap_or((word, "0"));
    let numbered = || {
        let bank = [Bank::Scalar, Bank::Vector, Bank::Accumulator]["sva".find(name.get(..1)?)?];
        Some(PhysReg::new(bank, name[1..].parse::<u8>().ok()?.into()))
    };
    match (
        named(&[R::VCC, R::VCC_HI, R::NULL, R::M0, R::EXEC, R::EXEC_HI, R::SCC], name)
            .or_else(numbered),
        byte.parse(),
    ) {
        (Some(reg), Ok(byte @ 0..4)) => Ok(reg.advance(byte)),
        _ => invalid("a register", word),
    }
}

fn class(word: &str) -> Result<RegClass> {
    let (name, size) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let bytes = size
        .strip_suffix('b')
        .map_or_else(|| number::<u8>(size).map(|it| u32::from(it) * 4), number)?;
    match (name, bytes) {
        ("v", 1 | 2) => Ok(RegClass::new(Bank::Vector, bytes)),
        _ if bytes % 4 != 0 || !(4..=128).contains(&bytes) => invalid("a register class", word),
        ("s", _) => Ok(RegClass::new(Bank::Scalar, bytes)),
        ("v", _) => Ok(RegClass::new(Bank::Vector, bytes)),
        ("a", _) => Ok(RegClass::new(Bank::Accumulator, bytes)),
        ("lv", _) => Ok(RegClass { linear_vgpr: true, ..RegClass::new(Bank::Vector, bytes) }),
        _ => invalid("a register class", word),
    }
}

/// Splits off a trailing `!reg` or `@reg`, and says whether it is fixed.
fn placed(word: &str) -> Result<(&str, PhysReg, bool)> {
    match word.find(['!', '@']) {
        Some(at) => Ok((&word[..at], register(&word[at + 1..])?, word[at..].starts_with('!'))),
        None => Ok((word, PhysReg::NULL, false)),
    }
}

fn temp(word: &str) -> Result<Temp> {
    number(word)
        .and_then(|it| if it < MAX_TEMPS { Ok(Temp(it)) } else { invalid("a temporary", word) })
}

fn block_id(word: &str) -> Result<BlockId> {
    word.strip_prefix("bb").map_or_else(|| invalid("a block", word), |it| number(it).map(BlockId))
}

/// A whole temporary's size is left at zero, since its class may not be known yet.
fn source(word: &str) -> Result<Operand> {
    let (word, reg, fixed) = placed(word)?;
    let (name, size) = word.split_once(':').unwrap_or((word, "4"));
    let bytes = number::<u8>(size)?;
    let mut operand = if let Some(name) = name.strip_prefix('%') {
        let (name, slice) = name.split_once('[').unwrap_or((name, "0+0]"));
        let Some((offset, bytes)) = slice.trim_end_matches(']').split_once('+') else {
            return invalid("a slice", word);
        };
        let mut operand = Operand::from_temp(temp(name)?, number::<u8>(bytes)?.into());
        operand.offset = number(offset)?;
        operand
    } else if let Some(digits) = name.strip_prefix("0x") {
        let bits = u64::from_str_radix(digits, 16).ok();
        let Some(mut operand) =
            bits.and_then(|bits| Operand::from_constant(bits, if bytes == 8 { 8 } else { 4 }))
        else {
            return invalid("a constant that one dword describes", word);
        };
        operand.bytes = bytes;
        operand
    } else {
        match name {
            "undef" => Operand::undef(bytes.into()),
            "off" => Operand::OFF,
            _ => return Ok(Operand::from_reg(register(name)?, bytes.into())),
        }
    };
    (operand.reg, operand.fixed) = (reg, fixed);
    Ok(operand)
}

fn set_modifier(mods: &mut Modifiers, name: &str, value: &str) -> Result<()> {
    match name {
        "offset" => mods.offset = number(value)?,
        "control" => mods.control = number(value)?,
        "imm" => mods.imm = number(value)?,
        "offset1" => mods.offset1 = number(value)?,
        "neg" => mods.neg = number(value)?,
        "neg_hi" => mods.neg_hi = number(value)?,
        "abs" => mods.abs = number(value)?,
        "op_sel" => mods.op_sel = number(value)?,
        "op_sel_hi" => mods.op_sel_hi = number(value)?,
        "omod" => mods.omod = number(value)?,
        "clamp" => mods.clamp = number::<u8>(value)? != 0,
        "cache" => mods.cache = Cache(number(value)?),
        "switches" => mods.switches = Switches::from_bits_retain(number(value)?),
        _ => return invalid("a modifier", name),
    }
    Ok(())
}

fn payload(text: &str) -> Result<Payload> {
    use SymbolPart::*;
    Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["to", block] => Payload::Target(BlockId(number(block)?)),
        ["symbol", symbol, part] => {
            match named(&[Whole, WholeFromTable, Low, High, TableLow, TableHigh], part) {
                Some(part) => Payload::Symbol(number(symbol)?, part),
                None => return invalid("a part of a symbol", part),
            }
        }
        ["assembly", text] => Payload::Assembly(number(text)?),
        ["slot", slot] => Payload::Slot(temp(slot)?),
        _ => Payload::Access(access(text)?),
    })
}

fn access(text: &str) -> Result<Access> {
    use {AddressSpace::*, Ordering::*, Scope::*};
    let mut access = Access::default();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if let Some(space) = named(&[Flat, Global, Lds, Scratch], word) {
            (access.space, access.bytes) = (space, number(words.next().unwrap_or(""))?);
        } else if let Some(ordering) = named(
            &[
                Monotonic,
                Acquire,
                Release,
                AcquireRelease,
                SequentiallyConsistent,
                ConsistentOnFailure,
            ],
            word,
        ) {
            access.ordering = ordering;
        } else if let Some(scope) =
            named(&[SingleThread, Wavefront, Workgroup, Agent, System], word)
        {
            access.scope = scope;
        } else {
            match word {
                "align" => {
                    access.align_log2 =
                        number::<u64>(words.next().unwrap_or(""))?.max(1).ilog2() as u8
                }
                "class" => access.class = AliasClass(number(words.next().unwrap_or(""))?),
                "one_space" => access.one_space = true,
                "volatile" => access.volatile = true,
                "nontemporal" => access.nontemporal = true,
                "gds" => access.in_gds = true,
                "unawaited" => access.unawaited = true,
                "invariant" => access.invariant = true,
                _ => return invalid("a fact about an access", word),
            }
        }
    }
    Ok(access)
}

/// Undoes `str::escape_default`.
fn unescape(mut text: &str) -> Option<String> {
    let mut name = String::new();
    while let Some((plain, rest)) = text.split_once('\\') {
        let (escaped, rest) = match rest.strip_prefix("u{").and_then(|it| it.split_once('}')) {
            Some((digits, rest)) => (char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest),
            None => ("\n\r\t\\\"'".chars().nth("nrt\\\"'".find(rest.get(..1)?)?)?, &rest[1..]),
        };
        name.extend(plain.chars().chain([escaped]));
        text = rest;
    }
    Some(name + text)
}

fn header(kind: FunctionKind, line: &str) -> Result<Function> {
    let mut words = line.split_whitespace().skip(1);
    let mut next = || words.next().unwrap_or("");
    let quoted = next();
    let Some(name) = quoted.strip_prefix('"').and_then(|it| unescape(it.strip_suffix('"')?)) else {
        return invalid("a quoted name", quoted);
    };
    let subtarget = Subtarget::new(next(), "").map_err(|error| error.to_string())?;
    let mut function = Function::new(&name, kind, subtarget);
    loop {
        match next() {
            "" | ";" => return Ok(function),
            size @ ("wave32" | "wave64") => {
                function.subtarget = function.subtarget.with_wave64(size == "wave64")
            }
            feature @ ("cumode" | "tgsplit") => {
                function.subtarget.set_feature(feature, true).map_err(|it| it.to_string())?
            }
            "frame" => function.frame_bytes = number::<u32>(next())?.min(1 << 30),
            "waves" => {
                (function.min_waves, function.max_waves) =
                    (number::<u8>(next())?.into(), number::<u8>(next())?.into())
            }
            word => return invalid("a property of a function", word),
        }
    }
}

impl Function {
    /// Reads every function of a text. An instruction's `loc` is the byte at which it starts.
    pub fn parse(text: &str) -> std::result::Result<Vec<Function>, ParseError> {
        let mut functions: Vec<Function> = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            let offset = (start + line.len() - line.trim_start().len()) as u32;
            start += line.len();
            let code = line.split(';').next().unwrap_or("").trim();
            let result = match (code.split_whitespace().next(), functions.last_mut()) {
                (None, _) => Ok(()),
                (Some("kernel"), _) => {
                    header(FunctionKind::Kernel, line).map(|it| functions.push(it))
                }
                (Some("callable"), _) => {
                    header(FunctionKind::Callable, line).map(|it| functions.push(it))
                }
                (Some(word), None) => invalid("the start of a function", word),
                (Some(word), Some(function)) if word.starts_with("bb") => {
                    function.parse_block(code)
                }
                (_, Some(function)) => function.parse_inst(code, offset),
            };
            result.map_err(|message| ParseError { offset, message })?;
        }
        functions.iter_mut().try_for_each(Function::size_whole_sources)?;
        Ok(functions)
    }

    fn parse_block(&mut self, line: &str) -> Result<()> {
        let (name, mut rest) = line.split_once(':').unwrap_or((line, ""));
        if block_id(name)?.index() != self.blocks.len() {
            return invalid("the next block", name);
        }
        let mut block = Block {
            logical: !rest.contains("linear") || rest.contains("logical"),
            ..Block::default()
        };
        if let Some(after) = rest.trim_start().strip_prefix("depth ") {
            let depth;
            (depth, rest) = after.split_once(' ').unwrap_or((after, ""));
            block.loop_depth = number(depth)?;
        }
        for part in rest.split(')').map(str::trim).filter(|part| !part.is_empty()) {
            let lists = part
                .split_once('(')
                .and_then(|(graph, lists)| Some((graph, lists.split_once("->")?)));
            let Some((graph @ ("logical" | "linear" | "edges"), (preds, succs))) = lists else {
                return invalid("a list of edges", part);
            };
            let ids = |list: &str| list.split_whitespace().map(block_id).collect::<Result<_>>();
            if graph != "linear" {
                (block.logical_preds, block.logical_succs) = (ids(preds)?, ids(succs)?);
            }
            if graph != "logical" {
                (block.linear_preds, block.linear_succs) = (ids(preds)?, ids(succs)?);
            }
        }
        self.blocks.push(block);
        Ok(())
    }

    fn parse_def(&mut self, word: &str) -> Result<Def> {
        let (marked, tie) =
            word.split_once('^').map_or((word, None), |(def, tie)| (def, Some(tie)));
        let (name, reg, fixed) = placed(marked.trim_end_matches(['&', '~']))?;
        let Some((name, size)) = name.split_once(':') else { return invalid("a def", word) };
        let mut def = match name.strip_prefix('%') {
            Some(name) => {
                let (temp, class) = (temp(name)?, class(size)?);
                self.temps.resize(self.temps.len().max(temp.index() + 1), RegClass::V1);
                self.temps[temp.index()] = class;
                let mut def = Def::from_temp(temp, class.bytes.into());
                (def.reg, def.fixed) = (reg, fixed);
                def
            }
            None => Def::from_reg(register(name)?, number::<u8>(size)?.into()),
        };
        (def.early_clobber, def.keeps_rest) = (marked.contains('&'), marked.contains('~'));
        tie.map_or(Ok(def), |source| Ok(def.tie_to(number(source)?)))
    }

    fn parse_inst(&mut self, line: &str, loc: u32) -> Result<()> {
        use Form::*;
        let (line, facts) =
            line.split_once('<').map_or((line, None), |(line, it)| (line, Some(it)));
        let (defs, rest) = line.split_once(" = ").unwrap_or(("", line));
        let mut words = rest.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or("");
        let Some(opcode) = Opcode::from_name(name) else { return invalid("an operation", name) };
        let mut inst = Inst { loc, ..Inst::new(opcode, &[], &[]) };
        inst.payload =
            facts.map_or(Ok(Payload::None), |facts| payload(facts.trim_end_matches('>')))?;
        inst.defs =
            defs.split_whitespace().map(|word| self.parse_def(word)).collect::<Result<_>>()?;
        for word in words {
            match (
                word.split_once('='),
                named(&[E32, Sdwa, Dpp16, Dpp8, FullDpp16, FullDpp8, DualX, DualY], word),
            ) {
                (Some(("kill", index)), _) => match inst.srcs.get_mut(number::<usize>(index)?) {
                    Some(source) => source.kill = true,
                    None => return invalid("a source", index),
                },
                (Some((name, value)), _) => set_modifier(&mut inst.mods, name, value)?,
                (_, Some(form)) => inst.form = form,
                _ => inst.srcs.push(source(word)?),
            }
        }
        self.blocks.last_mut().map_or_else(
            || invalid("in a block", name),
            |block| {
                block.insts.push(inst);
                Ok(())
            },
        )
    }

    fn size_whole_sources(&mut self) -> std::result::Result<(), ParseError> {
        for inst in self.blocks.iter_mut().flat_map(|block| &mut block.insts) {
            for source in &mut inst.srcs {
                let Some(temp) = source.temp() else { continue };
                let Some(class) = self.temps.get(temp.index()) else {
                    return Err(ParseError {
                        offset: inst.loc,
                        message: format!("{temp} is not defined"),
                    });
                };
                source.bytes = if source.bytes == 0 { class.bytes } else { source.bytes };
            }
        }
        Ok(())
    }
}
