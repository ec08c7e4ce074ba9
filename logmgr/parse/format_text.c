/* format_text.c - syslog files and console logs. */
#include "common/take.h"
#include "logmgr/parse/formats.h"
#include "logmgr/parse/stamp.h"
#include "logmgr/recognise/daemons.h"

enum format_fit format_syslog(struct format_line *line)
{
    if (syslog_parse(line->text, line->context, line->record, line->scratch) != SYSLOG_NO_HEADER)
        return FIT_SURE;
    return line->record->message.len < line->text.len ? FIT_LOOSE : FIT_NONE; /* it had a priority */
}

/* ConMan and Cray put a stamp before each line, and conserver one in brackets. Cray's file holds all nodes.
 */
enum format_fit format_console(struct format_line *line)
{
    struct span rest = line->text;
    struct stamp stamp;

    line->record->source = SOURCE_CONSOLE;
    line->record->message = line->text;
    /* A stamp without a year is the node's own, in a log that someone is reading on its console. */
    if ((stamp_take(&rest, line->context->now, &stamp) ||
         stamp_take_bracketed(&rest, line->context->now, &stamp)) &&
        stamp.has_year) {
        stamp_apply(&stamp, line->context, line->record, line->scratch);
        take_spaces(&rest);
        struct span word = take_until(&rest, ' ');
        if (stamp.parts.has_offset && is_cray_node(word))
            line->record->host = word;
    }
    return FIT_LOOSE;
}
