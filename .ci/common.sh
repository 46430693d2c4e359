# What the scripts in this folder share. They build under $scratch, which goes when they end.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1

heading() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

fail() {
    echo "$1" >&2
    exit 1
}

# Prints the path of a new clone of the last commit.
copy_source() {
    local copy
    copy=$(mktemp -d -p "$scratch")
    git clone -q "$root" "$copy"
    echo "$copy"
}

# Prints "name==1.6" for each plain "name>=1.6" on the line of pyproject.toml that sets this key.
oldest_of() {
    grep "^$1 = " "$root/pyproject.toml" | grep -oE '[A-Za-z-]+>=[0-9.]+"' | tr -d '"' | tr ">" "="
}
