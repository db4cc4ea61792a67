#include "model/mp-function.h"

#include "base/mp-sort.h"

int mp_function_compare(const MpFunction *a, const MpFunction *b)
{
    int order = strcmp(a->symbol, b->symbol);

    if (order == 0)
        order = g_strcmp0(a->variant, b->variant);
    if (order == 0)
        order = g_strcmp0(a->file, b->file);
    return order != 0 ? order : g_strcmp0(a->object, b->object);
}

static const char *identity_part(guint32 id, guint index, gconstpointer functions)
{
    return mp_function_part((const MpFunction *)functions + id, index);
}

void mp_functions_sort(const MpFunction *functions, MpFunctionId *ids, guint32 count)
{
    mp_sort(ids, count,
            &(MpOrder){ .n_texts = MP_IDENTITY_PARTS, .text = identity_part, .data = functions });
}

MpDetails *mp_function_details(MpFunction *function)
{
    if (function->details == NULL) {
        function->details = g_new(MpDetails, 1);
        *function->details = (MpDetails){ .aliases = g_ptr_array_new(),
                                          .latency = g_array_new(FALSE, FALSE, sizeof(MpBucket)),
                                          .work = MP_UNKNOWN };
    }
    return function->details;
}

void mp_function_clear(MpFunction *function)
{
    if (function->details != NULL) {
        g_ptr_array_unref(function->details->aliases);
        g_array_unref(function->details->latency);
        g_clear_pointer(&function->details, g_free);
    }
}
