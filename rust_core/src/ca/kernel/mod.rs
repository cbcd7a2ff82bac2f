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

use super::automaton::Ghost;
use super::lanes::{Column, LANES, LIVE};

/// In a route, the lane stays as it is.
pub const STAY: u8 = 0x80;

pub trait Kernel: Sync {
    fn name(&self) -> &'static str;

    /// Steps in place each block of `width` columns, whose ends are ghost cells.
    fn step(
        &self,
        rule: &Lookup,
        blocks: &mut [Column],
        width: usize,
        ghosts: &[Ghost],
        steps: u64,
    );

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

/// Runs `sweep` over every block `steps` times, with the ghost cells refreshed before each.
#[inline(always)]
fn sweep_blocks(
    blocks: &mut [Column],
    width: usize,
    ghosts: &[Ghost],
    steps: u64,
    mut sweep: impl FnMut(&mut [Column]),
) {
    let reach = ghosts.len() / 2;
    // Two blocks take turns: a step cannot begin until the one before it has written its last cell.
    for pair in blocks.chunks_mut(2 * width) {
        for _ in 0..steps {
            for block in pair.chunks_exact_mut(width) {
                let read = |block: &[Column], ghost| match ghost {
                    Ghost::Cell(cell) => block[reach + cell],
                    Ghost::Constant(value) => Column([value * LIVE; LANES]),
                };
                for i in 0..reach {
                    block[i] = read(block, ghosts[i]);
                    block[width - reach + i] = read(block, ghosts[reach + i]);
                }
            }
            for block in pair.chunks_exact_mut(width) {
                sweep(block);
            }
        }
    }
}
