"""Arguments as the program's flags. Ours have two dashes, which leaves any flag of the same name to the model."""

from collections.abc import Iterable, Mapping

Names = str | Iterable[str]
"""One selector, such as "M" or "N(1990:2000,1)", or several."""


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def number_text(value: float) -> str:
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        raise ValueError(f"{value} is not one number; name each element, as in beta[1]")
    return repr(float(value)).removesuffix(".0")


def number_flag(flag: str, value: float | None) -> list[str]:
    return [] if value is None else [f"--{flag}", number_text(value)]


def selector_flags(flag: str, selectors: Names | Mapping[str, float | None]) -> list[str]:
    """A mapping gives each selector a value, or None for no value."""
    if isinstance(selectors, Mapping):
        selectors = [name if value is None else f"{name}={number_text(value)}" for name, value in selectors.items()]
    return [word for each in listed(selectors) for word in (f"--{flag}", each)]


def tie_flags(ties: Names | Iterable[Names]) -> list[str]:
    """Selectors alone are one group."""
    groups: list[Names] = [ties] if isinstance(ties, str) else list(ties)
    if groups and all(isinstance(each, str) for each in groups):
        groups = [[name for each in groups for name in listed(each)]]
    return selector_flags("tie", [",".join(listed(group)) for group in groups])


def flag_words(flags: Names) -> list[str]:
    """An element that starts with a dash may hold several words."""
    return [word for each in map(str, listed(flags)) for word in (each.split() if each.startswith("-") else [each])]
