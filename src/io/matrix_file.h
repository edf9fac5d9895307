/* Matrices from files; docs/tables.md gives the rules. */
#pragma once

#include "io/input.h"

/* Reads a Matrix Market file or a table of finite numbers, leaving out its header and row names.
 * The matrix is stored sparse if under a tenth of its entries are not zero, and else dense.
 * `decimal` applies to a table. */
hb_status hb_matrix_read(const char *path, hb_decimal decimal, hb_matrix **matrix, hb_error *err);
/* The same for the content of `path`, which it takes over. */
hb_status hb_matrix_parse(const char *path, char *text, hb_decimal decimal, hb_matrix **matrix,
                          hb_error *err);
/* The same for what was supplied in place of a file. */
hb_status hb_input_matrix(const hb_input *input, hb_matrix **matrix, hb_error *err);
