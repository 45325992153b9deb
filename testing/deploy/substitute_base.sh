#!/usr/bin/env bash
# Prepares FOLDER for building the image where no image registry is reachable. It needs root, debootstrap and buildah.
# Debian's Python 3.11 is stored under the base image's name, in a container store of its own inside FOLDER.
set -euo pipefail
folder=$(realpath "${1:?Usage: substitute_base.sh FOLDER}")
cd "$(dirname "$0")/../.."

base=$(awk '$1 == "FROM" { print $2; exit }' Dockerfile)
if [ "$base" != python:3.11-slim ]; then
    echo "FAILED: Debian 12 has Python 3.11, so it is no substitute for $base." >&2
    exit 1
fi

mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
if ! debootstrap --variant=minbase --include=python3,python3-venv,python-is-python3,ca-certificates \
    bookworm "$folder/root" "${mirror:?apt has no source for Debian 12 (bookworm)}" >"$folder/debootstrap.log" 2>&1; then
    tail -n 20 "$folder/debootstrap.log" >&2
    exit 1
fi
# These files describe this machine, or only take up space.
rm -rf "$folder"/root/etc/{apt/sources.list,hostname,resolv.conf} "$folder"/root/var/{cache/apt,lib/apt/lists,log}/*

export CONTAINERS_STORAGE_CONF="$folder/storage.conf"
cat >"$CONTAINERS_STORAGE_CONF" <<END
[storage]
driver = "vfs"
graphroot = "$folder/graph"
runroot = "$folder/run"
END
container=$(buildah from scratch)
buildah add --quiet "$container" "$folder/root" /
buildah config --env PATH=/usr/local/bin:/usr/bin:/bin "$container"
buildah commit --quiet --rm "$container" "$base" >/dev/null

# The build mounts this folder, so that pip uses this machine's index and CA bundle and neither stays in the image.
mkdir -p "$folder/pip"
python3 - "$folder/pip" <<'END'
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
listing = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
configured = dict(line.split("=", 1) for line in listing.splitlines())


def setting(name):
    for section in (":env:", "install", "global"):
        if f"{section}.{name}" in configured:
            return configured[f"{section}.{name}"].strip("'")
    return None


shutil.copy(setting("cert") or ssl.get_default_verify_paths().cafile, folder / "ca.pem")
lines = ["[global]", "cert = /etc/xdg/pip/ca.pem"]
for name in ("index-url", "proxy", "default-timeout"):
    if setting(name):
        lines.append(f"{name} = {setting(name)}")
(folder / "pip.conf").write_text("\n".join(lines) + "\n")
END
