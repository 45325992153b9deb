#!/usr/bin/env bash
# Installs the committed project outside the checkout, from a wheel and from a git URL, and runs the demo from each.
set -euo pipefail

root="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_STATE_HOME="$work/state"

demo_from() {
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/pip" install -q "$2"
    "$1/bin/soda-collibra" --demo >"$1.log" 2>&1 || { cat "$1.log"; exit 1; }
    grep -q 'INTEGRATION COMPLETED SUCCESSFULLY' "$1.log"
    grep -q 'Every order has a customer' demo-report.html
    rm demo-report.html
    # A top-level `constants` or `main` would shadow a user's own.
    "$1/bin/python" -c 'import importlib.util as u, sys; sys.exit(any(map(u.find_spec, ("constants", "main", "tests"))))'
    echo "soda-collibra --demo works when installed from $1."
}

demo_from git-url "git+file://$root"
git-url/bin/pip wheel -q --no-deps --wheel-dir dist "$root"
demo_from wheel dist/*.whl
