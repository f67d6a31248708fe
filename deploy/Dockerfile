# Build from the repository's root: docker build -f deploy/Dockerfile -t writ .
FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/writ ./cmd/writ

# Alpine brings the root certificates that a managed broker needs, and wget for the health check.
FROM alpine:3.22
# A new volume takes its owner from the folder that it covers. /keys is for a key that nodes share.
RUN adduser -D -H -u 10001 writ && install -d -o writ -g writ -m 700 /data /keys
COPY --from=build /out/writ /usr/local/bin/writ
USER 10001:10001
ENV WRIT_DATA=/data WRIT_LISTEN=0.0.0.0:7433
VOLUME /data
EXPOSE 7433
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s \
  CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:7433/readyz"]
ENTRYPOINT ["writ"]
CMD ["serve"]
