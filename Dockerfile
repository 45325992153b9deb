FROM python:3.11-slim AS build
RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PYTHONPATH=/app
COPY requirements.txt /build/
COPY requirements-extras /build/extras/
# Any of notify, postgres, s3, gcs and azure, separated by commas or spaces.
ARG EXTRAS=""
# --no-deps prevents unpinned packages from being installed, and pip check fails if a pin is missing.
RUN set -- -r /build/requirements.txt \
    && for extra in $(echo "$EXTRAS" | tr 'A-Z,' 'a-z '); do \
        [ -f "/build/extras/$extra.txt" ] || { echo "EXTRAS takes notify, postgres, s3, gcs and azure, not $extra." >&2; exit 1; }; \
        set -- "$@" -r "/build/extras/$extra.txt"; \
    done \
    && pip install --no-cache-dir --no-deps "$@" && pip check
WORKDIR /app
COPY main.py constants.py config.yaml ./
COPY integration integration/
COPY testing/deploy/literal_secrets.py /build/
RUN python /build/literal_secrets.py config.yaml
# Precompile because the root filesystem is read-only, and make the files readable by the non-root user.
RUN python -m compileall -q integration && chmod -R a+rX /app

FROM python:3.11-slim
COPY --from=build /opt/venv /opt/venv
COPY --from=build /app /app
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1 XDG_STATE_HOME=/var/lib
# The history's default folder. A VOLUME instruction would give a pod without a mount a temporary volume, and the run
# could then not warn that its history is lost.
RUN install -d -o 10001 -g 10001 -m 0770 /var/lib/soda-collibra-sync
WORKDIR /app
# The user id is numeric so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
ENTRYPOINT ["python", "main.py"]
