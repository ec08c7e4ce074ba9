/* page.h - serves the web page from the files of api/web, which are built into the program. */
#ifndef LOGMGR_PAGE_H
#define LOGMGR_PAGE_H

#include "server/http.h"

/* An http_file_server. */
bool page_serve(struct http_request *request);

#endif
