import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.naive_bayes import GaussianNB

from evobit import GeneticSelector, assess, ca, plot


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_automaton_plots(tmp_path):
    rule, plan = ca.published["gkl"], ca.make_plan(n_cells=21, random_state=0)
    diagram, profile = (
        ca.spacetime(rule, plan[0], 9),
        ca.accuracy_by_density(rule, n_cells=21, n_states=20),
    )
    ax = plot.spacetime(diagram)
    ax.figure.savefig(tmp_path / "diagram.png")
    assert np.array_equal(ax.images[0].get_array(), diagram)
    assert np.array_equal(plot.accuracy_by_density(profile).lines[0].get_ydata(), profile.mean)
    assert [len(dots.get_offsets()) for dots in plot.plan(plan).collections] == [100, 100]


def test_selection_plots_draw_on_the_axes_given(planted):
    selector = GeneticSelector(GaussianNB(), n_generations=3, random_state=0).fit(*planted)
    report, axes = assess(selector, *planted, cv=2), pyplot.subplots(3)[1]
    assert plot.history(selector.history_, ax=axes[0]) is axes[0]
    assert np.array_equal(axes[0].lines[0].get_ydata(), selector.history_.best)
    assert list(plot.pareto(selector, ax=axes[1]).lines[0].get_xdata()) == [
        s.size for s in selector.pareto_
    ]
    assert [
        bar.get_width() for bar in plot.feature_frequency(report, ax=axes[2]).patches
    ] == sorted(report.frequency)
