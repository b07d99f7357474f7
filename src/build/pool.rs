//! Does jobs on every core and takes their results in order, holding only a few at a time.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::error::{Fatal, Result};

/// Reading is serial, so more threads than this only add memory.
const THREADS: usize = 8;

struct Results<R, C> {
    waiting: BTreeMap<u32, R>,
    next: u32,
    consume: C,
    failure: Option<Fatal>,
}

/// `work` gets each job with its number. The first failure stops the rest.
pub fn in_order<J, R: Send>(
    stack_bytes: usize,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(u32, J) -> Result<R> + Sync,
    consume: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    let threads = rayon::current_num_threads().min(THREADS);
    let jobs = Mutex::new((0_u32..).zip(jobs).fuse());
    let results = Mutex::new(Results { waiting: BTreeMap::new(), next: 0, consume, failure: None });
    let moved = Condvar::new();
    let step = || -> Option<Result<()>> {
        let is_ahead = |results: &mut Results<R, _>| results.failure.is_none() && results.waiting.len() >= threads;
        if moved.wait_while(lock(&results), is_ahead).unwrap_or_else(PoisonError::into_inner).failure.is_some() {
            return None;
        }
        let (number, job) = lock(&jobs).next()?;
        Some(work(number, job).and_then(|result| {
            let results = &mut *lock(&results);
            results.waiting.insert(number, result);
            while let Some(result) = results.waiting.remove(&results.next) {
                results.next += 1;
                (results.consume)(result)?;
            }
            Ok(())
        }))
    };
    let worker = || {
        // Without this, a bug in one thread would leave the others waiting for its result.
        let crashed = || Some(Err(Fatal::new("a reading thread crashed", "Please report this.")));
        while let Some(outcome) =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(step)).unwrap_or_else(|_| crashed())
        {
            if let Err(failure) = outcome {
                lock(&results).failure.get_or_insert(failure);
            }
            moved.notify_all();
        }
    };
    let started = std::thread::scope(|scope| {
        (0..threads)
            .filter(|_| std::thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, worker).is_ok())
            .count()
    });
    match lock(&results).failure.take() {
        None if started == 0 => Err(Fatal::new("cannot start a thread", "Raise the limit on processes or memory.")),
        failure => failure.map_or(Ok(()), Err),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
