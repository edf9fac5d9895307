#include "cli/inputs.h"

#include <sys/stat.h>

#include "base/version.h"

/* A file that cannot be read is left for its case to refuse. */
static hb_status add_digest(GString *record, const char *path, hb_error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        hb_reject(err, (hb_place){path, 0}, "this is no regular file, and a sweep reads it often");
        return hb_hint(err, "save its contents in a file");
    }
    g_autofree char *whole = hb_path_of_file(path);
    g_autoptr(GMappedFile) file = g_mapped_file_new(whole, FALSE, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bytes);
    g_string_append_printf(record, "%s  %s\n", digest, path);
    return HB_OK;
}

hb_status hb_inputs_read(hb_config *config, const char *command, const char *code, hb_inputs *input,
                         hb_error *err)
{
    *input = (hb_inputs){.name = hb_config_name(config), .config = hb_config_format(config)};
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "# hibis " HB_VERSION " %s %s\n", command, input->name);
    g_autoptr(GPtrArray) paths = hb_config_files(config);
    for (guint i = 0; i < paths->len; i++) {
        if (code && g_str_equal(paths->pdata[i], hb_config_text(config, "forward.library")))
            g_string_append_printf(text, "%s\n", code);
        else
            HB_TRY(add_digest(text, paths->pdata[i], err));
    }
    input->record = g_strdup(text->str);
    g_string_append(text, input->config);
    input->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return HB_OK;
}

void hb_inputs_clear(hb_inputs *input)
{
    g_free(input->name);
    g_free(input->config);
    g_free(input->record);
    g_free(input->digest);
}
