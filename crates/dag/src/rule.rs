//! Named rewrites.
//!
//! A fold or combine can give its result only through [`rule!`], so every rule has a name. The trace
//! shows it, and the tests of `tests/rules` find it in the source and demand a case that fires it.

use crate::Value;

#[derive(Clone, Copy)]
pub(crate) struct Rewrite<T = Value> {
    /// A thin pointer, so that a fold returns its result in registers.
    name: &'static &'static str,
    pub result: T,
}

impl<T> Rewrite<T> {
    /// For [`rule!`] alone.
    #[inline]
    pub fn named(name: &'static &'static str, result: T) -> Option<Self> {
        Some(Self { name, result })
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The same rule, once the steps that it shares with others have made `result`.
    #[inline]
    pub fn giving<U>(&self, result: U) -> Option<Rewrite<U>> {
        Rewrite::named(self.name, result)
    }
}

/// `Some` result of the rule with this name, which no other rule may have.
macro_rules! rule {
    ($name:literal, $result:expr $(,)?) => {
        $crate::rule::Rewrite::named(&$name, $result)
    };
}
pub(crate) use rule;
