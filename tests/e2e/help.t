#!/bin/sh
test_description='every command of every program has --help with an example'
. "$(dirname "$0")/lib.sh"

# has_help WORD...: it and, in turn, the commands that it lists. Each is added to the file "checked".
has_help() (
    help=$("$@" --help) && echo "$*" >>checked || exit
    if ! printf '%s\n' "$help" | grep -q '^Usage:' ||
        ! printf '%s\n' "$help" | sed -n '/^Examples\?:/,$p' | grep -q 'cms[- ]'; then
        echo "$* --help has no usage or no example" >&2
        exit 1
    fi
    printf '%s\n' "$help" | head -n 1 | grep -q ' COMMAND' || exit 0
    for name in $(printf '%s\n' "$help" | sed -n '/^Example/q; s/^  \([a-z][a-z]*\) .*/\1/p'); do
        has_help "$@" "$name" || exit
    done
)

test_expect_success 'all programs and their commands, with no daemon running' '
    for program in "$BUILD_DIR"/bin/cms*; do has_help "${program##*/}" || return; done &&
    for known in "cms search" "cms node import" "cms trigger unmute" "cms trace status" "cms database prepare" \
        "cms-trace perf" cms-agent; do grep -qx "$known" checked || return; done
'

test_expect_success "the daemons' other modes" '
    has_help cms-logmgrd --parse && has_help cms-logmgrd --migrate && has_help cms-agent --once &&
    has_help cms-triggerd --check-rules && has_help cms-triggerd --test
'

test_expect_success 'cms help gives the same, and cms(1) has a section for each command' '
    for name in $(sed -n "s/^cms \([a-z]*\)$/\1/p" checked); do
        cms "$name" --help >help && cms help "$name" | cmp - help &&
            grep -q "^\.SS \"*cms $name" "$SOURCE_DIR/doc/man/cms.1" || return
    done
'

test_done
