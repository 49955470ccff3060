//! What the hardware is: processors, registers and the instruction table.
//!
//! Internal to wavec: this interface may change in any release.

pub mod abi;
pub mod access;
mod constant;
mod features;
pub mod image;
pub mod inputs;
pub mod memory_model;
mod modifiers;
mod opcode;
mod operand;
mod processors;
mod register;
mod resources;
pub mod shader;
mod subtarget;
pub mod wait;

pub use constant::{inline_constant, literal_value};
pub use modifiers::{Cache, Dpp8, Dpp16, Matrix, Modifiers, Sdwa, Select, Switches, Unused};
pub use opcode::{Encoding, Flags, Form, Format, Immediate, OpInfo, Opcode, Unit, op};
pub use operand::{Kinds, OperandInfo, Type};
pub use processors::{Generation, Isa};
pub use register::{Bank, PhysReg};
pub use subtarget::{Setting, Subtarget, TargetError};
