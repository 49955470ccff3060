//! What is known of the hardware's float mode while a function runs.

/// What `F32` arithmetic does with denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    Kept,
    Flushed,
    /// Either, or operands are treated in one way and results in the other.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    pub denormals: Denormals,
    /// `F16` and `F64` arithmetic certainly keeps denormals.
    pub keeps_other_denormals: bool,
    /// IEEE mode is certainly off, so output modifiers work.
    pub ieee_is_off: bool,
    /// The clamp modifier certainly turns a NaN into zero.
    pub clamps_nans: bool,
    /// Every type certainly rounds to the nearest.
    pub rounds_to_nearest: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        Self {
            denormals: Denormals::Kept,
            keeps_other_denormals: true,
            ieee_is_off: false,
            clamps_nans: true,
            rounds_to_nearest: true,
        }
    }
}

impl FloatMode {
    pub const UNKNOWN: Self = Self {
        denormals: Denormals::Unknown,
        keeps_other_denormals: false,
        ieee_is_off: false,
        clamps_nans: false,
        rounds_to_nearest: false,
    };

    /// What holds of a function that runs in both modes.
    pub fn either(self, other: Self) -> Self {
        let agree = self.denormals == other.denormals;
        Self {
            denormals: if agree { self.denormals } else { Denormals::Unknown },
            keeps_other_denormals: self.keeps_other_denormals && other.keeps_other_denormals,
            ieee_is_off: self.ieee_is_off && other.ieee_is_off,
            clamps_nans: self.clamps_nans && other.clamps_nans,
            rounds_to_nearest: self.rounds_to_nearest && other.rounds_to_nearest,
        }
    }

    pub fn keeps_denormals_of(self, ty: crate::Ty) -> bool {
        if ty == crate::Ty::F32 { self.keeps_denormals() } else { self.keeps_other_denormals }
    }

    pub fn keeps_denormals(self) -> bool {
        self.denormals == Denormals::Kept
    }

    pub fn flushes_denormals(self) -> bool {
        self.denormals == Denormals::Flushed
    }
}
