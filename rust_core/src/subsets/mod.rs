//! Cross-validated scores of feature subsets.
//!
//! A model may decline a fit that it cannot be sure to get right. That fold's score is then NaN,
//! and the caller hands the subset to scikit-learn.

mod bayes;
mod folds;
mod linear;
mod memo;
mod metrics;
mod neighbours;
mod recipe;
mod scorer;
mod shelf;
mod table;

pub use bayes::Bayes;
pub use folds::Split;
pub use linear::Linear;
pub use memo::Memo;
pub use metrics::{Measure, Metric};
pub use neighbours::Neighbours;
pub use recipe::{Recipe, Scaler, Statistic};
pub use scorer::Scorer;
pub use shelf::Shelf;
pub use table::Source;

use crate::Result;
use crate::crew::Crew;
use folds::Fold;
use table::Table;

/// One subset on one draw of folds.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub mask: &'a [bool],
    pub draw: usize,
}

/// One subset on one fold.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub table: &'a Table,
    pub fold: &'a Fold,
    pub columns: &'a [usize],
    /// The draw's first fold if all its folds fill and scale alike, and otherwise `fold`.
    pub twin: &'a Fold,
    /// Equal only for trials with the same `columns` and `twin`, which can share work.
    pub key: (usize, usize),
    pub measure: Measure,
    pub crew: &'a Crew<'a>,
}

pub trait Model: Sync {
    /// What is worked out once a fold, for all columns.
    type Fit: Send + Sync;
    type Scratch: Default;
    /// Whether a fold can do with its twin's fit.
    const TWINS_SHARE_FIT: bool = false;

    /// `fold` is one of `n_folds` on this table.
    fn fit(&self, table: &Table, fold: &Fold, n_folds: usize, crew: &Crew) -> Result<Self::Fit>;

    /// Roughly the instructions that a trial of `n_columns` takes.
    fn cost(&self, fold: &Fold, n_columns: usize) -> f64;

    /// Writes for each test row what the metric compares with the truth: a class, a value or a
    /// ranking score. `None` declines.
    fn predict(
        &self,
        trial: &Trial,
        fit: &Self::Fit,
        scratch: &mut Self::Scratch,
        out: &mut [f64],
    ) -> Option<()>;
}

/// Runs `job` with the widest vector instructions that the CPU has. Rounding does not change:
/// the compiler neither fuses nor reorders arithmetic.
#[inline(always)]
fn vectorised<T>(job: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(job)
}
