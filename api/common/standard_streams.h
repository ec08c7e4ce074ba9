/* standard_streams.h - for a program that was started with standard input, output or error closed. */
#ifndef COMMON_STANDARD_STREAMS_H
#define COMMON_STANDARD_STREAMS_H

/* Keeps the next file or socket from taking a closed one's place. Reading input and writing output still fail
 * with EBADF, and errors go nowhere. */
void standard_streams_reserve(void);

#endif
