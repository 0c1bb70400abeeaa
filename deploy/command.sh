#!/bin/sh
# Installed as `lesionscope`. Under sudo it acts as the kiosk's user, so that the kiosk can read what it writes,
# but may still reach any file that the administrator names, such as a backup on a USB stick.
program=/opt/lesionscope/current/bin/lesionscope
export LESIONSCOPE_DATA_DIR=/var/lib/lesionscope LESIONSCOPE_SCREEN_PORT=8001
export SQLITE_TMPDIR=/dev/shm # what a restore has decrypted stays off the card
[ "$(id -u)" = 0 ] || exec "$program" "$@"
exec setpriv --reuid lesionscope --regid lesionscope --init-groups --securebits +no_setuid_fixup \
    --inh-caps +dac_override --ambient-caps +dac_override "$program" "$@"
