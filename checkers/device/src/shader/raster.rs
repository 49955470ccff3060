//! Turns triangles into quads of pixels, each with the inputs that the hardware gives a pixel shader.
//!
//! A quad is two by two pixels: upper left, upper right, lower left, lower right. One that a
//! triangle touches runs in all four lanes, and those outside the triangle are helpers.

use serde::{Deserialize, Serialize};

use crate::float::Format;

/// The sizes of a pixel shader's inputs, in the order of the bits of `SPI_PS_INPUT_ADDR`.
pub const INPUT_DWORDS: [usize; 16] = [2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1];

const MAX_ATTRIBUTES: usize = 33;
const MAX_COORDINATE: f32 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pixels {
    pub size: [u32; 2],
    /// Where they overlap, the later one's exports stay.
    pub triangles: Vec<Triangle>,
    /// Where in a pixel its sample lies. Coverage is always decided at the centre.
    #[serde(default = "centre")]
    pub sample_at: [f32; 2],
    /// The hardware is set up to wait for each wave's last export.
    #[serde(default = "yes")]
    pub awaits_done: bool,
    /// A colour comes as two pairs of halves. From gfx11 on the export does not say so.
    #[serde(default)]
    pub half_colours: bool,
}

fn centre() -> [f32; 2] {
    [0.5; 2]
}

fn yes() -> bool {
    true
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Triangle {
    /// Each x and y in pixels from the upper left, the depth, and the w of clip space.
    pub corners: [[f32; 4]; 3],
    #[serde(default)]
    pub attributes: Vec<Attribute>,
}

/// Four channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Attribute {
    /// Floats, at each corner.
    Smooth([[f32; 4]; 3]),
    /// A low and a high half in each channel, at each corner.
    Halves([[f32; 8]; 3]),
    /// The same bits everywhere.
    Flat([u32; 4]),
}

impl Attribute {
    /// A channel at the first corner, or for the other corners its difference from that.
    pub(super) fn parameter(&self, corner: usize, channel: usize) -> u32 {
        let relative = |own: f32, first: f32| if corner == 0 { own } else { own - first };
        match self {
            Self::Smooth(values) => relative(values[corner][channel], values[0][channel]).to_bits(),
            Self::Halves(values) => {
                let half = |at: usize| {
                    Format::F16.nearest(relative(values[corner][at], values[0][at]).into())
                };
                (half(2 * channel) | half(2 * channel + 1) << 16) as u32
            }
            Self::Flat(bits) => {
                if corner == 0 {
                    bits[channel]
                } else {
                    0
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Quad {
    pub triangle: usize,
    /// Its upper left pixel.
    origin: [u32; 2],
    /// A bit for each lane that is no helper.
    pub covered: u8,
}

impl Quad {
    pub fn pixel(&self, lane: usize) -> [u32; 2] {
        [self.origin[0] + lane as u32 % 2, self.origin[1] + lane as u32 / 2 % 2]
    }
}

impl Triangle {
    /// The direction of the edge opposite `corner`, and twice the signed area between it and `point`.
    fn edge(&self, corner: usize, point: [f64; 2]) -> ([f64; 2], f64) {
        let [from, to] = [1, 2].map(|step| self.corners[(corner + step) % 3].map(f64::from));
        let direction = [to[0] - from[0], to[1] - from[1]];
        let [a, b] = [from, to].map(|end| [end[0] - point[0], end[1] - point[1]]);
        (direction, a[0] * b[1] - a[1] * b[0])
    }

    fn area(&self) -> f64 {
        self.edge(0, [self.corners[0][0].into(), self.corners[0][1].into()]).1
    }

    /// A point on an edge belongs to the triangle that has the edge at its top or left.
    fn covers(&self, point: [f64; 2]) -> bool {
        let sign = self.area().signum();
        self.area() != 0.0
            && (0..3).all(|corner| {
                let ([dx, dy], side) = self.edge(corner, point);
                [side * sign, -dy * sign, dx * sign] > [0.0; 3]
            })
    }

    fn weights(&self, point: [f64; 2]) -> [f64; 3] {
        [0, 1, 2].map(|corner| self.edge(corner, point).1 / self.area())
    }
}

impl Pixels {
    /// A picture of which nothing is covered yet.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            triangles: Vec::new(),
            sample_at: centre(),
            awaits_done: true,
            half_colours: false,
        }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let is_sound =
            |corner: &[f32; 4]| corner.iter().all(|x| x.abs() <= MAX_COORDINATE) && corner[3] > 0.0;
        let count = self.triangles.first().map_or(0, |first| first.attributes.len());
        if self.size.iter().any(|&pixels| pixels > 1 << 14) {
            Err("a picture has at most 16384 pixels on a side".into())
        } else if !self.triangles.iter().flat_map(|it| &it.corners).all(is_sound) {
            Err(format!("a corner needs coordinates within {MAX_COORDINATE}, and a positive w"))
        } else if count > MAX_ATTRIBUTES
            || self.triangles.iter().any(|it| it.attributes.len() != count)
        {
            Err(format!(
                "all triangles need the same number of attributes, at most {MAX_ATTRIBUTES}"
            ))
        } else {
            Ok(())
        }
    }

    /// Triangle by triangle, and row by row.
    pub(super) fn quads(&self) -> impl Iterator<Item = Quad> {
        self.triangles.iter().enumerate().flat_map(move |(index, triangle)| {
            let span = move |axis: usize| {
                let ends = triangle.corners.map(|corner| corner[axis] as u32);
                let (least, most) =
                    (ends[0].min(ends[1]).min(ends[2]), ends[0].max(ends[1]).max(ends[2]));
                (least & !1..self.size[axis].min(most + 1)).step_by(2)
            };
            let origins = span(1).flat_map(move |y| span(0).map(move |x| [x, y]));
            origins.filter_map(move |origin| {
                let quad = Quad { triangle: index, origin, covered: 0 };
                let is_covered = |&lane: &usize| {
                    let [x, y] = quad.pixel(lane);
                    x < self.size[0]
                        && y < self.size[1]
                        && triangle.covers([x, y].map(|it| f64::from(it) + 0.5))
                };
                let covered = (0..4).filter(is_covered).fold(0, |mask, lane| mask | 1 << lane);
                (covered != 0).then_some(Quad { covered, ..quad })
            })
        })
    }

    /// The dwords of all sixteen inputs of one lane.
    pub(super) fn inputs(&self, quad: &Quad, lane: usize) -> Vec<u32> {
        let (triangle, [x, y]) = (&self.triangles[quad.triangle], quad.pixel(lane));
        let within = |[dx, dy]: [f32; 2]| {
            triangle.weights([f64::from(x) + f64::from(dx), f64::from(y) + f64::from(dy)])
        };
        let over_w = |weights: [f64; 3]| {
            [0, 1, 2].map(|at| weights[at] / f64::from(triangle.corners[at][3]))
        };
        let normalised = |[first, i, j]: [f64; 3]| [i, j].map(|it| it / (first + i + j));
        let (sample, middle) = (within(self.sample_at), within(centre()));
        let (pull, reciprocal_w) = (over_w(middle), over_w(middle).iter().sum::<f64>());
        let depth = (0..3).map(|at| middle[at] * f64::from(triangle.corners[at][2])).sum();
        let floats = [
            // With perspective: at the sample, the centre and the centroid.
            &[sample, middle, middle].map(|at| normalised(over_w(at))).concat()[..],
            &[pull[1], pull[2], reciprocal_w],
            &[sample, middle, middle].map(normalised).concat(),
            // The line's stipple, and the position.
            &[0.0, f64::from(x) + 0.5, f64::from(y) + 0.5, depth, reciprocal_w.recip()],
        ];
        let (is_front, coverage) = (triangle.area() > 0.0, quad.covered >> (lane % 4) & 1);
        let integers = [is_front.into(), 0, coverage.into(), y << 16 | x];
        floats.concat().into_iter().map(|value| (value as f32).to_bits()).chain(integers).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square_in_two(side: u32) -> Pixels {
        let corners = [[0, 0], [side, 0], [side, side], [0, side]]
            .map(|[x, y]| [x as f32, y as f32, 0.0, 1.0]);
        let triangle = |which: [usize; 3]| Triangle {
            corners: which.map(|at| corners[at]),
            attributes: Vec::new(),
        };
        Pixels {
            triangles: vec![triangle([0, 1, 2]), triangle([0, 3, 2])],
            ..Pixels::new([side; 2])
        }
    }

    #[test]
    fn each_pixel_on_a_shared_edge_belongs_to_one_triangle() {
        let mut times = [[0; 5]; 5];
        for quad in square_in_two(5).quads() {
            for [x, y] in
                (0..4).filter(|lane| quad.covered >> lane & 1 != 0).map(|lane| quad.pixel(lane))
            {
                times[y as usize][x as usize] += 1;
            }
        }
        assert_eq!(times, [[1; 5]; 5]);
    }

    #[test]
    fn a_helper_gets_weights_from_beyond_the_edge() {
        let pixels = square_in_two(4);
        let first = pixels.quads().next().unwrap();
        let inputs = pixels.inputs(&first, 2);
        assert_eq!((first.covered, inputs.len()), (0b1011, INPUT_DWORDS.iter().sum()));
        assert_eq!([inputs[2], inputs[3]].map(f32::from_bits), [-0.25, 0.375]);
        assert_eq!(inputs.last(), Some(&0x1_0000));
    }
}
