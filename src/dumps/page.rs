//! Puts dumps into one HTML page. The page's own script draws them, from JSON, and only ever as
//! text, so nothing in the input can become markup.

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::{Dump, Kind};

const TEMPLATE: &str = include_str!("page.html");

/// A self-contained page that shows each function after every pass, from the dumps that
/// [`DumpOptions::for_page`](crate::DumpOptions::for_page) asks for. `source` is what the module was
/// read from. The dumps of an [`Error`](crate::Error) show the way to the fault.
///
/// ```
/// let source = "define amdgpu_kernel void @empty() { ret void }";
/// let mut options = wavec::Options::new("gfx1100");
/// options.dumps.for_page = true;
/// let output = wavec::compile_text(source, &options)?;
/// assert!(wavec::dump_page("empty.ll", source.as_bytes(), &output.dumps).contains("s_endpgm"));
/// # Ok::<(), wavec::Error>(())
/// ```
pub fn dump_page(title: &str, source: &[u8], dumps: &[Dump]) -> String {
    let source = wavec_ir::Source::new(source);
    let text = &*source.text;
    let line_ends: Vec<usize> = (0..text.len()).filter(|&at| text[at] == b'\n').collect();
    // From 1, or 0 for what the source has no line for.
    let line = |&loc: &u32| match source.offset(wavec_ir::Loc(loc)) {
        Some(at @ 1..) if at < text.len() => line_ends.partition_point(|&end| end < at) + 1,
        _ => 0,
    };
    let mut functions = IndexMap::<&str, (Vec<Json>, &str)>::new();
    for dump in dumps {
        let Some((kind, locs)) = &dump.page else { continue };
        let (stages, last_text) = functions.entry(&dump.function).or_default();
        let (kind, pressure) = match kind {
            Kind::Ir => ("ir", &[][..]),
            Kind::Dag => ("dag", &[][..]),
            Kind::Machine { pressure } => ("machine", &pressure[..]),
            Kind::Assembly => ("assembly", &[][..]),
        };
        let mut stage = json!({ "name": dump.after, "kind": kind });
        if std::mem::replace(last_text, &dump.text) != dump.text {
            stage["text"] = dump.text.as_str().into();
            stage["lines"] = locs.iter().map(line).collect();
            stage["pressure"] = json!(pressure);
        }
        stages.push(stage);
    }
    let functions = functions.into_iter().map(|(name, it)| json!({ "name": name, "stages": it.0 }));
    let source = String::from_utf8_lossy(text);
    let data = json!({ "title": title, "source": source, "functions": Json::from_iter(functions) });
    // Only a `<` could end the element that holds the data.
    TEMPLATE.replacen("@DATA@", &data.to_string().replace('<', "\\u003c"), 1)
}
