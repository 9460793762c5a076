"""Arrays on a card, which arrive by DLPack. CuPy and PyTorch are never imported from here."""

import functools
import sys
from typing import Any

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


def _current_stream(array: Any) -> int:
    if torch := _library(array, "torch"):
        # As Triton asks for it: `torch.cuda.current_stream` takes 5 µs.
        return int(torch._C._cuda_getCurrentRawStream(array.get_device())) or _DEFAULT_STREAM
    if cupy := _library(array, "cupy"):
        with array.device:
            return int(cupy.cuda.get_current_stream().ptr) or _DEFAULT_STREAM
    return _DEFAULT_STREAM


def borrow(out: Any, *inputs: Any) -> tuple[int, list[Any]]:
    """The first input's stream, made to wait for all work on the arrays, and their memory."""
    stream = _current_stream(inputs[0])
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    # PyTorch's negative views keep their sign in a flag, which DLPack leaves behind.
    if isinstance(out, tensor) and out.is_neg():
        raise InputError("`out` is a negative view; pass `out.resolve_neg()`")
    arrays = [
        each.resolve_neg() if isinstance(each, tensor) and each.is_neg() else each
        for each in (out, *inputs)
    ]
    if all(isinstance(each, tensor) and each.is_cuda and not each.requires_grad for each in arrays):
        # They are on that stream already, which `__dlpack__` takes far longer to find out.
        return stream, [sys.modules["torch"].to_dlpack(each) for each in arrays]
    if not all(map(holds, arrays)):
        raise InputError("some of the arrays are on a card, and others are not")
    return stream, [each.__dlpack__(stream=stream) for each in arrays]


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
