# A worker for either pool (docs/deployment.md). This image has never been built.
# PyTorch's wheels bring the CUDA libraries, so the host needs only NVIDIA's driver and container toolkit.
FROM python:3.11-slim

RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir --constraint /source/constraints.txt /source

RUN useradd --create-home worker && install -d -o worker /home/worker/.cache
USER worker
WORKDIR /home/worker

# Mount a volume here, or every new container downloads the models again.
VOLUME /home/worker/.cache

ENTRYPOINT ["prefect", "worker", "start"]
CMD ["--pool", "storygen-gpu", "--limit", "1"]
