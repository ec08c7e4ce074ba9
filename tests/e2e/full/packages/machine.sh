# shellcheck shell=sh
# machine.sh - a clean Debian in ./root, entered with chroot or booted under QEMU. Source it after lib.sh.

# The release of this machine, from the mirror that its apt uses.
make_root() {
    # shellcheck disable=SC2016 # apt's own variable
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) &&
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $codename" | head -n 1) &&
        unshare --mount --pid --fork --kill-child debootstrap --variant=minbase "$codename" root "$mirror" >/dev/null &&
        printf '#!/bin/sh\nexit 101\n' | install /dev/stdin root/usr/sbin/policy-rc.d &&
        echo force-unsafe-io >root/etc/dpkg/dpkg.cfg.d/test &&
        printf 'APT::Get::Assume-Yes "true";\nAPT::Install-Recommends "false";\n' >root/etc/apt/apt.conf.d/test &&
        in_root 'apt-get -qq update && useradd --create-home user'
}

# in_root SCRIPT: its mounts and processes end with it.
in_root() {
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root DEBIAN_FRONTEND=noninteractive \
        unshare --mount --pid --fork --kill-child --root=root --mount-proc bash -ec "cd; $1"
}

# as_user SCRIPT
as_user() {
    printf '%s\n' "$1" | in_root 'cat >/tmp/script; runuser -l user -c "sh -e /tmp/script"'
}

# Debian's cloud kernel has NVMe and ext4 built in, so it needs no initial RAM disk.
fetch_kernel() {
    # shellcheck disable=SC2016 # for the shell in there
    in_root 'cd /tmp; apt-get -qq download $(apt-cache depends linux-image-cloud-amd64 | sed -n "s/ *Depends: //p")' &&
        dpkg-deb --fsys-tarfile root/tmp/linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz &&
        rm root/tmp/linux-image-*.deb
}

# A script arrives on the second serial port as a line of base64. Its status and output go back likewise.
add_listener() {
    install /dev/stdin root/usr/local/sbin/listener <<'END'
#!/bin/sh
exec <>/dev/ttyS1 >&0
stty raw -echo
echo booted
while read -r script; do
    (cd /root && HOME=/root sh -ec "$(echo "$script" | base64 -d)") >/run/listener.out 2>&1 </dev/null
    echo "$? $(base64 -w 0 /run/listener.out)"
done
END
    cat >root/etc/systemd/system/listener.service <<'END'
[Unit]
After=multi-user.target
[Service]
ExecStart=/usr/local/sbin/listener
[Install]
WantedBy=multi-user.target
END
    in_root 'systemctl enable listener && systemctl mask serial-getty@ttyS0 getty-static'
}

# make_disk HOST_NAME. An emulated processor needs longer than systemd usually waits.
make_disk() {
    echo "$1" >root/etc/hostname && echo "127.0.0.1 localhost $1" >root/etc/hosts &&
        printf '[Manager]\nDefaultTimeoutStartSec=10min\n' | install -D -m 644 /dev/stdin root/etc/systemd/system.conf.d/test.conf &&
        rm root/usr/sbin/policy-rc.d && add_listener && fetch_kernel && mkfs.ext4 -q -d root disk 4G && rm -r root
}

# The machine has no network, and ends instead of rebooting. QEMU 7.2 gets "test; lea; setg MEMORY" wrong, so
# try a failure that shows only here with the same program outside.
boot() {
    test -p port.in || mkfifo port.in port.out || return
    in_background qemu-system-x86_64 -accel tcg -m 1024 -nodefaults -display none -no-reboot \
        -kernel vmlinuz -append 'root=/dev/nvme0n1 rw console=ttyS0 quiet panic=1 mitigations=off' \
        -drive file=disk,format=raw,if=none,id=disk,cache=unsafe -device nvme,drive=disk,serial=disk \
        -serial file:console.log -serial pipe:port &&
        machine=$! && output_is booted timeout 600 head -n 1 port.out
}

reboot_machine() {
    in_machine 'systemd-run --on-active=1 --timer-property=AccuracySec=1 systemctl reboot' &&
        wait_until 600 is_gone "$machine" && boot
}

# in_machine SCRIPT
in_machine() {
    { printf %s "$1" | base64 -w 0 && echo; } 1<>port.in && answer=$(timeout 600 head -n 1 port.out) &&
        printf %s "${answer#* }" | base64 -d && return "${answer%% *}"
}

# put_file FILE PATH_IN_THE_MACHINE: a small one.
put_file() {
    in_machine "echo $(base64 -w 0 "$1") | base64 -d >$2"
}
