"""Puts a wheel's binary and licences in an archive beside it, for people who have no Python.

Usage: archive.py WHEEL
"""

import shutil
import sys
import tempfile
import zipfile
from pathlib import Path, PurePosixPath


def archive(wheel: Path) -> str:
    _, version, *_, platform = wheel.stem.split("-")
    name = f"bench-report-{version}-{platform.split('.')[0]}"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as packed:
        Path(scratch, name).mkdir()
        for member in map(PurePosixPath, packed.namelist()):
            if member.parent.name in ("scripts", "licenses"):
                file = Path(scratch, name, member.name)
                file.write_bytes(packed.read(str(member)))
                file.chmod(0o755 if member.parent.name == "scripts" else 0o644)
        kind = "zip" if platform.startswith("win") else "gztar"
        return shutil.make_archive(str(wheel.with_name(name)), kind, scratch, name)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [path]:
            print(archive(Path(path)))
        case _:
            sys.exit(__doc__)
