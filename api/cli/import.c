/* import.c - cms import: adding log files as history. */
#include "cli/command.h"
#include "cli/session.h"
#include "common/line_reader.h"
#include "common/text.h"
#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_WIDTH = 32
};

enum {
    OPTION_FORMAT = OPTION_FIRST,
    OPTION_COLUMNS,
    OPTION_YEAR,
    OPTION_TZ,
    OPTION_TIMEOUT
};

/* The first ones are the API's parameters of the same names. */
static const struct option options[] = {
    { "format", required_argument, NULL, OPTION_FORMAT },
    { "columns", required_argument, NULL, OPTION_COLUMNS },
    { "year", required_argument, NULL, OPTION_YEAR },
    { "tz", required_argument, NULL, OPTION_TZ },
    { "host", required_argument, NULL, 'w' },
    { "timeout", required_argument, NULL, OPTION_TIMEOUT },
    { 0 },
};

enum {
    PARAMETERS = 5
};

static const struct command_syntax syntax = {
    .help = "Usage: cms import [OPTION]... FILE...\n"
            "Add log files as history. A FILE may be gzipped; - is standard input.\n\n"
            "      --format F     syslog, console, dmesg, journal, export, sacct, jobcomp, slurmctld,\n"
            "                     slurmd, pbs, alps, apsched, hwerr or hss; detected by default\n"
            "      --columns A,B  of sacct -P output that has no header\n"
            "      --year Y       of stamps that have none\n"
            "      --tz ZONE      of stamps that have no offset; the local one by default\n"
            "  -w, --host HOST    of lines that name none\n"
            "      --timeout AGE  fail after waiting this long for the manager\n\n"
            "Examples:\n"
            "  cms import /var/log/messages /var/log/messages-*.gz\n"
            "  ssh nid00017 journalctl -o json | cms import -\n",
    .options = options,
    .once = "format columns year tz host",
};

struct import {
    const char *parameters[PARAMETERS];
    bool shows_progress;
    uint64_t accepted, unparsed, cut;
    int files;
    char format[16];      /* that all files had, or "mixed" */
    struct buffer cursor; /* of the last part */
    bool has_events;
};

struct file {
    const char *name;
    off_t size; /* 0 if unknown */
    struct cms_import *import;
    struct line_reader reader;
    struct buffer part;
    uint64_t lines_read, lines_stored;
    bool in_doubt; /* whether the part that failed was stored */
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* A pipe is not opened yet: closing it again would end its writer. */
static bool can_read(const char *path)
{
    struct stat about;

    if (is_standard_input(path))
        return true;
    if (stat(path, &about) == 0 && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0) {
        if (!S_ISDIR(about.st_mode))
            return true;
        errno = EISDIR;
    }
    command_warn("%s: %m", path);
    return false;
}

static void show_progress(const struct import *import, const struct file *file)
{
    struct buffer line = { 0 };
    uint64_t position = source_position(file->reader.source);

    if (!import->shows_progress)
        return;
    text_add_printable(&line, text_cut(span_of(basename(file->name)), NAME_WIDTH));
    buffer_add_text(&line, ": ");
    if (file->size > 0 && position <= (uint64_t)file->size)
        buffer_printf(&line, "%d%%, ", (int)(100.0 * (double)position / (double)file->size));
    units_add_size(&line, position);
    buffer_add_text(&line, ", ");
    units_add_count(&line, file->lines_stored);
    fprintf(stderr, "\r%s lines\033[K", buffer_text(&line));
    buffer_release(&line);
}

static void note_answer(struct import *import, struct cms_row *answer)
{
    const char *format = cms_row_text(answer, "format");

    import->accepted += (uint64_t)cms_row_number(answer, "accepted");
    import->unparsed += (uint64_t)cms_row_number(answer, "unparsed");
    import->has_events |= cms_row_number(answer, "events") > 0;
    if (cms_row_text(answer, "cursor")) {
        buffer_clear(&import->cursor);
        buffer_add_text(&import->cursor, cms_row_text(answer, "cursor"));
    }
    if (format && cms_row_number(answer, "accepted"))
        snprintf(import->format, sizeof(import->format), "%s",
                 import->format[0] && strcmp(import->format, format) != 0 ? "mixed" : format);
}

static int send_part(struct import *import, struct file *file, struct cms_error *err)
{
    if (file->part.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    struct cms_row *answer =
        cms_import_send(file->import, buffer_data(&file->part), buffer_len(&file->part), err);
    if (!answer) {
        file->in_doubt = errno == ETIMEDOUT;
        return -1;
    }
    note_answer(import, answer);
    file->lines_stored = file->lines_read;
    buffer_clear(&file->part);
    show_progress(import, file);
    return 0;
}

static int send_lines(struct import *import, struct file *file, struct cms_error *err)
{
    struct cms_error read_failure;
    struct span line;
    int more;

    while ((more = line_reader_next(&file->reader, &line, &read_failure)) > 0) {
        buffer_add_span(&file->part, line);
        buffer_add_char(&file->part, '\n');
        file->lines_read++;
        if (buffer_len(&file->part) >= IMPORT_PART_SIZE && send_part(import, file, err) < 0)
            return -1;
    }
    /* Even for an empty file, the manager checks the options and shows that it is there. */
    if ((buffer_len(&file->part) || (more == 0 && !file->lines_read)) && send_part(import, file, err) < 0)
        return -1;
    return more < 0 ? cms_error_set(err, EIO, "%s", read_failure.text) : 0;
}

static int prepare(const struct import *import, struct cms *cms, struct file *file, int fd,
                   struct cms_error *err)
{
    struct stat about;

    if (fd < 0 || fstat(fd, &about) < 0)
        return cms_error_set(err, errno, "%m");
    file->size = S_ISREG(about.st_mode) ? about.st_size : 0;
    file->reader = (struct line_reader){ .source = source_create(fd, true, err),
                                         .max_len = IMPORT_LINE_MAX,
                                         .allows_cr = true };
    if (!file->reader.source || !(file->import = cms_import_open(cms, err)))
        return -1;
    for (int i = 0; i < PARAMETERS; i++)
        if (import->parameters[i] &&
            cms_import_set(file->import, options[i].name, import->parameters[i], err) < 0)
            return -1;
    return 0;
}

static void report_failure(const struct file *file, const struct cms_error *cause)
{
    struct buffer stored = { 0 };

    if (file->lines_stored) {
        buffer_add_text(&stored, "its first ");
        units_add_count(&stored, file->lines_stored);
        buffer_add_text(&stored, file->lines_stored == 1 ? " line was stored" : " lines were stored");
    } else {
        buffer_add_text(&stored,
                        file->in_doubt ? "none of it is known to be stored" : "none of it was stored");
    }
    if (file->in_doubt) {
        buffer_add_text(&stored, ", and lines up to ");
        units_add_count(&stored, file->lines_read);
        buffer_add_text(&stored, " may be");
    }
    command_warn("%s: %s; %s", file->name, cause->text, buffer_text(&stored));
    buffer_release(&stored);
}

static int import_file(struct import *import, struct cms *cms, const char *path)
{
    struct file file = { .name = is_standard_input(path) ? "standard input" : path };
    int fd = is_standard_input(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct cms_error err;
    int result = prepare(import, cms, &file, fd, &err) < 0 ? -1 : send_lines(import, &file, &err);

    if (import->shows_progress)
        fputs("\r\033[K", stderr);
    if (result < 0)
        report_failure(&file, &err);
    import->files += result == 0;
    import->cut += file.reader.cut_lines;
    cms_import_close(file.import);
    line_reader_release(&file.reader);
    buffer_release(&file.part);
    if (fd >= 0)
        close(fd);
    return result;
}

static void add_remark(struct buffer *out, uint64_t count, const char *remark)
{
    if (count) {
        buffer_add_text(out, "; ");
        units_add_count(out, count);
        buffer_add_text(out, remark);
    }
}

static void show_summary(const struct import *import)
{
    struct buffer line = { 0 };

    units_add_count(&line, import->accepted);
    buffer_printf(&line, " record%s from %d file%s", import->accepted == 1 ? "" : "s", import->files,
                  import->files == 1 ? "" : "s");
    if (import->format[0])
        buffer_printf(&line, " (%s)", import->format);
    add_remark(&line, import->unparsed, " did not fit the format, and kept the whole line");
    add_remark(&line, import->cut, " cut for length");
    command_warn("%s", buffer_text(&line));
    buffer_release(&line);
}

/* So that cms jobs, run straight after us, sees what the files told. */
static void await_events(struct import *import, struct cms *cms)
{
    struct cms_error err;

    if (import->has_events && buffer_len(&import->cursor) &&
        cms_sync(cms, buffer_text(&import->cursor), &err) < 0)
        command_warn("warning: the records are stored, but jobs and nodes do not show them yet: %s",
                     err.text);
    buffer_release(&import->cursor);
}

static int run(struct import *import, int count, char **paths)
{
    struct cms *cms = session_open();

    if (!cms)
        return EXIT_TROUBLE;
    import->shows_progress = isatty(STDERR_FILENO) && !span_is(span_of(getenv("TERM")), "dumb");
    while (import->files < count && import_file(import, cms, paths[import->files]) == 0)
        continue;
    await_events(import, cms);
    cms_close(cms);
    if (import->files == count) {
        show_summary(import);
        return EXIT_DONE;
    }
    if (count > 1)
        command_warn("stopped at file %d of %d: those before it are stored, and those after it are not",
                     import->files + 1, count);
    return EXIT_TROUBLE;
}

int command_import(int argc, char **argv)
{
    struct import import = { 0 };
    bool readable = true;
    int code;

    while ((code = command_next_option(argc, argv, &syntax)) != -1) {
        if (code == OPTION_TIMEOUT)
            session_take_timeout();
        for (int i = 0; i < PARAMETERS; i++)
            if (options[i].val == code)
                import.parameters[i] = code == 'w' ? command_host() : optarg;
    }
    if (optind == argc)
        return command_misuse("name a FILE, or - for standard input");
    for (int i = optind; i < argc; i++)
        readable &= can_read(argv[i]);
    return readable ? run(&import, argc - optind, argv + optind) : command_fail("nothing was imported");
}
