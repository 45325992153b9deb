#!/usr/bin/env bash
# Builds the image, runs the demo through its entry point, and syncs the sandbox from inside it.
# It uses the first of Docker, Podman and buildah that works, or the one that CONTAINER_TOOL names.
# Arguments are passed to the build.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

candidates=${CONTAINER_TOOL:-docker podman buildah}
tool=
for candidate in $candidates; do
    if "$candidate" info >/dev/null 2>&1; then
        tool=$candidate
        break
    fi
done
[ -n "$tool" ] || fail "No container tool works (tried: $candidates), so the image was not built. Run 'TOOL info' to see why."

image="soda-collibra-sync:test-$$"
"$tool" build --tag "$image" --build-arg EXTRAS=notify,postgres "$@" . || fail "The image does not build."

if [ "$tool" = buildah ]; then
    container="soda-collibra-sync-test-$$"
    trap 'buildah rm "$container" >/dev/null; buildah rmi "$image" >/dev/null' EXIT
    buildah from --pull-never --name "$container" "$image" >/dev/null
    # `buildah run` applies the image's user, variables and working directory, but not its entry point.
    entrypoint=$(buildah inspect --format '{{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}' "$container")
    run_entrypoint() { buildah run "$container" -- $entrypoint "$@"; }
    run_python() { buildah run "$container" -- python "$@"; }
else
    trap '"$tool" image rm "$image" >/dev/null' EXIT
    restrictions=(--rm --read-only --tmpfs /tmp --network none --cap-drop ALL --security-opt no-new-privileges)
    # The history gets an anonymous volume, which --rm deletes.
    restrictions+=(--volume /var/lib/soda-collibra-sync)
    run_entrypoint() { "$tool" run "${restrictions[@]}" "$image" "$@"; }
    run_python() { "$tool" run "${restrictions[@]}" --entrypoint python "$image" "$@"; }
fi

output=$(run_entrypoint --demo) || fail "The demo failed in the image: $output"
[[ $output == *"INTEGRATION COMPLETED SUCCESSFULLY"* ]] || fail "The demo reported no success: $output"
[[ $output == *"/tmp/demo-report.html"* ]] || fail "The demo wrote no page to /tmp: $output"

run_python -c "$(<testing/deploy/sync_in_image.py)" || fail "The sync failed in the image."
run_python -c "import psycopg2, integration.notify.sending" || fail "The image lacks the extra notify or postgres."

echo "OK: $tool built the image, and the demo and the sync ran in it."
