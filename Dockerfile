# The web server and the workers run the same image. A GPU worker's has EXTRAS=oidc,s3,train:
# torch's wheels bring CUDA, so the host needs only NVIDIA's driver and container toolkit.
FROM python:3.12-slim
ARG EXTRAS=oidc,s3

# Triton compiles the kernels of TRL and vLLM as they run, and so needs a C compiler.
RUN case "$EXTRAS" in *train*|*vllm*) \
        apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev \
        && rm -rf /var/lib/apt/lists/* ;; \
    esac

RUN --mount=target=/source \
    case "$EXTRAS" in *vllm*) pins=constraints-vllm.txt ;; *) pins=constraints.txt ;; esac \
    && pip install --no-cache-dir --constraint "/source/$pins" "/source[$EXTRAS]" \
    && useradd --create-home --uid 1000 viver \
    && install --directory --owner viver --mode 700 /data

USER viver
ENV VIVER_HOME=/data HF_HOME=/data/cache/huggingface VIVER_LOG_FORMAT=json
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["viver"]
CMD ["serve", "--host", "0.0.0.0", "--no-worker"]
