/* A frame as valgrind's heap profilers write it: "0xADDR: name (file:line)" or "(in object)". */
#pragma once
#include "read/mp-sample.h"

/* Parts that are not given are empty, or 0. So is a name of "???". */
typedef struct {
    MpText name, file, object;
    guint32 line;
} MpValgrindFrame;

/* FALSE unless @text starts with an address. */
gboolean mp_valgrind_frame_parse(MpText text, MpValgrindFrame *out_frame);

/*
 * Finds or adds the function and the line of @frame. The file does not identify the function, since
 * for inlined code it is a header's.
 */
MpFrame mp_valgrind_frame_intern(MpProfile *profile, const MpValgrindFrame *frame);

/* After the last frame: gives each function the file of its lines, if possible not a header. */
void mp_valgrind_frames_finish(MpProfile *profile);
