//! Writes the expressions of a case as IR.
//!
//! Each use of an input is a load of its own, and each number comes through a bit cast. So only the
//! DAG sees that operands are equal or constant, and nothing before it can fold them.

use std::fmt::Write;

use crate::cases::Forms;
use crate::kernel::word;
use crate::parse::Tree;
use crate::types::{EDGES, Type};

/// The bytes that one copy of the case has in each buffer, for each row.
pub const TEXELS: u32 = 16;
pub const RECORD: usize = 64;
/// Inputs and results lie apart, so that their accesses do not merge.
pub const SLOT: usize = 12;
pub const MOST_SLOTS: usize = RECORD / SLOT;

const BIT: Type = Type::int(1);
const DWORD: Type = Type::int(32);

const BINARY: &str = "add sub mul udiv sdiv urem srem and or xor shl lshr ashr fadd fsub fmul fdiv";
const CASTS: &str = "trunc zext sext fpext fptrunc sitofp uitofp fptosi fptoui";
const INTEGER_COMPARES: &str = "eq ne ult ule ugt uge slt sle sgt sge";
const FLOAT_COMPARES: &str =
    "foeq fone folt fole fogt foge ford fueq fune fult fule fugt fuge funo";

type Result<T> = std::result::Result<T, String>;
type Typed = (String, Type);

/// `name.type>result+flag+flag`
struct Head<'a> {
    name: &'a str,
    ty: Option<Type>,
    result: Option<Type>,
    flags: &'a str,
}

impl<'a> Head<'a> {
    fn parse(word: &'a str) -> Self {
        let (word, flags) = word.split_once('+').unwrap_or((word, ""));
        let (word, result) = word.split_once('>').unwrap_or((word, ""));
        let typed = word.rsplit_once('.').and_then(|(name, ty)| Some((name, Type::parse(ty)?)));
        let (name, ty) = typed.map_or((word, None), |(name, ty)| (name, Some(ty)));
        Self { name, ty, result: Type::parse(result), flags }
    }

    fn is_in(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }
}

pub struct Writer<'a> {
    forms: &'a Forms,
    /// What gets the operands, the case's own operations, and what stores its results.
    pub before: String,
    pub body: String,
    pub after: String,
    /// Each input, with the type whose edge values it takes: the narrowest that it is used in.
    pub inputs: Vec<(String, Type)>,
    /// The `#` constants of this copy.
    pub constants: Vec<(String, u64)>,
    /// Where each result is in a record.
    pub results: Vec<usize>,
    pub has_floats: bool,
    pub uses_memory: bool,
    copy: usize,
    keeps_flags: bool,
    values: usize,
}

#[derive(Clone, Copy)]
enum Part {
    Before,
    Body,
}

impl<'a> Writer<'a> {
    pub fn new(forms: &'a Forms) -> Self {
        Self {
            forms,
            before: String::new(),
            body: String::new(),
            after: String::new(),
            inputs: Vec::new(),
            constants: Vec::new(),
            results: Vec::new(),
            has_floats: false,
            uses_memory: false,
            copy: 0,
            keeps_flags: true,
            values: 0,
        }
    }

    pub fn start_copy(&mut self, copy: usize) {
        self.copy = copy;
        self.constants.clear();
        self.results.clear();
    }

    /// Writes an expression and stores its value. A narrow one is extended first, which shows
    /// whether its upper bits are taken for zeros.
    pub fn result(&mut self, tree: &Tree, keeps_flags: bool) -> Result<()> {
        self.keeps_flags = keeps_flags;
        let value = self.value(tree, DWORD)?;
        if value.1.bits() == 0 {
            return Ok(());
        }
        let (ty, offset) =
            (Type::int(value.1.bits().next_multiple_of(32)), self.results.len() * SLOT);
        if ty.bits() > 64 || self.results.len() == MOST_SLOTS {
            return Err("the results do not fit".into());
        }
        let (value, address) =
            (self.convert(Part::Body, value, ty), self.address("results", offset));
        _ = writeln!(self.after, "store {ty} {value}, {address}, align 4");
        self.results.push(offset);
        Ok(())
    }

    fn emit(&mut self, part: Part, instruction: String) -> String {
        self.values += 1;
        let text = match part {
            Part::Before => &mut self.before,
            Part::Body => &mut self.body,
        };
        _ = writeln!(text, "%v{} = {instruction}", self.values);
        format!("%v{}", self.values)
    }

    fn address(&mut self, buffer: &str, offset: usize) -> String {
        let pointer = if buffer == "inputs" { "ptr addrspace(4)" } else { "ptr addrspace(1)" };
        let offset = self.copy * RECORD + offset;
        let sum = format!("getelementptr inbounds i8, {pointer} %{buffer}.row, i32 {offset}");
        format!("{pointer} {}", self.emit(Part::Before, sum))
    }

    /// The low bits of a value, or all of them and then zeros, in another type.
    fn convert(&mut self, part: Part, (mut value, mut from): Typed, to: Type) -> String {
        let resized = [Type::int(from.bits()), Type::int(to.bits())];
        let steps = resized.into_iter().filter(|_| from.bits() != to.bits()).chain([to]);
        for step in steps.collect::<Vec<_>>() {
            let cast =
                ["trunc", "bitcast", "zext"][(step.bits().cmp(&from.bits()) as i8 + 1) as usize];
            if step != from {
                (value, from) = (self.emit(part, format!("{cast} {from} {value} to {step}")), step);
            }
        }
        value
    }

    fn operand(&mut self, tree: &Tree, ty: Type) -> Result<String> {
        let value = self.value(tree, ty)?;
        Ok(self.convert(Part::Body, value, ty))
    }

    /// `expected` is the type of whatever does not name its own.
    fn value(&mut self, tree: &Tree, expected: Type) -> Result<Typed> {
        match tree {
            Tree::List(items) if !items.is_empty() => {
                self.operation(&Head::parse(word(&items[0])), &items[1..], expected)
            }
            Tree::Word(word) if word == "true" || word == "false" => Ok((word.clone(), BIT)),
            Tree::Word(word) => Ok((self.leaf(word, expected)?, expected)),
            _ => Err("expected an operation, an input or a number".into()),
        }
    }

    fn leaf(&mut self, word: &str, ty: Type) -> Result<String> {
        let (name, range) = word.split_once(':').unwrap_or((word, ""));
        let range = range.trim_start_matches("fits_");
        let own = match Type::parse(&range.replace('u', "i")) {
            None if !range.is_empty() => return Err(format!("`{word}` needs a `fires` line")),
            own => own.unwrap_or(ty),
        };
        let carrier = Type::int(if own.bits() > 32 { 64 } else { 32 });
        let mut value = if name.len() == 1 && name.starts_with(char::is_alphabetic) {
            let offset = self.input(name, own)? * SLOT;
            let address = self.address("inputs", offset);
            (self.emit(Part::Before, format!("load {carrier}, {address}, align 4")), carrier)
        } else {
            let (bits, float) = (self.constant(name, own)?, Type::float(carrier.bits()));
            (self.convert(Part::Before, (bits, carrier), float), float)
        };
        value = (self.convert(Part::Before, value, own), own);
        if range.starts_with('i') && own.bits() < ty.bits() {
            let wide = Type::int(ty.bits());
            value = (self.emit(Part::Before, format!("sext {own} {} to {wide}", value.0)), wide);
        }
        Ok(self.convert(Part::Before, value, ty))
    }

    /// The slot of an input that is used in `ty`.
    fn input(&mut self, name: &str, ty: Type) -> Result<usize> {
        let slot = self.inputs.iter().position(|it| it.0 == name).unwrap_or_else(|| {
            self.inputs.push((name.to_owned(), ty));
            self.inputs.len() - 1
        });
        let rank = |ty: Type| (ty.bits(), !ty.is_float);
        self.inputs[slot].1 = std::cmp::min_by_key(self.inputs[slot].1, ty, |&it| rank(it));
        if slot < MOST_SLOTS { Ok(slot) } else { Err("too many inputs".into()) }
    }

    /// The 32 or 64 bits that carry a number, a `#` constant or `undef`.
    fn constant(&mut self, word: &str, ty: Type) -> Result<String> {
        let bits = if word == "undef" {
            return Ok(word.to_owned());
        } else if let Some(&(_, bits)) = self.constants.iter().find(|it| it.0 == word) {
            bits
        } else if word.starts_with('#') {
            let nth = self.constants.len();
            let bits = ty.edge((self.copy * (nth + 1) + 3 * nth) % EDGES, self.values as u64);
            self.constants.push((word.to_owned(), bits));
            bits
        } else {
            ty.number(word).ok_or(format!("`{word}` is no {ty}"))?
        };
        Ok(if ty.bits() > 32 { bits as i64 } else { (bits as i32).into() }.to_string())
    }

    fn operation(&mut self, head: &Head, operands: &[Tree], expected: Type) -> Result<Typed> {
        let ty = head.ty.unwrap_or(match expected {
            _ if head.is_in(INTEGER_COMPARES) => DWORD,
            _ if head.is_in(FLOAT_COMPARES) => Type::float(32),
            inherited => inherited,
        });
        if let Some(Tree::List(items)) = self.forms.expand(head.name, &ty.name(), operands) {
            let inner = Head::parse(word(&items[0]));
            return self.operation(&Head { flags: head.flags, ..inner }, &items[1..], ty);
        }
        self.has_floats |= ty.is_float;
        let name = head.name;
        let flags = if self.keeps_flags { head.flags.replace('+', " ") } else { String::new() };
        let (instruction, result) = match (name, operands) {
            ("as", [value]) => return Ok((self.operand(value, ty)?, ty)),
            ("if", [condition, a, b]) => return self.diamond(condition, [a, b], ty),
            ("load" | "store", [offset, value @ ..]) => {
                return self.access(offset, value.first(), ty);
            }
            ("texel", [x]) => (self.texel(x, ty)?, ty),
            ("vector", elements) => return self.vector(elements, ty),
            ("frexpexp", [a]) => {
                let (a, pair) = (self.operand(a, ty)?, format!("{{ {ty}, i32 }}"));
                let call = format!("call {pair} @llvm.frexp.{}.i32({ty} {a})", ty.name());
                (format!("extractvalue {pair} {}, 1", self.emit(Part::Body, call)), DWORD)
            }
            ("element", [vector, index]) => {
                let vector = self.operand(vector, ty)?;
                (format!("extractelement {ty} {vector}, i32 {}", word(index)), ty.element())
            }
            ("fneg" | "freeze", [a]) => {
                (format!("{name} {flags} {ty} {}", self.operand(a, ty)?), ty)
            }
            ("select", [condition, a, b]) => {
                let condition = self.operand(condition, BIT)?;
                let (a, b) = (self.operand(a, ty)?, self.operand(b, ty)?);
                (format!("select {flags} i1 {condition}, {ty} {a}, {ty} {b}"), ty)
            }
            (_, [a]) if head.is_in(CASTS) => {
                let to = head.result.unwrap_or(expected);
                (format!("{name} {flags} {ty} {} to {to}", self.operand(a, ty)?), to)
            }
            _ if name.starts_with("llvm.") => {
                let mut arguments = Vec::new();
                for operand in operands {
                    let (value, ty) = self.argument(operand, ty)?;
                    arguments.push(format!("{ty} {value}"));
                }
                let (result, arguments) = (head.result.unwrap_or(ty), arguments.join(", "));
                (format!("call {flags} {result} @{name}.{}({arguments})", ty.name()), result)
            }
            (_, [a, b]) => {
                let operands = format!("{ty} {}, {}", self.operand(a, ty)?, self.operand(b, ty)?);
                if head.is_in(BINARY) {
                    (format!("{name} {flags} {operands}"), ty)
                } else if head.is_in(FLOAT_COMPARES) {
                    (format!("fcmp {flags} {} {operands}", &name[1..]), BIT)
                } else if head.is_in(INTEGER_COMPARES) {
                    (format!("icmp {flags} {name} {operands}"), BIT)
                } else {
                    return Err(format!("`{name}` needs a line in forms.txt"));
                }
            }
            _ => return Err(format!("`{name}` needs other operands, or a line in forms.txt")),
        };
        Ok((self.emit(Part::Body, instruction), result))
    }

    /// An argument has the type of its call, unless it is a truth value or says `other` or `literal`.
    fn argument(&mut self, tree: &Tree, ty: Type) -> Result<Typed> {
        match tree {
            Tree::List(items) if Head::parse(word(&items[0])).name == "other" => {
                let ty = Head::parse(word(&items[0])).ty.unwrap_or(ty);
                Ok((self.operand(&items[1], ty)?, ty))
            }
            Tree::List(items) if word(&items[0]) == "literal" => {
                Ok((word(&items[1]).to_owned(), DWORD))
            }
            _ if matches!(word(tree), "true" | "false") => self.value(tree, ty),
            _ => Ok((self.operand(tree, ty)?, ty)),
        }
    }

    fn vector(&mut self, elements: &[Tree], ty: Type) -> Result<Typed> {
        let mut vector = "poison".to_owned();
        for (index, element) in elements.iter().enumerate() {
            let element = format!("{} {}", ty.element(), self.operand(element, ty.element())?);
            vector = self
                .emit(Part::Body, format!("insertelement {ty} {vector}, {element}, i32 {index}"));
        }
        Ok((vector, ty))
    }

    /// Loads from the image that the inputs make.
    fn texel(&mut self, x: &Tree, ty: Type) -> Result<String> {
        let x = self.operand(x, DWORD)?;
        let x = self.emit(Part::Before, format!("and i32 {x}, {}", TEXELS - 1));
        let image = self.emit(Part::Before, "load <8 x i32>, ptr addrspace(4) %image".into());
        let arguments = format!("i32 15, i32 {x}, <8 x i32> {image}, i32 0, i32 0");
        Ok(format!("call {ty} @llvm.amdgcn.image.load.1d.{}.i32({arguments})", ty.name()))
    }

    /// Loads from the row's own memory, which starts as noise, or stores `value` there.
    fn access(&mut self, offset: &Tree, value: Option<&Tree>, ty: Type) -> Result<Typed> {
        let offset: usize = word(offset).parse().map_err(|_| "expected an offset")?;
        let address = format!(
            "{}, align {}",
            self.address("memory", offset),
            1 << (offset | 16).trailing_zeros()
        );
        self.uses_memory = true;
        let Some(value) = value else {
            return Ok((self.emit(Part::Body, format!("load {ty}, {address}")), ty));
        };
        let value = self.operand(value, ty)?;
        _ = writeln!(self.body, "store {ty} {value}, {address}");
        Ok((String::new(), Type::int(0)))
    }

    /// Computes each arm in a block of its own.
    fn diamond(&mut self, condition: &Tree, arms: [&Tree; 2], ty: Type) -> Result<Typed> {
        let condition = self.operand(condition, BIT)?;
        self.values += 1;
        let (id, mut incoming) = (self.values, Vec::new());
        _ = writeln!(self.body, "br i1 {condition}, label %arm{id}.0, label %arm{id}.1");
        for (index, arm) in arms.into_iter().enumerate() {
            _ = writeln!(self.body, "arm{id}.{index}:");
            incoming.push(format!("[{}, %end{id}.{index}]", self.operand(arm, ty)?));
            _ = writeln!(
                self.body,
                "br label %end{id}.{index}\nend{id}.{index}:\nbr label %join{id}"
            );
        }
        _ = writeln!(self.body, "join{id}:");
        Ok((self.emit(Part::Body, format!("phi {ty} {}", incoming.join(", "))), ty))
    }
}
