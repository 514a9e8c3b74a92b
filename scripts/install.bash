# shellcheck shell=bash
# Sourced by the scripts beside it, which install their own tools.

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# install_package PACKAGE installs a Debian package, or says how to.
install_package() {
	if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
		die "$1 is missing; on Debian or Ubuntu, run: sudo apt-get install $1"
	fi
	echo "installing $1" >&2
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300) log
	log=$({ "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "$1"; } 2>&1) ||
		die "cannot install $1:"$'\n'"$log"
}

# require COMMAND PACKAGE installs the package unless the command is on the PATH.
require() {
	command -v "$1" >/dev/null || install_package "$2"
}
