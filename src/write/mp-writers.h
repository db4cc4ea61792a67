/* The table of writers, for every command. A new format is one module and one table row. */
#pragma once
#include "base/mp-output.h"
#include "view/mp-report.h"

typedef struct MpComparisonReport MpComparisonReport;
typedef struct MpHistoryReport MpHistoryReport;

typedef struct {
    const char *name;        /* for --format */
    const char *extensions;  /* that choose it for --output, with spaces between: ".md .markdown" */
    gboolean for_people;     /* it gets a pager and colour on a terminal */
    gboolean binary;         /* it is never written to a terminal */
    gboolean shows_warnings; /* else the command prints the report's, after writing */
    gboolean saves;          /* it holds the whole profile, so --top and --threshold do not apply */
    gboolean needs_lines;    /* it writes costs by line */
    gboolean lossless;       /* it holds the whole model, so it may replace its own input */
    gboolean has_listings;   /* it writes only the listings that the options name */
    gboolean is_one_table;   /* it can hold only one of them */
    gboolean is_plain_text;
    gboolean needs_verdict; /* it serves check, but not diff */

    /* Any may be NULL. */
    gboolean (*write)(MpReport *report, MpOutput *out, GError **error);
    gboolean (*write_comparison)(const MpComparisonReport *report, MpOutput *out, GError **error);
    void (*write_history)(const MpHistoryReport *report, MpOutput *out);
} MpWriter;

typedef enum {
    MP_WRITE_REPORT,
    MP_WRITE_DIFF,
    MP_WRITE_CHECK,
    MP_WRITE_HISTORY,
} MpWriterUse;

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

/* Returns: (nullable): the writer of reports at @index; NULL past the last. */
const MpWriter *mp_writer_at(gsize index);

/* Of the writers for @use, the one called @format; or with NULL, any for @path's extension. */
const MpWriter *mp_writer_find(MpWriterUse use, const char *format, const char *path,
                               GError **error);

/* Whether @path ends in one of @extensions, which are as in MpWriter. */
gboolean mp_path_has_extension(const char *path, const char *extensions);
