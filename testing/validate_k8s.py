"""Checks, with no cluster and no kubectl, that the Kubernetes manifests agree with the product."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from testing.deploy import CheckFailed
from testing.deploy.manifests import BASE, example_secrets, read_manifests
from testing.deploy.rules import find_faults


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    about = "a kustomize folder, or a file that `kubectl kustomize` wrote; default: k8s/"
    parser.add_argument("source", nargs="?", type=Path, default=BASE, help=about)
    source = parser.parse_args(arguments).source
    try:
        faults = find_faults(read_manifests(source), example_secrets(source))
    except CheckFailed as error:
        faults = [str(error)]
    except KeyError as error:
        faults = [f"An entry of the manifests lacks its field {error}."]
    except (AttributeError, TypeError, ValueError) as error:
        faults = [f"A field of the manifests holds the wrong kind of value ({type(error).__name__})."]
    for fault in faults:
        print(f"FAILED: {fault}", file=sys.stderr)
    if not faults:
        print(f"OK: {source} agrees with the product: flags, variables, mounts, Secret keys, config and policies.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
