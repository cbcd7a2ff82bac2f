//! The tables that one source's latest draws used. New folds are often of the same rows.

use std::sync::{Arc, Mutex};

use super::{Source, Table};

/// A place for each draw.
#[derive(Default)]
pub struct Shelf(Mutex<Vec<Option<Arc<Table>>>>);

impl Shelf {
    /// Frees the tables that `n_draws` new draws have no use for.
    pub fn cut_to(&self, n_draws: usize) {
        self.0.lock().unwrap().resize(n_draws, None);
    }

    /// The table of `rows`: the last one in this `place`, or one in its memory if that is free.
    /// Fresh pages would cost more than the copying does.
    pub fn table(&self, place: usize, source: &Source, rows: &[usize]) -> Arc<Table> {
        let last = self.0.lock().unwrap().get_mut(place).and_then(Option::take);
        let table = match last {
            Some(table) if table.rows == rows => table,
            other => {
                let spare = other.and_then(Arc::into_inner).unwrap_or_default();
                Arc::new(spare.refill(source, rows))
            }
        };
        if let Some(slot) = self.0.lock().unwrap().get_mut(place) {
            *slot = Some(table.clone());
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: Source = Source {
        cells: &[0.0, f64::NAN, 2.0, 3.0, 4.0, 5.0],
        y: &[6.0, 7.0, 8.0],
        ranks: &[0, 1, 2],
    };

    #[test]
    fn the_same_rows_share_a_table_and_others_leave_it_whole() {
        let shelf = Shelf::default();
        shelf.cut_to(1);
        let held = shelf.table(0, &SOURCE, &[1, 2]);
        assert!(Arc::ptr_eq(&held, &shelf.table(0, &SOURCE, &[1, 2])));
        assert_eq!(shelf.table(0, &SOURCE, &[2, 1]).row(0), [4.0, 5.0]);
        assert_eq!(held.row(0), [2.0, 3.0]);
    }

    #[test]
    fn a_refilled_table_keeps_nothing_of_the_last() {
        let shelf = Shelf::default();
        shelf.cut_to(1);
        assert_eq!(shelf.table(0, &SOURCE, &[0, 1, 2]).gappy, [1]);
        let table = shelf.table(0, &SOURCE, &[2]);
        assert_eq!((&*table.y, &*table.gappy), (&[8.0][..], &[][..]));
        assert_eq!(table.column(&[0.0; 2], 1).cells, [5.0; 8]);
    }
}
