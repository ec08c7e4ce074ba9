/* cluster.c - matches TCP segments by sequence number, acknowledgement and flags, which NAT leaves alone. */
#include "logmgr/trace/path/cluster.h"

#include "server/memory.h"

/* A bond, VLAN or bridge shows one packet on each of its devices, within this time. */
#define COPY_WITHIN_NS 100000

struct sighting {
    struct path_packet packet;
    uint32_t host;
    size_t number;
};

/* One segment: its first sighting as it left, and all as it arrived. */
struct match {
    const struct sighting *sent, *received, *end;
};

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_headers(const struct path_packet *a, const struct path_packet *b)
{
    if (a->seq != b->seq)
        return order(a->seq, b->seq);
    return a->ack_seq != b->ack_seq ? order(a->ack_seq, b->ack_seq) : order(a->flags, b->flags);
}

static int compare_sightings(const void *left, const void *right)
{
    const struct path_packet *a = left, *b = right;
    int headers = compare_headers(a, b);
    if (headers)
        return headers;
    return a->sent != b->sent ? order(b->sent, a->sent) : order(a->time, b->time);
}

static struct sighting *gather(const struct path_cluster *cluster, size_t *count)
{
    size_t total = 0;
    for (size_t host = 0; host < cluster->host_count; host++)
        total += path_host_packet_count(cluster->hosts[host]);
    struct sighting *sightings = memory_alloc(total, sizeof(*sightings));
    for (uint32_t host = 0; host < cluster->host_count; host++)
        for (size_t i = 0, packets = path_host_packet_count(cluster->hosts[host]); i < packets; i++)
            sightings[(*count)++] = (struct sighting){ path_host_packet(cluster->hosts[host], i), host, i };
    qsort(sightings, total, sizeof(*sightings), compare_sightings);
    return sightings;
}

static bool is_one_packet(const struct sighting *first, const struct sighting *end)
{
    for (const struct sighting *other = first; other < end; other++)
        if (other->host != first->host || other->packet.time - first->packet.time > COPY_WITHIN_NS)
            return false;
    return first < end;
}

/* Nothing tells which of several transmissions arrived, so a repeated segment has no match. */
static size_t find_matches(const struct sighting *sightings, size_t count, struct match *matches)
{
    size_t found = 0;
    for (const struct sighting *first = sightings, *end = first; first < sightings + count; first = end) {
        const struct sighting *received = first;
        for (; end < sightings + count && compare_headers(&first->packet, &end->packet) == 0; end++)
            received += end->packet.sent;
        if (is_one_packet(first, received) && is_one_packet(received, end))
            matches[found++] = (struct match){ first, received, end };
    }
    return found;
}

static void fit_clocks(struct path_cluster *cluster, const struct match *matches, size_t count)
{
    struct path_message *messages = memory_alloc(count, sizeof(*messages));
    size_t crossing = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sighting *sent = matches[i].sent, *received = matches[i].received;
        if (sent->host != received->host)
            messages[crossing++] =
                (struct path_message){ sent->host, received->host, sent->packet.time, received->packet.time };
    }
    path_clocks_fit(cluster->clocks, cluster->host_count, cluster->reference, messages, crossing);
    free(messages);
}

static void link_match(struct path_cluster *cluster, const struct match *match)
{
    const struct sighting *sent = match->sent;
    uint32_t from = sent->host, to = match->received->host;
    if (path_clock_correct(&cluster->clocks[to], match->received->packet.time) <=
        path_clock_correct(&cluster->clocks[from], sent->packet.time)) {
        cluster->misordered += from != to;
        return;
    }
    for (const struct sighting *copy = match->received; copy < match->end; copy++)
        cluster->origins[to][copy->number] =
            (struct path_origin){ true, from, sent->packet.time, sent->packet.sender };
    if (from != to) {
        cluster->matched++;
        cluster->matched_by_host[from]++;
        cluster->matched_by_host[to]++;
    }
}

void path_cluster_join(struct path_cluster *cluster, struct path_host *const *hosts, size_t host_count,
                       size_t reference)
{
    *cluster = (struct path_cluster){
        .hosts = hosts,
        .host_count = host_count,
        .reference = reference,
        .clocks = memory_alloc(host_count, sizeof(struct path_clock)),
        .origins = memory_alloc(host_count, sizeof(struct path_origin *)),
        .matched_by_host = memory_alloc(host_count, sizeof(size_t)),
    };
    for (size_t i = 0; i < host_count; i++)
        cluster->origins[i] = memory_alloc(path_host_packet_count(hosts[i]), sizeof(struct path_origin));

    size_t count = 0;
    struct sighting *sightings = gather(cluster, &count);
    struct match *matches = memory_alloc(count / 2, sizeof(*matches));
    size_t match_count = find_matches(sightings, count, matches);
    fit_clocks(cluster, matches, match_count);
    for (size_t i = 0; i < match_count; i++)
        link_match(cluster, &matches[i]);
    free(matches);
    free(sightings);
}

void path_cluster_release(struct path_cluster *cluster)
{
    for (size_t i = 0; i < cluster->host_count; i++)
        free(cluster->origins[i]);
    free(cluster->origins);
    free(cluster->clocks);
    free(cluster->matched_by_host);
}
