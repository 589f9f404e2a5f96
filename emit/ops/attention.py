"""Attention, and the two ops that prepare its inputs: rotary positions and the write to a cache."""

from collections.abc import Sequence
from dataclasses import dataclass

from emit import parsers
from emit.errors import EmitError
from emit.ir.layout import Layout
from emit.ir.types import Shape, Size, format_shape, is_static, static_sizes
from emit.ops.record import Domain, Input, Op, Output, Plan, Spelling
from emit.options import Option, Options

_SCALINGS = ("linear", "llama3")
_MASKS = ("keys", "boolean", "additive")
_LARGEST_I32 = 2**31 - 1
# The blocked spelling takes this many queries at a time, or all of them in two blocks if they are fewer.
_BLOCK = 256
_MANY_SCORES = 2**22


def _ratio(value: object) -> float:
    """Within limits that keep it, its inverse and their products with a position inside f32."""
    if not 1e-12 <= (number := parsers.real(value)) <= 1e12:
        raise EmitError(f"{number} is not between 1e-12 and 1e12")
    return number


HEADS = Option("heads", parsers.positive_integer, 1, "how many heads share the last axis")
_ATTENTION_OPTIONS = (
    HEADS,
    Option("kv_heads", parsers.positive_integer, None, "heads of k and v, each shared by consecutive heads of q"),
    Option("key_length", parsers.whole_number, None, "how many keys there are; by default, as many as queries"),
    Option("causal", parsers.flag, False, "a query sees the keys up to its own; the last query owns the last key"),
    Option("window", parsers.positive_integer, None, "with causal, a query sees this many keys at most, its own too"),
    Option("scale", _ratio, None, "what multiplies the scores; by default 1/sqrt(d)"),
    Option(
        "mask",
        parsers.one_of("mask", _MASKS),
        None,
        "a fourth input: keys [N, S] or boolean [N, T, S], true where seen; or additive [N, T, S], hiding at -inf",
    ),
    Option("cached", parsers.flag, False, "k and v are laid out as a cache is, [N, kv_heads, S, d]"),
)
_ROPE_OPTIONS = (
    HEADS,
    Option("base", _ratio, 10000.0, "pair i of r/2 turns by position * base^(-2i/r)"),
    Option("interleaved", parsers.flag, False, "a pair is two neighbours, and not one from each half"),
    Option("rotary_width", parsers.positive_integer, None, "r: how much of each head turns; by default all"),
    Option("scaling", parsers.one_of("scaling", _SCALINGS), None, "slow every pair (linear) or the slow ones (llama3)"),
    Option("factor", _ratio, None, "what the scaling divides frequencies by"),
    Option("low_freq_factor", _ratio, 1.0, "llama3: pairs with fewer turns in the original length are slowed"),
    Option("high_freq_factor", _ratio, 4.0, "llama3: pairs with more turns are kept, and those between are blended"),
    Option("original_length", parsers.positive_integer, 8192, "llama3: the length that the model was first trained at"),
)


def _tokens(op: str, shape: Shape, heads: int) -> tuple[Size, int, int]:
    """The batch, the tokens, and the width of a head."""
    if len(shape) != 3 or not is_static(shape[1:]):
        raise EmitError(f"{op} takes a shape [N, tokens, width] that is static but for N, not {format_shape(shape)}")
    batch, (tokens, width) = shape[0], static_sizes(shape[1:])
    if width % heads or not width:
        raise EmitError(f"heads must divide the width, and {heads} does not divide {width}")
    return batch, tokens, width // heads


@dataclass(frozen=True)
class Queries:
    """`count` blocks of `rows` queries each, from `first` on.

    The queries of all the heads that share a head of keys go into one matrix, so the keys are never repeated.
    """

    first: int
    rows: int
    count: int
    by_group: Layout  # From [N, heads, rows, d] to [N, kv_heads, heads / kv_heads * rows, d].
    scores_by_group: Layout  # The same, with keys in place of d.


def _attention(shape: Shape, options: Options, spelling: str) -> Plan:
    heads, kv_heads = options["heads"], options["kv_heads"] or options["heads"]
    batch, tokens, depth = _tokens("attention", shape, heads)
    keys = tokens if options["key_length"] is None else options["key_length"]
    if heads % kv_heads:
        raise EmitError(f"kv_heads must divide heads, and {kv_heads} does not divide {heads}")
    if options["window"] and not options["causal"]:
        raise EmitError("window counts back from a query's own key, and so needs causal")
    if options["causal"] and tokens + keys > _LARGEST_I32:
        raise EmitError(f"causal attention counts tokens in i32, and {tokens} queries with {keys} keys do not fit")

    def split(length: int, count: int) -> Layout:
        return Layout("heads", (batch, length, count * depth), (batch, length, count, depth), (0, 2, 1, 3))

    def queries(first: int, rows: int, count: int) -> Queries:
        grouped = (batch, kv_heads, heads // kv_heads * rows)
        layouts = (Layout("groups", (batch, heads, rows, last), (*grouped, last)) for last in (depth, keys))
        return Queries(first, rows, count, *layouts)

    kv_shape = (batch, kv_heads, keys, depth) if options["cached"] else (batch, keys, kv_heads * depth)
    inputs = [Input("q", shape), Input("k", kv_shape), Input("v", kv_shape)]
    if mask := options["mask"]:
        mask_shape = (batch, keys) if mask == "keys" else (batch, tokens, keys)
        is_additive = mask == "additive"
        inputs.append(Input("mask", mask_shape, is_additive, *(() if is_additive else ("i1", Domain.mask()))))
    rows = min(_BLOCK, max(tokens // 2, 1))
    blocks = [queries(0, rows, tokens // rows), queries(tokens - tokens % rows, tokens % rows, 1)]
    variables = {
        "heads": split(tokens, heads),
        "kv_heads": Layout() if options["cached"] else split(keys, kv_heads),
        "head_width": depth,
        "queries": queries(0, tokens, 1),
        "blocks": [each for each in blocks if each.rows and each.count],
        "key_offset": keys - tokens,
        "window": options["window"] if (options["window"] or keys) < keys else None,
        "optimistic": spelling == "optimistic",
        "one_query": spelling == "optimistic" and tokens == 1 and is_static(shape),
        "hides": bool(mask or options["causal"]),
    }
    return Plan(inputs, variables, masked=dict.fromkeys("kv", len(kv_shape) - 2) if variables["hides"] else {})


def _implied_by_keys(shapes: Sequence[Shape]) -> Options:
    lengths = [shape[-2] for shape in shapes[:2] if len(shape) > 2]
    return {"key_length": lengths[1]} if len(set(lengths)) == 2 else {}


def _has_many_scores(shape: Shape, dtype: str, options: Options) -> bool:
    """Whether there are several blocks of queries, and all their scores would be far out of the processor's cache."""
    if len(shape) != 3 or not is_static(shape):
        return False
    batch, tokens, _ = static_sizes(shape)
    scores: int = batch * options["heads"] * tokens * (options["key_length"] or tokens)
    return tokens >= 4 * _BLOCK and scores >= _MANY_SCORES


def _reads_a_cache(shape: Shape, dtype: str, options: Options) -> bool:
    return options["cached"] and not _has_many_scores(shape, dtype, options)


def _rope(shape: Shape, options: Options, spelling: str) -> Plan:
    batch, tokens, depth = _tokens("rope", shape, options["heads"])
    width, scaling = options["rotary_width"] or depth, options["scaling"]
    if width % 2 or width > depth:
        raise EmitError(f"rope turns pairs, so it needs an even width of at most the head's {depth}, and has {width}")
    if options["base"] < 1:
        raise EmitError(f"base must be at least 1, and is {options['base']}")
    if (scaling is None) != (options["factor"] is None):
        raise EmitError(f"scaling ({' or '.join(_SCALINGS)}) and factor go together; give both or neither")
    for option in _ROPE_OPTIONS:
        if option.help.startswith("llama3") and scaling != "llama3" and options[option.name] != option.default:
            raise EmitError(f"{option.name} is for scaling llama3; leave it out")
    if options["low_freq_factor"] >= options["high_freq_factor"]:
        raise EmitError("low_freq_factor must be less than high_freq_factor")
    heads = Layout("heads", shape, (batch, tokens, options["heads"], depth))
    positions = Input("positions", shape[:2], differentiable=False, dtype="i32", domain=Domain())
    return Plan([Input("x", shape), positions], {"heads": heads, "rotary_width": width})


def _cache_write(shape: Shape, options: Options, spelling: str) -> Plan:
    if len(shape) != 4 or not is_static(shape):
        raise EmitError(f"cache_write takes a static shape [N, heads, slots, d], not {format_shape(shape)}")
    (batch, heads, slots, depth), tokens = static_sizes(shape), options["length"]
    if not 0 < slots <= _LARGEST_I32 or batch * tokens > _LARGEST_I32:
        raise EmitError(f"a cache needs at least one slot, and its slots and tokens must fit i32; it has {slots}")
    inputs = [
        Input("cache", shape, differentiable=False),
        Input("x", (batch, tokens, heads * depth), differentiable=False),
        Input("positions", (batch, tokens), differentiable=False, dtype="i32", domain=Domain.index(slots, also=[-1])),
    ]
    return Plan(inputs, updates=["cache"], outputs=[Output("written", dtype="f32", differentiable=False)])


OPS = [
    Op(
        name="attention",
        summary="y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d",
        plan=_attention,
        options=_ATTENTION_OPTIONS,
        spellings=[
            Spelling("plain", "ops/attention.j2", "all the scores at once"),
            Spelling(
                "optimistic",
                "ops/attention.j2",
                "multiplies by v as it is, and zeroes hidden values only if the result is not finite",
                needs="a mask",
                applies=lambda shape, dtype, options: bool(options["mask"]),
                chosen_by={"xla-cpu": _reads_a_cache},
                proof_case={"mask": "keys"},
            ),
            Spelling(
                "blocked",
                "ops/attention_blocked.j2",
                f"a loop over blocks of {_BLOCK} queries, so that temporary memory is linear in the length",
                needs="a static batch",
                applies=lambda shape, dtype, options: is_static(shape),
                chosen_by={"xla-cpu": _has_many_scores},
                recomputes=True,
            ),
        ],
        reference="emit.reference.attention:attention",
        definition="emit.reference.attention_definitions:attention",
        samples=[
            {"shape": (2, 5, 12), "heads": 3},
            {"shape": (2, 5, 12), "heads": 4, "kv_heads": 2, "causal": True, "window": 3, "mask": "keys"},
            {"shape": (2, 3, 8), "heads": 2, "kv_heads": 1, "key_length": 7, "mask": "boolean", "cached": True},
            {"shape": (2, 5, 6), "heads": 2, "key_length": 4, "causal": True, "scale": 0.3, "mask": "additive"},
            {"shape": (1, 1, 32), "heads": 2, "kv_heads": 1, "key_length": 6, "mask": "boolean", "cached": True},
        ],
        proof_case={"shape": (1, 3, 4), "heads": 2},
        residuals=["probabilities"],
        aliases=["multi_head_attention"],
        implied_options=_implied_by_keys,
    ),
    Op(
        name="rope",
        summary="y = x, with each pair of a head's features turned by an angle that grows with the position",
        plan=_rope,
        options=_ROPE_OPTIONS,
        spellings=[Spelling("plain", "ops/rope.j2")],
        reference="emit.reference.attention:rope",
        definition="emit.reference.attention_definitions:rope",
        samples=[
            {"shape": (2, 5, 12), "heads": 2},
            {
                "shape": (2, 3, 14),
                "heads": 2,
                "interleaved": True,
                "rotary_width": 4,
                "scaling": "linear",
                "factor": 3.0,
            },
            {"shape": (1, 4, 12), "base": 500.0, "scaling": "llama3", "factor": 8.0, "original_length": 96},
        ],
        proof_case={"shape": (1, 2, 8), "heads": 2},
    ),
    Op(
        name="cache_write",
        summary="cache[n, :, positions[n, t]] = x[n, t], unless that position is -1; written counts each row's tokens",
        plan=_cache_write,
        options=[Option("length", parsers.whole_number, 1, "how many tokens each row of x has")],
        spellings=[Spelling("slices", "ops/cache_write_slices.j2")],
        reference="emit.reference.attention:cache_write",
        definition="emit.reference.attention_definitions:cache_write",
        samples=[{"shape": (2, 3, 5, 4), "length": 3}, {"shape": (1, 2, 7, 3)}],
        proof_case={"shape": (1, 2, 3, 2), "length": 2},
        implied_options=lambda shapes: {"length": shapes[1][1]} if shapes[1:] and shapes[1][1:] else {},
    ),
]
