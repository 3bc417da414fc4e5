#!/bin/sh
# Compiles our NVML and CUDA declarations against NVIDIA's own headers, from conda-forge.
set -eu

# check PACKAGE VERSION HEADER SOURCE
check() {
    prefix=$PWD/build/abi/$1-$2
    if ! find "$prefix" -name "$3" 2>/dev/null | grep -q .; then
        if ! command -v micromamba >/dev/null; then
            echo "$0: micromamba is needed to get $3 from conda-forge; install it" >&2
            exit 1
        fi
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" --override-channels -c conda-forge --no-deps "$1=$2"
    fi
    header=$(find "$prefix" -name "$3" | head -n 1)
    ${CC:-cc} -std=c11 -Wall -Werror -Wno-deprecated-declarations -fsyntax-only -I. \
        -isystem "$(dirname "$header")" "$4"
    echo "ok: $4 agrees with $3 $2"
}

check cuda-nvml-dev 12.1 nvml.h tests/abi/nvidia_nvml.c
check cuda-nvml-dev 12.9 nvml.h tests/abi/nvidia_nvml.c
check cuda-nvml-dev 13.2 nvml.h tests/abi/nvidia_nvml.c
check cuda-cudart-dev_linux-64 13.2 cuda.h tests/abi/nvidia_cuda.c
