//! Takes an index apart, so that its constant can become an instruction's offset and its other terms
//! can be added where they vary least.

use smallvec::SmallVec;
use wavec_dag::{Dag, Flags, Op, Ty, Value};

/// How far into an expression constants are looked for.
const DEPTH: u32 = 5;

/// How a value becomes part of the address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    /// It is as wide as the address, and wraps with it.
    None,
    Zero,
    Sign,
}

/// `constant` plus the sum of `terms`, all as wide as the address.
#[derive(Default)]
pub(super) struct Offset {
    pub terms: SmallVec<[Value; 4]>,
    pub constant: i64,
}

impl Offset {
    /// Adds `index * scale`. If `non_negative`, a zero extension may be read as a sign extension.
    pub fn add(&mut self, dag: &mut Dag, index: Value, scale: i64, non_negative: bool) {
        match dag.as_zero_extension(index) {
            Some(low)
                if non_negative
                    && !is_exact(dag, low, Extension::Zero)
                    && is_worth_opening(dag, low, Extension::Sign, DEPTH) =>
            {
                self.open(dag, low, scale, Extension::Sign, DEPTH);
            }
            _ => self.open(dag, index, scale, Extension::None, DEPTH),
        }
    }

    fn open(&mut self, dag: &mut Dag, value: Value, scale: i64, extension: Extension, depth: u32) {
        if let Some(constant) = constant_of(dag, value, extension) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(scale));
            return;
        }
        if let Some((low, extension)) = extended(dag, value) {
            return self.open(dag, low, scale, extension, depth);
        }
        let mut rest = value;
        if is_worth_opening(dag, value, extension, depth) {
            // Summing what is left in 32 bits could overflow where the whole did not.
            let stays_apart = extension == Extension::Sign || dag.ty(value) == Ty::I64;
            match step(dag, value, extension) {
                Some(Step::Sum(a, b)) if stays_apart || varies_apart(dag, a, b) => {
                    return [a, b]
                        .into_iter()
                        .for_each(|term| self.open(dag, term, scale, extension, depth - 1));
                }
                Some(Step::Scaled(inner, factor)) => {
                    return self.open(dag, inner, scale.wrapping_mul(factor), extension, depth - 1);
                }
                _ => {
                    let constant;
                    (rest, constant) = without_constant(dag, value, extension, depth);
                    self.constant = self.constant.wrapping_add(constant.wrapping_mul(scale));
                }
            }
        }
        if extension != Extension::None {
            rest = dag.widen(rest, extension == Extension::Sign);
        }
        self.terms.push(dag.mul(rest, scale));
    }
}

enum Step {
    Sum(Value, Value),
    Scaled(Value, i64),
}

fn constant_of(dag: &Dag, value: Value, extension: Extension) -> Option<i64> {
    if extension == Extension::Zero {
        dag.as_constant(value).map(|bits| bits as i64)
    } else {
        dag.as_signed(value)
    }
}

fn extended(dag: &Dag, value: Value) -> Option<(Value, Extension)> {
    let zero = dag.as_zero_extension(value).map(|low| (low, Extension::Zero));
    zero.or_else(|| dag.as_sign_extension(value).map(|low| (low, Extension::Sign)))
}

/// Whether extending the operands first gives the same as extending the result.
fn is_exact(dag: &Dag, value: Value, extension: Extension) -> bool {
    let (node, limit) =
        (dag.node(value), if extension == Extension::Sign { 1 << 31 } else { 1 << 32 });
    let largest = match (node.op, dag.args(value)) {
        (Op::Add, &[a, b]) => dag.known(a).max().saturating_add(dag.known(b).max()),
        (Op::Mul, &[a, b]) => dag.known(a).max().saturating_mul(dag.known(b).max()),
        (Op::Shl, &[a, b]) => dag.known(a).max().saturating_mul(1 << dag.known(b).max().min(63)),
        _ => return false,
    };
    match extension {
        Extension::None => true,
        Extension::Zero => largest < limit || node.flags.contains(Flags::NUW),
        Extension::Sign => largest < limit || node.flags.contains(Flags::NSW),
    }
}

fn step(dag: &Dag, value: Value, extension: Extension) -> Option<Step> {
    let [a, b] = dag.args(value).try_into().ok().filter(|_| is_exact(dag, value, extension))?;
    Some(match dag.op(value) {
        Op::Add => Step::Sum(a, b),
        Op::Mul => Step::Scaled(a, constant_of(dag, b, extension)?),
        _ => Step::Scaled(a, 1i64.checked_shl(dag.as_constant(b)? as u32)?),
    })
}

/// Whether one term changes in the current loop and the other does not, so that adding them to the
/// base apart takes the divergent work out of the loop.
fn varies_apart(dag: &Dag, a: Value, b: Value) -> bool {
    let Some(inner) = dag.cfg.inner_loop(dag.block) else { return false };
    let varies = |term| dag.node(term).block >= inner.header;
    [(a, b), (b, a)].into_iter().any(|(fixed, moving)| {
        !varies(fixed) && dag.is_divergent(fixed) && varies(moving) && !dag.is_divergent(moving)
    })
}

fn is_worth_opening(dag: &Dag, value: Value, extension: Extension, depth: u32) -> bool {
    let inner = |term, extension| {
        dag.op(term) == Op::Const || is_worth_opening(dag, term, extension, depth - 1)
    };
    match (step(dag, value, extension), extended(dag, value)) {
        _ if depth == 0 => false,
        (Some(Step::Sum(a, b)), _) => {
            let is_wide = extension != Extension::None || dag.ty(value) == Ty::I64;
            inner(b, extension) || inner(a, extension) || is_wide && varies_apart(dag, a, b)
        }
        (Some(Step::Scaled(term, _)), _) => inner(term, extension),
        (_, Some((low, extension))) => inner(low, extension),
        _ => false,
    }
}

/// The same expression without the constants that it adds, and their total. An unsigned one only
/// gets smaller, so it still does not wrap.
fn without_constant(dag: &mut Dag, value: Value, extension: Extension, depth: u32) -> (Value, i64) {
    if let Some(constant) = constant_of(dag, value, extension) {
        return (dag.i32(0), constant);
    }
    match step(dag, value, extension).filter(|_| is_worth_opening(dag, value, extension, depth)) {
        Some(Step::Sum(a, b)) => {
            let [a, b] = [a, b].map(|term| without_constant(dag, term, extension, depth - 1));
            (dag.add(a.0, b.0), a.1.wrapping_add(b.1))
        }
        Some(Step::Scaled(term, factor)) => {
            let (term, constant) = without_constant(dag, term, extension, depth - 1);
            (dag.mul(term, factor), constant.wrapping_mul(factor))
        }
        None => (value, 0),
    }
}
