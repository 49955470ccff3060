//! Explains each kernel's use of registers: what limits occupancy, where pressure peaks, and what
//! was spilled.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::fmt::Write;

use serde_json::{Value as Json, json};
use wavec_ir::{Function, Intrinsic, Loc, Op, Source};
use wavec_regalloc::{Allocation, SpillPlace};
use wavec_target::Bank;

use crate::{KernelUsage, Output};

/// How many live values the text form names at a peak.
const MAX_LISTED: usize = 24;

/// What keeps more waves from running at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Nothing: the SIMD has no more slots.
    WaveSlots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// The LDS that a work-group takes.
    Lds,
}

/// The IR behind a machine value or instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The IR value's name, without `%`, if the input gave it one.
    pub value: Option<String>,
    /// A byte offset in the input's text, or in the listing of bitcode; none for a built module.
    pub offset: Option<u32>,
}

/// The point that wants the most registers of one kind, before any spilling.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pressure {
    /// `sgpr`, `vgpr` or `agpr`.
    pub kind: &'static str,
    /// How many are wanted.
    pub registers: u32,
    /// The instruction at the peak.
    pub at: Origin,
    /// What is live there, with the registers that each takes, in the input's order.
    pub live: Vec<(Origin, u32)>,
}

/// A value that left its register.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spill {
    /// `sgpr`, `vgpr` or `agpr`.
    pub kind: &'static str,
    /// The value.
    pub origin: Origin,
    /// Its size.
    pub bytes: u32,
    /// `lanes`, `agprs` or `scratch`; `remade` for a value that is computed again, and never stored.
    pub place: &'static str,
    /// Places in the code that store it, however often each runs.
    pub stores: u32,
    /// Places that bring it back.
    pub reloads: u32,
}

fn kind(bank: Bank) -> &'static str {
    match bank {
        Bank::Scalar => "sgpr",
        Bank::Vector => "vgpr",
        Bank::Accumulator => "agpr",
    }
}

/// Says in terms of the IR what allocation found.
pub(crate) fn explain(usage: &mut KernelUsage, function: &Function, allocation: &Allocation) {
    let insts = (0..function.inst_count()).map(wavec_ir::Inst::new);
    let names: HashMap<u32, &str> =
        insts.filter_map(|it| Some((function[it].loc.0, function.inst_name(it)?))).collect();
    let origin = |loc: u32| {
        // What the compiler adds of its own accord is put down to the function.
        let loc = if loc == 0 || loc == Loc::NONE.0 { function.loc.0 } else { loc };
        Origin {
            value: names.get(&loc).map(|&name| name.to_owned()),
            offset: (loc != Loc::NONE.0).then_some(loc),
        }
    };
    for peak in &allocation.peaks {
        let values = peak.live.chunk_by(|a, b| a.0 == b.0);
        let live =
            values.map(|parts| (origin(parts[0].0), parts.iter().map(|it| it.1.div_ceil(4)).sum()));
        let (kind, registers) = (kind(peak.bank), peak.registers);
        usage.pressure.push(Pressure {
            kind,
            registers,
            at: origin(peak.loc),
            live: live.collect(),
        });
    }
    usage.spills.extend(allocation.spills.iter().map(|spill| Spill {
        kind: kind(spill.bank),
        origin: origin(spill.loc),
        bytes: spill.bytes,
        place: match spill.place {
            SpillPlace::Remade => "remade",
            SpillPlace::Lanes => "lanes",
            SpillPlace::Accumulators => "agprs",
            SpillPlace::Scratch => "scratch",
        },
        stores: spill.stores,
        reloads: spill.reloads,
    }));
}

pub(crate) fn unused_hints(
    function: &Function,
    agprs: u32,
    follows_groups: bool,
) -> Vec<&'static str> {
    let attribute = |name| function.attrs.get(name);
    let calls =
        |intrinsic| function.all_insts().any(|it| function[it].op == Op::Intrinsic(intrinsic));
    let plain = ["amdgpu-num-sgpr", "amdgpu-num-vgpr", "amdgpu-sched-strategy"];
    let mut hints: Vec<_> = plain.into_iter().filter(|&it| attribute(it).is_some()).collect();
    let others = [
        ("amdgpu-agpr-alloc", function.attrs.max_accumulators().is_some_and(|most| agprs > most)),
        ("llvm.amdgcn.iglp.opt", !follows_groups && calls(Intrinsic::IglpOpt)),
        ("llvm.amdgcn.sched.group.barrier", !follows_groups && calls(Intrinsic::SchedGroupBarrier)),
    ];
    hints.extend(others.into_iter().filter(|it| it.1).map(|it| it.0));
    hints
}

impl Limit {
    fn name(self) -> &'static str {
        match self {
            Limit::WaveSlots => "wave slots",
            Limit::Vgprs => "vgprs",
            Limit::Sgprs => "sgprs",
            Limit::Lds => "lds",
        }
    }
}

/// Finds the lines of origins. Bitcode is listed only once there is one to find.
struct Lines<'a> {
    source: &'a [u8],
    ends: OnceCell<Vec<u32>>,
}

impl<'a> Lines<'a> {
    fn new(source: &'a [u8]) -> Self {
        Lines { source, ends: OnceCell::new() }
    }

    fn line(&self, origin: &Origin) -> Option<usize> {
        let offset = origin.offset?;
        let ends = self.ends.get_or_init(|| {
            let text = wavec_ir::decode_text(self.source);
            text.iter().zip(0..).filter(|(byte, _)| **byte == b'\n').map(|(_, at)| at).collect()
        });
        Some(ends.partition_point(|&end| end < offset) + 1)
    }

    fn text(&self, origin: &Origin) -> String {
        match (&origin.value, self.line(origin)) {
            (Some(name), Some(line)) => format!("%{} (line {line})", name.escape_debug()),
            (None, Some(line)) => format!("line {line}"),
            (_, None) => "an unnamed value".to_owned(),
        }
    }

    fn json(&self, origin: &Origin, mut fields: Json) -> Json {
        (fields["value"], fields["line"]) = (json!(origin.value), json!(self.line(origin)));
        fields
    }
}

impl Output {
    pub(crate) fn origins_mut(&mut self) -> impl Iterator<Item = &mut Origin> {
        self.kernels.iter_mut().flat_map(|kernel| {
            let at_peaks = kernel.pressure.iter_mut().flat_map(|peak| {
                peak.live.iter_mut().map(|(origin, _)| origin).chain([&mut peak.at])
            });
            at_peaks.chain(kernel.spills.iter_mut().map(|spill| &mut spill.origin))
        })
    }

    /// The bitcode is listed only if there is an origin to place.
    pub(crate) fn place_origins_in_listing(&mut self, bitcode: &[u8]) {
        let source = LazyCell::new(|| Source::new(bitcode));
        for origin in self.origins_mut() {
            origin.offset = origin.offset.and_then(|loc| Some(source.offset(Loc(loc))? as u32));
        }
    }

    /// Each kernel's resources, for people. `source` is the text that the module was read from.
    /// Pressure and spills are listed if [`Options::explain`](crate::Options::explain) was set.
    pub fn report_text(&self, source: &[u8]) -> String {
        let (lines, mut text) = (Lines::new(source), String::new());
        for kernel in &self.kernels {
            let KernelUsage { sgprs, vgprs, lds_bytes, scratch_bytes, occupancy, .. } = kernel;
            let (name, limit) = (kernel.name.escape_debug(), kernel.limited_by.name());
            let more = if kernel.dynamic_stack { " or more" } else { "" };
            _ = writeln!(
                text,
                "{name}: {vgprs} vgprs, {sgprs} sgprs, {lds_bytes} bytes of lds, {scratch_bytes}{more} of scratch"
            );
            _ = writeln!(text, "  occupancy {occupancy}, limited by {limit}");
            for hint in &kernel.unused_hints {
                _ = writeln!(text, "  the hint {hint} has no effect");
            }
            for Pressure { kind, registers, at, live } in &kernel.pressure {
                _ = writeln!(
                    text,
                    "  {kind} pressure peaks at {registers}, at {}{}",
                    lines.text(at),
                    if live.is_empty() { "" } else { "; live there:" }
                );
                for (origin, registers) in live.iter().take(MAX_LISTED) {
                    _ = writeln!(text, "    {registers:3} {}", lines.text(origin));
                }
                if live.len() > MAX_LISTED {
                    _ = writeln!(text, "    and {} more values", live.len() - MAX_LISTED);
                }
            }
            for Spill { kind, origin, bytes, place, stores, reloads } in &kernel.spills {
                let origin = lines.text(origin);
                _ = writeln!(
                    text,
                    "  {kind} spill: {origin}, {bytes} bytes, {place}, stores {stores}, reloads {reloads}"
                );
            }
        }
        text
    }

    /// The facts of [`Output::report_text`] as JSON, with every live value.
    pub fn report_json(&self, source: &[u8]) -> String {
        let lines = Lines::new(source);
        let pressure = |Pressure { kind, registers, at, live }: &Pressure| {
            let live: Json = live
                .iter()
                .map(|(origin, count)| lines.json(origin, json!({ "registers": count })))
                .collect();
            lines.json(at, json!({ "kind": kind, "registers": registers, "live": live }))
        };
        let spill = |Spill { kind, origin, bytes, place, stores, reloads }: &Spill| {
            lines.json(origin, json!({ "kind": kind, "bytes": bytes, "place": place, "stores": stores, "reloads": reloads }))
        };
        let kernel = |kernel: &KernelUsage| {
            json!({
                "name": kernel.name,
                "sgprs": kernel.sgprs,
                "vgprs": kernel.vgprs,
                "lds_bytes": kernel.lds_bytes,
                "scratch_bytes": kernel.scratch_bytes,
                "dynamic_stack": kernel.dynamic_stack,
                "occupancy": kernel.occupancy,
                "limited_by": kernel.limited_by.name(),
                "unused_hints": kernel.unused_hints,
                "pressure": kernel.pressure.iter().map(pressure).collect::<Json>(),
                "spills": kernel.spills.iter().map(spill).collect::<Json>(),
            })
        };
        format!("{:#}\n", json!({ "kernels": self.kernels.iter().map(kernel).collect::<Json>() }))
    }
}
