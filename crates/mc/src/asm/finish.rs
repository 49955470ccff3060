//! What waits for the end of the text: deferred fields, descriptors and the symbol table.

use super::directive::field_bytes;
use super::expression::Value;
use super::lexer::{Parsed, fault};
use super::{Assembler, Assembly, Field, Fixup, NEXT_FREE};
use crate::elf::{Binding, Place, Relocation, RelocationKind, Section, Symbol};

impl Assembler {
    pub(super) fn finish(mut self) -> (Assembly, Vec<usize>) {
        self.symbols.is_complete = true;
        let mut unresolved = Vec::new();
        for index in 0..self.symbols.entries.len() {
            unresolved.extend(self.resolve_symbol(index).err());
        }
        for (symbol, expression) in std::mem::take(&mut self.sizes) {
            match self.symbols.evaluate_number(&expression) {
                Ok(size) => self.symbols.entries[symbol as usize].symbol.size = size as u64,
                Err(failure) => unresolved.push(failure),
            }
        }
        for block in std::mem::take(&mut self.kernels) {
            unresolved.extend(self.resolve_kernel(&block).err());
        }
        let unsafe_branches = self.unsafe_branches();
        for fixup in std::mem::take(&mut self.fixups) {
            unresolved.extend(self.resolve_field(&fixup).err());
        }
        self.object.sections.extend(self.metadata.as_ref().map(Section::note));
        self.collect_symbols();
        self.add_line_table();
        unresolved.sort_by_key(|failure| failure.span.start);
        let Self { object, echo, faults, .. } = self;
        (Assembly { object, echo, faults, unresolved }, unsafe_branches)
    }

    /// The branches to labels whose distance the processor gets wrong.
    fn unsafe_branches(&self) -> Vec<usize> {
        let is_unsafe = |&index: &usize| {
            let fixup = &self.fixups[index];
            let target =
                self.symbols.evaluate(&fixup.expression).ok().and_then(|it| self.place_of(it));
            fixup.field == Field::Branch
                && target
                    == Some((
                        fixup.section,
                        fixup.offset + u64::from(crate::code::UNSAFE_BRANCH_BYTES),
                    ))
                && self.padded_branches.binary_search(&index).is_err()
        };
        let count =
            if self.object.subtarget.has_branch_offset_bug() { self.fixups.len() } else { 0 };
        (0..count).filter(is_unsafe).collect()
    }

    fn symbol(&self, index: u32) -> &Symbol {
        &self.symbols.entries[index as usize].symbol
    }

    /// The place that a value names, if it is a label plus a number.
    fn place_of(&self, value: Value) -> Option<(u32, u64)> {
        match (self.symbol(value.plus?).place, value.minus, value.kind) {
            (Place::Section(section, offset), None, None) => {
                Some((section, offset.wrapping_add_signed(value.offset)))
            }
            _ => None,
        }
    }

    /// Gives a symbol that `.set` defined its place.
    fn resolve_symbol(&mut self, index: usize) -> Parsed<()> {
        let Some(definition) = &self.symbols.entries[index].definition else { return Ok(()) };
        // A definition that nothing uses need not have a value.
        let value = match self.symbols.evaluate(definition) {
            Err(_) if self.symbols.entries[index].symbol.binding == Binding::Local => return Ok(()),
            value => value?,
        };
        let label = self.place_of(value).map(|(section, offset)| Place::Section(section, offset));
        let number = value.as_number().map(|number| Place::Absolute(number as u64));
        self.symbols.entries[index].symbol.place = label.or(number).unwrap_or_default();
        Ok(())
    }

    fn resolve_field(&mut self, fixup: &Fixup) -> Parsed<()> {
        let (value, span) = (self.symbols.evaluate(&fixup.expression)?, &fixup.expression.span);
        let size = match fixup.field {
            Field::Data(size) => size,
            Field::Literal => 4,
            Field::Branch => 2,
        };
        let here = self.place_of(value).filter(|place| place.0 == fixup.section);
        let distance = here.map(|(_, offset)| offset.wrapping_sub(fixup.offset) as i64);
        let is_local =
            value.plus.is_some_and(|symbol| self.symbol(symbol).binding == Binding::Local);
        let number = match (fixup.field, value.as_number(), distance) {
            (_, Some(number), _) => number,
            (Field::Branch, _, Some(distance))
                if distance % 4 == 0 && i16::try_from(distance / 4 - 1).is_ok() =>
            {
                distance / 4 - 1
            }
            (Field::Branch, _, Some(_)) => {
                return fault(span.clone(), "the branch cannot reach its label");
            }
            (Field::Branch, _, None) => {
                return fault(span.clone(), "a branch needs a label in its own section");
            }
            (Field::Literal, _, Some(distance)) if is_local => distance,
            _ => return self.relocate(fixup, value, size),
        };
        let bytes = field_bytes(number, size, span)?;
        self.object.sections[fixup.section as usize].bytes[fixup.offset as usize..][..size]
            .copy_from_slice(&bytes[..size]);
        Ok(())
    }

    fn relocate(&mut self, fixup: &Fixup, value: Value, size: usize) -> Parsed<()> {
        use RelocationKind::*;
        let refuse = |message: &str| fault(fixup.expression.span.clone(), message);
        let (relative, absolute) = if size == 8 { (Rel64, Abs64) } else { (Rel32, Abs32) };
        let (kind, addend) = match (value.minus.map(|symbol| self.symbol(symbol).place), value.kind)
        {
            (None, Some(kind)) => (kind, value.offset),
            (None, None) => {
                (if fixup.field == Field::Literal { relative } else { absolute }, value.offset)
            }
            (Some(Place::Section(section, origin)), None | Some(Rel64))
                if section == fixup.section =>
            {
                (relative, value.offset.wrapping_add(fixup.offset.wrapping_sub(origin) as i64))
            }
            _ => return refuse("no relocation can express this difference"),
        };
        let Some(symbol) = value.plus.filter(|_| kind.size() == size) else {
            return refuse("no relocation fits this field");
        };
        let target = self.symbol(symbol);
        if target.name.starts_with(".L") && target.place == Place::Undefined {
            return refuse(&format!("the label `{}` is not defined", target.name));
        }
        self.object.sections[fixup.section as usize].relocations.push(Relocation {
            offset: fixup.offset,
            kind,
            symbol,
            addend,
        });
        Ok(())
    }

    /// Keeps the symbols that something outside the file can need.
    fn collect_symbols(&mut self) {
        let mut is_relocated = vec![false; self.symbols.entries.len()];
        for relocation in self.object.sections.iter().flat_map(|section| &section.relocations) {
            is_relocated[relocation.symbol as usize] = true;
        }
        let mut indices = Vec::new();
        for (entry, is_relocated) in self.symbols.entries.drain(..).zip(is_relocated) {
            let mut symbol = entry.symbol;
            let is_private = [".L", "UC_VERSION_"]
                .iter()
                .chain(&NEXT_FREE)
                .any(|prefix| symbol.name.starts_with(prefix));
            let is_defined = symbol.place != Place::Undefined;
            indices.push(self.object.symbols.len() as u32);
            if is_relocated || symbol.binding != Binding::Local || is_defined && !is_private {
                if !is_defined && symbol.binding == Binding::Local {
                    symbol.binding = Binding::Global;
                }
                self.object.symbols.push(symbol);
            }
        }
        for relocation in
            self.object.sections.iter_mut().flat_map(|section| &mut section.relocations)
        {
            relocation.symbol = indices[relocation.symbol as usize];
        }
    }
}
