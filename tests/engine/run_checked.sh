#!/usr/bin/env bash
# Builds a checked engine in build/<kind>/ and runs the engine's tests on it. Any report fails.
#
#   tests/engine/run_checked.sh bounds|address|thread [pytest arguments]
#
# The long campaign of random configurations is
#
#   SKDNN_EXAMPLES=10000 tests/engine/run_checked.sh address -k random_network
#
# The sanitizers need Linux and GCC.
set -euo pipefail
cd "$(dirname "$0")/../.."

kind=${1:-}
tests=(tests/engine)
library_of() { "${CC:-gcc}" -print-file-name="$1"; }
case $kind in
bounds) launcher=(env) ;;
address)
    launcher=(
        env "LD_PRELOAD=$(library_of libasan.so) $(library_of libstdc++.so)"
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
    )
    ;;
thread)
    launcher=(env "LD_PRELOAD=$(library_of libtsan.so)" TSAN_OPTIONS=halt_on_error=1)
    tests=(
        tests/engine/test_threads.py
        tests/engine/test_transformer.py::test_neither_threads_nor_other_samples_change_a_bit
    )
    ;;
*)
    echo "usage: $0 bounds|address|thread [pytest arguments]" >&2
    exit 2
    ;;
esac
shift

export SKDNN_CHECKS=$kind
export PYTHONPATH=$PWD/build/$kind/lib
python setup.py -q build --build-lib "$PYTHONPATH"

# A launcher script on PATH would get the sanitizer too, so this asks for the interpreter itself.
interpreter=$(python -c 'import sys; print(sys.executable)')
# Sanitizers write to the real stderr and end the process, so pytest must not capture it. A failed
# bounds check in a nogil function cannot raise: pytest sees it as an unraisable exception.
OPENBLAS_NUM_THREADS=1 exec "${launcher[@]}" "$interpreter" -c '
import os, sys
sys.path.insert(0, os.environ["PYTHONPATH"])
import pytest
from skdnn._engine import machine
assert machine.__file__.startswith(sys.path[0]), f"{machine.__file__} is not the checked build."
sys.exit(pytest.main(sys.argv[1:]))
' "${tests[@]}" -q --capture=sys -W error::pytest.PytestUnraisableExceptionWarning "$@"
