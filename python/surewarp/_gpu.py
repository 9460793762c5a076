"""Arrays on a card, which arrive by DLPack. CuPy and PyTorch are never imported from here."""

import sys
from typing import Any

from ._reports import InputError

_CUDA, _CUDA_MANAGED = 2, 13
_DEFAULT_STREAM = 1  # as DLPack and CUDA both number it


def holds(array: object) -> bool:
    where = getattr(array, "__dlpack_device__", None)
    return where is not None and where()[0] in (_CUDA, _CUDA_MANAGED)


def _library(array: object, name: str) -> Any:
    """CuPy or PyTorch, if the array is one of theirs."""
    module = sys.modules.get(name)
    kind = getattr(module, "Tensor" if name == "torch" else "ndarray", ())
    return module if isinstance(array, kind) else None


def current_stream(array: Any) -> int:
    if torch := _library(array, "torch"):
        return int(torch.cuda.current_stream(array.device).cuda_stream) or _DEFAULT_STREAM
    if cupy := _library(array, "cupy"):
        with array.device:
            return int(cupy.cuda.get_current_stream().ptr) or _DEFAULT_STREAM
    return _DEFAULT_STREAM


def borrow(array: Any, stream: int) -> Any:
    """The array's memory. Its library makes `stream` wait for any work still queued on it."""
    if not holds(array):
        raise InputError("some of the arrays are on a card, and others are not")
    return array.__dlpack__(stream=stream)


def type_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def empty_beside(array: Any, shape: tuple[int, ...], dtype: str) -> Any:
    if torch := _library(array, "torch"):
        return array.new_empty(shape, dtype=getattr(torch, dtype))
    if cupy := _library(array, "cupy"):
        with array.device:
            return cupy.empty(shape, dtype)
    raise InputError("a result on a card can be made only for CuPy and PyTorch; pass `out`")
