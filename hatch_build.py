"""Compiles the gRPC contracts whenever the package is built or installed."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GeneratedCodeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        stubs = root / "shared" / "benthoscope" / "v1"
        shutil.rmtree(stubs, ignore_errors=True)
        outputs = [
            f"--{kind}_out=shared" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")
        ]
        protos = sorted(path.relative_to(root).as_posix() for path in root.glob("proto/**/*.proto"))
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=proto"]
        subprocess.run([*protoc, *outputs, *protos], cwd=root, check=True)
        (stubs / "__init__.py").touch()
