//! One function on its way through the IR passes.

use wavec_ir::analysis::Flow;
use wavec_ir::{FuncId, Function, Module};
use wavec_target::Subtarget;

use crate::lifetimes::Lifetimes;
use crate::survey::Contents;
use crate::{address_spaces, dead_code, flow, simplify};

pub struct Work<'a> {
    pub module: &'a mut Module,
    pub id: FuncId,
    pub subtarget: &'a Subtarget,
    contents: Contents,
    pub(crate) lifetimes: Option<Lifetimes>,
    /// Present while the function has the shape that [`flow::normalize`] gives.
    flow: Option<Flow>,
}

impl<'a> Work<'a> {
    pub fn new(module: &'a mut Module, id: FuncId, subtarget: &'a Subtarget) -> Self {
        let contents = Contents::of(module, id);
        Work { module, id, subtarget, contents, lifetimes: None, flow: None }
    }

    pub fn function(&self) -> &Function {
        &self.module[self.id]
    }

    pub fn contains(&self, contents: Contents) -> bool {
        self.contents.contains(contents)
    }

    /// For a pass that has made instructions which later ones look for.
    pub(crate) fn survey_again(&mut self) {
        self.contents = Contents::of(self.module, self.id);
    }

    /// For a pass that has changed the graph, or has used a loop's values outside it.
    pub fn forget_shape(&mut self) {
        self.flow = None;
    }

    pub fn has_branches(&self) -> bool {
        self.module[self.id].block_count() > 1
    }

    /// Runs a pass on the normalised function.
    pub fn shaped<T>(&mut self, pass: impl FnOnce(&mut Module, FuncId, &Flow) -> T) -> T {
        let flow = self.flow.get_or_insert_with(|| flow::normalize(self.module, self.id));
        pass(self.module, self.id, flow)
    }

    pub fn clean_up(&mut self) {
        self.flow = None;
        flow::tidy(self.module, self.id);
        simplify::run(self.module, self.id);
        if self.contents.contains(Contents::FLAT_POINTERS) {
            address_spaces::infer(self.module, self.id);
        }
        dead_code::remove(&mut self.module[self.id]);
    }
}
