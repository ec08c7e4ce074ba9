/* inventory_place.c - the place that a Cray c-name (c4-2c0s2n0) or xname (x1000c2s3b0n1) spells out. */
#include "common/inventory.h"
#include "common/take.h"

/* A mark and a number, such as s3. */
static bool take_part(struct span *rest, char mark)
{
    if (rest->len < 2 || ascii_lower(rest->data[0]) != mark || !ascii_is_digit(rest->data[1]))
        return false;
    take_bytes(rest, 1);
    take_while(rest, ascii_is_digit);
    return true;
}

static bool has_only_parts(struct span rest)
{
    while (ascii_is_letter(take_peek(rest)) && take_part(&rest, ascii_lower(take_peek(rest))))
        ;
    return !rest.len;
}

void place_of_cname(struct span cname, struct span *cabinet, struct span *chassis, struct span *slot)
{
    struct span rest = cname;

    *cabinet = *chassis = *slot = span_make(cname.data, 0);
    if (!(take_part(&rest, 'x') || (take_part(&rest, 'c') && take_part(&rest, '-'))) || !has_only_parts(rest))
        return;
    *cabinet = take_between(cname, rest);
    if (!take_part(&rest, 'c'))
        return;
    *chassis = take_between(cname, rest);
    if (take_part(&rest, 's'))
        *slot = take_between(cname, rest);
}
