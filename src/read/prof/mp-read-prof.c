/* mprofc's own format: a first line, records, and "end". See mprofc-profile(5). */
#include "model/mp-prof-format.h"
#include "model/mp-sum.h"
#include "read/mp-readers.h"
#include "read/prof/mp-prof-processes.h"
#include "read/prof/mp-prof-records.h"

static gboolean next_filled_line(MpInput *input, MpText *out_line)
{
    while (mp_input_next_line(input, out_line)) {
        while (out_line->len > 0 && mp_is_space(out_line->data[out_line->len - 1]))
            out_line->len--;
        if (out_line->len > 0)
            return TRUE;
    }
    *out_line = mp_text(NULL);
    return FALSE;
}

static gboolean read_first_line(MpInput *input, GError **error)
{
    MpText line;
    gint64 version = 0;

    next_filled_line(input, &line);

    MpText number = line;
    if (!mp_text_take_prefix(&number, MP_PROF_MAGIC " ") || !mp_text_to_count(number, &version) ||
        version == 0)
        return mp_fail_expected(error, mp_input_position(input), "\"" MP_PROF_MAGIC " 1\"", line);
    if (version > MP_PROF_VERSION) {
        return mp_fail_at(error, MP_ERROR_INCOMPATIBLE, mp_input_position(input),
                          "expected version %d of the format, found version %" G_GINT64_FORMAT
                          ", which needs a later mprofc",
                          MP_PROF_VERSION, version);
    }
    return TRUE;
}

static gboolean read_records(MpReading *reading, MpProfParser *parser, GError **error)
{
    MpInput *input = reading->input;
    MpText line;

    /* A last line that lacks its newline, and is not "end", is a cut record. */
    while (next_filled_line(input, &line) && !mp_text_is(line, "end") && !input->lacked_newline) {
        parser->at = mp_input_position(input);
        mp_prof_read_record(parser, line);
        if (parser->fault != NULL &&
            !mp_reading_skip(reading, g_steal_pointer(&parser->fault), error))
            return FALSE;
    }
    if (!mp_text_is(line, "end")) {
        mp_fail_at(&parser->fault, MP_ERROR_MALFORMED, mp_input_position(input),
                   "expected a last line \"end\", found that the file is cut short");
    } else if (next_filled_line(input, &line)) {
        mp_fail_expected(&parser->fault, mp_input_position(input), "nothing after \"end\"", line);
    }
    return parser->fault == NULL ||
           mp_reading_skip(reading, g_steal_pointer(&parser->fault), error);
}

static gboolean read_one_file(MpReading *reading, GError **error)
{
    g_auto(MpProfParser) parser;

    mp_prof_parser_init(&parser, reading->profile);
    return read_first_line(reading->input, error) && read_records(reading, &parser, error);
}

/* A process that never counted an event has no metric for it, which means a count of 0. */
static void add_counted_metrics(MpProfile *profile, const MpProfile *other)
{
    for (guint i = 0; i < other->metrics->len && profile->metrics->len < MP_MAX_METRICS; i++) {
        const MpMetric *metric = mp_profile_metric(other, i);

        if (metric->kind == MP_KIND_EXACT && mp_profile_find_metric(profile, metric->name) == NULL)
            mp_profile_add_metric(profile, metric);
    }
}

static gboolean add_process(MpReading *reading, MpInput *input, GError **error)
{
    g_autoptr(MpProfile) part = mp_profile_new();
    MpReading inner = { .options = reading->options, .input = input, .profile = part };
    MpProfile *profile = reading->profile;
    gint64 runs = profile->runs;
    GError *failure = NULL;

    read_one_file(&inner, &failure);
    if (!mp_reading_finish(&inner, failure, error))
        return FALSE;
    if (part->metrics->len == 0)
        return mp_fail_expected(error, mp_input_position(input), "a metric", mp_text(NULL));
    add_counted_metrics(profile, part);
    add_counted_metrics(part, profile);

    gboolean added =
        mp_profile_seal(part, error) && mp_profile_sum(profile, part, input->path, error);
    profile->runs = runs;
    return added;
}

/* @processes holds that of the first file, and gains the others. */
static gboolean read_companions(MpReading *reading, GPtrArray *processes, GError **error)
{
    const char *run_id = ((MpProfProcess *)processes->pdata[0])->run_id;
    const GPtrArray *paths = reading->file->companions;
    guint n_left_out = 0;

    if (paths->len > 0 && !mp_profile_seal(reading->profile, error))
        return FALSE;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(MpInput) input = mp_open_for_reading(paths->pdata[i], reading->options, error);
        if (input == NULL)
            return FALSE;

        g_autoptr(MpProfProcess) process = mp_prof_process_parse(mp_input_head(input));
        if (process == NULL || strcmp(process->run_id, run_id) != 0) {
            n_left_out++;
            continue;
        }
        g_ptr_array_add(processes, g_steal_pointer(&process));
        if (!add_process(reading, input, error))
            return FALSE;
    }
    if (n_left_out > 0)
        mp_warn(reading->profile->warnings, "earlier-run",
                "%s: left out the files that child processes of earlier runs wrote beside it (%u)",
                reading->input->path, n_left_out);
    return TRUE;
}

static gboolean read_prof(MpReading *reading, GError **error)
{
    g_autoptr(GPtrArray) processes =
        g_ptr_array_new_with_free_func((GDestroyNotify)mp_prof_process_free);

    g_ptr_array_add(processes, mp_prof_process_parse(mp_input_head(reading->input)));
    if (!read_one_file(reading, error))
        return FALSE;
    if (processes->pdata[0] == NULL || reading->profile->metrics->len == 0)
        return TRUE;
    if (!read_companions(reading, processes, error))
        return FALSE;
    mp_prof_check_processes(reading->profile, reading->input->path, processes);
    return TRUE;
}

static gboolean recognise_prof(MpText head)
{
    return mp_text_has_prefix(mp_text_trim_start(head), MP_PROF_MAGIC " ");
}

const MpReader mp_prof_reader = { .name = "prof",
                                  .recognise = recognise_prof,
                                  .read = read_prof,
                                  .inspect = mp_prof_inspect,
                                  .group = mp_prof_group };
