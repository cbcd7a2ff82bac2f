//! What scikit-learn's imputer and scalers learn from a fold's training rows.
//!
//! Every model here is blind to a shift of a column, so a scaler is just a factor.

use super::table::Table;

#[derive(Clone, Copy)]
pub enum Statistic {
    Mean,
    Median,
    MostFrequent,
    Constant(f64),
}

#[derive(Clone, Copy)]
pub enum Scaler {
    Standard { centres: bool, scales: bool },
    MinMax { low: f64, high: f64 },
}

pub struct Recipe {
    pub statistic: Statistic,
    /// What fills a column with no known cell. NaN drops the column.
    pub if_empty: f64,
    pub scalers: Vec<Scaler>,
}

impl Recipe {
    /// Whether every fold fills and scales in the same way.
    pub fn treats_folds_alike(&self, table: &Table) -> bool {
        self.scalers.is_empty() && table.gappy.is_empty()
    }

    /// For each column, the value of its missing cells; NaN if it is dropped.
    pub fn fills(&self, table: &Table, train: &[u32]) -> Vec<f64> {
        let mut fills = vec![0.0; table.n_columns];
        for &j in &table.gappy {
            let cells = train.iter().map(|&row| table.row(row)[j]);
            let mut known: Vec<_> = cells.filter(|cell| !cell.is_nan()).collect();
            fills[j] = match known.is_empty() {
                true => self.if_empty,
                false => self.statistic.of(&mut known),
            };
        }
        fills
    }

    /// For each column, the product of the scalers' factors.
    pub fn factors(&self, table: &Table, train: &[u32], fill: &[f64], mean: &[f64]) -> Vec<f64> {
        let n = train.len() as f64;
        let mut factors = vec![1f64; table.n_columns];
        // Where the scalers so far have moved each mean: a later one judges constancy by it.
        let mut moved = mean.to_vec();
        for &scaler in &self.scalers {
            match scaler {
                Scaler::Standard { centres, scales } => {
                    let squares = table.squares_about(train, fill, mean);
                    // Undoes the rounding of a mean that is large beside the spread.
                    let drifts = table.fold_deviations(train, fill, mean, |sum, d, _| sum + d);
                    for (j, (factor, mean)) in factors.iter_mut().zip(&mut moved).enumerate() {
                        let variance = (squares[j] - drifts[j].powi(2) / n) / n * factor.powi(2);
                        let noise =
                            n * f64::EPSILON * variance + (n * *mean * f64::EPSILON).powi(2);
                        let varies = scales && variance > noise;
                        let width = if varies { variance.sqrt() } else { 1.0 };
                        *factor /= width;
                        *mean = if centres { 0.0 } else { *mean / width };
                    }
                }
                Scaler::MinMax { low, high } => {
                    let below = table.fold_deviations(train, fill, mean, |far, d, _| far.min(d));
                    let above = table.fold_deviations(train, fill, mean, |far, d, _| far.max(d));
                    for (j, (factor, mean)) in factors.iter_mut().zip(&mut moved).enumerate() {
                        let range = (above[j] - below[j]) * *factor;
                        let varies = range >= 10.0 * f64::EPSILON;
                        *factor *= (high - low) / if varies { range } else { 1.0 };
                        *mean = low - below[j] * *factor;
                    }
                }
            }
        }
        factors
    }
}

impl Statistic {
    fn of(self, known: &mut [f64]) -> f64 {
        let (n, first) = (known.len(), known[0]);
        match self {
            Self::Mean => first + known.iter().map(|cell| cell - first).sum::<f64>() / n as f64,
            Self::Median => {
                let mut nth = |place| *known.select_nth_unstable_by(place, f64::total_cmp).1;
                (nth((n - 1) / 2) + nth(n / 2)) / 2.0
            }
            Self::MostFrequent => {
                known.sort_unstable_by(f64::total_cmp);
                // Of equally long runs the last is taken, and the least value must win.
                let runs = known.chunk_by(|a, b| a == b).rev();
                runs.max_by_key(|run| run.len()).map_or(first, |run| run[0])
            }
            Self::Constant(value) => value,
        }
    }
}
