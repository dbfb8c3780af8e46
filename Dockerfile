# firn with Debian's Chromium, run by an ordinary user. docs/reference/installing.md tells how to use it.

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin firn

FROM debian:bookworm-slim
# Python runs tasks and the example shop. tini reaps the browser's orphans, and passes signals on.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation fonts-noto-color-emoji python3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 firn \
    && install -d -o firn -g firn -m 700 /data /work
COPY --from=build /src/target/release/firn /usr/local/bin/firn
USER firn
WORKDIR /work
# Docker's default seccomp profile allows the browser no sandbox, so the container is the only one.
ENV FIRN_HOME=/data FIRN_NO_SANDBOX=1 LANG=C.UTF-8
VOLUME /data
ENTRYPOINT ["tini", "--"]
CMD ["firn", "mcp"]
