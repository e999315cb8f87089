import io
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import wilkins
from wilkins.key.source import source_zip


def test_the_source_holds_everything_but_data_and_runs(tmp_path):
    zipfile.ZipFile(io.BytesIO(source_zip())).extractall(tmp_path)

    def files(package):
        found = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(package) for path in found if path.is_file()}

    left_out = files(Path(wilkins.__file__).parent) - files(tmp_path / "src/wilkins")
    assert Path("samples/animals.csv") in left_out
    assert {path.parts[0] for path in left_out} == {"samples"}

    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    base, local = (
        {re.match(r"[\w-]+", line)[0] for line in lines}
        for lines in (project["dependencies"], project["optional-dependencies"]["local"])
    )
    assert "numba" in base and "torch" not in base
    assert "torch" in local
    code = "import wilkins.cli, wilkins.key as key; key.build_key; print(key.__file__)"
    where = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "src", text=True)
    assert Path(where.strip()).is_relative_to(tmp_path)
