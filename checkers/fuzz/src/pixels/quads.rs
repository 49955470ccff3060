//! Kills, derivatives, interpolation, and the other operations that see a quad or the wave.

use wavec_target::Generation;

use super::Generator;
use super::resources::{FLAT_ATTRIBUTE, HALF_ATTRIBUTE};
use super::values::{Spread, Ty, Value};
use crate::features::Features;

/// The lanes of a quad whose difference is a coarse or a fine derivative, along x or y.
const DIFFERENCES: [[u32; 2]; 4] = [[0x55, 0x00], [0xaa, 0x00], [0xf5, 0xa0], [0xee, 0x44]];
const ROW_SHIFT_RIGHT: u32 = 0x110;

impl Generator {
    pub(super) fn kill(&mut self) {
        let may_thin = !self.forbids_thinning;
        if self.is_diverged && !may_thin {
            return self.arithmetic();
        }
        let widest = self.any_spread().min(if may_thin { Spread::Lane } else { Spread::Quad });
        let (mut stays, spread) = self.condition(8, widest);
        if self.depth > 0 && self.random.percent(15) {
            stays = "false".into();
        }
        self.is_thinned |= self.is_diverged || spread == Spread::Lane;
        self.line(format!("call void @llvm.amdgcn.kill(i1 {stays})"));
    }

    pub(super) fn demote(&mut self) {
        let (widest, odds) = (self.any_spread(), self.random.of(&[4, 8]));
        let stays = if self.depth > 0 && self.random.percent(15) {
            "false".into()
        } else {
            self.condition(odds, widest).0
        };
        self.line(format!("call void @llvm.amdgcn.wqm.demote(i1 {stays})"));
    }

    /// Without DPP, a permutation of quads stands in for any pattern.
    fn dpp(&mut self, old: &str, bits: &str, control: u32) -> String {
        if !self.subtarget.has_dpp() {
            let pattern = 0x8000 | control & 0xff;
            return self
                .helper(format!("call i32 @llvm.amdgcn.ds.swizzle(i32 {bits}, i32 {pattern})"));
        }
        self.helper(format!("call i32 @llvm.amdgcn.update.dpp.i32(i32 {old}, i32 {bits}, i32 {control}, i32 15, i32 15, i1 false)"))
    }

    fn in_mode(&mut self, mode: &str, ty: Ty, text: &str) -> String {
        let suffix = if ty == Ty::Int { "i32" } else { "f32" };
        self.helper(format!("call {ty} @llvm.amdgcn.{mode}.{suffix}({ty} {text})"))
    }

    pub(super) fn derivative(&mut self) {
        let ty = self.random.of(&[Ty::Int, Ty::Float, Ty::Float]);
        let source = self.operand(ty);
        if self.random.percent(10) {
            let mode = self.random.of(&["softwqm", "wqm"]);
            let text = self.in_mode(mode, ty, &source.text);
            return self.offer(Value { text, ..source });
        }
        let (bits, swizzles) = (self.bits_as(&source, Ty::Int), self.random.percent(25));
        let [far, near] = self.random.of(&DIFFERENCES).map(|lanes| {
            let moved = match swizzles {
                true => self.helper(format!(
                    "call i32 @llvm.amdgcn.ds.swizzle(i32 {bits}, i32 {})",
                    0x8000 | lanes
                )),
                false => self.dpp(&bits, &bits, lanes),
            };
            self.bits_as(&Value::new(moved, Ty::Int, Spread::Lane), ty)
        });
        let difference = self
            .helper(format!("{} {ty} {far}, {near}", if ty == Ty::Int { "sub" } else { "fsub" }));
        let text = self.in_mode("wqm", ty, &difference);
        self.offer(Value {
            text,
            spread: Spread::Lane,
            is_sure: source.is_sure && self.has_whole_quads(),
            ..source
        });
    }

    fn is_live(&mut self) -> String {
        self.helper("call i1 @llvm.amdgcn.live.mask()".into())
    }

    pub(super) fn ask_about_lanes(&mut self) {
        let (text, is_sure) = match self.random.below(5) {
            0 => {
                let (live, (condition, _), size) =
                    (self.is_live(), self.condition(2, Spread::Lane), self.subtarget.wave_size());
                let both = self.helper(format!("and i1 {live}, {condition}"));
                let ballot =
                    self.helper(format!("call i{size} @llvm.amdgcn.ballot.i{size}(i1 {both})"));
                let folded = self.helper(format!("urem i{size} {ballot}, 65521"));
                (
                    if size == 64 {
                        self.helper(format!("trunc i64 {folded} to i32"))
                    } else {
                        folded
                    },
                    false,
                )
            }
            // Only the lane's number is sure to be there in a lane that is not active.
            1 if self.has(Features::DERIVATIVES) => {
                let low = self.helper("call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)".into());
                let (scaled, lanes) =
                    (self.helper(format!("mul i32 {low}, %u0")), self.random.below(256));
                let moved = self.dpp("0", &scaled, lanes);
                (self.in_mode("strict.wqm", Ty::Int, &moved), true)
            }
            choice => {
                let may_be_stale = choice == 2;
                let live = if may_be_stale {
                    self.helper("call i1 @llvm.amdgcn.ps.live()".into())
                } else {
                    self.is_live()
                };
                (
                    self.helper(format!("select i1 {live}, i32 7, i32 %u1")),
                    !(may_be_stale && self.has(Features::DEMOTES | Features::KILLS)),
                )
            }
        };
        self.offer(Value { is_sure, ..Value::new(text, Ty::Int, Spread::Lane) });
    }

    /// A short scan of the live lanes' values, straight or in a loop. Helpers add nothing, since a
    /// compiler need not keep a quad that has only those.
    pub(super) fn whole_wave(&mut self) {
        let (source, live) = (self.sure_integer(Spread::Lane), self.is_live());
        let own = self.helper(format!("select i1 {live}, {source}, i32 0"));
        let mut sum =
            self.helper(format!("call i32 @llvm.amdgcn.set.inactive.i32(i32 {own}, i32 0)"));
        let step = |this: &mut Self, sum: &str| {
            let distance = this.random.between(1, 5);
            let moved = this.dpp("0", sum, ROW_SHIFT_RIGHT + distance);
            format!("add i32 {sum}, {moved}")
        };
        if self.has(Features::LOOPS) && self.random.percent(40) {
            let last_trip = self.helper("and i32 %u0, 3".into());
            let ([head, end], [next, total]) =
                ([(); 2].map(|()| self.name("b")), [(); 2].map(|()| self.name("%v")));
            let before = self.block.clone();
            self.line(format!("br label %{head}"));
            self.label(&head);
            let so_far = self.helper(format!("phi i32 [ {sum}, %{before} ], [ {total}, %{head} ]"));
            let trip = self.helper(format!("phi i32 [ 0, %{before} ], [ {next}, %{head} ]"));
            let added = step(self, &so_far);
            self.line(format!("{total} = {added}"));
            self.line(format!("{next} = add i32 {trip}, 1"));
            let goes_on = self.helper(format!("icmp ult i32 {trip}, {last_trip}"));
            self.line(format!("br i1 {goes_on}, label %{head}, label %{end}"));
            self.label(&end);
            sum = total;
        } else {
            for _ in 0..self.random.between(1, 3) {
                let added = step(self, &sum);
                sum = self.helper(added);
            }
        }
        let text = self.in_mode("strict.wwm", Ty::Int, &sum);
        self.offer(Value::new(text, Ty::Int, Spread::Lane));
    }

    fn flat_attribute(&mut self, channel: u32) {
        let place = format!("i32 {channel}, i32 {FLAT_ATTRIBUTE}, i32 %primitives");
        let is_in_quad = self.is_from(Generation::Gfx11);
        let call = if is_in_quad {
            format!("lds.param.load({place})")
        } else {
            format!("interp.mov(i32 2, {place})")
        };
        let float = self.helper(format!("call float @llvm.amdgcn.{call}"));
        let mut text = self.helper(format!("bitcast float {float} to i32"));
        if is_in_quad {
            let first = self.dpp(&text.clone(), &text, 0);
            text = self.in_mode("wqm", Ty::Int, &first);
        }
        self.offer(Value {
            is_sure: !is_in_quad || self.has_whole_quads(),
            ..Value::new(text, Ty::Int, Spread::Quad)
        });
    }

    pub(super) fn interpolate(&mut self) {
        let channel = self.random.below(4);
        if self.random.percent(20) {
            return self.flat_attribute(channel);
        }
        let weights = self.random.of(&[
            "centre",
            "centre",
            "sample",
            "centroid",
            "linear.centre",
            "linear.sample",
        ]);
        let [i, j] = [0, 1]
            .map(|at| self.helper(format!("extractelement <2 x float> %{weights}, i32 {at}")));
        let i = if self.random.percent(15) { self.helper(format!("fneg float {i}")) } else { i };
        let is_half =
            self.has(Features::HALF) && self.is_from(Generation::Gfx8) && self.random.percent(40);
        let (attribute, result) =
            if is_half { (HALF_ATTRIBUTE, "half") } else { (self.random.below(2), "float") };
        let (suffix, high) = if is_half {
            (".f16", format!(", i1 {}", self.random.percent(50)))
        } else {
            ("", String::new())
        };
        let place = format!("i32 {channel}, i32 {attribute}");
        let mut text = if self.is_from(Generation::Gfx11) {
            let loaded = self.helper(format!(
                "call float @llvm.amdgcn.lds.param.load({place}, i32 %primitives)"
            ));
            let [first, second] = if is_half && self.random.percent(40) {
                ["p10.rtz", "p2.rtz"]
            } else {
                ["inreg.p10", "inreg.p2"]
            };
            let partial = self.helper(format!("call float @llvm.amdgcn.interp.{first}{suffix}(float {loaded}, float {i}, float {loaded}{high})"));
            self.helper(format!("call {result} @llvm.amdgcn.interp.{second}{suffix}(float {loaded}, float {j}, float {partial}{high})"))
        } else {
            let partial = self.helper(format!("call float @llvm.amdgcn.interp.p1{suffix}(float {i}, {place}{high}, i32 %primitives)"));
            self.helper(format!("call {result} @llvm.amdgcn.interp.p2{suffix}(float {partial}, float {j}, {place}{high}, i32 %primitives)"))
        };
        if is_half {
            // A sum of halves shows whether the rounding mode was put back.
            let sum = self.helper(format!("fadd half {text}, 0xH3555"));
            text = self.helper(format!("fpext half {sum} to float"));
        }
        self.offer(Value::new(text, Ty::Float, Spread::Lane));
    }
}
