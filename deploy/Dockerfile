# Every service. From the repository's root: docker build -f deploy/Dockerfile -t octavo .
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv && uv venv /opt/octavo
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --python /opt/octavo/bin/python --link-mode copy --compile-bytecode --constraint requirements.txt .

FROM python:3.12-slim
# For Kindle books. RTF and DOC also need "libreoffice-writer-nogui bubblewrap", and user namespaces: see docs/formats.md.
ARG CONVERTERS="libmobi-tools"
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini tesseract-ocr tesseract-ocr-all fonts-noto-core fonts-noto-cjk \
        default-jre-headless $CONVERTERS \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --no-create-home --home-dir /tmp octavo \
    && install -d -o octavo -g octavo /data/blobs /data/cache
COPY --from=build /opt/octavo /opt/octavo
ENV PATH=/opt/octavo/bin:$PATH OCTAVO_HOST=0.0.0.0 OCTAVO_PORT=8000 OCTAVO_CACHE=/tmp/cache
USER 10001
EXPOSE 8000
ENTRYPOINT ["tini", "--"]
CMD ["octavo", "serve", "api"]
