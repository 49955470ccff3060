//! Shares a module's functions among threads, and keeps the threads' arenas between modules.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use wavec_ir::Module;
use wavec_target::Subtarget;

use super::Workspace;

/// Below this many instructions, starting threads costs more than it saves.
const PARALLEL_INSTRUCTIONS: usize = 2000;

pub(crate) fn is_worth_threads(module: &Module) -> bool {
    let sizes = module.functions.iter().map(|function| function.inst_count());
    sizes.clone().filter(|&size| size > 0).count() > 1
        && sizes.sum::<usize>() >= PARALLEL_INSTRUCTIONS
}

/// The arenas that no thread is using.
#[derive(Default)]
pub(crate) struct Workers {
    idle: Mutex<Vec<Workspace>>,
}

impl Workers {
    pub const fn new() -> Self {
        Self { idle: Mutex::new(Vec::new()) }
    }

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
            // Never waits: in the child of a fork, a lock may be held by a thread that is gone.
            let kept = self.idle.try_lock().ok().and_then(|mut idle| idle.pop());
            let mut workspace = kept.unwrap_or_else(|| Workspace::new(subtarget));
            let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&it| it < items.len());
            let done: Vec<_> =
                std::iter::from_fn(take).map(|it| (it, work(&items[it], &mut workspace))).collect();
            // A panic never gets here, so a workspace that it left half-changed is dropped.
            if workspace.is_worth_keeping()
                && let Ok(mut idle) = self.idle.try_lock()
            {
                idle.push(workspace);
            }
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
