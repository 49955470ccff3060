//! Settles which processor a module is compiled for. The options come first, and then the
//! `target-cpu` and `target-features` that front ends put on functions.

use wavec_ir::{Function, Module};
use wavec_target::Subtarget;

use crate::{Error, Options};

/// For when neither the options nor the module name one.
const DEFAULT_PROCESSOR: &str = "gfx1100";

/// The features that a program chooses. The many others in IR only restate what its processor has.
const CHOICES: [&str; 5] = ["wavefrontsize32", "wavefrontsize64", "cumode", "xnack", "sramecc"];

/// The names of the processors that can be compiled for.
pub fn processors() -> impl Iterator<Item = &'static str> {
    Subtarget::all().map(|subtarget| subtarget.name())
}

/// The subtarget that the options alone give.
pub(crate) fn of_options(options: &Options) -> Result<Subtarget, Error> {
    of_function(None, options)
}

/// One code object is for one subtarget, so the module's kernels must agree on it.
pub(crate) fn of_module(module: &Module, options: &Options) -> Result<Subtarget, Error> {
    let has_kernels = module.functions.iter().any(Function::is_kernel);
    let mut deciding = module.functions.iter().filter(|function| {
        let attrs = &function.attrs;
        (function.is_kernel() || !has_kernels && !function.linkage.is_local())
            && (attrs.target_cpu.is_some() || attrs.target_features.is_some())
    });
    let Some(first) = deciding.next() else { return of_options(options) };
    let subtarget = of_function(Some(first), options)?;
    for function in deciding {
        if of_function(Some(function), options)? != subtarget {
            let (name, other) = (&function.name, &first.name);
            let message = format!("'@{name}' and '@{other}' differ in processor or features");
            return Err(Error::new(function.loc, message));
        }
    }
    Ok(subtarget)
}

fn of_function(function: Option<&Function>, options: &Options) -> Result<Subtarget, Error> {
    let attrs = function.map(|function| &function.attrs);
    let own = attrs.and_then(|attrs| attrs.target_cpu.as_deref()).filter(|name| !name.is_empty());
    let (processor, loc) = match (options.processor.as_str(), own.zip(function)) {
        ("", Some((own, function))) => (own, function.loc),
        ("", None) => (DEFAULT_PROCESSOR, Default::default()),
        (given, _) => (given, Default::default()),
    };
    let refuse = |problem| Error::new(loc, problem);
    Subtarget::new(processor, "").map_err(refuse)?;
    // A target id settles its own features, and another processor may lack the IR's.
    let applies = |feature: &&str| {
        let name = feature.trim_start_matches(['+', '-']);
        CHOICES.contains(&name)
            && !processor.contains(name)
            && Subtarget::new(processor, feature).is_ok()
    };
    let written = attrs.and_then(|attrs| attrs.target_features.as_deref()).unwrap_or_default();
    let features: Vec<_> = written.split(',').filter(applies).chain([&*options.features]).collect();
    Subtarget::new(processor, &features.join(",")).map_err(Error::general)
}
