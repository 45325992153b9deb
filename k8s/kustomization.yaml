apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# examples/secret.yaml is deliberately omitted, because applying it would overwrite your credentials with placeholders.
resources:
  - cronjob.yaml
  - history.yaml

# Uncomment this to replace the CronJob with a Deployment that syncs changes every minute.
# components: [watch]

configMapGenerator:
  - name: soda-collibra-integration-config
    files:
      - config.yaml
    options:
      disableNameSuffixHash: true  # Each new pod reads the current config.

images:
  - name: soda-collibra-sync
    newName: soda-collibra-sync  # The repository that you pushed the image to
    newTag: 0.4.0
