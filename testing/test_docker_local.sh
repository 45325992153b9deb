#!/usr/bin/env bash
# Builds the image, and runs the demo in it with a read-only root, no network and no capabilities.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

if ! docker info >/dev/null 2>&1; then
    fail "No Docker engine answers, so the image was not built or run. Without one: python testing/replay_dockerfile.py"
fi

image="soda-collibra-sync:test-$$"
docker build --tag "$image" . || fail "The image does not build."
trap 'docker image rm "$image" >/dev/null' EXIT

run() {
    docker run --rm --read-only --tmpfs /tmp --network none --cap-drop ALL --security-opt no-new-privileges "$@"
}

user=$(run --entrypoint id "$image" -u) || fail "The image does not start."
[ "$user" != 0 ] || fail "The image runs as root."

output=$(run "$image" --demo) || fail "The demo failed in the image."
echo "$output"
[[ $output == *"INTEGRATION COMPLETED SUCCESSFULLY"* ]] || fail "The demo reported no success."
[[ $output == *"/tmp/demo-report.html"* ]] || fail "The demo wrote no page to /tmp."

echo "OK: the image builds, and runs the demo read-only as user $user."
