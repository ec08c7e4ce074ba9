#!/bin/sh
# Installs the Debian packages that are missing for the given groups.
#
#   init/install-deps.sh [--list] [--unpack-in DIR] build|run|test|lint|sanitize|bench|deb|deb-test...
#
# No service is started or changed. MariaDB's core packages hold only its programs. The packages of rsyslog,
# Slurm, MUNGE, SEC and LTTng would start system daemons, so unless they are there already they are unpacked under
# DIR/rsyslog, DIR/slurm, DIR/sec and DIR/lttng (DIR is build/ by default). DIR/rsyslog/bin/rsyslogd runs that copy of rsyslog.
set -eu

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev make pkgconf libconfig-dev libcurl4-openssl-dev libdeflate-dev libestr-dev \
            libevent-dev libjansson-dev libmariadb-dev libmunge-dev libpcre2-dev librelp-dev libssl-dev libxxhash-dev \
            liblttng-ctl-dev liblttng-ust-dev uthash-dev zlib1g-dev libbabeltrace2-dev ;;
    run)
        echo mariadb-client-core mariadb-server-core tzdata ;;
    test)
        echo babeltrace2 bash-completion bsdutils clustershell curl galera-4 git iproute2 jq libcmocka-dev openssl perl procps python3 sharness \
            mariadb-client monitoring-plugins-basic python3-prometheus-client util-linux \
            chromium chromium-driver python3-selenium python3-jsonschema python3-pip python3-setuptools python3-venv python3-wheel python3-yaml \
            "$lttng_libraries" "$rsyslog_libraries" "$slurm_libraries" ;;
    lint)
        echo clang-format clang-tidy eslint flake8 groff-base libcmocka-dev mypy node-typescript shellcheck ;;
    sanitize)
        echo clang libclang-rt-dev llvm ;;
    bench)
        echo babeltrace2 curl perl python3 "$rsyslog_libraries" ;;
    deb)
        echo build-essential debhelper ;;
    deb-test)
        echo debootstrap e2fsprogs git lintian qemu-system-x86 ;;
    *)
        fail "unknown group '$1': choose from build, run, test, lint, sanitize, bench, deb and deb-test" ;;
    esac
}

rsyslog_packages_of() {
    case $1 in
    test) echo rsyslog rsyslog-gnutls rsyslog-openssl rsyslog-relp ;;
    bench) echo rsyslog rsyslog-mysql ;;
    esac
}
lttng_libraries='libkmod2 libpopt0'
rsyslog_libraries='libfastjson4 liblognorm5'
slurm_libraries='libbz2-1.0 libgcrypt20 liblz4-1 libpam0g libreadline8 slurm-wlm-basic-plugins'

fail() {
    echo "install-deps: $*" >&2
    exit 2
}

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

is_unpacked() {
    test -e "$unpack_dir/rsyslog/unpacked/$1" || test -e "$unpack_dir/slurm/unpacked/$1" ||
        test -e "$unpack_dir/sec/unpacked/$1" || test -e "$unpack_dir/lttng/unpacked/$1"
}

# lacking CHECK PACKAGE...: those that fail the check, on one line.
lacking() {
    check=$1 && shift
    for package; do
        "$check" "$package" || echo "$package"
    done | sort -u | xargs
}

as_root() {
    if test "$(id -u)" = 0; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_packages() {
    echo "Installing the missing packages$(test "$(id -u)" = 0 || echo ', through sudo'): $*"
    test "$(id -u)" = 0 || command -v sudo >/dev/null ||
        fail "there is no sudo here. Ask an administrator to run: apt-get install --no-install-recommends $*"
    # One broken source fails the update, although the others may have all that we need.
    apt_get update || true
    apt_get install --yes --no-install-recommends --no-remove --no-upgrade "$@" >/dev/null ||
        fail "could not install: $*"
}

# unpack FOLDER PACKAGE...
unpack() (
    folder=$unpack_dir/$1 && shift
    echo "Unpacking a private copy of these packages in $folder: $(lacking false "$@")"
    mkdir -p "$folder/unpacked"
    cd "$folder"
    download "$@" 2>/dev/null || { apt_get update && download "$@"; } || fail "could not download: $*"
    for package; do
        dpkg-deb --extract "$package"_*.deb root
    done
    rm -f ./*.deb
    cd unpacked && touch "$@"
)

unpack_rsyslog() {
    mkdir -p "$unpack_dir/rsyslog/bin"
    cat >"$unpack_dir/rsyslog/bin/rsyslogd.new" <<'END'
#!/bin/sh
root=$(dirname "$0")/../root
exec "$root/usr/sbin/rsyslogd" -M "$(echo "$root"/usr/lib/*/rsyslog)/" "$@"
END
    chmod +x "$unpack_dir/rsyslog/bin/rsyslogd.new"
    unpack rsyslog "$@"
    mv "$unpack_dir/rsyslog/bin/rsyslogd.new" "$unpack_dir/rsyslog/bin/rsyslogd"
}

download() {
    rm -f ./*.deb
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@"
}

list_only=false
unpack_dir=$(dirname "$0")/../build
packages='' rsyslog_packages='' slurm_packages='' sec_package='' lttng_package=''
test $# -gt 0 || fail 'usage: install-deps.sh [--list] [--unpack-in DIR] build|run|test|lint|sanitize|bench|deb|deb-test...'
while test $# -gt 0; do
    case $1 in
    --list) list_only=true ;;
    --unpack-in) unpack_dir=${2:?--unpack-in needs a folder} && shift ;;
    *)
        packages="$packages $(packages_of "$1")"
        rsyslog_packages="$rsyslog_packages $(rsyslog_packages_of "$1")"
        test "$1" != test || slurm_packages='munge slurm-client slurmctld slurmd'
        test "$1" != test || lttng_package=lttng-tools
        test "$1" != bench || sec_package=sec
        ;;
    esac
    shift
done

# shellcheck disable=SC2086 # the lists are split on purpose
if $list_only; then
    lacking false $packages $rsyslog_packages $slurm_packages $sec_package $lttng_package
elif ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. Make sure that you have its equivalents of: $(lacking false $packages)" >&2
else
    missing=$(lacking is_installed $packages)
    test -z "$missing" || install_packages $missing
    # A private copy needs every module beside it, also those that the system has.
    if test -n "$(lacking is_installed $rsyslog_packages)" || is_unpacked rsyslog; then
        test -z "$(lacking is_unpacked $rsyslog_packages)" || unpack_rsyslog $rsyslog_packages
    fi
    if test -n "$(lacking is_installed $slurm_packages)"; then
        test -z "$(lacking is_unpacked $slurm_packages)" || unpack slurm $slurm_packages
    fi
    test -z "$sec_package" || is_installed sec || is_unpacked sec || unpack sec sec
    test -z "$lttng_package" || is_installed lttng-tools || is_unpacked lttng-tools || unpack lttng lttng-tools
fi
