//! Attribute lists. What the text reader would ignore is left out.

use rustc_hash::FxHashMap;

use super::stream::{Fields, Records, signed};
use super::{Lister, Result, malformed, unsupported};
use crate::Remark;
use crate::ignored::is_ignored;

/// What a group of attributes belongs to. Parameters count from 1.
pub(super) const RESULT: u64 = 0;
pub(super) const FUNCTION: u64 = 0xffff_ffff;

/// The attributes by their numbers, from 1.
#[rustfmt::skip]
const KEYWORDS: [&str; 109] = [
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
    "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind",
    "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly", "returned",
    "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror",
    "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly",
    "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing",
    "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync",
    "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
    "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync",
    "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
    "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison", "denormal_fpenv", "nooutline", "flatten", "noipa",
];

/// The attribute's keyword, unless it means nothing to any owner.
fn keyword(key: u64) -> Result<Option<&'static str>> {
    let word = KEYWORDS.get((key as usize).wrapping_sub(1));
    let &word = word.ok_or_else(|| unsupported(format_args!("attribute number {key}")))?;
    let matters_on_parameters = matches!(word, "readnone" | "readonly" | "writeonly");
    Ok((matters_on_parameters || !is_ignored(Remark::Attribute, word.as_bytes())).then_some(word))
}

/// Two bits for results, then two for operands.
fn denormal_modes(bits: u64) -> String {
    const MODES: [&str; 4] = ["ieee", "preservesign", "positivezero", "dynamic"];
    format!("{}|{}", MODES[bits as usize & 3], MODES[bits as usize >> 2])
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
            0 | 5 => keyword(fields.next()?)?.into_iter().for_each(|it| put!(self.out, " {it}")),
            1 => match (keyword(fields.next()?)?, fields.next()?) {
                (Some(word @ "denormal_fpenv"), modes) => {
                    let [usual, float] = [modes & 15, modes >> 4 & 15].map(denormal_modes);
                    put!(self.out, " {word}({usual}, float: {float})");
                }
                (Some(word), number) => put!(self.out, " {word}({number})"),
                (None, _) => {}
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
                if let (Some(word), ty) = (keyword(fields.next()?)?, fields.next()?) {
                    put!(self.out, " {word}({})", self.types.spelling(self.file.types.get(ty)?));
                }
            }
            7 => {
                let (key, bits) = (fields.next()?, fields.next()?);
                if let (Some(word), Some((start, end))) = (keyword(key)?, take_range(fields, bits)?)
                {
                    put!(self.out, " {word}(i{bits} {start}, {end})");
                }
            }
            // A list of ranges.
            8 => {
                let (_, count, bits) = (keyword(fields.next()?)?, fields.next()?, fields.next()?);
                (0..count).try_for_each(|_| take_range(fields, bits).map(drop))?;
            }
            _ => return Err(malformed("an attribute has an unknown form")),
        }
        Ok(())
    }
}
