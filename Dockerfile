# One image for the worker, the service, Prefect, MLflow and Dask.
FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/sitecensus
WORKDIR /source
# On its own, so that a change to the code does not install the libraries again.
COPY requirements.txt .
RUN /opt/sitecensus/bin/pip install -r requirements.txt
COPY . .
RUN /opt/sitecensus/bin/pip install --no-deps .

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home --home-dir /data sitecensus
COPY --from=build /opt/sitecensus /opt/sitecensus
ENV PATH=/opt/sitecensus/bin:$PATH PYTHONUNBUFFERED=1 SITECENSUS_HOME=/data/sitecensus
USER 10001
WORKDIR /data
CMD ["sitecensus", "--help"]
