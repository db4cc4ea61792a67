/* What every one-file page has around its content: the head, the style, its data and its script. */
#pragma once
#include "write/mp-json.h"

/*
 * Writes up to the page's own markup. @summary is the lines to show where scripts do not run; they
 * go in the element #fallback, which openPage of shell.js removes.
 */
void mp_page_shell_begin(MpOutput *out, const char *title, const GPtrArray *summary);

/* Writes @json, which is in memory, where readData(@name) of dom.js finds it. */
void mp_page_shell_put_data(MpOutput *out, const char *name, const MpJson *json);

void mp_page_shell_end(MpOutput *out, const char *script);
