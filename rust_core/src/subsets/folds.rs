//! A split of a table's rows, and what its imputer and scalers learned.

use super::recipe::Recipe;
use super::table::{Column, Source, Table};

/// Training rows and test rows.
pub type Split = (Vec<u32>, Vec<u32>);

/// The rows that some splits of a source use, in the order that breaks ties.
pub struct Used {
    pub rows: Vec<usize>,
    /// For each of the source's rows, 1 more than its place in `rows`; or 0.
    places: Vec<u32>,
}

impl Used {
    pub fn by(splits: &[Split], source: &Source) -> Self {
        let (mut rows, mut places) = (Vec::new(), vec![0; source.y.len()]);
        for &row in splits
            .iter()
            .flat_map(|split| [&split.0, &split.1])
            .flatten()
        {
            if std::mem::replace(&mut places[row as usize], 1) == 0 {
                rows.push(row as usize);
            }
        }
        rows.sort_unstable_by_key(|&row| source.ranks[row]);
        (1..).zip(&rows).for_each(|(at, &row)| places[row] = at);
        Self { rows, places }
    }

    /// The split as the table of these rows numbers them, with the training rows ascending.
    pub fn renumber(&self, (train, test): &Split) -> Split {
        let places =
            |rows: &[u32]| Vec::from_iter(rows.iter().map(|&row| self.places[row as usize] - 1));
        let mut train = places(train);
        train.sort_unstable();
        (train, places(test))
    }
}

pub struct Fold {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    pub truth: Vec<f64>,
    /// For each column, the value of its missing cells.
    pub fill: Vec<f64>,
    /// For each column, its factor; 0 for one that the imputer drops.
    pub scale: Vec<f64>,
    /// For each column, the training rows' mean, unscaled.
    pub mean: Vec<f64>,
    /// The classes of the training rows, ascending; none in regression.
    pub classes: Vec<usize>,
    /// The training rows of each of `classes`.
    pub members: Vec<Vec<u32>>,
}

impl Fold {
    /// `n_classes` is 0 in regression.
    pub fn new(table: &Table, (train, test): Split, recipe: &Recipe, n_classes: usize) -> Self {
        let mut fill = recipe.fills(table, &train);
        let dropped = Vec::from_iter(table.gappy.iter().filter(|&&j| fill[j].is_nan()));
        dropped.iter().for_each(|&&j| fill[j] = 0.0);
        let mean = table.means(&train, &fill);
        let mut scale = recipe.factors(table, &train, &fill, &mean);
        dropped.iter().for_each(|&&j| scale[j] = 0.0);

        let mut members = vec![Vec::new(); n_classes];
        for &row in train.iter().filter(|_| n_classes > 0) {
            members[table.y[row as usize] as usize].push(row);
        }
        let by_class = members.into_iter().enumerate();
        let (classes, members) = by_class.filter(|(_, rows)| !rows.is_empty()).unzip();
        Self {
            truth: test.iter().map(|&row| table.y[row as usize]).collect(),
            train,
            test,
            fill,
            scale,
            mean,
            classes,
            members,
        }
    }

    #[inline(always)]
    pub fn column<'a>(&self, table: &'a Table, column: usize) -> Column<'a> {
        table.column(&self.fill, column)
    }

    /// The test rows as `[column][row]`, less the training mean and times `unit`.
    pub fn centred_test_rows(&self, table: &Table, unit: &[f64]) -> Vec<f64> {
        let mut cells = Vec::with_capacity(table.n_columns * self.test.len());
        for (j, (mean, unit)) in self.mean.iter().zip(unit).enumerate() {
            let column = self.column(table, j);
            cells.extend(self.test.iter().map(|&row| (column.at(row) - mean) * unit));
        }
        cells
    }
}
