# shellcheck shell=bash
# Finds a port for a daemon that cannot choose its own, below those that the kernel hands out.
while port=$((10000 + RANDOM % 10000)) && (: <>"/dev/tcp/$BERTH_ADDRESS/$port") 2>/dev/null; do :; done
