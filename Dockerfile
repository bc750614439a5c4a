FROM python:3.11-slim

# For Chinese, Japanese and Korean names in PNG plots.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei \
    && rm -r /var/lib/apt/lists
RUN useradd --create-home --uid 10001 filone
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src

USER filone
WORKDIR /home/filone
# Compiled for the building machine's processor; on another kind, a worker compiles them again.
RUN python -m filone.mining.warmup

EXPOSE 8000
CMD ["filone", "api", "--host", "0.0.0.0", "--port", "8000"]
