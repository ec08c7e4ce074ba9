#include "common/endpoint.h"

#include "common/client_settings.h"
#include "common/clock.h"
#include "workdir.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

static void addresses_are_parsed(void **unused)
{
    struct endpoint endpoint;

    (void)unused;
    assert_int_equal(endpoint_parse("unix:run/a.sock", "/etc/cms", &endpoint, NULL), 0);
    assert_true(endpoint.is_unix);
    assert_string_equal(endpoint_path(&endpoint), "/etc/cms/run/a.sock");
    assert_int_equal(endpoint_parse("unix:/a:1", "/etc/cms", &endpoint, NULL), 0);
    assert_string_equal(endpoint.text, "unix:/a:1");
    assert_int_equal(endpoint_parse("head.example:08514", NULL, &endpoint, NULL), 0);
    assert_false(endpoint.is_unix);
    assert_string_equal(endpoint.host, "head.example");
    assert_string_equal(endpoint.port, "8514");
    assert_int_equal(endpoint_parse("[fe80::1%eth0]:65535", NULL, &endpoint, NULL), 0);
    assert_string_equal(endpoint.host, "fe80::1%eth0");
}

static void bad_addresses_are_named(void **unused)
{
    static const char *const bad[] = { "",
                                       "unix:",
                                       "head",
                                       ":1",
                                       "head:",
                                       "head:0",
                                       "head:65536",
                                       "::1:80",
                                       "[::1]",
                                       "[]:1",
                                       "[::1:1",
                                       "[:1",
                                       "a b:1",
                                       "/a.sock",
                                       "ftp://head:1",
                                       "https://head",
                                       "https://head:1/v1" };
    struct endpoint endpoint;
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        assert_int_equal(endpoint_parse(bad[i], NULL, &endpoint, &err), -1);
        assert_non_null(strstr(err.text, bad[i]));
    }
}

static void socket_paths_may_be_long(void **unused)
{
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    char folder[201], path[256];
    struct stat file;

    (void)unused;
    snprintf(folder, sizeof(folder), "%0200d", 0);
    snprintf(path, sizeof(path), "%s/a.sock", folder);
    assert_int_equal(endpoint_connect_unix(client, path), -1);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_int_equal(endpoint_bind_unix(server, workdir_path(path)), 0);
    assert_true(stat(path, &file) == 0 && S_ISSOCK(file.st_mode));
    assert_int_equal(listen(server, 1), 0);
    assert_int_equal(endpoint_connect_unix(client, path), 0);
    assert_int_equal(endpoint_connect_unix(client, workdir_path(folder)), -1);
    assert_int_equal(errno, ENAMETOOLONG);
    close(server);
    close(client);
}

static struct config_file *read_client(const char *text, struct client_settings *settings,
                                       struct cms_error *err)
{
    workdir_write("t.conf", span_of(text));
    struct config_file *file = config_file_load("t.conf", err);

    assert_non_null(file);
    *err = (struct cms_error){ "" };
    client_settings_read(file, settings, err);
    return file;
}

static void the_client_group_is_read(void **unused)
{
    struct client_settings settings;
    struct cms_error err;

    (void)unused;
    struct config_file *file = read_client("logmgr = { not_ours = 1; };", &settings, &err);
    assert_string_equal(err.text, "");
    assert_string_equal(settings.managers.items[0].text, DEFAULT_MANAGER_ADDRESS);
    assert_int_equal(settings.timeout, 10 * USEC_PER_SEC);
    assert_null(settings.proofs.token_file);
    config_file_destroy(file);

    file =
        read_client("client = { managers = [ \"a:1\", \"unix:s\" ]; token_file = \"t\"; };", &settings, &err);
    assert_int_equal(settings.managers.count, 2);
    assert_string_equal(endpoint_path(&settings.managers.items[1]), workdir_path("s"));
    assert_string_equal(settings.proofs.token_file, workdir_path("t"));
    config_file_destroy(file);
}

static void a_bad_client_group_is_refused(void **unused)
{
    static const char *const mistakes[][2] = {
        { "clients = { };", "t.conf:1: unknown setting 'clients'; did you mean 'client'?" },
        { "client = {\nmanagers = [ ]; };", "t.conf:2: at least one address is needed" },
        { "client = { managers = [ \"a:1\", \"a:1\" ]; };", "t.conf:1: the address 'a:1' is listed twice" },
    };
    struct client_settings settings;
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        config_file_destroy(read_client(mistakes[i][0], &settings, &err));
        assert_string_equal(err.text, mistakes[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_parsed),          cmocka_unit_test(bad_addresses_are_named),
        cmocka_unit_test(socket_paths_may_be_long),      cmocka_unit_test(the_client_group_is_read),
        cmocka_unit_test(a_bad_client_group_is_refused),
    };
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
