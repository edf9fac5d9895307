"""Has make build libhibis.so, and puts it inside the Python package."""

import os
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD = Path(os.environ.get("BUILD", "build"))


class Make(build_ext):
    def build_extension(self, extension: Extension) -> None:
        jobs = len(os.sched_getaffinity(0))
        command = ["make", f"-j{jobs}", f"BUILD={BUILD}", "library"]
        if subprocess.run(command, env={"CFLAGS": "-O2", **os.environ}).returncode:
            raise SystemExit("libhibis did not build; docs/install.md lists what it needs")
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        target.write_bytes((BUILD / "libhibis.so").read_bytes())


# It is loaded by ctypes, so one wheel serves every version of Python.
setup(
    version=Path("src/base/version.h").read_text().split('"')[1],
    ext_modules=[Extension("hibis.libhibis", [], py_limited_api=True)],
    cmdclass={"build_ext": Make},
    options={
        "bdist_wheel": {"py_limited_api": "cp310"},
        "build": {"build_base": str(BUILD / "python")},
    },
)
