FROM python:3.13-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/voxgate \
    && /opt/voxgate/bin/pip install --no-cache-dir --constraint requirements.lock '.[neural]'

FROM python:3.13-slim-bookworm
# A new named volume takes its owner and mode from these folders.
RUN useradd --uid 10001 --user-group --home-dir /tmp --shell /usr/sbin/nologin voxgate \
    && install -d -o voxgate -g voxgate -m 0700 /data /models
COPY --from=build /opt/voxgate /opt/voxgate
COPY --chmod=0644 deploy/healthcheck.py /opt/healthcheck.py
ENV PATH=/opt/voxgate/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/models \
    VOXGATE_DATA_DIR=/data \
    VOXGATE_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=120s CMD ["python", "/opt/healthcheck.py"]
CMD ["voxgate", "serve"]
