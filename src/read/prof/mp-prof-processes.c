#include "read/prof/mp-prof-processes.h"

#include "base/mp-escape.h"
#include "model/mp-prof-format.h"
#include "read/mp-readers.h"

/* A file that was named, or that lies beside one. */
typedef struct {
    char *path;
    MpProfProcess *process;
} Part;

/* Undoes the escapes of a field, which ends at a bad one. */
static char *copy_field(MpText field)
{
    GString *text = g_string_new(NULL);

    mp_unescape_field(text, field);
    return g_string_free(text, FALSE);
}

static MpText take_line(MpText *head)
{
    *head = mp_text_trim_start(*head);
    return mp_text_trim(mp_text_take_field(head, '\n'));
}

MpProfProcess *mp_prof_process_parse(MpText head)
{
    if (!mp_text_has_prefix(mp_text_trim_start(head), MP_PROF_MAGIC " "))
        return NULL;
    take_line(&head);

    MpText run_id = take_line(&head), fields = take_line(&head);
    MpProfProcess process;
    if (!mp_text_take_prefix(&run_id, "run-id\t") || !mp_text_take_prefix(&fields, "process\t") ||
        !mp_text_to_count(mp_text_take_field(&fields, '\t'), &process.number) ||
        !mp_text_to_count(mp_text_take_field(&fields, '\t'), &process.n_children))
        return NULL;
    process.run_id = copy_field(run_id);
    process.root_id = copy_field(mp_text_take_field(&fields, '\t'));
    process.prefix = copy_field(mp_text_take_field(&fields, '\t'));
    return g_memdup2(&process, sizeof process);
}

void mp_prof_process_free(MpProfProcess *process)
{
    if (process == NULL)
        return;
    g_free(process->run_id);
    g_free(process->root_id);
    g_free(process->prefix);
    g_free(process);
}

static MpProfProcess *read_process(const char *path)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);

    return input != NULL ? mp_prof_process_parse(mp_input_head(input)) : NULL;
}

static char *part_key(const MpProfProcess *process)
{
    return g_strdup_printf("%s %" G_GINT64_FORMAT, process->root_id, process->number);
}

/* Whether MPROFC_RUN named the run, which may then have several first processes. */
static gboolean is_named(const MpProfProcess *process)
{
    return strcmp(process->run_id, process->root_id) != 0;
}

/* Returns: (transfer full): the folder of @path and the start of the names of its run's files. */
static char *location(const char *path, const MpProfProcess *process)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);

    return g_strconcat(folder, "/", process->prefix, NULL);
}

gboolean mp_prof_inspect(MpRunFile *file, MpText head, const MpReadOptions *options)
{
    g_autoptr(MpProfProcess) process = mp_prof_process_parse(head);

    if (process == NULL ||
        (options->format != NULL && strcmp(options->format, mp_prof_reader.name) != 0))
        return FALSE;

    /* The user may give the same name to runs that are kept in different places. */
    g_autofree char *place = is_named(process) ? location(file->path, process) : NULL;
    file->run_key = g_strconcat("prof ", process->run_id, " ", place, NULL);
    file->part_key = part_key(process);
    file->read_together = TRUE;
    return TRUE;
}

static void clear_part(gpointer data)
{
    g_free(((Part *)data)->path);
    mp_prof_process_free(((Part *)data)->process);
}

static GArray *new_parts(void)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));

    g_array_set_clear_func(parts, clear_part);
    return parts;
}

static void add_part(GArray *parts, const char *path)
{
    MpProfProcess *process = read_process(path);

    if (process != NULL)
        g_array_append_vals(parts, &(Part){ g_strdup(path), process }, 1);
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Part *)a)->path, ((const Part *)b)->path);
}

/* Returns: (transfer full): the files beside @root that have the names of its run's files. */
static GArray *list_siblings(const Part *root)
{
    g_autofree char *folder = g_path_get_dirname(root->path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *prefix = root->process->prefix;
    GArray *siblings = new_parts();

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (g_str_has_prefix(name, prefix) && g_ascii_isdigit(name[strlen(prefix)])) {
            g_autofree char *path = mp_path_in_folder(folder, name);

            add_part(siblings, path);
        }
    }
    g_array_sort(siblings, compare_parts);
    return siblings;
}

/* @listings has the result of list_siblings for each location. */
static void add_unnamed_parts(MpRunFile *file, const GArray *parts, const Part *root,
                              GHashTable *listings)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *place = location(root->path, root->process);
    GArray *siblings = g_hash_table_lookup(listings, place);

    if (siblings == NULL)
        g_hash_table_insert(listings, g_steal_pointer(&place), siblings = list_siblings(root));
    for (guint i = 0; i < parts->len; i++)
        g_hash_table_add(known, part_key(g_array_index(parts, Part, i).process));
    for (guint i = 0; i < siblings->len; i++) {
        const Part *sibling = &g_array_index(siblings, Part, i);

        if (strcmp(sibling->process->run_id, root->process->run_id) == 0 &&
            g_hash_table_add(known, part_key(sibling->process)))
            g_ptr_array_add(file->companions, g_strdup(sibling->path));
    }
}

typedef struct {
    GHashTable *listings;
    GHashTable *roots;   /* by location: an MpRunFile that has a first process */
    GHashTable *orphans; /* by MpRunFile that has none: its location */
} Grouping;

static void complete_file(Grouping *grouping, MpRunFile *file)
{
    g_autoptr(GArray) parts = new_parts();
    const Part *root = NULL;

    add_part(parts, file->path);
    for (guint i = 0; i < file->companions->len; i++)
        add_part(parts, file->companions->pdata[i]);
    for (guint i = 0; i < parts->len && root == NULL; i++) {
        if (g_array_index(parts, Part, i).process->number == 0)
            root = &g_array_index(parts, Part, i);
    }
    if (root != NULL) {
        g_hash_table_insert(grouping->roots, location(root->path, root->process), file);
        if (root->process->n_children > 0 || is_named(root->process))
            add_unnamed_parts(file, parts, root, grouping->listings);
    } else if (parts->len > 0) {
        g_hash_table_insert(grouping->orphans, file,
                            location(file->path, g_array_index(parts, Part, 0).process));
    }
}

/*
 * A new run replaces prog.prof but not the files of the earlier run's children, so a glob or a
 * folder has those too. They go to the new run's file, whose reader leaves them out and says so.
 */
static void move_leftovers(const Grouping *grouping, MpRun *run)
{
    for (guint i = run->files->len; i-- > 0;) {
        MpRunFile *file = mp_run_file(run, i);
        const char *place = g_hash_table_lookup(grouping->orphans, file);
        MpRunFile *root = place != NULL ? g_hash_table_lookup(grouping->roots, place) : NULL;

        if (root == NULL)
            continue;
        g_ptr_array_add(root->companions, g_strdup(file->path));
        for (guint c = 0; c < file->companions->len; c++)
            g_ptr_array_add(root->companions, g_strdup(file->companions->pdata[c]));
        g_ptr_array_remove_index(run->files, i);
    }
}

gboolean mp_prof_group(GPtrArray *runs, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) listings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) orphans = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Grouping grouping = { listings, roots, orphans };

    for (guint r = 0; r < runs->len; r++) {
        const MpRun *run = runs->pdata[r];

        for (guint i = 0; i < run->files->len; i++) {
            if (mp_run_file(run, i)->reader == &mp_prof_reader &&
                mp_run_file(run, i)->run_key != NULL)
                complete_file(&grouping, mp_run_file(run, i));
        }
    }
    for (guint r = runs->len; r-- > 0;) {
        MpRun *run = runs->pdata[r];
        gboolean had_files = run->files->len > 0;

        move_leftovers(&grouping, run);
        if (had_files && run->files->len == 0)
            g_ptr_array_remove_index(runs, r);
    }
    return TRUE;
}

void mp_prof_check_processes(MpProfile *profile, const char *path, const GPtrArray *processes)
{
    g_autoptr(GHashTable) roots = g_hash_table_new(g_str_hash, g_str_equal);
    const char *prefix = ((const MpProfProcess *)processes->pdata[0])->prefix;
    gboolean lacks_root = FALSE;
    gint64 missing = 0;

    for (guint i = 0; i < processes->len; i++) {
        MpProfProcess *process = processes->pdata[i];

        if (process->number == 0) {
            g_hash_table_insert(roots, process->root_id, process);
            missing += MIN(process->n_children, G_MAXUINT32);
        }
    }
    for (guint i = 0; i < processes->len; i++) {
        const MpProfProcess *process = processes->pdata[i];
        const MpProfProcess *root = g_hash_table_lookup(roots, process->root_id);

        lacks_root |= root == NULL;
        missing -= root != NULL && process->number > 0 && process->number <= root->n_children;
    }
    if (lacks_root) {
        mp_warn(profile->warnings, "missing-processes",
                "%s: this is only part of a run; name the file of its first process, which takes "
                "in the others",
                path);
    } else if (missing > 0) {
        mp_warn(profile->warnings, "missing-processes",
                "%s: child processes are missing: %" G_GINT64_FORMAT " of their files (%sPID) "
                "cannot be found beside it; to keep a whole run as one file, save it with -o",
                path, missing, prefix);
    }
    if (lacks_root || missing > 0)
        profile->facts |= MP_FACT_MISSING_PROCESSES;
}
