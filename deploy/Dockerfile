# Build from the repository's root: docker build --file deploy/Dockerfile --tag covey:0.2.0 .

FROM python:3.14-slim-bookworm AS build

# Optional parts, separated by commas: dask, embed.
ARG EXTRAS=""

WORKDIR /src
COPY . .
RUN python -m venv /opt/covey \
    && /opt/covey/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}" \
    && install -D deploy/image/covey /opt/covey/launcher/covey \
    && install -m 644 deploy/image/processor.sh /opt/covey/launcher/

# Compiling takes minutes, so it is done here and not at each container's start.
RUN . deploy/image/processor.sh \
    && NUMBA_CACHE_DIR=/opt/covey/cache /opt/covey/bin/python deploy/image/compile_kernels.py \
    && chmod -R a+rX /opt/covey


FROM python:3.14-slim-bookworm

RUN useradd --uid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin covey
COPY --from=build /opt/covey /opt/covey

ENV PATH=/opt/covey/launcher:/opt/covey/bin:$PATH
# On this host the server starts only with a token, client certificates or COVEY_ALLOW_UNPROTECTED=1.
ENV COVEY_HOST=0.0.0.0 COVEY_METRICS_PORT=9464

USER 10001:10001
WORKDIR /tmp
# 8080 is for COVEY_HTTP_PORT.
EXPOSE 50051 8080 9464
HEALTHCHECK --interval=10s --start-period=5m CMD ["python", "-c", \
    "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:%(COVEY_METRICS_PORT)s/ready' % os.environ)"]
ENTRYPOINT ["covey"]
CMD ["serve"]
