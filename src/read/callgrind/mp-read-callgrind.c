/* Callgrind's text format, as valgrind, Xdebug, pyprof2calltree, pprof and others write it. */
#include "model/mp-callgrind-format.h"
#include "read/callgrind/mp-callgrind-parser.h"
#include "read/mp-readers.h"

static gboolean check_ending(MpCallgrindParser *parser, GError **error)
{
    MpReading *reading = parser->reading;
    GError *damage = NULL;

    if (reading->profile->metrics->len == 0 || parser->awaits_totals) {
        reading->profile->facts |= MP_FACT_CUT;
        mp_fail_at(&damage, MP_ERROR_MALFORMED, mp_callgrind_position(parser),
                   "expected a line with \"%s\", found the end of the file",
                   reading->profile->metrics->len == 0 ? "events:" : "totals:");
        return mp_reading_skip(reading, damage, error);
    }
    if (!mp_callgrind_end_part(parser, error))
        return FALSE;
    if (parser->totals_line != reading->input->line && (reading->profile->facts & MP_FACT_CUT) == 0)
        mp_reading_warn_if_cut(reading);
    return TRUE;
}

static void warn_if_no_cost(const MpCallgrindParser *parser)
{
    MpProfile *profile = parser->reading->profile;

    for (guint i = 0; i < profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(profile, i);

        if (!mp_metric_has(metric, MP_COLUMN_SELF) && metric->unattributed == 0)
            continue;
        if (i > 0 && parser->reading->options->metric == NULL) {
            mp_warn(profile->warnings, MP_WARNING_NO_COST, "%s is 0 throughout; try --metric %s",
                    mp_profile_metric(profile, 0)->name, metric->name);
        }
        return;
    }
    mp_warn(profile->warnings, MP_WARNING_NO_COST, "the profile has no cost in it: %s",
            parser->skips_thread ? "--where matches the number of no thread that has any"
            : parser->graph.producer == MP_PRODUCER_CALLGRIND
                ? "either --toggle-collect matched no function, or instrumentation was never "
                  "turned on, or the cost is in the numbered dumps beside this file"
                : "the profiler was probably stopped before any function had run");
}

static void describe(const MpCallgrindParser *parser)
{
    MpProfile *profile = parser->reading->profile;
    MpProducer producer = parser->graph.producer;
    const char *source = "Callgrind profile";

    if (producer == MP_PRODUCER_XDEBUG)
        source = "Xdebug profile";
    else if (mp_callgrind_is_cachegrind(parser))
        source = "Cachegrind profile";
    profile->source = mp_profile_string(profile, mp_text(source));
    profile->mangling = MP_MANGLING_NATIVE;
    profile->counts_calls |= producer == MP_PRODUCER_CALLGRIND || producer == MP_PRODUCER_XDEBUG;
    warn_if_no_cost(parser);
}

static gboolean read_callgrind(MpReading *reading, GError **error)
{
    g_autofree MpCallgrindParser *parser = g_new0(MpCallgrindParser, 1);
    g_autoptr(MpStrings) names = mp_strings_new();
    MpCallgrindGraph *graph = &parser->graph;

    parser->reading = reading;
    parser->needs_lines = reading->options->needs_lines;
    parser->n_positions = 1;
    parser->names = names;
    parser->unknown = mp_profile_string(reading->profile, mp_text(MP_CALLGRIND_UNKNOWN));
    mp_callgrind_graph_init(graph, reading->profile);

    gboolean done = mp_callgrind_read_lines(parser, error) && check_ending(parser, error) &&
                    mp_callgrind_graph_finish(graph, mp_callgrind_position(parser), error) &&
                    mp_events_finish(&graph->events, reading->options->metric,
                                     mp_callgrind_position(parser), error);
    if (done)
        describe(parser);
    mp_id_table_clear(&parser->object_ids);
    mp_id_table_clear(&parser->file_ids);
    mp_id_table_clear(&parser->function_ids);
    mp_callgrind_graph_clear(graph);
    return done;
}

/* What a line of the header has after @key; empty if there is none. */
static MpText find_value(MpText head, const char *key)
{
    while (head.len > 0) {
        MpText line = mp_text_take_line(&head);

        if (mp_text_has_prefix(line, "events:"))
            break;
        if (mp_text_take_prefix(&line, key))
            return mp_text_trim(line);
    }
    return mp_text("");
}

static gint64 find_number(MpText head, const char *key)
{
    gint64 number;

    return mp_text_to_count(find_value(head, key), &number) ? number : -1;
}

/*
 * Valgrind writes a file for each dump and thread of a process: NAME[.PART][-THREAD]. The name is
 * part of the key, since containers give every run the same process id.
 */
static gboolean inspect(MpRunFile *file, MpText head, const MpReadOptions *options G_GNUC_UNUSED)
{
    gboolean is_callgrind =
        mp_text_has_prefix(head, MP_CALLGRIND_MAGIC) || mp_text_has_prefix(head, "version: 1");
    gint64 pid = is_callgrind ? find_number(head, "pid:") : -1;
    if (pid < 0)
        return FALSE;

    g_autofree char *thread = g_strdup_printf("-%02" G_GINT64_FORMAT, find_number(head, "thread:"));
    g_autofree char *part = g_strdup_printf(".%" G_GINT64_FORMAT, find_number(head, "part:"));
    g_autofree char *whole_path = g_canonicalize_filename(file->path, NULL);
    MpText name = mp_text(whole_path);

    /* The last dump has no number in its name, so one that is there is the user's. */
    mp_take_compression_suffix(&name);
    mp_text_take_suffix(&name, thread);
    if (!mp_text_is(find_value(head, "desc: Trigger:"), "Program termination"))
        mp_text_take_suffix(&name, part);
    file->run_key = g_strdup_printf("%" G_GINT64_FORMAT " %.*s", pid, (int)name.len, name.data);
    file->part_key = g_strconcat(part, thread, NULL);
    return TRUE;
}

const MpReader mp_callgrind_reader = { "callgrind", mp_callgrind_recognise, read_callgrind, inspect,
                                       .supports = MP_SUPPORTS_NO_INLINE };
