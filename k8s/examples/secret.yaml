# An example Secret. Create yours as docs/deployment.md shows, and keep its values out of git.
# The validation scripts in testing/ assume that your Secret has the same keys as this file.
apiVersion: v1
kind: Secret
metadata:
  name: soda-collibra-integration-envs
type: Opaque
stringData:
  SODA_API_KEY_ID: replace-me
  SODA_API_KEY_SECRET: replace-me
  COLLIBRA_BASE_URL: https://collibra.example
  # For OAuth, replace these two with COLLIBRA_CLIENT_ID and COLLIBRA_CLIENT_SECRET.
  COLLIBRA_USERNAME: replace-me
  COLLIBRA_PASSWORD: replace-me
  # To keep the history in PostgreSQL instead of on the volume, build the image with EXTRAS=postgres and add:
  # SODA_COLLIBRA_HISTORY_URL: postgresql://soda_collibra:replace-me@postgres.example/soda_collibra
