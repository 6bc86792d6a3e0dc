# No image is published. Build one from the root of the repository:
#   docker build -f examples/weekly-report/Dockerfile -t REGISTRY/kubectl-rightsize .
FROM rust:1.95-trixie AS build
COPY . /source
RUN cargo install --locked --path /source --root /out

FROM debian:trixie-slim
COPY --from=build /etc/ssl/certs /etc/ssl/certs
COPY --from=build /out/bin/kubectl-rightsize /usr/local/bin/
USER 65532
