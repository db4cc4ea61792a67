#include "symbols/mp-program.h"

#include "base/mp-memory.h"

#include <sys/stat.h>

/* Enough for both builds of a comparison, and a few more. */
enum {
    REMEMBERED_PROGRAMS = 4
};

typedef struct {
    MpProgram *program;
    struct stat status;
} Remembered;

/* Not ARM's and RISC-V's mapping symbols, nor an assembler's temporary labels. */
static gboolean can_name_function(const MpSymbol *symbol)
{
    return symbol->in_code && symbol->type != MP_SYMBOL_OBJECT && symbol->name[0] != '$' &&
           !g_str_has_prefix(symbol->name, ".L");
}

gboolean mp_program_is_alias(const MpProgram *program, const MpExtent *extent,
                             const MpSymbol *symbol)
{
    gboolean is_made_up =
        program->image->origin == MP_SYMBOLS_DYNAMIC && symbol->binding == MP_BINDING_LOCAL;

    return can_name_function(symbol) && symbol->type != MP_SYMBOL_LABEL && !is_made_up &&
           strcmp(symbol->name, extent->symbol->name) != 0;
}

static gboolean is_better_name(const MpSymbol *symbol, const MpSymbol *best)
{
    if ((symbol->type == MP_SYMBOL_LABEL) != (best->type == MP_SYMBOL_LABEL))
        return best->type == MP_SYMBOL_LABEL;
    return mp_symbol_compare_aliases(symbol, best) < 0;
}

/* Gathers the symbols at the address of the one at @first. Its end is its start if unknown. */
static MpExtent gather_names(const MpImage *image, guint32 first)
{
    const MpSymbol *symbols = &g_array_index(image->symbols, MpSymbol, 0);
    MpExtent extent = { .start = symbols[first].address, .first_name = first };
    guint64 size = 0;

    for (guint32 i = first; i < image->symbols->len && symbols[i].address == extent.start; i++) {
        extent.n_names++;
        if (!can_name_function(&symbols[i]))
            continue;
        size = MAX(size, symbols[i].size);
        if (extent.symbol == NULL || is_better_name(&symbols[i], extent.symbol))
            extent.symbol = &symbols[i];
    }
    extent.end = extent.start + MIN(size, G_MAXUINT64 - extent.start);
    return extent;
}

/* Appends @extent, which cuts the one before it short. */
static void append_extent(GArray *extents, MpExtent extent)
{
    if (extents->len > 0) {
        MpExtent *last = &g_array_index(extents, MpExtent, extents->len - 1);

        last->end = MIN(last->end, extent.start);
    }
    g_array_append_val(extents, extent);
}

/* Gives @outer what is left of it between the function that it holds and @next. */
static void resume_outer(GArray *extents, MpExtent outer, guint64 next)
{
    if (extents->len == 0)
        return;
    outer.start = g_array_index(extents, MpExtent, extents->len - 1).end;
    if (outer.start < MIN(outer.end, next))
        append_extent(extents, outer);
}

/* A symbol without a size reaches to the next, or is a mere label if a function holds it. */
static GArray *list_extents(const MpImage *image)
{
    GArray *extents = g_array_sized_new(FALSE, FALSE, sizeof(MpExtent), image->symbols->len + 1);
    MpExtent outer = { 0 }; /* the sized one that reaches furthest so far */

    for (guint32 first = 0; first < image->symbols->len;) {
        MpExtent extent = gather_names(image, first);
        const MpCodeSection *code = mp_image_find_code(image, extent.start);
        gboolean is_sized = extent.end > extent.start;

        first += extent.n_names;
        if (extent.symbol == NULL || code == NULL || (!is_sized && extent.start < outer.end))
            continue;
        extent.end = is_sized ? MIN(extent.end, code->end) : code->end;
        resume_outer(extents, outer, extent.start);
        append_extent(extents, extent);
        if (is_sized && extent.end > outer.end)
            outer = extent;
    }
    resume_outer(extents, outer, G_MAXUINT64);
    return extents;
}

static void number_duplicates(MpExtent *extents, guint32 count)
{
    g_auto(MpIndex) firsts = { 0 };
    g_autofree guint32 *seen = MP_NEW_ARRAY(guint32, count); /* by the first of each name */

    for (guint32 i = 0; i < count; i++) {
        const MpSymbol *symbol = extents[i].symbol;
        if (symbol->binding != MP_BINDING_LOCAL)
            continue;

        guint32 hash =
            mp_hash_pair(mp_hash_text(mp_text(symbol->name)), mp_hash_text(mp_text(symbol->unit)));
        MpProbe probe = mp_index_probe(&firsts, hash);
        gboolean found = FALSE;
        guint32 first = 0;
        while (!found && mp_index_next(&firsts, &probe, &first)) {
            found = strcmp(extents[first].symbol->name, symbol->name) == 0 &&
                    g_strcmp0(extents[first].symbol->unit, symbol->unit) == 0;
        }
        if (!found)
            mp_index_insert(&firsts, hash, i);
        else if (extents[first].symbol != symbol)
            extents[i].duplicate_number = ++seen[first];
    }
}

/* Takes @image. */
static MpProgram *program_new(MpImage *image)
{
    MpProgram *program = g_atomic_rc_box_new0(MpProgram);
    GArray *extents = list_extents(image);
    number_duplicates(&g_array_index(extents, MpExtent, 0), extents->len);
    mp_address_order_init(&program->order, extents);
    g_mutex_init(&program->lock);
    program->image = image;
    program->dwarf = mp_dwarf_new(image);
    program->files = MP_NEW_ARRAY(const char *, extents->len);
    program->extents = (MpExtent *)(void *)g_array_free(extents, FALSE);
    return program;
}

MpProgram *mp_program_with_functions(const MpProgram *program, const GArray *starts)
{
    MpImage *image = mp_image_new(program->image->path);

    image->origin = MP_SYMBOLS_LISTED;
    image->is_dynamic = program->image->is_dynamic;
    g_array_append_vals(image->code, program->image->code->data, program->image->code->len);
    g_array_append_vals(image->symbols, program->image->symbols->data,
                        program->image->symbols->len);
    for (guint i = 0; i < starts->len; i++)
        mp_image_add_nameless_function(image, g_array_index(starts, guint64, i));
    mp_sort_by_address(image->symbols);
    return program_new(image);
}

static void clear_program(gpointer data)
{
    MpProgram *program = data;

    g_free(program->files);
    g_free((gpointer)program->extents);
    mp_address_order_clear(&program->order);
    mp_dwarf_free(program->dwarf);
    mp_image_free(program->image);
    g_mutex_clear(&program->lock);
}

void mp_program_unref(MpProgram *program)
{
    g_atomic_rc_box_release_full(program, clear_program);
}

/* A pipe cannot be read again, so it stays what it was. */
static gboolean is_same(const Remembered *known, const char *path, gboolean is_listing,
                        const struct stat *now)
{
    const struct stat *then = &known->status;

    if (known->program == NULL || strcmp(known->program->image->path, path) != 0 ||
        is_listing != (known->program->image->origin == MP_SYMBOLS_LISTED))
        return FALSE;
    return !S_ISREG(now->st_mode) ||
           (then->st_ino == now->st_ino && then->st_size == now->st_size &&
            then->st_ctim.tv_sec == now->st_ctim.tv_sec &&
            then->st_ctim.tv_nsec == now->st_ctim.tv_nsec);
}

MpProgram *mp_program_open(const char *path, gboolean is_listing, GError **error)
{
    static GMutex lock;
    static Remembered remembered[REMEMBERED_PROGRAMS];
    static guint loads;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    struct stat status = { 0 };

    (void)locker;
    (void)stat(path, &status);
    for (guint i = 0; i < REMEMBERED_PROGRAMS; i++) {
        if (is_same(&remembered[i], path, is_listing, &status))
            return g_atomic_rc_box_acquire(remembered[i].program);
    }

    MpImage *image = is_listing ? mp_image_open_nm(path, error) : mp_image_open_elf(path, error);
    MpProgram *program = image != NULL ? program_new(image) : NULL;
    if (program != NULL) {
        Remembered *oldest = &remembered[loads++ % REMEMBERED_PROGRAMS];

        g_clear_pointer(&oldest->program, mp_program_unref);
        *oldest = (Remembered){ g_atomic_rc_box_acquire(program), status };
    }
    return program;
}

/* Debug prefix maps leave paths such as "././main.c". */
static const char *tidy(const char *path)
{
    while (path != NULL && g_str_has_prefix(path, "./"))
        path += 2;
    return path;
}

const char *mp_program_file(MpProgram *program, guint32 index)
{
    const char *file = g_atomic_pointer_get(&program->files[index]);

    if (file == NULL) {
        guint64 address = program->extents[index].symbol->address;

        g_mutex_lock(&program->lock);
        file = tidy(mp_dwarf_find_opening_line(program->dwarf, address).file);
        g_mutex_unlock(&program->lock);
        file = file != NULL ? file : "";
        g_atomic_pointer_set(&program->files[index], file);
    }
    return file[0] != '\0' ? file : NULL;
}

MpSourceLine mp_program_line(MpProgram *program, guint64 address)
{
    g_mutex_lock(&program->lock);
    MpSourceLine line = mp_dwarf_find_line(program->dwarf, address);
    g_mutex_unlock(&program->lock);
    line.file = tidy(line.file);
    return line;
}
