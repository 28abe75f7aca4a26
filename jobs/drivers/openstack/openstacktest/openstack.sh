#!/usr/bin/env bash
# Runs OpenStack on loopback in a temporary folder, prints the path of its
# clouds.yaml, and removes it all when standard input closes. Run it as root.
#
# Keystone, Glance, Placement, Neutron and Nova are the real services, on their
# own PostgreSQL and RabbitMQ. The hosts, host1 to host3, use Nova's fake
# hypervisor, so a server becomes ACTIVE with no guest behind it. host3 has only
# dedicated CPUs: four in each of two NUMA nodes.
set -euo pipefail

die() { echo "openstack.sh: $*" >&2; exit 1; }

# Calls "module:function" as a command, so the packages that configure
# system-wide services are not needed. Nova would otherwise derive its default
# address from the machine's default route.
launcher='
import importlib, sys
module, function = sys.argv[1].split(":")
sys.argv = [module] + sys.argv[2:]
if module.startswith("nova."):
    import nova.monkey_patch
    from oslo_utils import netutils
    netutils.get_my_ipv4 = lambda: "127.0.0.1"
if sys.argv[-1].endswith("/host3.conf"):
    import json
    from nova import objects
    objects.register_all()
    from nova.virt import fake
    class Dedicated(fake.FakeDriverWithCaching):
        vcpus = 8
        def get_available_resource(self, node):
            found = super().get_available_resource(node)
            cells = [objects.NUMACell(
                id=n, cpuset=set(), pcpuset=set(range(4 * n, 4 * n + 4)), pinned_cpus=set(), cpu_usage=0, memory_usage=0,
                mempages=[objects.NUMAPagesTopology(size_kb=4, total=self.memory_mb * 128, used=0, reserved=0)],
                memory=self.memory_mb // 2, siblings=[{cpu} for cpu in range(4 * n, 4 * n + 4)], socket=n) for n in range(2)]
            info = json.loads(found["cpu_info"])
            info["topology"]["cells"] = 2
            return dict(found, numa_topology=objects.NUMATopology(cells=cells)._to_json(), cpu_info=json.dumps(info))
        def update_provider_tree(self, tree, node, allocations=None):
            super().update_provider_tree(tree, node, allocations)
            stock = tree.data(node).inventory
            stock["PCPU"] = dict(stock.pop("VCPU"), allocation_ratio=1.0)
            tree.update_inventory(node, stock)
    fake.Dedicated = Dedicated
sys.exit(getattr(importlib.import_module(module), function)())'
entry=(/usr/bin/python3 -W ignore -c "$launcher")
as_postgres=(setpriv --reuid=postgres --regid=postgres --clear-groups env -C /)

# alive PID: true for a running (not zombie) process that belongs to this cloud.
# Neutron and PostgreSQL overwrite their environment, RabbitMQ has no DIR argument.
alive() { grep -qsaF -e "PRIVATE_CLOUD_DIR=$dir/" -e "$dir/etc/" -e "$dir/pg/" "/proc/$1/environ" "/proc/$1/cmdline"; }

# spawn NAME COMMAND...: run a daemon in a process group of its own.
spawn() {
	local name=$1
	shift
	PRIVATE_CLOUD_DIR=$dir/ setsid "$@" </dev/null >>"$dir/log/$name.log" 2>&1 &
	echo $! >"$dir/pids/$name"
	disown
}

# await DESCRIPTION COMMAND...: retry COMMAND for up to five minutes.
await() {
	local what=$1 deadline=$((SECONDS + 300)) file
	shift
	until "$@" >/dev/null 2>&1; do
		for file in "$dir"/pids/*; do
			[[ -d /proc/$(<"$file") ]] || die "${file##*/} exited: $(tail -n 20 "$dir/log/${file##*/}.log")"
		done
		((SECONDS < deadline)) || die "timed out waiting for $what"
		sleep 0.3
	done
}

# halt SIGNAL PIDFILE...: signal each process group; SIGKILL after 10 seconds.
halt() {
	local signal=$1 file pid pids=() deadline=$((SECONDS + 10))
	shift
	for file; do
		[[ -f $file ]] || continue
		pid=$(<"$file")
		if alive "$pid"; then
			kill "-$signal" -- "-$pid" || true
			pids+=("$pid")
		fi
		rm -f "$file"
	done
	for pid in "${pids[@]}"; do
		while alive "$pid"; do
			((SECONDS < deadline)) || kill -KILL -- "-$pid" || true
			sleep 0.1
		done
	done
}

listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }
database() { echo "postgresql+psycopg2://postgres@/$1?host=$dir/pg"; }

# api METHOD URL [JSON]
api() {
	curl -fsS --noproxy '*' --max-time 60 -X "$1" "$2" -H "X-Auth-Token: ${token:-}" \
		-H 'Content-Type: application/json' ${3:+-d "$3"}
}

log_in() {
	jq -n --arg password "$password" '{id: "default"} as $domain | {auth: {
		identity: {methods: ["password"], password: {user: {name: "admin", $domain, $password}}},
		scope: {project: {name: "admin", $domain}}}}' |
		curl -fsS --noproxy '*' "$identity/auth/tokens" -H 'Content-Type: application/json' -d @- \
			-o /dev/null -w '%header{x-subject-token}'
}

# credentials SECTION: how one service logs in to call another.
credentials() {
	cat <<-CONF
		[$1]
		auth_type = password
		auth_url = $identity
		username = admin
		password = $password
		project_name = admin
		user_domain_id = default
		project_domain_id = default
		region_name = RegionOne
	CONF
}

# common: the part of the configuration that the services share.
common() {
	cat <<-CONF
		[DEFAULT]
		state_path = $dir/data
		transport_url = rabbit://cloud:$password@127.0.0.1:$amqp_port/
		[oslo_concurrency]
		lock_path = $dir/data
		[oslo_messaging_notifications]
		driver = noop
		$(credentials keystone_authtoken)
		www_authenticate_uri = $identity
		service_token_roles = admin
		service_token_roles_required = true
	CONF
}

write_config() {
	cd "$dir/etc"
	cat >keystone.conf <<-CONF
		[database]
		connection = $(database keystone)
		[identity]
		password_hash_rounds = 4
		[fernet_tokens]
		key_repository = $dir/data/keys
		[fernet_receipts]
		key_repository = $dir/data/keys
		[credential]
		key_repository = $dir/data/keys
	CONF
	cat >placement.conf <<-CONF
		$(common)
		[placement_database]
		connection = $(database placement)
		sync_on_startup = true
	CONF
	cat >glance.conf <<-CONF
		$(common)
		[DEFAULT]
		bind_host = 127.0.0.1
		bind_port = $((port + 1))
		workers = 0
		enabled_backends = files:file
		enabled_import_methods = [glance-direct]
		[database]
		connection = $(database glance)
		[glance_store]
		default_backend = files
		[files]
		filesystem_store_datadir = $dir/data/images
		[os_glance_staging_store]
		filesystem_store_datadir = $dir/data/staging
		[os_glance_tasks_store]
		filesystem_store_datadir = $dir/data/tasks
		[paste_deploy]
		config_file = $dir/etc/paste.ini
	CONF
	cat >neutron.conf <<-CONF
		$(common)
		[DEFAULT]
		bind_host = 127.0.0.1
		bind_port = $((port + 4))
		api_paste_config = $dir/etc/paste.ini
		api_workers = 0
		rpc_workers = 0
		rpc_state_report_workers = 0
		core_plugin = ml2
		dhcp_agent_notification = false
		notify_nova_on_port_status_changes = false
		notify_nova_on_port_data_changes = false
		[database]
		connection = $(database neutron)
		[ml2]
		mechanism_drivers = openvswitch
		type_drivers = local
		tenant_network_types = local
	CONF
	cat >nova.conf <<-CONF
		$(common)
		[DEFAULT]
		my_ip = 127.0.0.1
		enabled_apis = osapi_compute
		osapi_compute_listen = 127.0.0.1
		osapi_compute_listen_port = $((port + 3))
		osapi_compute_workers = 1
		compute_driver = fake.FakeDriverWithCaching
		[wsgi]
		api_paste_config = $dir/etc/paste.ini
		[api]
		# Short pages, so that a client which reads only the first is found out.
		max_limit = 3
		[api_database]
		connection = $(database nova_api)
		[database]
		connection = $(database nova)
		[compute]
		live_migration_wait_for_vif_plug = false
		[conductor]
		workers = 1
		[scheduler]
		workers = 1
		[quota]
		driver = nova.quota.NoopQuotaDriver
		[vnc]
		enabled = false
		$(credentials placement)
		$(credentials neutron)
	CONF
	cat >paste.ini <<-CONF
		[filter:token]
		paste.filter_factory = keystonemiddleware.auth_token:filter_factory
		[filter:optional_token]
		paste.filter_factory = keystonemiddleware.auth_token:filter_factory
		delay_auth_decision = true

		[pipeline:glance-api]
		pipeline = glance_negotiation optional_token glance_context glance_root
		[filter:glance_negotiation]
		paste.filter_factory = glance.api.middleware.version_negotiation:VersionNegotiationFilter.factory
		[filter:glance_context]
		paste.filter_factory = glance.api.middleware.context:ContextMiddleware.factory
		[composite:glance_root]
		paste.composite_factory = glance.api:root_app_factory
		/ = glance_versions
		/v2 = glance_v2
		[app:glance_versions]
		paste.app_factory = glance.api.versions:create_resource
		[app:glance_v2]
		paste.app_factory = glance.api.v2.router:API.factory

		[composite:neutron]
		use = egg:Paste#urlmap
		/ = neutron_versions
		/v2.0 = neutron_v2
		[app:neutron_versions]
		paste.app_factory = neutron.pecan_wsgi.app:versions_factory
		[pipeline:neutron_v2]
		pipeline = token neutron_context neutron_extensions neutron_app
		[filter:neutron_context]
		paste.filter_factory = neutron.auth:NeutronKeystoneContext.factory
		[filter:neutron_extensions]
		paste.filter_factory = neutron.api.extensions:plugin_aware_extension_middleware_factory
		[app:neutron_app]
		paste.app_factory = neutron.api.v2.router:APIRouter.factory

		[composite:osapi_compute]
		use = call:nova.api.openstack.urlmap:urlmap_factory
		/ = nova_versions
		/v2.1 = nova_v2
		[app:nova_versions]
		paste.app_factory = nova.api.openstack.compute.versions:Versions.factory
		[pipeline:nova_v2]
		pipeline = nova_request_id nova_faults token nova_context nova_app
		[filter:nova_request_id]
		paste.filter_factory = nova.api.compute_req_id:ComputeReqIdMiddleware.factory
		[filter:nova_faults]
		paste.filter_factory = nova.api.openstack:FaultWrapper.factory
		[filter:nova_context]
		paste.filter_factory = nova.api.auth:NovaKeystoneContext.factory
		[app:nova_app]
		paste.app_factory = nova.api.openstack.compute:APIRouterV21.factory
	CONF
	cat >rabbitmq.conf <<-CONF
		listeners.tcp.1 = 127.0.0.1:$amqp_port
		distribution.listener.interface = 127.0.0.1
		default_user = cloud
		default_pass = $password
		log.console = true
		log.file = false
	CONF
	echo '[].' >rabbitmq-plugins
	echo '{}' >schema-image.json
	local i
	for ((i = 1; i <= hosts; i++)); do
		printf '[DEFAULT]\nhost = host%d\n' "$i" >"host$i.conf"
	done
	echo 'compute_driver = fake.Dedicated' >>host3.conf
	cat >"$dir/clouds.yaml" <<CONF
clouds:
  test:
    region_name: RegionOne
    auth:
      auth_url: $identity
      username: admin
      password: "$password"
      project_name: admin
      user_domain_name: Default
      project_domain_name: Default
CONF
	cd "$dir"
}

start_postgres() {
	local bin
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
	install -d -o postgres -m 700 pg
	"${as_postgres[@]}" "$bin/initdb" -N -A trust -E UTF8 --locale=C "$dir/pg/data" >log/initdb.log
	spawn postgres "${as_postgres[@]}" "$bin/postgres" -D "$dir/pg/data" -k "$dir/pg" -h '' -F -N 200
	await PostgreSQL pg_isready -h "$dir/pg" -U postgres
}

start_rabbitmq() {
	spawn epmd epmd -address 127.0.0.1 -port $((port + 6))
	await epmd listening $((port + 6))
	spawn rabbitmq env HOME="$dir/data" ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$((port + 6)) \
		RABBITMQ_NODENAME=cloud@localhost RABBITMQ_DIST_PORT=$((port + 7)) \
		RABBITMQ_CONF_ENV_FILE=/dev/null RABBITMQ_CONFIG_FILE="$dir/etc/rabbitmq.conf" \
		RABBITMQ_ENABLED_PLUGINS_FILE="$dir/etc/rabbitmq-plugins" \
		RABBITMQ_MNESIA_BASE="$dir/data/rabbitmq" RABBITMQ_LOG_BASE="$dir/log" \
		RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='-kernel inet_dist_use_interface {127,0,0,1} +sbwt none' \
		/usr/lib/rabbitmq/bin/rabbitmq-server
}

keystone_manage() { keystone-manage --config-file "$dir/etc/keystone.conf" "$@"; }
nova_manage() { "${entry[@]}" nova.cmd.manage:main --config-file "$dir/etc/nova.conf" "$@"; }

create_schemas() {
	local name nova
	for name in keystone glance placement neutron nova nova_api nova_cell0; do
		psql -qX -h "$dir/pg" -U postgres -c "CREATE DATABASE $name"
	done
	{
		nova_manage api_db sync
		nova_manage cell_v2 map_cell0 --database_connection "$(database nova_cell0)"
		nova_manage cell_v2 create_cell --name cell1
		nova_manage db sync
		"${entry[@]}" glance.cmd.manage:main --config-file "$dir/etc/glance.conf" db_sync
	} &
	nova=$!
	keystone_manage db_sync
	keystone_manage fernet_setup --keystone-user root --keystone-group root
	OS_BOOTSTRAP_PASSWORD=$password keystone_manage bootstrap --bootstrap-region-id RegionOne \
		--bootstrap-public-url "$identity" --bootstrap-internal-url "$identity"
	"${entry[@]}" neutron.db.migration.cli:main --config-file "$dir/etc/neutron.conf" upgrade heads
	wait "$nova"
}

# register TYPE URL: add a service to the catalogue.
register() {
	local id interface
	id=$(api POST "$identity/services" "{\"service\": {\"type\": \"$1\", \"name\": \"$1\"}}" | jq -r .service.id)
	for interface in public internal; do
		api POST "$identity/endpoints" "{\"endpoint\": {\"service_id\": \"$id\", \"url\": \"$2\",
			\"interface\": \"$interface\", \"region_id\": \"RegionOne\"}}" >/dev/null
	done
}

# nova_service NAME MODULE [OPTION...]
nova_service() { spawn "nova-$1" "${entry[@]}" "nova.cmd.$2:main" --config-file "$dir/etc/nova.conf" "${@:3}"; }
hosts_reported() { (($(api GET "$placement/resource_providers" | jq '.resource_providers | length') >= hosts)); }
scheduler_up() { grep -q 'Starting scheduler node' log/nova-scheduler.log; }

# Neutron binds a port only on a host whose agent it has heard from. None runs, so each is written in.
pretend_agents() {
	local i
	for ((i = 1; i <= hosts; i++)); do
		psql -qX -h "$dir/pg" -U postgres neutron -c "INSERT INTO agents
			(id, agent_type, \"binary\", topic, host, admin_state_up, created_at, started_at, heartbeat_timestamp, configurations)
			VALUES (gen_random_uuid(), 'Open vSwitch agent', 'neutron-openvswitch-agent', 'N/A', 'host$i', true, now(), now(),
			now() + interval '2 days', '{\"bridge_mappings\": {}, \"tunnel_types\": []}')"
	done
}

# The eight ports lie below those that the kernel hands out.
choose_ports() {
	local i
	port=$((20000 + RANDOM % 1000 * 8))
	for ((i = 0; i < 8; i++)); do
		if listening $((port + i)); then
			choose_ports
			return
		fi
	done
}

start() {
	choose_ports
	amqp_port=$((port + 5))
	identity=http://127.0.0.1:$port/v3
	placement=http://127.0.0.1:$((port + 2))
	local i compute=http://127.0.0.1:$((port + 3))/v2.1

	chmod 755 "$dir"
	cd "$dir"
	umask 077
	mkdir -p data/keys etc log pids
	password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
	write_config
	export EVENTLET_NO_GREENDNS=yes no_proxy='*' PATH=/usr/sbin:/usr/bin:/sbin:/bin
	unset "${!PG@}"

	start_postgres
	start_rabbitmq
	create_schemas >log/schemas.log 2>&1
	pretend_agents

	spawn keystone env OS_KEYSTONE_CONFIG_DIR="$dir/etc" keystone-wsgi-public --host 127.0.0.1 --port "$port"
	spawn placement env OS_PLACEMENT_CONFIG_DIR="$dir/etc" placement-api --host 127.0.0.1 --port $((port + 2))
	spawn glance "${entry[@]}" glance.cmd.api:main --config-file "$dir/etc/glance.conf"
	await Keystone log_in
	token=$(log_in)
	register image "http://127.0.0.1:$((port + 1))"
	register placement "$placement"
	register compute "$compute"
	register network "http://127.0.0.1:$((port + 4))"
	token=$(log_in)
	await RabbitMQ listening "$amqp_port"
	await Placement api GET "$placement/resource_providers"

	spawn neutron "${entry[@]}" neutron.cmd.eventlet.server:main --config-file "$dir/etc/neutron.conf"
	nova_service conductor conductor
	nova_service scheduler scheduler
	nova_service api api_os_compute
	await nova-conductor grep -q 'Starting conductor node' log/nova-conductor.log
	for ((i = 1; i <= hosts; i++)); do
		nova_service "host$i" compute --config-file "$dir/etc/host$i.conf"
	done
	await Glance api GET "http://127.0.0.1:$((port + 1))/v2/images"
	await Neutron api GET "http://127.0.0.1:$((port + 4))/v2.0/networks"
	await nova-api api GET "$compute/flavors"
	await nova-scheduler scheduler_up
	for ((i = 1; i <= hosts; i++)); do
		await "host$i" grep -q 'Starting compute node' "log/nova-host$i.log"
	done
	await "the compute hosts" hosts_reported
	nova_manage cell_v2 discover_hosts >>log/schemas.log 2>&1
}

stop() {
	# The OpenStack services keep their state in PostgreSQL and are slow to drain.
	halt KILL "$dir"/pids/{nova-*,neutron,glance,placement,keystone}
	halt TERM "$dir/pids/rabbitmq"
	halt TERM "$dir/pids/epmd"
	halt INT "$dir/pids/postgres"
}

((EUID == 0)) || die "must run as root"
hosts=3
# A socket's path must be short, which TMPDIR may not be.
dir=$(mktemp -d /tmp/berth-os.XXXXXX)
trap 'tail -n 20 "$dir/log/schemas.log" >&2 || true; stop; rm -rf "$dir"' EXIT
start </dev/null >&2
echo "$dir/clouds.yaml"
exec >/dev/null 2>&1
read -r || true
