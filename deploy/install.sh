#!/usr/bin/env bash
set -euo pipefail
umask 022

usage() {
    cat <<'TEXT'
Turn a Raspberry Pi into a lesionscope kiosk. No action deletes a record.

Usage: sudo bash deploy/install.sh [ACTION] [OPTION]...

Actions:
  install     Make the Pi match these options (the default)
  upgrade     Install this copy, with the options of the last install
  uninstall   Remove the kiosk, and restore config.txt
  unlock      Make a read-only root writable from the next boot

Options of any action:
  --dry-run                Only list the changes

Options of install:
  --headless               No screen; turns on --lan
  --lan                    Serve the local network, over HTTPS and behind a sign-in
  --hotspot COUNTRY        Be a Wi-Fi hotspot, under this country's rules (such as GB); turns on --lan
  --name NAME              Rename the Pi, which then answers as NAME.local
  --camera auto|pi|usb|practice
  --data-partition DEVICE  Move the records to this ext4 partition
  --read-only              Make the root read-only; needs a data partition
TEXT
}

here=$(dirname "$(readlink --canonicalize "$0")")
source=${here%/*}
# shellcheck source-path=SCRIPTDIR
{
    . "$here/changes.sh"
    . "$here/boot.sh"
    . "$here/program.sh"
    . "$here/records.sh"
    . "$here/services.sh"
}

saved_options=/etc/lesionscope/options
action=install screen=true lan=false read_only=false camera=auto country='' name='' partition=''
options=() # those that an upgrade repeats

read_arguments() {
    while (($#)); do
        case $1 in
        --hotspot=* | --name=* | --camera=* | --data-partition=*)
            set -- "${1%%=*}" "${1#*=}" "${@:2}"
            continue
            ;;
        --hotspot | --name | --camera | --data-partition)
            [[ -n ${2-} && $2 != -* ]] || fail "$1 needs a value; see --help"
            read_value "$1" "$2"
            shift
            ;;
        install | upgrade | uninstall | unlock) action=$1 ;;
        --dry-run) dry_run=true ;;
        --headless) screen=false lan=true options+=("$1") ;;
        --lan) lan=true options+=("$1") ;;
        --read-only) read_only=true options+=("$1") ;;
        -h | --help) usage && exit ;;
        *) fail "'$1' is not an action or an option; see --help" ;;
        esac
        shift
    done
}

read_value() {
    local LC_ALL=C
    case $1 in
    --hotspot)
        lan=true country=${2^^} options+=("$1=$2")
        [[ $country =~ ^[A-Z]{2}$ ]] || fail "--hotspot takes a country's two letters, such as GB"
        ;;
    --camera)
        camera=$2 options+=("$1=$2")
        [[ $camera =~ ^(auto|pi|usb|practice)$ ]] || fail "--camera takes auto, pi, usb or practice"
        ;;
    --name)
        name=${2,,} name=${name%.local}
        [[ $name =~ ^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$ ]] ||
            fail "--name takes up to 32 letters, digits and hyphens, starting with a letter"
        ;;
    --data-partition) partition=$2 ;;
    esac
}

check_machine() {
    ((EUID == 0)) || fail "run this with sudo"
    [[ -f $config && -f $cmdline ]] || fail "this is not Raspberry Pi OS: $config is missing"
    # A 32-bit system may run on a 64-bit kernel, so uname cannot tell.
    [[ $(dpkg --print-architecture) == *64 ]] || fail "LiteRT needs the 64-bit Raspberry Pi OS"
    if [[ $action == install || $action == upgrade ]] && [[ ! -f $(lock_file) ]]; then
        fail "this needs Raspberry Pi OS Trixie, with Python 3.13, so nothing was changed. To move from Bookworm:
  1. If this is a kiosk, run: sudo lesionscope backup /media/STICK/kiosk.backup
  2. Write Trixie to another card, and run this installer there.
  3. Before adding any account, run there: sudo lesionscope restore /media/STICK/kiosk.backup"
    fi
    if [[ $action != unlock ]]; then
        ! root_is_read_only ||
            fail "the root is read-only, so changes would be lost; run the action 'unlock', reboot, and try again"
        check_markers
    fi
}

do_install() {
    [[ -z $partition ]] || check_partition "$partition"
    if $read_only && [[ -z $partition$(data_partition) ]]; then
        fail "--read-only needs --data-partition, or every record would be lost at power-off"
    fi
    local packages=(python3-venv python3-numpy python3-picamera2 python3-gpiozero python3-lgpio avahi-daemon)
    packages+=(util-linux-extra) # for hwclock
    ! $screen || packages+=(labwc chromium curl libpam-systemd fonts-dejavu-core cups ipp-usb libnss-mdns)
    [[ -z $country ]] || packages+=(network-manager dnsmasq-base)
    ! $read_only || packages+=(overlayroot)

    install_packages "${packages[@]}"
    install_program
    add_users
    prepare_records
    apply_config
    set_name
    set_hotspot
    disable_units
    lay_files
    set_print_queue
    set_setup_code
    enable_units
    echo "${options[*]}" >"$scratch/options"
    put 644 "$scratch/options" $saved_options
    start_kiosk
    remove_old_releases
    set_overlay $read_only
}

do_upgrade() {
    local saved
    [[ -f $saved_options ]] || fail "lesionscope is not installed here"
    read -ra saved <$saved_options
    read_arguments "${saved[@]}"
    do_install
}

do_uninstall() {
    stop_unit lesionscope-screen.service
    stop_unit lesionscope.service
    stop_unit lesionscope-helper.socket
    kiosk=false screen=false
    disable_units
    set_hotspot
    lay_files
    set_print_queue
    remove /etc/lesionscope
    remove /opt/lesionscope
    restore_config
    set_overlay false
    ! booted || $dry_run || systemctl daemon-reload
}

do_unlock() {
    set_overlay false
}

say_what_is_next() {
    if $dry_run; then
        echo "Dry run: $changes changes listed, none made."
    elif ((changes == 0)); then
        echo "Nothing to change."
    elif [[ $action == uninstall ]]; then
        echo "Uninstalled. The records are still in $data. To finish: sudo reboot"
    elif [[ $action == install ]]; then
        echo "Installed. A new kiosk's sign-in page asks for this set-up code, so write it down: $(setup_code)"
        ! $lan || echo "The network view will be at https://$(</etc/hostname).local:8000/"
        [[ -z $country ]] || echo "The hotspot will be '$(</etc/hostname)', with the password $(hotspot_password)"
        echo "To finish: sudo reboot"
    else
        if [[ $action == upgrade && ! -d $data/keys ]]; then
            echo "A supervisor must sign in once. That encrypts the photos, and shows a recovery code to write down."
            echo "If there is none yet, the sign-in page asks for this set-up code: $(setup_code)"
        fi
        echo "Done. To finish: sudo reboot"
    fi
}

read_arguments "$@"
[[ $action == install || -z ${options[*]}$name$partition ]] || fail "$action takes no option but --dry-run"
check_machine
exec 9</boot/firmware
flock --nonblock 9 || fail "another installer is running"
scratch=$(mktemp --directory)
trap 'rm --recursive "$scratch"' EXIT
"do_$action"
say_what_is_next
