#include "io/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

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
    return hb_hint(err, "convert a picture, such as a JPEG or TIFF, to a PNG; export a "
                        "workbook or an array as CSV; unpack an archive");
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

hb_status hb_text_read(const char *path, size_t limit, char **text, hb_error *err)
{
    const hb_place place = {path, 0};
    g_autoptr(FILE) file = fopen(path, "rbe");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        return hb_reject_unreadable(place, err);
    if ((size_t)status.st_size > limit)
        return reject_large(place, limit, err);

    g_autoptr(GString) content = g_string_sized_new(status.st_size + CHUNK);
    for (size_t size = 0, got = CHUNK; got == CHUNK; size += got) {
        g_string_set_size(content, size + CHUNK);
        got = fread(content->str + size, 1, CHUNK, file);
        if (ferror(file))
            return hb_reject_unreadable(place, err);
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
