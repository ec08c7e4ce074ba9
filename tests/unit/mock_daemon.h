/* mock_daemon.h - a daemon on a private Unix socket that gives scripted answers, one for each connection. */
#ifndef TESTS_UNIT_MOCK_DAEMON_H
#define TESTS_UNIT_MOCK_DAEMON_H

#include "common/buffer.h"
#include "common/endpoint.h"
#include "unit.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cms/cms.h>

enum {
    MOCK_ANSWERS_MAX = 16
};

enum mock_ending {
    MOCK_WHOLE,   /* the last chunk comes */
    MOCK_CUT,     /* the connection closes without it */
    MOCK_STALL,   /* the connection stays open and silent */
    MOCK_RESUME,  /* whole, and then the body also completes the answer that stalled last */
    MOCK_HANG_UP, /* the request is read, and nothing is answered */
};

struct mock_answer {
    const char *body;
    enum mock_ending ending;
    int status; /* 200 if 0 */
};

struct mock {
    char folder[32], socket_path[64];
    int change;                                   /* the header Cms-Change of every answer, unless 0 */
    struct mock_answer answers[MOCK_ANSWERS_MAX]; /* up to the first without a body; then it answers none */
    struct buffer requests[MOCK_ANSWERS_MAX];     /* read them after mock_stop() */
    size_t request_count;
    atomic_size_t answer_count;
    int listener, stalled[MOCK_ANSWERS_MAX];
    size_t stalled_count;
    pthread_t thread;
};

static inline void mock_read_request(int fd, struct buffer *request)
{
    for (;;) {
        const char *text = buffer_text(request), *end = strstr(text, "\r\n\r\n");
        const char *length = strstr(text, "Content-Length: ");
        if (end &&
            buffer_len(request) >= (size_t)(end - text) + 4 + (length ? strtoul(length + 16, NULL, 10) : 0))
            return;
        ssize_t len = read(fd, buffer_reserve(request, 1 << 20), 1 << 20);
        if (len <= 0)
            return;
        buffer_commit(request, (size_t)len);
    }
}

static inline void mock_send(int fd, int status, int change, const char *body, bool whole)
{
    struct buffer out = { 0 };

    if (status)
        buffer_printf(&out, "HTTP/1.1 %d Mock\r\n", status);
    if (change)
        buffer_printf(&out, "Cms-Change: %d\r\n", change);
    if (status)
        buffer_add_text(&out, "Transfer-Encoding: chunked\r\n\r\n");
    if (*body)
        buffer_printf(&out, "%zx\r\n%s\r\n", strlen(body), body);
    buffer_add_text(&out, whole ? "0\r\n\r\n" : "");
    send(fd, buffer_data(&out), buffer_len(&out), MSG_NOSIGNAL);
    buffer_release(&out);
}

static inline void *mock_serve(void *context)
{
    struct mock *mock = context;
    int fd;

    for (const struct mock_answer *answer = mock->answers;
         answer->body && (fd = accept(mock->listener, NULL, NULL)) >= 0; answer++) {
        mock_read_request(fd, &mock->requests[mock->request_count++]);
        if (answer->ending != MOCK_HANG_UP)
            mock_send(fd, answer->status ? answer->status : 200, mock->change, answer->body,
                      answer->ending == MOCK_WHOLE || answer->ending == MOCK_RESUME);
        if (answer->ending == MOCK_RESUME)
            mock_send(mock->stalled[mock->stalled_count - 1], 0, 0, answer->body, true);
        mock->answer_count++;
        if (answer->ending == MOCK_STALL)
            mock->stalled[mock->stalled_count++] = fd;
        else
            close(fd);
    }
    return NULL;
}

static inline void mock_start(struct mock *mock)
{
    snprintf(mock->folder, sizeof(mock->folder), "/tmp/cms-mock.XXXXXX");
    assert_non_null(mkdtemp(mock->folder));
    snprintf(mock->socket_path, sizeof(mock->socket_path), "%s/socket", mock->folder);
    mock->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(endpoint_bind_unix(mock->listener, mock->socket_path), 0);
    assert_int_equal(listen(mock->listener, 64), 0);
    assert_int_equal(pthread_create(&mock->thread, NULL, mock_serve, mock), 0);
}

static inline void mock_stop(struct mock *mock)
{
    shutdown(mock->listener, SHUT_RDWR);
    pthread_join(mock->thread, NULL);
    close(mock->listener);
    for (size_t i = 0; i < mock->stalled_count; i++)
        close(mock->stalled[i]);
    unlink(mock->socket_path);
    rmdir(mock->folder);
}

static inline void mock_release(struct mock *mock)
{
    for (size_t i = 0; i < mock->request_count; i++)
        buffer_release(&mock->requests[i]);
}

static inline bool mock_was_asked(struct mock *mock, size_t index, const char *text)
{
    return index < mock->request_count && strstr(buffer_text(&mock->requests[index]), text);
}

/* A handle whose group "client" has these settings. A relative path is in the mock's folder. */
static inline struct cms *mock_open_with(const struct mock *mock, const char *settings)
{
    struct cms_error err = { "" };
    char path[64];

    snprintf(path, sizeof(path), "%s/cms.conf", mock->folder);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "client = { %s };\n", settings);
    fclose(file);
    struct cms *cms = cms_open(path, &err);
    unlink(path);
    assert_string_equal(err.text, "");
    return cms;
}

/* A handle on a running mock's socket and, unless it is NULL, on one more that is listed before it. */
static inline struct cms *mock_open(const struct mock *mock, const char *earlier_socket)
{
    char settings[256];

    if (!earlier_socket)
        return mock_open_with(mock, "managers = [ \"unix:socket\" ];");
    snprintf(settings, sizeof(settings), "managers = [ \"unix:%s\", \"unix:socket\" ];", earlier_socket);
    return mock_open_with(mock, settings);
}

/* A port on loopback that, like a machine without power, neither takes nor refuses a connection: its backlog
 * is full. Returns its number. The caller closes both descriptors. */
static inline int mock_dead_port(int fds[2])
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t len = sizeof(address);

    fds[0] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    fds[1] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(fds[0], (struct sockaddr *)&address, len), 0);
    assert_int_equal(listen(fds[0], 0), 0);
    assert_int_equal(getsockname(fds[0], (struct sockaddr *)&address, &len), 0);
    assert_int_equal(connect(fds[1], (struct sockaddr *)&address, len), 0);
    assert_int_equal(poll(&(struct pollfd){ .fd = fds[0], .events = POLLIN }, 1, 60000), 1);
    return ntohs(address.sin_port);
}

#define assert_text_has(text, part) assert_non_null(strstr((text), (part)))

/* Reads a stream to its end and closes it. Each row gives its message, and a warning, gap and failure give
 * W, G and F. err keeps the last text. */
static inline void assert_events(struct cms_stream *stream, const char *expected, struct cms_error *err)
{
    struct buffer seen = { 0 };
    int event;

    assert_non_null(stream);
    do {
        event = cms_stream_next(stream, -1, err);
        buffer_add_text(&seen, event == CMS_ROW       ? cms_row_message(cms_stream_row(stream), NULL)
                               : event == CMS_WARNING ? "W"
                               : event == CMS_GAP     ? "G"
                               : event == CMS_FAILED  ? "F"
                                                      : "");
    } while (event != CMS_END && event != CMS_FAILED);
    assert_int_equal(cms_stream_next(stream, 0, NULL), event);
    assert_string_equal(buffer_text(&seen), expected);
    buffer_release(&seen);
    cms_stream_close(stream);
}

#define ROW(message) "{\"message\":\"" message "\"}\n"

#endif
