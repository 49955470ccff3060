//! Cross-lane operations. Those that leave a read of an inactive lane undefined stand only where
//! every lane is active.

use super::Generator;
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

impl Generator {
    fn dpp(&mut self, old: &Value, value: &Value) -> Value {
        let (quad, distance) = (self.random.below(256), self.random.between(1, 15));
        if !self.subtarget.has_dpp() {
            let pattern = Value::i32(0x8000 | quad);
            return match value.ty == Ty::I32 {
                true => self.intrinsic_as("amdgcn.ds.swizzle", Ty::I32, &[value, &pattern]),
                false => value.clone(),
            };
        }
        let (shared, exchanged) = if self.subtarget.is_rdna() {
            (0x150 + distance, 0x160 + distance)
        } else {
            (0x130, 0x13c)
        };
        let control = self.random.of(&[
            quad,
            0x100 + distance,
            0x110 + distance,
            0x120 + distance,
            0x140,
            0x141,
            shared,
            exchanged,
        ]);
        let [rows, banks] = [(); 2]
            .map(|()| Value::i32(if self.random.percent(70) { 15 } else { self.random.below(16) }));
        let bound = Value::bool(self.random.percent(50));
        self.intrinsic(
            "amdgcn.update.dpp",
            &[old, value, &Value::i32(control), &rows, &banks, &bound],
        )
    }

    /// The lanes' values are small whole numbers, so that no mode or NaN has a say.
    fn step_of_maximum(&mut self, word: &Value) -> Value {
        let small = self.binary("and", word, &Value::i32(255));
        let own = self.cast("uitofp", &small, Ty::F32);
        let other = self.dpp(&own, &own);
        self.intrinsic("maxnum", &[&own, &other])
    }

    pub(super) fn cross_lane(&mut self) {
        let wave_size = self.subtarget.wave_size();
        let all_active = self.body.whole_group && self.group_size.is_multiple_of(wave_size);
        let ty = self.type_where(|ty| [Ty::I32, Ty::I64, Ty::F32].contains(&ty));
        let (value, word) = (self.variable(ty), self.variable(Ty::I32));
        let (result, uniform) = match self.random.below(10) {
            _ if !self.has(Features::CROSS_LANE) => (self.whole_wave(&word), false),
            0 if self.has(Features::WHOLE_WAVE) => (self.whole_wave(&word), false),
            1 if ty != Ty::F32 && self.random.percent(40) => {
                let op = self.random.of(&["add", "and", "or", "xor", "min", "max", "umin", "umax"]);
                (
                    self.intrinsic(&format!("amdgcn.wave.reduce.{op}"), &[&value, &Value::i32(0)]),
                    true,
                )
            }
            0 | 1 => {
                let condition = self.condition(0);
                (
                    self.intrinsic_as(
                        &format!("amdgcn.ballot.i{wave_size}"),
                        Ty::int(wave_size),
                        &[&condition],
                    ),
                    true,
                )
            }
            2 if all_active => {
                let lane = self.index_below(wave_size);
                let lane = self.intrinsic("amdgcn.readfirstlane", &[&lane]);
                match self.random.percent(60) {
                    true => (self.intrinsic("amdgcn.readlane", &[&value, &lane]), true),
                    false => {
                        let new = self.intrinsic("amdgcn.readfirstlane", &[&word]);
                        (self.intrinsic("amdgcn.writelane", &[&new, &lane, &word]), false)
                    }
                }
            }
            3 if all_active && self.subtarget.is_rdna() => {
                let name = self.random.of(&["amdgcn.permlane16", "amdgcn.permlanex16"]);
                let [low, high] = [(); 2].map(|()| Value::i32(self.random.bits() as u32));
                (
                    self.intrinsic(
                        name,
                        &[&value, &value, &low, &high, &Value::bool(false), &Value::bool(false)],
                    ),
                    false,
                )
            }
            2 | 3 => (self.intrinsic("amdgcn.readfirstlane", &[&value]), true),
            4 if wavec_target::op::DS_BPERMUTE_B32.is_available(&self.subtarget) => {
                let address = self.expression("(shl (and a 63) 2)", Ty::I32);
                (self.intrinsic_as("amdgcn.ds.bpermute", Ty::I32, &[&address, &word]), false)
            }
            4 | 5 => {
                let pattern = Value::i32(if self.random.percent(50) {
                    self.random.below(0x8000)
                } else {
                    0x8000 | self.random.below(256)
                });
                (self.intrinsic_as("amdgcn.ds.swizzle", Ty::I32, &[&word, &pattern]), false)
            }
            6 => {
                let low = self.intrinsic_as("amdgcn.mbcnt.lo", Ty::I32, &[&word, &Value::i32(0)]);
                let low = self.set_uniform(low, false);
                (self.intrinsic_as("amdgcn.mbcnt.hi", Ty::I32, &[&Value::i32(!0), &low]), false)
            }
            7 if ty == Ty::F32 && self.random.percent(60) => (self.step_of_maximum(&word), false),
            7 => {
                let old = self.operand(ty);
                (self.dpp(&old, &value), false)
            }
            _ => {
                // A move with one use, which a compiler may fold into that use.
                let old =
                    if self.random.percent(70) { Value::i32(0) } else { self.operand(Ty::I32) };
                let (moved, op) = (
                    self.dpp(&old, &word),
                    self.random.of(&["add", "sub", "or", "and", "xor", "mul"]),
                );
                let moved = self.set_uniform(moved, false);
                (
                    if self.random.percent(50) {
                        self.binary(op, &moved, &word)
                    } else {
                        self.binary(op, &word, &moved)
                    },
                    false,
                )
            }
        };
        self.set_uniform(result, uniform);
    }

    /// A short scan in which the inactive lanes take part.
    fn whole_wave(&mut self, word: &Value) -> Value {
        let (visible, zero) = (self.body.visible.len(), Value::i32(0));
        let mut sum = self.intrinsic("amdgcn.set.inactive", &[word, &zero]);
        for _ in 0..self.random.between(1, 3) {
            let moved = self.dpp(&zero, &sum);
            sum = self.binary("add", &sum, &moved);
        }
        self.body.visible.truncate(visible);
        self.intrinsic("amdgcn.strict.wwm", &[&sum])
    }
}
