# The RunPod worker. From the repository's root: docker build -f deploy/worker.Dockerfile -t octavo-worker .
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv && uv venv /opt/octavo
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --python /opt/octavo/bin/python --link-mode copy --compile-bytecode --constraint requirements.txt '.[runpod]'

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home octavo
COPY --from=build /opt/octavo /opt/octavo
ARG MODEL=google-t5/t5-small
ENV PATH=/opt/octavo/bin:$PATH OCTAVO_MODEL=$MODEL OCTAVO_CACHE=/home/octavo/cache
USER 10001
WORKDIR /home/octavo
# The converted models are part of the image, so that a cold start downloads nothing.
RUN HF_HOME=/tmp/download octavo prepare --all && rm -rf /tmp/download
CMD ["python", "-m", "octavo_worker.serverless"]
