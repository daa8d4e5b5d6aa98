"""What pip calls to build twinbench (PEP 517). A wheel is the Python package, with the tree of
`make install` inside it. This needs no other package, and so no network."""

import base64
import csv
import hashlib
import io
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
VERSION = re.findall(r"^VERSION := (\S+)$", Path("Makefile").read_text("utf-8"), re.M)[0]
NAME = f"{PROJECT['name']}-{VERSION}"
# ctypes suits every Python 3, but the compiled files need this system's libraries.
TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
SOURCES = "Makefile README.md pyproject.toml common cuda docs kernels opencl results tests".split()
INSTALLED = ("bin/*", "lib/libtwinbench.so.*", "lib/twinbench/**/*", "share/twinbench/**/*")
NEEDS = """On Debian or Ubuntu, this installs what the build needs:
    apt install make gcc libjansson-dev libfftw3-dev libclang-dev ocl-icd-opencl-dev libclfft-dev
For CUDA, put nvcc on the PATH or set CUDA_HOME."""


def metadata() -> bytes:
    return (
        f"Metadata-Version: 2.2\nName: {PROJECT['name']}\nVersion: {VERSION}\n"
        f"Summary: {PROJECT['description']}\nRequires-Python: {PROJECT['requires-python']}\n"
        "Description-Content-Type: text/markdown\n\n"
    ).encode() + Path(PROJECT["readme"]).read_bytes()


def install(prefix: Path) -> None:
    if not shutil.which("make"):
        sys.exit(f"twinbench: make is missing. {NEEDS}")
    # `make` alone goes on with no API, but pip would hide what it says about that.
    any_api = "--eval=any-api: ; @test $(WITH_CUDA)$(WITH_OPENCL) != 00"
    if subprocess.run(["make", "-f", "common/make/detect.mk", any_api], check=False).returncode:
        sys.exit(f"twinbench: a library is missing, or both CUDA and OpenCL are. {NEEDS}")
    if subprocess.run(["make", "install", f"PREFIX={prefix}", "DESTDIR="], check=False).returncode:
        sys.exit("twinbench: the build failed, for the reason above.")


def write_wheel(wheel: Path, tree: Path) -> None:
    record, record_name = io.StringIO(), f"{NAME}.dist-info/RECORD"
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(filter(Path.is_file, tree.rglob("*"))):
            name, contents = str(path.relative_to(tree)), path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode()
            rows.writerow([name, "sha256=" + digest.rstrip("="), len(contents)])
            archive.write(path, name)
        rows.writerow([record_name, "", ""])
        archive.writestr(record_name, record.getvalue())


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        prefix, tree = Path(scratch, "prefix"), Path(scratch, "wheel")
        install(prefix)
        package, about = tree / "twinbench", tree / f"{NAME}.dist-info"
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree("common/python/twinbench", package, ignore=ignore)
        (prefix / "share/twinbench/installed-files").unlink()  # pip keeps its own list
        for pattern in INSTALLED:
            for path in filter(Path.is_file, prefix.glob(pattern)):
                copy = package / "prefix" / path.relative_to(prefix)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
        prepare_metadata_for_build_wheel(str(tree))
        (about / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: twinbench\nRoot-Is-Purelib: false\nTag: {TAG}\n"
        )
        write_wheel(Path(wheel_directory, f"{NAME}-{TAG}.whl"), tree)
    return f"{NAME}-{TAG}.whl"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    about = Path(metadata_directory, f"{NAME}.dist-info")
    about.mkdir(exist_ok=True)
    (about / "METADATA").write_bytes(metadata())
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    (about / "entry_points.txt").write_text("[console_scripts]\n" + scripts)
    return about.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    def unless_generated(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name.endswith(("/__pycache__", "/results/local")) else member

    added = {"PKG-INFO": metadata()}
    # common/make/identify.sh reads the commit from this file.
    if Path("COMMIT").exists():
        added["COMMIT"] = Path("COMMIT").read_bytes()
    elif Path(".git").exists() and shutil.which("git"):
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        added["COMMIT"] = subprocess.run(describe, capture_output=True, check=False).stdout
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for source in SOURCES:
            archive.add(source, f"{NAME}/{source}", filter=unless_generated)
        for name, contents in added.items():
            member = tarfile.TarInfo(f"{NAME}/{name}")
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return f"{NAME}.tar.gz"
