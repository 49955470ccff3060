//! Puts a function's values and phis in variables, as clang has them before any optimiser.

use std::collections::HashMap;

use super::Generator;

const PRIVATE: &str = "ptr addrspace(5)";

/// A value, and the block that it comes from.
type Edge<'a> = (&'a str, &'a str);

/// The name, the type and the edges of a phi.
fn as_phi(line: &str) -> Option<(&str, &str, Vec<Edge<'_>>)> {
    let (name, rest) = line.trim().split_once(" = phi ")?;
    let (ty, edges) = rest.split_once(" [ ")?;
    let edges = edges.strip_suffix(" ]")?.split(" ], [ ").map(|edge| edge.rsplit_once(", %"));
    Some((name, ty, edges.collect::<Option<_>>()?))
}

impl Generator {
    /// A new variable, as the flat pointer through which clang reaches it.
    pub(super) fn local(&mut self, ty: &str) -> String {
        let (slot, flat) = (self.name("%slot"), self.name("%local"));
        self.body.slots.push(format!("  {slot} = alloca {ty}, align 16, addrspace(5)"));
        self.body.slots.push(format!("  {flat} = addrspacecast {PRIVATE} {slot} to ptr"));
        flat
    }

    pub(super) fn body_text(&mut self) -> String {
        if self.is_unoptimised {
            self.demote_phis();
            self.demote_values();
        }
        [&self.body.slots[..], &self.body.lines].concat().join("\n")
    }

    fn demote_phis(&mut self) {
        let mut lines = std::mem::take(&mut self.body.lines);
        let mut stores = HashMap::<String, Vec<String>>::new();
        for block in lines.chunk_by_mut(|_, next| !next.ends_with(':')) {
            let is_readable =
                block.iter().all(|it| !it.contains(" = phi ") || as_phi(it).is_some());
            if !is_readable || self.random.percent(25) {
                continue;
            }
            for line in block {
                let Some((name, ty, edges)) = as_phi(line) else { continue };
                let variable = self.local(ty);
                for (value, from) in edges {
                    stores
                        .entry(from.to_owned())
                        .or_default()
                        .push(format!("  store {ty} {value}, ptr {variable}"));
                }
                *line = format!("  {name} = load {ty}, ptr {variable}");
            }
        }
        let mut block = "entry".to_owned();
        for line in lines {
            if let Some(label) = line.strip_suffix(':') {
                label.clone_into(&mut block);
            } else if line.starts_with("  br ") || line.starts_with("  switch ") {
                self.body.lines.extend(stores.remove(&block).unwrap_or_default());
            }
            self.body.lines.push(line);
        }
    }

    fn demote_values(&mut self) {
        let types: HashMap<_, _> =
            self.values.iter().map(|(it, _)| (it.text.clone(), it.ty)).collect();
        let (mut variables, share) =
            (HashMap::<String, String>::new(), self.random.of(&[10, 30, 60]));
        for line in std::mem::take(&mut self.body.lines) {
            if line.contains(" = phi ") {
                self.body.lines.push(line);
                continue;
            }
            let mut rewritten = String::new();
            for word in line.split_inclusive([' ', ',', ')']) {
                let name = word.trim_end_matches([' ', ',', ')']);
                rewritten += &match variables.get(name) {
                    Some(variable) => {
                        self.helper(format!("load {}, ptr {variable}", types[name]))
                            + &word[name.len()..]
                    }
                    None => word.to_owned(),
                };
            }
            self.body.lines.push(rewritten);
            if let Some((name, _)) = line.trim().split_once(" = ")
                && let Some(ty) = types.get(name).filter(|_| self.random.percent(share))
            {
                let variable = self.local(&ty.to_string());
                self.line(format!("store {ty} {name}, ptr {variable}"));
                variables.insert(name.to_owned(), variable);
            }
        }
    }
}
