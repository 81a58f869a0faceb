# The build image needs Rust. The run image needs only a C library no older than the build image's.
ARG BUILD_IMAGE=rust:1-slim-bookworm
ARG RUN_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release

FROM ${RUN_IMAGE}
COPY --from=build /src/target/release/footpath /usr/local/bin/footpath
COPY scenes /scenes
USER 65532:65532
EXPOSE 50051
ENTRYPOINT ["footpath"]
CMD ["serve", "--listen", "0.0.0.0:50051", "/scenes"]
