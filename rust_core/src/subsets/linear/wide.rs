//! Subsets with more columns than training rows, solved for one weight a row.

use faer::{Mat, MatMut};

use super::problem::{Problem, add_outer_products};
use super::solver::{Demands, Solver};
use super::{Fitted, Linear};
use crate::subsets::table::ROW_BLOCK;
use crate::subsets::{Fold, Trial, vectorised};

/// Columns that go into a kernel at a time.
const SLAB: usize = 256;

/// The products of all pairs of rows, training and test alike, on one subset.
pub struct Kernel {
    /// The key of the trials that can use it as it is.
    made_for: Option<(usize, usize)>,
    products: Mat<f64>,
    slab: Mat<f64>,
}

impl Default for Kernel {
    fn default() -> Self {
        Self {
            made_for: None,
            products: Mat::new(),
            slab: Mat::new(),
        }
    }
}

impl Kernel {
    /// Centres as `fold` does, and scales by `unit`.
    fn update(&mut self, trial: &Trial, fold: &Fold, unit: &[f64]) -> Option<()> {
        self.made_for = None;
        let table = trial.table;
        self.products = Mat::zeros(table.n_rows, table.n_rows);
        self.slab
            .resize_with(table.n_rows.next_multiple_of(ROW_BLOCK), SLAB, |_, _| 0.0);
        for columns in trial.columns.chunks(SLAB) {
            trial.crew.check().ok()?;
            vectorised(
                #[inline(always)]
                || {
                    for (i, &j) in columns.iter().enumerate() {
                        let (column, mean, unit) = (fold.column(table, j), fold.mean[j], unit[j]);
                        for (out, &cell) in
                            self.slab.col_as_slice_mut(i).iter_mut().zip(column.cells)
                        {
                            *out = (column.filled(cell) - mean) * unit;
                        }
                    }
                },
            );
            // The upper triangle: rows left over from the library's tiles are then short ones.
            let slab = self.slab.submatrix(0, 0, table.n_rows, columns.len());
            add_outer_products(self.products.transpose_mut(), slab);
        }
        Some(())
    }

    fn between(&self, a: &[u32], b: &[u32]) -> Mat<f64> {
        Mat::from_fn(a.len(), b.len(), |i, j| {
            self.products[(a[i].min(b[j]) as usize, a[i].max(b[j]) as usize)]
        })
    }
}

impl Linear {
    pub(super) fn fit_wide(
        &self,
        trial: &Trial,
        problem: &Problem,
        kernel: &mut Kernel,
        solver: &mut Solver,
        scores: &mut [f64],
    ) -> Option<Fitted> {
        let fold = trial.fold;
        // A kernel of all rows would dwarf a fold that trains on few of them.
        (trial.table.n_rows <= 4 * fold.train.len()).then_some(())?;
        let discriminant = matches!(self, Self::Discriminant { .. });
        if discriminant {
            kernel.update(trial, fold, &problem.unit)?;
        } else if kernel.made_for != Some(trial.key) {
            kernel.update(trial, trial.twin, &fold.scale)?;
            kernel.made_for = Some(trial.key);
        }
        let train = problem.groups.concat();
        let products = kernel.between(&train, &train);
        let mut within = products.clone();
        centre(within.as_mut(), &problem.groups);
        centre(within.transpose_mut(), &problem.groups);
        // Centring must not have cancelled most of the digits.
        (within.norm_max() > 1e-4 * products.norm_max()).then_some(())?;
        let demands = Demands {
            nullity: problem
                .demands
                .nullity
                .max(usize::from(problem.demands.ridge == 0.0)),
            ..problem.demands
        };
        solver.factor(within.as_ref(), &Vec::from_iter(0..train.len()), demands)?;

        let mut weights = problem.targets.by_row.clone();
        if discriminant {
            // (Z'Z)^+ is Z' (ZZ')^+ (ZZ')^+ Z.
            weights = &products * &weights;
            centre(weights.as_mut(), &problem.groups);
            solver.solve(weights.as_mut());
        }
        solver.solve(weights.as_mut());
        centre(weights.as_mut(), &problem.groups);

        let mut on_train = &products * &weights;
        let on_test = kernel.between(&fold.test, &train) * &weights;
        for (k, scores) in scores.chunks_mut(fold.test.len()).enumerate() {
            let at_mean = on_train.col(k).sum() / train.len() as f64;
            on_train
                .col_mut(k)
                .iter_mut()
                .for_each(|value| *value -= at_mean);
            for (score, value) in scores.iter_mut().zip(on_test.col_as_slice(k)) {
                *score = value - at_mean;
            }
        }
        Some(Fitted::new(problem, |contrast, a, b| {
            contrast.by_row.col(a).transpose() * on_train.col(b)
        }))
    }
}

/// Takes from each entry its group's mean within its column.
fn centre(matrix: MatMut<f64>, groups: &[Vec<u32>]) {
    for mut column in matrix.col_iter_mut() {
        for group in groups {
            let (part, rest) = column.split_at_row_mut(group.len());
            let mean = part.as_ref().iter().sum::<f64>() / group.len() as f64;
            part.iter_mut().for_each(|value| *value -= mean);
            column = rest;
        }
    }
}
