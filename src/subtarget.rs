//! Settles which processor a module is compiled for. The options come first, then the triple and
//! the module's flags, and then the `target-cpu` and `target-features` that front ends put on functions.

use wavec_ir::{Function, Module, read_triple};
use wavec_target::Subtarget;

use crate::{Error, Options};

/// For when neither the options nor the module name one.
const DEFAULT_PROCESSOR: &str = "gfx1100";

/// The features that a program chooses. Most others in IR only restate what its processor has.
const CHOICES: [&str; 6] =
    ["wavefrontsize32", "wavefrontsize64", "cumode", "tgsplit", "xnack", "sramecc"];
/// The features that ask for code which wavec does not make.
const REFUSED: [&str; 3] = ["+dynamic-vgpr", "+precise-memory", "+wavefrontsize16"];

/// The names of the processors that can be compiled for.
pub fn processors() -> impl Iterator<Item = &'static str> {
    Subtarget::all().map(|subtarget| subtarget.name())
}

/// One code object is for one subtarget, so the module's kernels must agree on it.
pub(crate) fn of_module(module: &Module, options: &Options) -> Result<Subtarget, Error> {
    let has_kernels = module.functions.iter().any(Function::is_entry_point);
    let mut deciding = module.functions.iter().filter(|function| {
        let attrs = &function.attrs;
        (function.is_entry_point() || !has_kernels && !function.linkage.is_local())
            && (attrs.target_cpu.is_some() || attrs.target_features.is_some())
    });
    let Some(first) = deciding.next() else { return of_function(module, None, options) };
    let subtarget = of_function(module, Some(first), options)?;
    for function in deciding {
        if of_function(module, Some(function), options)? != subtarget {
            let (name, other) = (&function.name, &first.name);
            let message = format!("'@{name}' and '@{other}' differ in processor or features");
            return Err(Error::new(function.loc, message));
        }
    }
    Ok(subtarget)
}

fn processor(module: &Module, own: Option<&str>, options: &Options) -> Result<String, Error> {
    let mut chosen =
        Some(&*options.processor).filter(|it| !it.is_empty()).or(own).map(String::from);
    for triple in [options.triple.as_deref(), module.triple.as_deref()].into_iter().flatten() {
        let Some(named) = read_triple(triple).map_err(Error::general)? else { continue };
        let processor = chosen.get_or_insert_with(|| named.name.clone());
        let bare = processor.split(':').next().unwrap_or_default();
        if !named.admits(Subtarget::canonical_name(bare)) {
            let message = format!("the triple '{triple}' is for {}, not {processor}", named.name);
            return Err(Error::general(message));
        }
    }
    Ok(chosen.unwrap_or_else(|| DEFAULT_PROCESSOR.into()))
}

fn of_function(
    module: &Module,
    function: Option<&Function>,
    options: &Options,
) -> Result<Subtarget, Error> {
    let attrs = function.map(|function| &function.attrs);
    let own = attrs.and_then(|attrs| attrs.target_cpu.as_deref()).filter(|name| !name.is_empty());
    let processor = &*processor(module, own, options)?;
    let loc = function.map(|function| function.loc).unwrap_or_default();
    let blamed = if options.processor.is_empty() { loc } else { Default::default() };
    Subtarget::new(processor, "").map_err(|problem| Error::new(blamed, problem))?;
    let written = attrs.and_then(|attrs| attrs.target_features.as_deref()).unwrap_or_default();
    let flag =
        |setting: Option<bool>, names: [&'static str; 2]| setting.map(|on| names[usize::from(on)]);
    let flags = [
        flag(module.flags.xnack, ["-xnack", "+xnack"]),
        flag(module.flags.sramecc, ["-sramecc", "+sramecc"]),
    ];
    let mut features = Vec::new();
    for feature in written.split(',').chain(flags.into_iter().flatten()) {
        let name = feature.trim_start_matches(['+', '-']);
        let is_choice = CHOICES.contains(&name);
        let is_possible = is_choice && Subtarget::new(processor, feature).is_ok();
        // Code for one wave size is wrong in the other. The rest another processor may simply lack.
        let needs_wave = name == "wavefrontsize32" && !options.features.contains("wavefrontsize");
        if REFUSED.contains(&feature) || needs_wave && !is_possible {
            let message = format!("the feature '{feature}' on {processor} is not supported");
            return Err(Error::new(loc, message));
        }
        // A target id settles its own features.
        features.extend((is_possible && !processor.contains(name)).then_some(feature));
    }
    features.push(&options.features);
    Subtarget::new(processor, &features.join(",")).map_err(Error::general)
}
