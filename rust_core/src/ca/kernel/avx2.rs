//! The shuffle kernel on AVX2.
//!
//! Everything here may assume AVX2: `Avx2` and `Ymm` are private, `detect` is the only source of
//! the first, and only its methods use the second.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::lookup::{Lookup, Nibbles};
use super::shuffle::{self, Vector};
use super::{Frame, Kernel};
use crate::ca::lanes::{Column, LIVE};

pub fn detect() -> Option<&'static dyn Kernel> {
    is_x86_feature_detected!("avx2").then_some(&Avx2)
}

struct Avx2;

impl Kernel for Avx2 {
    fn name(&self) -> &'static str {
        "avx2"
    }

    fn step(&self, rule: &Lookup, blocks: &mut [Column], frame: &Frame, steps: u64) {
        // SAFETY: `self` came from `detect`, so the CPU has AVX2.
        unsafe { step(rule, blocks, frame, steps) }
    }

    fn uniform(&self, cells: &[Column]) -> u32 {
        // SAFETY: `self` came from `detect`, so the CPU has AVX2.
        unsafe { uniform(cells) }
    }

    fn pull(&self, target: &mut [Column], source: &[Column], route: &Column) {
        // SAFETY: `self` came from `detect`, so the CPU has AVX2.
        unsafe { pull(target, source, route) }
    }
}

#[target_feature(enable = "avx2")]
fn step(rule: &Lookup, blocks: &mut [Column], frame: &Frame, steps: u64) {
    shuffle::step::<Ymm>(rule, blocks, frame, steps);
}

#[target_feature(enable = "avx2")]
fn uniform(cells: &[Column]) -> u32 {
    let first = Ymm::load(&cells[0]).0;
    let (mut any, mut all) = (first, first);
    let mut lanes = 0;
    for run in cells.chunks(32) {
        for cell in run {
            any = _mm256_or_si256(any, Ymm::load(cell).0);
            all = _mm256_and_si256(all, Ymm::load(cell).0);
        }
        lanes = _mm256_movemask_epi8(_mm256_cmpeq_epi8(any, all));
        if lanes == 0 {
            break;
        }
    }
    lanes as u32
}

#[target_feature(enable = "avx2")]
fn pull(target: &mut [Column], source: &[Column], route: &Column) {
    // A shuffle reads within one half of a vector, so each half of the source gets its own.
    let stay = Ymm::load(route).0;
    let is_high = _mm256_cmpgt_epi8(stay, _mm256_set1_epi8(15));
    let from_low = _mm256_or_si256(stay, is_high);
    let from_high = _mm256_or_si256(stay, _mm256_cmpeq_epi8(is_high, _mm256_setzero_si256()));
    for (target, source) in target.iter_mut().zip(source) {
        let source = Ymm::load(source).0;
        let low = _mm256_shuffle_epi8(_mm256_permute4x64_epi64::<0x44>(source), from_low);
        let high = _mm256_shuffle_epi8(_mm256_permute4x64_epi64::<0xee>(source), from_high);
        let moved = _mm256_or_si256(low, high);
        *target = Ymm(_mm256_blendv_epi8(moved, Ymm::load(target).0, stay)).store();
    }
}

/// `_mm256_avg_epu8`, out of the optimiser's sight: it widens chains of averages to 16 bits,
/// which makes the kernel three times slower.
#[inline]
#[target_feature(enable = "avx2")]
fn average(a: __m256i, b: __m256i) -> __m256i {
    let mut average = _mm256_avg_epu8(a, b);
    // SAFETY: the block is empty.
    unsafe {
        asm!("/* {} */", inout(ymm_reg) average, options(pure, nomem, nostack, preserves_flags))
    };
    average
}

#[derive(Clone, Copy)]
struct Ymm(__m256i);

/// The average instruction rounds up, so a window is kept one above its value, in 1..=16.
impl Vector for Ymm {
    type Table = Self;

    #[inline(always)]
    fn load(column: &Column) -> Self {
        // SAFETY: both are 32 bytes, and any bits are valid for either.
        Self(unsafe { transmute::<Column, __m256i>(*column) })
    }

    #[inline(always)]
    fn store(self) -> Column {
        // SAFETY: both are 32 bytes, and any bits are valid for either.
        unsafe { transmute::<__m256i, Column>(self.0) }
    }

    #[inline(always)]
    fn table(entries: &Nibbles) -> Self {
        Self::load(&Column(std::array::from_fn(|i| entries[(i + 15) % 16])))
    }

    #[inline(always)]
    fn empty_window() -> Self {
        Self::load(&Column([1; 32]))
    }

    #[inline(always)]
    fn push(self, cell: Self) -> Self {
        // SAFETY: a `Ymm` exists only where the CPU has AVX2.
        Self(unsafe { average(self.0, cell.0) })
    }

    #[inline(always)]
    fn look_up(self, table: Self) -> Self {
        // SAFETY: a `Ymm` exists only where the CPU has AVX2.
        Self(unsafe { _mm256_shuffle_epi8(table.0, self.0) })
    }

    #[inline(always)]
    fn overlap<const NARROW: bool>(self, other: Self) -> Self {
        // SAFETY: a `Ymm` exists only where the CPU has AVX2.
        Self(unsafe {
            let shared = _mm256_and_si256(self.0, other.0);
            let live = _mm256_set1_epi8(LIVE as i8);
            match NARROW {
                true => _mm256_sign_epi8(live, shared),
                false => {
                    _mm256_andnot_si256(_mm256_cmpeq_epi8(shared, _mm256_setzero_si256()), live)
                }
            }
        })
    }

    #[inline(always)]
    fn choose(self, dead: Self, live: Self) -> Self {
        // SAFETY: a `Ymm` exists only where the CPU has AVX2.
        Self(unsafe { _mm256_blendv_epi8(dead.0, live.0, _mm256_slli_epi16::<3>(self.0)) })
    }
}
