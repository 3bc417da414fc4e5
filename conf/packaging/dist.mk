# make dist and make image, and their checks. docs/install.md explains the variables.

ARCHES ?= x86_64 aarch64
export TOOLCHAINS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/collectd-accel
DIST_GCC := 14.3
debian_x86_64 := amd64
debian_aarch64 := arm64

.PHONY: dist image test-dist test-selinux test-kubernetes

portable-%: FORCE
	@conf/packaging/cross-make $* $(DIST_GCC) build/dist/$*

dist-% image-%: export STRIP = build/dist/$*/strip
dist-% image-%: export LINKED_LICENCES = build/dist/$*/licences

dist-%: portable-%
	@$(NEED) rpm
	@rm -f build/collectd-accel-*.$*.rpm build/collectd-accel_*_$(debian_$*).deb \
	    build/collectd-accel-*-linux-$*.tar.gz
	@conf/packaging/rpm/assemble build/dist/$* $*
	@conf/packaging/debian/assemble build/dist/$* $(debian_$*) 'libc6 (>= 2.28)'
	@conf/packaging/tarball/assemble build/dist/$* $*

image-%: portable-%
	@$(NEED) umoci
	@rm -f build/collectd-accel-*-image-$*.tar
	@conf/kubernetes/make-image build/dist/$* $* $(debian_$*)

dist: $(ARCHES:%=dist-%) ## write an RPM, a .deb and a tarball in build/ for each of ARCHES

image: $(ARCHES:%=image-%) ## write the DaemonSet's image in build/ for each of ARCHES

test-dist: ## as root, check what make dist writes, and the build with gcc 8.5; needs CAPTURES
	@$(NEED) $(BUILD_PACKAGES) binutils busybox-static libdrm-common qemu-user rpmlint tmux
	@conf/packaging/cross-make x86_64 8.5 build/dist/gcc-8.5
	@$(MAKE) --no-print-directory dist ARCHES='x86_64 aarch64'
	@CAPTURES='$(abspath $(CAPTURES))' tests/package/dist

test-selinux: ## link the SELinux module with Debian's policy, or with the modules in POLICY=DIR
	@$(NEED) policycoreutils selinux-utils setools
	@tests/package/selinux $(if $(POLICY),'$(abspath $(POLICY))')

test-kubernetes: ## as root, give the manifest to an API server, and run the image; needs CAPTURES
	@$(NEED) curl jq openssl util-linux iproute2
	@$(MAKE) --no-print-directory image-x86_64 build/sim/libnvidia-ml.so.1
	@CAPTURES='$(abspath $(CAPTURES))' tests/package/kubernetes
