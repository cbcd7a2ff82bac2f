//! A rule table, recast as 16-entry tables that a byte shuffle can read.
//!
//! Seven cells are two windows of four that share the middle cell. The left window picks a byte
//! from `rows`, the right one a byte from `masks`, and the new cell is 1 if they share a bit.
//! Cells beyond the seventh choose among several `rows`. A window's leftmost cell is its low bit.

use std::array::from_fn;

use crate::ca::lanes::{LIVE, gather};

pub type Nibbles = [u8; 16];

pub struct Lookup<'a> {
    pub table: &'a [u8],
    pub rows: [Nibbles; 16],
    pub masks: Nibbles,
    /// No entry uses its top bit, which saves AVX2 one instruction in six.
    pub narrow: bool,
}

impl<'a> Lookup<'a> {
    /// The cells on each side that a kernel reads. Radius 2 runs as a radius 3 that ignores two.
    pub fn reach(radius: usize) -> usize {
        if radius == 1 { 1 } else { radius.max(3) }
    }

    pub fn new(table: &'a [u8]) -> Self {
        let mut lookup = Self {
            table,
            rows: [[0; 16]; 16],
            masks: from_fn(|window| 1 << (mirror(window) & 7)),
            narrow: false,
        };
        match table.len() {
            8 => lookup.rows[0] = from_fn(|window| table[mirror(window) & 7] * LIVE),
            32 => lookup.rows[0] = rows(|cells| table[cells >> 1 & 31]),
            128 => {
                let eights = table.as_chunks().0;
                lookup.rows[0] =
                    from_fn(|window| gather(u64::from_le_bytes(eights[mirror(window)])));
            }
            size => {
                let choices = size / 128;
                for choice in 0..choices {
                    lookup.rows[choice] = rows(|cells| table[cells * choices + choice]);
                }
            }
        }
        if matches!(table.len(), 32 | 128) {
            lookup.try_narrowing();
        }
        lookup
    }

    /// For each value of the middle cell the rule is an 8 x 8 matrix of bits. Seven bits are
    /// enough if one of its rows or columns is a union of others, as in most rules.
    fn try_narrowing(&mut self) {
        let (mut rows, mut masks) = (self.rows[0], self.masks);
        for middle in 0..2 {
            let by_row: [u8; 8] = from_fn(|left| self.rows[0][left | middle << 3]);
            let flipped = || factor(transpose(by_row)).map(|(columns, rows)| (rows, columns));
            let Some((left, right)) = factor(by_row).or_else(flipped) else {
                return;
            };
            for i in 0..8 {
                rows[i | middle << 3] = left[i];
                masks[i << 1 | middle] = right[mirror(i << 1)];
            }
        }
        (self.rows[0], self.masks, self.narrow) = (rows, masks, true);
    }
}

/// Seven-bit `(a, b)` such that `a[i] & b[j] != 0` just where bit `j` of `lines[i]` is set.
fn factor(lines: [u8; 8]) -> Option<([u8; 8], [u8; 8])> {
    let parts = |i: usize| bits(|j| j != i && lines[j] & !lines[i] == 0);
    let union = |parts: u8| (0..8).fold(0, |all, j| all | (lines[j] * (parts >> j & 1)));
    let spare = (0..8).find(|&i| union(parts(i)) == lines[i])?;
    // The last line takes over the spare one's bit.
    let squeeze = |set: u8| set & !(1 << spare) & 0x7f | (set >> 7) << spare & 0x7f;
    let a = from_fn(|i| squeeze(if i == spare { parts(i) } else { 1 << i }));
    Some((a, transpose(lines).map(squeeze)))
}

fn transpose(lines: [u8; 8]) -> [u8; 8] {
    from_fn(|bit| gather(u64::from_le_bytes(lines) >> bit))
}

fn rows(output: impl Fn(usize) -> u8) -> Nibbles {
    from_fn(|window| bits(|right| output(mirror(window) << 3 | right) != 0))
}

fn bits(is_set: impl Fn(usize) -> bool) -> u8 {
    (0..8).fold(0, |byte, i| byte | (is_set(i) as u8) << i)
}

/// A window in the rule table's order: the leftmost cell highest.
fn mirror(window: usize) -> usize {
    ((window as u8).reverse_bits() >> 4) as usize
}
