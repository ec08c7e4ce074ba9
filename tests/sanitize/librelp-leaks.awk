# Succeeds if a sanitizer's report holds nothing but leaks of librelp 1.11 that no caller can prevent.
#
# The library is stripped and keeps no frame pointers, so a suppression could name only the whole of it. That
# would also hide an engine that we do not destroy. So each leak is told by its allocating frame and its size.

function is_known(frame, size) {
    # relpTcpDestructTLS() frees a listener's credentials and peers only if bTLSActive, which it never is.
    if (frame ~ / gnutls_certificate_allocate_credentials /)
        return 1
    if (frame ~ /librelp\.so/ && allocator ~ /malloc$/ && size % 24 == 0)
        return 1
    # relpSrvDestruct() frees the peers' names, but not their array.
    if (frame ~ / relpSrvAddPermittedPeer / && allocator ~ /realloc$/)
        return 1
    # relpTcpFreePermittedPeers() forgets the labels of a wildcard (24 bytes), and relpEngineDestruct() the
    # epoll entries of the sessions that are still open (32).
    return frame ~ /librelp\.so/ && allocator ~ /calloc$/ && (size == 24 || size == 32)
}

/^(Direct|Indirect) leak of / { is_direct = $1 == "Direct"; size = $4 / $7; next }
$1 == "#0" { allocator = $4; next }
$1 == "#1" { if (is_direct ? !is_known($0, size) : !/\/lib[^\/]*\.so/ && allocator !~ /strdup$/) failed = 1; next }
/^ *#[0-9]/ || /^=*$/ || /ERROR: LeakSanitizer: detected memory leaks/ { next }
/^SUMMARY: .* leaked in / { is_whole = 1; next }
{ failed = 1 }
END { exit failed || !is_whole }
