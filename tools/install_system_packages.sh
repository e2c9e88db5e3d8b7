#!/bin/sh
# Installs, with apt, the compilers and libraries that are missing. $1 is the environment's Python,
# and $2 is "dev" to include what only the tests need.
set -eu
python=$1
missing=
need() { missing="$missing $1"; }
is_debian() { grep -qx ID=debian /etc/os-release 2>/dev/null; }
has_library() { "$python" -c "import ctypes; ctypes.CDLL('$1')" 2>/dev/null; }

command -v cmake >/dev/null || need cmake
command -v g++ >/dev/null || need g++
"$python" -c 'import ensurepip' 2>/dev/null || need python3-venv
[ -f "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] || need python3-dev
if [ "${2:-}" = dev ]; then
    # Open3D cannot be imported without these.
    has_library libusb-1.0.so.0 || need libusb-1.0-0
    has_library libGL.so.1 || need libgl1
    has_library libEGL.so.1 || need libegl1
    has_library libgomp.so.1 || need libgomp1
    has_library libgfortran.so.5 || need libgfortran5
    # For test/browser. Ubuntu's is a snap, so there it is left to the user.
    if is_debian; then
        command -v chromium >/dev/null || need "chromium fonts-dejavu-core"
    fi
    # test_upstream.py's references. They are ROS 1's, so they are kept off a machine that runs ROS 2.
    if is_debian && [ -z "${AMENT_PREFIX_PATH:-}" ]; then
        /usr/bin/python3 -c 'import sensor_msgs, tf, tf2_py' 2>/dev/null || need "python3-sensor-msgs python3-tf python3-tf2"
    fi
fi

[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these Debian packages, then run make again:$missing" >&2
    exit 1
fi
echo "Installing$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
