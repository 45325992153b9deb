apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# examples/secret.yaml is left out on purpose: each apply would put its placeholders over your credentials.
resources:
  - cronjob.yaml

configMapGenerator:
  - name: soda-collibra-integration-config
    files:
      - config.yaml
    options:
      disableNameSuffixHash: true  # Each run is a new pod, and reads the config afresh.

images:
  - name: soda-collibra-sync
    newName: soda-collibra-sync  # Where you pushed the image
    newTag: 0.1.0
