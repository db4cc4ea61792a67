/* mprofc gprof [GPROF-OPTION...] [EXE [GMON...]] */
#include "cli/mp-commands.h"

#include "base/mp-input.h"
#include "cli/mp-destination.h"
#include "cli/mp-gprof-options.h"
#include "model/mp-demangle.h"
#include "read/gmon/mp-gmon-parse.h"
#include "write/gprof/mp-gprof-listing.h"
#include "write/gprof/mp-gprof-source.h"
#include "write/gprof/mp-write-gmon.h"

enum {
    GPROF_EXIT_ERROR = 1
};

typedef struct {
    MpGprofOptions options;
    GPtrArray *warnings;
    GString *file_info;
    MpImage *executable;
    MpImage *symbol_table; /* or NULL */
    MpGmon *sum;
    MpGprofSymbols *symbols;
    MpGprofSelection *selection;
    MpGprofCounts *counts;
} Job;

static void clear_job(Job *job)
{
    g_clear_pointer(&job->counts, mp_gprof_counts_free);
    g_clear_pointer(&job->selection, mp_gprof_selection_free);
    g_clear_pointer(&job->symbols, mp_gprof_symbols_free);
    g_clear_pointer(&job->sum, mp_gmon_free);
    g_clear_pointer(&job->symbol_table, mp_image_free);
    g_clear_pointer(&job->executable, mp_image_free);
    g_string_free(job->file_info, TRUE);
    g_ptr_array_unref(job->warnings);
    mp_gprof_options_clear(&job->options);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, clear_job)

static gboolean load_symbols(Job *job, GError **error)
{
    const MpGprofOptions *options = &job->options;

    job->executable = mp_image_open_elf(options->executable, error);
    if (job->executable == NULL)
        return FALSE;
    if (options->symbol_table != NULL) {
        job->symbol_table = mp_image_open_nm(options->symbol_table, error);
        if (job->symbol_table == NULL)
            return FALSE;
    } else if (job->executable->origin == MP_SYMBOLS_DYNAMIC) {
        mp_warn(job->warnings, "stripped",
                "%s is stripped, so functions that are not in .dynsym are shown by address",
                options->executable);
    }
    job->symbols = mp_gprof_symbols_new(job->executable, job->symbol_table, options->rules);
    job->selection = mp_gprof_selection_new(job->symbols, options->symspecs, job->warnings);
    return job->symbols->count > 0 ||
           mp_fail(error, MP_ERROR_INCOMPATIBLE, "%s: has no symbols", options->executable);
}

static void describe_file(GString *out, const char *path, const MpGmon *gmon)
{
    const guint counts[] = { gmon->histograms->len, gmon->arcs->len, gmon->block_records };
    static const char *const KINDS[] = { "histogram", "call-graph", "basic-block count" };

    g_string_append(out, "File `");
    mp_escape(out, mp_text(path), MP_ESCAPE_TERMINAL);
    g_string_append_printf(out, "' (version %u) contains:\n", gmon->version);
    for (gsize i = 0; i < G_N_ELEMENTS(KINDS); i++)
        g_string_append_printf(out, "\t%u %s record%s\n", counts[i], KINDS[i],
                               mp_plural(counts[i]));
}

/* gprof lists a file of another build, and scripts may count on that, so it is only a warning. */
static gboolean add_profile(Job *job, const char *path, GError **error)
{
    g_autoptr(MpInput) input = mp_input_open(path, NULL, error);
    g_autoptr(GError) mismatch = NULL;
    GError *damage = NULL;
    MpText bytes;

    if (input == NULL || !mp_input_read_whole(input, &bytes, error))
        return FALSE;

    g_autoptr(MpGmon) gmon =
        mp_gmon_parse(bytes, input->path, job->executable, job->options.layout, &damage);
    if (damage != NULL) {
        g_propagate_error(error, damage);
        return FALSE;
    }
    if (job->symbol_table == NULL && !mp_gmon_verify(gmon, input->path, job->executable, &mismatch))
        mp_warn(job->warnings, "other-build", "%s", mismatch->message);
    if (gmon->block_records > 0)
        mp_warn(job->warnings, "basic-blocks", "counts of basic blocks are not read");
    if (job->options.file_info)
        describe_file(job->file_info, path, gmon);
    return mp_gmon_add(job->sum, gmon, input->path, error);
}

static gboolean load_profiles(Job *job, GError **error)
{
    job->sum =
        mp_gmon_new((MpGmonTarget){ job->executable->pointer_size, job->executable->big_endian });
    for (gsize i = 0; i < job->options.n_profiles; i++) {
        if (!add_profile(job, job->options.profiles[i], error))
            return FALSE;
    }
    return mp_gmon_check_ranges(job->sum, error);
}

static gboolean choose_listings(Job *job, GError **error)
{
    MpGprofOptions *options = &job->options;
    gboolean has_histogram = job->sum->histograms->len > 0;
    gboolean has_arcs = job->sum->arcs->len > 0;

    if (!options->flat.wanted && !options->graph.wanted && !options->source.wanted &&
        !options->sum && !options->file_info) {
        options->flat.wanted = has_histogram && !options->flat.mentioned;
        options->graph.wanted = has_arcs && !options->graph.mentioned;
        if (!has_histogram && !has_arcs)
            mp_warn(job->warnings, MP_WARNING_NO_COST, "%s holds no data after its header",
                    options->profiles[0]);
    }
    if (options->flat.wanted && !has_histogram)
        return mp_fail(error, MP_ERROR_INCOMPATIBLE, "gmon.out file is missing histogram");
    if (options->graph.wanted && !has_arcs)
        return mp_fail(error, MP_ERROR_INCOMPATIBLE, "gmon.out file is missing call-graph data");
    return TRUE;
}

static gboolean write_sum(const Job *job, GError **error)
{
    g_autoptr(MpOutput) out = mp_output_new_file("gmon.sum", error);

    return out != NULL && mp_gmon_write(job->sum, job->options.layout, out, error) &&
           mp_output_close(out, error);
}

static void append_name(MpFunctionId function, gboolean for_index, GString *out, gpointer data)
{
    const Job *job = data;
    const MpGprofSymbol *symbol = &job->symbols->items[function];

    if (job->options.no_demangle)
        g_string_append(out, symbol->name);
    else
        mp_demangle(mp_text(symbol->name), out);
    if (symbol->file != NULL && job->options.rules.by_line)
        g_string_append_printf(out, " (%s:%u @ %" G_GINT64_MODIFIER "x)",
                               mp_gprof_symbol_base_name(symbol), symbol->line, symbol->address);
    else if (symbol->file != NULL && for_index && symbol->is_local)
        g_string_append_printf(out, " (%s)", mp_gprof_symbol_base_name(symbol));
}

static MpGprofListing describe_listing(Job *job, const MpGprofFigures *figures)
{
    MpGprofListing listing = { .figures = figures,
                               .name = append_name,
                               .name_data = job,
                               .dimension = "seconds",
                               .rate = 1,
                               .sample = 1,
                               .explains = !job->options.brief,
                               .lists_unused = job->options.lists_unused,
                               .width = job->options.width };

    if (job->sum->histograms->len > 0) {
        const MpGmonHistogram *first = &g_array_index(job->sum->histograms, MpGmonHistogram, 0);

        listing.dimension = first->dimension;
        listing.abbreviation = first->abbreviation;
        listing.rate = first->rate;
        listing.bin_bytes = 2 * (gint64)MIN(mp_gmon_scale(first), 1e18);
    }
    return listing;
}

static gboolean put_listings(const MpWriter *writer G_GNUC_UNUSED, MpOutput *out, gpointer data,
                             GError **error G_GNUC_UNUSED)
{
    Job *job = data;
    const MpGprofOptions *options = &job->options;
    g_autoptr(MpGprofFigures) figures =
        mp_gprof_figures_new(job->counts, job->symbols, job->selection);
    MpGprofListing listing = describe_listing(job, figures);
    guint pages = options->file_info ? 1 : 0;

    for (guint32 i = 0; options->rules.by_line && i < job->symbols->count; i++)
        figures->rows[i].no_entry = !job->symbols->items[i].is_function;
    mp_put(out, job->file_info->str);
    if (options->flat.wanted)
        mp_gprof_put_flat(&listing, mp_gprof_start_page(out, &pages));
    if (options->graph.wanted)
        mp_gprof_put_graph(&listing, mp_gprof_start_page(out, &pages));
    if (options->source.wanted) {
        mp_gprof_put_sources(&(MpGprofSources){ .symbols = job->symbols,
                                                .selection = job->selection,
                                                .figures = figures,
                                                .folders = options->folders,
                                                .lists_unused = options->lists_unused,
                                                .pages = pages },
                             out, job->warnings);
    }
    return TRUE;
}

static gboolean run(Job *job, GError **error)
{
    g_autoptr(GArray) destinations = mp_destinations_new(
        &(MpDestinationOptions){ 0 }, MP_WRITE_REPORT, &(MpWriter){ .name = "gprof" }, error);

    if (!load_symbols(job, error) || !load_profiles(job, error) || !choose_listings(job, error))
        return FALSE;
    job->counts = mp_gprof_counts_new(job->sum, job->symbols, job->selection, error);
    return job->counts != NULL && (!job->options.sum || write_sum(job, error)) &&
           mp_destinations_emit(destinations, job->warnings, put_listings, job, error);
}

int mp_command_gprof(int argc, char **argv, GError **error)
{
    g_auto(Job) job = { .warnings = mp_warnings_new(), .file_info = g_string_new(NULL) };
    MpParseResult parsed = mp_gprof_options_parse(&job.options, argc, argv, error);

    if (parsed != MP_PARSE_READY)
        return parsed == MP_PARSE_ANSWERED ? MP_EXIT_OK : GPROF_EXIT_ERROR;
    return run(&job, error) ? MP_EXIT_OK : GPROF_EXIT_ERROR;
}
