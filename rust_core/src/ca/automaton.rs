//! What is stepped: rules in sequence, and what lies beyond the ends of the ring.

use super::kernel::Backend;

#[derive(Clone, Copy, Debug)]
pub enum Boundary {
    Periodic,
    Fixed(u8),
    /// Mirrored about the end cells: cell -1 is cell 1.
    Reflecting,
}

/// Where the value of a cell beyond the ends comes from.
#[derive(Clone, Copy)]
pub enum Ghost {
    Cell(usize),
    Constant(u8),
}

impl Boundary {
    pub fn resolve(self, position: isize, n_cells: usize) -> Ghost {
        let n = n_cells as isize;
        match self {
            _ if (0..n).contains(&position) => Ghost::Cell(position as usize),
            Self::Periodic => Ghost::Cell(position.rem_euclid(n) as usize),
            Self::Fixed(value) => Ghost::Constant(value),
            Self::Reflecting => {
                let period = (2 * n - 2).max(1);
                let folded = position.rem_euclid(period);
                Ghost::Cell(folded.min(period - folded) as usize)
            }
        }
    }
}

/// A rule, and the steps that it runs for.
pub type Phase<'a> = (&'a [u8], u64);

/// Rules of one radius, each running for its own number of steps.
#[derive(Clone)]
pub struct Automaton<'a> {
    phases: Vec<Phase<'a>>,
    pub boundary: Boundary,
    pub backend: Backend,
}

impl<'a> Automaton<'a> {
    /// Tables hold 0 or 1 for each neighbourhood, whose leftmost cell is the highest bit.
    pub fn new(phases: Vec<Phase<'a>>, boundary: Boundary, backend: Backend) -> Self {
        let size = phases[0].0.len();
        assert!([8, 32, 128, 512, 2048].contains(&size));
        assert!(phases.iter().all(|(table, _)| table.len() == size));
        Self {
            phases,
            boundary,
            backend,
        }
    }

    pub fn radius(&self) -> usize {
        self.phases[0].0.len().ilog2() as usize / 2
    }

    pub fn steps(&self) -> u64 {
        self.phases.iter().map(|(_, steps)| steps).sum()
    }

    /// Roughly the vector instructions that it takes to step `cells` cells to the end.
    pub fn cost(&self, cells: usize) -> f64 {
        cells as f64 * (self.steps() as f64 + 8.0) / 4.0
    }

    pub fn busy_phases(&self) -> impl Iterator<Item = &Phase<'a>> {
        self.phases.iter().filter(|(_, steps)| *steps > 0)
    }

    /// The part of the run that starts after `from` steps and takes at most `steps`.
    pub fn slice(&self, from: u64, steps: u64) -> Self {
        let mut part = self.clone();
        let mut begin = 0;
        for (_, length) in &mut part.phases {
            let end = begin + *length;
            *length = end.min(from + steps).saturating_sub(begin.max(from));
            begin = end;
        }
        part
    }

    /// The last rule alone, for `steps` steps.
    pub fn encore(&self, steps: u64) -> Self {
        self.with_only(self.phases[self.phases.len() - 1].0, steps)
    }

    /// The same boundary and kernel, with one rule.
    pub fn with_only(&self, table: &'a [u8], steps: u64) -> Self {
        Self::new(vec![(table, steps)], self.boundary, self.backend)
    }

    /// The value that a ring ends with if all its cells hold `value` after `elapsed` steps, or
    /// `None` if it does not stay uniform. Early exit rests on this alone.
    pub fn fate(&self, mut value: u8, elapsed: u64, n_cells: usize) -> Option<u8> {
        let mut end = 0;
        for &(table, steps) in &self.phases {
            end += steps;
            let left = steps.min(end.saturating_sub(elapsed));
            // A map on two values repeats with period 2 from its first step on.
            for _ in 0..left.min(2 + left % 2) {
                value = self.after_uniform(table, value, n_cells)?;
            }
        }
        Some(value)
    }

    fn after_uniform(&self, table: &[u8], value: u8, n_cells: usize) -> Option<u8> {
        if !matches!(self.boundary, Boundary::Fixed(_)) {
            return Some(table[value as usize * (table.len() - 1)]);
        }
        // A ring as wide as the neighbourhood shows every view of the ends that a longer one has.
        let radius = self.radius() as isize;
        let n_cells = n_cells.min(2 * radius as usize + 1);
        let read = |position| match self.boundary.resolve(position, n_cells) {
            Ghost::Cell(_) => value as usize,
            Ghost::Constant(constant) => constant as usize,
        };
        let next = |cell| table[(cell - radius..=cell + radius).fold(0, |i, at| 2 * i + read(at))];
        let first = next(0);
        (1..n_cells as isize)
            .all(|cell| next(cell) == first)
            .then_some(first)
    }
}
