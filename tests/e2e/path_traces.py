"""Writes small kernel traces, with the event names of lttng-modules 2.13, into a folder for each host."""
import pathlib
import struct

EPOCH = 1700000000 * 10**9
METADATA = '''/* CTF 1.8 */
typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 64; align = 8; } := u64;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
env { hostname = "HOST"; domain = "kernel"; };
clock { name = monotonic; freq = 1000000000; };
typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := stamp;
stream {
    packet.context := struct {
        stamp timestamp_begin; stamp timestamp_end; u64 content_size; u64 packet_size;
        u64 events_discarded; u32 cpu_id;
    };
    event.header := struct { u32 id; stamp timestamp; };
};
'''
HEADERS = '''enum : u8 { "_unknown", "_ipv4" } network_header_type;
variant <network_header_type> {
    struct { } _unknown;
    struct {
        enum : u8 { "_unknown", "_tcp" } transport_header_type;
        variant <transport_header_type> {
            struct { } _unknown;
            struct { u32 seq; u32 ack_seq; u32 flags; } _tcp;
        } transport_header;
    } _ipv4;
} network_header;'''
EVENTS = {
    'sched_switch': 'string prev_comm; u32 prev_tid; u32 prev_state; string next_comm; u32 next_tid;',
    'sched_waking': 'string comm; u32 tid;',
    'irq_softirq_entry': 'u32 vec;',
    'irq_softirq_exit': 'u32 vec;',
    'net_dev_queue': HEADERS,
    'net_if_receive_skb': HEADERS,
}
NAMES = {0: 'swapper/0', 10: 'client', 20: 'ser"ver\x1b'}


def encode(value):
    if isinstance(value, int):
        return struct.pack('<I', value)
    return value if isinstance(value, bytes) else value.encode() + b'\0'


def write(host, skew, packets, cpu=0):
    """Each packet is its first and last time, the events lost so far, and its events. Times are in ms."""
    def stamp(time):
        return EPOCH + (time + skew) * 10**6

    folder = pathlib.Path(host)
    folder.mkdir(exist_ok=True)
    classes = [f'event {{ name = "{name}"; id = {number}; fields := struct {{ {fields} }}; }};\n'
               for number, (name, fields) in enumerate(EVENTS.items())]
    (folder / 'metadata').write_text(METADATA.replace('HOST', host) + ''.join(classes))
    with open(folder / f'channel0_{cpu}', 'wb') as stream:
        for begin, end, lost, events in packets:
            body = b''.join(struct.pack('<IQ', list(EVENTS).index(name), stamp(time))
                            + b''.join(map(encode, fields)) for time, name, *fields in events)
            bits = 8 * (48 + len(body))
            stream.write(struct.pack('<I5QI', 0xC1FC1FC1, stamp(begin), stamp(end), bits, bits, lost, cpu))
            stream.write(body)


def switch(time, prev, following):
    return time, 'sched_switch', NAMES[prev], prev, int(prev != 0), NAMES[following], following


def send(time, seq):
    return time, 'net_dev_queue', b'\1\1', seq, 1, 0x18


def receive(time, seq, tid):
    return [(time, 'irq_softirq_entry', 3), (time, 'net_if_receive_skb', b'\1\1', seq, 1, 0x18),
            (time, 'sched_waking', NAMES[tid], tid), (time, 'irq_softirq_exit', 3), switch(time, 0, tid)]


write('client', 0, [(0, 50, 0, [switch(0, 0, 10), send(10, 1), switch(10, 10, 0), *receive(44, 2, 10),
                                switch(50, 10, 0)])])
write('server', 3000, [(0, 50, 0, [switch(0, 0, 0), *receive(12, 1, 20), send(42, 2), switch(43, 20, 0)])])
write('lossy', 0, [(0, 10, 0, [switch(0, 0, 10), switch(5, 10, 0)]),
                   (10, 30, 7, [switch(15, 0, 20)]),
                   (30, 50, 7, [*receive(40, 2, 10), switch(50, 10, 0)])])
write('snapshot', 0, [(0, 50, 0, [switch(0, 0, 10), switch(5, 10, 0), *receive(40, 2, 10),
                                  switch(50, 10, 0)])])
write('snapshot', 0, [(30, 50, 0, [switch(45, 0, 20)])], cpu=1)
