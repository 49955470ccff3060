use wavec_target::Generation::{self, *};

use super::*;
use crate::memory::Bits;

const GENERATIONS: [Generation; 5] = [Gfx8, Gfx9, Gfx10, Gfx11, Gfx12];

fn format(name: &str) -> TexelFormat {
    name.parse().unwrap()
}

fn floats(texel: Texel) -> [f32; 4] {
    texel.map(|bits| f32::from_bits(bits.value as u32))
}

/// Four by two texels whose value is their index, and then a level of 100 and 200.
fn numbered_texture(memory: &mut Memory) -> Texture {
    let values = [0f32, 1., 2., 3., 4., 5., 6., 7., 100., 200.];
    let bytes = values.into_iter().flat_map(f32::to_le_bytes).collect();
    let base = memory.map(Slot::Argument(0), Bytes::defined(bytes));
    let image = Image {
        dimension: Dimension::D2,
        size: [4, 2, 1],
        format: format("32_float"),
        levels: 2,
        samples: 1,
    };
    Texture::decode(&image.encode(base, Gfx11).unwrap(), Gfx11).unwrap()
}

fn at(x: f64, y: f64, level: Level) -> Lookup {
    Lookup {
        dimension: Dimension::D2,
        coordinates: [x, y, 0.0, 0.0],
        level,
        bias: 0.0,
        least_level: 0.0,
        offsets: 0,
        reference: None,
        unnormalized: false,
    }
}

#[test]
fn formats_have_the_numbers_of_the_manuals() {
    let numbers = |name| GENERATIONS.map(|it| format(name).in_instruction(it).unwrap());
    assert_eq!(numbers("8_8_8_8_unorm"), [10, 10, 56, 42, 42]);
    assert_eq!(numbers("32_float"), [0x74, 0x74, 22, 22, 22]);
    assert_eq!(numbers("32_32_32_32_float"), [0x7e, 0x7e, 77, 63, 63]);
    assert_eq!(numbers("8_8_8_8_srgb")[2..], [130, 66, 66]);
}

#[test]
fn descriptors_decode_to_what_was_encoded() {
    let image = Image {
        dimension: Dimension::D2Array,
        size: [300, 17, 5],
        format: format("16_16_snorm"),
        levels: 3,
        samples: 1,
    };
    let sampler = Sampler {
        minify: Filter::Linear,
        between_levels: Some(Filter::Nearest),
        wrap: [Wrap::Mirror, Wrap::Border, Wrap::Clamp],
        level_bias: -1.5,
        ..Sampler::default()
    };
    let view = View { stride: 12, format: Some(image.format) };
    for generation in GENERATIONS {
        let texture =
            Texture::decode(&image.encode(0xab12_3456_7800, generation).unwrap(), generation)
                .unwrap();
        assert_eq!(texture.image, image);
        assert_eq!(
            texture.locate(Dimension::D2Array, [1, 0, 1, 0], 0),
            Some(0xab12_3456_7800 + 4 * 5101)
        );
        assert_eq!(Sampler::decode(&sampler.encode(generation), generation), Ok(sampler));
        let dwords = view.encode(0, 120, generation).unwrap();
        let descriptor = dwords.iter().rev().fold(0, |all, &dword| all << 32 | u128::from(dword));
        assert_eq!(element_of_buffer(descriptor, generation), Ok(Some(texture.element)));
    }
}

#[test]
fn a_store_saturates_and_a_load_fills_missing_channels() {
    let texel = [-2f32, 0.5, 9.0, 1.0].map(|x| Bits::known(x.to_bits().into()));
    let packed = |name| format(name).pack(texel).map(|byte| byte.value as u8).collect::<Vec<_>>();
    assert_eq!(packed("8_8_8_8_unorm"), [0, 128, 255, 255]);
    assert_eq!(packed("8_8_snorm"), [0x81, 64]);
    assert_eq!(packed("2_10_10_10_unorm"), 0xfff8_0000u32.to_le_bytes());
    let mut memory = Memory::default();
    let base = memory.map(Slot::Argument(0), Bytes::defined(packed("10_11_11_float")));
    let element = Element::of_instruction(30, Gfx11).unwrap().unwrap();
    assert_eq!(floats(element.load(&mut memory, Some(base)).unwrap()), [0.0, 0.5, 9.0, 1.0]);
}

#[test]
fn filters_weigh_the_texels_around_a_point() {
    let mut memory = Memory::default();
    let texture = numbered_texture(&mut memory);
    let linear = Sampler { magnify: Filter::Linear, ..Sampler::default() };
    let mut red = |sampler: Sampler, x, y| {
        floats(at(x, y, Level::Given(0.0)).sample(&mut memory, &texture, &sampler).unwrap())[0]
    };
    assert_eq!(red(Sampler::default(), 0.6, 0.6), 6.0);
    assert_eq!(red(linear, 0.5, 0.5), 3.5);
    let at_edge = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror, Wrap::Border]
        .map(|wrap| red(Sampler { wrap: [wrap; 3], ..linear }, 1.125, 0.75));
    assert_eq!(at_edge, [4.0, 7.0, 7.0, 0.0]);
    let gathered = at(0.5, 0.5, Level::Given(0.0)).gather(&mut memory, &texture, &linear, 0);
    assert_eq!(floats(gathered.unwrap()), [5.0, 6.0, 2.0, 1.0]);
}

#[test]
fn gradients_choose_the_level_and_matter_only_if_there_is_a_choice() {
    let mut memory = Memory::default();
    let texture = numbered_texture(&mut memory);
    let mipmapped = Sampler { between_levels: Some(Filter::Linear), ..Sampler::default() };
    let mut red =
        |sampler, level| at(0.3, 0.1, level).sample(&mut memory, &texture, &sampler).unwrap()[0];
    let step = |x| Level::Gradients([[x, 0.0, 0.0], [0.0; 3]]);
    let found = [0.25, 0.125f64.sqrt(), 0.5, 4.0].map(|x| red(mipmapped, step(x)));
    assert_eq!(floats(found), [1.0, 50.5, 100.0, 100.0]);
    assert_ne!(red(mipmapped, Level::Unknown).undefined, 0);
    assert_eq!(red(Sampler::default(), Level::Unknown), found[0]);
}

#[test]
fn what_is_not_modelled_is_named() {
    let tiled = Texture::decode(&[0, 22 << 20, 0, 9 << 28 | 27 << 20], Gfx11);
    assert_eq!(tiled, unmodelled("tiled images"));
    let compressed = Texture::decode(&[0, 109 << 20, 0, 9 << 28], Gfx11);
    assert_eq!(compressed, unmodelled("the texel format 109"));
    assert_eq!(Sampler::decode(&[0, 0, 3 << 20, 0], Gfx11), unmodelled("anisotropic filters"));
}
