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

# cached NAME FILE prints the place in the cache for what FILE pins.
cached() {
	echo "${XDG_CACHE_HOME:-$HOME/.cache}/weir/$1-$(sha256sum <"$2" | cut -c1-12)"
}

# maven_jars NAME POM prints the directory of the POM's dependencies, fetching them once.
maven_jars() {
	local jars partial
	jars=$(cached "$1" "$2")
	if [[ ! -d $jars ]]; then
		require mvn maven
		echo "fetching $1 into $jars" >&2
		mkdir -p "$(dirname "$jars")"
		partial=$(mktemp -d "$jars.XXXXXX")
		# The rename fails only if a concurrent run got there first.
		mvn -B -q -f "$2" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
			-DincludeScope=runtime -DoutputDirectory="$partial" >&2 && mv -T "$partial" "$jars"
		rm -rf "$partial"
		[[ -d $jars ]] || die "cannot fetch $1 from Maven Central"
	fi
	echo "$jars"
}
