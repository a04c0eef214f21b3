"""Entries for the operators that scripts call and the families in the registry, from what each declares."""

from bayeslang.catalogue.entry import HelpEntry
from bayeslang.distributions import families
from bayeslang.distributions.family import Family, forms_of
from bayeslang.model.functions import IN_SCRIPTS


def operator_entries() -> tuple[HelpEntry, ...]:
    return tuple(HelpEntry(name, *operator.rules["usage"]) for name, operator in IN_SCRIPTS.items())


def family_entries() -> tuple[HelpEntry, ...]:
    return tuple(_entry(family) for family in map(families.find, families.names()) if family)


def _entry(family: type[Family]) -> HelpEntry:
    _, (usual, *others) = forms_of(family)  # type: ignore[arg-type]
    forms = [f"{family.name}({', '.join(usual)})" if usual else family.name]
    forms += [f"{family.name}({', '.join(f'{name} = …' for name in names)})" for names in others]
    # What has no parameters is improper, and answers nothing before an observation.
    observation = "" if usual else "observe [4.8, 5.3] ~ normal(x, 1)\n"
    example = f"prior x ~ {family.example}\n{observation}posterior x"
    parameters = dict.fromkeys(name for names in (usual, *others) for name in names)
    return HelpEntry(family.name, "\n".join(forms), family.summary, example, tuple(parameters))
