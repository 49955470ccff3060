//! Matrix products, dense and sparse: MFMA on CDNA, and WMMA on RDNA.
//!
//! An intrinsic's name, less its type suffixes, spells its instruction.

use wavec_ir::Intrinsic::*;
use wavec_target::{Flags, Matrix, Modifiers, Opcode};

use super::{Call, across};
use crate::translate::{Parts, Result, Translator};

/// The formats of an `f8f6f4` factor: fp8, bf8, fp6, bf6 and fp4.
const FORMATS: u64 = 5;

impl Translator<'_> {
    pub(super) fn matrix_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        Ok(Some(match call.intrinsic {
            Mfma if self.name(call).contains(".scale.") => self.scaled_mfma(call)?,
            Mfma | Smfmac => self.mfma(call)?,
            Wmma | Swmmac => self.wmma(call)?,
            _ => return Ok(None),
        }))
    }

    /// A constant argument that must be below `limit`.
    fn field(&self, call: Call, index: usize, limit: u64) -> Result<u8> {
        match self.immediate(call, index)? {
            value if value < limit => Ok(value as u8),
            _ => self.refuse_call(call),
        }
    }

    fn mfma_opcode(&self, call: Call, has_scales: bool) -> Result<Opcode> {
        let words = self.name(call).split('.').skip(1);
        let kept = |word: &&str| !word.starts_with('v') && (*word != "scale" || has_scales);
        self.spelled(call, "v", words.filter(kept))
    }

    fn mfma(&mut self, call: Call) -> Result<Parts> {
        let field = |index, limit| self.field(call, index, limit);
        let (control, sources): (_, &[usize]) = match call.intrinsic {
            Smfmac => (Matrix { cbsz: field(4, 8)?, abid: field(5, 16)?, blgp: 0 }, &[0, 1, 3, 2]),
            _ => {
                (Matrix { cbsz: field(3, 8)?, abid: field(4, 16)?, blgp: field(5, 8)? }, &[0, 1, 2])
            }
        };
        let modifiers = Modifiers { control: control.pack(), ..Modifiers::default() };
        self.instruction(call, across(self.mfma_opcode(call, false)?, modifiers), sources)
    }

    /// `A, B, C`, the factors' formats, and then for each factor a byte's number and its scales.
    fn scaled_mfma(&mut self, call: Call) -> Result<Parts> {
        let field = |index, limit| self.field(call, index, limit);
        let control = Matrix { cbsz: field(3, FORMATS)?, abid: 0, blgp: field(4, FORMATS)? };
        let mut modifiers = Modifiers { control: control.pack(), ..Modifiers::default() };
        // With both scales zero, the plain instruction does the same.
        let has_scales = [6, 8].iter().any(|&index| field(index, 1).is_err());
        if has_scales {
            let bytes = [field(5, 4)?, field(7, 4)?];
            modifiers.op_sel = bytes[0] & 1 | (bytes[1] & 1) << 1;
            modifiers.op_sel_hi = bytes[0] >> 1 | bytes[1] & 2;
        }
        let (opcode, mut sources) = (self.mfma_opcode(call, has_scales)?, Parts::new());
        for (slot, index) in
            [0, 1, 2, 6, 8].into_iter().enumerate().take(opcode.info().srcs().len())
        {
            let Some(&arg) = call.args.get(index) else { return self.refuse_call(call) };
            // A factor in a narrow format may come with dwords to spare.
            let needed = opcode.info().src_bytes(slot, &modifiers, &self.subtarget) / 4;
            let mut source = self.packed(arg)?;
            if self.dag.ty(source).dword_count() > needed {
                let dwords = self.dag.dwords(source);
                source = self.dag.build(&dwords[..needed as usize]);
            }
            sources.push(source);
        }
        let ty = self.tuple_type(call.ty)?;
        let result = self.machine(call, across(opcode, modifiers), ty, &sources)?;
        self.unpacked(result, call.ty)
    }

    /// `A, B, C`, and a sparse product's indices. Integer factors follow their signedness, and the
    /// last argument then asks for saturation.
    fn wmma(&mut self, call: Call) -> Result<Parts> {
        let words = || self.name(call).split('.').skip(1);
        let factors = words().nth(3).unwrap_or_default();
        let length = if matches!(factors, "fp8" | "bf8") { 5 } else { 4 };
        let opcode = self.spelled(call, "v", words().take(length))?;
        let mut modifiers = Modifiers::default();
        let [a, b, c] = if factors.starts_with("iu") {
            modifiers.neg = self.field(call, 0, 2)? | self.field(call, 2, 2)? << 1;
            modifiers.clamp = self.immediate(call, call.args.len() - 1)? != 0;
            [1, 3, 4]
        } else {
            if call.args.len() > 3 && opcode.has(Flags::OP_SEL) {
                modifiers.op_sel = self.field(call, 3, 2)? << 2;
            }
            [0, 1, 2]
        };
        let mut machine = across(opcode, modifiers);
        // The tied forms keep the half of each accumulator dword that they do not write.
        machine.keeps_old_value = words().any(|word| word == "tied");
        match call.intrinsic {
            Swmmac => self.instruction(call, machine, &[a, b, c + 1, c]),
            _ if !machine.keeps_old_value => self.instruction(call, machine, &[a, b, c]),
            _ if opcode.has(Flags::OP_SEL) => self.instruction(call, machine, &[c, a, b, c]),
            _ => self.refuse_call(call),
        }
    }
}
