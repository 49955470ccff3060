//! A seeded source of choices. It is fixed here so that a seed means the same in every build.

use wavec_device::scramble;

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(scramble(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        scramble(self.0)
    }

    /// A number below `limit`, which is not zero.
    pub fn below(&mut self, limit: u32) -> u32 {
        (self.bits() % u64::from(limit)) as u32
    }

    pub fn between(&mut self, least: u32, most: u32) -> u32 {
        least + self.below(most - least + 1)
    }

    /// A float with all its bits random, from `least` up to `most`.
    pub fn float(&mut self, least: f32, most: f32) -> f32 {
        least + (most - least) * (self.below(1 << 24) as f32 / (1 << 24) as f32)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    /// One of `options`, which is not empty.
    pub fn of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }
}
