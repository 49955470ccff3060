//! Attribute lists. Those that the text reader has a use for are listed, with all string ones.

use rustc_hash::FxHashMap;

use super::stream::{Fields, Records, signed};
use super::{Lister, Result, malformed};

/// What a group of attributes belongs to. Parameters count from 1.
pub(super) const RESULT: u64 = 0;
pub(super) const FUNCTION: u64 = 0xffff_ffff;

const ALIGN: u64 = 1;
const DEREFERENCEABLE: u64 = 41;
const RANGE: u64 = 92;

fn keyword(key: u64) -> Option<&'static str> {
    Some(match key {
        2 => "alwaysinline",
        3 => "byval",
        5 => "inreg",
        9 => "noalias",
        14 => "noinline",
        17 => "noreturn",
        20 => "readnone",
        21 => "readonly",
        24 => "signext",
        29 => "sret",
        34 => "zeroext",
        37 => "optnone",
        39 => "nonnull",
        43 => "convergent",
        48 => "norecurse",
        52 => "writeonly",
        54 => "strictfp",
        69 => "byref",
        _ => return None,
    })
}

pub(super) struct Attributes {
    groups: Records,
    /// The group that each list, counted from 1, has for each owner.
    group_for: FxHashMap<(u64, u64), usize>,
}

impl Attributes {
    pub fn new(lists: Records, groups: Records) -> Self {
        let by_id: FxHashMap<u64, usize> =
            groups.iter().enumerate().map(|(index, (_, group))| (group.at(0), index)).collect();
        let mut group_for = FxHashMap::default();
        for (list, (_, ids)) in (1..).zip(lists.iter()) {
            for &index in ids.0.iter().filter_map(|id| by_id.get(id)) {
                group_for.insert((list, groups.get(index).1.at(1)), index);
            }
        }
        Attributes { groups, group_for }
    }
}

/// Takes the bounds of a range of `bits`-wide integers. Those of wide ones are of no use.
pub(super) fn take_range(fields: &mut Fields, bits: u64) -> Result<Option<(i64, i64)>> {
    if bits <= 64 {
        return Ok(Some((signed(fields.next()?), signed(fields.next()?))));
    }
    let word_counts = fields.next()?;
    fields.take((word_counts & 0xffff_ffff) + (word_counts >> 32)).map(|_| None)
}

fn take_string<'a>(fields: &mut Fields<'a>) -> Result<Fields<'a>> {
    let string = fields.take(fields.0.iter().take_while(|&&byte| byte != 0).count() as u64)?;
    fields.next().map(|_| string)
}

impl Lister<'_> {
    /// Lists the attributes that `list` gives `owner`, each after a space.
    pub(super) fn attributes(&mut self, list: u64, owner: u64) -> Result<()> {
        let Attributes { groups, group_for } = &self.file.attributes;
        let Some(&index) = group_for.get(&(list, owner)) else { return Ok(()) };
        let mut fields = groups.get(index).1;
        self.file.stream.spend_on_rereading(fields)?;
        fields.take(2)?;
        while !fields.is_empty() {
            self.attribute(&mut fields)?;
        }
        self.check_size()
    }

    fn attribute(&mut self, fields: &mut Fields) -> Result<()> {
        match fields.next()? {
            // A flag, or a typed attribute without its type.
            0 | 5 => keyword(fields.next()?).into_iter().for_each(|it| put!(self.out, " {it}")),
            1 => match (fields.next()?, fields.next()?) {
                (ALIGN, bytes) => put!(self.out, " align {bytes}"),
                (DEREFERENCEABLE, bytes) => put!(self.out, " dereferenceable({bytes})"),
                _ => {}
            },
            form @ (3 | 4) => {
                self.out.push(" ");
                self.out.string(take_string(fields)?.bytes());
                if form == 4 {
                    self.out.push("=");
                    self.out.string(take_string(fields)?.bytes());
                }
            }
            6 => {
                if let (Some(word), ty) = (keyword(fields.next()?), fields.next()?) {
                    put!(self.out, " {word}({})", self.types.spelling(self.file.types.get(ty)?));
                }
            }
            7 => {
                let (key, bits) = (fields.next()?, fields.next()?);
                if let (RANGE, Some((start, end))) = (key, take_range(fields, bits)?) {
                    put!(self.out, " range(i{bits} {start}, {end})");
                }
            }
            // A list of ranges.
            8 => {
                let (_, count, bits) = (fields.next()?, fields.next()?, fields.next()?);
                (0..count).try_for_each(|_| take_range(fields, bits).map(drop))?;
            }
            _ => return Err(malformed("an attribute has an unknown form")),
        }
        Ok(())
    }
}
