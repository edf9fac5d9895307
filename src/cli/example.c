#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "cli/commands.h"
#include "io/staging.h"

static const hb_embedded files[] = {
#include "examples.inc"
    {0},
};

/* An example's first line is a comment that says what it shows. */
static void list_examples(void)
{
    for (const hb_embedded *file = files; file->name; file++) {
        if (!g_str_has_suffix(file->name, ".cfg"))
            continue;
        const char *line = file->bytes + strspn(file->bytes, "# ");
        printf("%-16.*s%.*s\n", (int)(strlen(file->name) - strlen(".cfg")), file->name,
               (int)strcspn(line, "\n"), line);
    }
    printf("\nhibis example NAME writes one to a new folder, with its data.\n");
}

/* A failure takes the new folder away. */
static hb_status write_file(const char *folder, const hb_embedded *file, hb_error *err)
{
    g_autofree char *path = g_build_filename(folder, file->name, NULL),
                    *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777);
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents(path, file->bytes, (gssize)file->size, &error))
        return HB_OK;
    hb_staging_remove(folder);
    hb_fail(err, (hb_place){folder, 0}, "cannot write: %s", error->message);
    return hb_hint(err, "make room, or give --out a folder on another disk");
}

/* The config goes last, after each file that it names. */
static hb_status write_example(const hb_embedded *config, const char *folder, hb_error *err)
{
    if (mkdir(folder, 0777) != 0) {
        hb_reject(err, (hb_place){folder, 0}, "cannot make this folder: %s", g_strerror(errno));
        return hb_hint(err, "name a new one with --out");
    }
    for (const hb_embedded *file = files; file->name; file++)
        if (!g_str_has_suffix(file->name, ".cfg") && strstr(config->bytes, file->name))
            HB_TRY(write_file(folder, file, err));
    return write_file(folder, config, err);
}

hb_status hb_command_example(const hb_options *options, hb_error *err)
{
    if (!options->argument) {
        list_examples();
        return HB_OK;
    }
    g_autofree char *name = g_strconcat(options->argument, ".cfg", NULL);
    const hb_embedded *config = files;
    while (config->name && !g_str_equal(config->name, name))
        config++;
    if (!config->name) {
        hb_reject(err, HB_NOWHERE, "there is no example \"%s\"", options->argument);
        return hb_hint(err, "hibis example lists them");
    }
    const char *folder = options->out ? options->out : options->argument;
    HB_TRY(write_example(config, folder, err));
    if (!options->quiet)
        printf("Wrote %s/%s; its opening comment says what it does.\n", folder, name);
    return HB_OK;
}
