# `make help` lists the targets.

PREFIX ?= /usr/local
LIBEXECDIR ?= $(PREFIX)/libexec/collectd-accel
# Debian's headers, or the src/ of a configured collectd source tree.
COLLECTD_INCLUDE ?= /usr/include/collectd
CFLAGS ?= -O2 -g
# WERROR= lets a newer compiler's new warnings pass.
WERROR ?= -Werror
# INSTALL_PACKAGES=no keeps every target from installing the Debian packages that it lacks.
export INSTALL_PACKAGES ?= yes
BUILD_PACKAGES := gcc libc6-dev libncurses-dev zlib1g-dev collectd-core collectd-dev
NEED := tests/scripts/need-packages

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion \
    -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wdouble-promotion \
    -Wcast-qual -Wwrite-strings $(WERROR)
# Older releases of gcc lose sight of a designated initializer that has a compound literal in it.
WARNINGS += $(if $(filter 8 9 10 11,$(firstword $(subst ., ,$(shell $(CC) -dumpversion 2>/dev/null)))), \
    -Wno-missing-field-initializers)
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -DHAVE_CONFIG_H \
    $(addprefix -isystem $(COLLECTD_INCLUDE),/ /core /daemon) \
    -DINSTALLED_PROBE='"$(LIBEXECDIR)/accel-probe"'
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -MMD -MP $(CPPFLAGS) $(CFLAGS)
HARDENING ?= -fstack-protector-strong -fstack-clash-protection \
    $(if $(filter -O -O1 -O2 -O3 -Os,$(CFLAGS)),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2) \
    $(if $(filter x86_64-%,$(MACHINE)),-fcf-protection) \
    $(if $(filter aarch64-%,$(MACHINE)),-mbranch-protection=standard)
SHIPPED = $(HARDENING) -fvisibility=hidden -ffunction-sections -fdata-sections
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,--gc-sections,-z,relro,-z,now,-z,noexecstack
JOBS := -j$(shell nproc)
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)

SCHEMA := $(wildcard plugin/schema/*.c)
PLUGIN := $(filter-out $(SCHEMA),$(wildcard plugin/*.c plugin/*/*.c))
PROBE := $(wildcard backends/*.c backends/*/*.c backends/*/*/*.c)
TOP := $(wildcard cli/*.c cli/*/*.c cli/*/*/*.c)
TOP_LIBS := -pthread -lm -lncursesw -ltinfo -lz -ldl
# Where the three programs go. make dist builds each architecture in a folder of its own.
OUT := build
shipped_objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))
objects = $(patsubst %.c,build/$(1)/%.o,$(2))

.PHONY: all help clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(OUT)/accel.so $(OUT)/accel-probe $(OUT)/accel-top ## build the plugin and both commands

$(OUT)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(SHIPPED) -c $< -o $@

$(OUT)/accel.so: $(call shipped_objects,$(PLUGIN) $(SCHEMA))
	@echo "LD $@"
	@$(LINK) -shared $^ -o $@ -pthread -ldl

$(OUT)/accel-probe: $(call shipped_objects,$(PROBE) $(SCHEMA))
	@echo "LD $@"
	@$(LINK) -pie $^ -o $@ -pthread -ldl

$(OUT)/accel-top: $(call shipped_objects,$(TOP) $(SCHEMA))
	@echo "LD $@"
	@$(LINK) -pie $^ -o $@ $(TOP_LIBS)

include tests/tests.mk $(wildcard conf/packaging/*.mk)

clean: ## remove build/
	rm -rf build

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

-include $(shell find build -type f -name '*.d' 2>/dev/null)
