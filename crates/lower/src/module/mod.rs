//! What is settled for the whole module before any function is compiled: the inputs that each
//! function needs, and where LDS variables and kernel arguments lie.

mod float_modes;
mod gds;
mod hidden;
mod inputs;
mod kernel;
mod lds;
mod runtime;
mod uses;

pub use hidden::HiddenReads;
use indexmap::IndexSet;
pub use inputs::Inputs;
pub use kernel::{InitialRegisters, KernelArguments};
pub use runtime::is_placed_by_driver;
use rustc_hash::FxHashMap;
pub(crate) use uses::is_outside;
use wavec_dag::FloatMode;
use wavec_ir::{AliasId, CallingConv, Error, FuncId, GlobalId, Linkage, Module, Visibility};
use wavec_target::Subtarget;
use wavec_target::shader::Runtime;

#[derive(Clone, Debug, Default)]
pub struct FunctionLayout {
    /// What the function, or anything that it calls, reads.
    pub inputs: Inputs,
    /// Likewise, among the hidden arguments.
    pub hidden_reads: HiddenReads,
    /// Every function that a call in this one may reach directly.
    pub callees: Vec<FuncId>,
    /// Whether one of them may come from another object.
    pub calls_outside: bool,
    /// Whether it moves the stack pointer by amounts that are only known when it runs.
    pub moves_stack: bool,
    pub float_mode: FloatMode,
    /// For a kernel, the LDS bytes before any dynamic part.
    pub lds_bytes: u32,
    pub has_dynamic_lds: bool,
    /// The most work-items in a group that runs the function.
    pub max_group_size: u32,
    /// The addresses of the LDS variables that only kernels name.
    lds: FxHashMap<GlobalId, u32>,
}

#[derive(Clone, Debug)]
pub struct ModuleLayout {
    pub subtarget: Subtarget,
    pub runtime: Runtime,
    /// The names of the values that a driver fills in. As symbols, they follow the module's own.
    pub patched: IndexSet<String>,
    /// The module's functions, and then one without code that stands for every call through a
    /// pointer: it calls all whose address is taken. That keeps the call graph linear in size.
    pub functions: Vec<FunctionLayout>,
    /// Functions that call each other, in groups; a group comes after all that it calls.
    pub call_order: Vec<Vec<FuncId>>,
    /// What a call through a pointer must pass.
    pub indirect_inputs: Inputs,
    pub(crate) gds: gds::Gds,
    /// The LDS variables that callable functions name have one address in all kernels.
    shared_lds: FxHashMap<GlobalId, u32>,
}

impl ModuleLayout {
    pub fn new(module: &Module, subtarget: &Subtarget) -> Result<Self, Error> {
        let runtime = runtime::of(module)?;
        let uses = uses::Uses::of(module, subtarget, runtime)?;
        let scratch = runtime::SCRATCH_SYMBOLS.iter().filter(|_| runtime == Runtime::Unnamed);
        let mut layout = Self {
            runtime,
            gds: gds::Gds::lay_out(module)?,
            patched: scratch.map(|it| it.to_string()).chain(uses.patched.iter().cloned()).collect(),
            functions: vec![FunctionLayout::default(); module.functions.len() + 1],
            call_order: Vec::new(),
            indirect_inputs: Inputs::empty(),
            subtarget: *subtarget,
            shared_lds: FxHashMap::default(),
        };
        inputs::propagate(module, &uses, &mut layout);
        layout.find_group_sizes(module);
        float_modes::propagate(module, subtarget, &mut layout);
        lds::lay_out(module, subtarget, &uses, &mut layout)?;
        Ok(layout)
    }

    /// A callable function must fit the largest group of any kernel that reaches it.
    fn find_group_sizes(&mut self, module: &Module) {
        const LARGEST: u32 = 1024;
        for group in self.call_order.iter().rev() {
            let size_of = |&id: &FuncId| {
                let so_far = self.functions[id.index()].max_group_size;
                let Some(function) = module.functions.get(id.index()) else { return so_far };
                let attributes = &function.attrs;
                let required = attributes
                    .reqd_work_group_size
                    .map(|it| it.into_iter().fold(1, u32::saturating_mul));
                let is_drawn = function.is_shader() && function.convention != CallingConv::Compute;
                let usual = if is_drawn { self.subtarget.wave_size() } else { LARGEST };
                let own =
                    required.or(attributes.flat_work_group_size.map(|it| it.1)).unwrap_or(usual);
                if so_far == 0 || function.is_entry_point() {
                    own.clamp(1, LARGEST)
                } else {
                    so_far
                }
            };
            let size = group.iter().map(size_of).max().unwrap_or(LARGEST);
            for id in group {
                self.functions[id.index()].max_group_size = size;
                for index in 0..self.functions[id.index()].callees.len() {
                    let callee = self.functions[id.index()].callees[index].index();
                    self.functions[callee].max_group_size =
                        self.functions[callee].max_group_size.max(size);
                }
            }
        }
    }

    /// The least occupancy at which a function must be able to run.
    pub fn min_waves(&self, module: &Module, id: FuncId) -> u32 {
        let asked = module[id].attrs.waves_per_eu.map_or(1, |it| it.0);
        let needed = self.subtarget.min_occupancy(self.functions[id.index()].max_group_size);
        needed.max(asked).min(self.subtarget.max_waves())
    }

    /// The symbol number of entry `index` of `patched`.
    pub(crate) fn patched_symbol(module: &Module, index: usize) -> u32 {
        (module.globals.len() + module.functions.len() + module.aliases.len() + index) as u32
    }

    pub(crate) fn lds_address(&self, function: FuncId, variable: GlobalId) -> Option<u32> {
        self.shared_lds
            .get(&variable)
            .or(self.functions[function.index()].lds.get(&variable))
            .copied()
    }
}

/// What a `Symbol` node names. Variables are numbered first, then functions, then aliases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Variable(GlobalId),
    Function(FuncId),
    Alias(AliasId),
}

impl Symbol {
    /// Whether its address comes from the global offset table, because it may be null or lie in
    /// another loaded object.
    pub fn is_in_table(self, module: &Module) -> bool {
        let (linkage, visibility) = match self {
            Symbol::Variable(id) if module[id].initializer.is_none() => {
                (module[id].linkage, module[id].visibility)
            }
            Symbol::Function(id) if module[id].is_declaration() => {
                (module[id].linkage, module[id].visibility)
            }
            _ => return false,
        };
        linkage == Linkage::ExternWeak || visibility == Visibility::Default && !module.is_closed()
    }

    pub fn number(self, module: &Module) -> u32 {
        match self {
            Symbol::Variable(id) => id.index() as u32,
            Symbol::Function(id) => (module.globals.len() + id.index()) as u32,
            Symbol::Alias(id) => {
                (module.globals.len() + module.functions.len() + id.index()) as u32
            }
        }
    }
}
