//! Ridge, least squares and linear discriminants: one small Cholesky factor a trial.

mod problem;
mod solver;
mod wide;

use faer::{Mat, Side};

use super::{Fold, Model, Table, Trial, vectorised};
use crate::Result;
use crate::crew::Crew;
use problem::{Contrast, Problem};
use solver::Solver;

/// The most entries that a draw's Gram matrices may have together: 64 MB.
const GRAM_ROOM: usize = 8 << 20;
/// scikit-learn drops a direction in which the class means vary under 1e-8 as much as in another.
const LEAST_SEPARATION: f64 = 4e-8;

#[derive(Clone, Copy)]
pub enum Linear {
    Ridge {
        alpha: f64,
    },
    /// scikit-learn drops singular values below `cutoff` times the largest.
    LeastSquares {
        cutoff: f64,
    },
    /// `unbiased` takes the number of classes off the covariance's divisor.
    Discriminant {
        unbiased: bool,
    },
}

#[derive(Default)]
pub struct Scratch {
    solver: Solver,
    kernel: wide::Kernel,
    varying: Vec<usize>,
    scores: Vec<f64>,
}

/// What a discriminant needs to know of its fit. Other models have no use for it.
struct Fitted {
    /// For each output, the weighted sum at its boundary's midpoint.
    at_midpoints: Vec<f64>,
    /// With over two classes: the products of their whitened means, each less the first's.
    separation: Option<Mat<f64>>,
}

impl Fitted {
    /// `weigh(contrast, a, b)` applies the weights of output `b` to column `a` of the contrast.
    fn new(problem: &Problem, weigh: impl Fn(&Contrast, usize, usize) -> f64) -> Self {
        let n = problem.midpoints.by_row.ncols();
        Self {
            at_midpoints: (0..n).map(|k| weigh(&problem.midpoints, k, k)).collect(),
            separation: (n > 1).then(|| Mat::from_fn(n, n, |a, b| weigh(&problem.targets, a, b))),
        }
    }
}

/// Whether the class means vary enough in all the directions that `n_columns` leave them.
fn keeps_every_direction(separation: &Mat<f64>, fold: &Fold, n_columns: usize) -> bool {
    let n = fold.classes.len();
    let prior = |class: usize| fold.members[class].len() as f64 / fold.train.len() as f64;
    let product = |a: usize, b: usize| match a.min(b) {
        0 => 0.0,
        _ => separation[(a - 1, b - 1)],
    };
    let with_mean =
        Vec::from_iter((0..n).map(|a| (0..n).map(|b| prior(b) * product(a, b)).sum::<f64>()));
    let of_mean: f64 = (0..n).map(|a| prior(a) * with_mean[a]).sum();
    let between = Mat::from_fn(n, n, |a, b| {
        (prior(a) * prior(b)).sqrt() * (product(a, b) - with_mean[a] - with_mean[b] + of_mean)
    });
    let rank = n_columns.min(n - 1);
    let ascending = between.self_adjoint_eigenvalues(Side::Lower);
    ascending.is_ok_and(|variances| variances[n - rank] > LEAST_SEPARATION * variances[n - 1])
}

impl Problem {
    /// Solves for one weight a column.
    fn fit_tall(&self, trial: &Trial, solver: &mut Solver, scores: &mut [f64]) -> Option<Fitted> {
        let columns = trial.columns;
        if let Some(gram) = &self.gram {
            solver.factor(gram.as_ref(), columns, self.demands)?;
        } else {
            let gram = self
                .gram_of(trial.table, trial.fold, columns, trial.crew)
                .ok()?;
            solver.factor(
                gram.as_ref(),
                &Vec::from_iter(0..columns.len()),
                self.demands,
            )?;
        }
        let outputs = self.targets.by_column.ncols();
        let mut weights = Mat::from_fn(columns.len(), outputs, |i, k| {
            self.targets.by_column[(columns[i], k)]
        });
        solver.solve(weights.as_mut());
        let n = trial.fold.test.len();
        // Not a matrix product: equal rows must get equal scores wherever they stand.
        vectorised(
            #[inline(always)]
            || {
                for (output, scores) in scores.chunks_mut(n).enumerate() {
                    for (&j, weight) in columns.iter().zip(weights.col_as_slice(output)) {
                        for (score, x) in scores.iter_mut().zip(&self.test[j * n..][..n]) {
                            *score += weight * x;
                        }
                    }
                }
            },
        );
        Some(Fitted::new(self, |contrast, a, b| {
            let (moments, weights) = (contrast.by_column.col_as_slice(a), weights.col_as_slice(b));
            columns
                .iter()
                .zip(weights)
                .map(|(&j, weight)| moments[j] * weight)
                .sum()
        }))
    }
}

impl Model for Linear {
    type Fit = Problem;
    type Scratch = Scratch;

    fn fit(&self, table: &Table, fold: &Fold, n_folds: usize, crew: &Crew) -> Result<Problem> {
        let keep_gram = n_folds * table.n_columns.pow(2) <= GRAM_ROOM;
        Problem::new(table, fold, *self, keep_gram, crew)
    }

    fn cost(&self, fold: &Fold, n_columns: usize) -> f64 {
        let order = n_columns.min(fold.train.len());
        (2000 + (fold.test.len() + order * (order + 20) / 8) * (n_columns + 2)) as f64
    }

    fn predict(
        &self,
        trial: &Trial,
        problem: &Problem,
        scratch: &mut Scratch,
        out: &mut [f64],
    ) -> Option<()> {
        let Scratch {
            solver,
            kernel,
            varying,
            scores,
        } = scratch;
        let (fold, n) = (trial.fold, out.len());
        varying.clear();
        varying.extend(trial.columns.iter().filter(|&&j| problem.unit[j] != 0.0));
        if varying.is_empty() || fold.classes.len() == 1 {
            return None;
        }
        scores.clear();
        scores.resize(n * fold.classes.len().max(1), 0.0);
        let outputs = &mut scores[if fold.classes.is_empty() { 0 } else { n }..];
        let fitted = if varying.len() < fold.train.len() {
            problem.fit_tall(
                &Trial {
                    columns: varying,
                    ..*trial
                },
                solver,
                outputs,
            )?
        } else {
            self.fit_wide(trial, problem, kernel, solver, outputs)?
        };
        for (k, scores) in outputs.chunks_mut(n).enumerate() {
            let intercept = problem.intercepts[k] - fitted.at_midpoints.get(k).unwrap_or(&0.0);
            scores.iter_mut().for_each(|score| *score += intercept);
        }
        if let Some(separation) = fitted.separation {
            keeps_every_direction(&separation, fold, varying.len()).then_some(())?;
        }
        vectorised(
            #[inline(always)]
            || trial.measure.decide(&fold.classes, scores, out),
        )
    }
}
