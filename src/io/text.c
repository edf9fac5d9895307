#include "io/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

enum { CHUNK = 1 << 16, EXCERPT = 60 };

hb_status hb_reject_unreadable(hb_place place, hb_error *err)
{
    const int cause = errno;
    hb_reject(err, place, "cannot read this file: %s", g_strerror(cause));
    return hb_hint(err, cause == EACCES ? "check its permissions"
                                        : "check the path: in a config file it starts from that "
                                          "file's folder, and in --set from the working one");
}

static hb_status reject_large(hb_place place, size_t limit, hb_error *err)
{
    g_autofree char *size = g_format_size(limit);
    hb_reject(err, place, "this file is larger than the limit of %s", size);
    return hb_hint(err, "save only the columns and digits that are needed");
}

static hb_status reject_binary(hb_place place, const char *start, hb_error *err)
{
    if (g_str_has_prefix(start, "\xFF\xFE") || g_str_has_prefix(start, "\xFE\xFF")) {
        hb_reject(err, place, "this file is not plain text: it is UTF-16");
        return hb_hint(err, "save it as UTF-8, a spreadsheet's \"CSV UTF-8\"");
    }
    hb_reject(err, place, "this file is not plain text: it holds zero bytes");
    return hb_hint(err, "export it as CSV, or in a format of docs/formats.md; only text may be "
                        "gzipped or come through a pipe");
}

/* "\r\n", a lone "\r" and the "\r\r\n" of a line end translated twice each become "\n". */
static void unify_line_ends(char *text)
{
    char *to = strchr(text, '\r');
    for (const char *from = to; from;) {
        size_t returns = 0;
        while (from[returns] == '\r')
            returns++;
        from += returns;
        if (*from != '\n')
            to = (char *)memset(to, '\n', returns) + returns;
        const size_t length = strchrnul(from, '\r') - from;
        to = (char *)memmove(to, from, length) + length;
        from += length;
        if (!*from) {
            *to = '\0';
            return;
        }
    }
}

static hb_status measure(const char *path, size_t limit, size_t *size, hb_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return hb_reject_unreadable((hb_place){path, 0}, err);
    *size = status.st_size;
    return *size > limit ? reject_large((hb_place){path, 0}, limit, err) : HB_OK;
}

hb_status hb_bytes_read(const char *path, size_t limit, char **bytes, size_t *size, hb_error *err)
{
    HB_TRY(measure(path, limit, size, err));
    return g_file_get_contents(path, bytes, size, NULL)
               ? HB_OK
               : hb_reject_unreadable((hb_place){path, 0}, err);
}

static hb_status check_stream(gzFile file, hb_place place, hb_error *err)
{
    int fault;
    gzerror(file, &fault);
    if (fault == Z_OK)
        return HB_OK;
    if (fault == Z_ERRNO)
        return hb_reject_unreadable(place, err);
    hb_reject(err, place, "this gzipped file is %s",
              fault == Z_BUF_ERROR ? "cut short" : "damaged");
    return hb_hint(err, "copy or compress it again");
}

hb_status hb_text_read(const char *path, size_t limit, char **text, hb_error *err)
{
    const hb_place place = {path, 0};
    size_t stored = 0;
    HB_TRY(measure(path, limit, &stored, err));
    g_auto(gzFile) file = gzopen(path, "rbe");
    if (!file)
        return hb_reject_unreadable(place, err);

    g_autoptr(GString) content = g_string_sized_new(stored + CHUNK);
    for (size_t size = 0, got = CHUNK; got == CHUNK; size += got) {
        g_string_set_size(content, size + CHUNK);
        got = gzfread(content->str + size, 1, CHUNK, file);
        HB_TRY(check_stream(file, place, err));
        if (memchr(content->str + size, '\0', got))
            return reject_binary(place, content->str, err);
        if (size + got > limit)
            return reject_large(place, limit, err);
        g_string_truncate(content, size + got);
    }
    while (strncmp(content->str, "\uFEFF", 3) == 0)
        g_string_erase(content, 0, 3);
    unify_line_ends(content->str);
    *text = g_string_free(g_steal_pointer(&content), FALSE);
    return HB_OK;
}

char *hb_text_excerpt(const char *text)
{
    const size_t length = strnlen(text, EXCERPT);
    g_autofree char *start = g_utf8_make_valid(text, length);
    for (char *c = start; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return g_strconcat(start, text[length] ? "..." : "", NULL);
}
