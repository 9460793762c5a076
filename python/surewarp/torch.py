"""Scans as PyTorch operators, with gradients. They never wait for the card."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _gpu, _native
from ._call import call
from ._errors import InputError
from ._recurrence import broadcast_operands, run_recurrence
from ._scan import with_few_axes

__all__ = ["cumsum", "linear_recurrence", "logcumsumexp"]


def _scan(x: Tensor, op: str, dim: int, dtype: torch.dtype, reverse: bool) -> Tensor:
    out = x.new_empty(x.shape, dtype=dtype)
    cannot_overflow = dtype == torch.int64 and x.itemsize < 8 and x.shape[dim] < 2**31
    wrap = dtype.is_floating_point or dtype.is_complex or cannot_overflow
    overflow = x.new_empty(1, dtype=torch.int64) if x.is_cuda and not wrap else None
    arrays = [out, with_few_axes(x.detach()), *([] if overflow is None else [overflow])]
    stream, arrays = _gpu.borrow(*arrays)
    named = dict(zip(("out", "values", "first_overflow"), arrays, strict=False))
    options = {"op": op, "axis": dim, "wrap": wrap, "reverse": reverse}
    call("scan", _native.scan, {}, stream=stream, waits=False, **named, **options)
    if overflow is not None:
        torch._assert_async(overflow < 0, f"surewarp: the sum overflows {dtype}")
    return out


def _run_cumsum(x: Tensor, dim: int, dtype: torch.dtype, reverse: bool) -> Tensor:
    return _scan(x, "sum", dim, dtype, reverse)


def _run_logcumsumexp(x: Tensor, dim: int, reverse: bool) -> Tensor:
    return _scan(x, "logsumexp", dim, x.dtype, reverse)


def _run_recurrence(
    a: Tensor, b: Tensor, initial: Tensor | None, dim: int, reverse: bool
) -> Tensor:
    out = b.new_empty(b.shape)
    inputs = [with_few_axes(each.detach()) for each in (b, a, initial) if each is not None]
    run_recurrence([out, *inputs], dim, reverse, {}, wait=False)
    return out


def _operator(name: str, run: Callable[..., Tensor], fake: Callable[..., Tensor]) -> Any:
    """Not by `custom_op`, whose wrappers take longer than a small scan."""
    schema = torch.library.infer_schema(run, mutates_args=())
    torch.library.define(f"surewarp::{name}", schema, tags=[torch.Tag.pt2_compliant_tag])
    torch.library.impl(f"surewarp::{name}", ("cpu", "cuda"), run)
    torch.library.register_fake(f"surewarp::{name}", fake)
    return getattr(torch.ops.surewarp, name).default


_cumsum = _operator(
    "cumsum", _run_cumsum, lambda x, dim, dtype, reverse: x.new_empty(x.shape, dtype=dtype)
)
_logcumsumexp = _operator(
    "logcumsumexp", _run_logcumsumexp, lambda x, dim, reverse: x.new_empty(x.shape)
)
_linear_recurrence = _operator(
    "linear_recurrence", _run_recurrence, lambda a, b, initial, dim, reverse: b.new_empty(b.shape)
)


def _delayed(values: Tensor, first: Tensor | None, dim: int, reverse: bool) -> Tensor:
    """Each element gives way to the one before it in the order of the scan, or to `first`."""
    length = values.shape[dim]
    if length == 0:
        return values
    edge = torch.zeros_like(values.narrow(dim, 0, 1)) if first is None else first.unsqueeze(dim)
    rest = values.narrow(dim, int(reverse), length - 1)
    return torch.cat([rest, edge] if reverse else [edge, rest], dim)


def _keep_for_cumsum(ctx: Any, inputs: Any, output: Tensor) -> None:
    x, ctx.dim, _, ctx.reverse = inputs
    ctx.dtype = x.dtype


def _cumsum_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    sums = _cumsum(grad, ctx.dim, grad.dtype, not ctx.reverse)
    sums = sums.real if sums.is_complex() and not ctx.dtype.is_complex else sums
    return sums.to(ctx.dtype), None, None, None


def _keep_for_logcumsumexp(ctx: Any, inputs: Any, output: Tensor) -> None:
    x, ctx.dim, ctx.reverse = inputs
    ctx.save_for_backward(x, output)


def _logcumsumexp_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    """The sum of grad[i] exp(x[j] - y[i]) over i >= j is a recurrence, with no factor above 1."""
    x, y = ctx.saved_tensors
    if x.itemsize == 2:  # the differences of y need more digits
        x = x.float()
        y = _logcumsumexp(x, ctx.dim, ctx.reverse)
    y = y.masked_fill(y == -math.inf, torch.finfo(y.dtype).min)
    shrinking = torch.exp((y - _delayed(y, None, ctx.dim, not ctx.reverse)).clamp(max=0))
    weights = _linear_recurrence(shrinking, grad.to(y.dtype), None, ctx.dim, not ctx.reverse)
    return (weights * torch.exp(x - y)).to(grad.dtype), None, None


def _keep_for_recurrence(ctx: Any, inputs: Any, output: Tensor) -> None:
    a, _, initial, ctx.dim, ctx.reverse = inputs
    ctx.save_for_backward(a, initial, output)


def _recurrence_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    a, initial, states = ctx.saved_tensors
    dim, reverse = ctx.dim, ctx.reverse
    of_b = _linear_recurrence(_delayed(a, None, dim, not reverse), grad, None, dim, not reverse)
    of_a = of_b * _delayed(states, initial, dim, reverse) if ctx.needs_input_grad[0] else None
    of_initial = None
    if ctx.needs_input_grad[2]:
        edge = slice(-1, None) if reverse else slice(1)
        of_initial = (a.movedim(dim, 0)[edge] * of_b.movedim(dim, 0)[edge]).sum(0)
    return of_a, of_b, of_initial, None, None


torch.library.register_autograd(_cumsum, _cumsum_backward, setup_context=_keep_for_cumsum)
torch.library.register_autograd(
    _logcumsumexp, _logcumsumexp_backward, setup_context=_keep_for_logcumsumexp
)
torch.library.register_autograd(
    _linear_recurrence, _recurrence_backward, setup_context=_keep_for_recurrence
)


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
    sums = _cumsum(torch.atleast_1d(x), _checked_dim(dim, x.shape), dtype, reverse)
    return sums if x.ndim > 0 else sums.squeeze(0)


def logcumsumexp(x: Tensor, dim: int, *, reverse: bool = False) -> Tensor:
    """As `torch.logcumsumexp`, for real floats. `reverse` sums from the end."""
    if not x.is_floating_point():
        raise InputError(f"logcumsumexp takes real floats, not {x.dtype}")
    logs = _logcumsumexp(torch.atleast_1d(x), _checked_dim(dim, x.shape), reverse)
    return logs if x.ndim > 0 else logs.squeeze(0)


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
