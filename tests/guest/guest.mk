# Slurm, podman and systemd in a virtual machine. docs/checks.md says what is checked.

SCRIPTS += tests/guest/cluster $(wildcard tests/guest/parts/*)

.PHONY: test-guest
test-guest: ## as root, run the .deb under a real Slurm in QEMU; BASE=DIR keeps its Debian, ONLY=PART picks
	@$(NEED) debootstrap e2fsprogs qemu-system-x86 rrdtool secilc util-linux
	@$(MAKE) --no-print-directory -s deb build/sim/libnvidia-ml.so.1 >/dev/null
	@ONLY='$(ONLY)' tests/guest/run $(if $(BASE),'$(BASE)')
