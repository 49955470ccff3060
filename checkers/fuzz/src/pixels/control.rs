//! Branches and loops, with a phi for every variable.

use super::values::{Spread, Ty, Value};
use super::{Generator, UNSURE_SUM};
use crate::features::Features;

/// The block that an edge leaves, and the variables there.
type Edge = (String, Vec<Value>);

impl Generator {
    pub(super) fn label(&mut self, name: &str) {
        self.lines.push(format!("{name}:"));
        name.clone_into(&mut self.block);
    }

    fn edge(&self) -> Edge {
        (self.block.clone(), self.variables.clone())
    }

    fn offer_variables(&mut self) {
        let sure = self.variables.iter().filter(|variable| variable.is_sure);
        self.visible.extend(sure.map(|variable| (variable.clone(), true)));
    }

    /// Starts the block `name`, where `edges` meet.
    fn merge(&mut self, name: &str, edges: &[Edge]) {
        self.label(name);
        for index in 0..self.variables.len() {
            let incoming: Vec<_> = edges
                .iter()
                .map(|(from, all)| format!("[ {}, %{from} ]", all[index].text))
                .collect();
            self.variables[index].text =
                self.helper(format!("phi {} {}", self.variables[index].ty, incoming.join(", ")));
        }
        self.offer_variables();
    }

    /// A few statements, which may give the variables new values.
    fn body(&mut self) {
        let first = self.visible.len();
        self.depth += 1;
        for _ in 0..self.random.between(1, 4) {
            self.statement();
        }
        self.depth -= 1;
        for index in UNSURE_SUM + 1..self.variables.len() {
            if self.random.percent(40) {
                self.variables[index] = self.variable_value(self.variables[index].ty);
            }
        }
        self.close_scope(first);
    }

    pub(super) fn conditional(&mut self) {
        let (widest, was_diverged) = (self.any_spread(), self.is_diverged);
        let (condition, spread) = self.condition(2, widest);
        let [first, second, end] = [(); 3].map(|()| self.name("b"));
        let has_second = self.random.percent(50);
        self.line(format!(
            "br i1 {condition}, label %{first}, label %{}",
            if has_second { &second } else { &end }
        ));
        self.is_diverged |= spread == Spread::Lane;
        let before = self.edge();
        let mut edges = Vec::new();
        for arm in [first, second].iter().take(1 + usize::from(has_second)) {
            self.variables.clone_from(&before.1);
            self.label(arm);
            self.body();
            self.line(format!("br label %{end}"));
            edges.push(self.edge());
        }
        edges.extend((!has_second).then_some(before));
        self.is_diverged = was_diverged;
        self.merge(&end, &edges);
    }

    /// One to four trips, and perhaps a way out in the middle.
    pub(super) fn repetition(&mut self) {
        let (widest, outer) = (self.any_spread(), (self.is_diverged, self.forbids_thinning));
        let last_trip = self.index_below(4, widest);
        self.is_diverged |= widest == Spread::Lane;
        // A kill late in one trip splits the quads of the next, so that is settled first.
        self.forbids_thinning |= !(self.has(Features::KILLS) && self.random.percent(30));
        self.is_thinned |= !self.forbids_thinning;
        let ([head, end], before, scope) =
            ([(); 2].map(|()| self.name("b")), self.edge(), self.visible.len());
        self.line(format!("br label %{head}"));
        self.label(&head);
        let first_phi = self.lines.len();
        for index in 0..self.variables.len() {
            self.variables[index].text = self.helper(format!(
                "phi {} [ {}, %{} ]",
                before.1[index].ty, before.1[index].text, before.0
            ));
        }
        let trip = self.helper(format!("phi i32 [ 0, %{} ]", before.0));
        self.visible.push((Value::new(trip.clone(), Ty::Int, Spread::Wave), true));
        self.offer_variables();
        self.body();
        let mut exits = Vec::new();
        if self.has(Features::UNSTRUCTURED) && self.random.percent(40) {
            let ((stays, _), rest) = (self.condition(4, widest), self.name("b"));
            self.line(format!("br i1 {stays}, label %{rest}, label %{end}"));
            exits.push(self.edge());
            self.label(&rest);
            self.body();
        }
        let next = self.helper(format!("add i32 {trip}, 1"));
        let goes_on = self.helper(format!("icmp ult i32 {trip}, {}", last_trip.text));
        self.line(format!("br i1 {goes_on}, label %{head}, label %{end}"));
        let carried = self.variables.iter().map(|variable| &variable.text).chain([&next]);
        for (phi, value) in self.lines[first_phi..].iter_mut().zip(carried) {
            *phi += &format!(", [ {value}, %{} ]", self.block);
        }
        exits.push(self.edge());
        self.visible.truncate(scope);
        (self.is_diverged, self.forbids_thinning) = outer;
        self.merge(&end, &exits);
    }
}
