#include "logmgr/input/relp_warden.h"

#include "common/clock.h"
#include "logmgr/input/relp_repairs.h"
#include "server/memory.h"
#include "server/resources.h"
#include "server/thread.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#define ROUND (250 * USEC_PER_MSEC)
#define GREETING_GRACE (3 * USEC_PER_SEC)
#define CROWDING_LINGERS (GREETING_GRACE + USEC_PER_SEC)
#define DEAFNESS_GRACE (2 * USEC_PER_SEC)
enum {
    SILENT_MAX = 1024,       /* each slows every wake-up of librelp's */
    TLS_SESSIONS_MAX = 2048, /* each takes some 50 KiB */
    UNREAD_ACKS_MAX = 32 << 10,
    SMALL_FRAME = 1024,
    FRAMES_MAX = 32 << 20,
    /* What frames hold is only an upper bound, so it counts only when memory really is in use. */
    CAREFREE_MEMORY = 128 << 20
};

struct session {
    int fd;
    uint64_t cookie; /* tells its socket from a later one with the same descriptor */
    uint64_t sent, read;
    uint64_t settled; /* an unfinished frame starts no earlier than this, of the bytes read */
    size_t held;      /* by that frame, at most */
    int64_t active_at, deaf_since;
    TAILQ_ENTRY(session) link;
};

TAILQ_HEAD(sessions, session);

struct relp_warden {
    struct input *input;
    pthread_t thread;
    bool is_joined;
    struct sessions sessions;      /* in the order of their last answers */
    size_t count, silent, held;    /* of those; the input's own count also rises during a round */
    bool is_crowded;               /* descriptors are short */
    _Atomic int64_t crowded_until; /* on clock_steady() */

    pthread_mutex_t lock; /* for the next */
    struct sessions arrivals;
};

static _Thread_local struct relp_warden *this_threads_warden;

static uint64_t cookie_of(int fd)
{
    uint64_t cookie = 0;

    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){ sizeof(cookie) });
    return cookie;
}

static void admit(struct relp_warden *warden, int fd)
{
    struct input *input = warden->input;

    /* Were it left waiting, librelp would sleep, with all its sessions, at every try. */
    if (!resources_have_descriptor(fd, RESERVE_OF_SENDERS)) {
        warden->crowded_until = clock_steady() + CROWDING_LINGERS;
        outage_begin(&input->crowding, "new connections are refused: too many open files");
        input->refused++;
        shutdown(fd, SHUT_RDWR);
        return;
    }
    struct session *session = memory_alloc(1, sizeof(*session));
    *session = (struct session){ .fd = fd, .cookie = cookie_of(fd), .active_at = clock_steady() };
    input->open_count++;
    pthread_mutex_lock(&warden->lock);
    TAILQ_INSERT_TAIL(&warden->arrivals, session, link);
    pthread_mutex_unlock(&warden->lock);
}

/* Takes the place of the C library's, for librelp has no other way to tell of a connection. */
int accept(int fd, __SOCKADDR_ARG addr, socklen_t *restrict len)
{
    int accepted = accept4(fd, addr, len, this_threads_warden ? SOCK_CLOEXEC : 0);

    if (accepted >= 0 && this_threads_warden) {
        relp_repairs_note_accept();
        admit(this_threads_warden, accepted);
    }
    return accepted;
}

static void forget(struct relp_warden *warden, struct session *session)
{
    TAILQ_REMOVE(&warden->sessions, session, link);
    warden->count--;
    warden->silent -= !session->sent;
    warden->held -= session->held;
    warden->input->open_count--;
    free(session);
}

/* librelp may close the descriptor at any moment, and another thread reuse it. A copy stays what it is. */
static void dismiss(struct relp_warden *warden, struct session *session, const char *cause)
{
    int copy = fcntl(session->fd, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return;
    if (cookie_of(copy) == session->cookie && shutdown(copy, SHUT_RDWR) == 0) {
        warden->input->refused++;
        report_limited("%s: closed a session: %s", warden->input->name, cause);
    }
    close(copy);
    forget(warden, session);
}

static void note_traffic(struct relp_warden *warden, struct session *session, const struct tcp_info *info,
                         int64_t now)
{
    int unread = 0;

    if (info->tcpi_bytes_acked != session->sent) {
        warden->silent -= !session->sent;
        session->sent = info->tcpi_bytes_acked;
        session->settled = session->read;
        session->active_at = now;
        TAILQ_REMOVE(&warden->sessions, session, link);
        TAILQ_INSERT_TAIL(&warden->sessions, session, link);
    }
    if (info->tcpi_bytes_received != session->read && ioctl(session->fd, SIOCINQ, &unread) == 0)
        session->read = MAX(session->read + (uint64_t)unread, info->tcpi_bytes_received) - (uint64_t)unread;
    size_t held = MIN(session->read - session->settled, FRAME_MAX);
    warden->held -= session->held;
    warden->held += session->held = held > SMALL_FRAME ? held : 0;
    if (info->tcpi_notsent_bytes <= UNREAD_ACKS_MAX)
        session->deaf_since = 0;
    else if (!session->deaf_since)
        session->deaf_since = now;
}

static void inspect_all(struct relp_warden *warden, int64_t now)
{
    struct session *last = TAILQ_LAST(&warden->sessions, sessions);

    for (struct session *session = TAILQ_FIRST(&warden->sessions), *next; session; session = next) {
        struct tcp_info info = { 0 };
        next = session == last ? NULL : TAILQ_NEXT(session, link); /* those behind it have just moved there */
        if (getsockopt(session->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }) < 0 ||
            cookie_of(session->fd) != session->cookie)
            forget(warden, session);
        else
            note_traffic(warden, session, &info, now);
    }
}

static const char *find_fault(const struct relp_warden *warden, const struct session *session, int64_t now,
                              bool memory_is_short)
{
    int64_t quiet = now - session->active_at;

    if (session->deaf_since && now - session->deaf_since > DEAFNESS_GRACE)
        return "the sender does not read its acknowledgements";
    if (!session->sent && quiet > GREETING_GRACE && (warden->silent > SILENT_MAX || warden->is_crowded))
        return "too many connections have not opened a session";
    if (session->held && quiet > 0 && memory_is_short && warden->held > FRAMES_MAX)
        return "unfinished frames take too much memory";
    if (warden->input->settings->tls_context && warden->count > TLS_SESSIONS_MAX)
        return "too many sessions use TLS, and this one was quiet for longest";
    return NULL;
}

static void take_arrivals(struct relp_warden *warden)
{
    pthread_mutex_lock(&warden->lock);
    for (struct session *session = TAILQ_FIRST(&warden->arrivals); session;
         session = TAILQ_NEXT(session, link)) {
        warden->count++;
        warden->silent++;
    }
    TAILQ_CONCAT(&warden->sessions, &warden->arrivals, link);
    pthread_mutex_unlock(&warden->lock);
}

static void make_round(struct relp_warden *warden)
{
    int64_t now = clock_steady();

    take_arrivals(warden);
    inspect_all(warden, now);
    bool memory_is_short = warden->held > FRAMES_MAX && resources_resident_bytes() > CAREFREE_MEMORY;
    for (struct session *session = TAILQ_FIRST(&warden->sessions), *next; session; session = next) {
        const char *fault = find_fault(warden, session, now, memory_is_short);
        next = TAILQ_NEXT(session, link);
        if (fault)
            dismiss(warden, session, fault);
    }
}

static void *watch(void *context)
{
    struct relp_warden *warden = context;
    struct input *input = warden->input;

    while (input_sleep(input, ROUND)) {
        warden->is_crowded = clock_steady() < warden->crowded_until;
        if (!warden->is_crowded)
            outage_end(&input->crowding);
        make_round(warden);
    }
    return NULL;
}

struct relp_warden *relp_warden_start(struct input *input)
{
    struct relp_warden *warden = this_threads_warden = memory_alloc(1, sizeof(*warden));

    warden->input = input;
    TAILQ_INIT(&warden->sessions);
    TAILQ_INIT(&warden->arrivals);
    pthread_mutex_init(&warden->lock, NULL);
    warden->thread = thread_start("relp-warden", watch, warden);
    return warden;
}

static void end_watch(struct relp_warden *warden)
{
    if (!warden->is_joined)
        pthread_join(warden->thread, NULL);
    warden->is_joined = true;
    take_arrivals(warden);
}

/* Only this thread closes the sessions' sockets, so none changes between the check and the shutdown. */
void relp_warden_hang_up(struct relp_warden *warden)
{
    end_watch(warden);
    for (struct session *session = TAILQ_FIRST(&warden->sessions); session;
         session = TAILQ_NEXT(session, link))
        if (cookie_of(session->fd) == session->cookie)
            shutdown(session->fd, SHUT_RDWR);
}

void relp_warden_stop(struct relp_warden *warden)
{
    if (!warden)
        return;
    end_watch(warden);
    for (struct session *session = TAILQ_FIRST(&warden->sessions), *next; session; session = next) {
        next = TAILQ_NEXT(session, link);
        free(session);
    }
    pthread_mutex_destroy(&warden->lock);
    free(warden);
}
