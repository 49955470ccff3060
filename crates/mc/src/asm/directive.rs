//! The directives for sections, symbols and data.

use object::elf;
use wavec_target::Subtarget;
use wavec_target::shader::Runtime;

use super::lexer::{Cursor, Kind, Parsed, fault};
use super::{Assembler, Field};
use crate::elf::{Binding, Place, Section, Symbol, SymbolKind, Visibility};
use crate::module::{isa_name, target_name};

/// The most bytes that the sections may hold together, and that one without bytes may reserve.
const MAX_BYTES: u64 = 1 << 28;
const MAX_RESERVED: u64 = 1 << 40;
const MAX_ALIGN_LOG2: i64 = 24;

impl Assembler {
    pub(super) fn directive(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let token = cursor.advance();
        match token.text {
            ".text" | ".data" | ".bss" | ".rodata" => {
                self.section = self.object.section_named(token.text)
            }
            ".section" => return self.switch_section(cursor),
            ".pushsection" => {
                self.section_stack.push(self.section);
                return self.switch_section(cursor);
            }
            ".popsection" => {
                self.section = self
                    .section_stack
                    .pop()
                    .map_or_else(|| fault(token.span(), "no section was pushed"), Ok)?
            }
            ".globl" | ".global" => {
                return self.mark(cursor, |symbol| symbol.binding = Binding::Global);
            }
            ".weak" => return self.mark(cursor, |symbol| symbol.binding = Binding::Weak),
            ".local" => return self.mark(cursor, |symbol| symbol.binding = Binding::Local),
            ".hidden" | ".internal" => {
                return self.mark(cursor, |symbol| symbol.visibility = Visibility::Hidden);
            }
            ".protected" => {
                return self.mark(cursor, |symbol| symbol.visibility = Visibility::Protected);
            }
            ".type" => return self.symbol_type(cursor),
            ".size" => {
                let symbol = self.symbols.named(&cursor.symbol_name()?);
                cursor.expect(",")?;
                self.sizes.push((symbol, self.symbols.parse(cursor)?));
            }
            ".set" | ".equ" => return self.assign(cursor, ","),
            ".comm" | ".lcomm" => return self.common(cursor, token.text == ".comm"),
            ".byte" => return self.data(cursor, 1),
            ".short" | ".2byte" => return self.data(cursor, 2),
            ".long" | ".int" | ".4byte" => return self.data(cursor, 4),
            ".quad" | ".8byte" => return self.data(cursor, 8),
            ".float" | ".single" | ".double" => {
                return self.floats(cursor, token.text == ".double");
            }
            ".uleb128" | ".sleb128" => {
                return self.variable_length(cursor, token.text == ".sleb128");
            }
            ".ascii" | ".asciz" | ".string" => return self.strings(cursor, token.text != ".ascii"),
            ".zero" | ".space" | ".skip" | ".fill" => {
                return self.fill(cursor, token.text == ".fill");
            }
            ".p2align" | ".p2alignw" | ".p2alignl" | ".balign" | ".balignw" | ".balignl"
            | ".align" => {
                return self.align(cursor, token.text);
            }
            ".amdgcn_target" => return self.target(cursor),
            ".amd_amdgpu_isa" => return self.isa(cursor),
            ".amdgpu_lds" => return self.lds(cursor),
            ".amdhsa_code_object_version" => {
                self.object.version = self.symbols.bounded(cursor, 4, 6)? as u8
            }
            ".amdhsa_kernel" => return self.kernel(cursor),
            ".amdgpu_metadata" => return self.read_metadata(token.span()),
            ".file" => return self.file(cursor),
            ".loc" => return self.loc(cursor),
            // These say nothing about what is loaded.
            ".ident" | ".addrsig" | ".addrsig_sym" => cursor.skip_rest(),
            name if name.starts_with(".cfi_") => cursor.skip_rest(),
            name => return fault(token.span(), format!("the directive `{name}` is not supported")),
        }
        Ok(())
    }

    /// Reads items that commas separate.
    fn each(
        &mut self,
        cursor: &mut Cursor,
        mut read: impl FnMut(&mut Self, &mut Cursor) -> Parsed<()>,
    ) -> Parsed<()> {
        read(self, cursor)?;
        while cursor.eat(",") {
            read(self, cursor)?;
        }
        Ok(())
    }

    fn mark(&mut self, cursor: &mut Cursor, change: fn(&mut Symbol)) -> Parsed<()> {
        self.each(cursor, |this, cursor| {
            let index = this.symbols.named(&cursor.symbol_name()?) as usize;
            change(&mut this.symbols.entries[index].symbol);
            Ok(())
        })
    }

    /// Makes the object one of shaders.
    fn isa(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let (span, written) = (cursor.peek().span(), cursor.string()?);
        let named = |runtime| isa_name(runtime, &self.object.subtarget);
        let runtimes = [Runtime::Mesa, Runtime::Unnamed];
        let Some(runtime) = runtimes.into_iter().find(|&it| named(it).as_bytes() == written) else {
            return fault(span, format!("expected \"{}\"", named(Runtime::Mesa)));
        };
        if self.object.runtime == Runtime::Hsa {
            self.object.sections.push(Section::isa_note(&named(runtime)));
        }
        self.object.runtime = runtime;
        Ok(())
    }

    fn lds(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let (span, index) = (cursor.peek().span(), self.symbols.named(&cursor.symbol_name()?));
        cursor.expect(",")?;
        let most = self.object.subtarget.max_lds_bytes().into();
        let size = self.symbols.bounded(cursor, 0, most)? as u64;
        let align =
            if cursor.eat(",") { self.symbols.bounded(cursor, 1, 1 << 30)? as u64 } else { 4 };
        let symbol = &mut self.symbols.entries[index as usize].symbol;
        if symbol.place != Place::Undefined || !align.is_power_of_two() {
            return fault(span, "expected a new symbol, whose alignment is a power of two");
        }
        (symbol.kind, symbol.place, symbol.size) = (SymbolKind::Data, Place::Lds(align), size);
        if symbol.binding == Binding::Local {
            symbol.binding = Binding::Global;
        }
        Ok(())
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let index = self.symbols.named(&cursor.symbol_name()?) as usize;
        cursor.eat(",");
        cursor.expect("@")?;
        let kind =
            cursor.one_of("`function`, `object` or `notype`", &["notype", "object", "function"])?;
        self.symbols.entries[index].symbol.kind =
            [SymbolKind::Unknown, SymbolKind::Data, SymbolKind::Function][usize::from(kind)];
        Ok(())
    }

    fn switch_section(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.peek().start;
        let mut name = cursor.symbol_name()?;
        while !cursor.is_at_end()
            && cursor.peek().text != ","
            && cursor.peek().start == cursor.span_from(start).end
        {
            name += cursor.advance().text;
        }
        let mut wanted = Section::new(&name);
        if cursor.eat(",") {
            let span = cursor.peek().span();
            for letter in cursor.string()? {
                wanted.flags |= match letter {
                    b'a' => elf::SHF_ALLOC,
                    b'w' => elf::SHF_WRITE,
                    b'x' => elf::SHF_EXECINSTR,
                    b'M' => elf::SHF_MERGE,
                    b'S' => elf::SHF_STRINGS,
                    // Groups and retention matter only when objects are merged.
                    b'G' | b'R' | b'e' => 0,
                    _ => {
                        return fault(
                            span,
                            format!("the section flag `{}` is not supported", char::from(letter)),
                        );
                    }
                };
            }
        }
        if cursor.eat(",") {
            cursor.expect("@")?;
            let index = cursor.one_of(
                "a section type",
                &["progbits", "nobits", "note", "init_array", "fini_array"],
            )?;
            wanted.kind = [
                elf::SHT_PROGBITS,
                elf::SHT_NOBITS,
                elf::SHT_NOTE,
                elf::SHT_INIT_ARRAY,
                elf::SHT_FINI_ARRAY,
            ][usize::from(index)];
            if wanted.flags & elf::SHF_MERGE != 0 {
                cursor.expect(",")?;
                wanted.entry_size = self.symbols.bounded(cursor, 1, 1 << 16)? as u64;
            }
            cursor.skip_rest();
        }
        let known = self.object.sections.len();
        self.section = self.object.section_named(&name);
        if self.object.sections.len() > known {
            *self.current() = wanted;
        }
        Ok(())
    }

    /// Reserves zeroed memory for a symbol.
    fn common(&mut self, cursor: &mut Cursor, is_shared: bool) -> Parsed<()> {
        let (span, known) = (cursor.peek().span(), self.symbols.entries.len());
        let index = self.symbols.named(&cursor.symbol_name()?);
        cursor.expect(",")?;
        let size = self.symbols.bounded(cursor, 0, MAX_RESERVED as i64)? as u64;
        let align = if cursor.eat(",") {
            self.symbols.bounded(cursor, 1, 1 << MAX_ALIGN_LOG2)? as u64
        } else {
            1
        };
        let outer = std::mem::replace(&mut self.section, self.object.section_named(".bss"));
        self.current().align_to(align.next_power_of_two());
        let reserved =
            self.define(index, span.clone()).and_then(|()| self.repeat(&[0], size, span));
        self.section = outer;
        let symbol = &mut self.symbols.entries[index as usize].symbol;
        (symbol.kind, symbol.size) = (SymbolKind::Data, size);
        if is_shared && index as usize >= known {
            symbol.binding = Binding::Global;
        }
        reserved
    }

    fn data(&mut self, cursor: &mut Cursor, size: usize) -> Parsed<()> {
        self.each(cursor, |this, cursor| {
            this.symbols.here = crate::elf::Place::Section(this.section, this.current().size());
            let expression = this.symbols.parse(cursor)?;
            match this.symbols.evaluate_number(&expression) {
                Ok(value) => this
                    .append(&field_bytes(value, size, &expression.span)?[..size], expression.span)
                    .map(drop),
                Err(_) => {
                    let offset = this.append(&[0; 8][..size], expression.span.clone())?;
                    this.defer(offset, Field::Data(size), expression)
                }
            }
        })
    }

    fn floats(&mut self, cursor: &mut Cursor, is_double: bool) -> Parsed<()> {
        self.each(cursor, |this, cursor| {
            let (sign, span) = (if cursor.eat("-") { "-" } else { "" }, cursor.peek().span());
            let bytes = cursor.keyword("a floating-point number", |text| match is_double {
                true => [sign, text]
                    .concat()
                    .parse()
                    .ok()
                    .map(|value: f64| value.to_le_bytes().to_vec()),
                false => [sign, text]
                    .concat()
                    .parse()
                    .ok()
                    .map(|value: f32| value.to_le_bytes().to_vec()),
            })?;
            this.append(&bytes, span).map(drop)
        })
    }

    fn variable_length(&mut self, cursor: &mut Cursor, is_signed: bool) -> Parsed<()> {
        self.each(cursor, |this, cursor| {
            let (span, value) = (cursor.peek().span(), this.symbols.number(cursor)?);
            let mut rest = if is_signed { i128::from(value) } else { i128::from(value as u64) };
            let last = if is_signed { -64..64 } else { 0..128 };
            while !last.contains(&rest) {
                this.append(&[rest as u8 | 0x80], span.clone())?;
                rest >>= 7;
            }
            this.append(&[rest as u8 & 0x7f], span).map(drop)
        })
    }

    fn strings(&mut self, cursor: &mut Cursor, is_terminated: bool) -> Parsed<()> {
        self.each(cursor, |this, cursor| {
            let (span, mut bytes) = (cursor.peek().span(), cursor.string()?);
            bytes.extend(is_terminated.then_some(0));
            this.append(&bytes, span).map(drop)
        })
    }

    fn repeat(&mut self, pattern: &[u8], count: u64, span: std::ops::Range<usize>) -> Parsed<()> {
        let added = count.saturating_mul(pattern.len() as u64);
        let stored: u64 =
            self.object.sections.iter().map(|section| section.bytes.len() as u64).sum();
        let section = self.current();
        let is_stored = section.has_bytes() || pattern.iter().any(|&byte| byte != 0);
        match is_stored {
            true if added <= MAX_BYTES.saturating_sub(stored) => {
                self.append(&pattern.repeat(count as usize), span).map(drop)
            }
            false if added <= MAX_RESERVED.saturating_sub(section.reserved) => {
                section.reserved += added;
                Ok(())
            }
            _ => fault(span, "the object would be too large"),
        }
    }

    fn fill(&mut self, cursor: &mut Cursor, has_size: bool) -> Parsed<()> {
        let (span, count) = (cursor.peek().span(), self.symbols.bounded(cursor, 0, i64::MAX)?);
        let size =
            if has_size && cursor.eat(",") { self.symbols.bounded(cursor, 0, 8)? } else { 1 };
        // The value has at most four bytes, however large the items are.
        let value = if cursor.eat(",") { self.symbols.number(cursor)? & 0xffff_ffff } else { 0 };
        self.repeat(&value.to_le_bytes()[..size as usize], count as u64, span)
    }

    fn align(&mut self, cursor: &mut Cursor, name: &str) -> Parsed<()> {
        let span = cursor.peek().span();
        let align = match name.starts_with(".p2") {
            true => 1 << self.symbols.bounded(cursor, 0, MAX_ALIGN_LOG2)?,
            false => self.symbols.bounded(cursor, 0, 1 << MAX_ALIGN_LOG2)?.max(1) as u64,
        };
        if !align.is_power_of_two() {
            return fault(span, "the alignment must be a power of two");
        }
        let mut optional = || match cursor.eat(",") && cursor.peek().text != "," {
            true => self.symbols.number(cursor).map(Some),
            false => Ok(None),
        };
        let (fill, most) = (optional()?, optional()?);
        let width = if name.ends_with('l') { 4 } else { 1 + usize::from(name.ends_with('w')) };
        let section = self.current();
        let padding = section.size().next_multiple_of(align) - section.size();
        section.align = section.align.max(align);
        match fill {
            _ if most.is_some_and(|most| padding > most as u64) => Ok(()),
            Some(_) if !padding.is_multiple_of(width as u64) => {
                fault(span, "the padding is not a whole number of items")
            }
            Some(fill) => self.repeat(&fill.to_le_bytes()[..width], padding / width as u64, span),
            None => {
                section.align_to(align);
                Ok(())
            }
        }
    }

    fn target(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let token = cursor.peek();
        if token.kind != Kind::Text {
            return cursor.expected("a target in quotes");
        }
        let text = String::from_utf8_lossy(&cursor.string()?).into_owned();
        let named = text.find("gfx").and_then(|at| Subtarget::new(&text[at..], "").ok());
        match named {
            Some(named) if named.target_id() == self.object.subtarget.target_id() => Ok(()),
            _ => fault(
                token.span(),
                format!("the target does not match `{}`", target_name(&self.object.subtarget)),
            ),
        }
    }
}

/// The bytes of `value`, which must fit in `size` of them with or without a sign.
pub fn field_bytes(value: i64, size: usize, span: &std::ops::Range<usize>) -> Parsed<[u8; 8]> {
    match size == 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&value) {
        true => Ok(value.to_le_bytes()),
        false => fault(span.clone(), format!("{value} does not fit in {} bits", 8 * size)),
    }
}
