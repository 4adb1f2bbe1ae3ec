#!/usr/bin/env bash
# Installs skmcp in three ways outside the checkout, and runs the main job with
# each: from the .deb and the archive in dist/, and by go install from a git URL.
# It installs the .deb on this machine for a moment, so it needs root.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
arch=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# main_job BINARY VERSION
main_job() {
  local home
  home=$(mktemp -d -p "$work")
  cp -R "$checkout/example" "$home/project"
  skmcp() { (cd "$home/project" && env -i HOME="$home" PATH=/usr/bin:/bin "$binary" "$@"); }
  local binary=$1 status=0
  [ "$(skmcp --version)" = "skmcp $2" ] || { echo "$1 says $(skmcp --version), not $2" >&2; exit 1; }
  skmcp plan --detailed-exitcode >/dev/null || status=$?
  [ $status = 2 ]
  skmcp apply -y >/dev/null
  skmcp plan --detailed-exitcode >/dev/null
  for file in .mcp.json .cursor/mcp.json .vscode/mcp.json opencode.json .codex/config.toml; do
    grep -q docs.example.com "$home/project/$file"
  done
  skmcp __complete apply --only '' 2>/dev/null | grep -x docs >/dev/null
  echo "ok: $1 ($2)"
}

(cd dist && sha256sum --quiet --check checksums.txt)
archive=$(echo dist/skmcp_*_linux_"$arch".tar.gz)
version=v$(basename "$archive" | cut -d_ -f2)
tar -C "$work" --strip-components=1 --one-top-level=archive -xzf "$archive"
if readelf -l "$work/archive/skmcp" | grep INTERP >/dev/null; then
  echo "the binary is not static" >&2
  exit 1
fi
test -s "$work/archive/man/skmcp-plan.1"
main_job "$work/archive/skmcp" "$version"

if dpkg -s skmcp >/dev/null 2>&1; then
  echo "the package skmcp is installed here already; remove it first" >&2
  exit 1
fi
dpkg -i dist/skmcp_*_"$arch".deb >/dev/null
trap 'dpkg -P skmcp >/dev/null; chmod -R u+w "$work"; rm -rf "$work"' EXIT
test -s /usr/share/bash-completion/completions/skmcp
dpkg -L skmcp | grep -x /usr/share/man/man1/skmcp-apply.1.gz >/dev/null
main_job /usr/bin/skmcp "$version"

# git takes the module's URL to a local clone. Its dependencies come from this machine's module cache.
git clone -q --bare . "$work/skmcp.git"
git -C "$work/skmcp.git" tag v0.0.1-install HEAD
go mod download
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/skmcp.git.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/skmcp/skmcp \
  GIT_ALLOW_PROTOCOL=file GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOPRIVATE=github.com/skmcp GOSUMDB=off \
  GOMODCACHE="$work/modules" GOBIN="$work/go" CGO_ENABLED=0 go -C "$work" install -trimpath github.com/skmcp/skmcp/cmd/skmcp@v0.0.1-install
main_job "$work/go/skmcp" v0.0.1-install
