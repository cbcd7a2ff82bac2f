"""One batched genetic algorithm over bit strings. It knows neither rules nor features."""

from evobit.ga.checkpoint import Checkpoint, CheckpointError
from evobit.ga.history import History, Record
from evobit.ga.loop import Callback, Outcome, Stop, run
from evobit.ga.maximize import Maximum, maximize
from evobit.ga.problem import OutOfTime, Problem, State, Turn
from evobit.ga.strategies import Conventional, Elitist, Islands, Strategy, Voting, make_strategy

__all__ = [
    "Callback",
    "Checkpoint",
    "CheckpointError",
    "Conventional",
    "Elitist",
    "History",
    "Islands",
    "Maximum",
    "OutOfTime",
    "Outcome",
    "Problem",
    "Record",
    "State",
    "Stop",
    "Strategy",
    "Turn",
    "Voting",
    "make_strategy",
    "maximize",
    "run",
]
