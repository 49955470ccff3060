//! WMMA and MFMA: `D = A * B + C` on matrices that are spread over a wave's lanes.
//!
//! A lane holds part of one row of A, and the same part of one column of B. The products are
//! summed in double precision and rounded once; hardware's order of rounding is not published.

use wavec_device::float::{Byte, Format, power_of_two};
use wavec_device::memory::Bits;
use wavec_device::sign_extend;
use wavec_mc::{Inst, Operand};
use wavec_target::{Generation, Isa, Matrix, Subtarget};

use super::operand::read_dword;
use crate::fault::{Fault, FaultKind};
use crate::wave::Wave;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Element {
    Float(Format),
    Byte(Byte),
    Integer { bits: u32, signed: bool },
}

impl Element {
    /// `signed` settles the integers that may be either.
    fn parse(word: &str, signed: bool, subtarget: &Subtarget) -> Option<Self> {
        Some(match word {
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::BF16),
            "f32" | "xf32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "fp8" | "bf8" => Self::Byte(Byte {
                wide_exponent: word == "bf8",
                unsigned_zero: subtarget.isa() == Isa::Gfx942,
            }),
            "i32" => Self::Integer { bits: 32, signed: true },
            "i8" => Self::Integer { bits: 8, signed: true },
            "iu8" => Self::Integer { bits: 8, signed },
            "iu4" => Self::Integer { bits: 4, signed },
            _ => return None,
        })
    }

    fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Byte(_) => 8,
            Self::Integer { bits, .. } => bits,
        }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float(format) => format.value(bits),
            Self::Byte(format) => format.value(bits),
            Self::Integer { bits: width, signed: true } => sign_extend(bits, width) as f64,
            Self::Integer { .. } => bits as f64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    /// Each 16 lanes hold all of A and B; a result takes a whole dword.
    Rdna3,
    Rdna4,
    Cdna,
}

#[derive(Clone, Copy, Debug)]
pub struct Product {
    layout: Layout,
    /// The result's rows, and its columns.
    size: usize,
    depth: usize,
    /// How many separate products there are.
    blocks: usize,
    control: Matrix,
    factors: [Element; 2],
    result: Element,
}

impl Product {
    pub fn new(inst: &Inst, subtarget: &Subtarget) -> Option<Self> {
        let name = inst.opcode.name().trim_end_matches("_rdna4").trim_end_matches("_1k");
        let words: Vec<_> = name.split('_').filter(|&word| word != "scale").collect();
        let ["v", family @ ("wmma" | "mfma"), result, shape, ref rest @ ..] = words[..] else {
            return None;
        };
        // The older names join the factors' type to the shape.
        let (size, after) = shape.split_once('x')?;
        let after = after.split_once('x')?.1;
        let (depth, joined) =
            after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()));
        let (first, last) =
            (rest.iter().copied().find(|word| !word.ends_with('b')), rest.last().copied());
        // `f8f6f4` keeps each factor's format where the others keep its lane pattern.
        let control = Matrix::unpack(inst.mods.control);
        let named = |format: u8| {
            Some(["fp8", "bf8"].get(usize::from(format)).copied().unwrap_or("narrower"))
        };
        let has_formats = last == Some("f8f6f4");
        let (first, last) =
            if has_formats { (named(control.cbsz), named(control.blgp)) } else { (first, last) };
        let factor = |index: u32, word: Option<&str>| {
            Element::parse(word.unwrap_or(joined), inst.mods.neg >> index & 1 != 0, subtarget)
        };
        let mut product = Self {
            layout: match (family, subtarget.generation()) {
                ("mfma", _) => Layout::Cdna,
                (_, Generation::Gfx11) => Layout::Rdna3,
                _ => Layout::Rdna4,
            },
            size: size.parse().ok()?,
            depth: depth.parse().ok()?,
            blocks: 1,
            control: if has_formats { Matrix::default() } else { control },
            factors: [factor(0, first)?, factor(1, last)?],
            result: Element::parse(result, true, subtarget)?,
        };
        if let (Layout::Cdna, Operand::Reg(_, bytes)) = (product.layout, inst.defs[0]) {
            product.blocks =
                64 * 8 * usize::from(bytes) / product.result.bits() as usize / product.size.pow(2);
        }
        Some(product)
    }

    /// The block and the row of the `index`th result of a lane.
    fn position(&self, lane: usize, index: usize, lanes: usize) -> (usize, usize) {
        let group = lane / self.size;
        match (self.layout, self.size) {
            (Layout::Rdna3, _) => (0, index * (lanes / 16) + group),
            (Layout::Rdna4, _) => (0, index + 8 * (group & 1) + 4 * (group >> 1)),
            (Layout::Cdna, 4) if self.result.bits() == 64 => (group % 4, group / 4),
            (Layout::Cdna, _) if self.result.bits() == 64 => (0, 4 * index + group),
            (Layout::Cdna, 4) => (group, index),
            (Layout::Cdna, 16) => (index / 4, index % 4 + 4 * group),
            (Layout::Cdna, _) => (index / 16, index % 4 + 4 * group + index % 16 / 4 * 8),
        }
    }

    /// How many elements of a factor each lane holds.
    fn share(&self, lanes: usize) -> usize {
        match self.layout {
            Layout::Rdna3 => self.depth,
            _ => (self.depth * self.size * self.blocks / lanes)
                .max(32 / self.factors[0].bits() as usize),
        }
    }

    /// Each lane's elements of A or B; `None` for those with undefined bits.
    fn factor(&self, which: usize, inst: &Inst, wave: &Wave) -> Vec<Option<f64>> {
        let (element, share) = (self.factors[which], self.share(wave.lanes));
        let control = self.control;
        let value = |lane: usize, index: usize| {
            let negations = match (element, self.layout) {
                (Element::Float(Format::F64), _) => control.blgp,
                (Element::Float(_), Layout::Rdna3 | Layout::Rdna4) => {
                    [inst.mods.neg, inst.mods.neg_hi][index % 2]
                }
                _ => 0,
            };
            let from = match (self.layout, element.bits(), which) {
                (Layout::Cdna, ..64, 0) => {
                    let shared = ((1 << control.cbsz) - 1) * self.size;
                    (lane & !shared | (usize::from(control.abid) * self.size) & shared) % 64
                }
                (Layout::Cdna, ..64, _) => match control.blgp {
                    0 => lane,
                    1 => lane % 32,
                    2 => lane | 32,
                    3 => (lane + 16) % 64,
                    row => lane % 16 + 16 * usize::from(row & 3),
                },
                _ => lane,
            };
            let bits = read_field(
                wave,
                inst.srcs[which],
                index as u32 * element.bits(),
                element.bits(),
                from,
            );
            let sign = if negations >> which & 1 != 0 { -1.0 } else { 1.0 };
            let scale =
                self.scale(which, inst, wave, lane, index).filter(|_| bits.undefined == 0)?;
            Some(element.value(bits.value) * sign * scale)
        };
        (0..wave.lanes * share).map(|at| value(at / share, at % share)).collect()
    }

    /// The power of two that a scaled MFMA gives each 32 elements along a row of A or column of B.
    /// A lane's two runs of 16 elements lie half the depth apart.
    fn scale(
        &self,
        which: usize,
        inst: &Inst,
        wave: &Wave,
        lane: usize,
        index: usize,
    ) -> Option<f64> {
        let operand = inst.srcs[3 + which];
        if operand.is_off() {
            return Some(1.0);
        }
        let block = (16 * (lane / self.size) + self.depth / 2 * (index / 16)) / 32;
        let byte = (inst.mods.op_sel >> which & 1) + 2 * (inst.mods.op_sel_hi >> which & 1);
        let bits = read_dword(wave, operand, 0, block * self.size + lane % self.size)
            .field(8 * u32::from(byte), 8);
        (bits.undefined == 0).then(|| {
            if bits.value == 0xff { f64::NAN } else { power_of_two(bits.value as i32 - 127) }
        })
    }

    fn addend(&self, inst: &Inst, wave: &Wave, at: u32, lane: usize) -> Option<f64> {
        let bits = read_field(wave, inst.srcs[2], at, self.result.bits(), lane);
        let value = self.result.value(bits.value);
        let (negations, magnitudes) = match (self.result, self.layout) {
            (Element::Float(Format::F64), _) => (self.control.blgp, 0),
            (Element::Float(_), Layout::Rdna3 | Layout::Rdna4) => (inst.mods.neg, inst.mods.neg_hi),
            _ => (0, 0),
        };
        let value = if magnitudes & 4 != 0 { value.abs() } else { value };
        (bits.undefined == 0).then_some(if negations & 4 != 0 { -value } else { value })
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave, strict: bool) -> Result<(), Fault> {
        let (lanes, share, bits) = (wave.lanes, self.share(wave.lanes), self.result.bits());
        if strict && self.layout != Layout::Cdna && ![0, wave.all_lanes()].contains(&wave.exec()) {
            return Err(Fault::new(
                FaultKind::Hazard,
                "a WMMA instruction needs every lane active",
            ));
        }
        let Some(def) =
            inst.defs[0].reg().filter(|_| self.layout == Layout::Cdna || wave.exec() != 0)
        else {
            return Ok(());
        };
        let (a, b) = (self.factor(0, inst, wave), self.factor(1, inst, wave));
        let mut results = Vec::new();
        for (lane, index) in (0..lanes).flat_map(|lane| {
            (0..self.size.pow(2) * self.blocks / lanes).map(move |index| (lane, index))
        }) {
            let (block, row) = self.position(lane, index, lanes);
            let at = match self.layout {
                Layout::Rdna3 => {
                    32 * index as u32 + if bits == 16 && inst.mods.op_sel & 4 != 0 { 16 } else { 0 }
                }
                _ => bits * index as u32,
            };
            let mut sum = self.addend(inst, wave, at, lane);
            for part in 0..self.depth / share {
                let group = if self.layout == Layout::Rdna3 {
                    lane / 16
                } else {
                    block + self.blocks * part
                };
                let held = |line: usize| {
                    (group * self.size + line) * share..(group * self.size + line + 1) * share
                };
                let mut pairs = a[held(row)].iter().zip(&b[held(lane % self.size)]);
                sum = sum.and_then(|sum| {
                    pairs.try_fold(sum, |sum, (a, b)| Some((*a)?.mul_add((*b)?, sum)))
                });
            }
            let value = match self.result {
                Element::Float(format) => format.nearest(sum.unwrap_or(f64::NAN)),
                _ if inst.mods.clamp => sum.unwrap_or(0.0) as i32 as u64,
                _ => sum.unwrap_or(0.0) as i64 as u64,
            };
            results.push((lane, at, Bits { value, undefined: if sum.is_some() { 0 } else { !0 } }));
        }
        for (lane, at, result) in results {
            for part in 0..bits.div_ceil(32) {
                let merged = wave.dword(def, at / 32 + part, lane).with_field(
                    at % 32,
                    bits.min(32),
                    result.field(32 * part, 32),
                );
                wave.set_dword(def, at / 32 + part, lane, merged);
            }
        }
        Ok(())
    }
}

/// `bits` bits of an operand from bit `at`. A constant stands for every element.
fn read_field(wave: &Wave, operand: Operand, at: u32, bits: u32, lane: usize) -> Bits {
    match operand.constant() {
        Some(value) => Bits::known(value).field(0, bits),
        None if bits == 64 => read_dword(wave, operand, at / 32, lane).with_field(
            32,
            32,
            read_dword(wave, operand, at / 32 + 1, lane),
        ),
        None => read_dword(wave, operand, at / 32, lane).field(at % 32, bits),
    }
}
