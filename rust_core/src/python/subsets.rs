use numpy::{
    PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
    PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::memo::{Batch, Memo, jobs};
use super::{detached, detached_with, row_major, row_major_mut, unknown};
use crate::crew::Crew;
use crate::subsets::{
    self, Bayes, Job, Linear, Metric, Model, Neighbours, Recipe, Scaler, Source, Split, Statistic,
};

/// NumPy's `uintp`.
type Rows<'py> = PyReadonlyArray1<'py, usize>;
/// A name, and two numbers whose meaning goes with it.
type Step = (String, f64, f64);

/// A metric. `n_classes` is 0 in regression, and `positive` is the class that binary F1 counts.
#[pyclass(frozen, module = "evobit._core")]
pub struct Measure(subsets::Measure);

#[pymethods]
impl Measure {
    #[new]
    fn new(metric: &str, n_classes: usize, positive: usize) -> PyResult<Self> {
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
        Ok(Self(subsets::Measure { metric, n_classes }))
    }

    /// Scores outputs that were computed elsewhere, as `[mask][one of classes][test row]`.
    fn of(
        &self,
        truth: PyReadonlyArray1<f64>,
        classes: Vec<usize>,
        outputs: PyReadonlyArray3<f64>,
    ) -> PyResult<Vec<f64>> {
        let (py, size) = (outputs.py(), outputs.shape()[1] * outputs.shape()[2]);
        let (truth, outputs) = (row_major(&truth)?, row_major(&outputs)?);
        detached(py, 1, |_| {
            let mut predicted = vec![0.0; truth.len()];
            let measure = |scores| match self.0.decide(&classes, scores, &mut predicted) {
                Some(()) => self.0.of(truth, &predicted),
                None => f64::NAN,
            };
            Ok(outputs.chunks(size).map(measure).collect())
        })
    }
}

/// Lets the scorers of one set of data pass their copies of it on.
#[pyclass(frozen, module = "evobit._core")]
pub struct Shelf(subsets::Shelf);

#[pymethods]
impl Shelf {
    #[new]
    fn new() -> Self {
        Self(subsets::Shelf::default())
    }
}

type Score = Box<dyn Fn(&[Job], &mut [f64], &Crew) -> crate::Result<()> + Send + Sync>;

/// A pipeline that is ready to score subsets on some draws of folds.
#[pyclass(frozen, module = "evobit._core")]
pub struct Scorer {
    score: Score,
    threads: usize,
}

#[pymethods]
impl Scorer {
    /// `data` is the cells, the targets, each row's place in the order that breaks ties, and the
    /// shelf that goes with them. `crew` is the threads, and any errand for this one.
    #[new]
    fn new(
        data: (
            PyReadonlyArray2<f64>,
            PyReadonlyArray1<f64>,
            Rows,
            Bound<Shelf>,
        ),
        draws: Vec<Vec<[Bound<PyArray1<isize>>; 2]>>,
        imputer: Step,
        scalers: Vec<Step>,
        model: Step,
        measure: &Measure,
        crew: (usize, Option<Py<PyAny>>),
    ) -> PyResult<Self> {
        let (threads, errand) = crew;
        // To copy these many small arrays is quicker than to borrow them.
        let copy = |rows: &Bound<PyArray1<isize>>| -> PyResult<_> {
            Ok(rows.to_vec()?.iter().map(|&row| row as u32).collect())
        };
        let mut splits = vec![Vec::new(); draws.len()];
        for (splits, draw) in splits.iter_mut().zip(&draws) {
            for [train, test] in draw {
                splits.push((copy(train)?, copy(test)?));
            }
        }
        let order = Order {
            source: Source {
                cells: row_major(&data.0)?,
                y: row_major(&data.1)?,
                ranks: row_major(&data.2)?,
            },
            shelf: &data.3.get().0,
            draws: splits,
            recipe: recipe(imputer, &scalers)?,
            measure: measure.0,
            threads,
            errand,
        };
        let (py, (name, number, flag)) = (data.0.py(), (&*model.0, model.1, model.2 != 0.0));
        match name {
            "neighbours" => order.start(
                py,
                Neighbours {
                    k: number as usize,
                    by_distance: flag,
                },
            ),
            "ridge" => order.start(py, Linear::Ridge { alpha: number }),
            "least_squares" => order.start(py, Linear::LeastSquares { cutoff: number }),
            "discriminant" => order.start(py, Linear::Discriminant { unbiased: flag }),
            "bayes" => order.start(py, Bayes { smoothing: number }),
            _ => Err(unknown("model", name)),
        }
    }

    /// Scores what `memo` lacks, and then recalls the batch. Returns how many masks it added, and
    /// where each that it declined first stands.
    fn complete(
        &self,
        memo: &Memo,
        batch: Batch,
        mut out: PyReadwriteArray2<f64>,
        errand: Option<Py<PyAny>>,
    ) -> PyResult<(usize, Vec<usize>)> {
        let (py, jobs, out) = (out.py(), jobs(&batch)?, row_major_mut(&mut out)?);
        detached_with(py, self.threads, errand, |crew| {
            let score = |new: &[Job], scores: &mut [f64]| (self.score)(new, scores, crew);
            memo.0.complete(&jobs, out, score)
        })
    }
}

/// All that a scorer is made from, but its model.
struct Order<'a> {
    source: Source<'a>,
    shelf: &'a subsets::Shelf,
    draws: Vec<Vec<Split>>,
    recipe: Recipe,
    measure: subsets::Measure,
    threads: usize,
    errand: Option<Py<PyAny>>,
}

impl Order<'_> {
    fn start<M: Model + Send + 'static>(self, py: Python, model: M) -> PyResult<Scorer> {
        let scorer = detached_with(py, self.threads, self.errand, |crew| {
            let (data, recipe) = ((&self.source, self.shelf), &self.recipe);
            subsets::Scorer::new(data, &self.draws, recipe, model, self.measure, crew)
        })?;
        Ok(Scorer {
            score: Box::new(move |jobs, out, crew| scorer.score(jobs, out, crew)),
            threads: self.threads,
        })
    }
}

fn recipe((strategy, constant, if_empty): Step, scalers: &[Step]) -> PyResult<Recipe> {
    let statistic = match &*strategy {
        "mean" => Statistic::Mean,
        "median" => Statistic::Median,
        "most_frequent" => Statistic::MostFrequent,
        "constant" => Statistic::Constant(constant),
        _ => return Err(unknown("imputer", &strategy)),
    };
    let scaler = |&(ref name, a, b): &Step| match &**name {
        "standard" => Ok(Scaler::Standard {
            centres: a != 0.0,
            scales: b != 0.0,
        }),
        "min_max" => Ok(Scaler::MinMax { low: a, high: b }),
        _ => Err(unknown("scaler", name)),
    };
    Ok(Recipe {
        statistic,
        if_empty,
        scalers: scalers.iter().map(scaler).collect::<PyResult<_>>()?,
    })
}
