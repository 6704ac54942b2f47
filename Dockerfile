# Two targets, `daemon` and `server`, for linux/amd64 and linux/arm64. The second also runs the node plugin.
ARG GO_IMAGE=docker.io/library/golang:1.26-trixie
ARG DEBIAN_IMAGE=docker.io/library/debian:13-slim

# Go cross-compiles, so these stages run on the builder's own architecture.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build-daemon
ARG TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/ ./cmd/provisioner-nfs

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build-server
ARG TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/ ./cmd/nfs-server ./cmd/nfs-node

# With upstream's registrar in our image, an install needs no third image from another registry.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build-registrar
ARG TARGETARCH
WORKDIR /src
COPY deploy/registrar .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/ tool

FROM scratch AS daemon
COPY --from=build-daemon /out/provisioner-nfs /usr/local/bin/provisioner-nfs
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/provisioner-nfs"]

# Debian 13's own Ganesha is older than 9.11, and gives I/O errors to Linux 6.19.
FROM $DEBIAN_IMAGE AS backports
RUN find /etc/apt -name sources.list -o -name debian.sources | xargs sed -i \
        -e 's/^Suites: trixie /&trixie-backports /' -e '/^deb .* trixie main/{p;s/ trixie / trixie-backports /}'

# Debian's source package, with the patches of deploy/ganesha, and only the parts that a server uses.
# Its RPC library is compiled with it, because both must agree on their features, which shape the structures that they share.
FROM backports AS build-ganesha
WORKDIR /src
RUN export DEBIAN_FRONTEND=noninteractive \
    && find /etc/apt -name sources.list -o -name debian.sources | xargs sed -i \
        -e 's/^Types: deb$/& deb-src/' -e '/^deb .* trixie-backports /{p;s/^deb /deb-src /}' \
    && apt-get update \
    && apt-get install -y --no-install-recommends dpkg-dev cmake g++ bison flex libacl1-dev libblkid-dev libcap-dev libssl-dev liburcu-dev uuid-dev \
    && apt-get source --target-release trixie-backports nfs-ganesha ntirpc \
    && mv nfs-ganesha-*/ ganesha \
    && mv --no-target-directory ntirpc-*/ ganesha/src/libntirpc
COPY deploy/ganesha /patches
RUN /patches/build.sh /src/ganesha /out

# The package would bring Python along, for a tool that pools do not use.
FROM $DEBIAN_IMAGE AS xfsprogs
WORKDIR /src
RUN apt-get update && apt-get download xfsprogs && dpkg-deb --extract xfsprogs_*.deb all && cd all && mkdir /out \
    && cp --parents -r usr/sbin/mkfs.xfs usr/share/doc/xfsprogs/copyright /out/

FROM $DEBIAN_IMAGE AS server
COPY --from=xfsprogs /out/ /
COPY --from=build-ganesha /out/ /
RUN export DEBIAN_FRONTEND=noninteractive \
    && apt-get update \
    && apt-get install -y --no-install-recommends nfs-kernel-server netbase sqlite3 libinih1 \
    && apt-get satisfy -y --no-install-recommends "$(cat /usr/share/doc/nfs-ganesha/depends)" \
    && ganesha.nfsd -v && mkfs.xfs -V \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/cache/debconf/*-old /var/lib/dpkg/*-old /var/log/*
COPY --from=build-registrar /out/ /usr/local/bin/
COPY --from=build-server /out/ /usr/local/bin/
ENTRYPOINT ["/usr/local/bin/nfs-server"]
