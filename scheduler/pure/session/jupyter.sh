# shellcheck shell=bash
# Kernels are reached through sockets in this folder, which other users cannot enter. A socket's path must be short.
if ((${#BERTH_DIR} <= 45)); then
  mkdir "$BERTH_DIR/run" && export JUPYTER_RUNTIME_DIR=$BERTH_DIR/run
else
  JUPYTER_RUNTIME_DIR=$(mktemp -d /tmp/berth.XXXXXX) && ln -s "$JUPYTER_RUNTIME_DIR" "$BERTH_DIR/run" && export JUPYTER_RUNTIME_DIR
fi || exit
export JUPYTER_CONFIG_PATH=$BERTH_DIR${JUPYTER_CONFIG_PATH:+:$JUPYTER_CONFIG_PATH}
# Terminals would otherwise get sh, which has no history or completion. A shared account may have no shell of its own.
[[ $SHELL == *sh ]] || SHELL=$BASH
export SHELL

if [ -n "$BERTH_LINK_NOTEBOOK" ]; then
  # Only the portal has the session's key. A token would be written into the page, and turn off Jupyter's check of origins.
  guard=(--ip="$BERTH_LISTEN_ADDRESS" --client-ca="$BERTH_DIR/certificate.pem" --IdentityProvider.token= --ServerApp.disable_check_xsrf=True)
else
  guard=(--ip="$BERTH_ADDRESS")
fi
# What is given here overrides the member's own settings, which were written for other ways of running it.
# Given port 0, Debian 13's server would not tell which it got.
exec jupyter-lab --no-browser --allow-root --port=$((10000 + RANDOM % 10000)) --ServerApp.port_retries=50 \
  --certfile="$BERTH_DIR/certificate.pem" --keyfile="$BERTH_DIR/key.pem" "${guard[@]}" \
  --PasswordIdentityProvider.hashed_password= --PasswordIdentityProvider.password_required=False \
  --ServerApp.allow_remote_access=True --ServerApp.base_url=/ --KernelManager.transport=ipc </dev/null
