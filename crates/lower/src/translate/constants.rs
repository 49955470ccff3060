//! Constants, and the addresses of globals and functions.

use smallvec::smallvec;
use wavec_dag::{Flags, Op, Ty, Value};
use wavec_ir::{AddrSpace, Const, ConstKind};

use super::{Parts, Result, Translator};
use crate::Symbol;

impl Translator<'_> {
    pub(super) fn constant(&mut self, constant: Const) -> Result<Parts> {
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
            ConstKind::Aggregate(ref members) => {
                let mut parts = Parts::new();
                for &member in members {
                    parts.extend(self.constant(member)?);
                }
                parts
            }
            ConstKind::Global(id) => match self.module[id].space {
                AddrSpace::LOCAL => {
                    smallvec![self.dag.i32(self.layout.lds_address(self.id, id).unwrap_or(0))]
                }
                AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT => {
                    smallvec![self.symbol(Symbol::Variable(id))]
                }
                space => return self.refuse(format_args!("a global in address space {}", space.0)),
            },
            ConstKind::Function(id) => smallvec![self.symbol(Symbol::Function(id))],
            ConstKind::Offset(base, bytes) => {
                let base = self.scalar(base.into())?;
                if self.dag.ty(base).is_tuple() {
                    return self.refuse("an offset from a buffer pointer");
                }
                smallvec![self.dag.add(base, bytes)]
            }
            ConstKind::Cast(op, source) => {
                let parts = self.constant(source)?;
                self.cast(op, &parts, self.module.consts.ty(source), ty)?
            }
            ConstKind::Binary(op, left, right) => {
                let bits = self.element(ty)?.bits();
                self.elementwise(&[left.into(), right.into()], |this, [a, b]| {
                    this.integer_element(op, bits, a, b, Flags::empty())
                })?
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

    fn symbol(&mut self, symbol: Symbol) -> Value {
        let number = symbol.number(self.module).into();
        self.dag.get_node(Op::Symbol, Ty::I64, &[], number, Flags::empty())
    }
}
