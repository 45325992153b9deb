"""Checks, with no cluster and no kubectl, that the Kubernetes manifests agree with the product.

It does not check the Kubernetes schema or the Pod Security level: test_k8s_local.py does.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from testing.deploy import CheckFailed
from testing.deploy.manifests import BASE, example_secrets, read_manifests
from testing.deploy.rules import find_problems


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    about = "a kustomize folder, or a file that `kubectl kustomize` wrote; default: k8s/"
    parser.add_argument("source", nargs="?", type=Path, default=BASE, help=about)
    parser.add_argument("--watch", action="store_true", help="with the folder's watch component enabled")
    flags = parser.parse_args(arguments)
    source = flags.source
    try:
        problems = find_problems(read_manifests(source, flags.watch), example_secrets(source))
    except CheckFailed as error:
        problems = [str(error)]
    except KeyError as error:
        problems = [f"An entry of the manifests lacks its field {error}."]
    except (AttributeError, TypeError, ValueError) as error:
        problems = [f"A field of the manifests holds the wrong kind of value ({type(error).__name__})."]
    for problem in problems:
        print(f"FAILED: {problem}", file=sys.stderr)
    if not problems:
        print(f"OK: {source} agrees with the product: flags, variables, mounts, Secret keys, config and policies.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
