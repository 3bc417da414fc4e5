BUILD_PACKAGES += libncurses-dev
TEST_PACKAGES += libncurses-dev tmux
LINT_PACKAGES += libncurses-dev
