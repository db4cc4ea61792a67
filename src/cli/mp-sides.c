#include "cli/mp-sides.h"

#include "cli/mp-progress-bar.h"
#include "cli/mp-read-options.h"
#include "read/mp-load.h"

typedef struct {
    const MpSidesRequest *request;
    MpSide *side;
} Loading;

static GPtrArray *find_runs(const GPtrArray *operands, const MpReadOptions *options, GError **error)
{
    return mp_runs_find((char *const *)operands->pdata, operands->len, options, error);
}

gboolean mp_operands_are_one_run(const GPtrArray *operands, const MpReadOptions *options,
                                 gboolean needs_base)
{
    g_autoptr(GPtrArray) runs = find_runs(operands, options, NULL);
    const MpRun *run = runs != NULL && runs->len == 1 ? runs->pdata[0] : NULL;

    if (run == NULL || run->files->len == 0)
        return FALSE;
    if (run->files->len > 1)
        return !needs_base && !run->is_folder;
    return mp_run_file(run, 0)->executable != NULL;
}

static gboolean is_named(const GPtrArray *operands, const char *path)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)operands, path, g_str_equal, NULL);
}

/* Two executables in one folder stand for the same gmon.out, and would compare it with itself. */
static gboolean check_unshared(const GPtrArray *runs, const GPtrArray *others, GError **error)
{
    for (guint i = 0; i < runs->len; i++) {
        const MpRun *run = runs->pdata[i];
        const MpRunFile *file = run->is_folder ? NULL : mp_run_file(run, 0);

        for (guint j = 0; file != NULL && file->is_implied && j < others->len; j++) {
            const MpRun *other = others->pdata[j];

            if (!other->is_folder && mp_same_file(file->path, mp_run_file(other, 0)->path))
                return mp_fail(
                    error, MP_ERROR_USAGE,
                    "both sides would read %s; name each one's own profile, or keep each "
                    "run in a folder of its own",
                    file->is_folder ? (char *)file->companions->pdata[0] : file->path);
        }
    }
    return TRUE;
}

static gboolean check_distinct(const MpSidesRequest *request, const GPtrArray *base,
                               const GPtrArray *new_side, GError **error)
{
    GPtrArray *const *operands = request->operands;

    if (is_named(operands[MP_BASE], "-") && is_named(operands[MP_NEW], "-"))
        return mp_fail(error, MP_ERROR_USAGE, "only one side can read standard input");

    /* To name one thing twice is to mean it. */
    if (operands[MP_BASE]->len == 1 && is_named(operands[MP_NEW], operands[MP_BASE]->pdata[0]) &&
        operands[MP_NEW]->len == 1)
        return TRUE;
    return check_unshared(base, new_side, error) && check_unshared(new_side, base, error);
}

/* Of the runs that were read, those that were summed from the fewest and the most profiles. */
typedef struct {
    const MpRun *fewest, *most;
} Extremes;

static void widen_extremes(Extremes *extremes, const GPtrArray *runs)
{
    for (guint i = 0; runs != NULL && i < runs->len; i++) {
        const MpRun *run = runs->pdata[i];

        if (run->n_read == 0)
            continue;
        if (extremes->fewest == NULL || run->n_read < extremes->fewest->n_read)
            extremes->fewest = run;
        if (extremes->most == NULL || run->n_read > extremes->most->n_read)
            extremes->most = run;
    }
}

/*
 * A folder is one run, so five recordings in it would look five times as expensive as a file.
 * Nothing tells those from the five processes of one run, so a gate has to be told.
 */
static gboolean check_folders(const MpSidesRequest *request, const GPtrArray *base_runs,
                              const GPtrArray *new_runs, GError **error)
{
    Extremes extremes = { 0 };

    widen_extremes(&extremes, base_runs);
    widen_extremes(&extremes, new_runs);

    const MpRun *fewest = extremes.fewest;
    const MpRun *most = extremes.most;
    if (most == NULL || most->n_read == 1)
        return TRUE;

    g_autofree char *files = g_build_filename(most->name, "*", NULL);
    g_autofree char *advice =
        g_strdup_printf("if each is a run of its own, name them, as in \"%s\", with --vs before "
                        "the new side; if they are "
                        "parts of one, save it first, as in \"mprofc %s -o run.prof\"",
                        files, most->name);
    if (fewest->n_read == most->n_read) {
        if (request->has_budget)
            mp_warn(request->warnings, "folder-summed",
                    "the budget is applied to the %u profiles in %s summed as one run; %s",
                    most->n_read, most->name, advice);
        return TRUE;
    }

    g_autofree char *message =
        g_strdup_printf("the %u profiles in %s are summed as one run, and %s has only %u; %s",
                        most->n_read, most->name, fewest->name, fewest->n_read, advice);
    if (request->load->wants_intact)
        return mp_fail(error, MP_ERROR_INCOMPATIBLE, "%s", message);
    mp_warn(request->warnings, "folders-differ", "%s", message);
    return TRUE;
}

static gboolean add_run(MpProfile *profile, const MpRun *run, gpointer data, GError **error)
{
    const Loading *loading = data;
    const MpLoadOptions *load = loading->request->load;

    if (!mp_check_metric_option(profile, load->metric, error)) {
        g_prefix_error(error, "%s: ", run->name);
        mp_profile_free(profile);
        return FALSE;
    }
    return mp_side_add(loading->side, profile, run->name, load, error);
}

static gboolean load_side(const MpSidesRequest *request, const GPtrArray *runs, MpSide **out_side,
                          GError **error)
{
    G_GNUC_UNUSED g_autoptr(MpProgressBar) bar = mp_progress_bar_new(runs, request->read);
    g_autofree char *title = mp_runs_title(runs);

    *out_side = mp_side_new(title);
    return mp_destinations_check(request->destinations, runs, request->read, NULL, error) &&
           mp_load_each(runs, request->read, request->warnings, add_run,
                        &(Loading){ request, *out_side }, error) &&
           mp_destinations_check(request->destinations, runs, request->read, NULL, error) &&
           mp_side_seal(*out_side, error);
}

gboolean mp_sides_load(const MpSidesRequest *request, MpSide *out_sides[MP_N_SIDES], GError **error)
{
    g_autoptr(GPtrArray) base = NULL;

    if (request->operands[MP_BASE]->len > 0) {
        base = find_runs(request->operands[MP_BASE], request->read, error);
        if (base == NULL)
            return FALSE;
    }

    g_autoptr(GPtrArray) new_runs = find_runs(request->operands[MP_NEW], request->read, error);
    if (new_runs == NULL)
        return FALSE;
    if (base != NULL && !(check_distinct(request, base, new_runs, error) &&
                          load_side(request, base, &out_sides[MP_BASE], error)))
        return FALSE;
    return load_side(request, new_runs, &out_sides[MP_NEW], error) &&
           check_folders(request, base, new_runs, error);
}
