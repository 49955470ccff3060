//! A module: types, constants, global variables and functions.

use std::ops::{Index, IndexMut};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::*;

id!(
    /// An entry of [`Module::globals`].
    GlobalId,
    "global"
);
id!(
    /// An entry of [`Module::functions`].
    FuncId,
    "function"
);

id!(
    /// An entry of [`Module::aliases`].
    AliasId,
    "alias"
);

/// A global variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: Box<str>,
    pub loc: Loc,
    /// The type of the contents.
    pub ty: Type,
    pub space: AddrSpace,
    /// Absent from a declaration.
    pub initializer: Option<Const>,
    /// As written, or else the type's own.
    pub align: Align,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_constant: bool,
    pub externally_initialized: bool,
    pub section: Option<Box<str>>,
    /// The address that `!absolute_symbol` gives a variable in LDS.
    pub lds_address: Option<u32>,
}

impl Global {
    /// An internal variable, yet to be given an initializer.
    pub fn new(name: &str, ty: Type, space: AddrSpace, align: Align) -> Self {
        Global {
            name: name.into(),
            loc: Loc::NONE,
            ty,
            space,
            initializer: None,
            align,
            linkage: Linkage::Internal,
            visibility: Visibility::Default,
            is_constant: false,
            externally_initialized: false,
            section: None,
            lds_address: None,
        }
    }
}

/// Another name for an address. Unless a linker may replace it, a use is read as that address.
#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Box<str>,
    pub loc: Loc,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub address: Const,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleFlags {
    /// 4, 5 or 6, if the module says.
    pub code_object_version: Option<u32>,
    /// From `amdgpu.xnack` and `amdgpu.sramecc`; absent for code that runs either way.
    pub xnack: Option<bool>,
    pub sramecc: Option<bool>,
    /// From `!opencl.ocl.version`: major and minor.
    pub opencl_version: Option<(u32, u32)>,
    /// From `!llvm.printf.fmts`.
    pub printf_formats: Vec<Box<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub source_filename: Option<Box<str>>,
    pub triple: Option<Box<str>>,
    pub flags: ModuleFlags,
    pub types: Types,
    pub consts: Constants,
    /// Variables only: `llvm.used` and its like are in [`Module::used`].
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    /// The addresses that `llvm.used` and `llvm.compiler.used` keep alive.
    pub used: Vec<Const>,
    pub asms: Vec<InlineAsm>,
    pub aliases: Vec<Alias>,
    pub lines: SourceLines,
    /// The bitcode that the first positions belong to, for a report that must find them in its listing.
    pub bitcode: Option<std::sync::Arc<[u8]>>,
    pub(crate) is_closed: bool,
    pub(crate) intrinsic_names: IndexSet<Box<str>, FxBuildHasher>,
}

/// What one index of a `getelementptr` adds to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepStep {
    Bytes(i64),
    /// The index, sign-extended or truncated to the index width, times a stride in bytes.
    Scaled(Value, u64),
}

/// The steps of a `getelementptr` over `source` with these indices.
pub fn gep_steps<'a>(
    types: &'a Types,
    consts: &'a Constants,
    source: Type,
    indices: &'a [Value],
) -> impl Iterator<Item = GepStep> + 'a {
    let mut current = None;
    indices.iter().map_while(move |&index| {
        let (next, stride) = match current {
            None => (source, types.alloc_size(source)),
            Some(ty) if matches!(types.kind(ty), TypeKind::Struct { .. }) => {
                // Over a vector of pointers, a field number is a splat.
                let index = index.as_const()?;
                let field = consts.as_uint(consts.parts(index).next().unwrap_or(index))?;
                let (next, offset) = types.member(ty, u64::try_from(field).ok()?)?;
                current = Some(next);
                return Some(GepStep::Bytes(offset as i64));
            }
            Some(ty) => types.member(ty, 1)?,
        };
        current = Some(next);
        Some(match index.as_const().and_then(|index| consts.as_int(types, index)) {
            Some(known) => GepStep::Bytes((known as i64).wrapping_mul(stride as i64)),
            None => GepStep::Scaled(index, stride),
        })
    })
}

impl Module {
    pub fn new() -> Self {
        Module::default()
    }

    pub fn function_ids(&self) -> impl ExactSizeIterator<Item = FuncId> + use<> {
        (0..self.functions.len()).map(FuncId::new)
    }

    pub fn function_named(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().position(|function| *function.name == *name).map(FuncId::new)
    }

    pub fn add_function(&mut self, function: Function) -> FuncId {
        self.functions.push(function);
        FuncId::new(self.functions.len() - 1)
    }

    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId::new(self.globals.len() - 1)
    }

    /// Says that no other object will be linked with this one, so its weak definitions are final.
    pub fn close_to_linking(&mut self) {
        self.is_closed = true;
        let globals = self.globals.iter_mut().map(|it| &mut it.linkage);
        let functions = self.functions.iter_mut().map(|it| &mut it.linkage);
        let aliases = self.aliases.iter_mut().map(|it| &mut it.linkage);
        for linkage in globals.chain(functions).chain(aliases) {
            match linkage {
                Linkage::Weak => *linkage = Linkage::WeakOdr,
                Linkage::LinkOnce => *linkage = Linkage::LinkOnceOdr,
                _ => {}
            }
        }
    }

    /// Whether [`Module::close_to_linking`] has been called.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// An array of these bytes. Among an intrinsic's arguments it stands for a metadata string.
    pub fn text_constant(&mut self, text: &[u8]) -> Const {
        let bytes = text.iter().map(|&it| self.consts.intern(Type::I8, ConstKind::Int(it.into())));
        let kind = ConstKind::Aggregate(bytes.collect());
        self.consts.intern(self.types.array(Type::I8, text.len() as u64), kind)
    }

    /// The string, if `value` is such a constant.
    pub fn metadata_text(&self, value: Value) -> Option<String> {
        let constant = value.as_const()?;
        let TypeKind::Array { element: Type::I8, .. } = self.types.kind(self.consts.ty(constant))
        else {
            return None;
        };
        self.consts.parts(constant).map(|it| Some(self.consts.as_uint(it)? as u8 as char)).collect()
    }

    /// The names by which intrinsics have been called, each once.
    pub fn intrinsic_names(&self) -> impl Iterator<Item = &str> {
        self.intrinsic_names.iter().map(|name| &**name)
    }

    pub fn global_address(&mut self, global: GlobalId) -> Const {
        self.consts.intern(Type::ptr(self[global].space), ConstKind::Global(global))
    }

    pub fn function_address(&mut self, function: FuncId) -> Const {
        self.consts.intern(Type::FLAT_PTR, ConstKind::Function(function))
    }

    #[inline]
    pub fn value_type(&self, function: &Function, value: Value) -> Type {
        function.value_type(&self.consts, value)
    }

    /// The value of a scalar integer constant, zero-extended and cut to 64 bits.
    #[inline]
    pub fn const_u64(&self, value: Value) -> Option<u64> {
        self.consts.as_uint(value.as_const()?).map(|value| value as u64)
    }

    /// The size of an `alloca` whose count is a constant.
    pub fn alloca_bytes(&self, function: &Function, inst: Inst) -> Option<u64> {
        let (Op::Alloca(ty, _), &[count]) = (function[inst].op, function.operands(inst)) else {
            return None;
        };
        self.types.alloc_size(ty).checked_mul(self.const_u64(count)?)
    }

    /// The function that `callee` names directly.
    pub fn as_function(&self, callee: Value) -> Option<FuncId> {
        match *self.consts.kind(callee.as_const()?) {
            ConstKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What each index of a `getelementptr` adds to its base; nothing for another instruction.
    pub fn gep_steps<'a>(
        &'a self,
        function: &'a Function,
        gep: Inst,
    ) -> impl Iterator<Item = GepStep> + 'a {
        let (source, indices) = match function[gep].op {
            Op::Gep(source) => (source, &function.operands(gep)[1..]),
            _ => (Type::VOID, &[][..]),
        };
        gep_steps(&self.types, &self.consts, source, indices)
    }

    /// The intrinsic with this name, and what an instruction stores to recall the name.
    pub(crate) fn resolve_intrinsic(&mut self, name: &str) -> (Intrinsic, u32) {
        let (index, _) = self.intrinsic_names.insert_full(name.into());
        (Intrinsic::from_name(name), index as u32 + 1)
    }

    /// An intrinsic call's name as written, without `llvm.`: `amdgcn.wmma.f32.16x16x16.f16.v8f32`.
    /// Empty for another instruction.
    pub fn intrinsic_name(&self, call: &InstData) -> &str {
        let Op::Intrinsic(intrinsic) = call.op else { return "" };
        let written = self.intrinsic_names.get_index((call.extra as usize).wrapping_sub(1));
        written.map_or(intrinsic.name(), |name| name)
    }
}

macro_rules! index_by {
    ($id:ty, $field:ident, $output:ty) => {
        impl Index<$id> for Module {
            type Output = $output;

            fn index(&self, id: $id) -> &$output {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$id> for Module {
            fn index_mut(&mut self, id: $id) -> &mut $output {
                &mut self.$field[id.index()]
            }
        }
    };
}

index_by!(GlobalId, globals, Global);
index_by!(FuncId, functions, Function);
index_by!(AliasId, aliases, Alias);
index_by!(AsmId, asms, InlineAsm);
