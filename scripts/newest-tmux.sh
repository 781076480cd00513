#!/bin/sh
# Installs conda-forge's tmux into .cache/ unless it is there, and prints its path.
set -eu
prefix="$(cd "$(dirname "$0")/.." && pwd)/.cache/tmux"
trap 'echo "$prefix/bin/tmux"' EXIT
[ -x "$prefix/bin/tmux" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge tmux >&2
"$prefix/bin/tmux" -V >&2
