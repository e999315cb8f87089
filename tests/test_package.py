import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def test_the_wheel_is_whole_and_works_outside_the_checkout(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        shipped = set(archive.namelist())
    source = ROOT / "src"
    files = (path for path in source.rglob("*.*") if "__pycache__" not in path.parts)
    assert {path.relative_to(source).as_posix() for path in files} <= shipped
    assert any(name.endswith("/LICENSE") for name in shipped)

    installed = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    where = python("-c", "import wilkins; print(wilkins.__file__)", **installed)
    assert Path(where.decode().strip()).is_relative_to(tmp_path)
    assert python("-m", "wilkins", "demo", **installed) == python("-m", "wilkins", "demo")
    python("-m", "wilkins", "qa", "bundle", "-o", "main.py", **installed)
    assert "def solve(" in (tmp_path / "main.py").read_text("utf-8")


def test_the_command_starts_without_heavy_libraries():
    loaded = set(python("-c", "import sys, wilkins.cli; print(*sys.modules)").decode().split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "torch", "openai", "tantivy", "starlette", "mcp"}
