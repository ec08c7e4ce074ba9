#include "lib/agent_socket.h"

#include "common/client_settings.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool agent_socket_is_there(void)
{
    int saved_errno = errno;
    struct stat status;
    bool is_there = stat(&DEFAULT_AGENT_ADDRESS[strlen("unix:")], &status) == 0 && S_ISSOCK(status.st_mode);

    errno = saved_errno;
    return is_there;
}

int agent_socket_find(const struct config_file *file, bool may_guess, struct endpoints *socket,
                      struct cms_error *err)
{
    const char *address = NULL;
    struct config_sections sections;

    *socket = (struct endpoints){ 0 };
    if (config_sections_read(file, &sections, err) < 0)
        return -1;
    if (sections.logmgr || sections.stated || sections.triggerd ||
        (!sections.agent && !(may_guess && agent_socket_is_there())))
        return 0;
    const config_setting_t *listen =
        sections.agent ? config_setting_get_member(sections.agent, "listen") : NULL;
    if (listen)
        address = config_setting_is_aggregate(listen) ? config_setting_get_string_elem(listen, 0)
                                                      : config_setting_get_string(listen);
    if (!address)
        address = DEFAULT_AGENT_ADDRESS;
    return endpoints_read(listen ? listen : sections.root, (struct config_texts){ &address, 1 }, socket, err);
}
