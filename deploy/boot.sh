# shellcheck shell=bash disable=SC2154  # install.sh sets the variables
# The two files on the boot partition.

config=/boot/firmware/config.txt
config_backup=$config.before-lesionscope
cmdline=/boot/firmware/cmdline.txt
opening='# >>> lesionscope'
closing='# <<< lesionscope'
# Without recurse=0 the overlay would cover the data partition too, and every record would go at power-off.
overlay=overlayroot=tmpfs:recurse=0

check_markers() {
    local markers
    markers=$(grep --only-matching -e "^$opening" -e "^$closing" $config || true)
    [[ -z $markers || $markers == "$opening"$'\n'"$closing" ]] ||
        fail "$config: its '$opening' and '$closing' lines are not one pair; mend that, then run this again"
}

config_without_block() {
    sed "/^$opening/,/^$closing/d" $config
}

apply_config() {
    local block=$scratch/block
    config_without_block >"$scratch/theirs"
    [[ -e $config_backup ]] || put "$(stat --format %a $config)" "$scratch/theirs" $config_backup
    {
        echo "$opening (its installer rewrites these lines)"
        awk 1 "$source/firmware_config/config.txt"
        echo "$closing"
    } >"$block"
    # The owner of a third-party camera has turned detection off, and named its driver.
    if grep --quiet '^camera_auto_detect=0' "$scratch/theirs"; then
        sed --in-place 's/^camera_auto_detect=1/#&/' "$block"
    fi
    if grep --quiet "^$opening" $config; then
        sed -e "/^$opening/r $block" -e "/^$opening/,/^$closing/d" $config
    else
        awk 1 $config "$block"
    fi >"$scratch/config"
    rewrite "$scratch/config" $config
}

# Keeps whatever the owner has changed since. If that is nothing, the file is the backup byte for byte.
restore_config() {
    config_without_block >"$scratch/config"
    if [[ -e $config_backup && $(<"$scratch/config") == "$(<$config_backup)" ]]; then
        cp $config_backup "$scratch/config"
    fi
    rewrite "$scratch/config" $config
    remove $config_backup
}

root_is_read_only() {
    grep --quiet 'overlayroot=tmpfs' /proc/cmdline
}

# set_overlay true|false
set_overlay() {
    sed --regexp-extended 's/overlayroot=tmpfs[^[:space:]]* ?//' $cmdline >"$scratch/cmdline"
    if $1; then
        sed --in-place "1s/^/$overlay /" "$scratch/cmdline"
    fi
    rewrite "$scratch/cmdline" $cmdline
}
