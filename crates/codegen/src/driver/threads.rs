//! A parallel map over a module's functions, on as many threads as are profitable.
//!
//! Threads claim items in order and stop claiming after a failure. Every item before the one that
//! failed has then been claimed, so the first failure is always found.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// With fewer functions than this for each thread, starting a thread costs more than it saves.
const FUNCTIONS_PER_THREAD: usize = 8;

/// Applies `work` to `items`, and returns the results in order, at least up to the first failure.
/// Each thread has its own workspace `W`.
pub fn map_parallel<I: Sync, W: Default, R: Send, E: Send>(
    requested: Option<NonZeroUsize>,
    items: &[I],
    work: impl Fn(&mut W, &I) -> Result<R, E> + Sync,
) -> Vec<Result<R, E>> {
    let next_index = AtomicUsize::new(0);
    let mut results = run_on_threads(choose_thread_count(requested, items.len()), || {
        let (mut workspace, mut results) = (W::default(), Vec::new());
        while let index = next_index.fetch_add(1, Ordering::Relaxed)
            && let Some(item) = items.get(index)
        {
            let result = work(&mut workspace, item);
            if result.is_err() {
                next_index.store(items.len(), Ordering::Relaxed);
            }
            results.push((index, result));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

fn choose_thread_count(requested: Option<NonZeroUsize>, function_count: usize) -> usize {
    match (requested, function_count / FUNCTIONS_PER_THREAD) {
        (Some(count), _) => count.get().min(function_count),
        (None, 0 | 1) => 1,
        (None, max_useful) => {
            thread::available_parallelism().map_or(1, usize::from).min(max_useful)
        }
    }
}

/// Runs `work` on this thread and on up to `count - 1` others, and joins the results.
fn run_on_threads<R: Send>(count: usize, work: impl Fn() -> Vec<R> + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
        let handles: Vec<_> = (1..count).map_while(start).collect();
        let mut results = work();
        for handle in handles {
            results.extend(handle.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        results
    })
}
