//! Every kernel against the portable one. These need no Python, so they also run under emulation;
//! the Python tests hold each kernel to the independent reference.

use super::*;
use crate::crew::Crew;

fn coins(seed: u64, count: usize) -> Vec<u8> {
    let mut cells = vec![0; count];
    draw_fair(seed, 0, count, &mut cells);
    cells
}

fn finals(automaton: Automaton, starts: &[u8], n_cells: usize) -> Vec<u8> {
    let mut finals = vec![0; starts.len()];
    let crew = Crew::new(2, &|| false);
    run(&[automaton], starts, n_cells, &mut finals, None, &crew).unwrap();
    finals
}

#[test]
fn rule_30_grows_its_triangle() {
    for backend in Backend::available() {
        let rule = Automaton::new(
            vec![(&[0, 1, 1, 1, 1, 0, 0, 0], 2)],
            Boundary::Periodic,
            backend,
        );
        assert_eq!(
            finals(rule, &[0, 0, 0, 1, 0, 0, 0], 7),
            [0, 1, 1, 0, 0, 1, 0]
        );
    }
}

#[test]
fn kernels_agree() {
    let portable = Backend::available().last().unwrap();
    for seed in 0..120 {
        let mut table = coins(seed, 8 << (2 * (seed % 5)));
        if seed % 2 == 1 {
            // Sparser rules die out at various times, which makes lanes move.
            let thinning = coins(seed + 500, table.len());
            table.iter_mut().zip(thinning).for_each(|(a, b)| *a &= b);
        }
        let n_cells = [1, 5, 9, 12, 21, 40, 149][seed as usize % 7];
        let boundary =
            [Boundary::Periodic, Boundary::Fixed(1), Boundary::Reflecting][seed as usize % 3];
        let starts = coins(seed + 1000, 70 * n_cells);
        let on = |backend| {
            let automaton = Automaton::new(vec![(&table, 40)], boundary, backend);
            finals(automaton, &starts, n_cells)
        };
        for backend in Backend::available() {
            assert!(on(backend) == on(portable), "{} at {seed}", backend.name());
        }
    }
}
