/* The part of a field that is worth showing. Around scattered sites the default domain has a
 * margin, there only to keep the boundary away, and figures and summaries in words leave it out. A
 * domain of any other extent is the user's choice, and is kept whole. */
#pragma once

#include "result/result.h"

typedef struct {
    hb_result result; /* Borrows from the whole result all but a cropped field. */
    bool cropped;
} hb_focus;

hb_focus hb_focus_of(const hb_result *whole);
void hb_focus_clear(hb_focus *focus);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_focus, hb_focus_clear)
