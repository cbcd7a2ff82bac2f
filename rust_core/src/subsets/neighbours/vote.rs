//! What a query's neighbours, or already its candidates, predict.

use super::screen::{Lanes, QUERIES, SKIP, Screen};
use super::{Neighbours, Scratch, TIE};
use crate::subsets::{Metric, Trial};

impl Neighbours {
    pub(super) fn goes_by_majority(&self, trial: &Trial) -> bool {
        !self.by_distance && trial.measure.n_classes > 0 && trial.measure.metric != Metric::RocAuc
    }

    /// Answers, and then skips, the queries where one class has a majority whichever of the
    /// candidates are the neighbours. A query's own class is only the first guess at that one.
    #[inline(always)]
    pub(super) fn call_landslides(
        &self,
        trial: &Trial,
        test: &[u32],
        screen: &Screen,
        limits: &mut Lanes,
        out: &mut [f64],
    ) {
        let class_of = |row: u32| trial.table.y[row as usize] as i32;
        let guesses = std::array::from_fn(|lane| test.get(lane).map_or(0, |&row| class_of(row)));
        let class_at = |place| class_of(trial.fold.train[place as usize]);
        let [all, alike] = screen.count(limits, &guesses, class_at);
        let (minority, is_binary) = ((self.k as i32 - 1) / 2, trial.measure.n_classes == 2);
        for (lane, out) in out.iter_mut().enumerate().take(QUERIES) {
            let wins = all[lane] - alike[lane] <= minority;
            if (limits[lane] != SKIP) & (wins | is_binary & (alike[lane] <= minority)) {
                (*out, limits[lane]) = (f64::from(guesses[lane] ^ i32::from(!wins)), SKIP);
            }
        }
    }

    #[inline(always)]
    pub(super) fn vote(&self, trial: &Trial, scratch: &mut Scratch) -> f64 {
        let (measure, y) = (trial.measure, &trial.table.y);
        let Scratch { nearest, votes, .. } = scratch;
        if measure.n_classes == 2 && self.goes_by_majority(trial) {
            let second: f64 = nearest.iter().map(|near| y[near.1 as usize]).sum();
            return f64::from(2.0 * second > self.k as f64);
        }
        let has_copy = self.by_distance && nearest.iter().any(|near| near.0 == 0.0);
        let ballots = nearest.iter().map(|&(distance, row)| {
            let weight = match self.by_distance {
                false => 1.0,
                true if has_copy => f64::from(distance == 0.0),
                true => distance.sqrt().recip(),
            };
            (weight, y[row as usize])
        });
        if measure.n_classes <= 2 {
            let (sum, total) =
                ballots.fold((0.0, 0.0), |(sum, total), (w, y)| (sum + w * y, total + w));
            // Shares that are equal but for rounding must tie.
            return match measure.metric {
                _ if measure.n_classes == 0 => sum / total,
                Metric::RocAuc => (sum / total / TIE).round(),
                _ => f64::from(sum > total * (0.5 + TIE)),
            };
        }
        votes.clear();
        votes.resize(measure.n_classes, 0.0);
        ballots.for_each(|(weight, class)| votes[class as usize] += weight);
        let enough = votes.iter().fold(0.0, |a: f64, &b| a.max(b)) * (1.0 - TIE);
        let winners = votes.iter().enumerate().rev();
        winners.fold(
            0,
            |first, (class, &vote)| if vote >= enough { class } else { first },
        ) as f64
    }
}
