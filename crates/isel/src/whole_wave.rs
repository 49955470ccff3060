//! Whole-wave and strict whole-quad mode: what a `WholeWave` node needs is computed in more lanes than
//! are active.
//!
//! Its values live in linear VGPRs, whose inactive lanes belong to nothing else. Each of its
//! instructions is marked, and gets exec turned on around it after allocation, so the allocator's
//! own copies still run under the block's mask.

use wavec_dag::{Dag, Op, Ty, Usage, Value};
use wavec_mir::{Def, Inst, Operand};
use wavec_target::{Bank, Dpp16, Flags, Format, Modifiers, op};

use crate::Error;
use crate::control_flow::SelectedBlock;
use crate::selector::Selector;
use crate::sources::Source;

/// Where a node is computed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lanes {
    Active,
    Quads,
    Wave,
}

/// The lanes of each node; empty if all have only the active ones.
pub(crate) fn mark(dag: &Dag, usage: &Usage) -> Result<Vec<Lanes>, Error> {
    let live = |op| dag.values().filter(move |&value| dag.op(value) == op && usage.is_live(value));
    let root = |value| {
        (dag.arg(value, 0), if dag.node(value).imm == 1 { Lanes::Quads } else { Lanes::Wave })
    };
    let mut pending: Vec<_> = live(Op::WholeWave).map(root).collect();
    let first_source = if pending.is_empty() { None } else { live(Op::SetInactive).next() };
    let follows_source =
        |value| first_source.is_some_and(|first| may_follow_source(dag, first, value));
    pending.extend(exposed_parameters(dag, usage).map(|load| (load, Lanes::Quads)));
    let mut marked = vec![Lanes::Active; if pending.is_empty() { 0 } else { dag.node_count() }];
    while let Some((value, mut lanes)) = pending.pop() {
        let node = dag.node(value);
        // The inactive lanes of the others are unspecified.
        let is_widened = match node.op {
            _ if marked[value.index()] >= lanes => false,
            Op::Phi if dag.cfg.block(node.block).is_join && follows_source(value) => {
                let message =
                    "whole-wave mode through a phi of a divergent branch is not supported";
                return Err(Error { loc: node.loc, message: message.into() });
            }
            Op::Phi => {
                !dag.cfg.block(node.block).is_join
                    && (lanes == Lanes::Quads || follows_source(value))
            }
            Op::Result if dag.op(dag.arg(value, 0)) == Op::Machine => true,
            Op::Result => is_free_assembly(dag, dag.arg(value, 0)) && follows_source(value),
            Op::Input | Op::WholeWave => false,
            // Any address will do for these.
            Op::BufferLoad | Op::Fetch => dag.is_simple_load(node),
            op => !op.is_chained() || op == Op::Asm || is_parameter_load(dag, value),
        };
        if !is_widened {
            continue;
        }
        let operands = match node.op {
            Op::SetInactive => {
                lanes = Lanes::Wave;
                &dag.args(value)[1..]
            }
            _ => dag.data_args(value),
        };
        marked[value.index()] = lanes;
        pending.extend(operands.iter().map(|&it| (it, lanes)));
        if node.op == Op::Phi {
            pending.extend(dag.incoming(value).iter().map(|&(_, it)| (it, lanes)));
        }
    }
    for result in live(Op::Result).take(marked.len()) {
        marked[result.index()] = marked[dag.arg(result, 0).index()];
    }
    Ok(marked)
}

/// Assembly that names a VGPR cannot have a linear one there.
fn is_free_assembly(dag: &Dag, value: Value) -> bool {
    let node = dag.node(value);
    node.op == Op::Asm && {
        let site = &dag.interface.sites[node.imm as usize];
        let mut places = site.operands.iter().chain(&site.results);
        places.all(|it| it.bank == Bank::Scalar || it.bank == Bank::Vector && it.reg.is_none())
    }
}

fn format(dag: &Dag, value: Value) -> Option<Format> {
    let is_machine = matches!(dag.op(value), Op::Machine | Op::Convergent | Op::Effect);
    is_machine.then(|| dag.machine(value).opcode.info().format)
}

fn is_parameter_load(dag: &Dag, value: Value) -> bool {
    format(dag, value) == Some(Format::Ldsdir)
}

/// A quad's parameters are spread over its lanes, and interpolation reads those that are not active
/// too. These are the loads for which some may not be.
fn exposed_parameters(dag: &Dag, usage: &Usage) -> impl Iterator<Item = Value> {
    let has_any = dag.has_format(Format::Ldsdir);
    let users =
        dag.values().take(if has_any { usize::MAX } else { 0 }).filter(|&it| usage.is_live(it));
    users.flat_map(move |user| {
        let is_whole = |it: Value| dag.cfg.block(dag.node(it).block).has_whole_quads;
        // Anything else may be folded into a user in another block.
        let is_safe = is_whole(user) && format(dag, user).is_some();
        let incoming = if dag.op(user) == Op::Phi { dag.incoming(user) } else { &[] };
        let operands = dag.data_args(user).iter().copied().chain(incoming.iter().map(|it| it.1));
        let exposed = operands.filter(move |_| !is_safe).chain((!is_whole(user)).then_some(user));
        exposed.filter(|&it| is_parameter_load(dag, it))
    })
}

/// Whether a value may depend on a `SetInactive` at or after `first`, by what a short search shows.
fn may_follow_source(dag: &Dag, first: Value, value: Value) -> bool {
    const MOST_STEPS: usize = 256;
    let (mut pending, mut seen) = (vec![value], Vec::new());
    while let Some(value) = pending.pop() {
        match dag.op(value) {
            Op::SetInactive => return true,
            _ if seen.len() > MOST_STEPS => return true,
            Op::WholeWave => continue,
            _ if seen.contains(&value) => continue,
            Op::Phi => pending.extend(dag.incoming(value).iter().map(|&(_, from)| from)),
            op if op.is_chained() && op != Op::Asm || value < first => {}
            _ => pending.extend(dag.data_args(value)),
        }
        seen.push(value);
    }
    false
}

impl Selector<'_> {
    /// Whether a node is computed in more lanes than are active.
    pub fn is_whole_wave(&self, value: Value) -> bool {
        self.whole_wave.get(value.index()).is_some_and(|&lanes| lanes != Lanes::Active)
    }

    /// Whether a move across lanes writes every lane, because no source can be inactive.
    pub fn has_every_source(&self, value: Value, control: Dpp16) -> bool {
        control.row_mask & control.bank_mask == 15
            && match self.whole_wave.get(value.index()) {
                Some(Lanes::Wave) => control.permutes_rows(),
                Some(Lanes::Quads) => control.permutes_quads(),
                _ => false,
            }
    }

    /// The copy of exec, or of its quads, that the block's widened instructions share.
    fn shared_mask(&mut self, lanes: Lanes) -> Operand {
        let (function, class) = (&mut *self.function, self.masks.class);
        self.shared_masks
            .entry((self.block, lanes))
            .or_insert_with(|| function.new_def(class))
            .operand()
    }

    /// Puts those copies at the starts of their blocks, whose instructions are still last first.
    pub fn define_shared_masks(&self, blocks: &mut [SelectedBlock]) {
        for (&(block, lanes), &def) in &self.shared_masks {
            let opcode =
                if lanes == Lanes::Quads { self.masks.whole_quads } else { self.masks.mov };
            blocks[block.index()].insts.push(Inst::new(opcode, &[def], &[self.masks.exec()]));
        }
    }

    pub fn select_set_inactive(&mut self, def: Def, [active, inactive]: [Value; 2]) {
        let lanes = self.shared_mask(Lanes::Active);
        let sources = [Source::Value(inactive), Source::Value(active), Source::Operand(lanes)];
        self.instruction(op::V_CNDMASK_B32, Modifiers::default(), Some(def), &sources);
    }

    /// What a whole-wave `phi` is given for `value`: a temporary of its own class.
    pub fn for_linear_phi(&mut self, phi: Value, value: Value) -> Operand {
        let (operand, class) = (self.whole(value), self.class(phi));
        match operand.temp().is_some_and(|it| self.function.class(it) == class) {
            false if self.dag.ty(phi) != Ty::I1 => {
                self.compute(op::P_PARALLELCOPY, class, &[operand])
            }
            _ => operand,
        }
    }

    /// Marks the instructions of the node just selected, and makes their vector results linear.
    pub fn widen_to_whole_wave(&mut self) {
        let (masks, exec) = (self.masks, self.masks.exec());
        let saved = self.shared_mask(Lanes::Active);
        let lanes = match self.whole_wave[self.root.index()] {
            Lanes::Quads => self.shared_mask(Lanes::Quads),
            _ => masks.constant(true),
        };
        for inst in &mut self.buffer {
            if inst.opcode.info().unit == wavec_target::Unit::Matrix
                && self.subtarget.has_separate_accumulators()
            {
                self.refusal =
                    Some("its sum cannot reach accumulator registers in whole-wave mode".into());
            }
            let is_marked = inst.opcode.has(Flags::READS_EXEC)
                || inst.opcode == masks.and && inst.srcs.contains(&exec);
            for def in &mut inst.defs {
                let Some(temp) = def.temp() else { continue };
                let class = &mut self.function.temps[temp.index()];
                class.linear_vgpr = !class.is_scalar();
                // The saved mask is read again after the result is written.
                def.early_clobber |= class.is_scalar() && !def.fixed && !inst.opcode.is_pseudo();
            }
            if is_marked {
                inst.srcs.extend([lanes, saved, exec]);
            }
        }
    }
}
