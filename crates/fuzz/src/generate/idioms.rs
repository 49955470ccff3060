//! Expressions that tempt a compiler's combines and patterns, one a line.
//!
//! All operands have one type. An operator is an instruction (`.` before each flag), a comparison's
//! predicate, `select`, or an intrinsic; `zext8` and its like keep that many low bits and extend
//! them again. A name stands for one value throughout its line:
//!
//! | name | value |
//! |---|---|
//! | `a` `b` `c` | any operands |
//! | `k` `l` | constants |
//! | `s` `t`, `n` | shift counts below the width: constant, variable |
//! | `m`, `p` | a constant mask of low bits; a constant power of two |
//! | `d` | a constant divisor, neither 0 nor -1 |
//! | `w`, `top` | the width; the width less one |

use wavec_device::float::Format;

use super::Generator;
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

const ANY_INTEGER: &str = "
(add a b)
(sub a b)
(mul a b)
(and a b)
(or a b)
(xor a b)
(sub b a)
(xor a -1)
(and a (xor b -1))
(or a (xor b -1))
(xor (xor a b) -1)
(xor (and a b) -1)
(or (and a c) (and b (xor c -1)))
(xor (and (xor a b) c) b)
(or (or a b) c)
(xor (xor a b) c)
(or (and a b) c)
(smin a b)
(smax a b)
(umin a b)
(umax a b)
(select (eq a b) a c)
(select (slt a b) a b)
(select (ugt a b) a b)
";

const WIDER_INTEGER: &str = "
(shl a n)
(lshr a n)
(ashr a n)
(shl a s)
(lshr a s)
(ashr a s)
(shl k n)
(add a k)
(mul a k)
(mul a p)
(sub 0 a)
(add (add a b) c)
(add (add a k) l)
(sub (add a k) b)
(add (mul a b) c)
(add (shl a s) b)
(add (shl a n) b)
(shl (add a b) s)
(or (shl a s) b)
(add (xor a b) c)
(and (lshr a s) m)
(and (ashr a s) m)
(lshr (and a k) s)
(and (shl a s) k)
(and (lshr a n) m)
(ashr (shl a s) t)
(lshr (shl a s) t)
(shl (lshr a s) t)
(shl (shl a s) t)
(ashr (ashr a s) t)
(ashr (shl a n) n)
(lshr (shl a n) n)
(and a (sub (shl 1 n) 1))
(and (lshr a s) (add (shl 1 n) -1))
(shl (sub (shl 1 n) 1) s)
(and a (lshr -1 n))
(or (and a k) (and b (xor k -1)))
(or (and a k) (and b l))
(or (shl a s) (lshr b t))
(or (shl a n) (lshr a (urem (sub w n) w)))
(or.disjoint (and a m) (and b (xor m -1)))
(add.nuw.nsw (lshr a 2) (lshr b 2))
(sub.nsw (ashr a 1) (ashr b 1))
(shl.nuw (lshr a s) s)
(shl.nsw (ashr a s) s)
(lshr.exact (shl a s) s)
(zext8 (add.nuw (lshr a 1) (lshr b 1)))
(mul (zext24 a) (zext24 b))
(mul (sext24 a) (sext24 b))
(mul (and a m) (and b m))
(mul (zext24 a) (sext24 b))
(mul (zext32 a) (zext32 b))
(add (mul (zext24 a) (zext16 b)) c)
(add (mul (sext24 a) (sext8 b)) c)
(add (mul (zext32 a) (zext32 b)) c)
(add (mul (sext32 a) (sext32 b)) c)
(lshr (mul (zext24 a) (zext24 b)) s)
(add (zext32 a) b)
(sext8 (lshr a s))
(sext16 (add a b))
(zext16 (mul a b))
(sext1 a)
(or (shl (zext8 a) s) (zext8 (lshr b t)))
(smin (smax a k) l)
(smax (smin a k) l)
(umin (umax a k) l)
(smin (smin a b) c)
(umax (umax a b) c)
(smax (smin a b) (smin (smax a b) c))
(umin (umax a b) c)
(sub (umax a b) (umin a b))
(add (sub (umax a b) (umin a b)) c)
(select (slt a 0) (sub 0 a) a)
(select (slt a 0) k l)
(select (ne (and a p) 0) b c)
(select (eq (and a k) l) b c)
(select (ult (add a b) a) -1 (add a b))
(select (ult (sub a k) l) b c)
(select (and (slt a k) (sgt a l)) b c)
(select (or (eq a k) (ult b l)) a c)
(select (xor (sle a b) (uge b c)) a c)
(select (eq (zext8 a) (sext8 b)) a c)
(select (slt (sext16 a) k) b c)
(add a (select (ult b c) 1 0))
(sub a (select (sge b c) -1 0))
(select (eq a 0) -1 (ctlz a))
(select (eq a 0) -1 (cttz a))
(xor (add a (ashr a top)) (ashr a top))
(add (ctpop a) b)
(ctlz a)
(cttz a)
(abs a)
(bitreverse a)
(sadd.sat a b)
(uadd.sat a b)
(ssub.sat a b)
(usub.sat a b)
(sshl.sat a n)
(ushl.sat a n)
(fshl a b c)
(fshr a b c)
(fshl a a c)
(fshl a b s)
(fshr a b s)
";

const WHOLE_BYTES: &str = "
(bswap a)
(lshr (bswap a) 8)
(or (shl (zext8 a) 8) (zext8 (lshr b 8)))
(or (and (bswap a) k) (and b (xor k -1)))
(add (shl (lshr a 8) 8) (zext8 (lshr b s)))
(or (and (shl a s) -256) (zext8 (lshr (add a b) t)))
(or (or (zext8 (lshr a 8)) (shl (zext8 b) 8)) (and a -65536))
(lshr (or (and (shl a 8) 65280) (and (lshr b 8) -65281)) s)
";

const DIVISION: &str = "
(udiv a (umax b 1))
(urem a (umax b 1))
(add (udiv a (or b 1)) (urem a (or b 1)))
(sdiv a (select (ult (add b 1) 2) 3 b))
(srem a (select (ult (add b 1) 2) -3 b))
(udiv a (umax k 1))
(urem a (umax k 1))
(sdiv a (select (ult (add k 1) 2) 3 k))
(udiv a d)
(urem a d)
(sdiv a d)
(srem a d)
(udiv a p)
(udiv a (shl 1 n))
(udiv (lshr a s) d)
(udiv (zext24 a) (umax (zext24 b) 1))
(urem (and a m) (umax (and b m) 1))
(udiv (zext32 a) (or (zext16 b) 1))
(udiv (sub (mul (zext8 a) (or (zext16 b) 1)) 1) (or (zext16 b) 1))
(sdiv (ashr (sext24 a) 1) (or (sext16 b) 1))
(srem (ashr (sext32 a) 1) (or (sext24 b) 1))
";

/// `minnum` and `maxnum` leave the sign of a zero open, and adding zero settles it.
const FLOAT: &str = "
(fadd a b)
(fsub a b)
(fmul a b)
(fsub b a)
(fadd a a)
(fneg a)
(fabs a)
(fadd (fmul a b) c)
(fsub c (fmul a b))
(fmul (fneg a) (fabs b))
(fadd (fneg (fabs a)) b)
(fneg (fadd a b))
(fneg (fsub a b))
(fneg (fmul a b))
(fsub 0.0 a)
(fsub -0.0 a)
(fadd a 0.0)
(fadd a -0.0)
(fmul a 0.0)
(fmul a -1.0)
(fmul (fadd a b) 2.0)
(fmul (fmul a b) 0.5)
(fmul (fmul a k) l)
(floor a)
(ceil a)
(trunc a)
(rint a)
(roundeven a)
(round a)
(fneg (floor (fneg a)))
(fsub a (floor a))
(canonicalize a)
(copysign a (settled b))
(copysign k (settled a))
(minimum a b)
(maximum a b)
(minimumnum a b)
(maximumnum a b)
(fneg (minimumnum (fneg a) b))
(minimumnum (minimumnum a b) c)
(maximumnum (minimumnum a b) c)
(minimumnum (maximumnum a k) l)
(minimumnum (maximumnum (fadd a b) 0.0) 1.0)
(maximumnum (minimumnum (fmul a b) 1.0) 0.0)
(fadd (minnum (canonicalize a) (canonicalize b)) 0.0)
(fadd (maxnum (maxnum (canonicalize a) (canonicalize b)) k) 0.0)
(fadd (minnum (maxnum (canonicalize a) k) l) 0.0)
(fadd (minnum (maxnum (canonicalize (fmul a b)) 0.0) 1.0) 0.0)
(fadd (maxnum (minnum (canonicalize a) 1.0) 0.0) 0.0)
(select (olt a b) a b)
(select (ugt a b) a b)
(select (ole a 0.0) (fneg a) a)
(select (oeq (fabs a) inf) b c)
(select (one (fabs a) inf) (fneg b) (fneg c))
(select (or (uno a b) (olt a c)) (fabs b) c)
";

const FUSED: &str = "
(fma a b c)
(fma (fneg a) b (fabs c))
(fneg (fma a b c))
(fma a k b)
(fma a b k)
(fma a 1.0 c)
(fma a b -0.0)
";

const FLOAT_DIVISION: &str = "
(fdiv a b)
(fdiv 1.0 a)
(fdiv a k)
(fdiv (fneg a) (fabs b))
(sqrt a)
(fdiv 1.0 (sqrt a))
";

const PREDICATES: [&str; 17] = [
    "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "olt", "ole", "oeq", "one",
    "uno", "ogt", "une",
];
const INSTRUCTIONS: [&str; 18] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
    "fadd", "fsub", "fmul", "fdiv", "frem",
];

type Bindings<'a> = Vec<(&'a str, Value)>;

impl Generator {
    pub(super) fn idiom(&mut self, ty: Ty) -> Value {
        let divides = self.has(Features::DIVISION) && self.random.percent(20);
        let table = match ty.format() {
            Some(_) if self.has(Features::FREM) && self.random.percent(4) => "(frem a b)",
            Some(_) if divides => FLOAT_DIVISION,
            Some(format)
                if self.random.percent(12)
                    && (format != Format::BF16 || self.has(Features::ROUNDING)) =>
            {
                FUSED
            }
            Some(_) => FLOAT,
            None if ty.width() < 3 || self.random.percent(25) => ANY_INTEGER,
            None if divides && (ty.width() <= 64 || ty.len == 0) => DIVISION,
            None if ty.width().is_multiple_of(16) && self.random.percent(8) => WHOLE_BYTES,
            None => WIDER_INTEGER,
        };
        let line = self.random.of(&table.trim().lines().collect::<Vec<_>>());
        self.expression(line, ty)
    }

    pub(super) fn expression(&mut self, line: &str, ty: Ty) -> Value {
        let spaced = line.replace('(', "( ").replace(')', " )");
        let (mut bindings, mut open) = (Bindings::new(), Vec::<(&str, Vec<Value>)>::new());
        let mut words = spaced.split_whitespace();
        let mut last = Value::splat(ty, 0);
        while let Some(word) = words.next() {
            last = match word {
                "(" => {
                    open.push((words.next().unwrap_or_default(), Vec::new()));
                    continue;
                }
                ")" => open
                    .pop()
                    .map_or(last, |(operator, operands)| self.operator(operator, &operands)),
                name => self.leaf(name, ty, &mut bindings),
            };
            open.last_mut().into_iter().for_each(|(_, operands)| operands.push(last.clone()));
        }
        last
    }

    fn leaf<'a>(&mut self, name: &'a str, ty: Ty, bindings: &mut Bindings<'a>) -> Value {
        if let Some((_, value)) = bindings.iter().find(|binding| binding.0 == name) {
            return value.clone();
        }
        let width = ty.width();
        let count = |this: &mut Self| {
            let anywhere = this.random.below(width);
            this.random.of(&[anywhere, anywhere, anywhere, 1, 8, 16, 24, 32, width - 1]) % width
        };
        let value = match name {
            "a" => self.variable(ty),
            "b" | "c" => self.operand(ty),
            "k" | "l" => self.constant(ty),
            "s" | "t" => self.constant_with(ty, |this| count(this).into()),
            "m" => self.constant_with(ty, |this| (1 << count(this)) - 1),
            "p" => self.constant_with(ty, |this| 1 << count(this)),
            // A divisor that is safe whether signed or not.
            "d" => self.constant_with(ty, |this| match ty.sample(&mut this.random) {
                bits if bits == 0 || bits.count_ones() == width => 3,
                bits => bits,
            }),
            "n" if width.is_power_of_two() => self.expression("(and a top)", ty),
            "n" => self.expression("(umin a top)", ty),
            "w" => Value::splat(ty, width.into()),
            "top" => Value::splat(ty, (width - 1).into()),
            number if ty.format().is_some() => Value::float(ty, number.parse().unwrap_or(0.0)),
            number => Value::splat(ty, number.parse::<i128>().unwrap_or(0) as u128),
        };
        bindings.push((name, value.clone()));
        value
    }

    fn operator(&mut self, operator: &str, operands: &[Value]) -> Value {
        let (first, all) = (&operands[0], operands.iter().collect::<Vec<_>>());
        let (stem, width) = (operator.split('.').next().unwrap_or(operator), first.ty.width());
        match operator
            .split_at_checked(4)
            .and_then(|(extension, bits)| Some((extension, bits.parse::<u32>().ok()?)))
        {
            Some((_, bits)) if bits >= width => first.clone(),
            Some(("zext", bits)) if self.random.percent(50) || bits == 24 => {
                self.binary("and", first, &Value::splat(first.ty, (1 << bits) - 1))
            }
            Some((_, bits))
                if self.random.percent(50) && operator.starts_with('s') || bits == 24 =>
            {
                let spare = Value::splat(first.ty, (width - bits).into());
                let raised = self.binary("shl", first, &spare);
                self.binary("ashr", &raised, &spare)
            }
            Some((extension, bits)) => {
                let narrow = self.resize(extension, first, bits);
                self.resize(extension, &narrow, width)
            }
            None if PREDICATES.contains(&operator) => self.compare(operator, first, &operands[1]),
            None if INSTRUCTIONS.contains(&stem) => {
                self.binary(&operator.replace('.', " "), first, &operands[1])
            }
            None => match operator {
                "select" => self.select(first, &operands[1], &operands[2]),
                "settled" => self.settled(first),
                "fneg" => self.emit(first.ty, format!("fneg {first}"), &[first]),
                "ctlz" | "cttz" | "abs" => self.intrinsic(operator, &[first, &Value::bool(false)]),
                "minnum" | "maxnum" => {
                    let open_zero = self.intrinsic(operator, &all);
                    self.hide(open_zero)
                }
                _ => self.intrinsic(operator, &all),
            },
        }
    }
}
