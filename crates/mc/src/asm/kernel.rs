//! The `.amdhsa_kernel` and `.amdgpu_metadata` blocks.

use std::ops::Range;

use super::expression::Expression;
use super::lexer::{Cursor, Fault, Parsed, fault, split_line};
use super::{Assembler, yaml};
use crate::descriptor::{self, Descriptor, Directive};
use crate::elf::{Relocation, RelocationKind, SymbolKind, Visibility};

/// A descriptor whose settings may name symbols that come later.
pub struct Block {
    span: Range<usize>,
    code: u32,
    symbol: u32,
    section: u32,
    offset: u64,
    settings: Vec<(Directive, Expression)>,
}

impl Assembler {
    pub(super) fn kernel(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let (span, name) = (cursor.peek().span(), cursor.symbol_name()?);
        let (source, mut settings, mut tokens) = (self.text.source.clone(), Vec::new(), Vec::new());
        loop {
            if self.text.next_line >= self.text.source.len() {
                return fault(span, "`.end_amdhsa_kernel` is missing");
            }
            self.text.next_line = split_line(&source, self.text.next_line, &mut tokens);
            let mut line = Cursor::new(&tokens);
            if line.eat(".end_amdhsa_kernel") {
                break;
            }
            match (!line.is_at_end()).then(|| self.setting(&mut line, &settings)) {
                Some(Ok(setting)) => settings.push(setting),
                Some(Err(failure)) => {
                    self.faults.push(Fault { span: self.locate(failure.span), ..failure })
                }
                None => {}
            }
        }
        for required in [Directive::NextFreeVgpr, Directive::NextFreeSgpr, Directive::AccumOffset] {
            if required.exists(&self.object.subtarget)
                && !settings.iter().any(|setting| setting.0 == required)
            {
                return fault(span, format!("the kernel needs `.amdhsa_{}`", required.name()));
            }
        }
        if !self.current().has_bytes() {
            return fault(span, "a descriptor needs a section with contents");
        }
        let (code, symbol) = (self.symbols.named(&name), self.symbols.named(&format!("{name}.kd")));
        self.define(symbol, span.clone())?;
        let offset = self.append(&[0; descriptor::SIZE], span.clone())?;
        self.kernels.push(Block {
            span: self.locate(span),
            code,
            symbol,
            section: self.section,
            offset,
            settings,
        });
        Ok(())
    }

    fn setting(
        &mut self,
        line: &mut Cursor,
        earlier: &[(Directive, Expression)],
    ) -> Parsed<(Directive, Expression)> {
        let (token, subtarget) = (line.peek(), self.object.subtarget);
        let directive =
            line.keyword("an `.amdhsa_` directive or `.end_amdhsa_kernel`", |text| {
                Directive::ALL
                    .into_iter()
                    .find(|directive| text.strip_prefix(".amdhsa_") == Some(directive.name()))
            })?;
        if !directive.exists(&subtarget) {
            return fault(token.span(), format!("{} has no `{}`", subtarget.name(), token.text));
        }
        if earlier.iter().any(|setting| setting.0 == directive) {
            return fault(token.span(), format!("`{}` is given twice", token.text));
        }
        let expression = self.symbols.parse(line)?;
        line.finish().map(|()| (directive, expression))
    }

    /// Fills in a descriptor, once every symbol is known.
    pub(super) fn resolve_kernel(&mut self, block: &Block) -> Parsed<()> {
        let subtarget = self.object.subtarget;
        let mut descriptor = Descriptor::new(&subtarget);
        for (directive, expression) in &block.settings {
            descriptor[*directive] = u32::try_from(self.symbols.evaluate_number(expression)?)
                .or_else(|_| fault(expression.span.clone(), "the value is out of range"))?;
        }
        let given = |directive| {
            block
                .settings
                .iter()
                .find(|setting| setting.0 == directive)
                .map(|setting| &setting.1.span)
        };
        let refuse = |directive, message: String| {
            fault(given(directive).unwrap_or(&block.span).clone(), message)
        };
        let implied = descriptor.implied_user_sgprs();
        if given(Directive::UserSgprCount).is_none() {
            descriptor[Directive::UserSgprCount] = implied;
        } else if descriptor[Directive::UserSgprCount] < implied {
            return refuse(
                Directive::UserSgprCount,
                format!("the enabled inputs need {implied} user SGPRs"),
            );
        }
        let accumulators = descriptor[Directive::AccumOffset];
        if !accumulators.is_multiple_of(4)
            || accumulators == 0
            || accumulators - 4 >= descriptor[Directive::NextFreeVgpr].max(1)
        {
            return refuse(
                Directive::AccumOffset,
                "the offset must be a multiple of 4 within the kernel's VGPRs".into(),
            );
        }
        let bytes = match descriptor.bytes(&subtarget) {
            Ok(bytes) => bytes,
            Err(error) => return refuse(error.directive, error.to_string()),
        };
        let section = &mut self.object.sections[block.section as usize];
        section.bytes[block.offset as usize..][..descriptor::SIZE].copy_from_slice(&bytes);
        section.relocations.push(Relocation {
            offset: block.offset + descriptor::ENTRY_OFFSET,
            kind: RelocationKind::Rel64,
            symbol: block.code,
            addend: descriptor::ENTRY_OFFSET as i64,
        });
        // The descriptor is as visible as its kernel, whose address a linker must be free to fix.
        let code = &mut self.symbols.entries[block.code as usize].symbol;
        let (binding, visibility) = (code.binding, code.visibility);
        if visibility == Visibility::Default {
            code.visibility = Visibility::Protected;
        }
        let symbol = &mut self.symbols.entries[block.symbol as usize].symbol;
        (symbol.binding, symbol.visibility) = (binding, visibility);
        (symbol.kind, symbol.size) = (SymbolKind::Data, descriptor::SIZE as u64);
        Ok(())
    }

    pub(super) fn read_metadata(&mut self, span: Range<usize>) -> Parsed<()> {
        let start = self.text.next_line;
        for line in self.text.source.clone()[start..].split_inclusive('\n') {
            let end = self.text.next_line;
            self.text.next_line += line.len();
            if line.trim_start().starts_with(".end_amdgpu_metadata") {
                let value = yaml::parse(&self.text.source[start..end], start)?;
                return match self.metadata.replace(value) {
                    Some(_) => fault(span, "a file has one block of metadata"),
                    None => Ok(()),
                };
            }
        }
        fault(span, "`.end_amdgpu_metadata` is missing")
    }
}
