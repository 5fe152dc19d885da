"""The claim-first network. This one forward pass is both trained and exported."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, BertModel, BertPreTrainedModel

from stream_stance.classifier.calibration import LABELS


class ClaimFirstNetwork(BertPreTrainedModel):
    """A BERT encoder in which a quote attends to its claim, and a claim only to itself.

    Tokens come as one flat list, so the dense layers, which are nearly all of the work, see no padding.
    Only attention is laid out in padded rows. Claims and quotes are each averaged into a summary, and the
    head compares the two: with products of their features it can learn that the same words are in favor
    under one claim and against under another.
    """

    def __init__(self, config: BertConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.bert = BertModel(config, add_pooling_layer=False)
        self.compare = nn.Linear(width, width)
        self.mix = nn.Linear(4 * width, width)
        self.decide = nn.Linear(width, len(LABELS))
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.post_init()

    def forward(
        self,
        tokens: Tensor,
        queries: Tensor,
        keys: Tensor,
        mask: Tensor,
        places: Tensor,
        pooling: Tensor,
        pairs: Tensor,
        past: list[Tensor] | None = None,
    ) -> tuple[Tensor, ...]:
        """Logits, then what a later call needs as `past`: each layer's keys and values, and the summaries.

        The arguments are those of `stream_stance.classifier.layout.Layout`.
        """
        embeddings = self.bert.embeddings
        hidden = (
            embeddings.word_embeddings(tokens[0])
            + embeddings.position_embeddings(tokens[1])
            + embeddings.token_type_embeddings(tokens[2])
        )
        hidden = embeddings.dropout(embeddings.LayerNorm(hidden))
        present: list[Tensor] = []

        def with_past(new: Tensor) -> Tensor:
            present.append(new)
            return torch.cat([past[len(present) - 1], new]) if past else new

        for layer in self.bert.encoder.layer:
            project = layer.attention.self
            attended = self._attend(
                self._rows(project.query(hidden), queries),
                self._rows(with_past(project.key(hidden)), keys),
                self._rows(with_past(project.value(hidden)), keys),
                mask,
            )
            hidden = layer.feed_forward_chunk(
                layer.attention.output(functional.embedding(places, attended), hidden)
            )
        summaries = with_past(pooling @ hidden)
        return self._head(summaries[pairs[0]], summaries[pairs[1]]), *present

    def _rows(self, flat: Tensor, index: Tensor) -> Tensor:
        """[tokens, width] to [rows, heads, row length, head width]."""
        heads = self.config.num_attention_heads
        return functional.embedding(index, flat).unflatten(2, (heads, -1)).transpose(1, 2)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        # Written out: on a CPU, torch's fused attention trains three times slower on rows this short.
        scale = (self.config.hidden_size // self.config.num_attention_heads) ** -0.5
        scores = (queries @ keys.transpose(2, 3)) * scale + mask.to(queries.dtype)
        attended = scores.softmax(-1) @ values
        return attended.transpose(1, 2).reshape(-1, self.config.hidden_size)

    def _head(self, claim: Tensor, text: Tensor) -> Tensor:
        left, right = self.compare(claim), self.compare(text)
        features = torch.cat([claim, text, left * right, (left - right).abs()], dim=1)
        logits: Tensor = self.decide(functional.gelu(self.mix(self.dropout(features))))
        return logits
