//! Gaussian naive Bayes. Columns are independent, so every fold is fitted once, on all of them.

use std::f64::consts::TAU;

use super::{Fold, Folds, Metric, Model, Trial, vectorised};
use crate::Result;
use crate::crew::Crew;

pub struct Bayes {
    smoothing: f64,
    fits: Vec<Fit>,
}

struct Fit {
    test: Vec<f64>,
    variance: Vec<f64>,
    /// `[class][column]`: the mean, less the overall mean, and the variance.
    normals: Vec<Vec<(f64, f64)>>,
}

impl Bayes {
    pub fn new(data: &Folds, smoothing: f64, crew: &Crew) -> Result<Self> {
        let fits = data.prepare(crew, |fold| {
            let normals = |rows: &Vec<u32>| -> Vec<_> {
                let normal = |j| {
                    let (column, scale) = (data.column(fold, j), fold.scale[j]);
                    let mean = column.mean(rows);
                    let variance = column.squares_about(mean, rows) / rows.len() as f64;
                    ((mean - fold.mean[j]) * scale, variance * scale * scale)
                };
                (0..data.n_columns).map(normal).collect()
            };
            Ok(Fit {
                test: data.centred_test_rows(fold, &fold.scale),
                variance: normals(&fold.train).iter().map(|normal| normal.1).collect(),
                normals: fold.members.iter().map(normals).collect(),
            })
        })?;
        Ok(Self { smoothing, fits })
    }
}

impl Model for Bayes {
    type Scratch = Vec<f64>;

    fn cost(&self, fold: &Fold, n_columns: usize) -> f64 {
        ((fold.test.len() + 20) * (n_columns + 2) * fold.classes.len()) as f64
    }

    fn predict(&self, trial: &Trial, scores: &mut Vec<f64>, out: &mut [f64]) -> Option<()> {
        let (fit, fold, n) = (&self.fits[trial.index], trial.fold, out.len());
        let widest = trial
            .columns
            .iter()
            .map(|&j| fit.variance[j])
            .fold(0.0, f64::max);
        let floor = self.smoothing * widest;
        scores.clear();
        scores.resize(n * fold.classes.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (class, scores) in scores.chunks_mut(n).enumerate() {
                    let normals = &fit.normals[class];
                    for &j in trial.columns {
                        let (mean, weight) = (normals[j].0, 0.5 / (normals[j].1 + floor));
                        for (score, x) in scores.iter_mut().zip(&fit.test[j * n..][..n]) {
                            *score -= (x - mean) * (x - mean) * weight;
                        }
                    }
                    let prior = fold.members[class].len() as f64 / fold.train.len() as f64;
                    let spreads = trial.columns.iter().map(|&j| TAU * (normals[j].1 + floor));
                    let constant = prior.ln() - 0.5 * sum_of_logs(spreads);
                    scores.iter_mut().for_each(|score| *score += constant);
                }
                if trial.data.metric == Metric::RocAuc {
                    to_probabilities(scores, n);
                }
                trial.data.decide(fold, scores, out)
            },
        )
    }
}

/// Multiplies for as long as the product is safely in range, as a logarithm costs far more.
#[inline(always)]
fn sum_of_logs(values: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut product) = (0.0, 1.0);
    for value in values {
        if (1e-150..1e150).contains(&(product * value)) {
            product *= value;
        } else {
            sum += f64::ln(product);
            product = value;
        }
    }
    sum + product.ln()
}

/// scikit-learn ranks by probability, and probabilities that round to 0 or 1 tie.
fn to_probabilities(scores: &mut [f64], n: usize) {
    let (first, second) = scores.split_at_mut(n);
    for (first, second) in first.iter_mut().zip(second) {
        let total = first.max(*second) + (-(*first - *second).abs()).exp().ln_1p();
        (*first, *second) = (0.0, (*second - total).exp());
    }
}
