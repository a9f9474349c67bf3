"""Frozen linear layers for x86 processors, whose weights are laid out once for oneDNN's kernels."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_WEIGHT_LIMIT = 63  # without VNNI, two products of 8-bit weights would overflow their 16-bit sum
_INPUT_LIMIT, _ZERO = 127, 128
_USUAL_TOKENS = 64


def replace_linears(module: nn.Module, replacement: Callable[[nn.Linear], nn.Module]) -> None:
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, replacement(child))
        else:
            replace_linears(child, replacement)


class Bfloat16Linear(nn.Module):
    """Spares laying the weights out for each call, which is a quarter of a short text's time."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, _USUAL_TOKENS)
        self._bias = linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self._weight, self._bias, "none", [], "")


class Int8Linear(nn.Module):
    """Multiplies in 8-bit integers, with a scale for each token.

    Torch's dynamic quantisation has one scale for a whole batch, so a few large inputs drown the rest, and
    a text's vector depends on the texts beside it.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Inputs that run large have small weights, so this evens out both (SmoothQuant, Xiao et al. 2023).
        self._evening = linear.weight.norm(dim=0).clamp(min=1e-6).sqrt()
        weight = linear.weight / self._evening
        self._scales = weight.abs().amax(1).clamp(min=1e-9) / _WEIGHT_LIMIT
        integers = weight.div_(self._scales[:, None]).round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(integers, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias, self._rounding = linear.bias.detach(), torch.tensor(_ZERO + 0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs * self._evening
        largest = inputs.abs().amax(-1, keepdim=True).clamp_(min=1e-9)
        integers = torch.addcdiv(self._rounding, inputs, largest, value=_INPUT_LIMIT, out=inputs).byte()
        operands = integers, 1 / _INPUT_LIMIT, _ZERO, self._weight, self._scales, self._zeros
        plain_floats = None, 1.0, 0, torch.float32, "none", list[float](), ""  # no bias, scale or activation
        products = torch.ops.onednn.qlinear_pointwise.default(*operands, *plain_floats)
        return torch.addcmul(self._bias, products, largest, out=products)
