/* The table of writers. A new format is one module and one table row. */
#pragma once
#include "base/mp-output.h"
#include "write/mp-report.h"

typedef struct {
    const char *name;        /* for --format */
    const char *extensions;  /* that choose it for --output, with spaces between: ".md .markdown" */
    gboolean for_people;     /* it gets a pager and colour on a terminal */
    gboolean binary;         /* it is never written to a terminal */
    gboolean shows_warnings; /* else the command prints the report's, after writing */
    gboolean saves;          /* it holds the whole profile, so --top and --threshold do not apply */
    gboolean needs_lines;    /* it writes costs by line */
    gboolean (*write)(MpReport *report, MpOutput *out, GError **error);
} MpWriter;

extern const MpWriter mp_text_writer;
extern const MpWriter mp_mprof_writer;
extern const MpWriter mp_gprof_writer;
extern const MpWriter mp_json_writer;
extern const MpWriter mp_csv_writer;
extern const MpWriter mp_markdown_writer;
extern const MpWriter mp_prof_writer;
extern const MpWriter mp_callgrind_writer;
extern const MpWriter mp_pprof_writer;
extern const MpWriter mp_folded_writer;
extern const MpWriter mp_dot_writer;
extern const MpWriter mp_svg_writer;
extern const MpWriter mp_html_writer;

/* Returns: (nullable): the writer at @index in the table; NULL past its end. */
const MpWriter *mp_writer_at(gsize index);

/*
 * The writer called @format; or, with NULL, the one that @path's extension stands for; or else
 * @fallback. @path may be NULL.
 */
const MpWriter *mp_writer_choose(const char *format, const char *path, const MpWriter *fallback,
                                 GError **error);

/* Whether @path ends in one of @extensions, which are as in MpWriter. */
gboolean mp_path_has_extension(const char *path, const char *extensions);
