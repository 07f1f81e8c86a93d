#!/usr/bin/env bash
# Installs what the tests need into .venv, then runs the linters and the tests. Arguments go to pytest.
# PYTHON names another interpreter than python3.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
[ "$(.venv/bin/python --version 2>/dev/null)" = "$("$python" --version)" ] || "$python" -m venv --clear .venv
export PATH="$PWD/.venv/bin:$PATH"
# Only the modules that are used get compiled, and the many subprocesses of the tests reuse them.
unset PYTHONDONTWRITEBYTECODE
pip install --quiet --no-compile --editable '.[dev]'

# Without these packages, the tests use Playwright's own browser, and readgaze downloads the thesauri.
packages=(wordnet-base openthesaurus-de-text mythes-pt-br)
command -v chromium >/dev/null || packages+=(chromium)
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null && ! dpkg --status "${packages[@]}" &>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
fi
command -v chromium >/dev/null || playwright install chromium

ruff check .
ruff format --check .
mypy
lint-imports
pytest --quiet --numprocesses 2 --dist worksteal "$@"
