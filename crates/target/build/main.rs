//! Compiles the rows in `table/` into the arrays that `src/opcode.rs` includes.

mod row;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::{Display, Write};
use std::path::Path;
use std::{env, fs};

use row::{COLUMNS, FORMATS, Operand, Row};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=table");
    let rows = read_rows()?;
    let names = names(&rows);
    let mut out = String::new();
    write_names(&mut out, &rows, &names)?;
    write_info(&mut out, &rows, &names)?;
    write_cells(&mut out, &rows, &names)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("table.rs"), out)?)
}

fn read_rows() -> Result<Vec<Row>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir("table")? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    let mut rows = Vec::new();
    for path in paths {
        let mut format = 0;
        for (index, line) in fs::read_to_string(&path)?.lines().enumerate() {
            let line = line.split('#').next().unwrap_or_default().trim();
            let located = |cause| format!("{}:{}: {cause}", path.display(), index + 1);
            if let Some(heading) = line.strip_prefix('[') {
                format = row::format_named(heading.trim_end_matches(']')).map_err(located)?;
            } else if !line.is_empty() {
                rows.push(Row::parse(line, format).map_err(located)?);
            }
        }
    }
    Ok(rows)
}

fn spellings(row: &Row) -> impl Iterator<Item = &str> {
    row.cells.iter().flatten().map(|cell| cell.name.as_str()).chain([row.name.as_str()])
}

/// Every mnemonic, numbered in alphabetical order.
fn names(rows: &[Row]) -> BTreeMap<&str, usize> {
    let sorted: BTreeSet<&str> = rows.iter().flat_map(spellings).collect();
    sorted.into_iter().zip(0..).collect()
}

fn array<T: Display>(
    out: &mut String,
    name: &str,
    ty: &str,
    items: impl IntoIterator<Item = T>,
) -> Result<()> {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    Ok(writeln!(out, "static {name}: [{ty}; {}] = [{}];", items.len(), items.join(",\n"))?)
}

fn write_names(out: &mut String, rows: &[Row], names: &BTreeMap<&str, usize>) -> Result<()> {
    writeln!(out, "const OPCODE_COUNT: usize = {};", rows.len())?;
    writeln!(out, "/// A constant for each row of the table.\npub mod op {{ use super::Opcode;")?;
    for (index, row) in rows.iter().enumerate() {
        writeln!(out, "pub const {}: Opcode = Opcode({index});", row.name.to_uppercase())?;
    }
    writeln!(out, "}}\nstatic NAMES: &str = {:?};", names.keys().copied().collect::<String>())?;
    let ends = names.keys().scan(0, |end, name| {
        *end += name.len();
        Some(*end)
    });
    array(out, "NAME_STARTS", "u32", [0].into_iter().chain(ends))?;
    let mut spelled = BTreeSet::new();
    for (index, row) in rows.iter().enumerate() {
        spelled.extend(spellings(row).map(|name| (names[name], index)));
    }
    array(out, "SPELLINGS", "(u16, u16)", spelled.iter().map(|pair| format!("{pair:?}")))
}

fn write_info(out: &mut String, rows: &[Row], names: &BTreeMap<&str, usize>) -> Result<()> {
    let (mut operands, mut infos) = (Vec::<Operand>::new(), Vec::new());
    let mut flag_sets = BTreeMap::new();
    for row in rows {
        let wanted = [row.defs.as_slice(), &row.srcs].concat();
        let known = (0..operands.len()).find(|&start| operands[start..].starts_with(&wanted));
        let profile = known.unwrap_or(operands.len());
        if known.is_none() {
            operands.extend(wanted);
        }
        let [commuted, exec_twin] = [&row.commuted, &row.exec_twin].map(|twin| match twin {
            Some(twin) => format!("Some(op::{})", twin.to_uppercase()),
            None => "None".into(),
        });
        let next = flag_sets.len();
        let flags = *flag_sets.entry(&row.flags).or_insert(next);
        infos.push(format!(
            "OpInfo {{ format: Format::{}, unit: Unit::{}, flags: FLAGS_{flags}, \
             commuted: {commuted}, exec_twin: {exec_twin}, \
             tied: {:?}, def_count: {}, src_count: {}, profile: {profile}, \
             name: {}, immediate: Immediate::{}, passes: {}, dual: {:?} }}",
            FORMATS[row.format],
            row.unit,
            row.tied,
            row.defs.len(),
            row.srcs.len(),
            names[row.name.as_str()],
            row.immediate.as_deref().unwrap_or("None"),
            row.passes,
            row.dual,
        ));
    }
    for (flags, index) in flag_sets {
        let unions: Vec<_> = flags.iter().map(|flag| format!(".union(Flags::{flag})")).collect();
        writeln!(out, "const FLAGS_{index}: Flags = Flags::empty(){};", unions.concat())?;
    }
    let operands = operands.iter().map(|Operand { ty, kinds, bytes }| {
        let kinds = format!("Kinds::from_bits_retain({kinds})");
        format!("OperandInfo {{ ty: Type::{ty}, kinds: {kinds}, bytes: {bytes:?} }}")
    });
    array(out, "OPERANDS", "OperandInfo", operands)?;
    array(out, "INFO", "OpInfo", infos)
}

/// A cell is its name's number, then 11 bits of opcode number, then 5 bits of format.
fn write_cells(out: &mut String, rows: &[Row], names: &BTreeMap<&str, usize>) -> Result<()> {
    let (mut cells, mut by_number, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for (column, column_name) in COLUMNS.iter().enumerate() {
        let mut taken = BTreeMap::new();
        for (index, row) in rows.iter().enumerate() {
            let Some(cell) = &row.cells[column] else {
                cells.push(0);
                continue;
            };
            let name = names[cell.name.as_str()];
            cells.push(name << 16 | usize::from(cell.number) << 5 | cell.format);
            if let Some(other) = taken.insert((cell.format, cell.number), index) {
                let (first, second) = (&rows[other].name, &row.name);
                return Err(format!("{first} and {second} share a number on {column_name}").into());
            }
        }
        by_number.extend(taken.into_values());
        starts.push(by_number.len());
    }
    let dual = rows.iter().enumerate().filter_map(|(index, row)| Some((index, row.dual?)));
    writeln!(out, "pub(crate) const COLUMN_NAMES: &[&str] = &{COLUMNS:?};")?;
    array(out, "DUAL", "(u16, u8)", dual.map(|pair| format!("{pair:?}")))?;
    array(out, "FORMATS", "Format", FORMATS.map(|format| format!("Format::{format}")))?;
    array(out, "CELLS", "u32", cells)?;
    array(out, "BY_NUMBER", "u16", by_number)?;
    array(out, "COLUMN_STARTS", "usize", starts)
}
