#!/bin/sh
test_description='make run and make install, as an ordinary user, from a fresh copy of the tree'
. "$(dirname "$0")/../lib.sh"

tree="$PWD/user/my cms"

as_user() {
    set -- env HOME="$PWD/user" PATH=/usr/bin:/bin "$@"
    if test_have_prereq ROOT; then as_nobody "$@"; else "$@"; fi
}

test_expect_success 'make run builds, and starts the demo in the default stack' '
    mkdir -p "$tree" && tar -C "$SOURCE_DIR" --exclude=./build --exclude=./.git -c . | tar -C "$tree" -x &&
    { ! test_have_prereq ROOT || chown -R nobody user; } &&
    as_user make -C "$tree" run CFLAGS=-O0 >out && grep -F "SIMULATED cluster of 576 nodes, in $PWD/user/.local/state/cms." out
'

test_expect_success 'the five commands work as printed' '
    sed -n "/^Try:/,/^\$/s/^  //p" out >commands && output_is 5 grep -c . commands &&
    as_user sh -e commands >answers &&
    grep "^drain .*nid00103" answers && grep "^First failure on nid00301" answers &&
    grep "x nid.*LustreError" answers && grep "^nid00230.* up " answers && grep "gpu-lost .* fired" answers
'

test_expect_success 'a second run loads nothing' '
    as_user make -C "$tree" run && output_is 1 as_user "$tree/build/bin/cms" search --count --program cms-demo
'

test_expect_success 'with another configuration in force, the demo stays in the private stack' '
    echo "client = { managers = [ \"unix:absent\" ]; };" >other.conf &&
    as_user env CMS_CONFIG="$PWD/other.conf" make -C "$tree" run >out &&
    sed -n "s/^It runs until: //p" out >stop &&
    as_user env CMS_CONFIG="$PWD/other.conf" sh stop | grep "is down"
'

test_expect_success 'the installed programs, library and pages work from PREFIX' '
    as_user make -C "$tree" install DESTDIR="$PWD/user/stage dir" PREFIX="$PWD/user/opt" &&
    mv "user/stage dir$PWD/user/opt" user/opt && rm -r "$tree" &&
    as_user user/opt/bin/cms up && as_user user/opt/bin/cms search --raw "fallen off" &&
    ls "$SOURCE_DIR/doc/man" >pages && find user/opt/share/man/man? -type f -printf "%f\n" | sort |
        test_cmp pages - &&
    printf "#include <cms/cms.h>\nint main(void) { struct cms *c = cms_open(0, 0); cms_close(c); return !c; }" >t.c &&
    cc t.c $(PKG_CONFIG_PATH=user/opt/lib/pkgconfig pkg-config --cflags --libs cms) &&
    as_user env LD_LIBRARY_PATH=user/opt/lib ./a.out
'

test_done
