import numpy as np
import pytest

from evobit import ca
from evobit.ca.genomes import Encoding
from evobit.ca.racing import race
from evobit.ca.schedules import NAMES
from evobit.ca.tasks import SYMMETRIES

SMALL = {"n_cells": 29, "n_test_states": 2000, "random_state": 0}
ERASE = ca.Task(lambda starts, final, following: ~final.any(axis=1), symmetry="mirror")


@pytest.mark.parametrize("task", ["density", "sync"])
@pytest.mark.parametrize("strategy", ["elitist", "conventional", "voting", "crowding"])
def test_evolution_learns(task, strategy):
    result = ca.evolve(task, strategy=strategy, **SMALL)
    assert result.accuracy.low > 0.55
    assert len(result.history) == 100
    assert result.archive[0] == result.rule
    assert result.accuracy == ca.accuracy(
        result.rule, task, n_cells=29, n_states=2000, random_state=0
    )


@pytest.mark.parametrize(
    "options",
    [
        *({"plan": plan} for plan in NAMES),
        {"plan": ca.make_plan(n_cells=29, random_state=0)},
        {"paper": True},
        {"symmetric": True, "islands": 3, "racing": True, "plan": "harder", "polish": True},
        {"n_phases": 2, "radius": 1, "boundary": "reflecting"},
    ],
)
def test_the_seed_fixes_the_result_for_any_threads(options):
    count = 2 if isinstance(options.get("plan"), str) and options["plan"] == "pca-kmeans" else 6
    one, two = (ca.evolve(n_generations=count, n_jobs=n, **options, **SMALL) for n in (1, 2))
    assert one == two


def test_accuracy_comes_from_starts_that_played_no_part():
    seen = []
    spy = ca.Task(lambda starts, final, following: seen.append(starts.copy()) or ~final.any(axis=1))
    ca.evolve(
        spy,
        n_generations=3,
        distribution="unbiased",
        polish=False,
        n_test_states=77,
        random_state=0,
    )
    *during, final = seen
    assert len(final) == 77
    assert not {row.tobytes() for row in final} & {row.tobytes() for plan in during for row in plan}


@pytest.mark.parametrize("symmetry", SYMMETRIES)
@pytest.mark.parametrize("radius", [1, 3])
def test_symmetric_genomes_spell_symmetric_rules(symmetry, radius):
    encoding = Encoding(ca.Task(symmetry=symmetry), radius, symmetric=True, pin=True)
    genomes = np.random.default_rng(0).random((20, encoding.n_bits)) < 0.5
    assert np.array_equal(encoding.encode(encoding.decode(genomes, 1)), genomes)
    for genome, twin in zip(genomes, encoding.mirrored(genomes), strict=True):
        rule = image = encoding.automaton(genome, 1)
        for change in symmetry.split("-"):
            image = getattr(image, change)()
        assert image == rule
        assert encoding.automaton(twin, 1) == rule.mirror()


def test_a_sequence_evolves_to_beat_every_single_elementary_rule():
    result = ca.evolve(radius=1, n_phases=2, **SMALL)
    assert result.rule.steps == 58
    assert result.accuracy.low > 0.6  # one elementary rule can only guess


def test_polish_mends_a_flipped_bit():
    table = ca.published["gkl"].table.copy()
    table[1] ^= 1
    options = {
        "initial": [table] * 2,
        "population_size": 2,
        "symmetric": False,
        "n_generations": 1,
    } | SMALL
    assert ca.evolve(polish=True, **options).accuracy.low > ca.evolve(**options).accuracy.high


def test_a_race_spends_its_starts_on_the_best():
    rng, truth, record = np.random.default_rng(0), np.array([0.3, 0.5, 0.9]), np.zeros((3, 2))

    def count(runners, starts):
        return rng.binomial(starts.stop - starts.start, truth[runners])

    race(record, np.arange(3), count, 4096, lambda: np.full(3, 0.85), benefit=2)
    assert record[:, 1].tolist() == [32, 32, 4096]


def test_harder_plans_close_in_on_one_half():
    states = []
    ca.evolve(plan="harder", symmetric=True, callbacks=states.append, **SMALL)
    levels = [int(state.memory.get("level", 0)) for state in states]
    assert levels == sorted(levels)
    assert (levels[0], levels[-1]) == (0, 4)


def test_coevolved_densities_move():
    states = []
    ca.evolve(plan="coevolved", n_generations=2, callbacks=states.append, **SMALL)
    assert (states[0].memory["densities"] != states[1].memory["densities"]).sum() == 5


def test_search_is_the_same_in_one_process_and_in_two():
    one, two = (ca.search(n_generations=700, n_jobs=n, **SMALL) for n in (1, 2))
    assert one == two
    assert one.accuracy.mean > 0.85
    assert len(set(one.archive)) == len(one.archive) > 1


@pytest.mark.parametrize("max_time", [0.05, 1.5])
def test_a_search_cut_by_time_can_be_repeated(max_time):
    cut = ca.search(max_time=max_time, n_jobs=1, **SMALL)
    assert cut.stopped_by == "max_time"
    if cut.n_generations:
        again = ca.search(n_generations=cut.n_generations, n_jobs=1, **SMALL)
        assert (again.rule, again.history) == (cut.rule, cut.history)


@pytest.mark.parametrize("evolve", [ca.evolve, ca.search])
def test_no_time_at_all_still_gives_a_rule(evolve):
    assert evolve(max_time=0, **SMALL).rule.radius == 3


@pytest.mark.parametrize("radius", [1, 2, 4])
def test_search_takes_a_users_task(radius):
    assert ca.search(ERASE, radius=radius, n_generations=5, **SMALL).accuracy.mean == 1


def test_search_ends_when_nothing_can_be_better():
    assert (
        ca.search(ERASE, radius=1, n_cells=5, max_time=600, random_state=0).stopped_by == "solved"
    )


@pytest.mark.parametrize("name", ["gkl", "phi_par"])
def test_search_starts_from_initial_rules(name):
    rule = ca.published[name]
    result = ca.search(initial=[rule], n_generations=2, n_test_states=5000, random_state=0)
    assert result.accuracy.high > ca.accuracy(rule, n_states=5000, random_state=0).low


def test_ctrl_c_gives_the_best_so_far():
    def interrupt(state):
        raise KeyboardInterrupt

    result = ca.search(max_time=600, callback=interrupt, **SMALL)
    assert result.stopped_by == "interrupt"
    assert result.accuracy.mean > 0.7
    with pytest.raises(KeyboardInterrupt):
        ca.evolve(callbacks=interrupt, **SMALL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "parity"}, "'density'"),
        ({"plan": "pca"}, "'pca-rank'"),
        ({"plan": np.ones((3, 5))}, "149"),
        ({"plan": "coevolved", "racing": True}, "racing"),
        ({"task": ca.Task(), "symmetric": True}, "symmetry"),
        ({"initial": [ca.Rule.from_wolfram(30)]}, "radius 3"),
        ({"n_generations": 0}, "n_generations"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        ca.evolve(**options)
