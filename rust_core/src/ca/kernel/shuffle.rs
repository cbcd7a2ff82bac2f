//! The byte-shuffle kernel, written once over a small vector trait. See `lookup` for the idea.

use std::array::from_fn;

use super::lookup::{Lookup, Nibbles};
use super::sweep_blocks;
use crate::ca::automaton::Ghost;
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
pub fn step<V: Vector>(
    rule: &Lookup,
    blocks: &mut [Column],
    width: usize,
    ghosts: &[Ghost],
    steps: u64,
) {
    macro_rules! sweep_with {
        ($sweep:expr, $choices:literal) => {{
            let rows: [_; $choices] = from_fn(|choice| V::table(&rule.rows[choice]));
            let masks = V::table(&rule.masks);
            sweep_blocks(
                blocks,
                width,
                ghosts,
                steps,
                #[inline(always)]
                |block| $sweep(&rows, masks, block),
            )
        }};
    }
    match rule.table.len() {
        8 => sweep_with!(sweep_three::<V>, 1),
        512 => sweep_with!(sweep::<V, 4, false>, 4),
        2048 => sweep_with!(sweep::<V, 16, false>, 16),
        _ if rule.narrow => sweep_with!(sweep::<V, 1, true>, 1),
        _ => sweep_with!(sweep::<V, 1, false>, 1),
    }
}

/// Radius 1: the whole neighbourhood fits one window.
#[inline(always)]
fn sweep_three<V: Vector>(rows: &[V::Table; 1], _: V::Table, block: &mut [Column]) {
    let mut window = V::empty_window()
        .push(V::load(&block[0]))
        .push(V::load(&block[1]));
    for i in 2..block.len() {
        window = window.push(V::load(&block[i]));
        block[i - 1] = window.look_up(rows[0]).store();
    }
}

/// In place is safe: a cell has entered the windows before it is overwritten.
#[inline(always)]
fn sweep<V: Vector, const CHOICES: usize, const NARROW: bool>(
    rows: &[V::Table; CHOICES],
    masks: V::Table,
    block: &mut [Column],
) {
    let extra = CHOICES.ilog2() as usize;
    let reach = 3 + extra / 2;
    // The last three windows, oldest first.
    let mut windows = [V::empty_window(); 3];
    for cell in &block[..6] {
        windows = [windows[1], windows[2], windows[2].push(V::load(cell))];
    }
    // The cells begin at the one that is written.
    macro_rules! advance {
        ($cells:expr) => {{
            let cells: &mut [Column] = $cells;
            let right = windows[2].push(V::load(&cells[6 - reach]));
            let mut row = [windows[0]; CHOICES];
            for choice in 0..CHOICES {
                row[choice] = windows[0].look_up(rows[choice]);
            }
            for level in (0..extra).rev() {
                let cell = V::load(&cells[7 - reach + level]);
                for choice in 0..1 << level {
                    row[choice] = cell.choose(row[2 * choice], row[2 * choice + 1]);
                }
            }
            cells[0] = row[0].overlap::<NARROW>(right.look_up(masks)).store();
            windows = [windows[1], windows[2], right];
        }};
    }
    // Unrolled by a multiple of three, so that the windows rotate without moves.
    const UNROLL: usize = 12;
    let mut rest = &mut block[reach..];
    while rest.len() >= UNROLL + reach {
        for i in 0..UNROLL {
            advance!(&mut rest[i..]);
        }
        rest = &mut rest[UNROLL..];
    }
    while rest.len() > reach {
        advance!(rest);
        rest = &mut rest[1..];
    }
}
