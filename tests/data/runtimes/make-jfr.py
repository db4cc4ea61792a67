"""make-jfr.py [KEY=NUMBER...]: writes a small flight recording with type numbers of its own.

Its stack is App.main;App.größe. The keys are samples, period (ms), frames, nesting, lost, open
and allocated (bytes, in one sample at the start).
"""
import struct
import sys

options = dict(samples=3, period=0, frames=1, nesting=0, lost=0, open=0, allocated=0)
options.update((key, int(value)) for key, value in (word.split("=") for word in sys.argv[1:]))

# A field is NAME:TYPE, with * for a key to a constant and [] for an array.
TYPES = {
    "long": "",
    "double": "",
    "java.lang.String": "",
    "Class": "name:java.lang.String",
    "Method": "name:java.lang.String extra:double type:*Class descriptor:java.lang.String",
    "Frame": "lineNumber:long method:*Method",
    "Stack": "frames:Frame[]",
    "Nest": "inner:Nest[]",
    "jdk.ExecutionSample": "stackTrace:*Stack startTime:long",
    "jdk.ActiveSetting": "id:long name:java.lang.String value:java.lang.String",
    "jdk.DataLoss": "amount:long",
    "jdk.ObjectAllocationSample": "weight:long stackTrace:*Stack",
}
IDS = {name: 500 + index for index, name in enumerate(TYPES)}
strings = {}


def number(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)


def counted(items):
    return number(len(items)) + b"".join(items)


def utf8(text):
    return b"\3" + number(len(text.encode())) + text.encode()


def index(text):
    return number(strings.setdefault(str(text), len(strings)))


def element(tag, attributes, children=()):
    pairs = [index(key) + index(value) for key, value in attributes.items()]
    return index(tag) + counted(pairs) + counted(children)


def field(text):
    name, kind = text.split(":")
    attributes = {"name": name, "class": IDS[kind.strip("*[]")], "dimension": int("[" in kind)}
    return element("field", {**attributes, "constantPool": "true" if "*" in kind else "false"})


def event(kind, body):
    body = number(IDS.get(kind, kind)) + body
    size = len(body) + 4  # padded, as the JVM writes it
    padded = [size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]
    return bytes(padded) + body


def pool(kind, *values):
    return number(IDS[kind]) + counted([number(key) + value for key, value in enumerate(values, 1)])


classes = [
    element("class", {"name": name, "id": IDS[name]}, [field(text) for text in fields.split()])
    for name, fields in TYPES.items()
]
root = element("root", {}, [element("metadata", {}, classes)])
metadata = event(0, bytes(3) + counted([utf8(text) for text in strings]) + root)
pools = [
    pool("Stack", counted([b"\7\1"] * options["frames"] + [b"\3\2"])),
    pool(
        "Method",
        b"\5\5" + "größe".encode("latin-1") + bytes(8) + b"\1" + utf8("(I[[Ljava/lang/String;)V"),
        b"\2\1" + bytes(8) + b"\1" + utf8("()V"),
    ),
    pool("Class", b"\4\3App"),
    pool("java.lang.String", utf8("main")),
    pool("Nest", b"\1" * options["nesting"] + b"\0"),
]
body = b"".join(
    event("jdk.ExecutionSample", b"\1" + number(tick)) for tick in range(options["samples"], 0, -1)
)
if options["period"]:
    setting = utf8("period") + utf8(f"{options['period']} ms")
    body += event("jdk.ActiveSetting", number(IDS["jdk.ExecutionSample"]) + setting)
if options["lost"]:
    body += event("jdk.DataLoss", b"\1")
if options["allocated"]:
    body += event("jdk.ObjectAllocationSample", number(options["allocated"]) + b"\1")
body = metadata + event(1, bytes(4) + counted(pools)) + body
header = 68 + len(body), 68 + len(metadata), 68, 10**18, 10**9, 0, 1000, options["open"] << 24 | 1
sys.stdout.buffer.write(b"FLR\0" + struct.pack(">2H7QI", 2, 1, *header) + body)
