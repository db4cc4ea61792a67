/* The fields of a protobuf message. Inline, so that a loop keeps its cursor in registers. */
#pragma once
#include "base/mp-cursor.h"
#include "model/mp-pprof-format.h"

typedef struct {
    guint64 number;
    MpWireType type;
    guint64 value;  /* of a varint */
    MpCursor bytes; /* of a length-delimited field; else empty */
} MpField;

/* Leaves the bytes of a length-delimited field to be taken, and their number in the value. */
__attribute__((always_inline)) static inline gboolean mp_field_take_head(MpCursor *cursor,
                                                                         MpField *out_field)
{
    guint64 tag = mp_cursor_varint(cursor);
    MpWireType type = (MpWireType)(tag & 7);

    out_field->number = tag >> 3;
    out_field->type = type;
    out_field->value = 0;
    if (type == MP_WIRE_VARINT || type == MP_WIRE_BYTES)
        out_field->value = mp_cursor_varint(cursor);
    else if (type == MP_WIRE_FIXED64 || type == MP_WIRE_FIXED32)
        mp_cursor_bytes(cursor, type == MP_WIRE_FIXED64 ? 8 : 4);
    else
        cursor->failed = TRUE;
    cursor->failed |= out_field->number == 0;
    return !cursor->failed;
}

/* Takes the next field. FALSE at the end, or with @cursor failed if the field is not whole. */
__attribute__((always_inline)) static inline gboolean mp_field_next(MpCursor *cursor,
                                                                    MpField *out_field)
{
    if (mp_cursor_left(cursor) == 0 || !mp_field_take_head(cursor, out_field))
        return FALSE;
    out_field->bytes =
        mp_cursor_part(cursor, out_field->type == MP_WIRE_BYTES ? out_field->value : 0);
    return !cursor->failed;
}
