#include "io/csv_writer.h"

#include <string.h>

#include "io/decimal.h"

/* A block's text stays in the cache between printing and writing. */
enum { BLOCK_CELLS = 8192, BLOCKS_A_THREAD = 16, MOST_THREADS = 8 };

bool hb_csv_is_formula(const char *text)
{
    const char first = text[strspn(text, "' \t\r\n")];
    return first && strchr("=+-@", first);
}

void hb_csv_append_text(GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) cell = g_string_new(valid);
    if (hb_csv_is_formula(valid))
        g_string_prepend_c(cell, '\'');
    const bool plain = (g_ascii_isalpha(*valid) || *valid == '_') &&
                       !valid[strspn(valid, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")];
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(line, plain ? "%s" : "\"%s\"", cell->str);
}

char *hb_csv_header(const char *const *names)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *line = g_string_new(NULL);
    for (; *names; names++) {
        GString *name = g_string_new(*names);
        while (g_hash_table_contains(taken, name->str))
            g_string_append_c(name, '_');
        hb_csv_append_text(line, name->str);
        g_string_append_c(line, names[1] ? ',' : '\n');
        g_hash_table_add(taken, g_string_free(name, FALSE));
    }
    return g_string_free(line, FALSE);
}

static char *print_text(char *out, const char *text)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    hb_csv_append_text(cell, text);
    return mempcpy(out, cell->str, cell->len);
}

/* The most bytes that a block can take. A byte of text may become three. */
static size_t room_for(const hb_frame *frame, size_t block_rows)
{
    size_t most = 0;
    for (size_t first = 0; first < frame->rows; first += block_rows) {
        size_t bytes = 0;
        for (const hb_column *c = frame->columns; c < frame->columns + frame->count; c++)
            for (size_t i = first; c->texts && i < MIN(first + block_rows, frame->rows); i++)
                bytes += 3 * strlen(c->texts[i]);
        most = MAX(most, bytes);
    }
    return block_rows * frame->count * HB_DECIMAL_ROOM + most;
}

static size_t print_rows(const hb_frame *frame, size_t first, size_t end, char *text)
{
    char *out = text;
    for (size_t i = first; i < end; i++)
        for (size_t j = 0; j < frame->count; j++) {
            const hb_column *c = &frame->columns[j];
            out = c->texts ? print_text(out, c->texts[i]) : hb_print_decimal(out, c->values[i]);
            *out++ = j + 1 < frame->count ? ',' : '\n';
        }
    return out - text;
}

/* The blocks of one round, as text. */
typedef struct {
    char *text;
    size_t count, lengths[MOST_THREADS * BLOCKS_A_THREAD];
} page;

static hb_status write_page(hb_file *file, const page *p, size_t room, hb_error *err)
{
    for (size_t b = 0; b < p->count; b++)
        HB_TRY(hb_file_write(file, p->text + b * room, p->lengths[b], err));
    return HB_OK;
}

/* Threads print blocks in rounds, since waiting for a turn after each block would spin. One of them
 * first writes the round before. */
static hb_status write_rows(hb_file *file, const hb_frame *frame, int threads, hb_error *err)
{
    const size_t block_rows = BLOCK_CELLS / MAX(frame->count, 1) + 1;
    const size_t room = room_for(frame, block_rows);
    const size_t blocks = (frame->rows + block_rows - 1) / block_rows;
    const int team = CLAMP((int)(blocks / BLOCKS_A_THREAD), 1, MIN(threads, MOST_THREADS));
    const size_t round = team > 1 ? team * BLOCKS_A_THREAD : 1;
    g_autofree char *text = g_malloc(2 * round * room);
    page before = {.text = text};
    hb_status status = HB_OK;
    for (size_t done = 0; done < blocks && status == HB_OK; done += round) {
        page now = {before.text == text ? text + round * room : text,
                    .count = MIN(round, blocks - done)};
#pragma omp parallel num_threads(team)
        {
#pragma omp single nowait
            status = write_page(file, &before, room, err);
#pragma omp for schedule(dynamic) nowait
            for (size_t b = 0; b < now.count; b++) {
                const size_t first = (done + b) * block_rows;
                now.lengths[b] = print_rows(frame, first, MIN(first + block_rows, frame->rows),
                                            now.text + b * room);
            }
        }
        before = now;
    }
    HB_TRY(status);
    return write_page(file, &before, room, err);
}

hb_status hb_csv_write(hb_folder *folder, const char *relative_name, const char *header,
                       const hb_frame *frame, int threads, hb_error *err)
{
    g_autoptr(hb_file) file = NULL;
    HB_TRY(hb_folder_open(folder, relative_name, &file, err));
    HB_TRY(hb_file_write(file, header, strlen(header), err));
    HB_TRY(write_rows(file, frame, MAX(threads, 1), err));
    return hb_file_close(file, err);
}
