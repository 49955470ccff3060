//! The modifiers of image instructions, and the sizes of the operands that follow from them.
//!
//! An address is, in order: a texel offset, a bias, a reference value, the gradients along x and
//! then along y, the coordinates, and a level. A row's flags say which of them it has. With 16-bit
//! values, each direction's gradients start a dword, and so do the coordinates.

use crate::{Flags, Format, Modifiers, Opcode, Subtarget, Switches};

/// Numbered as in an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dimension {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dimension {
    pub const ALL: [Self; 8] = {
        use Dimension::*;
        [D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray]
    };

    /// With the layer, face and sample.
    pub const fn coordinates(self) -> u32 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// How many gradients there are along each direction of the screen.
    pub const fn gradients(self) -> u32 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    pub const fn has_layers(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MsaaArray)
    }

    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }
}

/// The control of an image instruction. `tfe` is [`Switches::TFE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// A bit for each channel that is moved.
    pub dmask: u8,
    /// Only where [`Subtarget::names_image_dimension`]. Elsewhere the descriptor decides.
    pub dimension: Dimension,
    /// `da`, which stands in for the dimension there.
    pub has_layers: bool,
    /// Coordinates count texels, and do not run from 0 to 1.
    pub unorm: bool,
    pub a16: bool,
    pub d16: bool,
    /// Only the descriptor's first four dwords are read.
    pub r128: bool,
    /// The status dword warns of a level below the resident ones.
    pub lwe: bool,
}

impl Image {
    pub const fn pack(self) -> u32 {
        self.dmask as u32 & 15
            | (self.dimension as u32) << 4
            | (self.has_layers as u32) << 7
            | (self.unorm as u32) << 8
            | (self.a16 as u32) << 9
            | (self.d16 as u32) << 10
            | (self.r128 as u32) << 11
            | (self.lwe as u32) << 12
    }

    pub const fn unpack(control: u32) -> Self {
        Self {
            dmask: control as u8 & 15,
            dimension: Dimension::ALL[control as usize >> 4 & 7],
            has_layers: control >> 7 & 1 != 0,
            unorm: control >> 8 & 1 != 0,
            a16: control >> 9 & 1 != 0,
            d16: control >> 10 & 1 != 0,
            r128: control >> 11 & 1 != 0,
            lwe: control >> 12 & 1 != 0,
        }
    }

    /// The dwords of the address, for an image of [`Image::dimension`].
    pub fn address_dwords(self, opcode: Opcode, subtarget: &Subtarget) -> u32 {
        let count = |flag| u32::from(opcode.has(flag));
        let dwords = |values: u32, halves: bool| if halves { values.div_ceil(2) } else { values };
        let has_half_gradients = opcode.has(Flags::G16) || self.a16 && !subtarget.has_g16();
        let gradients = 2 * dwords(self.dimension.gradients(), has_half_gradients);
        let coordinates = (1 - count(Flags::NO_COORDINATES)) * self.dimension.coordinates();
        leading_dwords(opcode)
            + count(Flags::GRADIENTS) * gradients
            + dwords(coordinates + count(Flags::LEVEL), self.a16)
    }

    /// The dwords of texel data, without a status.
    pub fn texel_dwords(self, opcode: Opcode, subtarget: &Subtarget) -> u32 {
        let values = if opcode.has(Flags::GATHERS) { 4 } else { self.dmask.count_ones().max(1) };
        if self.d16 && subtarget.packs_d16() { values.div_ceil(2) } else { values }
    }
}

/// The dwords of an address that come before its gradients and coordinates.
pub fn leading_dwords(opcode: Opcode) -> u32 {
    let leading = Flags::TEXEL_OFFSET | Flags::BIAS | Flags::REFERENCE;
    (opcode.info().flags & leading).bits().count_ones()
}

/// The dwords that assembly names as the data. With `lwe` alone, a load writes one more.
pub fn named_data_dwords(opcode: Opcode, mods: &Modifiers, subtarget: &Subtarget) -> u32 {
    let status = mods.switches.contains(Switches::TFE);
    Image::unpack(mods.control).texel_dwords(opcode, subtarget) + u32::from(status)
}

/// The most registers that an instruction can name for its address.
pub fn most_address_registers(opcode: Opcode, subtarget: &Subtarget) -> u32 {
    match opcode.encoding(subtarget.isa()) {
        Some(at) if at.format == Format::Sample => 4,
        _ if subtarget.has_partly_scattered_addresses() => 5,
        _ if subtarget.names_image_dimension() => 13,
        _ => 1,
    }
}
