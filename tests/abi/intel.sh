#!/bin/sh
# Compiles our Level Zero declarations against Intel's own headers: Debian's, or those in
# $ZE_INCLUDE/level_zero.
set -eu

[ -n "${ZE_INCLUDE:-}" ] || tests/scripts/need-packages libze-dev
include=${ZE_INCLUDE:-/usr/include}
header=$include/level_zero/zes_api.h

# Debian 12's header is older than a few of our names.
newer=0
left=", except for the names that are newer"
if grep -q 'ZES_STRUCTURE_TYPE_DEVICE_EXT_STATE ' "$header"; then
    newer=1
    left=
fi
${CC:-cc} -std=c11 -Wall -Werror -fsyntax-only -I. -isystem "$include" -DNEWER=$newer tests/abi/intel.c
echo "ok: tests/abi/intel.c agrees with zes_api.h $(sed -n 's/.*@version //p' "$header")$left"
