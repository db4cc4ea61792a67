#include "cli/mp-gprof-options.h"

#include "write/gprof/mp-gprof-listing.h"

enum {
    MAX_WIDTH = 10000,
    MAX_ARGUMENT_FILES = 100,
};

static const char USAGE[] =
    "Usage: mprofc gprof [OPTION...] [EXECUTABLE [GMON...]]\n"
    "\n"
    "Act as GNU gprof, with the same flags, rules and listings. The defaults are\n"
    "a.out and gmon.out. A SYMSPEC is NAME, FILE.c, FILE:NAME or FILE:LINE.\n";

static const char CLOSING[] = "gprof's other flags are refused. The manual is mprofc-gprof(1).\n";

static gboolean add_symspec(MpGprofOptions *options, const char *text, MpGprofUse use,
                            gboolean excludes)
{
    g_array_append_val(options->symspecs, ((MpGprofSymspec){ text, use, excludes }));
    return TRUE;
}

/* With a symspec, even the flag that drops a listing asks for it. */
static gboolean choose(MpGprofOptions *options, MpGprofUse use, const char *symspec,
                       gboolean excludes)
{
    MpGprofChoice *choice = use == MP_GPROF_FLAT    ? &options->flat
                            : use == MP_GPROF_GRAPH ? &options->graph
                                                    : &options->source;

    *choice = (MpGprofChoice){ .wanted = !excludes || symspec != NULL, .mentioned = TRUE };
    if (symspec != NULL && use == MP_GPROF_GRAPH && strchr(symspec, '/') != NULL)
        use = MP_GPROF_ARCS;
    return symspec == NULL || add_symspec(options, symspec, use, excludes);
}

static gboolean show_flat(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return choose(options, MP_GPROF_FLAT, value, FALSE);
}

static gboolean hide_flat(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return choose(options, MP_GPROF_FLAT, value, TRUE);
}

static gboolean show_graph(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return choose(options, MP_GPROF_GRAPH, value, FALSE);
}

static gboolean hide_graph(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return choose(options, MP_GPROF_GRAPH, value, TRUE);
}

static gboolean show_source(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return choose(options, MP_GPROF_SOURCE, value, FALSE);
}

static gboolean drop_entries(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return add_symspec(options, value, MP_GPROF_GRAPH, TRUE);
}

static gboolean drop_time(gpointer options, const char *value, GError **error)
{
    return add_symspec(options, value, MP_GPROF_TIME, TRUE) && drop_entries(options, value, error);
}

static gboolean keep_entries(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return add_symspec(options, value, MP_GPROF_GRAPH, FALSE);
}

static gboolean keep_time(gpointer options, const char *value, GError **error)
{
    return add_symspec(options, value, MP_GPROF_TIME, FALSE) && keep_entries(options, value, error);
}

static gboolean drop_arcs(gpointer options, const char *value, GError **error G_GNUC_UNUSED)
{
    return add_symspec(options, value, MP_GPROF_ARCS, TRUE);
}

static gboolean add_folders(gpointer field, const char *value, GError **error G_GNUC_UNUSED)
{
    for (MpText rest = mp_text(value); rest.len > 0;)
        g_ptr_array_add(*(GPtrArray **)field, mp_text_dup(mp_text_take_field(&rest, ':')));
    return TRUE;
}

static gboolean apply_width(gpointer field, const char *value, GError **error)
{
    gint64 width;

    if (!mp_text_to_integer(mp_text(value), &width) || width > MAX_WIDTH)
        return mp_fail(error, MP_ERROR_USAGE, "expected a number up to %d, found \"%s\"", MAX_WIDTH,
                       value);
    *(gint64 *)field = MAX(width, 1);
    return TRUE;
}

/* gprof goes by the first letter. */
static gboolean apply_layout(gpointer field, const char *value, GError **error)
{
    static const char INITIALS[] = {
        [MP_GMON_ANY] = 'a', [MP_GMON_TAGGED] = 'm', [MP_GMON_OLD_BSD] = 'b', [MP_GMON_44BSD] = '4'
    };
    const char *initial = memchr(INITIALS, value[0], sizeof INITIALS);

    if (initial == NULL)
        return mp_fail(error, MP_ERROR_USAGE, "expected auto, magic, bsd or 4.4bsd, found \"%s\"",
                       value);
    *(MpGmonLayout *)field = (MpGmonLayout)(initial - INITIALS);
    return TRUE;
}

/* A name shows by itself how it is mangled, so every style that is read means the same. */
static gboolean apply_demangle(gpointer field, const char *value, GError **error)
{
    static const char *const STYLES[] = { "auto", "gnu-v3", "rust", "dlang", "none", NULL };

    *(gboolean *)field = g_strcmp0(value, "none") == 0;
    return value == NULL || g_strv_contains(STYLES, value) ||
           mp_fail(error, MP_ERROR_USAGE,
                   "expected auto, gnu-v3, rust, dlang or none, found \"%s\"", value);
}

static gboolean refuse(gpointer field G_GNUC_UNUSED, const char *value G_GNUC_UNUSED,
                       GError **error)
{
    return mp_fail(error, MP_ERROR_USAGE,
                   "this flag of gprof's is not supported; mprofc-gprof(1) lists those that are");
}

#define FIELD(name) offsetof(MpGprofOptions, name)

static const MpOption LISTINGS[] = {
    { "flat-profile", 'p', "[SYMSPEC]", show_flat, 0, "the flat profile, of just these functions" },
    { "no-flat-profile", 'P', "[SYMSPEC]", hide_flat, 0, "no flat profile, or one without these" },
    { "graph", 'q', "[SYMSPEC]", show_graph, 0, "the call graph, of these and what they call" },
    { "no-graph", 'Q', "[SYMSPEC]", hide_graph, 0, "no call graph, or one without these" },
    { "annotated-source", 'A', "[SYMSPEC]", show_source, 0, "source, with calls in the margin" },
    { "file-info", 'i', NULL, mp_option_set, FIELD(file_info), "count the records of each file" },
    { "sum", 's', NULL, mp_option_set, FIELD(sum), "write the sum of the files to gmon.sum" },
    { 0 },
};

static const MpOption FILTERS[] = {
    { NULL, 'e', "SYMSPEC", drop_entries, 0, "leave these out of the call graph" },
    { NULL, 'E', "SYMSPEC", drop_time, 0, "likewise, and their time too" },
    { NULL, 'f', "SYMSPEC", keep_entries, 0, "keep only these in the call graph" },
    { NULL, 'F', "SYMSPEC", keep_time, 0, "likewise, and only their time" },
    { NULL, 'k', "FROM/TO", drop_arcs, 0, "delete these arcs" },
    { "no-static", 'a', NULL, mp_option_set, FIELD(rules.no_locals), "drop local symbols" },
    { "display-unused-functions", 'z', NULL, mp_option_set, FIELD(lists_unused),
      "also list functions with no time and no calls" },
    { 0 },
};

static const MpOption OTHERS[] = {
    { "brief", 'b', NULL, mp_option_set, FIELD(brief), "no explanations" },
    { "line", 'l', NULL, mp_option_set, FIELD(rules.by_line), "a row for each source line" },
    { "width", 'w', "N", apply_width, FIELD(width), "the width of the index" },
    { "demangle", 0, "[STYLE]", apply_demangle, FIELD(no_demangle), "demangle names (default)" },
    { "no-demangle", 0, NULL, mp_option_set, FIELD(no_demangle), "show symbols as they are" },
    { "directory-path", 'I', "DIRS", add_folders, FIELD(folders), "look for sources in DIRS" },
    { "external-symbol-table", 'S', "FILE", mp_option_string, FIELD(symbol_table),
      "take the symbols from nm's output" },
    { "file-format", 'O', "NAME", apply_layout, FIELD(layout), "auto, magic, bsd or 4.4bsd" },
    { 0 },
};

static const MpOption REFUSED[] = {
    { NULL, 'B', NULL, refuse },
    { "static-call-graph", 'c', NULL, refuse },
    { "exec-counts", 'C', "[SYMSPEC]", refuse },
    { "debug", 'd', "[N]", refuse },
    { "ignore-non-functions", 'D', NULL, refuse },
    { "no-annotated-source", 'J', "[SYMSPEC]", refuse },
    { "print-path", 'L', NULL, refuse },
    { "min-count", 'm', "[N]", refuse },
    { "time", 'n', "[SYMSPEC]", refuse },
    { "no-time", 'N', "[SYMSPEC]", refuse },
    { "function-ordering", 'r', NULL, refuse },
    { "file-ordering", 'R', "[MAP]", refuse },
    { "table-length", 't', "[N]", refuse },
    { "traditional", 'T', NULL, refuse },
    { "all-lines", 'x', NULL, refuse },
    { "separate-files", 'y', NULL, refuse },
    { "no-exec-counts", 'Z', "[SYMSPEC]", refuse },
    { "inline-file-names", 0, NULL, refuse },
    { 0 },
};

/* "@FILE" stands for the words in FILE, if there is one. gprof's -v is the common --version. */
static gboolean expand_words(GPtrArray *words, GError **error)
{
    for (guint i = 1, files = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        g_autofree char *content = NULL;
        g_auto(GStrv) inner = NULL;

        if (strcmp(word, "-v") == 0) {
            g_free(words->pdata[i]);
            words->pdata[i] = g_strdup("--version");
            continue;
        }
        if (word[0] != '@' || !g_file_get_contents(word + 1, &content, NULL, NULL))
            continue;
        if (++files > MAX_ARGUMENT_FILES)
            return mp_fail(error, MP_ERROR_USAGE, "%s: more than %d files of arguments", word,
                           MAX_ARGUMENT_FILES);
        if (g_strstrip(content)[0] != '\0' && !g_shell_parse_argv(content, NULL, &inner, NULL))
            return mp_fail(error, MP_ERROR_USAGE, "%s: expected arguments with matching quotes",
                           word);
        g_ptr_array_remove_index(words, i);
        for (guint w = 0; inner != NULL && inner[w] != NULL; w++)
            g_ptr_array_insert(words, (int)(i + w), g_strdup(inner[w]));
        i--;
    }
    return TRUE;
}

static void take_operands(MpGprofOptions *options, char *const *operands, gsize count)
{
    static char *const USUAL_PROFILE[] = { "gmon.out" };

    options->executable = count > 0 ? operands[0] : "a.out";
    options->profiles = count > 1 ? operands + 1 : USUAL_PROFILE;
    options->n_profiles = count > 1 ? count - 1 : 1;
}

MpParseResult mp_gprof_options_parse(MpGprofOptions *options, int argc, char **argv, GError **error)
{
    const MpOptionGroup groups[] = {
        { "Listings (with none, the flat profile and the call graph)", LISTINGS, options },
        { "Filters", FILTERS, options },
        { "Other options", OTHERS, options },
        { NULL, REFUSED, options },
        { 0 },
    };
    GPtrArray *words = options->words = g_ptr_array_new_with_free_func(g_free);
    int first = 0;

    options->symspecs = g_array_new(FALSE, FALSE, sizeof(MpGprofSymspec));
    options->folders = g_ptr_array_new_with_free_func(g_free);
    options->width = MP_GPROF_USUAL_WIDTH;
    for (int i = 0; i < argc; i++)
        g_ptr_array_add(words, g_strdup(argv[i]));
    if (!expand_words(words, error))
        return MP_PARSE_FAILED;

    argc = (int)words->len;
    g_ptr_array_add(words, NULL);

    MpParseResult parsed =
        mp_options_parse(&(MpCommandLine){ "mprofc gprof", USAGE, CLOSING, groups }, argc,
                         (char **)words->pdata, &first, error);
    take_operands(options, (char **)words->pdata + first, (gsize)(argc - first));
    add_folders(&options->folders, g_getenv("GPROF_PATH"), NULL);
    g_ptr_array_add(options->folders, g_strdup("."));
    options->rules.all_files = options->source.wanted || options->symspecs->len > 0;
    return parsed;
}

void mp_gprof_options_clear(MpGprofOptions *options)
{
    g_clear_pointer(&options->symspecs, g_array_unref);
    g_clear_pointer(&options->folders, g_ptr_array_unref);
    g_clear_pointer(&options->words, g_ptr_array_unref);
}
