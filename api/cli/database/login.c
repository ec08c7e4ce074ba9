#include "cli/database/login.h"

#include "cli/command.h"
#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A Galera node otherwise answers without what the others have just committed. MySQL skips the comment, and
 * the handler is for a MariaDB that was built without Galera. */
#define SEE_ALL_COMMITS                                                                                      \
    "/*M! BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR SQLEXCEPTION DO 0; "                                     \
    "EXECUTE IMMEDIATE 'SET wsrep_sync_wait = 1'; END */"

/* A NULL value adds nothing. */
static void add_option(struct buffer *out, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(out, "%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *value == '\n' ? 'n' : *value);
    }
    buffer_add_text(out, "\"\n");
}

/* A socket whose path is too long for connect() goes to the client as a descriptor. */
static int add_socket(struct buffer *out, const char *path, struct cms_error *err)
{
    buffer_add_text(out, "protocol=socket\nhost=localhost\n");
    if (!path)
        return 0;
    int fd = open(path, O_PATH);
    if (fd < 0)
        return cms_error_set(err, errno, "cannot reach the database: %m: %s", path);
    if (strlen(path) < sizeof((struct sockaddr_un){ 0 }.sun_path)) {
        add_option(out, "socket", path); /* so that its errors name the socket */
        close(fd);
    } else {
        buffer_printf(out, "socket=/proc/self/fd/%d\n", fd);
    }
    return 0;
}

/* The client's own error would not name the file. */
static int add_file(struct buffer *out, const char *name, const char *path, struct cms_error *err)
{
    if (path && access(path, R_OK) < 0)
        return cms_error_set(err, EINVAL, "cannot read %s: %m", path);
    add_option(out, name, path);
    return 0;
}

static int add_host(struct buffer *out, const struct database_settings *settings,
                    const struct database_host *host, struct cms_error *err)
{
    add_option(out, "host", host->name);
    buffer_printf(out, "protocol=tcp\nport=%" PRId64 "\n", host->port);
    /* Without verifying, the client would fall back to plain text if the server offered no TLS. */
    buffer_add_text(out, settings->tls ? "ssl\nssl-verify-server-cert\n" : "skip-ssl\n");
    if (add_file(out, "ssl-ca", settings->ca_file, err) < 0 ||
        add_file(out, "ssl-cert", settings->cert_file, err) < 0)
        return -1;
    return add_file(out, "ssl-key", settings->key_file, err);
}

static int add_login(struct buffer *out, const struct database_settings *settings, const char *password,
                     size_t index, struct cms_error *err)
{
    buffer_printf(out, "[mysql]\ndefault-character-set=utf8mb4\nconnect-timeout=%" PRId64 "\n",
                  settings->timeout / USEC_PER_SEC);
    add_option(out, "init-command", SEE_ALL_COMMITS);
    add_option(out, "database", settings->name);
    add_option(out, "user", settings->user);
    add_option(out, "password", password);
    if (!settings->host_count)
        return add_socket(out, settings->socket, err);
    return add_host(out, settings, &settings->hosts[index], err);
}

int login_memory_file(const struct buffer *text, struct cms_error *err)
{
    if (text->failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    int fd = memfd_create("login", 0);
    /* The client ignores an option file that everyone may write. */
    if (fd >= 0 && fchmod(fd, 0600) == 0 &&
        write(fd, buffer_data(text), buffer_len(text)) == (ssize_t)buffer_len(text) &&
        lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    cms_error_set(err, errno, "cannot pass the login to the client: %m");
    if (fd >= 0)
        close(fd);
    return -1;
}

int login_open(const struct database_settings *settings, const char *password, size_t host,
               struct cms_error *err)
{
    struct buffer text = { 0 };
    int fd = add_login(&text, settings, password, host, err) == 0 ? login_memory_file(&text, err) : -1;

    buffer_release(&text);
    return fd;
}

struct config_file *login_read_settings(struct database_settings *settings, struct cms_error *err)
{
    char *path = config_find(command_config(), err);
    struct config_file *file = path ? config_file_load(path, err) : NULL;
    const config_setting_t *group =
        file ? config_setting_get_member(config_file_root(file), "database") : NULL;

    if (file && !group)
        cms_error_set(err, ENOENT, "%s has no 'database' group", path);
    free(path);
    if (group && database_settings_read(group, settings, err) == 0)
        return file;
    config_file_destroy(file);
    return NULL;
}
