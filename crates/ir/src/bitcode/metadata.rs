//! Metadata. A node is listed once something that is listed refers to it. Of debug information,
//! only the way from a scope to its file is kept.

use rustc_hash::FxHashMap;

use super::body::Body;
use super::stream::{Bits, Fields, Records, Stream};
use super::{Lister, Result, entry, malformed};
use crate::Remark;
use crate::ignored::is_ignored;

mod code {
    pub const VALUE: u64 = 2;
    pub const TUPLE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_TUPLE: u64 = 5;
    pub const KIND: u64 = 6;
    pub const NAMED_TUPLE: u64 = 10;
    pub const FILE: u64 = 16;
    pub const SUBPROGRAM: u64 = 21;
    pub const LEXICAL_BLOCK: u64 = 22;
    pub const LEXICAL_BLOCK_FILE: u64 = 23;
    pub const STRINGS: u64 = 35;
    pub const DECLARATION_ATTACHMENT: u64 = 36;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
}

#[derive(Clone, Copy)]
enum Node<'a> {
    String(&'a [u8]),
    Record(usize),
}

/// The metadata of a module, or what a function adds to it.
#[derive(Default)]
pub(super) struct Nodes<'a> {
    records: Records,
    nodes: Vec<Node<'a>>,
    /// The record of each variable's attachments, by the variable's number.
    attached: FxHashMap<u64, usize>,
}

impl<'a> Nodes<'a> {
    pub fn new(stream: &Stream<'a>, records: Records) -> Result<Self> {
        let (mut nodes, mut attached) = (Vec::new(), FxHashMap::default());
        for (index, (code, fields)) in records.iter().enumerate() {
            match code {
                code::STRINGS => {
                    let missing = || malformed("a metadata string is missing");
                    let parts = stream.blob(fields)?.split_at_checked(fields.at(1) as usize);
                    let (lengths, mut text) = parts.ok_or_else(missing)?;
                    let mut lengths = Bits::new(lengths, 0);
                    stream.spend(fields.at(0))?;
                    for _ in 0..fields.at(0) {
                        let string = text.split_off(..lengths.variable(6) as usize);
                        nodes.push(Node::String(string.ok_or_else(missing)?));
                    }
                    lengths.check()?;
                }
                code::NAME | code::NAMED_TUPLE | code::KIND => {}
                code::DECLARATION_ATTACHMENT => _ = attached.insert(fields.at(0), index),
                code::INDEX_OFFSET | code::INDEX => {}
                _ => nodes.push(Node::Record(index)),
            }
        }
        Ok(Nodes { records, nodes, attached })
    }
}

/// The names of the kinds of attachment.
pub(super) fn kinds(records: &Records) -> Result<FxHashMap<u64, Vec<u8>>> {
    records.iter().map(|(_, mut fields)| Ok((fields.next()?, fields.bytes().collect()))).collect()
}

/// The numbers that nodes have in the text. Functions reuse ids, so these differ from the file's.
#[derive(Default)]
pub(super) struct Numbering {
    of_module: FxHashMap<u64, u64>,
    of_function: FxHashMap<u64, u64>,
    next: u64,
    /// The ids and numbers of nodes that are referred to and not yet listed.
    pending: Vec<(u64, u64)>,
}

impl<'a> Lister<'a> {
    fn node<'b>(&self, body: &'b Body, id: u64) -> Result<(&'b Records, Node<'b>)>
    where
        'a: 'b,
    {
        let module = &self.file.metadata;
        let (owner, index) = match id.checked_sub(module.nodes.len() as u64) {
            Some(index) => (&body.metadata, index),
            None => (module, id),
        };
        Ok((&owner.records, *entry(&owner.nodes, index)?))
    }

    /// Also sees to it that the node is listed later.
    pub(super) fn node_number(&mut self, id: u64) -> u64 {
        let Numbering { of_module, of_function, next, pending } = &mut self.numbering;
        let is_shared = id < self.file.metadata.nodes.len() as u64;
        let number = *(if is_shared { of_module } else { of_function }).entry(id).or_insert(*next);
        if number == *next {
            pending.push((id, number));
            *next += 1;
        }
        number
    }

    fn node_reference(&mut self, id: u64) {
        let number = self.node_number(id);
        self.out.push("!");
        self.out.number(number);
    }

    /// Lists an argument of an intrinsic. Only a string, or a tuple of one, means anything.
    pub(super) fn metadata_argument(&mut self, body: &Body, id: u64) {
        let string = |id| match self.node(body, id) {
            Ok((_, Node::String(text))) => Some(text),
            _ => None,
        };
        let in_tuple = match self.node(body, id) {
            Ok((records, Node::Record(index))) => match records.get(index) {
                (code::TUPLE, Fields(&[only])) => string(only.wrapping_sub(1)),
                _ => None,
            },
            _ => None,
        };
        let Some(text) = string(id).or(in_tuple) else { return self.out.push("metadata !{}") };
        self.out.push(if in_tuple.is_some() { "metadata !{!" } else { "metadata !" });
        self.out.string(text.iter().copied());
        self.out.push_if(in_tuple.is_some(), "}");
    }

    /// Lists `!kind !node` for each pair of fields whose kind matters, after `separator`.
    pub(super) fn attachments(&mut self, pairs: &[u64], separator: &str) -> Result<()> {
        for pair in pairs.chunks_exact(2) {
            let kind = self.file.metadata_kinds.get(&pair[0]);
            let kind = kind.ok_or_else(|| malformed("a kind of metadata has no name"))?;
            if is_ignored(Remark::Metadata, kind) {
                continue;
            }
            self.out.push(separator);
            self.out.push("!");
            self.out.name(kind.iter().copied());
            self.out.push(" ");
            self.node_reference(pair[1]);
            self.check_size()?;
        }
        Ok(())
    }

    /// Lists a variable's attachments, ends its line, and lists the nodes.
    pub(super) fn variable_attachments(&mut self, symbol: usize) -> Result<()> {
        let Nodes { records, attached, .. } = &self.file.metadata;
        let fields = attached.get(&(symbol as u64)).map(|&record| records.get(record).1.0);
        self.attachments(fields.and_then(|it| it.get(1..)).unwrap_or_default(), ", ")?;
        self.out.push("\n");
        self.pending_nodes(&Body::default())
    }

    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let mut name = Fields::default();
        for (code, fields) in self.file.metadata.records.iter() {
            if code == code::NAME {
                name = fields;
            } else if code == code::NAMED_TUPLE {
                self.out.push("!");
                self.out.name(std::mem::take(&mut name).bytes());
                self.out.push(" = !{");
                for (index, &id) in fields.0.iter().enumerate() {
                    self.out.push_if(index != 0, ", ");
                    self.node_reference(id);
                }
                self.out.push("}\n");
            }
        }
        self.pending_nodes(&Body::default())
    }

    /// Lists the nodes that have been referred to, and forgets those that belong to `body`.
    pub(super) fn pending_nodes(&mut self, body: &Body) -> Result<()> {
        while let Some((id, number)) = self.numbering.pending.pop() {
            let (records, Node::Record(index)) = self.node(body, id)? else {
                return Err(malformed("a string stands for a metadata node"));
            };
            put!(self.out, "!{number} = ");
            self.node_contents(body, records.get(index))?;
            self.out.push("\n");
        }
        self.numbering.of_function = FxHashMap::default();
        Ok(())
    }

    fn node_contents(&mut self, body: &Body, (code, fields): (u64, Fields)) -> Result<()> {
        match code {
            code::TUPLE | code::DISTINCT_TUPLE => {
                self.out.push("!{");
                for (index, &field) in fields.0.iter().enumerate() {
                    self.out.push_if(index != 0, ", ");
                    self.item(body, field, "!")?;
                }
                self.out.push("}");
                return Ok(());
            }
            code::FILE => {
                self.out.push("!DIFile(filename: ");
                self.item(body, fields.at(1), "")?;
                self.out.push(", directory: ");
                self.item(body, fields.at(2), "")?;
            }
            code::SUBPROGRAM => {
                put!(self.out, "!DISubprogram(line: {}, file: ", fields.at(5));
                self.item(body, fields.at(4), "")?;
            }
            code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE => {
                self.out.push("!DILexicalBlock(file: ");
                self.item(body, fields.at(2), "")?;
            }
            _ => self.out.push("!GenericDINode("),
        }
        self.out.push(")");
        Ok(())
    }

    /// Lists what a field refers to: 1 + an id, or 0 for nothing.
    fn item(&mut self, body: &Body, field: u64, string_prefix: &str) -> Result<()> {
        self.check_size()?;
        let Some(id) = field.checked_sub(1) else {
            self.out.push("null");
            return Ok(());
        };
        match self.node(body, id)? {
            (_, Node::String(text)) => {
                self.out.push(string_prefix);
                self.out.string(text.iter().copied());
            }
            (records, Node::Record(index)) => match records.get(index) {
                (code::VALUE, value) if self.file.types.get(value.at(0)).is_err() => {
                    self.out.push("null");
                }
                (code::VALUE, value) => self.typed_constant(body, value.at(1), 0)?,
                _ => self.node_reference(id),
            },
        }
        Ok(())
    }
}
