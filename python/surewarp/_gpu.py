"""Arrays on a card, which arrive by DLPack. CuPy and PyTorch are never imported from here."""

import functools
import sys
from typing import Any

import numpy as np

from ._errors import InputError

_CUDA, _CUDA_MANAGED = 2, 13
_DEFAULT_STREAM = 1  # as DLPack and CUDA both number it


def holds(array: object) -> bool:
    if getattr(array, "is_cuda", False):  # PyTorch's answer by DLPack is slower
        return True
    if hasattr(array, "null_count"):  # Arrow's raises an error if there are nulls
        return False
    where = getattr(array, "__dlpack_device__", None)
    return where is not None and where()[0] in (_CUDA, _CUDA_MANAGED)


def _library(array: object, name: str) -> Any:
    """CuPy or PyTorch, if the array is one of theirs."""
    module = sys.modules.get(name)
    kind = getattr(module, "Tensor" if name == "torch" else "ndarray", ())
    return module if isinstance(array, kind) else None


def is_tensor_beyond_numpy(array: Any) -> bool:
    """One of bfloat16 in host memory, which arrives by DLPack too."""
    torch = _library(array, "torch")
    return torch is not None and array.dtype == torch.bfloat16 and array.is_cpu


def library_of(array: object) -> Any:
    """NumPy for all that it can hold."""
    if not (holds(array) or is_tensor_beyond_numpy(array)):
        return np
    if library := _library(array, "torch") or _library(array, "cupy"):
        return library
    raise InputError("on a card this takes only the arrays of CuPy and PyTorch")


def stream_of_tensor(torch: Any, tensor: Any) -> int:
    """As Triton asks for it: `torch.cuda.current_stream` takes 5 µs."""
    return int(torch._C._cuda_getCurrentRawStream(tensor.get_device())) or _DEFAULT_STREAM


def _current_stream(array: Any) -> int:
    if torch := _library(array, "torch"):
        return stream_of_tensor(torch, array)
    if cupy := _library(array, "cupy"):
        with array.device:
            return int(cupy.cuda.get_current_stream().ptr) or _DEFAULT_STREAM
    return _DEFAULT_STREAM


def borrow(out: Any, *inputs: Any) -> tuple[int | None, list[Any]]:
    """The first input's stream, made to wait for all work on the arrays, and their memory. Tensors
    in host memory have no stream."""
    torch: Any = sys.modules.get("torch")
    tensor = getattr(torch, "Tensor", ())
    # PyTorch's negative and conjugate views keep that in a flag, which DLPack leaves behind.
    if isinstance(out, tensor) and (out.is_neg() or out.is_conj()):
        view, remedy = ("negative", "neg") if out.is_neg() else ("conjugate", "conj")
        raise InputError(f"`out` is a {view} view; pass `out.resolve_{remedy}()`")
    arrays = [
        each.resolve_neg().resolve_conj()
        if isinstance(each, tensor) and (each.is_neg() or each.is_conj())
        else each
        for each in (out, *inputs)
    ]
    if any(getattr(each, "requires_grad", False) for each in arrays):
        raise InputError("a tensor requires gradients; detach it, or use `surewarp.torch`")
    if all(isinstance(each, tensor) and each.is_cuda == out.is_cuda for each in arrays):
        # They are on that stream already, which `__dlpack__` takes far longer to find out.
        stream = _current_stream(out) if out.is_cuda else None
        return stream, [torch.to_dlpack(each) for each in arrays]
    if not all(map(holds, arrays)):
        raise InputError("some of the arrays are on a card, and others are not")
    stream = _current_stream(inputs[0])
    return stream, [each.__dlpack__(stream=stream) for each in arrays]


def wait_for(array: Any) -> None:
    """For the work on the current stream of the array's card."""
    if torch := _library(array, "torch"):
        torch.cuda.current_stream(array.device).synchronize()
    else:
        with array.device:
            sys.modules["cupy"].cuda.get_current_stream().synchronize()


def announce_write(array: Any) -> None:
    """So that autograd refuses to use values that it has saved, as after its own `cumsum_`."""
    if torch := _library(array, "torch"):
        torch.autograd.graph.increment_version(array)


@functools.cache
def type_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def empty_beside(array: Any, shape: tuple[int, ...], dtype: str) -> Any:
    if torch := _library(array, "torch"):
        return array.new_empty(shape, dtype=getattr(torch, dtype))
    if cupy := _library(array, "cupy"):
        with array.device:
            return cupy.empty(shape, dtype)
    raise InputError("a result on a card can be made only for CuPy and PyTorch; pass `out`")
