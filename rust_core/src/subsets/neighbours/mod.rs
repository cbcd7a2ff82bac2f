//! Exact Euclidean k-nearest neighbours: a fast screen, with close calls settled in `f64`.
//!
//! Of equally near rows, those that come first in the fold's training rows win.

mod screen;

use super::{Fold, Folds, Metric, Model, Trial};
use crate::Result;
use crate::crew::Crew;
use screen::{Portable, QUERIES, SKIP, Screen, Simd};

/// Squared distances, and votes, that differ by less than this share are equal.
const TIE: f64 = 1e-12;

pub struct Neighbours {
    k: usize,
    by_distance: bool,
    by_row: Vec<f64>,
    extents: Vec<Extent>,
}

/// How far a fold's centred, scaled rows reach, squared: in each column, and in all together.
struct Extent {
    columns: Vec<f64>,
    whole: f64,
}

#[derive(Default)]
pub struct Scratch {
    screen: Screen,
    candidates: [Vec<(i32, u32)>; QUERIES],
    rough: Vec<i32>,
    exact: Vec<f64>,
    /// Squared distance, and row.
    nearest: Vec<(f64, u32)>,
    votes: Vec<f64>,
}

impl Neighbours {
    pub fn new(data: &Folds, k: usize, by_distance: bool, crew: &Crew) -> Result<Self> {
        let measure = |fold: &Fold| {
            let (mut norms, mut squares) = (vec![0.0; data.n_rows], vec![0.0; data.n_rows]);
            let widest = |j| {
                let (column, mean, scale) = (data.column(fold, j), fold.mean[j], fold.scale[j]);
                for ((norm, square), &cell) in norms.iter_mut().zip(&mut squares).zip(column.cells)
                {
                    *square = ((column.filled(cell) - mean) * scale).powi(2);
                    *norm += *square;
                }
                largest(&squares)
            };
            Ok(Extent {
                columns: (0..data.n_columns).map(widest).collect(),
                whole: largest(&norms),
            })
        };
        let extents = match data.model_fold(1) {
            0 => vec![measure(&data.folds[0])?],
            _ => data.prepare(crew, measure)?,
        };
        let mut by_row = vec![0.0; data.n_rows * data.n_columns];
        for j in 0..data.n_columns {
            let cells = data.column(&data.folds[0], j).cells;
            by_row
                .chunks_exact_mut(data.n_columns)
                .zip(cells)
                .for_each(|(row, &cell)| row[j] = cell);
        }
        Ok(Self {
            k,
            by_distance,
            by_row,
            extents,
        })
    }

    fn predict_with<S: Simd>(
        &self,
        simd: S,
        trial: &Trial,
        scratch: &mut Scratch,
        out: &mut [f64],
    ) -> Option<()> {
        let (fold, extent) = (
            trial.fold,
            &self.extents[trial.data.model_fold(trial.index)],
        );
        let widest: f64 = trial.columns.iter().map(|&j| extent.columns[j]).sum();
        let longest = widest.min(extent.whole).sqrt();
        let in_range = longest == 0.0 || (1e-100..1e100).contains(&longest);
        (in_range && self.k <= fold.train.len() && fold.classes.len() != 1).then_some(())?;
        simd.run(
            #[inline(always)]
            || {
                scratch.screen.lay_grid(trial, longest);
                for (test, out) in fold.test.chunks(QUERIES).zip(out.chunks_mut(QUERIES)) {
                    trial.crew.check().ok()?;
                    let bounds = scratch.screen.measure(simd, test, self.k);
                    let mut limits = [SKIP; QUERIES];
                    for (lane, &row) in test.iter().enumerate() {
                        if bounds[lane] == 0 && self.find_copies(trial, row, lane, scratch) {
                            out[lane] = self.vote(trial.data, scratch);
                        } else {
                            limits[lane] = scratch.screen.widen(bounds[lane]);
                        }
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
                        out[lane] = self.vote(trial.data, scratch);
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
        let copies = alike.filter(|&other| self.distance(trial, row, other) == 0.0);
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
                    self.distance(trial, row, other)
                },
                other,
            ));
        }
        if nearest.len() > k {
            exact.clear();
            exact.extend(nearest.iter().map(|near| near.0));
            let edge = *exact.select_nth_unstable_by(k - 1, f64::total_cmp).1;
            let (low, high) = (edge * (1.0 - TIE), edge * (1.0 + TIE));
            let mut seats = k - exact.iter().filter(|&&distance| distance < low).count();
            nearest.retain(|&(distance, _)| {
                let seated = (low..=high).contains(&distance) && seats > 0;
                seats -= usize::from(seated);
                seated || distance < low
            });
        }
    }

    /// Differences come before scaling, so an offset such as 1e9 costs no digits.
    fn distance(&self, trial: &Trial, a: u32, b: u32) -> f64 {
        let (fold, width) = (trial.fold, trial.data.n_columns);
        let [a, b] = [a, b].map(|row| &self.by_row[row as usize * width..][..width]);
        let scale = &fold.scale[..width];
        let (fours, rest) = trial.columns.as_chunks::<4>();
        let square = |j: usize| ((a[j] - b[j]) * scale[j]).powi(2);
        let sum = fours
            .iter()
            .map(|j| (square(j[0]) + square(j[1])) + (square(j[2]) + square(j[3])))
            .sum::<f64>()
            + rest.iter().map(|&j| square(j)).sum::<f64>();
        if !sum.is_nan() {
            return sum;
        }
        let filled = |row: &[f64], j| trial.data.column(fold, j).filled(row[j]);
        trial
            .columns
            .iter()
            .map(|&j| ((filled(a, j) - filled(b, j)) * scale[j]).powi(2))
            .sum()
    }

    #[inline(always)]
    fn vote(&self, data: &Folds, scratch: &mut Scratch) -> f64 {
        let Scratch { nearest, votes, .. } = scratch;
        if data.n_classes == 2 && !self.by_distance && data.metric != Metric::RocAuc {
            let second: f64 = nearest.iter().map(|near| data.y[near.1 as usize]).sum();
            return f64::from(2.0 * second > self.k as f64);
        }
        let has_copy = self.by_distance && nearest.iter().any(|near| near.0 == 0.0);
        let ballots = nearest.iter().map(|&(distance, row)| {
            let weight = match self.by_distance {
                false => 1.0,
                true if has_copy => f64::from(distance == 0.0),
                true => distance.sqrt().recip(),
            };
            (weight, data.y[row as usize])
        });
        if data.n_classes <= 2 {
            let (sum, total) =
                ballots.fold((0.0, 0.0), |(sum, total), (w, y)| (sum + w * y, total + w));
            // Shares that are equal but for rounding must tie.
            return match data.metric {
                _ if data.n_classes == 0 => sum / total,
                Metric::RocAuc => (sum / total / TIE).round(),
                _ => f64::from(sum > total * (0.5 + TIE)),
            };
        }
        votes.clear();
        votes.resize(data.n_classes, 0.0);
        ballots.for_each(|(weight, class)| votes[class as usize] += weight);
        let enough = votes.iter().fold(0.0, |a: f64, &b| a.max(b)) * (1.0 - TIE);
        let winners = votes.iter().enumerate().rev();
        winners.fold(
            0,
            |first, (class, &vote)| if vote >= enough { class } else { first },
        ) as f64
    }
}

/// Non-negative floats order as their bits do, and integer comparisons are faster.
fn largest(values: &[f64]) -> f64 {
    f64::from_bits(
        values
            .iter()
            .map(|value| value.to_bits())
            .max()
            .unwrap_or(0),
    )
}

impl Model for Neighbours {
    type Scratch = Scratch;

    fn cost(&self, fold: &Fold, n_columns: usize) -> f64 {
        (fold.test.len() * (500 + fold.train.len() * (n_columns + 8) / 8)) as f64
    }

    fn predict(&self, trial: &Trial, scratch: &mut Scratch, out: &mut [f64]) -> Option<()> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return self.predict_with(avx2, trial, scratch, out);
        }
        self.predict_with(Portable, trial, scratch, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The Python tests hold the kernel that the CPU picks to the reference; this covers the other.
    #[test]
    fn the_portable_screen_finds_the_same_neighbours() {
        let (n_rows, n_columns) = (150, 7);
        let x: Vec<_> = (0..n_rows * n_columns)
            .map(|i| f64::sin(f64::from(i * i)))
            .collect();
        let (fill, scale) = (vec![0.0; 7], vec![1.0; 7]);
        let fold = Fold::new((0..113).collect(), (113..150).collect(), fill, scale);
        let crew = &Crew::new(1, &|| false);
        let y = (0..n_rows).map(f64::from).collect();
        let data = &Folds::new(&x, y, 0, vec![fold], Metric::NegMse, crew).unwrap();
        let model = Neighbours::new(data, 5, false, crew).unwrap();
        let trial = Trial {
            data,
            index: 0,
            fold: &data.folds[0],
            columns: &[0, 2, 3, 5, 6],
            crew,
        };
        let (mut fastest, mut portable) = ([0.0; 37], [1.0; 37]);
        model
            .predict(&trial, &mut Scratch::default(), &mut fastest)
            .unwrap();
        model
            .predict_with(Portable, &trial, &mut Scratch::default(), &mut portable)
            .unwrap();
        assert_eq!(fastest, portable);
    }
}
