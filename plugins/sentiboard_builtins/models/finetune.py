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
from sentiboard_builtins.training.torch_devices import repeatable, seeded
from sentiboard_builtins.training.torch_net import weighted_loss

_WARM_UP = 0.1  # of the steps
_MAX_GRADIENT_NORM = 1.0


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

    @property
    def memory_per_byte(self) -> float:
        """A trained weight also has a gradient, two moments and its best value so far.

        The activations of a batch are counted as one more copy of the model.
        """
        return 6 if self.layers is None else 4

    def fit(self, X: list[str], y: Any, dev: tuple[list[str], Any] | None = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        classes, importance = self.targets(y)
        device = self.place()
        with seeded(rng, device):  # first weights and dropout draw from torch's generator
            self.body_ = Transformer(self.folder(), self.max_tokens, self.rounding(), device)
            hidden = self.body_.model.config.hidden_size
            self.head_ = nn.Linear(hidden, len(self.classes_)).to(device)
            self._train(X, classes, importance, dev, rng)
        return self

    def logits(self, X: list[str]) -> Floats:
        W = self.head_.weight.detach().cpu().numpy()
        b = self.head_.bias.detach().cpu().numpy()
        logits: Floats = self.body_.encode(X) @ W.T + b
        return logits

    def _train(
        self, X: list[str], classes: Ints, importance: Floats, dev: Any, rng: np.random.Generator
    ) -> None:
        trained_part = _top_layers(self.body_.model, self.layers)
        self.body_.train_only(trained_part)
        weights = [*trained_part.parameters(), *self.head_.parameters()]
        adam = _AdamW(weights, self.learning_rate, weight_decay=self.weight_decay, fused=True)
        steps = self.epochs * math.ceil(len(X) / self.batch_size)
        schedule = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: _rate_share(step, steps))
        documents, lengths = self.body_.tokenize(X)

        def take_step(indices: Ints) -> torch.Tensor:
            means = self.body_.means([documents[i] for i in indices])  # (examples, hidden)
            loss = weighted_loss(self.head_(means), classes[indices], importance[indices])
            (loss / self.batch_size).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(weights, _MAX_GRADIENT_NORM)
            adam.step()
            schedule.step()
            adam.zero_grad()
            return loss.detach()

        def run_epoch() -> float:
            trained_part.train()
            batches = shuffled(lengths, self.batch_size, self.bucket, rng)
            with repeatable(self.head_.weight):
                total_loss = sum(take_step(indices) for indices in batches)
            return float(total_loss) / len(X)

        self.run_epochs(run_epoch, [weight.detach() for weight in weights], dev)


class _AdamW(torch.optim.AdamW):
    def _accelerator_graph_capture_health_check(self) -> None:
        """Do nothing. Torch's own check starts CUDA even for weights on the CPU."""


def _rate_share(step: int, steps: int) -> float:
    """The share of the learning rate to use at a step: it rises to 1, and then falls to 0."""
    rising = (step + 1) / (_WARM_UP * steps)
    falling = (1 - step / steps) / (1 - _WARM_UP)
    return min(rising, falling, 1)


def _top_layers(model: nn.Module, count: int | None) -> nn.Module:
    """The last `count` layers, or the whole model for None.

    Whatever a model calls its layers, they are its longest list of modules.
    """
    if count is None:
        return model
    lists = [module for module in model.modules() if isinstance(module, nn.ModuleList)]
    layers = max(lists, key=len)
    return nn.ModuleList(list(layers)[-count:])
