TOP_LIBS += -lncursesw -ltinfo
BUILD_PACKAGES += libncurses-dev
TEST_PACKAGES += libncurses-dev tmux rrdcached
LINT_PACKAGES += libncurses-dev
