/* YAJL's streaming parser, set up as every user here needs it. */
#pragma once
#include <glib.h>
#include <yajl/yajl_parse.h>

/* YAJL does not check its allocations, and GLib's end the program cleanly. */
static inline void *mp_yajl_allocate(void *context G_GNUC_UNUSED, size_t size)
{
    return g_malloc(size);
}

static inline void *mp_yajl_reallocate(void *context G_GNUC_UNUSED, void *block, size_t size)
{
    return g_realloc(block, size);
}

static inline void mp_yajl_release(void *context G_GNUC_UNUSED, void *block)
{
    g_free(block);
}

/* Returns: (transfer full): a parser that takes any bytes in strings. Free it with yajl_free. */
static inline yajl_handle mp_yajl_new(const yajl_callbacks *callbacks, gpointer context)
{
    yajl_alloc_funcs memory = { mp_yajl_allocate, mp_yajl_reallocate, mp_yajl_release, NULL };
    yajl_handle parser = yajl_alloc(callbacks, &memory, context);

    yajl_config(parser, yajl_dont_validate_strings, 1);
    return parser;
}
