"""Scans as PyTorch operators, with gradients. They never wait for the card."""

import math
from typing import Any

import torch
from torch import Tensor

from . import _gpu, _native
from ._call import Call, call
from ._errors import InputError
from ._recurrence import broadcast_operands, run_recurrence
from ._scan import with_few_axes
from ._torch_operator import Operator, primals, register, save

__all__ = ["cumsum", "linear_recurrence", "logcumsumexp"]


_SCAN = Call("scan", {}, {})


def _scan(x: Tensor, op: str, dim: int, dtype: torch.dtype, reverse: bool) -> Tensor:
    out = torch.empty_like(x, dtype=dtype, memory_format=torch.contiguous_format)
    values, results = torch.to_dlpack(with_few_axes(x)), torch.to_dlpack(out)
    wrap = (
        dtype.is_floating_point
        or dtype.is_complex
        or (dtype == torch.int64 and x.itemsize < 8 and x.shape[dim] < 2**31)  # cannot overflow
    )
    if not x.is_cuda:
        options = {"op": op, "axis": dim, "wrap": wrap, "reverse": reverse}
        call("scan", _native.scan, {}, values=values, out=results, **options)
        return out
    overflow = None if wrap else x.new_empty(1, dtype=torch.int64)
    stream = _gpu.stream_of_tensor(torch, x)
    place = None if overflow is None else torch.to_dlpack(overflow)
    _native.start_scan(_SCAN, values, results, op, dim, reverse, stream, place)
    if overflow is not None:
        torch._assert_async(overflow < 0, f"surewarp: the sum overflows {dtype}")
    return out


def _delayed(values: Tensor, first: Tensor | None, dim: int, reverse: bool) -> Tensor:
    """Each element gives way to the one before it in the order of the scan, or to `first`."""
    length = values.shape[dim]
    if length == 0:
        return values
    edge = torch.zeros_like(values.narrow(dim, 0, 1)) if first is None else first.unsqueeze(dim)
    rest = values.narrow(dim, int(reverse), length - 1)
    return torch.cat([rest, edge] if reverse else [edge, rest], dim)


class _Cumsum(Operator):
    @staticmethod
    def forward(x: Tensor, dim: int, dtype: torch.dtype, reverse: bool) -> Tensor:
        return _scan(x, "sum", dim, dtype, reverse)

    @staticmethod
    def fake(x: Tensor, dim: int, dtype: torch.dtype, reverse: bool) -> Tensor:
        return x.new_empty(x.shape, dtype=dtype)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        x, ctx.dim, ctx.result_type, ctx.reverse = inputs
        ctx.dtype = x.dtype

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        sums = _cumsum(grad, ctx.dim, grad.dtype, not ctx.reverse)
        sums = sums.real if sums.is_complex() and not ctx.dtype.is_complex else sums
        return sums.to(ctx.dtype), None, None, None

    @staticmethod
    def jvp(ctx: Any, dx: Tensor, *_: None) -> Tensor:
        return _cumsum(dx, ctx.dim, ctx.result_type, ctx.reverse)


def _shares_of_logcumsumexp(ctx: Any, x: Tensor, y: Tensor, reverse: bool) -> tuple[Tensor, Tensor]:
    """Each element's share of its sum, and the ratio of each sum and the one before it in the order
    that `reverse` gives. None of them is above 1, so a recurrence can join them."""
    if x.itemsize == 2:  # the differences of y need more digits
        x = x.float()
        y = _logcumsumexp(x, ctx.dim, ctx.reverse)
    y = y.masked_fill(y == -math.inf, torch.finfo(y.dtype).min)
    rise = y - _delayed(y, None, ctx.dim, reverse)
    return torch.exp(x - y), torch.exp((-rise if reverse == ctx.reverse else rise).clamp(max=0))


class _Logcumsumexp(Operator):
    @staticmethod
    def forward(x: Tensor, dim: int, reverse: bool) -> Tensor:
        return _scan(x, "logsumexp", dim, x.dtype, reverse)

    @staticmethod
    def fake(x: Tensor, dim: int, reverse: bool) -> Tensor:
        return x.new_empty(x.shape)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        x, ctx.dim, ctx.reverse = inputs
        save(ctx, x, output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        x, y = ctx.saved_tensors
        shares, ratios = _shares_of_logcumsumexp(ctx, x, y, not ctx.reverse)
        sums = _linear_recurrence(ratios, grad.to(shares.dtype), None, ctx.dim, not ctx.reverse)
        return (sums * shares).to(grad.dtype), None, None

    @staticmethod
    def jvp(ctx: Any, dx: Tensor, *_: None) -> Tensor:
        x, y = primals(ctx)
        shares, ratios = _shares_of_logcumsumexp(ctx, x, y, ctx.reverse)
        return _linear_recurrence(ratios, shares * dx, None, ctx.dim, ctx.reverse).to(dx.dtype)


class _LinearRecurrence(Operator):
    @staticmethod
    def forward(a: Tensor, b: Tensor, initial: Tensor | None, dim: int, reverse: bool) -> Tensor:
        out = b.new_empty(b.shape)
        inputs = [with_few_axes(each.detach()) for each in (b, a, initial) if each is not None]
        run_recurrence([out, *inputs], dim, reverse, {}, wait=False)
        return out

    @staticmethod
    def fake(a: Tensor, b: Tensor, initial: Tensor | None, dim: int, reverse: bool) -> Tensor:
        return b.new_empty(b.shape)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        a, _, initial, ctx.dim, ctx.reverse = inputs
        save(ctx, a, initial, output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        a, initial, states = ctx.saved_tensors
        dim, reverse = ctx.dim, ctx.reverse
        of_b = _linear_recurrence(_delayed(a, None, dim, not reverse), grad, None, dim, not reverse)
        of_a = of_b * _delayed(states, initial, dim, reverse) if ctx.needs_input_grad[0] else None
        of_initial = None
        if ctx.needs_input_grad[2]:
            edge = slice(-1, None) if reverse else slice(1)
            of_initial = (a.movedim(dim, 0)[edge] * of_b.movedim(dim, 0)[edge]).sum(0)
        return of_a, of_b, of_initial, None, None

    @staticmethod
    def jvp(ctx: Any, da: Tensor, db: Tensor, d_initial: Tensor | None, *_: None) -> Tensor:
        a, initial, states = primals(ctx)
        terms = da * _delayed(states, initial, ctx.dim, ctx.reverse) + db
        return _linear_recurrence(a, terms, d_initial, ctx.dim, ctx.reverse)


_cumsum = register("cumsum", _Cumsum)
_logcumsumexp = register("logcumsumexp", _Logcumsumexp)
_linear_recurrence = register("linear_recurrence", _LinearRecurrence)


def _checked_dim(dim: int, shape: Any) -> int:
    rank = max(len(shape), 1)
    if not -rank <= dim < rank:
        raise InputError(f"a tensor of shape {tuple(shape)} has no dimension {dim}")
    return dim % rank


def cumsum(
    x: Tensor, dim: int, *, dtype: torch.dtype | None = None, reverse: bool = False
) -> Tensor:
    """As `torch.cumsum`, but an integer that overflows is an error. `reverse` sums from the end."""
    if dtype is None:
        dtype = x.dtype if x.is_floating_point() or x.is_complex() else torch.int64
    elif torch.promote_types(x.dtype, dtype) != dtype:
        x = x.to(dtype)
    dim = _checked_dim(dim, x.shape)
    return _cumsum(x, dim, dtype, reverse) if x.ndim else _cumsum(x[None], 0, dtype, reverse)[0]


def logcumsumexp(x: Tensor, dim: int, *, reverse: bool = False) -> Tensor:
    """As `torch.logcumsumexp`, for real floats. `reverse` sums from the end."""
    if not x.is_floating_point():
        raise InputError(f"logcumsumexp takes real floats, not {x.dtype}")
    dim = _checked_dim(dim, x.shape)
    return _logcumsumexp(x, dim, reverse) if x.ndim else _logcumsumexp(x[None], 0, reverse)[0]


def linear_recurrence(
    a: Tensor | float,
    b: Tensor,
    dim: int = -1,
    *,
    initial: Tensor | float | None = None,
    reverse: bool = False,
) -> Tensor:
    """h[i] = a[i] * h[i - 1] + b[i] along `dim`, as `surewarp.linear_recurrence`."""
    dim = _checked_dim(dim, torch.broadcast_shapes(getattr(a, "shape", ()), b.shape))
    factors, terms, first, dtype = broadcast_operands(torch, a, b, initial, dim)
    return _linear_recurrence(factors, terms, first, dim, reverse).to(dtype)
