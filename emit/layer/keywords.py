"""An op's options share one namespace with the keywords of `check`, `sweep` and the like."""

from typing import Any

from emit.ops import registry


def yield_to_op(op: object, options: dict[str, Any], **keywords: Any) -> tuple[Any, ...]:
    """The values of `keywords`, in order. One that names an option of the op moves into `options`, and leaves None.

    A function passes each keyword that it gains through this, so that a plug-in which had the name first keeps it.
    """
    theirs = {option.name for option in registry.find(op).options} & keywords.keys()
    options.update({name: keywords[name] for name in theirs if keywords[name] is not None})
    return tuple(None if name in theirs else value for name, value in keywords.items())
