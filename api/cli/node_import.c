/* node_import.c - cms node import: adding a file's nodes to the inventory. */
#include "cli/command.h"
#include "cli/node.h"
#include "cli/session.h"
#include "cli/show_state.h"
#include "common/source.h"
#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    FILE_MAX = 256 << 20
};

static const struct option options[] = { { "timeout", required_argument, NULL, OPTION_FIRST }, { 0 } };

static const struct command_syntax syntax = {
    .help = "Usage: cms node import [OPTION]... FILE\n"
            "Add nodes to the inventory, or update those that it has. FILE is CSV with a header\n"
            "(name,cname,type,...), or the output of scontrol show node or xtdb2proc. It may be\n"
            "gzipped; - is standard input. A bad file changes nothing.\n\n"
            "      --timeout AGE  give up on a daemon that is silent for this long\n\n"
            "Example:\n"
            "  scontrol show node | cms node import -\n",
    .options = options,
};

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static int read_all(int fd, struct buffer *text, struct cms_error *err)
{
    struct source *source = source_create(fd, true, err);
    int more = source ? 1 : -1;

    while (more > 0 && buffer_len(text) <= FILE_MAX)
        more = source_read(source, text, err);
    source_destroy(source);
    if (more > 0)
        return cms_error_set(err, EFBIG, "over %d MiB is too much for a list of nodes", FILE_MAX >> 20);
    return text->failed ? cms_error_set(err, ENOMEM, "out of memory") : more;
}

int node_import_read(const char *path, struct buffer *text)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct cms_error err;

    if (fd < 0)
        return command_fail("%s: %m", name_of(path));
    int result = read_all(fd, text, &err);
    close(fd);
    return result < 0 ? command_fail("%s: %s", name_of(path), err.text) : EXIT_DONE;
}

static int show_answer(struct cms_row *answer)
{
    struct output output;

    output_open(&output, OUTPUT_DATA);
    buffer_add_text(&output.text, "Imported ");
    show_add_amount(&output.text, cms_row_number(answer, "nodes"), "node");
    show_value(&output, " from ", answer, "format");
    buffer_add_text(&output.text, ": ");
    units_add_count(&output.text, (uint64_t)cms_row_number(answer, "added"));
    buffer_add_text(&output.text, " new, ");
    units_add_count(&output.text, (uint64_t)cms_row_number(answer, "changed"));
    buffer_add_text(&output.text, " changed.");
    output_end_line(&output);
    return output_close(&output) < 0 ? EXIT_TROUBLE : EXIT_DONE;
}

int node_import_send(struct cms *cms, const char *path, struct span text)
{
    struct cms_error err;
    struct cms_change *change = cms_change_open(cms, &err);
    struct cms_row *answer = change ? cms_node_import(change, text.data, text.len, &err) : NULL;
    int status = answer ? show_answer(answer)
                        : command_fail("%s: %s%s", name_of(path), err.text,
                                       errno == EMSGSIZE ? "; import the file in parts" : "");

    cms_change_close(change);
    return status;
}

int command_node_import(int argc, char **argv)
{
    struct buffer text = { 0 };
    int status = EXIT_TROUBLE;

    while (command_next_option(argc, argv, &syntax) != -1)
        session_take_timeout();
    if (optind + 1 != argc)
        return command_misuse("name one FILE, or - for standard input");
    struct cms *cms = session_open();
    if (cms && node_import_read(argv[optind], &text) == EXIT_DONE)
        status = node_import_send(cms, argv[optind], buffer_span(&text));
    cms_close(cms);
    buffer_release(&text);
    return status;
}
