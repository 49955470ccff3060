//! Runs of instructions that a compiler treats as one: carry chains, arrays in registers, and
//! accesses that metadata tells apart.

use super::Generator;
use super::memory::{AREA_BYTES, pointer};
use super::types::Ty;
use super::values::Value;

/// Three types and three scopes. The number of a dword in its area, modulo three, picks its own.
const ALIASING: &str = r#"!900 = !{!"root"}
!901 = !{!"char", !900, i64 0}
!902 = !{!"int", !901, i64 0}
!903 = !{!"other", !901, i64 0}
!904 = !{!"pair", !902, i64 0, !902, i64 4}
!910 = !{!904, !902, i64 0}
!911 = !{!904, !902, i64 4}
!912 = !{!903, !903, i64 0}
!913 = !{!901, !901, i64 0}
!914 = !{!902, !902, i64 0}
!915 = !{!"domain"}
!916 = !{!"first", !915}
!917 = !{!"second", !915}
!918 = !{!"third", !915}
!920 = !{!916}
!921 = !{!917}
!922 = !{!918}
!930 = !{!917, !918}
!931 = !{!916, !918}
!932 = !{!916}"#;

impl Generator {
    fn overflowing(&mut self, operation: &str, a: &Value, b: &Value) -> (Value, Value) {
        let (arguments, pair) = (self.arguments(&[a, b]), "{ i32, i1 }");
        let call = self.call_text(&format!("{operation}.with.overflow.i32"), pair, &arguments);
        let both = self.helper(call);
        let result = self.emit(Ty::I32, format!("extractvalue {pair} {both}, 0"), &[]);
        (result, self.emit(Ty::I1, format!("extractvalue {pair} {both}, 1"), &[]))
    }

    pub(super) fn carry_chain(&mut self) {
        let (usual, mut carry) = (self.random.of(&["uadd", "usub"]), self.operand(Ty::I1));
        for _ in 0..self.random.between(1, 4) {
            let [first, second] = [(); 2].map(|()| self.random.of(&[usual, usual, usual, "uadd"]));
            let [a, b] = [(); 2].map(|()| self.operand(Ty::I32));
            let (partial, one) = self.overflowing(first, &a, &b);
            let bit = self.cast("zext", &carry, Ty::I32);
            let (_, other) = self.overflowing(second, &partial, &bit);
            let one = if self.random.percent(15) { self.variable(Ty::I1) } else { one };
            let joint = self.random.of(&["or", "or", "xor", "and"]);
            carry = self.binary(joint, &one, &other);
        }
    }

    /// Reads and writes a long vector, mostly at uniform indices.
    pub(super) fn indexed_array(&mut self) {
        let element = self.type_where(|ty| ty.len == 0 && [8, 16, 32, 64].contains(&ty.width()));
        let len = self.random.of(&[5, 7, 8, 12, 16, 24, 32]).min(1024 / element.width());
        let (ty, was_concealed) =
            (element.with_len(len), std::mem::replace(&mut self.conceals, true));
        self.wants_uniform = false;
        let mut versions = vec![self.input(ty)];
        for _ in 0..self.random.between(2, 7) {
            let last = versions.len() - 1;
            let vector = versions[if self.random.percent(80) { last } else { last / 2 }].clone();
            self.wants_uniform = self.random.percent(85);
            let index = self.index_below(len);
            self.wants_uniform = false;
            if self.random.percent(50) {
                let new = self.operand(element);
                let text = format!("insertelement {vector}, {new}, {index}");
                versions.push(self.emit(ty, text, &[&vector, &new, &index]));
            } else {
                let text = format!("extractelement {vector}, {index}");
                let read = self.emit(element, text, &[&vector, &index]);
                self.observe(&read);
            }
        }
        self.observe(&versions[versions.len() - 1]);
        self.conceals = was_concealed;
    }

    /// Only their metadata shows where these go.
    pub(super) fn tagged_accesses(&mut self) {
        let count = self.body.areas.len() as u32;
        let Some(area) = self.body.areas.get(self.random.below(count.max(1)) as usize).cloned()
        else {
            return;
        };
        self.globals.insert(ALIASING.into());
        let (pointer, zero) = (pointer(area.space), self.opaque_zero(Ty::I32));
        self.mark_used(&zero);
        let alias = self.helper(format!("getelementptr i8, {pointer} {}, {zero}", area.name));
        for _ in 0..self.random.between(3, 9) {
            let dword = self.random.below(AREA_BYTES / 16);
            let (base, kind) = (self.random.of(&[&area.name, &alias]), dword % 3);
            let address = self.helper(format!("getelementptr i32, {pointer} {base}, i32 {dword}"));
            let tag = match self.random.below(8) {
                0 => "!tbaa !913".into(),
                5 if kind < 2 => "!tbaa !914".into(),
                1..5 => format!("!tbaa !91{kind}"),
                _ => format!("!alias.scope !92{kind}, !noalias !93{kind}"),
            };
            if self.random.percent(50) {
                let stored = self.operand(Ty::I32);
                self.line(format!("store {stored}, {pointer} {address}, align 4, {tag}"));
            } else {
                self.has_divergent_operand = true;
                self.emit(Ty::I32, format!("load i32, {pointer} {address}, align 4, {tag}"), &[]);
            }
        }
    }
}
