# The build image needs Rust 1.89 or later.
# The run image needs only a C library no older than the build image's.
ARG BUILD_IMAGE=rust:1-slim-bookworm
ARG RUN_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release && mkdir /data

FROM ${RUN_IMAGE}
COPY --from=build /src/target/release/footpath /usr/local/bin/footpath
# TLS to a database or a server with a public certificate needs the roots.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /data
COPY scenes /scenes
USER 65532:65532
# The default store is footpath.db in the working folder.
WORKDIR /data
VOLUME /data
ENV FOOTPATH_LISTEN=0.0.0.0:50051
EXPOSE 50051
ENTRYPOINT ["footpath"]
CMD ["serve", "/scenes"]
