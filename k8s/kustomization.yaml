apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# examples/secret.yaml is deliberately omitted, because applying it would overwrite your credentials with placeholders.
resources:
  - cronjob.yaml

configMapGenerator:
  - name: soda-collibra-integration-config
    files:
      - config.yaml
    options:
      disableNameSuffixHash: true  # Each run starts a new pod, which reads the current config.

images:
  - name: soda-collibra-sync
    newName: soda-collibra-sync  # The repository that you pushed the image to
    newTag: 0.3.0
