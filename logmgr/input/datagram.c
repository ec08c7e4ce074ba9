/* datagram.c - syslog over UDP and over a Unix socket: a datagram is a message. */
#include "common/clock.h"
#include "common/endpoint.h"
#include "logmgr/input/input.h"
#include "server/memory.h"

#include <errno.h>
#include <limits.h>
#include <linux/sock_diag.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH = 64,
    RECEIVE_BUFFER = 32 << 20,
    KNOWN_USERS = 64,
};

#define DRAIN_TIME (2 * USEC_PER_SEC)

struct slot {
    union ip_endpoint peer;
    /* Room for the credentials alone, so that the kernel discards descriptors that a sender passes. */
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct iovec vector;
    char text[FRAME_MAX];
};

struct receiver {
    struct pollfd sockets[IP_ENDPOINTS_MAX + 1]; /* and then stop_fd */
    uint32_t kernel_drops[IP_ENDPOINTS_MAX];
    size_t count;
    bool owns_path;
    char host[HOST_NAME_MAX + 1];
    char origin[sizeof("udp:") + INET6_ADDRSTRLEN];
    struct known_user {
        uid_t uid;
        char origin[RECORD_NAME_MAX + 1];
    } users[KNOWN_USERS];
    struct mmsghdr headers[BATCH];
    struct slot slots[BATCH];
};

static void add_socket(struct receiver *receiver, int fd)
{
    int size = RECEIVE_BUFFER;

    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) < 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size)); /* up to net.core.rmem_max */
    receiver->sockets[receiver->count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

/* Only a socket that nobody listens on: not another daemon's, and not a file. */
static void remove_stale_socket(const char *path)
{
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct stat status;

    if (probe < 0)
        return;
    if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode) && endpoint_connect_unix(probe, path) < 0 &&
        errno == ECONNREFUSED)
        unlink(path);
    close(probe);
}

static int open_unix(struct receiver *receiver, const char *path, struct cms_error *err)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;

    gethostname(receiver->host, sizeof(receiver->host) - 1);
    if (fd >= 0) {
        add_socket(receiver, fd);
        remove_stale_socket(path);
        receiver->owns_path = setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == 0 &&
                              endpoint_bind_unix(fd, path) == 0;
    }
    if (!receiver->owns_path || chmod(path, 0666) < 0)
        return cms_error_set(err, errno, "cannot listen on %s: %s", path, strerror(errno));
    return 0;
}

static int open_receiver(struct input *input, struct cms_error *err)
{
    struct receiver *receiver = input->state = memory_alloc(1, sizeof(*receiver));
    struct ip_endpoints endpoints = ip_endpoints_usable(&input->settings->endpoints);

    for (size_t i = 0; i < endpoints.count; i++) {
        int fd = ip_endpoint_listen(&endpoints.items[i], SOCK_DGRAM, err);
        if (fd < 0)
            return -1;
        add_socket(receiver, fd);
    }
    return input->settings->path ? open_unix(receiver, input->settings->path, err) : 0;
}

static const char *user_origin(struct receiver *receiver, uid_t uid)
{
    struct known_user *known = &receiver->users[uid % KNOWN_USERS];
    struct passwd entry, *user = NULL;
    char strings[16384];

    if (known->origin[0] && known->uid == uid)
        return known->origin;
    known->uid = uid;
    if (getpwuid_r(uid, &entry, strings, sizeof(strings), &user) == 0 && user)
        snprintf(known->origin, sizeof(known->origin), "unix:%s", user->pw_name);
    else
        snprintf(known->origin, sizeof(known->origin), "unix:%u", uid);
    return known->origin;
}

static struct sender identify(struct input *input, struct msghdr *header)
{
    struct receiver *receiver = input->state;
    struct cmsghdr *control = CMSG_FIRSTHDR(header);
    struct ucred credentials = { .uid = (uid_t)-1 };
    char address[INET6_ADDRSTRLEN];

    if (input->settings->type == INPUT_UDP) {
        ip_endpoint_format(header->msg_name, address);
        return input_name_sender(input, address, receiver->origin, sizeof(receiver->origin));
    }
    if (control && control->cmsg_type == SCM_CREDENTIALS)
        memcpy(&credentials, CMSG_DATA(control), sizeof(credentials));
    return (struct sender){ span_of(user_origin(receiver, credentials.uid)), span_of(receiver->host) };
}

static int receive(struct receiver *receiver, int fd)
{
    for (int i = 0; i < BATCH; i++) {
        struct slot *slot = &receiver->slots[i];
        slot->vector = (struct iovec){ slot->text, sizeof(slot->text) };
        receiver->headers[i].msg_hdr = (struct msghdr){ .msg_name = &slot->peer,
                                                        .msg_namelen = sizeof(slot->peer),
                                                        .msg_iov = &slot->vector,
                                                        .msg_iovlen = 1,
                                                        .msg_control = slot->control,
                                                        .msg_controllen = sizeof(slot->control) };
    }
    return recvmmsg(fd, receiver->headers, BATCH, MSG_DONTWAIT, NULL);
}

/* Returns whether there was anything to read. */
static bool read_socket(struct input *input, int fd)
{
    struct receiver *receiver = input->state;
    int count = receive(receiver, fd);
    int64_t now = clock_now();

    for (int i = 0; i < count; i++) {
        struct mmsghdr *header = &receiver->headers[i];
        struct frame frame = { frame_trim(span_make(receiver->slots[i].text, header->msg_len)),
                               header->msg_hdr.msg_flags & MSG_TRUNC };
        struct sender sender = identify(input, &header->msg_hdr);
        if (frame.text.len)
            input_add_syslog(input, &sender, frame, now);
    }
    /* No back-pressure on the Unix socket either: it would hang every program that calls syslog(3). */
    if (!input_commit(input, NULL))
        input_drop_batch(input);
    return count > 0;
}

static void count_kernel_drops(struct input *input, size_t index)
{
    struct receiver *receiver = input->state;
    uint32_t memory[SK_MEMINFO_VARS] = { 0 };
    socklen_t size = sizeof(memory);

    if (getsockopt(receiver->sockets[index].fd, SOL_SOCKET, SO_MEMINFO, memory, &size) < 0 ||
        memory[SK_MEMINFO_DROPS] == receiver->kernel_drops[index])
        return;
    report_limited("%s: the kernel dropped messages; is net.core.rmem_max too small?", input->name);
    input_count_drops(input, memory[SK_MEMINFO_DROPS] - receiver->kernel_drops[index]);
    receiver->kernel_drops[index] = memory[SK_MEMINFO_DROPS];
}

static void run_receiver(struct input *input)
{
    struct receiver *receiver = input->state;

    receiver->sockets[receiver->count] = (struct pollfd){ .fd = input->stop_fd, .events = POLLIN };
    while (!input->stopping) {
        poll(receiver->sockets, receiver->count + 1, -1);
        for (size_t i = 0; i < receiver->count; i++)
            if (receiver->sockets[i].revents && read_socket(input, receiver->sockets[i].fd))
                count_kernel_drops(input, i);
    }
    for (size_t i = 0; i < receiver->count; i++) {
        int64_t deadline = clock_steady() + DRAIN_TIME;
        while (read_socket(input, receiver->sockets[i].fd) && clock_steady() < deadline)
            continue;
    }
}

static void close_receiver(struct input *input)
{
    struct receiver *receiver = input->state;

    if (receiver->owns_path)
        unlink(input->settings->path);
    for (size_t i = 0; i < receiver->count; i++)
        close(receiver->sockets[i].fd);
    free(receiver);
}

const struct transport datagram_transport = { .open = open_receiver,
                                              .run = run_receiver,
                                              .close = close_receiver };
