//! The verdicts of the two built-in tasks.

use super::automaton::Automaton;
use super::cohort::{Cohort, LOOK_EVERY, cohort_size};
use super::lanes::LANES;
use super::run::{needs_tiles, run};
use super::starts::{Starts, majority};
use crate::crew::Crew;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Density,
    Sync,
}

impl Task {
    /// Whether a ring that ends all 0, or all 1, goes on as the task demands.
    fn accepts(self, automaton: &Automaton, n_cells: usize) -> [bool; 2] {
        let once_more = automaton.encore(1);
        let next = [0, 1].map(|value| once_more.fate(value, 0, n_cells));
        match self {
            Self::Density => [next[0] == Some(0), next[1] == Some(1)],
            Self::Sync => [next == [Some(1), Some(0)]; 2],
        }
    }

    /// For each start, the value that it must end with, if the task names one.
    fn answers(self, rows: &[u8], n_cells: usize, first: usize) -> Result<Vec<Option<u8>>> {
        let answer = |(ring, index)| match (self, majority(ring)) {
            (Self::Sync, _) => Ok(None),
            (Self::Density, None) => Err(Error::Invalid(format!(
                "states[{index}] has as many 0s as 1s; the density task needs a majority"
            ))),
            (Self::Density, value) => Ok(value),
        };
        rows.chunks(n_cells).zip(first..).map(answer).collect()
    }
}

/// The chunk of starts that a thread has at hand, kept while it goes through the rules.
#[derive(Default)]
struct Bench {
    first: Option<usize>,
    drawn: Vec<u8>,
    answers: Vec<Option<u8>>,
    packed: Cohort,
    cohort: Cohort,
}

/// Calls `record(automaton, first start, verdicts)` for every automaton and chunk of starts.
/// The automata share one radius.
pub fn judge(
    automata: &[Automaton],
    task: Task,
    starts: Starts,
    n_cells: usize,
    crew: &Crew,
    record: impl Fn(usize, usize, &[bool]) + Sync,
) -> Result<()> {
    let count = starts.count(n_cells);
    let tiled = needs_tiles(count, n_cells);
    let shares = crew.threads().div_ceil(automata.len().max(1));
    let share = count.div_ceil(shares).max(1).next_multiple_of(LANES);
    let size = if tiled {
        1
    } else {
        share.min(cohort_size(n_cells))
    };
    let items = (0..count.div_ceil(size) * automata.len())
        .map(|item| (item / automata.len() * size, item % automata.len()));
    let work = |bench: &mut Bench, (first, index): (usize, usize)| {
        let (automaton, range) = (&automata[index], first..count.min(first + size));
        let mut finals = Vec::new();
        if tiled || bench.first != Some(first) {
            let rows = starts.rows(range.clone(), n_cells, &mut bench.drawn);
            bench.answers = task.answers(rows, n_cells, first)?;
            bench.first = Some(first);
            if tiled {
                finals.resize(n_cells, 0);
                run(
                    &automata[index..=index],
                    rows,
                    n_cells,
                    &mut finals,
                    None,
                    crew,
                )?;
            } else {
                bench.packed.load(rows, n_cells, automaton.radius());
            }
        }
        let accepts = task.accepts(automaton, n_cells);
        let mut verdicts = vec![false; range.len()];
        let mut ends_uniform = |row: usize, value: u8, _| {
            let right = bench.answers[row].is_none_or(|answer| answer == value);
            verdicts[row] = accepts[value as usize] & right;
        };
        if tiled {
            if finals.iter().all(|&cell| cell == finals[0]) {
                ends_uniform(0, finals[0], 0);
            }
        } else if accepts != [false; 2] {
            match automata.len() {
                1 => std::mem::swap(&mut bench.cohort, &mut bench.packed),
                _ => bench.cohort.copy_from(&bench.packed),
            }
            bench
                .cohort
                .advance(automaton, LOOK_EVERY, crew, ends_uniform)?;
        }
        record(index, first, &verdicts);
        Ok(())
    };
    // Tiles already keep every thread busy.
    let cost = automata
        .iter()
        .map(|a| a.cost(n_cells) * count as f64)
        .sum();
    crew.for_each(if tiled { 0.0 } else { cost }, items, work)
}
