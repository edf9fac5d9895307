#include "config/scan.h"

#include <string.h>

#include "config/syntax.h"

#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._+-"

typedef struct {
    const char *at;
    hb_place place;
    hb_scanned *out;
    char last;      /* The last punctuation mark, the quote of a string, or 'w' after a word. */
    size_t last_at; /* Its position in the output. */
    size_t depth;
    struct {
        char bracket;
        hb_place place;
        size_t names;            /* libconfig takes time quadratic in these. */
    } open[HB_CONFIG_DEPTH + 1]; /* The file itself is open[0]. */
} scanner;

hb_place hb_place_below(hb_place start, long lines)
{
    return (hb_place){start.file, start.line > 0 ? start.line + lines : 0};
}

static bool in_list(const scanner *s)
{
    return s->open[s->depth].bracket != '{';
}

/* Passes over blanks or a comment, keeping only the line ends. */
static void skip(scanner *s, size_t length)
{
    for (const char *end = s->at + length; s->at < end; s->at++)
        if (*s->at == '\n') {
            g_string_append_c(s->out->text, '\n');
            s->place = hb_place_below(s->place, 1);
        }
    g_string_append_c(s->out->text, ' ');
}

static hb_status scan_comment(scanner *s, hb_error *err)
{
    const char *end = strstr(s->at + 2, "*/");
    if (!end) {
        hb_reject(err, s->place, "the comment that starts with /* here is never closed");
        return hb_hint(err, "end it with */");
    }
    skip(s, end + 2 - s->at);
    return HB_OK;
}

static bool is_escape(const char *c)
{
    return c[1] == '"' || c[1] == '\\' ||
           (c[1] == 'x' && g_ascii_isxdigit(c[2]) && g_ascii_isxdigit(c[3]) &&
            !g_str_has_prefix(c, "\\x00"));
}

static hb_status scan_string(scanner *s, hb_error *err)
{
    const char *end = s->at + 1;
    for (; *end && *end != '"'; end++)
        if (*end == '\\' && !is_escape(end++)) {
            hb_reject(err, s->place, "the text %.*s has a backslash",
                      (int)MIN(strcspn(s->at + 1, "\"\n") + 2, 200), s->at);
            return hb_hint(err, "write paths with / between the folders");
        }
    /* A formula may run over lines, but a string that takes in whole settings lacks a quote. */
    g_autofree char *string = g_strndup(s->at, end + 1 - s->at);
    if (!*end || (strchr(string, '\n') && strpbrk(string, ";{}"))) {
        hb_reject(err, s->place, "a quote is not closed: %.*s",
                  (int)MIN(strcspn(string, "\n"), 200), string);
        return hb_hint(err, "put a straight \" at both ends of the text");
    }
    if (s->last == '"' && in_list(s)) {
        hb_reject(err, s->place, "a comma is missing before %.200s", string);
        return hb_hint(err, "put commas between the items of a list, and keep each in one piece");
    }
    for (; s->at <= end; s->at++)
        if (*s->at == '\n') {
            g_string_append(s->out->text, " \"\n\"");
            s->place = hb_place_below(s->place, 1);
        } else {
            g_string_append_c(s->out->text, *s->at);
        }
    s->last = '"';
    return HB_OK;
}

static hb_status scan_word(scanner *s, hb_error *err)
{
    g_autofree char *word = g_strndup(s->at, strspn(s->at, WORD_CHARACTERS));
    s->at += strlen(word);
    const bool is_value = in_list(s) || s->last == '=' || s->last == ':';
    s->last = 'w';
    if (!is_value) {
        g_string_append(s->out->text, g_strdelimit(word, ".", '*'));
        if (++s->open[s->depth].names > HB_CONFIG_NAMES)
            return hb_reject(err, s->place, "a group has over %d names", HB_CONFIG_NAMES);
        return HB_OK;
    }
    if (!in_list(s) && s->at[0] == ',' && g_ascii_isdigit(s->at[1])) {
        hb_reject(err, s->place, "%.40s,%.*s has a comma in it", word,
                  (int)strspn(s->at + 1, WORD_CHARACTERS), s->at + 1);
        return hb_hint(err, "write numbers as 0.5 or 10000, and lists as [32, 64]");
    }
    g_string_append_printf(s->out->text, " %u ", s->out->words->len);
    g_ptr_array_add(s->out->words, g_steal_pointer(&word));
    return HB_OK;
}

static hb_status open_bracket(scanner *s, char bracket, hb_error *err)
{
    if (s->depth == HB_CONFIG_DEPTH)
        return hb_reject(err, s->place, "brackets are nested over %d deep", HB_CONFIG_DEPTH);
    s->depth++;
    s->open[s->depth].bracket = bracket;
    s->open[s->depth].place = s->place;
    s->open[s->depth].names = 0;
    return HB_OK;
}

static hb_status hint_at_brackets(hb_error *err)
{
    return hb_hint(err, "pair the brackets: { } around a section, and [ ] or ( ) around a list");
}

static hb_status close_bracket(scanner *s, char bracket, hb_error *err)
{
    const char opening = s->open[s->depth].bracket;
    if (s->depth == 0) {
        hb_reject(err, s->place, "this %c closes no bracket", bracket);
        return hint_at_brackets(err);
    }
    if (bracket != (opening == '(' ? ')' : opening == '[' ? ']' : '}')) {
        hb_reject(err, s->open[s->depth].place, "this %c is closed by a %c", opening, bracket);
        return hint_at_brackets(err);
    }
    if (s->last == ',')
        s->out->text->str[s->last_at] = ' ';
    s->depth--;
    return HB_OK;
}

static hb_status scan_punctuation(scanner *s, hb_error *err)
{
    const char mark = *s->at++;
    if (strchr("([{", mark))
        HB_TRY(open_bracket(s, mark, err));
    if (strchr(")]}", mark))
        HB_TRY(close_bracket(s, mark, err));
    s->last = mark;
    s->last_at = s->out->text->len;
    g_string_append_c(s->out->text, mark == '[' ? '(' : mark == ']' ? ')' : mark);
    return HB_OK;
}

static hb_status reject_character(const scanner *s, hb_error *err)
{
    const gunichar c = g_utf8_get_char_validated(s->at, -1);
    if (!g_unichar_validate(c) || !g_unichar_isprint(c)) {
        hb_reject(err, s->place, "the byte 0x%02x is not plain text", (unsigned char)*s->at);
        return hb_hint(err, "retype the line, and save the file as plain text in UTF-8");
    }
    const int length = g_utf8_next_char(s->at) - s->at;
    if (g_utf8_strchr("'`“”„‘’«»", -1, c)) {
        hb_reject(err, s->place, "%.*s is not a straight double quote", length, s->at);
        return hb_hint(err, "put text between two \" marks");
    }
    hb_reject(err, s->place, "%.*s cannot stand outside quotes", length, s->at);
    if (c == '@')
        return hb_hint(err, "there is no @include: vary one file with --set or a sweep");
    if (g_utf8_strchr("−–—", -1, c))
        return hb_hint(err, "the keyboard's - for a minus sign");
    return hb_hint(err, "put formulas and paths in double quotes, and # before a comment");
}

static hb_status scan_token(scanner *s, hb_error *err)
{
    const gunichar c = g_utf8_get_char_validated(s->at, -1), byte_order_mark = 0xfeff;
    if (g_unichar_isspace(c) || c == byte_order_mark)
        skip(s, g_utf8_next_char(s->at) - s->at);
    else if (c == '#' || strncmp(s->at, "//", 2) == 0)
        skip(s, strcspn(s->at, "\n"));
    else if (strncmp(s->at, "/*", 2) == 0)
        return scan_comment(s, err);
    else if (c == '"')
        return scan_string(s, err);
    else if (strchr(WORD_CHARACTERS, *s->at))
        return scan_word(s, err);
    else if (strchr("()[]{}=:;,", *s->at))
        return scan_punctuation(s, err);
    else
        return reject_character(s, err);
    return HB_OK;
}

hb_status hb_scan(const char *text, hb_place start, hb_scanned *scanned, hb_error *err)
{
    *scanned = (hb_scanned){g_string_new(NULL), g_ptr_array_new_with_free_func(g_free)};
    scanner s = {.at = text, .place = start, .out = scanned, .open = {{.bracket = '{'}}};
    while (*s.at)
        HB_TRY(scan_token(&s, err));
    if (s.depth > 0) {
        hb_reject(err, s.open[s.depth].place, "this %c is never closed", s.open[s.depth].bracket);
        return hint_at_brackets(err);
    }
    return HB_OK;
}

void hb_scanned_clear(hb_scanned *scanned)
{
    g_string_free(scanned->text, TRUE);
    g_ptr_array_unref(scanned->words);
}
