#include "logmgr/input/relp_repairs.h"

#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_open(int fd)
{
    return fcntl(fd, F_GETFD) >= 0;
}

/* As librelp ends a TLS session, while another thread opens a file. */
static void a_closed_sockets_number_reaches_nothing_else(void **unused)
{
    struct relp_repairs *repairs = relp_repairs_create(false, NULL);
    int pair[2];

    (void)unused;
    relp_repairs_use(repairs);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    assert_int_equal(close(pair[0]), 0);
    assert_int_equal(recv(pair[1], &(char){ 0 }, 1, MSG_DONTWAIT), 0);
    int files[] = { open("/dev/null", O_WRONLY), open("/dev/null", O_WRONLY) };
    assert_int_equal(write(pair[0], "alert", 5), -1);
    assert_int_equal(errno, EBADF);
    close(pair[0]);
    for (size_t i = 0; i < 2; i++) {
        assert_true(is_open(files[i]));
        close(files[i]);
        assert_false(is_open(files[i]));
    }

    close(pair[1]);
    assert_false(is_open(pair[0]));
    relp_repairs_use(NULL);
    relp_repairs_destroy(repairs);
    assert_false(is_open(pair[1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_closed_sockets_number_reaches_nothing_else) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
