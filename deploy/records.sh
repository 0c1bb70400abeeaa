# shellcheck shell=bash disable=SC2154  # install.sh sets the variables
# The folder of records, and the partition that may hold it. Uninstalling leaves both.

data=/var/lib/lesionscope

# As fstab names it: UUID=...
data_partition() {
    findmnt --fstab --noheadings --output SOURCE --mountpoint $data 2>/dev/null || true
}

check_partition() {
    [[ $(blkid --probe --output value --match-tag TYPE "$1" 2>/dev/null) == ext4 ]] ||
        fail "$1 is not an ext4 partition; this installer formats nothing"
    wanted_partition=UUID=$(blkid --probe --output value --match-tag UUID "$1")
    [[ $(data_partition) != "$wanted_partition" ]] || return 0
    [[ -z $(data_partition) ]] || fail "the records are already on another partition; see /etc/fstab"
    ! findmnt --source "$1" >/dev/null || fail "$1 is in use; unmount it first"
}

prepare_records() {
    if [[ -n $partition && -z $(data_partition) ]]; then
        stop_unit lesionscope.service
        change "move the records to $partition" move_records
    fi
    [[ -d $data ]] || change "make $data" install --directory --mode 700 --owner lesionscope --group lesionscope $data
    if [[ -n $(data_partition) ]] && ! mountpoint --quiet $data; then
        change "mount $data" mount $data
    fi
    # A copy left on the card would keep people who are erased later.
    [[ -z $(data_partition) ]] || remove $data.moved
}

holds_files() {
    [[ -n $(find "$1" -mindepth 1 -maxdepth 1 ! -name lost+found 2>/dev/null) ]]
}

# The old copy goes only after the new one has been compared with it. Records found on the partition are adopted.
move_records() {
    local target=/run/lesionscope-partition problem=
    mount --mkdir "$partition" $target
    if holds_files $target && [[ ! -e $target/kiosk.sqlite ]]; then
        problem="$partition holds other files; use an empty partition"
    elif holds_files $data; then
        holds_files $target || cp --archive $data/. $target || true
        diff --recursive --brief --exclude lost+found $data $target >/dev/null ||
            problem="$partition is too small, or holds other records; those in $data were not touched"
    fi
    if [[ -z $problem ]]; then
        chown --recursive lesionscope: $target
        chmod 700 $target
    fi
    umount $target
    [[ -z $problem ]] || fail "$problem"
    [[ ! -d $data ]] || mv --no-target-directory $data $data.moved
    awk 1 /etc/fstab - <<<"$wanted_partition $data ext4 noatime,nodev,nosuid,noexec,nofail 0 2" >"$scratch/fstab"
    write_whole 644 "$scratch/fstab" /etc/fstab
    ! booted || systemctl daemon-reload
}
