"""Finds a module's arguments among the tensors of a published checkpoint, whose names may differ in known ways."""

import re
from collections import Counter
from collections.abc import Collection

# What `from_pretrained` still reads, from checkpoints that began in TensorFlow.
_OLD_ENDINGS = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


def stored_names(wanted: Collection[str], stored: Collection[str]) -> dict[str, str]:
    """The checkpoint's name for each wanted one that it has.

    A model with a head puts a prefix such as `vit.` before the rest, and one without does not. Whichever prefix
    joins the most names is added or dropped throughout, so that one part is never mistaken for another.
    """
    known = {_modern(name): name for name in stored}
    dropped = _commonest_prefix(wanted, known)
    added = _commonest_prefix(known, wanted)
    choices = {name: (name, name.removeprefix(dropped), added + name) for name in wanted}
    return {name: known[hits[0]] for name in wanted if (hits := [each for each in choices[name] if each in known])}


def _modern(name: str) -> str:
    return re.sub(r"LayerNorm\.(gamma|beta)$", lambda old: _OLD_ENDINGS[old[0]], name)


def _commonest_prefix(longer: Collection[str], shorter: Collection[str]) -> str:
    names = set(shorter)
    parts = (name.partition(".") for name in longer if name not in names)
    counts = Counter(first + dot for first, dot, rest in parts if rest in names)
    exact = len(names.intersection(longer))
    return next((prefix for prefix, count in counts.most_common(1) if count > exact), "")
