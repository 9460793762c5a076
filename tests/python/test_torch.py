"""The operators of surewarp.torch beside PyTorch's own, on the CPU and on a card."""

import importlib
import math
import os

import pytest
import surewarp
from conftest import run_script

load = importlib.import_module if "SUREWARP_REQUIRE_TORCH" in os.environ else pytest.importorskip
torch = load("torch")
ours = load("surewarp.torch")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        assert "SUREWARP_REQUIRE_GPU" not in os.environ
        pytest.skip("no GPU for PyTorch")
    torch.manual_seed(0)
    return request.param


def random_view(device, dtype):
    """Of a random shape, with its dimensions in any order and with gaps."""
    shape = [int(torch.randint(1, size, ())) for size in (4, 9, 300)][int(torch.randint(3, ())) :]
    values = torch.randn([2 * size for size in shape], device=device, dtype=torch.cfloat) * 3
    values = (values if dtype.is_complex else values.real.abs()).to(dtype)
    cuts = tuple(slice(None, None, 2) if torch.rand(()) < 0.3 else slice(size) for size in shape)
    return values[cuts].permute(*torch.randperm(len(shape)).tolist())


def looped(a, b, dim, state, reverse=False):
    steps = list(zip(*(each.unbind(dim) for each in torch.broadcast_tensors(a, b)), strict=True))
    states = [state := factor * state + term for factor, term in steps[:: -1 if reverse else 1]]
    return torch.stack(states[:: -1 if reverse else 1], dim)


@pytest.mark.parametrize(
    "name", ["bool", "uint8", "int32", "int64", "half", "bfloat16", "float", "double", "cfloat"]
)
def test_random_views_are_scanned_as_by_pytorch_in_double(device, name):
    for _ in range(20):
        x = random_view(device, getattr(torch, name))
        dim = int(torch.randint(-x.ndim, x.ndim, ()))
        dtype = torch.cumsum(x, dim).dtype
        wide = x.to(torch.promote_types(dtype, torch.double))
        torch.testing.assert_close(ours.cumsum(x, dim), wide.cumsum(dim).to(dtype))
        backwards = wide.flip(dim).cumsum(dim).flip(dim).to(dtype)
        torch.testing.assert_close(ours.cumsum(x, dim, reverse=True), backwards)
        if dtype.is_floating_point:
            torch.testing.assert_close(ours.logcumsumexp(x, dim), wide.logcumsumexp(dim).to(dtype))
            states = looped(torch.tensor(0.99, dtype=torch.double, device=device), wide, dim, 0)
            torch.testing.assert_close(
                ours.linear_recurrence(0.99, x, dim), states.to(dtype), rtol=8e-3, atol=0
            )


def test_edges_are_as_in_pytorch(device):
    x = torch.tensor([1.5, -2.5, 3.0], device=device)
    for given, options in (
        (x[0], {}),
        (x[:0], {}),
        (x.expand(2, 3), {}),
        (x, {"dtype": torch.int32}),
        (x.bfloat16(), {"dtype": torch.float32}),
        (torch._neg_view(x), {}),
        ((x * 1j).conj(), {}),
        (x[:2].repeat([2] * 9 + [1]).permute(*range(9, -1, -1)), {}),
    ):
        torch.testing.assert_close(
            ours.cumsum(given, 0, **options), torch.cumsum(given, 0, **options)
        )
    with pytest.raises(surewarp.InputError, match=r"\(3,\) has no dimension 1"):
        ours.cumsum(x, 1)


def cases(device):
    """Each function with inputs that have gradients."""

    def draw(*shape, dtype=torch.double):
        return torch.randn(shape, device=device, dtype=dtype, requires_grad=True)

    return [
        (lambda x: ours.cumsum(x, 0), [draw(4, 3)]),
        (lambda x: ours.cumsum(x, -1, reverse=True), [draw(2, 3, dtype=torch.cdouble)]),
        (lambda x: ours.logcumsumexp(x, 0), [draw(5, 2)]),
        (lambda x: ours.logcumsumexp(x, 1, reverse=True), [draw(2, 5)]),
        (lambda a, b: ours.linear_recurrence(a, b), [draw(2, 4), draw(2, 4)]),
        (
            lambda a, b, first: ours.linear_recurrence(a, b, 1, initial=first, reverse=True),
            [draw(3), draw(2, 4, 3), draw(2, 1)],
        ),
    ]


def test_gradients_and_their_gradients(device):
    for function, inputs in cases(device):
        assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True)


def test_torch_func_transforms_them_as_it_does_plain_pytorch(device):
    x = torch.rand(4, 3, device=device, dtype=torch.double)
    for our, its in (
        (lambda x: ours.cumsum(x, 0), lambda x: x.cumsum(0)),
        (lambda x: ours.logcumsumexp(x, 0), lambda x: x.exp().cumsum(0).log()),
        (lambda a: ours.linear_recurrence(a, a.sin(), 0), lambda a: looped(a, a.sin(), 0, 0)),
        (
            lambda b: ours.linear_recurrence(x[0, 0], b, 0, initial=b[1]),
            lambda b: looped(x[0, 0], b, 0, b[1]),
        ),
    ):
        for transform in (
            torch.func.jacfwd,
            torch.func.jacrev,
            torch.func.hessian,
            lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
            lambda f: torch.vmap(f, 1),
            lambda f: torch.compile(lambda x: torch.func.jvp(f, (x,), (x,)), backend="aot_eager"),
        ):
            torch.testing.assert_close(transform(our)(x), transform(its)(x))


def test_tracers_and_modes_see_the_operator(device):
    from torch.fx.experimental.proxy_tensor import make_fx

    x, other = torch.rand(2, 5, device=device)
    for traced in (
        make_fx(lambda x: ours.cumsum(x, 0))(x),
        torch.jit.trace(lambda x: ours.cumsum(x, 0), x),
    ):
        torch.testing.assert_close(traced(other), other.cumsum(0))
    assert ours.cumsum(x.to("meta"), 0).is_meta
    with torch.inference_mode():
        torch.testing.assert_close(ours.cumsum(x + 1, 0), (x + 1).cumsum(0))


def test_masked_logits_get_no_gradient_and_spoil_none(device):
    x = torch.tensor([-math.inf, 1000, -math.inf, 1000], device=device, requires_grad=True)
    ours.logcumsumexp(x, 0)[1:].sum().backward()
    torch.testing.assert_close(x.grad.cpu(), torch.tensor([0, 2.5, 0, 0.5]), rtol=1e-4, atol=0)


def test_operators_are_registered_rightly(device):
    x, a = (torch.rand(3, 5, device=device).t().requires_grad_() for _ in range(2))
    for name, arguments in (
        ("cumsum", (x, 0, torch.double, True)),
        ("logcumsumexp", (x, 1, False)),
        ("linear_recurrence", (a, x, a[0].detach().requires_grad_(), 0, False)),
    ):
        report = torch.library.opcheck(getattr(torch.ops.surewarp, name).default, arguments)
        assert set(report.values()) == {"SUCCESS"}


def test_they_compile_into_one_graph(device):
    functions, inputs = zip(*(case for case in cases(device)[2:] + cases(device)[:1]), strict=True)
    leaves = [leaf for each in inputs for leaf in each]

    def loss(inputs):
        return sum(f(*each).square().sum() for f, each in zip(functions, inputs, strict=True))

    compiled = torch.compile(
        loss, fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager"
    )
    torch.testing.assert_close(
        torch.autograd.grad(compiled(inputs), leaves), torch.autograd.grad(loss(inputs), leaves)
    )


def test_an_overflow_is_never_silent(device):
    script = """
        import sys, os, torch, surewarp, surewarp.torch
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            surewarp.torch.cumsum(torch.full((3,), 2**62, device=sys.argv[1]), 0).cpu()
        except (surewarp.ScanOverflowError, RuntimeError) as error:
            print(error)
    """
    assert ("overflows int64" if device == "cpu" else "assert") in run_script(script, device)


def test_a_graph_captures_them_so_they_do_not_wait(device):
    if device == "cpu":
        pytest.skip("the CPU has no graphs")
    x = torch.ones(100_000, device=device)
    work = [
        lambda: ours.cumsum(x.long(), 0),
        lambda: ours.logcumsumexp(x, 0),
        lambda: ours.linear_recurrence(0.5, x),
    ]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [each() for each in work]
    x += 1
    graph.replay()
    torch.testing.assert_close(results, [each() for each in work])


def test_the_plain_functions_take_bfloat16(device):
    x = torch.ones(300, device=device, dtype=torch.bfloat16)
    torch.testing.assert_close(surewarp.scan(x), torch.arange(1, 301, device=device).bfloat16())
    assert surewarp.linear_recurrence(x / 2, x, out=x) is x
    assert x[-1] == 2
