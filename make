#!/bin/sh
# `make` itself may be missing from a fresh system: ./make TARGET installs it first.
set -eu
cd "$(dirname "$0")"
command -v make >/dev/null || tools/install-packages run
exec make "$@"
