//! Gaussian naive Bayes. Columns are independent, so every fold is fitted once, on all of them.

use std::f64::consts::TAU;

use super::{Fold, Metric, Model, Table, Trial, vectorised};
use crate::Result;
use crate::crew::Crew;

pub struct Bayes {
    pub smoothing: f64,
}

pub struct Fit {
    test: Vec<f64>,
    variance: Vec<f64>,
    /// `[class][column]`: the mean, less the overall mean, and the variance.
    normals: Vec<Vec<(f64, f64)>>,
}

impl Model for Bayes {
    type Fit = Fit;
    type Scratch = Vec<f64>;

    fn fit(&self, table: &Table, fold: &Fold, _: usize, _: &Crew) -> Result<Fit> {
        let normals = |rows: &Vec<u32>| -> Vec<_> {
            let means = table.means(rows, &fold.fill);
            let squares = table.squares_about(rows, &fold.fill, &means);
            let normal = |(j, scale): (usize, &f64)| {
                let variance = squares[j] / rows.len() as f64;
                ((means[j] - fold.mean[j]) * scale, variance * scale * scale)
            };
            fold.scale.iter().enumerate().map(normal).collect()
        };
        Ok(Fit {
            test: fold.centred_test_rows(table, &fold.scale),
            variance: normals(&fold.train).iter().map(|normal| normal.1).collect(),
            normals: fold.members.iter().map(normals).collect(),
        })
    }

    fn cost(&self, fold: &Fold, n_columns: usize) -> f64 {
        ((fold.test.len() + 20) * (n_columns + 2) * fold.classes.len()) as f64
    }

    fn predict(
        &self,
        trial: &Trial,
        fit: &Fit,
        scores: &mut Vec<f64>,
        out: &mut [f64],
    ) -> Option<()> {
        let (fold, n) = (trial.fold, out.len());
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
                if trial.measure.metric == Metric::RocAuc {
                    round_as_probabilities(scores, n);
                }
                trial.measure.decide(&fold.classes, scores, out)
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

/// scikit-learn ranks by probability, and probabilities that round to 0 or 1 tie. They go back
/// to logarithms, where only a true near tie looks like one.
fn round_as_probabilities(scores: &mut [f64], n: usize) {
    let (first, second) = scores.split_at_mut(n);
    for (first, second) in first.iter_mut().zip(second) {
        let total = first.max(*second) + (-(*first - *second).abs()).exp().ln_1p();
        let chance = (*second - total).exp();
        (*first, *second) = (0.0, (chance / (1.0 - chance)).ln().clamp(-1e3, 1e3));
    }
}
