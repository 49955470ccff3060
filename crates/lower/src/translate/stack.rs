//! The stack pointer of a function that moves it.

use wavec_dag::{Divergence, Machine, Op, Ty, Value};
use wavec_target::access::AddressSpace;
use wavec_target::op;

use super::Translator;
use wavec_target::abi::STACK_POINTER;

impl Translator<'_> {
    pub(super) fn moves_stack(&self) -> bool {
        self.layout.functions[self.id.index()].moves_stack
    }

    /// Where the stack ends at this point.
    pub(super) fn stack_top(&mut self) -> Value {
        if !self.moves_stack() {
            return self.stack_register(STACK_POINTER);
        }
        let read = Machine { divergence: Divergence::Never, ..op::P_READ_STACK.into() };
        let register = self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            dag.machine_node(Op::Effect, Ty::I32, &[chain], read)
        });
        self.dag.lshr(register, self.subtarget.stack_scale_log2())
    }

    pub(super) fn set_stack_top(&mut self, top: Value) {
        let register = self.dag.shl(top, self.subtarget.stack_scale_log2());
        self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            dag.machine_node(Op::Effect, Ty::TOKEN, &[chain, register], op::P_WRITE_STACK.into())
        });
    }
}
