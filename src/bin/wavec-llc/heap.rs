//! The driver's allocator: free lists by size, in huge pages.
//!
//! A process that compiles one module and ends spends a tenth of its time on first touches of 4 KiB
//! pages, and a twentieth in `malloc`. Blocks of up to 8 MiB are never given back to the system.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};

const ALIGN: usize = 16;
const HUGE_PAGE: usize = 2 << 20;
/// A huge page costs as much as about this many bytes of small ones, so tiny inputs take none.
const FIRST_CHUNK: usize = 128 << 10;
const LARGEST: usize = 8 << 20;
const CLASSES: usize = class_of(LARGEST).0 + 1;

pub struct Heap;

/// A thread's share. A block may be freed by another thread, which then keeps it.
struct Lists {
    /// The first free block of each class. Its first word points to the next.
    free: [Cell<*mut u8>; CLASSES],
    /// The part of a chunk that no block has come from.
    unused: Cell<(*mut u8, usize)>,
}

thread_local! {
    static LISTS: Lists = const {
        Lists { free: [const { Cell::new(null_mut()) }; CLASSES], unused: Cell::new((null_mut(), 0)) }
    };
}

/// The class that serves `bytes`, and its size: multiples of 16, then four sizes to each doubling.
const fn class_of(bytes: usize) -> (usize, usize) {
    let last = bytes.saturating_sub(1);
    let step = (last | 64).ilog2() as usize - 2;
    (4 * (step - 4) + (last >> step), ((last >> step) + 1) << step)
}

fn is_listed(layout: Layout) -> bool {
    layout.size() <= LARGEST && layout.align() <= ALIGN
}

fn advise_huge_pages(block: *mut u8, bytes: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if !block.is_null() && bytes >= HUGE_PAGE {
        let start = block.map_addr(|address| address & !4095);
        // SAFETY: the advice changes no contents, and a refusal leaves the pages as they are.
        unsafe { libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    block
}

impl Lists {
    #[inline]
    fn take(&self, bytes: usize) -> *mut u8 {
        let (class, size) = class_of(bytes);
        self.pop(class).unwrap_or_else(|| self.cut(size))
    }

    #[inline]
    fn pop(&self, class: usize) -> Option<*mut u8> {
        let block = Some(self.free[class].get()).filter(|block| !block.is_null())?;
        // SAFETY: `dealloc` wrote the link into this aligned block, which nobody else has now.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    fn cut(&self, size: usize) -> *mut u8 {
        let (start, left) = self.unused.get();
        if left >= size {
            self.unused.set((start.wrapping_add(size), left - size));
            return start;
        }
        let (block, bytes) = self.more(size, start.is_null());
        if !block.is_null() && bytes - size > left {
            self.unused.set((block.wrapping_add(size), bytes - size));
        }
        block
    }

    /// At least `size` bytes to cut blocks from: a large free block, or else a new chunk.
    #[cold]
    fn more(&self, size: usize, is_first: bool) -> (*mut u8, usize) {
        let sizes = std::iter::successors(Some(class_of(size.max(16 << 10))), |it| {
            Some(class_of(it.1 + 1))
        });
        let mut listed = sizes.take_while(|&(class, _)| class < CLASSES);
        listed.find_map(|(class, bytes)| Some((self.pop(class)?, bytes))).unwrap_or_else(|| {
            let is_small = is_first && size <= FIRST_CHUNK;
            let (bytes, align) = if is_small {
                (FIRST_CHUNK, ALIGN)
            } else {
                (size.next_multiple_of(HUGE_PAGE), HUGE_PAGE)
            };
            // SAFETY: both sizes are above zero, and both alignments are powers of two.
            let chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(bytes, align)) };
            (advise_huge_pages(chunk, bytes), bytes)
        })
    }
}

// SAFETY: a listed block has its class's size and is aligned to `ALIGN`, and it is in one owner's
// hands or on one list. Whether a block is listed follows from its layout, which callers repeat.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match is_listed(layout) {
            true => LISTS.with(|lists| lists.take(layout.size())),
            // SAFETY: the caller's promises are those that the system asks for.
            false => advise_huge_pages(unsafe { System.alloc(layout) }, layout.size()),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_listed(layout) {
            // SAFETY: a block that is not listed came from the system.
            return unsafe { System.dealloc(block, layout) };
        }
        let next = LISTS.with(|lists| lists.free[class_of(layout.size()).0].replace(block));
        // SAFETY: the block is ours again, aligned, and at least 16 bytes long.
        unsafe { block.cast::<*mut u8>().write(next) };
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller promises that this is a layout, and that `block` has the old one. A new
        // block overlaps no live one.
        unsafe {
            let new = Layout::from_size_align_unchecked(bytes, old.align());
            match (is_listed(old), is_listed(new)) {
                (false, false) => advise_huge_pages(System.realloc(block, old, bytes), bytes),
                (true, true) if class_of(old.size()) == class_of(bytes) => block,
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, bytes.min(old.size()));
                        self.dealloc(block, old);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_gets_the_smallest_aligned_class_that_holds_it() {
        let mut before = class_of(1);
        assert_eq!(before, (0, ALIGN));
        for bytes in 2..=LARGEST {
            let class = class_of(bytes);
            assert!(class.1 >= bytes && class.1.is_multiple_of(ALIGN));
            assert_eq!(class.0, before.0 + usize::from(bytes > before.1));
            assert!(class == before || bytes > before.1);
            before = class;
        }
    }
}
