//! `.AMDGPU.config`: for each function, the hardware registers that a driver must set, with their values.

use wavec_target::Subtarget;
use wavec_target::shader::{ScratchSource, Stage};

use super::Kernel;
use crate::descriptor::DescriptorError;

pub(super) const SECTION: &str = ".AMDGPU.config";

const COMPUTE_RESOURCES_2: u32 = 0xb84c;
const COMPUTE_SCRATCH: u32 = 0xb860;
const GRAPHICS_SCRATCH: u32 = 0x2_86e8;
const PIXEL_RESOURCES_2: u32 = 0xb02c;
const ENABLED_INPUTS: u32 = 0x2_86cc;
const PLACED_INPUTS: u32 = 0x2_86d0;
/// These two are for statistics, and no registers.
const SGPR_SPILLS: u32 = 4;
const VGPR_SPILLS: u32 = 8;

/// Where a descriptor has the value of the first register, and the bits of it that count registers.
const RESOURCES_IN_DESCRIPTOR: usize = 48;
const REGISTER_COUNTS: u32 = 0x3ff;

fn resources_register(stage: Stage) -> u32 {
    match stage {
        Stage::Pixel => 0xb028,
        Stage::Vertex => 0xb128,
        Stage::Geometry => 0xb228,
        Stage::Export => 0xb328,
        Stage::Hull => 0xb428,
        Stage::Local => 0xb528,
        Stage::Compute => 0xb848,
    }
}

impl Kernel {
    /// A callable function has no `shader`, and gets only the counts of its registers.
    pub(super) fn config(&self, subtarget: &Subtarget) -> Result<Vec<u32>, DescriptorError> {
        let descriptor = self.descriptor(0, subtarget).bytes(subtarget)?;
        let resources =
            u32::from_le_bytes(std::array::from_fn(|it| descriptor[RESOURCES_IN_DESCRIPTOR + it]));
        let used = &self.resources;
        let scratch = subtarget.scratch_units(used.scratch_bytes) << 12;
        let lds_blocks = used.lds_bytes.div_ceil(subtarget.lds_block_bytes());
        let mut words = vec![resources_register(self.shader.map_or(Stage::Compute, |it| it.stage))];
        let in_stage = |stage| self.shader.filter(|it| it.stage == stage);
        if let Some(shader) = in_stage(Stage::Compute) {
            let has_scratch = u32::from(used.scratch_bytes != 0 || used.dynamic_stack);
            let user_sgprs = if shader.scratch == ScratchSource::FirstSgprs { 2 } else { 0 };
            let group_ids = if subtarget.has_group_ids_in_ttmps() { 0b111 } else { 0 };
            let more = has_scratch | user_sgprs << 1 | group_ids << 7 | lds_blocks << 15;
            words.extend([resources, COMPUTE_RESOURCES_2, more, COMPUTE_SCRATCH, scratch]);
        } else {
            words.extend([resources & REGISTER_COUNTS, GRAPHICS_SCRATCH, scratch]);
        }
        if let Some(shader) = in_stage(Stage::Pixel) {
            let lds = lds_blocks.div_ceil(1 + u32::from(subtarget.has_coarse_pixel_lds()));
            words.extend([PIXEL_RESOURCES_2, lds << 8]);
            words.extend([
                ENABLED_INPUTS,
                shader.enabled_inputs,
                PLACED_INPUTS,
                shader.placed_inputs,
            ]);
        }
        words.extend([SGPR_SPILLS, used.sgpr_spills, VGPR_SPILLS, used.vgpr_spills]);
        Ok(words)
    }
}
