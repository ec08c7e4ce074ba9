/* The lines of schedulers and of Cray's supervisory system, from a file to their events. */
#include "file_parts.h"

#include "common/fields.h"

#include <jansson.h>

#define STAMP "[2026-12-24T10:00:00.500] "
#define JOBCOMP_HEAD "JobId=7 UserId=ada(500) GroupId=domain users(100) Name="
#define JOBCOMP_RUN(state, nodes)                                                                            \
    " JobState=" state                                                                                       \
    " Partition=main TimeLimit=5 StartTime=2026-12-24T10:00:00 EndTime=2026-12-24T10:05:00"                  \
    " NodeList=" nodes " NodeCnt=2 ProcCnt=2 WorkDir=/home"
#define JOBCOMP_TAIL                                                                                         \
    " ReservationName= Tres=cpu=2 Account=bio QOS= WcKey= Cluster=c1 SubmitTime=2026-12-24T09:00:00"         \
    " EligibleTime=unknown DerivedExitCode=0:0 ExitCode=3:0 "
#define JOBCOMP_END "account=bio cluster=c1 exit_code=3 submit=2026-12-24T09:00:00Z\n"
#define JOBCOMP_FAILED                                                                                       \
    " state=FAILED partition=main nodes=n[1-2] start=2026-12-24T10:00:00Z "                                  \
    "end=2026-12-24T10:05:00Z " JOBCOMP_END
#define ALPS(program) "<150>1 2016-07-10T01:00:00+01:00 login1 " program " 20 p0 - "

/* TYPE JOB KEY=VALUE...; the scheduler is left out. */
static void add_event_text(struct buffer *out, const struct record *record)
{
    struct span rest = record->fields, key, value;

    buffer_add_span(out, record->type.len ? record->type : span_of("-"));
    buffer_add_char(out, ' ');
    buffer_add_span(out, record->job.len ? record->job : span_of("-"));
    while (fields_next(&rest, &key, &value)) {
        if (span_is(key, "scheduler"))
            continue;
        buffer_printf(out, " %.*s=", (int)key.len, key.data);
        text_decode_json(out, value);
    }
    buffer_add_char(out, '\n');
}

typedef void writer(struct buffer *out, const struct record *record);

static void read_part(struct line_settings settings, struct span part, struct buffer *state, writer *write,
                      struct buffer *out)
{
    struct zone *utc = zone_open("UTC", NULL);

    settings.zone = settings.zone ? settings.zone : utc;
    read_part_with(&(struct part_reading){ settings, .recognises = true, .write = write }, part, state, out);
    zone_close(utc);
}

static void check_as(struct line_settings settings, writer *write, const char *file, const char *expected)
{
    struct buffer state = { 0 }, out = { 0 };

    read_part(settings, span_of(file), &state, write, &out);
    assert_string_equal(buffer_text(&out), expected);
    buffer_release(&state);
    buffer_release(&out);
}

static void check(const char *file, const char *expected)
{
    check_as((struct line_settings){ 0 }, add_event_text, file, expected);
}

static void check_slurmctld(const char *const (*cases)[2], size_t count)
{
    static const char *const headers[] = { STAMP, "Dec 24 10:00:00 head slurmctld[9]: ",
                                           "Dec 24 10:00:00 head slurmctld[9]: slurmctld: " };
    struct buffer line = { 0 };

    for (size_t i = 0; i < count * ARRAY_SIZE(headers); i++) {
        buffer_clear(&line);
        buffer_printf(&line, "%s%s", headers[i / count], cases[i % count][0]);
        check(buffer_text(&line), cases[i % count][1]);
    }
    buffer_release(&line);
}

static void slurmctld_tells_of_jobs(void **unused)
{
    static const char *const cases[][2] = {
        { "_slurm_rpc_submit_batch_job: JobId=7 InitPrio=1 usec=3", "job.submit 7 state=PENDING\n" },
        { "_slurm_rpc_submit_batch_job: JobId=7 SLUID=s8 InitPrio=1 usec=3", "job.submit 7 state=PENDING\n" },
        { "sched: _slurm_rpc_allocate_resources JobId=7 NodeList=(null) usec=1",
          "job.submit 7 state=PENDING\n" },
        { "sched: _slurm_rpc_allocate_resources JobId=7 NodeList=n1 usec=1",
          "job.start 7 state=RUNNING nodes=n1\n" },
        { "sched: Allocate JobId=5_1(7) NodeList=n[1-2] #CPUs=2 Partition=main",
          "job.start 7 state=RUNNING nodes=n[1-2] partition=main array_id=5_1\n" },
        { "sched/backfill: _start_job: Started JobId=6+1(7) in gpu on g1",
          "job.start 7 state=RUNNING partition=gpu nodes=g1 het_id=6+1\n" },
        { "backfill: Started JobId=7 in gpu on g1", "job.start 7 state=RUNNING partition=gpu nodes=g1\n" },
        { "_job_complete: JobId=7 WEXITSTATUS 0", "job.end 7 state=COMPLETED exit_code=0\n" },
        { "_job_complete: JobId=7 WEXITSTATUS 10", "job.end 7 state=FAILED exit_code=10\n" },
        { "_job_complete: JobId=7 WTERMSIG 9", "job.end 7 state=FAILED signal=9\n" },
        { "_job_complete: JobId=7 WTERMSIG 126", "- 7\n" },
        { "_job_complete: JobId=7 cancelled by interactive user", "job.end 7 state=CANCELLED\n" },
        { "_job_complete: JobId=7 OOM failure", "job.end 7 state=OUT_OF_MEMORY\n" },
        { "_job_complete: JobId=5_1(7) done", "- 7\n" },
        { "Time limit exhausted for JobId=7", "job.end 7 state=TIMEOUT\n" },
        { "Killing JobId=7 on failed node n2", "job.end 7 state=NODE_FAIL failed_node=n2\n" },
        { "requeue job JobId=7 due to failure of node n2", "job.requeue 7 state=NODE_FAIL failed_node=n2\n" },
        { "preempted JobId=7 has been requeued to reclaim resources for JobId=8",
          "job.requeue 7 state=PREEMPTED\n" },
        { "Requeuing JobId=7", "job.requeue 7 state=REQUEUED\n" },
        { "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=7 uid 500",
          "job.update 7 state=CANCELLED cancel_uid=500\n" },
        { "sched: _update_job: setting name to Time limit exhausted for JobId=1 for JobId=7", "- 7\n" },
        { "lua: Time limit exhausted for JobId=1", "- 1\n" },
    };

    (void)unused;
    check_slurmctld(cases, ARRAY_SIZE(cases));
}

static void slurmctld_tells_of_nodes_and_reservations(void **unused)
{
    static const char *const cases[][2] = {
        { "drain_nodes: node n2 state set to DRAIN",
          "node.scheduler - nodes=n2 state=drain scheduler_state=DRAIN\n" },
        { "update_node: node n2 state set to NOVEL",
          "node.scheduler - nodes=n2 state=suspect scheduler_state=NOVEL\n" },
        { "error: Nodes n[1-2] not responding, setting DOWN",
          "node.scheduler - nodes=n[1-2] state=down scheduler_state=DOWN reason=Not responding\n" },
        { "error: Nodes n1 not responding",
          "node.scheduler - nodes=n1 state=suspect scheduler_state=NOT_RESPONDING reason=Not responding "
          "only_if=up\n" },
        { "Node n1 now responding",
          "node.scheduler - nodes=n1 state=up scheduler_state=RESPONDING only_if=suspect\n" },
        { "sched: Created reservation=m users=ada accounts=(null) nodes=n[2-3] start=2026-12-24T11:00:00 "
          "end=2026-12-24T12:00:00 comment='a nodes=n9'",
          "reservation.start - reservation=m start=2026-12-24T11:00:00Z end=2026-12-24T12:00:00Z "
          "nodes=n[2-3] "
          "users=ada\n" },
        { "sched: Updated reservation=m comment='a nodes=n9'", "reservation.update - reservation=m\n" },
        { "_slurm_rpc_delete_reservation complete for m usec=37", "reservation.end - reservation=m\n" },
    };

    (void)unused;
    check_slurmctld(cases, ARRAY_SIZE(cases));
}

static void a_reason_goes_with_the_next_state_of_its_node(void **unused)
{
    (void)unused;
    check(STAMP "update_node: node n2 reason set to: bad dimm slot=3\n" STAMP
                "update_node: node n2 state set to DOWN\n" STAMP
                "update_node: node n2 state set to IDLE\n" STAMP
                "update_node: node n2 reason set to: fan\n" STAMP "update_node: node n3 state set to DOWN\n",
          "node.scheduler - nodes=n2 reason=bad dimm slot=3\n"
          "node.scheduler - nodes=n2 state=down scheduler_state=DOWN reason=bad dimm slot=3\n"
          "node.scheduler - nodes=n2 state=up scheduler_state=IDLE\n"
          "node.scheduler - nodes=n2 reason=fan\n"
          "node.scheduler - nodes=n3 state=down scheduler_state=DOWN\n");
}

static void sacct_rows_follow_their_header(void **unused)
{
    (void)unused;
    check(
        "State|JobID|End|Start|ExitCode|NodeList|JobIDRaw\n"
        "CANCELLED by 500|5_1|1798106700|None|0:15|None assigned|7\n"
        "RUNNING|6+1.batch|Unknown|2026-12-24T10:00:00|0:0|n1|8.batch\n"
        "PENDING|5_[2-9%4]|Unknown|Unknown|0:0|None assigned|5\n"
        "NOVEL|9|2026-12-24T10:05:00|Unknown|1:0|n1|9\n"
        "sacct: error: gone\n"
        "JobID|Start|Elapsed|State|\n"
        "5_2.0|2026-12-24T10:00:00|1-00:00:01|FAILED|\n",
        "job.end 7 array_id=5_1 state=CANCELLED cancel_uid=500 exit_code=0 signal=15 "
        "end=2026-12-24T10:05:00Z\n"
        "job.start 8 nodes=n1 het_id=6+1 step=batch state=RUNNING start=2026-12-24T10:00:00Z\n"
        "job.submit 5 state=PENDING\n"
        "job.end 9 nodes=n1 state=NOVEL exit_code=1 end=2026-12-24T10:05:00Z\n"
        "?- -\n"
        "job.end 5_2 array_id=5_2 step=0 state=FAILED start=2026-12-24T10:00:00Z end=2026-12-25T10:00:01Z\n");
}

static void a_bar_in_a_text_moves_no_other_column(void **unused)
{
    (void)unused;
    check("JobID|JobName|State|User\n7|a|COMPLETED|root|FAILED|ada\n",
          "job.end 7 name=a|COMPLETED|root user=ada state=FAILED\n");
    check("JobID|JobName|State|Constraints|User\n7|a|b|FAILED|x|y|ada\n7|a|COMPLETED|FAILED||ada\n",
          "job.end 7 name=a|b user=ada state=FAILED\njob.update 7 user=ada\n");
    check("JobID|State\n7|FAILED|x\n7\n", "?- -\n?- -\n");
}

static void spaces_and_a_moved_last_bar_change_nothing(void **unused)
{
    (void)unused;
    check("State | JobID| \nFAILED | 7| \n", "job.end 7 state=FAILED\n");
    check("State||JobID\nFAILED||7\n", "job.end 7 state=FAILED\n");
    check(STAMP "update_node: node n2 reason set to: fan \n", "node.scheduler - nodes=n2 reason=fan\n");
}

static void a_row_with_an_unreadable_time_does_not_fit(void **unused)
{
    (void)unused;
    check("JobID|End\n7|01/02/2026 10:00\n7|Ystday 10:00\n7|46012.4\n7|1970-01-01T01:00:00\n",
          "?- -\n?- -\n?- -\njob.update 7\n");
}

static void columns_stand_in_for_a_header(void **unused)
{
    struct line_settings settings = { .columns = "jobid, JobName%30,Other,account" };

    (void)unused;
    check_as(settings, add_event_text, "7|a|x|\n8|a|b|x|\n", "job.update 7 name=a\njob.update 8 name=a|b\n");
    check_as(settings, add_event_text, "7|a|x|bio|\n8|a|b|x||\n",
             "job.update 7 name=a account=bio\njob.update 8 name=a|b\n");
}

static void bad_columns_are_refused(void **unused)
{
    static const char *const cases[][3] = {
        { NULL, "user,state", "bad columns 'user,state': JobID or JobIDRaw must be among them" },
        { NULL, "jobid,,state", "bad columns 'jobid,,state': each needs a name, with commas between them" },
        { "pbs", "jobid", "columns are for the format sacct, not pbs" },
    };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_null(line_parser_create(
            &(struct line_settings){ .format = cases[i][0], .columns = cases[i][1] }, &err));
        assert_string_equal(err.text, cases[i][2]);
    }
}

static void a_header_holds_for_later_parts(void **unused)
{
    struct buffer state = { 0 }, out = { 0 };

    (void)unused;
    read_part((struct line_settings){ 0 }, span_of("User|JobID|\n"), &state, add_event_text, &out);
    read_part((struct line_settings){ 0 }, span_of("ada|7|\n"), &state, add_event_text, &out);
    assert_string_equal(buffer_text(&out), "job.update 7 user=ada\n");

    struct line_parser *parser = line_parser_create(&(struct line_settings){ 0 }, NULL);
    assert_int_equal(line_parser_restore(parser, "sacct_0_0_0_0_1dz", NULL), -1);
    line_parser_destroy(parser);
    buffer_release(&state);
    buffer_release(&out);
}

static void jobcomp_is_read_from_both_ends(void **unused)
{
    (void)unused;
    check(JOBCOMP_HEAD
          "a b=c JobState=COMPLETED NodeList=n9" JOBCOMP_RUN("FAILED", "n[1-2]") " ExitCode=0:0" JOBCOMP_TAIL,
          "job.end 7 user=ada uid=500 name=a b=c JobState=COMPLETED NodeList=n9" JOBCOMP_FAILED);
    check(JOBCOMP_HEAD "a" JOBCOMP_RUN("PENDING", "(null)"),
          "job.requeue 7 user=ada uid=500 name=a state=REQUEUED partition=main start=2026-12-24T10:00:00Z "
          "end=2026-12-24T10:05:00Z\n");
    /* Either run may be the forged one. */
    check(JOBCOMP_HEAD "a" JOBCOMP_RUN("COMPLETED", "n9") JOBCOMP_RUN("FAILED", "n1") JOBCOMP_TAIL,
          "job.end 7 user=ada uid=500 " JOBCOMP_END);
}

static void pbs_outcomes_get_slurms_words(void **unused)
{
    (void)unused;
    check("12/24/2026 10:00:00;S;7[2].srv;user=ada account=\"a b\" start=1798106400 "
          "exec_host=n2/0*4+n1/0-3+n2/1\n"
          "12/24/2026 10:05:00;E;7;user=ada Exit_status=271\n"
          "12/24/2026 10:05:00;E;7;user=ada Exit_status=-29\n"
          "12/24/2026 10:05:00;E;7;user=ada Exit_status=-11 Resource_List.walltime=05:00 "
          "resources_used.walltime=00:05:09\n"
          "12/24/2026 10:05:00;E;7;user=ada account=x user=root Exit_status=0 Exit_status=1\n"
          "12/24/2026 10:05:00;D;7;requestor=ada@login1\n"
          "12/24/2026 10:05:00;B;R8.srv;start=1798106400 end=1798106700 nodes=(n1:ncpus=1)+(n2:ncpus=1)\n"
          "12/24/2026 10:05:00;L;license;floating license hour:0\n",
          "job.start 7[2] cluster=srv user=ada account=a b nodes=n[1-2] exec_host=n2 state=RUNNING "
          "start=2026-12-24T10:00:00Z\n"
          "job.end 7 user=ada state=CANCELLED exit_code=271 signal=15 end=2026-12-24T10:05:00Z\n"
          "job.end 7 user=ada state=TIMEOUT exit_code=-29 end=2026-12-24T10:05:00Z\n"
          "job.end 7 user=ada state=TIMEOUT exit_code=-11 end=2026-12-24T10:05:00Z\n"
          "job.end 7 user=ada account=x end=2026-12-24T10:05:00Z\n"
          "job.end 7 state=CANCELLED end=2026-12-24T10:05:00Z\n"
          "reservation.start - cluster=srv reservation=R8 nodes=n[1-2] start=2026-12-24T10:00:00Z "
          "end=2026-12-24T10:05:00Z\n"
          "- -\n");
}

#define APRUN_START(command, list)                                                                           \
    ALPS("aprun")                                                                                            \
    "apid=7, Starting, user=500, batch_id=8.sdb, cmd_line=\"" command "\", num_nodes=4, node_list=" list     \
    ", cwd=\"/\""
#define APRUN_FIELDS "7 apid=7 batch_id=8.sdb user=500 uid=500 exec_host=login1 "
#define APRUN_STARTED "job.start " APRUN_FIELDS "state=RUNNING start=2016-07-10T00:00:00Z"

static void alps_applications_are_jobs(void **unused)
{
    (void)unused;
    check(APRUN_START("a.out node_list=9", "3-5,12"), APRUN_STARTED " nodes=nid[00003-00005,00012]\n");
    check(APRUN_START("a.out", "12"), APRUN_STARTED " nodes=nid00012\n");
    check(APRUN_START("a.out", "1-2-3"), APRUN_STARTED "\n");
    check(APRUN_START("a.out\", num_nodes=1, node_list=9, cwd=\"", "12"), APRUN_STARTED "\n");
    check(ALPS("apsys") "apid=7, Finishing, user=500, batch_id=8.sdb, exit_code=0, exitcode_array=0, "
                        "exitsignal_array=0:9",
          "job.end " APRUN_FIELDS "end=2016-07-10T00:00:00Z state=FAILED exit_code=0 signal=9\n");
}

static void apsched_tells_of_reservations_and_claims(void **unused)
{
    (void)unused;
    check("2014-01-27 00:01:19: Bound apid 0 resId 4072 pagg 0x1f batchId '1179908'\n"
          "2014-01-27 00:01:20: Placed apid 7 resId 4072 pagg 0x1f uid 500 cmd0 'a nids: 9 uid 0' nids: "
          "3-5,12\n"
          "2014-01-27T00:01:21+01:00 Released apid 7 resId 4072 pagg 0x1f claim\n"
          "2014-01-27 00:01:22: something else\n"
          "2014-01-27 00:01:23: Canceled apid 6 resId 4072 pagg 0x1f\n",
          "reservation.start - reservation=4072 batch_id=1179908\n"
          "reservation.claim 7 reservation=4072 apid=7 uid=500 nodes=nid[00003-00005,00012]\n"
          "reservation.release 7 reservation=4072 apid=7\n"
          "- -\n"
          "reservation.end - reservation=4072\n");
    check(ALPS("apsched") "Released apid 7 claim", "reservation.release 7 apid=7\n");
}

#define HSS "2017-05-16 07:17:12|2017-05-16 07:17:12|0x40008063 - "

static void hss_events_give_the_hardware_opinion(void **unused)
{
    (void)unused;
    check(HSS "ec_node_failed|src=:1:s0|::c4-2c0s2n0 ::c4-2c0s2n1 ::c4-2c0s3\n" HSS
              "ec_node_available|src=:1:s0|::c4-2c0s2n0\n" HSS "ec_node_novel|src=:1:s0|::c4-2c0s2n0\n" HSS
              "ec_heartbeat_stop|src=:1:s0|::c4-2c0s3\n" HSS "ec_boot|src=:1:s0|::c4-2c0s2n0\n",
          "node.hardware - nodes=c4-2c0s2n[0-1] state=down reason=node failed event=ec_node_failed "
          "failure=true\n"
          "node.hardware - nodes=c4-2c0s2n0 state=up event=ec_node_available\n"
          "node.hardware - nodes=c4-2c0s2n0 event=ec_node_novel\n"
          "- -\n"
          "- -\n");
    check(ALPS("xtconsumer") HSS
          "ec_heartbeat_stop|src=:1:s0|::c4-2c0s2n0\n" ALPS("sshd") "Invalid user " HSS
                                                                    "ec_node_failed|src=:1:s0|::c4-2c0s2n0\n",
          "node.hardware - nodes=c4-2c0s2n0 state=suspect reason=heartbeat stopped event=ec_heartbeat_stop "
          "failure=true\n- -\n");
}

static void add_outline(struct buffer *out, const struct record *record)
{
    struct record shown = *record;

    shown.fields = span_of(record_source_name(record->source));
    add_record_text(out, &shown);
}

static void each_format_is_detected_and_read_in_the_zone(void **unused)
{
    static const char *const cases[][2] = {
        { STAMP "error: no state file",
          "2026-12-24T08:00:00.500000|27||slurmctld|||scheduler|error: no state file" },
        { STAMP "[7.batch] done", "2026-12-24T08:00:00.500000|30||slurmstepd|||scheduler|[7.batch] done" },
        { "JobID|Submit\n7|2026-12-24T10:00:00",
          "2026-12-24T08:00:00|30||sacct|||scheduler|7|2026-12-24T10:00:00" },
        { JOBCOMP_HEAD JOBCOMP_RUN("FAILED", "n1"),
          "2026-12-24T08:05:00|30||jobcomp|||scheduler|" JOBCOMP_HEAD JOBCOMP_RUN("FAILED", "n1") },
        { "12/24/2026 10:00:00;Q;7;queue=a", "2026-12-24T08:00:00|30||pbs_server|||scheduler|Q;7;queue=a" },
        { ALPS("apsys") "x", "2016-07-10T00:00:00|150|login1|apsys|20|p0|scheduler|x" },
        { "2015-04-24 08:15:33 | HWERR[c0-0c1s8n0][1]",
          "2015-04-24T06:15:33|28|c0-0c1s8n0|hwerr|||hardware|HWERR[c0-0c1s8n0][1]" },
        { HSS "ec_x|s|::c0-0c1s8n0",
          "2017-05-16T05:17:12|30|c0-0c1s8n0|hss|||hardware|0x40008063 - ec_x|s|::c0-0c1s8n0" },
    };
    struct zone *zone = zone_open("+02:00", NULL);

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        check_as((struct line_settings){ .zone = zone }, add_outline, cases[i][0], cases[i][1]);
    zone_close(zone);
}

static void add_random_text(uint64_t *seed, struct buffer *out)
{
    static const char run[] = JOBCOMP_RUN("COMPLETED", "n9"), tail[] = JOBCOMP_TAIL;
    static const char *const pieces[] = { "|",
                                          "|",
                                          " ",
                                          "x",
                                          "COMPLETED",
                                          "0:0",
                                          "9",
                                          "2026-01-01T00:00:00",
                                          " JobState=COMPLETED",
                                          " ExitCode=0:0",
                                          " Cluster=c9",
                                          run,
                                          tail };

    for (size_t count = random_below(seed, 7); count > 0; count--)
        buffer_add_text(out, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
}

static size_t fields_checked;

static void check_unforged(struct buffer *out, const struct record *record)
{
    static const char *const truth[][2] = {
        { "state", "FAILED" }, { "nodes", "n1" },   { "exit_code", "3" },
        { "user", "ada" },     { "cluster", "c1" }, { "account", "bio" }
    };

    assert_span_is(record->job, "7");
    for (size_t i = 0; i < ARRAY_SIZE(truth); i++) {
        buffer_clear(out);
        if (!fields_get(record->fields, span_of(truth[i][0]), out))
            continue; /* it was in doubt */
        assert_string_equal(buffer_text(out), truth[i][1]);
        fields_checked++;
    }
}

static void no_text_of_a_user_forges_a_field(void **unused)
{
    static const char *const files[][3] = {
        { JOBCOMP_HEAD, JOBCOMP_RUN("FAILED", "n1"), JOBCOMP_TAIL },
        { "JobID|JobName|State|NodeList|ExitCode|User|WorkDir|Account\n7|", "|FAILED|n1|3:0|ada|", "|bio" },
    };
    struct buffer file = { 0 }, state = { 0 }, out = { 0 };
    uint64_t seed = 1;

    (void)unused;
    for (size_t round = 0; round < 4000; round++) {
        const char *const *parts = files[round % ARRAY_SIZE(files)];
        buffer_clear(&file);
        buffer_clear(&state);
        for (int i = 0; i < 2; i++) {
            buffer_add_text(&file, parts[i]);
            add_random_text(&seed, &file);
        }
        buffer_add_text(&file, parts[2]);
        read_part((struct line_settings){ 0 }, buffer_span(&file), &state, check_unforged, &out);
    }
    assert_in_range(fields_checked, 18000, 23000); /* of 24,000 */
    buffer_release(&file);
    buffer_release(&state);
    buffer_release(&out);
}

static void count_if_valid(struct buffer *out, const struct record *record)
{
    json_t *fields =
        json_loadb(record->fields.data, record->fields.len, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);

    assert_true(fields || !record->fields.len);
    json_decref(fields);
    buffer_add_char(out, '.');
}

static void a_damaged_line_is_still_one_valid_record(void **unused)
{
    static const char *const samples[][2] = {
        { "slurmctld", STAMP "sched: Allocate JobId=5_1(7) NodeList=n[1-2] #CPUs=2 Partition=main" },
        { "slurmctld", STAMP "sched: Created reservation=m users=ada start=2026-12-24T11:00:00 comment='a'" },
        { "sacct", "5_1.0|a|FAILED by 1|3:0|2026-12-24T10:00:00|x|1-00:00:00" },
        { "jobcomp", JOBCOMP_HEAD JOBCOMP_RUN("FAILED", "n1") JOBCOMP_TAIL },
        { "pbs",
          "12/24/2026 10:00:00;E;7.s;account=\"a b\" end=1798106400 exec_host=n2/0+n1/0 Exit_status=-1" },
        { "alps", APRUN_START("a.out", "3-5,12") },
        { "apsched", "2014-01-27 00:01:20: Placed apid 7 resId 4072 uid 500 cmd0 'a' nids: 3-5,12" },
        { "hwerr", "2015-04-24 08:15:33 | HWERR[c0-0c1s8n0][1]" },
        { "hss", HSS "ec_node_failed|src=:1:s0|::c4-2c0s2n0 ::c4-2c0s2n1" },
    };
    struct buffer noise = { 0 }, line = { 0 }, state = { 0 }, out = { 0 };
    uint64_t seed = 2;

    (void)unused;
    for (size_t round = 0; round < 18000; round++) {
        const char *const *sample = samples[round % ARRAY_SIZE(samples)];
        bool is_sacct = strcmp(sample[0], "sacct") == 0;
        struct line_settings settings = {
            .format = sample[0],
            .columns = is_sacct ? "jobid,jobname,state,exitcode,start,comment,elapsed" : NULL
        };
        size_t len = strlen(sample[1]), cut = 1 + random_below(&seed, len);
        struct span damage = random_bytes(&seed, 6, &noise);
        buffer_clear(&line);
        buffer_clear(&state);
        buffer_add(&line, sample[1], cut);
        buffer_add_span(&line, take_until(&damage, '\n'));
        buffer_add_text(&line, sample[1] + cut + random_below(&seed, len - cut + 1));
        buffer_clear(&out);
        read_part(settings, buffer_span(&line), &state, count_if_valid, &out);
        assert_string_equal(buffer_text(&out) + (take_peek(buffer_span(&out)) == '?'), ".");
    }
    buffer_release(&noise);
    buffer_release(&line);
    buffer_release(&state);
    buffer_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slurmctld_tells_of_jobs),
        cmocka_unit_test(slurmctld_tells_of_nodes_and_reservations),
        cmocka_unit_test(a_reason_goes_with_the_next_state_of_its_node),
        cmocka_unit_test(sacct_rows_follow_their_header),
        cmocka_unit_test(a_bar_in_a_text_moves_no_other_column),
        cmocka_unit_test(spaces_and_a_moved_last_bar_change_nothing),
        cmocka_unit_test(a_row_with_an_unreadable_time_does_not_fit),
        cmocka_unit_test(columns_stand_in_for_a_header),
        cmocka_unit_test(bad_columns_are_refused),
        cmocka_unit_test(a_header_holds_for_later_parts),
        cmocka_unit_test(jobcomp_is_read_from_both_ends),
        cmocka_unit_test(pbs_outcomes_get_slurms_words),
        cmocka_unit_test(alps_applications_are_jobs),
        cmocka_unit_test(apsched_tells_of_reservations_and_claims),
        cmocka_unit_test(hss_events_give_the_hardware_opinion),
        cmocka_unit_test(each_format_is_detected_and_read_in_the_zone),
        cmocka_unit_test(no_text_of_a_user_forges_a_field),
        cmocka_unit_test(a_damaged_line_is_still_one_valid_record),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
