//! Makes a kernel and its launch of a case, and reads the results.
//!
//! Each row of inputs has a record in each buffer. A case with `#` constants is written out several
//! times, each with other constants and its own records, so that the copies share no node.

use std::ops::Range;

use wavec_device::expect::Buffers;
use wavec_device::resource::{Descriptor, Dimension, Image, Placement};
use wavec_device::scramble;
use wavec_sim::{Argument, Launch};

use crate::cases::Forms;
use crate::expression::{MOST_SLOTS, RECORD, SLOT, TEXELS, Writer};
use crate::parse::{self, Tree};
use crate::types::EDGES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// Each lane has a row.
    PerLane,
    /// One lane loops over the rows, with scalar loads.
    Uniform,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Plain,
    /// In a function that flushes denormals.
    Flushing,
    /// Beside the same expressions without their flags, which share nodes with them.
    TwinBefore,
    TwinAfter,
}

pub struct Kernel {
    pub text: String,
    /// The bytes of `text` that stand for the case's operations.
    pub body: Range<usize>,
    pub launch: Launch,
    records: usize,
    /// The name of each input.
    inputs: Vec<String>,
    /// Where each result is in a record.
    results: Vec<usize>,
    /// Those of each copy, for messages.
    constants: Vec<String>,
}

impl Kernel {
    /// Nothing if the variant would be no different from the plain case.
    pub fn new(
        case: &str,
        forms: &Forms,
        inputs: Inputs,
        variant: Variant,
    ) -> Result<Option<Self>, String> {
        let trees = parse::trees(&mut &*case).ok_or("a parenthesis is not closed")?;
        let (attributes, expressions): (Vec<_>, Vec<_>) =
            trees.iter().partition(|it| matches!(it, Tree::Word(word) if word.starts_with('"')));
        let with_flags: &[bool] = match variant {
            Variant::TwinBefore | Variant::TwinAfter if !case.contains('+') => return Ok(None),
            Variant::TwinBefore => &[false, true],
            Variant::TwinAfter => &[true, false],
            _ => &[true],
        };
        let copies = if case.contains('#') { EDGES } else { 1 };
        let (mut writer, mut constants) = (Writer::new(forms), Vec::new());
        for copy in 0..copies {
            writer.start_copy(copy);
            for &keeps_flags in with_flags {
                expressions.iter().try_for_each(|tree| writer.result(tree, keeps_flags))?;
            }
            constants.push(format!("{:x?}", writer.constants));
        }
        let mut attributes: String =
            attributes.iter().map(|it| word(it).to_owned() + " ").collect();
        if variant == Variant::Flushing {
            if !writer.has_floats {
                return Ok(None);
            }
            attributes += r#""denormal-fp-math"="preserve-sign,preserve-sign""#;
        }
        let rows = match (writer.inputs.len(), copies) {
            (0, _) if !writer.uses_memory => 1,
            (0 | 1, 1) => 3 * EDGES,
            (_, 1) => EDGES * EDGES,
            _ => EDGES,
        };
        let (start, end) = match inputs {
            Inputs::PerLane => ("%row = call i32 @llvm.amdgcn.workitem.id.x()", String::new()),
            Inputs::Uniform => (
                "%row = phi i32 [0, %entry], [%next, %last]",
                format!(
                    "%next = add i32 %row, 1
                     %more = icmp ult i32 %next, {rows}
                     br i1 %more, label %first, label %end
                     end:"
                ),
            ),
        };
        let mut text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(4) %inputs, ptr addrspace(1) noalias %results,
                                          ptr addrspace(1) noalias %memory, ptr addrspace(4) %image) {attributes} {{
             entry:
               br label %first
             first:
               {start}
               %start = mul i32 %row, {}
               %inputs.row = getelementptr i8, ptr addrspace(4) %inputs, i32 %start
               %results.row = getelementptr i8, ptr addrspace(1) %results, i32 %start
               %memory.row = getelementptr i8, ptr addrspace(1) %memory, i32 %start
               {}",
            copies * RECORD,
            writer.before
        );
        let body = text.len()..text.len() + writer.body.len();
        text +=
            &format!("{}{}br label %last\nlast:\n{end}\nret void\n}}", writer.body, writer.after);

        let records = rows * copies;
        let mut values = vec![0; records * RECORD];
        for (record, bytes) in values.chunks_mut(RECORD).enumerate() {
            let (row, copy) = (record / copies, record % copies);
            for (slot, (_, ty)) in writer.inputs.iter().enumerate() {
                // Any two inputs meet in every pair of their edge values.
                let index = match writer.inputs.len() {
                    1 => row,
                    _ => (row + slot * (row / EDGES + copy)) % EDGES,
                };
                let bits = ty.edge(index, (record * MOST_SLOTS + slot) as u64);
                bytes[slot * SLOT..][..8].copy_from_slice(&bits.to_le_bytes());
            }
        }
        let memory = 0..if writer.uses_memory { values.len() as u64 } else { 1 };
        let memory = memory.map(|at| scramble(at) as u8).collect();
        let buffers =
            [values, vec![0; records * RECORD], memory, vec![0; 32]].map(Argument::buffer);
        let lanes = if inputs == Inputs::PerLane { rows } else { 1 };
        let mut launch = Launch::new("k", 1, lanes as u32, buffers.into());
        if case.contains("(texel") {
            let (dimension, format) = (Dimension::D1, "8_8_8_8_unorm".parse().unwrap());
            let image = Image { dimension, size: [TEXELS, 1, 1], format, levels: 1, samples: 1 };
            let descriptor = Descriptor::Image(image);
            launch.descriptors.push(Placement { holder: 3, at: 0, of: Some(0), descriptor });
        }
        Ok(Some(Self {
            text,
            body,
            launch,
            records,
            inputs: writer.inputs.into_iter().map(|(name, _)| name).collect(),
            results: writer.results,
            constants,
        }))
    }

    /// Refuses a case whose results are nearly all poison, because any code would pass it.
    pub fn require_defined_results(&self, expected: &Buffers) -> Result<(), String> {
        for &result in &self.results {
            let records = expected.0[1].undefined.chunks(RECORD);
            let defined = records.filter(|it| it[result] != u8::MAX).count();
            if 16 * defined < self.records {
                return Err(format!("only {defined} of {} results are defined", self.records));
            }
        }
        Ok(())
    }

    /// Every bit that the interpreter defines must be the same.
    pub fn compare(&self, found: &Buffers, expected: &Buffers) -> Result<(), String> {
        let inputs = &expected.0[0].data;
        for (found, expected) in found.0.iter().zip(&expected.0).skip(1) {
            let is_wrong = |&at: &usize| {
                (found.data[at] ^ expected.data[at] | found.undefined[at]) & !expected.undefined[at]
                    != 0
            };
            let is_same = found.data == expected.data && found.undefined == expected.undefined;
            let Some(at) = (0..if is_same { 0 } else { found.len() }).find(is_wrong) else {
                continue;
            };
            let (record, dword) = (at / RECORD, at & !3);
            let read =
                |bytes: &[u8], at: usize| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap());
            let input = |(slot, name)| {
                let [low, high] = [0, 4].map(|it| read(inputs, record * RECORD + slot * SLOT + it));
                format!("{name} = {high:08x}_{low:08x}, ")
            };
            return Err(format!(
                "for {}{}, the dword at byte {} is {:08x} (undefined: {:08x}), not {:08x}",
                self.inputs.iter().enumerate().map(input).collect::<String>(),
                self.constants[record % self.constants.len()],
                dword % RECORD,
                read(&found.data, dword),
                read(&found.undefined, dword),
                read(&expected.data, dword),
            ));
        }
        Ok(())
    }
}

pub fn word(tree: &Tree) -> &str {
    if let Tree::Word(word) = tree { word } else { "" }
}
