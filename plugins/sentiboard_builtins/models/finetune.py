"""Fine-tuning a transformer."""

import math
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn

from sentiboard_builtins.annotations import Count, Floats, Ints, NonNegative, Positive
from sentiboard_builtins.pretrained import Pretrained, Transformer
from sentiboard_builtins.training.batches import shuffled
from sentiboard_builtins.training.learner import Learner
from sentiboard_builtins.training.torch_net import beside, repeatable, seeded

_WARM_UP = 0.1  # of the steps


@dataclass(eq=False, repr=False)
class Finetune(Pretrained, Learner):
    """A transformer with a softmax on its mean state, trained by AdamW.

    `name` is a model on the Hugging Face hub, or a folder. `layers` trains only so many of its top
    layers. The learning rate rises over a tenth of the steps, and then falls to zero.
    """

    name: Path | str = "FacebookAI/roberta-base"
    _: KW_ONLY
    layers: Count | None = None
    epochs: Count = 3
    batch_size: Count = 32
    learning_rate: Positive = 3e-5
    weight_decay: NonNegative = 0.01

    takes: ClassVar[str] = "text"

    def fit(self, X: list[str], y: Any, dev: tuple[list[str], Any] | None = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        with seeded(rng, self.place()):  # the transformer's dropout draws from torch's generator
            self._train(X, *self.targets(y), dev, rng)
        return self

    def _train(
        self, X: list[str], classes: Ints, importance: Floats, dev: Any, rng: np.random.Generator
    ) -> None:
        body = self.body_ = Transformer(
            self.folder(), self.max_tokens, self.precision, self.place()
        )
        head = self.head_ = nn.Linear(body.model.config.hidden_size, len(self.classes_)).to(
            body.device
        )
        trained = _top_layers(body.model, self.layers)
        body.train_only(trained)
        weights = [*trained.parameters(), *head.parameters()]
        adam = _AdamW(weights, self.learning_rate, weight_decay=self.weight_decay, fused=True)
        steps = self.epochs * math.ceil(len(X) / self.batch_size)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            adam, lambda n: min((n + 1) / (_WARM_UP * steps), (1 - n / steps) / (1 - _WARM_UP), 1)
        )
        documents, lengths = body.tokenize(X)

        def step(rows: Ints) -> torch.Tensor:
            logits = head(body.means([documents[row] for row in rows]))
            gold = beside(logits, classes[rows])
            losses = nn.functional.cross_entropy(logits, gold, reduction="none")
            loss = losses @ beside(losses, importance[rows])
            (loss / self.batch_size).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(weights, 1.0)
            adam.step()
            schedule.step()
            adam.zero_grad()
            return loss.detach()

        def run_epoch() -> float:
            trained.train()
            with repeatable(head.weight):
                batches = shuffled(lengths, self.batch_size, self.bucket, rng)
                return float(sum(map(step, batches))) / len(X)

        self.run_epochs(run_epoch, [weight.detach() for weight in weights], dev)

    def logits(self, X: list[str]) -> Floats:
        W, b = (weight.detach().cpu().numpy() for weight in self.head_.parameters())
        logits: Floats = self.body_.encode(X) @ W.T + b
        return logits


class _AdamW(torch.optim.AdamW):
    def _accelerator_graph_capture_health_check(self) -> None:
        """Torch's own check starts CUDA even for weights on the CPU. We capture no graphs."""


def _top_layers(model: nn.Module, count: int | None) -> nn.Module:
    """Whatever a model calls its layers, they are its longest list of modules."""
    if count is None:
        return model
    stack = max(
        (module for module in model.modules() if isinstance(module, nn.ModuleList)), key=len
    )
    return nn.ModuleList([*stack][-count:])
