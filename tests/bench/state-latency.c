/* state-latency - times the state calls of libcms, and prints a JSON object of milliseconds.
 *   state-latency CONFIG OTHER_CONFIG PID NODES
 * The first mirror of CONFIG has that pid, and OTHER_CONFIG names only its second. The nodes are nid00000 and
 * on, NODES of them, and all are up. Every answer is checked. */
#include "common/clock.h"
#include "common/span.h"
#include "common/units.h"

#include <signal.h>
#include <stdio.h>

#include <cms/cms.h>

enum {
    READ_RUNS = 1001,
    CHANGE_RUNS = 21,
    BULK_RUNS = 5,
    BULK_SHARE = 10, /* a tenth of the nodes */
    PATIENCE_MS = 30000
};

static struct cms *cms, *other;
static struct cms_stream *watch;
static struct cms_error err;
static pid_t first_mirror;
static int node_count;

static void check(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "state-latency: %s: %s\n", what, err.text);
        exit(EXIT_FAILURE);
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static double median_ms(void (*work)(int run), int runs)
{
    static int64_t times[READ_RUNS];

    for (int run = 0; run < runs; run++) {
        int64_t start = clock_steady();
        work(run);
        times[run] = clock_steady() - start;
    }
    qsort(times, (size_t)runs, sizeof(*times), compare_times);
    int64_t median = times[runs / 2];
    return (double)median / USEC_PER_MSEC;
}

static void count_nodes(int run)
{
    int64_t counts[CMS_NODE_STATES];

    (void)run;
    check(cms_nodes_count(cms, NULL, counts, CMS_NODE_STATES, &err) == 0 && counts[CMS_NODE_UP] == node_count,
          "counting");
}

static void read_node(int run)
{
    enum cms_node_state state;
    char name[32];

    snprintf(name, sizeof(name), "nid%05d", run * 7919 % node_count);
    check(cms_node_get_state(cms, name, &state, &err) == 0 && state == CMS_NODE_UP, name);
}

/* From before the change is sent, so the figure includes its commit. */
static void change_and_see(int run)
{
    char reason[32];

    snprintf(reason, sizeof(reason), "run %d", run);
    check(cms_node_set_state(cms, "nid00000", run % 2 ? CMS_NODE_DRAIN : CMS_NODE_DOWN, reason, &err) == 0,
          "changing");
    check(cms_stream_next(watch, PATIENCE_MS, &err) == CMS_ROW &&
              span_is(span_of(cms_row_text(cms_stream_row(watch), "reason")), reason),
          "watching the other mirror");
}

static void change_many(int run)
{
    struct cms_change *change = cms_change_open(cms, &err);
    char nodes[32];

    snprintf(nodes, sizeof(nodes), "nid[00000-%05d]", node_count / BULK_SHARE - 1);
    check(change && cms_change_set(change, "state", run % 2 ? "up" : "maint", &err) == 0, nodes);
    struct cms_row *answer = cms_node_set(change, nodes, &err);
    check(answer && cms_row_number(answer, "changed") == node_count / BULK_SHARE, nodes);
    cms_change_close(change);
}

/* A mirror that hangs is the slow case: one that died refuses the connection at once. */
static void read_past_hung_mirror(int run)
{
    enum cms_node_state state;

    (void)run;
    check(kill(first_mirror, SIGSTOP) == 0, "stopping the first mirror");
    int result = cms_node_get_state(cms, "nid00000", &state, &err);
    kill(first_mirror, SIGCONT);
    check(result == 0 && state == CMS_NODE_MAINT, "failing over");
}

int main(int argc, char **argv)
{
    int64_t pid = 0, nodes = 0;

    check(argc == 5 && units_parse_number(argv[3], 2, INT32_MAX, &pid, &err) == 0 &&
              units_parse_number(argv[4], BULK_SHARE, INT32_MAX, &nodes, &err) == 0,
          "usage: state-latency CONFIG OTHER_CONFIG PID NODES");
    first_mirror = (pid_t)pid;
    node_count = (int)nodes;
    cms = cms_open(argv[1], &err);
    other = cms_open(argv[2], &err);
    check(cms && other, "opening");
    printf("{\"state-count\":%.3f", median_ms(count_nodes, READ_RUNS));
    printf(",\"state-one\":%.3f", median_ms(read_node, READ_RUNS));
    watch = cms_watch(other, NULL, NULL, &err);
    check(watch != NULL, "watching");
    printf(",\"state-seen\":%.3f", median_ms(change_and_see, CHANGE_RUNS));
    cms_stream_close(watch);
    printf(",\"state-set\":%.3f", median_ms(change_many, BULK_RUNS));
    cms_close(cms);
    cms = cms_open(argv[1], &err); /* a new handle begins with the first mirror */
    check(cms != NULL, "opening");
    printf(",\"state-failover\":%.3f}\n", median_ms(read_past_hung_mirror, 1));
    cms_close(other);
    cms_close(cms);
    return 0;
}
