"""Fine-tuning a transformer."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from sentiboard import cached_by_text
from sentiboard_builtins.annotations import Count, Floats, Ints, NonNegative, Positive
from sentiboard_builtins.encoding.lower_layers import DIVISIBLE_MODELS, LowerLayers, means_above
from sentiboard_builtins.precision import machine
from sentiboard_builtins.pretrained import Pretrained, Transformer
from sentiboard_builtins.saving import State
from sentiboard_builtins.training.batches import by_length, shuffled
from sentiboard_builtins.training.learner import Learner
from sentiboard_builtins.training.torch_devices import repeatable, seeded
from sentiboard_builtins.training.torch_net import weighted_loss

_WARM_UP = 0.1  # of the steps
_MAX_GRADIENT_NORM = 1.0
_TOKENS_PER_PREDICTION = 1024
_MOST_KEPT_NUMBERS = 500_000_000  # which take 2 GB of the cache


class _Documents(NamedTuple):
    """Texts that are ready for the transformer."""

    lengths: Ints  # in tokens
    means: Callable[[Ints], torch.Tensor]  # gives the mean last state of the texts at some indices


@dataclass(eq=False, repr=False)
class Finetune(Pretrained, Learner):
    """A transformer with a softmax on its mean state, trained by AdamW.

    `name` is a model on the Hugging Face hub, or a folder.

    Parameters:
        layers: Trains only this many of the top layers. With `none`, the whole model is trained.
        learning_rate: The peak rate. The rate rises to it over a tenth of the steps, and then falls
            to zero.
        weight_decay: How strongly AdamW shrinks the weights.
    """

    name: Path | str = "FacebookAI/roberta-base"
    _: KW_ONLY
    layers: Count | None = None
    epochs: Count = 3
    batch_size: Count = 32
    learning_rate: Positive = 3e-5
    weight_decay: NonNegative = 0.01

    takes: ClassVar[str] = "text"
    saved_as: ClassVar[str] = "finetune"

    @property
    def memory_per_byte(self) -> float:
        """A trained weight also has a gradient, two moments and its best value so far.

        The activations of a batch are counted as one more copy of the model.
        """
        return 6 if self.layers is None else 4

    def fit(self, X: list[str], y: Any, dev: tuple[list[str], Any] | None = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        classes, importance = self.targets(y)
        with seeded(rng, self.place()):  # first weights and dropout draw from torch's generator
            self._load()
            self._train(X, classes, importance, dev, rng)
        return self

    def logits(self, X: list[str] | _Documents) -> Floats:
        documents = X if isinstance(X, _Documents) else self._tokenized(X)
        logits = np.empty((len(documents.lengths), len(self.classes_)), np.float32)
        self.body_.model.eval()
        with torch.no_grad():
            for indices in by_length(documents.lengths, _TOKENS_PER_PREDICTION):
                logits[indices] = self.head_(documents.means(indices)).cpu().numpy()
        return logits

    def state(self, folder: Path) -> State:
        head = {name: weight.cpu().numpy() for name, weight in self.head_.state_dict().items()}
        return super().state(folder) | {"head": head}

    def write_model(self, folder: Path) -> None:
        self.body_.write(self.folder(), folder)

    @classmethod
    def restored(cls, state: State) -> Self:
        model = super().restored(state)
        model._load()
        model.body_.train_only(None)
        head = {name: torch.tensor(weight) for name, weight in state["head"].items()}
        model.head_.load_state_dict(head)
        return model

    def _load(self) -> None:
        self.body_ = Transformer(self.folder(), self.max_tokens, self.rounding(), self.place())
        hidden = self.body_.model.config.hidden_size
        self.head_ = nn.Linear(hidden, len(self.classes_)).to(self.body_.device)

    def _tokenized(self, texts: list[str]) -> _Documents:
        ids, lengths = self.body_.tokenize(texts)
        return _Documents(lengths, lambda indices: self.body_.means([ids[i] for i in indices]))

    def _for_every_epoch(self, texts: list[str]) -> _Documents:
        """Where it can, this keeps what the frozen layers make of each text in the cache."""
        tokenized = self._tokenized(texts)
        body, config = self.body_, self.body_.model.config
        frozen_layers = config.num_hidden_layers - (self.layers or config.num_hidden_layers)
        is_divisible = frozen_layers > 0 and config.model_type in DIVISIBLE_MODELS
        is_small = tokenized.lengths.sum() * config.hidden_size <= _MOST_KEPT_NUMBERS
        if not (is_divisible and is_small and body.device == "cpu"):
            return tokenized
        arguments = [self.folder(), frozen_layers, self.max_tokens, self.rounding(), machine("cpu")]
        states = cached_by_text(LowerLayers, texts, *arguments)
        top_layers = nn.ModuleList(_layers_of(body.model)[frozen_layers:])

        def means(indices: Ints) -> torch.Tensor:
            return means_above(top_layers, [states[i] for i in indices], body.rounded)

        return _Documents(tokenized.lengths, means)

    def _train(
        self, X: list[str], classes: Ints, importance: Floats, dev: Any, rng: np.random.Generator
    ) -> None:
        trained_part: nn.Module = self.body_.model
        if self.layers is not None:
            trained_part = nn.ModuleList(_layers_of(self.body_.model)[-self.layers :])
        self.body_.train_only(trained_part)
        weights = [*trained_part.parameters(), *self.head_.parameters()]
        adam = _AdamW(weights, self.learning_rate, weight_decay=self.weight_decay, fused=True)
        steps = self.epochs * math.ceil(len(X) / self.batch_size)
        schedule = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: _rate_share(step, steps))
        documents = self._for_every_epoch(X)
        if dev is not None:
            dev_texts, dev_classes = dev
            dev = self._for_every_epoch(dev_texts), dev_classes

        def take_step(indices: Ints) -> torch.Tensor:
            means = documents.means(indices)  # (examples, hidden)
            loss = weighted_loss(self.head_(means), classes[indices], importance[indices])
            (loss / self.batch_size).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(weights, _MAX_GRADIENT_NORM)
            adam.step()
            schedule.step()
            adam.zero_grad()
            return loss.detach()

        def run_epoch() -> float:
            trained_part.train()
            batches = shuffled(documents.lengths, self.batch_size, self.bucket, rng)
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


def _layers_of(model: nn.Module) -> list[nn.Module]:
    """Whatever a model calls its layers, they are its longest list of modules."""
    lists = [module for module in model.modules() if isinstance(module, nn.ModuleList)]
    layers = max(lists, key=len)
    return list(layers)
