//! The rings that a job begins with: given, or drawn as they are needed.

use std::ops::Range;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::lanes::SPREAD;

#[derive(Clone, Copy)]
pub enum Starts<'a> {
    Given(&'a [u8]),
    /// A stretch of the starts that `draw_fair` gives for `seed`.
    Fair {
        seed: u64,
        first: usize,
        count: usize,
    },
}

impl<'a> Starts<'a> {
    pub fn count(self, n_cells: usize) -> usize {
        match self {
            Self::Given(rows) => rows.len() / n_cells,
            Self::Fair { count, .. } => count,
        }
    }

    pub fn rows<'b>(self, range: Range<usize>, n_cells: usize, buffer: &'b mut Vec<u8>) -> &'b [u8]
    where
        'a: 'b,
    {
        match self {
            Self::Given(rows) => &rows[range.start * n_cells..range.end * n_cells],
            Self::Fair { seed, first, .. } => {
                buffer.resize(range.len() * n_cells, 0);
                draw_fair(seed, first + range.start, n_cells, buffer);
                buffer
            }
        }
    }
}

/// Fills `rows` with starts `first..` of an endless series: every cell a fair coin, and no ring
/// without a majority. Each start has a generator of its own, so threads may draw in any order.
pub fn draw_fair(seed: u64, first: usize, n_cells: usize, rows: &mut [u8]) {
    for (row, index) in rows.chunks_mut(n_cells).zip(first as u64..) {
        let key = SplitMix64::seed_from_u64(index).next_u64() ^ seed;
        let mut rng = SplitMix64::seed_from_u64(key);
        loop {
            // A last word that would run over goes back to overlap the one before it.
            for first in (0..n_cells).step_by(64) {
                let coins = rng.next_u64().to_le_bytes();
                let cells = coins.map(|byte| SPREAD[byte as usize].to_le_bytes());
                match n_cells.checked_sub(64) {
                    Some(last) => {
                        row[first.min(last)..][..64].copy_from_slice(cells.as_flattened())
                    }
                    None => row.copy_from_slice(&cells.as_flattened()[..n_cells]),
                }
            }
            if n_cells % 2 == 1 || majority(row).is_some() {
                break;
            }
        }
    }
}

pub fn majority(ring: &[u8]) -> Option<u8> {
    // Sums that fit a byte vectorise best.
    let sum = |cells: &[u8]| {
        cells
            .iter()
            .fold(0, |sum: u8, &cell| sum.wrapping_add(cell)) as usize
    };
    let live: usize = ring.chunks(255).map(sum).sum();
    (2 * live != ring.len()).then_some((2 * live > ring.len()) as u8)
}
