//! Makes random machine functions: nested uniform branches, divergent branches and loops, around
//! instructions with every kind of operand constraint.

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use wavec_mir::*;
use wavec_target::{Bank, PhysReg, Subtarget, op};

/// Stands for any machine instruction: the allocator reads only its operands.
const ANY: wavec_target::Opcode = op::P_SCHED_BARRIER;

pub struct Generator {
    rng: TestRng,
    function: Function,
    block: BlockId,
    /// The temporaries whose definitions dominate this point.
    pool: Vec<Temp>,
    classes: Vec<RegClass>,
    has_calls: bool,
    has_fixed: bool,
}

impl Generator {
    pub fn generate(rng: TestRng, subtarget: Subtarget) -> Function {
        let function = Function::new("random", FunctionKind::Kernel, subtarget);
        let (pool, classes) = (Vec::new(), Vec::new());
        let mut this = Generator {
            rng,
            function,
            block: BlockId(0),
            pool,
            classes,
            has_calls: false,
            has_fixed: false,
        };
        this.choose_features();
        this.block = this.add_block(true, 0);
        let inputs = [(RegClass::S2, PhysReg::sgpr(0)), (RegClass::V1, PhysReg::vgpr(0))];
        let defs = inputs.map(|(class, reg)| this.function.new_def(class).fixed_to(reg));
        this.push(Inst::new(op::P_STARTPGM, &defs, &[]));
        this.region(3);
        for temp in this.pool.clone() {
            if this.one_in(3) {
                this.push(Inst::new(ANY, &[], &[this.function.operand(temp)]));
            }
        }
        let is_kernel = this.function.kind == FunctionKind::Kernel;
        this.push(Inst::new(if is_kernel { op::S_ENDPGM } else { op::P_RETURN }, &[], &[]));
        this.function
    }

    fn choose_features(&mut self) {
        use Bank::*;
        let subtarget = self.function.subtarget;
        self.classes = vec![RegClass::V1, RegClass::V1, RegClass::V2, RegClass::S1, RegClass::S2];
        let linear = RegClass { linear_vgpr: true, ..RegClass::V1 };
        let sizes = [
            (Vector, 1),
            (Vector, 2),
            (Vector, 12),
            (Vector, 16),
            (Vector, 32),
            (Scalar, 16),
            (Scalar, 32),
        ];
        let accumulators = [4, 16]
            .map(|bytes| (Accumulator, bytes))
            .into_iter()
            .filter(|_| subtarget.has_accumulators());
        let extras =
            sizes.into_iter().chain(accumulators).map(|(bank, bytes)| RegClass::new(bank, bytes));
        for class in extras {
            if self.one_in(2) {
                self.classes.push(class);
            }
        }
        (self.has_calls, self.has_fixed) = (self.one_in(6), self.one_in(2));
        if self.one_in(6) {
            self.classes.extend([linear, RegClass { bytes: 8, ..linear }]);
        }
        if self.one_in(6) {
            self.function.kind = FunctionKind::Callable;
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.rng.next_u32() as usize % end
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn add_block(&mut self, logical: bool, loop_depth: u32) -> BlockId {
        self.function.blocks.push(Block { logical, loop_depth, ..Block::default() });
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    /// Starts a block that `from` goes to in the linear graph, and `logical_from` in the logical one.
    fn start_block(&mut self, from: &[BlockId], logical_from: &[BlockId], depth: u32) -> BlockId {
        self.block = self.add_block(!logical_from.is_empty(), depth);
        from.iter().for_each(|&from| self.function.add_linear_edge(from, self.block));
        logical_from.iter().for_each(|&from| self.function.add_logical_edge(from, self.block));
        self.block
    }

    fn push(&mut self, inst: Inst) {
        self.pool
            .extend(inst.defs.iter().filter(|def| def.reg != PhysReg::SCC).filter_map(Def::temp));
        self.function.block_mut(self.block).insts.push(inst);
    }

    fn end_block(&mut self, opcode: wavec_target::Opcode) -> BlockId {
        self.push(Inst::new(opcode, &[], &[]));
        self.block
    }

    fn any_class(&mut self) -> RegClass {
        let index = self.below(self.classes.len());
        self.classes[index]
    }

    /// A temporary of a wanted class, more often a recent one.
    fn pick(&mut self, is_wanted: impl Fn(RegClass) -> bool) -> Option<Operand> {
        let all: Vec<Temp> =
            self.pool.iter().copied().filter(|&it| is_wanted(self.function.class(it))).collect();
        let reach = if self.one_in(2) { all.len().min(4) } else { all.len() };
        let back = (reach != 0).then(|| self.below(reach))?;
        Some(self.function.operand(all[all.len() - 1 - back]))
    }

    /// Something that can be copied to a temporary of `class`.
    fn value_for(&mut self, class: RegClass, any_bank: bool) -> Operand {
        let bytes = u32::from(class.bytes);
        let fits = |it: RegClass| match any_bank && !class.is_linear() {
            true => it.bytes == class.bytes && !it.linear_vgpr,
            false => it == class,
        };
        let constant = Operand::from_constant(self.below(200) as u64 * 77 % 1000, bytes);
        match self.below(8) {
            0 => Operand::undef(bytes),
            1 if constant.is_some() => constant.unwrap_or(Operand::OFF),
            _ => self.pick(fits).unwrap_or(Operand::undef(bytes)),
        }
    }

    fn region(&mut self, depth: u32) {
        for _ in 0..1 + self.below(4) {
            match self.below(if depth == 0 { 1 } else { 5 }) {
                0 | 1 => (0..self.below(14)).for_each(|_| self.instruction()),
                2 => self.branch(depth - 1, false),
                3 => self.branch(depth - 1, true),
                _ => self.repeat(depth - 1),
            }
        }
    }

    /// Runs a nested region, and returns a value of each class from its end.
    fn arm(&mut self, depth: u32, classes: &[RegClass]) -> (BlockId, Vec<Operand>) {
        let visible = self.pool.len();
        self.region(depth);
        let values = classes.iter().map(|&class| self.value_for(class, false)).collect();
        self.pool.truncate(visible);
        (self.end_block(op::P_BRANCH), values)
    }

    fn phi(&mut self, class: RegClass, sources: [Operand; 2]) {
        let def = self.function.new_def(class);
        self.push(Inst::new(
            if class.is_linear() { op::P_LINEAR_PHI } else { op::P_PHI },
            &[def],
            &sources,
        ));
    }

    fn phi_classes(&mut self) -> Vec<RegClass> {
        let most = if self.one_in(5) { 24 } else { 5 };
        (0..self.below(most)).map(|_| self.any_class()).collect()
    }

    fn branch(&mut self, depth: u32, is_divergent: bool) {
        let (classes, loops) = (self.phi_classes(), self.function.block(self.block).loop_depth);
        let top = self.end_block(op::P_CBRANCH_EXECZ);
        self.start_block(&[top], &[top], loops);
        let (then_end, mut then_values) = self.arm(depth, &classes);
        let (mut before_else, mut other_end) = (top, then_end);
        if is_divergent {
            self.start_block(&[top], &[], loops);
            let skip = self.end_block(op::P_BRANCH);
            self.start_block(&[then_end, skip], &[], loops);
            before_else = self.end_block(op::P_CBRANCH_EXECZ);
            self.start_block(&[before_else], &[], loops);
            other_end = self.end_block(op::P_BRANCH);
            for (value, &class) in
                then_values.iter_mut().zip(&classes).filter(|(_, class)| class.is_linear())
            {
                *value = self.value_for(class, false);
            }
        }
        self.start_block(&[before_else], &[top], loops);
        let (else_end, else_values) = self.arm(depth, &classes);
        self.start_block(&[other_end, else_end], &[then_end, else_end], loops);
        for (index, &class) in classes.iter().enumerate() {
            self.phi(class, [then_values[index], else_values[index]]);
        }
    }

    fn repeat(&mut self, depth: u32) {
        let (classes, loops) = (self.phi_classes(), self.function.block(self.block).loop_depth);
        let initial: Vec<_> = classes.iter().map(|&class| self.value_for(class, false)).collect();
        let before = self.end_block(op::P_BRANCH);
        let header = self.start_block(&[before], &[before], loops + 1);
        classes.iter().zip(initial).for_each(|(&class, value)| self.phi(class, [value; 2]));
        self.region(depth);
        let test = self.end_block(op::P_CBRANCH_EXECNZ);
        self.start_block(&[test], &[test], loops + 1);
        let (latch, values) = self.arm(0, &classes);
        self.function.add_linear_edge(latch, header);
        self.function.add_logical_edge(latch, header);
        let phis = self.function.block_mut(header).insts.iter_mut();
        phis.zip(values).for_each(|(phi, value)| phi.srcs[1] = value);
        self.start_block(&[test], &[test], loops);
    }

    fn instruction(&mut self) {
        let class = self.any_class();
        let def = self.function.new_def(class);
        match self.below(14) {
            0 => {
                let classes: Vec<_> =
                    (0..self.below(3)).map(|_| self.any_class()).chain([class]).collect();
                let sources: Vec<_> = classes.iter().map(|&it| self.value_for(it, true)).collect();
                let defs: Vec<_> = classes.iter().map(|&it| self.function.new_def(it)).collect();
                self.push(Inst::new(op::P_PARALLELCOPY, &defs, &sources));
            }
            1 | 2 if !class.linear_vgpr => {
                let parts = self.partition(class);
                let sources: Vec<_> =
                    parts.into_iter().map(|part| self.value_for(part, true)).collect();
                self.push(Inst::new(op::P_CREATE_VECTOR, &[def], &sources));
            }
            3 if !class.linear_vgpr => {
                let whole = self.value_for(class, false);
                let defs: Vec<_> =
                    self.partition(class).into_iter().map(|it| self.function.new_def(it)).collect();
                self.push(Inst::new(op::P_SPLIT_VECTOR, &defs, &[whole]));
            }
            4 if class == RegClass::S1 => {
                let scc = def.fixed_to(PhysReg::SCC);
                self.push(Inst::new(ANY, &[scc], &[]));
                self.computation(false);
                self.push(Inst::new(ANY, &[], &[scc.operand().fixed_to(PhysReg::SCC)]));
            }
            5 if self.has_calls && self.linear_dwords() <= 8 => self.call(),
            _ => self.computation(self.has_fixed),
        }
    }

    /// Classes that together are as large as `class`.
    fn partition(&mut self, class: RegClass) -> Vec<RegClass> {
        let has_parts = class.bank == Bank::Vector && self.classes.iter().any(|it| it.bytes < 4);
        let (mut parts, mut done) = (Vec::new(), 0);
        while done < u32::from(class.bytes) {
            let bytes = [4, 4, 8, 2, 1][self.below(if has_parts { 5 } else { 3 })];
            let bytes = if class.bytes < 4 { 1 } else { bytes };
            if done % bytes.min(4) == 0 && done + bytes <= class.bytes.into() {
                parts.push(RegClass::new(class.bank, bytes));
                done += bytes;
            }
        }
        parts
    }

    /// A register for an operand of `class` that is none of those `taken`.
    fn fixed_place(&mut self, class: RegClass, taken: &mut Vec<usize>) -> Option<PhysReg> {
        let step = class.alignment(&self.function.subtarget).div_ceil(4);
        let reg = match self.below(3) {
            0 if class == RegClass::S1 => PhysReg::M0,
            1 if class.is_scalar() && class.bytes <= 8 => PhysReg::VCC,
            _ => PhysReg::new(class.bank, self.below(8) as u32 / step * step),
        };
        let dwords = reg.dwords(class.bytes.into());
        let is_free = !class.linear_vgpr
            && class.bytes <= 16
            && dwords.clone().all(|it| !taken.contains(&it));
        taken.extend(dwords);
        is_free.then_some(reg)
    }

    fn computation(&mut self, may_fix: bool) {
        let mut inst =
            Inst::new(if may_fix && self.one_in(8) { op::P_INLINE_ASM } else { ANY }, &[], &[]);
        let (mut read, mut written) = (Vec::new(), Vec::new());
        for _ in 0..self.below(4) {
            let Some(mut source) = self.pick(|_| true) else { continue };
            let Some(class) = source.temp().map(|temp| self.function.class(temp)) else { continue };
            if class.bytes > 4 && self.one_in(2) {
                source = source.slice(4 * self.below(class.dwords() as usize) as u32, 4);
            }
            let part = RegClass { bytes: source.bytes, ..class };
            let place =
                (may_fix && self.one_in(5)).then(|| self.fixed_place(part, &mut read)).flatten();
            inst.srcs.push(place.map_or(source, |reg| source.fixed_to(reg)));
        }
        for _ in 0..[1, 1, 1, 2, 0][self.below(5)] {
            let class = self.any_class();
            let mut def = self.function.new_def(class);
            def.keeps_rest = class.bytes < 4 && self.one_in(2);
            match self.below(8) {
                0 => def.early_clobber = true,
                1 if class.bytes >= 4 => {
                    def = def.tie_to(inst.srcs.len() as u8);
                    inst.srcs.push(self.value_for(class, true));
                }
                2 if may_fix => {
                    def = self.fixed_place(class, &mut written).map_or(def, |reg| def.fixed_to(reg))
                }
                _ => {}
            }
            inst.defs.push(def);
        }
        if inst.opcode == op::P_INLINE_ASM {
            inst.defs.push(Def::from_reg(PhysReg::vgpr(12 + self.below(4) as u32), 4));
        }
        self.push(inst);
    }

    /// No more than eight may be live across a call.
    fn linear_dwords(&self) -> u32 {
        self.function.temps.iter().filter(|it| it.linear_vgpr).map(|it| it.dwords()).sum()
    }

    fn call(&mut self) {
        let mut inst = Inst::new(op::P_CALL, &[], &[]);
        for index in 0..self.below(6) as u32 {
            inst.srcs.push(self.value_for(RegClass::V1, true).fixed_to(PhysReg::vgpr(index)));
        }
        inst.defs.push(self.function.new_def(RegClass::V2).fixed_to(PhysReg::vgpr(0)));
        self.push(inst);
    }
}
