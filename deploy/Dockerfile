# From the repository's root: docker build --file deploy/Dockerfile --tag tenet:local .
FROM python:3.11-slim-trixie AS base
RUN groupadd --gid 10001 tenet \
    && useradd --uid 10001 --gid tenet --home-dir /var/lib/tenet --shell /usr/sbin/nologin --no-log-init tenet \
    && install --directory --owner tenet --group tenet --mode 0700 /var/lib/tenet
# The image comes without bytecode, and a read-only container would compile the standard library at each start.
RUN python -m compileall -q -x '/(site-packages|tests?)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
ENV PATH=/opt/tenet/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TENET_CACHE=/var/cache/tenet \
    TENET_HOME=/var/lib/tenet


FROM base AS build
RUN install --directory --owner tenet --group tenet /build /opt/tenet /var/cache/tenet
USER 10001:10001
WORKDIR /build
ENV UV_COMPILE_BYTECODE=1 \
    UV_NO_CACHE=1 \
    UV_PROJECT_ENVIRONMENT=/opt/tenet \
    UV_PYTHON_DOWNLOADS=never

COPY --chown=10001:10001 pyproject.toml uv.lock ./
COPY --chown=10001:10001 tenet/local/get_uv.py tenet/local/
# Optional SDKs, separated by spaces, such as "google qdrant".
ARG EXTRAS=""
RUN python -I tenet/local/get_uv.py /build/uv \
    && for extra in $EXTRAS; do set -- "$@" --extra "$extra"; done \
    && ./uv sync --frozen --no-dev --no-install-project "$@"

COPY --chown=10001:10001 . .
RUN ./uv sync --frozen --no-dev --no-editable --inexact

# A container cannot add to its cache, so it gets every embedder that a tenant can choose.
ARG TENET_CUSTOM_EMBEDDER=""
RUN tenet download \
    && chmod -R a+rX /opt/tenet /var/cache/tenet


FROM base
COPY --from=build --chown=0:0 /var/cache/tenet /var/cache/tenet
COPY --from=build --chown=0:0 /opt/tenet /opt/tenet
USER 10001:10001
WORKDIR /var/lib/tenet
EXPOSE 8000 50051
ENTRYPOINT ["tenet"]
CMD ["web", "--host", "0.0.0.0"]
