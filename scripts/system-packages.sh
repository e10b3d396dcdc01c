#!/bin/sh
# Installs the Debian packages that Wordlock and its tests need and this machine lacks.
set -eu
command -v dpkg-query >/dev/null || exit 0

needed="xvfb xauth xdotool libgl1 libglu1-mesa libgl1-mesa-dri libegl1 fontconfig
fonts-dejavu-core fonts-noto-cjk libjack-jackd2-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1
libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0 libxinerama1
libfribidi0 libdbus-1-3 libglib2.0-0 wordnet-base
wordnet-sense-index espeak-ng"
"$1" -c "import ensurepip" 2>/dev/null || needed="$needed python3-venv"

# A package also counts when another provides it, as the renamed ones of newer releases do.
present=" $(dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Provides}\n' | grep '^.i' | tr ',\n' '  ') "
missing=""
for package in $needed; do
    case "$present" in *" $package "*) ;; *) missing="$missing $package" ;; esac
done
[ -n "$missing" ] || exit 0

install="apt-get update -qq && apt-get install -y -qq --no-install-recommends$missing"
echo "Wordlock needs these system packages, and will install them now:$missing"
if [ "$(id -u)" = 0 ]; then
    DEBIAN_FRONTEND=noninteractive sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo DEBIAN_FRONTEND=noninteractive sh -c "$install"
else
    echo "That takes administrator rights. Run this command, then run make again:" >&2
    echo "  sudo sh -c '$install'" >&2
    exit 1
fi
