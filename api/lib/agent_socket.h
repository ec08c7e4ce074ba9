/* agent_socket.h - whether what a program logs goes to its node's agent, and where that listens. */
#ifndef LIB_AGENT_SOCKET_H
#define LIB_AGENT_SOCKET_H

#include "common/endpoint.h"

/* At the usual address. It leaves errno alone. */
bool agent_socket_is_there(void);

/* One endpoint, which lives as long as the file, or none. It is that of the file's agent section; without
 * one, the usual address if may_guess and a socket is there. A head's file has none, since a head logs for
 * all nodes. */
int agent_socket_find(const struct config_file *file, bool may_guess, struct endpoints *socket,
                      struct cms_error *err);

#endif
