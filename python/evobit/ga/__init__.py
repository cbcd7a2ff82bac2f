"""One batched genetic algorithm over bit strings. It knows neither rules nor features."""

from evobit.ga.checkpoint import Checkpoint, CheckpointError
from evobit.ga.function import Maximum, maximize
from evobit.ga.history import History, Record
from evobit.ga.loop import Callback, Outcome, Stop, run
from evobit.ga.pace import OutOfTime, Pace
from evobit.ga.problem import Problem, State, Turn
from evobit.ga.strategies import (
    Conventional,
    Crowding,
    Elitist,
    Islands,
    Strategy,
    Voting,
    make_strategy,
)

__all__ = [
    "Callback",
    "Checkpoint",
    "CheckpointError",
    "Conventional",
    "Crowding",
    "Elitist",
    "History",
    "Islands",
    "Maximum",
    "OutOfTime",
    "Outcome",
    "Pace",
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
