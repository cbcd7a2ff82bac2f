"""Runs saved to disk: one `.npz` file each, named by a fingerprint of its data and settings."""

import os
import time
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np

from evobit._types import Array
from evobit.ga.fingerprint import fingerprint
from evobit.ga.history import History, Record
from evobit.ga.problem import State

FORMAT = 1
Folder: TypeAlias = str | os.PathLike[str]


class CheckpointError(ValueError):
    """A checkpoint that cannot be read. It is left as it is."""


class Checkpoint:
    """The file in `folder` that belongs to the run that `identity` describes."""

    def __init__(self, folder: Folder, identity: object) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise TypeError(f"checkpoint must be the path of a folder, not {folder!r}")
        if Path(folder).is_file():
            raise ValueError(f"checkpoint must be a folder, but {folder} is a file")
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.path = Path(folder) / f"{fingerprint(identity)}.npz"
        self._next_save = 0.0

    def is_due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save(self, state: State) -> None:
        self.write(
            {
                "seed": np.array(str(state.seed)),
                "population": state.population,
                "fitness": state.fitness,
                "history": np.array(list(state.history)),
            }
            | {f"memory.{name}": array for name, array in state.memory.items()}
        )

    def load(self) -> State | None:
        if (saved := self.read()) is None:
            return None
        records = (
            Record(int(generation), best, mean, worst, int(size), diversity)
            for generation, best, mean, worst, size, diversity in saved.pop("history").tolist()
        )
        seed, population, fitness = map(saved.pop, ("seed", "population", "fitness"))
        memory = {name.removeprefix("memory."): array for name, array in saved.items()}
        return State(int(seed), population, fitness, memory, History(records))

    def resume(self, n_generations: int | None) -> tuple[State | None, "Checkpoint | None"]:
        """The state to go on from, and where to save. A run that has gone past `n_generations`
        gives neither: it is left as it is, and the shorter run starts afresh.
        """
        state = self.load()
        has_gone_past = state and n_generations and state.generation > n_generations
        return (None, None) if has_gone_past else (state, self)

    def write(self, arrays: Mapping[str, Array]) -> None:
        """Replace the file in one step, so that a crash leaves the old one or the new one."""
        began = time.monotonic()
        draft = self.path.with_suffix(f".{uuid.uuid4().hex}.tmp")
        labels = {"format": FORMAT, "fingerprint": self.path.stem, "count": len(arrays)}
        try:
            with draft.open("xb") as file:
                np.savez(file, **labels, **arrays)  # type: ignore[arg-type]
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
        # Saving takes at most a twentieth of the run.
        self._next_save = time.monotonic() + 20 * (time.monotonic() - began)

    def read(self) -> dict[str, Array] | None:
        if not self.path.exists():
            return None
        with self.path.open("rb") as file:
            try:
                if zipfile.ZipFile(file).testzip():
                    raise ValueError("a checksum is wrong")
                file.seek(0)
                arrays = dict(np.load(file, allow_pickle=False))
                version = int(arrays.pop("format"))
                if version <= FORMAT:
                    if str(arrays.pop("fingerprint")) != self.path.stem:
                        raise ValueError("it belongs to another run")
                    if int(arrays.pop("count")) != len(arrays):
                        raise ValueError("a part is missing")
                    return arrays
            except Exception as error:  # broken bytes raise all kinds, from zipfile to the parser
                raise CheckpointError(
                    f"checkpoint {self.path} is damaged ({error}); move it away to start afresh"
                ) from error
        raise CheckpointError(
            f"checkpoint {self.path} has format {version}; upgrade evobit to read it"
        )
