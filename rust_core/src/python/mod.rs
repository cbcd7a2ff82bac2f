//! The only code that knows Python: it converts arrays, releases the GIL and maps errors.
//!
//! `evobit` checks users' input before it gets here, and allocates the results.

mod ca;
mod memo;
mod subsets;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, OnceLock};

use numpy::ndarray::Dimension;
use numpy::{
    Element, PyReadonlyArray, PyReadonlyArray2, PyReadwriteArray, PyReadwriteArray1,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::crew::Crew;

/// Runs `job` without the GIL, until it ends or a signal handler raises.
fn detached<T: Send>(
    py: Python,
    threads: usize,
    job: impl FnOnce(&Crew) -> crate::Result<T> + Send,
) -> PyResult<T> {
    detached_with(py, threads, None, job)
}

/// As `detached`, but this thread first calls `errand`, if there are others to start on the job.
fn detached_with<T: Send>(
    py: Python,
    threads: usize,
    errand: Option<Py<PyAny>>,
    job: impl FnOnce(&Crew) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let errand = errand.filter(|_| threads > 1);
    let (signal, has_errand, errand) = (OnceLock::new(), errand.is_some(), Mutex::new(errand));
    let attend = |py: Python| {
        if let Some(errand) = errand.lock().unwrap().take() {
            errand.call0(py)?;
        }
        py.check_signals()
    };
    let should_stop = || Python::attach(attend).is_err_and(|error| signal.set(error).is_ok());
    let run = || {
        let crew = Crew::new(threads, &should_stop);
        if has_errand {
            crew.poll_at_once();
        }
        job(&crew)
    };
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(run)));
    match (signal.into_inner(), outcome) {
        (Some(signal), _) => Err(signal),
        (None, Ok(result)) => result.map_err(|error| PyValueError::new_err(error.to_string())),
        (None, Err(_)) => Err(PyRuntimeError::new_err("a fault in evobit's native core")),
    }
}

/// `as_slice` alone would also take Fortran order, and so transpose silently.
fn row_major<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> PyResult<&'a [T]> {
    match array.is_c_contiguous() {
        true => Ok(array.as_slice()?),
        false => Err(PyValueError::new_err("arrays must be in C order")),
    }
}

fn row_major_mut<'a, T: Element, D: Dimension>(
    array: &'a mut PyReadwriteArray<T, D>,
) -> PyResult<&'a mut [T]> {
    row_major(array)?;
    Ok(array.as_slice_mut()?)
}

fn unknown(argument: &str, value: &str) -> PyErr {
    PyValueError::new_err(format!("unknown {argument} {value:?}"))
}

/// The cores that this process may use, by its affinity and its control group.
#[pyfunction]
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The bytes that are not 0 in each row.
#[pyfunction]
fn count_ones(rows: PyReadonlyArray2<u8>, mut out: PyReadwriteArray1<isize>) -> PyResult<()> {
    // Sums of bytes vectorise best, and 224 of them cannot overflow one.
    let in_piece = |piece: &[u8]| piece.iter().map(|&bit| u8::from(bit != 0)).sum::<u8>() as isize;
    let rows = row_major(&rows)?.chunks(rows.shape()[1].max(1));
    for (count, row) in row_major_mut(&mut out)?.iter_mut().zip(rows) {
        *count = row.chunks(224).map(in_piece).sum();
    }
    Ok(())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::ca::{Automata, backends, draw_fair};
    #[pymodule_export]
    use super::memo::Memo;
    #[pymodule_export]
    use super::subsets::{Measure, Scorer, Shelf};
    #[pymodule_export]
    use super::{cores, count_ones};
}
