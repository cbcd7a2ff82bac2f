//! What a fold asks of a linear model, worked out once for all columns.
//!
//! With `Z` the training rows less their group's mean, and `F` the same less the overall mean,
//! every model here has the weights `(Z'Z + ridge)^+ F'T`. Least squares has one group and its
//! targets as `T`. A discriminant groups by class, and `T` picks differences of class means.
//! A classifier has one output for each class but the first, which scores 0.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::Linear;
use super::solver::{Demands, Solver};
use crate::Result;
use crate::crew::Crew;
use crate::subsets::{Fold, Table};

/// scikit-learn's discriminant drops directions whose variance is under 1e-8; keep well clear.
const LEAST_VARIANCE: f64 = 2e-7;
/// Training rows that go into a Gram matrix at a time.
const SLAB: usize = 512;

/// Weighted sums of the training rows, one for each output.
pub struct Contrast {
    /// `T`, as `[training row, output]`.
    pub by_row: Mat<f64>,
    /// `F'T`, as `[column, output]`.
    pub by_column: Mat<f64>,
}

pub struct Problem {
    /// The training rows by group. Everything below is in this order.
    pub groups: Vec<Vec<u32>>,
    /// `[group][column]`: the means, unscaled.
    centres: Vec<Vec<f64>>,
    /// For each column, its factor: 0 if it never varies, NaN if it alone separates the classes.
    pub unit: Vec<f64>,
    pub targets: Contrast,
    /// A discriminant's boundaries pass midway between class means, which these pick.
    pub midpoints: Contrast,
    pub intercepts: Vec<f64>,
    pub demands: Demands,
    /// The centred, scaled test rows, as `[column][row]`.
    pub test: Vec<f64>,
    /// `Z'Z` for all columns, where there is room for it.
    pub gram: Option<Mat<f64>>,
}

impl Problem {
    pub fn new(
        table: &Table,
        fold: &Fold,
        method: Linear,
        keep_gram: bool,
        crew: &Crew,
    ) -> Result<Self> {
        let discriminant = matches!(method, Linear::Discriminant { .. });
        let groups = if discriminant {
            fold.members.clone()
        } else {
            vec![fold.train.clone()]
        };
        let centres = Vec::from_iter(groups.iter().map(|rows| table.means(rows, &fold.fill)));
        let squares = groups.iter().zip(&centres);
        let squares = squares.map(|(rows, centres)| table.squares_about(rows, &fold.fill, centres));
        let squares = Vec::from_iter(squares);
        let unit = |j: usize| {
            let within: f64 = squares.iter().map(|squares| squares[j]).sum();
            match within > 0.0 {
                true if discriminant => (fold.train.len() as f64 / within).sqrt(),
                true => fold.scale[j],
                false if centres.iter().all(|centres| centres[j] == fold.mean[j]) => 0.0,
                false => f64::NAN,
            }
        };
        let unit: Vec<f64> = (0..table.n_columns).map(unit).collect();
        let rows = groups.concat();
        let y: Vec<f64> = rows.iter().map(|&row| table.y[row as usize]).collect();
        let (targets, midpoints, intercepts) = match method {
            Linear::Discriminant { unbiased } => discriminant_targets(fold, &y, unbiased),
            _ => least_squares_targets(fold, &y),
        };
        let contrast = |by_row: Mat<f64>| {
            let weigh = |output| {
                let weights = by_row.col_as_slice(output);
                table.fold_deviations(&rows, &fold.fill, &fold.mean, |sum, d, i| {
                    sum + d * weights[i]
                })
            };
            let sums = Vec::from_iter((0..by_row.ncols()).map(weigh));
            Contrast {
                by_column: Mat::from_fn(table.n_columns, sums.len(), |j, k| sums[k][j] * unit[j]),
                by_row,
            }
        };
        let mut demands = Demands::default();
        match method {
            Linear::Ridge { alpha } => demands.ridge = alpha,
            Linear::LeastSquares { cutoff } => demands.floor_share = 10.0 * cutoff * cutoff,
            Linear::Discriminant { .. } => {
                (demands.nullity, demands.floor) = (usize::MAX, LEAST_VARIANCE * y.len() as f64);
            }
        }
        let mut problem = Self {
            targets: contrast(targets),
            midpoints: contrast(midpoints),
            test: fold.centred_test_rows(table, &unit),
            gram: None,
            groups,
            centres,
            unit,
            intercepts,
            demands,
        };
        if keep_gram {
            let all: Vec<_> = (0..table.n_columns).collect();
            let gram = problem.gram_of(table, fold, &all, crew)?;
            let varying: Vec<_> = all
                .into_iter()
                .filter(|&j| problem.unit[j] != 0.0)
                .collect();
            let strict = Demands {
                nullity: 0,
                ..demands
            };
            problem.demands.proven = (1..rows.len()).contains(&varying.len())
                && Solver::default()
                    .factor(gram.as_ref(), &varying, strict)
                    .is_some();
            problem.gram = Some(gram);
        }
        Ok(problem)
    }

    /// The lower triangle of `Z'Z` for `columns`.
    pub fn gram_of(
        &self,
        table: &Table,
        fold: &Fold,
        columns: &[usize],
        crew: &Crew,
    ) -> Result<Mat<f64>> {
        let mut gram = Mat::zeros(columns.len(), columns.len());
        for (group, rows) in self.groups.iter().enumerate() {
            for rows in rows.chunks(SLAB) {
                crew.check()?;
                let mut slab = Mat::zeros(rows.len(), columns.len());
                for (i, &j) in columns.iter().enumerate() {
                    let (column, centre) = (fold.column(table, j), self.centres[group][j]);
                    for (cell, &row) in slab.col_as_slice_mut(i).iter_mut().zip(rows) {
                        *cell = (column.at(row) - centre) * self.unit[j];
                    }
                }
                add_outer_products(gram.as_mut(), slab.transpose());
            }
        }
        Ok(gram)
    }
}

/// Adds `a a'` to the lower triangle of `sum`.
pub fn add_outer_products(sum: MatMut<f64>, a: MatRef<f64>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    matmul(
        sum,
        lower,
        Accum::Add,
        a,
        whole,
        a.transpose(),
        whole,
        1.0,
        Par::Seq,
    );
}

type Targets = (Mat<f64>, Mat<f64>, Vec<f64>);

fn least_squares_targets(fold: &Fold, y: &[f64]) -> Targets {
    let is = |row: usize, class: usize| f64::from(y[row] == fold.classes[class] as f64);
    let mut targets = match fold.classes.len() {
        0 => Mat::from_fn(y.len(), 1, |row, _| y[row]),
        count => Mat::from_fn(y.len(), count - 1, |row, class| {
            is(row, class + 1) - is(row, 0)
        }),
    };
    let mut means = Vec::new();
    for target in targets.col_iter_mut() {
        let mean = target.as_ref().sum() / y.len() as f64;
        target.iter_mut().for_each(|value| *value -= mean);
        means.push(mean);
    }
    (targets, Mat::zeros(y.len(), 0), means)
}

fn discriminant_targets(fold: &Fold, y: &[f64], unbiased: bool) -> Targets {
    let size = |class: usize| fold.members[class].len() as f64;
    let share = |row: usize, class| f64::from(y[row] == fold.classes[class] as f64) / size(class);
    let outputs = fold.classes.len() - 1;
    let divisor = (y.len() - if unbiased { outputs + 1 } else { 0 }) as f64;
    (
        Mat::from_fn(y.len(), outputs, |row, c| {
            divisor * (share(row, c + 1) - share(row, 0))
        }),
        Mat::from_fn(y.len(), outputs, |row, c| {
            (share(row, c + 1) + share(row, 0)) / 2.0
        }),
        (1..=outputs)
            .map(|class| (size(class) / size(0)).ln())
            .collect(),
    )
}
