"""The claim-first network. This one forward pass is both trained and exported."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, BertModel, BertPreTrainedModel

from stream_stance.classifier.calibration import LABELS

_GATE_LIMIT = 20.0  # keeps the exponential finite


class ClaimFirstNetwork(BertPreTrainedModel):
    """A BERT encoder in which a claim never sees its quote, so that it can be encoded once.

    The lower layers read each text alone, as the base model was trained to (DeFormer, Cao and others,
    2020). In the top `config.context_layers` a quote also attends to its claim. Each text is then pooled
    into a summary, with learnt weights so that one telling word is not averaged away, and the head compares
    the two: with products of their features it can learn that the same words are in favor under one claim
    and against under another.

    Tokens come as one flat list, so the dense layers, which are nearly all of the work, see no padding.
    Only attention is laid out in padded rows.
    """

    def __init__(self, config: BertConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.bert: Any = BertModel(config, add_pooling_layer=False)
        self.side = nn.Embedding(2, width)
        self.gate = nn.Linear(width, width)
        self.compare = nn.Linear(width, width)
        self.mix = nn.Linear(4 * width, width)
        self.decide = nn.Linear(width, len(LABELS))
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.post_init()  # type: ignore[no-untyped-call]

    def start_neutral(self) -> None:
        """Set the new weights so that a summary starts near the base model's mean over the tokens."""
        nn.init.normal_(self.side.weight, std=0.035)
        nn.init.zeros_(self.gate.weight)
        nn.init.eye_(self.compare.weight)

    def forward(
        self,
        tokens: Tensor,
        queries: Tensor,
        own_keys: Tensor,
        own_mask: Tensor,
        keys: Tensor,
        mask: Tensor,
        places: Tensor,
        members: Tensor,
        pairs: Tensor,
        past: list[Tensor] | None = None,
    ) -> tuple[Tensor, ...]:
        """Logits, then what a later call needs as `past`: the top layers' keys and values, and the summaries.

        The arguments are those of `stream_stance.classifier.layout.Layout`.
        """
        embeddings = self.bert.embeddings
        hidden = (
            embeddings.word_embeddings(tokens[0])
            + embeddings.position_embeddings(tokens[1])
            + embeddings.token_type_embeddings.weight[0]
        )
        hidden = embeddings.dropout(embeddings.LayerNorm(hidden))
        present: list[Tensor] = []

        def with_past(new: Tensor) -> Tensor:
            present.append(new)
            return torch.cat([past[len(present) - 1], new]) if past else new

        alone = self.config.num_hidden_layers - self.config.context_layers
        for depth, layer in enumerate(self.bert.encoder.layer):
            if depth == alone:
                hidden = hidden + self.side(tokens[2])
            project = layer.attention.self
            states = project.key(hidden), project.value(hidden)
            if depth < alone:
                key, value = (self._rows(state, own_keys) for state in states)
            else:
                key, value = (self._rows(with_past(state), keys) for state in states)
            query = self._rows(project.query(hidden), queries)
            attended = self._attend(query, key, value, own_mask if depth < alone else mask)
            hidden = layer.attention.output(functional.embedding(places, attended), hidden)
            hidden = layer.feed_forward_chunk(hidden)
        weights = self.gate(hidden).float().clamp(-_GATE_LIMIT, _GATE_LIMIT).exp()
        summaries = with_past((members @ (weights * hidden)) / (members @ weights))
        return self._head(summaries[pairs[0]], summaries[pairs[1]]), *present

    def _rows(self, flat: Tensor, index: Tensor) -> Tensor:
        """[tokens, width] to [rows, heads, row length, head width]."""
        heads = self.config.num_attention_heads
        rows: Tensor = functional.embedding(index, flat).unflatten(2, (heads, -1))
        return rows.transpose(1, 2)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        # Written out: on a CPU, torch's fused attention trains three times slower on rows this short.
        scale = (self.config.hidden_size // self.config.num_attention_heads) ** -0.5
        scores = (queries @ keys.transpose(2, 3)) * scale + mask.to(queries.dtype)
        attended: Tensor = scores.softmax(-1) @ values
        return attended.transpose(1, 2).reshape(-1, self.config.hidden_size)

    def _head(self, claim: Tensor, text: Tensor) -> Tensor:
        left, right = self.compare(claim), self.compare(text)
        features = torch.cat([claim, text, left * right, (left - right).abs()], dim=1)
        logits: Tensor = self.decide(functional.gelu(self.mix(self.dropout(features))))
        return logits
