#include "cli/site/output_folder.h"

#include "cli/command.h"
#include "cli/whole_file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

enum {
    MOST_NAMED = 10
};

struct pass {
    struct output_folder *folder;
    bool writes;
    struct buffer path, text;
};

enum likeness {
    ABSENT,
    SAME,
    DIFFERENT
};

/* Returns -1 with errno if the file cannot be read. */
static int compare(const char *path, struct span text)
{
    FILE *file = fopen(path, "re");
    size_t same = 0;
    int c;

    if (!file)
        return errno == ENOENT ? ABSENT : -1;
    while ((c = getc_unlocked(file)) != EOF && same < text.len && text.data[same] == (char)c)
        same++;
    int result = ferror(file) ? -1 : c == EOF && same == text.len ? SAME : DIFFERENT;
    fclose(file);
    return result;
}

/* Not synced: there are thousands, and they can be generated again. */
static int replace(const char *path, struct span text, mode_t mode)
{
    whole_file_make_parents(path);
    return whole_file_write(path, text, mode, false);
}

static void tally(struct output_folder *folder, const char *path, enum likeness likeness)
{
    folder->created += likeness == ABSENT;
    folder->unchanged += likeness == SAME;
    if (likeness == DIFFERENT && ++folder->replaced <= MOST_NAMED)
        command_warn("%s %s", folder->may_replace && !folder->is_dry_run ? "replacing" : "would change",
                     path);
}

/* Uses up the text. host is NULL for a file at the top. */
static int offer(struct pass *pass, const char *host, const char *name, mode_t mode)
{
    buffer_clear(&pass->path);
    buffer_printf(&pass->path, "%s%s%s/%s", pass->folder->path, host ? "/hosts/" : "", host ? host : "",
                  name);
    const char *path = buffer_text(&pass->path);
    if (pass->path.failed || pass->text.failed)
        return command_fail("out of memory");

    int likeness = compare(path, buffer_span(&pass->text));
    if (likeness < 0)
        return command_fail("cannot read %s: %m", path);
    if (!pass->writes)
        tally(pass->folder, path, likeness);
    else if (likeness != SAME && replace(path, buffer_span(&pass->text), mode) < 0)
        return command_fail("cannot write %s: %m", path);
    buffer_clear(&pass->text);
    return EXIT_DONE;
}

static int offer_machine(struct pass *pass, const struct site *site, const struct machine *machine)
{
    if (site_write_cms_conf(site, machine, &pass->text) < 0)
        return command_fail("out of memory");
    if (offer(pass, machine->name, "cms.conf", 0644) != EXIT_DONE)
        return EXIT_TROUBLE;
    site_write_rsyslog(site, machine, &pass->text);
    return offer(pass, machine->name, "rsyslog.conf", 0644);
}

static int run_pass(struct output_folder *folder, const struct site *site, bool writes)
{
    struct pass pass = { .folder = folder, .writes = writes };

    site_write_credentials_script(site, &pass.text);
    int status = offer(&pass, NULL, "make-credentials", 0755);
    for (size_t i = 0; i < site->count && status == EXIT_DONE; i++)
        status = offer_machine(&pass, site, &site->machines[i]);
    buffer_release(&pass.path);
    buffer_release(&pass.text);
    return status;
}

/* They hold keys, so removing them is the administrator's choice. */
static void warn_of_former_hosts(const struct output_folder *folder, const struct site *site)
{
    struct nodeset *present = nodeset_create(), *former = nodeset_create();
    struct buffer text = { 0 };

    buffer_printf(&text, "%s/hosts", folder->path);
    DIR *hosts = present && former ? opendir(buffer_text(&text)) : NULL;
    if (hosts) {
        for (size_t i = 0; i < site->count; i++)
            nodeset_add_name(present, span_of(site->machines[i].name));
        for (const struct dirent *entry; (entry = readdir(hosts));)
            if (entry->d_name[0] != '.' && !nodeset_contains(present, span_of(entry->d_name)))
                nodeset_add_name(former, span_of(entry->d_name));
        closedir(hosts);
        buffer_add_text(&text, " still has folders of machines that the site no longer has: ");
        nodeset_fold(former, &text);
        if (nodeset_count(former))
            command_warn("warning: %s", buffer_text(&text));
    }
    buffer_release(&text);
    nodeset_destroy(present);
    nodeset_destroy(former);
}

int output_folder_fill(struct output_folder *folder, const struct site *site)
{
    if (run_pass(folder, site, false) != EXIT_DONE)
        return EXIT_TROUBLE;
    if (folder->replaced > MOST_NAMED)
        command_warn("and %zu more", folder->replaced - MOST_NAMED);
    warn_of_former_hosts(folder, site);
    if (folder->is_dry_run)
        return EXIT_DONE;
    if (folder->replaced && !folder->may_replace)
        return command_fail("nothing was written; --force replaces the files that differ");
    return run_pass(folder, site, true);
}
