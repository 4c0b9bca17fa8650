"""Each category's base level, in words."""

from linreg_cli.results import Summary, good_fits
from linreg_cli.wording import listed


def _base_levels(summary: Summary) -> list[str]:
    """Such as `species[setosa]`. Where groups differ in a base, each says whose it is."""
    groups_with: dict[str, dict[str, list[str]]] = {}
    for label, fit in good_fits(summary):
        for category, level in fit.bases.items():
            groups_with.setdefault(category, {}).setdefault(level, []).append(str(label))
    said = []
    for category, by_level in groups_with.items():
        for level, groups in by_level.items():
            name = f"{category}[{level}]"
            said.append(name if len(by_level) == 1 else f"{name} in {listed(groups, 3)}")
    return said


def bases_note(summary: Summary) -> list[str]:
    """One sentence, or none."""
    bases = _base_levels(summary)
    if not bases:
        return []
    return [f"{'Base level' if len(bases) == 1 else 'Base levels'}: {'; '.join(bases)}."]
