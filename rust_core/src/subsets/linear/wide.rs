//! Subsets with more columns than training rows, solved for one weight a row.

use faer::{Mat, MatMut};

use super::problem::add_outer_products;
use super::solver::{Demands, Solver};
use super::{Fitted, Linear, Method};
use crate::subsets::{Trial, vectorised};

/// Columns that go into a kernel at a time.
const SLAB: usize = 256;

/// The products of all pairs of rows, training and test alike, on one subset.
pub struct Kernel {
    /// The fold whose centring and scaling it has, and its columns.
    made_for: (usize, Vec<usize>),
    products: Mat<f64>,
    slab: Mat<f64>,
}

impl Default for Kernel {
    fn default() -> Self {
        Self {
            made_for: (0, Vec::new()),
            products: Mat::new(),
            slab: Mat::new(),
        }
    }
}

impl Kernel {
    fn update(&mut self, trial: &Trial, index: usize, unit: &[f64]) -> Option<()> {
        if (self.made_for.0, &*self.made_for.1) == (index, trial.columns) {
            return Some(());
        }
        let (data, fold) = (trial.data, &trial.data.folds[index]);
        self.made_for.1.clear();
        self.products = Mat::zeros(data.n_rows, data.n_rows);
        self.slab.resize_with(data.n_rows, SLAB, |_, _| 0.0);
        for columns in trial.columns.chunks(SLAB) {
            trial.crew.check().ok()?;
            vectorised(
                #[inline(always)]
                || {
                    for (i, &j) in columns.iter().enumerate() {
                        let (column, mean, unit) = (data.column(fold, j), fold.mean[j], unit[j]);
                        for (out, &cell) in
                            self.slab.col_as_slice_mut(i).iter_mut().zip(column.cells)
                        {
                            *out = (column.filled(cell) - mean) * unit;
                        }
                    }
                },
            );
            add_outer_products(self.products.as_mut(), self.slab.subcols(0, columns.len()));
        }
        self.made_for = (index, trial.columns.to_vec());
        Some(())
    }

    fn between(&self, a: &[u32], b: &[u32]) -> Mat<f64> {
        Mat::from_fn(a.len(), b.len(), |i, j| {
            self.products[(a[i].max(b[j]) as usize, a[i].min(b[j]) as usize)]
        })
    }
}

impl Linear {
    pub(super) fn fit_wide(
        &self,
        trial: &Trial,
        kernel: &mut Kernel,
        solver: &mut Solver,
        scores: &mut [f64],
    ) -> Option<Fitted> {
        let (problem, fold) = (&self.problems[trial.index], trial.fold);
        // A kernel of all rows would dwarf a fold that trains on few of them.
        (trial.data.n_rows <= 4 * fold.train.len()).then_some(())?;
        let discriminant = matches!(self.method, Method::Discriminant { .. });
        match discriminant {
            true => kernel.update(trial, trial.index, &problem.unit)?,
            false => kernel.update(trial, trial.data.model_fold(trial.index), &fold.scale)?,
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
