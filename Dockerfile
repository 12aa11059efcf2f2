# Every Benthoscope service runs from this image:
#   docker build -t benthoscope:0.9.0 .
#   docker build -t benthoscope:0.9.0-gpu --build-arg EXTRAS='[gpu]' .
FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --user-group --no-create-home benthoscope \
 && install -d -o benthoscope -g benthoscope /data /serving

FROM base AS build
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/benthoscope \
 && /opt/benthoscope/bin/pip install --no-cache-dir "/source${EXTRAS}"
# So that no service needs the internet.
RUN /opt/benthoscope/bin/benthoscope weights fetch --to /opt/benthoscope/weights \
 && chmod -R a+rX /opt/benthoscope/weights

# For Compose. MinIO no longer publishes images, so this is the build that the tests run against.
FROM mambaorg/micromamba:2 AS minio-build
RUN micromamba install --yes --name base --override-channels --channel conda-forge \
    minio-server=2025.01.20.14.49.07

FROM base AS minio
COPY --from=minio-build /opt/conda/bin/minio /usr/local/bin/minio
ENV HOME=/tmp
USER 10001:10001
ENTRYPOINT ["minio"]

FROM base AS benthoscope
COPY --from=build /opt/benthoscope /opt/benthoscope
ENV PATH=/opt/benthoscope/bin:$PATH \
    HOME=/tmp \
    BENTHOSCOPE_DATA_DIR=/data \
    BENTHOSCOPE_WEIGHTS_DIR=/opt/benthoscope/weights
USER 10001:10001
VOLUME /data
EXPOSE 8642
ENTRYPOINT ["benthoscope"]
CMD ["--help"]
