//! Plain table lookups, for processors with no byte shuffle that we use.

use super::{Frame, Kernel, Lookup, STAY};
use crate::ca::lanes::{Column, LANES, LIVE};

pub struct Portable;

impl Kernel for Portable {
    fn name(&self) -> &'static str {
        "portable"
    }

    fn step(&self, rule: &Lookup, blocks: &mut [Column], frame: &Frame, steps: u64) {
        let radius = rule.table.len().ilog2() as usize / 2;
        let unread = frame.reach - radius;
        // Repeated to the largest size, so that older cells in an index do no harm.
        let table: [u8; 2048] =
            std::array::from_fn(|i| rule.table[i & (rule.table.len() - 1)] * LIVE);
        let sweep = |block: &mut [Column]| {
            frame.refresh_ghosts(block);
            let block = &mut block[unread..frame.width - unread];
            let mut indices = [0u16; LANES];
            for i in 0..block.len() {
                for (index, cell) in indices.iter_mut().zip(block[i].0) {
                    *index = *index << 1 | (cell / LIVE) as u16;
                }
                if i >= 2 * radius {
                    for (cell, index) in block[i - radius].0.iter_mut().zip(&indices) {
                        *cell = table[*index as usize % table.len()];
                    }
                }
            }
        };
        for block in blocks.chunks_mut(frame.width) {
            (0..steps).for_each(|_| sweep(block));
        }
    }

    fn uniform(&self, cells: &[Column]) -> u32 {
        let mut differs = [0; LANES];
        for cell in cells {
            for (lane, differs) in differs.iter_mut().enumerate() {
                *differs |= cell.0[lane] ^ cells[0].0[lane];
            }
        }
        (0..LANES).fold(0, |lanes, i| lanes | ((differs[i] == 0) as u32) << i)
    }

    fn pull(&self, target: &mut [Column], source: &[Column], route: &Column) {
        for (lane, &from) in route
            .0
            .iter()
            .enumerate()
            .filter(|(_, from)| **from != STAY)
        {
            for (target, source) in target.iter_mut().zip(source) {
                target.0[lane] = source.0[from as usize];
            }
        }
    }
}
