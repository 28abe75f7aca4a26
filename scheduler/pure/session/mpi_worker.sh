# shellcheck shell=bash disable=SC2016,SC2154 # port.sh comes first.
# Runs only in a machine, where mpirun needs a way in. The session's key is the host's, and the only one that is admitted.
install -m 600 "$BERTH_DIR/key.pem" "$BERTH_DIR/ssh-key" && ssh-keygen -y -f "$BERTH_DIR/ssh-key" >"$BERTH_DIR/admitted" || exit
# A rank gets the session's environment, which mpirun does not take along: its datasets, its licences, and what the set-up lines did.
{ export -p && echo 'exec bash -c "$SSH_ORIGINAL_COMMAND"'; } >"$BERTH_DIR/enter"
mkdir -p /run/sshd 2>/dev/null
exec /usr/sbin/sshd -D -e -f /dev/null -h "$BERTH_DIR/ssh-key" -o "ListenAddress=$BERTH_ADDRESS:$port" -o PidFile=none -o StrictModes=no \
  -o "AuthorizedKeysFile=$BERTH_DIR/admitted" -o AuthenticationMethods=publickey -o UsePAM=yes \
  -o "ForceCommand=exec bash $BERTH_DIR/enter"
