//! Long vectors and aggregates that are filled or read one member at a time.
//!
//! A copy of all the parts for each insertion would be quadratic. So such a value is a tree, which
//! shares with the value that it was made from all but the paths to what changed.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavec_dag::{BlockId, Value};
use wavec_ir::{self as ir, Inst, Op, Type, TypeKind};

use super::{Parts, Result, Translator};

/// A value with no more parts than this is simply copied.
const SHORT: usize = 64;
const FAN: usize = 8;

#[derive(Clone, Copy)]
enum Node {
    Part(Value),
    /// Where its `FAN` children start in `Versions::nodes`.
    Inner(u32),
}

#[derive(Clone, Copy)]
struct Tree {
    root: Node,
    len: usize,
}

impl Tree {
    /// How many parts the root has room for.
    fn capacity(self) -> usize {
        let mut capacity = 1;
        while capacity < self.len {
            capacity *= FAN;
        }
        capacity
    }
}

#[derive(Default)]
pub(super) struct Versions {
    nodes: Vec<Node>,
    /// A constant's parts may be computed, and then hold only in their block.
    trees: FxHashMap<(ir::Value, Option<BlockId>), Tree>,
    /// For each structure, where each field's parts start, and where the last one's end.
    starts: FxHashMap<Type, Vec<u64>>,
}

impl Versions {
    /// The parts of what an insertion into a long value gave.
    pub fn parts(&self, value: ir::Value) -> Option<Parts> {
        self.trees.get(&(value, None)).map(|&tree| self.read(tree, 0..tree.len))
    }

    fn plant(&mut self, parts: &[Value]) -> Tree {
        let mut level: Vec<Node> = parts.iter().map(|&part| Node::Part(part)).collect();
        while let [_, .., last] = level[..] {
            level.resize(level.len().next_multiple_of(FAN), last);
            let start = self.nodes.len();
            self.nodes.append(&mut level);
            level.extend((start..self.nodes.len()).step_by(FAN).map(|it| Node::Inner(it as u32)));
        }
        Tree { root: level[0], len: parts.len() }
    }

    fn read(&self, tree: Tree, range: Range<usize>) -> Parts {
        let part = |index: usize| {
            let (mut node, mut capacity) = (tree.root, tree.capacity());
            loop {
                capacity /= FAN;
                match node {
                    Node::Part(part) => return part,
                    Node::Inner(first) => {
                        node = self.nodes[first as usize + index / capacity % FAN]
                    }
                }
            }
        };
        range.map(part).collect()
    }

    /// `node`, which has room for `capacity` parts, with `parts` from position `start` on.
    fn write(
        &mut self,
        node: Node,
        capacity: usize,
        mut start: usize,
        mut parts: &[Value],
    ) -> Node {
        let Node::Inner(old) = node else { return Node::Part(parts[0]) };
        let (new, each) = (self.nodes.len(), capacity / FAN);
        self.nodes.extend_from_within(old as usize..old as usize + FAN);
        while !parts.is_empty() {
            let (child, own) = (new + start / each, parts.len().min(each - start % each));
            self.nodes[child] = self.write(self.nodes[child], each, start % each, &parts[..own]);
            (start, parts) = (start + own, &parts[own..]);
        }
        Node::Inner(new as u32)
    }
}

impl Translator<'_> {
    /// Translates an insertion or extraction at a fixed place of a long value; nothing for any other
    /// instruction. An insertion gives no parts: `get` finds them here.
    pub(super) fn member_of_long_value(&mut self, inst: Inst) -> Result<Option<Parts>> {
        let (member, indices) = match (self.function[inst].op, self.function.operands(inst)) {
            (Op::InsertValue | Op::InsertElement, [_, member, indices @ ..]) => {
                (Some(*member), indices)
            }
            (Op::ExtractValue | Op::ExtractElement, [_, indices @ ..]) => (None, indices),
            _ => return Ok(None),
        };
        let whole = self.function.operands(inst)[0];
        let ty = self.type_of(whole);
        if self.count_parts(ty) <= SHORT as u64 {
            return Ok(None);
        }
        let Some(place) = self.place_of_member(ty, indices) else { return Ok(None) };
        let key = (whole, whole.as_const().map(|_| self.dag.block));
        let mut tree = match self.versions.trees.get(&key) {
            Some(&tree) => tree,
            None => {
                let parts = self.get(whole)?;
                let tree = self.versions.plant(&parts);
                *self.versions.trees.entry(key).or_insert(tree)
            }
        };
        let Some(member) = member else { return Ok(Some(self.versions.read(tree, place))) };
        let parts = self.get(member)?;
        tree.root = self.versions.write(tree.root, tree.capacity(), place.start, &parts);
        self.versions.trees.insert((inst.into(), None), tree);
        Ok(Some(Parts::new()))
    }

    /// Which parts the member that `indices` lead to has, if they are constant and in range.
    pub(super) fn place_of_member(
        &mut self,
        mut ty: Type,
        indices: &[ir::Value],
    ) -> Option<Range<usize>> {
        let mut first = 0u64;
        for &index in indices {
            let (index, outer) = (self.module.const_u64(index)?, ty);
            let before = match *self.module.types.kind(outer) {
                TypeKind::Vector { len, .. } => {
                    ty = self.module.types.scalar(outer);
                    (index < len.into()).then_some(index)?
                }
                TypeKind::Array { element, .. } => {
                    ty = element;
                    index.saturating_mul(self.count_parts(element))
                }
                _ => {
                    ty = self.module.types.member(outer, index)?.0;
                    self.field_starts(outer)[index as usize]
                }
            };
            first = first.saturating_add(before);
        }
        Some(first as usize..first.saturating_add(self.count_parts(ty)) as usize)
    }

    /// `part_count`, without walking the fields of a structure again.
    fn count_parts(&mut self, ty: Type) -> u64 {
        match *self.module.types.kind(ty) {
            TypeKind::Struct { ref fields, .. } => self.field_starts(ty)[fields.len()],
            TypeKind::Array { element, len } => len.saturating_mul(self.count_parts(element)),
            _ => self.part_count(ty),
        }
    }

    fn field_starts(&mut self, ty: Type) -> &[u64] {
        if !self.versions.starts.contains_key(&ty) {
            let types = &self.module.types;
            let (mut starts, mut end) = (vec![0], 0u64);
            for (field, _) in (0..types.member_count(ty)).filter_map(|it| types.member(ty, it)) {
                end = end.saturating_add(self.count_parts(field));
                starts.push(end);
            }
            self.versions.starts.insert(ty, starts);
        }
        &self.versions.starts[&ty]
    }
}
