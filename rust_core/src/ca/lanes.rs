//! The layout that kernels work on: one byte lane a ring, one column a cell.

pub const LANES: usize = 32;
/// A cell that holds 1. Averaging it into a four-cell window shifts the window by one cell.
pub const LIVE: u8 = 16;

/// The same cell of 32 rings, each 0 or `LIVE`.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Column(pub [u8; LANES]);

/// Byte `i` of entry `bits` is bit `i` of `bits`.
pub static SPREAD: [u64; 256] = {
    let mut table = [0; 256];
    let mut bits = 1;
    while bits < 256 {
        table[bits] = table[bits >> 1] << 8 | (bits & 1) as u64;
        bits += 1;
    }
    table
};

/// Bit `i` is the low bit of byte `i`: the inverse of `SPREAD`.
pub fn gather(bytes: u64) -> u8 {
    ((bytes & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Transposes up to 32 rows into columns, eight cells of eight rows at a time.
pub fn pack(rows: &[u8], columns: &mut [Column]) {
    let n_cells = columns.len();
    // Reading on into the next row is harmless, and spares the loop a slow tail.
    let mut bits = vec![0; n_cells.next_multiple_of(32)];
    for (group, first) in (0..rows.len())
        .step_by(8 * n_cells)
        .take(LANES / 8)
        .enumerate()
    {
        bits.fill(0);
        for row in (first..rows.len()).step_by(n_cells).take(8).rev() {
            for (bits, cell) in bits.iter_mut().zip(&rows[row..]) {
                *bits = *bits << 1 | cell;
            }
        }
        for (column, &bits) in columns.iter_mut().zip(&bits) {
            let lanes = SPREAD[bits as usize] * LIVE as u64;
            column.0.as_chunks_mut().0[group] = lanes.to_le_bytes();
        }
    }
}

/// Writes each lane in turn to the next of `places` in `rows`: the inverse of `pack`.
pub fn unpack(columns: &[Column], places: impl Iterator<Item = usize>, rows: &mut [u8]) {
    let n_cells = columns.len();
    let mut bits = vec![0; n_cells];
    for (lane, place) in places.enumerate() {
        if lane % 8 == 0 {
            for (bits, column) in bits.iter_mut().zip(columns) {
                *bits = gather(u64::from_le_bytes(column.0.as_chunks().0[lane / 8]) / LIVE as u64);
            }
        }
        let bit = 1 << (lane % 8);
        for (cell, bits) in rows[place * n_cells..].iter_mut().zip(&bits) {
            *cell = (bits & bit != 0) as u8;
        }
    }
}
