/* Reads back what hb_csv_write wrote. Unlike the reader of users' tables it guesses and forgives
 * nothing, so that a cut or altered file is noticed. */
#pragma once

#include "base/error.h"
#include "base/frame.h"

/* The file must hold `header` and frame->rows rows of frame->count numbers, at least one column.
 * Allocates and fills the values of the frame's columns, which are NULL before. */
hb_status hb_csv_read(const char *path, const char *header, hb_frame *frame, hb_error *err);
