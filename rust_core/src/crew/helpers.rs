//! Threads that help a caller, and linger a moment in case it calls again.
//!
//! A GA calls every few milliseconds, and starting a thread takes a good part of one. Yet this is
//! no pool: a caller waits only for helpers that have joined in, so a forked child cannot hang.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};
use std::{mem, process, thread};

const LINGER: Duration = Duration::from_millis(3);

type Job<'a> = &'a (dyn Fn() + Sync);

/// Where one calling thread posts its jobs.
struct Board {
    process: u32,
    caller: thread::Thread,
    /// A helper holds a read lock for as long as it works.
    job: RwLock<Option<Job<'static>>>,
    /// How many more helpers the job wants.
    seats: AtomicUsize,
    helpers: AtomicUsize,
    panicked: AtomicBool,
}

thread_local! {
    static BOARD: Cell<Option<Arc<Board>>> = const { Cell::new(None) };
}

/// Runs `job` here and on up to `count` other threads. `wait` is called until those are done.
pub fn share(job: Job, count: usize, wait: impl Fn()) {
    // Taken, so that a job within this one gets a board of its own.
    let board = BOARD.take().filter(|board| board.process == process::id());
    let board = board.unwrap_or_else(Board::new);
    // SAFETY: helpers reach the job only under a read lock. Below, it is taken off the board under
    // the write lock, and nothing in between can unwind or return.
    *board.job.write().unwrap() = Some(unsafe { mem::transmute::<Job, Job<'static>>(job) });
    board.seats.store(count, SeqCst);
    board.attempt(|| {
        board.recruit(count);
        job();
        board.seats.store(0, SeqCst);
        let idle_since = Instant::now();
        while board.job.try_write().is_err() {
            match idle_since.elapsed() < LINGER {
                true => thread::yield_now(),
                false => thread::park_timeout(LINGER),
            }
            wait();
        }
    });
    *board.job.write().unwrap() = None;
    assert!(!board.panicked.load(SeqCst), "a thread panicked");
    BOARD.set(Some(board));
}

impl Board {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            process: process::id(),
            caller: thread::current(),
            job: RwLock::new(None),
            seats: AtomicUsize::new(0),
            helpers: AtomicUsize::new(0),
            panicked: AtomicBool::new(false),
        })
    }

    fn recruit(self: &Arc<Self>, count: usize) {
        for _ in self.helpers.load(SeqCst)..count {
            let board = self.clone();
            self.helpers.fetch_add(1, SeqCst);
            // A thread that the system refuses only makes the job slower.
            if thread::Builder::new().spawn(move || board.help()).is_err() {
                self.helpers.fetch_sub(1, SeqCst);
            }
        }
    }

    fn help(&self) {
        let mut idle_since = Instant::now();
        loop {
            if self.take_seat() {
                if let Some(job) = *self.job.read().unwrap() {
                    self.attempt(job);
                }
                self.caller.unpark();
                idle_since = Instant::now();
            } else if idle_since.elapsed() < LINGER {
                thread::yield_now();
            } else {
                // The caller posts seats and then counts helpers, so one of us sees the other.
                self.helpers.fetch_sub(1, SeqCst);
                if self.seats.load(SeqCst) == 0 {
                    return;
                }
                self.helpers.fetch_add(1, SeqCst);
            }
        }
    }

    fn take_seat(&self) -> bool {
        let one_less = |seats: usize| seats.checked_sub(1);
        self.seats.fetch_update(SeqCst, SeqCst, one_less).is_ok()
    }

    fn attempt(&self, job: impl FnOnce()) {
        let panicked = catch_unwind(AssertUnwindSafe(job)).is_err();
        self.panicked.fetch_or(panicked, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Each job ends only once every seat is taken, whether by new helpers or by lingering ones.
    #[test]
    fn every_seat_is_filled_however_long_the_pause() {
        for round in 0..200 {
            let count = 1 + round % 3;
            let (all, ran) = (Barrier::new(count + 1), AtomicUsize::new(0));
            let job = || {
                all.wait();
                ran.fetch_add(1, SeqCst);
            };
            share(&job, count, || ());
            assert_eq!(ran.load(SeqCst), count + 1);
            thread::sleep(LINGER * (round as u32 % 8) / 6);
        }
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_spares_the_next_job() {
        let (both, caller) = (Barrier::new(2), thread::current().id());
        let job = || {
            both.wait();
            assert_eq!(thread::current().id(), caller);
        };
        assert!(catch_unwind(|| share(&job, 1, || ())).is_err());
        share(&|| _ = both.wait(), 1, || ());
    }
}
