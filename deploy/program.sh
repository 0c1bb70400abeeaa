# shellcheck shell=bash disable=SC2154  # install.sh sets the variables
# The program itself: Debian's packages, and a venv for each release, of which a link names the one in use.

releases=/opt/lesionscope/releases
current=/opt/lesionscope/current
python=/usr/bin/python3

lock_file() {
    echo "$here/python$($python -c 'import sys; print(*sys.version_info[:2], sep=".")').lock"
}

install_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} == 0)) || change "install ${missing[*]}" fetch_packages "${missing[@]}"
}

fetch_packages() {
    export DEBIAN_FRONTEND=noninteractive
    # A Pi that has just booted may be updating its lists itself.
    local apt=(apt-get -qq --option DPkg::Lock::Timeout=300)
    if ! "${apt[@]}" update || ! "${apt[@]}" install --no-install-recommends "$@" >/dev/null; then
        fail "apt could not install $*; connect the Pi to a network, or start from the image with a desktop"
    fi
}

# Changes with anything that would make a different venv.
release_name() {
    local parts=(pyproject.toml device host_training firmware_config)
    [[ ! -d $source/wheels ]] || parts=(wheels)
    {
        cat "$(lock_file)"
        dpkg-query --show python3-numpy 2>/dev/null || true
        cd "$source" || exit
        find "${parts[@]}" -name __pycache__ -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum | cut --characters -12
}

# The kiosk goes on running its old release until the new one has passed its self-tests.
install_program() {
    release=$releases/$(release_name)
    [[ -e $release/tested ]] || change "install lesionscope in $release" build_release
    [[ $(readlink $current) == "$release" ]] || change "switch to it" switch_release
}

build_release() {
    local wanted=("$source")
    [[ ! -d $source/wheels ]] || wanted=(--no-index --find-links "$source/wheels" lesionscope)
    # picamera2 comes from apt, and fails to import with any NumPy but the one it was built for.
    {
        grep --invert-match '^numpy==' "$(lock_file)"
        $python -c 'import numpy; print(f"numpy=={numpy.__version__}")'
    } >"$scratch/versions"
    $python -m venv --clear --system-site-packages "$release"
    "$release/bin/pip" install --quiet --no-cache-dir --no-warn-conflicts --disable-pip-version-check \
        --only-binary :all: --constraint "$scratch/versions" "${wanted[@]}" ||
        abandon_release "pip could not install it; without a network, install from a kit"
    "$release/bin/python" -I "$here/try_release.py" || abandon_release "it does not work on this machine"
    sync --file-system "$release"
    touch "$release/tested"
}

abandon_release() {
    rm --recursive "$release"
    fail "$1. Any earlier release is still in use."
}

switch_release() {
    ln --symbolic --force --no-dereference "$release" $current.new
    mv --no-target-directory $current.new $current
}

remove_old_releases() {
    local old
    for old in "$releases"/*; do
        [[ $old == "$release" ]] || remove "$old"
    done
}
