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


def big_endian(**bits):
    return ' '.join(f'integer {{ size = {size}; align = 1; byte_order = be; }} _{name};'
                    for name, size in bits.items())


def choice(name, **options):
    """A variant, after the enumeration that selects from it."""
    labels = ', '.join(f'"_{label}"' for label in options)
    structures = ' '.join(f'struct {{ {fields} }} _{label};' for label, fields in options.items())
    return f'enum : u8 {{ {labels} }} _{name}_type; variant <_{name}_type> {{ {structures} }} _{name};'


# lttng-modules copies the headers as they are on the wire, and describes them with bit fields.
TRANSPORT = choice('transport_header', unknown='',
                   tcp=big_endian(source_port=16, dest_port=16, seq=32, ack_seq=32, data_offset=4, reserved=3,
                                  flags=9, window_size=16, checksum=16, urg_ptr=16),
                   udp=big_endian(source_port=16, dest_port=16, len=16, check=16))
HEADERS = 'u64 _skbaddr; u32 _len; string _name;' + choice(
    'network_header', unknown='',
    ipv4=big_endian(version=4, ihl=4, tos=8, tot_len=16, id=16, frag_off=16, ttl=8, protocol=8, checksum=16)
    + 'u8 _saddr[4]; u8 _daddr[4];' + TRANSPORT,
    ipv6=big_endian(version=4, prio=4, flow_lbl=24, payload_len=16, nexthdr=8, hop_limit=8)
    + 'u8 _saddr[16]; u8 _daddr[16];' + TRANSPORT)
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


def tcp(seq, ack_seq=0x80000001, flags=0x18):
    return b'\1' + struct.pack('>2H2I4H', 40000, 22, seq, ack_seq, 5 << 12 | flags, 512, 0, 0)


IPV4, IPV6 = b'\1\x45' + bytes(19), b'\2\x60' + bytes(39)
REQUEST, REPLY = IPV4 + tcp(0xF0000001), IPV6 + tcp(0xF0000002)
# Each would pass for a second copy of the request, and so spoil its match, if one field went unread.
NEAR_COPIES = [IPV4 + tcp(0xF0000001, ack_seq=1), IPV4 + tcp(0xF0000001, flags=0x10), IPV4 + tcp(1)]
# UDP, another protocol over IP, and no IP at all. Both hosts see them, and none may match.
NOT_TCP = [IPV4 + b'\2' + bytes(8), IPV6 + b'\0', b'\0']


def packet(time, headers, event='net_dev_queue'):
    return time, event, bytes(8), 60, 'eth0', headers


def receive(time, headers, tid):
    return [(time, 'irq_softirq_entry', 3), packet(time, headers, 'net_if_receive_skb'),
            (time, 'sched_waking', NAMES[tid], tid), (time, 'irq_softirq_exit', 3), switch(time, 0, tid)]


write('client', 0, [(0, 50, 0, [switch(0, 0, 10), *(packet(1, other) for other in NEAR_COPIES + NOT_TCP),
                                packet(10, REQUEST), switch(10, 10, 0), *receive(44, REPLY, 10),
                                switch(50, 10, 0)])])
write('server', 3000, [(0, 50, 0, [switch(0, 0, 0),
                                   *(packet(3, other, 'net_if_receive_skb') for other in NOT_TCP),
                                   *receive(12, REQUEST, 20), packet(42, REPLY), switch(43, 20, 0)])])
write('lossy', 0, [(0, 10, 0, [switch(0, 0, 10), switch(5, 10, 0)]),
                   (10, 30, 7, [switch(15, 0, 20)]),
                   (30, 50, 7, [*receive(40, REPLY, 10), switch(50, 10, 0)])])
write('snapshot', 0, [(0, 50, 0, [switch(0, 0, 10), switch(5, 10, 0), *receive(40, REPLY, 10),
                                  switch(50, 10, 0)])])
write('snapshot', 0, [(30, 50, 0, [switch(45, 0, 20)])], cpu=1)
