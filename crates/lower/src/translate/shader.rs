//! A shader's arguments and results, which are all in registers.
//!
//! `inreg` arguments fill the SGPRs in order, and the others the VGPRs. The first sixteen of those
//! are a pixel shader's *inputs*: the hardware leaves out the ones that nothing asks for. Results go
//! to the part that the driver puts after this one: floats in VGPRs, and all else in SGPRs.

use wavec_dag::{Op, Place, Value};
use wavec_ir::{self as ir, CallingConv, Intrinsic, ParamFlags, Type};
use wavec_target::shader::{self, FirstLanes, Runtime, ScratchSource, Shader, Stage};
use wavec_target::{Bank, PhysReg, abi};

use super::{Parts, Result, Translator};
use crate::ModuleLayout;

const PIXEL_INPUTS: u32 = 16;
/// The inputs that hold barycentric coordinates, and those of them that are in perspective.
const INTERPOLATED: u32 = 0x7f;
const PERSPECTIVE: u32 = 0xf;
const POSITION_W: u32 = 1 << 11;

fn stage(convention: CallingConv) -> Stage {
    match convention {
        CallingConv::Pixel => Stage::Pixel,
        CallingConv::Vertex => Stage::Vertex,
        CallingConv::Geometry => Stage::Geometry,
        CallingConv::Hull => Stage::Hull,
        CallingConv::Export => Stage::Export,
        CallingConv::Local => Stage::Local,
        _ => Stage::Compute,
    }
}

/// One member of an argument.
struct Member {
    argument: usize,
    ty: Type,
    /// None for a pixel input that is left out.
    first: Option<PhysReg>,
}

impl Translator<'_> {
    /// A string attribute that holds a number.
    pub(super) fn numeric_attribute(&self, key: &str) -> Result<Option<u32>> {
        let Some(text) = self.function.attrs.get(key) else { return Ok(None) };
        let number = match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        number.map_or_else(
            |_| self.refuse(format_args!("\"{key}\"=\"{text}\"")),
            |it| Ok(Some(it as u32)),
        )
    }

    pub(super) fn receive_shader_arguments(&mut self) -> Result<()> {
        let (function, layout) = (self.function, &self.layout.functions[self.id.index()]);
        let has_pointer = self.layout.runtime == Runtime::Mesa;
        let makes_calls = function.all_insts().any(|it| matches!(function[it].op, ir::Op::Call(_)));
        let mut shader = Shader {
            stage: stage(function.convention),
            sgprs: if has_pointer { 2 } else { 0 },
            vgprs: 0,
            placed_inputs: 0,
            enabled_inputs: 0,
            first_lanes: None,
            scratch: match has_pointer {
                true => ScratchSource::FirstSgprs,
                false => ScratchSource::Symbols(ModuleLayout::patched_symbol(self.module, 0)),
            },
            has_stack: makes_calls || layout.moves_stack,
            last_export: self.last_export()?,
        };
        if shader.stage == Stage::Pixel {
            self.choose_pixel_inputs(&mut shader)?;
        }
        let members = self.place_arguments(&mut shader)?;
        self.dag.interface.shader = Some(shader);
        for own in members.chunk_by(|a, b| a.argument == b.argument) {
            let mut parts = Parts::new();
            for member in own {
                let count = self.dword_count(member.ty)?;
                let dword = |index| match member.first {
                    Some(first) => {
                        self.input(shader.kept_in(first.advance(4 * index), &self.subtarget), 1)
                    }
                    None => self.dag.undef(wavec_dag::Ty::I32),
                };
                let dwords: Parts = (0..count).map(dword).collect();
                parts.extend(self.passed_value(&dwords, member.ty)?);
            }
            self.define(function.inst_count() + own[0].argument, &parts);
        }
        Ok(())
    }

    fn last_export(&self) -> Result<Option<u16>> {
        let has_colours = self.numeric_attribute("amdgpu-color-export")? != Some(0);
        let has_depth = self.numeric_attribute("amdgpu-depth-export")?.is_some_and(|it| it != 0);
        let is_owed = has_colours || has_depth || self.subtarget.always_exports();
        Ok((self.function.convention == CallingConv::Pixel && is_owed).then(|| match () {
            _ if self.subtarget.has_null_export() => shader::NO_TARGET,
            _ if has_colours => shader::FIRST_COLOUR,
            _ => shader::DEPTH,
        }))
    }

    fn choose_pixel_inputs(&self, shader: &mut Shader) -> Result<()> {
        let function = self.function;
        let mut is_used = vec![false; function.params.len()];
        for operand in function.all_insts().flat_map(|inst| function.operands(inst)) {
            if let ir::ValueKind::Arg(index) = operand.kind() {
                is_used[index] = true;
            }
        }
        let mut input = 0;
        for (param, is_used) in function.params.iter().zip(is_used) {
            if !param.attrs.flags.contains(ParamFlags::INREG) {
                for _ in self.members(param.ty)? {
                    shader.enabled_inputs |=
                        u32::from(is_used && input < PIXEL_INPUTS) << input.min(31);
                    input += 1;
                }
            }
        }
        let asked = self.numeric_attribute("InitialPSInputAddr")?.unwrap_or(0);
        let placed = asked | shader.enabled_inputs;
        // The hardware hangs without a pair of coordinates, and W needs a pair in perspective.
        let lacks_pair =
            placed & INTERPOLATED == 0 || placed & (PERSPECTIVE | POSITION_W) == POSITION_W;
        shader.placed_inputs = placed;
        shader.vgprs = 2 * u32::from(lacks_pair);
        Ok(())
    }

    fn place_arguments(&self, shader: &mut Shader) -> Result<Vec<Member>> {
        let (mut members, mut input, has_added_pair) = (Vec::new(), 0, shader.vgprs != 0);
        for (argument, param) in self.function.params.iter().enumerate() {
            let is_scalar = param.attrs.flags.contains(ParamFlags::INREG);
            for (ty, _) in self.members(param.ty)? {
                let is_input = shader.stage == Stage::Pixel && !is_scalar && input < PIXEL_INPUTS;
                let is_left_out = is_input && shader.placed_inputs >> input & 1 == 0;
                input += u32::from(is_input);
                let (bank, taken, most) = match is_scalar {
                    true => (Bank::Scalar, &mut shader.sgprs, shader::MOST_SGPRS),
                    false => (Bank::Vector, &mut shader.vgprs, shader::MOST_VGPRS),
                };
                members.push(Member {
                    argument,
                    ty,
                    first: (!is_left_out).then(|| PhysReg::new(bank, *taken)),
                });
                *taken += if is_left_out { 0 } else { self.dword_count(ty)? };
                if *taken > most {
                    return self.refuse(format_args!(
                        "a shader whose arguments take more than {most} registers of one kind"
                    ));
                }
            }
        }
        shader.placed_inputs |= u32::from(has_added_pair);
        shader.enabled_inputs |= u32::from(has_added_pair);
        let highest = shader.kept_in(PhysReg::sgpr(3), &self.subtarget).index().max(shader.sgprs);
        if shader.has_stack && highest >= abi::STACK_POINTER.index() {
            return self.refuse("a shader with a stack, whose arguments reach the stack pointer,");
        }
        Ok(members)
    }

    pub(super) fn shader_results(&mut self, result: ir::Value) -> Result<Parts> {
        let (parts, function) = (self.get(result)?, self.function);
        let (mut values, mut taken) = (Parts::new(), [0; 2]);
        for (member, _, parts) in self.split_members(function.result, &parts)? {
            let is_vector = member == Type::BF16
                || matches!(self.module.types.scalar(member), Type::F16 | Type::F32);
            let bank = if is_vector { Bank::Vector } else { Bank::Scalar };
            for dword in self.dwords_to_pass(parts, member, &function.result_attrs)? {
                let index = &mut taken[usize::from(is_vector)];
                if *index == if is_vector { shader::MOST_VGPRS } else { shader::MOST_SGPRS } {
                    return self.refuse("a shader with so many results");
                }
                if self.dag.op(dword) != Op::Undef {
                    values.push(dword);
                    self.dag.interface.outputs.push(Place::at(PhysReg::new(bank, *index), 1));
                }
                *index += 1;
            }
        }
        self.dag.interface.falls_through = true;
        Ok(values)
    }

    /// `init.exec` holds from the start, wherever it stands in the entry block.
    pub(super) fn set_first_lanes(
        &mut self,
        intrinsic: Intrinsic,
        args: &[ir::Value],
    ) -> Result<()> {
        let last = args.last().and_then(|&it| self.module.const_u64(it)).unwrap_or(0);
        let lanes = match intrinsic {
            Intrinsic::InitExec => Some(FirstLanes::Mask(last)),
            _ => {
                let value = self.scalar(args[0])?;
                self.scalar_input(value)
                    .map(|input| FirstLanes::Counted { input, shift: last as u32 & 31 })
            }
        };
        let is_at_entry = self.dag.block == wavec_dag::BlockId::ENTRY;
        match self.dag.interface.shader.as_mut().filter(|_| is_at_entry).zip(lanes) {
            Some((shader, lanes)) => shader.first_lanes = Some(lanes),
            None => {
                return self.refuse("`llvm.amdgcn.init.exec` outside a shader's entry block, or of what is no `inreg` argument,");
            }
        }
        Ok(())
    }

    fn scalar_input(&self, value: Value) -> Option<PhysReg> {
        let node = Some(self.dag.node(value)).filter(|node| node.op == Op::Input)?;
        self.dag.interface.inputs[node.imm as u32 as usize].reg.filter(|reg| reg.is_scalar())
    }

    pub(super) fn scratch_pointer(&mut self) -> Option<Value> {
        let shader =
            self.dag.interface.shader.filter(|it| it.scratch == ScratchSource::FirstSgprs)?;
        Some(self.input(shader.kept_in(PhysReg::sgpr(0), &self.subtarget), 2))
    }
}
