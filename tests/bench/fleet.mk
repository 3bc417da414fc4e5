TEST_PACKAGES += graphite-web
