//! The rows that a draw of folds uses, laid out both ways, and sums over them.

use super::vectorised;

/// Columns are padded to a multiple of this many rows, so that loops need no tail.
pub const ROW_BLOCK: usize = 8;

/// A user's data, borrowed for as long as it takes to copy the rows that are needed.
pub struct Source<'a> {
    /// `[row][column]`
    pub cells: &'a [f64],
    /// Class numbers from 0, or values.
    pub y: &'a [f64],
    /// Each row's place in the order that breaks ties.
    pub ranks: &'a [usize],
}

#[derive(Default)]
pub struct Table {
    /// As the source numbers them.
    pub rows: Vec<usize>,
    pub n_rows: usize,
    pub n_columns: usize,
    pub y: Vec<f64>,
    /// The columns with missing cells.
    pub gappy: Vec<usize>,
    by_row: Vec<f64>,
    by_column: Vec<f64>,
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
        filled(cell, self.fill)
    }

    #[inline(always)]
    pub fn at(self, row: u32) -> f64 {
        self.filled(self.cells[row as usize])
    }
}

#[inline(always)]
pub fn filled(cell: f64, fill: f64) -> f64 {
    if cell.is_nan() { fill } else { cell }
}

/// Room for `len` cells, with anything in them.
fn sized(mut spare: Vec<f64>, len: usize) -> Vec<f64> {
    if spare.len() < len {
        drop(spare);
        return vec![0.0; len];
    }
    spare.truncate(len);
    spare
}

impl Table {
    /// A table of `rows`, in this one's memory.
    pub fn refill(self, source: &Source, rows: &[usize]) -> Self {
        let (n_rows, n_columns) = (rows.len(), source.cells.len() / source.y.len());
        let stride = n_rows.next_multiple_of(ROW_BLOCK);
        let mut by_row = sized(self.by_row, n_rows * n_columns);
        let mut by_column = sized(self.by_column, stride * n_columns);
        for (cells, row) in by_row.chunks_exact_mut(n_columns).zip(rows) {
            cells.copy_from_slice(&source.cells[row * n_columns..][..n_columns]);
        }
        let mut has_gaps = vec![false; n_columns];
        for first in (0..stride).step_by(ROW_BLOCK) {
            let block: [_; ROW_BLOCK] =
                std::array::from_fn(|i| &by_row[(first + i) % n_rows * n_columns..][..n_columns]);
            for (j, column) in by_column.chunks_exact_mut(stride).enumerate() {
                let cells: [_; ROW_BLOCK] = std::array::from_fn(|i| block[i][j]);
                has_gaps[j] |= cells.iter().fold(false, |any, cell| any | cell.is_nan());
                column[first..][..ROW_BLOCK].copy_from_slice(&cells);
            }
        }
        Self {
            rows: rows.to_vec(),
            n_rows,
            n_columns,
            y: rows.iter().map(|&row| source.y[row]).collect(),
            gappy: (0..n_columns).filter(|&j| has_gaps[j]).collect(),
            by_row,
            by_column,
        }
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[f64] {
        &self.by_row[row as usize * self.n_columns..][..self.n_columns]
    }

    #[inline(always)]
    pub fn column(&self, fill: &[f64], column: usize) -> Column<'_> {
        let stride = self.n_rows.next_multiple_of(ROW_BLOCK);
        Column {
            cells: &self.by_column[column * stride..][..stride],
            fill: fill[column],
        }
    }

    /// For each column, folds `step(total, deviation, place in rows)` over its cells, from 0.
    #[inline(always)]
    pub fn fold_deviations(
        &self,
        rows: &[u32],
        fill: &[f64],
        centres: &[f64],
        step: impl Fn(f64, f64, usize) -> f64,
    ) -> Vec<f64> {
        let mut totals = vec![0.0; self.n_columns];
        vectorised(
            #[inline(always)]
            || {
                for (place, &row) in rows.iter().enumerate() {
                    let cells = self.row(row).iter().zip(fill).zip(centres);
                    for (total, ((&cell, &fill), centre)) in totals.iter_mut().zip(cells) {
                        *total = step(*total, filled(cell, fill) - centre, place);
                    }
                }
            },
        );
        totals
    }

    /// Exact for a constant column, whose deviations are then exactly 0.
    pub fn means(&self, rows: &[u32], fill: &[f64]) -> Vec<f64> {
        let first = self.row(rows[0]).iter().zip(fill);
        let first: Vec<_> = first.map(|(&cell, &fill)| filled(cell, fill)).collect();
        let mut means = self.fold_deviations(rows, fill, &first, |sum, d, _| sum + d);
        for (mean, first) in means.iter_mut().zip(first) {
            *mean = first + *mean / rows.len() as f64;
        }
        means
    }

    pub fn squares_about(&self, rows: &[u32], fill: &[f64], centres: &[f64]) -> Vec<f64> {
        self.fold_deviations(rows, fill, centres, |sum, d, _| sum + d * d)
    }
}
