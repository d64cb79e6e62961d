"""The one place where the compute device is chosen."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from proci_engine.runtime.errors import InputError

# Fresh memory in small pages costs a fault every 4 kB, a fifth of the time on large tables. torch reads this lazily.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def device() -> torch.device:
    """CUDA when present, unless PROCI_DEVICE says otherwise."""
    name = os.environ.get("PROCI_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and not (name.startswith("cuda") and torch.cuda.is_available()):
        raise InputError(f"PROCI_DEVICE is '{name}', which this machine lacks. Unset it, or set it to 'cpu'.")
    return torch.device(name)


def hardware() -> str:
    if device().type == "cuda":
        return f"the GPU ({torch.cuda.get_device_name(device())})"
    return f"the CPU ({(threads := torch.get_num_threads())} thread{'s' * (threads > 1)})"


def quick_precision() -> torch.dtype:
    """For reading texts and images: bfloat16 where the hardware computes in it, which is about three times as fast."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native and os.environ.get("PROCI_PRECISION") != "float32" else torch.float32


def to_tensor(values: Any) -> torch.Tensor:
    """Anything array-like as float64 on the compute device."""
    if not isinstance(values, torch.Tensor):
        values = torch.from_numpy(np.array(values, dtype=np.float64))
    return values.detach().to(device(), torch.float64)


def to_numpy(values: torch.Tensor) -> NDArray[Any]:
    return values.detach().cpu().numpy()
