//! Squared distances on a 16-bit integer grid, from 16 test rows to every training row.
//!
//! Rounding moves each coordinate by at most half a step, so a distance on the grid is within
//! `sqrt(columns)` steps of the true one. That bound says which rows might be neighbours.

use crate::subsets::Trial;
use crate::subsets::folds::ROW_BLOCK;

pub const QUERIES: usize = 16;
/// The longest row, in steps. Four times its square must fit an `i32`, rounding included.
const REACH: f64 = 20_000.0;
/// Training rows whose sums are kept in registers together.
const ROWS: usize = 4;

type Lanes = [i32; QUERIES];

/// The two operations that compilers do not vectorise on their own.
pub trait Simd: Copy {
    type Sums: Copy;
    const ZERO: Self::Sums;

    fn run<T>(self, job: impl FnOnce() -> T) -> T;
    /// Each `i32` is a pair of `i16`s: adds each query's dot product with `pair`.
    fn add_dots(self, sums: Self::Sums, queries: &Lanes, pair: i32) -> Self::Sums;
    fn lanes(self, sums: Self::Sums) -> Lanes;
    /// One bit for each lane that exceeds its limit.
    fn above(self, values: &Lanes, limits: &Lanes) -> u16;
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Simd for Portable {
    type Sums = Lanes;
    const ZERO: Lanes = [0; QUERIES];

    fn run<T>(self, job: impl FnOnce() -> T) -> T {
        job()
    }

    #[inline(always)]
    fn add_dots(self, sums: Lanes, queries: &Lanes, pair: i32) -> Lanes {
        std::array::from_fn(|i| sums[i] + dot(queries[i], pair))
    }

    #[inline(always)]
    fn lanes(self, sums: Lanes) -> Lanes {
        sums
    }

    #[inline(always)]
    fn above(self, values: &Lanes, limits: &Lanes) -> u16 {
        (0..QUERIES).fold(0, |bits, i| bits | u16::from(values[i] > limits[i]) << i)
    }
}

#[cfg(target_arch = "x86_64")]
impl Simd for pulp::x86::V3 {
    type Sums = [std::arch::x86_64::__m256i; 2];
    const ZERO: Self::Sums = pulp::cast!([0i32; QUERIES]);

    #[inline(always)]
    fn run<T>(self, job: impl FnOnce() -> T) -> T {
        self.vectorize(job)
    }

    #[inline(always)]
    fn add_dots(self, sums: Self::Sums, queries: &Lanes, pair: i32) -> Self::Sums {
        let ([low, high], pair): (Self::Sums, _) =
            (pulp::cast(*queries), self.avx._mm256_set1_epi32(pair));
        let avx2 = self.avx2;
        [
            avx2._mm256_add_epi32(sums[0], avx2._mm256_madd_epi16(low, pair)),
            avx2._mm256_add_epi32(sums[1], avx2._mm256_madd_epi16(high, pair)),
        ]
    }

    #[inline(always)]
    fn lanes(self, sums: Self::Sums) -> Lanes {
        pulp::cast(sums)
    }

    #[inline(always)]
    fn above(self, values: &Lanes, limits: &Lanes) -> u16 {
        let (values, limits): (Self::Sums, Self::Sums) = (pulp::cast(*values), pulp::cast(*limits));
        let low = pulp::cast(self.avx2._mm256_cmpgt_epi32(values[0], limits[0]));
        let high = pulp::cast(self.avx2._mm256_cmpgt_epi32(values[1], limits[1]));
        (self.avx._mm256_movemask_ps(low) | self.avx._mm256_movemask_ps(high) << 8) as u16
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
    n_pairs: usize,
    /// Twice the bound on a distance's error, in steps.
    slack: f64,
    /// `[block of rows][pair of columns][row]`, with one spare block.
    grid: Vec<i32>,
    norms: Vec<i32>,
    queries: Vec<Line>,
    /// For each training row, its squared distance from each query.
    distances: Vec<Line>,
    minima: Vec<Line>,
    hits: Vec<(u32, u16)>,
}

impl Screen {
    /// Rounds every row. `longest` bounds their lengths, once centred and scaled.
    #[inline(always)]
    pub fn lay_grid(&mut self, trial: &Trial, longest: f64) {
        let (data, fold) = (trial.data, trial.fold);
        let n_blocks = data.n_rows.div_ceil(ROW_BLOCK);
        self.n_pairs = trial.columns.len().div_ceil(2);
        self.slack = 2.001 * (trial.columns.len() as f64).sqrt();
        self.grid
            .resize((n_blocks + 1) * self.n_pairs * ROW_BLOCK, 0);
        self.norms.clear();
        self.norms.resize(n_blocks * ROW_BLOCK, 0);
        let per_step = if longest > 0.0 { REACH / longest } else { 0.0 };
        for (pair, columns) in trial.columns.chunks(2).enumerate() {
            let (j, k) = (columns[0], columns[columns.len() - 1]);
            let (a, b) = (data.column(fold, j), data.column(fold, k));
            let (mean_a, unit_a) = (fold.mean[j], fold.scale[j] * per_step);
            let (mean_b, unit_b) = (
                fold.mean[k],
                if j == k {
                    0.0
                } else {
                    fold.scale[k] * per_step
                },
            );
            let grid = self.grid.as_chunks_mut::<ROW_BLOCK>().0[pair..].iter_mut();
            let cells = a
                .cells
                .as_chunks::<ROW_BLOCK>()
                .0
                .iter()
                .zip(b.cells.as_chunks::<ROW_BLOCK>().0);
            let norms = self.norms.as_chunks_mut::<ROW_BLOCK>().0;
            for ((out, (cells_a, cells_b)), norms) in
                grid.step_by(self.n_pairs).zip(cells).zip(norms)
            {
                let mut pairs = [0; ROW_BLOCK];
                for i in 0..ROW_BLOCK {
                    let low = round((a.filled(cells_a[i]) - mean_a) * unit_a);
                    let high = round((b.filled(cells_b[i]) - mean_b) * unit_b);
                    pairs[i] = (low & 0xffff | high << 16) as i32;
                }
                let mut sums = *norms;
                for i in 0..ROW_BLOCK {
                    sums[i] += dot(pairs[i], pairs[i]);
                }
                (*out, *norms) = (pairs, sums);
            }
        }
    }

    /// Measures from the rows `test` to the rows `train`, and returns for each query a distance
    /// that at least `k` training rows are within.
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, test: &[u32], train: &[u32], k: usize) -> Lanes {
        let length = self.n_pairs * ROW_BLOCK;
        let cells = |row: u32| {
            let (block, lane) = (row as usize / ROW_BLOCK, row as usize % ROW_BLOCK);
            &self.grid[block * length + lane..][..length]
                .as_chunks::<ROW_BLOCK>()
                .0[..self.n_pairs]
        };
        let mut own_norms = [0; QUERIES];
        self.queries.clear();
        self.queries.resize(self.n_pairs, Line::default());
        for (lane, &row) in test.iter().enumerate() {
            own_norms[lane] = self.norms[row as usize];
            for (queries, pair) in self.queries.iter_mut().zip(cells(row)) {
                queries.0[lane] = pair[0];
            }
        }
        // The k-th least of many groups' minima is seldom far above the k-th least distance.
        let n_groups = (4 * k).next_power_of_two();
        self.minima.clear();
        self.minima.resize(n_groups, Line([i32::MAX; QUERIES]));
        self.distances.resize(train.len(), Line::default());
        let queries = &self.queries[..self.n_pairs];
        for (chunk, (rows, out)) in train
            .chunks(ROWS)
            .zip(self.distances.chunks_mut(ROWS))
            .enumerate()
        {
            let row = |i: usize| cells(rows[i.min(rows.len() - 1)]);
            let cells = [row(0), row(1), row(2), row(3)];
            let mut sums = [S::ZERO; ROWS];
            for (pair, queries) in queries.iter().enumerate() {
                for i in 0..ROWS {
                    sums[i] = simd.add_dots(sums[i], &queries.0, cells[i][pair][0]);
                }
            }
            let minima = &mut self.minima[chunk * ROWS & (n_groups - 1)..][..ROWS];
            for i in 0..ROWS {
                if i < rows.len() {
                    let (dots, norm) = (simd.lanes(sums[i]), self.norms[rows[i] as usize]);
                    let (mut distances, mut least) = ([0; QUERIES], minima[i].0);
                    for lane in 0..QUERIES {
                        distances[lane] = own_norms[lane] + norm - 2 * dots[lane];
                        least[lane] = least[lane].min(distances[lane]);
                    }
                    (out[i].0, minima[i].0) = (distances, least);
                }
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
        self.minima[k - 1].0
    }

    /// The farthest on the grid that a row can be, and truly be as near as one at `distance`.
    #[inline(always)]
    pub fn widen(&self, distance: i32) -> i32 {
        ((distance as f64).sqrt() + self.slack).powi(2) as i32
    }

    /// The places, among the training rows, of those that share the query's grid point.
    pub fn coinciding(&self, lane: usize) -> impl Iterator<Item = usize> {
        (0..self.distances.len()).filter(move |&place| self.distances[place].0[lane] == 0)
    }

    /// Lists for each query the `(distance, place)` of the training rows within its limit, in order.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        limits: &Lanes,
        lists: &mut [Vec<(i32, u32)>; QUERIES],
    ) {
        self.hits.resize(self.distances.len(), (0, 0));
        let mut count = 0;
        for (place, distances) in self.distances.iter().enumerate() {
            let within = !simd.above(&distances.0, limits);
            self.hits[count] = (place as u32, within);
            count += usize::from(within != 0);
        }
        lists.iter_mut().for_each(Vec::clear);
        for &(place, mut within) in &self.hits[..count] {
            while within != 0 {
                let lane = within.trailing_zeros() as usize;
                lists[lane].push((self.distances[place as usize].0[lane], place));
                within &= within - 1;
            }
        }
    }
}

/// The nearest integer, in the low bits. Unlike a cast, this vectorises.
#[inline(always)]
fn round(value: f64) -> u64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits()
}
