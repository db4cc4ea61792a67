/* Python's marshal format. One pass checks the data and lists its objects; they are read later. */
#pragma once
#include "base/mp-error.h"

#define MP_MAX_MARSHAL_DEPTH 2000 /* as in Python */

/* Objects are numbered in the order of the data, so the outermost is 0. */
typedef guint32 MpObjectId;

typedef struct MpMarshal MpMarshal;

/* @bytes, of at most 2 GiB, must be one object. They and @path must outlive the result. */
MpMarshal *mp_marshal_parse(MpText bytes, const char *path, GError **error);
void mp_marshal_free(MpMarshal *marshal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpMarshal, mp_marshal_free)

MpPosition mp_marshal_position(const MpMarshal *marshal, MpObjectId object);

/* The object after @object and all that it holds. */
MpObjectId mp_marshal_next(const MpMarshal *marshal, MpObjectId object);

/* Each of these follows a back-reference, and gives FALSE for an object of another type. */
gboolean mp_marshal_integer(const MpMarshal *marshal, MpObjectId object, gint64 *out_value);
gboolean mp_marshal_number(const MpMarshal *marshal, MpObjectId object, double *out_value);
gboolean mp_marshal_string(const MpMarshal *marshal, MpObjectId object, MpText *out_text);
gboolean mp_marshal_is_code(const MpMarshal *marshal, MpObjectId object);

/* FALSE also unless the tuple has @count items. */
gboolean mp_marshal_tuple(const MpMarshal *marshal, MpObjectId object, guint count,
                          MpObjectId *out_items);

/* Keys and values take turns from @out_first up to @out_end. */
gboolean mp_marshal_dictionary(const MpMarshal *marshal, MpObjectId object, MpObjectId *out_first,
                               MpObjectId *out_end);
