//! Prints a function. Names from the input are kept where they are still unique, and the rest are
//! numbered afresh.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashSet;

use super::attributes::{param_attrs, signed_bound, write_attachments, write_function_attrs};
use super::{commas, float_as_double, identifier, quoted, show, symbol_prefix};
use crate::*;

impl Module {
    /// One function as text IR.
    pub fn display_function<'a>(&'a self, function: &'a Function) -> impl Display + 'a {
        show(move |f| Printer::new(self, function).write_function(f))
    }
}

struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    args: Vec<String>,
    blocks: Vec<String>,
    insts: Vec<String>,
}

fn convention(convention: CallingConv) -> impl Display {
    show(move |f| match convention {
        CallingConv::C => Ok(()),
        _ => write!(f, " {}", convention.keyword()),
    })
}

fn flags(data: &InstData) -> impl Display {
    data.flags.spelled(matches!(data.op, Op::Gep(_)))
}

fn scope_and_ordering(access: MemAccess) -> impl Display {
    show(move |f| {
        let name = access.scope.keyword();
        match (access.flags.contains(MemFlags::ONE_ADDRESS_SPACE), access.scope) {
            _ if access.ordering == Ordering::NotAtomic => return Ok(()),
            (false, Scope::System) => {}
            (true, Scope::System) => f.write_str(" syncscope(\"one-as\")")?,
            (false, _) => write!(f, " syncscope(\"{name}\")")?,
            (true, _) => write!(f, " syncscope(\"{name}-one-as\")")?,
        }
        write!(f, " {}", access.ordering.keyword())
    })
}

const MEMORY_METADATA: &[(MemFlags, &str)] = &[
    (MemFlags::NONTEMPORAL, "!nontemporal !{i32 1}"),
    (MemFlags::INVARIANT, "!invariant.load !{}"),
    (MemFlags::NO_UNDEF, "!noundef !{}"),
    (MemFlags::NO_FINE_GRAINED_MEMORY, "!amdgpu.no.fine.grained.memory !{}"),
    (MemFlags::NO_REMOTE_MEMORY, "!amdgpu.no.remote.memory !{}"),
    (MemFlags::IGNORE_DENORMAL_MODE, "!amdgpu.ignore.denormal.mode !{}"),
    (MemFlags::NOT_PRIVATE, "!noalias.addrspace !{i32 5, i32 6}"),
];

impl<'a> Printer<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let (mut taken, mut numbers) = (FxHashSet::default(), 0u32..);
        let mut label = |name: Option<&'a str>| match name {
            Some(name) if !name.bytes().all(|b| b.is_ascii_digit()) && taken.insert(name) => {
                identifier(name).to_string()
            }
            _ => numbers.next().unwrap_or(0).to_string(),
        };
        let args = function.params.iter().map(|param| label(Some(&param.name))).collect();
        let (mut blocks, mut insts) = (Vec::new(), vec!["dead".to_owned(); function.inst_count()]);
        for block in function.blocks() {
            blocks.push(label(function.block_name(block)));
            for &inst in function.insts(block).iter().filter(|&&it| function[it].ty != Type::VOID) {
                insts[inst.index()] = label(function.inst_name(inst));
            }
        }
        Printer { module, function, args, blocks, insts }
    }

    fn ty(&self, ty: Type) -> impl Display {
        self.module.types.display(ty)
    }

    fn value(&self, value: Value) -> impl Display {
        show(move |f| match value.kind() {
            ValueKind::Inst(inst) => write!(f, "%{}", self.insts[inst.index()]),
            ValueKind::Arg(index) => write!(f, "%{}", self.args[index]),
            ValueKind::Const(constant) => self.module.display_const(constant).fmt(f),
        })
    }

    fn argument(&self, value: Value, attrs: ParamAttrs) -> String {
        let ty = self.module.value_type(self.function, value);
        format!(
            "{}{} {}",
            self.ty(ty),
            param_attrs(&self.module.types, ty, attrs),
            self.value(value)
        )
    }

    fn typed(&self, values: &[Value]) -> String {
        commas(values.iter().map(|&value| self.argument(value, ParamAttrs::default())))
    }

    fn label(&self, block: Block) -> String {
        format!("label %{}", self.blocks[block.index()])
    }

    fn write_function(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        let params = function.params.iter().enumerate();
        let params = params.map(|(index, param)| self.argument(Value::arg(index), param.attrs));
        let keyword = if function.is_declaration() { "declare" } else { "define" };
        let head = format!("{keyword} {}", symbol_prefix(function.linkage, function.visibility));
        write!(
            f,
            "{}{}{} {} @{}({})",
            head.trim_end(),
            convention(function.convention),
            param_attrs(&self.module.types, function.result, function.result_attrs),
            self.ty(function.result),
            identifier(&function.name),
            commas(params.chain(function.is_variadic.then(|| "...".to_owned()))),
        )?;
        write_function_attrs(f, &function.attrs)?;
        if function.is_declaration() {
            return writeln!(f);
        }
        write_attachments(f, &self.module.types, &function.attrs)?;
        writeln!(f, " {{")?;
        for block in function.blocks() {
            writeln!(f, "{}:", self.blocks[block.index()])?;
            for &inst in function.insts(block) {
                match function[inst].ty {
                    Type::VOID => f.write_str("  ")?,
                    _ => write!(f, "  {} = ", self.value(inst.into()))?,
                }
                self.write_inst(f, inst)?;
                self.write_metadata(f, inst)?;
                writeln!(f)?;
            }
        }
        writeln!(f, "}}")
    }

    fn write_inst(&self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let data = &self.function[inst];
        let (operands, targets) = (self.function.operands(inst), self.function.targets(inst));
        if let Op::Call(site) = data.op {
            let site = &self.function.calls[site.index()];
            let kind = if site.must_tail { "musttail " } else { "tail " };
            f.write_str(if site.tail { kind } else { "" })?;
        }
        write!(f, "{}{}", data.op.keyword(), flags(data))?;
        let (ty, all) = (self.ty(data.ty), || self.typed(operands));
        let pair = || format!("{}, {}", self.typed(&operands[..1]), self.value(operands[1]));
        let path = |from| commas(operands[from..].iter().map(|&index| self.value(index)));
        match data.op {
            Op::Binary(_) => write!(f, " {}", pair()),
            Op::ICmp(predicate) => write!(f, " {} {}", predicate.keyword(), pair()),
            Op::FCmp(predicate) => write!(f, " {} {}", predicate.keyword(), pair()),
            Op::Cast(_) => write!(f, " {} to {ty}", all()),
            Op::Phi => {
                let edges = self.function.incoming(inst).map(|(value, from)| {
                    format!("[ {}, %{} ]", self.value(value), self.blocks[from.index()])
                });
                write!(f, " {ty} {}", commas(edges))
            }
            Op::Gep(source) => write!(f, " {}, {}", self.ty(source), all()),
            Op::Alloca(contents, align) => {
                let space = data.ty.addr_space().unwrap_or_default().0;
                let (contents, align) = (self.ty(contents), align.bytes());
                write!(f, " {contents}, {}, align {align}, addrspace({space})", all())
            }
            Op::Load(access) | Op::Store(access) => self.write_access(f, inst, access),
            Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => self.write_access(f, inst, access),
            Op::Fence(access) => scope_and_ordering(access).fmt(f),
            Op::ExtractValue => write!(f, " {}, {}", self.typed(&operands[..1]), path(1)),
            Op::InsertValue => write!(f, " {}, {}", self.typed(&operands[..2]), path(2)),
            Op::Intrinsic(_) | Op::Call(_) | Op::InlineAsm(_) => self.write_call(f, inst),
            Op::Br => write!(f, " {}", self.label(targets[0])),
            Op::CondBr => {
                write!(f, " {}, {}", all(), commas(targets.iter().map(|&to| self.label(to))))
            }
            Op::Switch => {
                writeln!(f, " {}, {} [", self.typed(&operands[..1]), self.label(targets[0]))?;
                for (&case, &to) in operands.iter().zip(targets).skip(1) {
                    writeln!(f, "    {}, {}", self.typed(&[case]), self.label(to))?;
                }
                f.write_str("  ]")
            }
            Op::Ret if operands.is_empty() => f.write_str(" void"),
            Op::Unreachable => Ok(()),
            _ => write!(f, " {}", all()),
        }
    }

    fn write_access(&self, f: &mut Formatter<'_>, inst: Inst, access: MemAccess) -> fmt::Result {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        let is_plain = matches!(data.op, Op::Load(_) | Op::Store(_));
        for (word, is_set) in [
            (" atomic", is_plain && access.ordering != Ordering::NotAtomic),
            (" weak", access.flags.contains(MemFlags::WEAK)),
            (" volatile", access.flags.contains(MemFlags::VOLATILE)),
        ] {
            f.write_str(if is_set { word } else { "" })?;
        }
        match data.op {
            Op::Load(_) => write!(f, " {}, {}", self.ty(data.ty), self.typed(operands))?,
            Op::Store(_) => write!(f, " {}", self.typed(&[operands[1], operands[0]]))?,
            Op::AtomicRmw(op, _) => write!(f, " {} {}", op.keyword(), self.typed(operands))?,
            _ => write!(f, " {}", self.typed(operands))?,
        }
        scope_and_ordering(access).fmt(f)?;
        if let Op::CmpXchg(_, on_failure) = data.op {
            write!(f, " {}", on_failure.keyword())?;
        }
        write!(f, ", align {}", access.align.bytes())
    }

    fn write_call(&self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        let ty = self.ty(data.ty);
        match data.op {
            Op::Call(site) => {
                let site = &self.function.calls[site.index()];
                let result = ParamAttrs { range: None, ..site.result };
                let result = param_attrs(&self.module.types, data.ty, result);
                let args = operands[1..].iter().zip(&site.args);
                let args = commas(args.map(|(&value, &attrs)| self.argument(value, attrs)));
                let callee = self.value(operands[0]);
                write!(f, "{}{result}", convention(site.convention))?;
                match self.module.value_type(self.function, operands[0]).addr_space() {
                    None | Some(AddrSpace::FLAT) => {}
                    Some(space) => write!(f, " addrspace({})", space.0)?,
                }
                write!(f, " {ty} ")?;
                if let Some(count) = site.fixed_args {
                    f.write_str("(")?;
                    for &arg in operands[1..].iter().take(count as usize) {
                        write!(f, "{}, ", self.ty(self.module.value_type(self.function, arg)))?;
                    }
                    f.write_str("...) ")?;
                }
                write!(f, "{callee}({args})")
            }
            Op::InlineAsm(asm) => {
                let InlineAsm { text, constraints, has_side_effects } = &self.module[asm];
                let effects = if *has_side_effects { " sideeffect" } else { "" };
                let (text, constraints) = (quoted(text), quoted(constraints));
                write!(f, " {ty} asm{effects} {text}, {constraints}({})", self.typed(operands))
            }
            _ => {
                let args = operands.iter().enumerate().map(|(index, &value)| {
                    let align = data.arg_aligns.get(index).copied().filter(|&it| it != Align::ONE);
                    match (self.module.metadata_text(value), data.op) {
                        (Some(text), Op::Intrinsic(Intrinsic::Unknown)) => {
                            format!("metadata !{}", quoted(&text))
                        }
                        (Some(text), _) => format!("metadata !{{!{}}}", quoted(&text)),
                        _ => {
                            let attrs = ParamAttrs { align, ..ParamAttrs::default() };
                            self.argument(value, attrs).to_string()
                        }
                    }
                });
                let name = format!("llvm.{}", self.module.intrinsic_name(data));
                write!(f, " {ty} @{}({})", identifier(&name), commas(args))
            }
        }
    }

    fn write_metadata(&self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let data = &self.function[inst];
        if data.fpmath_quarter_ulps != 0 {
            let ulps = f64::from_bits(float_as_double(data.fpmath_ulps().to_bits()));
            write!(f, ", !fpmath !{{float {ulps:?}}}")?;
        }
        match data.unroll.count() {
            _ if data.unroll == Unroll::ANY => {}
            None => f.write_str(", !llvm.loop !{!{!\"llvm.loop.unroll.enable\"}}")?,
            Some(1) => f.write_str(", !llvm.loop !{!{!\"llvm.loop.unroll.disable\"}}")?,
            Some(count) => {
                write!(f, ", !llvm.loop !{{!{{!\"llvm.loop.unroll.count\", i32 {count}}}}}")?
            }
        }
        if let Some(range) = self.function.ranges.get(&inst) {
            let types = &self.module.types;
            let bound = |it| {
                format!("{} {}", self.ty(types.scalar(data.ty)), signed_bound(types, data.ty, it))
            };
            write!(f, ", !range !{{{}, {}}}", bound(range.start), bound(range.end))?;
        }
        let flags = data.op.mem_access().unwrap_or_default().flags;
        for (_, text) in MEMORY_METADATA.iter().filter(|(flag, _)| flags.contains(*flag)) {
            write!(f, ", {text}")?;
        }
        let spaces = [(MemFlags::SYNC_LOCAL, "local"), (MemFlags::SYNC_GLOBAL, "global")];
        let tags = spaces.iter().filter(|(flag, _)| flags.contains(*flag));
        let tags =
            commas(tags.map(|(_, space)| format!("!{{!\"amdgpu-synchronize-as\", !\"{space}\"}}")));
        if tags.is_empty() { Ok(()) } else { write!(f, ", !mmra !{{{tags}}}") }
    }
}
