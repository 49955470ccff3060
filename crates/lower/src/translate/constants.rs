//! Constants, and the addresses of globals and functions.

use smallvec::smallvec;
use wavec_dag::{Flags, Op, Ty, Value};
use wavec_ir::{AddrSpace, Const, ConstKind};

use super::{Parts, Result, Translator};
use crate::Symbol;

impl Translator<'_> {
    /// Only this recurses, as deep as constants nest, so its frame is kept small.
    pub(super) fn constant(&mut self, constant: Const) -> Result<Parts> {
        let operands: &[Const] = match *self.module.consts.kind(constant) {
            ConstKind::Aggregate(ref members) => members,
            ConstKind::Offset(only, _) | ConstKind::Cast(_, only) => &[only],
            ConstKind::Binary(_, left, right) => &[left, right],
            _ => &[],
        };
        let mut parts = Parts::new();
        for &operand in operands {
            parts.extend(self.constant(operand)?);
        }
        self.constant_from(constant, parts)
    }

    /// `parts` are those of the constant's operands, one after another.
    #[inline(never)]
    fn constant_from(&mut self, constant: Const, parts: Parts) -> Result<Parts> {
        let ty = self.module.consts.ty(constant);
        Ok(match *self.module.consts.kind(constant) {
            ConstKind::Int(bits) => {
                smallvec![
                    self.number(self.element(ty)?.storage(), &[bits as u64, (bits >> 64) as u64])
                ]
            }
            ConstKind::WideInt(ref words) => {
                smallvec![self.number(self.element(ty)?.storage(), words)]
            }
            ConstKind::Float(bits) => smallvec![self.number(self.element(ty)?.storage(), &[bits])],
            ConstKind::Zero => self.filled(ty, |this, ty| this.number(ty, &[]))?,
            ConstKind::Undef | ConstKind::Poison => {
                self.filled(ty, |this, ty| this.dag.undef(ty))?
            }
            ConstKind::Aggregate(_) => parts,
            ConstKind::Global(id) => match self.module[id].space {
                _ if crate::is_placed_by_driver(&self.module[id], self.layout.runtime) => {
                    smallvec![self.patched_value(Symbol::Variable(id).number(self.module))]
                }
                AddrSpace::REGION => smallvec![self.dag.i32(self.layout.gds.addresses[&id])],
                AddrSpace::LOCAL => {
                    smallvec![self.dag.i32(self.layout.lds_address(self.id, id).unwrap_or(0))]
                }
                AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT => {
                    smallvec![self.symbol(Symbol::Variable(id))]
                }
                space => return self.refuse(format_args!("a global in address space {}", space.0)),
            },
            ConstKind::Function(id) => smallvec![self.symbol(Symbol::Function(id))],
            ConstKind::Alias(id) => smallvec![self.symbol(Symbol::Alias(id))],
            ConstKind::Offset(_, bytes) => match parts[..] {
                [base] if !self.dag.ty(base).is_tuple() => smallvec![self.dag.add(base, bytes)],
                [_] => return self.refuse("an offset from a buffer pointer"),
                _ => return self.refuse("a vector or aggregate in this place"),
            },
            ConstKind::Cast(op, source) => {
                self.cast(op, &parts, self.module.consts.ty(source), ty)?
            }
            ConstKind::Binary(op, ..) => {
                let (bits, (left, right)) =
                    (self.element(ty)?.bits(), parts.split_at(parts.len() / 2));
                (left.iter().zip(right))
                    .map(|(&a, &b)| self.integer_element(op, bits, a, b, Flags::empty()))
                    .collect::<Result<_>>()?
            }
        })
    }

    /// The number whose 64-bit words, lowest first, are `words` and then zeros.
    pub(super) fn number(&mut self, ty: Ty, words: &[u64]) -> Value {
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
        if !ty.is_tuple() {
            return self.dag.constant(ty, word(0));
        }
        let dword = |index: u32| self.dag.i32((word(index / 2) >> (32 * (index % 2))) as u32);
        let dwords: Parts = (0..ty.dword_count()).map(dword).collect();
        self.dag.build(&dwords)
    }

    /// The value of a symbol that a driver fills in.
    pub(super) fn patched_value(&mut self, symbol: u32) -> Value {
        self.dag.get_node(Op::Symbol, Ty::I32, &[], symbol.into(), Flags::empty())
    }

    fn symbol(&mut self, symbol: Symbol) -> Value {
        let in_table = u64::from(symbol.is_in_table(self.module)) << 32;
        let number = u64::from(symbol.number(self.module)) | in_table;
        self.dag.get_node(Op::Symbol, Ty::I64, &[], number, Flags::empty())
    }
}
