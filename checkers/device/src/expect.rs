//! Compares a buffer with what its launch expects, element by element.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::float::Format;
use crate::launch::{Base64, Launch};
use crate::memory::Bytes;
use crate::sign_extend;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl ElementType {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::Bf16 => Some(Format::BF16),
            Self::F32 => Some(Format::F32),
            Self::F64 => Some(Format::F64),
            _ => None,
        }
    }

    fn integer(self, bits: u64) -> i128 {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                sign_extend(bits, 8 * self.bytes() as u32).into()
            }
            _ => bits.into(),
        }
    }

    fn show(self, bits: u64) -> String {
        match self.format() {
            Some(Format::F64) => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
            Some(format) => format!("{:?} ({bits:#x})", format.value(bits) as f32),
            None => format!("{} ({bits:#x})", self.integer(bits)),
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    #[serde(rename = "type")]
    pub element: ElementType,
    pub data: Base64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ulp: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rtol: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub atol: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerance: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: Vec<usize>,
}

/// The first wrong element of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The argument or the export.
    pub place: String,
    pub element: usize,
    /// `None` if it has undefined bits.
    pub found: Option<String>,
    pub expected: String,
    /// How many elements of this buffer are wrong.
    pub count: usize,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, element, found, expected, count } = self;
        let found = found.as_deref().unwrap_or("an undefined value");
        write!(f, "{place}, element {element}: found {found}, expected {expected} ({count} wrong)")
    }
}

impl Expectation {
    pub fn exact(element: ElementType, data: Vec<u8>) -> Self {
        Self {
            element,
            data: Base64(data),
            ulp: 0.0,
            rtol: 0.0,
            atol: 0.0,
            tolerance: 0.0,
            skip: Vec::new(),
        }
    }

    pub(crate) fn validate(&self, buffer_size: u64) -> Result<(), String> {
        let (length, element) = (self.data.0.len(), self.element.bytes());
        if length as u64 > buffer_size {
            Err(format!("`expect.data` has {length} bytes, but the buffer has {buffer_size}"))
        } else if length % element != 0 {
            Err(format!(
                "`expect.data` has {length} bytes, which is no whole number of {element}-byte elements"
            ))
        } else {
            Ok(())
        }
    }

    /// The indices of the elements that are compared.
    pub fn compared(&self) -> impl Iterator<Item = usize> + use<> {
        let mut skip = self.skip.clone();
        skip.sort_unstable();
        (0..self.data.0.len() / self.element.bytes())
            .filter(move |index| skip.binary_search(index).is_err())
    }

    fn accepts(&self, found: u64, expected: u64) -> bool {
        let Some(format) = self.element.format() else {
            return self.element.integer(found).abs_diff(self.element.integer(expected))
                <= self.tolerance as u128;
        };
        let (x, y) = (format.value(found), format.value(expected));
        if x.is_nan() || y.is_nan() {
            return x.is_nan() && y.is_nan();
        }
        let near = y.is_finite() && (x - y).abs() <= self.atol + self.rtol * y.abs();
        near || format.ordinal(found).abs_diff(format.ordinal(expected)) as f64 <= self.ulp
    }

    /// An element with undefined bits is wrong whatever its value.
    pub(crate) fn check(&self, place: String, buffer: &Bytes) -> Option<Mismatch> {
        let size = self.element.bytes();
        let mut wrong = self.compared().filter_map(|element| {
            let mut expected = [0; 8];
            expected[..size].copy_from_slice(&self.data.0[element * size..][..size]);
            let expected = u64::from_le_bytes(expected);
            let found =
                buffer.read((element * size) as u64, size).filter(|found| found.undefined == 0);
            let found = found.map(|found| found.value);
            found
                .is_none_or(|found| !self.accepts(found, expected))
                .then_some((element, found, expected))
        });
        let (element, found, expected) = wrong.next()?;
        let found = found.map(|bits| self.element.show(bits));
        Some(Mismatch {
            place,
            element,
            found,
            expected: self.element.show(expected),
            count: 1 + wrong.count(),
        })
    }
}

/// What a launch left in memory: one entry for each of [`Launch::buffers`], empty for those that are no buffers.
#[derive(Clone, Debug, Default)]
pub struct Buffers(pub Vec<Bytes>);

impl Buffers {
    /// One mismatch for each buffer that differs from `launch`'s expectation.
    pub fn mismatches(&self, launch: &Launch) -> Vec<Mismatch> {
        let buffers = launch.buffers().zip(&self.0).enumerate();
        buffers
            .filter_map(|(index, (argument, bytes))| {
                argument.expectation()?.check(format!("argument {index}"), bytes)
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_pass_within_their_tolerance_only() {
        let bits = |x: f32| u64::from(x.to_bits());
        let exact = Expectation::exact(ElementType::F32, Vec::new());
        assert!(exact.accepts(bits(-0.0), 0) && exact.accepts(0x7fc0_0001, 0xffc0_0000));
        assert!(!exact.accepts(bits(1.0) + 1, bits(1.0)) && !exact.accepts(0x7fc0_0000, 0));
        let loose = Expectation { ulp: 2.0, ..exact.clone() };
        assert!(loose.accepts(1, 0x8000_0001) && !loose.accepts(2, 0x8000_0001));
        let relative = Expectation { rtol: 0.1, ..exact };
        assert!(
            relative.accepts(bits(10.5), bits(10.0))
                && !relative.accepts(bits(1.0), bits(f32::INFINITY))
        );
    }

    #[test]
    fn skipped_elements_are_not_compared() {
        let expect = Expectation {
            skip: vec![0],
            ..Expectation::exact(ElementType::I8, vec![1, 2, 0xff, 4])
        };
        let mismatch =
            expect.check("argument 3".into(), &Bytes::defined(vec![9, 2, 0, 0])).unwrap();
        assert_eq!(
            mismatch.to_string(),
            "argument 3, element 2: found 0 (0x0), expected -1 (0xff) (2 wrong)"
        );
    }
}
