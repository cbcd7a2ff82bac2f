//! One-dimensional binary automata, stepped 32 rings at a time.
//!
//! Rings outside this module are rows of bytes, each 0 or 1.

mod automaton;
mod cohort;
mod judge;
mod kernel;
mod lanes;
mod run;
mod starts;
#[cfg(test)]
mod tests;

pub use automaton::{Automaton, Boundary};
pub use judge::{Task, judge};
pub use kernel::Backend;
pub use run::{run, settling_times, spacetime};
pub use starts::{Starts, draw_fair};
