# From the repository's root: docker build -f examples/deploy/Dockerfile -t iwant .
# Not built by our tests, which have no container engine.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin iwant --bin iwant-server --bin iwant-worker

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 iwant \
    && install -d -o iwant -m 0700 /data
COPY --from=build /src/target/release/iwant /src/target/release/iwant-server /src/target/release/iwant-worker /usr/local/bin/
USER iwant
ENV IWANT_DATA_DIR=/data IWANT_LISTEN=0.0.0.0:8080 HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8080
# Off loopback the server needs IWANT_TLS_CERT and IWANT_TLS_KEY, or IWANT_BEHIND_PROXY=true.
CMD ["iwant-server"]
