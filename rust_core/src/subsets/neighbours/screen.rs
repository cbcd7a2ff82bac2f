//! Squared distances on a 16-bit integer grid, from 16 test rows to every training row.
//!
//! Rounding moves each coordinate by at most half a step, so a distance on the grid is within
//! `sqrt(columns)` steps of the true one. That bound says which rows might be neighbours.

use pulp::cast;

use crate::subsets::Trial;
use crate::subsets::table::{Column, ROW_BLOCK};

pub const QUERIES: usize = 16;
pub const SKIP: i32 = -4;
/// The longest row, in steps. Four times its square must fit an `i32`, rounding included.
const REACH: f64 = 21_000.0;
/// Training rows whose sums are kept in registers together.
const ROWS: usize = 4;

pub type Lanes = [i32; QUERIES];

/// The two operations that compilers do not vectorise on their own.
pub trait Simd: Copy {
    type Sums: pulp::bytemuck::Pod;

    fn run<T>(self, job: impl FnOnce() -> T) -> T;
    /// Each `i32` is a pair of `i16`s: subtracts each query's dot product with `pair`.
    fn subtract_dots(self, sums: Self::Sums, queries: &Lanes, pair: i32) -> Self::Sums;
    /// For each lane below its limit, bit `4 * (lane % 8) + 2 * (lane / 8)`.
    fn below(self, values: &Lanes, limits: &Lanes) -> u32;
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Simd for Portable {
    type Sums = Lanes;

    fn run<T>(self, job: impl FnOnce() -> T) -> T {
        job()
    }

    #[inline(always)]
    fn subtract_dots(self, sums: Lanes, queries: &Lanes, pair: i32) -> Lanes {
        std::array::from_fn(|i| sums[i] - dot(queries[i], pair))
    }

    #[inline(always)]
    fn below(self, values: &Lanes, limits: &Lanes) -> u32 {
        (0..QUERIES).fold(0, |bits, i| {
            bits | u32::from(values[i] < limits[i]) << (4 * (i % 8) + 2 * (i / 8))
        })
    }
}

#[cfg(target_arch = "x86_64")]
impl Simd for pulp::x86::V3 {
    type Sums = [std::arch::x86_64::__m256i; 2];

    #[inline(always)]
    fn run<T>(self, job: impl FnOnce() -> T) -> T {
        self.vectorize(job)
    }

    #[inline(always)]
    fn subtract_dots(self, sums: Self::Sums, queries: &Lanes, pair: i32) -> Self::Sums {
        let ([low, high], pair): (Self::Sums, _) =
            (cast(*queries), self.avx._mm256_set1_epi32(pair));
        let avx2 = self.avx2;
        [
            avx2._mm256_sub_epi32(sums[0], avx2._mm256_madd_epi16(low, pair)),
            avx2._mm256_sub_epi32(sums[1], avx2._mm256_madd_epi16(high, pair)),
        ]
    }

    #[inline(always)]
    fn below(self, values: &Lanes, limits: &Lanes) -> u32 {
        let (values, limits): (Self::Sums, Self::Sums) = (cast(*values), cast(*limits));
        let low = self.avx2._mm256_cmpgt_epi32(limits[0], values[0]);
        let high = self.avx2._mm256_cmpgt_epi32(limits[1], values[1]);
        let both = self.avx2._mm256_blend_epi16::<0xaa>(low, high);
        self.avx2._mm256_movemask_epi8(both) as u32 & 0x5555_5555
    }
}

#[inline(always)]
fn dot(a: i32, b: i32) -> i32 {
    (a as i16 as i32) * (b as i16 as i32) + (a >> 16) * (b >> 16)
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line(Lanes);

#[derive(Default)]
pub struct Screen {
    /// The key of the trials that can use the grid as it is.
    laid_for: Option<(usize, usize)>,
    n_pairs: usize,
    /// Twice the bound on a distance's error, in steps.
    slack: f64,
    /// `[block of rows][pair of columns][row]`, with one spare block.
    grid: Vec<i32>,
    pairs: Vec<i32>,
    norms: Vec<i32>,
    /// Each training row's place in the grid and half its norm, padded with rows too far to count.
    train: Vec<(usize, i32)>,
    queries: Vec<Line>,
    query_norms: Lanes,
    /// For each training row and query: half their squared distance, less half the query's norm.
    scores: Vec<Line>,
    minima: Vec<Line>,
    hits: Vec<u32>,
    n_hits: usize,
}

impl Screen {
    /// Rounds every row. `longest` bounds their lengths, once centred and scaled.
    #[inline(always)]
    pub fn lay_grid(&mut self, trial: &Trial, longest: f64) {
        if self.laid_for.replace(trial.key) != Some(trial.key) {
            self.round_rows(trial, longest);
        }
        let (n_pairs, norms, train) = (self.n_pairs, &self.norms, &trial.fold.train);
        self.train.clear();
        self.train.extend(
            train
                .iter()
                .map(|&row| (place(row, n_pairs), norms[row as usize] / 2)),
        );
        self.train
            .resize(train.len().next_multiple_of(ROWS), (0, 3 << 29));
        self.scores.resize(self.train.len(), Line::default());
    }

    #[inline(always)]
    fn round_rows(&mut self, trial: &Trial, longest: f64) {
        let (table, fold) = (trial.table, trial.twin);
        let n_rows = table.n_rows.next_multiple_of(ROW_BLOCK);
        self.n_pairs = trial.columns.len().div_ceil(2);
        // The last step allows for halving the norms.
        self.slack = 2.0 * ((trial.columns.len() as f64).sqrt() + 1.0);
        self.grid.resize((n_rows + ROW_BLOCK) * self.n_pairs, 0);
        self.pairs.resize(n_rows, 0);
        self.norms.clear();
        self.norms.resize(n_rows, 0);
        let per_step = if longest > 0.0 { REACH / longest } else { 0.0 };
        for (pair, columns) in trial.columns.chunks(2).enumerate() {
            let (j, k) = (columns[0], columns[columns.len() - 1]);
            let a = (
                fold.column(table, j),
                fold.mean[j],
                fold.scale[j] * per_step,
            );
            let b = (
                fold.column(table, k),
                fold.mean[k],
                fold.scale[k] * per_step * f64::from(j != k),
            );
            round_pair(a, b, &mut self.pairs, &mut self.norms);
            let blocks = self.grid.as_chunks_mut::<ROW_BLOCK>().0;
            for (block, pairs) in self.pairs.as_chunks().0.iter().enumerate() {
                blocks[block * self.n_pairs + pair] = *pairs;
            }
        }
    }

    /// Measures from the rows `test` to the training rows, and returns for each query a squared
    /// distance that at least `k` of them are within.
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, test: &[u32], k: usize) -> Lanes {
        let (grid, n_pairs) = (&self.grid[..], self.n_pairs);
        let cells = |place: usize| &grid[place..].as_chunks::<ROW_BLOCK>().0[..n_pairs];
        self.queries.resize(n_pairs, Line::default());
        for (quarter, norms) in self
            .query_norms
            .as_chunks_mut::<4>()
            .0
            .iter_mut()
            .enumerate()
        {
            let rows = [0, 1, 2, 3].map(|i| test[(4 * quarter + i).min(test.len() - 1)]);
            *norms = rows.map(|row| self.norms[row as usize]);
            let [a, b, c, d] = rows.map(|row| cells(place(row, n_pairs)));
            for (pair, queries) in self.queries[..n_pairs].iter_mut().enumerate() {
                queries.0.as_chunks_mut().0[quarter] =
                    [a[pair][0], b[pair][0], c[pair][0], d[pair][0]];
            }
        }
        // The k-th least of many groups' minima is seldom far above the k-th least score.
        let n_groups = (4 * k).next_power_of_two();
        self.minima.clear();
        self.minima.resize(n_groups, Line([i32::MAX; QUERIES]));
        let (queries, minima) = (
            &self.queries[..n_pairs],
            self.minima.as_chunks_mut::<ROWS>().0,
        );
        let chunks = self
            .train
            .as_chunks::<ROWS>()
            .0
            .iter()
            .zip(self.scores.as_chunks_mut::<ROWS>().0);
        for (chunk, (rows, scores)) in chunks.enumerate() {
            let mut sums: [S::Sums; ROWS] = [cast([0; QUERIES]); ROWS];
            let mut row_cells = [cells(0); ROWS];
            for i in 0..ROWS {
                (row_cells[i], sums[i]) = (cells(rows[i].0), cast([rows[i].1; QUERIES]));
            }
            for pair in 0..n_pairs {
                for i in 0..ROWS {
                    sums[i] = simd.subtract_dots(sums[i], &queries[pair].0, row_cells[i][pair][0]);
                }
            }
            let minima = &mut minima[chunk & (n_groups / ROWS - 1)];
            for i in 0..ROWS {
                let (sums, mut least): (Lanes, _) = (cast(sums[i]), minima[i].0);
                for lane in 0..QUERIES {
                    least[lane] = least[lane].min(sums[lane]);
                }
                (scores[i].0, minima[i].0) = (sums, least);
            }
        }
        // Insertion sort in every lane at once, keeping only the first k.
        for next in 1..n_groups {
            let mut carried = self.minima[next].0;
            for kept in &mut self.minima[..next.min(k)] {
                let old = kept.0;
                for lane in 0..QUERIES {
                    kept.0[lane] = old[lane].min(carried[lane]);
                    carried[lane] = old[lane].max(carried[lane]);
                }
            }
            self.minima[next].0 = carried;
        }
        std::array::from_fn(|lane| self.distance(&self.minima[k - 1], lane))
    }

    #[inline(always)]
    fn distance(&self, scores: &Line, lane: usize) -> i32 {
        (2 * scores.0[lane] + self.query_norms[lane]).max(0)
    }

    /// The farthest on the grid that a row can be, and truly be as near as one at `distance`.
    #[inline(always)]
    pub fn widen(&self, distance: i32) -> i32 {
        round(((distance as f64).sqrt() + self.slack).powi(2) + 1.0) as i32
    }

    /// The places, among the training rows, of those that share the query's grid point.
    pub fn coinciding(&self, lane: usize) -> impl Iterator<Item = usize> {
        let at_zero = -self.query_norms[lane] >> 1;
        (0..self.scores.len()).filter(move |&place| self.scores[place].0[lane] <= at_zero)
    }

    /// `limits` on distances, as scores that a row must be below.
    #[inline(always)]
    fn bars(&self, limits: &Lanes) -> Lanes {
        std::array::from_fn(|lane| ((limits[lane] - self.query_norms[lane]) >> 1) + 1)
    }

    /// Keeps the training rows that are within some query's limit. None is within `SKIP`.
    #[inline(always)]
    pub fn shortlist<S: Simd>(&mut self, simd: S, limits: &Lanes) {
        self.hits.resize(self.scores.len(), 0);
        let (bars, hits, mut count) = (self.bars(limits), &mut self.hits[..], 0);
        for (place, scores) in self.scores.iter().enumerate() {
            hits[count] = place as u32;
            count += usize::from(simd.below(&scores.0, &bars) != 0);
        }
        self.n_hits = count;
    }

    /// For each query, the shortlisted rows within its limit: all, and those of its class.
    #[inline(always)]
    pub fn count(
        &self,
        limits: &Lanes,
        classes: &Lanes,
        class_at: impl Fn(u32) -> i32,
    ) -> [Lanes; 2] {
        let (bars, mut all, mut alike) = (self.bars(limits), [0; QUERIES], [0; QUERIES]);
        for &place in &self.hits[..self.n_hits] {
            let (scores, class) = (self.scores[place as usize].0, class_at(place));
            for lane in 0..QUERIES {
                let within = scores[lane] < bars[lane];
                all[lane] += i32::from(within);
                alike[lane] += i32::from(within & (classes[lane] == class));
            }
        }
        [all, alike]
    }

    /// Lists for each query the `(distance, place)` of the shortlisted rows within its limit, in
    /// order.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, limits: &Lanes, lists: &mut [Vec<(i32, u32)>; QUERIES]) {
        let bars = self.bars(limits);
        lists.iter_mut().for_each(Vec::clear);
        for &place in &self.hits[..self.n_hits] {
            let scores = &self.scores[place as usize];
            let mut within = simd.below(&scores.0, &bars);
            while within != 0 {
                let bit = within.trailing_zeros() as usize;
                let lane = bit / 4 + bit % 4 / 2 * 8;
                lists[lane].push((self.distance(scores, lane), place));
                within &= within - 1;
            }
        }
    }
}

#[inline(always)]
fn place(row: u32, n_pairs: usize) -> usize {
    row as usize / ROW_BLOCK * n_pairs * ROW_BLOCK + row as usize % ROW_BLOCK
}

/// A column, its mean, and its factor.
type Axis<'a> = (Column<'a>, f64, f64);

#[inline(always)]
fn round_pair(a: Axis, b: Axis, pairs: &mut [i32], norms: &mut [i32]) {
    let on_grid =
        |(column, mean, unit): Axis, cell| round((column.filled(cell) - mean) * unit) as i32;
    for ((pair, &x), &y) in pairs.iter_mut().zip(a.0.cells).zip(b.0.cells) {
        *pair = on_grid(a, x) & 0xffff | on_grid(b, y) << 16;
    }
    for (norm, &pair) in norms.iter_mut().zip(&*pairs) {
        *norm += dot(pair, pair);
    }
}

/// The nearest integer, in the low bits. Unlike a cast, this vectorises.
#[inline(always)]
fn round(value: f64) -> u64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits()
}
