/* mprofc diff and mprofc check, which differ only in whether there are limits. */
#include "cli/mp-commands.h"

#include "analyze/mp-latency.h"
#include "browse/mp-browse.h"
#include "cli/mp-destination.h"
#include "cli/mp-filter-options.h"
#include "cli/mp-read-options.h"
#include "cli/mp-row-options.h"
#include "cli/mp-run-compare.h"
#include "cli/mp-sides.h"
#include "write/compare/mp-comparison-writers.h"

#include <getopt.h>

typedef struct {
    MpReadOptions read;
    MpLoadOptions load;
    MpDestinationOptions destination;
    MpComparisonReport report;
    MpLimits limits;
    MpAmount threshold, drift, min_share;
    const char *budget_path;
    MpComparisonOptions comparison;
    MpRunOptions run;
    gboolean browse;

    char **argv;
    char **commands;     /* the operands, under --run */
    GPtrArray *after_vs; /* the words that followed --vs; NULL without it */
    GPtrArray *operands[MP_N_SIDES];
} Options;

static const char DIFF_USAGE[] =
    "Usage: mprofc diff [OPTION...] BASE NEW\n"
    "       mprofc diff [OPTION...] BASE... --vs NEW...\n"
    "       mprofc diff [OPTION...] --run 'OLD COMMAND' 'NEW COMMAND'\n"
    "       mprofc diff [OPTION...] --run --base REV 'COMMAND'\n"
    "\n"
    "Show how the total and each function changed, how much of that may be noise,\n"
    "and the cause. Figures are means per run. With three or more runs of each\n"
    "build, the noise between runs is measured.\n";

static const char CHECK_USAGE[] =
    "Usage: mprofc check [OPTION...] BASE NEW\n"
    "       mprofc check [OPTION...] BASE... --vs NEW...\n"
    "       mprofc check [OPTION...] --budget FILE [--vs] NEW...\n"
    "       mprofc check [OPTION...] --run 'OLD COMMAND' 'NEW COMMAND'\n"
    "       mprofc check [OPTION...] --run --base REV 'COMMAND'\n"
    "\n"
    "Judge whether NEW really costs more than BASE. The exit status is 0 for a pass,\n"
    "1 for a regression, 2 for an error, and 3 if the runs prove neither.\n";

static gboolean apply_percent(gpointer field, const char *value, GError **error)
{
    MpAmount *amount = field;

    if (!mp_amount_parse(value, amount, NULL) || !(amount->is_share || amount->value == 0))
        return mp_fail(error, MP_ERROR_USAGE, "expected a percentage such as 5%%, found \"%s\"",
                       value);
    amount->is_share = TRUE;
    return TRUE;
}

/* getopt_long moves operands about, but has not yet touched what follows the option in hand. */
static gboolean apply_vs(gpointer field, const char *value G_GNUC_UNUSED, GError **error)
{
    Options *options = field;

    if (options->after_vs != NULL)
        return mp_fail(error, MP_ERROR_USAGE, "there are only two sides");
    options->after_vs = g_ptr_array_new();
    for (char **word = options->argv + optind; *word != NULL; word++)
        g_ptr_array_add(options->after_vs, *word);
    return TRUE;
}

#define FIELD(name) offsetof(Options, name)

static const MpOption COMPARISON_OPTIONS[] = {
    { "vs", 0, NULL, apply_vs, 0, "the runs after this are the new side" },
    { "metric", 'm', "NAME", mp_option_once, FIELD(load.metric), "the metric to compare" },
    { "drift", 0, "P%", apply_percent, FIELD(drift),
      "how much runs vary, where there are too few\nto measure it (default: 10%)" },
    { 0 },
};

static const MpOption LIMIT_OPTIONS[] = {
    { "max-increase", 0, "P%", apply_percent, FIELD(limits.max_increase),
      "how much the total may grow (default: 5%)" },
    { "max-function-increase", 0, "P%", apply_percent, FIELD(limits.max_function_increase),
      "also limit each function's self cost" },
    { "min-share", 0, "P%", apply_percent, FIELD(min_share),
      "leave smaller functions out of that (default: 1%)" },
    { "budget", 0, "FILE", mp_option_once, FIELD(budget_path),
      "also apply the rules in FILE; see mprofc-budget(5)" },
    { "allow-inconclusive", 0, NULL, mp_option_set, FIELD(report.allows_inconclusive),
      "exit with 0, not 3, if there is no verdict" },
    { 0 },
};

static const MpOption ROW_OPTIONS[] = {
    { "top", 'n', "N", mp_option_positive, FIELD(report.top), "only the first N functions" },
    { "threshold", 0, "COST", mp_option_amount, FIELD(threshold),
      "only changes of at least COST: 1%, 10ms or 500" },
    { "sort", 0, "KEY", mp_option_sort, FIELD(report.sort),
      "by the change of self, inclusive or calls;\nor by name" },
    { "latency", 0, NULL, mp_option_set, FIELD(report.latency),
      "percentiles of the time that calls took" },
    { "full-names", 0, NULL, mp_option_set, FIELD(comparison.full_names),
      "C++, Rust and Java names with all their arguments" },
    { "no-demangle", 0, NULL, mp_option_set, FIELD(comparison.no_demangle),
      "show symbols as they are" },
    { 0 },
};

static const MpOption OUTPUT_OPTIONS[] = {
    { "format", 'f', "NAME", mp_option_string, FIELD(destination.format),
      "text, markdown, json, csv, svg or html;\nfor check also junit" },
    { "output", 'o', "FILE", mp_option_append, FIELD(destination.paths),
      "write to FILE; its extension picks the format.\nMay be repeated" },
    { "no-pager", 0, NULL, mp_option_set, FIELD(destination.no_pager), "do not start a pager" },
    { 0 },
};

static const MpOption BROWSE_OPTIONS[] = {
    { "browse", 0, NULL, mp_option_set, FIELD(browse), "browse the comparison in the terminal" },
    { 0 },
};

static void clear_options(Options *options)
{
    mp_transform_options_clear(&options->load.transform);
    g_clear_pointer(&options->destination.paths, g_ptr_array_unref);
    g_clear_pointer(&options->after_vs, g_ptr_array_unref);
    g_ptr_array_unref(options->operands[MP_BASE]);
    g_ptr_array_unref(options->operands[MP_NEW]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static gboolean split_operands(Options *options, char *const *words, GError **error)
{
    GPtrArray *base = options->operands[MP_BASE];
    GPtrArray *new_side = options->operands[MP_NEW];
    gboolean needs_base = options->budget_path == NULL;

    for (; *words != NULL; words++) {
        gboolean is_new =
            options->after_vs == NULL || g_ptr_array_find(options->after_vs, *words, NULL);
        g_ptr_array_add(is_new ? new_side : base, *words);
    }
    if (options->after_vs != NULL) {
        if (new_side->len == 0 || (base->len == 0 && needs_base))
            return mp_fail(error, MP_ERROR_USAGE, "expected a run %s --vs, found none",
                           new_side->len == 0 ? "after" : "before");
        return TRUE;
    }
    if (new_side->len == 2 && !mp_operands_are_one_run(new_side, &options->read, needs_base))
        g_ptr_array_add(base, g_ptr_array_remove_index(new_side, 0));
    if (base->len == 0 && needs_base)
        return mp_fail(
            error, MP_ERROR_USAGE,
            "expected two sides, as BASE NEW or as BASE... --vs NEW...; see mprofc %s --help",
            options->load.wants_intact ? "check" : "diff");
    return TRUE;
}

static MpBudget *read_budget(const char *path, GError **error)
{
    g_autoptr(MpInput) input = mp_input_open(path, NULL, error);
    MpText bytes;

    if (input == NULL || !mp_input_read_whole(input, &bytes, error))
        return NULL;
    return mp_budget_parse(bytes, input->path, error);
}

static MpComparison *compare_files(Options *options, const GArray *destinations, GError **error)
{
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    MpSidesRequest request = { { options->operands[MP_BASE], options->operands[MP_NEW] },
                               &options->read,
                               &options->load,
                               warnings,
                               destinations,
                               options->budget_path != NULL };
    MpSide *sides[MP_N_SIDES] = { NULL };

    if (!mp_sides_load(&request, sides, error)) {
        g_clear_pointer(&sides[MP_BASE], mp_side_free);
        g_clear_pointer(&sides[MP_NEW], mp_side_free);
        return NULL;
    }

    MpComparison *comparison =
        mp_comparison_new(sides[MP_BASE], sides[MP_NEW], &options->comparison, error);
    if (comparison != NULL)
        mp_warnings_extend(comparison->warnings, warnings);
    return comparison;
}

/* With @limits, it also sets @out_gate. */
static MpComparison *compare(Options *options, const MpLimits *limits, const GArray *destinations,
                             MpGate **out_gate, GError **error)
{
    options->read.needs_lines =
        options->browse || g_strcmp0(options->load.transform.group_by, "file") == 0;
    options->read.filters = &options->load.transform;
    options->load.keeps_runs = options->browse;
    options->load.keeps_calls = options->budget_path != NULL;
    options->read.metric = options->load.metric;
    options->load.transform.no_demangle = options->comparison.no_demangle;
    options->comparison.drift = options->drift.value / 100;
    if (options->run.enabled)
        return mp_run_compare(&(MpRunRequest){ &options->run, options->commands, &options->read,
                                               &options->load, options->comparison, limits },
                              out_gate, error);

    g_autoptr(MpComparison) comparison = compare_files(options, destinations, error);
    if (comparison != NULL && limits != NULL &&
        (*out_gate = mp_gate_new(comparison, limits, error)) == NULL)
        return NULL;
    return g_steal_pointer(&comparison);
}

static gboolean write_one(const MpWriter *writer, MpOutput *out, gpointer report, GError **error)
{
    return writer->write_comparison(report, out, error);
}

static gboolean write_reports(Options *options, const GArray *destinations, GError **error)
{
    MpComparisonReport *report = &options->report;
    const MpComparison *comparison = report->comparison;
    MpCost total = comparison->total[mp_comparison_has_base(comparison) ? MP_BASE : MP_NEW];

    if (!mp_amount_resolve(options->threshold, comparison->metric.unit, total, &report->threshold,
                           error)) {
        g_prefix_error(error, "--threshold: ");
        return FALSE;
    }
    for (MpSideId id = 0; id < MP_N_SIDES && report->latency; id++) {
        if (comparison->sides[id] != NULL &&
            !mp_profile_has_latency(comparison->sides[id]->profile))
            return mp_fail(error, MP_ERROR_USAGE, "--latency: %s has no latency histograms",
                           comparison->sides[id]->title);
    }

    g_autoptr(GArray) causes = mp_comparison_report_causes(comparison, report->gate);
    report->causes = causes;
    return mp_destinations_emit(destinations, comparison->warnings, write_one, report, error);
}

static gboolean browse(const Options *options, MpComparison *comparison, GError **error)
{
    g_autofree char *title = g_strconcat(comparison->sides[MP_BASE]->title, " vs ",
                                         comparison->sides[MP_NEW]->title, NULL);

    return mp_browse(&(MpBrowseInput){ title,
                                       NULL,
                                       comparison,
                                       options->load.transform,
                                       { .metric = options->load.metric,
                                         .no_demangle = options->comparison.no_demangle,
                                         .full_names = options->comparison.full_names,
                                         .sort = options->report.sort } },
                     error);
}

/* A job whose reports all went to files should still have the verdict in its log. */
static void tell_verdict(MpVerdict verdict, const GArray *destinations)
{
    for (guint i = 0; i < destinations->len; i++) {
        if (g_array_index(destinations, MpDestination, i).path == NULL)
            return;
    }
    if (verdict != MP_VERDICT_PASS)
        mp_print_message("%s; see %s", mp_verdict_name(verdict),
                         g_array_index(destinations, MpDestination, 0).path);
}

static int run(Options *options, gboolean judges, GError **error)
{
    g_autoptr(GArray) destinations = mp_destinations_new(
        &options->destination, judges ? MP_WRITE_CHECK : MP_WRITE_DIFF, &mp_text_writer, error);
    g_autoptr(MpBudget) budget = NULL;

    if (destinations == NULL ||
        (options->browse &&
         !mp_browse_check(options->destination.paths != NULL || options->destination.format != NULL,
                          error)) ||
        !mp_destinations_check_input(destinations, options->budget_path, error))
        return MP_EXIT_ERROR;
    if (options->budget_path != NULL) {
        options->limits.budget = budget = read_budget(options->budget_path, error);
        if (budget == NULL)
            return MP_EXIT_ERROR;
    }
    options->run.destinations = destinations;
    options->limits.min_share = options->min_share.value;

    g_autoptr(MpGate) gate = NULL;
    g_autoptr(MpComparison) comparison =
        compare(options, judges ? &options->limits : NULL, destinations, &gate, error);
    if (comparison == NULL)
        return MP_EXIT_ERROR;

    options->report.comparison = comparison;
    options->report.gate = gate;
    if (options->browse ? !browse(options, comparison, error)
                        : !write_reports(options, destinations, error))
        return MP_EXIT_ERROR;
    if (gate == NULL)
        return MP_EXIT_OK;
    tell_verdict(gate->verdict, destinations);
    if (gate->verdict == MP_VERDICT_INCONCLUSIVE && !options->report.allows_inconclusive)
        return MP_EXIT_INCONCLUSIVE;
    return gate->verdict == MP_VERDICT_REGRESSED ? MP_EXIT_REGRESSED : MP_EXIT_OK;
}

static int parse_and_run(int argc, char **argv, gboolean judges, GError **error)
{
    g_auto(Options) options = { .load.wants_intact = judges,
                                .drift.value = 10,
                                .min_share.value = 1,
                                .argv = argv,
                                .operands = { g_ptr_array_new(), g_ptr_array_new() } };
    const MpOptionGroup groups[] = {
        { "Limits", LIMIT_OPTIONS, &options },
        { "Comparison", COMPARISON_OPTIONS, &options },
        { "Commands as runs; see mprofc-run(7)", mp_run_options, &options.run },
        { NULL, mp_base_options, &options.run },
        { "Rows", ROW_OPTIONS, &options },
        { "Filters (for both sides)", mp_transform_options, &options.load.transform },
        { "Input", mp_read_options, &options.read },
        { "Output", OUTPUT_OPTIONS, &options },
        { NULL, judges ? NULL : BROWSE_OPTIONS, &options }, /* for check, the end of the list */
        { 0 },
    };
    const MpCommandLine diff = { "mprofc diff", DIFF_USAGE, "The manual is mprofc-diff(1).\n",
                                 groups + 1 };
    const MpCommandLine check = { "mprofc check", CHECK_USAGE, "The manual is mprofc-check(1).\n",
                                  groups };
    int first;
    MpParseResult parsed = mp_options_parse(judges ? &check : &diff, argc, argv, &first, error);

    if (parsed != MP_PARSE_READY)
        return parsed == MP_PARSE_ANSWERED ? MP_EXIT_OK : MP_EXIT_ERROR;
    options.commands = argv + first;
    if (!mp_run_options_check(&options.run, error) ||
        (!options.run.enabled && !split_operands(&options, argv + first, error)))
        return MP_EXIT_ERROR;
    return run(&options, judges, error);
}

int mp_command_diff(int argc, char **argv, GError **error)
{
    return parse_and_run(argc, argv, FALSE, error);
}

int mp_command_check(int argc, char **argv, GError **error)
{
    return parse_and_run(argc, argv, TRUE, error);
}
