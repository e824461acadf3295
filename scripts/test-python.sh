#!/usr/bin/env bash
# Builds the wheel, installs it in a new environment, and lints and tests it from outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

root=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch/venv"
PATH=$scratch/venv/bin:$PATH
step pip install --quiet --requirement python/requirements-dev.txt
step maturin build --manifest-path python/Cargo.toml --locked --profile dev --strip --out "$scratch"
step pip install --quiet "$scratch"/*.whl

step ruff check --no-cache
step ruff format --no-cache --check
cd "$scratch"
# llvmlite has no types.
step mypy --strict --ignore-missing-imports "$root/python/tenure" "$root/examples/llvmlite" "$root/benches/figures/embedding"
step python -m mypy.stubtest tenure._native
step pytest --quiet -p no:cacheprovider "$root/python/tests" "$@"
