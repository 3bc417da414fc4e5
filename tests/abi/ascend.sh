#!/bin/sh
# Compiles our libdcmi declarations against Huawei's header. No package registry that we use has it,
# so DCMI_INCLUDE names its folder. src/custom/include and pkg_inc of github.com/hicann/driver,
# copied into one folder, will do.
set -eu

folder=${DCMI_INCLUDE:-/usr/local/dcmi}
if [ ! -f "$folder/dcmi_interface_api.h" ]; then
    echo "skipped: there is no $folder/dcmi_interface_api.h; set DCMI_INCLUDE"
    exit 0
fi
${CC:-cc} -std=gnu11 -Wall -Werror -fsyntax-only -I. -isystem "$folder" tests/abi/ascend.c
echo "ok: tests/abi/ascend.c agrees with $folder/dcmi_interface_api.h"
