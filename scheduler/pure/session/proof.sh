# shellcheck shell=bash disable=SC2154 # The role is set above, and port.sh comes first.
# Runs one PROOF daemon. The xproofd wrapper is not used, since it would outlive a signal.
folder=$BERTH_DIR/$role
mkdir "$folder" || exit
{
  printf '%s\n' "xpd.port $port" "xpd.role $role" "all.adminpath $folder" "all.pidpath $folder" "xpd.sockpathdir $folder" "xpd.workdir $folder/work"
  if [ "$role" = master ]; then
    echo "xpd.worker master $BERTH_ADDRESS port=$port"
    while read -r line; do
      [[ $line =~ address=([^ ]+)\ cores=([0-9]+)\ port=([0-9]+) ]] &&
        echo "xpd.worker worker ${BASH_REMATCH[1]} port=${BASH_REMATCH[3]} repeat=${BASH_REMATCH[2]}"
    done <<<"$BERTH_WORKER_LIST"
  fi
} >"$folder/conf"
user=$(id -un)
((EUID != 0)) || user=nobody
echo "address=$BERTH_ADDRESS cores=$BERTH_CORES port=$port user=$user" >"$BERTH_DIR/$role.published"

daemon=(xrootd -P xproofd -L "${ROOTSYS:-$(root-config --prefix)}/lib/libXrdProofd.so" -c "$folder/conf" -p "$port")
if ((EUID == 0)); then
  # It refuses to be root, as a machine's script is. The session's keys stay root's.
  chmod 600 "$BERTH_DIR"/{key.pem,token} && chmod 711 "$BERTH_DIR" && chown -R nobody "$folder" && cd "$folder" || exit
  daemon=(env HOME="$folder" USER=nobody setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "${daemon[@]}")
fi
exec "${daemon[@]}"
