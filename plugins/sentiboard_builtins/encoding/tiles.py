"""Matrix products whose result for a text does not depend on how many texts come with it.

A matrix kernel picks the order of its sums by the shapes that it is given, and so rounds in another
way for another batch. So a linear layer gives it only one shape: a tile of so many rows.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

# Larger tiles are quicker for many texts, and waste more on a single short one.
_ROWS = {torch.float32: 32, torch.bfloat16: 64}


class TiledLinear(nn.Module):
    """Stands in for a frozen `nn.Linear` on the CPU.

    Small tiles would be slow if the kernel rearranged the weights for each. So that is done once,
    through the two oneDNN operators that `torch.compile` uses for the same purpose.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.dtype = layer.weight.dtype
        self.rows = _ROWS[self.dtype]
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, self.rows)
        self.bias = layer.bias
        self.is_exact = True  # if not, it takes all rows at once, which is quicker for a few

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.reshape(-1, x.shape[-1]).to(self.dtype)  # (tokens, inputs)
        if self.is_exact:
            tiles = list(tokens.contiguous().split(self.rows))  # type: ignore[no-untyped-call]
            tiles[-1] = nn.functional.pad(tiles[-1], (0, 0, 0, self.rows - len(tiles[-1])))
            outputs = torch.cat([self._product(tile) for tile in tiles])[: len(tokens)]
        else:
            outputs = self._product(tokens.contiguous())
        return outputs.view(*x.shape[:-1], -1)

    def _product(self, rows: Tensor) -> Tensor:
        linear = torch.ops.mkldnn._linear_pointwise
        outputs: Tensor = linear(rows, self.packed, self.bias, "none", [], "")
        return outputs


class ProductsByText(TorchFunctionMode):
    """While it is entered, `torch.matmul` works on the texts of a batch one after another.

    It is for models such as MPNet, which write attention out. Torch's own attention does the same.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is not torch.matmul:
            return func(*args, **(kwargs or {}))
        left, right = args  # (texts, heads, rows, columns) each
        return torch.stack([a @ b for a, b in zip(left, right, strict=True)])


def can_tile(precision: str) -> bool:
    """Whether this build of torch, on this processor, has the operators that tiles need."""
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return False
    if not hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
        return False
    return precision == "float32" or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def tile_linear_layers(module: nn.Module) -> None:
    """Replace each linear layer inside a module."""
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Linear):
            setattr(module, name, TiledLinear(child))
        else:
            tile_linear_layers(child)


def use_tiles(module: nn.Module, wanted: bool) -> None:
    """Turn tiles off or on, where that changes only the last bits, as it does in float32."""
    for layer in module.modules():
        if isinstance(layer, TiledLinear) and layer.dtype == torch.float32:
            layer.is_exact = wanted
