use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::{row_major, row_major_mut};
use crate::subsets;

type Slots<'py> = PyReadonlyArray1<'py, usize>;
type Found<'py, T> = Bound<'py, PyArray1<T>>;

/// Fold scores by mask and draw, `width` of them for each.
#[pyclass(module = "evobit._core")]
pub struct Memo(subsets::Memo);

#[pymethods]
impl Memo {
    #[new]
    fn new(width: usize) -> Self {
        Self(subsets::Memo::new(width))
    }

    /// Each mask's slot, and the masks that must be scored to fill them all.
    fn look_up<'py>(
        &mut self,
        masks: PyReadonlyArray2<'py, bool>,
        draw_of: Slots,
    ) -> PyResult<(Found<'py, usize>, Found<'py, isize>)> {
        let (py, n_columns) = (masks.py(), masks.shape()[1]);
        let pairs = row_major(&masks)?
            .chunks(n_columns)
            .zip(row_major(&draw_of)?);
        let slots = Vec::from_iter(pairs.map(|(mask, &draw)| self.0.slot(mask, draw)));
        let unscored = Vec::from_iter(self.0.unscored(&slots).into_iter().map(usize::cast_signed));
        Ok((slots.into_pyarray(py), unscored.into_pyarray(py)))
    }

    fn learn(&mut self, slots: Slots, scores: PyReadonlyArray2<f64>) -> PyResult<()> {
        self.0.learn(row_major(&slots)?, row_major(&scores)?);
        Ok(())
    }

    fn recall(&self, slots: Slots, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
        self.0.recall(row_major(&slots)?, row_major_mut(&mut out)?);
        Ok(())
    }
}
