"""A system: a resolved featurizer and model."""

from dataclasses import dataclass

from sentiboard.errors import InputError
from sentiboard.plugins.components import Component

_A_FEATURIZER_FOR = {"matrix": "ngrams", "sequences": "learned", "trees": "learned"}


@dataclass(frozen=True)
class System:
    """A model, the featurizer before it if any, and the view that passes between them."""

    spec: str
    featurizer: Component | None
    model: Component
    view: str

    @staticmethod
    def of(spec: str, featurizer: Component | None, model: Component) -> System:
        """Join the two by the first view that the model takes and the featurizer offers."""
        offers = featurizer.views if featurizer else ("text", "examples")
        for view in model.views:
            if view in offers:
                return System(spec, featurizer, model, view)
        name = model.call.name
        suitable = _A_FEATURIZER_FOR.get(model.views[0])
        advice = f"; try '{suitable} + {name}'" if suitable else ""
        if not featurizer:
            raise InputError(f"{name} needs a featurizer before it{advice}")
        raise InputError(
            f"{name} takes {' or '.join(model.views)}, "
            f"but {featurizer.call.name} offers only {', '.join(offers)}{advice}"
        )

    @property
    def components(self) -> list[Component]:
        return [self.featurizer, self.model] if self.featurizer else [self.model]

    def asks_for(self, parameter: str) -> bool:
        """Whether any of its components takes one of the parameters that the harness supplies."""
        return any(parameter in part.supplied for part in _with_inner(self.components))

    @property
    def gains_from_gpu(self) -> bool:
        parts = _with_inner(self.components)
        return any("device" in part.supplied and part.gains_from_gpu for part in parts)

    @property
    def needs_trees(self) -> bool:
        parts = _with_inner(self.components)
        return self.view == "trees" or any(part.reads == "nltk" for part in parts)


def _with_inner(components: list[Component]) -> list[Component]:
    """The components, and every featurizer inside them at any depth, as `concat` has."""
    found = list(components)
    for component in components:
        found += _with_inner(list(component.inner.values()))
    return found
