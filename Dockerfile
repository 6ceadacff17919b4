# The web server and the workers run the same image. A GPU worker's has EXTRAS=oidc,s3,train:
# torch's wheels bring CUDA, so the host needs only NVIDIA's driver and container toolkit.
FROM python:3.12-slim
ARG EXTRAS=oidc,s3

RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]" \
    && useradd --create-home --uid 1000 viver \
    && install --directory --owner viver --mode 700 /data

USER viver
ENV VIVER_HOME=/data HF_HOME=/data/cache/huggingface VIVER_LOG_FORMAT=json
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["viver"]
CMD ["serve", "--host", "0.0.0.0", "--no-worker"]
