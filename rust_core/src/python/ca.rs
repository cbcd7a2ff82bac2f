use std::sync::Mutex;

use numpy::{
    PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray1, PyReadwriteArray2, PyReadwriteArray3,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::{detached, row_major, row_major_mut, unknown};
use crate::ca::{self, Automaton, Backend, Boundary, Starts, Task};

#[pyfunction]
pub fn backends() -> Vec<&'static str> {
    Backend::available().map(Backend::name).collect()
}

#[pyfunction]
pub fn draw_fair(
    py: Python,
    seed: u64,
    first: usize,
    mut out: PyReadwriteArray2<u8>,
) -> PyResult<()> {
    let n_cells = out.shape()[1];
    let rows = row_major_mut(&mut out)?;
    detached(py, 1, |crew| {
        for (rows, first) in rows.chunks_mut(256 * n_cells).zip((first..).step_by(256)) {
            crew.check()?;
            ca::draw_fair(seed, first, n_cells, rows);
        }
        Ok(())
    })
}

/// A batch of automata: `tables` is `[automaton][phase][neighbourhood]`.
#[pyclass(frozen, module = "evobit._core")]
pub struct Automata {
    tables: Vec<u8>,
    steps: Vec<u64>,
    n_phases: usize,
    table_size: usize,
    boundary: Boundary,
    backend: Backend,
    threads: usize,
}

#[pymethods]
impl Automata {
    #[new]
    fn new(
        tables: PyReadonlyArray3<u8>,
        steps: PyReadonlyArray2<u64>,
        boundary: &str,
        backend: &str,
        threads: usize,
    ) -> PyResult<Self> {
        Ok(Self {
            tables: row_major(&tables)?.to_vec(),
            steps: row_major(&steps)?.to_vec(),
            n_phases: tables.shape()[1],
            table_size: tables.shape()[2],
            boundary: match boundary {
                "periodic" => Boundary::Periodic,
                "fixed-0" => Boundary::Fixed(0),
                "fixed-1" => Boundary::Fixed(1),
                "reflecting" => Boundary::Reflecting,
                _ => return Err(unknown("boundary", boundary)),
            },
            backend: Backend::available()
                .find(|candidate| candidate.name() == backend)
                .ok_or_else(|| unknown("backend", backend))?,
            threads,
        })
    }

    #[pyo3(signature = (starts, finals, following=None))]
    fn run(
        &self,
        py: Python,
        starts: PyReadonlyArray2<u8>,
        mut finals: PyReadwriteArray3<u8>,
        mut following: Option<PyReadwriteArray3<u8>>,
    ) -> PyResult<()> {
        let (n_cells, starts) = (starts.shape()[1], row_major(&starts)?);
        let finals = row_major_mut(&mut finals)?;
        let following = following.as_mut().map(row_major_mut).transpose()?;
        detached(py, self.threads, |crew| {
            ca::run(&self.all(), starts, n_cells, finals, following, crew)
        })
    }

    fn spacetime(&self, py: Python, mut history: PyReadwriteArray2<u8>) -> PyResult<()> {
        let n_cells = history.shape()[1];
        let history = row_major_mut(&mut history)?;
        detached(py, self.threads, |crew| {
            ca::spacetime(&self.all()[0], history, n_cells, crew)
        })
    }

    fn settling_times(
        &self,
        py: Python,
        starts: PyReadonlyArray2<u8>,
        mut times: PyReadwriteArray1<f64>,
    ) -> PyResult<()> {
        let (n_cells, starts) = (starts.shape()[1], row_major(&starts)?);
        let times = row_major_mut(&mut times)?;
        detached(py, self.threads, |crew| {
            ca::settling_times(&self.all()[0], starts, n_cells, times, crew)
        })
    }

    fn solved(
        &self,
        py: Python,
        task: &str,
        starts: PyReadonlyArray2<u8>,
        mut out: PyReadwriteArray2<bool>,
    ) -> PyResult<()> {
        let (count, n_cells) = (starts.shape()[0], starts.shape()[1]);
        let out = Mutex::new(row_major_mut(&mut out)?);
        let starts = Starts::Given(row_major(&starts)?);
        self.judge(py, task, starts, n_cells, |rule, first, verdicts| {
            out.lock().unwrap()[rule * count + first..][..verdicts.len()].copy_from_slice(verdicts);
        })
    }

    fn count(&self, py: Python, task: &str, starts: PyReadonlyArray2<u8>) -> PyResult<Vec<usize>> {
        self.tally(
            py,
            task,
            Starts::Given(row_major(&starts)?),
            starts.shape()[1],
        )
    }

    fn count_fair(
        &self,
        py: Python,
        task: &str,
        seed: u64,
        first: usize,
        count: usize,
        n_cells: usize,
    ) -> PyResult<Vec<usize>> {
        self.tally(py, task, Starts::Fair { seed, first, count }, n_cells)
    }
}

impl Automata {
    fn all(&self) -> Vec<Automaton<'_>> {
        let phases = self
            .tables
            .chunks(self.table_size)
            .zip(self.steps.iter().copied());
        let phases: Vec<_> = phases.collect();
        let automaton = |phases: &[_]| Automaton::new(phases.to_vec(), self.boundary, self.backend);
        phases.chunks(self.n_phases).map(automaton).collect()
    }

    fn tally(
        &self,
        py: Python,
        task: &str,
        starts: Starts,
        n_cells: usize,
    ) -> PyResult<Vec<usize>> {
        let counts = Mutex::new(vec![0; self.steps.len() / self.n_phases]);
        self.judge(py, task, starts, n_cells, |rule, _, verdicts| {
            let solved = verdicts.iter().filter(|&&solved| solved).count();
            counts.lock().unwrap()[rule] += solved;
        })?;
        Ok(counts.into_inner().unwrap())
    }

    fn judge(
        &self,
        py: Python,
        task: &str,
        starts: Starts,
        n_cells: usize,
        record: impl Fn(usize, usize, &[bool]) + Send + Sync,
    ) -> PyResult<()> {
        let task = match task {
            "density" => Task::Density,
            "sync" => Task::Sync,
            _ => return Err(unknown("task", task)),
        };
        detached(py, self.threads, |crew| {
            ca::judge(&self.all(), task, starts, n_cells, crew, record)
        })
    }
}
