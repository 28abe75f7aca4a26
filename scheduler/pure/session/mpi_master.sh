# shellcheck shell=bash
# The settings are Open MPI's, in variables, so that another mpirun is not given options that it lacks.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
[[ $BERTH_ADDRESS != 127.* ]] || export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
# Ranks that share a host need no ports, which anyone there could connect to.
[[ $BERTH_DRIVER != local && $SLURM_JOB_NUM_NODES != 1 ]] || export OMPI_MCA_btl=${OMPI_MCA_btl-self,vader}
# One core is all that it would bind a rank to.
((BERTH_CORES == 1)) || export OMPI_MCA_hwloc_base_binding_policy=none

case $BERTH_DRIVER in
slurm) ;;
local) export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none ;;
*)
  # Machines are reached through the sshd that each worker starts. They go by number, since several may have one address.
  rank=0
  while read -r address port; do
    [ -n "$port" ] || continue
    printf 'Host worker%d\n  HostName %s\n  Port %s\n' $rank "${address#*=}" "${port#*=}" >>"$BERTH_DIR/ssh"
    echo "worker$((rank++)) slots=1" >>"$BERTH_DIR/hosts"
  done <<<"$BERTH_WORKER_LIST"
  echo "berth $(ssh-keygen -y -f "$BERTH_DIR/ssh-key")" >"$BERTH_DIR/known-hosts"
  printf 'Host *\n  IdentityFile %s/ssh-key\n  UserKnownHostsFile %s/known-hosts\n  HostKeyAlias berth\n  BatchMode yes\n' "$BERTH_DIR" "$BERTH_DIR" >>"$BERTH_DIR/ssh"
  export OMPI_MCA_plm_rsh_agent="ssh -F $BERTH_DIR/ssh" OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_orte_default_hostfile=$BERTH_DIR/hosts
  # Open MPI 5 has other names for them.
  export PRTE_MCA_plm_ssh_agent=$OMPI_MCA_plm_rsh_agent PRTE_MCA_plm_ssh_no_tree_spawn=1 PRTE_MCA_prte_default_hostfile=$BERTH_DIR/hosts
  ;;
esac

if [ -n "$BERTH_PARAM_PROGRAM" ]; then
  words=("$BERTH_PARAM_PROGRAM")
  [ -f "$BERTH_PARAM_PROGRAM" ] || read -r -d '' -a words <<<"$BERTH_PARAM_PROGRAM"
  exec mpirun -n "$BERTH_WORKERS" "${words[@]}" </dev/null
fi
