//! Turns what a pixel shader exported into a PNG.

use wavec_sim::{Exports, Launch};

/// The colours of `mrt0` with eight bits a channel. A pixel without one is transparent.
pub fn png(launch: &Launch, exports: &Exports) -> Result<Vec<u8>, String> {
    let pixels = launch.shader.as_ref().and_then(|shader| shader.pixels.as_ref());
    let pixels = pixels.ok_or("only a pixel shader can be drawn")?;
    let [width, height] = pixels.size;
    let colour = |pixel| exports.colour(pixel, pixels.half_colours).unwrap_or_default();
    let channels = (0..(width * height) as usize).flat_map(colour);
    let bytes: Vec<_> = channels.map(|channel| (channel * 255.0).round() as u8).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&bytes)?;
        writer.finish()
    });
    written.map(|()| file).map_err(|error| error.to_string())
}
