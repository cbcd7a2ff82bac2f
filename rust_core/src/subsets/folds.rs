//! The data, its splits, and what each split's imputer and scaler learned.
//!
//! Every model here is blind to a shift of a column, so a scaler is just a factor.

use super::metrics::Metric;
use crate::Result;
use crate::crew::Crew;

/// Columns are padded to a multiple of this many rows, so that loops need no tail.
pub const ROW_BLOCK: usize = 8;
/// Class scores this close are left to scikit-learn's own rounding.
const TOO_CLOSE: f64 = 1e-10;

#[derive(Default)]
pub struct Fold {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    /// For each column, the value of its missing cells.
    pub fill: Vec<f64>,
    /// For each column, its factor; 0 for one that the imputer drops.
    pub scale: Vec<f64>,
    /// The classes of the training rows, ascending; none in regression.
    pub classes: Vec<usize>,
    /// The training rows of each of `classes`.
    pub members: Vec<Vec<u32>>,
    /// For each column, the training rows' mean, unscaled.
    pub mean: Vec<f64>,
    truth: Vec<f64>,
}

impl Fold {
    pub fn new(train: Vec<u32>, test: Vec<u32>, fill: Vec<f64>, scale: Vec<f64>) -> Self {
        Self {
            train,
            test,
            fill,
            scale,
            ..Self::default()
        }
    }
}

pub struct Folds {
    pub n_rows: usize,
    pub n_columns: usize,
    by_column: Vec<f64>,
    /// Class numbers from 0, or values.
    pub y: Vec<f64>,
    /// 0 in regression.
    pub n_classes: usize,
    pub folds: Vec<Fold>,
    pub metric: Metric,
    alike: bool,
}

/// A column with its gaps filled.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub cells: &'a [f64],
    fill: f64,
}

impl Column<'_> {
    #[inline(always)]
    pub fn filled(self, cell: f64) -> f64 {
        if cell.is_nan() { self.fill } else { cell }
    }

    #[inline(always)]
    pub fn at(self, row: u32) -> f64 {
        self.filled(self.cells[row as usize])
    }

    /// Exact for a constant column, whose deviations are then exactly 0.
    pub fn mean(self, rows: &[u32]) -> f64 {
        let first = self.at(rows[0]);
        first + rows.iter().map(|&row| self.at(row) - first).sum::<f64>() / rows.len() as f64
    }

    pub fn squares_about(self, centre: f64, rows: &[u32]) -> f64 {
        rows.iter()
            .map(|&row| (self.at(row) - centre).powi(2))
            .sum()
    }
}

impl Folds {
    /// `x` is `[column][row]`.
    pub fn new(
        x: &[f64],
        y: Vec<f64>,
        n_classes: usize,
        mut folds: Vec<Fold>,
        metric: Metric,
        crew: &Crew,
    ) -> Result<Self> {
        let (n_rows, n_columns) = (y.len(), x.len() / y.len());
        let mut by_column = Vec::with_capacity(n_columns * n_rows.next_multiple_of(ROW_BLOCK));
        for column in x.chunks(n_rows) {
            by_column.extend_from_slice(column);
            by_column.resize(by_column.len().next_multiple_of(ROW_BLOCK), column[0]);
        }
        let mut data = Self {
            n_rows,
            n_columns,
            by_column,
            y,
            n_classes,
            alike: folds
                .iter()
                .all(|f| f.fill == folds[0].fill && f.scale == folds[0].scale),
            folds: Vec::new(),
            metric,
        };
        let cost = (x.len() * folds.len()) as f64;
        crew.for_each(cost, folds.iter_mut(), |(): &mut (), fold| {
            data.describe(fold);
            Ok(())
        })?;
        data.folds = folds;
        Ok(data)
    }

    fn describe(&self, fold: &mut Fold) {
        fold.truth = fold.test.iter().map(|&row| self.y[row as usize]).collect();
        let means = (0..self.n_columns).map(|column| self.column(fold, column).mean(&fold.train));
        fold.mean = means.collect();
        if self.n_classes > 0 {
            let mut members = vec![Vec::new(); self.n_classes];
            for &row in &fold.train {
                members[self.y[row as usize] as usize].push(row);
            }
            let present = members
                .into_iter()
                .enumerate()
                .filter(|(_, rows)| !rows.is_empty());
            (fold.classes, fold.members) = present.unzip();
        }
    }

    #[inline(always)]
    pub fn column(&self, fold: &Fold, column: usize) -> Column<'_> {
        let stride = self.n_rows.next_multiple_of(ROW_BLOCK);
        Column {
            cells: &self.by_column[column * stride..][..stride],
            fill: fold.fill[column],
        }
    }

    /// The first fold if all folds fill and scale alike, so that they can share work; or `index`.
    pub fn model_fold(&self, index: usize) -> usize {
        if self.alike { 0 } else { index }
    }

    /// Prepares something for every fold, in parallel.
    pub fn prepare<T: Send>(
        &self,
        crew: &Crew,
        make: impl Fn(&Fold) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut made: Vec<_> = self.folds.iter().map(|fold| (fold, None)).collect();
        let cost = (4 * self.by_column.len() * made.len()) as f64;
        crew.for_each(cost, made.iter_mut(), |(): &mut (), (fold, slot)| {
            make(fold).map(|value| *slot = Some(value))
        })?;
        Ok(made.into_iter().filter_map(|(_, slot)| slot).collect())
    }

    /// The test rows as `[column][row]`, less the training mean and times `unit`.
    pub fn centred_test_rows(&self, fold: &Fold, unit: &[f64]) -> Vec<f64> {
        let centred = |j| {
            let column = self.column(fold, j);
            let deviation = move |&row| (column.at(row) - fold.mean[j]) * unit[j];
            fold.test.iter().map(deviation)
        };
        (0..self.n_columns).flat_map(centred).collect()
    }

    /// Turns `scores`, which is `[class of the fold][test row]` or one row of values, into what
    /// the metric takes. `None` if a class is too close to call.
    #[inline(always)]
    pub fn decide(&self, fold: &Fold, scores: &[f64], out: &mut [f64]) -> Option<()> {
        let n = out.len();
        let mut sure = scores
            .iter()
            .fold(true, |all, score| all & score.is_finite());
        if self.n_classes == 0 {
            out.copy_from_slice(scores);
        } else if fold.classes.len() < 2 {
            return None;
        } else if self.metric == Metric::RocAuc {
            for (out, (first, second)) in out.iter_mut().zip(scores.iter().zip(&scores[n..])) {
                *out = second - first;
            }
        } else {
            let (mut best, mut second) = (scores[..n].to_vec(), vec![f64::NEG_INFINITY; n]);
            out.fill(fold.classes[0] as f64);
            for (&class, scores) in fold.classes.iter().zip(scores.chunks(n)).skip(1) {
                for (((out, best), second), &score) in
                    out.iter_mut().zip(&mut best).zip(&mut second).zip(scores)
                {
                    let wins = score > *best;
                    *out = if wins { class as f64 } else { *out };
                    *second = second.max(if wins { *best } else { score });
                    *best = if wins { score } else { *best };
                }
            }
            for (best, second) in best.iter().zip(&second) {
                sure &= best - second > TOO_CLOSE + 1e-14 * best.abs();
            }
        }
        sure.then_some(())
    }

    pub fn measure(&self, fold: &Fold, predicted: &[f64]) -> f64 {
        self.metric.measure(&fold.truth, predicted, self.n_classes)
    }
}
