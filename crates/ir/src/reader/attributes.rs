//! Calling conventions, and the attributes of parameters and functions. Unknown ones are skipped.

use rustc_hash::FxHashMap;

use super::constants::is_value_word;
use super::types::is_type_word;
use super::{Reader, Result, to_string};
use crate::*;

/// A group is read once for each function that names it, so its size is bounded.
const MAX_GROUP_BYTES: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Groups {
    bodies: FxHashMap<u64, u32>,
    uses: Vec<(FuncId, u64)>,
}

/// What follows a list of parameter attributes, and so ends it.
#[derive(Clone, Copy)]
pub(super) enum Before {
    Type,
    Value,
}

fn denormal_mode(outputs: &str, inputs: &str) -> DenormalMode {
    let flushes = |mode: &str| mode.starts_with("preserve") || mode.starts_with("positive");
    DenormalMode { flush_outputs: flushes(outputs.trim()), flush_inputs: flushes(inputs.trim()) }
}

/// `outputs` and `inputs` around `separator`, or one mode for both.
fn denormal_pair(text: &str, separator: char) -> DenormalMode {
    let (outputs, inputs) = text.split_once(separator).unwrap_or((text, text));
    denormal_mode(outputs, inputs)
}

/// The attributes being gathered for one function.
struct Gathered {
    attrs: FunctionAttrs,
    has_f32_mode: bool,
}

impl Gathered {
    fn set_denormals(&mut self, mode: DenormalMode, only_f32: bool) {
        if only_f32 || !self.has_f32_mode {
            self.attrs.denormal_f32 = mode;
        }
        if !only_f32 {
            self.attrs.denormal_f16_f64 = mode;
        }
        self.has_f32_mode |= only_f32;
    }

    /// Fails if a value that should be numbers is not.
    fn set_string(&mut self, key: &[u8], value: &str) -> Option<()> {
        let mut numbers = value.split(',').map(|number| number.trim().parse::<u32>().ok());
        let mut number = || numbers.next().flatten();
        let attrs = &mut self.attrs;
        let mut flag = |flag, on| attrs.flags.set(flag, on);
        match key {
            b"uniform-work-group-size" => {
                flag(FunctionFlags::UNIFORM_WORK_GROUP_SIZE, value != "false");
            }
            b"no-nans-fp-math" => flag(FunctionFlags::NO_NANS_FP_MATH, value == "true"),
            b"no-infs-fp-math" => flag(FunctionFlags::NO_INFS_FP_MATH, value == "true"),
            b"no-signed-zeros-fp-math" => {
                flag(FunctionFlags::NO_SIGNED_ZEROS_FP_MATH, value == "true");
            }
            b"amdgpu-unsafe-fp-atomics" => flag(FunctionFlags::UNSAFE_FP_ATOMICS, value == "true"),
            b"amdgpu-ieee" => flag(FunctionFlags::NO_IEEE, value == "false"),
            b"amdgpu-dx10-clamp" => flag(FunctionFlags::NO_DX10_CLAMP, value == "false"),
            b"stackrealign" => flag(FunctionFlags::STACK_REALIGN, true),
            b"amdgpu-flat-work-group-size" => {
                attrs.flat_work_group_size = Some((number()?, number()?));
            }
            b"amdgpu-waves-per-eu" => attrs.waves_per_eu = Some((number()?, number())),
            b"amdgpu-max-num-workgroups" => {
                attrs.max_num_work_groups = Some([number()?, number()?, number()?]);
            }
            b"amdgpu-num-vgpr" => attrs.num_vgprs = Some(number()?),
            b"amdgpu-num-sgpr" => attrs.num_sgprs = Some(number()?),
            b"amdgpu-implicitarg-num-bytes" => attrs.implicit_arg_bytes = Some(number()?),
            b"target-cpu" => attrs.target_cpu = Some(value.into()),
            b"target-features" => attrs.target_features = Some(value.into()),
            b"denormal-fp-math" => self.set_denormals(denormal_pair(value, ','), false),
            b"denormal-fp-math-f32" => self.set_denormals(denormal_pair(value, ','), true),
            b"amdgpu-no-hostcall-ptr"
            | b"amdgpu-no-multigrid-sync-arg"
            | b"amdgpu-no-heap-ptr"
            | b"amdgpu-no-default-queue"
            | b"amdgpu-no-completion-action"
            | b"amdgpu-no-queue-ptr" => attrs.other.push((to_string(key), value.into())),
            // Front ends get the others wrong, so a kernel's inputs are inferred from its code.
            _ if key.starts_with(b"amdgpu-no-") => {}
            _ if key.starts_with(b"amdgpu-") => attrs.other.push((to_string(key), value.into())),
            _ => {}
        }
        Some(())
    }
}

impl Reader<'_> {
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let loc = self.loc();
        let bytes = if self.peek() == b'(' { self.number_argument()? } else { self.number()? };
        if !bytes.is_power_of_two() || bytes > 1 << 32 {
            return Err(Error::new(loc, "an alignment must be a power of two, at most 2^32"));
        }
        Ok(Align::new(bytes))
    }

    pub(super) fn calling_convention(&mut self) -> Result<CallingConv> {
        let word = self.peek_word();
        let convention = match (word, CallingConv::from_keyword(word)) {
            (_, Some(convention)) => convention,
            (b"spir_kernel", _) => CallingConv::Kernel,
            (b"spir_func", _) => CallingConv::C,
            _ if word.starts_with(b"amdgpu_")
                || word.starts_with(b"cc")
                || word.ends_with(b"cc") =>
            {
                let name = to_string(word);
                return self.fail(format!("the calling convention '{name}' is not supported"));
            }
            _ => return Ok(CallingConv::C),
        };
        self.advance(word.len());
        Ok(convention)
    }

    #[inline]
    pub(super) fn param_attrs(&mut self, before: Before) -> Result<ParamAttrs> {
        let mut attrs = ParamAttrs::default();
        while matches!(self.peek(), b'a'..=b'z' | b'"') {
            let word = self.peek_word();
            match before {
                _ if word.is_empty() => drop(self.string_attribute()?),
                Before::Type if is_type_word(word) || word == b"addrspace" => break,
                Before::Value if is_value_word(word) => break,
                _ => self.param_attr(&mut attrs)?,
            }
        }
        Ok(attrs)
    }

    fn param_attr(&mut self, attrs: &mut ParamAttrs) -> Result<()> {
        match self.word() {
            b"noalias" => attrs.flags |= ParamFlags::NOALIAS,
            b"readonly" => attrs.flags |= ParamFlags::READONLY,
            b"writeonly" => attrs.flags |= ParamFlags::WRITEONLY,
            b"readnone" => attrs.flags |= ParamFlags::READNONE,
            b"inreg" => attrs.flags |= ParamFlags::INREG,
            b"zeroext" => attrs.flags |= ParamFlags::ZEROEXT,
            b"signext" => attrs.flags |= ParamFlags::SIGNEXT,
            b"nonnull" => attrs.flags |= ParamFlags::NONNULL,
            b"align" => attrs.align = Some(self.alignment()?),
            b"byval" => attrs.byval = Some(self.type_argument()?),
            b"byref" => attrs.byref = Some(self.type_argument()?),
            b"sret" => attrs.sret = Some(self.type_argument()?),
            b"dereferenceable" => {
                attrs.dereferenceable = self.number_argument()?.min(u32::MAX.into()) as u32;
            }
            b"range" => {
                self.expect(b'(')?;
                let ty = self.value_type()?;
                let start = self.constant(ty)?;
                self.expect(b',')?;
                let end = self.constant(ty)?;
                self.expect(b')')?;
                attrs.range = self.int_range(start, end);
            }
            _ if self.peek() == b'(' => self.skip_brackets()?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn int_range(&self, start: Const, end: Const) -> Option<IntRange> {
        let bound = |constant| u64::try_from(self.module.consts.as_uint(constant)?).ok();
        Some(IntRange { start: bound(start)?, end: bound(end)? })
    }

    fn type_argument(&mut self) -> Result<Type> {
        self.expect(b'(')?;
        let ty = self.value_type()?;
        self.expect(b')')?;
        Ok(ty)
    }

    /// Reads what follows a parameter list: up to the body's brace, or else to the end of the line.
    /// With no `function`, as after a call, the attributes are dropped.
    pub(super) fn function_attrs(
        &mut self,
        function: Option<FuncId>,
        has_body: bool,
    ) -> Result<()> {
        let mut gathered = None;
        loop {
            match self.peek() {
                b'#' if self.peek_at(1).is_ascii_digit() => {
                    self.pos += 1;
                    let group = self.number()?;
                    self.attribute_groups.uses.extend(function.map(|function| (function, group)));
                }
                b'!' if has_body => self.function_attachment(function)?,
                b'a'..=b'z' | b'"' if has_body || !self.at_next_statement() => {
                    let fresh = || Gathered { attrs: Default::default(), has_f32_mode: false };
                    self.function_attr(gathered.get_or_insert_with(fresh))?;
                }
                _ => break,
            }
        }
        if let (Some(gathered), Some(_)) = (gathered, function) {
            self.function.attrs = gathered.attrs;
        }
        Ok(())
    }

    /// Unknown attributes are skipped, so their list must end at a new line or a known word.
    fn at_next_statement(&self) -> bool {
        const OPENERS: [&str; 14] = [
            "ret",
            "br",
            "switch",
            "unreachable",
            "call",
            "tail",
            "musttail",
            "notail",
            "load",
            "store",
            "fence",
            "define",
            "declare",
            "attributes",
        ];
        self.at_line_start() || OPENERS.iter().any(|word| word.as_bytes() == self.peek_word())
    }

    fn string_attribute(&mut self) -> Result<(&[u8], Box<str>)> {
        let start = self.pos + 1;
        let len = self.string()?.len();
        let value = if self.eat(b'=') { to_string(&self.string()?) } else { Box::default() };
        Ok((&self.text[start..start + len], value))
    }

    fn function_attr(&mut self, gathered: &mut Gathered) -> Result<()> {
        let loc = self.loc();
        if self.peek() == b'"' {
            let (key, value) = self.string_attribute()?;
            return gathered.set_string(key, &value).ok_or_else(|| {
                Error::new(loc, format!("invalid value '{value}' for '{}'", to_string(key)))
            });
        }
        let attrs = &mut gathered.attrs;
        match self.word() {
            b"noinline" => attrs.flags |= FunctionFlags::NOINLINE,
            b"alwaysinline" => attrs.flags |= FunctionFlags::ALWAYSINLINE,
            b"optnone" => attrs.flags |= FunctionFlags::OPTNONE,
            b"convergent" => attrs.flags |= FunctionFlags::CONVERGENT,
            b"norecurse" => attrs.flags |= FunctionFlags::NORECURSE,
            b"noreturn" => attrs.flags |= FunctionFlags::NORETURN,
            b"strictfp" => attrs.flags |= FunctionFlags::STRICTFP,
            b"align" => {
                self.eat(b'=');
                attrs.align = Some(self.alignment()?);
            }
            b"denormal_fpenv" if self.peek() == b'(' => {
                let start = self.pos + 1;
                self.skip_brackets()?;
                let text = to_string(&self.text[start..self.pos]);
                for part in text.split(')').next().unwrap_or("").split(',') {
                    let modes = part.split_once(':').map(|(_, modes)| modes);
                    let mode = denormal_pair(modes.unwrap_or(part), '|');
                    gathered.set_denormals(mode, modes.is_some());
                }
            }
            word @ (b"personality" | b"prefix" | b"prologue") => {
                return Err(Error::new(loc, format!("'{}' is not supported", to_string(word))));
            }
            [] => return self.fail("expected an attribute"),
            _ if self.peek() == b'(' => self.skip_brackets()?,
            _ if self.eat(b'=') => drop(self.word()),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.expect(b'#')?;
        let group = self.number()?;
        self.expect(b'=')?;
        let start = self.loc();
        if self.peek() != b'{' {
            return self.expect(b'{');
        }
        self.skip_brackets()?;
        if self.text[start.0 as usize..self.pos].iter().position(|&byte| byte == b'}')
            > Some(MAX_GROUP_BYTES)
        {
            return Err(Error::new(start, "this attribute group is longer than 16 KiB"));
        }
        self.attribute_groups.bodies.insert(group, start.0);
        Ok(())
    }

    pub(super) fn apply_attribute_groups(&mut self) -> Result<()> {
        for (function, group) in std::mem::take(&mut self.attribute_groups.uses) {
            let Some(&body) = self.attribute_groups.bodies.get(&group) else { continue };
            let attrs = std::mem::take(&mut self.module[function].attrs);
            let has_f32_mode = attrs.denormal_f32 != attrs.denormal_f16_f64;
            let mut gathered = Gathered { attrs, has_f32_mode };
            self.at(body, |reader| {
                reader.expect(b'{')?;
                while reader.peek() != b'}' {
                    reader.function_attr(&mut gathered)?;
                }
                Ok(())
            })?;
            self.module[function].attrs = gathered.attrs;
        }
        Ok(())
    }
}
