//! Metadata as an argument of an intrinsic: a string, or a tuple of one string. It is kept as a
//! constant array of its bytes.

use super::{Reader, Result};
use crate::*;

impl Reader<'_> {
    /// Reads what follows the word `metadata`.
    pub(super) fn metadata_operand(&mut self) -> Result<()> {
        let text = if self.rest().starts_with(b"!\"") {
            self.name()?
        } else {
            self.note_metadata_operand();
            self.skip_metadata()?;
            Default::default()
        };
        let text = self.module.text_constant(&text);
        self.operands.push(text.into());
        Ok(())
    }

    /// Reads the rest of a call that gives a convergence token. Lanes meet again as early as they can
    /// whatever the tokens say, so any value will do.
    pub(super) fn convergence_token(&mut self, loc: Loc) -> Result<Inst> {
        if !self.rest().starts_with(b"@llvm.experimental.convergence.") {
            return Err(Error::new(loc, "type 'token' is not supported"));
        }
        self.name()?;
        self.skip_brackets()?;
        self.function_attrs(None, false)?;
        self.operand_bundles(false)?;
        let value = self.module.consts.bool(false).into();
        Ok(self.function.create(Op::Freeze, Type::I1, &[value], loc))
    }

    /// Reads a call's result type. A function type may stand there, and if that is variadic this also
    /// gives the number of its parameters.
    pub(super) fn call_type(&mut self) -> Result<(Type, Option<u32>)> {
        let start = self.pos;
        let ty = self.ty()?;
        let written = self.text[start..self.pos].trim_ascii_end();
        let list =
            written.strip_suffix(b")").and_then(|it| it.trim_ascii_end().strip_suffix(b"..."));
        let Some(list) = list else { return Ok((ty, None)) };
        let (mut depth, mut commas, mut is_quoted) = (0, 0, false);
        for &byte in list.iter().rev() {
            match byte {
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'(' if depth == 0 => break,
                b',' if depth == 0 => commas += 1,
                b')' | b']' | b'}' | b'>' => depth += 1,
                b'(' | b'[' | b'{' | b'<' => depth -= 1,
                _ => {}
            }
        }
        Ok((ty, Some(commas)))
    }
}
