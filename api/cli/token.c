/* token.c - cms token: making, listing and revoking bearer tokens. */
#include "cli/listing.h"
#include "common/nodeset.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPTION_ROLE = OPTION_AFTER_LISTING,
    OPTION_EXPIRES,
    OPTION_DIR
};

static const struct option create_options[] = {
    { "role", required_argument, NULL, OPTION_ROLE },
    { "expires", required_argument, NULL, OPTION_EXPIRES },
    { "dir", required_argument, NULL, OPTION_DIR },
    { "nodes", required_argument, NULL, 'w' },
    { 0 },
};

static const struct option choosing_options[] = { { "nodes", required_argument, NULL, 'w' }, { 0 } };

static const struct command_syntax create_syntax = {
    .help =
        "Usage: cms token create [OPTION]... NAME\n"
        "Make a token and print it. Only its digest is kept, so it cannot be shown again.\n\n"
        "      --role ROLE      reader, writer, operator, admin, relay or agent\n"
        "  -w, --nodes NODESET  an agent's token for each of these nodes, as lines of NODE TOKEN\n"
        "      --expires WHEN   after an age such as 90d, or at a time; by default never\n"
        "      --dir DIR        write DIR/NAME.token or DIR/NODE.token, for you alone to read\n" LISTING_HELP
        "\nExamples:\n"
        "  cms token create grafana --role reader --expires 90d\n"
        "  cms token create agents -w 'nid[00001-04096]' --dir tokens\n",
    .options = create_options,
    .once = "role expires",
    .more_options = listing_options,
};

static const struct command_syntax list_syntax = {
    .help = "Usage: cms token list [OPTION]... [NAME]\n"
            "List the tokens that cms token create made, without their secrets.\n\n"
            "  -w, --nodes NODESET  only those of these nodes\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms token list -w nid00017\n",
    .options = choosing_options,
    .more_options = listing_options,
};

static const struct command_syntax revoke_syntax = {
    .help = "Usage: cms token revoke [OPTION]... NAME\n"
            "Revoke the tokens of this name. Every daemon follows within seconds, and ends their tails.\n\n"
            "  -w, --nodes NODESET  only those of these nodes\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms token revoke agents -w nid00017\n",
    .options = choosing_options,
    .more_options = listing_options,
};

struct token_listing {
    struct listing listing; /* first: the callbacks get this */
    const char *dir;
    int dir_fd;
    bool has_failed;
    /* Neighbouring tokens that differ only in their nodes are shown as one. */
    struct buffer group; /* name, role and maker, each with a NUL after it */
    int64_t created, expires;
    bool is_expired;
    struct nodeset *nodes;
};

static int write_secret(int dir_fd, const char *file, const char *secret)
{
    unlinkat(dir_fd, file, 0); /* an old one may be open to others */
    int fd = openat(dir_fd, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    int result = dprintf(fd, "%s\n", secret);
    return close(fd) < 0 ? -1 : result;
}

/* A secret that cannot be saved is printed, or it would be lost. */
static void show_secret(struct listing *listing, struct cms_row *row, struct output *output)
{
    struct token_listing *tokens = (struct token_listing *)listing;
    const char *node = cms_row_text(row, "node"), *owner = node ? node : cms_row_text(row, "name");
    const char *secret = cms_row_text(row, "token");
    char file[NAME_MAX + 1];

    if (!owner || !secret)
        return;
    if (tokens->dir) {
        snprintf(file, sizeof(file), "%s.token", owner);
        if (strchr(file, '/') == NULL && write_secret(tokens->dir_fd, file, secret) >= 0)
            return;
        tokens->has_failed = true;
        command_warn("cannot write %s/%s: %m", tokens->dir, file);
    }
    if (node) {
        output_add(output, COLOUR_NONE, span_of(node));
        buffer_add_char(&output->text, ' ');
    }
    output_add(output, COLOUR_NONE, span_of(secret));
    output_end_line(output);
}

static void show_written(struct listing *listing, struct output *output)
{
    const struct token_listing *tokens = (struct token_listing *)listing;

    if (!tokens->dir || tokens->has_failed)
        return;
    buffer_printf(&output->text, "Wrote %zu token%s to ", listing->shown, listing->shown == 1 ? "" : "s");
    output_add(output, COLOUR_NONE, span_of(tokens->dir));
    output_end_line(output);
}

static void show_group(struct listing *listing, struct output *output)
{
    struct token_listing *tokens = (struct token_listing *)listing;
    struct table *table = &listing->table;
    const char *name = buffer_text(&tokens->group), *role = name + strlen(name) + 1;
    struct buffer folded = { 0 };

    table_add(table, COLOUR_BOLD, name);
    table_add(table, COLOUR_NONE, role);
    table_add_time(table, tokens->created);
    table_add(table, COLOUR_NONE, role + strlen(role) + 1);
    table_add_time(table, tokens->expires);
    table_add(table, tokens->is_expired ? COLOUR_RED : COLOUR_GREEN,
              tokens->is_expired ? "expired" : "valid");
    nodeset_fold(tokens->nodes, &folded);
    table_add(table, COLOUR_CYAN, buffer_text(&folded));
    table_end_row(table, output);
    buffer_release(&folded);
    buffer_release(&tokens->group);
    nodeset_destroy(tokens->nodes);
    tokens->nodes = NULL;
}

static void gather_row(struct listing *listing, struct cms_row *row, struct output *output)
{
    static const char *const keys[] = { "name", "role", "created_by" };
    struct token_listing *tokens = (struct token_listing *)listing;
    struct buffer group = { 0 };

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        buffer_add_span(&group, span_of(cms_row_text(row, keys[i])));
        buffer_add_char(&group, '\0');
    }
    if (tokens->nodes &&
        (!span_equal(buffer_span(&group), buffer_span(&tokens->group)) ||
         cms_row_time(row, "created") != tokens->created || cms_row_time(row, "expires") != tokens->expires))
        show_group(listing, output);
    if (group.failed || (!tokens->nodes && !(tokens->nodes = nodeset_create())) ||
        (cms_row_text(row, "node") &&
         nodeset_add_name(tokens->nodes, span_of(cms_row_text(row, "node"))) < 0))
        exit(command_fail("out of memory"));
    buffer_release(&tokens->group);
    tokens->group = group;
    tokens->created = cms_row_time(row, "created");
    tokens->expires = cms_row_time(row, "expires");
    tokens->is_expired = cms_row_text(row, "expired") != NULL;
}

static void skip_row(struct listing *listing, struct cms_row *row, struct output *output)
{
    (void)listing, (void)row, (void)output;
}

static void show_revoked(struct listing *listing, struct output *output)
{
    buffer_printf(&output->text, "Revoked %zu token%s.", listing->shown, listing->shown == 1 ? "" : "s");
    output_end_line(output);
}

/* Before any token is made. */
static int open_dir(struct token_listing *tokens)
{
    if (tokens->listing.json)
        return command_misuse("choose one of --dir and --json");
    if ((mkdir(tokens->dir, 0700) < 0 && errno != EEXIST) || access(tokens->dir, W_OK) < 0 ||
        (tokens->dir_fd = open(tokens->dir, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return command_fail("%s: %m", tokens->dir);
    return EXIT_DONE;
}

static int run(int argc, char **argv, const struct command_syntax *syntax, const struct listing_form *form)
{
    bool needs_name = syntax != &list_syntax;
    struct token_listing tokens = { .listing.no_pager = needs_name };

    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;) {
        if (code == OPTION_DIR)
            tokens.dir = optarg;
        else
            listing_take_option(&tokens.listing, syntax, code);
    }
    if (optind + 1 < argc)
        exit(command_misuse("unexpected '%s'", argv[optind + 1]));
    if (optind == argc && needs_name)
        exit(command_misuse("name the token"));
    if (tokens.dir && open_dir(&tokens) != EXIT_DONE)
        exit(EXIT_TROUBLE);
    if (optind < argc)
        listing_add(&tokens.listing, "name", argv[optind]);
    int status = listing_run(&tokens.listing, form);
    if (tokens.dir)
        close(tokens.dir_fd);
    return tokens.has_failed ? EXIT_TROUBLE : status;
}

static int create(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_token_create,
                                              .row = show_secret,
                                              .end = show_written };

    return run(argc, argv, &create_syntax, &form);
}

static int list(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_tokens,
                                              .header = "NAME ROLE CREATED BY EXPIRES STATE NODES",
                                              .row = gather_row,
                                              .end = show_group };

    return run(argc, argv, &list_syntax, &form);
}

static int withdraw(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_token_revoke, .row = skip_row, .end = show_revoked };

    return run(argc, argv, &revoke_syntax, &form);
}

int command_token(int argc, char **argv)
{
    static const struct subcommand commands[] = {
        { "create", create }, { "list", list }, { "revoke", withdraw }, { 0 }
    };
    static const char help[] = "Usage: cms token COMMAND [OPTION]...\n"
                               "Manage the bearer tokens that admit programs, agents and relays over TCP.\n\n"
                               "  create NAME  make a token, or one for each node of a set\n"
                               "  list [NAME]  show them, without their secrets\n"
                               "  revoke NAME  end them\n\n"
                               "cms token COMMAND --help has a command's options.\n\n"
                               "Example:\n"
                               "  cms token create grafana --role reader --expires 90d\n";

    return command_run_subcommand(argc, argv, help, commands);
}
