"""A faster forward pass for DeBERTa-v3 classifiers, with the same logits as transformers'.

It saves work in three ways. The position projections are computed once, not once per call.
Attention runs fused, over only the positions in use and, on a CPU, a few heads at a time. The last
layer is computed for the first token alone, which is all that the classifier reads.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Attention scores to hold at once on a CPU: about what its caches take.
_CPU_SCORES = 1 << 18


def supports(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and getattr(config, "relative_attention", False)
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", -1) > 0
        and not getattr(config, "conv_kernel_size", 0)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
    )


class FastDeberta:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._encoder = model.deberta.encoder
        self._heads = model.config.num_attention_heads
        with torch.inference_mode():
            positions = self._encoder.get_rel_embedding()[None]
            self._positions = [
                (self._split(a.key_proj(positions))[0], self._split(a.query_proj(positions))[0])
                for a in (layer.attention.self for layer in self._encoder.layer)
            ]

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> Tensor:
        hidden = self._model.deberta.embeddings(input_ids, token_type_ids, mask=attention_mask)
        used, buckets = self._buckets(input_ids.shape[1], input_ids.device)
        padding = torch.where(attention_mask == 0, -torch.inf, 0).to(hidden.dtype)[:, None, None]
        last = self._encoder.layer[-1]
        for layer, positions in zip(self._encoder.layer, self._positions, strict=True):
            asking = hidden[:, :1] if layer is last else hidden
            attention = layer.attention.self
            context = _attend(
                self._split(attention.query_proj(asking)),
                self._split(attention.key_proj(hidden)),
                self._split(attention.value_proj(hidden)),
                (positions[0][:, used], positions[1][:, used]),
                buckets[: asking.shape[1]],
                padding,
            )
            attended = layer.attention.output(context.transpose(1, 2).flatten(2), asking)
            hidden = layer.output(layer.intermediate(attended), attended)
        logits: Tensor = self._model.classifier(self._model.pooler(hidden))
        return logits

    def _split(self, states: Tensor) -> Tensor:
        """(batch, tokens, hidden) to (batch, heads, tokens, head size)."""
        return torch.unflatten(states, -1, (self._heads, -1)).transpose(1, 2)

    def _buckets(self, length: int, device: torch.device) -> tuple[slice, Tensor]:
        """The rows of the position table in use, and which of them each pair of tokens takes."""
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        span = self._encoder.position_buckets
        distances = torch.arange(1 - length, length)
        buckets = make_log_bucket_position(distances, span, self._encoder.max_relative_positions)
        rows = (buckets.long() + span).clamp(0, 2 * span - 1)
        first, last = int(rows[0]), int(rows[-1])
        return slice(first, last + 1), (rows - first).to(device).unfold(0, length, 1).flip(1)


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    positions: tuple[Tensor, Tensor],
    buckets: Tensor,
    padding: Tensor,
) -> Tensor:
    """Disentangled attention (He et al., 2021), with the position terms as a bias."""
    batch, heads, _, size = query.shape
    scale = (3 * size) ** -0.5
    step = max(1, _CPU_SCORES // (batch * buckets.numel())) if query.is_cpu else heads
    position_keys, position_queries = positions[0] * scale, positions[1] * scale
    # Gathering down a column is four times slower than through the flattened matrix.
    flat = (buckets * key.shape[2] + torch.arange(key.shape[2], device=key.device)).flatten()
    contexts = []
    for first in range(0, heads, step):
        group = slice(first, first + step)
        q, k, v = query[:, group], key[:, group], value[:, group]
        bias = (q @ position_keys[group].mT).gather(-1, buckets.expand(*q.shape[:2], -1, -1))
        by_position = (position_queries[group] @ k.mT).flatten(2)
        bias += by_position.gather(-1, flat.expand(*q.shape[:2], -1)).view_as(bias)
        bias += padding
        contexts.append(functional.scaled_dot_product_attention(q, k, v, bias, scale=scale))
    return torch.cat(contexts, dim=1)
