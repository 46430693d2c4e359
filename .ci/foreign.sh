# What .ci/windows and .ci/arm share. Each sets $target, and defines target_python.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

cache=$(realpath -m "${SKDNN_CACHE:-$scratch}")
home=$cache/$target
source_copy=$cache/source
host_python=$cache/host/bin/python
version=$(python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
export CCACHE_DIR=$cache/ccache
mkdir -p "$home"

# Prints a list from pyproject.toml, without markers or skdnn's own extras.
listed() {
    python3 - "$root/pyproject.toml" "$@" <<'END'
import functools, sys, tomllib
with open(sys.argv[1], "rb") as file:
    for entry in functools.reduce(dict.get, sys.argv[2:], tomllib.load(file)):
        if not entry.startswith("skdnn"):
            print(entry.partition(";")[0])
END
}

# Runs a command unless it has already succeeded, with the same arguments, in this cache.
once() {
    local stamp
    stamp=$cache/done/$(echo "$*" | md5sum | cut -c -32)
    [[ -e $stamp ]] && return
    "$@"
    mkdir -p "$cache/done"
    touch "$stamp"
}

quietly() {
    "$@" >"$scratch/log" 2>&1 || fail "$(<"$scratch/log")"
}

install_debian_packages() {
    dpkg -s "$@" &>/dev/null && return
    local apt=(apt-get -qy)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install --no-install-recommends "$@"
}

create_target_python() {
    quietly micromamba create -y -p "$home/python" --platform "$1" \
        --override-channels -c conda-forge "python=$version"
}

# The host's pip does this much faster than the target's could.
install_for_target() {
    quietly "$host_python" -m pip install --upgrade --no-compile --only-binary :all: --target "$@"
}

# The scripts share the host's environment and the source, so they take turns until the tests.
set_up_host() {
    exec 9>"$cache/lock"
    flock 9
    once python3 -m venv "$cache/host"
    once quietly "$host_python" -m pip install --no-compile --upgrade \
        $(listed build-system requires | grep -v ziglang) $(listed project dependencies) pandas
    # A checkout touches only what has changed, so Cython translates only that again.
    git init -q "$source_copy"
    git -C "$source_copy" fetch -q "$root" HEAD
    git -C "$source_copy" checkout -q --force --detach FETCH_HEAD
}

# Takes a folder for the wheel, and the command that runs pip.
build_wheel() (
    folder=$1
    shift
    cd "$source_copy"
    rm -rf "$folder" build/release/{lib,bdist}.* # they may hold modules that have since gone
    quietly "$@" --no-deps -w "$folder" .
    stat -c "%n: %s bytes" "$folder"/*.whl
    (($(stat -c %s "$folder"/*.whl) < 5000000)) || fail "The wheel is over 5 MB."
)

install_on_host() {
    CC="ccache gcc" build_wheel "$cache/host/dist" "$host_python" -m pip wheel --no-build-isolation
    quietly "$host_python" -m pip install --no-deps --force-reinstall "$cache"/host/dist/*.whl
}

# Enters a copy of the commit without the package, so that only the installed wheel can be found.
leave_source() {
    mkdir "$scratch/tests"
    git -C "$source_copy" archive HEAD | tar x -C "$scratch/tests" --exclude skdnn
    cd "$scratch/tests"
}

# Models that the other target saved at this commit are opened too.
exchange_models() {
    local models
    models=$cache/models/$(git -C "$source_copy" rev-parse HEAD)
    mkdir -p "$models"
    "$host_python" .ci/exchange_models.py save "$models/linux.pickle"
    target_python .ci/exchange_models.py save "$models/$target.pickle"
    "$host_python" .ci/exchange_models.py open "$models/$target.pickle"
    target_python .ci/exchange_models.py open $(ls "$models"/* | grep -v "/$target.pickle")
    flock -u 9
}
