//! The assembler: from text in LLVM's syntax to an [`Object`].
//!
//! It reads the text once, unless a branch turns out to need padding. A bad line is reported and skipped, and the others are still checked.

mod directive;
mod expression;
mod finish;
mod immediate;
mod kernel;
mod lexer;
mod lines;
mod macros;
mod matcher;
mod modifier;
mod operand;
mod yaml;

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use wavec_target::{Bank, Immediate, Subtarget};

use crate::disassembly::write_instruction;
use crate::elf::{Object, Place, Section};
use crate::metadata::Value;
use crate::{Decoded, Operand};
use expression::{Expression, Symbols};
pub use lexer::Fault;
use lexer::{Cursor, Kind, Parsed, fault, split_line};

/// The symbols that count the registers named so far, for scalars and for vectors.
const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_sgpr", ".amdgcn.next_free_vgpr"];

/// Which text, besides the object, the assembler gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Echo {
    Nothing,
    /// Each statement, with instructions in their canonical spelling.
    Statements,
    /// The same, with each instruction's bytes.
    Encodings,
}

pub struct Assembly {
    /// Incomplete if there are faults.
    pub object: Object,
    pub echo: String,
    /// Those found while reading, in the order of the text.
    pub faults: Vec<Fault>,
    /// Those that only the whole file shows, such as a branch to a label that it lacks.
    pub unresolved: Vec<Fault>,
}

/// `version` is the code object version, unless the text names another.
pub fn assemble(source: &str, subtarget: Subtarget, version: u8, echo: Echo) -> Assembly {
    let mut padded = Vec::new();
    loop {
        let (assembly, unsafe_branches) = assemble_once(source, subtarget, version, echo, &padded);
        if unsafe_branches.is_empty() {
            return assembly;
        }
        padded.extend(unsafe_branches);
        padded.sort_unstable();
    }
}

/// An `s_nop` follows each of the `padded` branches, which are numbered as fixups. Also gives those that turn out to need one.
fn assemble_once(
    source: &str,
    subtarget: Subtarget,
    version: u8,
    echo: Echo,
    padded: &[usize],
) -> (Assembly, Vec<usize>) {
    let mut assembler = Assembler {
        padded_branches: padded.to_vec(),
        text: Text { source: source.into(), next_line: 0, origin: None },
        macros: Default::default(),
        object: Object {
            subtarget,
            runtime: Default::default(),
            version,
            sections: vec![Section { align: 4, ..Section::new(".text") }],
            symbols: Vec::new(),
        },
        section: 0,
        section_stack: Vec::new(),
        symbols: Symbols::new(subtarget),
        fixups: Vec::new(),
        sizes: Vec::new(),
        kernels: Vec::new(),
        metadata: None,
        lines: Default::default(),
        echo_kind: echo,
        echo: String::new(),
        faults: Vec::new(),
    };
    for name in NEXT_FREE {
        let index = assembler.symbols.named(name) as usize;
        assembler.symbols.entries[index].symbol.place = Place::Absolute(0);
    }
    let read = assembler.read(|assembler, failure| {
        assembler.faults.push(failure);
        Ok(())
    });
    assembler.faults.extend(read.and(assembler.macros.close(0)).err());
    assembler.finish()
}

/// What a field that waits for an expression is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    /// Of so many bytes.
    Data(usize),
    Literal,
    Branch,
}

struct Fixup {
    section: u32,
    offset: u64,
    field: Field,
    expression: Expression,
}

/// The file, or an expansion within it.
struct Text {
    source: Rc<str>,
    next_line: usize,
    /// For an expansion, the place in the file that asked for it.
    origin: Option<Range<usize>>,
}

struct Assembler {
    text: Text,
    macros: macros::Macros,
    object: Object,
    section: u32,
    section_stack: Vec<u32>,
    symbols: Symbols,
    fixups: Vec<Fixup>,
    padded_branches: Vec<usize>,
    /// The `.size` of symbols.
    sizes: Vec<(u32, Expression)>,
    kernels: Vec<kernel::Block>,
    metadata: Option<Value>,
    lines: lines::Lines,
    echo_kind: Echo,
    echo: String,
    faults: Vec<Fault>,
}

impl Assembler {
    /// Reads the current text to its end, or until `on_fault` fails.
    fn read(&mut self, on_fault: fn(&mut Self, Fault) -> Parsed<()>) -> Parsed<()> {
        let (source, mut tokens) = (self.text.source.clone(), Vec::new());
        while self.text.next_line < source.len() {
            self.text.next_line = split_line(&source, self.text.next_line, &mut tokens);
            self.symbols.origin = self.text.origin.clone();
            if let Err(Fault { span, message }) = self.statement(&mut Cursor::new(&tokens)) {
                on_fault(self, Fault { span: self.locate(span), message })?;
            }
        }
        Ok(())
    }

    /// The place in the file that a span of the current text stands for.
    fn locate(&self, span: Range<usize>) -> Range<usize> {
        self.text.origin.clone().unwrap_or(span)
    }

    fn current(&mut self) -> &mut Section {
        &mut self.object.sections[self.section as usize]
    }

    fn echo(&mut self, indent: &str, span: Range<usize>) {
        if self.echo_kind != Echo::Nothing {
            // Writing to a string cannot fail.
            writeln!(self.echo, "{indent}{}", self.text.source[span].trim_end()).ok();
        }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        self.symbols.here = Place::Section(self.section, self.current().size());
        while cursor.ahead(1).text == ":" {
            let token = cursor.peek();
            let symbol = match token.kind {
                Kind::Integer(number) => {
                    cursor.advance();
                    self.symbols.count_definition(number);
                    self.symbols.numbered(number, false)
                }
                _ => self.symbols.named(&cursor.symbol_name()?),
            };
            cursor.advance();
            self.define(symbol, token.span())?;
            self.echo("", cursor.span_from(token.start));
        }
        let (first, line_end) = (cursor.peek(), self.text.next_line);
        match first.kind {
            Kind::End => return Ok(()),
            Kind::Name | Kind::Text if cursor.ahead(1).text == "=" => self.assign(cursor, "=")?,
            Kind::Name if self.expands(cursor)? => return Ok(()),
            Kind::Name if first.text.starts_with('.') => self.directive(cursor)?,
            Kind::Name => return self.instruction(cursor),
            _ => return cursor.expected("an instruction, a directive or a label"),
        }
        cursor.finish()?;
        let is_block = self.text.next_line != line_end;
        self.echo(
            "\t",
            if is_block { first.start..self.text.next_line } else { cursor.span_from(first.start) },
        );
        Ok(())
    }

    /// Makes `symbol` a label for the current position.
    fn define(&mut self, symbol: u32, span: Range<usize>) -> Parsed<()> {
        let here = Place::Section(self.section, self.current().size());
        let entry = &mut self.symbols.entries[symbol as usize];
        if entry.is_defined() {
            return fault(span, format!("`{}` is already defined", entry.symbol.name));
        }
        entry.symbol.place = here;
        Ok(())
    }

    /// Reads `NAME separator EXPRESSION`.
    fn assign(&mut self, cursor: &mut Cursor, separator: &str) -> Parsed<()> {
        let (span, index) = (cursor.peek().span(), self.symbols.named(&cursor.symbol_name()?));
        cursor.expect(separator)?;
        let expression = self.symbols.parse(cursor)?;
        let number = self.symbols.evaluate_number(&expression);
        let entry = &mut self.symbols.entries[index as usize];
        if matches!(entry.symbol.place, Place::Section(..))
            || entry.definition.is_some()
            || entry.symbol.name == "."
        {
            return fault(span, format!("`{}` is already defined", entry.symbol.name));
        }
        (entry.symbol.place, entry.definition) = match number {
            Ok(value) => (Place::Absolute(value as u64), None),
            Err(_) => (Place::Undefined, Some(expression)),
        };
        Ok(())
    }

    /// Adds bytes to the current section, and gives their offset.
    fn append(&mut self, bytes: &[u8], span: Range<usize>) -> Parsed<u64> {
        let section = self.current();
        let offset = section.size();
        match section.has_bytes() {
            true => section.bytes.extend_from_slice(bytes),
            false if bytes.iter().all(|&byte| byte == 0) => section.reserved += bytes.len() as u64,
            false => return fault(span, format!("`{}` can hold only zeros", section.name)),
        }
        Ok(offset)
    }

    fn defer(&mut self, offset: u64, field: Field, expression: Expression) -> Parsed<()> {
        if !self.current().has_bytes() {
            return fault(expression.span, "this section can hold only zeros");
        }
        self.fixups.push(Fixup { section: self.section, offset, field, expression });
        Ok(())
    }

    fn instruction(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let span = cursor.peek().span();
        let matcher::Matched { decoded, encoded, deferred } =
            matcher::instruction(cursor, &mut self.symbols)?;
        let offset = self.append(encoded.bytes(), span.clone())?;
        if deferred.is_some() && self.padded_branches.binary_search(&self.fixups.len()).is_ok() {
            self.append(&crate::code::NOP, span)?;
        }
        self.count_registers(&decoded);
        let (field, open) = match decoded.inst.opcode.info().immediate {
            Immediate::Label => (Field::Branch, 0..2),
            _ => (Field::Literal, decoded.size - 4..decoded.size),
        };
        if self.echo_kind != Echo::Nothing {
            let symbol = deferred
                .as_ref()
                .map(|expression| (&self.text.source[expression.written.clone()], open.clone()));
            let bytes = (self.echo_kind == Echo::Encodings).then_some(encoded.bytes());
            write_instruction(&mut self.echo, &decoded, &self.object.subtarget, bytes, symbol);
        }
        deferred
            .map_or(Ok(()), |expression| self.defer(offset + open.start as u64, field, expression))
    }

    fn count_registers(&mut self, decoded: &Decoded) {
        let insts = [&decoded.inst].into_iter().chain(&decoded.dual);
        for &operand in insts.flat_map(|inst| inst.defs.iter().chain(&inst.srcs)) {
            let Operand::Reg(reg, bytes) = operand else { continue };
            let is_counted = reg.bank() == Bank::Vector
                || reg.is_scalar() && reg.index() < self.object.subtarget.addressable_sgprs();
            // `NEXT_FREE` are the first two symbols.
            if let (true, Place::Absolute(count)) =
                (is_counted, &mut self.symbols.entries[usize::from(!reg.is_scalar())].symbol.place)
            {
                *count = (*count).max((reg.index() + u32::from(bytes).div_ceil(4)).into());
            }
        }
    }
}
