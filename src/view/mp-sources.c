/*
 * A recorded path is looked for under each folder, by shorter and shorter suffixes. A suffix can
 * name another file, such as a library's util.c or src/lib.rs. So a match is checked against the
 * other paths in the profile, and against the names of the functions that the file should define.
 */
#include "view/mp-sources.h"

#include "base/mp-input.h"

enum {
    TAB_COLUMNS = 8,
    MAX_SHOWN_BYTES = 400,
    MAX_CHECKED_FUNCTIONS = 32,
};

/* A file as the profile names it. One relative path in two objects is taken for two files. */
typedef struct {
    const char *name;   /* interned */
    const char *object; /* NULL if the path is absolute */
    char *path;         /* with forward slashes */
    GArray *functions;  /* MpFunctionId: some that it defines, or may define */
    guint32 last_line;

    gboolean searched;
    GPtrArray *lines; /* or NULL */
    char *refused;    /* the first file that matched by name alone, or NULL */
} Recorded;

struct MpSources {
    const MpReport *report;
    const GPtrArray *folders;
    GHashTable *recorded;     /* the set of Recorded */
    GHashTable *by_base_name; /* to a GPtrArray of Recorded */
};

/* What a file's text says about whether it is a recorded file. */
typedef enum {
    CONTRADICTED,
    UNKNOWN,
    CONFIRMED,
} Evidence;

static guint hash_recorded(gconstpointer recorded)
{
    return g_direct_hash(((const Recorded *)recorded)->name);
}

static gboolean recorded_equal(gconstpointer first, gconstpointer second)
{
    const Recorded *a = first;
    const Recorded *b = second;

    return a->name == b->name && a->object == b->object;
}

static void free_recorded(gpointer data)
{
    Recorded *recorded = data;

    g_clear_pointer(&recorded->lines, g_ptr_array_unref);
    g_array_unref(recorded->functions);
    g_free(recorded->refused);
    g_free(recorded->path);
    g_free(recorded);
}

static Recorded *intern_recorded(MpSources *sources, const MpLine *line)
{
    const char *object = sources->report->profile->functions[line->function].object;
    Recorded key = { line->file, g_path_is_absolute(line->file) ? NULL : object };
    Recorded *recorded = g_hash_table_lookup(sources->recorded, &key);

    if (recorded != NULL)
        return recorded;
    recorded = g_memdup2(&key, sizeof key);
    recorded->path = g_strdelimit(g_strdup(line->file), "\\", '/');
    recorded->functions = g_array_new(FALSE, FALSE, sizeof(MpFunctionId));
    g_hash_table_add(sources->recorded, recorded);

    const char *base_name = mp_base_name(recorded->path);
    if (!g_hash_table_contains(sources->by_base_name, base_name))
        g_hash_table_insert(sources->by_base_name, (gpointer)base_name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(sources->by_base_name, base_name), recorded);
    return recorded;
}

static void add_function(Recorded *recorded, MpFunctionId function)
{
    for (guint i = 0; i < recorded->functions->len; i++) {
        if (g_array_index(recorded->functions, MpFunctionId, i) == function)
            return;
    }
    g_array_append_val(recorded->functions, function);
}

MpSources *mp_sources_new(const MpReport *report, const GPtrArray *folders)
{
    const MpProfile *profile = report->profile;
    MpSources *sources = g_new(MpSources, 1);

    *sources = (MpSources){
        report, folders, g_hash_table_new_full(hash_recorded, recorded_equal, free_recorded, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref)
    };
    for (guint i = 0; i < profile->lines->len; i++) {
        const MpLine *line = &g_array_index(profile->lines, MpLine, i);
        const char *own_file = profile->functions[line->function].file;

        if (line->file == NULL)
            continue;

        Recorded *recorded = intern_recorded(sources, line);
        recorded->last_line = MAX(recorded->last_line, line->number);
        if ((own_file == line->file || own_file == NULL) &&
            recorded->functions->len < MAX_CHECKED_FUNCTIONS)
            add_function(recorded, line->function);
    }
    return sources;
}

void mp_sources_free(MpSources *sources)
{
    g_hash_table_unref(sources->by_base_name);
    g_hash_table_unref(sources->recorded);
    g_free(sources);
}

static char *expand_tabs(MpText line)
{
    GString *text = g_string_new(NULL);

    for (gsize i = 0; i < MIN(line.len, MAX_SHOWN_BYTES); i++) {
        do
            g_string_append_c(text, line.data[i] == '\t' ? ' ' : line.data[i]);
        while (line.data[i] == '\t' && text->len % TAB_COLUMNS != 0);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static GPtrArray *read_source(const char *path)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);
    MpText line;

    if (input == NULL)
        return NULL;

    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    while (mp_input_next_line(input, &line))
        g_ptr_array_add(lines, expand_tabs(line));
    return lines;
}

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static gboolean has_word(const GPtrArray *lines, const char *word)
{
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];

        for (const char *at = line; (at = strstr(at, word)) != NULL; at++) {
            if ((at == line || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
                return TRUE;
        }
    }
    return FALSE;
}

/* Of "ns::scan<T>" the source has "scan"; of "scan.cold" or "lexer.scan/2", one of the parts. */
static Evidence look_for_name(const GPtrArray *lines, const char *name)
{
    g_autofree char *qualified = g_strndup(name, strcspn(name, "<([{ '"));
    const char *colon = strrchr(qualified, ':');
    g_auto(GStrv) words = g_strsplit_set(colon != NULL ? colon + 1 : qualified, "./$@~>-", -1);
    Evidence evidence = UNKNOWN;

    for (char **word = words; *word != NULL && evidence != CONFIRMED; word++) {
        if (g_ascii_isalpha(**word) || **word == '_')
            evidence = has_word(lines, *word) ? CONFIRMED : CONTRADICTED;
    }
    return evidence;
}

static Evidence weigh(const MpSources *sources, const Recorded *recorded, const GPtrArray *lines)
{
    Evidence evidence = UNKNOWN;

    if (recorded->last_line > lines->len)
        return CONTRADICTED;
    for (guint i = 0; i < recorded->functions->len && evidence != CONFIRMED; i++) {
        MpFunctionId id = g_array_index(recorded->functions, MpFunctionId, i);
        Evidence found = look_for_name(lines, mp_report_name(sources->report, id));

        /* A function whose own file is not known may only have inlined code from this one. */
        if (found == CONFIRMED ||
            (found == CONTRADICTED && sources->report->profile->functions[id].file != NULL))
            evidence = found;
    }
    return evidence;
}

static const char *next_suffix(const char *suffix)
{
    const char *slash = strchr(suffix, '/');

    return slash != NULL ? slash + 1 : NULL;
}

/* Whether @other, too, would be looked for at @suffix under @folder. */
static gboolean competes_for(const Recorded *other, const char *folder, const char *suffix)
{
    if (!g_str_has_suffix(other->path, suffix))
        return FALSE;
    for (const char *own = other->path; own != NULL; own = next_suffix(own)) {
        g_autofree char *path = g_build_filename(folder, own, NULL);

        if (strcmp(own, suffix) == 0 || g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return strcmp(own, suffix) == 0;
    }
    return FALSE;
}

/* Whether @lines, which were found at @suffix under @folder, are those of @recorded. */
static gboolean is_match(const MpSources *sources, const Recorded *recorded, const char *folder,
                         const char *suffix, const GPtrArray *lines)
{
    const GPtrArray *others = g_hash_table_lookup(sources->by_base_name, mp_base_name(suffix));
    Evidence evidence = weigh(sources, recorded, lines);

    /* Where the text does not decide between two recorded files, only a whole path does. */
    for (guint i = 0; i < others->len; i++) {
        const Recorded *other = others->pdata[i];

        if (other == recorded || !competes_for(other, folder, suffix))
            continue;

        Evidence for_other = weigh(sources, other, lines);
        if (for_other > evidence || (for_other == evidence && suffix != recorded->path))
            return FALSE;
    }
    if (suffix == recorded->path || evidence == CONFIRMED)
        return TRUE;
    return !g_file_test(recorded->name, G_FILE_TEST_IS_REGULAR) &&
           (evidence == UNKNOWN || next_suffix(suffix) != NULL);
}

static gboolean try_file(const MpSources *sources, Recorded *recorded, const char *folder,
                         const char *suffix)
{
    g_autofree char *path = g_build_filename(folder, suffix, NULL);
    g_autoptr(GPtrArray) lines = read_source(path);

    if (lines != NULL && is_match(sources, recorded, folder, suffix, lines))
        recorded->lines = g_steal_pointer(&lines);
    else if (lines != NULL && recorded->refused == NULL)
        recorded->refused = g_steal_pointer(&path);
    return recorded->lines != NULL;
}

static void search(const MpSources *sources, Recorded *recorded)
{
    const GPtrArray *folders = sources->folders;
    const char *suffix = recorded->path;

    do {
        for (guint i = 0; folders != NULL && i < folders->len; i++) {
            if (try_file(sources, recorded, folders->pdata[i], suffix))
                return;
        }
    } while ((suffix = next_suffix(suffix)) != NULL);
    if (g_path_is_absolute(recorded->name))
        recorded->lines = read_source(recorded->name);
    else
        try_file(sources, recorded, ".", recorded->path);
}

/* Runtimes name their built-in and generated code as "node:fs", "<string>" or "[eval]". */
static gboolean names_a_file(const char *name)
{
    return !g_regex_match_simple("^(node:|php:|<.*>$|\\[[^/]*\\]$)", name, G_REGEX_RAW, 0);
}

const GPtrArray *mp_sources_get(MpSources *sources, const MpLine *line, GPtrArray *warnings)
{
    if (line->file == NULL || line->number == 0)
        return NULL;

    Recorded *recorded = intern_recorded(sources, line);
    gboolean is_new = !recorded->searched;
    if (is_new)
        search(sources, recorded);
    recorded->searched = TRUE;
    if (recorded->lines != NULL && recorded->last_line <= recorded->lines->len)
        return recorded->lines;
    if (!is_new || warnings == NULL)
        return NULL;
    if (recorded->lines != NULL)
        mp_warn(warnings, "source-changed",
                "%s is shorter than when it was profiled, so its text is not shown", line->file);
    else if (!names_a_file(line->file))
        mp_warn(warnings, "source-missing", "%s is not a file, so its text is not shown",
                line->file);
    else if (recorded->refused != NULL)
        mp_warn(warnings, "source-missing",
                "%s was not found, and %s may be another file of that name; name its folder with "
                "--source-dir",
                line->file, recorded->refused);
    else
        mp_warn(warnings, "source-missing", "%s was not found; name its folder with --source-dir",
                line->file);
    return NULL;
}
