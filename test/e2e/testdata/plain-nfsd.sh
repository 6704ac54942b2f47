#!/bin/sh
# Linux's nfsd as one would set it up by hand: sync, with more threads than a client can keep busy.
set -eu

chmod 777 /export
echo '/export *(rw,sync,fsid=0,no_subtree_check,insecure,no_root_squash)' >/etc/exports
mount -t nfsd nfsd /proc/fs/nfsd
exportfs -r
rpc.mountd --no-nfs-version 2 --no-nfs-version 3
trap 'rpc.nfsd 0; exit' TERM
rpc.nfsd --no-udp --no-nfs-version 3 --grace-time 10 64
sleep infinity &
wait
