/* client.h - cms config client. */
#ifndef CLI_SITE_CLIENT_H
#define CLI_SITE_CLIENT_H

int config_client(int argc, char **argv);

#endif
