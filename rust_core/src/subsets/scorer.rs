//! A model made ready on several draws of folds, and the loop over subsets.

use std::sync::{Arc, OnceLock};

use super::folds::{Fold, Split, Used};
use super::{Job, Measure, Model, Recipe, Shelf, Source, Table, Trial};
use crate::Result;
use crate::crew::Crew;

pub struct Scorer<M: Model> {
    model: M,
    measure: Measure,
    draws: Vec<Draw<M::Fit>>,
}

struct Draw<Fit> {
    table: Arc<Table>,
    /// A fold with no fit uses its twin's.
    folds: Vec<(Fold, Option<Fit>)>,
    alike: bool,
}

#[derive(Default)]
struct Scratch<Inner> {
    model: Inner,
    chosen: Vec<usize>,
    columns: Vec<usize>,
    predicted: Vec<f64>,
}

impl<M: Model> Scorer<M> {
    pub fn new(
        (source, shelf): (&Source, &Shelf),
        draws: &[Vec<Split>],
        recipe: &Recipe,
        model: M,
        measure: Measure,
        crew: &Crew,
    ) -> Result<Self> {
        let n_rows: usize = draws.iter().flatten().map(|s| s.0.len() + s.1.len()).sum();
        let cost = (n_rows * (4 * source.cells.len() / source.y.len() + 100)) as f64;
        shelf.cut_to(draws.len());
        let tables = Vec::from_iter(draws.iter().map(|_| OnceLock::new()));
        let fit = |&(index, draw): &(usize, usize)| {
            let splits = &draws[draw];
            let (table, used) = tables[draw].get_or_init(|| {
                let used = Used::by(splits, source);
                (shelf.table(draw, source, &used.rows), used)
            });
            let fold = Fold::new(
                table,
                used.renumber(&splits[index]),
                recipe,
                measure.n_classes,
            );
            let borrows = M::TWINS_SHARE_FIT && index > 0 && recipe.treats_folds_alike(table);
            let fit = (!borrows).then(|| model.fit(table, &fold, splits.len(), crew));
            Ok((fold, fit.transpose()?))
        };
        // Each draw's first fold comes first, so that threads build tables side by side.
        let all = (0..draws.len()).flat_map(|d| (0..draws[d].len()).map(move |index| (index, d)));
        let mut order = Vec::from_iter(all);
        order.sort_by_key(|&(index, _)| index > 0);
        let mut folds = Vec::from_iter(draws.iter().map(|_| Vec::new()));
        for (fitted, (_, draw)) in crew.map(cost, &order, fit)?.into_iter().zip(order) {
            folds[draw].push(fitted);
        }
        let tables = tables.into_iter().filter_map(OnceLock::into_inner);
        let draws = tables.zip(folds).map(|((table, _), folds)| Draw {
            alike: recipe.treats_folds_alike(&table),
            table,
            folds,
        });
        Ok(Self {
            draws: draws.collect(),
            model,
            measure,
        })
    }

    /// `scores` is `[job][fold]`, as wide as the draw with most folds; the spare cells of the
    /// others are left alone.
    pub fn score(&self, jobs: &[Job], scores: &mut [f64], crew: &Crew) -> Result<()> {
        let Some(first) = jobs.first() else {
            return Ok(());
        };
        let (width, fold) = (
            scores.len() / jobs.len(),
            &self.draws[first.draw].folds[0].0,
        );
        let typical = first.mask.iter().filter(|&&bit| bit).count();
        let cost = scores.len() as f64 * self.model.cost(fold, typical);
        let work = |scratch: &mut Scratch<_>, (first, scores): (usize, &mut [f64])| {
            for (cell, score) in (first..).zip(scores) {
                let (mask, fold) = (cell / width, cell % width);
                if fold == 0 || cell == first {
                    positions(jobs[mask].mask, &mut scratch.chosen);
                }
                let draw = &self.draws[jobs[mask].draw];
                if fold < draw.folds.len() {
                    *score = self.try_fold(draw, fold, mask, scratch, crew);
                    crew.check()?;
                }
            }
            Ok(())
        };
        crew.for_each(
            cost,
            pieces(scores, width, crew.threads()).into_iter(),
            work,
        )
    }

    fn try_fold(
        &self,
        draw: &Draw<M::Fit>,
        index: usize,
        mask: usize,
        scratch: &mut Scratch<M::Scratch>,
        crew: &Crew,
    ) -> f64 {
        let ((fold, fit), twin) = (&draw.folds[index], if draw.alike { 0 } else { index });
        let fit = fit.as_ref().or(draw.folds[twin].1.as_ref()).unwrap();
        let mut columns = &scratch.chosen;
        if draw.table.gappy.iter().any(|&j| fold.scale[j] == 0.0) {
            scratch.columns.clone_from(columns);
            scratch.columns.retain(|&j| fold.scale[j] != 0.0);
            columns = &scratch.columns;
        }
        let trial = Trial {
            table: &draw.table,
            fold,
            columns,
            twin: &draw.folds[twin].0,
            key: (mask, twin),
            measure: self.measure,
            crew,
        };
        let (model, out) = (&mut scratch.model, &mut scratch.predicted);
        out.resize(fold.test.len(), 0.0);
        match !columns.is_empty() && self.model.predict(&trial, fit, model, out).is_some() {
            true => self.measure.of(&fold.truth, out),
            false => f64::NAN,
        }
    }
}

/// Ever shorter runs of `scores`, each with the place where it starts. Long runs keep threads out
/// of each other's cache lines, and short ones let them finish together.
fn pieces(mut scores: &mut [f64], width: usize, threads: usize) -> Vec<(usize, &mut [f64])> {
    let (mut pieces, total) = (Vec::new(), scores.len());
    while !scores.is_empty() {
        // A mask's folds share work, so they part only when there are few masks left to go round.
        let length = match scores.len().div_ceil(width) {
            masks if masks < 2 * threads - 1 => 1,
            masks => masks.div_ceil(6 * threads) * width,
        };
        pieces.push((
            total - scores.len(),
            scores.split_off_mut(..length).unwrap(),
        ));
    }
    pieces
}

fn positions(mask: &[bool], found: &mut Vec<usize>) {
    found.clear();
    for (block, bits) in mask.chunks(16).enumerate() {
        if bits.iter().fold(false, |any, bit| any | bit) {
            // Without a branch: half of a mask's bits would be mispredicted.
            let (mut hits, mut count) = ([0; 16], 0);
            for (i, &bit) in bits.iter().enumerate() {
                hits[count % 16] = 16 * block + i;
                count += usize::from(bit);
            }
            found.extend_from_slice(&hits[..count]);
        }
    }
}
