//! Checks the contract that the crate's documentation states for machine SSA.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_target::{Bank, Flags, Form, Format, Kinds, PhysReg, Switches, Type, op};

use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct VerifyError {
    /// The source-location id of the instruction at fault, if one is.
    pub loc: Option<u32>,
    pub message: String,
}

type Check = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Check {
    if holds { Ok(()) } else { Err(problem) }
}

impl Function {
    /// Verifies a function that has not been through register allocation.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let fault = |loc, place: String, problem: &str| VerifyError {
            loc,
            message: format!("invalid machine IR in '{}', {place}: {problem}", self.name),
        };
        require(!self.blocks.is_empty(), "there is no block")
            .map_err(|it| fault(None, "bb0".into(), it))?;
        let listed = [false, true].map(|linear| {
            let mut counts = FxHashMap::default();
            for id in self.block_ids() {
                for &pred in self.block(id).preds_in(linear) {
                    *counts.entry((pred, id)).or_default() += 1;
                }
            }
            counts
        });
        for id in self.block_ids() {
            self.check_edges(id, &listed)
                .map_err(|problem| fault(None, id.to_string(), problem))?;
        }
        let mut is_defined = vec![false; self.temps.len()];
        for (id, block) in self.block_ids().zip(&self.blocks) {
            let mut in_scc = None;
            for (index, inst) in block.insts.iter().enumerate() {
                let checked = (self.check_temps(block, inst, &mut is_defined))
                    .and_then(|()| self.check_place(block, index))
                    .and_then(|()| check_scc(inst, &mut in_scc))
                    .and_then(|()| {
                        if inst.opcode.is_pseudo() {
                            self.check_pseudo(block, inst)
                        } else {
                            self.check_operands(inst)
                        }
                    });
                checked.map_err(|it| {
                    fault(
                        Some(inst.loc),
                        format!("{id}, instruction {index} ({})", inst.opcode),
                        it,
                    )
                })?;
            }
        }
        // With one definition each, a use that it does not dominate keeps a temporary live all the
        // way up to the entry.
        match Liveness::new(&mut self.clone()).live_in(BlockId(0)).next() {
            Some(temp) => {
                Err(fault(None, temp.to_string(), "its definition does not dominate a use"))
            }
            None => self
                .check_single_block()
                .map_err(|temp| fault(None, temp.to_string(), "it is read before it is defined")),
        }
    }

    /// Verifies a function that has: each value has a register, and each edge a block.
    pub fn verify_allocated(&self) -> Result<(), VerifyError> {
        let fault = |loc, id: BlockId, problem: &str| VerifyError {
            loc,
            message: format!("invalid machine IR in '{}', {id}: {problem}", self.name),
        };
        for (id, block) in self.block_ids().zip(&self.blocks) {
            let mut neighbours = block.preds_in(true).iter().chain(block.succs_in(true));
            if neighbours.any(|it| it.index() >= self.blocks.len()) {
                return Err(fault(None, id, "an edge goes to no block"));
            }
            let is_unplaced = |inst: &&Inst| {
                inst.is_phi()
                    || inst.srcs.iter().any(|it| it.temp().is_some() && it.register().is_none())
            };
            if let Some(inst) = block.insts.iter().find(is_unplaced) {
                return Err(fault(Some(inst.loc), id, "a value has no register"));
            }
        }
        Ok(())
    }

    /// Liveness looks for no early use in a function of one block.
    fn check_single_block(&self) -> Result<(), Temp> {
        let [block] = &self.blocks[..] else { return Ok(()) };
        let mut is_ready = vec![false; self.temps.len()];
        for inst in &block.insts {
            inst.srcs
                .iter()
                .filter_map(Operand::temp)
                .find(|it| !is_ready[it.index()])
                .map_or(Ok(()), Err)?;
            inst.defs.iter().filter_map(Def::temp).for_each(|temp| is_ready[temp.index()] = true);
        }
        Ok(())
    }

    /// `listed` says, for each graph, how often an edge is among its target's predecessors.
    fn check_edges(&self, id: BlockId, listed: &[FxHashMap<(BlockId, BlockId), u32>; 2]) -> Check {
        let block = self.block(id);
        require(block.logical || id.0 != 0, "the entry is not logical")?;
        for linear in [false, true] {
            let (preds, succs) = (block.preds_in(linear), block.succs_in(linear));
            require(
                preds.iter().chain(succs).all(|it| it.index() < self.blocks.len()),
                "an edge goes to no block",
            )?;
            let is_member = linear || block.logical;
            require(
                is_member || preds.len() + succs.len() == 0,
                "a wave-only block has logical edges",
            )?;
            require(
                !is_member || preds.is_empty() == (id.0 == 0),
                "only the entry may lack a predecessor",
            )?;
            let from_here =
                |&succ: &BlockId| listed[usize::from(linear)].get(&(id, succ)) == Some(&1);
            let to_here = |&pred: &BlockId| self.block(pred).succs_in(linear).contains(&id);
            require(
                succs.iter().all(from_here) && preds.iter().all(to_here),
                "its edges are not listed once at both ends",
            )?;
            let is_merge = |&succ: &BlockId| self.block(succ).preds_in(linear).len() > 1;
            require(succs.len() < 2 || !succs.iter().any(is_merge), "it starts a critical edge")?;
            let is_header = matches!(*preds, [entry, back] if entry < id && back >= id);
            require(
                is_header || preds.iter().all(|&pred| pred < id),
                "a back edge must be the second of two",
            )?;
        }
        let targets = match block.insts.last().map(|inst| inst.opcode) {
            Some(op::P_BRANCH) => 1,
            Some(op::P_CBRANCH_SCC | op::P_CBRANCH_EXECZ | op::P_CBRANCH_EXECNZ) => 2,
            Some(op::P_RETURN | op::P_FALL_THROUGH | op::S_ENDPGM) => 0,
            _ => return Err("it does not end in a terminator"),
        };
        require(block.linear_succs.len() == targets, "its terminator does not match its successors")
    }

    fn check_temps(&self, block: &Block, inst: &Inst, is_defined: &mut [bool]) -> Check {
        let class = |temp: Temp| self.temps.get(temp.index()).ok_or("a temporary has no class");
        let fits = |reg: PhysReg, bytes: u8| {
            reg.byte_address() + u32::from(bytes) <= 1024 && (1..=128).contains(&bytes)
        };
        for def in &inst.defs {
            require(fits(def.reg, def.bytes), "a def has an impossible size")?;
            let Some(temp) = def.temp() else { continue };
            let class = class(temp)?;
            require(
                !std::mem::replace(&mut is_defined[temp.index()], true),
                "a temporary is defined twice",
            )?;
            require(def.bytes == class.bytes, "a def's size is not its temporary's")?;
            require(
                class.bytes % 4 == 0 || class.bytes < 3 && class.file() == File::Vector,
                "a class has an impossible size",
            )?;
            require(
                !def.fixed
                    || def.reg.bank() == class.bank && !class.linear_vgpr && def.reg.byte() == 0,
                "a def is fixed to the wrong bank",
            )?;
            require(block.logical || class.is_linear(), "a wave-only block defines a vector")?;
            require(
                def.tied_to().is_none_or(|it| usize::from(it) < inst.srcs.len()),
                "a def is tied to no source",
            )?;
        }
        for source in &inst.srcs {
            require(
                source.kind == OperandKind::Off || fits(source.reg, source.bytes),
                "a source has an impossible size",
            )?;
            require(
                !source.fixed || source.reg.byte() == 0,
                "a source is fixed to part of a register",
            )?;
            let Some(temp) = source.temp() else { continue };
            let class = class(temp)?;
            require(
                u32::from(source.offset) + u32::from(source.bytes) <= class.bytes.into(),
                "a slice is out of range",
            )?;
            require(block.logical || class.is_linear(), "a wave-only block reads a vector")?;
        }
        Ok(())
    }

    fn check_place(&self, block: &Block, index: usize) -> Check {
        let inst = &block.insts[index];
        require(
            !inst.is_phi() || index == 0 || block.insts[index - 1].is_phi(),
            "a phi is not at the start",
        )?;
        require(
            !inst.opcode.has(Flags::BRANCH) || index + 1 == block.insts.len(),
            "a branch is not at the end",
        )?;
        require(inst.opcode.is_available(&self.subtarget), "the processor lacks this operation")?;
        require(inst.opcode.has_form(inst.form, &self.subtarget), "the operation lacks this form")?;
        let touches_memory =
            inst.opcode.has(Flags::LOADS | Flags::STORES) && !inst.opcode.is_pseudo();
        require(!touches_memory || inst.access().is_some(), "it touches memory without an access")
    }

    fn bank_of(&self, source: &Operand) -> Option<Bank> {
        source.register().map(|reg| source.temp().map_or(reg.bank(), |temp| self.class(temp).bank))
    }

    fn check_pseudo(&self, block: &Block, inst: &Inst) -> Check {
        let def_bytes: u32 = inst.defs.iter().map(|def| u32::from(def.bytes)).sum();
        let source_bytes: u32 = inst.srcs.iter().map(|source| u32::from(source.bytes)).sum();
        let has_right_shape = match (inst.opcode, &inst.defs[..], &inst.srcs[..]) {
            (op::P_PHI | op::P_LINEAR_PHI, [def], sources) => def.temp().is_some_and(|temp| {
                let class = self.class(temp);
                let is_alike = |it: &Operand| {
                    it.temp().is_none_or(|it| self.class(it).is_linear() == class.is_linear())
                };
                class.is_linear() == (inst.opcode == op::P_LINEAR_PHI)
                    && !def.fixed
                    && sources.len() == block.preds(class).len()
                    && sources.len() > 1
                    && sources
                        .iter()
                        .all(|it| is_alike(it) && !it.fixed && it.kind != OperandKind::Reg)
            }),
            (op::P_PARALLELCOPY, defs, sources) => defs.len() == sources.len(),
            (op::P_CREATE_VECTOR, [_], _) | (op::P_SPLIT_VECTOR, _, [_]) => {
                def_bytes == source_bytes
            }
            (op::P_EXTRACT_VECTOR, [_], [_]) => {
                (0..source_bytes as i32).contains(&inst.mods.offset)
            }
            (op::P_START_LINEAR_VGPR, [_], [_] | [])
            | (op::P_EDGE_BEGIN, [_], [_])
            | (op::P_EDGE_END, [], [_]) => true,
            (op::P_PHI | op::P_LINEAR_PHI | op::P_CREATE_VECTOR | op::P_SPLIT_VECTOR, ..) => false,
            (
                op::P_EXTRACT_VECTOR | op::P_START_LINEAR_VGPR | op::P_EDGE_BEGIN | op::P_EDGE_END,
                ..,
            ) => false,
            (op::P_SPILL | op::P_RELOAD, ..) => false,
            _ => true,
        };
        require(has_right_shape, "its operands do not fit the pseudo-instruction")?;
        let is_scalar =
            |def: &Def| def.temp().map_or(def.reg.is_scalar(), |temp| self.class(temp).is_scalar());
        let is_vector =
            |source: &Operand| self.bank_of(source).is_some_and(|bank| bank != Bank::Scalar);
        let narrows = match inst.opcode {
            op::P_PARALLELCOPY => {
                inst.defs.iter().zip(&inst.srcs).any(|(def, it)| is_scalar(def) && is_vector(it))
            }
            _ => {
                inst.is_copy() && inst.defs.iter().any(is_scalar) && inst.srcs.iter().any(is_vector)
            }
        };
        require(!narrows, "it copies a vector to a scalar")
    }

    /// Holds a machine instruction against its row of the table.
    fn check_operands(&self, inst: &Inst) -> Check {
        let (info, subtarget) = (inst.opcode.info(), &self.subtarget);
        // Their modifiers decide their sizes, which the encoder checks.
        let has_any_size =
            info.format == Format::Image || inst.mods.switches.contains(Switches::TFE);
        let kind_of = |bank| [Kinds::SGPR, Kinds::VGPR, Kinds::AGPR][bank as usize];
        for (def, row) in inst.defs.iter().zip(info.defs()) {
            let bank = def.temp().map_or(def.reg.bank(), |temp| self.class(temp).bank);
            if def.fixed && [PhysReg::NULL, PhysReg::SCC].contains(&def.reg) {
                continue;
            }
            require(
                row.accepts(kind_of(bank) | Kinds::IMPLICIT_VCC),
                "a def is in the wrong bank",
            )?;
            require(
                has_any_size
                    || u32::from(def.bytes).div_ceil(4) == row.bytes(subtarget).div_ceil(4),
                "a def has the wrong size",
            )?;
        }
        let is_valu = info.unit.is_vector_alu();
        let mut scalars = SmallVec::<[(OperandKind, u64, u8); 4]>::new();
        for (index, (source, row)) in inst.srcs.iter().zip(info.srcs()).enumerate() {
            let ty = info.src_type(index, &inst.mods);
            let is_tied = (0..inst.defs.len()).any(|def| inst.tied_source(def) == Some(index));
            let key = match (self.bank_of(source), source.constant()) {
                _ if is_tied || ty == Type::Absent => None,
                (Some(bank), _) => {
                    let bank = if source.fixed { source.reg.bank() } else { bank };
                    let is_vcc = row.accepts(Kinds::IMPLICIT_VCC) && source.reg == PhysReg::VCC;
                    require(
                        is_vcc || row.accepts(kind_of(bank)) && !row.accepts(Kinds::IMPLICIT_VCC),
                        "a source is in the wrong bank",
                    )?;
                    let dwords = u32::from(source.bytes).div_ceil(4);
                    let is_address = index == 0 && inst.access().is_some()
                        || source.reg == PhysReg::NULL && source.temp().is_none();
                    require(
                        is_address
                            || has_any_size
                            || dwords == info.src_bytes(index, &inst.mods, subtarget).div_ceil(4),
                        "a source has the wrong size",
                    )?;
                    let name = source.temp().map_or(source.reg.dword() as u32, |temp| temp.0);
                    let is_free = source.reg == PhysReg::M0 && inst.opcode == op::V_WRITELANE_B32
                        || source.temp().is_none() && source.reg == PhysReg::NULL;
                    (bank == Bank::Scalar && !is_free).then_some((
                        source.kind,
                        name.into(),
                        source.offset / 4,
                    ))
                }
                (_, Some(_)) if source.fixed => None,
                (_, Some(bits))
                    if row.accepts(Kinds::INLINE) && subtarget.is_inline_constant(bits, ty) =>
                {
                    None
                }
                (_, Some(bits)) => {
                    let has_room = !is_valu
                        || subtarget.has_vop3_literal()
                        || inst.form == Form::E32
                        || inst.opcode.is_short_only(subtarget);
                    let literal = subtarget
                        .literal_bits(bits, ty)
                        .filter(|_| row.accepts(Kinds::LITERAL) && has_room);
                    Some((
                        OperandKind::Const,
                        literal.ok_or("a constant cannot be encoded here")?.into(),
                        0,
                    ))
                }
                _ => require(
                    source.kind == OperandKind::Off && row.accepts(Kinds::OFF),
                    "a source is missing",
                )
                .map(|()| None)?,
            };
            scalars.extend(key.filter(|key| !scalars.contains(key)));
        }
        require(
            scalars.iter().filter(|key| key.0 == OperandKind::Const).count() < 2,
            "it has two literals",
        )?;
        let limit = inst.opcode.constant_bus_limit(subtarget) as usize;
        require(!is_valu || scalars.len() <= limit, "it reads too many scalar values")
    }
}

/// Follows which temporary SCC holds through a block.
fn check_scc(inst: &Inst, in_scc: &mut Option<Temp>) -> Check {
    let mut reads = inst.srcs.iter().filter(|source| source.fixed && source.reg == PhysReg::SCC);
    require(
        reads.all(|source| source.temp() == *in_scc),
        "SCC does not hold the temporary that is read from it",
    )?;
    let def = inst.defs.iter().find(|def| def.fixed && def.reg == PhysReg::SCC);
    if def.is_some() || inst.opcode.has(Flags::WRITES_SCC) || inst.opcode == op::P_EDGE_BEGIN {
        *in_scc = def.and_then(Def::temp);
    }
    Ok(())
}
