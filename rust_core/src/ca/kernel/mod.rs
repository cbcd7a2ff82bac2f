//! The three things that are done to a block of 32 rings, on each instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod lookup;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod shuffle;

pub use lookup::Lookup;

use super::lanes::Column;

/// In a route, the lane stays as it is.
pub const STAY: u8 = 0x80;

pub trait Kernel: Sync {
    fn name(&self) -> &'static str;

    /// Steps each block in place.
    fn step(&self, rule: &Lookup, blocks: &mut [Column], frame: &Frame, steps: u64);

    /// One bit for each lane whose cells are all equal.
    fn uniform(&self, cells: &[Column]) -> u32;

    /// Copies lane `route[i]` of `source` into lane `i` of `target`.
    fn pull(&self, target: &mut [Column], source: &[Column], route: &Column);
}

/// A kernel that this CPU can run.
#[derive(Clone, Copy)]
pub struct Backend(pub(super) &'static dyn Kernel);

impl Backend {
    /// Fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kernels: [Option<&dyn Kernel>; _] = [
            #[cfg(target_arch = "x86_64")]
            avx2::detect(),
            #[cfg(target_arch = "aarch64")]
            Some(&neon::Neon),
            Some(&portable::Portable),
        ];
        kernels.into_iter().flatten().map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

/// How a ring lies in a block: `width` columns, of which `reach` at each end are ghost cells.
pub struct Frame {
    pub width: usize,
    pub reach: usize,
    /// `(ghost, cell)`: the columns that are copied before each step. Other ghosts never change.
    pub echoes: Vec<(usize, usize)>,
}

impl Frame {
    #[inline(always)]
    fn refresh_ghosts(&self, block: &mut [Column]) {
        for &(ghost, cell) in &self.echoes {
            block[ghost] = block[cell];
        }
    }
}
