"""Names an unsupported Python or platform. The version is given here, or uv would first try to install the rest."""

import runpy

from setuptools import setup

runpy.run_path("cli/supported.py", run_name="__main__")
setup(version="0.1.0")
