//! Pseudo-inverses of symmetric matrices by Cholesky (`LDL'`), for those where that is safe.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{
    LdltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_unit_upper_triangular_in_place,
};
use faer::{Col, ColMut, MatMut, MatRef, Par};

/// With a unit diagonal, a smaller eigenvalue leaves too few right digits in a solution.
const ILL_CONDITIONED: f64 = 1e-8;
/// With a unit diagonal, a smaller pivot is a column that depends on earlier ones.
const DEPENDENT: f64 = 1e-11;
/// Put in place of such a pivot. No true pivot exceeds 1, so it marks the column.
const MARK: f64 = 4.0;

/// What a matrix must be like for its solution to be scikit-learn's.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    /// Added to the diagonal.
    pub ridge: f64,
    /// The most eigenvalues that may be zero.
    pub nullity: usize,
    /// Every other eigenvalue must exceed this, and this share of the trace.
    pub floor: f64,
    pub floor_share: f64,
    /// A matrix that this one is part of has met the demands, so this one does too.
    pub proven: bool,
}

#[derive(Default)]
pub struct Solver {
    factor: Vec<f64>,
    /// Scales the matrix to a unit diagonal.
    unit: Vec<f64>,
    /// An orthonormal basis of the null space.
    null: Vec<Col<f64>>,
    /// Every pivot should be positive.
    signs: Vec<i8>,
}

impl Solver {
    /// Factors the rows and columns `picked`, ascending, of `matrix`, of which the lower triangle
    /// is read. `None` if they fail the demands.
    pub fn factor(
        &mut self,
        matrix: MatRef<f64>,
        picked: &[usize],
        demands: Demands,
    ) -> Option<()> {
        let n = picked.len();
        let diagonal = || picked.iter().map(|&i| matrix[(i, i)] + demands.ridge);
        self.unit.clear();
        self.unit
            .extend(diagonal().map(|d| if d > 0.0 { d.sqrt().recip() } else { 1.0 }));
        let stride = self.stride();
        self.factor.resize(self.factor.len().max(n * stride), 0.0);
        for (j, column) in self.factor.chunks_mut(stride).take(n).enumerate() {
            let source = matrix.col(picked[j]).try_as_col_major()?.as_slice();
            let unit = self.unit[j];
            for ((cell, &i), other) in column[j..]
                .iter_mut()
                .zip(&picked[j..])
                .zip(&self.unit[j..])
            {
                *cell = source[i] * unit * other;
            }
            column[j] += demands.ridge * unit * unit;
        }
        self.signs.resize(n, 1);
        let marking = LdltRegularization {
            dynamic_regularization_signs: Some(&self.signs),
            dynamic_regularization_delta: MARK,
            dynamic_regularization_epsilon: DEPENDENT,
        };
        let scratch = cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default());
        cholesky_in_place(
            MatMut::from_column_major_slice_with_stride_mut(&mut self.factor, n, n, stride),
            marking,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .ok()?;
        self.find_null_space(demands.nullity)?;
        if demands.proven {
            return Some(());
        }

        let (least, most) = diagonal()
            .filter(|&d| d > 0.0)
            .fold((f64::MAX, 0.0), |(a, b), d| (d.min(a), d.max(b)));
        let floor = demands
            .floor
            .max(demands.floor_share * diagonal().sum::<f64>());
        let needed = ILL_CONDITIONED.max(floor / least);
        (demands.ridge > needed * most || self.least_eigenvalue() > needed).then_some(())
    }

    /// Multiplies `b` by the pseudo-inverse.
    pub fn solve(&self, b: MatMut<f64>) {
        for mut b in b.col_iter_mut() {
            self.drop_null_part(b.as_mut());
            self.rescale(b.as_mut());
            self.solve_scaled(b.as_mut());
            self.rescale(b.as_mut());
            self.drop_null_part(b);
        }
    }

    /// The marked matrix maps each null vector of the true one to a marked column's unit vector.
    fn find_null_space(&mut self, most: usize) -> Option<()> {
        self.null.clear();
        let n = self.unit.len();
        for j in 0..n {
            if self.lower()[(j, j)] == MARK {
                (self.null.len() < most).then_some(())?;
                let mut vector = Col::from_fn(n, |i| f64::from(i == j));
                self.solve_scaled(vector.as_mut());
                self.rescale(vector.as_mut());
                self.drop_null_part(vector.as_mut());
                self.null.push(&vector / vector.norm_l2());
            }
        }
        Some(())
    }

    /// Two rounds of inverse iteration: close whenever the eigenvalue is small enough to matter.
    fn least_eigenvalue(&self) -> f64 {
        let scattered = |i: usize| ((i + 1).pow(2).wrapping_mul(7919) % 1009) as f64 - 504.3;
        let mut vector = Col::from_fn(self.unit.len(), scattered);
        self.solve_scaled(vector.as_mut());
        let before = vector.norm_l2();
        self.solve_scaled(vector.as_mut());
        before / vector.norm_l2()
    }

    /// An odd number of cache lines, so that columns do not crowd into the same cache sets.
    fn stride(&self) -> usize {
        self.unit.len().next_multiple_of(8) | 8
    }

    fn lower(&self) -> MatRef<'_, f64> {
        let n = self.unit.len();
        MatRef::from_column_major_slice_with_stride(&self.factor, n, n, self.stride())
    }

    fn solve_scaled(&self, b: ColMut<f64>) {
        let mut b = b.as_mat_mut();
        solve_unit_lower_triangular_in_place(self.lower(), b.as_mut(), Par::Seq);
        for (b, pivot) in b
            .as_mut()
            .col_mut(0)
            .iter_mut()
            .zip(self.lower().diagonal().column_vector().iter())
        {
            *b /= pivot;
        }
        solve_unit_upper_triangular_in_place(self.lower().transpose(), b, Par::Seq);
    }

    fn rescale(&self, b: ColMut<f64>) {
        b.iter_mut()
            .zip(&self.unit)
            .for_each(|(b, unit)| *b *= unit);
    }

    fn drop_null_part(&self, mut b: ColMut<f64>) {
        for vector in &self.null {
            let along: f64 = vector
                .iter()
                .zip(b.as_ref().iter())
                .map(|(v, b)| v * b)
                .sum();
            b.as_mut()
                .iter_mut()
                .zip(vector.iter())
                .for_each(|(b, v)| *b -= along * v);
        }
    }
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;

    #[test]
    fn a_singular_matrix_gives_the_shortest_solution() {
        let matrix = mat![[1.0, 2.0], [2.0, 4.0]];
        let mut solver = Solver::default();
        assert!(
            solver
                .factor(matrix.as_ref(), &[0, 1], Demands::default())
                .is_none()
        );
        let demands = Demands {
            nullity: 1,
            ..Demands::default()
        };
        solver.factor(matrix.as_ref(), &[0, 1], demands).unwrap();
        let mut b = mat![[5.0], [0.0]];
        solver.solve(b.as_mut());
        assert!((b - mat![[0.2], [0.4]]).norm_max() < 1e-12);
    }
}
