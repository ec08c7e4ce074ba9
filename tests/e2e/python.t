#!/bin/sh
test_description='the Python package, installed with pip, against real daemons'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"
. "$SOURCE_DIR/tests/e2e/small-cluster-lib.sh"

PATH=$PATH:$BUILD_DIR/slurm/root/usr/bin:$BUILD_DIR/slurm/root/usr/sbin

# cases MODULE: of the folder python. $CMS_TEST_PYTHON names another interpreter.
cases() {
    PYTHONPATH=$SOURCE_DIR/tests/e2e/python:$(echo "$HOME"/venv/lib/*/site-packages) \
        "${CMS_TEST_PYTHON:-venv/bin/python}" -m unittest -v "$1"
}

test_expect_success 'pip installs it offline, with its type marker and the version of cms, and leaves a clone clean' '
    git init -q clone && mkdir clone/api && cp -R "$SOURCE_DIR/api/python" clone/api && cp "$SOURCE_DIR/.gitignore" clone &&
    git -C clone add --all && /usr/bin/python3 -m venv --without-pip --system-site-packages venv &&
    venv/bin/python -m pip --isolated install --no-index --no-build-isolation --no-compile clone/api/python &&
    output_is "" git -C clone ls-files --others --exclude-standard && rm -rf clone &&
    test -f venv/lib/*/site-packages/cms/py.typed &&
    output_is "$(cms --version)" venv/bin/python -c "import importlib.metadata as m; print(\"cms\", m.version(\"cms-client\"))"
'

test_expect_success 'start a stack with TLS and MUNGE, and an agent' '
    mkdir munged && mungekey -c -k munged/key &&
    in_background munged -F --force --socket="$PWD/munged/sock" --key-file="$PWD/munged/key" \
        --pid-file="$PWD/munged/pid" --seed-file="$PWD/munged/seed" 2>munged/log &&
    start_tls_stack "munge_socket = \"../munged/sock\";" && load_small_cluster && wait_until munge -n -S munged/sock &&
    make_node n9 && start_agent n9
'

test_expect_success 'the examples of the manual print what they say' 'cases manual'
test_expect_success 'it finds the daemons and credentials as cms does' 'cases discovery'
test_expect_success 'it inserts, searches, tails, and lists nodes and jobs' 'cases calls'
test_expect_success 'it is admitted on TCP and TLS, and says why it is not' 'cases access'
test_expect_success 'a broken answer is an error' 'cases broken_answers'
test_expect_success 'the logging handler' 'cases handler'
test_expect_success 'it misses and repeats nothing when managers are killed' 'cases outages'

test_done
