//! WMMA and MFMA: `D = A * B + C` on matrices that are spread over a wave's lanes.
//!
//! A lane holds part of one row of A, and the same part of one column of B. The products are
//! summed in double precision and rounded once; hardware's order of rounding is not published.
//! A sparse A has two of every four elements, and two bits of index for each that say where.

use wavec_device::float::{Format, power_of_two};
use wavec_device::memory::Bits;
use wavec_mc::{Inst, Operand};
use wavec_target::{Generation, Matrix, Subtarget};

use super::element::{Element, read_field, write_field};
use super::operand::read_dword;
use crate::fault::{Fault, FaultKind};
use crate::wave::Wave;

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
    /// For a sparse product, which set of indices in the register counts.
    index_set: Option<u32>,
    factors: [Element; 2],
    result: Element,
}

impl Product {
    pub fn new(inst: &Inst, subtarget: &Subtarget) -> Option<Self> {
        let name = inst.opcode.name().trim_end_matches("_rdna4").trim_end_matches("_1k");
        let words: Vec<_> = name.split('_').filter(|&word| word != "scale").collect();
        let ["v", family @ ("wmma" | "mfma" | "swmmac" | "smfmac"), result, shape, ref rest @ ..] =
            words[..]
        else {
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
        let named =
            |format: u8| ["fp8", "bf8", "fp6", "bf6", "fp4"].get(usize::from(format)).copied();
        let has_formats = last == Some("f8f6f4");
        let (first, last) =
            if has_formats { (named(control.cbsz), named(control.blgp)) } else { (first, last) };
        let factor = |index: u32, word: Option<&str>| {
            Element::parse(word.unwrap_or(joined), inst.mods.neg >> index & 1 != 0, subtarget)
        };
        let mut product = Self {
            layout: match (family, subtarget.generation()) {
                ("mfma" | "smfmac", _) => Layout::Cdna,
                (_, Generation::Gfx11) => Layout::Rdna3,
                _ => Layout::Rdna4,
            },
            size: size.parse().ok()?,
            depth: depth.parse().ok()?,
            blocks: 1,
            control: if has_formats || family == "smfmac" { Matrix::default() } else { control },
            index_set: match family {
                "swmmac" => Some(inst.mods.imm.into()),
                "smfmac" => Some(if control.cbsz == 0 { control.abid.into() } else { 0 }),
                _ => None,
            },
            factors: [factor(0, first)?, factor(1, last)?],
            result: Element::parse(result, true, subtarget)?,
        };
        if let (Layout::Cdna, Operand::Reg(_, bytes)) = (product.layout, inst.defs[0]) {
            product.blocks =
                64 * 8 * usize::from(bytes) / product.result.bits() as usize / product.size.pow(2);
        }
        // Which elements a lane holds is not known here for gfx950's deeper sparse products.
        let is_deep = product.depth * product.size * product.factors[1].bits() as usize > 64 * 128;
        (family != "smfmac" || !is_deep).then_some(product)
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
            let (from, index) = match self.index_set.filter(|_| which == 0) {
                Some(set) => match self.kept(inst, wave, set, lane, index)? {
                    Some(place) => place,
                    None => return Some(0.0),
                },
                None => (from, index),
            };
            let at = index as u32 * element.bits();
            let bits = read_field(wave, inst.srcs[which], at, element.bits(), from);
            let sign = if negations >> which & 1 != 0 { -1.0 } else { 1.0 };
            (bits.undefined == 0).then(|| element.value(bits.value) * sign)
        };
        // Beside a narrower factor, whose lanes hold runs of 32, one of bytes holds two runs of 16.
        let has_two_runs = share == 32 && self.layout == Layout::Cdna && element.bits() == 8;
        let in_order = |lane: usize, index: usize| {
            let (along, half) = (32 * (lane / self.size) + index, self.depth / 2);
            match has_two_runs {
                true => (
                    along % half / 16 * self.size + lane % self.size,
                    along / half * 16 + along % 16,
                ),
                false => (lane, index),
            }
        };
        let scaled = |at: usize| {
            let (lane, index) = in_order(at / share, at % share);
            Some(value(lane, index)? * self.scale(which, inst, wave, at / share)?)
        };
        (0..wave.lanes * share).map(scaled).collect()
    }

    /// The lane and place of the element of a sparse A that meets a lane's element `index` of B,
    /// if there is one. Nothing is known if the indices are undefined.
    fn kept(
        &self,
        inst: &Inst,
        wave: &Wave,
        set: u32,
        mut lane: usize,
        mut index: usize,
    ) -> Option<Option<(usize, usize)>> {
        let mut share = self.share(wave.lanes);
        // Where a lane's part of A would be half a dword, the low lanes hold that of the high too.
        if share * self.factors[0].bits() as usize == 32 {
            (lane, index, share) = (lane % 32, index + lane / 32 * share, 2 * share);
        }
        let at = (set * share as u32 + (index as u32 & !3)) % 32;
        let places = read_dword(wave, inst.srcs[2], 0, lane).field(at, 4);
        let found = (0..2).find(|&kept| places.value as usize >> (2 * kept) & 3 == index % 4);
        (places.undefined == 0).then_some(found.map(|kept| (lane, index / 4 * 2 + kept)))
    }

    /// The power of two that a scaled MFMA gives each 32 elements along a row of A or column of B.
    fn scale(&self, which: usize, inst: &Inst, wave: &Wave, lane: usize) -> Option<f64> {
        let operand = inst.srcs[3 + which];
        if operand.is_off() || self.index_set.is_some() {
            return Some(1.0);
        }
        let byte = (inst.mods.op_sel >> which & 1) + 2 * (inst.mods.op_sel_hi >> which & 1);
        let bits = read_dword(wave, operand, 0, lane).field(8 * u32::from(byte), 8);
        (bits.undefined == 0).then(|| {
            if bits.value == 0xff { f64::NAN } else { power_of_two(bits.value as i32 - 127) }
        })
    }

    fn addend(&self, inst: &Inst, wave: &Wave, at: u32, lane: usize) -> Option<f64> {
        let addend = if self.index_set.is_some() { inst.defs[0] } else { inst.srcs[2] };
        let bits = read_field(wave, addend, at, self.result.bits(), lane);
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
            write_field(wave, def, at, bits, lane, result);
        }
        Ok(())
    }
}
