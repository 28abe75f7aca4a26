package slurmtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/berth-portal/berth/models/must"
)

const loginKeys = `chmod 755 . && mkdir -p /run/sshd && ssh-keygen -q -t ed25519 -N '' -f host && ssh-keygen -q -t ed25519 -N '' -f client
echo "[127.0.0.1]:$1 $(<host.pub)" >known
printf '%s\n' 'HostName 127.0.0.1' "Port $1" "IdentityFile $PWD/client" "UserKnownHostsFile $PWD/known" 'BatchMode yes' 'ExitOnForwardFailure yes' >config`

// LoginHost starts an sshd, and gives a client's configuration in which it has any name. Its commands run as Service.
func (c *Cluster) LoginHost() (config string) {
	t := c.t
	folder := must.Get(os.MkdirTemp("/tmp", "berth-sshd")) // Other accounts cannot enter the test's own
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	free := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	address := free.Addr().(*net.TCPAddr)
	keys := exec.CommandContext(t.Context(), "bash", "-c", loginKeys, "bash", strconv.Itoa(address.Port))
	keys.Dir = folder
	must.Get(keys.Output())
	must.OK(t, free.Close())
	server := exec.CommandContext(t.Context(), "/usr/sbin/sshd", "-D", "-f", "/dev/null", "-h", folder+"/host", "-o", fmt.Sprint("ListenAddress=", address), "-o", "PidFile=none",
		"-o", "AuthorizedKeysFile="+folder+"/client.pub", "-o", "StrictModes=no", "-o", "AuthenticationMethods=publickey",
		"-o", `ForceCommand=`+c.Prefix+` "$SSH_ORIGINAL_COMMAND"`)
	must.OK(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	for range 1000 {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.String()); err == nil && conn.Close() == nil {
			return filepath.Join(folder, "config")
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatal("sshd does not listen")
	return ""
}
