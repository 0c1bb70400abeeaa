# shellcheck shell=bash disable=SC2154  # install.sh sets the variables
# What runs: users, units and their files, printing, the Pi's name and the hotspot.

kiosk=true # false while uninstalling
hotspot=/etc/NetworkManager/system-connections/lesionscope-hotspot.nmconnection
setup_code_file=/etc/lesionscope/setup-code
# The desktop would take the display, and its image logs the first console in without a password.
rivals=(lightdm.service getty@tty1.service autovt@tty1.service)

add_users() {
    local useradd=(useradd --system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin)
    id lesionscope &>/dev/null || change "add the user lesionscope" "${useradd[@]}" --groups video,gpio lesionscope
    if $screen && ! id lesionscope-screen &>/dev/null; then
        change "add the user lesionscope-screen" "${useradd[@]}" --groups render lesionscope-screen
    fi
}

# lay WANTED MODE SOURCE TARGET
lay() {
    if $1; then put "${@:2}"; else remove "$4"; fi
}

lay_files() {
    local units=/etc/systemd/system ports='--port 8001'
    ! $lan || ports='--lan --port 8000 --screen-port 8001'
    echo "SERVE_OPTIONS=--camera $camera $ports" >"$scratch/serve.env"
    lay $kiosk 644 "$scratch/serve.env" /etc/lesionscope/serve.env
    lay $kiosk 755 "$here/command.sh" /usr/local/bin/lesionscope
    lay $kiosk 644 "$here/systemd/lesionscope.service" $units/lesionscope.service
    lay $kiosk 644 "$here/systemd/journald.conf" /etc/systemd/journald.conf.d/lesionscope.conf
    lay $kiosk 644 "$here/systemd/hardware-watchdog.conf" /etc/systemd/system.conf.d/lesionscope.conf
    lay $kiosk 644 "$here/systemd/swap.conf" /etc/rpi/swap.conf.d/99-lesionscope.conf
    lay $kiosk 755 "$here/helper/helper.py" /usr/local/libexec/lesionscope-helper
    lay $kiosk 644 "$here/helper/lesionscope-helper.socket" $units/lesionscope-helper.socket
    lay $kiosk 644 "$here/helper/lesionscope-helper@.service" $units/lesionscope-helper@.service
    lay "$lan" 644 "$here/network/open.conf" $units/lesionscope.service.d/open.conf
    lay "$lan" 644 "$here/network/avahi.xml" /etc/avahi/services/lesionscope.service
    lay "$screen" 644 "$here/screen/lesionscope-screen.service" $units/lesionscope-screen.service
    lay "$screen" 755 "$here/screen/browser.sh" /etc/lesionscope/labwc/browser.sh
    lay "$screen" 644 "$here/screen/rc.xml" /etc/lesionscope/labwc/rc.xml
    lay "$screen" 644 "$here/screen/chromium-policy.json" /etc/chromium/policies/managed/lesionscope.json
    lay "$screen" 644 "$here/screen/cups.conf" $units/cups.service.d/lesionscope.conf
}

# CUPS would keep each slip for a day, and wait three hours for a printer that is off.
set_print_queue() {
    local file=/etc/cups/cupsd.conf mark='# lesionscope'
    [[ -f $file ]] || return 0
    {
        grep --invert-match "$mark\$" $file
        ! $screen || printf "%s $mark\n" 'PreserveJobFiles No' 'PreserveJobHistory No' 'MaxJobTime 300'
    } >"$scratch/cupsd.conf"
    rewrite "$scratch/cupsd.conf" $file
}

setup_code() {
    [[ ! -f $setup_code_file ]] || cut --delimiter = --fields 2 $setup_code_file
}

set_setup_code() {
    [[ -z $(setup_code) ]] || return 0
    printf 'LESIONSCOPE_SETUP_CODE=%04d-%04d-%04d\n' $((SRANDOM % 10000)) $((SRANDOM % 10000)) $((SRANDOM % 10000)) \
        >"$scratch/setup-code"
    put 600 "$scratch/setup-code" $setup_code_file
}

# Before `lay_files`, since systemctl needs a unit's file to disable it.
disable_units() {
    if ! $screen && [[ $(unit_state lesionscope-screen.service) == enabled ]]; then
        stop_unit lesionscope-screen.service
        change "give the display back" systemctl --quiet unmask "${rivals[@]}"
        change "disable lesionscope-screen.service" systemctl --quiet disable lesionscope-screen.service
    fi
    if ! $kiosk && [[ $(unit_state lesionscope.service) == enabled ]]; then
        change "disable lesionscope.service" systemctl --quiet disable lesionscope.service
    fi
}

# The screen starts at the next boot: this may be running in a terminal on the desktop that it replaces.
enable_units() {
    local unit units=(lesionscope.service avahi-daemon.service)
    ! $screen || units+=(lesionscope-screen.service)
    for unit in "${units[@]}"; do
        [[ $(unit_state "$unit") == enabled ]] || change "enable $unit" systemctl --quiet enable "$unit"
    done
    $screen || return 0
    for unit in "${rivals[@]}"; do
        [[ $(readlink "/etc/systemd/system/$unit") == /dev/null ]] || change "mask $unit" systemctl --quiet mask "$unit"
    done
}

start_kiosk() {
    # Two releases mean that an earlier run was cut short before it got here.
    local kept=("$releases"/*)
    if booted && { ((changes || ${#kept[@]} > 1)) || ! systemctl --quiet is-active lesionscope.service; }; then
        change "start the kiosk" restart_kiosk
    fi
}

restart_kiosk() {
    systemctl daemon-reload
    ! $screen || systemctl try-restart cups.service
    systemctl restart lesionscope.service || fail "the kiosk did not start; see: journalctl --unit lesionscope"
}

# cloud-init would bring back the name that Imager gave at each boot. Like the name, the file outlasts the kiosk.
set_name() {
    echo 'preserve_hostname: true' >"$scratch/cloud.cfg"
    put 644 "$scratch/cloud.cfg" /etc/cloud/cloud.cfg.d/99-keep-hostname.cfg
    if [[ -n $name && $name != "$(</etc/hostname)" ]]; then
        change "rename the Pi to $name" raspi-config nonint do_hostname "$name"
    fi
}

hotspot_password() {
    [[ ! -f $hotspot ]] || sed --quiet 's/^psk=//p' $hotspot
}

# NetworkManager reads the file at the next boot, so an installer that came in over Wi-Fi is not cut off.
set_hotspot() {
    if [[ -z $country ]]; then
        remove $hotspot
        return
    fi
    local password template
    password=$(hotspot_password)
    [[ -n $password ]] || password=$(head --bytes 10 /dev/urandom | base32 | tr '[:upper:]' '[:lower:]')
    template=$(<"$here/network/hotspot.nmconnection")
    template=${template/@NAME@/"$(</etc/hostname)"}
    echo "${template/@PASSWORD@/"$password"}" >"$scratch/hotspot"
    put 600 "$scratch/hotspot" $hotspot
    grep --quiet "ieee80211_regdom=$country" "$cmdline" ||
        change "set the Wi-Fi country to $country" raspi-config nonint do_wifi_country "$country"
}
