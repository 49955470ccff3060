//! The waves of a shader's launch, and what each starts with.

use wavec_target::Generation;

use super::raster::{INPUT_DWORDS, Quad};
use super::{Exports, Shader, WaveExports};
use crate::launch::{Argument, Launch};
use crate::memory::{Bytes, Memory, Slot};
use crate::resource::bind;
use crate::{lanes::whole_quads, low_mask};

/// A launch whose buffers are in memory.
pub struct Draw<'a> {
    pub shader: &'a Shader,
    launch: &'a Launch,
    /// The dwords of each argument.
    arguments: Vec<Vec<u32>>,
    /// The address of the table of rings.
    pub rings: u64,
}

#[derive(Clone, Debug, Default)]
pub struct WaveStart {
    pub group: [u32; 3],
    /// Its place in its work-group, and among all the waves of the launch.
    pub index: u32,
    pub number: u32,
    /// The lanes that start active. In a pixel shader, all others have no effect.
    pub live: u64,
    quads: Vec<Quad>,
}

impl WaveStart {
    /// The lanes that get inputs.
    pub fn present(&self, wave_size: u32) -> u64 {
        if self.quads.is_empty() { low_mask(wave_size) } else { whole_quads(self.live) }
    }
}

impl<'a> Draw<'a> {
    pub fn prepare(
        memory: &mut Memory,
        launch: &'a Launch,
        shader: &'a Shader,
        generation: Generation,
    ) -> Result<Self, String> {
        launch.validate()?;
        if shader.wave_size == 32 && generation < Generation::Gfx10 {
            return Err("this processor has no waves of 32 lanes".into());
        }
        let dword =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let bound = bind(memory, launch, generation)?;
        let arguments: Vec<Vec<_>> =
            bound.iter().map(|bytes| bytes.chunks(4).map(dword).collect()).collect();
        // The first ring is scratch, which starts at address 0.
        let rings = match shader.rings.map(|index| (index, launch.buffers().nth(index))) {
            None => memory.map(Slot::Rings, Bytes::defined(vec![0; 16])),
            Some((index, Some(&Argument::Buffer { size, .. }))) => {
                Slot::Argument(index).base(size as usize)
            }
            Some(_) => return Err("`rings` must be the number of a buffer".into()),
        };
        Ok(Self { shader, launch, arguments, rings })
    }

    /// The waves of each work-group. A pixel wave is a group by itself.
    pub fn groups(&self) -> Box<dyn Iterator<Item = Vec<WaveStart>> + 'a> {
        let (size, items) = (self.shader.wave_size, self.launch.items_per_group());
        let Some(pixels) = &self.shader.pixels else {
            let count = items.div_ceil(size);
            return Box::new(self.launch.group_ids().zip(0..).map(move |(group, number)| {
                let wave = |index| WaveStart {
                    group,
                    index,
                    number: number * count + index,
                    live: low_mask((items - index * size).min(size)),
                    quads: Vec::new(),
                };
                (0..count).map(wave).collect()
            }));
        };
        let mut all = pixels.quads();
        Box::new((0..).map_while(move |number| {
            let quads: Vec<_> = all.by_ref().take(size as usize / 4).collect();
            let live = quads.iter().rev().fold(0, |live, quad| live << 4 | u64::from(quad.covered));
            (live != 0)
                .then(|| vec![WaveStart { group: [number, 0, 0], index: 0, number, live, quads }])
        }))
    }

    /// The dwords of each argument that comes in SGPRs. `parameters_at` is an address in LDS.
    pub fn scalars(&self, wave: &WaveStart, parameters_at: u32) -> Vec<Vec<u32>> {
        let starts =
            wave.quads.windows(2).rev().fold(0, |starts, pair| {
                starts << 1 | u32::from(pair[0].triangle != pair[1].triangle)
            });
        let scalar = |(argument, dwords): (&Argument, &Vec<u32>)| match argument {
            Argument::Each { .. } => None,
            Argument::Primitives => Some(vec![starts << 16 | parameters_at]),
            _ => Some(dwords.clone()),
        };
        self.launch.args.iter().zip(&self.arguments).filter_map(scalar).collect()
    }

    /// The dwords of each argument that comes in VGPRs. A pixel shader whose launch lists none
    /// gets the hardware's sixteen inputs.
    pub fn vectors(&self, wave: &WaveStart, lane: usize) -> Vec<Vec<u32>> {
        let invocation = (wave.number * self.shader.wave_size) as usize + lane;
        let own = |(argument, all): (&Argument, &Vec<u32>)| match *argument {
            Argument::Each { dwords, .. } => {
                let dwords = dwords as usize;
                Some(all[invocation % (all.len() / dwords) * dwords..][..dwords].to_vec())
            }
            _ => None,
        };
        let listed: Vec<_> = self.launch.args.iter().zip(&self.arguments).filter_map(own).collect();
        match &self.shader.pixels {
            Some(pixels) if listed.is_empty() => {
                let mut inputs = pixels.inputs(&wave.quads[lane / 4], lane).into_iter();
                INPUT_DWORDS.map(|size| inputs.by_ref().take(size).collect()).into()
            }
            _ => listed,
        }
    }

    /// The attributes of the wave's triangles, as they lie in LDS.
    pub fn parameters(&self, wave: &WaveStart) -> Vec<u8> {
        let Some(pixels) = &self.shader.pixels else { return Vec::new() };
        let runs = wave.quads.chunk_by(|a, b| a.triangle == b.triangle);
        let triangles: Vec<_> =
            runs.map(|run| &pixels.triangles[run[0].triangle].attributes).collect();
        let attributes =
            (0..triangles[0].len()).flat_map(|index| triangles.iter().map(move |all| &all[index]));
        let dwords = attributes.flat_map(|it| (0..12).map(|at| it.parameter(at / 4, at % 4)));
        dwords.flat_map(u32::to_le_bytes).collect()
    }

    /// Adds what a wave has sent by its end to the launch's `exports`.
    pub fn collect(&self, exports: &mut Exports, wave: &WaveStart, sent: WaveExports) {
        let item = |lane: usize| match &self.shader.pixels {
            Some(pixels) => (wave.live >> lane & 1 != 0).then(|| {
                let [x, y] = wave.quads[lane / 4].pixel(lane);
                (y * pixels.size[0] + x) as usize
            }),
            None => Some((wave.number * self.shader.wave_size) as usize + lane),
        };
        exports.add(sent, wave.number, self.shader.items(self.launch) as usize, item);
    }
}
