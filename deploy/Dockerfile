# From the root of the repository: docker build -f deploy/Dockerfile -t weir .
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /weir ./cmd/weir

# The binary needs the C library that it was linked against, and authorities for TLS to Kafka and S3.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home weir \
    && install -d -o weir -g weir -m 700 /var/lib/weir
COPY --from=build /weir /usr/local/bin/weir
USER 10001
# The server refuses these addresses until root has a password: set WEIR_ROOT_PASSWORD or WEIR_ROOT_PASSWORD_FILE.
ENV WEIR_DATA=/var/lib/weir WEIR_LISTEN=:4566 WEIR_HTTP=:5691
VOLUME /var/lib/weir
EXPOSE 4566 5691
ENTRYPOINT ["weir"]
CMD ["serve"]
