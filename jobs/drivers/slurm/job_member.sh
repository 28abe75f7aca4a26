# shellcheck shell=bash
# Runs the helper as a member. Arguments: LOGIN, the helper's path if it is installed, its text if not, and its own.
login=$1 installed=$2 text=$3
shift 3
refuse() { echo "berth-job refuses: $1" >&2; exit 1; }

IFS=: read -r name _ uid gid _ < <(getent passwd -- "$login")
[ "$name" = "$login" ] || refuse "there is no account $login"
[ "$uid" != 0 ] || refuse "$login is a system account"
[ -z "$installed" ] || exec sudo -n -u "$login" -- "$installed" "$@"

helper=(env -i "PATH=$PATH" ${SLURM_CONF:+"SLURM_CONF=$SLURM_CONF"} bash -c "$text" berth-job "$@")
case $EUID in
"$uid") exec "${helper[@]}" ;;
0) exec setpriv --reuid="$uid" --regid="$gid" --init-groups -- "${helper[@]}" ;;
*) exec sudo -n -u "$login" -- "${helper[@]}" ;;
esac
