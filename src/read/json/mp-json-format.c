#include "read/json/mp-json-format.h"

#include "base/mp-decode.h"
#include "read/json/mp-yajl.h"

enum {
    MAX_PATH_LEVELS = 3
};

typedef struct {
    const MpReader *const *readers;
    gsize count;
    const MpReader *found;
    GString *path;
    gsize depth;
    gsize lengths[MAX_PATH_LEVELS + 1]; /* by depth: that of the path to the open value */
} Search;

static int on_key(void *context, const unsigned char *data, size_t len)
{
    Search *search = context;

    if (search->depth > MAX_PATH_LEVELS)
        return TRUE;
    g_string_truncate(search->path, search->lengths[search->depth]);
    g_string_append(search->path, search->depth > 1 ? "." : "");
    mp_append_text(search->path, (MpText){ (const char *)data, len });
    for (gsize i = 0; i < search->count && search->found == NULL; i++) {
        const char *const *paths = search->readers[i]->json_paths;

        if (paths != NULL && g_strv_contains(paths, search->path->str))
            search->found = search->readers[i];
    }
    return search->found == NULL;
}

static int open_level(Search *search, const char *step)
{
    if (++search->depth <= MAX_PATH_LEVELS)
        search->lengths[search->depth] = g_string_append(search->path, step)->len;
    return TRUE;
}

static int on_object(void *search)
{
    return open_level(search, "");
}

static int on_array(void *search)
{
    return open_level(search, "[]");
}

static int on_close(void *context)
{
    Search *search = context;

    if (--search->depth <= MAX_PATH_LEVELS)
        g_string_truncate(search->path, search->lengths[search->depth]);
    return search->depth > 0;
}

/* Without this, YAJL converts each number, and fails on those that are too large. */
static int on_number(void *search G_GNUC_UNUSED, const char *data G_GNUC_UNUSED,
                     size_t len G_GNUC_UNUSED)
{
    return TRUE;
}

const MpReader *mp_json_find_reader(MpInput *input, const MpReader *const *readers, gsize count)
{
    static const yajl_callbacks CALLBACKS = { .yajl_number = on_number,
                                              .yajl_start_map = on_object,
                                              .yajl_map_key = on_key,
                                              .yajl_end_map = on_close,
                                              .yajl_start_array = on_array,
                                              .yajl_end_array = on_close };
    MpText start = mp_text_trim_start(mp_source_peek(input->source, MP_HEAD_BYTES));
    if (!mp_text_has_prefix(start, "{") && !mp_text_has_prefix(start, "["))
        return NULL;

    g_autoptr(GString) path = g_string_new(NULL);
    Search search = { readers, count, NULL, path };
    yajl_handle parser = mp_yajl_new(&CALLBACKS, &search);

    /* YAJL scans an unfinished token again for each chunk, so each is as long as all before it. */
    for (gsize seen = 0, end = MP_HEAD_BYTES; end <= MP_MAX_JSON_LOOKAHEAD; seen = end, end *= 2) {
        MpText ahead = mp_source_peek(input->source, end);

        if (yajl_parse(parser, (const guchar *)ahead.data + seen, MIN(ahead.len, end) - seen) !=
                yajl_status_ok ||
            ahead.len < end)
            break;
    }
    yajl_free(parser);
    return search.found;
}
