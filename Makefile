export CGO_ENABLED := 0

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS := linux_amd64 linux_arm64 darwin_arm64
BUILD := go build -ldflags "-s -w -X github.com/berth-portal/berth/web/internal/cli.version=$(VERSION)"

GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
# These are the same with the tag, and slow.
SQLITE_TESTS := /internal/(simulation|routes|manual|demo|client|cli)$$
RUFF ?= ruff
MYPY ?= mypy
SLURM_TESTS := /(drivers/slurm|internal/clusters|internal/sessions)
NODE_MODULES := static/node_modules/.package-lock.json

.PHONY: run build program assets generate test test-full test-slurm test-guests lint fuzz bench pictures install dist

run: build
	bin/berth serve --demo

build: assets
	@$(MAKE) --no-print-directory program

program:
	$(BUILD) -o bin/berth ./web/cmd/berth

ifeq ($(shell command -v npm),)
assets:
	@echo "npm was not found, so the calendar grid and live updates are left out. Everything can still be done from the agenda."
else
assets: $(NODE_MODULES)
	cd static && npm run --silent assets
endif

$(NODE_MODULES): static/package-lock.json
	cd static && npm ci --silent

generate:
	go tool templ generate -path views -log-level warn

test: assets
	go test ./...

# The tag moves the service tests to PostgreSQL, and adds those that need Redis, a browser or sudo.
test-full: test test-slurm
	go test -tags full $$(go list -tags full ./... | grep -Ev '$(SLURM_TESTS)|$(SQLITE_TESTS)')

# These mostly wait, so several run at once, but those of two packages would starve two cores.
# SLURM may name a Debian suite whose Slurm runs in place of this machine's.
test-slurm: assets
	BERTH_TEST_SLURM=$(SLURM) go test -tags full -timeout 20m -p 1 -parallel 5 $$(go list -tags full ./... | grep -E '$(SLURM_TESTS)')

# Emulated Debian guests take about twelve minutes, so .ci/run leaves this out. It needs root, mmdebstrap, fdisk, syslinux-common and dnsmasq-base.
GUEST_IMAGE ?= $(or $(BERTH_TEST_CACHE),/var/cache/berth-test)/debian-13.qcow2
test-guests: assets
	[ -e $(GUEST_IMAGE) ] || deploy/guest-image.sh $(GUEST_IMAGE)
	BERTH_TEST_GUEST_IMAGE=$(GUEST_IMAGE) go test -tags guests -timeout 1h -v ./web/internal/guests

lint: $(GOLANGCI_LINT) $(NODE_MODULES)
	go tool templ generate -path views -log-level warn -check
	go mod tidy -diff
	$(GOLANGCI_LINT) run
	cd static && npm run --silent lint
	git ls-files -z '*.sh' .ci/run deploy/systemd/berthctl | xargs -0 shellcheck
	git ls-files -z '*.py' | xargs -0 $(RUFF) check --no-cache --extend-select B,BLE,I,PLC0415,RUF100
	git ls-files -z 'scheduler/*.py' | xargs -0 $(MYPY) --strict --ignore-missing-imports --no-warn-unused-ignores --cache-dir /dev/null

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# Go fuzzes one target at a time. An input that fails is saved under the package's testdata, and is a test from then on.
# Left unbounded, minimising one new input can take up a whole short run.
FUZZTIME ?= 10s
fuzz:
	git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x "./$${file%/*}" || exit; \
	done

# ONLY picks benchmarks by name, as in: make bench ONLY='EarliestFit|ManyStarts' or ONLY=Stall/SQLite/sweep
bench: assets
	go test -tags bench -count 1 -timeout 3h -v -run '$(ONLY)' ./web/internal/bench

# It takes the steps of the manual's guides in the demo, and needs Chromium and the JupyterLab that .ci/run fetches.
pictures: assets
	go test -tags full -count 1 -run TheGuides ./web/internal/browser -pictures $(CURDIR)/docs/pictures

install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install bin/berth $(DESTDIR)$(PREFIX)/bin/berth

dist: assets $(PLATFORMS:%=dist-%)

# The two files that are left out are an installation's own, and hold its passwords.
dist-%: assets
	mkdir -p dist/$*
	GOOS=$(firstword $(subst _, ,$*)) GOARCH=$(lastword $(subst _, ,$*)) $(BUILD) -trimpath -o dist/$*/berth ./web/cmd/berth
	tar -czhf dist/berth_$(VERSION)_$*.tar.gz --exclude deploy/.env --exclude deploy/berth.env README.md docs deploy -C dist/$* berth
	rm -r dist/$*
