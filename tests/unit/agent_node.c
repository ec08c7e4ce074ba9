#include "stated/agent/kmsg_entry.h"
#include "stated/agent/process_job.h"

#include "workdir.h"

#include <fcntl.h>
#include <sys/stat.h>

static void a_kernel_entry_gives_its_bytes_time_and_properties(void **unused)
{
    struct span rest = span_of(
                    "3,77,2500000,-,caller=T1;a\\x5cb\\x0a;c\\x\n SUBSYSTEM=pci\n14,78,9,c;user\n6,79,"),
                entry;
    struct record_scratch scratch = { 0 };
    struct record record;

    (void)unused;
    assert_true(kmsg_take_entry(&rest, &entry));
    assert_int_equal(kmsg_parse_entry(entry, 1000, &record, &scratch), 77);
    assert_span_is(record.message, "a\\b\n;c\\x");
    assert_span_is(record.fields, "{\"uptime\":\"2.500000\",\"SUBSYSTEM\":\"pci\"}");
    assert_span_is(record.program, "kernel");
    assert_int_equal(record.time, 2501000);
    assert_int_equal(record.priority, 3);
    assert_true(kmsg_take_entry(&rest, &entry));
    assert_int_equal(kmsg_parse_entry(entry, 0, &record, &scratch), 78);
    assert_span_is(record.program, "kmsg");
    assert_false(kmsg_take_entry(&rest, &entry));
    assert_span_is(rest, "6,79,");
    assert_int_equal(kmsg_parse_entry(span_of("[ 1.5] dmesg\n"), 0, &record, &scratch), -1);
    record_scratch_release(&scratch);
}

static void any_bytes_survive_the_kernels_escaping(void **unused)
{
    struct record_scratch scratch = { 0 };
    struct buffer entry = { 0 };
    unsigned char bytes[40];
    struct record record;
    uint64_t seed = 6;

    (void)unused;
    for (int round = 0; round < 2000; round++) {
        size_t len = random_below(&seed, sizeof(bytes));
        buffer_clear(&entry);
        buffer_printf(&entry, "6,%d,1,-;", round);
        for (size_t i = 0; i < len; i++) {
            bytes[i] = random_below(&seed, 2) ? (unsigned char)"\\x0a; "[random_below(&seed, 6)]
                                              : (unsigned char)random_next(&seed);
            buffer_printf(&entry, bytes[i] < ' ' || bytes[i] >= 127 || bytes[i] == '\\' ? "\\x%02x" : "%c",
                          bytes[i]);
        }
        buffer_add_char(&entry, '\n');
        assert_int_equal(kmsg_parse_entry(buffer_span(&entry), 0, &record, &scratch), round);
        assert_span_equal(record.message, span_make(bytes, len));
    }
    buffer_release(&entry);
    record_scratch_release(&scratch);
}

/* Model-labelled. */
static void only_a_schedulers_own_cgroups_name_a_job(void **unused)
{
    static const char *const cases[][2] = {
        { "5:pids:/system.slice/slurmd.service\n4:cpu,cpuacct:/slurm/uid_1000/job_4127/step_0/task_1\n",
          "4127" },
        { "3:freezer:/slurm_n1/uid_1000/job_8/step_batch\n", "8" },
        { "0::/system.slice/slurmstepd.scope/job_4127/step_extern/user/task_special\n", "4127" },
        { "0::/system.slice/n1_slurmstepd.scope/job_9/step_0/user/task_0", "9" },
        { "0::/system.slice/slurmstepd.scope/system\n", "" },
        { "2:memory:/pbs_jobs.service/jobid/4127.head.example\n", "4127" },
        { "2:memory:/pbspro.service/jobid/4127[3].head\n", "4127[3]" },
        { "2:memory:/pbspro.slice/pbspro-51.head.slice\n", "51" },
        { "2:cpuset:/torque/52.head\n", "52" },
        { "0::/user.slice/user-1000.slice/user@1000.service/slurmstepd.scope/job_1/step_0\n", "" },
        { "0::/user.slice/user-1000.slice/user@1000.service/a:b:/slurm/uid_0/job_1\n", "" },
        { "0::/\n", "" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_span_is(job_of_cgroups(span_of(cases[i][0])), cases[i][1]);
}

/* text is both its title and its environment. */
static void make_process(int pid, int parent, int uid, const char *name, const char *text)
{
    char path[64], status[128];

    mkdir("proc", 0755);
    snprintf(path, sizeof(path), "proc/%d", pid);
    mkdir(path, 0755);
    assert_int_equal(chdir(path), 0);
    snprintf(status, sizeof(status), "Name:\t%s\nPPid:\t%d\nUid:\t%d\t%d\t0\t0\n", name, parent, uid, uid);
    workdir_write("status", span_of(status));
    workdir_write("cmdline", span_make(text, strlen(text) + 1));
    workdir_write("environ", span_make(text, strlen(text) + 1));
    assert_int_equal(chdir(workdir), 0);
}

static void check_job(int pid, int uid, bool is_trusted, const char *id)
{
    struct buffer job = { 0 };

    job_of_process(AT_FDCWD, pid, uid, is_trusted, &job);
    assert_span_is(buffer_span(&job), id);
    buffer_release(&job);
}

static void an_environment_counts_only_below_a_schedulers_daemon(void **unused)
{
    const int user = (int)geteuid() + 1;

    (void)unused;
    make_process(10, 1, 0, "slurmstepd", "slurmstepd: [4127.batch]");
    make_process(11, 10, user, "bash", "SLURM_JOB_ID=4127");
    make_process(12, 11, user, "cms", "SLURM_JOB_ID=1");
    check_job(12, user, false, "4127");
    check_job(12, user + 1, false, ""); /* the pid was recycled */
    make_process(20, 1, user, "slurmstepd", "slurmstepd: [2.0]");
    make_process(21, 20, user, "cms", "SLURM_JOB_ID=2");
    check_job(21, user, false, "");
    check_job(21, user, true, "2");
    make_process(30, 1, 0, "pbs_mom", "");
    make_process(31, 30, user, "bash", "PBS_JOBID=53.head");
    make_process(32, 31, user, "cms", "PBS_JOBID=3.head");
    check_job(32, user, false, "53");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_entry_gives_its_bytes_time_and_properties),
        cmocka_unit_test(any_bytes_survive_the_kernels_escaping),
        cmocka_unit_test(only_a_schedulers_own_cgroups_name_a_job),
        cmocka_unit_test(an_environment_counts_only_below_a_schedulers_daemon),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
