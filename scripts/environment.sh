# Sourced by the scripts: makes and activates .venv in the checkout, and defines `provide`.
# Set PYTHON to choose the interpreter.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

find_python() {
  local candidate
  for candidate in ${PYTHON:-python3 python3.15 python3.14 python3.13 python3.12 python3.11 python}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "error: tritonx needs Python 3.11 or newer; name one in PYTHON" >&2
  return 1
}

if ! "$root/.venv/bin/pip" --version >/dev/null 2>&1; then
  python=$(find_python)
  echo "Making a virtual environment in .venv" >&2
  "$python" -m venv --clear "$root/.venv"
fi
export PATH="$root/.venv/bin:$PATH"

# provide [EXTRA]: installs the checkout, unless it was installed since pyproject.toml last changed.
provide() {
  local stamp="$root/.venv/provided-${1:-core}"
  if [[ ! $stamp -nt $root/pyproject.toml ]]; then
    echo "Installing tritonx${1:+[$1]}" >&2
    pip install --quiet --disable-pip-version-check --editable "$root${1:+[$1]}" || return
    # pip compiles only what it copies, and Python itself may be told not to keep bytecode.
    python -m compileall -q "$root/tritonx"
    touch "$stamp"
  fi
}
