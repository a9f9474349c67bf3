"""Where the networks run, and in what precision."""

import warnings
from functools import cache

import torch
from torch import nn

from engine.networks.fast_linear import Bfloat16Linear, Int8Linear, replace_linears
from engine.records import Device, EngineError


def pick_device(wanted: Device) -> torch.device:
    """Choose the device that was asked for, or for "auto" the fastest one that works."""
    if wanted == "auto":
        return torch.device(
            next(name for name in ("cuda", "mps", "cpu") if _is_present(name) and not _fault(name))
        )
    if not _is_present(wanted):
        raise EngineError(f"PyTorch finds no {wanted} device on this machine. Use --device auto.")
    if fault := _fault(wanted):
        raise EngineError(f"PyTorch cannot use this machine's {wanted} device ({fault}). Use --device auto.")
    return torch.device(wanted)


def device_notice(wanted: Device) -> str:
    """Say why "auto" passed over a graphics card, if it did."""
    faults = [_fault(name) for name in ("cuda", "mps") if wanted == "auto" and _is_present(name)]
    return (
        f"PyTorch cannot use the graphics card ({faults[0]}), so Suggest uses the CPU." if any(faults) else ""
    )


def _is_present(name: str) -> bool:
    return {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}.get(name, True)


@cache
def _fault(name: str) -> str:
    """Try one operation: a card that is too old for this PyTorch is available, and then has no kernels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(2, device=name) * 2).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0]
    return ""


def fast_dtype(device: torch.device) -> torch.dtype:
    """Choose bfloat16 where the hardware computes in it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_avx512 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = has_avx512 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def make_fast(module: nn.Module, device: torch.device) -> None:
    """Freeze a module in the device's fastest precision. On x86 without bfloat16, that is int8."""
    module.to(device, fast_dtype(device)).requires_grad_(False)
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available():
        replace_linears(module, Bfloat16Linear if fast_dtype(device) == torch.bfloat16 else Int8Linear)


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16)
