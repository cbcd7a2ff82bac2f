//! Scores as scikit-learn defines them. NaN stands for a case that it treats specially.

/// Class scores that are any closer are left to scikit-learn's own rounding.
#[inline(always)]
fn clearly_above(high: f64, low: f64) -> bool {
    high - low > 1e-10 + 1e-14 * high.abs()
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Metric {
    Accuracy,
    BalancedAccuracy,
    F1 { positive: usize },
    MacroF1,
    Matthews,
    RocAuc,
    R2,
    NegMse,
    NegRmse,
    NegMae,
}

#[derive(Clone, Copy)]
pub struct Measure {
    pub metric: Metric,
    /// 0 in regression.
    pub n_classes: usize,
}

/// One class's counts.
#[derive(Clone, Default)]
struct Tally {
    actual: f64,
    predicted: f64,
    hits: f64,
}

impl Tally {
    fn f1(&self) -> f64 {
        2.0 * self.hits / (self.actual + self.predicted).max(1.0)
    }
}

impl Measure {
    /// Turns `scores`, which is `[one of classes][test row]` or one row of values, into what the
    /// metric takes. `None` if a class is too close to call.
    #[inline(always)]
    pub fn decide(self, classes: &[usize], scores: &[f64], out: &mut [f64]) -> Option<()> {
        let n = out.len();
        let mut sure = scores
            .iter()
            .fold(true, |all, score| all & score.is_finite());
        if self.n_classes == 0 {
            out.copy_from_slice(scores);
        } else if classes.len() < 2 {
            return None;
        } else if self.metric == Metric::RocAuc {
            for (out, (first, second)) in out.iter_mut().zip(scores.iter().zip(&scores[n..])) {
                *out = second - first;
            }
        } else {
            let (mut best, mut second) = (scores[..n].to_vec(), vec![f64::NEG_INFINITY; n]);
            out.fill(classes[0] as f64);
            for (&class, scores) in classes.iter().zip(scores.chunks(n)).skip(1) {
                for (((out, best), second), &score) in
                    out.iter_mut().zip(&mut best).zip(&mut second).zip(scores)
                {
                    let wins = score > *best;
                    *out = if wins { class as f64 } else { *out };
                    *second = second.max(if wins { *best } else { score });
                    *best = if wins { score } else { *best };
                }
            }
            for (best, second) in best.iter().zip(&second) {
                sure &= clearly_above(*best, *second);
            }
        }
        sure.then_some(())
    }

    pub fn of(self, truth: &[f64], predicted: &[f64]) -> f64 {
        let n = truth.len() as f64;
        let pairs = || truth.iter().zip(predicted);
        let mse = || mean(pairs().map(|(t, p)| (t - p).powi(2)));
        let tallies = || {
            let mut tallies = vec![Tally::default(); self.n_classes];
            for (&t, &p) in pairs() {
                tallies[t as usize].actual += 1.0;
                tallies[p as usize].predicted += 1.0;
                tallies[t as usize].hits += f64::from(t == p);
            }
            tallies.into_iter()
        };
        match self.metric {
            Metric::Accuracy => pairs().filter(|(t, p)| t == p).count() as f64 / n,
            Metric::BalancedAccuracy => mean(
                tallies()
                    .filter(|c| c.actual > 0.0)
                    .map(|c| c.hits / c.actual),
            ),
            Metric::F1 { positive } => tallies().as_slice()[positive].f1(),
            Metric::MacroF1 => mean(
                tallies()
                    .filter(|c| c.actual + c.predicted > 0.0)
                    .map(|c| c.f1()),
            ),
            Metric::Matthews => {
                let (mut both, mut actual, mut predicted) = (0.0, n * n, n * n);
                for class in tallies() {
                    both += class.hits * n - class.actual * class.predicted;
                    actual -= class.actual.powi(2);
                    predicted -= class.predicted.powi(2);
                }
                both / (actual * predicted).sqrt().max(1.0)
            }
            Metric::RocAuc => roc_auc(truth, predicted),
            Metric::R2 if truth.iter().all(|&t| t == truth[0]) => f64::NAN,
            Metric::R2 => {
                let centre = mean(truth.iter().copied());
                1.0 - mse() / mean(truth.iter().map(|t| (t - centre).powi(2)))
            }
            Metric::NegMse => -mse(),
            Metric::NegRmse => -mse().sqrt(),
            Metric::NegMae => -mean(pairs().map(|(t, p)| (t - p).abs())),
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The share of (class 0, class 1) pairs that are ranked rightly; a tie counts half. NaN if
/// such a pair is too close to call.
fn roc_auc(truth: &[f64], scores: &[f64]) -> f64 {
    let mut rows: Vec<_> = scores.iter().copied().zip(truth.iter().copied()).collect();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut right, mut negatives) = (0.0, 0.0);
    for tied in rows.chunk_by(|a, b| !clearly_above(b.0, a.0)) {
        let positive: f64 = tied.iter().map(|row| row.1).sum();
        let negative = tied.len() as f64 - positive;
        if positive * negative > 0.0 && tied[0].0 != tied[tied.len() - 1].0 {
            return f64::NAN;
        }
        right += positive * (negatives + negative / 2.0);
        negatives += negative;
    }
    right / (negatives * (truth.len() as f64 - negatives))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tied_ranks_count_half() {
        assert_eq!(roc_auc(&[0., 1., 0., 1.], &[0.1, 0.5, 0.5, 0.9]), 0.875);
    }

    #[test]
    fn a_near_tie_matters_only_between_the_classes() {
        let scores = [0.1, 0.5, 0.5 + 1e-15, 0.9];
        assert!(roc_auc(&[0., 1., 0., 1.], &scores).is_nan());
        assert_eq!(roc_auc(&[0., 1., 1., 1.], &scores), 1.0);
    }

    #[test]
    fn one_class_has_no_auc() {
        assert!(roc_auc(&[1., 1.], &[0.1, 0.5]).is_nan());
    }
}
