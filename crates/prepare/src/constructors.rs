//! Turns `llvm.global_ctors` and `llvm.global_dtors` into the kernels that a runtime launches when it
//! loads and unloads the code.
//!
//! An object that may be linked lists its functions in `.init_array` and `.fini_array`, and every
//! object's kernel is the same walk over what the linker has gathered. Otherwise they are just called.

use wavec_ir::*;

use crate::edit::{choose, repeat};

struct Kind {
    list: &'static str,
    /// The word in the names of the kernel, the section and its bounds.
    word: &'static str,
    flag: FunctionFlags,
    runs_backwards: bool,
}

const KINDS: [Kind; 2] = [
    Kind {
        list: "llvm.global_ctors",
        word: "init",
        flag: FunctionFlags::DEVICE_INIT,
        runs_backwards: false,
    },
    Kind {
        list: "llvm.global_dtors",
        word: "fini",
        flag: FunctionFlags::DEVICE_FINI,
        runs_backwards: true,
    },
];
const DEFAULT_PRIORITY: u128 = 65535;

pub fn lower_constructors(module: &mut Module) -> Result<(), Error> {
    for kind in &KINDS {
        let Some((loc, entries)) = take_entries(module, kind)? else { continue };
        // An earlier tool may have made the kernel already.
        let name = format!("amdgcn.device.{}", kind.word);
        let has_kernel = module.function_named(&name).is_some();
        if has_kernel && module.is_closed() {
            return Err(Error::new(
                loc,
                format!("`@{}` beside `@{name}` needs a linker", kind.list),
            ));
        }
        if !module.is_closed() {
            list_in_sections(module, kind, &entries);
        }
        if has_kernel {
            continue;
        }
        let mut b = Builder::kernel(module, &name, &[]);
        b.set_loc(loc);
        let kernel = b.func_mut();
        (kernel.loc, kernel.linkage) = (loc, Linkage::WeakOdr);
        (kernel.attrs.flags, kernel.attrs.flat_work_group_size) = (kind.flag, Some((1, 1)));
        if b.module().is_closed() {
            for index in 0..entries.len() {
                let index = if kind.runs_backwards { entries.len() - 1 - index } else { index };
                b.call_indirect(entries[index].1.into(), CallSite::default(), Type::VOID, &[]);
            }
        } else {
            call_gathered(&mut b, kind);
        }
        b.ret(None);
    }
    Ok(())
}

type Entry = (u128, Const);

/// The priorities and functions, in order. Linked inputs each bring a list, under a longer name.
fn take_entries(module: &mut Module, kind: &Kind) -> Result<Option<(Loc, Vec<Entry>)>, Error> {
    let Module { globals, consts, .. } = module;
    let (mut loc, mut entries) = (Loc::NONE, Vec::new());
    for list in globals.iter_mut().filter(|it| it.name.starts_with(kind.list)) {
        loc = list.loc;
        for entry in list.initializer.take().into_iter().flat_map(|it| consts.parts(it)) {
            let mut fields = consts.parts(entry);
            match (fields.next().and_then(|it| consts.as_uint(it)), fields.next()) {
                _ if *consts.kind(entry) == ConstKind::Zero => {}
                (_, Some(function)) if *consts.kind(function) == ConstKind::Zero => {}
                (Some(priority), Some(function)) if consts.ty(function) == Type::FLAT_PTR => {
                    entries.push((priority, function));
                }
                _ => return Err(Error::new(loc, "expected a priority and a function")),
            }
        }
    }
    entries.sort_by_key(|&(priority, _)| priority);
    Ok((!entries.is_empty()).then_some((loc, entries)))
}

fn list_in_sections(module: &mut Module, kind: &Kind, entries: &[Entry]) {
    for (index, &(priority, function)) in entries.iter().enumerate() {
        let section = match priority {
            DEFAULT_PRIORITY => format!(".{}_array", kind.word),
            _ => format!(".{}_array.{priority}", kind.word),
        };
        let name = format!("amdgcn.device.{}.{index}", kind.word);
        module.add_global(Global {
            initializer: Some(function),
            section: Some(section.into()),
            ..Global::new(&name, Type::FLAT_PTR, AddrSpace::GLOBAL, Align::new(8))
        });
    }
}

fn call_gathered(b: &mut Builder, kind: &Kind) {
    let [start, end] = ["start", "end"].map(|bound| {
        let (name, module) = (format!("__{}_array_{bound}", kind.word), b.module());
        let known = module.globals.iter().position(|it| *it.name == name).map(GlobalId::new);
        let id = known.unwrap_or_else(|| {
            module.add_global(Global {
                linkage: Linkage::External,
                visibility: Visibility::Hidden,
                ..Global::new(&name, Type::FLAT_PTR, AddrSpace::GLOBAL, Align::new(8))
            })
        });
        let address = module.global_address(id).into();
        b.cast(CastOp::PtrToInt, address, Type::I64)
    });
    let (first, last, step) = if kind.runs_backwards { (end, start, -8) } else { (start, end, 8) };
    let (step, has_any) = (b.int(Type::I64, step), b.icmp(IntPredicate::Ne, start, end));
    choose(b, has_any, |b, has_any| {
        if has_any {
            repeat(b, [first], |b, [place]| {
                let next = b.add(place, step);
                let entry = if kind.runs_backwards { next } else { place };
                let entry = b.cast(CastOp::IntToPtr, entry, Type::GLOBAL_PTR);
                let function = b.load(Type::FLAT_PTR, entry);
                b.call_indirect(function, CallSite::default(), Type::VOID, &[]);
                ([next], b.icmp(IntPredicate::Ne, next, last))
            });
        }
        None
    });
}
