//! How results leave the shader.

use wavec_target::Generation;

use super::Generator;
use super::values::Ty;
use crate::features::Features;

/// The colour targets that the end of the shader leaves alone.
const EARLY_TARGETS: std::ops::Range<u32> = 4..8;

impl Generator {
    /// An export with more code after it, which must wait before it reuses the registers or exec.
    pub(super) fn early_export(&mut self) {
        let target = EARLY_TARGETS.start + self.early_exports;
        if self.depth > 0 || !EARLY_TARGETS.contains(&target) {
            return self.arithmetic();
        }
        self.early_exports += 1;
        let channels = [(); 4].map(|()| self.operand(Ty::Float).to_string()).join(", ");
        self.line(format!(
            "call void @llvm.amdgcn.exp.f32(i32 {target}, i32 15, {channels}, i1 false, i1 false)"
        ));
    }

    /// Ends the shader with `results`. Returns its type, and the SGPRs and VGPRs that it returns.
    pub(super) fn finish(&mut self, results: &[String]) -> (&'static str, [u8; 2]) {
        if self.has(Features::EPILOGUE) && self.early_exports == 0 && self.random.percent(30) {
            const RESULT: &str = "<{ i32, float, float, float, float }>";
            let mut aggregate = self.helper(format!("insertvalue {RESULT} poison, i32 %u1, 0"));
            for (index, result) in (1..).zip(results) {
                aggregate = self
                    .helper(format!("insertvalue {RESULT} {aggregate}, float {result}, {index}"));
            }
            self.line(format!("ret {RESULT} {aggregate}"));
            return (RESULT, [1, 4]);
        }
        let mut targets = self.random.of(&[&[0][..], &[0], &[8, 0], &[0, 1, 3]]).iter().peekable();
        while let Some(&target) = targets.next() {
            let (is_last, enabled) = (
                targets.peek().is_none(),
                if target == 0 { 15 } else { self.random.between(1, 15) },
            );
            let is_compressed = target != 8
                && !self.is_from(Generation::Gfx11)
                && self.has(Features::HALF)
                && self.random.percent(40);
            let (name, enabled, channels) = if is_compressed {
                let pairs = [0, 1]
                    .map(|at| self.helper(format!("bitcast float {} to <2 x i16>", results[at])));
                ("exp.compr.v2i16", 15, pairs.map(|pair| format!("<2 x i16> {pair}")).join(", "))
            } else {
                let channel = |at: usize| format!("float {}", results[(at + target) % 4]);
                ("exp.f32", enabled, [0, 1, 2, 3].map(channel).join(", "))
            };
            self.line(format!("call void @llvm.amdgcn.{name}(i32 {target}, i32 {enabled}, {channels}, i1 {is_last}, i1 {is_last})"));
        }
        self.line("ret void".into());
        ("void", [0; 2])
    }
}
