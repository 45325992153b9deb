import re

from integration import __version__
from tests.support import ROOT, command


def test_the_version_is_printed_without_a_config():
    assert command("--version") == (0, f"soda-collibra-sync {__version__}\n", "")


def test_the_image_tags_are_the_version():
    for name in ("k8s/kustomization.yaml", "docs/kubernetes.md"):
        text = (ROOT / name).read_text(encoding="utf-8")
        assert set(re.findall(r"(?:newTag: |soda-collibra-sync:)([\d.]+)", text)) == {__version__}
