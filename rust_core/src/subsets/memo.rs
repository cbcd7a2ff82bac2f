//! The fold scores known so far, whichever backend gave them.

use std::collections::HashMap;

use pulp::bytemuck::cast_slice;

/// Each pair of a mask and a draw has a slot, which holds `width` scores once they are known.
#[derive(Default)]
pub struct Memo {
    width: usize,
    slots: HashMap<Box<[u8]>, usize>,
    known: Vec<bool>,
    scores: Vec<f64>,
}

impl Memo {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            ..Self::default()
        }
    }

    pub fn slot(&mut self, mask: &[bool], draw: usize) -> usize {
        let next = self.slots.len();
        let slot = *self.slots.entry(key(mask, draw)).or_insert(next);
        self.known.resize(self.slots.len(), false);
        self.scores.resize(self.slots.len() * self.width, 0.0);
        slot
    }

    /// For each of `slots` that is empty, the first place where it stands.
    pub fn unscored(&self, slots: &[usize]) -> Vec<usize> {
        let mut places = Vec::from_iter((0..slots.len()).filter(|&at| !self.known[slots[at]]));
        places.sort_by_key(|&at| slots[at]);
        places.dedup_by_key(|at| slots[*at]);
        places
    }

    pub fn learn(&mut self, slots: &[usize], scores: &[f64]) {
        for (&slot, scores) in slots.iter().zip(scores.chunks(self.width)) {
            self.scores[slot * self.width..][..self.width].copy_from_slice(scores);
            self.known[slot] = true;
        }
    }

    pub fn recall(&self, slots: &[usize], out: &mut [f64]) {
        for (&slot, out) in slots.iter().zip(out.chunks_mut(self.width)) {
            out.copy_from_slice(&self.scores[slot * self.width..][..self.width]);
        }
    }
}

fn key(mask: &[bool], draw: usize) -> Box<[u8]> {
    // The product gathers the low bits of eight bytes in the top one.
    let pack = |bits: &[u8; 8]| {
        (u64::from_le_bytes(*bits).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (whole, rest) = cast_slice::<_, u8>(mask).as_chunks();
    let mut key = Vec::with_capacity(whole.len() + 1 + size_of::<usize>());
    key.extend(whole.iter().map(pack));
    key.push(rest.iter().fold(0, |byte, bit| byte << 1 | bit));
    key.extend(draw.to_le_bytes());
    key.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mask_and_draw_has_one_slot_of_its_own() {
        let mut memo = Memo::new(1);
        for number in (0..2 << 11).chain(0..2 << 11) {
            let mask = Vec::from_iter((0..11).map(|bit| number >> bit & 1 == 1));
            assert_eq!(memo.slot(&mask, number >> 11), number);
        }
    }

    #[test]
    fn a_slot_is_asked_for_once_a_batch_until_it_is_filled() {
        let mut memo = Memo::new(2);
        let slots = [true, false, true].map(|bit| memo.slot(&[bit], 0));
        assert_eq!(memo.unscored(&slots), [0, 1]);
        memo.learn(&slots[..1], &[0.5, f64::NAN]);
        assert_eq!(memo.unscored(&slots), [1]);
    }
}
