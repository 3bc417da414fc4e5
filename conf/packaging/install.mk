# make install, make uninstall and make deb. docs/install.md explains the variables.

COLLECTD ?= $(shell PATH="$$PATH:/usr/sbin:/usr/local/sbin:/opt/collectd/sbin" command -v collectd)
collectd_default = $(shell '$(COLLECTD)' -h 2>/dev/null | sed -n 's/^ *$(1)  *//p')
COLLECTD_CONF = $(call collectd_default,Config file)

PLUGINDIR ?= $(call collectd_default,Plugin directory)
# /etc/collectd.d as on Fedora, else collectd.conf.d as on Debian.
CONFDIR ?= $(or $(wildcard $(COLLECTD_CONF:.conf=.d)),$(COLLECTD_CONF:=.d))
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/collectd-accel
PLACES = $(foreach name,OUT DESTDIR PLUGINDIR CONFDIR LIBEXECDIR BINDIR MANDIR DOCDIR,$(name)='$($(name))')

export MAINTAINER ?= The collectd-accel authors <collectd-accel@example.org>
DEB_PACKAGES = $(BUILD_PACKAGES) binutils dpkg-dev

SCRIPTS += conf/slurm-hook tests/package/common $(shell grep -rl '^\#!/bin/sh' conf/packaging conf/kubernetes)
TEST_PACKAGES += git groff-base systemd util-linux

.PHONY: install uninstall deb test-package

VERSION := $(shell conf/packaging/version 2>/dev/null)
objects_with = $(call shipped_objects,$(shell grep -l $(1) $(SCHEMA) $(PLUGIN) $(PROBE) $(TOP)))

# The programs hold these two values. A file of each name changes with it, and so rebuilds them.
.PHONY: FORCE
$(OUT)/LIBEXECDIR $(OUT)/VERSION: FORCE
	@mkdir -p $(@D)
	@echo '$($(@F))' | cmp -s - $@ || echo '$($(@F))' >$@
$(call objects_with,INSTALLED_PROBE): $(OUT)/LIBEXECDIR
$(call objects_with,ACCEL_VERSION): $(OUT)/VERSION
$(call objects_with,ACCEL_VERSION): LANGUAGE += -DACCEL_COMMIT='"+$(lastword $(subst +, ,$(VERSION)))"'

install: all ## install under PREFIX and DESTDIR, and enable the plugin
	@$(PLACES) COLLECTD_CONF='$(COLLECTD_CONF)' conf/packaging/place install

uninstall: ## undo make install
	@$(PLACES) conf/packaging/place uninstall

deb: ## write build/collectd-accel_*.deb for this system, with its own compiler
	@$(NEED) $(DEB_PACKAGES)
	@rm -f build/collectd-accel_*.deb
	@$(MAKE) --no-print-directory $(JOBS) all PREFIX=/usr
	@conf/packaging/debian/assemble build $$(dpkg --print-architecture)

test-package: ## as root, install, upgrade and remove in a private Debian; needs CAPTURES
	@$(NEED) debootstrap git lintian util-linux
	@$(MAKE) --no-print-directory dist
	@CAPTURES='$(abspath $(CAPTURES))' tests/package/run $(if $(BASE),'$(BASE)')
