#!/bin/sh
# shellcheck disable=SC2034
# Starts a Galera cluster and prints its folder. Then, for each node's number that it reads, it starts that
# node again and prints a line. The cluster ends with the input.
test_description='a Galera cluster for the fault campaign'
. "$(dirname "$0")/../e2e/lib.sh"

EXIT_OK=t # to sharness, an exit without a test is otherwise an error
test_have_prereq GALERA || { echo 'Galera is not installed' >&2 && exit 1; }
start_galera >&2 </dev/null && echo "$GALERA" || exit
while read -r wanted; do
    galera_resume "$wanted" >&2 </dev/null || { tail -n 20 "$GALERA/$wanted.log" >&2 && exit 1; }
    echo started
done
