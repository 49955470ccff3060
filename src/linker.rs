//! Several inputs, and device libraries, as one module.
//!
//! Positions in that module count through the inputs' texts laid end to end, so an error can be
//! traced to its file.

use std::borrow::Cow;
use std::collections::HashSet;

use wavec_ir::{Bitcode, Loc, Module, Unit};

use crate::compiler::{compile_module, contained};
use crate::runner::timed;
use crate::{Compiler, Error, Options, Output};

/// Joins modules and device libraries, each of them text or bitcode.
///
/// ```
/// let kernel = "declare i32 @twice(i32)
///     define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x) {
///       %y = call i32 @twice(i32 %x)
///       store i32 %y, ptr addrspace(1) %out
///       ret void
///     }";
/// let library = "define i32 @twice(i32 %x) { %y = shl i32 %x, 1  ret i32 %y }";
///
/// let mut linker = wavec::Linker::new();
/// linker.add_module("kernel.ll", kernel.as_bytes()).add_library("twice.ll", library.as_bytes());
/// match linker.compile(&wavec::Options::new("gfx942")) {
///     Ok(output) => assert_eq!(output.kernels[0].name, "main"),
///     Err(error) => panic!("{}", linker.render(&error)),
/// }
/// ```
#[derive(Default)]
pub struct Linker<'a> {
    inputs: Vec<Input<'a>>,
    /// The input that is being read, and so the one to blame if linking stopped there.
    reading: Option<usize>,
}

struct Input<'a> {
    name: String,
    bytes: &'a [u8],
    is_library: bool,
    /// What was last read: of a library in bitcode, only the part that was wanted.
    text: Cow<'a, [u8]>,
}

impl<'a> Linker<'a> {
    /// A linker with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module, all of which is kept. `name` stands for it in messages.
    pub fn add_module(&mut self, name: &str, bytes: &'a [u8]) -> &mut Self {
        self.add(name, bytes, false)
    }

    /// Adds a library. It gives only what is used and defined nowhere else, as internal symbols.
    /// Libraries may use one another in any order.
    pub fn add_library(&mut self, name: &str, bytes: &'a [u8]) -> &mut Self {
        self.add(name, bytes, true)
    }

    fn add(&mut self, name: &str, bytes: &'a [u8], is_library: bool) -> &mut Self {
        self.inputs.push(Input { name: name.into(), bytes, is_library, text: Cow::default() });
        self
    }

    /// Reads the inputs and joins them.
    pub fn link(&mut self) -> Result<Module, Error> {
        contained(|| {
            let mut modules = timed("parse", || self.read_all())?;
            self.reading = None;
            if let [Input { is_library: false, .. }] = self.inputs[..] {
                return Ok(modules.remove(0));
            }
            if self.inputs.iter().map(|input| input.text.len() + 1).sum::<usize>() > 1 << 30 {
                return Err(Error::general("the inputs together are larger than 1 GiB"));
            }
            let units = modules.into_iter().zip(&self.inputs).zip(self.first_locs());
            let units = units.map(|((module, &Input { is_library, .. }), first_loc)| Unit {
                module,
                is_library,
                first_loc,
            });
            Ok(timed("link", || wavec_ir::link(&units.collect::<Vec<_>>()))?)
        })
    }

    /// [`link`](Self::link) and then [`compile`](crate::compile). The offsets in the report are
    /// those of the first input; values from the others have none.
    pub fn compile(&mut self, options: &Options) -> Result<Output, Error> {
        self.compile_with(&Compiler::new(), options)
    }

    /// The same, with the arenas that `compiler` keeps from call to call.
    pub fn compile_with(
        &mut self,
        compiler: &Compiler,
        options: &Options,
    ) -> Result<Output, Error> {
        let module = self.link()?;
        let mut output = contained(|| compile_module(module, options, &compiler.workers))?;
        let end = self.inputs.first().map_or(0, |first| first.text.len() as u32);
        for kernel in &mut output.kernels {
            let at_peaks = kernel.pressure.iter_mut().flat_map(|peak| {
                peak.live.iter_mut().map(|(origin, _)| origin).chain([&mut peak.at])
            });
            for origin in at_peaks.chain(kernel.spills.iter_mut().map(|spill| &mut spill.origin)) {
                origin.offset.take_if(|offset| *offset > end);
            }
        }
        Ok(output)
    }

    /// [`Error::render`] for an error in these inputs, with the name and the line of the right one.
    pub fn render(&self, error: &Error) -> String {
        let Some((input, local)) = self.blame(error) else { return format!("error: {error}") };
        local.render(&input.name, &input.text)
    }

    /// The name of the input that an error is in, and its line and column there.
    pub fn locate(&self, error: &Error) -> Option<(&str, u32, u32)> {
        let (input, local) = self.blame(error)?;
        local.line_column(&input.text).map(|(line, column)| (input.name.as_str(), line, column))
    }

    fn first_locs(&self) -> impl Iterator<Item = u32> {
        let lengths = self.inputs.iter().map(|input| input.text.len() as u32 + 1);
        lengths.scan(0u32, |next, length| Some(std::mem::replace(next, next.wrapping_add(length))))
    }

    /// The input at fault, and the error with a position in that input alone.
    fn blame(&self, error: &Error) -> Option<(&Input<'a>, Error)> {
        let (input, first_loc) = match self.reading {
            Some(index) => (&self.inputs[index], 0),
            None if error.loc == Loc::NONE => (self.inputs.first()?, 0),
            None => {
                self.inputs.iter().zip(self.first_locs()).filter(|it| it.1 <= error.loc.0).last()?
            }
        };
        Some((input, Error::new(Loc(error.loc.0 - first_loc), error.message())))
    }

    fn read(&mut self, index: usize, text: Cow<'a, [u8]>) -> Result<Module, Error> {
        self.inputs[index].text = text;
        Ok(wavec_ir::parse(&self.inputs[index].text)?)
    }

    /// Libraries in bitcode are large, so only the functions that are wanted are read. Those may
    /// want more from other libraries, which are then read again.
    fn read_all(&mut self) -> Result<Vec<Module>, Error> {
        let (mut modules, mut libraries) = (Vec::new(), Vec::new());
        for index in 0..self.inputs.len() {
            let Input { bytes, is_library, .. } = self.inputs[index];
            self.reading = Some(index);
            if is_library && wavec_ir::is_bitcode(bytes) {
                libraries.push((index, Bitcode::open(bytes)?, 0));
                modules.push(Module::new());
            } else {
                modules.push(self.read(index, wavec_ir::decode_text(bytes))?);
            }
        }
        let mut wanted = HashSet::<Vec<u8>>::new();
        let mut is_settled = libraries.is_empty();
        while !std::mem::replace(&mut is_settled, true) {
            wanted.extend(modules.iter().flat_map(undefined_names).map(Vec::from));
            for (index, library, known) in &mut libraries {
                let count = library.exports().filter(|&name| wanted.contains(name)).count();
                if std::mem::replace(known, count) != count {
                    (self.reading, is_settled) = (Some(*index), false);
                    let text = library.list_wanted(|name| wanted.contains(name))?;
                    modules[*index] = self.read(*index, text.into())?;
                }
            }
        }
        Ok(modules)
    }
}

fn undefined_names(module: &Module) -> impl Iterator<Item = &str> {
    let variables = module.globals.iter().filter(|it| it.initializer.is_none()).map(|it| &*it.name);
    variables.chain(module.functions.iter().filter(|it| it.is_declaration()).map(|it| &*it.name))
}
