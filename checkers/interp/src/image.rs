//! What a module is before any launch: its types' layouts, its globals' addresses and contents,
//! and its constants' values.

use std::ops::Range;

use wavec_device::memory::{Bytes, Slot};
use wavec_ir::{AddrSpace, Const, ConstKind, FuncId, Module, Type};

use crate::compute::cast;
use crate::float::Environment;
use crate::memory::object_address;
use crate::value::{Layout, Scalar, Scalars};
use crate::{Fault, Result, integer};

/// Between global variables, so that an overrun does not reach the next.
const GAP: u64 = 256;
const MAX_IMAGE_BYTES: u64 = 1 << 30;
/// Functions have addresses where no memory is.
const FIRST_FUNCTION: u64 = 8 << 36;

#[derive(Clone)]
pub struct Image<'m> {
    pub module: &'m Module,
    layouts: Vec<Option<Layout>>,
    addresses: Vec<u64>,
    /// Each variable in global memory: its offsets, and whether it may be written.
    pub variables: Vec<(Range<u64>, bool)>,
    /// The size of each LDS variable, in the order of their addresses.
    pub lds_sizes: Vec<usize>,
}

impl<'m> Image<'m> {
    pub fn new(module: &'m Module) -> Result<Self> {
        let layouts = module.types.iter().map(|ty| Layout::new(&module.types, ty)).collect();
        let mut image = Self {
            module,
            layouts,
            addresses: Vec::new(),
            variables: Vec::new(),
            lds_sizes: Vec::new(),
        };
        let is_static_lds = |global: &&wavec_ir::Global| {
            global.space == AddrSpace::LOCAL && module.types.alloc_size(global.ty) > 0
        };
        let dynamic_lds = object_address(module.globals.iter().filter(is_static_lds).count());
        let (mut end, mut gds_end) = (0, 0);
        for global in &module.globals {
            let size = module.types.alloc_size(global.ty);
            if end + size > MAX_IMAGE_BYTES {
                return Err(Fault::unsupported(format!("room for `{}`", global.name)));
            }
            let address = if is_static_lds(&global) {
                image.lds_sizes.push(size as usize);
                object_address(image.lds_sizes.len() - 1)
            } else if global.space == AddrSpace::LOCAL {
                dynamic_lds
            } else if global.space == AddrSpace::REGION {
                gds_end = global.align.round_up(gds_end) + size;
                gds_end - size
            } else {
                let start = global.align.round_up(end + GAP).next_multiple_of(GAP);
                end = start + size;
                image
                    .variables
                    .extend(global.initializer.map(|_| (start..end, !global.is_constant)));
                Slot::Image.base(0) + start
            };
            image.addresses.push(address);
        }
        Ok(image)
    }

    /// The initial contents of the variables in global memory.
    pub fn contents(&self) -> Result<Bytes> {
        let module = self.module;
        let mut bytes =
            Bytes::defined(vec![
                0;
                self.variables.last().map_or(0, |(extent, _)| extent.end as usize)
            ]);
        let mut symbolic = Vec::new();
        for (global, address) in module
            .globals
            .iter()
            .zip(&self.addresses)
            .filter(|(global, _)| !matches!(global.space, AddrSpace::LOCAL | AddrSpace::REGION))
        {
            if let Some(initializer) = global.initializer {
                let offset = (address - Slot::Image.base(0)) as usize;
                module.consts.write_bytes(
                    &module.types,
                    initializer,
                    &mut bytes.data,
                    offset,
                    &mut symbolic,
                );
            }
        }
        let mut packed = Bytes::default();
        for (offset, constant) in symbolic {
            self.layout(module.consts.ty(constant))?.pack(&self.constant(constant)?, &mut packed);
            bytes.write_slice(offset as u64, &packed.data);
        }
        Ok(bytes)
    }

    #[inline]
    pub fn layout(&self, ty: Type) -> Result<&Layout> {
        let lacking =
            || Fault::unsupported(format!("values of type {}", self.module.types.display(ty)));
        self.layouts[ty.index()].as_ref().ok_or_else(lacking)
    }

    /// The width of a scalar, or of a vector's elements.
    #[inline]
    pub fn width(&self, ty: Type) -> u32 {
        crate::value::kept_width(&self.module.types, self.module.types.scalar(ty))
    }

    pub fn function_at(&self, address: u128) -> Option<FuncId> {
        let offset =
            address.checked_sub(FIRST_FUNCTION.into()).filter(|offset| offset % 256 == 0)?;
        (offset / 256 < self.module.functions.len() as u128)
            .then(|| FuncId::new(offset as usize / 256))
    }

    /// Constants nest no deeper than the reader allows.
    pub fn constant(&self, constant: Const) -> Result<Scalars> {
        let consts = &self.module.consts;
        let ty = consts.ty(constant);
        let leaves = self.layout(ty)?.leaves.iter();
        let one = |bits: u128| Scalars::from_slice(&[Scalar::known(bits)]);
        Ok(match *consts.kind(constant) {
            ConstKind::Int(bits) => one(bits),
            ConstKind::Float(bits) => one(bits.into()),
            ConstKind::WideInt(_) => return Err(Fault::unsupported("integers of over 128 bits")),
            ConstKind::Zero => leaves.map(|_| Scalar::default()).collect(),
            ConstKind::Undef => leaves.map(|leaf| Scalar::undef(leaf.width)).collect(),
            ConstKind::Poison => leaves.map(|_| Scalar::POISON).collect(),
            ConstKind::Aggregate(ref members) => members
                .iter()
                .map(|&member| self.constant(member))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
            ConstKind::Global(global) => one(self.addresses[global.index()].into()),
            ConstKind::Function(function) => {
                one((FIRST_FUNCTION + 256 * function.index() as u64).into())
            }
            ConstKind::Alias(alias) => self.constant(self.module[alias].address)?,
            ConstKind::Offset(base, bytes) => {
                let moved = |base: Scalar| {
                    Scalar::or_poison(
                        base.get().map(|base| base.wrapping_add(bytes as u128)),
                        self.width(ty),
                    )
                };
                self.constant(base)?.into_iter().map(moved).collect()
            }
            ConstKind::Cast(op, from) => cast(
                self,
                op,
                Default::default(),
                &Environment::default(),
                consts.ty(from),
                ty,
                &self.constant(from)?,
            )?,
            ConstKind::Binary(op, left, right) => {
                let pairs = self.constant(left)?.into_iter().zip(self.constant(right)?);
                pairs
                    .map(|(a, b)| integer::binary(op, Default::default(), self.width(ty), a, b))
                    .collect::<Result<_>>()?
            }
        })
    }
}
