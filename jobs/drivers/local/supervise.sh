#!/bin/sh
# Runs one process of an application, as the leader of its own process group.
# Standard input is the status file: the worker locked it, so it stays locked
# for as long as this lives. Its first line is the script, in base 64. A start,
# an exit and whatever the script reports are each one line appended to it.

read -r script
HOME=$(mktemp -d) && cd "$HOME" || exit
export HOME
printf %s "$script" | base64 -d >.launch || exit

# Outlive the polite signal, to record how the application took it.
trap : TERM
echo "started $$ $HOME" >&0
# The shell's own remarks on signals are not the application's output.
exec 2>/dev/null
(exec bash .launch 3>&0 </dev/null 2>&1)
echo "exited $?" >&0

cd / && rm -rf "$HOME"
# Whatever it left behind in the group goes too.
kill -s KILL 0
