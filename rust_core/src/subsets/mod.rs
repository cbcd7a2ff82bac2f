//! Cross-validated scores of feature subsets.
//!
//! A model may decline a fit that it cannot be sure to get right. That fold's score is then NaN,
//! and the caller hands the subset to scikit-learn.

mod bayes;
mod folds;
mod linear;
mod metrics;
mod neighbours;

pub use bayes::Bayes;
pub use folds::{Fold, Folds};
pub use linear::{Linear, Method};
pub use metrics::Metric;
pub use neighbours::Neighbours;

use crate::Result;
use crate::crew::Crew;

/// One subset on one fold.
pub struct Trial<'a> {
    pub data: &'a Folds,
    pub index: usize,
    pub fold: &'a Fold,
    pub columns: &'a [usize],
    pub crew: &'a Crew<'a>,
}

pub trait Model: Sync {
    type Scratch: Default;

    /// Roughly the instructions that a trial of `n_columns` takes.
    fn cost(&self, fold: &Fold, n_columns: usize) -> f64;

    /// Fits on the training rows, and writes for each test row what the metric compares with the
    /// truth: a class, a value or a ranking score. `None` declines.
    fn predict(&self, trial: &Trial, scratch: &mut Self::Scratch, out: &mut [f64]) -> Option<()>;
}

/// Fills `scores`, which is `[mask][fold]`.
pub fn score<M: Model>(
    data: &Folds,
    model: &M,
    masks: &[bool],
    scores: &mut [f64],
    crew: &Crew,
) -> Result<()> {
    let n_folds = data.folds.len();
    let chosen = masks.iter().filter(|&&chosen| chosen).count();
    let typical = chosen * data.n_columns / masks.len().max(1);
    let cost = scores.len() as f64 * model.cost(&data.folds[0], typical);
    type Space<Scratch> = (Scratch, Vec<usize>, Vec<f64>);
    let work = |(scratch, columns, out): &mut Space<M::Scratch>,
                (item, score): (usize, &mut f64)| {
        let index = item % n_folds;
        let fold = &data.folds[index];
        let mask = &masks[item / n_folds * data.n_columns..][..data.n_columns];
        // Without a branch: half of a mask's bits would be mispredicted.
        columns.resize(mask.len(), 0);
        let mut count = 0;
        for (column, (&chosen, &scale)) in mask.iter().zip(&fold.scale).enumerate() {
            columns[count] = column;
            count += (chosen & (scale != 0.0)) as usize;
        }
        let trial = Trial {
            data,
            index,
            fold,
            columns: &columns[..count],
            crew,
        };
        out.resize(fold.test.len(), 0.0);
        let fitted = count > 0 && model.predict(&trial, scratch, out).is_some();
        *score = if fitted {
            data.measure(fold, out)
        } else {
            f64::NAN
        };
        crew.check()
    };
    crew.for_each(cost, scores.iter_mut().enumerate(), work)
}

/// Runs `job` with the widest vector instructions that the CPU has. Rounding does not change:
/// the compiler neither fuses nor reorders arithmetic.
#[inline(always)]
fn vectorised<T>(job: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(job)
}
