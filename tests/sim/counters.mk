SIM_TREES += tests/sim/plan_check.c
