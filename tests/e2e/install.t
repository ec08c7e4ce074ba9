#!/bin/sh
test_description='make install and make uninstall'
. "$(dirname "$0")/lib.sh"

# The tests' build is installed as it is.
run_make() {
    make -s -C "$SOURCE_DIR" B="$BUILD_DIR" --old-file=all "$@"
}

test_expect_success 'everything goes under DESTDIR and PREFIX, readable whatever the umask' '
    (umask 077 && run_make install DESTDIR="$PWD/stage dir" PREFIX="/opt/my cms") &&
    output_is "stage dir/opt/my cms" find "stage dir" -mindepth 2 -maxdepth 2 && output_is opt ls "stage dir" &&
    output_is "" find "stage dir" ! -perm -o=r -o -xtype l && ! grep -rIF "stage dir" "stage dir" &&
    (
        cd "stage dir/opt/my cms" && bin/cms --version && test -f share/bash-completion/completions/cms &&
        test -f share/doc/cms/doc/install.md && test -f lib/sysusers.d/cms.conf && test -f lib/tmpfiles.d/cms.conf &&
        test_cmp "$SOURCE_DIR/init/cms.conf" share/cms/cms.conf
    )
'

test_expect_success 'units and pkg-config files name the prefix' '
    for daemon in logmgrd stated triggerd agent; do
        output_is 2 grep -cF "=\"/opt/my cms/sbin/cms-$daemon\" --config" \
            "stage dir/opt/my cms/lib/systemd/system/cms-$daemon.service" || return
    done &&
    output_is "/opt/my\\ cms/lib" env PKG_CONFIG_PATH="stage dir/opt/my cms/lib/pkgconfig" pkg-config --variable=libdir cms
'

# cms-server depends on cms-node. A minimal Debian has no /bin/kill, and "systemctl reload" would fail there.
test_expect_success 'the node package brings the programs that the units borrow' '
    sed -n "s/^Exec[A-Za-z]*=\\([^ ]*\\).*/\\1/p" "$SOURCE_DIR"/init/systemd/*.service | grep -v /cms- | sort -u >borrowed &&
    output_is /bin/kill cat borrowed &&
    sed -n "/^Package: cms-node/,/^Description/p" "$SOURCE_DIR/init/debian/control" | grep "^Depends:.* procps,"
'

test_expect_success 'make uninstall takes back all of it, and nothing else' '
    echo mine >"stage dir/opt/my cms/share/cms/rules/site.conf" &&
    run_make uninstall DESTDIR="$PWD/stage dir" PREFIX="/opt/my cms" &&
    output_is "stage dir/opt/my cms/share/cms/rules/site.conf" find "stage dir" ! -type d
'

test_done
