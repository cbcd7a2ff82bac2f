"""Najafi and Beigy's two ways to pick diverse rows of a matrix."""

from evobit.sampling.clusters import Clusters, pick_by_cluster
from evobit.sampling.ranks import POOL, RANKS, first_component, pick_by_rank

__all__ = ["POOL", "RANKS", "Clusters", "first_component", "pick_by_cluster", "pick_by_rank"]
