# accel-probe verify is also run beside the real rocm-smi.
TEST_PACKAGES += rocm-smi
