#!/bin/sh
# Show the kiosk. When this ends, labwc ends with it, and systemd starts both again.
page=http://127.0.0.1:8001/

answers() {
    curl --silent --noproxy '*' --max-time 20 --output /dev/null "${page}static/icon.svg"
}

until answers; do sleep 1; done
chromium --kiosk --kiosk-printing --ozone-platform=wayland --no-first-run --noerrdialogs \
    --password-store=basic --disable-background-networking --disable-component-update \
    --disable-breakpad --disable-pinch --overscroll-history-navigation=0 "$page" &
browser=$!

# A browser that has lost its server shows an error page, which a touch screen gives no way out of.
while kill -0 "$browser" 2>/dev/null && answers; do sleep 2; done
kill "$browser" 2>/dev/null
