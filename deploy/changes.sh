# shellcheck shell=bash
# Every change to the machine goes through `change`, and only after a look has shown that it is needed.
# That gives both the dry run and a second run that changes nothing.

changes=0
dry_run=false

fail() {
    echo "Error: $*" >&2
    exit 1
}

# change DESCRIPTION COMMAND...
change() {
    echo "- $1"
    changes=$((changes + 1))
    $dry_run || "${@:2}"
}

# put MODE SOURCE TARGET
put() {
    if ! cmp --silent "$2" "$3" || [[ $(stat --format %a "$3") != "$1" ]]; then
        change "write $3" write_whole "$@"
    fi
}

# rewrite SOURCE TARGET, for a file that is someone else's.
rewrite() {
    put "$(stat --format %a "$2")" "$1" "$2"
}

# After a power cut the target is the old file or the new. The boot partition refuses to change a mode.
write_whole() {
    mkdir --parents "${3%/*}"
    (umask 077 && cat "$2" >"$3.new")
    [[ $(stat --format %a "$3.new") == "$1" ]] || chmod "$1" "$3.new"
    sync "$3.new"
    mv "$3.new" "$3"
    sync "${3%/*}"
}

remove() {
    if [[ -e $1 || -L $1 ]]; then
        change "remove $1" rm --recursive --one-file-system "$1"
    fi
}

# False in a chroot, such as one in which a card's image is being built.
booted() {
    [[ -d /run/systemd/system ]]
}

unit_state() {
    systemctl is-enabled "$1" 2>/dev/null || true
}

stop_unit() {
    if booted && [[ $(systemctl is-active "$1") == activ* ]]; then
        change "stop $1" systemctl stop "$1"
    fi
}
