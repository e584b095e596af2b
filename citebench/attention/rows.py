"""Rows of a model's attention, computed without ever holding a whole attention matrix."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn import functional

# Memory is this many rows, times the context, times the heads of one layer.
_CHUNK = 512


@torch.inference_mode()
def attention_rows(
    model: Any, tokens: Sequence[int], positions: Sequence[int]
) -> Iterator[tuple[int, torch.Tensor]]:
    """Each of `positions`, in rising order, with its attention: (layers, heads, position + 1).

    The text between them goes through fused attention into the key-value cache. Only the wanted
    tokens take the model's own eager attention, one at a time.
    """
    ids = torch.tensor([list(tokens)], device=model.device)
    fused = model.config._attn_implementation
    cache, done = None, 0

    def advance(end: int, **options: bool) -> Any:
        nonlocal cache, done
        output = model.base_model(ids[:, done:end], cache=cache, use_cache=True, **options)
        cache, done = output.cache, end
        return output

    for position in sorted(set(positions)):
        while done < position:
            advance(min(done + _CHUNK, position))
        model.set_attn_implementation("eager")
        try:
            layers = advance(position + 1, output_attentions=True).attentions
        finally:
            model.set_attn_implementation(fused)
        # A layer with a sliding window sees only the latest tokens.
        rows = [
            functional.pad(a[0, :, 0], (done - a.shape[-1], 0)) for a in layers if a is not None
        ]
        yield position, torch.stack(rows).float().cpu()
