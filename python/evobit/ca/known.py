"""Rules from the literature, and rules that evobit found; all of radius 3."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from evobit.ca.rule import Rule


class Source(NamedTuple):
    """Where a published rule comes from."""

    task: str
    hex: str
    authors: str
    reported: float
    """Its accuracy on 149 cells in the literature, which often allows more than 298 steps."""
    checked_against: str
    """Table 1 of Juille and Pollack 1998 ("paper"), a third party's copy ("transcription"), or
    nothing but its behaviour ("simulation only")."""


sources: Mapping[str, Source] = MappingProxyType(
    {
        "majority": Source(
            "density",
            "000101170117177f0117177f177f7fff",
            "Mitchell, Crutchfield and Das 1996",
            0.0,
            "transcription",
        ),
        "phi_exp": Source(
            "density",
            "0505408305c90101200b0efb94c7cff7",
            "Mitchell, Crutchfield and Das 1996",
            0.652,
            "transcription",
        ),
        "phi_par": Source(
            "density",
            "0504058705000f77037755837bffb77f",
            "Mitchell, Crutchfield and Das 1996",
            0.769,
            "transcription",
        ),
        "gkl": Source(
            "density",
            "005f005f005f005f005fff5f005fff5f",
            "Gacs, Kurdyumov and Levin 1978",
            0.816,
            "transcription",
        ),
        "davis": Source(
            "density", "002f035f001fcf1f002ffc5f001fff1f", "Davis 1995", 0.818, "transcription"
        ),
        "das": Source("density", "070007ff0f000fff0f0007ff0f310fff", "Das 1995", 0.823, "paper"),
        "abk": Source(
            "density",
            "050055050500550555ff55ff55ff55ff",
            "Andre, Bennett and Koza 1996",
            0.824,
            "paper",
        ),
        "coevolution1": Source(
            "density", "011430d7110f395705b4ff17f13df957", "Juille and Pollack 1998", 0.851, "paper"
        ),
        "coevolution2": Source(
            "density", "1451305c0050ce5f1711ff5f0f53cf5f", "Juille and Pollack 1998", 0.86, "paper"
        ),
        "wolz_oliveira": Source(
            "density",
            "1461077c0f00cebf1721047f0f333fbf",
            "Wolz and de Oliveira 2008",
            0.889,
            "simulation only",
        ),
        "phi_sync": Source(
            "sync",
            "feb1c6eab8e0c4da6484a5aaf410c8a0",
            "Das, Crutchfield, Mitchell and Hanson 1995",
            1.0,
            "transcription",
        ),
    }
)

published: Mapping[str, Rule] = MappingProxyType(
    {name: Rule.from_hex(source.hex) for name, source in sources.items()}
)

# The best density rules that `search` has found. docs/automata.md has their figures.
evolved: Mapping[str, Rule] = MappingProxyType(
    {
        # evobit search density --seed 0 --generations 56360
        "from_random": Rule.from_hex("0350441f01cff80f035cf71f013ffb1f"),
        # evobit search density --seed 0 --generations 10420 --steps 600
        #     --initial wolz_oliveira --initial coevolution2 --initial coevolution1
        # It found nothing better than the first of those.
        "from_published": published["wolz_oliveira"],
    }
)
