/* client.c - a program as a user of libcms would write it. The argument names what it does. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cms/cms.h>

enum {
    THREADS = 4,
    LINES = 2000,
    CHILDREN = 20
};

static struct cms *cms;
static _Thread_local struct cms_error err;

static void check(int ok)
{
    if (!ok) {
        fprintf(stderr, "client: %s (%s)\n", err.text, strerror(errno));
        exit(2);
    }
}

static void log_one(void)
{
    check(cms_log(cms, LOG_LOCAL0 | LOG_ERR, "epilog", "scratch not clean", &err) == 0);
    check(cms_flush(cms, &err) == 0);
    printf("%d\n", (int)getpid());
}

static void *log_lines(void *program)
{
    char message[16];

    for (int i = 1; i <= LINES; i++) {
        snprintf(message, sizeof(message), "%d", i);
        check(cms_log(cms, LOG_INFO, program, message, &err) == 0);
        check(i % 500 != 0 || cms_flush(cms, &err) == 0);
    }
    return NULL;
}

static void log_from_threads(void)
{
    static char programs[THREADS][16] = { "thread0", "thread1", "thread2", "thread3" };
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        check(pthread_create(&threads[i], NULL, log_lines, programs[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Forks with records in the buffer, while another thread is inside the library. */
static void log_from_children(void)
{
    pthread_t thread;
    int status;

    check(pthread_create(&thread, NULL, log_lines, "busy") == 0);
    for (int i = 0; i < CHILDREN; i++) {
        check(cms_log(cms, LOG_INFO, "parent", "before a fork", &err) == 0);
        if (fork() == 0) {
            check(cms_log(cms, LOG_INFO, "child", "after a fork", &err) == 0);
            cms_close(cms);
            _exit(0);
        }
    }
    while (wait(&status) > 0)
        check(status == 0);
    pthread_join(thread, NULL);
}

/* A thread of the library that took the signal would end the process. */
static void take_own_signal(void)
{
    sigset_t signals;
    int number;

    log_one();
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGUSR1);
    check(cms_log(cms, LOG_INFO, NULL, "signalled", &err) == 0 && cms_flush(cms, &err) == 0);
    check(sigwait(&signals, &number) == 0);
}

static struct cms_query *query_for(const char *key, const char *value)
{
    struct cms_query *query = cms_query_create(&err);

    check(query && cms_query_add(query, key, value, &err) == 0);
    return query;
}

static void follow_then_search(void)
{
    struct cms_query *query = query_for("field", "rack=12");
    struct cms_record *record = cms_record_create(&err);
    struct cms_stream *stream = cms_tail(cms, query, NULL, &err);
    size_t len;

    check(record && stream && cms_record_set_field(record, "rack", "12", &err) == 0);
    while (!cms_stream_cursor(stream))
        check(cms_stream_next(stream, 10, &err) == CMS_TIMEOUT);
    check(cms_log_record(cms, record, "a\0\377", 3, 0, &err) == 0);
    for (int round = 0; round < 2; round++) {
        check(stream && cms_stream_next(stream, -1, &err) == CMS_ROW);
        const char *message = cms_row_message(cms_stream_row(stream), &len);
        fwrite(message, 1, len, stdout);
        puts(cms_row_text(cms_stream_row(stream), "fields.rack"));
        cms_stream_close(stream);
        stream = round == 0 ? cms_search(cms, query, &err) : NULL;
    }
    cms_record_destroy(record);
    cms_query_destroy(query);
}

static void list_inherited(void)
{
    struct cms_stream *stream = cms_tail(cms, NULL, NULL, &err);

    log_one();
    check(stream && cms_stream_next(stream, -1, &err) == CMS_ROW);
    execlp("ls", "ls", "-l", "/proc/self/fd", NULL);
    check(0);
}

static void change_and_watch(struct cms_change *change)
{
    struct cms_stream *watch = cms_watch(cms, NULL, NULL, &err);

    check(watch && cms_node_set_state(cms, "n2", CMS_NODE_DRAIN, "bad DIMM", &err) == 0);
    check(cms_stream_next(watch, -1, &err) == CMS_ROW);
    struct cms_row *row = cms_stream_row(watch);
    printf("watched %s %s: %s\n", cms_row_text(row, "name"), cms_row_text(row, "state"),
           cms_row_text(row, "reason"));
    cms_stream_close(watch);

    check(cms_change_set(change, "source", "agent", &err) == 0 &&
          cms_change_set(change, "state", "up", &err) == 0 &&
          cms_change_set_attr(change, "rack", "12", &err) == 0);
    row = cms_node_set(change, "n[1-3]", &err);
    check(row && (row = cms_row_item(row, "overridden", 0)));
    printf("overridden %s by %s\n", cms_row_text(row, "nodes"), cms_row_text(row, "source"));
}

static void describe_node(const char *name)
{
    struct cms_query *query = query_for("nodes", name);
    struct cms_stream *stream = cms_nodes(cms, query, &err);
    int64_t counts[CMS_NODE_STATES];
    enum cms_node_state state;
    struct cms_row *opinion;
    const char *key, *value;

    check(cms_node_get_state(cms, name, &state, &err) == 0 &&
          cms_nodes_count(cms, NULL, counts, CMS_NODE_STATES, &err) == 0);
    printf("%s is %s; %d up, %d drain\nopinions", name, cms_node_state_name(state), (int)counts[CMS_NODE_UP],
           (int)counts[CMS_NODE_DRAIN]);
    check(stream && cms_stream_next(stream, -1, &err) == CMS_ROW);
    for (size_t i = 0; (opinion = cms_row_item(cms_stream_row(stream), "opinions", i)); i++)
        printf(" %s", cms_row_text(opinion, "source"));
    for (size_t i = 0; (key = cms_row_member(cms_stream_row(stream), "attrs", i, &value)); i++)
        printf("\n%s=%s\n", key, value);
    cms_stream_close(stream);
    cms_query_destroy(query);
}

static void use_state(void)
{
    static const char file[] = "name,aliases\nn1,gpu1\nn2,gpu2\nn3,gpu3\n";
    struct cms_change *change = cms_change_open(cms, &err);
    struct cms_row *answer = change ? cms_node_import(change, file, strlen(file), &err) : NULL;

    check(answer != NULL);
    printf("added %d\n", (int)cms_row_number(answer, "added"));
    change_and_watch(change);
    cms_change_close(change);
    describe_node("gpu2");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } actions[] = {
        { "log", log_one },
        { "threads", log_from_threads },
        { "fork", log_from_children },
        { "signal", take_own_signal },
        { "follow", follow_then_search },
        { "exec", list_inherited },
        { "state", use_state },
    };

    cms = cms_open(NULL, &err);
    check(cms && argc == 2);
    for (size_t i = 0; i < sizeof(actions) / sizeof(actions[0]); i++) {
        if (strcmp(argv[1], actions[i].name) == 0) {
            actions[i].run();
            cms_close(cms);
            return 0;
        }
    }
    return 2;
}
