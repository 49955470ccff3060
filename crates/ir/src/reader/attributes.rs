//! Calling conventions, and the attributes of parameters and functions. What is neither honoured
//! here nor in [`IGNORED`] is refused.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::constants::is_value_word;
use super::types::is_type_word;
use super::{Reader, Result, to_string};
use crate::ignored::is_ignored;
use crate::*;

/// A group is read once for each function that names it, so its size is bounded.
const MAX_GROUP_BYTES: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Groups {
    bodies: FxHashMap<u64, u32>,
    uses: Vec<(FuncId, u64)>,
    /// What stands in functions' headers themselves.
    written_out: Vec<(FuncId, Gathered)>,
    /// The groups that calls name, which may hold something to refuse.
    on_calls: BTreeSet<u64>,
}

/// What follows a list of parameter attributes, and so ends it.
#[derive(Clone, Copy)]
pub(super) enum Before {
    Type,
    Value,
}

/// `outputs` and `inputs` around `separator`, or one mode for both.
fn denormal_pair(text: &str, separator: char) -> Option<DenormalMode> {
    let flushes = |mode: &str| match mode.trim() {
        "ieee" | "dynamic" | "" => Some(false),
        "preserve-sign" | "preservesign" | "positive-zero" | "positivezero" => Some(true),
        _ => None,
    };
    let (outputs, inputs) = text.split_once(separator).unwrap_or((text, text));
    let (flush_outputs, flush_inputs) = (flushes(outputs)?, flushes(inputs)?);
    Some(DenormalMode { flush_outputs, flush_inputs, is_dynamic: text.contains("dynamic") })
}

/// Whether a string attribute asks for code or resources that wavec does not give.
fn is_refused(key: &[u8], value: &str) -> bool {
    match key {
        b"amdgpu-dynamic-vgpr-block-size" => value != "0",
        b"patchable-function-entry" | b"patchable-function-prefix" => value != "0",
        b"instrument-function-entry-inlined" | b"instrument-function-exit-inlined" => true,
        b"trap-func-name" | b"runtime-handle" => true,
        _ => false,
    }
}

/// The attributes being gathered for one function.
#[derive(Default)]
struct Gathered {
    attrs: FunctionAttrs,
    has_f32_mode: bool,
    has_no_nans: bool,
    has_unsafe_atomics: bool,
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

    /// What an attribute promises of a function's instructions goes onto them, so that inlining
    /// spreads it to no others.
    fn apply_to(self, function: &mut Function, types: &Types) {
        function.attrs = self.attrs;
        if !self.has_no_nans && !self.has_unsafe_atomics {
            return;
        }
        for data in &mut function.insts {
            let gives_floats = types.scalar(data.ty).is_float();
            match &mut data.op {
                Op::AtomicRmw(op, access) if self.has_unsafe_atomics && op.is_float() => {
                    access.flags |= MemFlags::NO_FINE_GRAINED_MEMORY
                        | MemFlags::NO_REMOTE_MEMORY
                        | MemFlags::IGNORE_DENORMAL_MODE;
                }
                Op::FCmp(_) if self.has_no_nans => data.flags |= Flags::NNAN,
                Op::Binary(_) | Op::Intrinsic(_) if self.has_no_nans && gives_floats => {
                    data.flags |= Flags::NNAN;
                }
                _ => {}
            }
        }
    }

    /// Fails if the value is not one that the key takes.
    fn set_string(&mut self, key: &[u8], value: &str) -> Option<()> {
        let mut numbers = value.split(',').map(|number| number.trim().parse::<u32>().ok());
        let mut number = || numbers.next().flatten();
        let attrs = &mut self.attrs;
        let mut flag = |flag, on| attrs.flags.set(flag, on);
        match key {
            b"uniform-work-group-size" => {
                flag(FunctionFlags::UNIFORM_WORK_GROUP_SIZE, value != "false");
            }
            b"no-nans-fp-math" => self.has_no_nans = value == "true",
            b"amdgpu-unsafe-fp-atomics" => self.has_unsafe_atomics = value == "true",
            b"amdgpu-ieee" => {
                flag(FunctionFlags::NO_IEEE, value == "false");
                flag(FunctionFlags::IEEE, value == "true");
            }
            b"amdgpu-dx10-clamp" => flag(FunctionFlags::NO_DX10_CLAMP, value == "false"),
            b"device-init" => flag(FunctionFlags::DEVICE_INIT, true),
            b"device-fini" => flag(FunctionFlags::DEVICE_FINI, true),
            b"amdgpu-flat-work-group-size" => {
                attrs.flat_work_group_size = Some((number()?, number()?));
            }
            b"amdgpu-waves-per-eu" => attrs.waves_per_eu = Some((number()?, number())),
            b"amdgpu-lds-size" => attrs.placed_lds_bytes = Some(number()?),
            b"target-cpu" => attrs.target_cpu = Some(value.into()),
            b"target-features" => attrs.target_features = Some(value.into()),
            b"denormal-fp-math" => self.set_denormals(denormal_pair(value, ',')?, false),
            b"denormal-fp-math-f32" => self.set_denormals(denormal_pair(value, ',')?, true),
            b"amdgpu-no-hostcall-ptr"
            | b"amdgpu-no-multigrid-sync-arg"
            | b"amdgpu-no-heap-ptr"
            | b"amdgpu-no-default-queue"
            | b"amdgpu-no-completion-action"
            | b"amdgpu-no-queue-ptr"
            | b"InitialPSInputAddr" => attrs.other.push((to_string(key), value.into())),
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
                || word.starts_with(b"ptx_")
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
        let loc = self.loc();
        match self.word() {
            b"noalias" => attrs.flags |= ParamFlags::NOALIAS,
            b"readonly" => attrs.flags |= ParamFlags::READONLY,
            b"writeonly" => attrs.flags |= ParamFlags::WRITEONLY,
            b"readnone" => attrs.flags |= ParamFlags::READNONE,
            b"inreg" => attrs.flags |= ParamFlags::INREG,
            b"zeroext" => attrs.flags |= ParamFlags::ZEROEXT,
            b"signext" => attrs.flags |= ParamFlags::SIGNEXT,
            b"align" => attrs.align = Some(self.alignment()?),
            b"byval" => attrs.byval = Some(self.type_argument()?),
            b"byref" => attrs.byref = Some(self.type_argument()?),
            b"sret" => attrs.sret = Some(self.type_argument()?),
            b"range" => {
                self.expect(b'(')?;
                let ty = self.value_type()?;
                let start = self.constant(ty)?;
                self.expect(b',')?;
                let end = self.constant(ty)?;
                self.expect(b')')?;
                attrs.range = self.int_range(start, end);
            }
            word => self.skip_ignored(loc, Remark::Attribute, word)?,
        }
        Ok(())
    }

    /// Skips the argument of `word`, which has been read, or refuses the word.
    #[inline]
    pub(super) fn skip_ignored(&mut self, loc: Loc, kind: Remark, word: &[u8]) -> Result<()> {
        if !is_ignored(kind, word) {
            return Err(Error::new(loc, format!("'{}' is not supported", to_string(word))));
        }
        match self.peek() {
            b'(' => self.skip_brackets(),
            b'"' if kind == Remark::Property && word == b"code_model" => self.string().map(drop),
            _ if self.eat(b'=') => self.number().map(drop),
            _ => Ok(()),
        }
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
    /// With no `function`, as after a call, they are only checked.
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
                    match function {
                        Some(function) => self.attribute_groups.uses.push((function, group)),
                        None => _ = self.attribute_groups.on_calls.insert(group),
                    }
                }
                b'!' if has_body => self.function_attachment(function)?,
                b'a'..=b'z' | b'"' if has_body || !self.at_next_statement() => {
                    self.function_attr(gathered.get_or_insert_default())?;
                }
                _ => break,
            }
        }
        self.attribute_groups.written_out.extend(function.zip(gathered));
        Ok(())
    }

    /// Attributes are plain words, so their list ends at a new line or a known word.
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
            if is_refused(key, &value) {
                return Err(Error::new(loc, format!("'{}' is not supported", to_string(key))));
            }
            return gathered.set_string(key, &value).ok_or_else(|| {
                Error::new(loc, format!("invalid value '{value}' for '{}'", to_string(key)))
            });
        }
        let attrs = &mut gathered.attrs;
        match self.word() {
            b"noinline" => attrs.flags |= FunctionFlags::NOINLINE,
            b"alwaysinline" => attrs.flags |= FunctionFlags::ALWAYSINLINE,
            b"section" => attrs.section = Some(to_string(&self.string()?)),
            b"addrspace" if self.number_argument()? == 0 => {}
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
                    let mode = mode.ok_or_else(|| Error::new(loc, "invalid 'denormal_fpenv'"))?;
                    gathered.set_denormals(mode, modes.is_some());
                }
            }
            [] => return self.fail("expected an attribute"),
            word if is_ignored(Remark::Property, word) => {
                self.skip_ignored(loc, Remark::Property, word)?;
            }
            word => self.skip_ignored(loc, Remark::Attribute, word)?,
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
        let Groups { bodies, uses, written_out, on_calls } =
            std::mem::take(&mut self.attribute_groups);
        for group in on_calls {
            self.read_group(bodies.get(&group), &mut Gathered::default())?;
        }
        let (mut uses, mut written_out) =
            (uses.iter().peekable(), written_out.into_iter().peekable());
        for id in self.module.function_ids() {
            let own = written_out.next_if(|it| it.0 == id);
            let mut gathered = own.map(|it| it.1).unwrap_or_default();
            while let Some((_, group)) = uses.next_if(|it| it.0 == id) {
                self.read_group(bodies.get(group), &mut gathered)?;
            }
            gathered.apply_to(&mut self.module.functions[id.index()], &self.module.types);
        }
        Ok(())
    }

    /// As in LLVM, a group that is never defined is empty.
    fn read_group(&mut self, body: Option<&u32>, gathered: &mut Gathered) -> Result<()> {
        let Some(&body) = body else { return Ok(()) };
        self.at(body, |reader| {
            reader.expect(b'{')?;
            while reader.peek() != b'}' {
                reader.function_attr(gathered)?;
            }
            Ok(())
        })
    }
}
