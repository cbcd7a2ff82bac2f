//! Ridge, least squares and linear discriminants: one small Cholesky factor a trial.

mod problem;
mod solver;
mod wide;

use faer::Mat;

use super::{Fold, Folds, Model, Trial, vectorised};
use crate::Result;
use crate::crew::Crew;
use problem::Problem;
use solver::{Demands, Solver};

/// The most entries that all folds' Gram matrices may have together: 64 MB.
const GRAM_ROOM: usize = 8 << 20;

#[derive(Clone, Copy)]
pub enum Method {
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

pub struct Linear {
    method: Method,
    problems: Vec<Problem>,
    /// Every fold fills and scales as the first does, so they can share a wide subset's kernel.
    alike: bool,
}

#[derive(Default)]
pub struct Scratch {
    solver: Solver,
    kernel: wide::Kernel,
    varying: Vec<usize>,
    scores: Vec<f64>,
}

/// A fitted model's figures, beside the scores that it adds to the test rows.
struct Fitted {
    /// For each output, the weighted sum at its boundary's midpoint.
    at_midpoints: Mat<f64>,
    /// `T'F` times the weights: how far apart the class means lie.
    separation: Mat<f64>,
}

impl Linear {
    pub fn new(data: &Folds, method: Method, crew: &Crew) -> Result<Self> {
        let keep_gram = data.folds.len() * data.n_columns.pow(2) <= GRAM_ROOM;
        let problems = data.prepare(crew, |fold| {
            Problem::new(data, fold, method, keep_gram, crew)
        })?;
        let first = &data.folds[0];
        let alike = !matches!(method, Method::Discriminant { .. })
            && data
                .folds
                .iter()
                .all(|fold| fold.fill == first.fill && fold.scale == first.scale);
        Ok(Self {
            method,
            problems,
            alike,
        })
    }

    /// Solves for one weight a column.
    fn fit_tall(&self, trial: &Trial, solver: &mut Solver, scores: &mut [f64]) -> Option<Fitted> {
        let (problem, columns) = (&self.problems[trial.index], trial.columns);
        if let Some(gram) = &problem.gram {
            solver.factor(gram.as_ref(), columns, problem.demands)?;
        } else {
            let gram = problem
                .gram_of(trial.data, trial.fold, columns, trial.crew)
                .ok()?;
            solver.factor(
                gram.as_ref(),
                &Vec::from_iter(0..columns.len()),
                problem.demands,
            )?;
        }
        let pick =
            |all: &Mat<f64>| Mat::from_fn(columns.len(), all.ncols(), |i, k| all[(columns[i], k)]);
        let moments = pick(&problem.moments);
        let mut weights = moments.clone();
        solver.solve(weights.as_mut());
        let n = trial.fold.test.len();
        // Not a matrix product: equal rows must get equal scores wherever they stand.
        vectorised(
            #[inline(always)]
            || {
                for (output, scores) in scores.chunks_mut(n).enumerate() {
                    for (&j, weight) in columns.iter().zip(weights.col_as_slice(output)) {
                        for (score, x) in scores.iter_mut().zip(&problem.test[j * n..][..n]) {
                            *score += weight * x;
                        }
                    }
                }
            },
        );
        Some(Fitted {
            at_midpoints: pick(&problem.midpoint_moments).transpose() * &weights,
            separation: moments.transpose() * &weights,
        })
    }
}

impl Model for Linear {
    type Scratch = Scratch;

    fn cost(&self, fold: &Fold, n_columns: usize) -> f64 {
        let order = n_columns.min(fold.train.len());
        (2000 + (fold.test.len() + order * (order + 20) / 8) * (n_columns + 2)) as f64
    }

    fn predict(&self, trial: &Trial, scratch: &mut Scratch, out: &mut [f64]) -> Option<()> {
        let Scratch {
            solver,
            kernel,
            varying,
            scores,
        } = scratch;
        let (problem, fold, n) = (&self.problems[trial.index], trial.fold, out.len());
        varying.clear();
        varying.extend(trial.columns.iter().filter(|&&j| problem.unit[j] != 0.0));
        if varying.is_empty() || fold.classes.len() == 1 {
            return None;
        }
        scores.clear();
        scores.resize(n * fold.classes.len().max(1), 0.0);
        let outputs = &mut scores[if fold.classes.is_empty() { 0 } else { n }..];
        let fitted = if varying.len() < fold.train.len() {
            self.fit_tall(
                &Trial {
                    columns: varying,
                    ..*trial
                },
                solver,
                outputs,
            )?
        } else {
            self.fit_wide(trial, kernel, solver, outputs)?
        };
        let discriminant = matches!(self.method, Method::Discriminant { .. });
        for (k, scores) in outputs.chunks_mut(n).enumerate() {
            let shift = if discriminant {
                fitted.at_midpoints[(k, k)]
            } else {
                0.0
            };
            scores
                .iter_mut()
                .for_each(|score| *score += problem.intercepts[k] - shift);
        }
        if discriminant && fold.classes.len() > 2 {
            // scikit-learn also drops directions in which the class means hardly differ.
            let demands = Demands {
                nullity: (fold.classes.len() - 1).saturating_sub(varying.len()),
                floor_share: 1e-6,
                ..Demands::default()
            };
            let all = Vec::from_iter(0..fitted.separation.ncols());
            solver.factor(fitted.separation.as_ref(), &all, demands)?;
        }
        vectorised(
            #[inline(always)]
            || trial.data.decide(fold, scores, out),
        )
    }
}
