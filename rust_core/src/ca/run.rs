//! Jobs that give states: final rings, whole histories, and the step at which rings settle.

use super::automaton::{Automaton, Boundary};
use super::cohort::{Cohort, LOOK_EVERY, cohort_size};
use super::lanes::LANES;
use crate::Result;
use crate::crew::Crew;

/// The most new cells that one tile gives: a block of such tiles fits the L2 cache.
const TILE: usize = 4096;

/// Runs every automaton on every start. `finals` is `[automaton][start][cell]`, and `following`,
/// if given, is one more step of each automaton's last rule.
pub fn run(
    automata: &[Automaton],
    starts: &[u8],
    n_cells: usize,
    finals: &mut [u8],
    following: Option<&mut [u8]>,
    crew: &Crew,
) -> Result<()> {
    let size = starts.len();
    if size == 0 {
        return Ok(());
    }
    let jobs = automata.iter().zip(finals.chunks_mut(size));
    run_each(jobs.map(|(a, out)| (a, starts, out)), n_cells, crew)?;
    if let Some(following) = following {
        let encores: Vec<_> = automata.iter().map(|a| a.encore(1)).collect();
        let jobs = encores.iter().zip(finals.chunks(size));
        let jobs = jobs.zip(following.chunks_mut(size));
        run_each(jobs.map(|((a, rows), out)| (a, rows, out)), n_cells, crew)?;
    }
    Ok(())
}

/// Fills the rows of `history` after the first, one a step.
pub fn spacetime(
    automaton: &Automaton,
    history: &mut [u8],
    n_cells: usize,
    crew: &Crew,
) -> Result<()> {
    let (mut rest, mut cohort) = (history, Cohort::default());
    for &(table, steps) in automaton.busy_phases() {
        // One ring would fill one lane, so first leap ahead to rings spread over the run, and
        // then step those together.
        let steps = steps as usize;
        let span = steps.div_ceil(LANES);
        let leap = automaton.with_only(table, span as u64);
        let mut rings = rest[..n_cells].repeat(steps.div_ceil(span));
        for first in (n_cells..rings.len()).step_by(n_cells) {
            let (before, after) = rings[first - n_cells..].split_at_mut(n_cells);
            run_each(
                [(&leap, &*before, &mut after[..n_cells])].into_iter(),
                n_cells,
                crew,
            )?;
        }
        cohort.load(&rings, n_cells, automaton.radius());
        cohort.record(
            automaton,
            table,
            span,
            &mut rest[n_cells..][..steps * n_cells],
            crew,
        )?;
        rest = &mut rest[steps * n_cells..];
    }
    Ok(())
}

/// Writes the first step from which each ring stays uniform; the others' entries are left alone.
pub fn settling_times(
    automaton: &Automaton,
    starts: &[u8],
    n_cells: usize,
    times: &mut [f64],
    crew: &Crew,
) -> Result<()> {
    let size = cohort_size(n_cells);
    let items = starts.chunks(size * n_cells).zip(times.chunks_mut(size));
    let cost = automaton.cost(starts.len());
    crew.for_each(cost, items, |cohort: &mut Cohort, (rows, times)| {
        cohort.load(rows, n_cells, automaton.radius());
        cohort.advance(automaton, 1, crew, |row, _, step| times[row] = step as f64)
    })
}

/// Whether whole rings would leave most lanes idle or overflow the cache.
pub fn needs_tiles(n_rings: usize, n_cells: usize) -> bool {
    n_cells > 4 * TILE || (n_cells > 512 && n_rings <= LANES / 4)
}

type Job<'a> = (&'a Automaton<'a>, &'a [u8], &'a mut [u8]);

fn run_each<'a>(jobs: impl Iterator<Item = Job<'a>>, n_cells: usize, crew: &Crew) -> Result<()> {
    let size = cohort_size(n_cells) * n_cells;
    let (mut items, mut cost) = (Vec::new(), 0.0);
    for (automaton, starts, finals) in jobs {
        if needs_tiles(starts.len() / n_cells, n_cells) {
            for (start, end) in starts.chunks(n_cells).zip(finals.chunks_mut(n_cells)) {
                run_tiled(automaton, start, end, crew)?;
            }
        } else {
            cost += automaton.cost(starts.len());
            let chunks = starts.chunks(size).zip(finals.chunks_mut(size));
            items.extend(chunks.map(|(starts, finals)| (automaton, starts, finals)));
        }
    }
    crew.for_each(
        cost,
        items.into_iter(),
        |cohort, (automaton, starts, finals)| {
            Cohort::load(cohort, starts, n_cells, automaton.radius());
            finish(cohort, automaton, finals, n_cells, crew)
        },
    )
}

fn finish(
    cohort: &mut Cohort,
    automaton: &Automaton,
    finals: &mut [u8],
    n_cells: usize,
    crew: &Crew,
) -> Result<()> {
    let fill = |row: usize, value, _| finals[row * n_cells..][..n_cells].fill(value);
    cohort.advance(automaton, LOOK_EVERY, crew, fill)?;
    cohort.unload(finals);
    Ok(())
}

/// Cuts one long ring into overlapping tiles, which run as rings of their own for a few steps.
/// The error from a cut spreads by one radius a step, and stays within the overlap.
fn run_tiled(automaton: &Automaton, start: &[u8], end: &mut [u8], crew: &Crew) -> Result<()> {
    let (n_cells, radius, steps) = (start.len(), automaton.radius(), automaton.steps());
    let core = n_cells.div_ceil(n_cells.div_ceil(TILE).next_multiple_of(LANES));
    let stride = ((core / (2 * radius)).clamp(4, 64) as u64).min(steps.max(1));
    let margin = radius * stride as usize;
    let width = core + 2 * margin;
    // Where the ring has real ends, the outer tiles must end there too.
    let left_margin = |first: usize| match automaton.boundary {
        Boundary::Periodic => margin,
        _ => first - first.saturating_sub(margin).min(n_cells - width),
    };
    end.copy_from_slice(start);
    let mut ring = Vec::new();
    for elapsed in (0..steps).step_by(stride as usize) {
        let part = automaton.slice(elapsed, stride);
        ring.clear();
        for piece in [&end[n_cells - margin..], end, &end[..width]] {
            ring.extend_from_slice(piece);
        }
        let blocks = end.chunks_mut(core * LANES).enumerate();
        let work = |(cohort, tiles): &mut (Cohort, Vec<u8>), (block, out): (usize, &mut [u8])| {
            let firsts = (block * core * LANES..).step_by(core);
            tiles.clear();
            for first in firsts.clone().take(out.len().div_ceil(core)) {
                tiles.extend_from_slice(&ring[margin + first - left_margin(first)..][..width]);
            }
            cohort.load(tiles, width, radius);
            finish(cohort, &part, tiles, width, crew)?;
            for ((out, tile), first) in out.chunks_mut(core).zip(tiles.chunks(width)).zip(firsts) {
                out.copy_from_slice(&tile[left_margin(first)..][..out.len()]);
            }
            Ok(())
        };
        crew.for_each(part.cost(n_cells), blocks, work)?;
    }
    Ok(())
}
