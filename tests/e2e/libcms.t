#!/bin/sh
test_description='libcms, as a program built with pkg-config uses it'
. "$(dirname "$0")/lib.sh"

LIBRARY=$BUILD_DIR/lib/libcms.so.0
export LIBRARY PKG_CONFIG_PATH="$BUILD_DIR/lib/pkgconfig" LD_LIBRARY_PATH="$BUILD_DIR/lib"

# build PROGRAM SOURCE. pkg-config quotes its output for the shell.
build() {
    eval '${CC:-cc} -Wall -Wextra -Wpedantic -Werror -pthread $CFLAGS -o "$1" "$2"' "$(pkg-config --cflags --libs cms)"
}

test_expect_success 'the libraries export what their headers declare, with versions, and no more' '
    grep -h "^[a-z]" "$SOURCE_DIR"/api/include/cms/*.h | grep -o "cms_[a-z_]*(" | tr -d "(" | sort >declared &&
    for library in "$LIBRARY" "$BUILD_DIR/lib/libcms-trace.so"; do nm -D --defined-only "$library"; done |
        awk "\$2 != \"A\" { print \$3 }" >symbols &&
    ! grep -v @@CMS_ symbols && sed "s/@.*//" symbols | sort | test_cmp declared -
'

test_expect_success 'the manual has every call' '
    (while read -r name; do grep -qF "B$name\\fR(" "$SOURCE_DIR"/doc/man/libcms*.3 || exit; done <declared)
'

test_expect_success 'it links nothing of the daemons, and neither prints nor exits' '
    ldd "$LIBRARY" >linked && grep libc.so linked && ! grep -E "maria|mysql|relp|lttng|libevent" linked &&
    nm -D --undefined-only "$LIBRARY" >used && ! grep -wE "exit|stderr|stdout|signal" used
'

test_expect_success 'each header stands alone' '
    (for header in "$SOURCE_DIR"/api/include/cms/*.h; do
        cc -std=c99 -Wpedantic -Werror -fsyntax-only -I"$SOURCE_DIR/api/include" "$header" || exit
    done)
'

test_expect_success 'without a configuration, opening says so' '
    build client "$SOURCE_DIR/tests/e2e/libcms/client.c" &&
    test_expect_code 2 env CMS_CONFIG=absent.conf ./client log 2>err && grep absent.conf err
'

test_expect_success 'a record has the priority, program, pid and host of its caller' '
    start_stack && pid=$(./client log) && cms export -t epilog >record &&
    output_is "local0 err $pid $(uname -n) app" jq -r "[.facility, .severity, .pid, .host, .source] | join(\" \")" record
'

test_expect_success 'threads share a handle, and each keeps its order' '
    ./client threads && seq 2000 >expected &&
    (for i in 0 1 2 3; do cms search --raw -t thread$i | test_cmp expected - || exit; done)
'

# ThreadSanitizer allows no new thread in the child of a process that has several.
grep -qa __tsan_init "$BUILD_DIR/bin/cms" || test_set_prereq THREADS_AFTER_FORK
test_expect_success THREADS_AFTER_FORK 'forks lose and double nothing' '
    ./client fork && count_is 20 -t parent && count_is 20 -t child && count_is 2000 -t busy
'

test_expect_success 'the sending thread takes no signal' '
    ./client signal && count_is 1 -t client signalled
'

test_expect_success 'no descriptor survives exec' '
    ./client exec >out </dev/null && grep /dev/null out &&
    ls -l /proc/self/fd >ours </dev/null && test "$(grep -c -e "->" out)" = "$(grep -c -e "->" ours)"
'

test_expect_success 'a tail and a search give back any bytes' '
    ./client follow >actual && printf "a\000\37712\na\000\37712\n" | cmp - actual
'

test_expect_success 'nodes are imported, changed, read, counted and watched' '
    ./client state >actual && cat >expected <<-END && test_cmp expected actual
	added 3
	watched n2 drain: bad DIMM
	overridden n2 by admin
	gpu2 is drain; 2 up, 1 drain
	opinions admin agent
	rack=12
	END
'

test_expect_success 'the example of the manual works' '
    sed -n "/^\.SH EXAMPLE/,/^\.EE/p" "$SOURCE_DIR/doc/man/libcms.3" | sed "1,/^\.EX/d; \$d; s/\\\\e/\\\\/g; s/\\\\-/-/g" >example.c &&
    build example example.c && ./example | grep "scratch not clean"
'

test_expect_success 'without a manager, flush times out with the cause' '
    kill_daemon logmgrd && set_setting client timeout "\"200ms\"" &&
    test_expect_code 2 ./client log 2>err && grep "cannot reach the log manager.*timed out" err
'

test_done
