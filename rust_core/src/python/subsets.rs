use std::sync::Arc;

use numpy::{
    PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::{detached, row_major, row_major_mut, unknown};
use crate::crew::Crew;
use crate::subsets::{self, Bayes, Fold, Linear, Method, Metric, Model, Neighbours};

type Rows<'py> = PyReadonlyArray1<'py, u32>;
type Values<'py> = PyReadonlyArray1<'py, f64>;

/// Data, splits and a metric. Each split is `(train, test, fill, scale)`.
#[pyclass(frozen, module = "evobit._core")]
pub struct Folds {
    data: Arc<subsets::Folds>,
    threads: usize,
}

#[pymethods]
impl Folds {
    #[new]
    fn new(
        columns: PyReadonlyArray2<f64>,
        y: Values,
        n_classes: usize,
        splits: Vec<(Rows, Rows, Values, Values)>,
        metric: &str,
        positive: usize,
        threads: usize,
    ) -> PyResult<Self> {
        let metric = match metric {
            "accuracy" => Metric::Accuracy,
            "balanced_accuracy" => Metric::BalancedAccuracy,
            "f1" => Metric::F1 { positive },
            "f1_macro" => Metric::MacroF1,
            "matthews_corrcoef" => Metric::Matthews,
            "roc_auc" => Metric::RocAuc,
            "r2" => Metric::R2,
            "neg_mean_squared_error" => Metric::NegMse,
            "neg_root_mean_squared_error" => Metric::NegRmse,
            "neg_mean_absolute_error" => Metric::NegMae,
            _ => return Err(unknown("metric", metric)),
        };
        let fold = |(train, test, fill, scale): &(Rows, Rows, Values, Values)| {
            Ok(Fold::new(
                train.to_vec()?,
                test.to_vec()?,
                fill.to_vec()?,
                scale.to_vec()?,
            ))
        };
        let folds = splits.iter().map(fold).collect::<PyResult<_>>()?;
        let (x, y) = (row_major(&columns)?, y.to_vec()?);
        let data = detached(columns.py(), threads, |crew| {
            subsets::Folds::new(x, y, n_classes, folds, metric, crew)
        })?;
        Ok(Self {
            data: Arc::new(data),
            threads,
        })
    }

    fn neighbours(&self, py: Python, k: usize, by_distance: bool) -> PyResult<Scorer> {
        self.scorer(py, |data, crew| Neighbours::new(data, k, by_distance, crew))
    }

    fn ridge(&self, py: Python, alpha: f64) -> PyResult<Scorer> {
        self.linear(py, Method::Ridge { alpha })
    }

    fn least_squares(&self, py: Python, cutoff: f64) -> PyResult<Scorer> {
        self.linear(py, Method::LeastSquares { cutoff })
    }

    fn discriminant(&self, py: Python, unbiased: bool) -> PyResult<Scorer> {
        self.linear(py, Method::Discriminant { unbiased })
    }

    fn bayes(&self, py: Python, smoothing: f64) -> PyResult<Scorer> {
        self.scorer(py, |data, crew| Bayes::new(data, smoothing, crew))
    }

    /// Scores outputs that were computed elsewhere, as `[mask][class of the fold][test row]`.
    fn measure(
        &self,
        py: Python,
        fold: usize,
        outputs: PyReadonlyArray3<f64>,
    ) -> PyResult<Vec<f64>> {
        let size = outputs.shape()[1] * outputs.shape()[2];
        let outputs = row_major(&outputs)?;
        detached(py, 1, |_| {
            let (data, fold) = (&self.data, &self.data.folds[fold]);
            let mut predicted = vec![0.0; fold.test.len()];
            let measure = |scores| match data.decide(fold, scores, &mut predicted) {
                Some(()) => data.measure(fold, &predicted),
                None => f64::NAN,
            };
            Ok(outputs.chunks(size).map(measure).collect())
        })
    }
}

impl Folds {
    fn linear(&self, py: Python, method: Method) -> PyResult<Scorer> {
        self.scorer(py, |data, crew| Linear::new(data, method, crew))
    }

    fn scorer<M: Model + Send + 'static>(
        &self,
        py: Python,
        prepare: impl FnOnce(&subsets::Folds, &Crew) -> crate::Result<M> + Send,
    ) -> PyResult<Scorer> {
        let data = self.data.clone();
        let model = detached(py, self.threads, |crew| prepare(&data, crew))?;
        Ok(Scorer {
            score: Box::new(move |masks, out, crew| {
                subsets::score(&data, &model, masks, out, crew)
            }),
            threads: self.threads,
        })
    }
}

type Score = dyn Fn(&[bool], &mut [f64], &Crew) -> crate::Result<()> + Send + Sync;

/// A model that is ready to score subsets on its folds.
#[pyclass(frozen, module = "evobit._core")]
pub struct Scorer {
    score: Box<Score>,
    threads: usize,
}

#[pymethods]
impl Scorer {
    fn score(
        &self,
        py: Python,
        masks: PyReadonlyArray2<bool>,
        mut out: PyReadwriteArray2<f64>,
    ) -> PyResult<()> {
        let (masks, out) = (row_major(&masks)?, row_major_mut(&mut out)?);
        detached(py, self.threads, |crew| (self.score)(masks, out, crew))
    }
}
