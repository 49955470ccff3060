//! Takes an index apart, so that its constant can become an instruction's offset and its other terms
//! can be added where they vary least.

use smallvec::SmallVec;
use wavec_dag::{Dag, Flags, Op, Ty, Value, low_bits};

use super::regroup::{Groups, SMALL_BITS, Take, is_moving, is_small, regroup, sum};

/// How far into an expression constants are looked for.
const DEPTH: u32 = 5;
const REGROUP_DEPTH: u32 = 7;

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
    /// The address so far can stay in scalar registers.
    pub has_uniform_base: bool,
    pub may_split: bool,
    pub may_regroup: bool,
    /// The last term that is a uniform 64-bit number: its place, the number and its scale.
    pub last_uniform: Option<(usize, Value, i64)>,
}

impl Offset {
    /// Adds `index * scale`. `is_non_negative` is a promise about the dword that `index` extends.
    pub fn add(&mut self, dag: &mut Dag, index: Value, scale: i64, is_non_negative: bool) {
        match extended(dag, index) {
            _ if !self.may_split => self.open(dag, index, scale, Extension::None, 0),
            _ if !self.may_regroup => self.open(dag, index, scale, Extension::None, DEPTH),
            Some((low, _)) if is_small(dag, low) => {
                self.open(dag, index, scale, Extension::None, DEPTH)
            }
            Some((low, extension)) if is_non_negative || dag.is_non_negative(low) => {
                self.open_non_negative(dag, low, scale, extension);
            }
            Some((low, extension))
                if !is_worth_opening(dag, low, extension, DEPTH, self.has_uniform_base) =>
            {
                self.open_below_carries(dag, low, scale, extension);
            }
            _ => self.open(dag, index, scale, Extension::None, DEPTH),
        }
    }

    /// Of an index that may wrap, only terms that fit into the low zeros of the rest can leave.
    fn open_below_carries(&mut self, dag: &mut Dag, index: Value, scale: i64, given: Extension) {
        let zeros = |dag: &Dag, rest| dag.known(rest).trailing_zeros().min(SMALL_BITS);
        let mut groups = regroup(dag, index, self.wanted_terms(), REGROUP_DEPTH);
        let fits = |small| groups.rest.is_some_and(|it| dag.active_bits(small) <= zeros(dag, it));
        if !groups.small.is_none_or(fits) {
            groups = regroup(dag, index, Take::Nothing, REGROUP_DEPTH);
        }
        let Some(rest) = groups.rest else { return self.open(dag, index, scale, given, DEPTH) };
        let room = low_bits(zeros(dag, rest));
        let low = u64::from(groups.constant) & room;
        if groups.small.map_or(0, |small| dag.known(small).max()) + low > room {
            return self.open(dag, index, scale, given, DEPTH);
        }
        self.constant = self.constant.wrapping_add(scale.wrapping_mul(low as i64));
        let round = dag.add(rest, groups.constant - low as u32);
        self.open(dag, round, scale, given, 0);
        if let Some(small) = groups.small {
            self.open(dag, small, scale, Extension::Zero, DEPTH);
        }
    }

    fn wanted_terms(&self) -> Take {
        if self.has_uniform_base { Take::MovingOrDivergent } else { Take::Moving }
    }

    /// Taking small positive terms out of such an index leaves a signed dword that has not wrapped.
    fn open_non_negative(&mut self, dag: &mut Dag, index: Value, scale: i64, given: Extension) {
        /// Neighbours with a negative constant share a rest that is a multiple of this lower.
        const BIAS: u32 = 512;
        // Small terms leave only if the rest is then scalar, or the same throughout the loop.
        let mut groups = Groups::default();
        for take in [self.wanted_terms(), Take::Moving, Take::Nothing] {
            groups = regroup(dag, index, take, REGROUP_DEPTH);
            let pays = |rest| match take {
                Take::MovingOrDivergent => !dag.is_divergent(rest),
                _ => !is_moving(dag, rest),
            };
            if groups.small.is_none_or(|it| is_small(dag, it) && groups.rest.is_none_or(pays)) {
                break;
            }
        }
        let is_whole = groups.small.is_none() && groups.constant == 0;
        let is_wanting = groups.constant >= 1 << 28
            || groups.rest.is_some_and(|rest| is_moving(dag, rest) && dag.is_divergent(rest));
        if is_wanting && is_worth_opening(dag, index, Extension::Sign, DEPTH, false) {
            return self.open(dag, index, scale, Extension::Sign, DEPTH);
        } else if is_whole {
            return self.open(dag, index, scale, given, DEPTH);
        } else if groups.constant >= 1 << 28 {
            let round = dag.i32(groups.constant & !(BIAS - 1));
            (groups.rest, groups.constant) =
                (sum(dag, groups.rest, Some(round)), groups.constant % BIAS);
        }
        self.constant = self.constant.wrapping_add(scale.wrapping_mul(groups.constant.into()));
        if let Some(rest) = groups.rest {
            self.open(dag, rest, scale, Extension::Sign, 0);
        }
        if let Some(small) = groups.small {
            self.open(dag, small, scale, Extension::Zero, DEPTH);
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
        if is_worth_opening(dag, value, extension, depth, self.has_uniform_base) {
            // Summing what is left in 32 bits could overflow where the whole did not.
            let stays_apart = extension == Extension::Sign || dag.ty(value) == Ty::I64;
            match step(dag, value, extension) {
                Some(Step::Sum(a, b))
                    if stays_apart
                        || varies_apart(dag, a, b)
                        || extension == Extension::Zero
                            && self.has_uniform_base
                            && frees_scalar_base(dag, a, b) =>
                {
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
        if extension != Extension::None || dag.ty(rest) != Ty::I64 || dag.is_divergent(rest) {
            return self.terms.push(dag.mul(rest, scale));
        }
        // Uniform terms that came apart are scaled once, and every base shares their sum.
        if let Some((place, other, _)) = self.last_uniform.filter(|&(_, other, its_scale)| {
            its_scale == scale && dag.node(other).block == dag.node(rest).block
        }) {
            self.terms.remove(place);
            rest = dag.add(other, rest);
        }
        self.last_uniform = Some((self.terms.len(), rest, scale));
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

/// Whether one term is large and uniform and the other small and divergent, so that the one can join
/// a scalar base and the other be a 32-bit offset.
fn frees_scalar_base(dag: &Dag, a: Value, b: Value) -> bool {
    [(a, b), (b, a)].into_iter().any(|(large, small)| {
        !dag.is_divergent(large)
            && !is_small(dag, large)
            && dag.is_divergent(small)
            && is_small(dag, small)
    })
}

fn is_worth_opening(
    dag: &Dag,
    value: Value,
    extension: Extension,
    depth: u32,
    has_uniform_base: bool,
) -> bool {
    let inner = |term, extension| {
        dag.op(term) == Op::Const
            || is_worth_opening(dag, term, extension, depth - 1, has_uniform_base)
    };
    match (step(dag, value, extension), extended(dag, value)) {
        _ if depth == 0 => false,
        (Some(Step::Sum(a, b)), _) => {
            let is_wide = extension != Extension::None || dag.ty(value) == Ty::I64;
            is_wide && (varies_apart(dag, a, b) || has_uniform_base && frees_scalar_base(dag, a, b))
                || inner(b, extension)
                || inner(a, extension)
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
    match step(dag, value, extension)
        .filter(|_| is_worth_opening(dag, value, extension, depth, false))
    {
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
