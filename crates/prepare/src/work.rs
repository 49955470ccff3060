//! One function on its way through the IR passes.

use wavec_ir::analysis::Flow;
use wavec_ir::{FuncId, Function, Loc, Module};
use wavec_target::Subtarget;

use crate::lifetimes::Lifetimes;
use crate::survey::Contents;
use crate::{address_spaces, dead_code, flow, simplify};

/// The rules that have fired, and where, if a trace is wanted.
#[derive(Default)]
pub struct Fired(pub Option<Vec<(&'static str, Loc)>>);

impl Fired {
    pub fn note(&mut self, rule: &'static str, loc: Loc) {
        self.0.iter_mut().for_each(|list| list.push((rule, loc)));
    }
}

pub struct Work<'a> {
    pub module: &'a mut Module,
    pub id: FuncId,
    pub subtarget: &'a Subtarget,
    pub fired: Fired,
    /// Products and sums may be fused whatever their flags say.
    pub fuses_freely: bool,
    /// Variables have become values, or loops have been unrolled, so it is worth simplifying again.
    pub is_reshaped: bool,
    pub is_unrolled: bool,
    /// Nothing has changed since values were last numbered.
    pub is_numbered: bool,
    contents: Contents,
    /// The markers of lifetimes have been read, and may go.
    pub(crate) knows_lifetimes: bool,
    pub(crate) lifetimes: Option<Lifetimes>,
    /// Present while the function has the shape that [`flow::normalize`] gives.
    flow: Option<Flow>,
}

impl<'a> Work<'a> {
    pub fn new(module: &'a mut Module, id: FuncId, subtarget: &'a Subtarget) -> Self {
        let contents = Contents::of(module, id);
        let (fired, lifetimes, flow) = Default::default();
        Work {
            module,
            id,
            subtarget,
            fired,
            fuses_freely: false,
            is_reshaped: false,
            is_unrolled: false,
            is_numbered: false,
            contents,
            knows_lifetimes: false,
            lifetimes,
            flow,
        }
    }

    pub fn function(&self) -> &Function {
        &self.module[self.id]
    }

    pub fn contains(&self, contents: Contents) -> bool {
        self.contents.contains(contents)
    }

    /// For a pass that has made instructions which later ones look for.
    pub fn survey_again(&mut self) {
        self.contents = Contents::of(self.module, self.id);
    }

    /// For a pass that has changed the graph, or has used a loop's values outside it.
    pub fn forget_shape(&mut self) {
        (self.flow, self.is_numbered) = (None, false);
    }

    pub fn has_branches(&self) -> bool {
        self.module[self.id].block_count() > 1
    }

    /// Runs a pass on the normalised function.
    pub fn shaped<T>(&mut self, pass: impl FnOnce(&mut Module, FuncId, &Flow) -> T) -> T {
        let flow = self.flow.get_or_insert_with(|| flow::normalize(self.module, self.id));
        pass(self.module, self.id, flow)
    }

    /// Runs a pass that takes any graph whose blocks are all reachable.
    pub fn analysed<T>(&mut self, pass: impl FnOnce(&mut Module, FuncId, &Flow) -> T) -> T {
        match &self.flow {
            Some(flow) => pass(self.module, self.id, flow),
            None => pass(self.module, self.id, &Flow::new(&self.module[self.id])),
        }
    }

    pub fn clean_up_after_reshaping(&mut self) {
        self.clean_up();
        self.survey_again();
        self.is_reshaped = true;
    }

    pub fn clean_up(&mut self) {
        self.clean_up_with(true);
    }

    /// Without `may_simplify`, instructions are taken to be simple unless an edge goes.
    pub fn clean_up_with(&mut self, may_simplify: bool) {
        self.forget_shape();
        let is_due = flow::tidy(self.module, self.id) || may_simplify;
        // Each decided branch can leave phis with one value, which may decide more.
        for _ in 0..flow::MAX_ROUNDS {
            if !is_due || !simplify::run(self.module, self.id) || !flow::tidy(self.module, self.id)
            {
                break;
            }
        }
        if self.contents.contains(Contents::FLAT_POINTERS) {
            address_spaces::infer(self.module, self.id);
        }
        let keeps_lifetimes = !self.knows_lifetimes && self.contains(Contents::ALLOCAS);
        dead_code::remove_but(&mut self.module[self.id], keeps_lifetimes);
    }
}
