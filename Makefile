# Building and "make test" need only Go, git and make.
GO ?= go

.PHONY: build install test test-race lint example clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=auto -o bin/ ./cmd/skmcp

install:
	CGO_ENABLED=0 $(GO) install -trimpath -buildvcs=auto ./cmd/skmcp

test:
	$(GO) test ./...

# Also builds the binary under test with the race detector.
test-race:
	SKMCP_TEST_RACE=1 $(GO) test -race -timeout 40m ./...

lint:
	$(GO) vet ./...
	golangci-lint run ./...

# The main job, on a copy of example/ with a throw-away HOME.
example: build
	@set -e; dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; cp -R example "$$dir/project"; \
	export HOME="$$dir" XDG_STATE_HOME= XDG_CONFIG_HOME= XDG_CACHE_HOME=; \
	bin/skmcp -C "$$dir/project" apply -y; \
	echo; bin/skmcp -C "$$dir/project" plan --detailed-exitcode; \
	echo; cat "$$dir/project/.vscode/mcp.json"

clean:
	rm -rf bin dist .tools
