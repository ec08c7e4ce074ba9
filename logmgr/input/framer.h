/* framer.h - cuts a stream of syslog into messages: the two framings of RFC 6587, decided frame by frame.
 * It keeps no bytes. The caller offers what was left over again, with the next bytes behind it. */
#ifndef LOGMGR_INPUT_FRAMER_H
#define LOGMGR_INPUT_FRAMER_H

#include "common/record.h"

enum {
    FRAME_MAX = RECORD_MESSAGE_MAX + RECORD_FIELDS_MAX, /* a longer frame is cut, and its rest left out */
    FRAMER_LEFTOVER_MAX = FRAME_MAX + 64,
};

/* Zeroed at the start of a stream. */
struct framer {
    uint32_t skip_bytes; /* the rest of a counted frame that was cut */
    bool skip_line;      /* the rest of a line that was cut */
    bool counting;       /* the last frame was counted */
    bool count_lied;     /* this frame began with an impossible count */
    bool nul_ends;       /* this sender ends its frames with NUL */
};

struct frame {
    struct span text; /* never empty */
    bool cut;
};

/* What comes after the bytes on offer. */
enum framer_future {
    FRAMER_MORE,
    FRAMER_PAUSE,   /* nothing has for a while, so a frame that looks whole is whole */
    FRAMER_END,     /* nothing will */
    FRAMER_NO_ROOM, /* more may, but the caller cannot keep a leftover: cut the unfinished frame here */
};

/* Takes the next frame off *bytes, and borrows from them. On false, *bytes is the leftover. */
bool framer_next(struct framer *framer, struct span *bytes, enum framer_future future, struct frame *frame);

/* A datagram or a counted frame without the LF, CR LF or NUL that senders add. */
struct span frame_trim(struct span text);

#endif
