name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - run: make dist
        env:
          TAG: ${{ github.ref_name }}
      - run: make lint test test-dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
    env:
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          username: ${{ secrets.REGISTRY_USERNAME }}
          password: ${{ secrets.REGISTRY_TOKEN }}
      # The images go first, so that no release names one that is missing.
      - name: Push the images
        run: |
          docker buildx build --push --platform=linux/amd64,linux/arm64 --target=server --tag="nfsrwx/nfs-server:${TAG#v}" .
          docker buildx build --push --platform=linux/amd64,linux/arm64 --target=daemon --tag="nfsrwx/provisioner-nfs:${TAG#v}" .
      - name: Create the release
        run: gh release create "$TAG" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
