"""Programs for `python -c` that run a command under a seccomp filter."""

_PERF_EVENT_OPEN, _PROCESS_VM_READV, _PIDFD_OPEN = 298, 310, 434
_EPERM, _ENOSYS, _KILL, _ALLOW = 0x50001, 0x50026, 0x80000000, 0x7fff0000


def _filtering(results: dict[int, int]) -> str:
    rules = [(0x20, 0, 0, 0)]
    for call, result in results.items():
        rules += [(0x15, 0, 1, call), (6, 0, 0, result)]
    return f"""
import ctypes, os, struct, sys
rules = {[*rules, (6, 0, 0, _ALLOW)]}
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


# Like a strict container's: it forbids perf events, and kills for process_vm_readv.
SECCOMP = _filtering({_PERF_EVENT_OPEN: _EPERM, _PROCESS_VM_READV: _KILL})
# Like an old kernel.
WITHOUT_PIDFD = _filtering({_PIDFD_OPEN: _ENOSYS})
