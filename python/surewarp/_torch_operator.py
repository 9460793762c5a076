"""How a scan becomes an operator of PyTorch, for each of its ways to run and to differentiate."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

_ORDINARY = "CPU CUDA AutogradCPU AutocastCPU AutocastCUDA ADInplaceOrView BackendSelect"
_UNUSUAL_KEYS = ~functools.reduce(
    operator.or_,
    (torch._C.DispatchKeySet(getattr(torch.DispatchKey, key)) for key in _ORDINARY.split()),
).raw_repr()


class Operator(torch.autograd.Function):
    """It also needs a `fake` of `forward`, whose only whole number is the dimension to scan."""

    @classmethod
    def vmap(cls, info: Any, batch_dims: Any, *arguments: Any) -> tuple[Tensor, int]:
        def batched(argument: Any, batch_dim: int | None) -> Any:
            if not isinstance(argument, Tensor):
                return argument + 1 if type(argument) is int else argument
            if batch_dim is None:
                return argument.expand(info.batch_size, *argument.shape)
            return argument.movedim(batch_dim, 0)

        return cls.apply(*map(batched, arguments, batch_dims)), 0


def save(ctx: Any, *tensors: Tensor | None) -> None:
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def primals(ctx: Any) -> list[Any]:
    """The saved tensors, for a `jvp`."""
    return [x if x is None else forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]


def _needs_dispatcher(arguments: tuple[Any, ...]) -> bool:
    """It takes longer than a small scan, and has nothing to do for most calls."""
    keys = torch._C._dispatch_tls_local_include_set().raw_repr()
    for each in arguments:
        if not isinstance(each, Tensor):
            break
        if each.requires_grad and torch.is_grad_enabled():
            return True
        keys |= torch._C._dispatch_keys(each).raw_repr()
    return bool(keys & _UNUSUAL_KEYS or torch.overrides.has_torch_function(arguments))


def register(name: str, scan: type[Operator]) -> Callable[..., Tensor]:
    """Not by `custom_op`, whose wrappers take longer than a small scan."""
    schema = torch.library.infer_schema(scan.forward, mutates_args=())
    torch.library.define(f"surewarp::{name}", schema, tags=[torch.Tag.pt2_compliant_tag])
    torch.library.impl(f"surewarp::{name}", ("cpu", "cuda"), scan.forward)
    torch.library.register_fake(f"surewarp::{name}", scan.fake)
    registered = getattr(torch.ops.surewarp, name).default
    torch.library.register_autograd(registered, scan.backward, setup_context=scan.setup_context)

    class Transformable(scan):  # type: ignore[misc, valid-type]
        @staticmethod
        def forward(*arguments: Any) -> Tensor:
            return registered(*arguments)

        @staticmethod
        def jvp(ctx: Any, *tangents: Any) -> Any:
            # PyTorch turns this off here, which would make tangents of tangents zero.
            with forward_ad._set_fwd_grad_enabled(True):
                return scan.jvp(ctx, *tangents)

    # Dynamo would leave out `jvp`. Unlike `torch.compiler.disable`, this does not import it.
    transformable = torch._disable_dynamo(lambda *given: Transformable.apply(*given))

    def run(*arguments: Any) -> Tensor:
        # A registered operator would drop a tangent in silence.
        if forward_ad._current_level >= 0:
            return transformable(*arguments)
        if torch.compiler.is_compiling():
            return registered(*arguments)
        if not _needs_dispatcher(arguments):
            return scan.forward(*arguments)
        if torch._C._are_functorch_transforms_active():
            return transformable(*arguments)
        return registered(*arguments)

    return run
