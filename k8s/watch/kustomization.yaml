# Replaces the CronJob with a Deployment that runs --watch. Enable it under `components` in ../kustomization.yaml.
# It is a component, because kustomize refuses an overlay that lies inside its base's folder.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - deployment.yaml

patches:
  - path: delete-cronjob.yaml
