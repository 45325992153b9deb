# The shape of the Secret. Create yours as docs/kubernetes.md shows, and keep its values out of git.
# The checks in testing/ take this file's keys for those of your Secret.
apiVersion: v1
kind: Secret
metadata:
  name: soda-collibra-integration-envs
type: Opaque
stringData:
  SODA_API_KEY_ID: replace-me
  SODA_API_KEY_SECRET: replace-me
  COLLIBRA_BASE_URL: https://collibra.example
  # For OAuth, COLLIBRA_CLIENT_ID and COLLIBRA_CLIENT_SECRET take the place of these two.
  COLLIBRA_USERNAME: replace-me
  COLLIBRA_PASSWORD: replace-me
