//! Squared distances in `f64`, for the close calls.

use crate::subsets::Trial;
use crate::subsets::table::filled;

const LANES: usize = 4;
/// The most blocks that are kept: 32 MB.
const ROOM: usize = 1 << 20;

type Block = [f64; LANES];

/// Rows cut down to a subset's columns when first needed, since in a wide table the cells that
/// a subset holds lie far apart.
#[derive(Default)]
pub struct Exact {
    columns: Vec<usize>,
    table: usize,
    fill: Vec<Block>,
    scale: Vec<Block>,
    blocks: Vec<Block>,
    /// For each row of the table, where it ends in `blocks`; 0 if it is not there.
    ends: Vec<u32>,
}

impl Exact {
    pub fn begin(&mut self, trial: &Trial) {
        let table = std::ptr::from_ref(trial.table).addr();
        if (self.table, &*self.columns) != (table, trial.columns) {
            self.table = table;
            trial.columns.clone_into(&mut self.columns);
            self.forget(trial);
        }
        self.fill.clear();
        self.scale.clear();
        append(&mut self.fill, &trial.fold.fill, trial.columns);
        append(&mut self.scale, &trial.fold.scale, trial.columns);
    }

    fn forget(&mut self, trial: &Trial) {
        self.blocks.clear();
        self.ends.clear();
        self.ends.resize(trial.table.n_rows, 0);
    }

    /// Differences come before scaling, so an offset such as 1e9 costs no digits.
    #[inline(always)]
    pub fn distance(&mut self, trial: &Trial, a: u32, b: u32) -> f64 {
        if self.blocks.len() > ROOM {
            self.forget(trial);
        }
        let (a, b, n) = (self.fetch(trial, a), self.fetch(trial, b), self.scale.len());
        let cells = self.blocks[a - n..a].iter().zip(&self.blocks[b - n..b]);
        let mut sums = [0.0; LANES];
        if trial.table.gappy.is_empty() {
            for ((a, b), scale) in cells.zip(&self.scale) {
                sums = std::array::from_fn(|i| sums[i] + ((a[i] - b[i]) * scale[i]).powi(2));
            }
        } else {
            for (((a, b), scale), fill) in cells.zip(&self.scale).zip(&self.fill) {
                let gap = |i: usize| filled(a[i], fill[i]) - filled(b[i], fill[i]);
                sums = std::array::from_fn(|i| sums[i] + (gap(i) * scale[i]).powi(2));
            }
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }

    #[inline(always)]
    fn fetch(&mut self, trial: &Trial, row: u32) -> usize {
        if self.ends[row as usize] == 0 {
            append(&mut self.blocks, trial.table.row(row), trial.columns);
            self.ends[row as usize] = self.blocks.len() as u32;
        }
        self.ends[row as usize] as usize
    }
}

/// Adds the `columns` of `cells`, padded with 0s.
fn append(blocks: &mut Vec<Block>, cells: &[f64], columns: &[usize]) {
    let (whole, rest) = columns.as_chunks::<LANES>();
    blocks.extend(whole.iter().map(|block| block.map(|j| cells[j])));
    if !rest.is_empty() {
        blocks.push(std::array::from_fn(|i| {
            rest.get(i).map_or(0.0, |&j| cells[j])
        }));
    }
}
