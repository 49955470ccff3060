//! Shares a module's functions among threads, and keeps the threads' arenas between modules.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use wavec_target::Subtarget;

use super::Workspace;

/// The arenas that no thread is using.
#[derive(Default)]
pub(crate) struct Workers {
    idle: Mutex<Vec<Workspace>>,
}

impl Workers {
    /// `work` on each item, in the items' order, by at most `threads` threads. The caller's is one.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        threads: usize,
        subtarget: Subtarget,
        work: impl Fn(&T, &mut Workspace) -> R + Sync,
    ) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let share = || {
            let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let kept = idle().pop();
            let mut workspace = kept.unwrap_or_else(|| Workspace::new(subtarget));
            let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&it| it < items.len());
            let done: Vec<_> =
                std::iter::from_fn(take).map(|it| (it, work(&items[it], &mut workspace))).collect();
            // A panic never gets here, so a workspace that it left half-changed is dropped.
            idle().push(workspace);
            done
        };
        let mut results = match threads.min(items.len()) {
            ..=1 => share(),
            threads => thread::scope(|scope| {
                // If no more threads can start, those that run take all the work.
                let start = |_| thread::Builder::new().spawn_scoped(scope, share).ok();
                let others: Vec<_> = (1..threads).map_while(start).collect();
                let mut results = share();
                for other in others {
                    results.extend(other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
                }
                results.sort_by_key(|&(index, _)| index);
                results
            }),
        };
        results.drain(..).map(|(_, result)| result).collect()
    }
}
