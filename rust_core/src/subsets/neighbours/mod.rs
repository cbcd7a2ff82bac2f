//! Exact Euclidean k-nearest neighbours: a fast screen, with close calls settled in `f64`.
//!
//! Of equally near rows, those that come first in the fold's training rows win.

mod exact;
mod screen;
mod vote;

use super::table::ROW_BLOCK;
use super::{Fold, Model, Table, Trial, vectorised};
use crate::Result;
use crate::crew::Crew;
use exact::Exact;
use screen::{Portable, QUERIES, SKIP, Screen, Simd};

/// Squared distances, and votes, that differ by less than this share are equal.
const TIE: f64 = 1e-12;

pub struct Neighbours {
    pub k: usize,
    pub by_distance: bool,
}

/// How far a fold's centred, scaled rows reach, squared: in each column, and in all together.
pub struct Extent {
    columns: Vec<f64>,
    whole: f64,
}

#[derive(Default)]
pub struct Scratch {
    screen: Screen,
    candidates: [Vec<(i32, u32)>; QUERIES],
    rough: Vec<i32>,
    exact: Exact,
    distances: Vec<f64>,
    /// Squared distance, and row.
    nearest: Vec<(f64, u32)>,
    votes: Vec<f64>,
}

impl Neighbours {
    fn predict_with<S: Simd>(
        &self,
        simd: S,
        trial: &Trial,
        extent: &Extent,
        scratch: &mut Scratch,
        out: &mut [f64],
    ) -> Option<()> {
        let fold = trial.fold;
        let widest: f64 = trial.columns.iter().map(|&j| extent.columns[j]).sum();
        let longest = widest.min(extent.whole).sqrt();
        let in_range = longest == 0.0 || (1e-100..1e100).contains(&longest);
        (in_range && self.k <= fold.train.len() && fold.classes.len() != 1).then_some(())?;
        simd.run(
            #[inline(always)]
            || {
                scratch.screen.lay_grid(trial, longest);
                scratch.exact.begin(trial);
                for (test, out) in fold.test.chunks(QUERIES).zip(out.chunks_mut(QUERIES)) {
                    trial.crew.check().ok()?;
                    let bounds = scratch.screen.measure(simd, test, self.k);
                    let mut limits = bounds.map(|bound| scratch.screen.widen(bound));
                    limits[test.len()..].fill(SKIP);
                    for (lane, &row) in test.iter().enumerate() {
                        if bounds[lane] == 0 && self.find_copies(trial, row, lane, scratch) {
                            (out[lane], limits[lane]) = (self.vote(trial, scratch), SKIP);
                        }
                    }
                    scratch.screen.shortlist(simd, &limits);
                    if self.goes_by_majority(trial) {
                        self.call_landslides(trial, test, &scratch.screen, &mut limits, out);
                    }
                    if limits == [SKIP; QUERIES] {
                        continue;
                    }
                    scratch
                        .screen
                        .gather(simd, &limits, &mut scratch.candidates);
                    for (lane, &row) in test
                        .iter()
                        .enumerate()
                        .filter(|(lane, _)| limits[*lane] != SKIP)
                    {
                        self.settle(trial, row, lane, scratch);
                        out[lane] = self.vote(trial, scratch);
                    }
                }
                Some(())
            },
        )
    }

    /// A row with `k` exact copies needs no search, which matters where thousands of rows tie.
    fn find_copies(&self, trial: &Trial, row: u32, lane: usize, scratch: &mut Scratch) -> bool {
        let alike = scratch
            .screen
            .coinciding(lane)
            .map(|place| trial.fold.train[place]);
        let copies = alike.filter(|&other| scratch.exact.distance(trial, row, other) == 0.0);
        scratch.nearest.clear();
        scratch
            .nearest
            .extend(copies.take(self.k).map(|other| (0.0, other)));
        scratch.nearest.len() == self.k
    }

    /// Narrows a query's candidates to its `k` neighbours.
    #[inline(always)]
    fn settle(&self, trial: &Trial, row: u32, lane: usize, scratch: &mut Scratch) {
        let Scratch {
            screen,
            rough,
            exact,
            distances,
            nearest,
            ..
        } = scratch;
        let (candidates, k) = (&scratch.candidates[lane], self.k);
        let (mut limit, mut rival) = (i32::MAX - 1, i32::MAX);
        if candidates.len() > k {
            rough.clear();
            rough.extend(candidates.iter().map(|candidate| candidate.0));
            let (inside, &mut first_outside, _) = rough.select_nth_unstable(k);
            (limit, rival) = (
                screen.widen(inside.iter().fold(0, |a, &b| a.max(b))),
                first_outside,
            );
        }
        nearest.clear();
        for &(distance, place) in candidates.iter().filter(|candidate| candidate.0 <= limit) {
            let other = trial.fold.train[place as usize];
            // An equal vote needs no distance from a row that is surely among the nearest.
            let sure = !self.by_distance && (limit < rival || screen.widen(distance) < rival);
            nearest.push((
                if sure {
                    -1.0
                } else {
                    exact.distance(trial, row, other)
                },
                other,
            ));
        }
        if nearest.len() > k {
            distances.clear();
            distances.extend(nearest.iter().map(|near| near.0));
            let edge = *distances.select_nth_unstable_by(k - 1, f64::total_cmp).1;
            let (low, high) = (edge * (1.0 - TIE), edge * (1.0 + TIE));
            let mut seats = k - distances.iter().filter(|&&distance| distance < low).count();
            nearest.retain(|&(distance, _)| {
                let seated = (low..=high).contains(&distance) && seats > 0;
                seats -= usize::from(seated);
                seated || distance < low
            });
        }
    }
}

impl Model for Neighbours {
    type Fit = Extent;
    type Scratch = Scratch;
    const TWINS_SHARE_FIT: bool = true; // any centre serves the screen

    fn fit(&self, table: &Table, fold: &Fold, _: usize, _: &Crew) -> Result<Extent> {
        let rows = Vec::from_iter(0..table.n_rows as u32);
        let farther = |far: f64, d: f64, _| if d.abs() > far { d.abs() } else { far };
        let mut columns = table.fold_deviations(&rows, &fold.fill, &fold.mean, farther);
        let mut norms = vec![0.0; table.n_rows.next_multiple_of(ROW_BLOCK)];
        vectorised(
            #[inline(always)]
            || {
                for (j, widest) in columns.iter_mut().enumerate() {
                    let (column, mean, scale) =
                        (fold.column(table, j), fold.mean[j], fold.scale[j]);
                    *widest = (*widest * scale).powi(2);
                    for (norm, &cell) in norms.iter_mut().zip(column.cells) {
                        *norm += ((column.filled(cell) - mean) * scale).powi(2);
                    }
                }
            },
        );
        let whole = norms.into_iter().fold(0.0, f64::max);
        Ok(Extent { columns, whole })
    }

    fn cost(&self, fold: &Fold, n_columns: usize) -> f64 {
        (fold.test.len() * (500 + fold.train.len() * (n_columns + 8) / 8)) as f64
    }

    fn predict(
        &self,
        trial: &Trial,
        extent: &Extent,
        scratch: &mut Scratch,
        out: &mut [f64],
    ) -> Option<()> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return self.predict_with(avx2, trial, extent, scratch, out);
        }
        self.predict_with(Portable, trial, extent, scratch, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subsets::{Measure, Metric, Recipe, Source, Statistic};

    /// The Python tests hold the kernel that the CPU picks to the reference; this covers the other.
    #[test]
    fn the_portable_screen_finds_the_same_neighbours() {
        let (n_rows, n_columns) = (150, 7);
        let x: Vec<_> = (0..n_rows * n_columns)
            .map(|i| f64::sin(f64::from(i * i)))
            .collect();
        let (y, ranks) = (
            Vec::from_iter((0..n_rows).map(f64::from)),
            Vec::from_iter(0..150),
        );
        let table = &Table::default().refill(
            &Source {
                cells: &x,
                y: &y,
                ranks: &ranks,
            },
            &ranks,
        );
        let recipe = Recipe {
            statistic: Statistic::Mean,
            if_empty: 0.0,
            scalers: Vec::new(),
        };
        let fold = &Fold::new(
            table,
            ((0..113).collect(), (113..150).collect()),
            &recipe,
            0,
        );
        let crew = &Crew::new(1, &|| false);
        let model = Neighbours {
            k: 5,
            by_distance: false,
        };
        let extent = &model.fit(table, fold, 1, crew).unwrap();
        let trial = Trial {
            table,
            fold,
            columns: &[0, 2, 3, 5, 6],
            twin: fold,
            key: (0, 0),
            measure: Measure {
                metric: Metric::NegMse,
                n_classes: 0,
            },
            crew,
        };
        let (mut fastest, mut portable) = ([0.0; 37], [1.0; 37]);
        model
            .predict(&trial, extent, &mut Scratch::default(), &mut fastest)
            .unwrap();
        model
            .predict_with(
                Portable,
                &trial,
                extent,
                &mut Scratch::default(),
                &mut portable,
            )
            .unwrap();
        assert_eq!(fastest, portable);
    }
}
