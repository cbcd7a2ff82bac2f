"""Rules as users type them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evobit.ca.rule import Automaton


def caveat(name: str) -> str:
    from evobit import ca

    unchecked = name in ca.sources and ca.sources[name].checked_against == "simulation only"
    return "  (table checked by simulation only)" if unchecked else ""


def parse_rule(text: str, radius: int | None) -> "Automaton":
    """A name, hex, `hex:DIGITS` or `wolfram:N`; or `RULE*STEPS,RULE*STEPS` for a sequence."""
    from evobit import ca

    if "*" in text:
        phases = [part.partition("*")[::2] for part in text.split(",")]
        if not all(steps.strip().isdecimal() for _, steps in phases):
            raise ValueError(f"a sequence is RULE*STEPS,RULE*STEPS; {text!r} is not")
        return ca.RuleSequence((parse_rule(rule, radius), int(steps)) for rule, steps in phases)  # type: ignore[misc]
    named = {**ca.published, **ca.evolved}
    name = text.strip().lower()
    kind, colon, value = name.partition(":")
    if name in named:
        return named[name]
    if colon and kind == "wolfram":
        if not value.strip().isdecimal():
            raise ValueError(f"a Wolfram number is a whole number, not {value!r}")
        return ca.Rule.from_wolfram(int(value), radius or 1)
    if name.isdecimal() and len(name) not in (32, 128, 512):
        raise ValueError(
            f"{text} is ambiguous: write wolfram:{name} (with --radius) or, for hex, 0x{name}"
        )
    try:
        return ca.Rule.from_hex(value if kind == "hex" else name)
    except ValueError as error:
        raise ValueError(
            f"{text!r} is not a rule's name ({', '.join(named)}), and {error}"
        ) from None
