//! Stops a filter that runs away.

use std::cell::Cell;
use std::panic::resume_unwind;

use jaq_core::Lut;
use jaq_core::data::{DataT, HasLut};
use jaq_json::Val;

use super::order::Order;

/// A filter may use this much of its thread's stack.
const STACK_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub enum Failure {
    /// The filter raised an error on this record.
    Raised(String),
    /// It ran away or met a form that is refused, and is likely to do so on the next record too.
    Limit(String),
}

pub struct Metered;

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = &'a Meter<'a>;
}

/// jaq fetches its table at every step, which is the one place where a runaway filter can be stopped.
pub struct Meter<'a> {
    pub lut: &'a Lut<Metered>,
    pub order: &'a Order,
    pub steps: Cell<u64>,
    /// An address near the base of the stack.
    pub stack: usize,
}

impl<'a> HasLut<'a, Metered> for &'a Meter<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        let left = self.steps.get();
        if left == 0 || std::ptr::from_ref(&left).addr().abs_diff(self.stack) > STACK_BYTES {
            // Unlike a panic, this prints nothing.
            resume_unwind(Box::new(()));
        }
        self.steps.set(left - 1);
        self.lut
    }
}
