//! Work that is shared among threads, and the means to stop it.

mod helpers;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const POLL_EVERY: Duration = Duration::from_millis(25);
/// A thread is worth starting for about this many vector instructions.
const WORK_PER_THREAD: f64 = 2e5;

pub struct Crew<'a> {
    threads: usize,
    should_stop: &'a (dyn Fn() -> bool + Sync),
    caller: ThreadId,
    began: Instant,
    /// How many times `POLL_EVERY` must have passed before the next poll.
    next_poll: AtomicU64,
    stopped: AtomicBool,
}

impl<'a> Crew<'a> {
    /// `should_stop` is asked now and then, on the calling thread only.
    pub fn new(threads: usize, should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self {
            threads: threads.max(1),
            should_stop,
            caller: thread::current().id(),
            began: Instant::now(),
            next_poll: AtomicU64::new(1),
            stopped: AtomicBool::new(false),
        }
    }

    /// Has `should_stop` asked as soon as the work is under way.
    pub fn poll_at_once(&self) {
        self.next_poll.store(0, Relaxed);
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Fails once the job should stop. Long loops call this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        let now = (self.began.elapsed().as_millis() / POLL_EVERY.as_millis()) as u64;
        if now >= self.next_poll.load(Relaxed) && thread::current().id() == self.caller {
            self.next_poll.store(now + 1, Relaxed);
            self.stopped.fetch_or((self.should_stop)(), Relaxed);
        }
        match self.stopped.load(Relaxed) {
            true => Err(Error::Stopped),
            false => Ok(()),
        }
    }

    /// Works through `items`, each thread with a scratch space of its own.
    ///
    /// `cost` guesses the instructions in all; small jobs stay on the calling thread.
    pub fn for_each<Item, Scratch: Default>(
        &self,
        cost: f64,
        items: impl Iterator<Item = Item> + Send,
        work: impl Fn(&mut Scratch, Item) -> Result<()> + Sync,
    ) -> Result<()> {
        let most = items.size_hint().1.unwrap_or(usize::MAX);
        let threads = self
            .threads
            .min(most)
            .min((cost / WORK_PER_THREAD) as usize);
        let items = Mutex::new(items);
        let next = || items.lock().unwrap().next();
        let drain = || {
            let mut scratch = Scratch::default();
            std::iter::from_fn(next)
                .try_for_each(|item| self.check().and_then(|()| work(&mut scratch, item)))
                .inspect_err(|_| self.stopped.store(true, Relaxed))
        };
        if threads < 2 {
            return drain();
        }
        let outcomes = Mutex::new(Vec::new());
        let job = || {
            let outcome = drain();
            outcomes.lock().unwrap().push(outcome);
        };
        helpers::share(&job, threads - 1, || drop(self.check()));
        let mut outcomes = outcomes.into_inner().unwrap();
        outcomes.push(self.check());
        // One thread's fault stops the others: report the cause.
        outcomes.sort_by_key(|outcome| *outcome == Err(Error::Stopped));
        outcomes.into_iter().collect()
    }

    /// What `make` gives for each of `items`, in their order.
    pub fn map<Item: Sync, T: Send>(
        &self,
        cost: f64,
        items: &[Item],
        make: impl Fn(&Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut made = Vec::from_iter(items.iter().map(|_| None));
        let fill = |(): &mut (), (item, slot): (_, &mut _)| make(item).map(|t| *slot = Some(t));
        self.for_each(cost, items.iter().zip(&mut made), fill)?;
        Ok(made.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_done_once() {
        let mut counts = vec![0; 1000];
        let count = |(): &mut (), item: &mut i32| {
            *item += 1;
            Ok(())
        };
        let crew = Crew::new(4, &|| false);
        crew.for_each(1e9, counts.iter_mut(), count).unwrap();
        assert_eq!(counts, vec![1; 1000]);
    }

    #[test]
    fn an_endless_job_stops_on_request() {
        let outcome = Crew::new(2, &|| true).for_each(1e9, 0u64.., |(): &mut (), _| Ok(()));
        assert_eq!(outcome, Err(Error::Stopped));
    }

    #[test]
    fn the_cause_is_reported_rather_than_the_stop() {
        let fail = |(): &mut (), item| match item {
            5000 => Err(Error::Invalid("cause".into())),
            _ => Ok(()),
        };
        let outcome = Crew::new(3, &|| false).for_each(1e9, 0u64.., fail);
        assert_eq!(outcome, Err(Error::Invalid("cause".into())));
    }
}
