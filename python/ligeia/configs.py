"""From files, dictionaries and users' components to what the library reads."""

import hashlib
import importlib
import json
import marshal
import os
import runpy
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _core
from ._core import InputError
from .components import Component
from .guard import describe

type Json = dict[str, Any]
type PathLike = str | os.PathLike[str]
type Config = PathLike | Mapping[str, Any]


def _own(component: Component, file: Path | None, name: str) -> _core.OwnComponent:
    function = component.function
    file = file or Path(function.__code__.co_filename).absolute()
    if file.is_file():
        reference, code = f"{file}:{name}", file.read_bytes()
    else:
        reference = f"{function.__module__}:{name}"
        code = marshal.dumps(function.__code__.replace(co_filename="", co_firstlineno=1), 2)
    checksum = hashlib.sha256(name.encode() + code).hexdigest()
    return _core.OwnComponent(component.core, reference, checksum)


class Loader:
    """Finds the components that one config names."""

    def __init__(self) -> None:
        self._objects: dict[str, Component] = {}
        self._files: dict[Path, Json] = {}

    def register(self, component: Component) -> str:
        reference = f":{len(self._objects)}"
        self._objects[reference] = component
        return reference

    def __call__(self, reference: str, folder: Path) -> _core.OwnComponent:
        if known := self._objects.get(reference):
            return _own(known, None, known.function.__name__)
        place, _, name = (part.strip() for part in reference.rpartition(":"))
        file = (folder / place).absolute() if place.lower().endswith(".py") else None
        try:
            names = self._run(file) if file else vars(importlib.import_module(place))
        except Exception as error:
            raise InputError(f"model: {place!r} cannot be loaded ({describe(error)})") from error
        components = {key: one for key, one in names.items() if isinstance(one, Component)}
        if name not in components:
            raise InputError(f"model: {place!r} has no component {name!r}, only {[*components]}")
        return _own(components[name], file, name)

    def _run(self, file: Path) -> Json:
        if file not in self._files:
            sys.path.insert(0, str(file.parent))
            try:
                self._files[file] = runpy.run_path(str(file))
            finally:
                sys.path.remove(str(file.parent))
        return self._files[file]


def on_gpu(device: str) -> bool:
    if device not in ("cpu", "cuda"):
        raise InputError(f"device is {device!r}; write 'cpu' or 'cuda'")
    return device == "cuda"


def source_of(config: Config, changes: Mapping[str, Any] | None = None) -> _core.ConfigSource:
    """A dictionary's paths are relative to the working folder."""
    loader = Loader()

    def plain(value: object) -> object:
        if isinstance(value, Component):
            return loader.register(value)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        raise InputError(f"config: it cannot hold {value!r}; give numbers, text or components")

    def text(value: object) -> str:
        try:
            return json.dumps(value, default=plain, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"config: {str(error).removeprefix('config: ')}") from error

    settings = [f"{key}={text(value)}" for key, value in (changes or {}).items()]
    if isinstance(config, Mapping):
        return _core.ConfigSource("config", text(config), loader, settings)
    return _core.ConfigSource(config, None, loader, settings)
