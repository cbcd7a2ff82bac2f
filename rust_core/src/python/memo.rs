use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::{row_major, row_major_mut};
use crate::subsets::{self, Job};

/// Masks, and the draw that each is for.
pub type Batch<'py> = (PyReadonlyArray2<'py, bool>, PyReadonlyArray1<'py, isize>);

pub fn jobs<'a>((masks, draw_of): &'a Batch) -> PyResult<Vec<Job<'a>>> {
    let masks = row_major(masks)?.chunks(masks.shape()[1]);
    let draws = row_major(draw_of)?.iter().map(|&draw| draw as usize);
    let job = |(mask, draw)| Job { mask, draw };
    Ok(masks.zip(draws).map(job).collect())
}

/// Fold scores by mask and draw, `width` of them for each.
#[pyclass(frozen, module = "evobit._core")]
pub struct Memo(pub subsets::Memo);

#[pymethods]
impl Memo {
    #[new]
    fn new(width: usize) -> Self {
        Self(subsets::Memo::new(width))
    }

    /// Writes the known scores to `out`, and returns where each unknown mask first stands.
    fn recall(&self, batch: Batch, mut out: PyReadwriteArray2<f64>) -> PyResult<Vec<usize>> {
        Ok(self.0.recall(&jobs(&batch)?, row_major_mut(&mut out)?))
    }

    fn learn(&self, batch: Batch, scores: PyReadonlyArray2<f64>) -> PyResult<()> {
        self.0.learn(&jobs(&batch)?, row_major(&scores)?);
        Ok(())
    }
}
