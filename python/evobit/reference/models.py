"""Textbook models. Each is fitted by a call, and gives a function from a row to its outputs:
one value, or one score for each class in sorted order.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from evobit._types import Estimator

Row = list[Decimal]
Predict = Callable[[Row], Row]
ZERO = Decimal(0)


def mean(values: Iterable[Decimal]) -> Decimal:
    first, *others = values
    return first + sum((value - first for value in others), ZERO) / (1 + len(others))


def dot(a: Iterable[Decimal], b: Iterable[Decimal]) -> Decimal:
    return sum((x * y for x, y in zip(a, b, strict=True)), ZERO)


def minus(a: Row, b: Row) -> Row:
    return [x - y for x, y in zip(a, b, strict=True)]


def centre(rows: list[Row]) -> Row:
    return [mean(column) for column in zip(*rows, strict=True)]


def solve(matrix: list[Row], right: Row) -> Row:
    """Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for i in range(len(rows)):
        pivot = [cell / rows[i][i] for cell in rows[i]]
        rows = [minus(row, [row[i] * cell for cell in pivot]) for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def products(rows: list[Row], diagonal: Iterable[Decimal]) -> list[Row]:
    columns = list(zip(*rows, strict=True))
    return [
        [dot(a, b) + (extra if i == j else 0) for j, b in enumerate(columns)]
        for i, (a, extra) in enumerate(zip(columns, diagonal, strict=True))
    ]


def targets(model: Estimator, labels: list[Any]) -> list[Row]:
    if type(model).__name__.endswith("Classifier"):
        return [[Decimal(label == c) for c in sorted(set(labels))] for label in labels]
    return [[Decimal(label)] for label in labels]


def by_class(rows: list[Row], labels: list[Any]) -> list[list[Row]]:
    pairs = list(zip(rows, labels, strict=True))
    return [[row for row, label in pairs if label == c] for c in sorted(set(labels))]


def neighbours(model: Estimator, rows: list[Row], labels: list[Any]) -> Predict:
    outputs, k = targets(model, labels), model.n_neighbors

    def predict(query: Row) -> Row:
        squares = [dot(minus(row, query), minus(row, query)) for row in rows]
        edge = sorted(squares)[k - 1]
        level = [edge if abs(square - edge) <= edge / 10**12 else square for square in squares]
        nearest = sorted(range(len(rows)), key=level.__getitem__)[:k]
        weights = [Decimal(1)] * k
        if model.weights == "distance":
            copies = [Decimal(squares[i] == 0) for i in nearest]
            weights = copies if any(copies) else [1 / squares[i].sqrt() for i in nearest]
        votes = zip(*(outputs[i] for i in nearest), strict=True)
        return [dot(weights, column) / sum(weights) for column in votes]

    return predict


def least_squares(model: Estimator, rows: list[Row], labels: list[Any]) -> Predict:
    origin = centre(rows)
    centred = [minus(row, origin) for row in rows]
    # As the penalty vanishes, the solution becomes the shortest least-squares one.
    gram = products(centred, [Decimal(getattr(model, "alpha", "1e-20"))] * len(origin))
    fits = [
        (mean(target), solve(gram, [dot(column, target) for column in zip(*centred, strict=True)]))
        for target in zip(*targets(model, labels), strict=True)
    ]
    return lambda query: [level + dot(weights, minus(query, origin)) for level, weights in fits]


def discriminant(model: Estimator, rows: list[Row], labels: list[Any]) -> Predict:
    classes, origin = by_class(rows, labels), centre(rows)
    within = [minus(row, centre(members)) for members in classes for row in members]
    scatter = products(within, [ZERO] * len(origin))
    # (S + e)^-1 S (S + e)^-1 tends to the pseudo-inverse, here that of the correlations.
    damped = products(within, [(row[i] or Decimal(1)) / 10**14 for i, row in enumerate(scatter)])
    # The divisor is n or n - classes, by the version of scikit-learn: ask it.
    variance = 2 / type(model)().fit([[-1], [1], [1], [3]], [0, 0, 1, 1]).coef_[0, 0]
    divisor = len(rows) - (len(classes) if variance > 1.5 else 0)
    fits = []
    for members in classes:
        offset = minus(centre(members), origin)
        once = solve(damped, offset)
        weights = [divisor * w for w in solve(damped, [dot(row, once) for row in scatter])]
        fits.append((Decimal(len(members)).ln() - dot(weights, offset) / 2, weights))
    return lambda query: [level + dot(weights, minus(query, origin)) for level, weights in fits]


def naive_bayes(model: Estimator, rows: list[Row], labels: list[Any]) -> Predict:
    def variances(members: list[Row]) -> Row:
        middle = centre(members)
        return centre([[gap**2 for gap in minus(row, middle)] for row in members])

    floor = Decimal(model.var_smoothing) * max(variances(rows))
    fits = []
    for members in by_class(rows, labels):
        spreads = [variance + floor for variance in variances(members)]
        level = Decimal(len(members)).ln() - sum((spread.ln() for spread in spreads), ZERO) / 2
        fits.append((level, centre(members), [1 / (2 * spread) for spread in spreads]))
    return lambda query: [
        level - dot(weights, [gap**2 for gap in minus(query, middle)])
        for level, middle, weights in fits
    ]


MODELS: dict[str, Callable[[Estimator, list[Row], list[Any]], Predict]] = {
    "KNeighborsClassifier": neighbours,
    "KNeighborsRegressor": neighbours,
    "Ridge": least_squares,
    "RidgeClassifier": least_squares,
    "LinearRegression": least_squares,
    "LinearDiscriminantAnalysis": discriminant,
    "GaussianNB": naive_bayes,
}
