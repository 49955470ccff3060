//! Several inputs, and device libraries, as one module.
//!
//! Positions in that module count through the inputs laid end to end, so an error can be
//! traced to its file.

use std::collections::HashSet;

use wavec_ir::{Bitcode, Loc, Module, Source, Unit, Wanted};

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
    /// Of a library in bitcode, the exports that were last read.
    wanted: Option<HashSet<Vec<u8>>>,
    /// How many positions it takes.
    extent: usize,
}

impl Input<'_> {
    fn with_wanted<T>(&self, work: impl FnOnce(Wanted) -> T) -> T {
        match &self.wanted {
            Some(names) => work(Some(&|name| names.contains(name))),
            None => work(None),
        }
    }

    fn source(&self) -> Source<'_> {
        self.with_wanted(|wanted| Source::of_part(self.bytes, wanted))
    }

    fn read_text(&mut self) -> Result<Module, Error> {
        let text = wavec_ir::decode_text(self.bytes);
        self.extent = text.len();
        Ok(wavec_ir::parse(&text)?)
    }

    fn read_bitcode(&mut self, file: &Bitcode) -> Result<Module, Error> {
        let outline = self.with_wanted(|wanted| file.outline(wanted))?;
        self.extent = outline.extent();
        Ok(outline.read()?)
    }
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
        self.inputs.push(Input { name: name.into(), bytes, is_library, wanted: None, extent: 0 });
        self
    }

    /// Reads the inputs and joins them.
    pub fn link(&mut self) -> Result<Module, Error> {
        let mut module = contained(|| self.read_and_join())?;
        module.bitcode = self.first_bitcode().map(Into::into);
        Ok(module)
    }

    fn read_and_join(&mut self) -> Result<Module, Error> {
        let mut modules = timed("parse", || self.read_all())?;
        self.reading = None;
        if let [Input { is_library: false, .. }] = self.inputs[..] {
            return Ok(modules.remove(0));
        }
        if self.inputs.iter().map(|input| input.extent + 1).sum::<usize>() > 1 << 30 {
            return Err(Error::general("the inputs together are larger than 1 GiB"));
        }
        let units = modules.into_iter().zip(&self.inputs).zip(self.first_locs());
        let units = units.map(|((module, &Input { is_library, .. }), first_loc)| Unit {
            module,
            is_library,
            first_loc,
        });
        Ok(timed("link", || wavec_ir::link(&units.collect::<Vec<_>>()))?)
    }

    /// The first input, if it is a module in bitcode.
    fn first_bitcode(&self) -> Option<&'a [u8]> {
        let first = self.inputs.first().filter(|first| !first.is_library)?;
        wavec_ir::is_bitcode(first.bytes).then_some(first.bytes)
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
        // Those in bitcode have been looked for in its listing already.
        if self.first_bitcode().is_none() {
            let first_text = self.inputs.first().filter(|it| !wavec_ir::is_bitcode(it.bytes));
            for origin in output.origins_mut() {
                origin.offset.take_if(|at| first_text.is_none_or(|it| *at as usize > it.extent));
            }
        }
        Ok(output)
    }

    /// [`Error::render`] for an error in these inputs, with the name and the line of the right one.
    pub fn render(&self, error: &Error) -> String {
        let Some((input, local)) = self.blame(error) else { return format!("error: {error}") };
        local.render_in(&input.name, &input.source())
    }

    /// The name of the input that an error is in, and its line and column there.
    pub fn locate(&self, error: &Error) -> Option<(&str, u32, u32)> {
        let (input, local) = self.blame(error)?;
        let (line, column) = input.source().line_column(local.loc)?;
        Some((&input.name, line, column))
    }

    fn first_locs(&self) -> impl Iterator<Item = u32> {
        let lengths = self.inputs.iter().map(|input| input.extent as u32 + 1);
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

    /// Libraries in bitcode are large, so only the functions that are wanted are read. Those may
    /// want more from other libraries, which are then read again.
    fn read_all(&mut self) -> Result<Vec<Module>, Error> {
        let (mut modules, mut libraries) = (Vec::new(), Vec::new());
        for (index, input) in self.inputs.iter_mut().enumerate() {
            self.reading = Some(index);
            modules.push(match wavec_ir::is_bitcode(input.bytes) {
                false => input.read_text()?,
                true if !input.is_library => input.read_bitcode(&Bitcode::open(input.bytes)?)?,
                true => {
                    input.wanted = Some(HashSet::new());
                    libraries.push((index, Bitcode::open(input.bytes)?, 0));
                    Module::new()
                }
            });
        }
        let mut wanted = HashSet::<Vec<u8>>::new();
        let mut is_settled = libraries.is_empty();
        while !std::mem::replace(&mut is_settled, true) {
            wanted.extend(modules.iter().flat_map(undefined_names).map(Vec::from));
            for (index, library, known) in &mut libraries {
                let count = library.exports().filter(|&name| wanted.contains(name)).count();
                if std::mem::replace(known, count) != count {
                    (self.reading, is_settled) = (Some(*index), false);
                    self.inputs[*index].wanted = Some(wanted.clone());
                    modules[*index] = self.inputs[*index].read_bitcode(library)?;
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
