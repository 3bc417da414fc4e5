#!/bin/sh
# Compiles our libhlml declarations against Intel's header. No package registry that we use has it,
# so HLML_INCLUDE names its folder: a checkout of github.com/HabanaAI/gohlml will do.
set -eu

folder=${HLML_INCLUDE:-/usr/include/habanalabs}
if [ ! -f "$folder/hlml.h" ]; then
    echo "skipped: there is no $folder/hlml.h; set HLML_INCLUDE"
    exit 0
fi
${CC:-cc} -std=c11 -D_GNU_SOURCE -Wall -Werror -fsyntax-only -I. -isystem "$folder" tests/abi/gaudi.c
echo "ok: tests/abi/gaudi.c agrees with $folder/hlml.h"
