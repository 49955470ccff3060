//! What shaders send out: exports, the registers that they return to an epilogue, and messages.
//!
//! Each kind is a named plane of bytes. A target such as `mrt0` has four dwords for each pixel or
//! work-item, and `mrt0.mask` a byte that says which of them were sent. What was not sent is zero.

use std::collections::BTreeMap;

use wavec_target::Generation;

use crate::expect::{Expectation, Mismatch};
use crate::float::Format;
use crate::launch::Launch;
use crate::memory::{Bits, Bytes};
use crate::set_bits;

const RETURNED: &str = "returned";
const MESSAGES: &str = "messages";
const MASK: &str = ".mask";
/// The bit of a mask that says that the channels are halves.
const COMPRESSED: u8 = 16;

fn target_name(target: u32) -> Option<String> {
    Some(match target {
        0..8 => format!("mrt{target}"),
        8 => "mrtz".into(),
        12..=16 => format!("pos{}", target - 12),
        20 => "prim".into(),
        21 | 22 => format!("dual_src_blend{}", target - 21),
        32..64 => format!("param{}", target - 32),
        _ => return None,
    })
}

/// The constant operands of an export.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub target: u32,
    /// A bit for each channel.
    pub enabled: u8,
    /// The channels are the halves of the first two dwords.
    pub is_compressed: bool,
    pub is_done: bool,
    /// `vm`: the lanes that export are those whose pixels survive.
    pub says_valid: bool,
}

/// One lane's part of an export or a return.
#[derive(Clone, Debug)]
struct Record {
    lane: usize,
    mask: u8,
    dwords: Vec<Bits>,
}

/// What one wave has sent so far.
#[derive(Clone, Debug, Default)]
pub struct WaveExports {
    records: Vec<(String, Vec<Record>)>,
    messages: Vec<(u32, Bits)>,
    /// The lanes whose pixels are dropped.
    discarded: u64,
    /// A pixel shader has made its last export.
    pub is_done: bool,
}

impl WaveExports {
    /// `channel` gives a lane's value of an enabled channel.
    pub fn export(&mut self, export: Export, lanes: u64, channel: impl Fn(usize, usize) -> Bits) {
        // The halves of a compressed dword go together.
        let enabled = match export.is_compressed {
            true => [3, 12].into_iter().filter(|pair| export.enabled & pair != 0).sum(),
            false => export.enabled & 15,
        };
        let record = |lane| {
            let mut dwords = vec![Bits::default(); 4];
            for index in set_bits(enabled.into()) {
                let (at, shift, width) = if export.is_compressed {
                    (index / 2, 16 * (index as u32 % 2), 16)
                } else {
                    (index, 0, 32)
                };
                dwords[at] = dwords[at].with_field(shift, width, channel(lane, index));
            }
            Record { lane, mask: enabled | (u8::from(export.is_compressed) * COMPRESSED), dwords }
        };
        if let Some(name) = target_name(export.target).filter(|_| export.enabled & 15 != 0) {
            self.records.push((name, set_bits(lanes).map(record).collect()));
        }
    }

    /// Notes what an export by `lanes` of a pixel shader says about the pixels and the wave.
    pub fn settle_pixels(&mut self, export: Export, lanes: u64, generation: Generation) {
        self.is_done |= export.is_done;
        if if generation >= Generation::Gfx11 { export.is_done } else { export.says_valid } {
            self.discarded = !lanes;
        }
    }

    pub fn discard_all(&mut self) {
        self.discarded = !0;
    }

    /// Hands the SGPRs and then the VGPRs of `lanes` to the epilogue.
    pub fn return_registers(&mut self, lanes: u64, registers: impl Fn(usize) -> Vec<Bits>) {
        let records = set_bits(lanes).map(|lane| Record { lane, mask: 1, dwords: registers(lane) });
        self.records.push((RETURNED.into(), records.collect()));
    }

    /// Only the messages of geometry are kept, with the `m0` that each reads. Says if this is one.
    pub fn message(&mut self, message: u32, m0: Bits, generation: Generation) -> bool {
        const GEOMETRY: [u32; 2] = [2, 3];
        const ALLOCATE: u32 = 9;
        let id = message & 15;
        let is_kept = id == ALLOCATE || generation < Generation::Gfx11 && GEOMETRY.contains(&id);
        self.messages.extend(is_kept.then_some((message, m0.field(0, 32))));
        is_kept
    }
}

/// What all the waves of a launch have sent, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exports(pub BTreeMap<String, Bytes>);

impl Exports {
    pub(super) fn is_name(name: &str) -> bool {
        let stem = name.strip_suffix(MASK).unwrap_or(name);
        name == MESSAGES || stem == RETURNED || (0..64).filter_map(target_name).any(|it| it == stem)
    }

    /// Whether the plane holds exported or returned values, and not facts about them.
    pub fn holds_values(name: &str) -> bool {
        name != MESSAGES && !name.ends_with(MASK)
    }

    /// `size` bytes of a plane. Outside what was sent they are zero.
    pub fn read(&self, name: &str, offset: usize, size: usize) -> Bits {
        self.0.get(name).and_then(|plane| plane.read(offset as u64, size)).unwrap_or_default()
    }

    fn plane(&mut self, name: String, bytes: usize) -> &mut Bytes {
        self.0.entry(name).or_insert_with(|| Bytes::defined(vec![0; bytes]))
    }

    /// `item` gives a lane's place among `items`.
    pub(super) fn add(
        &mut self,
        sent: WaveExports,
        wave: u32,
        items: usize,
        item: impl Fn(usize) -> Option<usize>,
    ) {
        for (name, records) in sent.records {
            let kept = records.iter().filter(|record| sent.discarded >> record.lane & 1 == 0);
            for (record, item) in kept.filter_map(|record| Some((record, item(record.lane)?))) {
                let stride = 4 * record.dwords.len();
                let values = self.plane(name.clone(), stride * items);
                for (at, &dword) in (stride * item..).step_by(4).zip(&record.dwords) {
                    values.write(at as u64, 4, dword);
                }
                self.plane(name.clone() + MASK, items).data[item] = record.mask;
            }
        }
        for (message, m0) in sent.messages {
            let plane = self.plane(MESSAGES.into(), 0);
            for dword in [Bits::known(wave.into()), Bits::known(message.into()), m0] {
                plane.grow(plane.len() + 4);
                plane.write(plane.len() as u64 - 4, 4, dword);
            }
        }
    }

    /// One mismatch for each plane that differs from `launch`'s expectation.
    pub fn mismatches(&self, launch: &Launch) -> Vec<Mismatch> {
        let expected = launch.shader.iter().flat_map(|shader| &shader.expect);
        let check = |(name, expect): (&String, &Expectation)| {
            let zeros = Bytes::defined(vec![0; expect.data.0.len()]);
            expect.check(name.clone(), self.0.get(name).unwrap_or(&zeros))
        };
        expected.filter_map(check).collect()
    }

    /// The red, green, blue and alpha that a pixel exported to `mrt0`, if it did.
    pub fn colour(&self, pixel: usize, half_colours: bool) -> Option<[f64; 4]> {
        let mask = self.read("mrt0.mask", pixel, 1).value as u8;
        let is_compressed = mask & COMPRESSED != 0;
        let format = if is_compressed || half_colours { Format::F16 } else { Format::F32 };
        let size = format.bits() as usize / 8;
        let has_alpha = mask & if half_colours && !is_compressed { 2 } else { 8 } != 0;
        (mask != 0).then(|| {
            std::array::from_fn(|channel| match channel {
                3 if !has_alpha => 1.0,
                _ => format.value(self.read("mrt0", 16 * pixel + size * channel, size).value),
            })
        })
    }
}
