//! Remembers where undefined bits left the waves, to name the instruction if they stay.

use rustc_hash::FxHashMap;
use wavec_device::expect::{Buffers, Expectation};
use wavec_device::launch::Launch;
use wavec_device::memory::{Bytes, Slot};
use wavec_device::shader::Exports;

/// One lane of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Store {
    pub offset: u64,
    pub group: [u32; 3],
    pub wave: u32,
    pub lane: usize,
}

#[derive(Default)]
pub struct Undefined {
    /// The last store of undefined bits to each byte of global memory.
    pub stores: FxHashMap<u64, Store>,
    /// The first export or message with such bits.
    pub export: Option<Store>,
    /// The first sample that lacked a coordinate of its quad.
    pub derivative: Option<Store>,
}

/// The first undefined byte, unless the expectation leaves it out.
fn first_byte(bytes: &Bytes, expect: Option<&Expectation>) -> Option<usize> {
    let is_undefined = |&byte: &usize| bytes.undefined.get(byte).is_some_and(|&bits| bits != 0);
    let Some(expect) = expect else { return (0..bytes.len()).find(is_undefined) };
    let size = expect.element.bytes();
    expect.compared().flat_map(|element| element * size..(element + 1) * size).find(is_undefined)
}

impl Undefined {
    /// What to say about the first byte that ends up undefined, and whom to blame.
    pub fn first_that_matters(
        &self,
        launch: &Launch,
        buffers: &Buffers,
        exports: &Exports,
    ) -> Option<(String, Store)> {
        let mut arguments =
            launch.buffers().zip(&buffers.0).enumerate().filter(|_| !self.stores.is_empty());
        let stored = arguments.find_map(|(index, (argument, buffer))| {
            let byte = first_byte(buffer, argument.expectation())?;
            let store =
                self.stores.get(&(Slot::Argument(index).base(buffer.len()) + byte as u64))?;
            Some((format!("undefined bits are stored to byte {byte} of argument {index}"), *store))
        });
        let (message, store) = stored.or_else(|| {
            let (store, expected) = (self.export?, &launch.shader.as_ref()?.expect);
            exports.0.iter().find_map(|(name, plane)| {
                let byte = first_byte(plane, expected.get(name))?;
                Some((format!("undefined bits are sent to byte {byte} of {name}"), store))
            })
        })?;
        Some(self.derivative.map_or((message.clone(), store), |derivative| {
            (format!("a derivative reads a lane that was not computed, and {message}"), derivative)
        }))
    }
}
