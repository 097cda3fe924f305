//! Threads, thread-local variables and unwinding, through `std` as Halfword compiles it.

use std::cell::Cell;
use std::collections::HashMap;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, mpsc};
use std::{env, panic, thread};

static DROPPED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static SUM: Cell<u64> = const { Cell::new(0) };
}

/// Adds its value to [`DROPPED`] when dropped.
struct Guard(u64);

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.fetch_add(self.0, Ordering::SeqCst);
    }
}

#[inline(never)]
fn recurse_and_panic(depth: u64) -> f64 {
    let _guard = Guard(depth << 32 | 1);
    assert!(depth > 0, "reached depth {depth}");
    recurse_and_panic(black_box(depth - 1)) + 1.0
}

fn check_unwinding() {
    let kept = black_box(2.5_f64).sqrt();
    let payload = panic::catch_unwind(|| recurse_and_panic(4)).unwrap_err();
    assert_eq!(payload.downcast_ref::<String>().unwrap(), "reached depth 0");
    assert_eq!(DROPPED.load(Ordering::SeqCst), 10 << 32 | 5);
    assert_eq!(format!("{kept:.6}"), "1.581139");

    let lock = Mutex::new(());
    let outcome = thread::scope(|scope| scope.spawn(|| (lock.lock(), recurse_and_panic(1)).1).join());
    assert!(outcome.is_err() && lock.is_poisoned());
}

fn check_threads() {
    let (sender, receiver) = mpsc::channel();
    for worker in 1..=4_u64 {
        let sender = sender.clone();
        thread::spawn(move || {
            (1..=1000).for_each(|term| SUM.set(SUM.get() + black_box(term) * worker));
            sender.send((worker, SUM.get())).unwrap();
        });
    }
    drop(sender);
    let sums: HashMap<_, _> = receiver.into_iter().collect();
    assert_eq!(sums, (1..=4).map(|worker| (worker, 500_500 * worker)).collect());
    assert_eq!(SUM.get(), 0);
}

fn main() {
    panic::set_hook(Box::new(|_| ()));
    let outcome = panic::catch_unwind(|| (check_unwinding(), check_threads()));
    let failure = outcome.err().map(|payload| payload.downcast::<String>());
    println!("{:?} {failure:?}", env::args().skip(1).collect::<Vec<_>>());
}
