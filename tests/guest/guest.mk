# Slurm, podman and systemd in a virtual machine. docs/checks.md says what is checked.

.PHONY: test-guest
test-guest: ## as root, run the .deb under a real Slurm in QEMU; BASE=DIR keeps the guest's Debian
	@$(NEED) debootstrap e2fsprogs qemu-system-x86 util-linux
	@$(MAKE) --no-print-directory -s deb build/sim/libnvidia-ml.so.1 >/dev/null
	@tests/guest/run $(if $(BASE),'$(BASE)')
