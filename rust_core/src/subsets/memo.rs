//! The fold scores known so far, whichever backend gave them.

use std::hash::BuildHasher;
use std::sync::Mutex;

use hashbrown::HashTable;
use pulp::bytemuck::cast_slice;
use rustc_hash::FxBuildHasher;

use super::Job;
use crate::Result;

pub struct Memo {
    /// The scores of one job: one for each fold of the draw with most, padded with 0s.
    width: usize,
    ledger: Mutex<Ledger>,
}

/// Each job has a slot, which holds its scores once they are known.
#[derive(Default)]
struct Ledger {
    slots: HashTable<usize>,
    /// End to end, in the slots' order: to allocate each would cost as much as to look it up.
    keys: Vec<u64>,
    known: Vec<bool>,
    scores: Vec<f64>,
}

impl Memo {
    pub fn new(width: usize) -> Self {
        let ledger = Mutex::default();
        Self { width, ledger }
    }

    /// Writes the known scores of `jobs` to `out`, and returns where each unknown one first stands.
    pub fn recall(&self, jobs: &[Job], out: &mut [f64]) -> Vec<usize> {
        let mut ledger = self.ledger.lock().unwrap();
        let slots = ledger.slots(jobs, self.width);
        ledger.read(&slots, self.width, out);
        ledger.unscored(&slots)
    }

    pub fn learn(&self, jobs: &[Job], scores: &[f64]) {
        let mut ledger = self.ledger.lock().unwrap();
        let slots = ledger.slots(jobs, self.width);
        for (slot, scores) in slots.into_iter().zip(scores.chunks(self.width)) {
            ledger.write(slot, scores);
        }
    }

    /// As `recall`, once `score` has tried the unknown jobs; with the count that it did not decline.
    pub fn complete(
        &self,
        jobs: &[Job],
        out: &mut [f64],
        score: impl FnOnce(&[Job], &mut [f64]) -> Result<()>,
    ) -> Result<(usize, Vec<usize>)> {
        let mut ledger = self.ledger.lock().unwrap();
        let slots = ledger.slots(jobs, self.width);
        let new = ledger.unscored(&slots);
        drop(ledger); // `score` may call back into Python
        let mut scores = vec![0.0; new.len() * self.width];
        score(&Vec::from_iter(new.iter().map(|&at| jobs[at])), &mut scores)?;
        let (mut ledger, mut declined) = (self.ledger.lock().unwrap(), Vec::new());
        for (&at, scores) in new.iter().zip(scores.chunks(self.width)) {
            match scores.iter().any(|score| score.is_nan()) {
                true => declined.push(at),
                false => ledger.write(slots[at], scores),
            }
        }
        ledger.read(&slots, self.width, out);
        Ok((new.len() - declined.len(), declined))
    }
}

impl Ledger {
    fn slots(&mut self, jobs: &[Job], width: usize) -> Vec<usize> {
        let slots = jobs.iter().map(|job| self.slot(job)).collect();
        self.known.resize(self.slots.len(), false);
        self.scores.resize(self.slots.len() * width, 0.0);
        slots
    }

    /// All masks have one length, and so all keys do.
    fn slot(&mut self, job: &Job) -> usize {
        let (next, before) = (self.slots.len(), self.keys.len());
        append_key(&mut self.keys, job);
        let length = self.keys.len() - before;
        let key = |&slot: &usize| &self.keys[slot * length..][..length];
        let hash = |slot: &usize| FxBuildHasher.hash_one(key(slot));
        let entry = self
            .slots
            .entry(hash(&next), |slot| key(slot) == key(&next), hash);
        let slot = *entry.or_insert(next).get();
        self.keys.truncate(self.slots.len() * length);
        slot
    }

    fn unscored(&self, slots: &[usize]) -> Vec<usize> {
        let mut places = Vec::from_iter((0..slots.len()).filter(|&at| !self.known[slots[at]]));
        places.sort_by_key(|&at| slots[at]);
        places.dedup_by_key(|at| slots[*at]);
        places
    }

    fn write(&mut self, slot: usize, scores: &[f64]) {
        self.scores[slot * scores.len()..][..scores.len()].copy_from_slice(scores);
        self.known[slot] = true;
    }

    fn read(&self, slots: &[usize], width: usize, out: &mut [f64]) {
        for (&slot, out) in slots.iter().zip(out.chunks_mut(width)) {
            out.copy_from_slice(&self.scores[slot * width..][..width]);
        }
    }
}

fn append_key(keys: &mut Vec<u64>, &Job { mask, draw }: &Job) {
    // Any order of the bits will do, and shifting whole words together is the cheapest.
    let pack = |bits: &[u8; 64]| {
        let words = bits.as_chunks().0.iter();
        words.fold(0, |packed, &word| packed << 1 | u64::from_ne_bytes(word))
    };
    let ((whole, rest), mut padded) = (cast_slice::<_, u8>(mask).as_chunks(), [0; 64]);
    padded[..rest.len()].copy_from_slice(rest);
    keys.extend(whole.iter().map(pack));
    keys.extend([pack(&padded), draw as u64]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mask_and_draw_has_one_slot_of_its_own() {
        let mut ledger = Ledger::default();
        for number in (0..2 << 11).chain(0..2 << 11) {
            let mask = &Vec::from_iter((0..11).map(|bit| number >> bit & 1 == 1));
            let draw = number >> 11;
            assert_eq!(ledger.slots(&[Job { mask, draw }], 1), [number]);
        }
    }

    #[test]
    fn every_bit_of_a_long_mask_counts() {
        let mut ledger = Ledger::default();
        for number in 0..=150 {
            let mask = &Vec::from_iter((0..150).map(|bit| bit == number));
            assert_eq!(ledger.slots(&[Job { mask, draw: 0 }], 1), [number]);
        }
    }

    #[test]
    fn a_job_is_asked_for_once_a_batch_until_it_is_known() {
        let (memo, mut out) = (Memo::new(2), [0.0; 8]);
        let jobs = [&[true], &[false], &[true], &[false]].map(|mask| Job { mask, draw: 0 });
        assert_eq!(memo.recall(&jobs, &mut out), [0, 1]);
        let decline_the_second = |_: &[Job], scores: &mut [f64]| {
            scores.copy_from_slice(&[1.0, 2.0, 3.0, f64::NAN]);
            Ok(())
        };
        let outcome = memo.complete(&jobs, &mut out, decline_the_second);
        assert_eq!(outcome, Ok((1, vec![1])));
        memo.learn(&jobs[1..2], &[4.0, f64::NAN]);
        assert!(memo.recall(&jobs, &mut out).is_empty());
        assert_eq!(out[4..7], [1.0, 2.0, 4.0]);
    }
}
