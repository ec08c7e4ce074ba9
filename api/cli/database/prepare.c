/* prepare.c - cms database prepare: makes an existing server ready for the daemons. */
#include "cli/command.h"
#include "cli/database/client.h"
#include "cli/database/grants.h"
#include "cli/database/password_file.h"
#include "cli/database/schema.h"
#include "cli/output.h"
#include "common/text.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#define READER_SUFFIX "_reader"
#define READER_FILE "database-reader.password"

enum {
    OPTION_ADMIN_USER = OPTION_FIRST,
    OPTION_ADMIN_PASSWORD_FILE,
    OPTION_FROM,
    OPTION_PRINT,
    MAX_HOSTS = 32,
};

static const struct option options[] = {
    { "admin-user", required_argument, NULL, OPTION_ADMIN_USER },
    { "admin-password-file", required_argument, NULL, OPTION_ADMIN_PASSWORD_FILE },
    { "from", required_argument, NULL, OPTION_FROM },
    { "print", no_argument, NULL, OPTION_PRINT },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms database prepare [OPTION]...\n"
            "Make the database that cms.conf names, an account for the daemons, the schema, and an\n"
            "account that can only read the SQL views. New passwords go into files. It only adds,\n"
            "so it is safe to run again.\n\n"
            "  --admin-user USER           log in as this account (default: your own name)\n"
            "  --admin-password-file FILE  with the password in this file's first line\n"
            "  --from HOST                 where the accounts may connect from, such as\n"
            "                              10.1.0.%; may be repeated\n"
            "  --print                     print the SQL, with its passwords, and run none\n\n"
            "Examples:\n"
            "  sudo cms database prepare\n"
            "  cms database prepare --admin-user dba --admin-password-file dba.secret --from head1\n",
    .options = options,
};

struct preparation {
    const char *admin, *admin_password_file, *from[MAX_HOSTS + 1];
    bool only_prints;
    char *config;
    struct database_settings settings;
    struct buffer reader_name, reader_file;
    bool skips_reader; /* it exists, and its password is kept elsewhere */
};

static int check_name(const char *what, const char *name, struct cms_error *err)
{
    bool is_plain = *name && text_is_clean(span_of(name));

    for (const char *at = name; *at; at++)
        is_plain &= (unsigned char)*at >= ' ';
    return is_plain ? 0 : cms_error_set(err, EINVAL, "%s must be a line of UTF-8 text, not '%s'", what, name);
}

static int check(const struct preparation *run, struct cms_error *err)
{
    const struct database_settings *settings = &run->settings;

    if (!settings->user || strcmp(settings->user, "root") == 0 ||
        (run->admin && strcmp(settings->user, run->admin) == 0))
        return cms_error_set(
            err, EINVAL, "the daemons need an account of their own: set database.user, say to \"cms\", in %s",
            run->config);
    if (!settings->password_file && (settings->host_count || !getpwnam(settings->user)))
        return cms_error_set(
            err, EINVAL, "%s, so the account needs a password: set database.password_file in %s",
            settings->host_count ? "the database is on TCP" : "no user here is named like it", run->config);
    for (const char *const *host = run->from; *host; host++)
        if (check_name("--from", *host, err) < 0)
            return -1;
    return check_name("database.name", settings->name, err) < 0
               ? -1
               : check_name("database.user", settings->user, err);
}

static int write_sql(struct preparation *run, struct buffer *sql, struct cms_error *err)
{
    static const char *const here[] = { "localhost", NULL }, *const anywhere[] = { "%", NULL };
    const struct database_settings *settings = &run->settings;
    const char *const *hosts = run->from[0] ? run->from : settings->host_count ? anywhere : here;
    char *password = NULL, *readers = NULL;
    int result = -1;

    if ((!settings->password_file || (password = password_file_settle(settings->password_file, true, err))) &&
        (run->skips_reader || (readers = password_file_settle(buffer_text(&run->reader_file), false, err)))) {
        grants_add_database(sql, settings->name);
        grants_add_daemons(sql, settings->name,
                           &(struct account){ settings->user, password, settings->host_count ? hosts : here,
                                              settings->tls });
        if (readers)
            grants_add_reader(
                sql, settings->name,
                &(struct account){ buffer_text(&run->reader_name), readers, hosts, settings->tls });
        result = sql->failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
    }
    free(password);
    free(readers);
    return result;
}

static int blame_admin(struct cms_error *err)
{
    return cms_error_set(err, EACCES, "cannot act as the administrator (see --admin-user): %s", err->text);
}

static int open_as_admin(const struct preparation *run, struct client *client, struct cms_error *err)
{
    struct database_settings server = run->settings;
    char *password = NULL;

    server.name = NULL;
    server.user = run->admin;
    if (run->admin_password_file && !(password = config_read_secret(run->admin_password_file, err)))
        return -1;
    int result = client_open(client, &server, password, "SELECT 1 FROM mysql.user LIMIT 0", err);
    if (result < 0 && errno == EACCES)
        blame_admin(err);
    free(password);
    return result;
}

/* Returns 1 if the account exists though its password file does not. A new file would not open it, and a new
 * password would lock out whoever has the old one. */
static int has_lost_password(const struct client *client, const char *name, const char *path,
                             struct cms_error *err)
{
    struct buffer sql = { 0 }, rows = { 0 };

    grants_add_lookup(&sql, name);
    int result = client_run(client, buffer_text(&sql), &rows, err);
    if (result < 0)
        blame_admin(err);
    else
        result = path && password_file_is_missing(path) && span_is(buffer_span(&rows), "1\n");
    buffer_release(&sql);
    buffer_release(&rows);
    return result;
}

static int make_accounts(struct preparation *run, struct buffer *sql, struct cms_error *err)
{
    const struct database_settings *settings = &run->settings;
    struct client client;
    int lost = open_as_admin(run, &client, err);

    if (lost == 0 && (lost = has_lost_password(&client, settings->user, settings->password_file, err)) > 0)
        return cms_error_set(err, EEXIST, "the account '%s' exists: drop it, or put its password into %s",
                             settings->user, settings->password_file);
    if (lost == 0)
        lost =
            has_lost_password(&client, buffer_text(&run->reader_name), buffer_text(&run->reader_file), err);
    if (lost < 0)
        return -1;
    run->skips_reader = lost != 0;
    if (write_sql(run, sql, err) < 0)
        return -1;
    int result = client_run(&client, buffer_text(sql), NULL, err);
    if (result < 0 && strstr(err->text, "'auth_socket' is not loaded"))
        return cms_error_set(
            err, ENOTSUP,
            "MySQL needs a plug-in for an account without a password: run "
            "\"INSTALL PLUGIN auth_socket SONAME 'auth_socket.so'\", or set database.password_file");
    return result;
}

static int finish(struct preparation *run)
{
    const struct database_settings *settings = &run->settings;
    int made = schema_make(run->config, settings);

    if (made < 0)
        return command_fail(
            "the accounts are made, but '%s' could not make the schema. If that account is older, "
            "it has kept its password and its TLS requirement; and --from must admit this machine",
            settings->user);
    printf("The database '%s' is ready.\n", settings->name);
    printf("  %-8s %s\n", "schema", made ? "up to date" : "the daemons make it when they first start");
    printf("  %-8s %s, %s%s\n", "daemons", settings->user,
           settings->password_file ? "with the password in " : "as that user on the socket",
           settings->password_file ? settings->password_file : "");
    printf("  %-8s %s, %s%s\n", "reader", buffer_text(&run->reader_name),
           run->skips_reader ? "left as it was: its password is not in " : "with the password in ",
           buffer_text(&run->reader_file));
    return EXIT_DONE;
}

static int run_sql(struct preparation *run)
{
    struct buffer sql = { 0 };
    struct cms_error err;
    int result = make_accounts(run, &sql, &err);

    buffer_release(&sql);
    return result < 0 ? command_fail("%s", err.text) : finish(run);
}

static int print_sql(struct preparation *run)
{
    struct output output;
    struct cms_error err;

    output_open(&output, OUTPUT_DATA);
    int status = write_sql(run, &output.text, &err) < 0 ? command_fail("%s", err.text) : EXIT_DONE;
    return output_close(&output) < 0 ? EXIT_TROUBLE : status;
}

static int prepare(struct preparation *run)
{
    const char *slash = strrchr(run->config, '/');
    struct cms_error err;

    if (check(run, &err) < 0)
        return command_fail("%s", err.text);
    buffer_printf(&run->reader_name, "%s" READER_SUFFIX, run->settings.user);
    buffer_printf(&run->reader_file, "%.*s" READER_FILE, slash ? (int)(slash + 1 - run->config) : 0,
                  run->config);
    return run->only_prints ? print_sql(run) : run_sql(run);
}

static int command_prepare(int argc, char **argv)
{
    struct preparation run = { 0 };
    struct cms_error err;
    size_t hosts = 0;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == OPTION_ADMIN_USER)
            run.admin = optarg;
        else if (code == OPTION_ADMIN_PASSWORD_FILE)
            run.admin_password_file = optarg;
        else if (code == OPTION_PRINT)
            run.only_prints = true;
        else if (hosts < MAX_HOSTS)
            run.from[hosts++] = optarg;
        else
            return command_misuse("--from may be given %d times; use a pattern such as 10.1.0.%%", MAX_HOSTS);
    }
    if (optind < argc)
        return command_misuse("unexpected argument '%s'", argv[optind]);
    run.config = config_find(command_config(), &err);
    struct config_file *file = run.config ? login_read_settings(&run.settings, &err) : NULL;
    int status = file ? prepare(&run) : command_fail("%s", err.text);
    config_file_destroy(file);
    buffer_release(&run.reader_name);
    buffer_release(&run.reader_file);
    free(run.config);
    return status;
}

int command_database(int argc, char **argv)
{
    static const struct subcommand subcommands[] = { { "prepare", command_prepare }, { 0 } };

    return command_run_subcommand(argc, argv,
                                  "Usage: cms database COMMAND [OPTION]...\n"
                                  "Work on the MariaDB or MySQL server that cms.conf names.\n\n"
                                  "  prepare  make the database, its accounts and its schema\n\n"
                                  "Example:\n"
                                  "  sudo cms database prepare\n",
                                  subcommands);
}
