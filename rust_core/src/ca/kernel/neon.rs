//! The shuffle kernel on NEON, which every 64-bit Arm processor has.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::lookup::{Lookup, Nibbles};
use super::portable::Portable;
use super::shuffle::{self, Vector};
use super::{Frame, Kernel};
use crate::ca::lanes::{Column, LIVE};

pub struct Neon;

impl Kernel for Neon {
    fn name(&self) -> &'static str {
        "neon"
    }

    fn step(&self, rule: &Lookup, blocks: &mut [Column], frame: &Frame, steps: u64) {
        shuffle::step::<Pair>(rule, blocks, frame, steps);
    }

    fn uniform(&self, cells: &[Column]) -> u32 {
        Portable.uniform(cells)
    }

    fn pull(&self, target: &mut [Column], source: &[Column], route: &Column) {
        let route = Pair::load(route);
        for (target, source) in target.iter_mut().zip(source) {
            let Pair(low, high) = Pair::load(source);
            // SAFETY: NEON is part of the target.
            let fill = |kept, route| unsafe { vqtbx2q_u8(kept, uint8x16x2_t(low, high), route) };
            *target = Pair::load(target).zip(route, fill).store();
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Pair(uint8x16_t, uint8x16_t);

impl Pair {
    #[inline(always)]
    fn zip(self, other: Self, join: impl Fn(uint8x16_t, uint8x16_t) -> uint8x16_t) -> Self {
        Self(join(self.0, other.0), join(self.1, other.1))
    }
}

impl Vector for Pair {
    type Table = uint8x16_t;

    #[inline(always)]
    fn load(column: &Column) -> Self {
        // SAFETY: both are 32 bytes, and any bits are valid for either.
        unsafe { transmute::<Column, Self>(*column) }
    }

    #[inline(always)]
    fn store(self) -> Column {
        // SAFETY: both are 32 bytes, and any bits are valid for either.
        unsafe { transmute::<Self, Column>(self) }
    }

    #[inline(always)]
    fn table(entries: &Nibbles) -> uint8x16_t {
        // SAFETY: both are 16 bytes, and any bits are valid for either.
        unsafe { transmute::<Nibbles, uint8x16_t>(*entries) }
    }

    #[inline(always)]
    fn empty_window() -> Self {
        Self::load(&Column::default())
    }

    #[inline(always)]
    fn push(self, cell: Self) -> Self {
        // SAFETY: NEON is part of the target.
        self.zip(cell, |window, cell| unsafe { vhaddq_u8(window, cell) })
    }

    #[inline(always)]
    fn look_up(self, table: uint8x16_t) -> Self {
        // SAFETY: NEON is part of the target.
        unsafe { Self(vqtbl1q_u8(table, self.0), vqtbl1q_u8(table, self.1)) }
    }

    #[inline(always)]
    fn overlap<const NARROW: bool>(self, other: Self) -> Self {
        // SAFETY: NEON is part of the target.
        self.zip(other, |a, b| unsafe {
            vandq_u8(vtstq_u8(a, b), vdupq_n_u8(LIVE))
        })
    }

    #[inline(always)]
    fn choose(self, dead: Self, live: Self) -> Self {
        // SAFETY: NEON is part of the target.
        let pick = |cell, dead, live| unsafe { vbslq_u8(vtstq_u8(cell, cell), live, dead) };
        Self(pick(self.0, dead.0, live.0), pick(self.1, dead.1, live.1))
    }
}
