//! Reads one row of the instruction table. `table/README.md` gives the syntax.

pub const COLUMNS: [&str; 20] = [
    "gfx6", "gfx7", "gfx8", "gfx810", "gfx9", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a",
    "gfx94", "gfx942", "gfx950", "gfx10", "gfx1011", "gfx1013", "gfx103", "gfx11", "gfx115",
    "gfx12",
];

pub const FORMATS: [&str; 24] = [
    "Pseudo", "Sop1", "Sop2", "Sopk", "Sopc", "Sopp", "Smem", "Vop1", "Vop2", "Vopc", "Vop3",
    "Vop3p", "Vintrp", "Vinterp", "Ldsdir", "Ds", "Flat", "Global", "Scratch", "Mubuf", "Mtbuf",
    "Exp", "Image", "Sample",
];

/// The letters of an operand's kinds, in the order of the bits of `Kinds`.
const KIND_LETTERS: &str = "svaik?c-|hu";

/// The table's name, the `Type` and the size in bytes.
const TYPES: [(&str, &str, u8); 15] = [
    ("i16", "I16", 2),
    ("f16", "F16", 2),
    ("f16w", "F16", 4),
    ("bf16", "Bf16", 2),
    ("i32", "I32", 4),
    ("f32", "F32", 4),
    ("u64", "U64", 8),
    ("i64", "I64", 8),
    ("f64", "F64", 8),
    ("2i16", "PackedI16", 4),
    ("2f16", "PackedF16", 4),
    ("2bf16", "PackedBf16", 4),
    ("2i32", "PackedI32", 8),
    ("2f32", "PackedF32", 8),
    ("_", "Absent", 0),
];

#[derive(Clone, PartialEq)]
pub struct Operand {
    pub ty: &'static str,
    pub kinds: u16,
    pub bytes: [u8; 2],
}

#[derive(Clone)]
pub struct Cell {
    pub format: usize,
    pub number: u16,
    pub name: String,
}

#[derive(Default)]
pub struct Row {
    pub name: String,
    pub format: usize,
    pub unit: &'static str,
    pub defs: Vec<Operand>,
    pub srcs: Vec<Operand>,
    pub flags: Vec<String>,
    pub commuted: Option<String>,
    pub exec_twin: Option<String>,
    pub tied: Option<usize>,
    pub dual: Option<u16>,
    pub passes: u16,
    pub immediate: Option<String>,
    pub cells: [Option<Cell>; COLUMNS.len()],
}

pub fn format_named(name: &str) -> Result<usize, String> {
    let found = FORMATS.iter().position(|format| format.eq_ignore_ascii_case(name));
    found.ok_or_else(|| format!("unknown format `{name}`"))
}

fn column_named(name: &str) -> Result<usize, String> {
    let found = COLUMNS.iter().position(|&column| column == name);
    found.ok_or_else(|| format!("unknown column `{name}`"))
}

fn number(text: &str) -> Result<u16, String> {
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| u16::from_str_radix(hex, 16));
    parsed.map_err(|_| format!("`{text}` is not a number"))
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// The kinds of an operand that names none.
fn default_kinds(format: &str, position: Option<usize>, ty: &str) -> &'static str {
    match (format, position) {
        _ if ty == "_" => "?",
        _ if ty == "mask" => "s",
        ("Sop1" | "Sop2" | "Sopc", Some(_)) => "sik",
        ("Smem", Some(1)) | ("Global" | "Scratch", Some(1)) => "s?",
        ("Sop1" | "Sop2" | "Sopk" | "Sopp" | "Smem", _) | ("Mubuf" | "Mtbuf", Some(1)) => "s",
        ("Mubuf" | "Mtbuf", Some(2)) => "si",
        ("Image", Some(0)) => "v",
        ("Image", Some(1 | 2)) => "s",
        ("Image", _) => "va",
        ("Mubuf" | "Mtbuf" | "Scratch", Some(0)) | ("Exp", _) => "v?",
        ("Ds" | "Flat" | "Global", Some(0)) => "v",
        ("Ds" | "Flat" | "Global" | "Scratch" | "Mubuf" | "Mtbuf", _) => "va",
        (_, None) => "v",
        ("Vop3p", _) if ty.contains('f') => "svik-",
        _ if ty.contains('f') => "svik-|",
        _ => "svik",
    }
}

/// Reads `TYPE[*COUNT[/COUNT_IN_WAVE64]][:KINDS]`. `position` is that of a source.
fn operand(text: &str, format: &str, position: Option<usize>) -> Result<Operand, String> {
    let (shape, kinds) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
    let (name, counts) = shape.split_once('*').unwrap_or((shape, "1"));
    let (count, count_in_wave64) = counts.split_once('/').unwrap_or((counts, counts));
    let (ty, bytes) = match TYPES.iter().find(|row| row.0 == name) {
        Some(&(_, ty, bytes)) => {
            (ty, [bytes * number(count)? as u8, bytes * number(count_in_wave64)? as u8])
        }
        None if name == "mask" => ("Mask", [4, 8]),
        None => return Err(format!("unknown type `{name}`")),
    };
    let mut bits = 0;
    for letter in kinds.unwrap_or(default_kinds(format, position, name)).chars() {
        bits |= 1 << KIND_LETTERS.find(letter).ok_or(format!("unknown kind `{letter}`"))?;
    }
    Ok(Operand { ty, kinds: bits, bytes })
}

impl Row {
    /// Reads `NAME  DEFS <- SOURCES ; PROPERTIES ; CELLS` under a `[format]` heading.
    pub fn parse(line: &str, format: usize) -> Result<Self, String> {
        let mut parts = line.split(';');
        let mut words = parts.next().unwrap_or_default().split_whitespace();
        let name = words.next().ok_or("a row needs a name")?.to_owned();
        let mut row = Row { name, format, ..Row::default() };
        for word in words.by_ref().take_while(|&word| word != "<-") {
            row.defs.push(operand(word, FORMATS[format], None)?);
        }
        for (position, word) in words.enumerate() {
            if word.starts_with('=') {
                row.tied = Some(position);
            }
            row.srcs.push(operand(word.trim_start_matches('='), FORMATS[format], Some(position))?);
        }
        row.unit = row.default_unit();
        for word in parts.next().unwrap_or_default().split_whitespace() {
            row.property(word)?;
        }
        for word in parts.next().unwrap_or_default().split_whitespace() {
            row.cell(word, format)?;
        }
        let on_gfx11 = row.cells[column_named("gfx11")?].as_ref();
        if let Some(cell) = on_gfx11.or(row.cells.iter().flatten().last()) {
            row.format = cell.format;
        }
        row.derive_flags();
        Ok(row)
    }

    fn default_unit(&self) -> &'static str {
        match FORMATS[self.format] {
            "Pseudo" => "Pseudo",
            "Sop1" | "Sop2" | "Sopk" | "Sopc" => "Salu",
            "Sopp" => "Control",
            "Smem" => "Smem",
            "Ds" | "Ldsdir" => "Lds",
            "Flat" | "Global" | "Scratch" | "Mubuf" | "Mtbuf" | "Image" => "Vmem",
            "Exp" => "Export",
            _ => "Valu",
        }
    }

    fn property(&mut self, word: &str) -> Result<(), String> {
        match word.split_once('=') {
            Some(("commutes", twin)) => self.commuted = Some(twin.into()),
            Some(("exec_twin", twin)) => self.exec_twin = Some(twin.into()),
            Some(("imm", kind)) => {
                self.immediate = Some(kind.split('_').map(capitalised).collect())
            }
            Some(("passes", text)) => self.passes = number(text)?,
            Some(("dual", text)) => self.dual = Some(number(text)?),
            Some(_) => return Err(format!("unknown property `{word}`")),
            None if word == "commutes" => self.commuted = Some(self.name.clone()),
            None if word == "trans" => self.unit = "Trans",
            None if word == "matrix" => self.unit = "Matrix",
            None => self.flags.push(word.to_uppercase()),
        }
        Ok(())
    }

    /// Reads `COLUMN=[FORMAT:]NUMBER[/NAME]` or `COLUMN=-`, which holds from that column on.
    fn cell(&mut self, word: &str, heading: usize) -> Result<(), String> {
        let (column, value) = word.split_once('=').ok_or(format!("`{word}` is not a cell"))?;
        let first = column_named(column)?;
        let (place, name) = value.split_once('/').unwrap_or((value, &self.name));
        let (format, digits) = match place.split_once(':') {
            Some((format, digits)) => (format_named(format)?, digits),
            None => (heading, place),
        };
        let cell = match digits {
            "-" => None,
            _ => Some(Cell { format, number: number(digits)?, name: name.into() }),
        };
        self.cells[first..].fill(cell);
        Ok(())
    }

    fn derive_flags(&mut self) {
        let is_vector = !matches!(self.unit, "Pseudo" | "Salu" | "Control" | "Smem");
        match self.flags.iter().position(|flag| flag == "IGNORES_EXEC") {
            Some(index) => drop(self.flags.remove(index)),
            None if is_vector => self.flags.push("READS_EXEC".into()),
            None => {}
        }
        if self.flags.iter().any(|flag| flag == "ATOMIC") {
            self.flags.extend(["LOADS".into(), "STORES".into()]);
        }
    }
}
