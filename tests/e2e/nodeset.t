#!/bin/sh
test_description='node sets expand and fold as in ClusterShell'
. "$(dirname "$0")/lib.sh"

# The interpreter of the nodeset command is the one that has ClusterShell's library.
if command -v nodeset >/dev/null; then
    test_set_prereq CLUSTERSHELL
    clustershell_python=$(sed -n '1s/^#! *//p' "$(command -v nodeset)")
fi

agrees_on() {
    $clustershell_python "$SOURCE_DIR/tests/e2e/nodeset_cases.py" "$1" "$2" >cases &&
        test "$(wc -l <cases)" = "$2" &&
        cut -f 2 cases >expected &&
        cut -f 1 cases | fold-nodes >actual &&
        test_cmp expected actual
}

test_expect_success CLUSTERSHELL 'padding, mixed widths and suffixes' 'agrees_on widths 100'
test_expect_success CLUSTERSHELL 'several dimensions, and addresses' 'agrees_on grid 60'
test_expect_success CLUSTERSHELL 'steps and the operators , ! & ^' 'agrees_on operators 300'
test_expect_success CLUSTERSHELL 'operators over two dimensions' 'agrees_on products 50'

test_expect_success CLUSTERSHELL 'a machine with failed nodes folds as the nodeset command prints it' '
    machine="c[0-3]-[0-1]c[0-2]s[0-15]n[0-3]!c2-1c0s7n[1-2]!c0-0c1s[10-12]n[0-3]" &&
    echo "1522 $(nodeset -e "$machine" | nodeset -f)" >expected &&
    echo "$machine" | fold-nodes >actual &&
    test_cmp expected actual
'

test_done
