from evobit.ca.evaluator import Evaluator
from evobit.ca.known import published
from evobit.ca.measures import Accuracy, DensityProfile, accuracy, accuracy_by_density
from evobit.ca.plans import make_plan
from evobit.ca.rule import Rule, RuleSequence
from evobit.ca.stepping import backends, run, settling_time, spacetime
from evobit.ca.tasks import Task
