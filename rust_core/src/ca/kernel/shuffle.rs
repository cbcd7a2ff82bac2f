//! The byte-shuffle kernel, written once over a small vector trait. See `lookup` for the idea.

use std::array::from_fn;
use std::mem::take;

use super::Frame;
use super::lookup::{Lookup, Nibbles};
use crate::ca::lanes::Column;

/// 32 bytes. Implementations are private to the kernel that has checked for their instructions.
pub trait Vector: Copy {
    type Table: Copy;

    fn load(column: &Column) -> Self;
    fn store(self) -> Column;
    fn table(entries: &Nibbles) -> Self::Table;
    fn empty_window() -> Self;
    /// Drops the window's leftmost cell and adds `cell` on the right.
    fn push(self, cell: Self) -> Self;
    fn look_up(self, table: Self::Table) -> Self;
    /// `LIVE` where the two share a bit. With `NARROW`, they never share the top one.
    fn overlap<const NARROW: bool>(self, other: Self) -> Self;
    /// `live` in the lanes where this cell is live, `dead` in the others.
    fn choose(self, dead: Self, live: Self) -> Self;
}

#[inline(always)]
pub fn step<V: Vector>(rule: &Lookup, blocks: &mut [Column], frame: &Frame, steps: u64) {
    match rule.table.len() {
        8 => Tables::<V, 1, 1, false>::new(rule).step(blocks, frame, steps),
        512 => Tables::<V, 4, 4, false>::new(rule).step(blocks, frame, steps),
        2048 => Tables::<V, 5, 16, false>::new(rule).step(blocks, frame, steps),
        _ if rule.narrow => Tables::<V, 3, 1, true>::new(rule).step(blocks, frame, steps),
        _ => Tables::<V, 3, 1, false>::new(rule).step(blocks, frame, steps),
    }
}

/// A `Lookup` in registers.
struct Tables<V: Vector, const REACH: usize, const CHOICES: usize, const NARROW: bool> {
    rows: [V::Table; CHOICES],
    masks: V::Table,
}

/// The last three windows, oldest first.
type Windows<V> = [V; 3];

impl<V: Vector, const REACH: usize, const CHOICES: usize, const NARROW: bool>
    Tables<V, REACH, CHOICES, NARROW>
{
    #[inline(always)]
    fn new(rule: &Lookup) -> Self {
        Self {
            rows: from_fn(|choice| V::table(&rule.rows[choice])),
            masks: V::table(&rule.masks),
        }
    }

    #[inline(always)]
    fn step(&self, blocks: &mut [Column], frame: &Frame, steps: u64) {
        // Two blocks at once: each window waits for the one before it, which leaves units idle.
        let together = if CHOICES == 1 { 2 } else { 1 }; // as the registers allow
        for pair in blocks.chunks_mut(together * frame.width) {
            let (first, second) = pair.split_at_mut(frame.width);
            for _ in 0..steps {
                frame.refresh_ghosts(first);
                if second.is_empty() {
                    self.sweep([first]);
                } else {
                    frame.refresh_ghosts(second);
                    self.sweep([first, second]);
                }
            }
        }
    }

    /// In place is safe: a cell has entered the windows before it is overwritten.
    #[inline(always)]
    fn sweep<const N: usize>(&self, mut blocks: [&mut [Column]; N]) {
        let mut windows = [[V::empty_window(); 3]; N];
        let mut left = blocks[0].len() - 2 * REACH;
        for (block, windows) in blocks.iter_mut().zip(&mut windows) {
            for cell in &block[..2 * REACH.min(3)] {
                *windows = [windows[1], windows[2], windows[2].push(V::load(cell))];
            }
            *block = &mut take(block)[REACH..][..left + REACH];
        }
        // By a multiple of three, so that the windows rotate without moves.
        while left >= 6 {
            self.advance::<N, 6>(&mut blocks, &mut windows);
            left -= 6;
        }
        for _ in 0..left {
            self.advance::<N, 1>(&mut blocks, &mut windows);
        }
    }

    /// Writes the first `COUNT` cells of each block, and moves past them.
    #[inline(always)]
    fn advance<const N: usize, const COUNT: usize>(
        &self,
        blocks: &mut [&mut [Column]; N],
        windows: &mut [Windows<V>; N],
    ) {
        // Slices of a known length, so that the loop needs no checks.
        let near = blocks.each_mut().map(|block| &mut block[..COUNT + REACH]);
        for i in 0..COUNT {
            for n in 0..N {
                near[n][i] = self.next_cell(&near[n][i..], &mut windows[n]).store();
            }
        }
        for block in blocks {
            *block = &mut take(block)[COUNT..];
        }
    }

    #[inline(always)]
    fn next_cell(&self, cells: &[Column], windows: &mut Windows<V>) -> V {
        let newest = 2 * REACH.min(3) - REACH;
        let (left, right) = (windows[0], windows[2].push(V::load(&cells[newest])));
        *windows = [windows[1], windows[2], right];
        if REACH == 1 {
            return right.look_up(self.rows[0]);
        }
        let mut rows = [left; CHOICES];
        for (row, &table) in rows.iter_mut().zip(&self.rows) {
            *row = left.look_up(table);
        }
        for level in (0..REACH - newest).rev() {
            let cell = V::load(&cells[newest + 1 + level]);
            for choice in 0..1 << level {
                rows[choice] = cell.choose(rows[2 * choice], rows[2 * choice + 1]);
            }
        }
        rows[0].overlap::<NARROW>(right.look_up(self.masks))
    }
}
