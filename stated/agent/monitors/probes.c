#include "stated/agent/monitors/probes.h"

#include "common/clock.h"
#include "common/decimal.h"
#include "common/take.h"
#include "server/memory.h"
#include "stated/agent/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_BYTES = 1 << 20
};

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

bool probe_read(struct buffer *text, const char *folder, const char *name)
{
    char path[PATH_MAX];

    buffer_clear(text);
    bool is_read = join(path, folder, name) && disk_read(AT_FDCWD, text, "%s", path) == 0;
    while (buffer_len(text) && ascii_is_space(buffer_data(text)[buffer_len(text) - 1]))
        buffer_truncate(text, buffer_len(text) - 1);
    return is_read;
}

bool probe_read_proc(struct probe *probe, struct buffer *text, const char *name)
{
    const char *proc = probe->settings->proc;

    if (probe_read(text, proc, name))
        return true;
    if (errno == ENOENT)
        sample_check(probe->sample, NULL, CHECK_ABSENT, "no %s/%s", proc, name);
    else
        sample_fail(probe->sample, "cannot read %s/%s: %s", proc, name, strerror(errno));
    return false;
}

double probe_number(const char *folder, const char *name)
{
    struct buffer text = { 0 };
    double number = NAN;

    if (probe_read(&text, folder, name)) {
        struct span rest = buffer_span(&text);
        decimal_take(&rest, &number);
    }
    buffer_release(&text);
    return number;
}

void probe_each(const char *folder, const char *name, const char *prefix, probe_visit_fn *visit,
                void *context)
{
    char parent[PATH_MAX], path[PATH_MAX];
    struct dirent **entries = NULL;
    int count = join(parent, folder, name) ? scandir(parent, &entries, NULL, versionsort) : 0;

    for (int i = 0; i < count; i++) {
        const char *entry = entries[i]->d_name;
        if (*entry != '.' && span_starts_with(span_of(entry), prefix) && join(path, parent, entry))
            visit(context, path, entry);
        free(entries[i]);
    }
    free(entries);
}

bool probe_was_healthy(struct probe *probe, const char *subject, bool is_healthy)
{
    if (is_healthy && probe->seen.count < SAMPLE_ITEMS_MAX)
        memory_intern(&probe->seen, span_of(subject));
    return is_healthy || string_table_find(&probe->seen, span_of(subject)) >= 0;
}

static size_t count_words(const char *const *words)
{
    size_t count = 0;

    while (words[count])
        count++;
    return count;
}

static const char **join_words(const char *const *first, const char *const *second)
{
    size_t first_count = count_words(first), second_count = count_words(second);
    const char **words = memory_alloc(first_count + second_count + 1, sizeof(*words));

    memcpy(words, first, first_count * sizeof(*words));
    memcpy(words + first_count, second, second_count * sizeof(*words));
    return words;
}

/* Tools then print the same numbers, words and dates on every node and day. */
static const char **plain_environment(void)
{
    const char **words = join_words((const char *[]){ "LC_ALL=C", "TZ=UTC", NULL }, (const char **)environ);
    size_t kept = 2;

    for (size_t i = kept; words[i]; i++)
        if (!span_starts_with(span_of(words[i]), "LC_ALL=") && !span_starts_with(span_of(words[i]), "TZ="))
            words[kept++] = words[i];
    words[kept] = NULL;
    return words;
}

bool probe_run(struct probe *probe, const char *const *arguments, struct subprocess_result *result)
{
    const struct monitor_settings *settings = probe->settings;
    const char **argv = join_words(settings->command.items,
                                   settings->arguments.count ? settings->arguments.items : arguments);
    bool is_plugin = !settings->type->tool;
    const char **environment = is_plugin ? NULL : plain_environment();
    const struct subprocess subprocess = { .argv = argv,
                                           .environment = environment,
                                           .timeout = probe->deadline - clock_steady(),
                                           .max_output = MAX_BYTES,
                                           .cancelled = probe->cancelled };
    struct cms_error err;

    int errnum = subprocess_run(&subprocess, result, &err) < 0 && result->exit_code < 0 ? errno : 0;
    if (errnum == ENOENT && access(argv[0], F_OK) < 0)
        sample_check(probe->sample, NULL, CHECK_ABSENT, "%s is not installed", argv[0]);
    else if (errnum)
        sample_fail(probe->sample, "%s", err.text);
    if (errnum == ETIMEDOUT && is_plugin)
        sample_check(probe->sample, NULL, CHECK_CRITICAL, "%s", err.text);
    free(argv);
    free(environment);
    return !errnum;
}

void probe_fail_with(struct probe *probe, struct subprocess_result *result)
{
    struct span text =
        span_trim(buffer_span(buffer_len(&result->errors) ? &result->errors : &result->output));
    struct span line = span_of("no output");

    take_line(&text, &line);
    sample_fail(probe->sample, "%s gave no usable answer (exit code %d): %.*s",
                probe->settings->command.items[0], result->exit_code, (int)line.len, line.data);
}

static bool is_word_char(char c)
{
    return !ascii_is_space(c);
}

struct span probe_take_word(struct span *rest)
{
    take_while(rest, ascii_is_space);
    return take_while(rest, is_word_char);
}

size_t probe_split(char *line, char **cells, size_t max)
{
    size_t count = 0;

    while (line && count < max) {
        char *cell = strsep(&line, count + 1 < max ? "|" : "");
        struct span trimmed = span_trim(span_of(cell));
        cell += trimmed.data - cell;
        cell[trimmed.len] = '\0';
        cells[count++] = cell;
    }
    return count;
}

char *probe_text(struct buffer *buffer)
{
    *(char *)memory_require(buffer_reserve(buffer, 1)) = '\0';
    struct span rest = buffer_span(buffer);
    take_bom(&rest);
    return buffer_data(buffer) + (buffer_len(buffer) - rest.len);
}
