//! What is settled for the whole module before any function is compiled: the inputs that each
//! function needs, and where LDS variables and kernel arguments lie.

mod inputs;
mod kernel;
mod lds;
mod uses;

pub use inputs::Inputs;
pub use kernel::{KernelArguments, KernelRegisters};
use rustc_hash::FxHashMap;
use wavec_ir::{Error, FuncId, GlobalId, Module};
use wavec_target::Subtarget;

#[derive(Clone, Debug, Default)]
pub struct FunctionLayout {
    /// What the function, or anything that it calls, reads.
    pub inputs: Inputs,
    /// Every function that a call in this one may reach directly.
    pub callees: Vec<FuncId>,
    /// For a kernel, the LDS bytes before any dynamic part.
    pub lds_bytes: u32,
    /// The addresses of the LDS variables that only kernels name.
    lds: FxHashMap<GlobalId, u32>,
}

#[derive(Clone, Debug)]
pub struct ModuleLayout {
    pub functions: Vec<FunctionLayout>,
    /// Functions that call each other, in groups; a group comes after all that it calls.
    pub call_order: Vec<Vec<FuncId>>,
    /// What a call through a pointer must pass.
    pub indirect_inputs: Inputs,
    /// The LDS variables that callable functions name have one address in every kernel.
    shared_lds: FxHashMap<GlobalId, u32>,
}

impl ModuleLayout {
    pub fn new(module: &Module, subtarget: &Subtarget) -> Result<Self, Error> {
        let uses = uses::Uses::of(module)?;
        let mut layout = Self {
            functions: vec![FunctionLayout::default(); module.functions.len()],
            call_order: Vec::new(),
            indirect_inputs: Inputs::empty(),
            shared_lds: FxHashMap::default(),
        };
        inputs::propagate(&uses, &mut layout);
        lds::lay_out(module, subtarget, &uses, &mut layout)?;
        Ok(layout)
    }

    pub(crate) fn lds_address(&self, function: FuncId, variable: GlobalId) -> Option<u32> {
        self.shared_lds
            .get(&variable)
            .or(self.functions[function.index()].lds.get(&variable))
            .copied()
    }
}

/// What a `Symbol` node names. Variables are numbered first, then functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Variable(GlobalId),
    Function(FuncId),
}

impl Symbol {
    pub fn number(self, module: &Module) -> u32 {
        match self {
            Symbol::Variable(id) => id.index() as u32,
            Symbol::Function(id) => (module.globals.len() + id.index()) as u32,
        }
    }
}
