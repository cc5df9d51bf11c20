"""Whether bfloat16 is fast here. Where it is only emulated, it is far slower than float32."""

import platform

import torch

_AMPERE = 8  # the first generation of NVIDIA's cards with bfloat16


def fastest_precision(device: str) -> str:
    is_fast = _card_has_bfloat16() if device == "cuda" else _processor_has_bfloat16()
    return "bfloat16" if is_fast else "float32"


def precision_for_any_device() -> str:
    """The fastest precision that is slow on none of this machine's devices."""
    if fastest_precision("cpu") == "float32":
        return "float32"
    return fastest_precision("cuda") if torch.cuda.is_available() else "bfloat16"


def machine(device: str) -> str:
    """What decides how sums are rounded, beside the code. A cache may serve unlike machines."""
    processor = [platform.machine(), torch.backends.cpu.get_cpu_capability(), *_features()]
    card = torch.cuda.get_device_name() if device == "cuda" else "no card"
    return f"{processor}, {torch.get_num_threads()} threads, {card}"


def _features() -> list[str]:
    """The processor's name, and the instructions that it has."""
    capabilities = torch.cpu.get_capabilities()
    instructions = sorted(name for name, value in capabilities.items() if value is True)
    return [capabilities.get("cpu_name", ""), *instructions]


def _processor_has_bfloat16() -> bool:
    has_instructions = bool({"avx512_bf16", "amx_bf16", "bf16"} & set(_features()))
    # Only oneDNN's kernels use them, and torch for macOS is built without it.
    return has_instructions and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


def _card_has_bfloat16() -> bool:
    try:
        generation, _ = torch.cuda.get_device_capability()
    except RuntimeError:  # torch sees a card that it cannot start
        return False
    return generation >= _AMPERE
