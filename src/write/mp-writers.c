#include "write/mp-writers.h"

#include "base/mp-error.h"
#include "write/compare/mp-comparison-writers.h"
#include "write/history/mp-history-writers.h"

static const MpWriter JUNIT_WRITER = { .name = "junit",
                                       .extensions = ".xml",
                                       .needs_verdict = TRUE,
                                       .write_comparison = mp_write_comparison_junit };

static const MpWriter *const WRITERS[] = {
    &mp_text_writer,         &mp_mprof_writer,       &mp_gprof_writer,
    &mp_json_writer,         &mp_csv_writer,         &mp_markdown_writer,
    &mp_prof_writer,         &mp_callgrind_writer,   &mp_pprof_writer,
    &mp_folded_writer,       &mp_dot_writer,         &mp_svg_writer,
    &mp_html_writer,         &JUNIT_WRITER,          &mp_history_text_writer,
    &mp_history_json_writer, &mp_history_csv_writer, &mp_history_markdown_writer,
    &mp_history_html_writer,
};

const MpWriter *mp_writer_at(gsize index)
{
    return index < G_N_ELEMENTS(WRITERS) && WRITERS[index]->write != NULL ? WRITERS[index] : NULL;
}

gboolean mp_path_has_extension(const char *path, const char *extensions)
{
    MpText name = mp_text(path);

    for (MpText rest = mp_text(extensions); rest.len > 0;) {
        MpText extension = mp_text_take_word(&rest);

        if (extension.len <= name.len && g_ascii_strncasecmp(mp_text_end(name) - extension.len,
                                                             extension.data, extension.len) == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean serves(const MpWriter *writer, MpWriterUse use)
{
    if (use == MP_WRITE_REPORT)
        return writer->write != NULL;
    if (use == MP_WRITE_HISTORY)
        return writer->write_history != NULL;
    return writer->write_comparison != NULL && (!writer->needs_verdict || use == MP_WRITE_CHECK);
}

const MpWriter *mp_writer_find(MpWriterUse use, const char *format, const char *path,
                               GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(WRITERS); i++) {
        const MpWriter *writer = WRITERS[i];

        if (!serves(writer, use))
            continue;
        if (format != NULL ? strcmp(format, writer->name) == 0
                           : mp_path_has_extension(path, writer->extensions))
            return writer;
        g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", writer->name);
    }
    if (format != NULL)
        mp_fail(error, MP_ERROR_USAGE, "--format: expected one of %s; found \"%s\"", names->str,
                format);
    return NULL;
}
