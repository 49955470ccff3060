//! The types of cases, and the edge values of each.

use std::fmt;

use wavec_device::scramble;

/// How many edge values each type has. It is prime, so that few rows hold every pair of them.
pub const EDGES: usize = 23;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub is_float: bool,
    pub element_bits: u32,
    pub len: u32,
}

impl Type {
    pub const fn int(bits: u32) -> Self {
        Self { is_float: false, element_bits: bits, len: 1 }
    }

    pub const fn float(bits: u32) -> Self {
        Self { is_float: true, element_bits: bits, len: 1 }
    }

    /// A name such as `i24`, `f32` or `v2f16`.
    pub fn parse(name: &str) -> Option<Self> {
        let (len, bits) = name.split_once(['i', 'f'])?;
        let len = if len.is_empty() { 1 } else { len.strip_prefix('v')?.parse().ok()? };
        Some(Self { is_float: name.contains('f'), element_bits: bits.parse().ok()?, len })
    }

    pub fn name(self) -> String {
        let element = format!("{}{}", if self.is_float { 'f' } else { 'i' }, self.element_bits);
        if self.len == 1 { element } else { format!("v{}{element}", self.len) }
    }

    pub fn bits(self) -> u32 {
        self.element_bits * self.len
    }

    pub fn element(self) -> Self {
        Self { len: 1, ..self }
    }

    /// The bits of a number such as `-3`, `0x7c00` or `1.5`, in every element.
    pub fn number(self, word: &str) -> Option<u64> {
        let element = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok()?,
            None if self.is_float => self.float_bits(word.parse().ok()?),
            None => word.parse::<i64>().ok()? as u64,
        };
        Some(self.of_elements(|_| element))
    }

    /// Edge value number `index`, or noise beyond the last. The bits above the type are garbage.
    pub fn edge(self, index: usize, seed: u64) -> u64 {
        let garbage = scramble(seed).checked_shl(self.bits()).unwrap_or(0);
        let edges = if self.is_float { self.float_edges() } else { self.integer_edges() };
        garbage
            | self.of_elements(|position| match index {
                ..EDGES => edges[(index + 7 * position as usize) % EDGES],
                _ => scramble(scramble(seed) + u64::from(position)),
            })
    }

    fn of_elements(self, element: impl Fn(u32) -> u64) -> u64 {
        let mask = u64::MAX >> (64 - self.element_bits.min(64));
        (0..self.len).fold(0, |all, it| all | (element(it) & mask) << (it * self.element_bits))
    }

    fn integer_edges(self) -> [u64; EDGES] {
        let sign = 1 << (self.element_bits.min(64) - 1);
        // The widest operand of a narrower instruction.
        let inner = if self.element_bits >= 64 { 1 << 31 } else { 1 << 23 };
        #[rustfmt::skip]
        let edges = [
            0, 1, 2, 5, 8, 16, 24, 31, 32, 63, 0x80, 0xff, 0x8000, 0xffff, inner, 2 * inner - 1,
            sign - 1, sign, !0, !1, !0x7fff, 0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3217,
        ];
        edges
    }

    fn float_edges(self) -> [u64; EDGES] {
        let of = |number| self.float_bits(number);
        let (sign, infinity, one) = (of(-0.0), of(f64::INFINITY), of(1.0));
        let least_normal = 1 << infinity.trailing_zeros();
        #[rustfmt::skip]
        let edges = [
            0, sign, one, of(-1.0), infinity, sign | infinity, infinity | least_normal >> 1,
            infinity + 1, 1, sign | (least_normal - 1), least_normal, infinity - 1,
            sign | (infinity - 1), one + 1, one - 1, of(0.5), of(-1.5), of(2.5), of(1.0 / 3.0),
            of(-100.7), of(4097.0), of(65520.0), of(2_147_483_648.0),
        ];
        edges
    }

    fn float_bits(self, number: f64) -> u64 {
        use wavec_dag::Ty;
        let ty = [Ty::F16, Ty::F32, Ty::F64][self.element_bits.ilog2() as usize - 4];
        wavec_dag::float_bits(ty, number)
    }
}

/// As the IR writes it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.len, self.is_float, self.element_bits) {
            (2.., ..) => write!(f, "<{} x {}>", self.len, self.element()),
            (_, true, 16) => f.write_str("half"),
            (_, true, 32) => f.write_str("float"),
            (_, true, _) => f.write_str("double"),
            (_, false, bits) => write!(f, "i{bits}"),
        }
    }
}
