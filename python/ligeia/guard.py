"""What stands between the library and code that users wrote."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ._core import InputError

# A value that is read by one of these would be replayed as a constant, and have no gradient.
ESCAPES = {"numpy", "tolist", "__array__", "__dlpack__", "item", "__float__", "__int__", "__bool__"}


class _StayInTorch(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self,
        function: Callable[..., object],
        _types: object,
        arguments: tuple[object, ...] = (),
        keywords: dict[str, object] | None = None,
    ) -> object:
        if getattr(function, "__name__", "") in ESCAPES:
            raise TypeError(
                "a model cannot take a tensor's values out of PyTorch; "
                "use torch's functions, and torch.where in place of if"
            )
        return function(*arguments, **(keywords or {}))


def describe(error: Exception) -> str:
    """With the innermost line that is the user's."""
    libraries = Path(__file__).parent, Path(torch.__file__).parent
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(map(Path(frame.filename).is_relative_to, libraries))
        and not frame.filename.startswith("<frozen")
    ]
    place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else "in a component"
    return f"{place}: {type(error).__name__}: {error}"


def guarded[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    def call(*arguments: Any) -> Result:  # noqa: ANN401
        try:
            with _StayInTorch():
                return function(*arguments)
        except InputError:
            raise
        except Exception as error:
            raise InputError(describe(error)) from error

    return call
