//! Rings that step together. Those that settle leave, and the rest close ranks.

use super::automaton::{Automaton, Boundary, Ghost};
use super::kernel::{Frame, Kernel, Lookup, STAY};
use super::lanes::{Column, LANES, LIVE, pack, unpack};
use crate::Result;
use crate::crew::Crew;

/// Steps between looks for settled rings: a look and the moves after it cost about two steps.
pub const LOOK_EVERY: u64 = 16;

/// How many rings to take on together: enough to keep blocks full, few enough for the L2 cache.
pub fn cohort_size(n_cells: usize) -> usize {
    (200_000 / n_cells).clamp(1, 2048).next_multiple_of(LANES)
}

#[derive(Default)]
pub struct Cohort {
    n_cells: usize,
    reach: usize,
    /// Blocks of `width()` columns: a ring's cells between its ghost cells.
    columns: Vec<Column>,
    /// The row that each lane in use came from.
    ids: Vec<u32>,
    /// For each block, the lanes that have just settled.
    leaving: Vec<u32>,
    /// `(gap, mover)`, as lanes counted through all blocks.
    moves: Vec<(usize, usize)>,
}

impl Cohort {
    pub fn load(&mut self, rows: &[u8], n_cells: usize, radius: usize) {
        (self.n_cells, self.reach) = (n_cells, Lookup::reach(radius));
        let (n_rows, width) = (rows.len() / n_cells, self.width());
        self.ids.clear();
        self.ids.extend(0..n_rows as u32);
        self.columns
            .resize(n_rows.div_ceil(LANES) * width, Column::default());
        let blocks = self.columns.chunks_mut(width);
        for (rows, block) in rows.chunks(LANES * n_cells).zip(blocks) {
            pack(rows, &mut block[self.reach..][..n_cells]);
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        (self.n_cells, self.reach) = (other.n_cells, other.reach);
        self.columns.clone_from(&other.columns);
        self.ids.clone_from(&other.ids);
    }

    /// Writes each ring that is still here to the row that it came from.
    pub fn unload(&self, rows: &mut [u8]) {
        for (block, ids) in self.ids.chunks(LANES).enumerate() {
            unpack(self.cells(block), ids.iter().map(|&id| id as usize), rows);
        }
    }

    /// Runs `automaton` to its end. A ring that is seen to be uniform for good leaves, with a call
    /// of `settled(row, final value, step)`. Those that remain are not uniform at the end.
    pub fn advance(
        &mut self,
        automaton: &Automaton,
        look_every: u64,
        crew: &Crew,
        mut settled: impl FnMut(usize, u8, u64),
    ) -> Result<()> {
        let (kernel, frame) = (automaton.backend.0, self.frame(automaton.boundary));
        let mut elapsed = 0;
        self.retire(automaton, elapsed, &mut settled);
        for &(table, steps) in automaton.busy_phases() {
            let rule = Lookup::new(table);
            let end = elapsed + steps;
            while elapsed < end && !self.ids.is_empty() {
                crew.check()?;
                let stride = look_every.min(end - elapsed);
                kernel.step(&rule, &mut self.columns, &frame, stride);
                elapsed += stride;
                self.retire(automaton, elapsed, &mut settled);
            }
        }
        Ok(())
    }

    /// Steps one block by the rule `table`, and gives each ring `span` rows of `history` in turn,
    /// one a step. The last ring may get fewer.
    pub fn record(
        &mut self,
        automaton: &Automaton,
        table: &[u8],
        span: usize,
        history: &mut [u8],
        crew: &Crew,
    ) -> Result<()> {
        let (rule, frame) = (Lookup::new(table), self.frame(automaton.boundary));
        let n_rows = history.len() / self.n_cells;
        for step in 0..span {
            crew.check()?;
            automaton
                .backend
                .0
                .step(&rule, &mut self.columns, &frame, 1);
            unpack(self.cells(0), (step..n_rows).step_by(span), history);
        }
        Ok(())
    }

    /// Sets the ghost cells that are constant, and lists the others.
    fn frame(&mut self, boundary: Boundary) -> Frame {
        let (width, reach) = (self.width(), self.reach);
        let mut echoes = Vec::new();
        for ghost in (0..reach).chain(width - reach..width) {
            match boundary.resolve(ghost as isize - reach as isize, self.n_cells) {
                Ghost::Cell(cell) => echoes.push((ghost, reach + cell)),
                Ghost::Constant(value) => {
                    for block in self.columns.chunks_mut(width) {
                        block[ghost] = Column([value * LIVE; LANES]);
                    }
                }
            }
        }
        Frame {
            width,
            reach,
            echoes,
        }
    }

    fn width(&self) -> usize {
        self.n_cells + 2 * self.reach
    }

    fn cells(&self, block: usize) -> &[Column] {
        &self.columns[block * self.width() + self.reach..][..self.n_cells]
    }

    fn retire(
        &mut self,
        automaton: &Automaton,
        elapsed: u64,
        settled: &mut impl FnMut(usize, u8, u64),
    ) {
        let kernel = automaton.backend.0;
        let fates = [0, 1].map(|value| automaton.fate(value, elapsed, self.n_cells));
        let mut staying = self.ids.len();
        self.leaving.clear();
        for (block, ids) in self.ids.chunks(LANES).enumerate() {
            let cells = self.cells(block);
            let mut leaving = 0;
            for lane in lanes(kernel.uniform(cells) & u32::MAX >> (LANES - ids.len())) {
                if let Some(value) = fates[(cells[0].0[lane] / LIVE) as usize] {
                    settled(ids[lane] as usize, value, elapsed);
                    leaving |= 1 << lane;
                    staying -= 1;
                }
            }
            self.leaving.push(leaving);
        }
        self.close_ranks(kernel, staying);
    }

    /// Fills the gaps among the first `staying` lanes with the rings behind them.
    fn close_ranks(&mut self, kernel: &dyn Kernel, staying: usize) {
        let (width, leaving) = (self.width(), &self.leaving);
        let mut movers =
            (staying..self.ids.len()).filter(|i| leaving[i / LANES] >> (i % LANES) & 1 == 0);
        self.moves.clear();
        for (block, &leaving) in leaving.iter().enumerate() {
            self.moves.extend(
                lanes(leaving)
                    .map(|lane| block * LANES + lane)
                    .zip(&mut movers),
            );
        }
        let blocks = |&(gap, mover): &(usize, usize)| (gap / LANES, mover / LANES);
        for moves in self.moves.chunk_by(|a, b| blocks(a) == blocks(b)) {
            let (to, from) = blocks(&moves[0]);
            let mut route = Column([STAY; LANES]);
            for &(gap, mover) in moves {
                route.0[gap % LANES] = (mover % LANES) as u8;
                self.ids[gap] = self.ids[mover];
            }
            let (front, back) = self.columns.split_at_mut(from * width);
            let source = &mut back[..width];
            if to == from {
                let before = source.to_vec();
                kernel.pull(source, &before, &route);
            } else {
                kernel.pull(&mut front[to * width..][..width], source, &route);
            }
        }
        self.ids.truncate(staying);
        self.columns.truncate(staying.div_ceil(LANES) * width);
    }
}

/// The positions of the set bits.
fn lanes(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lane)
    })
}
