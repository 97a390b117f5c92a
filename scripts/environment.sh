# Sourced by scripts/run and scripts/test: the system's packages, and the project's .venv.
# All that it says goes to standard error, which leaves standard output to glife.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Each is a Debian package, a colon, and a library or a program that shows it is there elsewhere.
RUN_PACKAGES="libegl1:libEGL.so.1 libgl1:libGL.so.1 libgl1-mesa-dri:libEGL.so.1 \
libxrender1:libXrender.so.1"
TEST_PACKAGES="xvfb:Xvfb xdotool:xdotool xclip:xclip x11-xserver-utils:xrdb golly:bgolly \
glslang-tools:glslangValidator chromium:chromium"

say() { echo "glife: $*" >&2; }

is_debian() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() {
    if is_debian; then
        dpkg-query -W -f '${Status}\n' "${1%:*}" 2>/dev/null | grep 'ok installed' >/dev/null
    else
        command -v "${1#*:}" >/dev/null ||
            PATH=$PATH:/sbin ldconfig -p 2>/dev/null | grep -F "${1#*:}" >/dev/null
    fi
}

install_missing() {
    [ "$(uname)" = Linux ] || return 0
    local package missing="" sudo=""
    for package in $1; do
        is_installed "$package" || missing="$missing ${package%:*}"
    done
    [ -n "$missing" ] || return 0
    if ! is_debian; then
        say "install your system's equivalents of these Debian packages:$missing"
        return 1
    fi
    [ "$(id -u)" = 0 ] || sudo=sudo
    say "installing missing system packages with ${sudo:+sudo }apt-get:$missing"
    $sudo apt-get update -qq >&2 </dev/null || true # One stale source need not stop the install.
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $missing >/dev/null </dev/null && return 0
    say "that failed; as root, run: apt-get install$missing"
    return 1
}

find_python() {
    local name
    for name in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    say "Python 3.11 or later is needed; install one, or name it in PYTHON"
    return 1
}

# make_environment run|test. It installs again only when pyproject.toml or its place has changed.
make_environment() {
    local python extras="" stamp
    stamp=$({ echo "$root"; cat "$root/pyproject.toml"; } | cksum)
    if [ "$(cat "$venv/$1.stamp" 2>/dev/null)" = "$stamp" ] && [ -x "$venv/bin/python" ]; then
        return
    fi
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -c 'import ensurepip' 2>/dev/null || install_missing python3-venv:ensurepip
        "$python" -m venv --clear "$venv" >&2
    fi
    [ "$1" = run ] || extras="[dev]"
    say "installing glife's Python packages in $venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --editable "$root$extras" >&2 </dev/null
    echo "$stamp" | tee "$venv/run.stamp" >"$venv/$1.stamp"
}
