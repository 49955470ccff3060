//! Metadata. Nodes are only located as they pass; those that a backend needs are read at the end.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::debug::Use;
use super::{Reader, Result, to_string};
use crate::*;

/// What an attachment or a named node means to a backend.
#[derive(Clone, Copy)]
enum Meaning {
    FpMath(FuncId, Inst),
    Range(FuncId, Inst),
    MemoryModel(FuncId, Inst),
    ExcludedSpaces(FuncId, Inst),
    Loop(FuncId, Inst),
    Operand(FuncId, Inst, usize),
    RequiredSize(FuncId),
    SizeHint(FuncId),
    VectorHint(FuncId),
    KernelArgs(FuncId, fn(&mut KernelArgInfo) -> &mut Box<str>),
    LdsAddress(GlobalId),
    ModuleFlags,
    OpenClVersion,
    PrintfFormats,
}

#[derive(Default)]
pub(super) struct Metadata {
    /// Where each numbered tuple starts.
    tuples: FxHashMap<u64, u32>,
    /// Where each reference that matters is.
    references: Vec<(Meaning, u32)>,
    pub aliasing: Vec<super::aliasing::Attachment>,
    /// Bytes of tuples read so far. Many references to a long tuple would take quadratic time.
    bytes_read: usize,
}

pub(super) enum Item {
    Text(Box<str>),
    Constant(Const),
    /// A node or a reference to one, by position.
    Node(u32),
    Null,
}

impl Item {
    fn text(&self) -> &str {
        if let Item::Text(text) = self { text } else { "" }
    }
}

pub(super) type Items = SmallVec<[Item; 4]>;

impl Reader<'_> {
    /// Skips `!7`, `!"text"`, `!{...}` or `!Kind(...)`.
    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        self.eat_word("distinct");
        if self.peek() != b'!' {
            return self.fail("expected metadata");
        } else if self.is_at_tuple() {
            return self.skip_brackets();
        }
        self.name()?;
        if self.peek() == b'(' { self.skip_brackets() } else { Ok(()) }
    }

    fn is_at_tuple(&self) -> bool {
        self.rest().get(1..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"))
    }

    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let name = self.name()?;
        self.expect(b'=')?;
        self.eat_word("distinct");
        let pos = self.pos as u32;
        let references = &mut self.metadata.references;
        match &*name {
            b"llvm.module.flags" => references.push((Meaning::ModuleFlags, pos)),
            b"opencl.ocl.version" => references.push((Meaning::OpenClVersion, pos)),
            b"llvm.printf.fmts" => references.push((Meaning::PrintfFormats, pos)),
            _ => {
                let is_tuple = self.is_at_tuple();
                let nodes =
                    if is_tuple { &mut self.metadata.tuples } else { &mut self.debug.nodes };
                nodes.extend(super::cursor::decimal(&name).map(|id| (id, pos)));
            }
        }
        self.skip_metadata()
    }

    pub(super) fn note_lds_address(&mut self, variable: GlobalId, pos: u32) {
        self.metadata.references.push((Meaning::LdsAddress(variable), pos));
    }

    /// Notes that the tuple here is the next argument of the call that is being read.
    pub(super) fn note_metadata_operand(&mut self) {
        let function = FuncId::new(self.module.functions.len());
        let meaning =
            Meaning::Operand(function, Inst::new(self.function.inst_count()), self.operands.len());
        self.metadata.references.push((meaning, self.pos as u32));
    }

    pub(super) fn function_attachment(&mut self, function: Option<FuncId>) -> Result<()> {
        let (loc, name) = (self.loc(), self.name()?);
        if *name == *b"associated" && self.function.is_kernel() {
            let message =
                "a kernel for enqueueing from the device ('!associated') is not supported";
            return Err(Error::new(loc, message));
        }
        if *name == *b"dbg" {
            self.debug.uses.push((self.function.loc, Use::At(self.pos as u32)));
        }
        let meaning = function.and_then(|id| {
            Some(match &*name {
                b"reqd_work_group_size" => Meaning::RequiredSize(id),
                b"work_group_size_hint" => Meaning::SizeHint(id),
                b"vec_type_hint" => Meaning::VectorHint(id),
                b"kernel_arg_name" => Meaning::KernelArgs(id, |arg| &mut arg.name),
                b"kernel_arg_type" => Meaning::KernelArgs(id, |arg| &mut arg.type_name),
                b"kernel_arg_base_type" => Meaning::KernelArgs(id, |arg| &mut arg.base_type_name),
                b"kernel_arg_type_qual" => Meaning::KernelArgs(id, |arg| &mut arg.type_qualifiers),
                b"kernel_arg_access_qual" => {
                    Meaning::KernelArgs(id, |arg| &mut arg.access_qualifier)
                }
                _ => return None,
            })
        });
        self.metadata.references.extend(meaning.map(|meaning| (meaning, self.pos as u32)));
        self.skip_metadata()
    }

    /// Reads `!kind !node` after an instruction, which is absent if it was dropped.
    pub(super) fn inst_attachment(&mut self, inst: Option<Inst>) -> Result<()> {
        let name = self.name()?;
        let Some(inst) = inst else { return self.skip_metadata() };
        if *name == *b"dbg" {
            self.debug.uses.push((self.function[inst].loc, Use::At(self.pos as u32)));
        }
        let function = FuncId::new(self.module.functions.len());
        if let Some(kind) =
            [&b"tbaa"[..], b"alias.scope", b"noalias"].iter().position(|it| **it == *name)
        {
            self.metadata.aliasing.push((function, inst, kind, self.pos as u32));
            return self.skip_metadata();
        }
        let mut later = |meaning| {
            self.metadata.references.push((meaning, self.pos as u32));
            MemFlags::empty()
        };
        let flag = match &*name {
            b"fpmath" => later(Meaning::FpMath(function, inst)),
            b"range" => later(Meaning::Range(function, inst)),
            b"llvm.loop" => later(Meaning::Loop(function, inst)),
            b"mmra" => later(Meaning::MemoryModel(function, inst)),
            b"noalias.addrspace" => later(Meaning::ExcludedSpaces(function, inst)),
            b"nontemporal" => MemFlags::NONTEMPORAL,
            b"invariant.load" => MemFlags::INVARIANT,
            b"noundef" => MemFlags::NO_UNDEF,
            b"amdgpu.no.fine.grained.memory" => MemFlags::NO_FINE_GRAINED_MEMORY,
            b"amdgpu.no.remote.memory" => MemFlags::NO_REMOTE_MEMORY,
            b"amdgpu.ignore.denormal.mode" => MemFlags::IGNORE_DENORMAL_MODE,
            _ => MemFlags::empty(),
        };
        if let Some(access) = self.function[inst].op.mem_access_mut() {
            access.flags |= flag;
        }
        self.skip_metadata()
    }

    /// The items of the tuple that is at `pos`, or that a reference there names.
    pub(super) fn tuple(&mut self, pos: u32) -> Result<Items> {
        let mut items = Items::new();
        self.at(pos, |reader| {
            reader.expect(b'!')?;
            if reader.peek().is_ascii_digit() {
                let id = reader.number()?;
                let Some(&tuple) = reader.metadata.tuples.get(&id) else {
                    return Err(Error::new(
                        Loc(pos),
                        format!("no metadata tuple is named '!{id}'"),
                    ));
                };
                reader.pos = tuple as usize;
                reader.expect(b'!')?;
            }
            let start = reader.pos;
            reader.expect(b'{')?;
            reader.list(b'}', |reader| reader.item().map(|item| items.push(item)))?;
            reader.metadata.bytes_read += reader.pos - start;
            if reader.metadata.bytes_read / 16 > reader.text.len() {
                return Err(Error::new(Loc(pos), "the module's metadata is too large"));
            }
            Ok(())
        })?;
        Ok(items)
    }

    /// Where the tuple is that a reference at `pos` names, which tells it from all others.
    pub(super) fn identity(&self, pos: u32) -> Option<u32> {
        let rest = self.text.get(pos as usize + 1..)?;
        let digits = rest.iter().take_while(|it| it.is_ascii_digit()).count();
        self.metadata.tuples.get(&super::cursor::decimal(&rest[..digits])?).copied()
    }

    fn item(&mut self) -> Result<Item> {
        let pos = self.pos as u32;
        Ok(match self.rest() {
            [b'!', b'"', ..] => Item::Text(to_string(&self.name()?)),
            [b'!', ..] => self.skip_metadata().map(|()| Item::Node(pos))?,
            _ if self.eat_word("null") => Item::Null,
            _ => Item::Constant(self.typed_constant()?),
        })
    }

    /// The tuples among `items`.
    fn inner_tuples(&mut self, items: &[Item]) -> Result<Vec<Items>> {
        let nodes = items.iter().filter_map(|item| match item {
            Item::Node(pos) => Some(*pos),
            _ => None,
        });
        nodes.map(|pos| self.tuple(pos)).collect()
    }

    pub(super) fn item_number(&self, items: &[Item], index: usize) -> Option<u32> {
        let Item::Constant(constant) = items.get(index)? else { return None };
        self.module.consts.as_uint(*constant)?.try_into().ok()
    }

    fn three_numbers(&self, items: &[Item]) -> Option<[u32; 3]> {
        let number = |index| self.item_number(items, index);
        Some([number(0)?, number(1)?, number(2)?])
    }

    pub(super) fn apply_metadata(&mut self) -> Result<()> {
        for (meaning, pos) in std::mem::take(&mut self.metadata.references) {
            let items = self.tuple(pos)?;
            self.apply(meaning, &items)?;
        }
        self.tag_accesses();
        // A tuple may have named a symbol for the first time.
        self.check_symbols_defined()
    }

    fn add_mem_flags(&mut self, function: FuncId, inst: Inst, flags: MemFlags) {
        if let Some(access) = self.module[function][inst].op.mem_access_mut() {
            access.flags |= flags;
        }
    }

    fn apply(&mut self, meaning: Meaning, items: &[Item]) -> Result<()> {
        match (meaning, items) {
            (Meaning::Operand(function, inst, index), [Item::Text(text)]) => {
                let text = self.module.text_constant(text.as_bytes());
                self.module[function].operands_mut(inst)[index] = text.into();
            }
            (Meaning::FpMath(function, inst), &[Item::Constant(ulps)]) => {
                if let ConstKind::Float(bits) = *self.module.consts.kind(ulps) {
                    let quarters = f32::from_bits(bits as u32) * 4.0;
                    self.module[function][inst].fpmath_quarter_ulps = quarters as u8;
                }
            }
            (Meaning::Range(function, inst), &[Item::Constant(start), Item::Constant(end)]) => {
                let range = self.int_range(start, end);
                self.module[function].ranges.extend(range.map(|range| (inst, range)));
            }
            (Meaning::MemoryModel(function, inst), _) => {
                let inner = self.inner_tuples(items)?;
                for tag in inner.iter().map(|tag| &tag[..]).chain([items]) {
                    let [key, space] = tag else { continue };
                    let flags = match (key.text(), space.text()) {
                        ("amdgpu-synchronize-as" | "amdgpu-as", "local") => MemFlags::SYNC_LOCAL,
                        ("amdgpu-synchronize-as" | "amdgpu-as", "global") => MemFlags::SYNC_GLOBAL,
                        _ => continue,
                    };
                    self.add_mem_flags(function, inst, flags);
                }
            }
            (Meaning::ExcludedSpaces(function, inst), _) => {
                let private = u32::from(AddrSpace::PRIVATE.0);
                let excludes_private = items.chunks(2).any(|range| {
                    let bounds = self.item_number(range, 0).zip(self.item_number(range, 1));
                    bounds.is_some_and(|(start, end)| (start..end).contains(&private))
                });
                if excludes_private {
                    self.add_mem_flags(function, inst, MemFlags::NOT_PRIVATE);
                }
            }
            // Its other hints only tune speed, and its source locations are not tuples.
            (Meaning::Loop(function, inst), _) => {
                for item in items {
                    let &Item::Node(pos) = item else { continue };
                    let hint = self.tuple(pos).unwrap_or_default();
                    let asked = match hint.first().map_or("", Item::text) {
                        "llvm.loop.unroll.count" => {
                            Unroll::by(self.item_number(&hint, 1).unwrap_or(0))
                        }
                        "llvm.loop.unroll.disable" => Unroll::NEVER,
                        "llvm.loop.unroll.enable" | "llvm.loop.unroll.full" => Unroll::WHOLLY,
                        _ => continue,
                    };
                    let branch = &mut self.module[function][inst];
                    if branch.op.is_terminator() && branch.unroll != Unroll::NEVER {
                        branch.unroll = asked;
                    }
                }
            }
            (Meaning::RequiredSize(function), _) => {
                self.module[function].attrs.reqd_work_group_size = self.three_numbers(items);
            }
            (Meaning::SizeHint(function), _) => {
                self.module[function].attrs.work_group_size_hint = self.three_numbers(items);
            }
            (Meaning::VectorHint(function), &[Item::Constant(example), _]) => {
                let hint = (self.module.consts.ty(example), self.item_number(items, 1) == Some(1));
                self.module[function].attrs.vec_type_hint = Some(hint);
            }
            (Meaning::KernelArgs(function, field), _) => {
                let Function { attrs, params, .. } = &mut self.module[function];
                attrs.kernel_args.resize(params.len(), KernelArgInfo::default());
                for (arg, item) in attrs.kernel_args.iter_mut().zip(items) {
                    *field(arg) = item.text().into();
                }
            }
            // A wider range promises something of the address, and does not choose it.
            (Meaning::LdsAddress(variable), _) => {
                let (start, end) = (self.item_number(items, 0), self.item_number(items, 1));
                self.module[variable].lds_address = start.filter(|it| it.checked_add(1) == end);
            }
            (Meaning::ModuleFlags, _) => {
                for flag in self.inner_tuples(items)? {
                    let (value, flags) = (self.item_number(&flag, 2), &mut self.module.flags);
                    match flag.get(1).map_or("", Item::text) {
                        "amdhsa_code_object_version" | "amdgpu_code_object_version" => {
                            flags.code_object_version = value.map(|hundreds| hundreds / 100);
                        }
                        "amdgpu.xnack" => flags.xnack = value.map(|it| it != 0),
                        "amdgpu.sramecc" => flags.sramecc = value.map(|it| it != 0),
                        _ => {}
                    }
                }
            }
            (Meaning::OpenClVersion, [Item::Node(first), ..]) => {
                let version = self.tuple(*first)?;
                self.module.flags.opencl_version =
                    self.item_number(&version, 0).zip(self.item_number(&version, 1));
            }
            (Meaning::PrintfFormats, _) => {
                let formats = self.inner_tuples(items)?;
                self.module.flags.printf_formats =
                    formats.iter().filter_map(|it| Some(it.first()?.text().into())).collect();
            }
            _ => {}
        }
        Ok(())
    }
}
