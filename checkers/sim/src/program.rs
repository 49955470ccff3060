//! The decoded instructions of a code object, each prepared once, when it is first reached.

use rustc_hash::FxHashMap;
use wavec_mc::Decoded;
use wavec_target::Subtarget;

use crate::fault::{Fault, FaultKind, Site};
use crate::object::CodeObject;
use crate::ordering::Effects;

pub fn decode(object: &CodeObject, subtarget: &Subtarget, offset: u64) -> Result<Decoded, Fault> {
    let Some(code) =
        object.executable.iter().find(|code| code.contains(&offset) && offset.is_multiple_of(4))
    else {
        return Err(Fault::new(FaultKind::IllegalInstruction, "execution leaves the code"));
    };
    let decoded = wavec_mc::decode(&object.image[offset as usize..code.end as usize], subtarget);
    decoded.map_err(|error| Fault::new(FaultKind::IllegalInstruction, error.to_string()))
}

/// The address that a disassembler shows for `offset`.
pub fn shown_address(object: &CodeObject, offset: u64) -> u64 {
    offset.wrapping_sub(object.function_at(offset).map_or(0, |function| function.origin))
}

pub fn site(object: &CodeObject, subtarget: &Subtarget, offset: u64) -> Site {
    let text = |decoded: Decoded| match decoded.dual {
        Some(second) => {
            format!("{} :: {}", decoded.inst.display(subtarget), second.display(subtarget))
        }
        None => decoded.inst.display(subtarget).to_string(),
    };
    Site {
        function: object
            .function_at(offset)
            .map_or("no function".to_owned(), |function| function.name.clone()),
        address: shown_address(object, offset),
        instruction: decode(object, subtarget, offset).map(text).unwrap_or_default(),
    }
}

pub struct Program {
    pub subtarget: Subtarget,
    /// In the order in which the instructions were first reached.
    pub effects: Vec<Effects>,
    /// For each instruction, the one that last followed it, which saves looking that up.
    followers: Vec<usize>,
    by_offset: FxHashMap<u64, usize>,
    previous: usize,
}

impl Program {
    pub fn new(subtarget: Subtarget) -> Self {
        Self {
            subtarget,
            effects: Vec::new(),
            followers: Vec::new(),
            by_offset: FxHashMap::default(),
            previous: 0,
        }
    }

    /// The index in `effects` of the instruction at `offset`.
    #[inline]
    pub fn fetch(&mut self, object: &CodeObject, offset: u64) -> Result<usize, Fault> {
        let index = match self
            .followers
            .get(self.previous)
            .filter(|&&guess| self.effects[guess].offset == offset)
        {
            Some(&index) => index,
            None => self.look_up(object, offset)?,
        };
        self.followers[self.previous] = index;
        self.previous = index;
        Ok(index)
    }

    fn look_up(&mut self, object: &CodeObject, offset: u64) -> Result<usize, Fault> {
        if let Some(&index) = self.by_offset.get(&offset) {
            return Ok(index);
        }
        self.effects.push(Effects::new(
            decode(object, &self.subtarget, offset)?,
            offset,
            &self.subtarget,
        ));
        self.followers.push(0);
        self.by_offset.insert(offset, self.effects.len() - 1);
        Ok(self.effects.len() - 1)
    }
}
