# What the CI scripts share.

unset PYTHONDONTWRITEBYTECODE  # or each child process compiles its imports again
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT

# Run a command where no network exists but loopback.
loopback_only() {
    local map=()
    [ "$(id -u)" = 0 ] || map=(--map-root-user)
    unshare "${map[@]}" --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# The path of that version of Python, or nothing.
find_python() {
    PYENV_VERSION=$(pyenv latest "$1" 2>/dev/null || true) \
        "python$1" -c 'import sys; print(sys.executable)' 2>/dev/null || true
}
