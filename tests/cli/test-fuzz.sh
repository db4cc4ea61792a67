#!/bin/bash
# Replays the fuzz targets' seeds, and every input that once showed a fault.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../fuzz/seeds.sh
. "$SOURCE_DIR/tests/fuzz/seeds.sh"

test_seeds() {
    local target
    for target in $FUZZ_TARGETS; do
        make_seeds "$target" "$target"
        "$BUILD_DIR/tests/fuzz/replay" "$target" "$PWD/$target"/* >/dev/null
    done
}

test_inputs_that_once_showed_a_fault() {
    local folder
    for folder in "$SOURCE_DIR"/tests/fuzz/found/*/; do
        "$BUILD_DIR/tests/fuzz/replay" "$(basename "$folder")" "$folder"* >/dev/null
    done
}

run_tests "$@"
