#!/bin/sh
test_description='the commands of the cookbook print what it shows'
. "$(dirname "$0")/lib.sh"

export TZ=UTC PYTHONUTF8=1

cookbook() {
    python3 "$SOURCE_DIR/tests/e2e/cookbook.py" "$@"
}

# run_step N: in this shell, since some steps export a variable.
run_step() {
    # shellcheck source=/dev/null
    . "./steps/$1.sh" >actual 2>&1 && cookbook match "steps/$1.expected" actual
}

# The columns that ommysql fills, with its ways: the tag keeps its colon and the message its space, unless the
# line came as RFC 5424. The last row is one that rsyslog has forwarded too.
make_old_table() {
    printf '[client]\nsocket = %s\nuser = root\n' "$PWD/demo/db/mariadbd.sock" >.my.cnf && cms sql <<'END'
CREATE DATABASE Syslog;
CREATE TABLE Syslog.SystemEvents (ID INT AUTO_INCREMENT PRIMARY KEY, ReceivedAt DATETIME, DeviceReportedTime DATETIME,
    Facility SMALLINT, Priority SMALLINT, FromHost VARCHAR(60), SysLogTag VARCHAR(60), Message TEXT);
INSERT INTO Syslog.SystemEvents VALUES
    (1, '2026-11-02 09:15:31', '2026-11-02 09:15:30', 10, 6, 'cn1', 'sshd[812]:', ' Accepted publickey for ann from 192.0.2.7'),
    (2, '2026-11-02 09:15:41', '2026-11-02 09:15:41', 0, 3, 'cn2', 'kernel:', ' Out of memory: Killed process 5120 (wrf.exe)'),
    (3, '2026-11-02 09:16:02', '2026-11-02 09:16:02', 1, 4, 'cn2', 'backup', 'cannot open C:\\données'),
    (4, '2026-12-24 14:30:00', '2026-12-24 14:30:00', 1, 4, 'cn2', 'late:', ' forwarded');
END
}

test_expect_success 'the page is taken apart, and a wrong answer would be noticed' '
    cookbook split "$SOURCE_DIR/doc/cookbook.md" steps &&
    output_is "$(grep -c "^\\$ " "$SOURCE_DIR/doc/cookbook.md")" sh -c "ls steps/*.sh | wc -l" &&
    printf "a ...\n...\nz\n" >shown && printf "a b\nc\nz\n" >right && printf "a b\nc\ny\n" >wrong &&
    cookbook match shown right && test_must_fail cookbook match shown wrong
'

# The page shows one moment, so the simulation stops there.
test_expect_success 'the demo starts' '
    set_clock "2026-12-24 15:00 UTC" && run_step 01 && run_step 02 && STACK=$PWD/demo &&
    kill_daemon simulator TERM && wait_until cms nodes --state suspect && make_old_table
'

for step in $(find steps -name '*.sh' | sort | tail -n +3); do
    number=$(basename "$step" .sh)
    # A rule acts a moment after its line, so that question may be asked again.
    if grep -q 'trigger history' "$step"; then patience=wait_until; else patience=; fi
    test_expect_success "$(head -n 1 "$step")" "$patience run_step $number"
done

test_done
