//! Turns `!tbaa`, `!alias.scope` and `!noalias` into tags. Metadata of any other shape says nothing.

use rustc_hash::FxHashMap;

use super::Reader;
use super::metadata::Item;
use crate::analysis::alias::{ScalarTag, Tag};
use crate::*;

/// An instruction, which of the three kinds it has, and where the reference is.
pub(super) type Attachment = (FuncId, Inst, usize, u32);

const MOST_TAGS: usize = u64::BITS as usize;
const MOST_NESTING: usize = 32;
const MOST_SCOPES: usize = 32;

/// LLVM makes one node of those with equal contents, so types and domains go by their names.
/// To take two for one only loses a claim.
#[derive(Clone, PartialEq)]
enum Name {
    Text(Box<str>),
    Place(u32),
}

impl Name {
    fn of(items: &[Item], place: u32) -> Name {
        match items {
            [Item::Text(text), ..] => Name::Text(text.clone()),
            _ => Name::Place(place),
        }
    }
}

/// The types that lie around an access, each with the access's offset in it, and then the more
/// general types that may stand for its own, up to their root.
#[derive(Clone)]
struct TypePath {
    steps: Vec<(Name, u32)>,
    accessed: Name,
    /// The first step from which no type has a second member.
    first_plain: usize,
}

/// Each scope with its domain.
type Scopes = Vec<(u32, Name)>;

#[derive(Clone, Default)]
struct Claims {
    path: Option<TypePath>,
    scopes: Scopes,
    avoided: Scopes,
}

impl TypePath {
    /// The accessed type and those that may stand for it, if it is a scalar.
    fn scalars(&self) -> Option<&[(Name, u32)]> {
        let plain = &self.steps[self.first_plain..];
        Some(&plain[plain.iter().position(|it| it.0 == self.accessed)?..])
    }

    fn may_hold(&self, other: &TypePath) -> bool {
        let (outer, offset) = &other.steps[0];
        let is_whole = *outer == self.accessed || *outer == other.accessed;
        self.steps.iter().any(|(ty, own)| ty == outer && (own == offset || is_whole))
    }

    fn is_apart_from(&self, other: &TypePath) -> bool {
        self.steps.last() == other.steps.last() && !self.may_hold(other) && !other.may_hold(self)
    }
}

impl Claims {
    /// Whether it names all the scopes that `other` has in some domain.
    fn avoids(&self, other: &Claims) -> bool {
        other.scopes.iter().any(|(_, domain)| {
            other.scopes.iter().all(|it| it.1 != *domain || self.avoided.contains(it))
        })
    }
}

impl Reader<'_> {
    pub(super) fn tag_accesses(&mut self) {
        let attachments = std::mem::take(&mut self.metadata.aliasing);
        let mut known = FxHashMap::<[Option<u32>; 3], Claims>::default();
        const DECLARATION: &[u8] = b"llvm.experimental.noalias.scope.decl";
        let has_scopes = attachments.iter().any(|it| it.2 != 0);
        let has_declared_scopes =
            has_scopes && self.text.windows(DECLARATION.len()).any(|it| it == DECLARATION);
        let mut functions = Vec::new();
        for of_function in attachments.chunk_by(|a, b| a.0 == b.0) {
            let (mut kinds, mut numbers) = (Vec::new(), Vec::new());
            for of_inst in of_function.chunk_by(|a, b| a.1 == b.1) {
                let mut nodes = [None; 3];
                of_inst.iter().for_each(|&(.., kind, pos)| nodes[kind] = self.identity(pos));
                let number = kinds.iter().position(|it| *it == nodes).unwrap_or(kinds.len());
                if number < MOST_TAGS {
                    kinds.extend((number == kinds.len()).then_some(nodes));
                    numbers.push((of_inst[0].1, number));
                }
            }
            for &nodes in &kinds {
                known.entry(nodes).or_insert_with(|| Claims {
                    path: nodes[0].and_then(|it| self.type_path(it)),
                    scopes: nodes[1].and_then(|it| self.scopes(it)).unwrap_or_default(),
                    avoided: nodes[2].and_then(|it| self.scopes(it)).unwrap_or_default(),
                });
            }
            functions.push((of_function[0].0, kinds, numbers));
        }
        let scalars_of = |nodes| known[nodes].path.as_ref().and_then(TypePath::scalars);
        let mut scalars = Vec::new();
        for own in functions.iter().flat_map(|it| &it.1).filter_map(scalars_of) {
            scalars.extend((scalars.len() < MOST_TAGS && !scalars.contains(&own)).then_some(own));
        }
        let scalar_tags = scalar_tags(&scalars);
        for (id, kinds, numbers) in
            functions.iter().filter(|it| it.1.len() > 1 || scalars.len() > 1)
        {
            let mut tags = tags_of(
                &kinds.iter().map(|it| &known[it]).collect::<Vec<_>>(),
                has_declared_scopes,
            );
            for (tag, nodes) in tags.iter_mut().zip(kinds) {
                let number =
                    scalars_of(nodes).and_then(|own| scalars.iter().position(|it| *it == own));
                tag.scalar = number.map(|it| scalar_tags[it]).unwrap_or_default();
            }
            self.module[*id].alias_tags =
                numbers.iter().map(|&(inst, number)| (inst, tags[number])).collect();
        }
    }

    fn node(&self, items: &[Item], index: usize) -> Option<u32> {
        let Item::Node(pos) = items.get(index)? else { return None };
        self.identity(*pos)
    }

    /// A type is a name, and then each member with its offset. A scalar's one member is its parent.
    fn type_path(&mut self, tag: u32) -> Option<TypePath> {
        let tag = self.tuple(tag).ok()?;
        let (mut ty, accessed, mut offset) =
            (self.node(&tag, 0)?, self.node(&tag, 1)?, self.item_number(&tag, 2)?);
        let (mut steps, accessed) = (Vec::new(), Name::of(&self.tuple(accessed).ok()?, accessed));
        let mut first_plain = 0;
        while steps.len() < MOST_NESTING {
            let items = self.tuple(ty).ok()?;
            steps.push((Name::of(&items, ty), offset));
            first_plain = if items.len() > 3 { steps.len() } else { first_plain };
            let (index, start) = match items[..] {
                [Item::Text(_)] => {
                    return steps.contains(&(accessed.clone(), 0)).then_some(TypePath {
                        steps,
                        accessed,
                        first_plain,
                    });
                }
                [Item::Text(_), Item::Node(_)] => (1, 0),
                [Item::Text(_), ..] => (1..items.len()).step_by(2).rev().find_map(|index| {
                    Some((index, self.item_number(&items, index + 1).filter(|&it| it <= offset)?))
                })?,
                _ => return None,
            };
            (ty, offset) = (self.node(&items, index)?, offset - start);
        }
        None
    }

    fn scopes(&mut self, list: u32) -> Option<Scopes> {
        let items = self.tuple(list).ok().filter(|it| it.len() <= MOST_SCOPES)?;
        let with_domain = |index| {
            let scope = self.node(&items, index)?;
            let parts = self.tuple(scope).ok()?;
            let domain = self.node(&parts, 1)?;
            Some((scope, Name::of(&self.tuple(domain).ok()?, domain)))
        };
        (0..items.len()).map(with_domain).collect()
    }
}

fn scalar_tags(all: &[&[(Name, u32)]]) -> Vec<ScalarTag> {
    let covers = |general: &[(Name, u32)], special: &[(Name, u32)]| {
        special.iter().any(|it| it.0 == general[0].0)
    };
    let tag = |(own, bit): (&&[_], u32)| {
        let is_apart =
            |other: &[_]| own.last() == other.last() && !covers(own, other) && !covers(other, own);
        let others =
            all.iter().zip(0..).map(|(other, bit)| u64::from(is_apart(other)) << bit).sum();
        ScalarTag { own: 1 << bit, others }
    };
    all.iter().zip(0..).map(tag).collect()
}

fn tags_of(all: &[&Claims], has_declared_scopes: bool) -> Vec<Tag> {
    let those = |holds: &dyn Fn(&Claims) -> bool| {
        all.iter().zip(0..).map(|(other, bit)| u64::from(holds(other)) << bit).sum()
    };
    let tag = |(own, bit): (&&Claims, u32)| Tag {
        own: 1 << bit,
        has_declared_scopes,
        scalar: ScalarTag::default(),
        other_types: those(&|other| {
            own.path.as_ref().zip(other.path.as_ref()).is_some_and(|(a, b)| a.is_apart_from(b))
        }),
        other_scopes: those(&|other| own.avoids(other) || other.avoids(own)),
    };
    all.iter().zip(0..).map(tag).collect()
}
