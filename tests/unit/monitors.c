/* What each monitor makes of real and of made-up files and tools, in one run. */
#include "monitors_fixture.h"

#include "server/subprocess.h"

#include <errno.h>
#include <math.h>

#include <jansson.h>

#define SHARED "../shared/data/monitors"
#define PRINTS(file) "{ command = \"cat\"; arguments = \"" file "\"; };"
#define SHELL(script) "command = [ \"sh\", \"-c\", \"" script "\", \"sh\" ];"
#define PLUGIN(script) "plugins = ( { name = \"p\"; " SHELL(script) " } );"
#define READING_IS(name, wanted) assert_true(reading(name) == (wanted))

static struct buffer listed;
static json_t *rows;
static char shared[PATH_MAX];

static int set_up(void **unused)
{
    bool has_shared = realpath(SHARED, shared) != NULL;

    return workdir_enter(unused) < 0 || (has_shared && symlink(shared, "shared") < 0) ? -1 : 0;
}

static int tear_down(void **unused)
{
    json_decref(rows);
    buffer_release(&listed);
    return workdir_leave(unused);
}

static void need(const char *path)
{
    if (access(path, R_OK) < 0)
        skip();
}

static enum check_status run(const char *settings)
{
    struct monitors *monitors = make_monitors(settings);

    buffer_clear(&listed);
    enum check_status worst = monitors_run_once(monitors, true, &listed);
    monitors_destroy(monitors);
    json_decref(rows);
    rows = json_array();
    for (const char *line = buffer_text(&listed); *line; line = strchr(line, '\n') + 1)
        assert_int_equal(json_array_append_new(rows, json_loads(line, JSON_DISABLE_EOF_CHECK, NULL)), 0);
    return worst;
}

static size_t count(const char *part)
{
    return count_in(buffer_text(&listed), part);
}

static json_t *find(const char *key, const char *name)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (span_is(span_of(json_string_value(json_object_get(json_array_get(rows, i), key))), name))
            return json_array_get(rows, i);
    return NULL;
}

static double reading(const char *name)
{
    json_t *row = find("reading", name);

    return row ? json_number_value(json_object_get(row, "value")) : NAN;
}

static void assert_check(const char *name, const char *status, const char *text)
{
    json_t *row = find("check", name);
    const char *found = json_string_value(json_object_get(row, "text"));

    if (!span_is(span_of(json_string_value(json_object_get(row, "status"))), status) ||
        !strstr(found ? found : "", text))
        fail_msg("%s is not %s with \"%s\" in:\n%s", name, status, text, buffer_text(&listed));
}

static void nothing_fails_on_a_node_that_has_nothing(void **unused)
{
    (void)unused;
    assert_int_equal(
        run("proc = \"none\"; sys = \"none\"; load = {}; memory = {}; pressure = {}; uptime = {};"
            "filesystem = {}; network = {}; infiniband = {}; raid = {}; edac = {}; services = {};"
            "smart = { command = \"no/tool\"; }; ipmi = { command = \"no-such-tool\"; };"
            "sel = { " SHELL(
                "echo Could not open device at /dev/ipmi0 >&2; exit 1") " };"
                                                                        "lustre = { command = \"true\"; }; "
                                                                        "perfquery = { command = "
                                                                        "\"no/tool\"; };"),
        CHECK_OK);
    assert_int_equal(count("\"status\":\"not present\""), 15);
}

static void this_machine_is_read(void **unused)
{
    struct buffer settings = { 0 };

    (void)unused;
    buffer_printf(
        &settings,
        "load = {}; memory = {}; uptime = {}; network = { required = [ \"lo\", \"no0\" ]; };"
        "filesystem = { required = [ \"/\", \"/no/\" ]; }; services = { processes = [ \"%s\", \"no\" ]; };",
        program_invocation_short_name);
    run(buffer_text(&settings));
    assert_true(reading("load:15m") >= 0 && reading("uptime:seconds") > 0 &&
                reading("filesystem:/:used") > 0);
    assert_true(reading("memory:total") > reading("memory:available"));
    assert_check("filesystem:/", "ok", "mounted");
    assert_check("filesystem:/no", "critical", "not mounted");
    assert_check("network:lo", "ok", "up");
    assert_check("network:no0", "critical", "no such");
    assert_check("services:monitors.t", "ok", "running");
    assert_check("services:no", "critical", "not running");
    buffer_release(&settings);
}

static void proc_gives_load_memory_pressure_and_mounts(void **unused)
{
    (void)unused;
    put_file("proc/loadavg", "1.50 24.00 0.25 2/300 999\n");
    put_file("sys/devices/system/cpu/online", "0-3,8,10-12\n");
    put_file("proc/meminfo",
             "MemTotal: 1000 kB\nMemFree: 100 kB\nBuffers: 50 kB\nSwapCached: 7 kB\nCached: 100 kB");
    put_file("proc/pressure/memory",
             "some avg10=1.00 avg60=40.50 avg300=3.00 total=9\nfull avg10=0 avg60=21.00\n");
    put_file("proc/mounts",
             "/dev/a / ext4 rw 0 0\n/dev/a /tmp ext4 rw 0 0\nproc /proc proc rw 0 0\n"
             "me@host: /usr fuse.sshfs rw,user_id=1000 0 0\nnas:/x /no\\040where nfs rw 0 0\n");
    run("proc = \"proc\"; sys = \"sys\"; load = {}; memory = {}; pressure = {};"
        "filesystem = { required = \"/no where\"; };"
        "limits = ( { reading = \"load:1m\"; warning = \"1\"; critical = \"@1.25:2\"; },"
        "           { reading = \"memory:av*\"; warning = \"1e6:\"; } );");
    assert_check("load:per_cpu", "warning", "3, above 2");
    assert_check("load:1m", "critical", "1.5, between 1.25 and 2");
    assert_check("memory:available", "warning", "below 1000000");
    READING_IS("memory:used", 75);
    READING_IS("pressure:memory:some", 40.5);
    assert_check("pressure:memory:full", "warning", "21%");
    assert_check("filesystem:/no where", "critical", "No such file");
    assert_int_equal(count("\"text\":\"mounted\""), 1);
}

static void sys_gives_links_and_memory_errors(void **unused)
{
    (void)unused;
    put_file("sys/class/net/bonding_masters", "");
    put_file("sys/class/net/eth1/operstate", "down\n");
    put_file("sys/class/net/eth1/flags", "0x1003\n");
    put_file("sys/class/net/eth2/operstate", "down\n");
    put_file("sys/class/net/eth2/flags", "0x1002\n");
    put_file("sys/class/infiniband/mlx5_0/ports/1/state", "2: INIT\n");
    put_file("sys/class/infiniband/mlx5_0/ports/1/phys_state", "5: LinkUp\n");
    put_file("sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error", "N/A (no PMA)\n");
    put_file("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n");
    put_file("sys/class/infiniband/mlx5_1/ports/1/phys_state", "3: Disabled\n");
    put_file("sys/devices/system/edac/mc/mc0/ce_count", "5000\n");
    put_file("sys/devices/system/edac/mc/mc1/ue_count", "2\n");
    put_file("sys/devices/system/edac/mc/mc1/dimm3/dimm_ue_count", "2\n");
    put_file("sys/devices/system/edac/mc/mc1/dimm3/dimm_label", "CPU1_DIMM_B1\n");
    run("sys = \"sys\"; network = {}; infiniband = {}; edac = {};");
    assert_check("network:eth1", "warning", "no link");
    assert_int_equal(count("eth2") + count("bonding") + count("symbol_error"), 0);
    assert_check("infiniband:mlx5_0/1", "warning", "INIT (LinkUp)");
    assert_check("infiniband:mlx5_1/1", "not present", "Disabled");
    assert_check("infiniband", "critical", "no port is active");
    assert_check("edac:mc0", "ok", "5000");
    assert_check("edac:mc1", "critical", "2 on CPU1_DIMM_B1");
}

static void units_have_systemds_states(void **unused)
{
    (void)unused;
    run("services = { units = [ \"active\", \"failed\", \"activating\" ]; " SHELL(
        "shift 2; printf '%s\\\\n' $@; exit 3") " };");
    assert_check("services:active", "ok", "active");
    assert_check("services:failed", "critical", "failed");
    assert_check("services:activating", "warning", "activating");
    run("services = { units = \"a\"; " SHELL("echo Failed to connect to bus >&2; exit 1") " };");
    assert_check("services", "unknown", "Failed to connect");
}

static void mdstat_has_its_known_answers(void **unused)
{
    (void)unused;
    need("shared");
    assert_int_equal(mkdir("md", 0700) + symlink("../shared/mdstat.txt", "md/mdstat"), 0);
    run("raid = { proc = \"md\"; };");
    assert_int_equal(count("\"check\":\"raid:"), 18);
    assert_int_equal(count("degraded"), 3);
    assert_int_equal(count("inactive"), 2);
    assert_int_equal(count("failed: "), 5);
    assert_int_equal(count("critical"), 4);
    assert_check("raid:md6", "critical", "degraded raid1 [U_], failed: sdb2, recovery at 8.5%");
    assert_check("raid:md7", "critical", "degraded");
    assert_check("raid:md42", "critical", "degraded");
    assert_check("raid:md4", "critical", "inactive");
    assert_check("raid:md219", "ok", "inactive");
    assert_check("raid:md9", "warning", "failed: sde sdf");
    assert_check("raid:md11", "warning", "failed: sdc3");
}

static void infiniband_has_its_known_answers(void **unused)
{
    const struct subprocess tar = { .argv = (const char *[]){ "tar", "xzf", "shared/infiniband/sysfs.tar.gz",
                                                              "-C", "ib", NULL },
                                    .timeout = 60000000 };
    struct subprocess_result result = { 0 };

    (void)unused;
    need("shared");
    assert_int_equal(mkdir("ib", 0700), 0);
    assert_int_equal(subprocess_run(&tar, &result, NULL), 0);
    assert_int_equal(
        run("infiniband = { sys = \"ib/sys\"; }; perfquery = " PRINTS("shared/infiniband/perfquery.txt")),
        CHECK_OK);
    assert_int_equal(count("ACTIVE"), 4);
    READING_IS("infiniband:hfi1_0/1:port_rcv_data", 345091702026);
    READING_IS("infiniband:mlx4_0/1:port_rcv_data", 2221223609);
    READING_IS("infiniband:mlx4_0/2:port_rcv_data", 2460436784);
    READING_IS("infiniband:mlx5_0/1:port_rcv_data", 18126345378);
    assert_int_equal(count("/1:symbol_error\",\"value\":0,") + count("/2:link_downed\",\"value\":0,"), 6);
    READING_IS("perfquery:lid1719/1:port_xmit_data", 36298026860928);
    READING_IS("perfquery:lid1719/2:port_xmit_data", 26006570014026);
}

static void ipmi_has_its_known_answers(void **unused)
{
    (void)unused;
    need("shared");
    run("ipmi = " PRINTS("shared/ipmi/sensor.txt"));
    assert_int_equal(count("\"check\":\"ipmi:"), 105);
    assert_int_equal(count("\"warning\""), 10);
    assert_int_equal(count("\"not present\""), 4);
    READING_IS("ipmi:FCB FAN1", 5600);
    assert_int_equal(run("ipmi = " PRINTS("shared/ipmi/sdr.txt")), CHECK_OK);
    assert_int_equal(count("\"check\":\"ipmi:"), 133);
    assert_int_equal(count("\"not present\""), 2);
    assert_int_equal(run("ipmi = " PRINTS("shared/ipmi/sdr-elist.txt")), CHECK_OK);
    assert_int_equal(count("\"check\":\"ipmi:"), 7);
    assert_int_equal(count("\"not present\""), 1);
    READING_IS("ipmi:Fan1", 5040);
    READING_IS("ipmi:Inlet Temp", 25);
    run("sel = " PRINTS("shared/ipmi/sel-list.txt"));
    READING_IS("sel:entries", 10);
    assert_int_equal(count("\"Correctable ECC\",\"direction\":\"Asserted\",\"detail\":\"CPU 0 DIMM 8\""), 8);
    assert_int_equal(count("\"event\":\"General Chassis intrusion\"") + count("\"sensor\":\"OS Boot\""), 2);
    assert_int_equal(count("\"severity\":\"warning\""), 9);
}

static void ipmi_reads_faults_and_odd_lines(void **unused)
{
    (void)unused;
    put_file(
        "sdr",
        "Get SDR 0041 command failed: Timeout\r\nFan | 30h | lcr | 7.1 | 120 RPM\r\n"
        "Temp | 01h | unc | 3.1 | 81 degrees C\r\nTemp | 02h | ok | 3.2 | -72 degrees C\r\n"
        "PS1 | 63h | ok | 10.1 | Presence detected, Failure detected\r\n"
        "PS2 | 64h | ok | 10.2 | Predictive Failure Deasserted\r\nPU | 65h | ok | 21.1 | 240VA power down");
    put_file("sel", "   1 |  Pre-Init  |0000000012| Memory #0x53 | Uncorrectable ECC | Asserted\n"
                    "   2 | 03/04/24 | 01:02:03 UTC | Fan #0x30 | Lower Critical going low  | Deasserted\n"
                    "   3 | Linux kernel panic: Fatal excep\n");
    run("ipmi = " PRINTS("sdr") "sel = " PRINTS("sel"));
    assert_check("ipmi:Fan", "critical", "120 RPM");
    assert_check("ipmi:Temp", "warning", "81");
    READING_IS("ipmi:Temp #2", -72);
    assert_check("ipmi:PS1", "critical", "Failure detected");
    assert_check("ipmi:PS2", "ok", "");
    assert_true(isnan(reading("ipmi:PU")));
    assert_int_equal(count("\"severity\":\"crit\""), 2);
    assert_int_equal(count("\"severity\":\"info\""), 1);
    run("ipmi = { command = \"echo\"; }; sel = { " SHELL("echo SEL has no entries >&2") " };");
    assert_check("ipmi", "unknown", "no usable answer");
    READING_IS("sel:entries", 0);
}

static void smart_has_its_known_answers(void **unused)
{
    static const struct {
        const char *name;
        double value;
    } answers[] = {
        { "smart:nvme:temperature", 40 },         { "smart:nvme:power_on_hours", 18376 },
        { "smart:nvme:critical_warning", 16 },    { "smart:nvme:media_errors", 0 },
        { "smart:ST3:temperature", 33 },          { "smart:ST3:power_on_hours", 44668 },
        { "smart:ST3:reallocated_sectors", 304 }, { "smart:ST3:pending_sectors", 0 },
        { "smart:SEA:power_on_hours", 102880 },   { "smart:SEA:grown_defects", 260 },
        { "smart:HGST:temperature", 26 },         { "smart:HGST:reallocated_sectors", 0 },
        { "smart:HIT:power_on_hours", 982 },      { "smart:HIT:grown_defects", 0 },
        { "smart:INTEL:temperature", 29 },        { "smart:INTEL:percentage_used", 0 },
        { "smart:SAM:power_on_hours", 20701 },    { "smart:SAM:critical_warning", 0 },
    };

    (void)unused;
    need("shared");
    run("smart = { devices = [ \"nvme\", \"ST3\", \"SEA\", \"HGST\", \"HIT\", \"INTEL\", \"SAM\" ]; " SHELL(
        "for last; do :; done; cat shared/smartctl/$last*; exit 8") " };");
    assert_check("smart:nvme", "critical", "volatile_memory_backup_failed");
    assert_int_equal(count("passed its"), 6);
    assert_int_equal(count("\"warning\"") + count("\"critical\""), 1);
    for (size_t i = 0; i < ARRAY_SIZE(answers); i++)
        READING_IS(answers[i].name, answers[i].value);
}

static void smart_finds_disks_behind_a_controller(void **unused)
{
    (void)unused;
    put_file("disk--scan-open", "{\"devices\":[{\"name\":\"/dev/bus/0\",\"type\":\"megaraid,3\"},"
                                "{\"name\":\"/dev/sda\",\"type\":\"scsi\"}]}");
    put_file("disk--infomegaraid,3",
             "{\"smart_status\":{\"passed\":true},\"big\":18446744073709551616,"
             "\"ata_smart_attributes\":{\"table\":[{\"id\":197,\"raw\":{\"string\":\"8 (0 1)\"}}]}}");
    put_file("disk--infoscsi", "{\"smart_support\":{\"available\":false}}");
    run("smart = { " SHELL("cat disk$2$8") " };");
    assert_check("smart:bus/0 megaraid,3:pending_sectors", "warning", "8, above 0");
    assert_check("smart:sda", "not present", "no SMART");
}

static void lustre_has_its_known_answers(void **unused)
{
    (void)unused;
    put_file("df", "OST0001             : inactive device\nfs-OST0002_UUID 100 95 5 95% /fs[OST:2] D\n");
    run("lustre = " PRINTS("df"));
    assert_check("lustre:OST0001", "warning", "inactive device");
    assert_check("lustre:fs-OST0002:used", "warning", "95%");
    need("shared");
    run("lustre = { ignore = \"*MDT*\"; command = \"cat\"; arguments = \"shared/lustre/lfs-df.txt\"; };");
    assert_int_equal(count("\"reading\""), 332);
    READING_IS("lustre:snx11035-OST0000:used", 72.9);
}

static void plugins_follow_the_convention(void **unused)
{
    (void)unused;
    put_file(
        "out",
        "\xef\xbb\xbfGPU WARNING - hot \x1b[1m\xff | temp=81.5C;80;90 'fan ''a'' = b'=40%;;;0;100 u=U\r\n"
        "more text, x=1\r\nand more | mem used=1,5GB;; packets=12c\r\nlast=-3e2 empty= z=0");
    run(PLUGIN("cat out; exit 1"));
    assert_check("p", "warning", "GPU WARNING - hot \\x1b[1m\\xff");
    READING_IS("p:temp", 81.5);
    READING_IS("p:fan 'a' = b", 40);
    READING_IS("p:mem used", 1.5);
    READING_IS("p:packets", 12);
    READING_IS("p:last", -300);
    READING_IS("p:z", 0);
    assert_int_equal(count("\"reading\""), 6);
    assert_int_equal(run(PLUGIN("exit 0")), CHECK_OK);
    assert_int_equal(run(PLUGIN("exit 2")), CHECK_CRITICAL);
    assert_int_equal(run(PLUGIN("exit 3")), CHECK_UNKNOWN);
    assert_int_equal(run(PLUGIN("kill -9 $$")), CHECK_UNKNOWN);
    run(PLUGIN("echo oops >&2; exit 127"));
    assert_check("p", "unknown", "exit code 127: oops");
    run("timeout = \"100ms\";" PLUGIN("sleep 100"));
    assert_check("p", "critical", "took too long");
}

static void real_plugins_are_read(void **unused)
{
    (void)unused;
    need("/usr/lib/nagios/plugins/check_load");
    run("plugins = ( { name = \"l\"; command = [ \"/usr/lib/nagios/plugins/check_load\", \"-w9999\", "
        "\"-c9999\" ]; },"
        "{ name = \"d\"; command = [ \"/usr/lib/nagios/plugins/check_disk\", \"-w100%\", \"-c0\", \"/\" ]; } "
        ");");
    assert_check("l", "ok", "load average");
    assert_check("d", "warning", "DISK WARNING");
    assert_true(reading("l:load15") >= 0 && reading("d:/") > 0);
}

/* run() insists on JSON. */
static void any_bytes_give_valid_output(void **unused)
{
    static const char *const pieces[] = {
        "|",  " | ",          "\n",  " ",         "'",      "=",    "1",     "1e999", "-",   ",",
        ":",  "\xff",         "\"",  "ok",        "md0 : ", "[U_]", "[",     "(F)",   "OST", "# Lid 1 port 1",
        "\r", "PortRcvData:", "\n ", "external:", "{",      "\\",   "avg60="
    };
    struct buffer text = { 0 };
    uint64_t seed = 3;

    (void)unused;
    for (int round = 0; round < 40; round++) {
        buffer_clear(&text);
        for (size_t i = random_below(&seed, 3000); i; i--)
            buffer_add_text(&text, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
        put_file("fuzz/mdstat", buffer_text(&text));
        put_file("fuzz/pressure/io", buffer_text(&text));
        run("proc = \"fuzz\"; raid = {}; pressure = {}; ipmi = " PRINTS("fuzz/mdstat") "sel = " PRINTS(
            "fuzz/mdstat") "lustre = " PRINTS("fuzz/mdstat") "perfquery = " PRINTS("fuzz/mdstat")
                PLUGIN("cat fuzz/mdstat"));
        assert_non_null(find("check", "p"));
    }
    buffer_release(&text);
}

static void bad_settings_are_named(void **unused)
{
    static const char *const cases[][2] = {
        { "lod = {};", "did you mean 'load'" },
        { "load = { command = \"x\"; };", "unknown setting 'command'" },
        { "on_critical = \"maint\";", "on_critical must be up, suspect, drain or down" },
        { "limits = ( { reading = \"load:1m\"; warning = \"5:1\"; } );", "'5:1' is no range" },
        { "limits = ( { reading = \"load\"; } );", "names no reading" },
        { "plugins = ( { name = \"a\"; } );", "needs a command" },
        { "plugins = ( { name = \"a:b\"; command = \"x\"; } );", "a plug-in's name" },
        { "plugins = ( { name = \"a\"; command = \"check_x -w 5\"; } );", "list its words" },
        { "load = {}; plugins = ( { name = \"load\"; command = \"x\"; } );", "named 'load' already" },
    };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        if (try_monitors(cases[i][0], &err) || !strstr(err.text, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], err.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_fails_on_a_node_that_has_nothing),
        cmocka_unit_test(this_machine_is_read),
        cmocka_unit_test(proc_gives_load_memory_pressure_and_mounts),
        cmocka_unit_test(sys_gives_links_and_memory_errors),
        cmocka_unit_test(units_have_systemds_states),
        cmocka_unit_test(mdstat_has_its_known_answers),
        cmocka_unit_test(infiniband_has_its_known_answers),
        cmocka_unit_test(ipmi_has_its_known_answers),
        cmocka_unit_test(ipmi_reads_faults_and_odd_lines),
        cmocka_unit_test(smart_has_its_known_answers),
        cmocka_unit_test(smart_finds_disks_behind_a_controller),
        cmocka_unit_test(lustre_has_its_known_answers),
        cmocka_unit_test(plugins_follow_the_convention),
        cmocka_unit_test(real_plugins_are_read),
        cmocka_unit_test(any_bytes_give_valid_output),
        cmocka_unit_test(bad_settings_are_named),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
